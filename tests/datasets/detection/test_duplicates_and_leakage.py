"""Detection of duplicate rows and of target leakage."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from biasvar.datasets.detection.duplicates import find_duplicate_groups, find_duplicate_test_rows
from biasvar.datasets.detection.leakage import detect_leakage
from biasvar.datasets.detection.structure import detect_structure

CONVERTERS = {
    "array": np.asarray,
    "sparse": sparse.csr_array,
    "frame": lambda X: pd.DataFrame(X).astype({1: str}),
    "one feature": lambda X: X[:, 0],
    "documents": lambda X: pd.Series(map(str, X)),
}


def make_data(row_count=200):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(row_count, 4))
    return X, X[:, 0] + rng.normal(size=row_count)


@pytest.mark.parametrize("convert", CONVERTERS.values(), ids=CONVERTERS)
def test_duplicates_share_a_code(convert):
    X, y = make_data()
    assert find_duplicate_groups(convert(X), y) is None
    rows = np.random.default_rng(1).integers(200, size=300)
    np.testing.assert_array_equal(
        find_duplicate_groups(convert(X[rows]), y[rows]), pd.factorize(rows)[0]
    )
    is_duplicate = find_duplicate_test_rows(convert(X[rows]), y[rows], 220)
    np.testing.assert_array_equal(is_duplicate, np.isin(rows[220:], rows[:220]))


def test_nan_and_signed_zeros_compare_equal():
    X, y = make_data()
    X[:2], y[:2] = [[1.5, 2.5, np.nan, 0.0], [1.5, 2.5, -np.nan, -0.0]], 0
    assert find_duplicate_groups(X, y)[:3].tolist() == [0, 0, 1]


@pytest.mark.parametrize(("column_count", "value_count"), [(1, 2), (1, 40), (4, 3)])
def test_equal_rows_of_discrete_features_are_not_duplicates(column_count, value_count):
    X = np.random.default_rng(0).integers(value_count, size=(500, column_count))
    assert find_duplicate_groups(X, X[:, 0] % 2) is None


def test_duplicates_merge_their_groups():
    (X, y), groups = make_data(), np.arange(200) // 4
    X[1], y[1] = X[0], y[0]
    assert find_duplicate_groups(X, y, groups) is None
    X[199], y[199] = X[0], y[0]
    np.testing.assert_array_equal(find_duplicate_groups(X, y, groups), groups % 49)


def find_leaking_columns(X, y, **options):
    classify = y.dtype.kind != "f"
    structure = detect_structure(X, y, classify=classify, **options)
    leakage = detect_leakage(X, y, classify=classify, structure=structure)
    return leakage.columns if leakage else None


@pytest.mark.parametrize(
    "make_column",
    [
        lambda y, noise: 1.19 * y,
        lambda y, noise: np.exp(y),
        lambda y, noise: y + 0.08 * noise,
        lambda y, noise: pd.cut(y, 40).astype(str),
    ],
)
def test_transformed_target_is_leakage(make_column):
    X, y = make_data(1000)
    assert find_leaking_columns(pd.DataFrame(X).assign(z=make_column(y, X[:, 3])), y) == ("z",)


@pytest.mark.parametrize(
    "make_column",
    [
        lambda label, noise: np.where(label, "closed", "open"),
        lambda label, noise: np.where(label, noise, np.nan),
        lambda label, noise: label * (1 + noise**2),
        lambda label, noise: label ^ (np.abs(noise) > 2.8),
    ],
)
def test_consequence_of_the_class_is_leakage(make_column):
    X, y = make_data(1000)
    assert find_leaking_columns(
        pd.DataFrame(X).assign(z=make_column(y > 0.5, X[:, 3])), y > 0.5
    ) == ("z",)


def test_leaking_columns_are_sorted_by_error():
    X, y = make_data()
    assert find_leaking_columns(pd.DataFrame(X).assign(near=y.round(1), exact=2 * y), y) == (
        "exact",
        "near",
    )


def test_strong_features_are_not_leakage():
    X, _ = make_data(1000)
    assert find_leaking_columns(X, X[:, 0] + 0.25 * X[:, 1]) is None
    assert find_leaking_columns(X, X[:, 0] + 0.2 * X[:, 1] > 0) is None
    assert find_leaking_columns(X[:, :1], 2 * X[:, 0]) is None


def test_leakage_is_evaluated_under_the_tables_split():
    X, y = make_data(400)
    person = np.arange(400) // 10
    X[:, 0] = X[person, 1]
    assert find_leaking_columns(X, y[person]) == (0,)
    assert find_leaking_columns(X, y[person], groups=person) is None


def test_lagged_target_is_not_leakage_but_current_target_is():
    X, increments = make_data(1500)
    level, days = (increments + 0.2).cumsum(), np.arange(1500)
    table = pd.DataFrame(X).assign(yesterday=np.append(0, level[:-1]))
    assert find_leaking_columns(table, level, time=days) is None
    assert find_leaking_columns(table.assign(cents=100 * level), level, time=days) == ("cents",)
