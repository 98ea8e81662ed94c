"""Random samples of a table's rows. The seed is fixed, so a size always gives the same rows."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from biasvar.arrays import Array
from biasvar.tables.clean_table import CleanTable
from biasvar.tables.limits import MIN_ROWS_PER_CLASS


def draw_sample_rows(
    row_count: int, size: int, groups: ArrayLike | None = None, labels: ArrayLike | None = None
) -> Array:
    """Return the sorted indices of `size` or slightly more rows. `size` must be below `row_count`.

    Groups are sampled whole, and each class in `labels` keeps at least `MIN_ROWS_PER_CLASS` rows.
    """
    group_codes = np.arange(row_count) if groups is None else _encode_values(groups)
    ranks = pd.Series(np.random.default_rng(0).permutation(group_codes.max() + 1)[group_codes])
    is_sampled = ranks <= np.partition(ranks, size - 1)[size - 1]
    if labels is not None:
        ranks_in_class = ranks.groupby(_encode_values(labels)).rank(method="first")
        is_sampled |= ranks.isin(ranks[ranks_in_class <= MIN_ROWS_PER_CLASS])
    return np.flatnonzero(is_sampled)


def _encode_values(values: ArrayLike) -> Array:
    """Return codes from 0, in order of appearance, for a single column of `values`."""
    return pd.factorize(pd.DataFrame(values).iloc[:, 0], use_na_sentinel=False)[0]


def get_class_labels(table: CleanTable) -> pd.Series | None:
    """Return the target if it is one column of class labels."""
    return table.y if table.task == "classification" and isinstance(table.y, pd.Series) else None


def sample_table(table: CleanTable, size: int | None) -> CleanTable:
    """Return about `size` rows. If that drops any, the notes gain "rows_before_sample"."""
    row_count = len(table.X)
    if size is None or size >= row_count:
        return table
    rows = draw_sample_rows(row_count, size, table.groups, get_class_labels(table))
    if len(rows) == row_count:
        return table
    reason = f"not in the random sample of {size:,} rows"
    dropped_rows = {"reason": reason, "count": row_count - len(rows), "lines": []}
    notes = table.notes | {
        "rows_kept": len(rows),
        "rows_before_sample": row_count,
        "rows_left_out": [*table.notes["rows_left_out"], dropped_rows],
    }
    return replace(table.take(rows), notes=notes)
