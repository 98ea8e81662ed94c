"""Support vector machines: one kernel matrix for the whole grid, and one product to predict."""

from itertools import combinations
from typing import Any

import numpy as np
from sklearn import config_context

from biasvar.arrays import Array
from biasvar.datasets.batch import Batch
from biasvar.sweeps import precision
from biasvar.sweeps.known_parameters import KnownParameters
from biasvar.sweeps.plan import PartialPredictions, UnsupportedBatchError
from biasvar.sweeps.request import PredictionRequest, are_valid_penalties
from biasvar.sweeps.solvers.kernel.kernels import Kernel

SWEPT_PARAMETERS = {"sklearn.svm.SVC": ("C",), "sklearn.svm.SVR": ("C", "epsilon")}
KNOWN_PARAMETERS = KnownParameters(
    """C cache_size class_weight coef0 decision_function_shape degree epsilon gamma kernel
    probability random_state shrinking tol verbose""",
    at_default="break_ties max_iter",
)
OUTPUTS = ("value", "label", "margin")
CAPABILITIES = ("weights",)
MIN_ELEMENTS_FOR_THREADS = 20_000

# Above this training size, libsvm computes only the kernel entries that it needs.
MAX_KERNEL_ROWS = 3_000
# Labels are limited because each pair of classes has its own machine.
MAX_OUTPUT_COUNTS = {"value": 1, "margin": 2, "label": 30}
# libsvm stores the kernel in single precision, which affects its result above this C * kernel.
MAX_SCALED_KERNEL = 1e6
MAX_KERNEL_ERROR = 1e-9


def can_solve(request: PredictionRequest, batch: Batch) -> bool:
    estimator, dataset = request.estimator, batch.dataset
    return (
        dataset.dense_X is not None
        and dataset.output_count <= MAX_OUTPUT_COUNTS[request.output]
        and getattr(estimator, "probability", False) in (False, "deprecated")
        and are_valid_penalties(request.swept_values)
        and (request.swept_parameter != "C" or min(request.swept_values) > 0)
        and _is_convex(estimator)
        and precision.is_well_scaled(batch)
    )


def estimate_seconds(request: PredictionRequest, row_count: float, feature_count: float) -> float:
    kernel_seconds = 2e-10 * row_count**2 * feature_count
    return request.grid_size * (1e-3 + 1.5e-8 * row_count**2) + kernel_seconds


def predict(request: PredictionRequest, batch: Batch) -> PartialPredictions:
    dataset, X = batch.dataset, batch.dataset.dense_X
    assert X is not None
    predictions = request.allocate_predictions(batch)
    valid_mask = np.ones((len(batch), request.grid_size), dtype=bool)
    for fit_index in range(len(batch)):
        train = _drop_zero_weight_rows(request.estimator, batch, fit_index)
        kernel = _make_kernel(request.estimator, X[batch.train[fit_index]])
        if kernel.estimate_error(dataset) > MAX_KERNEL_ERROR:
            raise UnsupportedBatchError
        classes = None if dataset.classes is None else np.unique(dataset.y[train])
        if classes is not None and len(classes) < 2:
            valid_mask[fit_index] = False
            continue
        dual_coefficients, intercepts = _fit_grid(request, batch, train, kernel)
        support, dual_coefficients = _merge_support_vectors(train, dual_coefficients)
        rows, inverse = batch.get_unique_query_rows(fit_index)
        outputs = kernel.predict(X[rows], X[support], dual_coefficients) + intercepts
        outputs = outputs.reshape(len(rows), request.grid_size, -1)
        if request.output == "label":
            assert classes is not None
            valid_mask[fit_index] = np.abs(outputs).min(axis=(0, 2)) > precision.SCORE_TIE_TOLERANCE
            outputs = classes[_count_votes(outputs, len(classes)).argmax(axis=2, keepdims=True)]
        predictions[fit_index] = outputs[inverse]
    return PartialPredictions(predictions, valid_mask)


def _is_convex(estimator: Any) -> bool:
    """Only on a convex problem is the solution independent of libsvm's sequence of steps."""
    if estimator.kernel == "poly":
        return estimator.coef0 >= 0 and estimator.degree >= 1
    return estimator.kernel in ("rbf", "linear")


