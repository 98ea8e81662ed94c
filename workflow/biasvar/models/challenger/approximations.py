"""Approximations of a Gaussian process whose cost is linear in the number of rows."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from biasvar.arrays import Array
from biasvar.models.challenger.gaussian_process import GaussianProcess, Kernel, split_into_chunks


@dataclass(frozen=True, eq=False)
class Partition:
    """A complete binary tree of hyperplanes. Node i has the children 2i + 1 and 2i + 2."""

    normals: Array
    offsets: Array

    def find_blocks(self, X: Array) -> Array:
        """Return the index of each row's leaf."""
        nodes = np.zeros(len(X), dtype=int)
        for _ in range(len(self.offsets).bit_length()):
            is_right = np.einsum("ij,ij->i", X, self.normals[nodes]) > self.offsets[nodes]
            nodes = 2 * nodes + 1 + is_right
        return nodes - len(self.offsets)


@dataclass(frozen=True, eq=False)
class BlockProcess:
    """A posterior mean with, in each block, a term for the inducing points and one for its rows."""

    partition: Partition
    terms_by_block: list[tuple[GaussianProcess, GaussianProcess]]

    def __call__(self, X: Array) -> Array:
        blocks = self.partition.find_blocks(X)
        predictions = np.empty((len(X), self.terms_by_block[0][0].coefficients.shape[1]))
        for block in np.unique(blocks):
            rows = np.flatnonzero(blocks == block)
            predictions[rows] = sum(term(X[rows]) for term in self.terms_by_block[block])
        return predictions


def fit_subset_of_regressors(
    kernel: Kernel, X: Array, y: Array, weights: Array, points: Array
) -> GaussianProcess:
    """Fit a combination of the kernel functions at the inducing `points`."""
    gram = kernel.noise * kernel.compute_covariance(points, points)
    moments = np.zeros((len(points), y.shape[1]))
    for chunk in split_into_chunks(len(X), len(points)):
        root_weights = np.sqrt(weights[chunk])[:, None]
        features = kernel.compute_covariance(X[chunk], points) * root_weights
        gram += features.T @ features
        moments += features.T @ (y[chunk] * root_weights)
    gram[np.diag_indices(len(points))] += 1e-13 * gram.trace()  # Inducing points may coincide.
    return GaussianProcess(kernel, points, linalg.cho_solve(linalg.cho_factor(gram), moments))


def fit_block_process(
    kernel: Kernel, X: Array, y: Array, weights: Array, points: Array, max_block_rows: int
) -> BlockProcess:
    """Keep the exact covariance within blocks of nearby rows, and that through `points` between.

    This is the partially independent conditional approximation (Snelson and Ghahramani, "Local and
    Global Sparse Gaussian Process Approximations"). Its resolution grows with the rows.
    """
    partition, blocks = _partition_rows(X, kernel.relevance, max_block_rows)
    point_covariance = kernel.compute_covariance(points, points)
    jitter = 1e-10 * point_covariance.trace()  # Rows may coincide.
    point_covariance[np.diag_indices(len(points))] += jitter
    point_factor = np.linalg.cholesky(point_covariance)

    precision, moments = np.eye(len(points)), np.zeros((len(points), y.shape[1]))
    whitened_blocks = []
    for rows in blocks:
        features = _solve_lower(point_factor, kernel.compute_covariance(X[rows], points).T).T
        covariance = kernel.compute_covariance(X[rows], X[rows]) - features @ features.T
        covariance[np.diag_indices(len(rows))] += kernel.noise / weights[rows] + jitter
        factor = np.linalg.cholesky(covariance)
        features, targets = _solve_lower(factor, features), _solve_lower(factor, y[rows])
        precision += features.T @ features
        moments += features.T @ targets
        whitened_blocks.append((factor, features, targets))
    shared_coefficients = linalg.cho_solve(linalg.cho_factor(precision), moments)

    terms_by_block = []
    for rows, (factor, features, targets) in zip(blocks, whitened_blocks, strict=True):
        residuals = targets - features @ shared_coefficients
        coefficients = shared_coefficients - features.T @ residuals
        global_term = GaussianProcess(kernel, points, _solve_lower(point_factor, coefficients, "T"))
        local_term = GaussianProcess(kernel, X[rows], _solve_lower(factor, residuals, "T"))
        terms_by_block.append((global_term, local_term))
    return BlockProcess(partition, terms_by_block)


def _partition_rows(
    X: Array, relevance: Array, max_block_rows: int
) -> tuple[Partition, list[Array]]:
    """Halve the rows recursively along their first principal component in the kernel's metric."""
    scales = np.sqrt(relevance)
    blocks = [np.arange(len(X))]
    normals, offsets = [], []
    while max(map(len, blocks)) > max_block_rows:
        halves = []
        for rows in blocks:
            scaled = (X[rows] - X[rows].mean(axis=0)) * scales
            normal = np.linalg.eigh(scaled.T @ scaled).eigenvectors[:, -1] * scales
            projections = X[rows] @ normal
            order, middle = np.argsort(projections, kind="stable"), len(rows) // 2
            normals.append(normal)
            # The margin keeps rounding from deciding the side of rows that tie at the median.
            offsets.append(projections[order[middle - 1 : middle + 1]].mean() + 1e-9)
            halves += [rows[order[:middle]], rows[order[middle:]]]
        blocks = halves
    return Partition(np.array(normals), np.array(offsets)), blocks


def _solve_lower(factor: Array, values: Array, trans: str = "N") -> Array:
    return linalg.solve_triangular(factor, values, trans, lower=True, check_finite=False)
