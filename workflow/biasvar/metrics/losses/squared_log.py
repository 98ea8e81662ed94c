"""Squared error between the logarithms of 1 + y, as scikit-learn's `mean_squared_log_error`."""

import numpy as np

from biasvar.arrays import Array
from biasvar.errors import InputError
from biasvar.metrics.losses.base import DisplayMetric, Loss


class SquaredLogLoss(Loss, tag="loss/squared_log"):
    name = "squared-log"
    title = "mean squared log error"
    aliases = ("msle", "log_squared", "squared_log_error", "mean_squared_log_error")
    non_finite_message = (
        "it predicted -1 or less, where log(1 + y) is undefined. Train it on the logarithm of the "
        "target, as TransformedTargetRegressor(func=np.log1p, inverse_func=np.expm1) does"
    )

    def compute_divergence(self, target: Array, prediction: Array) -> Array:
        return np.square(np.log1p(prediction) - np.log1p(target)).mean(axis=-1)

    def to_coordinates(self, predictions: Array) -> Array:
        return np.log1p(predictions)

    def from_coordinates(self, coordinates: Array) -> Array:
        return np.expm1(coordinates)

    def check_targets(self, targets: Array) -> None:
        if targets.min() <= -1:
            raise InputError("The mean squared log error needs targets above -1.")

    def compute_optimal_target(self, outcomes: Array, probabilities: Array) -> Array:
        return np.expm1(super().compute_optimal_target(np.log1p(outcomes), probabilities))

    def to_display_metric(self, error: float) -> DisplayMetric:
        """Report exp(RMSLE) - 1, which is a relative error in 1 + y."""
        return DisplayMetric("Relative error", float(np.expm1(max(error, 0) ** 0.5)), "share")

    def from_display_metric(self, value: float) -> float:
        return float(np.log1p(value) ** 2)