def _drop_zero_weight_rows(estimator: Any, batch: Batch, fit_index: int) -> Array:
    """libsvm drops these rows itself, and then misindexes a precomputed kernel."""
    dataset, train = batch.dataset, batch.train[fit_index]
    if dataset.weights is None or (dataset.weights[train] > 0).all():
        return train
    weighted_rows = train[dataset.weights[train] > 0]
    if not len(weighted_rows) or getattr(estimator, "class_weight", None) is not None:
        raise UnsupportedBatchError
    if (
        dataset.classes is not None
        and np.setdiff1d(dataset.y[train], dataset.y[weighted_rows]).size
    ):
        raise UnsupportedBatchError  # a class would be lost
    return weighted_rows


def _make_kernel(estimator: Any, X: Array) -> Kernel:
    gamma = estimator.gamma
    if isinstance(gamma, str):
        variance = X.var() if gamma == "scale" else 1.0
        gamma = 1 / (X.shape[1] * variance) if variance else 1.0
    return Kernel(estimator.kernel, gamma, estimator.degree, estimator.coef0)


def _fit_grid(
    request: PredictionRequest, batch: Batch, train: Array, kernel: Kernel
) -> tuple[Array, Array]:
    """Return dual coefficients of shape (rows, grid size * class pairs), and the intercepts."""
    dataset = batch.dataset
    assert dataset.dense_X is not None
    estimator = request.get_factory(request.swept_values[0]).make_estimator(0)
    estimator.gamma = kernel.gamma
    X, y = dataset.dense_X[train], dataset.take_targets(train)
    weights = None if dataset.weights is None else dataset.weights[train]
    longest_row = X[np.vecdot(X, X).argmax(), None]
    max_C = max(request.swept_values) if request.swept_parameter == "C" else estimator.C
    max_weight = 1 if weights is None else weights.max()
    scaled_kernel = kernel.compute_matrix(longest_row, longest_row).item() * max_C * max_weight
    if not scaled_kernel <= MAX_SCALED_KERNEL:  # also true of NaN
        raise UnsupportedBatchError
    if len(train) <= MAX_KERNEL_ROWS:
        X, estimator.kernel = kernel.compute_matrix(X, X), "precomputed"
    # Only `probability` uses the generator. Given a seed, each fit would construct a new one.
    estimator.random_state = np.random.RandomState(0)
    dual_coefficients, intercepts = [], []
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for value in request.swept_values:
            setattr(estimator, request.swept_parameter, value)
            estimator.fit(X, y, weights)
            dual_coefficients.append(_expand_dual_coefficients(estimator, len(train)))
            intercepts.append(estimator.intercept_)
    return np.hstack(dual_coefficients), np.concatenate(intercepts)


def _expand_dual_coefficients(estimator: Any, n_train: int) -> Array:
    """Return (n_train, class pairs). `dual_coef_` has a row for each class but a vector's own."""
    coefficients = np.zeros((n_train, len(estimator.intercept_)))
    if coefficients.shape[1] == 1:
        coefficients[estimator.support_, 0] = estimator.dual_coef_[0]
        return coefficients
    ends = estimator.n_support_.cumsum()
    class_slices = list(map(slice, ends - estimator.n_support_, ends, strict=True))
    for pair_index, (first, second) in enumerate(combinations(range(len(ends)), 2)):
        for vectors, row in (class_slices[first], second - 1), (class_slices[second], first):
            support = estimator.support_[vectors]
            coefficients[support, pair_index] = estimator.dual_coef_[row, vectors]
    return coefficients


def _merge_support_vectors(train: Array, dual_coefficients: Array) -> tuple[Array, Array]:
    """Sum the coefficients of repeated rows, and drop rows that are 0 throughout, except one."""
    rows, inverse = np.unique(train, return_inverse=True)
    merged = np.zeros((len(rows), dual_coefficients.shape[1]))
    np.add.at(merged, inverse, dual_coefficients)
    is_used = merged.any(axis=1)
    is_used[0] = True
    return rows[is_used], merged[is_used]


def _count_votes(scores: Array, class_count: int) -> Array:
    """A positive score votes for the first class of its pair; with two classes, for the second."""
    first, second = np.eye(class_count)[np.array(np.triu_indices(class_count, 1))]
    is_vote_for_first = scores < 0 if class_count == 2 else scores > 0
    return is_vote_for_first @ (first - second) + second.sum(axis=0)
