"""The scheme for predictions that another framework computed: it validates and summarizes them."""

from collections.abc import Iterable
from numbers import Real

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from biasvar.arrays import Array
from biasvar.datasets.records import TestSet
from biasvar.datasets.validation import (
    check_numeric_targets,
    check_target_matrix,
    check_weights,
    encode_classes,
)
from biasvar.decomposition.resampling.shared_test_set import (
    SharedTestMoments,
    SharedTestSetScheme,
    count_jackknife_groups,
)
from biasvar.errors import InputError
from biasvar.metrics.losses.base import Loss
from biasvar.metrics.losses.registry import get_loss

# Predictions may hold labels that y lacks: this many, or as many as y has if that is more.
MAX_UNOBSERVED_LABELS = 10


class PrecomputedScheme(SharedTestSetScheme, tag="scheme/precomputed"):
    """Draws nothing and is never instantiated. Results use only its class methods."""

    @classmethod
    def describe_method(cls, test_set: TestSet, replicates: int | None) -> str:
        return f"from {replicates:,} given sets of predictions"


def summarize_precomputed(
    predictions: ArrayLike,
    y: ArrayLike,
    loss_name: str | None,
    noise: float | None,
    classes: Iterable[object] | None,
    n_train: int | None,
    sample_weight: ArrayLike | None = None,
    exposure: ArrayLike | None = None,
) -> tuple[Loss, TestSet, SharedTestMoments]:
    """Validate the arguments of `biasvar.from_predictions`, and compute their moments."""
    y = check_target_matrix(y, "y")
    predictions = _check_prediction_shape(predictions, len(y))
    loss = _resolve_loss(loss_name, predictions)
    if pd.isna(predictions).any():
        raise InputError("predictions has missing values. Dropping them would bias the variance.")
    noise_variance = _check_noise(noise, loss, len(y))
    class_labels = None
    if loss.output == "label":
        predictions, target, class_labels = _encode_labels(predictions, y)
    elif loss.is_classification:
        predictions = _check_class_scores(loss, predictions)
        target, class_labels = _encode_targets(y, classes, max(2, predictions.shape[2]))
    else:
        if predictions.shape[2] != y.shape[1]:
            raise InputError(
                f"predictions has {predictions.shape[2]} outputs and y has {y.shape[1]}. For class "
                "probabilities, pass loss='brier'."
            )
        predictions, target = _convert_to_float(loss, predictions), check_numeric_targets(y)
    loss.check_targets(target)
    target, weights = _resolve_weights(loss, target, sample_weight, exposure)
    test_set = TestSet(
        "predictions", n_train, target, noise_variance, classes=class_labels, weights=weights
    )
    return loss, test_set, _compute_moments(loss, test_set, predictions)


def _compute_moments(loss: Loss, test_set: TestSet, predictions: Array) -> SharedTestMoments:
    replicate_count = len(predictions)
    with np.errstate(all="ignore"):
        moments = SharedTestMoments.from_predictions(
            loss,
            test_set,
            predictions[:, :, None],
            train_error=np.full((replicate_count, 1), np.nan),
            replicates=np.arange(replicate_count),
            jackknife_group_count=count_jackknife_groups(replicate_count, test_set.target.size),
        )
    is_finite = np.isfinite(moments.replicate_errors.error[:, 0])
    if not is_finite.all():
        raise InputError(
            f"Replicate {is_finite.argmin()} cannot be scored: {loss.non_finite_message}."
        )
    return moments


def _check_prediction_shape(predictions: ArrayLike, point_count: int) -> Array:
    """Return `predictions` as an array of shape (replicates, points, outputs)."""
    try:
        values = np.asarray(predictions)
    except ValueError as error:
        raise InputError("Every replicate must predict the same test points.") from error
    if values.ndim not in (2, 3) or values.shape[1] != point_count or len(values) < 2:
        raise InputError(
            f"predictions has shape {values.shape}. It needs a row for each of two or more "
            f"replicates, and a column for each of the {point_count} test points."
        )
    values = values.reshape(len(values), point_count, -1)
    if values.dtype == object and pd.api.types.infer_dtype(values.ravel()) == "floating":
        return values.astype(float)
    return values


