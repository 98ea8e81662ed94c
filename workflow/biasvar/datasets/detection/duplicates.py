"""Detection of duplicate rows. A duplicate of a training row makes the test error optimistic."""

from itertools import chain

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from biasvar.arrays import Array, Features
from biasvar.tables.cleaning.codes import hash_rows
from biasvar.tables.cleaning.duplicates import find_original_rows
from biasvar.tables.limits import MIN_ROWS

MAX_COLUMN_BLOCKS = 32
# With a single feature, values that occur more often than this on average repeat by chance.
MAX_MEAN_REPEATS = 3


def find_duplicate_groups(X: Features, y: ArrayLike, groups: Array | None = None) -> Array | None:
    """Return codes from 0 that are equal for duplicates, or None if no split can separate any.

    With `groups`, the codes are those groups, merged where a row of one duplicates one of another.
    """
    originals = _find_originals(X, y)
    codes = np.arange(len(originals)) if groups is None else groups
    if (codes[originals] == codes).all():
        return None
    code_count = codes.max() + 1
    edges = np.ones(len(codes)), (codes, codes[originals])
    graph = sparse.coo_array(edges, shape=(code_count, code_count))
    _, components = connected_components(graph, directed=False)
    return pd.factorize(components[codes])[0]


def find_duplicate_test_rows(X: Features, y: ArrayLike, row_count: int) -> Array:
    """Return a mask over the rows after the first `row_count`: which duplicate one of those."""
    return _find_originals(X, y)[row_count:] < row_count


def _find_originals(X: Features, y: ArrayLike) -> Array:
    """Return for each row the index of the first row that it duplicates, or else its own."""
    if sparse.issparse(X):
        X = X.tocsr()
    elif not isinstance(X, pd.DataFrame):
        X = _convert_to_matrix(X)
    row_count, feature_count = X.shape
    # A wide matrix is compared in blocks of columns. A single feature counts twice, so that its
    # repeats are duplicates if they always have the same target.
    block_width = -(-feature_count // MAX_COLUMN_BLOCKS)
    starts = [0, 0] if feature_count == 1 else range(0, feature_count, block_width)
    indexer = X.iloc if isinstance(X, pd.DataFrame) else X
    blocks = (indexer[:, start : start + block_width] for start in starts)
    originals = find_original_rows(map(hash_rows, chain(blocks, [_convert_to_matrix(y)])))
    # Rows repeat by chance if there are few distinct ones.
    min_distinct_rows = max(MIN_ROWS, row_count / MAX_MEAN_REPEATS if feature_count == 1 else 0)
    return originals if len(np.unique(originals)) >= min_distinct_rows else np.arange(row_count)


def _convert_to_matrix(values: ArrayLike) -> Array:
    array = np.asarray(values)
    return array.reshape(len(array), -1)
