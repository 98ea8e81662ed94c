import pandas as pd
import pytest

from biasvar.tables import from_frame


def test_final_period_does_not_create_a_label(read_with_column, homes):
    cells = [">40K", "<=40K", ">40K", "<=40K", ">40K.", "<=40K."]
    assert set(read_with_column(cells).X["extra"]) == {">40K", "<=40K"}
    assert set(read_with_column(cells, target="extra").y) == {">40K", "<=40K"}
    assert set(from_frame(homes, pd.Series(cells * 5, dtype="category")).y) == {">40K", "<=40K"}
    assert set(read_with_column(["yes", "no", "yes.", "No."], target="extra").y) == {"yes", "no"}


@pytest.mark.parametrize(
    "labels",
    [
        ["None", "Attached", "unknown"],
        ["NA", "EU", "AS"],
        ["+", "-"],
        ["AA", "Aa", "aa"],
        ["bénin", "臣罢葵戒臣"],
        ["1st", "2nd", "3rd"],
        ["18-24", "25-34", "65+"],
        ["yes", "no", "unknown"],
        ["<b>", "=1+1", 'a "b"', "東京", "it's"],
    ],
)
def test_labels_are_preserved(read_with_column, labels):
    assert read_with_column(labels).X["extra"][: len(labels)].tolist() == labels
    assert read_with_column(labels, target="extra").y[: len(labels)].tolist() == labels


def test_labels_are_normalized_for_spaces_case_and_missing_marks(read_with_column):
    values = read_with_column([" red", "red ", "RED", "blue", "NA", ""]).X["extra"][:6]
    assert values.fillna("missing").tolist() == ["red", "red", "red", "blue", "missing", "missing"]


def test_variant_spellings_are_merged(read_content, read_with_column, homes):
    typed = ["La Paz", "La Paz", "La\u00a0Paz", "La  Paz.", "Ｌａ Ｐａｚ", "Lima"]
    assert read_with_column(typed).X["extra"].unique().tolist() == ["La Paz", "Lima"]
    decomposed = homes.assign(city=homes["city"].str.normalize("NFD"))
    assert read_content(decomposed.to_parquet()).X["city"].equals(homes["city"])
