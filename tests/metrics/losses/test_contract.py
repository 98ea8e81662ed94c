"""The contract of every loss. A new module in metrics/losses needs an entry in `CASES`."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import metrics
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import GammaRegressor, LogisticRegression, PoissonRegressor, Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

import biasvar as bv
from biasvar.metrics.losses.registry import discover_losses
from biasvar.models.prediction import PREDICTION_METHODS
from biasvar.project import ROOT

TERMS = ["error", "variance", "bias2_plus_noise"]
COUNTS, POSITIVE_TARGETS, CLASSES = map(
    bv.generator, ("poisson_counts", "gamma_amounts", "logistic_classes")
)
TWO_CLASSES = CLASSES, LogisticRegression(tol=1e-10)
LOG_TARGET_RIDGE = TransformedTargetRegressor(Ridge(), func=np.log1p, inverse_func=np.expm1)


def compute_brier_score(y, p, sample_weight=None):
    return 2 * metrics.brier_score_loss(y, p[:, 1], sample_weight=sample_weight)


def compute_logistic_loss(y, scores, sample_weight=None):
    return metrics.log_loss(y, expit(scores), sample_weight=sample_weight)


def compute_exponential_loss(y, scores, sample_weight=None):
    return np.average(np.exp((1 - 2 * y) * scores), weights=sample_weight)


CASES = {
    "squared": (COUNTS, Ridge(), metrics.mean_squared_error),
    "squared-log": (POSITIVE_TARGETS, LOG_TARGET_RIDGE, metrics.mean_squared_log_error),
    "poisson": (COUNTS, PoissonRegressor(alpha=0.01, tol=1e-10), metrics.mean_poisson_deviance),
    "gamma": (POSITIVE_TARGETS, GammaRegressor(alpha=0.01, tol=1e-10), metrics.mean_gamma_deviance),
    "0-1": (*TWO_CLASSES, metrics.zero_one_loss),
    "brier": (*TWO_CLASSES, compute_brier_score),
    "log": (*TWO_CLASSES, metrics.log_loss),
    "logistic": (*TWO_CLASSES, compute_logistic_loss),
    "exponential": (*TWO_CLASSES, compute_exponential_loss),
}
for_every_loss = pytest.mark.parametrize("name", discover_losses())


def get_prediction_method(name):
    return PREDICTION_METHODS[discover_losses()[name].output]


def predict_replicates(name, X, count=6, row_count=80):
    process, model, _ = CASES[name]
    fits = (clone(model).fit(*process.sample(row_count, 100 + seed)) for seed in range(count))
    return np.array([getattr(fit, get_prediction_method(name))(X) for fit in fits])


def test_every_loss_module_is_discovered_and_has_a_case():
    files = (ROOT / "workflow/biasvar/metrics/losses").glob("*.py")
    loss_modules = {file.stem for file in files if '\n    name = "' in file.read_text("utf-8")}
    assert {
        type(loss).__module__.rpartition(".")[2] for loss in discover_losses().values()
    } == loss_modules
    assert discover_losses().keys() == CASES.keys()


@for_every_loss
def test_precomputed_terms_sum_to_the_metric_and_weights_equal_repeated_rows(name):
    process, _, metric = CASES[name]
    X, y = process.sample(50)
    predictions, weights = predict_replicates(name, X), np.arange(50) % 4
    row = bv.from_predictions(predictions, y, loss=name, sample_weight=weights).table.iloc[0]
    expected = np.mean(
        [metric(y, row_predictions, sample_weight=weights) for row_predictions in predictions]
    )
    assert row["variance"] + row["bias2_plus_noise"] == pytest.approx(expected)
    assert row["error"] == pytest.approx(expected)
    assert row["variance"] > 0
    repeated = bv.from_predictions(
        predictions.repeat(weights, axis=1), y.repeat(weights), loss=name
    )
    np.testing.assert_allclose(row[TERMS].astype(float), repeated.table[TERMS].iloc[0])


@for_every_loss
def test_identical_fits_have_zero_variance(name):
    X, y = CASES[name][0].sample(30)
    row = bv.from_predictions(predict_replicates(name, X, 1).repeat(4, axis=0), y, loss=name).table
    assert row["variance"][0] == pytest.approx(0, abs=1e-12)


@for_every_loss
def test_process_terms_sum_to_the_metric_on_fresh_targets(name):
    process, model, metric = CASES[name]
    X = process.sample(4)[0]
    options = {"n_train": 200, "test_inputs": X, "replicates": 3, "n_jobs": 1}
    train = process.sample(200, 1)
    constant_process = replace(process, training_rows=lambda rng, n: train)
    row = bv.simulate(model, constant_process, loss=name, **options).table.iloc[0]
    fit, repeated_X = clone(model).fit(*train), X.repeat(20_000, axis=0)
    y = process.draw_targets(np.random.default_rng(0), process.expected(repeated_X))[:, 0]
    expected = metric(y, getattr(fit, get_prediction_method(name))(repeated_X))
    assert row["bias2"] + row["variance"] + row["noise"] == pytest.approx(expected, rel=0.025)


@for_every_loss
def test_leave_one_out_error_equals_the_weighted_metric(name):
    process, model, metric = CASES[name]
    X, y = process.sample(24)
    weights = 1.0 + np.arange(24) % 3
    method = get_prediction_method(name)
    predictions = cross_val_predict(
        model, X, y, cv=LeaveOneOut(), method=method, params={"sample_weight": weights}
    )
    options = {"method": "jackknife", "replicates": 2, "sample_weight": weights, "n_jobs": 1}
    actual = bv.select(model, X, y, loss=name, **options).table["error"][0]
    assert actual == pytest.approx(metric(y, predictions, sample_weight=weights), rel=1e-5)


@for_every_loss
@pytest.mark.parametrize("resampling", ["disjoint", "bootstrap"])
def test_table_terms_sum_to_the_error_and_unit_weights_have_no_effect(name, resampling):
    process, model, _ = CASES[name]
    X, y = process.sample(120)
    options = {"loss": name, "replicates": 4, "resampling": resampling, "n_jobs": 1}
    unweighted, weighted = (
        bv.decompose(model, X, y, sample_weight=weights, **options).table
        for weights in (None, np.ones(120))
    )
    pd.testing.assert_frame_equal(unweighted, weighted, rtol=1e-5)
    assert unweighted["error"][0] == pytest.approx(
        unweighted["variance"][0] + unweighted["bias2_plus_noise"][0]
    )
    assert (unweighted[[f"{term}_se" for term in TERMS]] > 0).all(axis=None)


@for_every_loss
def test_forecast_starts_from_the_weighted_error(name):
    process, model, metric = CASES[name]
    (X, y), test = process.sample(150), process.sample(200, 1)
    weights = np.random.default_rng(0).exponential(size=350)
    options = {"sample_weight": weights[:150], "test": (*test, weights[150:]), "n_jobs": 1}
    actual = bv.forecast(model, X, y, loss=name, **options)
    fit = clone(model).fit(X, y, sample_weight=weights[:150])
    predictions = getattr(fit, get_prediction_method(name))(test[0])
    assert actual.error == pytest.approx(
        metric(test[1], predictions, sample_weight=weights[150:]), 0.06
    )
    assert np.isfinite(actual.table).all(axis=None)
