"""Random partitions of a table's rows that are stratified by class and never divide a group."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.validation import CheckedTable


@dataclass(frozen=True, eq=False)
class SamplingUnits:
    """Single rows, or whole groups.

    `rows` lists the units one after the other. Unit u has `sizes[u]` rows and stratum `strata[u]`.
    """

    rows: Array
    sizes: Array
    strata: Array | None

    @classmethod
    def from_table(cls, table: CheckedTable, rows: Array | None = None) -> Self:
        """Return the units of `rows`; by default, of all but the external test set."""
        rows = np.arange(table.row_count) if rows is None else np.sort(rows)
        labels = None if table.dataset.classes is None else table.dataset.y[rows, 0]
        if table.groups is None:
            return cls(rows, np.ones(len(rows), dtype=int), labels)
        _, units, sizes = np.unique(table.groups[rows], return_inverse=True, return_counts=True)
        strata = None if labels is None else _stratify_by_rarest_class(units, labels)
        return cls(rows[np.argsort(units, kind="stable")], sizes, strata)

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def is_grouped(self) -> bool:
        return len(self.sizes) < len(self.rows)

    @cached_property
    def _starts(self) -> Array:
        return self.sizes.cumsum() - self.sizes

    def get_rows(self, units: Array) -> Array:
        """Return the concatenated rows of the unit indices `units`."""
        if not self.is_grouped:
            return self.rows[units]
        sizes = self.sizes[units]
        offsets = np.repeat(self._starts[units] - (sizes.cumsum() - sizes), sizes)
        return self.rows[offsets + np.arange(sizes.sum())]

    def partition_rows(self, rng: np.random.Generator, sizes: Sequence[int]) -> list[Array]:
        """Draw sets of about `sizes` rows that share no unit.

        Each set takes a fixed number of units. Cutting at a row count would make a group's set
        depend on its size, and so make the sets dependent.
        """
        order = self._shuffle_stratified(rng)
        unit_counts = np.maximum(1, np.rint(np.divide(sizes, self.sizes.mean()))).astype(int)
        while unit_counts.sum() > len(self):
            unit_counts[unit_counts.argmax()] -= 1
        return [
            self.get_rows(order[end - count : end])
            for count, end in zip(unit_counts, unit_counts.cumsum(), strict=True)
        ]

    def partition_evenly(self, rng: np.random.Generator, count: int) -> list[Array]:
        """Divide all the rows into `count` sets, whose numbers of units differ by 1 at most."""
        return list(map(self.get_rows, np.array_split(self._shuffle_stratified(rng), count)))

    def _shuffle_stratified(self, rng: np.random.Generator) -> Array:
        """Return a permutation of the units in which every slice has the strata in proportion."""
        order = rng.permutation(len(self))
        if self.strata is None:
            return order
        order = order[np.argsort(self.strata[order], kind="stable")]
        strata, counts = self.strata[order], np.bincount(self.strata)
        rank_in_stratum = np.arange(len(self)) - (counts.cumsum() - counts)[strata]
        quantiles = (rank_in_stratum + rng.random(len(counts))[strata]) / counts[strata]
        return order[np.argsort(quantiles, kind="stable")]


def _stratify_by_rarest_class(units: Array, labels: Array) -> Array:
    """Return the frequency rank of each unit's rarest class, which spreads that class evenly."""
    classes_by_count = np.argsort(np.bincount(labels), kind="stable")
    strata = np.full(units.max() + 1, len(classes_by_count))
    np.minimum.at(strata, units, np.argsort(classes_by_count)[labels])
    return strata
