"""Runs a scikit-learn scorer on predictions from the solvers, without a fitted estimator."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import get_scorer
from sklearn.utils import Tags

from biasvar.arrays import Array, Features
from biasvar.datasets.batch import IndexedDataset
from biasvar.errors import InputError
from biasvar.metrics.losses.base import Loss
from biasvar.metrics.scorer_names import ScorerLike
from biasvar.models.prediction import PREDICTION_METHODS, OutputKind
from biasvar.models.spec import ModelSpec
from biasvar.private_api.scikit_learn import get_positive_label, is_metric_scorer

MAX_PROBE_ROWS = 500
# Perfect predictions shrink by this fraction toward the mean: some scorers reject an exact 0.
PERFECT_SHRINKAGE = 1e-12

Predictions = Mapping[OutputKind, Array]  # each of shape (rows, outputs)


class _PrecomputedEstimator(BaseEstimator):
    """Returns stored `responses` for `X`. It has only the methods that are keys of `responses`."""

    def __init__(self, responses: Mapping[str, Array], X: Features, classes: Array | None) -> None:
        self.responses, self.X, self.classes = responses, X, classes
        if classes is not None:
            self.classes_ = classes
        for name in responses:
            setattr(self, name, self._make_method(name))

    def _make_method(self, name: str) -> Callable[[Features], Array]:
        def get_response(X: Features) -> Array:
            if X is not self.X:
                raise ValueError("a scorer can ask for predictions only on the X that it is given")
            return self.responses[name]

        get_response.__name__ = name  # scikit-learn dispatches on it.
        return get_response

    def __sklearn_tags__(self) -> Tags:
        estimator_type = "regressor" if self.classes is None else "classifier"
        return replace(super().__sklearn_tags__(), estimator_type=estimator_type)


@dataclass(frozen=True, eq=False)
class Scorer:
    """A scikit-learn scorer, with the kinds of prediction that it needs from one model."""

    name: str
    function: Callable[..., float]
    outputs: tuple[OutputKind, ...]
    labels: Array | None  # the label that `function` receives for each class index
    positive_label: str | None = None  # the original label that was mapped to 1, if any

    @classmethod
    def from_scoring(
        cls, name: str, scoring: ScorerLike, model: ModelSpec, loss: Loss, dataset: IndexedDataset
    ) -> Self:
        """Find the `outputs` by probing with perfect predictions, starting with the loss's kind."""
        function = get_scorer(scoring)
        labels = None if dataset.classes is None else dataset.labels
        positive_label = None
        if isinstance(scoring, str) and _is_positive_label_missing(function, labels):
            minority_index = int(dataset.y.mean() <= 0.5)
            labels = (np.arange(2) == minority_index).astype(int)
            positive_label = str(dataset.labels[minority_index])

        rows, last_error = _select_probe_rows(dataset), None
        for outputs in _list_output_candidates(model, loss, dataset):
            scorer = cls(name, function, outputs, labels, positive_label)
            try:
                scorer.compute_score(make_perfect_predictions(dataset, rows), dataset, rows)
            except Exception as error:
                last_error = error
            else:
                return scorer
        message = f"{name} cannot score {model.name} here: {' '.join(str(last_error).split())}"
        if loss.is_classification and dataset.output_count > 2:
            message += " For more than two classes, use a form such as roc_auc_ovr or f1_macro."
        raise InputError(message) from last_error

    def __call__(self, predictions: Predictions, dataset: IndexedDataset, rows: Array) -> float:
        """Return the score on `rows`, or NaN where it is undefined, as AUC is for one class."""
        if dataset.weights is not None and not dataset.weights[rows].any():
            return np.nan
        try:
            return self.compute_score(predictions, dataset, rows)
        except ValueError as error:
            if self.labels is not None and len(np.unique(dataset.y[rows])) < dataset.output_count:
                return np.nan
            raise InputError(f"{self.name} failed on the model's predictions: {error}") from error

    def compute_score(
        self, predictions: Predictions, dataset: IndexedDataset, rows: Array
    ) -> float:
        """Return the score on `rows`, and propagate any error of `function`."""
        # A scorer that wraps a metric only passes X on to the estimator.
        X = rows if is_metric_scorer(self.function) else dataset.take_original_features(rows)
        if self.labels is None:
            y, classes = dataset.take_targets(rows), None
        else:
            y, classes = self.labels[dataset.y[rows, 0]], np.sort(self.labels)
        responses = {
            PREDICTION_METHODS[output]: self._convert_predictions(output, predictions[output])
            for output in self.outputs
        }
        estimator = _PrecomputedEstimator(responses, X, classes)
        score_params = {} if dataset.weights is None else {"sample_weight": dataset.weights[rows]}
        with (
            config_context(enable_metadata_routing=False, skip_parameter_validation=True),
            warnings.catch_warnings(),
        ):
            warnings.filterwarnings("ignore", module=r"sklearn\.metrics")
            warnings.filterwarnings("ignore", category=UndefinedMetricWarning)
            return float(self.function(estimator, X, y, **score_params))

    def _convert_predictions(self, output: OutputKind, predictions: Array) -> Array:
        """Return what a scikit-learn estimator with sorted `classes_` would."""
        if self.labels is None:
            return predictions[:, 0] if predictions.shape[1] == 1 else predictions
        if output == "label":
            return self.labels[predictions[:, 0]]
        order = self.labels.argsort()
        if output == "probability":
            return predictions[:, order]
        return predictions[:, 0] * np.diff(order)  # Swapping the classes negates the margin.


