"""How the disjoint scheme partitions a table, and the terms that it estimates."""

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsRegressor

import biasvar as bv
from biasvar.datasets.validation import check_table
from biasvar.decomposition.resampling.registry import make_table_schemes


def iter_partitions(y, count=30, resampling="disjoint", classify=False, **options):
    """Yield each replicate's training sets, followed by its test rows."""
    table = check_table(np.zeros((len(y), 1)), y, classify=classify, **options)
    (scheme,) = make_table_schemes(table, resampling, None, 0)
    for draw in scheme.draw_batches(range(count)):
        yield from zip(*(batch.train for batch in draw), draw[0].test, strict=True)


def test_replicate_partitions_rows_into_two_training_sets_and_a_test_set():
    for partition in iter_partitions(np.arange(100.0)):
        assert list(map(len, partition)) == [40, 40, 20]
        assert sorted(np.concatenate(partition)) == list(range(100))


def test_partitions_are_stratified():
    y = np.repeat([0, 1, 2], [80, 15, 5])
    for partition in iter_partitions(y, classify=True):
        for rows in partition:
            expected = np.bincount(y) * len(rows) / 100
            assert np.abs(np.bincount(y[rows], minlength=3) - expected).max() <= 1


@pytest.mark.parametrize("classify", [False, True])
@pytest.mark.parametrize("resampling", ["disjoint", "bootstrap"])
def test_groups_are_never_split(resampling, classify):
    rng = np.random.default_rng(0)
    groups, y = rng.integers(25, size=120), rng.integers(2, size=120)
    for partition in iter_partitions(y, 30, resampling, classify, groups=groups):
        group_sets = [set(groups[rows]) for rows in partition]
        assert len(set.union(*group_sets)) == sum(map(len, group_sets))
        for rows, labels in zip(partition, group_sets, strict=True):
            assert set(rows) == set(np.flatnonzero(np.isin(groups, list(labels))))


def test_duplicate_rows_never_cross_a_split():
    X, y = bv.generator("friedman1").sample(60)
    duplicates, nearest_neighbor = np.arange(60).repeat(5), KNeighborsRegressor(1)
    original = bv.decompose(nearest_neighbor, X, y).table.iloc[0]
    grouped = bv.decompose(
        nearest_neighbor, X[duplicates], y[duplicates], groups=duplicates
    ).table.iloc[0]
    detected = bv.decompose(nearest_neighbor, X[duplicates], y[duplicates]).table.iloc[0]
    leaked_scores = cross_val_score(
        nearest_neighbor, X[duplicates], y[duplicates], cv=KFold(shuffle=True, random_state=0)
    )
    for column in ("error", "variance", "error_se", "variance_se", "bias2_plus_noise_se"):
        assert grouped[column] == pytest.approx(original[column], rel=0.02)
        assert detected[column] == pytest.approx(original[column], rel=0.02)
    assert leaked_scores.mean() > 0.99


def test_duplicate_rows_do_not_narrow_intervals_with_an_external_test_set():
    process = bv.generator("linear_gaussian", features=3)
    (X, y), test, duplicates = process.sample(60), process.sample(3000, 1), np.arange(60).repeat(8)
    original = bv.decompose(LinearRegression(), X, y, test=test).table.iloc[0]
    result = bv.decompose(
        LinearRegression(), X[duplicates], y[duplicates], groups=duplicates, test=test
    )
    for column in ("error_se", "variance_se", "train_error_se"):
        assert 0.8 < result.table[column][0] / original[column] < 1.25


def test_sample_mean_has_its_analytic_terms():
    """Averaged over all splits they are s^2 / n and s^2, where s^2 is the sample variance."""
    y = np.random.default_rng(0).normal(size=50)
    result = bv.decompose(bv.PolynomialRegression(0), y, y, n_train=[5, 20], replicates=4000)
    np.testing.assert_allclose(result.table["variance"], y.var(ddof=1) / [5, 20], rtol=0.08)
    np.testing.assert_allclose(result.table["bias2_plus_noise"], y.var(ddof=1), rtol=0.02)


def test_learning_curve_matches_the_closed_form(assert_near):
    X, y = bv.generator("linear_gaussian", features=4).sample(3000)
    sizes = [20, 100, 1000]
    result = bv.decompose(LinearRegression(fit_intercept=False), X, y, n_train=sizes)
    assert result.table["n_train"].tolist() == sizes
    for (_, row), n_train in zip(result.table.iterrows(), sizes, strict=True):
        assert_near(row, "variance", 4 / (n_train - 5))
        assert_near(row, "bias2_plus_noise", 1)


def test_external_test_set_is_never_trained_on_and_leaves_all_rows_for_training(friedman_table):
    X, y = friedman_table
    result = bv.decompose(DummyRegressor(), X, y, test=(X[:7], np.full(7, 1e6)), replicates=5)
    assert result.table["n_train"][0] == 100
    assert result.pointwise["point"].tolist() == list(range(7))
    assert result.table["error"][0] == pytest.approx((1e6 - y.mean()) ** 2)


def test_pointwise_terms_align_with_their_rows(friedman_table):
    X, y = friedman_table
    result = bv.decompose(Ridge(), X, np.where(np.arange(200) == 77, 40, y))
    points = result.pointwise.set_index("point")
    assert points["error"].idxmax() == 77 and points["observed"][77] == 40
    assert points["variance"].mean() == pytest.approx(result.table["variance"][0])


def test_sweep_over_two_parameters_and_sizes_equals_separate_runs(friedman_table):
    sweep = {"n_neighbors": [1, 4], "weights": ["uniform", "distance"]}
    options = {"replicates": 5, "n_jobs": 1}
    table = bv.decompose(
        KNeighborsRegressor(), *friedman_table, sweep=sweep, n_train=[20, 60], **options
    ).table
    assert list(table.columns[:3]) == [*sweep, "n_train"] and len(table) == 8
    columns = ["error", "variance", "error_se", "variance_se"]
    for _, row in table.iterrows():
        model = KNeighborsRegressor(row["n_neighbors"], weights=row["weights"])
        single_run = bv.decompose(
            model, *friedman_table, n_train=row["n_train"], fast=False, **options
        )
        pd.testing.assert_series_equal(
            single_run.table.iloc[0][columns], row[columns], check_names=False, rtol=1e-6
        )
