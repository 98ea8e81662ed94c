import pytest


@pytest.mark.parametrize("name", ["<b>", "price ($)", "=1+1", 'a "b", c', "価格"])
def test_column_names_are_preserved(read_content, homes, name):
    assert read_content(homes.rename(columns={"price": name}), name).y.name == name
    assert name in read_content(homes.rename(columns={"size": name})).X


def test_repeated_names_are_numbered(read_content, homes):
    assert list(read_content(homes.set_axis(["a", "a", "a (2)", "price"], axis=1)).X) == [
        "a",
        "a (3)",
        "a (2)",
    ]
