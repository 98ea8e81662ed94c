"""The forecast's corpus, fit and scoring, against scikit-learn and closed forms."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import learning_curve

from benchmarks.forecast import fit, generators, public_tasks
from benchmarks.forecast.baselines import FORMS, predict_baseline_gain
from benchmarks.forecast.cases import HELD_OUT_FAMILIES, Case, draw_family
from benchmarks.forecast.corpus import BASELINE_FRACTIONS, measure_baseline_curves, measure_case
from benchmarks.forecast.network import Network, fit_network
from benchmarks.forecast.samples import Sample
from benchmarks.forecast.scoring import find_true_multiple, score_outcome
from benchmarks.public_tables import KEEL_TABLES, TABLES
from biasvar.evaluation import extrapolation_model
from biasvar.evaluation.forecast import Forecast


def make_ridge_case(seed, family="linear"):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(1800, 3 + seed))
    y = X.sum(axis=1) + rng.normal(size=1800)
    sample = Sample(X[:800], y[:800], X[800:], y[800:], row_count=100)
    return Case("generated", family, family, sample, "linear", Ridge(), {}, "squared")


def test_baseline_curve_is_that_of_scikit_learn():
    case = make_ridge_case(0)
    sizes, errors = measure_baseline_curves(case, case.estimator, ["squared"])
    expected_sizes, _, scores = learning_curve(
        Ridge(),
        *case.sample.get_rows(),
        train_sizes=BASELINE_FRACTIONS,
        scoring="neg_mean_squared_error",
    )
    np.testing.assert_array_equal(sizes, expected_sizes)
    np.testing.assert_allclose(errors[:, 0], -scores.mean(axis=1))


@pytest.mark.parametrize("form", FORMS)
def test_each_baseline_recovers_a_power_law(form):
    sizes = np.linspace(80, 800, 8)
    gain = predict_baseline_gain(form, sizes, 1 + (sizes / 1000) ** -0.5, 1000, multiple=4)
    assert gain == pytest.approx(0.25, abs=0.02)


def test_true_rows_are_interpolated_on_a_log_scale():
    errors = np.array([1, np.nan, 0.6, 0.5, np.nan, np.nan, np.nan])
    assert [find_true_multiple(errors, goal) for goal in (0.8, 0.5)] == pytest.approx([2, 8])


def test_no_table_is_in_two_families_and_no_family_on_both_sides():
    names = [name for names in public_tasks.FAMILIES.values() for name in names]
    assert len(names) == len(set(names)) and set(TABLES) <= set(names)
    assert set(" ".join(public_tasks.KEEL_FAMILIES.values()).split()) == set(KEEL_TABLES)
    for index in range(60):
        _, family = draw_family(index, np.random.default_rng(index))
        assert (family in HELD_OUT_FAMILIES) == (index % 3 == 0)


@pytest.mark.parametrize("family", [*generators.SIGNALS, *generators.MIXTURES])
def test_generators_give_enough_finite_rows(family):
    sample = generators.generate_sample(family, 100, 10, np.random.default_rng(0))
    assert len(sample.X) == len(sample.y) >= 800 and np.isfinite(sample.X).all()
    assert np.ptp(sample.y_test) > 0


def test_a_linear_network_is_ridge_regression():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(50, 3)), rng.normal(size=(50, 2))
    initial = Network(np.zeros((3, 2)), np.zeros((3, 0)), np.zeros((0, 2)))
    penalties = replace(initial, linear=np.full((3, 2), 5.0))
    network = fit_network(
        X, lambda outputs: ((outputs - y) ** 2).sum(axis=1), initial, penalties, 50
    )
    expected = Ridge(5, fit_intercept=False).fit(X, y).coef_.T
    np.testing.assert_allclose(network.linear, expected, atol=1e-4)


def test_the_library_reproduces_the_fitted_weights(monkeypatch):
    """The written weights include the standardization, and are rounded."""
    outcomes = []
    for seed in range(6):
        (outcome,) = measure_case(make_ridge_case(seed))
        outcomes.append(replace(outcome, description=outcome.description | {"case": seed}))
    data, transform = fit.standardize_features(fit.TrainingSet.from_outcomes(outcomes))
    center = fit.fit_center(data)
    sums = center.predict(fit.stack_inputs(data))
    intervals = fit.fit_intervals(data, sums)
    gain_bounds, _ = fit.compute_bounds(data, sums, intervals.predict(data.features.to_numpy()))

    weights = {}
    exec(fit.format_weights(data, transform, center, intervals), weights)
    for name in ("DROP", "SHAPE", "HIDDEN", "OUTPUT", "INTERVALS"):
        monkeypatch.setattr(extrapolation_model.weights, name, weights[name])
    for index, outcome in enumerate(outcomes):
        curve = extrapolation_model.add_extrapolation(outcome.curve)
        forecast = Forecast(curve).predict_errors(800).iloc[0]
        low, high = (bounds[3, index] for bounds in gain_bounds)
        assert [forecast["gain_low"], forecast["gain_high"]] == pytest.approx([low, high], abs=0.01)
        assert score_outcome(replace(outcome, curve=curve))["width"] == pytest.approx(
            high - low, abs=0.02
        )
