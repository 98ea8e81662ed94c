"""The default scheme for a table: pairs of disjoint, and therefore independent, training sets.

The disagreement between the two fits of a pair estimates the variance, and the rest of their error
is bias2 + noise. Under squared loss these are (fA - fB)^2 / 2 and (fA - y)(fB - y), both unbiased.
docs/method.md derives the standard errors.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.batch import Batch
from biasvar.datasets.records import TestSet, apply_weights, average_over_rows
from biasvar.datasets.rng import draw_estimator_seed, make_rng
from biasvar.datasets.sampling_units import SamplingUnits
from biasvar.datasets.splits import Split, stack_splits
from biasvar.decomposition.replicate_errors import ReplicateErrors, is_mean_stable
from biasvar.decomposition.resampling.base import (
    Draw,
    TableScheme,
    compute_training_losses,
    get_row_weights,
)
from biasvar.decomposition.sampling_variance import (
    allocate_training_variance,
    distribute_mean,
    divide_or_zero,
    estimate_variance_from_pairs,
    estimate_variance_from_training_rows,
    inflate_for_few_clusters,
)
from biasvar.decomposition.terms import TermArrays, Terms, take_weights_and_clusters
from biasvar.errors import InputError
from biasvar.metrics.losses.base import Loss
from biasvar.metrics.moments import estimate_variance_of_mean, sum_by_cluster
from biasvar.storage.records import Record

# The typical relative error of the modeled influence of a row, and the floor of its correction.
INFLUENCE_MODEL_ERROR = 0.4
MIN_INFLUENCE_CORRECTION = 0.3
# Under 0-1 loss whole regions change class together, which only the differences between replicates
# reveal. This empirical fraction of their variance is added.
LABEL_FLIP_WEIGHT = 0.25


@dataclass(frozen=True, eq=False)
class RowSums(Record, tag="row_sums"):
    """Sums over the replicates, for each dataset row. Losses have shape (rows, grid_size)."""

    test_counts: Array
    error: Array
    variance: Array
    train_counts: Array
    train_error: Array
    contrast: Array  # half of the test error of the fit trained on the row minus the other fit's

    @classmethod
    def from_shape(cls, row_count: int, grid_size: int) -> Self:
        """Return sums of 0."""
        return cls(
            test_counts=np.zeros(row_count, dtype=int),
            error=np.zeros((row_count, grid_size)),
            variance=np.zeros((row_count, grid_size)),
            train_counts=np.zeros(row_count, dtype=int),
            train_error=np.zeros((row_count, grid_size)),
            contrast=np.zeros((row_count, grid_size)),
        )

    def merge(self, other: Self) -> Self:
        return type(self)(
            self.test_counts + other.test_counts,
            self.error + other.error,
            self.variance + other.variance,
            self.train_counts + other.train_counts,
            self.train_error + other.train_error,
            self.contrast + other.contrast,
        )

    def compute_pointwise_terms(self, rows: Array | slice) -> TermArrays:
        """Return the means over the replicates that tested each of `rows`, or NaN if none did."""
        counts = self.test_counts[rows]
        return make_pair_terms(
            _divide_by_counts(self.error[rows], counts),
            _divide_by_counts(self.variance[rows], counts),
        )


@dataclass(frozen=True, eq=False)
class PairMoments(Record, tag="pair_moments"):
    """The moments of pairs of fits on disjoint training sets."""

    row_sums: RowSums
    replicate_errors: ReplicateErrors

    def merge(self, other: Self) -> Self:
        return type(self)(
            self.row_sums.merge(other.row_sums),
            self.replicate_errors.merge(other.replicate_errors),
        )


class DisjointScheme(TableScheme[PairMoments], tag="scheme/disjoint"):
    """Each replicate partitions the table into two training sets and the test rows."""

    name = "disjoint"

    @cached_property
    def n_train(self) -> int:
        row_count = self.table.row_count
        min_test_size = 0 if self.has_external_test_set else 1
        max_size = (row_count - min_test_size) // 2
        if self.requested_size is not None and self.requested_size > max_size:
            raise InputError(
                f"n_train={self.requested_size} is too large: two disjoint training sets must fit "
                f"in {row_count} rows, so {max_size} is the most."
            )
        return self.requested_size or (row_count - self.test_size) // 2

    @cached_property
    def test_set(self) -> TestSet:
        """The external test set if there is one, and otherwise every row of the table."""
        n_train = self.n_train
        if self.units.is_grouped:
            group_counts = [
                len(SamplingUnits.from_table(self.table, train_rows))
                for train_rows in self._draw_split(0).training_sets
            ]
            n_train = round(np.mean(group_counts) * self.units.sizes.mean())
        if self.has_external_test_set:
            return self.make_test_set(self._external_test_rows, n_train)
        return self.make_test_set(np.arange(self.table.row_count), n_train)

    @cached_property
    def _external_test_rows(self) -> Array:
        """One array object for all splits, which `stack_splits` then does not copy."""
        return self.table.external_test_rows

    @cached_property
    def _partition_sizes(self) -> list[int]:
        sizes = [self.n_train, self.n_train]
        test_size = min(self.test_size, self.table.row_count - 2 * self.n_train)
        if test_size > 0:
            sizes.append(test_size)
        return sizes

    def _draw_split(self, replicate: int) -> Split:
        rng = make_rng(self.seed, "disjoint", replicate)
        partition = self.units.partition_rows(rng, self._partition_sizes)
        test_rows = partition[2] if len(partition) > 2 else self._external_test_rows
        seeds = draw_estimator_seed(rng), draw_estimator_seed(rng)
        return Split(replicate, test_rows, partition[:2], seeds)

    def draw_batches(self, replicates: range) -> list[Draw]:
        splits = [self._draw_split(replicate) for replicate in replicates]
        return stack_splits(self.table.dataset, splits, source=self.units.rows)

    def draw_example_batches(self, replicates: range) -> list[Batch]:
        test_rows, train_units = self.holdout_split
        splits = []
        for replicate in replicates:
            rng = make_rng(self.seed, "showcase", replicate)
            training_sets = train_units.partition_rows(rng, [self.n_train])
            splits.append(Split(replicate, test_rows, training_sets, [draw_estimator_seed(rng)]))
        return [batch for (batch,) in stack_splits(self.table.dataset, splits)]

    def accumulate_moments(
        self,
        loss: Loss,
        draw: Draw,
        predictions: list[Array],
        previous: PairMoments | None,
        jackknife_group_count: int,
    ) -> PairMoments:
        return accumulate_pair_moments(loss, draw, predictions, previous)

    @classmethod
    def compute_terms(cls, loss: Loss, test_set: TestSet, moments: PairMoments) -> Terms:
        sums, errors = moments.row_sums, moments.replicate_errors
        test_rows = slice(-len(test_set.target), None)  # An external test set ends the dataset.
        pointwise = sums.compute_pointwise_terms(test_rows)
        tested_mask = sums.test_counts[test_rows] > 0
        weighted = take_weighted_terms(test_set, pointwise, tested_mask)
        means = {term: values.mean(axis=0) for term, values in weighted.items()}
        means["train_error"] = errors.mean_train_error

        variances = _estimate_sampling_variance(loss, test_set, moments, weighted, tested_mask)
        standard_errors = {term: np.sqrt(variance) for term, variance in variances.items()}
        if test_set.clusters is not None:
            cluster_count = len(np.unique(test_set.clusters[tested_mask]))
            standard_errors = inflate_for_few_clusters(standard_errors, means, cluster_count)
        reliable = is_mean_stable(loss, test_set, errors, weighted["error"])
        return Terms(pointwise, means, standard_errors, reliable, errors.compute_quantiles())

    @classmethod
    def describe_method(cls, test_set: TestSet, replicates: int | None) -> str:
        unit = "row" if test_set.clusters is None else "group"
        return f"from {replicates:,} pairs of training sets that share no {unit}"


def accumulate_pair_moments(
    loss: Loss, draw: Draw, predictions: list[Array], previous: PairMoments | None
) -> PairMoments:
    """Add the pairs of `draw` to `previous`, in place: copying its sums costs more than a fit."""
    dataset, test_rows = draw[0].dataset, draw[0].test
    y, test_weights = dataset.y[test_rows], get_row_weights(dataset, test_rows)
    first, second = (values[:, : test_rows.shape[1]] for values in predictions)
    first_half = 0.5 * loss.compute_loss(first, y, dataset.output_count)
    second_half = 0.5 * loss.compute_loss(second, y, dataset.output_count)
    error = first_half + second_half
    variance = loss.compute_pair_variance(first, second, y, dataset.output_count)
    half_difference = average_over_rows(first_half, test_weights)
    half_difference -= average_over_rows(second_half, test_weights)

    sums = previous.row_sums if previous else RowSums.from_shape(len(dataset), error.shape[2])
    np.add.at(sums.test_counts, test_rows.ravel(), 1)
    _add_by_row(sums.error, test_rows, error)
    _add_by_row(sums.variance, test_rows, variance)
    signs = np.zeros((len(test_rows), len(dataset)))  # which fit of each pair trained on each row
    train_halves = []
    for batch, batch_predictions, sign in zip(draw, predictions, (1, -1), strict=True):
        losses = compute_training_losses(loss, batch, batch_predictions)
        np.add.at(sums.train_counts, batch.train.ravel(), 1)
        _add_by_row(sums.train_error, batch.train, losses)
        np.put_along_axis(signs, batch.train, sign, axis=1)
        train_halves.append(average_over_rows(losses, get_row_weights(dataset, batch.train)) / 2)
    sums.contrast[:] += signs.T @ half_difference

    errors = ReplicateErrors.from_replicates(
        draw[0].replicates,
        error=average_over_rows(error, test_weights),
        variance=average_over_rows(variance, test_weights),
        train_error=train_halves[0] + train_halves[1],
        half_differences=np.stack([half_difference, train_halves[0] - train_halves[1]], axis=1),
    )
    return PairMoments(sums, previous.replicate_errors.merge(errors) if previous else errors)


def make_pair_terms(error: Array, variance: Array) -> TermArrays:
    return {"error": error, "variance": variance, "bias2_plus_noise": error - variance}


def take_weighted_terms(test_set: TestSet, pointwise: TermArrays, mask: Array) -> TermArrays:
    """Return the terms at the points in `mask`, with the test set's weights applied."""
    weights, _ = take_weights_and_clusters(test_set, mask)
    return {term: apply_weights(values[mask], weights) for term, values in pointwise.items()}


