"""Log loss, the deviances and exposure against closed forms."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import (
    GammaRegressor,
    LinearRegression,
    LogisticRegression,
    PoissonRegressor,
)
from sklearn.metrics import mean_poisson_deviance
from sklearn.tree import DecisionTreeClassifier

import biasvar as bv

ROW_COUNT, COEFFICIENT_COUNT = 600, 5
# The gamma deviance is not divided by the dispersion, which is 1/2 here.
WELL_SPECIFIED_MODELS = {
    "log": ("logistic_classes", LogisticRegression(alpha=1e-6), 1 / 2),
    "logistic": ("logistic_classes", LogisticRegression(alpha=1e-6), 1 / 2),
    "poisson": ("poisson_counts", PoissonRegressor(alpha=1e-9), 1),
    "gamma": ("gamma_amounts", GammaRegressor(alpha=1e-9), 1 / 2),
}


@pytest.mark.parametrize("loss", WELL_SPECIFIED_MODELS)
def test_well_specified_model_has_the_variance_of_its_coefficients(assert_near, loss):
    process, model, factor = WELL_SPECIFIED_MODELS[loss]
    row = bv.simulate(model, process, loss=loss, n_train=ROW_COUNT, n_jobs=1).table.iloc[0]
    assert_near(row, "variance", factor * COEFFICIENT_COUNT / ROW_COUNT)
    assert_near(row, "bias2", 0)


@pytest.mark.parametrize("loss", ["poisson", "gamma"])
def test_disjoint_pairs_recover_the_variance_of_the_coefficients(assert_near, loss):
    process, model, factor = WELL_SPECIFIED_MODELS[loss]
    X, y = bv.generator(process).sample(1500)
    row = bv.decompose(model, X, y, loss=loss, replicates=100, n_jobs=1).table.iloc[0]
    assert_near(row, "variance", factor * COEFFICIENT_COUNT / ROW_COUNT, 0.15)


def test_centroids_are_the_geometric_and_harmonic_means():
    rng = np.random.default_rng(0)
    fits, probabilities = rng.gamma(3, size=(7, 5)), rng.dirichlet([2, 2, 2], size=(7, 5))
    mean_log = np.log(fits).mean(axis=0)
    expected = {
        "poisson": 2 * (fits.mean(axis=0) - np.exp(mean_log)),
        "gamma": 2 * (mean_log + np.log((1 / fits).mean(axis=0))),
        "squared-log": np.log1p(fits).var(axis=0),
        "log": -np.log(np.exp(np.log(probabilities).mean(axis=0)).sum(axis=1)),
    }
    for loss, plug_in in expected.items():
        result = bv.from_predictions(
            probabilities if loss == "log" else fits, [1, 2, 3, 1, 2], loss=loss
        )
        np.testing.assert_allclose(result.pointwise["variance"], plug_in * 7 / 6, err_msg=loss)


def compute_noise(means, noise, loss):
    process = bv.Process(np.array(means), lambda X: X[:, 0], noise)
    result = bv.simulate(DummyRegressor(), process, loss=loss, replicates=2)
    np.testing.assert_allclose(result.pointwise["truth"], means, rtol=1e-4)
    return result.pointwise["noise"]


def test_poisson_noise_is_exact_across_magnitudes():
    counts = np.arange(60)
    small = [stats.poisson(m).pmf(counts) @ (2 * special.kl_div(counts, m)) for m in (0.05, 3)]
    actual = compute_noise([0, 0.05, 3, 1e6], stats.poisson, "poisson")
    np.testing.assert_allclose(actual[:3], [0, *small], atol=1e-9)
    assert actual[3] == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("shape", [0.3, 2, 50])
def test_gamma_noise_matches_the_closed_form(shape):
    actual = compute_noise(
        [1.0, 500.0], lambda mean: stats.gamma(shape, scale=mean / shape), "gamma"
    )
    np.testing.assert_allclose(actual, 2 * (np.log(shape) - special.digamma(shape)), rtol=1e-6)


@pytest.mark.parametrize("noise", [stats.expon, stats.binom, np.sqrt, lambda m: stats.poisson(-m)])
def test_noise_distribution_with_the_wrong_mean_is_rejected(noise):
    with pytest.raises(bv.InputError, match="whose mean is the truth"):
        compute_noise([1.0, 2.0], noise, "poisson")


def test_zero_probability_raises_instead_of_being_clipped():
    X, y = bv.generator("logistic_classes").sample(100)
    for function in (bv.decompose, bv.select, bv.forecast):
        with pytest.raises(bv.FitError, match="exactly 0"):
            function(DecisionTreeClassifier(), X, y, loss="log", n_jobs=1)
    with pytest.raises(bv.FitError, match="exactly 0"):
        bv.simulate(DecisionTreeClassifier(), "logistic_classes", loss="log", n_train=50, n_jobs=1)
    with pytest.raises(bv.InputError, match=r"Replicate 1 .* exactly 0"):
        bv.from_predictions([[0.5, 0.5], [0.5, 0.0]], [0, 1], loss="log")


@pytest.mark.parametrize(("loss", "variance"), [("log", np.log(2)), ("poisson", 1)])
def test_zero_prediction_with_finite_loss_makes_the_centroid_zero(loss, variance):
    fits = np.full((1000, 2), 0.5)
    fits[0, 0] = 0
    result = bv.from_predictions(fits, [0, 1], loss=loss)
    assert result.pointwise["variance"][0] == pytest.approx(variance)
    assert np.isfinite(result.table["variance_se"][0])


def test_values_outside_the_domain_of_a_deviance_are_rejected():
    X, y = bv.generator("poisson_counts", signal=1.5).sample(100)
    with pytest.raises(bv.FitError, match="0 or less"):
        bv.decompose(LinearRegression(), X, y, loss="poisson", n_jobs=1)
    with pytest.raises(bv.InputError, match="use poisson"):
        bv.decompose(GammaRegressor(), X, y, loss="gamma")
    with pytest.raises(bv.InputError, match="0 or more"):
        bv.simulate(PoissonRegressor(), "sine", loss="poisson", n_train=20)
    # Rows that only train are checked as well.
    with pytest.raises(bv.InputError, match="0 or more"):
        bv.decompose(DummyRegressor(), X, y - 0.1, loss="poisson", test=(X + 1, y))


@pytest.fixture(scope="module")
def claims():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"age": rng.normal(size=300), "years": rng.uniform(0.1, 3, 300)})
    return frame, rng.poisson(frame["years"] * np.exp(0.5 * frame["age"]))


def test_exposure_is_a_weighted_rate_under_the_poisson_deviance(claims):
    X, y = claims
    model, options = PoissonRegressor(alpha=0.01), {"replicates": 5, "n_jobs": 1}
    exposed = bv.decompose(model, X, y, exposure="years", **options)
    options |= {"sample_weight": X["years"], "loss": "poisson"}
    expected = bv.decompose(model, X[["age"]], y / X["years"], **options)
    pd.testing.assert_frame_equal(exposed.table, expected.table)


def test_precomputed_rates_with_exposure_give_the_deviance_of_the_counts(claims):
    X, y = claims
    rates = np.exp(np.outer([0.4, 0.5, 0.6], X["age"]))
    actual = bv.from_predictions(rates, y, exposure=X["years"]).table["error"][0]
    count_deviance = np.mean([mean_poisson_deviance(y, rate * X["years"]) for rate in rates])
    assert actual == pytest.approx(count_deviance / X["years"].mean())


def test_zero_weight_rows_have_no_effect(claims):
    X, y = claims
    weights = (np.arange(300) % 3 > 0) * 1.0
    options = {"sample_weight": weights, "replicates": 5, "n_jobs": 1}
    first, second = (
        bv.decompose(LinearRegression(), X, target, **options).table
        for target in (y, np.where(weights, y, 1000))
    )
    terms = ["error", "variance", "train_error"]
    pd.testing.assert_frame_equal(first[terms], second[terms])
    with pytest.raises(bv.InputError, match="3 of the 300 rows have a target and a weight above 0"):
        bv.decompose(LinearRegression(), X, y, sample_weight=1.0 * (np.arange(300) < 3))
