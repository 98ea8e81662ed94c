"""The held-out evaluator, against direct computation and against known sampling errors."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter
from sklearn.linear_model import Ridge

from biasvar.datasets.validation import check_table
from biasvar.decomposition.experiment import Experiment
from biasvar.evaluation.held_out import (
    TIME_BLOCK_COUNT,
    HeldOutEvaluator,
    assign_clusters,
    make_splits,
)
from biasvar.metrics.losses.registry import get_loss
from biasvar.models.spec import make_model_spec


def make_table(row_count, **fields):
    values = np.arange(row_count, dtype=float)
    return replace(check_table(values[:, None], values, classify=False), **fields)


def make_evaluator(table, row_pairs):
    return HeldOutEvaluator(table, make_splits(row_pairs, np.random.default_rng(0)))


@pytest.mark.parametrize("fast", [True, False])
def test_bootstrap_losses_average_only_out_of_bag_predictions(fast):
    rng, rows, alphas = np.random.default_rng(0), np.arange(30), [0.1, 50]
    X, y, training_sets = rng.normal(size=(30, 2)), rng.normal(size=30), rng.choice(30, (4, 30))
    losses, baseline_losses = np.full((4, 30, 2), np.nan), np.full((4, 30), np.nan)
    for index, train in enumerate(training_sets):
        test = np.setdiff1d(rows, train)
        baseline_losses[index, test] = (y[test] - y[train].mean()) ** 2
        for param_index, alpha in enumerate(alphas):
            predictions = Ridge(alpha).fit(X[train], y[train]).predict(X[test])
            losses[index, test, param_index] = (y[test] - predictions) ** 2
    held_out_rows = np.flatnonzero(np.isfinite(baseline_losses).any(axis=0))
    assert len(held_out_rows) < 30

    table = check_table(X, y, classify=False)
    evaluator = make_evaluator(table, [(train, rows) for train in training_sets])
    model = make_model_spec(Ridge(), {"alpha": alphas})
    experiment = Experiment(model, get_loss("squared"), [], 2, fast=fast)
    np.testing.assert_array_equal(evaluator.rows, held_out_rows)
    np.testing.assert_allclose(
        evaluator.compute_losses(experiment, 1), np.nanmean(losses[:, held_out_rows], axis=0)
    )
    np.testing.assert_allclose(
        evaluator.compute_baseline_losses(experiment.loss),
        np.nanmean(baseline_losses[:, held_out_rows], axis=0),
    )


def test_time_blocks_divide_the_held_out_rows_equally():
    rows = np.arange(280, 400)
    clusters = assign_clusters(make_table(400, times=np.arange(400)), rows)
    np.testing.assert_array_equal(clusters, np.arange(TIME_BLOCK_COUNT).repeat(10))


def test_rows_with_equal_times_share_a_block():
    times = np.arange(400) // 40
    clusters = assign_clusters(make_table(400, times=times), np.arange(280, 400))
    np.testing.assert_array_equal(np.unique(clusters, return_inverse=True)[1], times[280:] - 7)


def test_a_single_group_falls_back_to_one_cluster_per_row():
    table = make_table(40, groups=np.arange(40) // 10)
    np.testing.assert_array_equal(assign_clusters(table, np.arange(20)), np.arange(20) // 10)
    np.testing.assert_array_equal(assign_clusters(table, np.arange(10)), np.arange(10))


@pytest.mark.parametrize(("autocorrelation", "min_coverage"), [(0, 0.87), (0.9, 0.82)])
def test_interval_covers_the_mean_of_an_autocorrelated_loss(autocorrelation, min_coverage):
    """The loss is the square of a unit-variance AR(1) series, so its mean is 1."""
    innovations = np.random.default_rng(0).normal(size=(1000, 2000))
    series = lfilter([np.sqrt(1 - autocorrelation**2)], [1, -autocorrelation], innovations, axis=0)
    table = make_table(1000, times=np.arange(1000))
    evaluator = make_evaluator(table, [(np.arange(700), np.arange(700, 1000))])
    losses = series[evaluator.rows] ** 2
    half_widths = evaluator.critical_value * evaluator.compute_standard_error(losses)
    coverage = (np.abs(evaluator.compute_mean(losses) - 1) < half_widths).mean()
    assert min_coverage < coverage < 0.93


def test_selection_bias_corrects_the_minimum_of_equal_errors():
    evaluator = make_evaluator(make_table(410), [(np.arange(400, 410), np.arange(400))])
    samples = np.random.default_rng(0).normal(1, 1, size=(100, 400, 10))
    minimum = samples.mean(axis=1).min(axis=1).mean()
    bias = np.mean([evaluator.estimate_selection_bias(losses) for losses in samples])
    assert abs(minimum + bias - 1) < 0.4 * (1 - minimum)
    assert evaluator.estimate_selection_bias(samples[0, :, :1]) == 0
