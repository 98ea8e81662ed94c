"""`PolynomialRegression` at all degrees, from one batched factorization."""

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.batch import Batch
from biasvar.models.legendre import (
    fit_nested_polynomials,
    make_legendre_basis,
    solve_nested_by_cholesky,
)
from biasvar.sweeps.known_parameters import KnownParameters
from biasvar.sweeps.request import PredictionRequest, are_integers
from biasvar.sweeps.solvers.linear.centering import BatchMatrices

SWEPT_PARAMETERS = {"biasvar.models.polynomial.PolynomialRegression": ("degree",)}
KNOWN_PARAMETERS = KnownParameters("degree")
PREFERS_LARGE_BATCHES = True
MIN_ELEMENTS_FOR_THREADS = 3_000

# Within these limits, all the training sets of a table share one Legendre basis.
MIN_SHARED_BASIS_ROWS = 1_000
MAX_SHARED_BASIS_DEGREE = 30


def can_solve(request: PredictionRequest, batch: Batch) -> bool:
    X = batch.dataset.dense_X
    return are_integers(request.swept_values, 0) and X is not None and X.shape[1] == 1


def estimate_seconds(request: PredictionRequest, row_count: float, feature_count: float) -> float:
    return 1e-4 + 1e-9 * row_count * min(row_count, max(request.swept_values) + 1) ** 2


def predict(request: PredictionRequest, batch: Batch) -> Array:
    degrees = np.array(request.swept_values)
    basis_elements = (batch.train.shape[1] + batch.query_rows.shape[1]) * (degrees.max() + 1)
    parts = []
    for chunk in batch.split_into_chunks(basis_elements // 2):
        predictions = _predict_with_shared_basis(chunk, degrees)
        if predictions is None:
            predictions = _predict_with_separate_bases(chunk, degrees)
        parts.append(predictions)
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _predict_with_separate_bases(batch: Batch, degrees: Array) -> Array:
    assert batch.dataset.dense_X is not None
    x, y = batch.dataset.dense_X[:, 0], batch.dataset.y
    polynomials = fit_nested_polynomials(x[batch.train], y[batch.train], degrees.max())
    return polynomials.predict(x[batch.query_rows], degrees)


def _predict_with_shared_basis(batch: Batch, degrees: Array) -> Array | None:
    """Return None outside the limits, or if the shared basis is ill-conditioned."""
    dataset, source, max_degree = batch.dataset, batch.source, int(degrees.max())
    if source is None:
        return None
    if batch.train.shape[1] < MIN_SHARED_BASIS_ROWS or max_degree > MAX_SHARED_BASIS_DEGREE:
        return None
    assert dataset.dense_X is not None
    x = dataset.dense_X[:, 0]
    low, high = x[source].min(), x[source].max()
    basis = dataset.get_or_compute(
        ("Legendre basis", max_degree, low, high),
        lambda: make_legendre_basis((x - (low + high) / 2) / ((high - low) / 2 or 1), max_degree),
        len(x) * (max_degree + 1),
    )
    matrices = BatchMatrices.from_batch(batch, basis)
    coefficients = solve_nested_by_cholesky(matrices.train, dataset.y[batch.train])
    if coefficients is None:
        return None
    coefficients = coefficients[:, :, degrees].reshape(len(batch), max_degree + 1, -1)
    predictions = matrices.multiply(coefficients)
    return predictions.reshape(*predictions.shape[:2], len(degrees), -1)