def make_perfect_predictions(dataset: IndexedDataset, rows: Array) -> Predictions:
    """Return predictions of every kind that match the targets at `rows`."""
    y = dataset.y[rows]
    if dataset.classes is None:
        return {"value": y + PERFECT_SHRINKAGE * (y.mean(axis=0) - y)}
    probabilities = np.eye(dataset.output_count)[y[:, 0]]
    return {"label": y, "probability": probabilities, "margin": 2.0 * y - 1}


def make_constant_predictions(dataset: IndexedDataset, rows: Array) -> Predictions:
    """Return the predictions of the constant baseline, fitted and evaluated at `rows`."""
    weights = None if dataset.weights is None else dataset.weights[rows]
    predictions = {
        output: np.tile(np.average(values, axis=0, weights=weights), (len(rows), 1))
        for output, values in make_perfect_predictions(dataset, rows).items()
    }
    if dataset.classes is not None:
        predictions["label"] = predictions["probability"].argmax(axis=1, keepdims=True)
    return predictions


def _is_positive_label_missing(function: Callable[..., float], labels: Array | None) -> bool:
    """Return whether `function` has `pos_label=1`, like precision, and binary `labels` lack 1."""
    if labels is None or len(labels) != 2 or 1 in labels.tolist():
        return False
    return get_positive_label(function) == 1


def _select_probe_rows(dataset: IndexedDataset) -> Array:
    """Return some rows with a positive weight that include every class."""
    rows = np.arange(len(dataset)) if dataset.weights is None else np.flatnonzero(dataset.weights)
    _, first_indices = np.unique(dataset.y[rows, 0], return_index=True)
    return np.union1d(rows[:MAX_PROBE_ROWS], rows[first_indices[:MAX_PROBE_ROWS]])


def _list_output_candidates(
    model: ModelSpec, loss: Loss, dataset: IndexedDataset
) -> list[tuple[OutputKind, ...]]:
    """Return each kind of prediction that `model` supports alone, and then all of them."""
    if not loss.is_classification:
        return [("value",)]
    outputs: list[OutputKind] = [loss.output, "label", "probability"]
    if dataset.output_count == 2:
        outputs.append("margin")
    supported = [
        output for output in dict.fromkeys(outputs) if not model.find_missing_method(output)
    ]
    return [*((output,) for output in supported), tuple(supported)]
