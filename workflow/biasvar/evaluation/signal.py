"""The test of whether a model clearly beats a baseline, from their losses on held-out rows.

It has two conditions on log(baseline error / error), and each alone passes too often on pure noise.

- A one-sided t-test, by the independent sampling units. It handles outliers and unequal variances.
- A minimum for the product with the effective row count. For squared error, that product is twice
  the log of the predictive likelihood ratio. It rejects the small but consistent advantage that the
  best of several nearly constant models has by chance.

benchmarks/false_signal.py measures the false positive rate and the power through a whole study.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from biasvar.arrays import Array
from biasvar.evaluation.held_out import HeldOutEvaluator


class Thresholds(NamedTuple):
    """The t-test's one-sided confidence level, and the minimum likelihood-ratio statistic."""

    confidence_level: float
    min_statistic: float


# An advantage is significant if it passes one entry.
NUMERIC_THRESHOLDS = (Thresholds(0.95, 10),)
# The few rows of a rare class dominate the standard error, even where the signal is real.
PROBABILITY_THRESHOLDS = (Thresholds(0.95, 10), Thresholds(0.85, 20))
# An error rate is no likelihood, so in a large table the t-test alone has to reject noise.
ERROR_RATE_THRESHOLDS = (Thresholds(0.998, 10),)
MIN_ERROR_RATIO = 1e-12  # keeps the logarithm finite for an exact fit


def is_significant_advantage(
    losses: Array, baseline_losses: Array, evaluator: HeldOutEvaluator
) -> bool:
    """Return whether `losses` are clearly below `baseline_losses`. Both follow `evaluator.rows`.

    The thresholds allow for the model being the best of a study's models on these same rows. An
    infinite baseline error, or held-out rows that all have the same target, show no advantage.
    """
    return bool(find_significant_advantages(losses[:, None], baseline_losses, evaluator)[0])


def find_significant_advantages(
    losses: Array, baseline_losses: Array, evaluator: HeldOutEvaluator
) -> Array:
    """Apply `is_significant_advantage` to each column of `losses`."""
    dataset, rows = evaluator.table.dataset, evaluator.rows
    baseline_error = float(evaluator.compute_mean(baseline_losses))
    if not 0 < baseline_error < np.inf or not np.ptp(dataset.y[rows], axis=0).any():
        return np.zeros(losses.shape[1], dtype=bool)

    thresholds: tuple[Thresholds, ...] = NUMERIC_THRESHOLDS
    min_ratio, class_factor, is_error_rate = MIN_ERROR_RATIO, 1.0, False
    if dataset.classes is not None:
        frequencies = np.bincount(dataset.y[rows, 0], evaluator.weights) / len(rows)
        # With K equally frequent classes, the loss averages chance gains over K - 1 free outputs.
        class_factor = max(1.0, 1 / (frequencies**2).sum() - 1) ** 0.5
        # A few labels can all be predicted by chance, so no error counts as less than one row's.
        min_ratio = 1 / len(rows)
        is_error_rate = bool(
            np.isin(baseline_losses, (0, 1)).all() and np.isin(losses, (0, 1)).all()
        )
        thresholds = ERROR_RATE_THRESHOLDS if is_error_rate else PROBABILITY_THRESHOLDS

    with np.errstate(all="ignore"):  # an infinite loss gives NaN, which fails the test
        errors = np.maximum(evaluator.compute_mean(losses), min_ratio * baseline_error)
        if is_error_rate:
            # In balanced classes, the training majority tends to be the held-out minority.
            baseline_error = min(baseline_error, 1 - frequencies.max())
            # The logarithm of a few errors has a large standard error, so test the difference.
            advantages, influences = baseline_error - errors, baseline_losses[:, None] - losses
        else:
            advantages = np.log(baseline_error / errors)
            influences = baseline_losses[:, None] / baseline_error - losses / errors
        standard_errors = evaluator.compute_standard_error(influences)
        row_counts = _estimate_effective_row_counts(influences, standard_errors, evaluator)
        statistics = np.log(baseline_error / errors) * row_counts * class_factor

    degrees_of_freedom = max(1, evaluator.cluster_count - 1)
    results = [
        (advantages > stdtrit(degrees_of_freedom, level) * standard_errors) & (statistics > minimum)
        for level, minimum in thresholds
    ]
    return np.logical_or.reduce(results)


def _estimate_effective_row_counts(
    influences: Array, standard_errors: Array, evaluator: HeldOutEvaluator
) -> Array:
    """Return Kish's effective sample size of the weights, over the clusters' design effect."""
    row_count, weights = len(evaluator.rows), evaluator.weights
    effective_count = row_count if weights is None else row_count / np.mean(weights**2)
    independent_errors = evaluator.compute_standard_error(influences, clusters=evaluator.rows)
    return effective_count / np.fmax(1, (standard_errors / independent_errors) ** 2)
