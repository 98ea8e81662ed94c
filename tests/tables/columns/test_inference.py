import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from biasvar.errors import InputError


def test_wide_table_of_labels_skips_the_parsers(read_content, homes, monkeypatch):
    words = np.random.default_rng(0).choice(["red", "a1", "b 2", ""], (30, 200))
    wide = pd.concat([homes, pd.DataFrame(words).add_prefix("c")], axis=1)
    accessor, accesses = pd.Series.str, []

    def record_access(cells):
        accesses.append(cells.name)
        return accessor(cells)

    monkeypatch.setattr(pd.Series, "str", property(record_access))
    assert read_content(wide).X["c199"].fillna("").tolist() == list(words[:, 199])
    # Each of pandas' string methods has a fixed cost, which dominates in a short column.
    assert 0 < len(accesses) < 200


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["$1,234.50", "-$3", "($4.25)", "7"], [1234.5, -3, -4.25, 7]),
        (["1.234,5 €", "−2 €", "3,5- €"], [1234.5, -2, -3.5]),
        (["1\u202f234,5", "1'000", "１２"], [1234.5, 1000, 12]),
        (["12,34,567", "1.5"], [1234567, 1.5]),
        (["12.5%", "50 %"], [0.125, 0.5]),
        (["5 kg", "6.5kg"], [5, 6.5]),
        (["1,234", "12"], [1234, 12]),  # The other columns have decimal points.
        (["1", "2", "NA", "None", "?", "-", "#N/A"], [1, 2, *[np.nan] * 5]),
        (["TRUE", "false", "", "True"], [1, 0, np.nan, 1]),
        (["1970-01-02", "1970/1/3", "1970-01-01T12:00:00+06:00"], [1, 2, 0.25]),
        (["13/01/1970", "01.02.70"], [12, 31]),
        (["1/13/1970 6:00 PM", "1/2/1970 12:00 AM"], [12.75, 1]),
        (["2 Jan 1970", "February 1, 1970", "Mar 1970"], [1, 31, 59]),
        (["1970 Q1", "1970Q2", "1971-Q1"], [0, 90, 365]),
        (["1970 Jan", "1970 February", "1970M03", "1970-W02"], [0, 31, 59, 4]),
        (["2000 m2", "1900 m2"], [2000, 1900]),
        (["06:30", "1:15 pm"], [6.5, 13.25]),
    ],
)
def test_numbers_booleans_dates_and_times_are_parsed_to_floats(read_with_column, cells, expected):
    np.testing.assert_array_equal(read_with_column(cells).X["extra"][: len(cells)], expected)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1.5", "2", "3", "about 4"], "'about 4' on line 5.*--categories extra"),
        (["1.5", "2.5", "3,5"], "'3,5' on line 4"),
        (["100", "200", "3k"], "'3k' on line 4"),
        (["1", "2", "thre", *["3"] * 27], "'thre' on line 4"),
        (["$1", "$2", "€3"], "'€3' on line 4"),
        (["1", "2.5", "3", *["not taken"] * 7], "'not taken' on line 5"),
        (["1", "-inf"], "line 3, which is infinite"),
        (["1", "1e999"], "infinite"),
        (["24-01-15", "23-02-20"], "first or last"),
        (["01/02/2024", "03/04/2024"], "--dates day-first"),
        (["2024-01-01", "2024-01-02", "2024-02-30"], "'2024-02-30' on line 4"),
        (["13/01/2024", "14/01/2024", "01/15/2024"], "'01/15/2024' on line 4"),
    ],
)
def test_ambiguous_cell_is_named_in_the_error(read_with_column, cells, message):
    with pytest.raises(InputError, match=message):
        read_with_column(cells)


def test_options_resolve_ambiguous_cells(read_with_column):
    assert read_with_column(["01/02/1970", "03/04/1970"], dates="day-first").X["extra"][0] == 31
    assert read_with_column(["1", "2", "3+"], categories=["extra"]).X["extra"][2] == "3+"
    assert read_with_column(["1", "2", "-999"], missing=["-999"]).X["extra"].min() == 1
    assert "extra" not in read_with_column(["1", "2", "x"], drop=["extra"]).X


@pytest.mark.parametrize(
    "labels", [["P", "1", "2", "6"], ["0", "1", "5 or more"], ["9", "8", "other"]]
)
def test_words_among_a_few_integers_are_categories(read_with_column, labels):
    table = read_with_column(labels)
    assert table.X["extra"][: len(labels)].tolist() == labels
    assert f"{len(labels)} categories" in table.notes["remarks"][0]


def test_scikit_learn_accepts_the_clean_table(read_with_column):
    table = read_with_column(["a", "b", ""], target="city")
    encoder = make_column_transformer((OneHotEncoder(), ["extra"]), remainder="passthrough")
    model = make_pipeline(encoder, DecisionTreeClassifier(random_state=0)).fit(table.X, table.y)
    assert model.predict(table.X).tolist() == table.y.tolist()
