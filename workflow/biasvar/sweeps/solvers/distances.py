"""Squared Euclidean distances as a matrix product, for the kernel and neighbors families."""

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.batch import IndexedDataset
from biasvar.sweeps.precision import FLOAT64_EPSILON


def factorize_squared_distances(X: Array, Z: Array) -> tuple[Array, Array]:
    """Return `left` and `right` whose product is |x|^2 + |z|^2 - 2 x.z, centered on `Z`'s mean.

    `left[:, -2]` holds |x|^2.
    """
    center = np.full(len(Z), 1 / len(Z)) @ Z
    left, right = np.ones((len(X), X.shape[1] + 2)), np.ones((X.shape[1] + 2, len(Z)))
    X, Z = X - center, Z - center
    left[:, :-2], left[:, -2] = X, np.vecdot(X, X)
    right[:-2], right[-1] = -2 * Z.T, np.vecdot(Z, Z)
    return left, right


def estimate_squared_distance_error(dataset: IndexedDataset) -> float:
    """Return the rounding error of |x|^2 + |z|^2 - 2 x.z on uncentered rows of the dataset."""
    X = dataset.dense_X
    assert X is not None
    return dataset.get_or_compute(
        "squared distance error",
        lambda: 8 * FLOAT64_EPSILON * float(np.einsum("ij,ij->i", X, X).max()),
    )
