"""Forecasts against learning curves that are known in closed form, and on degenerate tables."""

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier

import biasvar as bv
from biasvar.evaluation.forecast import MAX_SIZE_MULTIPLE

FEATURE_COUNT = 20


def run_forecast(estimator, X, y, **options):
    return bv.forecast(estimator, X, y, n_jobs=1, **options)


def make_linear_data(row_count, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(row_count, FEATURE_COUNT))
    return X, X.sum(axis=1) + rng.normal(size=row_count)


def compute_least_squares_error(n_train):
    """Return the expected error with Gaussian features, no intercept and unit noise variance."""
    return 1 + FEATURE_COUNT / (n_train - FEATURE_COUNT - 1)


@pytest.fixture(scope="module")
def linear_forecasts():
    estimator = LinearRegression(fit_intercept=False)
    return [run_forecast(estimator, *make_linear_data(200, seed)) for seed in range(8)]


def test_measured_curve_matches_least_squares_theory(linear_forecasts):
    sizes = linear_forecasts[0].curve.training_sizes
    assert sizes.tolist() == [22, 45, 90, 180]
    errors = np.mean([forecast.curve.error for forecast in linear_forecasts], axis=0)
    variances = np.mean([forecast.curve.variance for forecast in linear_forecasts], axis=0)
    expected_errors = compute_least_squares_error(sizes)
    np.testing.assert_allclose(errors[1:], expected_errors[1:], rtol=0.1)
    np.testing.assert_allclose(variances[1:3], expected_errors[1:3] - 1, rtol=0.12)


def test_forecast_gain_matches_least_squares_theory(linear_forecasts):
    table = pd.concat([forecast.table for forecast in linear_forecasts]).query("rows > 200")
    true_errors = compute_least_squares_error(table["rows"])
    true_gains = 1 - true_errors / compute_least_squares_error(200)
    assert (table["gain"] - true_gains).abs().mean() < 0.04
    assert true_gains.between(table["gain_low"], table["gain_high"]).mean() >= 0.9
    assert true_errors.between(table["error_low"], table["error_high"]).mean() >= 0.75


def test_power_law_gain_is_forecast():
    """For 1-NN on a noiseless line, the error is 1 / (2 n^2) for large n."""
    X = np.random.default_rng(0).random((1000, 1))
    forecast = run_forecast(KNeighborsRegressor(1), X, X[:, 0])
    assert forecast.error == pytest.approx(0.5 / 1000**2, rel=0.3)
    assert forecast.table["gain"].iloc[-1] > 0.7  # the true gain is 63/64


def test_one_neighbor_on_noisy_data_gains_nothing():
    """Its error is twice the noise variance at any size."""
    rng = np.random.default_rng(0)
    X = rng.random((2000, 1))
    forecast = run_forecast(KNeighborsRegressor(1), X, 3 * X[:, 0] + rng.normal(size=2000))
    largest = forecast.table.iloc[-1]
    assert largest["gain_low"] < 0 <= largest["gain"] < 0.08
    assert largest["error_low"] < 2 < largest["error_high"]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("is_classification", [False, True])
def test_no_gain_is_forecast_on_pure_noise(seed, is_classification):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(300, 5)), rng.normal(size=300)
    if is_classification:
        sweep = {"n_neighbors": [1, 5, 25, 75]}
        forecast = run_forecast(KNeighborsClassifier(), X, y > 0, sweep=sweep)
    else:
        forecast = run_forecast(Ridge(), X, y, sweep={"alpha": [1, 100, 10_000]})
    assert (forecast.table["gain_low"] <= 0).all()
    assert forecast.table["gain"].max() < (0.1 if is_classification else 0.02)
    assert forecast.rows_for(0.7 * forecast.error) is None


def test_no_gain_is_forecast_for_a_model_that_interpolates_noise():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(4000, 2)), rng.normal(size=4000)
    assert run_forecast(KNeighborsRegressor(1), X, y).table["gain_low"].max() <= 0


