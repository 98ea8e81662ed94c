import numpy as np
import pandas as pd
import pytest

from biasvar.errors import InputError


@pytest.fixture
def measurements():
    values = np.random.default_rng(0).normal(size=(40, 5)).round(4)
    values[3, 0] = np.nan
    return pd.DataFrame(values, columns=[*"abcd", "price"])


def test_duplicates_with_new_identifiers_are_dropped_and_listed(read_content, measurements):
    table = read_content(pd.concat([measurements, measurements[:10]]).assign(id=range(50)))
    expected = read_content(measurements)
    pd.testing.assert_frame_equal(table.X, expected.X)
    pd.testing.assert_series_equal(table.y, expected.y)
    (entry,) = table.notes["rows_left_out"]
    assert entry["lines"] == list(range(42, 52))
    assert "--duplicates keep" in entry["reason"]
    assert table.notes["rows_kept"] == 40


@pytest.mark.parametrize("options", [{"duplicates": "keep"}, {"groups": "a"}])
def test_duplicates_are_kept_on_request_and_with_groups(read_content, measurements, options):
    assert len(read_content(pd.concat([measurements.dropna()] * 2), **options).X) == 78


def test_rows_that_agree_by_chance_are_kept(read_content):
    answers = np.random.default_rng(0).integers(1, 4, (300, 6))
    frame = pd.DataFrame(answers, columns=[*"abcde", "price"])
    assert frame.duplicated().any()
    assert len(read_content(frame).X) == 300


def test_frequent_row_of_zeros_is_kept(read_content, measurements):
    zeros = pd.DataFrame(0.0, index=range(20), columns=measurements.columns)
    assert len(read_content(pd.concat([measurements, zeros.assign(price=[0, 1] * 10)])).X) == 60


def test_duplicates_do_not_count_toward_the_minimum_rows(read_content, measurements):
    with pytest.raises(InputError, match="all but 10 are duplicates"):
        read_content(pd.concat([measurements[:10]] * 5))


@pytest.mark.parametrize("levels", [[30, 6, 5, 4, 3], [3] * 8, [2] * 14, [4] * 3, [50, 2]])
def test_repeated_low_cardinality_table_is_deduplicated(read_content, levels):
    cells = np.random.default_rng(0).integers([*levels, 2], size=(150, len(levels) + 1))
    original = (
        pd.DataFrame(cells).add_prefix("item").rename(columns={f"item{len(levels)}": "price"})
    )
    table = read_content(pd.concat([original] * 3).sample(frac=1, random_state=0))
    assert len(table.X) == 150


def test_partly_repeated_low_cardinality_table_is_deduplicated(read_content):
    cells = np.random.default_rng(0).integers(3, size=(150, 9))
    original = pd.DataFrame(cells, columns=[*"abcdefgh", "price"])
    assert len(read_content(pd.concat([original, original[:60]])).X) == len(
        original.drop_duplicates()
    )


def make_questionnaire(rng):
    attitude = rng.normal(size=(1500, 1))
    return (3 + attitude + 0.4 * rng.normal(size=(1500, 10))).round().clip(1, 5)


def make_dummies(rng):
    return np.hstack([np.eye(count)[rng.integers(count, size=1500)] for count in (20, 15, 2)])


def make_derived_columns(rng):
    first, second = rng.integers(25, size=(2, 1500))
    columns = [first, first % 5, 2 * first, second, first + second, rng.integers(2, size=1500)]
    return np.column_stack(columns)


@pytest.mark.parametrize("make_cells", [make_questionnaire, make_dummies, make_derived_columns])
@pytest.mark.parametrize("seed", range(3))
def test_rows_that_agree_through_dependent_columns_are_kept(read_content, make_cells, seed):
    table = pd.DataFrame(make_cells(np.random.default_rng(seed))).add_prefix("item")
    table = table.rename(columns={table.columns[-1]: "price"})
    assert table.duplicated().sum() > 50
    assert len(read_content(table).X) == 1500
