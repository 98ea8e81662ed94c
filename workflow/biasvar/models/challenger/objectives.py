"""The challenger's training objective under each loss."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from sklearn.base import BaseEstimator, is_classifier

from biasvar.arrays import Array
from biasvar.errors import InputError, suggest_closest_match

LossFamily = Literal["squared", "classes", "poisson", "gamma"]


@dataclass(frozen=True)
class Objective:
    """The members minimize `family`'s loss, on log(1 + y) if `is_log_scale`.

    The loss implies a target variance proportional to the mean raised to `variance_power`.
    """

    family: LossFamily
    variance_power: int = 0
    is_log_scale: bool = False

    def transform_target(self, y: Array) -> Array:
        return np.log1p(y) if self.is_log_scale else y

    def inverse_transform(self, predictions: Array) -> Array:
        return np.expm1(predictions) if self.is_log_scale else predictions


# By the name of the loss.
OBJECTIVES = {
    "squared": Objective("squared"),
    "squared-log": Objective("squared", is_log_scale=True),
    "poisson": Objective("poisson", variance_power=1),
    "gamma": Objective("gamma", variance_power=2),
    "0-1": Objective("classes"),
    "brier": Objective("classes"),
    "log": Objective("classes", variance_power=1),
    "logistic": Objective("classes", variance_power=1),
    "exponential": Objective("classes", variance_power=1),
}


def get_objective(loss: str, estimator: BaseEstimator) -> Objective:
    """Return the objective of `loss`, or raise InputError if it does not suit `estimator`."""
    valid_losses = [
        name
        for name, objective in OBJECTIVES.items()
        if (objective.family == "classes") == is_classifier(estimator)
    ]
    if loss not in valid_losses:
        suggestion = suggest_closest_match(loss, valid_losses)
        raise InputError(f"{type(estimator).__name__} has no loss {loss!r}. {suggestion}")
    return OBJECTIVES[loss]
