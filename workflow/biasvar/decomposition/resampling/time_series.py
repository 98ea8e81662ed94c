"""The scheme for rows in time order: train on the past, and test on the future.

The newest rows are divided into test windows, which the replicates use in rotation. A replicate
partitions the rows just before its window, in blocks, into two training sets and a contiguous
holdout set. The pair gives the variance. The error on the window minus the error on the holdout set
is the drift. docs/splits.md gives the reasoning.

A time step is one distinct value of the table's times; its rows are never split between sets.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from math import ceil
from typing import NamedTuple, Self

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.batch import Batch
from biasvar.datasets.records import TestSet
from biasvar.datasets.rng import draw_estimator_seed, make_rng
from biasvar.datasets.splits import Split, stack_splits
from biasvar.datasets.timeline import MIN_TIME_STEPS, Timeline, compute_block_length
from biasvar.decomposition.replicate_errors import ReplicateErrors, is_mean_stable
from biasvar.decomposition.resampling.base import Draw, TableScheme, TrainTestRows
from biasvar.decomposition.resampling.disjoint import (
    PairMoments,
    accumulate_pair_moments,
    make_pair_terms,
    take_weighted_terms,
)
from biasvar.decomposition.sampling_variance import (
    allocate_training_variance,
    estimate_variance_from_pairs,
    estimate_variance_from_training_rows,
    inflate_for_few_clusters,
)
from biasvar.decomposition.terms import TermArrays, Terms
from biasvar.errors import InputError
from biasvar.metrics.losses.base import Loss
from biasvar.metrics.moments import estimate_variance_of_mean, sum_by_cluster
from biasvar.storage.records import Record

WINDOW_COUNT = 3
TESTED_FRACTION = 0.3  # of the table's rows, in all windows together
HOLDOUT_FRACTION = 0.25  # of the size of a training set
MIN_PAST_STEPS = 4
# The clusters of a standard error. A window has fewer if a block would be shorter than two gaps.
MAX_BLOCKS_PER_WINDOW = 3

# Empirical weights of the variance due to the training rows. The variation between the blocks of
# the windows already includes most of it.
ERROR_WEIGHT, TRAIN_ERROR_WEIGHT, VARIANCE_WEIGHT = 0.45, 0.3, 0.5
# With fewer training blocks than this, the replicates of one table repeat each other's partitions.
SUFFICIENT_TRAINING_BLOCKS = 20


@dataclass(frozen=True, eq=False, kw_only=True)
class TimeTestSet(TestSet, tag="time_test_set"):
    """The rows of all windows. Replicate r is tested on window r modulo `window_count`."""

    dataset_rows: Array  # the index of each point in the dataset
    blocks: Array  # the time block of every row of the dataset
    window_count: int
    training_block_count: float  # the number of blocks that a pair of training sets is drawn from


@dataclass(frozen=True, eq=False)
class TimeMoments(Record, tag="time_moments"):
    """The moments on the windows, and sums for each row over the replicates that held it out."""

    window_moments: PairMoments
    holdout_weight: Array  # (rows,)
    holdout_error: Array  # (rows, grid_size), weighted

    @property
    def replicate_errors(self) -> ReplicateErrors:
        return self.window_moments.replicate_errors

    def merge(self, other: Self) -> Self:
        return type(self)(
            self.window_moments.merge(other.window_moments),
            self.holdout_weight + other.holdout_weight,
            self.holdout_error + other.holdout_error,
        )


class _Window(NamedTuple):
    past_end: int  # the first time step that may not be trained on
    rows: Array


class TimeSeriesScheme(TableScheme[TimeMoments], tag="scheme/time_series"):
    """Training sets take the newest rows before a window, so larger ones extend further back."""

    name = "time"

    def __post_init__(self) -> None:
        if self.table.times is None:
            raise InputError("resampling='time' needs the time of each row: set time.")
        if len(self.timeline) < MIN_TIME_STEPS:
            raise InputError(
                f"{len(self.timeline)} different times are too few to split by time: at least "
                f"{MIN_TIME_STEPS} are needed."
            )
        dataset = self.table.dataset
        past_rows = self.timeline.get_rows_between(0, self._window_edges[0] - self._gap)
        if dataset.classes is not None and len(np.unique(dataset.y[past_rows])) < 2:
            raise InputError(
                f"The oldest {len(past_rows):,} rows all have one class, so a model cannot be "
                "trained on the past. Remove the rows from before the other classes could occur, "
                "or turn time off if the date is a consequence of the outcome."
            )

    @cached_property
    def timeline(self) -> Timeline:
        assert self.table.times is not None
        return Timeline.from_times(self.table.times, np.arange(self.table.row_count))

    @cached_property
    def n_train(self) -> int:
        past_size = int(self.timeline.starts[self._windows[0].past_end])
        max_size = max(1, int((past_size - self._unusable_row_count - 1) / (2 + HOLDOUT_FRACTION)))
        if self.requested_size is not None and self.requested_size > max_size:
            raise InputError(
                f"n_train={self.requested_size} is too large: two training sets and a holdout set "
                f"must fit in the {past_size} rows before the first test window, so {max_size} is "
                "the most."
            )
        return self.requested_size or max_size

    @cached_property
    def test_set(self) -> TimeTestSet:
        rows = np.sort(np.concatenate([window.rows for window in self._windows]))
        test_set = replace(self.make_test_set(rows, self.n_train), clusters=self._blocks[rows])
        steps = self.timeline.get_latest_steps(self._windows[0].past_end, 2 * self.n_train, 2)
        return TimeTestSet(
            **vars(test_set),
            dataset_rows=rows,
            blocks=self._blocks,
            window_count=len(self._windows),
            training_block_count=len(steps) / compute_block_length(len(steps), self._gap),
        )

    @cached_property
    def _window_edges(self) -> list[int]:
        """The time steps that bound the table's own windows, for every size and for the folds."""
        timeline = self.timeline
        start = timeline.find_nearest_step((1 - TESTED_FRACTION) * self.table.row_count)
        start = int(np.clip(start, MIN_PAST_STEPS, len(timeline) - WINDOW_COUNT))
        return timeline.compute_block_edges(start, len(timeline), WINDOW_COUNT)

    @cached_property
    def _gap(self) -> int:
        """The number of time steps that are skipped between training rows and test rows."""
        return min(self.table.gap, self._window_edges[0] - MIN_PAST_STEPS)

    @cached_property
    def _windows(self) -> list[_Window]:
        """An external test set is a single window that follows the whole table."""
        if self.has_external_test_set:
            return [_Window(len(self.timeline), self.table.external_test_rows)]
        return [
            _Window(start - self._gap, self.timeline.get_rows_between(start, end))
            for start, end in pairwise(self._window_edges)
        ]

    @cached_property
    def _unusable_row_count(self) -> int:
        """The rows lost to the gaps around the holdout set, and to keeping time steps whole."""
        step_sizes = self.timeline.sizes[: self._windows[0].past_end]
        lost_count = 2 * self._gap * step_sizes.mean() + 2 * (step_sizes.max() - 1)
        return int(min(lost_count, step_sizes.sum() / 2))

    @cached_property
    def _blocks(self) -> Array:
        """The block of each dataset row. Blocks are consecutive, and of about equal length."""
        timeline, window_edges = self.timeline, self._window_edges
        window_length = (window_edges[-1] - window_edges[0]) // WINDOW_COUNT
        blocks_per_window = window_length // max(1, 2 * self._gap)
        blocks_per_window = int(np.clip(blocks_per_window, 2, MAX_BLOCKS_PER_WINDOW))
        past_block_count = round(blocks_per_window * WINDOW_COUNT * (1 / TESTED_FRACTION - 1))
        edges = timeline.compute_block_edges(0, window_edges[0], past_block_count)
        for start, end in pairwise(window_edges):
            edges += timeline.compute_block_edges(start, end, blocks_per_window)[1:]
        block_sizes = np.diff(timeline.starts[edges])
        blocks = np.empty(len(self.table.dataset), dtype=int)
        blocks[timeline.rows] = np.repeat(np.arange(len(block_sizes)), block_sizes)
        if self.has_external_test_set:
            rows = self.table.external_test_rows
            block_count = WINDOW_COUNT * MAX_BLOCKS_PER_WINDOW
            blocks[rows] = len(edges) + np.arange(len(rows)) * block_count // len(rows)
        return blocks

    def _draw_split(self, replicate: int, window: _Window, rng_key: str) -> Split:
        """The split's test rows are those of `window`, followed by the holdout set."""
        rng, timeline = make_rng(self.seed, rng_key, replicate), self.timeline
        holdout_size = ceil(HOLDOUT_FRACTION * self.n_train)
        row_count = 2 * self.n_train + holdout_size + self._unusable_row_count
        steps = timeline.get_latest_steps(window.past_end, row_count, MIN_PAST_STEPS)
        # The holdout set wraps around, so that every step is held out equally often.
        steps = np.roll(steps, -rng.integers(len(steps)))
        holdout_end = int(np.searchsorted(timeline.sizes[steps].cumsum(), holdout_size)) + 1
        holdout_end = min(holdout_end, len(steps) - 2)
        holdout_rows = timeline.sample_rows(steps[:holdout_end], holdout_size, rng)

        gap = min(self._gap, (len(steps) - holdout_end - 2) // 2)
        train_steps = np.sort(steps[holdout_end + gap : len(steps) - gap])
        training_sets = timeline.partition_rows(train_steps, [self.n_train] * 2, self._gap, rng)
        if self.table.dataset.classes is not None:
            past_rows = timeline.get_rows_between(0, window.past_end)
            self._insert_missing_classes(training_sets, past_rows, holdout_rows)
        seeds = draw_estimator_seed(rng), draw_estimator_seed(rng)
        return Split(replicate, np.concatenate([window.rows, holdout_rows]), training_sets, seeds)

    def _insert_missing_classes(
        self, training_sets: list[Array], past_rows: Array, holdout_rows: Array
    ) -> None:
        """In place, replace a majority-class row by the newest unused row of each missing class."""
        labels = self.table.dataset.y[:, 0]
        past_labels = np.flatnonzero(np.bincount(labels[past_rows]))
        for train_rows in training_sets:
            for label in np.setdiff1d(past_labels, labels[train_rows]):
                class_counts = np.bincount(labels[train_rows])
                class_rows = past_rows[labels[past_rows] == label]
                used_rows = np.concatenate([holdout_rows, *training_sets])
                available_rows = class_rows[~np.isin(class_rows, used_rows)]
                if not len(available_rows) and np.count_nonzero(class_counts) == 1:
                    # Sharing one row is better than a single-class set, which cannot be fitted.
                    available_rows = class_rows
                if len(available_rows) and class_counts.max() > 1:
                    index = np.argmax(labels[train_rows] == class_counts.argmax())
                    train_rows[index] = available_rows[-1]

    def draw_batches(self, replicates: range) -> list[Draw]:
        draws = []
        for window_index, window in enumerate(self._windows):
            splits = [
                self._draw_split(replicate, window, "time")
                for replicate in replicates
                if replicate % len(self._windows) == window_index
            ]
            draws += stack_splits(self.table.dataset, splits)
        return draws

    def draw_example_batches(self, replicates: range) -> list[Batch]:
        window = self._windows[-1]
        splits = []
        for replicate in replicates:
            pair = self._draw_split(replicate, window, "time examples")
            splits.append(Split(replicate, window.rows, pair.training_sets[:1], pair.seeds[:1]))
        return [batch for (batch,) in stack_splits(self.table.dataset, splits)]

    def draw_training_sets(
        self, rows: Array, sizes: Sequence[int], rng: np.random.Generator
    ) -> list[Array]:
        """Draw training sets that share no time step, from the newest of `rows`."""
        assert self.table.times is not None
        timeline = Timeline.from_times(self.table.times, rows)
        unusable_count = (len(sizes) - 1) * (int(timeline.sizes.max()) - 1)
        steps = timeline.get_latest_steps(len(timeline), sum(sizes) + unusable_count, len(sizes))
        training_sets = timeline.partition_rows(steps, sizes, self._gap, rng)
        if self.table.dataset.classes is not None:
            self._insert_missing_classes(training_sets, timeline.rows, holdout_rows=rows[:0])
        return training_sets

    def make_folds(self, count: int, rng: np.random.Generator) -> list[TrainTestRows]:
        """Return the last `count` windows, each with its whole past as the training set.

        More folds would shorten the forecast horizon, and underestimate the error.
        """
        get_rows = self.timeline.get_rows_between
        folds = [
            (get_rows(0, start - self._gap), get_rows(start, end))
            for start, end in pairwise(self._window_edges)
        ]
        return folds[-count:]

    def make_leave_one_out_splits(self) -> list[TrainTestRows]:
        raise _make_lookahead_error("jackknife")

    def make_bootstrap_splits(self, count: int, rng: np.random.Generator) -> list[TrainTestRows]:
        raise _make_lookahead_error("bootstrap")

    def count_scored_rows(self, batch: Batch) -> int:
        """Return the size of the batch's window. The remaining test rows are the holdout set."""
        return len(self._windows[batch.replicates[0] % len(self._windows)].rows)

    def accumulate_moments(
        self,
        loss: Loss,
        draw: Draw,
        predictions: list[Array],
        previous: TimeMoments | None,
        jackknife_group_count: int,
    ) -> TimeMoments:
        dataset, window_size = draw[0].dataset, self.count_scored_rows(draw[0])
        holdout = slice(window_size, draw[0].test.shape[1])
        window_moments = accumulate_pair_moments(
            loss,
            tuple(replace(batch, test=batch.test[:, :window_size]) for batch in draw),
            [np.delete(values, holdout, axis=1) for values in predictions],
            previous.window_moments if previous else None,
        )
        if previous:
            holdout_weight, holdout_error = previous.holdout_weight, previous.holdout_error
        else:
            holdout_weight = np.zeros(len(dataset))
            holdout_error = np.zeros_like(window_moments.row_sums.error)

        rows = draw[0].test[:, holdout]
        first_losses, second_losses = (
            loss.compute_loss(values[:, holdout], dataset.y[rows], dataset.output_count)
            for values in predictions
        )
        weights = np.ones(rows.shape) if dataset.weights is None else dataset.weights[rows]
        np.add.at(holdout_weight, rows, weights)
        np.add.at(holdout_error, rows, weights[..., None] * (first_losses / 2 + second_losses / 2))
        return TimeMoments(window_moments, holdout_weight, holdout_error)

    @classmethod
    def compute_terms(cls, loss: Loss, test_set: TestSet, moments: TimeMoments) -> Terms:
        """The error is still variance + bias2 + noise. The drift is contained in those terms."""
        assert isinstance(test_set, TimeTestSet)
        sums, errors = moments.window_moments.row_sums, moments.replicate_errors
        pointwise = sums.compute_pointwise_terms(test_set.dataset_rows)
        tested_mask = sums.test_counts[test_set.dataset_rows] > 0
        tested_rows = test_set.dataset_rows[tested_mask]
        blocks = test_set.blocks[tested_rows]
        weighted = take_weighted_terms(test_set, pointwise, tested_mask)
        means = {term: values.mean(axis=0) for term, values in weighted.items()}
        means["train_error"] = errors.mean_train_error

        from_fits = _estimate_fit_variance(test_set, moments, weighted, blocks)
        variances = {
            term: estimate_variance_of_mean(values, blocks) + from_fits[term]
            for term, values in weighted.items()
        }
        variances["train_error"] = from_fits["train_error"]
        means["drift"], from_rows = _estimate_drift(
            test_set, moments, weighted["error"], tested_rows
        )
        variances["drift"] = from_rows + from_fits["error"]

        standard_errors = {term: np.sqrt(variance) for term, variance in variances.items()}
        standard_errors = inflate_for_few_clusters(standard_errors, means, len(np.unique(blocks)))
        reliable = is_mean_stable(loss, test_set, errors, weighted["error"])
        return Terms(pointwise, means, standard_errors, reliable, errors.compute_quantiles())

    @classmethod
    def describe_method(cls, test_set: TestSet, replicates: int | None) -> str:
        return f"from {replicates:,} pairs of training sets from the past, tested on later rows"


def _make_lookahead_error(method: str) -> InputError:
    return InputError(
        f"method={method!r} trains on rows that are later than those it tests, which "
        "underestimates the error on a table in time order. Use k-fold, or turn time off."
    )


def _estimate_drift(
    test_set: TimeTestSet, moments: TimeMoments, point_errors: Array, tested_rows: Array
) -> tuple[Array, Array]:
    """Return the drift, and its sampling variance due to the window and holdout rows."""
    total_weight = moments.holdout_weight.sum()
    holdout_mean = moments.holdout_error.sum(axis=0) / total_weight
    window_mean = point_errors.mean(axis=0)
    # A row of one window is in the past of the next, so it affects both sides of the difference.
    influence = moments.holdout_weight[:, None] * holdout_mean - moments.holdout_error
    influence /= total_weight
    influence[tested_rows] += (point_errors - window_mean) / len(tested_rows)
    return window_mean - holdout_mean, (sum_by_cluster(influence, test_set.blocks) ** 2).sum(axis=0)


def _estimate_fit_variance(
    test_set: TimeTestSet, moments: TimeMoments, pointwise: TermArrays, blocks: Array
) -> TermArrays:
    """Return the sampling variance due to the training rows and to the finite replicate count."""
    errors = moments.replicate_errors
    _, windows = np.unique(errors.replicates % test_set.window_count, return_inverse=True)
    terms = make_pair_terms(errors.error, errors.variance) | {"train_error": errors.train_error}
    centered = {term: _center_by_window(values, windows) for term, values in terms.items()}

    error_component = estimate_variance_from_pairs(
        centered["error"], errors.half_differences[:, 0], ERROR_WEIGHT / test_set.window_count
    )
    trained_row_count = int(np.count_nonzero(moments.window_moments.row_sums.train_counts))
    variance_component = VARIANCE_WEIGHT * estimate_variance_from_training_rows(
        pointwise, blocks, trained_row_count
    )
    repetition = max(0, 1 / test_set.training_block_count - 1 / SUFFICIENT_TRAINING_BLOCKS)
    variance_component += repetition * centered["variance"].var(axis=0)
    components = allocate_training_variance(error_component, variance_component)
    components["train_error"] = estimate_variance_from_pairs(
        centered["train_error"], errors.half_differences[:, 1], TRAIN_ERROR_WEIGHT
    )
    return {
        term: component + centered[term].var(axis=0) / errors.count
        for term, component in components.items()
    }


def _center_by_window(values: Array, windows: Array) -> Array:
    """Subtract each window's mean from its replicates: the windows are fixed, not sampled."""
    counts = np.bincount(windows)[windows, None]
    centered = values - sum_by_cluster(values, windows)[windows] / counts
    return centered * np.sqrt(counts / np.maximum(counts - 1, 1))
