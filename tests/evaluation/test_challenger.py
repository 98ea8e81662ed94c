"""The challenger's gain over a model, against known errors."""

import numpy as np
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression

import biasvar as bv
from biasvar.evaluation import held_out


@pytest.fixture(autouse=True)
def reduced_fold_count(monkeypatch):
    monkeypatch.setattr(held_out, "SMALL_TABLE_FOLD_COUNT", 3)


def run_study(estimator, X, y, n_jobs=1, groups=None):
    models = {"model": estimator}
    return bv.compare(X, y, models=models, groups=groups, time=None, replicates=2, n_jobs=n_jobs)


def test_gain_over_a_linear_model_equals_its_bias():
    """A line cannot fit x^2, whose variance is 4/45 on [-1, 1]."""
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (300, 3))
    study = run_study(LinearRegression(), X, X[:, 0] ** 2 + 0.2 * rng.normal(size=300))
    comparison = study.challenge
    true_gain = 1 - 0.04 / (0.04 + 4 / 45)
    assert comparison.gain_low < true_gain < comparison.gain_high < comparison.gain_low + 0.2
    assert comparison.is_best
    estimator = study.best.fit(X, X[:, 0] ** 2)
    assert estimator.predict([[0.5, 0, 0]]) == pytest.approx(0.25, abs=0.03)


def test_no_gain_on_a_target_that_is_noise_per_group():
    rng, groups = np.random.default_rng(0), np.arange(200) // 4
    X = rng.normal(size=(50, 3))[groups] + 1e-3 * rng.normal(size=(200, 3))
    y = rng.normal(size=50)[groups]
    assert run_study(DummyRegressor(), X, y, groups=groups).challenge.gain_low < 0
    assert run_study(DummyRegressor(), X, y).challenge.gain_low > 0.5  # by memorizing groups


def test_no_gain_over_an_exact_model_for_any_n_jobs():
    X = np.random.default_rng(0).normal(size=(20, 2))
    serial = run_study(LinearRegression(), X, X.sum(axis=1), n_jobs=1).challenge
    parallel = run_study(LinearRegression(), X, X.sum(axis=1), n_jobs=2).challenge
    assert (serial.gain, serial.gain_low, serial.gain_high) == (0, 0, 0)
    assert not serial.is_best
    assert vars(serial) == vars(parallel)
