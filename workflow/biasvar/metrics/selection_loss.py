"""The loss by which a study on a table selects hyperparameters and models.

The error rate ignores predicted probabilities, so it is blind to a signal that changes no label.
A mean over several targets is dominated by the target with the largest unit.
"""

from dataclasses import dataclass

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.batch import IndexedDataset
from biasvar.metrics.losses.base import Loss
from biasvar.metrics.losses.brier import BrierScore


@dataclass(frozen=True)
class TargetWeightedLoss(Loss):
    """The mean over the targets of the loss `base`, each multiplied by its entry in `weights`.

    It has the `name` and the optimal predictions of `base`. It cannot be stored.
    """

    base: Loss
    weights: tuple[float, ...]

    title = "loss relative to each target's constant baseline"

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.base.name

    @property
    def non_finite_message(self) -> str:  # type: ignore[override]
        return self.base.non_finite_message

    def compute_divergence(self, target: Array, prediction: Array) -> Array:
        losses = _compute_target_losses(self.base, target, prediction)
        return losses @ np.array(self.weights) / len(self.weights)

    def to_coordinates(self, predictions: Array) -> Array:
        return self.base.to_coordinates(predictions)

    def from_coordinates(self, coordinates: Array) -> Array:
        return self.base.from_coordinates(coordinates)

    def check_targets(self, targets: Array) -> None:
        self.base.check_targets(targets)

    def compute_optimal_target(self, outcomes: Array, probabilities: Array) -> Array:
        return self.base.compute_optimal_target(outcomes, probabilities)

    def compute_optimal_prediction(self, target: Array) -> Array:
        return self.base.compute_optimal_prediction(target)


def choose_selection_loss(loss: Loss, dataset: IndexedDataset, has_probabilities: bool) -> Loss:
    """Return the loss that selects among models whose error is reported in `loss`.

    It is the Brier score for 0-1 loss if `has_probabilities`. For several numeric targets, it
    divides each target's loss by that of its constant baseline on `dataset`; a constant target has
    weight 0. Otherwise it is `loss` itself.
    """
    if loss.is_classification:
        return BrierScore() if loss.output == "label" and has_probabilities else loss
    if dataset.output_count == 1:
        return loss
    constant = loss.fit_constant(dataset.y, dataset.weights)
    losses = _compute_target_losses(loss, dataset.y, constant)
    errors = np.average(losses, axis=0, weights=dataset.weights)
    is_varying = (np.ptp(dataset.y, axis=0) > 0) & (errors > 0)
    weights = np.divide(1, errors, out=np.zeros(len(errors)), where=is_varying)
    return TargetWeightedLoss(loss, tuple(weights.tolist()))


def _compute_target_losses(loss: Loss, target: Array, prediction: Array) -> Array:
    """Return the loss of each target separately, on the last axis."""
    return loss.compute_divergence(target[..., None], prediction[..., None])
