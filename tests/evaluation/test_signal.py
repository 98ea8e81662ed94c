"""The test of a model's advantage over a baseline, on the held-out losses of simple models."""

from dataclasses import replace

import numpy as np
import pytest

from biasvar.datasets.validation import check_table
from biasvar.evaluation.held_out import HeldOutEvaluator, make_splits
from biasvar.evaluation.signal import is_significant_advantage


def make_evaluator(y, classify=False, groups=None, weights=None, test_rows=None):
    table = check_table(np.zeros((len(y), 1)), y, classify=classify, groups=groups)
    table = replace(table, dataset=replace(table.dataset, weights=weights))
    rows = np.arange(len(y))
    folds = [rows[::2], rows[1::2]] if test_rows is None else [test_rows]
    row_pairs = [(np.setdiff1d(rows, test), test) for test in folds]
    return HeldOutEvaluator(table, make_splits(row_pairs, np.random.default_rng(0)))


def compute_detection_rate(row_count, slope):
    """Test the best of five one-feature regressions, by their exact leave-one-out losses."""
    rng, evaluator = np.random.default_rng(0), make_evaluator(np.arange(row_count))
    detections = []
    for _ in range(400):
        X = rng.normal(size=(row_count, 5))
        y = slope * X[:, 0] + rng.normal(size=row_count)
        X, y = X - X.mean(axis=0), (y - y.mean())[:, None]
        squares = (X**2).sum(axis=0)
        leverages = 1 / row_count + X**2 / squares
        losses = ((y - X * (X * y).sum(axis=0) / squares) / (1 - leverages)) ** 2
        baseline_losses = (y[:, 0] / (1 - 1 / row_count)) ** 2
        best_losses = losses[:, losses.mean(axis=0).argmin()]
        detections.append(is_significant_advantage(best_losses, baseline_losses, evaluator))
    return np.mean(detections)


@pytest.mark.parametrize(("row_count", "slope"), [(20, 2.5), (36, 1.5), (500, 0.3)])
def test_noise_rarely_passes_and_a_clear_signal_does(row_count, slope):
    assert compute_detection_rate(row_count, 0) <= 0.05
    assert compute_detection_rate(row_count, slope) >= 0.9


def test_copies_of_a_row_and_negligible_weights_add_no_evidence():
    rng = np.random.default_rng(0)
    baseline_losses = rng.uniform(1, 2, 20).repeat(50)
    losses = baseline_losses * rng.uniform(0.7, 0.9, 20).repeat(50)
    y = np.arange(1000)
    assert is_significant_advantage(losses, baseline_losses, make_evaluator(y))
    grouped = make_evaluator(y, groups=y // 50)
    assert not is_significant_advantage(losses, baseline_losses, grouped)
    weighted = make_evaluator(y, weights=np.where(y % 50, 1e-9, 1))
    assert not is_significant_advantage(losses, baseline_losses, weighted)


@pytest.mark.parametrize(("error_count", "expected"), [(4860, False), (4700, True)])
def test_error_rate_needs_more_than_two_standard_errors(error_count, expected):
    """The standard error of the difference is 71 rows."""
    y = np.arange(10_000) % 2
    losses = 1.0 * (np.random.default_rng(0).permutation(10_000) < error_count)
    assert is_significant_advantage(losses, 1.0 * y, make_evaluator(y, classify=True)) is expected


def test_one_error_in_twenty_rows_is_a_signal():
    y = np.arange(20) // 10
    losses = 1.0 * (np.arange(20) == 0)
    assert is_significant_advantage(losses, 1.0 * y, make_evaluator(y, classify=True))


def test_guessing_does_not_beat_a_majority_that_is_always_wrong():
    y = np.arange(100) // 50
    guess_losses = 1.0 * (np.arange(100) % 2)
    assert not is_significant_advantage(
        guess_losses, np.ones(100), make_evaluator(y, classify=True)
    )


def test_true_risks_of_a_rare_class_are_usually_a_signal():
    """The risk is 1% or 7%, in 600 rows."""
    rng, risks, detections = np.random.default_rng(0), np.repeat([0.01, 0.07], 300), []
    for _ in range(100):
        y = 1 * (rng.random(600) < risks)
        evaluator = make_evaluator(y, classify=True)
        detections.append(is_significant_advantage((y - risks) ** 2, (y - 0.04) ** 2, evaluator))
    assert np.mean(detections) > 0.5


def test_degenerate_losses():
    y = np.arange(30) // 15
    evaluator, zeros, halves = make_evaluator(y, classify=True), np.zeros(30), np.full(30, 0.5)
    with_infinity = np.append(np.inf, halves[1:])
    assert is_significant_advantage(zeros, halves, evaluator)
    assert not is_significant_advantage(zeros, zeros, evaluator)
    assert not is_significant_advantage(halves, with_infinity, evaluator)
    assert not is_significant_advantage(with_infinity, halves, evaluator)


@pytest.mark.parametrize("test_rows", [np.arange(13, 17), np.arange(12)], ids=["few", "one class"])
def test_perfect_labels_that_chance_explains_are_no_signal(test_rows):
    evaluator = make_evaluator(np.arange(30) // 15, classify=True, test_rows=test_rows)
    baseline_losses = np.full(len(test_rows), 0.5)
    assert not is_significant_advantage(0 * baseline_losses, baseline_losses, evaluator)
