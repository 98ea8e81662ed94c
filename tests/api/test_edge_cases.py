"""Extreme arguments give either the correct result or an immediate error that names the cause."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVR

import biasvar as bv

X, y = bv.generator("friedman1").sample(100)
FAST_OPTIONS = {"replicates": 5, "n_jobs": 1}


@pytest.mark.parametrize("scale", [1e-45, 1e45])
def test_scaling_the_target_rescales_the_terms(scale):
    expected = bv.decompose(Ridge(), X, y, **FAST_OPTIONS).table
    scaled = bv.decompose(Ridge(), X, y * scale, **FAST_OPTIONS).table
    for column in ("error", "variance", "error_se", "variance_se", "bias2_plus_noise_se"):
        assert scaled[column][0] / scale**2 == pytest.approx(expected[column][0], rel=1e-6)


@pytest.mark.parametrize("scale", [1e-100, 1e80])
def test_target_scale_outside_float_range_is_rejected(scale):
    process = bv.Process(lambda rng, n: rng.random(n), lambda X: scale * X[:, 0], noise=scale)
    for call in (
        lambda: bv.decompose(Ridge(), X, y * scale),
        lambda: bv.simulate(Ridge(), process, n_train=20),
        lambda: bv.from_predictions(np.stack([y, -y]) * scale, y * scale),
    ):
        with pytest.raises(bv.InputError, match="other units"):
            call()


def test_n_train_too_small_for_rare_class_reports_the_minimum():
    features, labels = np.random.default_rng(0).normal(size=(300, 2)), np.arange(300) < 9
    with pytest.raises(bv.InputError, match=r"n_train of (\d+) or more") as error_info:
        bv.decompose(LogisticRegression(), features, labels, n_train=[30, 60, 120], n_jobs=1)
    min_size = int(str(error_info.value).split()[-3])
    assert 300 / 9 < min_size < 40
    bv.decompose(LogisticRegression(), features, labels, n_train=min_size, replicates=100, n_jobs=1)
    result = bv.decompose(
        KNeighborsClassifier(), features, labels, n_train=[30, 60], **FAST_OPTIONS
    )
    assert len(result.table) == 2


def test_datetime_series_is_treated_as_one_column():
    dates = pd.Series(pd.Timestamp("2020") + pd.to_timedelta((X[:, 4] * 1e4).round(), unit="D"))
    to_numeric = FunctionTransformer(lambda frame: frame.astype("int64") / 1e12)
    model = make_pipeline(to_numeric, LinearRegression())
    actual = bv.decompose(model, dates, y, **FAST_OPTIONS).table
    expected = bv.decompose(model, dates.to_frame(), y, **FAST_OPTIONS).table
    pd.testing.assert_frame_equal(actual, expected)


def test_ineffective_parameter_triggers_a_warning():
    sweep = {"gamma": [0.1, 1.0], "C": [1, 10]}
    with pytest.warns(UserWarning, match="Every value of 'gamma' gives the same predictions"):
        result = bv.decompose(SVR(kernel="linear"), X, y, sweep=sweep, **FAST_OPTIONS)
    assert "'gamma'" in result.diagnosis.advice and "'C'" not in result.diagnosis.advice


def test_oversized_job_is_rejected_with_its_limit():
    with pytest.raises(bv.InputError, match="limit of 1,000 training sizes"):
        bv.decompose(Ridge(), X, y, n_train=range(2, 10**9))
    large_table = bv.generator("friedman1").sample(7000)
    with pytest.raises(bv.InputError, match="limit of 30,000,000"):
        bv.decompose(Ridge(), *large_table, sweep={"alpha": np.geomspace(0.01, 100, 10_000)})


@pytest.mark.parametrize("seed", range(4))
def test_ties_select_the_least_flexible_params_despite_noisy_variance(seed):
    rng, sweep = np.random.default_rng(seed), {"n_neighbors": [33, 30, 31, 32]}
    noise = rng.normal(size=(100, 3)), rng.normal(size=100)
    selection = bv.select(KNeighborsRegressor(), *noise, sweep=sweep, replicates=3, n_jobs=1)
    assert (
        selection.chosen["n_neighbors"] == selection.table.query("equivalent")["n_neighbors"].max()
    )
