"""A table's rows in time order, for splits that never separate the rows of one time step."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from biasvar.arrays import Array

MIN_TIME_STEPS = 8
# Training sets are drawn in MAX_BLOCKS blocks, or in fewer if a block would be shorter than
# MIN_BLOCK_TO_GAP_RATIO gaps.
MAX_BLOCKS = 12
MIN_BLOCKS = 4
MIN_BLOCK_TO_GAP_RATIO = 4


@dataclass(frozen=True, eq=False)
class Timeline:
    """Time steps are numbered from 0, and step t holds `rows[starts[t]:starts[t + 1]]`."""

    rows: Array
    starts: Array

    @classmethod
    def from_times(cls, times: Array, rows: Array) -> Self:
        """Order `rows` by `times`, which has a value for each row of the table."""
        rows = np.sort(rows)
        rows = rows[np.argsort(times[rows], kind="stable")]
        _, starts = np.unique(times[rows], return_index=True)
        return cls(rows, np.append(starts, len(rows)))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def sizes(self) -> Array:
        """The row count of each step."""
        return np.diff(self.starts)

    def get_rows_between(self, start: int, end: int) -> Array:
        """Return the rows of the steps from `start` up to, but excluding, `end`."""
        return self.rows[self.starts[start] : self.starts[end]]

    def compute_block_edges(self, start: int, end: int, block_count: int) -> list[int]:
        """Divide a range of steps into blocks of similar row counts, each of one step or more."""
        edges = [start]
        for remaining_blocks in range(min(block_count, end - start), 1, -1):
            offset = self.starts[edges[-1]]
            edge = self.find_nearest_step(offset + (self.starts[end] - offset) / remaining_blocks)
            edges.append(int(np.clip(edge, edges[-1] + 1, end - remaining_blocks + 1)))
        return [*edges, end]

    def find_nearest_step(self, row_count: float) -> int:
        """Return the step that about `row_count` rows precede."""
        return int(np.abs(self.starts - row_count).argmin())

    def get_latest_steps(self, end: int, row_count: int, min_steps: int) -> Array:
        """Return the last steps before `end` that hold `row_count` rows, or all if too few do."""
        start = np.searchsorted(self.starts, self.starts[end] - row_count, side="right") - 1
        return np.arange(max(0, min(start, end - min_steps)), end)

    def partition_rows(
        self, steps: Array, sizes: Sequence[int], gap: int, rng: np.random.Generator
    ) -> list[Array]:
        """Draw sets of `sizes` rows that share no step, from random blocks of `steps`.

        Each is in time order. Adjacent rows are correlated, so sets that alternated row by row
        would understate the variance.
        """
        block_length = compute_block_length(len(steps), gap)
        blocks = (np.arange(len(steps)) + rng.integers(block_length)) // block_length
        available = steps[np.argsort(rng.permutation(blocks[-1] + 1)[blocks], kind="stable")]
        row_sets = []
        for index, size in enumerate(sizes):
            needed_count = int(np.searchsorted(self.sizes[available].cumsum(), size)) + 1
            reserved_count = len(sizes) - index - 1  # one step for each later set
            step_count = max(1, min(needed_count, len(available) - reserved_count))
            row_sets.append(self.sample_rows(available[:step_count], size, rng))
            available = available[step_count:]
        return row_sets

    def sample_rows(self, steps: Array, max_rows: int, rng: np.random.Generator) -> Array:
        """Return the rows of `steps` in time order, subsampled at random to `max_rows`."""
        steps = np.sort(steps)
        sizes = self.sizes[steps]
        indices = np.repeat(self.starts[steps] - (sizes.cumsum() - sizes), sizes)
        indices += np.arange(len(indices))
        if len(indices) > max_rows:
            indices = np.sort(rng.choice(indices, max_rows, replace=False))
        return self.rows[indices]


def compute_block_length(step_count: int, gap: int) -> int:
    """Return the number of consecutive steps that a training set takes at a time."""
    length_for_gap = min(MIN_BLOCK_TO_GAP_RATIO * gap, step_count // MIN_BLOCKS)
    return max(1, step_count // MAX_BLOCKS, length_for_gap)
