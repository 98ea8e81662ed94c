"""External test rows that overlap the table are dropped, or the test set is rejected."""

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeRegressor

import biasvar as bv
from biasvar.datasets.dataset import Dataset
from biasvar.tables.files import read_table, read_test_table


def make_visits():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(40), 5)
    return pd.DataFrame(
        {
            "patient_id": [f"p{number}" for number in patient],
            "height": rng.normal(size=40)[patient] + rng.normal(0, 0.01, 200),
            "y": rng.normal(size=40)[patient] + rng.normal(0, 0.01, 200),
        }
    )


def make_random_walk():
    rng = np.random.default_rng(0)
    days = pd.date_range("2020-01-01", periods=200).strftime("%Y-%m-%d")
    return pd.DataFrame(
        {"day": days, "x": rng.normal(size=200), "y": rng.normal(size=200).cumsum()}
    )


def build_from_frames(train, test, directory):
    return Dataset(train.drop(columns="y"), train.y, test=(test.drop(columns="y"), test.y))


def build_from_files(train, test, directory, **options):
    train.to_csv(directory / "train.csv", index=False)
    test.to_csv(directory / "test.csv", index=False)
    table = read_table(directory / "train.csv", "y", **options)
    return Dataset.from_clean_table(
        table, read_test_table(directory / "test.csv", table), "auto", "auto"
    )


@pytest.mark.parametrize("build_dataset", [build_from_frames, build_from_files])
@pytest.mark.parametrize(
    ("table", "cause"),
    [(make_visits(), "share a 'patient_id'"), (make_random_walk(), "between the table's own")],
)
def test_overlapping_rows_are_dropped_or_rejected(build_dataset, table, cause, tmp_path):
    indices = np.arange(len(table))
    is_test = indices % 5 == 2
    with pytest.raises(ValueError, match=cause):
        build_dataset(table[~is_test], table[is_test], tmp_path).get_split_configuration(False)

    is_mostly_new = (indices >= 170) | np.isin(indices, [22, 57, 91])
    configuration = build_dataset(
        table[~is_mostly_new], table[is_mostly_new], tmp_path
    ).get_split_configuration(False)
    assert list(configuration.table.original_test_indices) == list(range(3, 33))
    assert cause in configuration.note.remarks[0]


@pytest.mark.parametrize(
    ("table", "options"),
    [(make_visits(), {"groups": "patient_id"}), (make_random_walk(), {"time": "day"})],
)
def test_explicit_group_and_time_columns_are_checked(table, options, tmp_path):
    is_test = np.arange(len(table)) % 5 == 2
    with pytest.raises(ValueError, match="test error would be optimistic"):
        build_from_files(
            table[~is_test], table[is_test], tmp_path, **options
        ).get_split_configuration(False)


def test_groups_none_allows_new_rows_of_known_groups():
    X, y, is_last_visit = (
        make_visits()[["patient_id", "height"]],
        make_visits().y,
        np.arange(200) % 5 == 4,
    )
    X = X.assign(patient_id=X.patient_id.str[1:].astype(int))
    test = X[is_last_visit], y[is_last_visit]
    result = bv.decompose(
        DecisionTreeRegressor(), X[~is_last_visit], y[~is_last_visit], test=test, groups=None
    )
    assert result.table["error"][0] < y.var() / 2
