"""The Poisson deviance, for counts and rates, and the gamma deviance, for positive targets."""

import numpy as np

from biasvar.arrays import Array
from biasvar.errors import InputError
from biasvar.metrics.losses.base import Loss, compute_finite_log

NON_POSITIVE_MEAN_MESSAGE = (
    "it predicted a mean of 0 or less, where the deviance is infinite. Use a model with a log "
    "link, such as PoissonRegressor, GammaRegressor or boosting with that objective"
)


class PoissonDeviance(Loss, tag="loss/poisson"):
    """Its centroid is the geometric mean."""

    name = "poisson"
    title = "Poisson deviance"
    aliases = ("poisson_deviance", "mean_poisson_deviance")
    non_finite_message = NON_POSITIVE_MEAN_MESSAGE

    def compute_divergence(self, target: Array, prediction: Array) -> Array:
        from scipy.special import kl_div

        return 2 * kl_div(target, prediction).mean(axis=-1)

    def to_coordinates(self, predictions: Array) -> Array:
        return compute_finite_log(predictions)

    def from_coordinates(self, coordinates: Array) -> Array:
        return np.exp(coordinates)

    def check_targets(self, targets: Array) -> None:
        if targets.min() < 0:
            raise InputError("The Poisson deviance needs targets of 0 or more.")


class GammaDeviance(Loss, tag="loss/gamma"):
    """Its centroid is the harmonic mean."""

    name = "gamma"
    title = "gamma deviance"
    aliases = ("gamma_deviance", "mean_gamma_deviance")
    non_finite_message = NON_POSITIVE_MEAN_MESSAGE

    def compute_divergence(self, target: Array, prediction: Array) -> Array:
        ratio = target / prediction
        return 2 * (ratio - 1 - np.log(ratio)).mean(axis=-1)

    def to_coordinates(self, predictions: Array) -> Array:
        return 1 / predictions

    def from_coordinates(self, coordinates: Array) -> Array:
        return 1 / coordinates

    def check_targets(self, targets: Array) -> None:
        if targets.min() <= 0:
            raise InputError("The gamma deviance needs targets above 0. For counts, use poisson.")
