"""Data for the explorer's chart of fits that reveals no row. scripts/aggregate-charts.js draws it.

A single fit can reproduce a row: one nearest neighbour, or a deep tree, predicts some row's target
exactly. So this chart averages over several fits, and over a bin of rows as well.
"""

from functools import cached_property
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from biasvar.arrays import Array
from biasvar.decomposition.candidates import Candidate
from biasvar.report.fit_charts import FitChart

# Each plotted value averages at least this many rows, groups and fits.
MIN_ROWS = 10
MIN_GROUPS = 3
MIN_FITS = 3
MAX_BINS = 12


class _BinnedRows(NamedTuple):
    """For each row: its x coordinate, its observed target, and the nearest point of the fits."""

    x: Array
    observed: Array
    point_indices: Array


class BinnedMeanChart(FitChart):
    """The observed mean, the average fit and the fits' standard deviation in each bin.

    With one or two features the rows are binned by the first, and otherwise by the average
    prediction of `initial`. Only the first output is drawn.
    """

    @property
    def cost_per_fit(self) -> int:
        return 1

    @cached_property
    def min_bin_size(self) -> int:
        """More than `MIN_ROWS` for grouped data, where that many rows could be one person's."""
        test_set = self.initial.model.test_sets[self.initial.size_index]
        # Under a split by time, the clusters are blocks of time and not groups.
        groups = None if test_set.method == "time" else test_set.clusters
        rows_per_group = 1 if groups is None else len(groups) / len(np.unique(groups))
        return max(MIN_ROWS, ceil(MIN_GROUPS * rows_per_group))

    def describe(self, fit_count: int) -> str:
        return (
            f"The chart shows no single row: each mark averages {fit_count:,} fits over at least "
            f"{self.min_bin_size} rows."
        )

    @cached_property
    def bins(self) -> list[Array]:
        """The row indices of each bin."""
        bin_count = min(MAX_BINS, len(self._rows.x) // self.min_bin_size)
        if not bin_count:
            return []
        return np.array_split(self._rows.x.argsort(kind="stable"), bin_count)

    @cached_property
    def _rows(self) -> _BinnedRows:
        examples = self.examples
        if not examples.training_sets:
            assert examples.truth is not None
            average = examples.predictions[:, :, self.initial.param_index, 0].mean(axis=0)
            return _BinnedRows(average, examples.truth[:, 0], np.arange(len(average)))
        X, y = _drop_resampled_rows(*examples.training_sets[0])
        ranges = np.ptp(examples.X, axis=0)
        offsets = (X[:, None] - examples.X) / np.where(ranges > 0, ranges, 1)
        return _BinnedRows(X[:, 0], y[:, 0].astype(float), (offsets**2).sum(axis=2).argmin(axis=1))

    @cached_property
    def _value_range(self) -> Array:
        observed = self._rows.observed
        means, padding = self._average_bins(observed), observed.std() / 2
        return np.array(
            _round_to_spread(np.array([means.min() - padding, means.max() + padding]), observed)
        )

    def serialize_layout(self) -> dict[str, Any]:
        x, observed, _ = self._rows
        layout: dict[str, Any] = {
            "kind": "bins",
            "observed": _round_to_spread(self._average_bins(observed), observed),
            "target": self.target_name,
            "range": self._value_range.tolist(),
        }
        if self.examples.training_sets:
            layout["featureName"] = self.examples.feature_names[0]
            layout["x"] = _round_to_spread(self._average_bins(x), x)
        else:
            layout["featureName"] = None
            layout["x"] = list(range(1, len(self.bins) + 1))
        return layout

    def serialize_predictions(self, candidate: Candidate, fit_count: int) -> dict[str, Any]:
        """The variance is computed per row, because a bin's mean would average it away."""
        _, observed, point_indices = self._rows
        predictions = candidate.model.examples[candidate.size_index].predictions
        predictions = predictions[:, point_indices, candidate.param_index]
        fits = predictions[..., 0]
        is_hidden = [self._is_one_rows_target(fits[:, rows]) for rows in self.bins]
        average = np.where(is_hidden, np.nan, self._average_bins(fits.mean(axis=0)))
        variance = self._average_bins(fits.var(axis=0, ddof=1))
        variance *= _compute_variance_correction(candidate, predictions)
        deviation = np.where(is_hidden, np.nan, np.sqrt(variance))
        low, high = self._value_range
        clipped_count = np.count_nonzero((average - deviation < low) | (average + deviation > high))
        clipping_note = f"The fits leave the frame in {clipped_count} of {len(self.bins)} bins."
        return {
            "average": _round_to_spread(average, observed),
            # A small variance keeps its digits, which the spread of the target would round away.
            "deviation": [
                float(f"{value:.2g}") if np.isfinite(value) else None for value in deviation
            ],
            "isScaled": candidate.is_reliable,
            "clippingNote": clipping_note if clipped_count else "",
        }

    def _average_bins(self, values: Array) -> Array:
        return np.array([values[rows].mean() for rows in self.bins])

    def _is_one_rows_target(self, predictions: Array) -> bool:
        """Fits that share a training row can all predict its target, which no mean then hides."""
        median = np.median(predictions)
        is_common_target = (self._rows.observed == median).sum() >= self.min_bin_size
        return not is_common_target and bool((predictions == median).mean() > 0.5)


def make_aggregate_chart(initial: Candidate, target_name: str) -> BinnedMeanChart | None:
    """Return None for classes, and if there are too few fits or rows to conceal a single row."""
    chart = BinnedMeanChart(initial, target_name)
    if chart.examples.classes is not None or len(chart.examples.predictions) < MIN_FITS:
        return None
    return chart if chart.bins else None


def _compute_variance_correction(candidate: Candidate, predictions: Array) -> float:
    """Return the variance term over that of `predictions`, of shape (fits, rows, outputs).

    The example fits are few, and on a table their training sets overlap, so they vary less than
    the fits that the term was measured on. The result is 1 where either variance is unusable.
    """
    loss, fit_count = candidate.model.loss, len(predictions)
    with np.errstate(all="ignore"):  # An example fit may lie outside the domain of the loss.
        centroid = loss.from_coordinates(loss.to_coordinates(predictions).mean(axis=0))
        variance = (
            loss.compute_divergence(centroid, predictions).mean() * fit_count / (fit_count - 1)
        )
    if not candidate.is_reliable or not 0 < variance < np.inf:
        return 1.0
    return max(0.0, candidate["variance"]) / float(variance)


def _drop_resampled_rows(X: Array, y: Array) -> tuple[Array, Array]:
    """Drop repeated and non-finite rows. If most rows repeat, the data are discrete: keep those."""
    rows = np.column_stack([X, y])
    _, indices = np.unique(rows, axis=0, return_index=True)
    if 2 * len(indices) <= len(rows):
        indices = np.arange(len(rows))
    indices = indices[np.isfinite(rows[indices]).all(axis=1)]
    return X[indices], y[indices]


def _round_to_spread(values: Array, column: Array) -> list[float | None]:
    """Round `values` to between 1% and 10% of the standard deviation of `column`."""
    decimals = 1 - int(np.floor(np.log10(column.std() or 1)))
    return [round(value, decimals) if np.isfinite(value) else None for value in values.tolist()]