def test_zero_error_gives_zero_gain():
    X, _ = make_linear_data(300, 0)
    regression = run_forecast(LinearRegression(), X, X.sum(axis=1))
    separable_X = np.sign(X[:, :1]) + X[:, :1]
    classification = run_forecast(DecisionTreeClassifier(), separable_X, X[:, 0] > 0)
    for forecast in (regression, classification):
        assert not forecast.table[["gain", "gain_low", "gain_high"]].to_numpy().any()
        assert forecast.rows_for(1e-9) <= 300
    rule_of_three = 3 / 300
    assert classification.table["error_high"].iloc[0] == pytest.approx(rule_of_three, rel=0.01)


@pytest.mark.parametrize(
    ("estimator", "row_count", "positive_count"),
    [
        (LogisticRegression(), 300, 3),
        (LogisticRegression(), 20, 10),
        (KNeighborsClassifier(15), 20, 10),
        (DummyRegressor(), 10, 5),
    ],
)
def test_few_rows_or_a_rare_class_give_a_shorter_curve(estimator, row_count, positive_count):
    X, _ = make_linear_data(row_count, 0)
    forecast = run_forecast(estimator, X, (np.arange(row_count) < positive_count).astype(int))
    table = forecast.table
    assert len(forecast.curve.training_sizes) < 4
    assert np.isfinite(table.to_numpy()).all()
    assert table["gain"].between(table["gain_low"], table["gain_high"]).all()
    assert table["error"].between(table["error_low"], table["error_high"]).all()


def test_rows_for_inverts_the_forecast(linear_forecasts):
    forecast = linear_forecasts[0]
    for size in (100, 200, 500, 1600):
        assert forecast.rows_for(forecast.predict_errors(size)["error"].item()) == size
    min_reachable_error = forecast.predict_errors(MAX_SIZE_MULTIPLE * 200)["error"].item()
    assert forecast.rows_for(0.999 * min_reachable_error) is None
    sizes = np.geomspace(200, 10**9, 50).astype(int)
    assert forecast.predict_errors(sizes)["error"].is_monotonic_decreasing


@pytest.mark.parametrize("invalid_value", [-1, float("nan"), "1", True])
def test_invalid_error_or_size_is_rejected(linear_forecasts, invalid_value):
    with pytest.raises(bv.InputError, match="0 or more"):
        linear_forecasts[0].rows_for(invalid_value)
    with pytest.raises(bv.InputError, match="whole number"):
        linear_forecasts[0].predict_errors(invalid_value)


def test_range_of_rows_covers_least_squares_theory(linear_forecasts):
    """A bare goal is an RMSE. The true error is the goal's at 60 rows, or at 800."""
    for true_rows in (60, 800):
        goal = compute_least_squares_error(true_rows) ** 0.5
        estimates = [forecast.estimate_rows(goal) for forecast in linear_forecasts]
        is_covered = [
            (estimate.rows_low or np.inf) <= true_rows <= (estimate.rows_high or np.inf)
            for estimate in estimates
        ]
        assert np.mean(is_covered) >= 0.75
    forecast = linear_forecasts[0]
    assert forecast.estimate_rows(goal).rows == forecast.rows_for(goal**2)


@pytest.mark.parametrize("rows", [100, 200, 800, 12_800])
def test_probability_agrees_with_the_band(linear_forecasts, rows):
    forecast = linear_forecasts[0]
    errors = forecast.predict_errors(rows)[["error_low", "error", "error_high"]].iloc[0]
    probabilities = [forecast.estimate_probability(error**0.5, rows) for error in errors]
    assert probabilities == pytest.approx([0.05, 0.5, 0.95])