def _resolve_loss(name: str | None, predictions: Array) -> Loss:
    if name is None and predictions.dtype.kind in "iu":
        raise InputError(
            "Integer predictions may be labels or quantities: pass loss='0-1' or 'squared'."
        )
    return get_loss(name, classifier=predictions.dtype.kind != "f")


def _check_noise(noise: float | None, loss: Loss, point_count: int) -> Array | None:
    """Convert the standard deviation `noise` to a variance at each point."""
    if noise is None:
        return None
    if loss.name != "squared":
        raise InputError("noise applies to squared loss only.")
    if not (isinstance(noise, Real) and 0 <= float(noise) < np.inf):
        raise InputError(f"noise must be a standard deviation of 0 or more, not {noise!r}.")
    return np.full(point_count, float(noise) ** 2)


def _resolve_weights(
    loss: Loss, target: Array, sample_weight: ArrayLike | None, exposure: ArrayLike | None
) -> tuple[Array, Array | None]:
    """Return the target and the weights. With `exposure`, counts become rates weighted by it."""
    weights = None
    if sample_weight is not None:
        weights = check_weights(sample_weight, len(target), "sample_weight")
    if exposure is None:
        return target, weights
    if loss.is_classification or weights is not None:
        raise InputError("exposure is for counts, and cannot be combined with sample_weight.")
    weights = check_weights(exposure, len(target), "exposure")
    if target[weights == 0].any():
        raise InputError("A test point has a count but no exposure.")
    return target / np.where(weights > 0, weights, 1)[:, None], weights


def _convert_to_float(loss: Loss, predictions: Array) -> Array:
    try:
        values = predictions.astype(float, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"{loss.name} loss needs numeric predictions ({error}).") from error
    if np.isinf(values).any():
        raise InputError(f"Replicate {np.argwhere(np.isinf(values))[0, 0]} predicts infinity.")
    return values


def _encode_labels(predictions: Array, y: Array) -> tuple[Array, Array, Array]:
    """Return the predicted class indices, the one-hot targets and the class labels."""
    if predictions.shape[2] != 1:
        raise InputError("0-1 loss takes labels. For probabilities, pass loss='brier'.")
    labels = np.vstack([y.astype(object), predictions.reshape(-1, 1).astype(object)])
    codes, classes = encode_classes(labels)
    observed, predicted = codes[: len(y), 0], codes[len(y) :].reshape(predictions.shape)
    unobserved = np.setdiff1d(predicted, observed)
    max_unobserved = max(len(classes) - len(unobserved), MAX_UNOBSERVED_LABELS)
    if len(unobserved) > max_unobserved or not np.isin(predicted, observed).any():
        raise InputError(
            f"predictions holds values such as {classes[unobserved[0]]!r}, not y's labels."
        )
    return predicted, np.eye(len(classes))[observed], classes


def _check_class_scores(loss: Loss, predictions: Array) -> Array:
    """Return one margin for each point, or one probability for each point and class."""
    scores = _convert_to_float(loss, predictions)
    if loss.output == "margin":
        if scores.shape[2] != 1:
            raise InputError(
                f"The {loss.title} takes one score for each point, that of the second class."
            )
        return scores
    if scores.shape[2] == 1:
        scores = np.concatenate([1 - scores, scores], axis=2)
    if scores.min() < 0 or not np.allclose(scores.sum(axis=2), 1, atol=1e-3):
        raise InputError(f"The {loss.title} takes probabilities that sum to 1 over the last axis.")
    return scores


def _encode_targets(
    y: Array, classes: Iterable[object] | None, class_count: int
) -> tuple[Array, Array]:
    """Return the one-hot targets and the class labels, which default to the sorted ones of `y`."""
    _, labels = encode_classes(y)
    if classes is not None:
        labels = np.fromiter(classes, dtype=object)
    class_indices = pd.Index(labels).unique().get_indexer(y[:, 0])
    if not len(set(labels)) == len(labels) == class_count or (class_indices < 0).any():
        raise InputError(
            f"Pass classes: the label of each of the {class_count} probability columns, covering "
            "every label in y."
        )
    return np.eye(class_count)[class_indices], labels