def _add_by_row(sums: Array, rows: Array, losses: Array) -> None:
    for fit_rows, fit_losses in zip(rows, losses, strict=True):
        updated = sums.take(fit_rows, axis=0)  # No row occurs twice within a fit.
        updated += fit_losses
        sums[fit_rows] = updated


def _divide_by_counts(sums: Array, counts: Array) -> Array:
    return sums / np.where(counts > 0, counts, np.nan)[:, None]


def _estimate_sampling_variance(
    loss: Loss, test_set: TestSet, moments: PairMoments, pointwise: TermArrays, tested_mask: Array
) -> TermArrays:
    """Sum the variances due to the table and the replicates. `pointwise` is at `tested_mask`."""
    sums, errors = moments.row_sums, moments.replicate_errors
    _, clusters = take_weights_and_clusters(test_set, tested_mask)
    dataset_size, point_count = len(sums.test_counts), len(test_set.target)
    has_external_test_set = dataset_size > point_count
    row_count = dataset_size - point_count if has_external_test_set else dataset_size
    train_fraction = sums.train_counts.sum() / (2 * errors.count * row_count)

    from_test_points = {
        term: estimate_variance_of_mean(values, clusters) for term, values in pointwise.items()
    }
    if has_external_test_set:
        from_training = _estimate_training_variance(pointwise, moments, row_count, train_fraction)
        variances = {term: from_test_points[term] + from_training[term] for term in pointwise}
    else:
        variances = _estimate_influence_variance(test_set, pointwise, moments, train_fraction)
        if loss.output == "label":
            replicate_variance = errors.variance.var(axis=0, ddof=1)
            variances["variance"] += replicate_variance * train_fraction * LABEL_FLIP_WEIGHT

    # Replicates also differ in which rows they test, but averaging by row has removed that.
    subsampling_factor = tested_mask.sum() * errors.count / sums.test_counts.sum() - 1
    for term, values in make_pair_terms(errors.error, errors.variance).items():
        excess = values.var(axis=0, ddof=1) - subsampling_factor * from_test_points[term]
        variances[term] += np.maximum(excess, 0) / errors.count
    variances["train_error"] = errors.train_error.var(axis=0, ddof=1) / errors.count
    variances["train_error"] += estimate_variance_from_pairs(
        errors.train_error, errors.half_differences[:, 1], train_fraction
    )
    return variances