def test_goal_is_in_the_first_scorer_unless_it_names_a_metric():
    X, y = make_linear_data(300, 0)
    forecast = run_forecast(LogisticRegression(), X, y > 0, scoring=["roc_auc", "f1"])
    doubled = forecast.table.iloc[1]
    assert forecast.estimate_rows(doubled["roc_auc"]).rows == pytest.approx(600, abs=1)
    assert forecast.estimate_rows({"f1": doubled["f1"]}).rows == pytest.approx(600, abs=1)
    assert forecast.estimate_probability({"error_rate": doubled["error"]}, 600) == pytest.approx(
        0.5
    )
    assert forecast.plot(goal={"auc": 0.99}).axes[0].get_ylabel() == "AUC"
    with pytest.raises(bv.InputError, match="use one of: roc_auc, f1, error_rate"):
        forecast.estimate_rows({"accuracy": 0.9})


def test_surrogate_is_the_curve_of_the_brier_score():
    X, y = make_linear_data(200, 0)
    options = {"sweep": {"n_neighbors": [1, 5, 15]}}
    curve = run_forecast(KNeighborsClassifier(), X, y > 0, **options).curve
    expected = run_forecast(KNeighborsClassifier(), X, y > 0, loss="brier", **options).curve
    for name in ("error", "variance", "train_error", "reference_error"):
        np.testing.assert_allclose(getattr(curve.surrogate, name), getattr(expected, name))
    assert expected.surrogate is None


def test_forecast_does_not_depend_on_the_unit_of_the_target():
    X, y = make_linear_data(200, 0)
    plain, scaled = (run_forecast(KNeighborsRegressor(), X, unit * y).table for unit in (1, 1e6))
    columns = ["gain", "gain_low", "gain_high"]
    pd.testing.assert_frame_equal(plain[columns], scaled[columns], atol=1e-4)


def test_r2_of_a_small_table_is_not_a_mean_over_its_folds():
    """On folds of five rows, the mean R² is far below the true one."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50, 1))
    y = X[:, 0] + rng.normal(size=50)
    table = run_forecast(LinearRegression(), X, y, scoring="r2").table
    assert table["r2"][0] == pytest.approx(1 - table["error"][0] / y.var(), abs=0.05)


def test_groups_are_not_split_at_any_size():
    """The target is noise per group, which a neighbor predicts only from within the group."""
    rng, groups = np.random.default_rng(0), np.arange(400) // 5
    X = rng.normal(size=(80, 3))[groups] + 1e-3 * rng.normal(size=(400, 3))
    y = rng.normal(size=80)[groups]
    assert run_forecast(KNeighborsRegressor(1), X, y, groups=groups).curve.error.min() > y.var()
    assert run_forecast(KNeighborsRegressor(1), X, y, groups=None).error < 0.1


def test_no_gain_is_forecast_under_concept_drift():
    rng, time = np.random.default_rng(0), np.arange(600)
    X = rng.normal(size=(600, 2))
    y = X[:, 0] * (time / 100) + 0.3 * rng.normal(size=600)
    forecast = run_forecast(LinearRegression(), X, y, time=time)
    assert forecast.curve.error[0] < forecast.curve.error[-1]
    assert forecast.table["gain"].max() < 0.005


def test_error_follows_row_weights_and_the_external_test_set():
    X, y = make_linear_data(300, 0)
    y[:100] += 10 * np.random.default_rng(1).normal(size=100)
    weights = np.where(np.arange(300) < 100, 1e-9, 1.0)
    assert run_forecast(LinearRegression(), X, y, sample_weight=weights).error < 1.5
    X_test, y_test = make_linear_data(200, 2)
    forecast = run_forecast(LinearRegression(), X[100:], y[100:], test=(X_test, y_test + 3))
    assert forecast.error == pytest.approx(9 + compute_least_squares_error(200), rel=0.15)


def test_forecast_is_bitwise_independent_of_n_jobs():
    X, y = make_linear_data(200, 0)
    serial, parallel = (bv.forecast(Ridge(), X, y, n_jobs=n_jobs).table for n_jobs in (1, 2))
    pd.testing.assert_frame_equal(serial, parallel, check_exact=True)
