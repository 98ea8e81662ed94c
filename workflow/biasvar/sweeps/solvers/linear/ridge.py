"""Ridge at all penalties, and least squares, from one factorization per training set.

With X = U diag(s) V', the coefficients at penalty a are V diag(s / (s^2 + a)) U' y. The fastest
source of these factors is the eigendecomposition of X'X, or of XX' if that is smaller. It squares
the condition number, so ill-conditioned training sets use an SVD, and the worst are refitted.
"""

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.batch import Batch
from biasvar.models.prediction import OutputKind
from biasvar.sweeps import precision
from biasvar.sweeps.known_parameters import KnownParameters
from biasvar.sweeps.plan import PartialPredictions
from biasvar.sweeps.request import PredictionRequest, are_valid_penalties
from biasvar.sweeps.solvers.linear.centering import LeastSquaresBatch

SWEPT_PARAMETERS = {
    "sklearn.linear_model.Ridge": ("alpha",),
    "sklearn.linear_model.RidgeClassifier": ("alpha",),
    "sklearn.linear_model.LinearRegression": (),
}
KNOWN_PARAMETERS = KnownParameters(
    "alpha copy_X fit_intercept max_iter n_jobs random_state solver tol",
    at_default="class_weight positive",
)
OUTPUTS = ("value", "label", "margin")
CAPABILITIES = ("weights",)
PREFERS_LARGE_BATCHES = True
MIN_ELEMENTS_FOR_THREADS = 2_000

# The least reciprocal condition number, (s_min^2 + a) / s_max^2, that leaves about nine digits.
MIN_RCOND_EIGH = 1e-7
MIN_RCOND_SVD = 1e-14
# XX' is singular once X is centered. The estimator solves with it too, and is no more accurate.
MIN_RCOND_WIDE = 1e-9
# The same for four digits from the estimator's own SVD in single precision.
MIN_RCOND_SINGLE_PRECISION = 1e-5
# Above this matrix dimension per penalty, separate Cholesky factorizations are faster.
MAX_DIMENSION_PER_PENALTY = 48


def can_solve(request: PredictionRequest, batch: Batch) -> bool:
    X = batch.dataset.dense_X
    if X is None or not precision.is_well_scaled(batch):
        return False
    if not request.swept_parameter:  # LinearRegression
        return True
    return (
        are_valid_penalties(request.swept_values)
        and request.estimator.solver in ("auto", "cholesky", "svd")
        and min(batch.train.shape[1], X.shape[1]) <= MAX_DIMENSION_PER_PENALTY * request.grid_size
    )


def estimate_seconds(request: PredictionRequest, row_count: float, feature_count: float) -> float:
    rank = min(row_count, feature_count)
    product_seconds = 2e-10 * row_count * feature_count * (rank + request.grid_size + 30)
    return 1e-4 + product_seconds + 5e-10 * rank**3


def predict(request: PredictionRequest, batch: Batch) -> PartialPredictions:
    estimator, dataset = request.estimator, batch.dataset
    y = dataset.y.take(batch.train, axis=0)
    if request.output != "value":
        positive_classes = 1 if dataset.output_count == 2 else np.arange(dataset.output_count)
        y = np.where(y == positive_classes, 1.0, -1.0)
    problems = LeastSquaresBatch.from_batch(batch, y, estimator.fit_intercept)
    basis, coefficients, valid_mask = _solve(request, batch, problems)

    _, feature_count, direction_count = basis.shape
    if min(feature_count, request.grid_size * y.shape[2]) > direction_count:
        predictions = problems.predict(coefficients, basis)
    else:
        expanded = basis @ coefficients.reshape(*coefficients.shape[:2], -1)
        predictions = problems.predict(
            expanded.reshape(*expanded.shape[:2], *coefficients.shape[2:])
        )
    if request.output == "value":
        return PartialPredictions(predictions, valid_mask)
    return _convert_scores(predictions, valid_mask, y > 0, request.output)


