"""Mistakes that would give a wrong decomposition without raising an error."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy.stats import uniform
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline

import biasvar as bv


class RandomConstantRegressor(RegressorMixin, BaseEstimator):
    """Predicts one standard normal number, whatever the data."""

    def __init__(self, random_state=None):
        self.random_state = random_state

    def fit(self, X, y):
        self.constant_ = np.random.default_rng(self.random_state).normal()
        return self

    def predict(self, X):
        return np.full(len(X), self.constant_)


class FaultyRegressor(RandomConstantRegressor):
    def __init__(self, fault=None, random_state=None):
        self.fault, self.random_state = fault, random_state

    def predict(self, X):
        if self.fault == "raises" and self.constant_ > 1:
            raise ArithmeticError("no convergence")
        return np.full(len(X), np.nan if self.fault == "nan" and self.constant_ > 1 else 0.0)


def test_bootstrap_underestimates_variance_and_disjoint_pairs_do_not(assert_near):
    process, nearest_neighbor = bv.generator("friedman1"), KNeighborsRegressor(1)
    truth = bv.simulate(nearest_neighbor, process, n_train=200).table.iloc[0]
    assert_near(truth, "variance", 6.5, 0.03)
    assert_near(truth, "bias2", 1.4, 0.1)

    X, y = process.sample(500)
    disjoint = bv.decompose(nearest_neighbor, X, y)
    assert_near(disjoint.table.iloc[0], "variance", 6.5)
    assert disjoint.diagnosis.limit == "variance"

    test = process.sample(1000, 1)
    bootstrap = bv.decompose(nearest_neighbor, X[:200], y[:200], test=test, resampling="bootstrap")
    row = bootstrap.table.iloc[0]
    assert row["variance"] < 5 and row["bias2_plus_noise"] - 1 > 3.5
    assert "bootstrap" in str(bootstrap.diagnosis)


def test_table_standard_errors_do_not_vanish_with_more_replicates(friedman_table):
    few, many = (
        bv.decompose(KNeighborsRegressor(), *friedman_table, replicates=replicates)
        for replicates in (100, 1600)
    )
    for term in ("error_se", "variance_se", "bias2_plus_noise_se", "train_error_se"):
        assert many.table[term][0] > 0.75 * few.table[term][0]
    assert many.table["error_se"][0] > 5 * many.by_replicate["error"].sem()


def test_process_standard_errors_include_test_point_sampling():
    options = {"n_train": 100, "n_test": 50}
    sampled = bv.simulate(LinearRegression(), "friedman1", **options)
    points = sampled.test_sets[0].features
    fixed = bv.simulate(LinearRegression(), "friedman1", test_inputs=points, **options)
    assert sampled.table["error"][0] == fixed.table["error"][0]
    assert sampled.table["error_se"][0] > 5 * fixed.table["error_se"][0]


@pytest.mark.parametrize("seed", range(3))
def test_unstable_mean_is_flagged_and_not_trimmed(seed):
    options = {"sweep": {"degree": [1, 3, 8]}, "n_train": 15, "random_state": seed}
    model = bv.PolynomialRegression()
    result = bv.simulate(model, "course_curve", replicates=2000, n_test=200, **options)
    table, errors = result.table, result.by_replicate.groupby("degree")["error"]
    assert table["reliable"].tolist() == [True, False, False]
    np.testing.assert_allclose(table["error"], errors.mean(), rtol=1e-9)
    for column, level in {"error_q10": 0.1, "error_median": 0.5, "error_q90": 0.9}.items():
        np.testing.assert_allclose(table[column], errors.quantile(level))
    assert table["error"][2] > 1e6 * table["error_median"][2]

    fixed = bv.simulate(model, "course_curve", fixed_inputs=True, **options)
    assert fixed.method == "exact" and fixed.table["reliable"].all()


def fit_exact_polynomial(x, y, degree):
    """The normal equations, solved in rational arithmetic."""
    powers = np.array([[Fraction(value) ** k for k in range(degree + 1)] for value in x])
    system = np.column_stack([powers.T @ powers, powers.T @ [Fraction(value) for value in y]])
    for k in range(degree + 1):
        pivot = system[k] / system[k, k]
        system -= np.outer(system[:, k], pivot)
        system[k] = pivot
    return (powers @ system[:, -1]).astype(float)


@pytest.mark.parametrize("seed", range(3))
def test_polynomial_fit_is_accurate_where_raw_powers_are_ill_conditioned(seed):
    X, y = bv.generator("course_curve").sample(15, seed)
    exact = fit_exact_polynomial(X[:, 0], y, 8)
    np.testing.assert_allclose(bv.PolynomialRegression(8).fit(X, y).predict(X), exact, atol=1e-6)
    raw = X ** np.arange(1, 9)
    assert np.abs(LinearRegression().fit(raw, y).predict(raw) - exact).max() > 0.1


def test_bias2_excludes_the_variance_of_the_mean_prediction():
    rows = pd.concat(
        bv.simulate(
            LinearRegression(), "linear_gaussian", n_train=30, replicates=5, random_state=seed
        ).table
        for seed in range(100)
    )
    assert abs(rows["bias2"].mean()) < 4 * rows["bias2"].sem() < rows["variance"].mean() / 5 / 3
    assert (rows["bias2"] < 0).any()


def test_nonzero_noise_mean_is_added_to_the_truth(assert_near):
    process = bv.Process(lambda rng, n: rng.random(n), lambda X: 3 * X[:, 0], uniform(0, 2))
    result = bv.simulate(LinearRegression(), process, n_train=50)
    assert_near(result.table.iloc[0], "bias2", 0)
    assert result.table["noise"][0] == pytest.approx(4 / 12)
    np.testing.assert_allclose(result.pointwise["truth"], 3 * result.pointwise["x"] + 1)


@pytest.mark.parametrize("fast", [True, False])
def test_warm_start_shares_no_state_between_fits(friedman_table, fast):
    cold, warm = (
        bv.decompose(forest, *friedman_table, replicates=4, n_jobs=1, fast=fast).table
        for forest in (
            RandomForestRegressor(3),
            RandomForestRegressor(3, warm_start=True).fit(*friedman_table),
        )
    )
    assert warm["variance"][0] == pytest.approx(cold["variance"][0], rel=0.3)
    assert warm["variance"][0] > 1


@pytest.mark.parametrize(
    "estimator", [RandomConstantRegressor(0), make_pipeline(RandomConstantRegressor(0))]
)
def test_fixed_random_state_does_not_hide_estimator_variance(
    assert_near, friedman_table, estimator
):
    on_process = bv.simulate(estimator, "sine", n_train=5, n_test=5, n_jobs=1)
    assert_near(on_process.table.iloc[0], "variance", 1, 0.2)
    assert_near(
        bv.decompose(estimator, *friedman_table, n_jobs=1).table.iloc[0], "variance", 1, 0.2
    )


@pytest.mark.parametrize("fast", [True, False])
def test_column_vector_target_does_not_broadcast(friedman_table, fast):
    X, y = friedman_table
    flat, column = (
        bv.decompose(LinearRegression(), X, target, replicates=10, fast=fast, n_jobs=1).table
        for target in (y, pd.DataFrame({"y": y}))
    )
    pd.testing.assert_frame_equal(flat, column)
    assert flat["error"][0] < y.var() / 2


def test_preprocessing_is_fitted_inside_each_training_set():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 2000)), rng.normal(size=60)
    model = make_pipeline(SelectKBest(f_regression, k=5), LinearRegression())
    pipeline_error = bv.decompose(model, X, y, replicates=20, n_jobs=1).table["error"][0]
    leaked_error = bv.decompose(model[-1], model[0].fit_transform(X, y), y).table["error"][0]
    assert leaked_error < y.var() < pipeline_error
    assert bv.select(model, X, y, replicates=2, n_jobs=1).table["error"][0] > y.var()


@pytest.mark.parametrize("fault", ["raises", "nan"])
@pytest.mark.parametrize("function", [bv.decompose, bv.select])
def test_failed_fit_raises_with_model_params_and_replicate(friedman_table, function, fault):
    options = {"method": "jackknife", "replicates": 2} if function is bv.select else {}
    with pytest.raises(bv.FitError, match=rf"'FaultyRegressor'.* fault='{fault}' on replicate \d+"):
        function(
            FaultyRegressor(), *friedman_table, sweep={"fault": [None, fault]}, n_jobs=1, **options
        )