def _estimate_training_variance(
    pointwise: TermArrays, moments: PairMoments, row_count: int, train_fraction: float
) -> TermArrays:
    """Return the variance due to the table's `row_count` rows, if they are only trained on."""
    errors = moments.replicate_errors
    error_component = estimate_variance_from_pairs(
        errors.error, errors.half_differences[:, 0], train_fraction
    )
    lower_bound = estimate_variance_from_training_rows(pointwise, None, row_count)
    # The bounds are for independent rows and for identical rows within a group. The rows of a group
    # are drawn together, so the distinct contrasts count the groups.
    contrasts = moments.row_sums.contrast[:row_count].sum(axis=1).astype(np.float32)
    upper_bound = lower_bound * row_count / len(np.unique(contrasts))
    variance_component = np.clip(error_component, lower_bound, upper_bound)
    return allocate_training_variance(error_component, variance_component)


def _estimate_influence_variance(
    test_set: TestSet, pointwise: TermArrays, moments: PairMoments, train_fraction: float
) -> TermArrays:
    """Return the variance due to the table's rows, if each is both tested and trained on.

    A row contributes to the variance term in proportion to its leverage times its squared residual.
    """
    sums = moments.row_sums
    tested_mask = sums.test_counts > 0
    weights, clusters = take_weights_and_clusters(test_set, tested_mask)
    error, variance = pointwise["error"], pointwise["variance"]
    residual = pointwise["bias2_plus_noise"]

    train_error = _divide_by_counts(sums.train_error, sums.train_counts)[tested_mask]
    if weights is not None:  # Leverage depends on the ratio of the unweighted losses.
        unweighted_error = _divide_by_counts(sums.error, sums.test_counts)[tested_mask]
        train_error = error * divide_or_zero(train_error, unweighted_error)
    # A training row with leverage h retains (1 - h)^2 of its test loss.
    leverage = 1 - np.sqrt(divide_or_zero(np.fmin(train_error, error), error))
    contribution = distribute_mean(variance.mean(axis=0), leverage * np.maximum(residual, 0))
    influence = residual + contribution
    correction = _compute_influence_correction(
        influence, contribution - variance, moments, clusters, train_fraction
    )
    return {
        "error": correction * estimate_variance_of_mean(influence, clusters),
        "variance": correction * estimate_variance_of_mean(contribution, clusters),
        "bias2_plus_noise": np.sqrt(correction) * estimate_variance_of_mean(residual, clusters),
    }


