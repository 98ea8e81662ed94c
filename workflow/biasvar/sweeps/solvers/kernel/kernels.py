"""Kernel matrices, and predictions from dual coefficients."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.batch import Batch, IndexedDataset
from biasvar.limits import CACHE_ELEMENTS
from biasvar.sweeps.solvers.distances import (
    estimate_squared_distance_error,
    factorize_squared_distances,
)

KERNEL_CHUNK_SIZE = 65_536  # fits in the CPU cache
# Precomputing a table's kernel saves time if each training set holds this fraction of its rows.
MIN_PRECOMPUTE_FRACTION = 0.3


@dataclass(frozen=True)
class Kernel:
    """A kernel function, with the names and parameters of `sklearn.metrics.pairwise_kernels`."""

    name: str
    gamma: float | None
    degree: float
    coef0: float

    def compute_matrix(self, X: Array, Z: Array) -> Array:
        return self._make_chunk_function(X, Z)(slice(None))

    def estimate_error(self, dataset: IndexedDataset) -> float:
        """Return the error of the estimator's own kernel, beyond the rounding of its values."""
        if self.name != "rbf":
            return 0.0
        return self._get_rbf_gamma(dataset.X) * estimate_squared_distance_error(dataset)

    def predict(self, X: Array, X_support: Array, coefficients: Array) -> Array:
        """Return K(X, X_support) @ coefficients, computed in chunks of rows."""
        chunk_size = max(64, KERNEL_CHUNK_SIZE // len(X_support))
        compute_chunk = self._make_chunk_function(X, X_support)
        chunks = [slice(start, start + chunk_size) for start in range(0, len(X), chunk_size)]
        return np.concatenate([compute_chunk(chunk) @ coefficients for chunk in chunks])

    def _make_chunk_function(self, X: Array, Z: Array) -> Callable[[slice], Array]:
        """Return a function from a slice of `X`'s rows to their kernel with all of `Z`."""
        if self.name != "rbf":
            from sklearn.metrics import pairwise_kernels

            options = {"gamma": self.gamma, "degree": self.degree, "coef0": self.coef0}
            return lambda chunk: pairwise_kernels(
                X[chunk], Z, self.name, filter_params=True, **options
            )
        left, right = factorize_squared_distances(X, Z)
        right *= -self._get_rbf_gamma(X)

        def compute_rbf_chunk(chunk: slice) -> Array:
            exponents = left[chunk] @ right
            return np.exp(exponents, out=exponents)

        return compute_rbf_chunk

    def _get_rbf_gamma(self, X: Array) -> float:
        return 1 / X.shape[1] if self.gamma is None else self.gamma


@dataclass(frozen=True, eq=False)
class OnDemandKernel:
    """A kernel between rows of `X`, given by index and computed on each call."""

    kernel: Kernel
    X: Array

    def compute_gram(self, support: Array) -> Array:
        return self.kernel.compute_matrix(self.X[support], self.X[support])

    def predict(self, rows: Array, support: Array, coefficients: Array) -> Array:
        return self.kernel.predict(self.X[rows], self.X[support], coefficients)


@dataclass(frozen=True, eq=False)
class PrecomputedKernel:
    """The same interface on `matrix`, the kernel between all rows and the sorted `source` rows."""

    matrix: Array
    source: Array

    def compute_gram(self, support: Array) -> Array:
        return self.matrix.take(support, axis=0).take(self.source.searchsorted(support), axis=1)

    def predict(self, rows: Array, support: Array, coefficients: Array) -> Array:
        # Multiplying by zeros for the other rows is faster than selecting the support columns.
        padded = np.zeros((len(self.source), coefficients.shape[1]))
        padded[self.source.searchsorted(support)] = coefficients
        return (self.matrix @ padded)[rows]


def bind_kernel(batch: Batch, kernel: Kernel) -> OnDemandKernel | PrecomputedKernel:
    """Return `kernel` on the batch's dataset, precomputed if that is faster and fits the cache."""
    dataset, source, X = batch.dataset, batch.source, batch.dataset.dense_X
    assert X is not None
    on_demand = OnDemandKernel(kernel, X)
    if source is None or batch.train.shape[1] < MIN_PRECOMPUTE_FRACTION * len(source):
        return on_demand
    element_count = len(dataset) * len(source)
    if element_count > CACHE_ELEMENTS // 4:
        return on_demand

    def precompute_kernel() -> PrecomputedKernel | None:
        sorted_source = np.sort(source)
        matrix = kernel.compute_matrix(X, X[sorted_source])
        return PrecomputedKernel(matrix, sorted_source) if np.isfinite(matrix).all() else None

    key = (kernel, hash(source.tobytes()))
    return dataset.get_or_compute(key, precompute_kernel, element_count) or on_demand
