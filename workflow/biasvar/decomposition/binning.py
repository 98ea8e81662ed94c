"""Converts the values of a column to a few labeled segments."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd

from biasvar.arrays import Array

BIN_COUNT = 4
MAX_DISTINCT_VALUES = 20  # A numeric column with more is binned.
MAX_ROUNDING_SHIFT = 0.02  # the fraction of the rows that rounding may move across a bin edge
MISSING_LABEL, OTHERS_LABEL = "(missing)", "(others)"
DAY = pd.Timedelta(days=1)
EDGE_PATTERN = r"-?\d[\d,.:e +-]*"
RANGE_LABEL_PATTERN = re.compile(
    rf"(?:under|before|from|{EDGE_PATTERN} to under) {EDGE_PATTERN}|{EDGE_PATTERN} or more"
)


def assign_segments(
    values: pd.Series, kept_indices: Array | None = None, min_bin_rows: int = 1
) -> pd.Categorical:
    """Label the rows at `kept_indices`, or else all rows. The label of any other row is missing.

    Numbers and dates are binned if they have many distinct values, or if their values have fewer
    than twice `min_bin_rows` rows on average.
    """
    if kept_indices is not None:
        kept_segments = assign_segments(values.take(kept_indices), None, min_bin_rows)
        codes = np.full(len(values), -1)
        codes[kept_indices] = kept_segments.codes
        return pd.Categorical.from_codes(codes, kept_segments.categories)
    if values.dtype == object:
        values = values.infer_objects()
    max_distinct = min(MAX_DISTINCT_VALUES, max(BIN_COUNT, len(values) // min_bin_rows // 2))
    if values.dtype.kind in "Miuf" and values.nunique() > max_distinct:
        segments = _bin_by_quantile(values)
    else:
        segments = _convert_to_categorical(values)
    return _relabel_rows(segments, segments.isna(), MISSING_LABEL)


def pool_small_segments(segments: pd.Categorical, min_rows: int) -> pd.Categorical:
    """Merge the segments of fewer than `min_rows` rows into one, which may itself be smaller."""
    segment_sizes = np.bincount(segments.codes + 1)[segments.codes + 1]
    return _relabel_rows(segments, (segment_sizes < min_rows) & ~segments.isna(), OTHERS_LABEL)


def is_generated_label(label: str) -> bool:
    """Return whether `label` names a range or a pool of values, not one value of the column."""
    if label in (MISSING_LABEL, OTHERS_LABEL):
        return True
    return RANGE_LABEL_PATTERN.fullmatch(label) is not None


def _convert_to_categorical(values: pd.Series) -> pd.Categorical:
    try:
        codes, labels = pd.factorize(values, sort=True)
    except TypeError:  # Labels that cannot be sorted keep their order of appearance.
        codes, labels = pd.factorize(values)
    return pd.Categorical.from_codes(codes, pd.Index(list(labels), dtype=object))


def _relabel_rows(segments: pd.Categorical, mask: Array, label: str) -> pd.Categorical:
    """Assign `label` to the rows in `mask`."""
    if mask.any():
        if label in list(segments.categories):
            segments = segments.copy()
        else:
            segments = segments.add_categories([label])
        segments[mask] = label
    return segments.remove_unused_categories()


def _bin_by_quantile(values: pd.Series) -> pd.Categorical:
    """Return bins of about equal counts. Edges are rounded, and no label shows an extreme value."""
    is_datetime = values.dtype.kind == "M"
    if is_datetime:
        values = (values.dt.tz_localize(None) - pd.Timestamp(0)) / DAY
    numbers = values.to_numpy(float, na_value=np.nan)
    ordered = np.sort(numbers[~np.isnan(numbers)])
    edges = ordered[len(ordered) * np.arange(1, BIN_COUNT) // BIN_COUNT]
    # If most rows have the minimum, as in a zero-inflated column, those rows form one bin.
    edges = np.unique(np.maximum(edges, ordered[ordered > ordered[0]][0]))
    edges = _round_edges(edges, ordered)
    codes = np.where(np.isnan(numbers), -1, np.searchsorted(edges, numbers, "right"))
    labels = _format_bin_labels(edges, is_datetime)
    return pd.Categorical.from_codes(codes, pd.Index(labels, dtype=object))


def _round_edges(edges: Array, sorted_values: Array) -> Array:
    """Round to the fewest significant digits, from two, that respect `MAX_ROUNDING_SHIFT`."""
    ranks = np.searchsorted(sorted_values, edges)
    for digits in range(2, 16):
        rounded = np.array([float(f"{edge:.{digits}g}") for edge in edges]) + 0.0  # no -0.0
        shifts = np.abs(np.searchsorted(sorted_values, rounded) - ranks)
        if shifts.max() <= MAX_ROUNDING_SHIFT * len(sorted_values):
            break
    return np.unique(rounded)


def _format_bin_labels(edges: Array, is_datetime: bool) -> list[str]:
    if is_datetime:
        names = [_format_date(edge) for edge in edges]
        first, last = f"before {names[0]}", f"from {names[-1]}"
    else:
        names = [f"{edge:,.15g}" for edge in edges]
        first, last = f"under {names[0]}", f"{names[-1]} or more"
    return [first, *(f"{low} to under {high}" for low, high in pairwise(names)), last]


def _format_date(days_since_epoch: float) -> str:
    return str((pd.Timestamp(0) + days_since_epoch * DAY).round("us")).removesuffix(" 00:00:00")