def _compute_influence_correction(
    influence: Array,
    training_influence: Array,
    moments: PairMoments,
    clusters: Array | None,
    train_fraction: float,
) -> Array:
    """Return the slope of the measured influence on the modeled one, shrunk to 1 where noisy.

    `influence` is each tested row's modeled total, and `training_influence` the part of it that is
    due to training on the row.
    """
    sums, errors = moments.row_sums, moments.replicate_errors
    row_count = len(sums.test_counts)
    # A row of a group carries the measured influence of its whole group.
    measured = sums.contrast[sums.test_counts > 0] * row_count / errors.count
    cluster_sizes = sum_by_cluster(np.ones((len(measured), 1)), clusters)
    measured = sum_by_cluster(measured, clusters) / cluster_sizes
    mean_square = (errors.half_differences[:, 0] ** 2).mean(axis=0)
    measurement_variance = mean_square * 2 * train_fraction * row_count**2 / errors.count

    total = sum_by_cluster(influence - influence.mean(axis=0), clusters)
    modeled = sum_by_cluster(training_influence - training_influence.mean(axis=0), clusters)
    denominator = (total**2).sum(axis=0) + measurement_variance / INFLUENCE_MODEL_ERROR**2
    slope = 1 + divide_or_zero(((measured - modeled) * total).sum(axis=0), denominator)
    return np.maximum(slope, MIN_INFLUENCE_CORRECTION)
