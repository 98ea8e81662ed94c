"""Integer codes and hashes that are equal where cells or rows are equal."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from biasvar.arrays import Array, Features
from biasvar.tables.columns.column import factorize_cells


def combine_codes(first: Array, second: Array) -> Array:
    """Return codes from 0 that are equal where both arguments are. `second` may hold -1."""
    return pd.factorize(first * (second.max() + 2) + second + 1)[0]


def hash_rows(X: Features) -> Array:
    """Return a 64-bit hash of each row: the sum of its cells' hashes, times a factor per column.

    `X` is a DataFrame, a 2-D array or a CSR matrix. Hashes are comparable only within one call.
    """
    factors = _make_column_factors(X.shape[1])
    if sparse.issparse(X):
        # An explicit zero must contribute nothing, like an implicit one.
        cell_hashes = np.where(X.data == 0, 0, _hash_cells(X.data) * factors[X.indices])
        totals = np.concatenate([np.zeros(1, np.uint64), cell_hashes.cumsum(dtype=np.uint64)])
        return np.diff(totals[X.indptr])
    columns = (cells for _, cells in X.items()) if isinstance(X, pd.DataFrame) else X.T
    return _sum_cell_hashes(columns, factors, X.shape[0])


def mark_near_matches(columns: Sequence[Array]) -> Array:
    """Return the mask of the rows that equal another row in all `columns` but at most one."""
    factors = _make_column_factors(len(columns))
    row_hashes = _sum_cell_hashes(columns, factors, len(columns[0]))
    has_match = np.zeros(len(row_hashes), dtype=bool)
    for cells, factor in zip(columns, factors, strict=True):
        hashes_without_column = row_hashes - _hash_cells(cells) * factor
        has_match |= pd.Index(hashes_without_column).duplicated(keep=False)
    return has_match


def _make_column_factors(column_count: int) -> Array:
    """Return fixed odd multipliers, which are invertible modulo 2**64."""
    return np.random.default_rng(0).integers(2**63, size=column_count, dtype=np.uint64) * 2 + 1


def _sum_cell_hashes(columns: Iterable[Array | pd.Series], factors: Array, row_count: int) -> Array:
    row_hashes = np.zeros(row_count, dtype=np.uint64)
    for cells, factor in zip(columns, factors, strict=True):
        row_hashes += _hash_cells(cells) * factor
    return row_hashes


def _hash_cells(cells: Array | pd.Series) -> Array:
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind == "f":
        # All NaNs get one bit pattern, and adding zero turns -0.0 into 0.0.
        return pd.util.hash_array(np.where(np.isnan(cells), np.nan, cells + 0.0))
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biu":
        return pd.util.hash_array(np.asarray(cells))
    return pd.util.hash_array(factorize_cells(pd.Series(cells))[0])
