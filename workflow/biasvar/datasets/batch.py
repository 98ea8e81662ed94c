"""The input of a solver: rows of data, and equally sized training sets that index them."""

import threading
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from biasvar.arrays import Array, Features
from biasvar.datasets.polars_frames import is_polars_frame
from biasvar.limits import CACHE_ELEMENTS, CHUNK_ELEMENTS

_CACHE_LOCK = threading.RLock()


@dataclass(eq=False)
class IndexedDataset:
    """The rows that training sets and test sets index, with a cache of work that they share."""

    X: Features
    # (rows, outputs) of floats or, if `classes` is set, (rows, 1) of indices into it.
    y: Array
    classes: Array | None = None
    # Used in training and in scoring.
    weights: Array | None = None
    groups: Array | None = None
    # A Polars `X` is converted to pandas, and kept here for estimators, with the same shape.
    polars_X: Features = None

    def __post_init__(self) -> None:
        if is_polars_frame(self.X):
            self.polars_X, self.X = self.X, self.X.to_pandas()
        assert self.polars_X is None or self.polars_X.shape == self.X.shape
        self._cache: dict[Hashable, Any] = {}
        self._element_counts: dict[Hashable, int] = {}

    def __len__(self) -> int:
        return len(self.y)

    def __reduce__(self) -> tuple[Any, ...]:
        # Worker processes rebuild the cache, which can be far larger than the rows.
        fields = self.X, self.y, self.classes, self.weights, self.groups, self.polars_X
        return IndexedDataset, fields

    @property
    def output_count(self) -> int:
        """The number of outputs, or of classes."""
        return self.y.shape[1] if self.classes is None else len(self.classes)

    @property
    def feature_count(self) -> int:
        """The number of stored values per row; for a sparse matrix, their average."""
        return max(1, int(self.X.size) // len(self))

    @cached_property
    def _float64_X(self) -> Array | None:
        if isinstance(self.X, pd.DataFrame):
            dtypes = self.X.dtypes
        elif isinstance(self.X, np.ndarray) and self.X.ndim == 2:
            dtypes = [self.X.dtype]
        else:
            return None
        if all(isinstance(dtype, np.dtype) and dtype.kind in "fiub" for dtype in dtypes):
            return np.ascontiguousarray(self.X, dtype=float)
        return None

    @cached_property
    def dense_X(self) -> Array | None:
        """X as a matrix of finite float64 values, or None if it is anything else."""
        matrix = self._float64_X
        return matrix if matrix is not None and np.isfinite(matrix).all() else None

    @cached_property
    def float32_X(self) -> Features:
        """X as float32, which trees use, or None if it is not numeric or overflows.

        The result is a finite CSR matrix, or a dense array that may have missing values.
        """
        with np.errstate(over="ignore"):
            if self._float64_X is not None:
                matrix = self._float64_X.astype(np.float32)
                return None if np.isinf(matrix).any() else matrix
            if hasattr(self.X, "indptr") and self.X.indices.dtype == np.intc:
                csr_matrix = self.X.astype(np.float32).tocsr()
                return csr_matrix if np.isfinite(csr_matrix.data).all() else None
        return None

    @cached_property
    def labels(self) -> Array:
        """The class labels that estimators get: `classes` if scikit-learn accepts, else indices."""
        assert self.classes is not None
        kind = pd.api.types.infer_dtype(self.classes)
        if kind in ("string", "integer", "boolean"):
            return np.array(self.classes.tolist())
        if kind == "floating" and all(label.is_integer() for label in self.classes.tolist()):
            return self.classes.astype(float)
        return np.arange(len(self.classes))

    def take_features(self, rows: Array) -> Features:
        """Return a copy of `rows` of X, in X's own type."""
        return self.X.take(rows) if hasattr(self.X, "iloc") else self.X[rows]

    def take_original_features(self, rows: Array) -> Features:
        """Return `rows` of X in the container that the user passed, for the user's own code."""
        return self.take_features(rows) if self.polars_X is None else self.polars_X[rows]

    def take_targets(self, rows: Array) -> Array:
        """Return a copy of `rows` of y, in the form that `fit` expects."""
        if self.classes is not None:
            return self.labels[self.y[rows, 0]]
        return self.y[rows, 0] if self.output_count == 1 else self.y[rows]

    def take_rows(self, rows: Array) -> Self:
        """Return a dataset of only `rows`."""
        return replace(
            self,
            X=self.take_features(rows),
            y=self.y[rows],
            weights=None if self.weights is None else self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
            polars_X=None if self.polars_X is None else self.polars_X[rows],
        )

    def get_or_compute[T](
        self, key: Hashable, compute: Callable[[], T], element_count: int = 0
    ) -> T:
        """Return `compute()`, cached under `key` for all batches on this dataset.

        Entries with an `element_count` are evicted, oldest first, above `CACHE_ELEMENTS` in total.
        """
        with _CACHE_LOCK:
            if key not in self._cache:
                if element_count:
                    self._evict_until(CACHE_ELEMENTS - element_count)
                self._cache[key] = compute()
                if element_count:
                    self._element_counts[key] = element_count
            return self._cache[key]

    def _evict_until(self, max_elements: int) -> None:
        while self._element_counts and sum(self._element_counts.values()) > max_elements:
            oldest_key = next(iter(self._element_counts))
            del self._cache[oldest_key], self._element_counts[oldest_key]


@dataclass(frozen=True, eq=False)
class Batch:
    """Fits of one shape. `train` is (fits, n) and `test` is (fits, m); both index `dataset`."""

    dataset: IndexedDataset
    train: Array
    test: Array
    seeds: Array
    replicates: Array
    # Whether each fit also predicts its own training rows.
    scores_training: bool = True
    # The rows that these and many more training sets are drawn from, if there is such a set.
    source: Array | None = None

    @classmethod
    def from_rows(
        cls,
        dataset: IndexedDataset,
        train: Sequence[Array] | Array,
        test: Sequence[Array] | Array,
        seeds: Sequence[int] | Array,
        replicates: Sequence[int] | Array,
        scores_training: bool = True,
        source: Array | None = None,
    ) -> Self:
        """Build a batch from each fit's row indices. A 1-D `test` is shared by all the fits."""
        test_rows = np.asarray(test)
        test_rows = np.broadcast_to(test_rows, (len(train), test_rows.shape[-1]))
        arrays = np.asarray(train), test_rows, np.asarray(seeds), np.asarray(replicates)
        return cls(dataset, *arrays, scores_training, source)

    def __len__(self) -> int:
        return len(self.train)

    def __getitem__(self, fits: slice | Array) -> Batch:
        arrays = self.train[fits], self.test[fits], self.seeds[fits], self.replicates[fits]
        return Batch(self.dataset, *arrays, self.scores_training, self.source)

    def split_into_chunks(self, elements_per_fit: int) -> list[Batch]:
        """Return the fits in order, in batches of at most `CHUNK_ELEMENTS`, or of one fit."""
        chunk_size = max(1, CHUNK_ELEMENTS // elements_per_fit)
        return [self[start : start + chunk_size] for start in range(0, len(self), chunk_size)]

    @cached_property
    def query_rows(self) -> Array:
        """The rows to predict: each fit's test rows, then its training rows if those are scored."""
        return np.hstack([self.test, self.train]) if self.scores_training else self.test

    def get_unique_query_rows(self, fit_index: int) -> tuple[Array, Array]:
        """Return `np.unique(query_rows[fit_index], return_inverse=True)`."""
        rows = self.query_rows[fit_index]
        if len(self.dataset) > 8 * len(rows):
            return np.unique(rows, return_inverse=True)
        # A mask is faster than sorting, unless the dataset is much larger than the query.
        is_queried = np.zeros(len(self.dataset), dtype=bool)
        is_queried[rows] = True
        return np.flatnonzero(is_queried), is_queried.cumsum()[rows] - 1
