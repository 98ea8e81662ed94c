"""The sample of a large table on which the terms are measured: the config's `terms_sample`.

Detection runs on all the rows, and the sample inherits its result. A sample alone would hide small
groups, duplicates and the correlation of adjacent rows.
"""

import numpy as np
import pandas as pd

from biasvar.arrays import Array
from biasvar.datasets.detected_split import DetectedSplit
from biasvar.datasets.timeline import MIN_TIME_STEPS
from biasvar.tables import CleanTable
from biasvar.tables.sampling import draw_sample_rows, get_class_labels

# Groups are sampled whole if the sample can hold this many of the largest. Otherwise a few groups
# would fill it, so rows are sampled from all of them; no split divides a group in either case.
MIN_WHOLE_GROUPS = 20


def draw_terms_sample(
    table: CleanTable, split: DetectedSplit, size: int
) -> tuple[CleanTable, DetectedSplit]:
    """Return about `size` rows of `table` and their split, or the arguments if it has no more."""
    row_count = len(table.X)
    if size >= row_count:
        return table, split
    groups, labels = split.groups, get_class_labels(table)
    if groups is not None and np.bincount(groups).max() * MIN_WHOLE_GROUPS > size:
        groups = None
    rows = draw_sample_rows(row_count, size, groups, labels)
    rows = np.union1d(rows, _list_incomplete_rows(table.X, rows))
    if split.times is not None:
        rows = np.union1d(rows, _list_rows_for_time_split(split.times, rows, labels))
    if groups is not None:
        rows = np.flatnonzero(np.isin(groups, groups[rows]))
    return table.take(rows), split.take_rows(rows)


def _list_incomplete_rows(X: pd.DataFrame, rows: Array) -> Array:
    """Return a row with a missing value for each column that has some, but none in `rows`.

    A model's preprocessing is chosen for the sample, and must also accept all the other rows.
    """
    missing_mask = X.isna().to_numpy()
    is_unsampled = missing_mask.any(axis=0) & ~missing_mask[rows].any(axis=0)
    return missing_mask[:, is_unsampled].argmax(axis=0)


def _list_rows_for_time_split(times: Array, rows: Array, labels: pd.Series | None) -> Array:
    """Return rows that complete `rows`: enough time steps, and the oldest row of each class."""
    steps, first_rows = np.unique(times, return_index=True)
    is_sampled = np.isin(steps, times[rows])
    missing_step_count = max(0, MIN_TIME_STEPS - np.count_nonzero(is_sampled))
    required_rows = first_rows[~is_sampled][:missing_step_count]
    if labels is None:
        return required_rows
    return np.append(required_rows, pd.Series(times).groupby(labels.array).idxmin())
