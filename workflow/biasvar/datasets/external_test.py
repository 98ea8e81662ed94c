"""Removal of external test rows that overlap the table, which would make the error optimistic."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from biasvar.arrays import Array
from biasvar.datasets.detection.duplicates import find_duplicate_test_rows
from biasvar.datasets.detection.structure import Structure
from biasvar.datasets.validation import CheckedTable
from biasvar.errors import InputError
from biasvar.tables.columns.column import Column

# If a larger fraction of the test rows overlaps, the remainder is no longer representative.
MAX_OVERLAP_FRACTION = 0.5


class _Overlap(NamedTuple):
    """A mask of the test rows, a predicate that describes them, and advice for the error."""

    mask: Array
    description: str
    advice: str


def drop_overlapping_test_rows(
    table: CheckedTable,
    structure: Structure,
    table_columns: Sequence[Column],
    test_columns: Sequence[Column],
) -> tuple[CheckedTable, list[str]]:
    """Drop the test rows that duplicate the table's, or share their groups or their time range.

    Return the remaining table, and a remark for each cause.
    """
    remarks = []
    is_dropped = find_duplicate_test_rows(table.dataset.X, table.dataset.y, table.row_count)
    if is_dropped.any():
        remarks.append(f"Test rows that duplicate the table's are dropped: {is_dropped.sum():,}.")
    split_column = _concatenate_column(structure.split_by, table_columns, test_columns)
    if split_column is not None and not is_dropped.all():
        if structure.split == "groups" and structure.groups is not None:
            overlap = _find_group_overlap(split_column, structure.groups)
        else:
            overlap = _find_time_overlap(split_column, table.row_count)
        overlap_count = (overlap.mask & ~is_dropped).sum()
        if overlap_count > MAX_OVERLAP_FRACTION * (~is_dropped).sum():
            raise InputError(
                f"{overlap_count:,} of the {len(is_dropped):,} test rows {overlap.description}, so "
                f"every model's test error would be optimistic. {overlap.advice}"
            )
        if overlap_count:
            remarks.append(f"Test rows that {overlap.description} are dropped: {overlap_count:,}.")
        is_dropped |= overlap.mask
    if is_dropped.any():
        table = table.drop_test_rows(is_dropped)
    return table, remarks


def _concatenate_column(
    name: str | None, table_columns: Sequence[Column], test_columns: Sequence[Column]
) -> Column | None:
    """Return the column `name` of the table and then the test set, or None if either lacks it."""
    parts = []
    for columns in (table_columns, test_columns):
        matches = [column for column in columns if str(column.name) == name]
        if not matches:
            return None
        parts.append(matches[0].values)
    return Column.from_series(name, pd.concat(parts, ignore_index=True))


def _find_group_overlap(column: Column, groups: Array) -> _Overlap:
    table_codes, test_codes = np.split(column.codes, [len(groups)])
    # A placeholder identifies no group: its rows are in many.
    is_one_group = pd.Series(groups).groupby(table_codes).transform("nunique") == 1
    return _Overlap(
        np.isin(test_codes, table_codes[is_one_group]) & (test_codes >= 0),
        f"share a {column.name!r} with the table",
        f"Pass a test set of new groups, or none. If its {column.name!r} only reuses the same "
        "labels for other groups, drop that column from it. To evaluate new rows of known groups, "
        "set groups to none.",
    )


def _find_time_overlap(column: Column, row_count: int) -> _Overlap:
    times = np.full(len(column.values), np.nan) if column.numbers is None else column.numbers
    table_times, test_times = np.split(times, [row_count])
    first = np.nanmin(table_times, initial=np.inf)
    last = np.nanmax(table_times, initial=-np.inf)
    return _Overlap(
        (test_times > first) & (test_times < last),
        f"lie between the table's own in {column.name!r}",
        "Pass a test set of later rows, or none. To evaluate interpolation, set time to none.",
    )