def _solve(
    request: PredictionRequest, batch: Batch, problems: LeastSquaresBatch
) -> tuple[Array, Array, Array]:
    """Return a basis, the coefficients in it, and which fits and penalties are accurate.

    The shapes are (fits, features, directions), (fits, directions, penalties, outputs) and
    (fits, penalties).
    """
    is_ridge = bool(request.swept_parameter)
    penalties = np.array(request.swept_values if is_ridge else [0] * request.grid_size)
    # LinearRegression drops the directions whose singular value is below tol * s_max.
    cutoff = 0.0 if is_ridge else request.estimator.tol
    is_single = precision.is_single_precision(batch.dataset)
    if is_single:
        min_rcond = MIN_RCOND_SINGLE_PRECISION
    else:
        min_rcond = MIN_RCOND_EIGH if problems.is_tall else MIN_RCOND_WIDE

    grams, basis, coefficients, valid_mask = _solve_by_eigh(
        problems, penalties, max(min_rcond, 2 * cutoff**2)
    )
    suspect = ~valid_mask.all(axis=1) | is_single
    if suspect.any() and not is_single:
        basis[suspect], coefficients[suspect], valid_mask[suspect] = _solve_by_svd(
            problems.X[suspect], problems.y[suspect], penalties, cutoff
        )
    if suspect.any() and (is_ridge or is_single):
        valid_mask[suspect] &= precision.are_systems_solvable(
            grams[suspect], penalties, batch.dataset
        )
    return basis, coefficients, valid_mask


def _solve_by_eigh(
    problems: LeastSquaresBatch, penalties: Array, min_rcond: float
) -> tuple[Array, Array, Array, Array]:
    """Return the Gram matrices, followed by the three results of `_solve`."""
    if problems.is_tall:
        grams, right_side, magnitudes = problems.compute_normal_equations()
    else:
        grams = problems.X @ problems.X.swapaxes(1, 2)
        right_side, magnitudes = problems.y, np.zeros(1)
    eigenvalues, eigenvectors = np.linalg.eigh(grams)
    scales = np.maximum(eigenvalues[:, -1], magnitudes)[:, None]
    valid_mask = eigenvalues[:, :1] + penalties > min_rcond * scales
    factors = 1 / np.where(valid_mask[:, None], eigenvalues[..., None] + penalties, np.inf)
    basis = eigenvectors if problems.is_tall else problems.X.swapaxes(1, 2) @ eigenvectors
    projections = eigenvectors.swapaxes(1, 2) @ right_side
    return grams, basis, factors[..., None] * projections[:, :, None], valid_mask


def _solve_by_svd(
    X: Array, y: Array, penalties: Array, cutoff: float
) -> tuple[Array, Array, Array]:
    U, singular_values, Vt = np.linalg.svd(X, full_matrices=False)
    largest = singular_values[:, :1]
    is_retained = singular_values > cutoff * largest
    denominators = singular_values[..., None] ** 2 + penalties
    factors = singular_values[..., None] / np.where(is_retained[..., None], denominators, np.inf)
    counted_values = np.where(is_retained | (cutoff == 0), singular_values, np.inf)
    smallest = counted_values.min(axis=1, keepdims=True)
    valid_mask = smallest**2 + penalties >= MIN_RCOND_SVD * largest**2
    projections = U.swapaxes(1, 2) @ y
    return Vt.swapaxes(1, 2), factors[..., None] * projections[:, :, None], valid_mask


def _convert_scores(
    scores: Array, valid_mask: Array, class_indicators: Array, output: OutputKind
) -> PartialPredictions:
    """Return margins or labels. Two classes have one score; an absent class is never predicted."""
    is_binary = scores.shape[3] == 1
    if output == "margin":
        differs_from_first = class_indicators != class_indicators[:, :1]
        has_both_classes = differs_from_first.any(axis=(1, 2))[:, None]
        return PartialPredictions(scores[..., :1], valid_mask & has_both_classes & is_binary)
    if is_binary:
        labels = (scores > 0).astype(int)
    else:
        scores += np.where(class_indicators.any(axis=1), 0, -np.inf)[:, None, None]
        labels = scores.argmax(axis=3, keepdims=True)
    return PartialPredictions(labels, valid_mask & precision.are_labels_unambiguous(scores))
