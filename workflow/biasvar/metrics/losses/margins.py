"""Losses of a binary margin, such as `decision_function`. Their centroid is the mean margin.

The exponential loss's variance depends on the label, as Wood, Mu and Brown show in "Bias-Variance
Decompositions for Margin Losses" (2022). The logistic loss's does not.
"""

from typing import ClassVar

import numpy as np

from biasvar.arrays import Array
from biasvar.errors import InputError
from biasvar.metrics.losses.base import Loss


class MarginLoss(Loss):
    """The prediction is the margin of the second class, in units of `log_odds_per_unit`."""

    output = "margin"
    non_finite_message = "its margins are missing, infinite or too large"
    log_odds_per_unit: ClassVar[float]

    def check_targets(self, targets: Array) -> None:
        if targets.shape[1] != 2:
            raise InputError(
                f"The {self.title} is for two classes, not {targets.shape[1]}. Use log loss."
            )

    def compute_optimal_prediction(self, target: Array) -> Array:
        log_probabilities = np.log(np.maximum(target, np.finfo(float).tiny))
        return np.diff(log_probabilities, axis=-1) / self.log_odds_per_unit

    def to_target_scale(self, predictions: Array, output_count: int) -> Array:
        return np.exp(-np.logaddexp(0, predictions * [1, -1] * self.log_odds_per_unit))


class LogisticLoss(MarginLoss, tag="loss/logistic"):
    name = "logistic"
    title = "logistic loss"
    aliases = ("logistic_margin",)
    log_odds_per_unit = 1.0

    def compute_divergence(self, target: Array, prediction: Array) -> Array:
        from scipy.special import entr

        return (target * np.logaddexp(0, prediction * [1, -1]) - entr(target)).sum(axis=-1)


class ExponentialLoss(MarginLoss, tag="loss/exponential"):
    name = "exponential"
    title = "exponential loss"
    aliases = ("exponential_margin",)
    log_odds_per_unit = 2.0

    def compute_divergence(self, target: Array, prediction: Array) -> Array:
        losses = np.where(target > 0, target * np.exp(prediction * [1, -1]), 0)
        return losses.sum(axis=-1) - 2 * np.sqrt(target.prod(axis=-1))
