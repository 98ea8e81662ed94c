"""Standard errors against the standard deviation over fresh data, and the `reliable` flag.

The calibration benchmark measures coverage precisely; these are regression tests.
"""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import biasvar as bv

TERMS = ["error", "variance", "bias2_plus_noise", "train_error"]
SINE = bv.generator("sine", noise=0.5)
RESAMPLING_OPTIONS = {
    "disjoint": lambda seed: {},
    "small training sets": lambda seed: {"n_train": 20},
    "external test set": lambda seed: {"test": SINE.sample(400, 1000 + seed)},
    "bootstrap": lambda seed: {"resampling": "bootstrap"},
}


def assert_standard_errors_are_calibrated(results):
    rows = pd.concat(result.table for result in results)
    for term in TERMS:
        assert 0.7 < np.sqrt((rows[f"{term}_se"] ** 2).mean()) / rows[term].std() < 1.5, term


@pytest.mark.parametrize("options", RESAMPLING_OPTIONS.values(), ids=RESAMPLING_OPTIONS)
def test_standard_errors_are_calibrated_on_tables(options):
    assert_standard_errors_are_calibrated(
        bv.decompose(
            KNeighborsRegressor(4),
            *SINE.sample(120, seed),
            replicates=40,
            n_jobs=1,
            **options(seed),
        )
        for seed in range(80)
    )


@pytest.mark.parametrize("estimator", [LinearRegression(), KNeighborsRegressor(4)])
def test_standard_errors_are_calibrated_on_a_process(estimator):
    options = {"n_train": 30, "n_test": 100, "replicates": 40, "n_jobs": 1}
    assert_standard_errors_are_calibrated(
        bv.simulate(estimator, SINE, random_state=seed, **options) for seed in range(80)
    )


def test_standard_errors_scale_with_the_target(friedman_table):
    X, y = friedman_table
    unscaled, scaled = (
        bv.decompose(KNeighborsRegressor(), X, y * unit).table for unit in (1, 1e-9)
    )
    columns = [f"{term}_se" for term in TERMS]
    np.testing.assert_allclose(scaled[columns], unscaled[columns] * 1e-18, rtol=1e-6)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("replicates", [2, 3, 50])
@pytest.mark.parametrize("resampling", ["disjoint", "bootstrap"])
def test_perfect_model_has_zero_terms_and_no_warnings(resampling, replicates):
    y = np.arange(40) % 2
    options = {"replicates": replicates, "resampling": resampling}
    result = bv.decompose(KNeighborsClassifier(1), y, y, **options)
    assert not result.table[TERMS].any(axis=None)
    assert result.table["error_se"][0] == 0
    assert result.table["reliable"][0] == (replicates > 2)
    assert result.diagnosis.limit == ("noise" if replicates > 2 else "unclear")


def test_reliable_is_false_where_least_squares_has_infinite_mean():
    """With p Gaussian features the expected error is infinite for n = p - 1, p and p + 1."""
    model, sizes = LinearRegression(fit_intercept=False), [5, 9, 10, 11, 16, 40]
    flagged = np.mean(
        [
            ~bv.simulate(
                model, "linear_gaussian", n_train=sizes, n_test=50, random_state=seed
            ).table["reliable"]
            for seed in range(10)
        ],
        axis=0,
    )
    assert flagged[1:4].mean() >= 0.8
    assert flagged[[0, 4, 5]].mean() <= 0.05


def test_single_outlier_makes_the_mean_unreliable(friedman_table):
    X, y = friedman_table
    assert bv.decompose(LinearRegression(), X, y).table["reliable"][0]
    with_outlier = X.copy()
    with_outlier[0, 0] = 1e4
    result = bv.decompose(LinearRegression(), with_outlier, y)
    assert not result.table["reliable"][0]
    assert result.table["error_median"][0] < y.var() < result.table["error"][0]


def test_rounding_errors_of_an_exact_fit_stay_reliable():
    process = bv.generator("linear_gaussian", noise=0.0)
    assert bv.simulate(LinearRegression(), process, n_train=11).table["reliable"][0]
