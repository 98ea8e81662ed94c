"""The errors of the individual replicates, and the test of whether their mean is stable."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.records import TestSet
from biasvar.limits import MIN_STABLE_REPLICATES
from biasvar.metrics.losses.base import Loss
from biasvar.storage.records import Record

MAX_RECORDED_REPLICATES = 10_000
QUANTILES = {"error_q10": 0.1, "error_median": 0.5, "error_q90": 0.9}
# A Hill estimate of 1 is a tail with no mean; the threshold allows for the estimate's variance.
HEAVY_TAIL_THRESHOLD = 0.8
# Skewed but bounded errors can mimic a heavy tail, so the maximum must also be this many means.
HEAVY_TAIL_MAX_TO_MEAN = 12
ZERO_TOLERANCE = 1e-20  # for a squared error, relative to the mean squared target


@dataclass(frozen=True, eq=False)
class ReplicateErrors(Record, tag="replicate_errors"):
    """The mean losses of each replicate, as arrays of shape (replicates, grid_size).

    Only replicates below `MAX_RECORDED_REPLICATES` have rows. The last three fields cover all.
    """

    replicates: Array  # the replicate index of each row
    error: Array
    variance: Array  # of a pair of fits; no columns if a replicate is a single fit
    train_error: Array
    # (replicates, 2, grid_size): half of the first fit's test and training error minus the second's
    half_differences: Array
    count: int
    train_error_sum: Array
    max_error: Array

    @classmethod
    def from_replicates(
        cls,
        replicates: Array,
        error: Array,
        variance: Array,
        train_error: Array,
        half_differences: Array | None = None,
    ) -> Self:
        if half_differences is None:
            half_differences = np.empty((len(error), 2, 0))
        recorded_mask = replicates < MAX_RECORDED_REPLICATES
        return cls(
            replicates[recorded_mask],
            error[recorded_mask],
            variance[recorded_mask],
            train_error[recorded_mask],
            half_differences[recorded_mask],
            count=len(replicates),
            train_error_sum=train_error.sum(axis=0),
            max_error=error.max(axis=0),
        )

    @property
    def mean_train_error(self) -> Array:
        return self.train_error_sum / self.count

    def merge(self, other: Self) -> Self:
        return type(self)(
            np.concatenate([self.replicates, other.replicates]),
            np.concatenate([self.error, other.error]),
            np.concatenate([self.variance, other.variance]),
            np.concatenate([self.train_error, other.train_error]),
            np.concatenate([self.half_differences, other.half_differences]),
            self.count + other.count,
            self.train_error_sum + other.train_error_sum,
            np.maximum(self.max_error, other.max_error),
        )

    def compute_quantiles(self) -> dict[str, Array]:
        """Return the `QUANTILES` of the error, which are reported where its mean is unstable."""
        values = np.quantile(self.error, list(QUANTILES.values()), axis=0)
        return dict(zip(QUANTILES, values, strict=True))


def is_mean_stable(
    loss: Loss, test_set: TestSet, errors: ReplicateErrors, point_errors: Array
) -> Array:
    """Return a mask over the parameter grid, given `point_errors` of shape (points, grid_size).

    It is False where one replicate or one test point dominates the mean, or the tail is too heavy.
    """
    has_enough_replicates = np.full(point_errors.shape[1], errors.count >= MIN_STABLE_REPLICATES)
    if loss.is_bounded:  # No further replicate can move the mean far.
        return has_enough_replicates
    error_sum = point_errors.mean(axis=0) * errors.count
    is_unstable = errors.max_error > error_sum * _compute_max_fraction(errors.count, minimum=0.1)
    has_heavy_tail = _compute_hill_estimate(errors.error) > HEAVY_TAIL_THRESHOLD
    has_outlier = errors.max_error * errors.count > HEAVY_TAIL_MAX_TO_MEAN * error_sum
    is_unstable |= has_heavy_tail & has_outlier
    if test_set.is_sampled:
        max_fraction = _compute_max_fraction(len(point_errors), minimum=0.5)
        is_unstable |= point_errors.max(axis=0) > max_fraction * point_errors.sum(axis=0)
    return has_enough_replicates & (~is_unstable | _is_nearly_exact(test_set, errors))


def _compute_max_fraction(count: int, minimum: float) -> float:
    """Return the fraction of their sum that one of `count` light-tailed errors rarely exceeds."""
    return max(minimum, 2.2 / np.sqrt(count))


def _compute_hill_estimate(errors: Array) -> Array:
    """Return Hill's estimate of the inverse tail index, or 0 where most errors are 0."""
    tail = np.sort(errors, axis=0)[-int(1.5 * np.sqrt(len(errors))) - 1 :]
    ratios = np.divide(tail[1:], tail[0], out=np.ones_like(tail[1:]), where=tail[0] > 0)
    return np.log(ratios).mean(axis=0)


def _is_nearly_exact(test_set: TestSet, errors: ReplicateErrors) -> Array:
    """Return a mask of where the median fit is exact and none is worse than a constant.

    There one rare error dominates the sum, but the sum is negligible.
    """
    tolerance = ZERO_TOLERANCE * np.mean(test_set.target**2)
    is_below_baseline = errors.max_error <= test_set.target.var(axis=0).mean() + tolerance
    return is_below_baseline & (np.median(errors.error, axis=0) <= tolerance)
