"""Batched L2-penalized likelihoods, for logistic regression and generalized linear models."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.batch import Batch
from biasvar.sweeps import precision
from biasvar.sweeps.request import PredictionRequest
from biasvar.sweeps.solvers.linear import lbfgs

# (scores, targets) -> (losses, derivatives with respect to the scores), and may overwrite `scores`.
# The shapes are (fits, problems, width, n_train), (fits, 1, width, n_train) and, for the losses,
# (fits, problems, n_train).
PointwiseLoss = Callable[[Array, Array], tuple[Array, Array]]

SCORE_CHUNK_SIZE = 40_000  # fits in the CPU cache
COEFFICIENT_CHUNK_SIZE = 200_000  # L-BFGS stores twenty vectors for each problem


def can_solve(request: PredictionRequest, batch: Batch) -> bool:
    dataset = batch.dataset
    if dataset.dense_X is None:
        return False
    coefficient_count = request.grid_size * dataset.dense_X.shape[1] * dataset.output_count
    return (
        request.estimator.solver in ("lbfgs", "auto")
        and coefficient_count <= 10 * COEFFICIENT_CHUNK_SIZE
        # In single precision, rounding decides where the estimator's solver stops.
        and not precision.is_single_precision(dataset)
        and precision.is_well_scaled(batch)
    )


def estimate_seconds(request: PredictionRequest, row_count: float, feature_count: float) -> float:
    return 5e-4 + request.grid_size * row_count * (3e-7 + 5e-9 * feature_count)


def make_design_matrices(batch: Batch, rows: Array, fit_intercept: bool) -> Array:
    """Return the features of `rows` with a last column of ones, or of zeros without intercept."""
    X = batch.dataset.dense_X
    assert X is not None
    matrices = np.full((*rows.shape, X.shape[1] + 1), float(fit_intercept))
    matrices[..., :-1] = X.take(rows, axis=0)
    return matrices


def get_training_weights(batch: Batch) -> Array:
    """Return a new array of row weights, of shape (fits, n_train)."""
    weights = batch.dataset.weights
    return np.ones(batch.train.shape) if weights is None else weights[batch.train].astype(float)


def compute_linear_scores(batch: Batch, coefficients: Array) -> Array:
    """Return the linear predictor at the query rows, as (fits, rows, grid size, width)."""
    fit_count, grid_size, width, dimension = coefficients.shape
    X = make_design_matrices(batch, batch.query_rows, True)
    scores = X @ coefficients.reshape(fit_count, -1, dimension).swapaxes(1, 2)
    return scores.reshape(fit_count, -1, grid_size, width)


@dataclass(frozen=True, eq=False)
class PenalizedLikelihood:
    """The weighted mean loss plus penalty / 2 * |coefficients|^2, for each fit and grid point.

    `X` has shape (fits, n_train, features + 1), `targets` (fits, width, n_train) and `penalties`
    (fits, grid size). `weights` has shape (fits, n_train), and sums to 1 for each fit.
    """

    pointwise_loss: PointwiseLoss
    X: Array
    targets: Array
    weights: Array
    penalties: Array

    def minimize(self, initial_intercepts: Array, tol: float, max_iter: int) -> tuple[Array, Array]:
        """Return coefficients of (fits, grid size, width, features + 1), and which converged."""
        (fit_count, grid_size), width = self.penalties.shape, self.targets.shape[1]
        coefficients = np.zeros((fit_count, grid_size, width, self.X.shape[2]))
        coefficients[..., -1] = initial_intercepts[:, None, None]
        flat_view = coefficients.reshape(fit_count * grid_size, -1)
        converged = np.empty(len(flat_view), dtype=bool)
        X_transposed = np.ascontiguousarray(self.X.swapaxes(1, 2))
        X_weighted = self.X * self.weights[..., None]
        chunk_size = max(1, COEFFICIENT_CHUNK_SIZE // flat_view.shape[1])
        for start in range(0, len(flat_view), chunk_size):
            objective = partial(self._evaluate, X_transposed, X_weighted, start)
            chunk = slice(start, start + chunk_size)
            flat_view[chunk], converged[chunk] = lbfgs.minimize(
                objective, flat_view[chunk], tol, max_iter
            )
        return coefficients, converged.reshape(fit_count, grid_size)

    def _evaluate(
        self, X_transposed: Array, X_weighted: Array, offset: int, problems: Array, x: Array
    ) -> tuple[Array, Array]:
        """Return the values and gradients of the problems at `offset + problems`.

        The active problems of each fit are packed side by side, so that one product scores them.
        """
        problems = problems + offset
        (width, n_train), dimension = self.targets.shape[1:], X_transposed.shape[1]
        fit_indices, first_indices, counts = np.unique(
            problems // self.penalties.shape[1], return_index=True, return_counts=True
        )
        slots = (
            np.repeat(np.arange(len(fit_indices)), counts),
            np.arange(len(x)) - first_indices.repeat(counts),
        )
        packed = np.zeros((len(fit_indices), counts.max(), width, dimension))
        packed[slots] = x.reshape(len(x), width, -1)
        values, gradients = np.empty(packed.shape[:2]), np.empty_like(packed)
        elements_per_fit = n_train * max(packed.shape[1] * width, dimension // 2)
        chunk_size = max(1, SCORE_CHUNK_SIZE // elements_per_fit)
        for start in range(0, len(fit_indices), chunk_size):
            chunk = slice(start, start + chunk_size)
            fits = _convert_to_slice(fit_indices[chunk])
            coefficients = packed[chunk, : counts[chunk].max()]
            fit_count, slot_count = coefficients.shape[:2]
            scores = coefficients.reshape(fit_count, slot_count * width, -1) @ X_transposed[fits]
            losses, derivatives = self.pointwise_loss(
                scores.reshape(fit_count, slot_count, width, n_train), self.targets[fits, None]
            )
            values[chunk, :slot_count] = (losses @ self.weights[fits, :, None])[..., 0]
            loss_gradients = derivatives.reshape(scores.shape) @ X_weighted[fits]
            gradients[chunk, :slot_count] = loss_gradients.reshape(coefficients.shape)
        penalty_gradients = x * self.penalties.ravel()[problems, None]
        penalty_gradients.reshape(len(x), width, -1)[..., -1] = 0  # the intercept is unpenalized
        return (
            values[slots] + np.vecdot(penalty_gradients, x) / 2,
            gradients[slots].reshape(x.shape) + penalty_gradients,
        )


def _convert_to_slice(indices: Array) -> slice | Array:
    """Return ascending `indices` as a slice if they are consecutive, which avoids a copy."""
    if indices[-1] - indices[0] < len(indices):
        return slice(indices[0], indices[-1] + 1)
    return indices
