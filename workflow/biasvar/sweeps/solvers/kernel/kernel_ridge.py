"""Kernel ridge at all penalties, from one factorization per training set.

With K = Q T Q' and T tridiagonal, the coefficients at penalty a are Q (T + a I)^-1 Q' y. That is
the first stage of an eigendecomposition, and takes a quarter of its time. A row that is drawn twice
is used once, with twice the weight.
"""

import numpy as np
from scipy.linalg import lapack

from biasvar.arrays import Array
from biasvar.datasets.batch import Batch
from biasvar.sweeps import precision
from biasvar.sweeps.known_parameters import KnownParameters
from biasvar.sweeps.plan import PartialPredictions
from biasvar.sweeps.request import PredictionRequest, are_valid_penalties
from biasvar.sweeps.solvers.kernel.kernels import Kernel, bind_kernel

SWEPT_PARAMETERS = {"sklearn.kernel_ridge.KernelRidge": ("alpha",)}
KNOWN_PARAMETERS = KnownParameters("alpha coef0 degree gamma kernel kernel_params")
CAPABILITIES = ("weights",)

SUPPORTED_KERNELS = ("rbf", "linear", "poly", "polynomial", "laplacian", "cosine", "sigmoid")
# For fewer penalties, one Cholesky factorization each is faster.
MIN_TRIDIAGONAL_PENALTIES = 6


def can_solve(request: PredictionRequest, batch: Batch) -> bool:
    return (
        batch.dataset.dense_X is not None
        and are_valid_penalties(request.swept_values)
        and request.estimator.kernel in SUPPORTED_KERNELS
        and precision.is_well_scaled(batch)
    )


def estimate_seconds(request: PredictionRequest, row_count: float, feature_count: float) -> float:
    factorization_count = min(request.grid_size, MIN_TRIDIAGONAL_PENALTIES)
    seconds_per_element = 4e-9 + 1e-10 * feature_count + 1e-11 * row_count * factorization_count
    return 5e-4 + row_count**2 * seconds_per_element


def predict(request: PredictionRequest, batch: Batch) -> PartialPredictions:
    estimator, dataset = request.estimator, batch.dataset
    kernel = Kernel(estimator.kernel, estimator.gamma, estimator.degree, estimator.coef0)
    dataset_kernel = bind_kernel(batch, kernel)
    values = np.array(request.swept_values, dtype=float)
    penalties, penalty_indices = np.unique(values, return_inverse=True)
    predictions = request.allocate_predictions(batch)
    valid_mask = np.empty((len(batch), request.grid_size), dtype=bool)
    epsilon, tolerance = precision.get_epsilon(dataset), precision.get_relative_tolerance(dataset)
    for fit_index in range(len(batch)):
        support, counts = np.unique(batch.train[fit_index], return_counts=True)
        weights = counts if dataset.weights is None else counts * dataset.weights[support]
        root_weights, gram = np.sqrt(weights)[:, None], dataset_kernel.compute_gram(support)
        kernel_error = kernel.estimate_error(dataset) + epsilon * np.abs(gram.diagonal()).max()
        gram *= root_weights
        gram *= root_weights.T
        y = root_weights * dataset.y[support]
        if min(len(penalties), len(gram)) >= MIN_TRIDIAGONAL_PENALTIES:
            coefficients, is_solved = _solve_by_tridiagonalization(gram, y, penalties)
        else:
            coefficients, is_solved = _solve_by_cholesky(gram, y, penalties)
        is_solved &= penalties * tolerance > kernel_error * np.linalg.norm(weights)
        rows, inverse = batch.get_unique_query_rows(fit_index)
        outputs = dataset_kernel.predict(rows, support, root_weights * coefficients)
        outputs = outputs.reshape(len(rows), len(penalties), -1)
        predictions[fit_index] = outputs[:, penalty_indices][inverse]
        valid_mask[fit_index] = is_solved[penalty_indices]
    return PartialPredictions(predictions, valid_mask)


def _solve_by_cholesky(gram: Array, y: Array, penalties: Array) -> tuple[Array, Array]:
    """Return coefficients of (rows, penalties * outputs), and which systems are definite."""
    results = []
    for penalty in penalties:
        system = gram.copy()
        system.flat[:: len(gram) + 1] += penalty
        results.append(lapack.dposv(system.T, y, lower=True, overwrite_a=True)[-2:])
    return _stack_solutions(results)


def _solve_by_tridiagonalization(gram: Array, y: Array, penalties: Array) -> tuple[Array, Array]:
    """Return the results of `_solve_by_cholesky`, and overwrite `gram`."""
    workspace_size = len(gram) * (8 if len(gram) < 1000 else 32)  # sets LAPACK's block size
    packed, diagonal, off_diagonal, tau, _ = lapack.dsytrd(
        gram.T, True, workspace_size, overwrite_a=True
    )
    reflectors = np.asfortranarray(packed[1:, :-1])

    def multiply_by_q(matrix: Array, transpose_flag: str) -> Array:
        # For a few columns, the blocked algorithm's setup takes longer than the product.
        column_count = matrix.shape[1]
        workspace_size = column_count if column_count < 32 else 64 * (column_count + 65)
        tail = lapack.dormqr("L", transpose_flag, reflectors, tau, matrix[1:], workspace_size)[0]
        return np.vstack([matrix[:1], tail])

    right_side = multiply_by_q(y, "T")
    solutions, is_solved = _stack_solutions(
        [lapack.dptsv(diagonal + penalty, off_diagonal, right_side)[-2:] for penalty in penalties]
    )
    return multiply_by_q(solutions, "N"), is_solved


def _stack_solutions(results: list[tuple[Array, int]]) -> tuple[Array, Array]:
    solutions, status_codes = zip(*results, strict=True)
    return np.hstack(solutions), np.equal(status_codes, 0)
