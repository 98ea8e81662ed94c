"""Find the columns that a table is sorted by.

A stratum is a combination of the discrete sort keys' values. `strata` holds a code from 0 per row.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from biasvar.arrays import Array
from biasvar.datasets.column_names import classify_name, normalize_name
from biasvar.tables.cleaning.codes import combine_codes
from biasvar.tables.columns.column import Column

MIN_STRATUM_SIZE = 5
MAX_BATCHES = 3  # a table may be several sorted ones, one after the other
MIN_CONTINUOUS_VALUES = 10
MAX_TURNING_POINTS = 3  # of a function of the sort key, such as its square


def is_identifier(column: Column) -> bool:
    return classify_name(normalize_name(column.name)) in ("identifier", "person")


def find_strata(columns: Sequence[Column], targets: Sequence[Column]) -> tuple[Array, list[Column]]:
    """Return the strata, and the discrete sort keys from the outermost to the innermost."""
    # Classes that recur in several runs may be the phases of a recording, so they are no key.
    target_keys = [*targets, *map(_make_mode_indicator, targets)]
    batch_limits = dict.fromkeys(columns, MAX_BATCHES) | dict.fromkeys(target_keys, 1)
    strata = np.zeros(len(targets[0].codes), dtype=np.int64)
    keys: list[Column] = []
    while True:
        candidates = [
            column
            for column, limit in batch_limits.items()
            if _is_discrete_key(column, strata, limit)
        ]
        if not candidates:
            return strata, keys
        key = min(candidates, key=lambda column: np.count_nonzero(np.diff(column.codes)))
        strata = combine_codes(strata, key.codes)
        keys.append(key)
        del batch_limits[key]


def is_monotonic(column: Column, strata: Array) -> bool:
    """Return whether a column rises or falls within the strata, with a few exceptions."""
    with_trend, against_trend = _list_steps(column, strata)
    tolerance = max(MAX_BATCHES - 1, 0.03 * len(with_trend))
    return len(with_trend) > 5 * len(against_trend) and len(against_trend) <= tolerance


def is_continuous_key(column: Column, strata: Array) -> bool:
    """Return whether a feature is monotonic, or a simple function of such a key."""
    if is_monotonic(column, strata):
        return True
    if column.ranks is None or column.distinct_count < MIN_CONTINUOUS_VALUES:
        return False
    directions = np.sign(np.diff(column.ranks))
    directions = directions[directions != 0]
    turning_count = np.count_nonzero(np.diff(directions))
    return len(directions) > len(strata) / 2 and bool(turning_count <= MAX_TURNING_POINTS)


def is_sorted_target(column: Column, strata: Array, classify: bool) -> bool:
    """Return whether the target is constant in the strata, or sorted in them, even in batches."""
    if combine_codes(strata, column.codes).max() == strata.max():
        return True
    if classify:
        return False
    if is_monotonic(column, strata):
        return True
    with_trend, against_trend = _list_steps(column, strata)
    if not 0 < len(against_trend) <= len(with_trend) / 4:
        return False
    return bool(np.median(against_trend) > 3 * np.median(with_trend))


def find_bands(values: Array) -> Array:
    """Return codes for the runs of rows whose values all lie beyond those of the earlier runs.

    Sorting by the rounded target, or by a band of it, gives such runs.
    """
    is_boundary = np.zeros(len(values), dtype=bool)
    for signed_values in (values, -values):
        later_minima = np.minimum.accumulate(signed_values[::-1])[::-1]
        is_boundary[1:] |= np.maximum.accumulate(signed_values)[:-1] <= later_minima[1:]
    return is_boundary.cumsum()


def _make_mode_indicator(column: Column) -> Column:
    """Return the indicator of the most frequent value, as a table may list all its zeros first."""
    return Column.from_series(column.name, pd.Series(column.codes == column.counts.argmax()))


def _is_discrete_key(column: Column, strata: Array, max_batches: int) -> bool:
    """Return whether the rows of each value are adjacent within a stratum, beyond chance."""
    if column.distinct_count > len(strata) / 2:
        return False
    substrata = combine_codes(strata, column.codes)
    counts = np.bincount(substrata)
    if is_monotonic(column, strata):
        if counts.mean() < MIN_STRATUM_SIZE and not is_identifier(column):
            return False  # a continuous key
    elif column.numbers is not None and not column.has_integer_numbers:
        return False  # a measurement that is repeated until its next update
    run_count = int(np.count_nonzero(np.diff(substrata))) + 1
    shuffled_run_count = (1 - (counts[substrata] - 1) / np.bincount(strata)[strata]).sum()
    return bool(
        len(counts) > strata.max() + 1
        and run_count <= max_batches * len(counts)
        and max(1, run_count - len(counts)) < 0.1 * (shuffled_run_count - len(counts))
    )


def _list_steps(column: Column, strata: Array) -> tuple[Array, Array]:
    """Return the sizes of the changes between neighbours: in the usual direction, and against."""
    if column.ranks is None:
        return np.zeros(0), np.zeros(0)
    is_present = column.codes >= 0
    steps = np.diff(column.ranks[is_present])[np.diff(strata[is_present]) == 0]
    rises, falls = steps[steps > 0], -steps[steps < 0]
    return (rises, falls) if len(rises) >= len(falls) else (falls, rises)
