"""The time step and the entity of each row of a table that is split by time.

A panel has a row for each entity and time step. Its entities are the table's groups, or are
identified by some features, such as a store and a product.
"""

from itertools import combinations
from math import prod

import numpy as np
import pandas as pd

from biasvar.arrays import Array, Features
from biasvar.datasets.validation import CheckedTable

# A key identifies entities if this fraction of the rows has a distinct pair of key and time step,
# and if `MIN_RECURRENCE` of the rows have a key that also occurs in the previous time step.
MIN_DISTINCT_FRACTION = 0.95
MIN_RECURRENCE = 0.5
MAX_KEY_COLUMNS = 3
MAX_CANDIDATE_COLUMNS = 16
# The key is searched on the last time steps that hold this many rows, and on at least 3 steps.
SEARCH_ROWS = 5_000
MIN_SEARCH_STEPS = 3


def assign_time_steps(table: CheckedTable, include_test_set: bool) -> Array | None:
    """Return each row's time step, numbered from 0, or None if the order is unknown.

    External test rows are ordered by the feature that holds the times. Without one, they continue
    a table that is a single series in row order.
    """
    if table.times is None:
        return None
    steps = np.unique(table.times, return_inverse=True)[1]
    if not include_test_set:
        return steps
    for column in _list_columns(table.dataset.X):
        if column.dtype.kind in "fiuM" and column.notna().all():
            column_steps = pd.factorize(column, sort=True)[0]
            table_steps = np.unique(column_steps[: table.row_count], return_inverse=True)[1]
            if np.array_equal(table_steps, steps):
                return column_steps
    if np.array_equal(steps, np.arange(table.row_count)):
        return np.arange(len(table.dataset))
    return None


def find_entities(table: CheckedTable, steps: Array) -> Array:
    """Return a code for the entity of each row in `steps`; all are 0 if there are no entities.

    The key is the table's groups, with the fewest features that leave one row per time step.
    """
    groups = np.zeros(len(steps), dtype=int)
    # The groups of external test rows are unknown. A group within one time step has no past.
    if (
        table.groups is not None
        and len(table.groups) == len(steps)
        and _count_distinct(table.groups, steps) > _count_distinct(table.groups)
    ):
        groups = _combine_codes(table.groups)
    first_step = min(np.sort(steps)[-SEARCH_ROWS:][0], steps.max() + 1 - MIN_SEARCH_STEPS)
    sample = np.flatnonzero(steps >= first_step)
    if _count_distinct(groups[sample], steps[sample]) >= MIN_DISTINCT_FRACTION * len(sample):
        return groups
    columns = _list_columns(table.dataset.X)
    sample_codes = [_encode_column(column.iloc[sample]) for column in columns]
    key = _find_key_columns(sample_codes, groups[sample], steps[sample])
    key_codes = (_encode_column(columns[index].iloc[: len(steps)]) for index in key)
    return _combine_codes(groups, *key_codes)


def _find_key_columns(columns: list[Array], groups: Array, steps: Array) -> tuple[int, ...]:
    """Return the indices of the fewest `columns` that identify the entities within `groups`."""
    cell_count = _count_distinct(groups, steps)
    recurrences = {
        index: _compute_recurrence(_combine_codes(groups, codes), steps)
        for index, codes in enumerate(columns)
        if _count_distinct(groups, steps, codes) > cell_count
    }
    candidates = [index for index, value in recurrences.items() if value >= MIN_RECURRENCE]
    candidates.sort(key=lambda index: -columns[index].max())
    min_distinct_count = MIN_DISTINCT_FRACTION * len(steps)
    for size in range(1, MAX_KEY_COLUMNS + 1):
        matches = {}
        for key in combinations(candidates[:MAX_CANDIDATE_COLUMNS], size):
            key_columns = [columns[index] for index in key]
            if cell_count * prod(codes.max() + 1.0 for codes in key_columns) < min_distinct_count:
                continue
            entities = _combine_codes(groups, *key_columns)
            if _count_distinct(entities, steps) >= min_distinct_count:
                matches[key] = _compute_recurrence(entities, steps)
        if matches and max(matches.values()) >= MIN_RECURRENCE:
            return max(matches, key=matches.__getitem__)
    return ()


def _compute_recurrence(entities: Array, steps: Array) -> float:
    """Return the fraction of rows, after the first time step, whose entity is in the previous."""
    keys = entities * (steps.max() + 1) + steps
    return float(np.isin(keys[steps > steps.min()] - 1, keys).mean())


def _combine_codes(*columns: Array) -> Array:
    """Return a code from 0 for each distinct combination of the non-negative `columns`."""
    combined = np.zeros(len(columns[0]), dtype=np.int64)
    for codes in columns:
        combined = pd.factorize(combined * (codes.max() + 1) + codes)[0]
    return combined


def _count_distinct(*columns: Array) -> int:
    return int(_combine_codes(*columns).max()) + 1


def _encode_column(column: pd.Series) -> Array:
    try:
        return pd.factorize(column, use_na_sentinel=False)[0]
    except TypeError:  # unhashable cells, such as lists, identify nothing
        return np.zeros(len(column), dtype=int)


def _list_columns(X: Features) -> list[pd.Series]:
    """Return the columns of a DataFrame or a dense matrix; other containers have none."""
    if isinstance(X, pd.DataFrame):
        return [column for _, column in X.items()]
    if isinstance(X, np.ndarray) and X.ndim == 2:
        return [pd.Series(column, copy=False) for column in X.T]
    return []
