"""The engine against closed forms and published values."""

import numpy as np
import pytest
from mlxtend.data import iris_data
from scipy.integrate import dblquad
from sklearn.ensemble import BaggingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import biasvar as bv

THROUGH_ORIGIN = LinearRegression(fit_intercept=False)


@pytest.mark.parametrize(("p", "n"), [(3, 20), (10, 40)])
def test_least_squares_matches_the_closed_form(assert_near, p, n):
    process = bv.generator("linear_gaussian", features=p, noise=2.0)
    row = bv.simulate(THROUGH_ORIGIN, process, n_train=n, replicates=2000).table.iloc[0]
    assert_near(row, "variance", 4 * p / (n - p - 1), 0.05)
    assert_near(row, "train_error", 4 * (n - p) / n, 0.02)
    assert_near(row, "bias2", 0, 0.01)
    assert row["noise"] == 4


def test_minimum_norm_solution_matches_the_closed_form(assert_near):
    p, n, r, s = 40, 15, 3.0, 0.5
    process = bv.generator("linear_gaussian", features=p, signal=r, noise=s)
    result = bv.simulate(THROUGH_ORIGIN, process, n_train=n, replicates=500, n_test=4000)
    row = result.table.iloc[0]
    assert_near(row, "bias2", r**2 * (1 - n / p) ** 2, 0.05)
    assert_near(row, "variance", r**2 * n / p * (1 - n / p) + s**2 * n / (p - n - 1), 0.05)


@pytest.mark.parametrize("exact", [True, False])
def test_in_sample_variance_matches_the_degrees_of_freedom(assert_near, exact):
    process = bv.generator("friedman1", noise=2.0)
    options = {
        "n_train": 50,
        "fixed_inputs": True,
        "in_sample": True,
        "exact": exact,
        "replicates": 1000,
    }
    cases = [(KNeighborsRegressor(k), 4 / k) for k in (1, 5)] + [(LinearRegression(), 4 * 6 / 50)]
    for estimator, variance in cases:
        row = bv.simulate(estimator, process, **options).table.iloc[0]
        if exact:
            assert row["variance"] == pytest.approx(variance, rel=1e-9)
        else:
            assert_near(row, "variance", variance, 0.03)


def test_line_through_two_points_matches_learning_from_data(assert_near):
    def compute_expectation(statistic):
        def compute_integrand(a, b):
            slope = np.pi * np.cos(np.pi * (a + b) / 2) * np.sinc((a - b) / 2)
            return statistic(slope, np.sin(np.pi * a) - slope * a) / 4

        return dblquad(compute_integrand, -1, 1, -1, 1)[0]

    slope = compute_expectation(lambda m, c: m)
    bias2 = slope**2 / 3 - 2 * slope / np.pi + 0.5
    variance = compute_expectation(lambda m, c: (m - slope) ** 2 / 3 + c**2)
    assert (bias2, variance) == pytest.approx((0.2067, 1.6763), abs=1e-4)

    process = bv.generator("sine", noise=0.0, low=-1, high=1, period=2)
    grid = np.linspace(-0.995, 0.995, 200)
    line = bv.PolynomialRegression(1)
    row = bv.simulate(line, process, n_train=2, replicates=12_000, test_inputs=grid).table.iloc[0]
    assert_near(row, "bias2", bias2, 0.02)
    assert_near(row, "variance", variance, 0.02)
    assert row["reliable"]


@pytest.mark.parametrize(
    ("estimator", "error", "variance"),
    [
        (DecisionTreeRegressor(), 0.0255, 0.0152),
        (BaggingRegressor(DecisionTreeRegressor()), 0.0196, 0.0092),
    ],
)
def test_terms_match_the_scikit_learn_bagging_example(assert_near, estimator, error, variance):
    """The published values come from 50 replicates, whose error is twice that of these 200."""
    row = bv.simulate(estimator, "two_bumps", n_train=50, n_jobs=1).table.iloc[0]
    for term, published in {"error": error, "variance": variance}.items():
        assert abs(row[term] - published) < 2 * np.sqrt(5) * row[f"{term}_se"] < 0.45 * published


def test_terms_match_the_mlxtend_iris_example():
    X, y = iris_data()
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.3, random_state=123, stratify=y)
    result = bv.decompose(
        DecisionTreeClassifier(), X, y, test=(X_test, y_test), resampling="bootstrap", n_jobs=1
    )
    row = result.table.iloc[0]
    difference_se = np.sqrt(2) * result.by_replicate["error"].sem()
    assert row["n_train"] == 105
    assert abs(row["error"] - 0.062) < 4 * difference_se < 0.02
    assert abs(row["domingos_disagreement"] - 0.040) < 4 * difference_se
    # One of the 45 test points, or one more whose vote is nearly tied.
    assert row["domingos_bias"] == pytest.approx(0.022, abs=1.02 / 45)
