import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from biasvar.errors import InputError
from biasvar.tables.columns.numbers import parse_numbers


def test_error_names_the_stray_number_among_labels(read_content, homes):
    homes["smoker"] = ["no", "yes"] * 15
    homes.loc[[7, 12, 20], "smoker"] = ["4", "5.2", "8.0"]
    with pytest.raises(InputError, match="'4' on line 9") as error:
        read_content(homes)
    assert "--missing" not in str(error.value)


@pytest.mark.parametrize(
    ("cells", "advises_missing"),
    [
        (["1.5", "2.5", "trace"], False),
        (["1.5", "2.5", "<0.5"], False),
        ([*["1.5", "2.5"] * 14, "3,5", "4.5"], False),
        ([*["1.5", "2.5"] * 14, "oops", "4.5"], True),
        (["1.5", "2.5", "not measured"], True),
    ],
)
def test_error_does_not_suggest_marking_real_values_as_missing(
    read_with_column, cells, advises_missing
):
    with pytest.raises(InputError) as error:
        read_with_column(cells)
    assert ("--missing" in str(error.value)) == advises_missing


@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(st.lists(st.integers(-(10**12), 10**12), min_size=1), st.sampled_from([",.", ".,", " ,"]))
def test_formatted_numbers_round_trip(cents, marks):
    cells = [f"{value / 100:,.2f}".translate(str.maketrans(",.", marks)) for value in cents]
    numbers = parse_numbers(pd.Series(cells))
    assert numbers.list_valid_marks() == [marks[1]]
    assert numbers.by_mark[marks[1]].tolist() == [value / 100 for value in cents]


def test_ambiguous_decimal_mark_requires_the_decimal_option(read_content):
    text = "x;price\n" + "".join(f"{row % 7};{row}.250\n" for row in range(1, 30))
    with pytest.raises(InputError, match=r"'1\.250' on line 2.*--decimal ,"):
        read_content(text)
    assert read_content(text, decimal=",").y[0] == 1250
    assert read_content(text, decimal=".").y[0] == 1.25
    assert read_content(text.replace(";", ",")).y[0] == 1.25


def test_flagged_values_raise_unless_flags_are_ignored(read_with_column):
    cells = ["10.5", "11.5 b", ": c", "12", ":", "13.5 ep", "14*", "15 [x]", *"6789"]
    with pytest.raises(InputError, match=r"'11\.5 b' on line 3.*flag.*--flags ignore"):
        read_with_column(cells)
    expected = [10.5, 11.5, np.nan, 12, np.nan, 13.5, 14, 15]
    np.testing.assert_array_equal(read_with_column(cells, flags="ignore").X["extra"][:8], expected)
