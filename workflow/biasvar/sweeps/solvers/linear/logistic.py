"""Logistic regression: the estimator's L-BFGS steps for all fits and penalties at once."""

from math import inf
from typing import Any

import numpy as np
from scipy.special import softmax

from biasvar.arrays import Array
from biasvar.datasets.batch import Batch
from biasvar.models.prediction import convert_probabilities
from biasvar.sweeps import precision
from biasvar.sweeps.known_parameters import KnownParameters
from biasvar.sweeps.plan import PartialPredictions
from biasvar.sweeps.request import PredictionRequest, are_valid_penalties
from biasvar.sweeps.solvers.linear import likelihood

# scikit-learn has deprecated C in favor of alpha = 1 / C, and still accepts both.
SWEPT_PARAMETERS = {"sklearn.linear_model.LogisticRegression": ("C", "alpha")}
KNOWN_PARAMETERS = KnownParameters(
    "C alpha class_weight fit_intercept max_iter random_state solver tol verbose warm_start",
    at_default="dual intercept_scaling l1_ratio",
)
OUTPUTS = ("probability", "label", "margin")
CAPABILITIES = ("weights",)
PREFERS_LARGE_BATCHES = True
MIN_ELEMENTS_FOR_THREADS = 50_000

estimate_seconds = likelihood.estimate_seconds


def can_solve(request: PredictionRequest, batch: Batch) -> bool:
    estimator, values = request.estimator, request.swept_values
    if request.swept_parameter == "C":
        are_values_valid = all(type(C) in (int, float) and 0 < C <= inf for C in values)
        is_other_default = estimator.alpha == 1
    else:
        are_values_valid = are_valid_penalties(values)
        is_other_default = getattr(estimator, "C", "deprecated") == "deprecated"
    return are_values_valid and is_other_default and likelihood.can_solve(request, batch)


def predict(request: PredictionRequest, batch: Batch) -> PartialPredictions:
    """Solve together the training sets that have the same classes; refit those with only one."""
    dataset, output = batch.dataset, request.output
    predictions = request.allocate_predictions(batch)
    valid_mask = np.zeros((len(batch), request.grid_size), dtype=bool)
    class_masks = np.zeros((len(batch), dataset.output_count), dtype=bool)
    np.put_along_axis(class_masks, dataset.y[batch.train, 0], True, axis=1)
    for class_mask in np.unique(class_masks[class_masks.sum(axis=1) > 1], axis=0):
        fit_indices = np.flatnonzero((class_masks == class_mask).all(axis=1))
        classes = np.flatnonzero(class_mask)
        scores, valid_mask[fit_indices] = _compute_scores(request, batch[fit_indices], classes)
        if output == "margin":
            valid_mask[fit_indices] &= dataset.output_count == 2
            predictions[fit_indices] = scores[..., :1]
        elif output == "probability":
            probabilities = _compute_probabilities(scores)
            predictions[fit_indices] = convert_probabilities(
                probabilities, classes, output, dataset
            )
        else:
            valid_mask[fit_indices] &= precision.are_labels_unambiguous(scores)
            if len(classes) == 2:
                predictions[fit_indices] = np.where(scores > 0, classes[1], classes[0])
            else:
                predictions[fit_indices] = convert_probabilities(scores, classes, output, dataset)
    return PartialPredictions(predictions, valid_mask)


def _compute_scores(
    request: PredictionRequest, batch: Batch, classes: Array
) -> tuple[Array, Array]:
    """Return the decision function at the query rows, and which problems converged."""
    estimator, y = request.estimator, batch.dataset.y[batch.train, 0]
    weights = _compute_row_weights(estimator, batch, classes)
    weight_sums = weights.sum(axis=1, keepdims=True)
    values = np.array(request.swept_values, dtype=float)
    is_inverse = request.swept_parameter == "C"
    penalties = 1 / (values * weight_sums) if is_inverse else values / weight_sums
    X = likelihood.make_design_matrices(batch, batch.train, estimator.fit_intercept)
    targets = (y[:, None] == classes[:, None]).astype(float)
    if len(classes) == 2:
        targets = targets[:, :1]
        X *= 2 * targets.swapaxes(1, 2) - 1
    loss = _compute_binomial_loss if len(classes) == 2 else _compute_multinomial_loss
    objective = likelihood.PenalizedLikelihood(loss, X, targets, weights / weight_sums, penalties)
    intercepts = np.zeros(len(batch))
    coefficients, converged = objective.minimize(intercepts, estimator.tol, estimator.max_iter)
    return likelihood.compute_linear_scores(batch, coefficients), converged


def _compute_row_weights(estimator: Any, batch: Batch, classes: Array) -> Array:
    """Return the product of the sample weights and the class weights."""
    from sklearn.utils.class_weight import compute_class_weight

    weights, dataset = likelihood.get_training_weights(batch), batch.dataset
    if estimator.class_weight is None:
        return weights
    for fit_weights, train in zip(weights, batch.train, strict=True):
        class_weights = compute_class_weight(
            estimator.class_weight,
            classes=dataset.labels[classes],
            y=dataset.take_targets(train),
            sample_weight=fit_weights,
        )
        fit_weights *= class_weights[classes.searchsorted(dataset.y[train, 0])]
    return weights


def _compute_binomial_loss(scores: Array, targets: Array) -> tuple[Array, Array]:
    """The rows of X are signed so that each score is the log odds of the wrong class."""
    derivatives = np.exp(scores, out=scores)
    normalizers = derivatives + 1
    derivatives /= normalizers
    return np.log(normalizers, out=normalizers)[:, :, 0], derivatives


def _compute_multinomial_loss(scores: Array, targets: Array) -> tuple[Array, Array]:
    scores -= np.einsum("fpkn,fkn->fpn", scores, targets[:, 0])[:, :, None]
    derivatives = np.exp(scores, out=scores)
    normalizers = derivatives.sum(axis=2)
    derivatives *= 1 / normalizers[:, :, None]
    derivatives -= targets
    return np.log(normalizers), derivatives


def _compute_probabilities(scores: Array) -> Array:
    if scores.shape[3] > 1:
        return softmax(scores, axis=3)
    with np.errstate(over="ignore"):
        positive = 1 / (1 + np.exp(-scores))
    return np.concatenate([1 - positive, positive], axis=3)
