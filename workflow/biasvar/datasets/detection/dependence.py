"""Statistical tests of whether rows in one group, or close in time, have correlated targets.

`codes` and `steps` hold an integer from 0 for each row: its group, and the rank of its time.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from biasvar.arrays import Array
from biasvar.tables.columns.column import Column, compute_standardized_ranks

MAX_OUTPUTS = 5
MAX_FEATURES = 400
MAX_REGRESSORS = 40
MAX_INTERACTIONS = 5
# A dependence counts if it is significant at this level and explains this fraction of the variance.
SIGNIFICANCE_LEVEL = 1e-3
MIN_VARIANCE_FRACTION = 0.02
MAX_NEIGHBOR_LAG = 3
# Targets overlap for as long as their autocorrelation stays above this.
OVERLAP_CORRELATION = 0.1
MAX_GAP_FRACTION = 0.05  # of the time steps


@dataclass(frozen=True, eq=False)
class StandardizedTarget:
    """The target's `columns`, and its `scores`, (rows, outputs): ranks, or class indicators."""

    scores: Array
    features: Sequence[Column]
    columns: Sequence[Column]

    @classmethod
    def from_values(cls, y: ArrayLike, classify: bool, table_columns: Sequence[Column]) -> Self:
        outputs = pd.DataFrame(y).iloc[:, :MAX_OUTPUTS]
        columns = [Column.from_series("y", values) for _, values in outputs.items()]
        scores = [column.ranks for column in columns if column.ranks is not None]
        if classify or not scores:
            scores = _make_indicators(columns[0])
        features = [column for column in table_columns if column.is_feature]
        return cls(np.column_stack(scores), features, columns)

    @cached_property
    def _regressors(self) -> Array:
        """The features most correlated with the target, without dates, which would hide a trend."""
        candidates = [np.zeros(len(self.scores))]
        for column in self.features[:MAX_FEATURES]:
            if column.days is None:
                candidates += _make_indicators(column) if column.ranks is None else [column.ranks]
        correlations = np.array([np.abs(values @ self.scores).max() for values in candidates])
        regressor_count = min(MAX_REGRESSORS, max(1, len(self.scores) // 10))
        selected = np.argsort(-correlations, kind="stable")[:regressor_count]
        return np.column_stack([candidates[index] for index in selected])

    @cached_property
    def residuals(self) -> Array:
        """The residuals of a ridge fit. Strong features can hide a dependence in `scores`."""
        X = self._regressors
        return self.scores - X @ np.linalg.solve(X.T @ X + np.eye(X.shape[1]), X.T @ self.scores)

    @cached_property
    def signals(self) -> Array:
        """The scores, the residuals, and products whose mean shifts with a feature's effect."""
        interactions = self._regressors[:, :MAX_INTERACTIONS] * self.residuals[:, :1]
        return np.column_stack([self.scores, self.residuals, interactions])

    def has_group_effect(self, codes: Array) -> bool:
        values = np.column_stack([self.scores, self.residuals])
        return _has_different_means(values, codes, 10 * SIGNIFICANCE_LEVEL)


def compute_group_means(values: Array, codes: Array) -> Array:
    """Return the means of `values` by code, as (codes, columns). No code may be skipped."""
    sums = np.column_stack([np.bincount(codes, column) for column in values.T])
    return sums / np.bincount(codes)[:, None]


def compute_anova(values: Array, codes: Array) -> tuple[Array, Array]:
    """Return each column's intraclass correlation, and the p-value of its F-test."""
    row_count, group_count = len(codes), codes.max() + 1
    fitted = compute_group_means(values, codes)[codes]
    within = ((values - fitted) ** 2).sum(axis=0) / max(1, row_count - group_count) + 1e-12
    between = ((fitted - values.mean(axis=0)) ** 2).sum(axis=0) / max(1, group_count - 1)
    correlation = (between - within) / (between + (row_count / group_count - 1) * within + 1e-12)
    return correlation, stats.f.sf(between / within, group_count - 1, row_count - group_count)


def are_pairs_correlated(values: Array, earlier: Array, later: Array) -> bool:
    """Return whether any column is correlated between the rows `earlier` and the rows `later`."""
    if len(earlier) < 3:
        return False
    ranks = np.column_stack([compute_standardized_ranks(column) for column in values.T])
    products = ranks[earlier] * ranks[later]
    correlation = products.mean(axis=0)
    # For a rare class a few pairs make the whole correlation, and only their deviation shows that.
    deviation = np.maximum(products.std(axis=0) / np.sqrt(1 + correlation**2), 1)
    z_scores = correlation * np.sqrt(len(products)) / deviation
    is_significant = stats.norm.sf(z_scores) < SIGNIFICANCE_LEVEL
    return bool(((correlation > 2 * MIN_VARIANCE_FRACTION) & is_significant).any())


def is_time_dependent(values: Array, steps: Array) -> bool:
    """Return whether `values` are autocorrelated at short lags, or differ between time blocks."""
    pairs = [list_lagged_pairs(steps, None, lag) for lag in range(1, MAX_NEIGHBOR_LAG + 1)]
    if are_pairs_correlated(values, *pairs[0]) or are_pairs_correlated(values, *np.hstack(pairs)):
        return True
    for block_count in (5, 25):
        blocks = steps * block_count // (steps.max() + 1)
        if len(steps) < 3 * (blocks.max() + 1):
            continue
        _, codes = np.unique(blocks, return_inverse=True)
        if _has_different_means(values, codes, SIGNIFICANCE_LEVEL / 2):
            return True
    return False


def list_lagged_pairs(steps: Array, groups: Array | None, lag: int = 1) -> tuple[Array, Array]:
    """Return `(earlier, later)`: the pairs of rows of one group that are `lag` apart in time."""
    # Ties are broken at random, because the file may be sorted by the target.
    tie_breaker = np.random.default_rng(0).random(len(steps))
    order = np.lexsort((tie_breaker, steps) if groups is None else (tie_breaker, steps, groups))
    earlier, later = order[:-lag], order[lag:]
    if groups is None:
        return earlier, later
    is_same_group = groups[earlier] == groups[later]
    return earlier[is_same_group], later[is_same_group]


def remove_trend(values: Array, steps: Array, degree: int) -> Array:
    """Subtract from each column its least-squares polynomial in `steps`."""
    basis = np.polynomial.legendre.legvander(2 * steps / steps.max() - 1, degree)
    return values - basis @ np.linalg.lstsq(basis, values, rcond=None)[0]


def estimate_gap(target: StandardizedTarget, steps: Array, groups: Array | None) -> int:
    """Return the number of time steps over which the residuals overlap.

    A target such as next month's return overlaps its neighbours' for a month. A model that is
    trained up to the step before the test set has seen part of the test targets.
    """
    values = remove_trend(target.residuals, steps, degree=2)
    if groups is None:
        groups = _find_series_codes(target.features, steps)
    step_count = steps.max() + 1
    axes = [steps]
    if groups is not None:
        values = values - compute_group_means(values, groups)[groups]
        # In a panel the overlap may be with all groups' past, or only with the group's own.
        axes.append(groups * 2 * step_count + steps)
    max_lag = max(1, int(MAX_GAP_FRACTION * step_count))
    lag = max(_find_last_correlated_lag(values, positions, max_lag) for positions in axes)
    # The correlation falls below the threshold before the overlap ends.
    return min((3 * lag + 1) // 2, max_lag)


def _make_indicators(column: Column) -> list[Array]:
    """Return standardized indicators of the most frequent values."""
    indicator_count = min(MAX_OUTPUTS, max(1, column.distinct_count - 1))
    frequent_codes = np.argsort(-column.counts, kind="stable")[:indicator_count]
    masks = [column.codes == code for code in frequent_codes]
    return [(mask - mask.mean()) / (mask.std() or 1) for mask in masks]


def _has_different_means(values: Array, codes: Array, significance_level: float) -> bool:
    """Test each column of `values`, with a Bonferroni correction."""
    correlations, p_values = compute_anova(values, codes)
    is_significant = p_values < significance_level / len(p_values)
    return bool(((correlations > MIN_VARIANCE_FRACTION) & is_significant).any())


def _find_series_codes(features: Sequence[Column], steps: Array) -> Array | None:
    """Return the codes of a feature that identifies parallel series too few to be groups."""
    max_series_count = 2 * np.bincount(steps).max()
    if max_series_count <= 2:
        return None
    for column in features[:MAX_FEATURES]:
        if column.distinct_count <= max_series_count and not column.missing_fraction:
            keys = steps * column.distinct_count + column.codes
            if len(np.unique(keys)) == len(steps):
                return column.codes
    return None


def _find_last_correlated_lag(values: Array, positions: Array, max_lag: int) -> int:
    """The correlation at a lag is over all pairs of rows whose `positions` differ by that lag."""
    positions, codes, counts = np.unique(positions, return_inverse=True, return_counts=True)
    means = compute_group_means(values, codes)
    variance = (values**2).mean(axis=0) + 1e-12
    lag = 0
    while lag < max_lag:
        next_lag = lag + 1 + lag // 30
        partners = np.minimum(np.searchsorted(positions, positions + next_lag), len(positions) - 1)
        has_partner = positions[partners] == positions + next_lag
        if has_partner.sum() < 10:
            break
        partners = partners[has_partner]
        pair_counts = counts[has_partner] * counts[partners]
        covariance = pair_counts @ (means[has_partner] * means[partners]) / pair_counts.sum()
        threshold = OVERLAP_CORRELATION
        if lag == 0:
            threshold = max(threshold, 2.5 / np.sqrt(pair_counts.sum()))
        if (covariance / variance).max() < threshold:
            break
        lag = next_lag
    return lag
