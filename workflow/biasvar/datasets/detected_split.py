"""The result of detection, in a form that can be stored and restricted to a sample of the rows."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.records import SplitNote
from biasvar.datasets.validation import CheckedTable
from biasvar.storage.records import Record


@dataclass(frozen=True, eq=False)
class DetectedSplit(Record, tag="detected_split"):
    """How a table is split. `groups`, `estimator_groups` and `times` have a value for each row."""

    note: SplitNote
    # The columns that only identify a group, and those that each predict the target alone.
    group_columns: tuple[Hashable, ...]
    leaking_columns: tuple[Hashable, ...]
    # Codes from 0, which are equal within a group and for duplicate rows.
    groups: Array | None
    # Under a split by groups: their codes for an estimator's own inner splitter.
    estimator_groups: Array | None
    times: Array | None
    gap: int
    # If external test rows were dropped: the indices of the remaining ones.
    test_indices: Array | None
    # If rows were dropped or sampled: the index of each remaining one in the original table.
    row_indices: Array | None

    def apply_to(self, table: CheckedTable) -> CheckedTable:
        """Return `table` with the groups and times, and without the dropped test rows."""
        test_row_count = len(table.external_test_rows)
        if not test_row_count:
            table = replace(table, original_test_indices=self.row_indices)
        elif self.test_indices is not None:
            table = table.drop_test_rows(~np.isin(np.arange(test_row_count), self.test_indices))
        if self.estimator_groups is not None:
            # The external test rows get a code that no group of the table has.
            padding = 0, len(table.external_test_rows)
            codes = np.pad(self.estimator_groups, padding, constant_values=table.row_count)
            table = replace(table, dataset=replace(table.dataset, groups=codes))
        return replace(table, groups=self.groups, times=self.times, gap=self.gap)

    def take_rows(self, rows: Array) -> Self:
        """Return the same split for the subset `rows`."""
        return replace(
            self,
            groups=_take_codes(self.groups, rows),
            estimator_groups=_take_codes(self.estimator_groups, rows),
            times=None if self.times is None else self.times[rows],
            gap=0 if self.times is None else _convert_gap(self.gap, self.times, rows),
            row_indices=rows if self.row_indices is None else self.row_indices[rows],
        )


def _take_codes(codes: Array | None, rows: Array) -> Array | None:
    """Return `codes` at `rows`, renumbered so that none is skipped."""
    return None if codes is None else np.unique(codes[rows], return_inverse=True)[1]


def _convert_gap(gap: int, times: Array, rows: Array) -> int:
    """Return the fewest time steps of `rows` that always span `gap` steps of all the `times`."""
    steps = np.unique(np.unique(times, return_inverse=True)[1][rows])
    last_overlapping = np.searchsorted(steps, steps + gap, side="right") - 1
    return int((last_overlapping - np.arange(len(steps))).max())
