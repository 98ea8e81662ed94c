"""A sweep's held-out losses under the selection loss, where possible from the same predictions."""

from dataclasses import dataclass, replace

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.batch import IndexedDataset
from biasvar.decomposition.experiment import Experiment
from biasvar.errors import FitError
from biasvar.evaluation.held_out import HeldOutEvaluator
from biasvar.metrics.losses.base import Loss
from biasvar.metrics.selection_loss import choose_selection_loss
from biasvar.models.introspection import get_package_name, iter_estimators, iter_predictors
from biasvar.models.spec import ModelSpec

# The classes whose `predict` is the most probable class of `predict_proba`, by package.
ARGMAX_CLASSIFIERS = {
    "sklearn": (
        *("Pipeline", "LogisticRegression", "KNeighborsClassifier", "DecisionTreeClassifier"),
        *("RandomForestClassifier", "ExtraTreesClassifier", "MLPClassifier"),
        *("GradientBoostingClassifier", "HistGradientBoostingClassifier"),
    ),
    "lightgbm": ("LGBMClassifier",),
}


@dataclass(frozen=True)
class LossPair(Loss):
    """Two losses of the predictions that `criterion` needs.

    The grid axis of each result holds the values of `loss`, and then those of `criterion`.
    """

    loss: Loss
    criterion: Loss

    @property
    def output(self) -> str:  # type: ignore[override]
        return self.criterion.output

    @property
    def non_finite_message(self) -> str:  # type: ignore[override]
        return self.loss.non_finite_message

    def compute_loss(self, predictions: Array, y: Array, output_count: int) -> Array:
        losses = self.loss.compute_loss(self._convert_predictions(predictions), y, output_count)
        criterion_losses = self.criterion.compute_loss(predictions, y, output_count)
        return np.concatenate([losses, criterion_losses], axis=2)

    def compute_pair_variance(
        self, first: Array, second: Array, y: Array, output_count: int
    ) -> Array:
        variances = self.loss.compute_pair_variance(
            self._convert_predictions(first), self._convert_predictions(second), y, output_count
        )
        criterion_variances = self.criterion.compute_pair_variance(first, second, y, output_count)
        return np.concatenate([variances, criterion_variances], axis=2)

    def _convert_predictions(self, predictions: Array) -> Array:
        if self.loss.output == self.criterion.output:
            return predictions
        return self.loss.compute_optimal_prediction(predictions)


def choose_criterion(experiment: Experiment, dataset: IndexedDataset) -> Loss:
    """Return the selection loss for the model and the loss of `experiment`."""
    has_probabilities = experiment.model.find_missing_method("probability") is None
    return choose_selection_loss(experiment.loss, dataset, has_probabilities)


def compute_loss_pair(
    experiment: Experiment, criterion: Loss, evaluator: HeldOutEvaluator, n_jobs: int | None
) -> tuple[Array, Array | None]:
    """Return the held-out losses, of shape (rows, grid size), under the loss and `criterion`.

    The second is None if the probabilities cannot select: `predict_proba` fails, as it does for a
    `FunctionModel` that returns labels, or the sweep changes only the decision threshold.
    """
    loss, model = experiment.loss, experiment.model
    try:
        if loss.output == criterion.output or is_argmax_classifier(model):
            paired = replace(experiment, loss=LossPair(loss, criterion), schemes=[])
            first, second = np.hsplit(evaluator.compute_losses(paired, n_jobs), 2)
            return first, second
        criterion_losses = evaluator.compute_losses(replace(experiment, loss=criterion), n_jobs)
    except FitError:
        criterion_losses = None
    losses = evaluator.compute_losses(experiment, n_jobs)  # raises if the fit itself failed
    if criterion_losses is None or _has_label_only_difference(losses, criterion_losses):
        return losses, None
    return losses, criterion_losses


def is_argmax_classifier(model: ModelSpec) -> bool:
    """Return whether `predict` is the most probable class, so labels need no fit of their own."""
    if any(True for _ in iter_estimators(dict(model.sweep))):
        return False
    return all(
        type(predictor).__name__ in ARGMAX_CLASSIFIERS.get(get_package_name(predictor), ())
        for predictor in iter_predictors(model.estimator)
    )


def _has_label_only_difference(label_losses: Array, probability_losses: Array) -> bool:
    """Return whether two grid points have equal `probability_losses` but not `label_losses`."""
    both_losses = np.vstack([label_losses, probability_losses])
    return _count_distinct_columns(both_losses) > _count_distinct_columns(probability_losses)


def _count_distinct_columns(values: Array) -> int:
    return len({column.tobytes() for column in values.T})
