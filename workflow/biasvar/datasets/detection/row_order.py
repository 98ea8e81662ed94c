"""Detection of serial dependence: autocorrelation of the residuals in the order of the rows.

Sorting also causes it, so rows are compared only within the strata of sort_keys.py.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from biasvar.arrays import Array, Features
from biasvar.datasets.detection.dependence import (
    MAX_FEATURES,
    StandardizedTarget,
    compute_group_means,
)
from biasvar.datasets.detection.sort_keys import (
    MIN_CONTINUOUS_VALUES,
    find_bands,
    find_strata,
    is_continuous_key,
    is_identifier,
    is_monotonic,
    is_sorted_target,
)
from biasvar.tables.cleaning.codes import combine_codes
from biasvar.tables.columns.column import Column

# Dependence reaches a level if the autocorrelation reaches the first value at lag 1, or the second
# on average over the lags up to MAX_LAG, as a slow drift under much noise does.
type Thresholds = tuple[float, float]
STRONG, MODERATE, WEAK = (0.7, 0.3), (0.5, 0.3), (0.25, 0.15)
MAX_LAG = 20
SCREEN_THRESHOLD, SCREEN_PAIRS = 0.1, 1000
MIN_Z_SCORE = 3.1
MIN_PAIRS = 20
# A continuous sort key may have any smooth effect, which is fitted by a line in each window.
MIN_WINDOW_SIZE, MAX_WINDOWS = 30, 50


def is_clearly_independent(X: Features, y: Array) -> bool:
    """Screen a narrow numeric table for any autocorrelation, by a linear fit to a sample of rows.

    The full test would take a fifth as long as a fast sweep.
    """
    dtypes = [y.dtype, *(X.dtypes if isinstance(X, pd.DataFrame) else [X.dtype])]
    pair_count = min(SCREEN_PAIRS, len(y) - 1)
    is_numeric = all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes)
    if not is_numeric or X.ndim != 2 or X.shape[1] > pair_count / 10:
        return False
    earlier = np.linspace(0, len(y) - 2, pair_count).astype(int)
    rows = np.concatenate([earlier, earlier + 1])
    features = np.nan_to_num(np.asarray(X.take(rows, axis=0), dtype=float))
    features /= np.abs(features).max(axis=0) + 1e-300
    features -= features.mean(axis=0)
    targets = y[rows].reshape(len(rows), -1)
    targets = targets - targets.mean(axis=0)
    gram = features.T @ features + 1e-9 * np.eye(features.shape[1])
    residuals = targets - features @ np.linalg.solve(gram, features.T @ targets)
    # Outliers can hide the correlation of the values, but not that of their signs.
    signals = np.hstack([residuals, np.sign(residuals - np.median(residuals, axis=0))])
    covariances = (signals[:pair_count] * signals[pair_count:]).mean(axis=0)
    return bool((covariances < SCREEN_THRESHOLD * (signals**2).mean(axis=0)).all())


def is_serially_dependent(
    target: StandardizedTarget, columns: Sequence[Column], classify: bool
) -> bool:
    """Return whether the rows are serially dependent, beyond being sorted.

    `columns` are all the named columns, whether or not they are features.
    """
    one_stratum = np.zeros(len(target.scores), dtype=np.int64)
    if not _is_autocorrelated(target.residuals, one_stratum, MODERATE):
        return False
    # An identifier can mark runs of rows, but a serial number explains nothing.
    features = [column for column in target.features[:MAX_FEATURES] if not is_identifier(column)]
    strata, keys = find_strata([*filter(is_identifier, columns), *features], target.columns)
    if any(is_sorted_target(column, strata, classify) for column in target.columns):
        return False
    if _is_dependent_within_strata(target, features, strata, classify):
        return True
    # The outermost key may number periods, with several rows in each.
    if not keys or keys[0] not in features or keys[0].distinct_count < MIN_WINDOW_SIZE:
        return False
    if not is_monotonic(keys[0], one_stratum):
        return False
    period_means = _average_periods(target, features, keys[0])
    return _is_dependent_within_strata(
        period_means, period_means.features, one_stratum[: len(period_means.scores)], classify=False
    )


def _is_dependent_within_strata(
    target: StandardizedTarget, features: Sequence[Column], strata: Array, classify: bool
) -> bool:
    residuals, y_codes = target.residuals, target.columns[0].codes
    unsorted = [column for column in features if not is_continuous_key(column, strata)]
    has_long_runs = classify or np.mean(np.diff(y_codes) == 0) > 0.5
    if len(unsorted) < len(features):
        # The lines that fit a continuous key's effect also absorb a part of any true dependence.
        strata = _split_into_windows(strata)
        if not _is_autocorrelated(_remove_trends(residuals, strata), strata, WEAK):
            return False
    elif not _is_autocorrelated(residuals, strata, MODERATE):
        return False
    elif not has_long_runs and _is_autocorrelated(residuals, strata, STRONG):
        bands = combine_codes(strata, find_bands(target.scores[:, 0]))
        if _is_autocorrelated(residuals, bands, MODERATE):
            return True

    # A key's nonlinear effect, or batches of one class, can leave such residuals too. They bias a
    # shuffled split only if a feature is a series too, by which a model finds a row's neighbours.
    if has_long_runs:
        strata = combine_codes(strata, y_codes)
    return any(_is_series(column, strata) for column in unsorted)


def _average_periods(
    target: StandardizedTarget, features: Sequence[Column], key: Column
) -> StandardizedTarget:
    """Return a table with one row for each value of `key`, in the order of the rows."""
    periods = pd.factorize(key.codes)[0]
    means = [
        Column.from_series(
            column.name, pd.Series(compute_group_means(column.ranks[:, None], periods)[:, 0])
        )
        for column in features
        if column.ranks is not None
    ]
    return StandardizedTarget.from_values(compute_group_means(target.scores, periods), False, means)


def _is_autocorrelated(values: Array, strata: Array, thresholds: Thresholds) -> bool:
    """Test each column of `values`, by its variogram within the strata."""
    deviations = values - compute_group_means(values, strata)[strata]
    sizes = np.bincount(strata)[strata]
    variances = deviations**2 * (sizes / np.maximum(sizes - 1, 1))[:, None]
    for lags, threshold in zip(([1], range(1, MAX_LAG + 1)), thresholds, strict=True):
        pair_count, (variance, covariance, squares) = _sum_over_pairs(
            values, variances, strata, lags
        )
        if pair_count < MIN_PAIRS * len(lags):
            continue
        # In a rare class a few pairs make the whole sum, which their own deviation shows.
        pair_variance = (squares / pair_count - (covariance / pair_count) ** 2).clip(0)
        deviation = np.maximum(np.sqrt(pair_variance / 2), variance / pair_count)
        is_significant = covariance > MIN_Z_SCORE * deviation * np.sqrt(pair_count) + 1e-6
        if (is_significant & (covariance > threshold * variance)).any():
            return True
    return False


def _sum_over_pairs(
    values: Array, variances: Array, strata: Array, lags: Iterable[int]
) -> tuple[int, Array]:
    """Return the number of pairs of rows that share a stratum and are one of `lags` apart.

    Also return three sums over them, by column: of the variance, the covariance and its square.
    """
    pair_count, sums = 0, np.zeros((3, values.shape[1]))
    for lag in lags:
        is_pair = (strata[lag:] == strata[:-lag]).astype(float)
        variance = (variances[lag:] + variances[:-lag]) / 2
        covariance = variance - (values[lag:] - values[:-lag]) ** 2 / 2
        pair_count += int(is_pair.sum())
        sums += [is_pair @ variance, is_pair @ covariance, is_pair @ covariance**2]
    return pair_count, sums


def _split_into_windows(strata: Array) -> Array:
    window_count = min(MAX_WINDOWS, max(1, len(strata) // MIN_WINDOW_SIZE))
    return combine_codes(strata, np.arange(len(strata)) * window_count // len(strata))


def _remove_trends(values: Array, strata: Array) -> Array:
    """Subtract from each column a line in the row index, fitted in each stratum."""
    index = np.arange(len(strata), dtype=float)[:, None]
    index -= compute_group_means(index, strata)[strata]
    slopes = compute_group_means(values * index, strata) / (
        compute_group_means(index**2, strata) + 1e-12
    )
    return values - compute_group_means(values, strata)[strata] - slopes[strata] * index


def _is_series(column: Column, strata: Array) -> bool:
    if column.ranks is None or column.distinct_count < MIN_CONTINUOUS_VALUES:
        return False
    return _is_autocorrelated(_remove_trends(column.ranks[:, None], strata), strata, MODERATE)
