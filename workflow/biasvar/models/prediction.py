"""Predicting with one fitted estimator, in the output layout of a dataset."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from biasvar.arrays import Array, Features
from biasvar.datasets.batch import IndexedDataset
from biasvar.models.adapters.estimator import enable_decision_function
from biasvar.models.probabilities import check_probability_shape, check_probability_values

OutputKind = Literal["value", "probability", "label", "margin"]
Params = Mapping[str, Any]  # one combination of hyperparameters

PREDICTION_METHODS = {
    "value": "predict",
    "label": "predict",
    "probability": "predict_proba",
    "margin": "decision_function",
}


def predict_output(
    estimator: BaseEstimator, X: Features, output: OutputKind, dataset: IndexedDataset
) -> Array:
    """Call the prediction method for `output`, and align its result to `dataset`."""
    if output == "margin":
        enable_decision_function(estimator)
    predictions = getattr(estimator, PREDICTION_METHODS[output])(X)
    return align_predictions(predictions, estimator, X.shape[0], output, dataset)


def align_predictions(
    predictions: ArrayLike,
    estimator: BaseEstimator,
    row_count: int,
    output: OutputKind,
    dataset: IndexedDataset,
) -> Array:
    """Validate the result of a prediction method, and return it with shape (rows, width).

    Values and probabilities have a column for each output or class of `dataset`. Labels become
    class indices, and margins are positive for the second class; both have one column.
    """
    output_count = dataset.output_count
    if output == "label":
        return get_class_indices(predictions, dataset).reshape(row_count, 1)
    values = np.asarray(predictions, dtype=float)
    if output == "value":
        if values.size != row_count * output_count:
            raise ValueError(
                f"predict returned shape {values.shape} for {row_count} rows and "
                f"{output_count} target(s)"
            )
        return values.reshape(row_count, output_count)
    if output == "margin":
        if output_count != 2 or len(estimator.classes_) != 2:
            raise ValueError("a margin needs two classes, both in the training set")
        sign = 1 if get_class_indices(estimator.classes_, dataset)[1] else -1
        return sign * values.reshape(row_count, 1)
    check_probability_shape(values, row_count, len(estimator.classes_))
    check_probability_values(values)
    # A class that is absent from the training set has probability 0.
    probabilities = np.zeros((row_count, output_count))
    probabilities[:, get_class_indices(estimator.classes_, dataset)] = values
    return probabilities


def convert_probabilities(
    values: Array, class_indices: Array, output: OutputKind, dataset: IndexedDataset
) -> Array:
    """Convert probabilities of the classes at `class_indices` to the layout of `output`.

    `values` may have leading axes. Regression outputs are returned unchanged.
    """
    if output == "label":
        return class_indices[values.argmax(axis=-1)][..., None]
    if values.shape[-1] == dataset.output_count:
        return values
    probabilities = np.zeros((*values.shape[:-1], dataset.output_count))
    probabilities[..., class_indices] = values
    return probabilities


def get_class_indices(labels: ArrayLike, dataset: IndexedDataset) -> Array:
    """Return the index of each label in `dataset.labels`, as a flat array."""
    flat_labels = np.ravel(labels)
    label_index = dataset.get_or_compute("label index", lambda: pd.Index(dataset.labels))
    indices = label_index.get_indexer(flat_labels)
    if (indices < 0).any():
        unknown_label = flat_labels.tolist()[indices.argmin()]
        raise ValueError(f"predict returned {unknown_label!r}, which is not a class label")
    return indices
