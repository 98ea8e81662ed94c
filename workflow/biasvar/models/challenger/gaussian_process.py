"""Gaussian process regression with automatic relevance determination.

The kernel is a Matérn kernel of order 3/2, with a length scale for each feature, plus a linear
kernel. The length scales and the noise maximize the marginal likelihood (Rasmussen and Williams,
"Gaussian Processes for Machine Learning", chapter 5), which needs no held-out rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg

from biasvar.arrays import Array
from biasvar.limits import CHUNK_ELEMENTS

# The prior standard deviation of a feature's log relevance, about the mean over all features.
LOG_RELEVANCE_PRIOR_SD = 2.5
MIN_NOISE = 1e-5
MIN_STAGE_STEP_SIZE = 0.3  # of the log parameters, at the start of each stage of tuning


@dataclass(frozen=True)
class TuningStage:
    """Iterations on `row_count` random rows, and on as many nearest rows in each neighborhood.

    A random sample of a large table is too sparse to tell short-range structure from noise.
    """

    row_count: int
    iteration_count: int
    neighborhood_count: int = 0


@dataclass(frozen=True, eq=False)
class Kernel:
    """A feature's `relevance` is 3 over its squared length scale. `noise` is a variance."""

    relevance: Array
    matern_variance: float
    linear_variance: float
    noise: float

    @classmethod
    def from_log_params(cls, log_params: Array) -> Self:
        """`log_params` holds the logarithm of each field in order, the relevances first."""
        matern_variance, linear_variance, noise = np.exp(log_params[-3:])
        return cls(np.exp(log_params[:-3]), matern_variance, linear_variance, noise + MIN_NOISE)

    def compute_distances(self, first: Array, second: Array) -> Array:
        """Return the Euclidean distances between rows, with each square weighted by `relevance`."""
        squares = (first * (-2 * self.relevance)) @ second.T
        squares += (first**2 @ self.relevance)[:, None]
        squares += second**2 @ self.relevance
        return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)

    def compute_covariance(self, first: Array, second: Array) -> Array:
        """Return the kernel matrix between the rows of `first` and `second`, without the noise."""
        distances = self.compute_distances(first, second)
        covariance = np.exp(-distances)
        distances += 1
        covariance *= distances
        covariance *= self.matern_variance
        covariance += (first * (self.linear_variance * self.relevance)) @ second.T
        return covariance


@dataclass(frozen=True, eq=False)
class GaussianProcess:
    """A posterior mean function."""

    kernel: Kernel
    inducing_points: Array
    coefficients: Array

    def __call__(self, X: Array) -> Array:
        predictions = [
            self.kernel.compute_covariance(X[chunk], self.inducing_points) @ self.coefficients
            for chunk in split_into_chunks(len(X), len(self.inducing_points))
        ]
        return np.vstack(predictions)


def fit_exact_process(kernel: Kernel, X: Array, y: Array, weights: Array) -> GaussianProcess:
    """Fit to a standardized `y`. A row's noise variance is inversely proportional to its weight."""
    covariance = kernel.compute_covariance(X, X)
    covariance[np.diag_indices(len(X))] += kernel.noise / weights
    return GaussianProcess(kernel, X, linalg.cho_solve(linalg.cho_factor(covariance), y))


def compute_likelihood_gradient(kernel: Kernel, X: Array, y: Array, weights: Array) -> Array:
    """Return the gradient of the log marginal likelihood with respect to the log parameters."""
    diagonal = np.diag_indices(len(X))
    distances = kernel.compute_distances(X, X)
    decay = kernel.matern_variance * np.exp(-distances)
    matern = decay * (1 + distances)
    covariance = matern + (X * (kernel.linear_variance * kernel.relevance)) @ X.T
    covariance[diagonal] += kernel.noise / weights

    factor = np.linalg.cholesky(covariance).T  # SciPy's Cholesky would hold the GIL.
    upper_inverse, _ = linalg.lapack.dpotri(factor, overwrite_c=1)
    inverse = upper_inverse + upper_inverse.T
    inverse[diagonal] /= 2
    coefficients = inverse @ y
    # Twice the gradient with respect to each entry of the covariance matrix.
    sensitivity = coefficients @ coefficients.T - y.shape[1] * inverse

    decay *= sensitivity
    matern_terms = (X * (decay @ X)).sum(axis=0) - decay.sum(axis=0) @ X**2
    linear_terms = kernel.linear_variance * kernel.relevance * (X * (sensitivity @ X)).sum(axis=0)
    doubled_gradient = [
        *(kernel.relevance * matern_terms + linear_terms),
        np.vdot(sensitivity, matern),
        linear_terms.sum(),
        kernel.noise * sensitivity.diagonal() @ (1 / weights),
    ]
    return np.array(doubled_gradient) / 2


def tune_kernel(X: Array, y: Array, weights: Array, stages: Sequence[TuningStage]) -> Kernel:
    """Maximize the posterior by Rprop: each step grows while its gradient keeps its sign.

    The rows must be in random order. A stage's blocks of rows are treated as independent.
    """
    feature_count = X.shape[1]
    log_params = np.log([*np.full(feature_count, 0.3 / feature_count), 1.0, 0.3, 0.3])
    step_sizes = np.full(len(log_params), 0.4)
    for stage in stages:
        blocks = _select_blocks(X, Kernel.from_log_params(log_params), stage)
        step_sizes = np.maximum(step_sizes, MIN_STAGE_STEP_SIZE)
        directions = np.zeros(len(log_params))
        for _ in range(stage.iteration_count):
            kernel = Kernel.from_log_params(log_params)
            gradient = np.zeros(len(log_params))
            for rows in blocks:
                gradient += compute_likelihood_gradient(kernel, X[rows], y[rows], weights[rows])
            log_relevances = log_params[:-3]
            gradient[:-3] -= (log_relevances - log_relevances.mean()) / LOG_RELEVANCE_PRIOR_SD**2
            has_flipped = gradient * directions < 0
            step_factors = np.where(has_flipped, 0.5, np.where(directions == 0, 1.0, 1.2))
            step_sizes = np.minimum(step_sizes * step_factors, 1)
            directions = np.where(has_flipped, 0, np.sign(gradient))
            log_params = np.minimum(log_params + step_sizes * directions, 4)
    return Kernel.from_log_params(log_params)


def _select_blocks(X: Array, kernel: Kernel, stage: TuningStage) -> list[Array]:
    """Return the indices of the first rows, then of the nearest rows to each of the first few."""
    blocks = [np.arange(min(len(X), stage.row_count))]
    if stage.neighborhood_count:
        distances = kernel.compute_distances(X[: stage.neighborhood_count], X)
        blocks.extend(np.argsort(distances, kind="stable")[:, : stage.row_count])
    return blocks


def split_into_chunks(row_count: int, column_count: int) -> list[slice]:
    chunk_size = max(1, CHUNK_ELEMENTS // column_count)
    return [slice(start, start + chunk_size) for start in range(0, row_count, chunk_size)]
