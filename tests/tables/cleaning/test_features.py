import pytest


@pytest.mark.parametrize(
    ("name", "cells", "is_kept"),
    [
        ("PassengerId", range(500, 530), False),
        ("patient_id", [11, 11, 12, 12, 13], False),
        ("Order No.", range(900, 990, 3), False),
        ("Lfd", range(1, 31), False),
        ("who", [f"person {row}" for row in range(30)], False),
        ("same", [1], False),
        ("blank", [""], False),
        ("x", range(1, 31), True),
        ("year", range(1990, 2020), True),
        ("acid", range(100, 190, 3), True),
        ("ID", [1.5, 2.25], True),
    ],
)
def test_identifiers_and_constant_columns_are_dropped_and_listed(
    read_with_column, name, cells, is_kept
):
    table = read_with_column(list(cells), name)
    assert (name in table.X) == is_kept
    dropped_names = [entry["name"] for entry in table.notes["columns_left_out"]]
    assert dropped_names == ([] if is_kept else [name])


def test_identifier_with_few_values_is_a_category(read_content, homes):
    table = read_content(homes.assign(store_id=[7, 12] * 15))
    assert table.X["store_id"].tolist() == ["7", "12"] * 15


def test_row_number_is_kept_on_request_or_as_the_only_feature(read_content, homes):
    homes["load"] = range(1, 31)
    assert "load" in read_content(homes, keep=["load"]).X
    assert list(read_content(homes[["load", "price"]]).X) == ["load"]


@pytest.mark.parametrize(
    ("pattern", "is_text"),
    [
        ("The {} was far too loud", True),
        ("{} works well", True),
        ("ford {} xl", False),
        ("WE WOULD NOT BUY THE {} AGAIN", True),
        ("Okafor, Mrs. Ada {}", False),
        ("{} Street", False),
        ("https://example.org/a/long/path/to/{}", False),
    ],
)
def test_free_text_is_a_feature_and_names_are_identifiers(read_with_column, pattern, is_text):
    table = read_with_column([pattern.format(a + b) for a in "BCDFGH" for b in "aeiou"])
    kinds = {column["name"]: column["kind"] for column in table.notes["columns"]}
    assert kinds.get("extra") == ("text" if is_text else None)
    assert ("extra" in table.identifiers) != is_text
