import numpy as np
import pandas as pd
import pytest

from tests.tables.file_builders import to_csv, to_xlsx


def test_dropped_rows_are_listed_by_line_number(read_content, homes):
    homes.loc[0, "city"] = "two\nlines"
    homes.loc[[2, 5], "price"] = None
    notes = read_content("Title\n\n" + to_csv(homes)).notes
    assert [entry["lines"] for entry in notes["rows_left_out"]] == [[1], [7, 10]]
    assert (notes["rows_read"], notes["rows_kept"]) == (30, 28)


@pytest.mark.parametrize("label", ["Average", "Total", "Median"])
def test_last_data_row_with_a_summary_label_is_kept(read_content, homes, label):
    homes.loc[29, "city"] = label
    graded = homes[["city", "size", "rooms", "price"]]
    assert len(read_content(graded).y) == 30
    assert len(read_content(graded[["city"]].assign(price=["low", "high"] * 15)).y) == 30
    assert (
        len(read_content(to_csv(graded) + f"Sum,,,{homes.price.sum()}\nSource: a survey\n").y) == 30
    )


def test_last_data_row_that_equals_the_sum_by_chance_is_kept(read_content, homes):
    assert read_content(homes.assign(price=[1] * 5 + [0] * 24 + [5])).y.iloc[-1] == 5


@pytest.fixture
def survey(rng):
    return pd.DataFrame(
        {
            "Respondent ID": np.arange(60) * 13 + 5000,
            "Mood": rng.choice(["Good", "Bad"], 60),
            "Pets": rng.choice(["Cat", ""], 60),
            "": rng.choice(["Dog", ""], 60),
            "Region": rng.choice(["North", "South"], 60),
        }
    )


IMPORT_IDS = [f'{{"ImportId":"QID{number}"}}' for number in range(5)]


SUBHEADERS = {
    "SurveyMonkey": [["", "Response", "Cat", "Dog", "Response"]],
    "SurveyMonkey matrix": [["", "At work", "Cat", "Dog", "At home"]],
    "Qualtrics": [
        ["Response ID", "How are you?", "Pets - Cat", "Pets - Dog", "Where?"],
        IMPORT_IDS,
    ],
    "Qualtrics legacy": [["Response ID", "How are you?", "Pets - Cat", "Pets - Dog", "Where?"]],
}


@pytest.mark.parametrize("first_column", [0, 1], ids=["with a numeric column", "all text"])
@pytest.mark.parametrize("export", SUBHEADERS)
def test_subheader_rows_are_dropped(read_content, survey, export, first_column):
    subheader_rows = pd.DataFrame(SUBHEADERS[export], columns=survey.columns)
    frame = pd.concat([subheader_rows, survey]).iloc[:, first_column:]
    for content in (frame.to_csv(index=False), to_xlsx(frame)):
        table = read_content(content, "Mood")
        assert table.y.tolist() == survey["Mood"].tolist()
        assert table.notes["rows_left_out"][0]["lines"] == [2, 3][: len(subheader_rows)]


@pytest.mark.parametrize(
    "first_row",
    [
        ["", "Good", "Cat", "Dog", ""],
        ["", "Good", "Hamster", "Parrot", "Abroad"],
        ["", "Good", "", "", "Response"],
    ],
)
def test_unusual_first_data_row_is_kept(read_content, survey, first_row):
    frame = pd.concat([pd.DataFrame([first_row], columns=survey.columns), survey])
    assert len(read_content(frame, "Mood").y) == 61
    assert len(read_content(frame.iloc[:, 1:], "Mood").y) == 61
