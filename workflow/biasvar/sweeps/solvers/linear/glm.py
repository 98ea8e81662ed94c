"""Poisson, gamma and Tweedie regression: the estimator's L-BFGS steps for all fits at once."""

from functools import partial
from typing import Any

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.batch import Batch
from biasvar.sweeps.known_parameters import KnownParameters
from biasvar.sweeps.plan import PartialPredictions
from biasvar.sweeps.request import PredictionRequest, are_valid_penalties
from biasvar.sweeps.solvers.linear import likelihood

SWEPT_PARAMETERS = {
    f"sklearn.linear_model.{family}Regressor": ("alpha",)
    for family in ("Poisson", "Gamma", "Tweedie")
}
KNOWN_PARAMETERS = KnownParameters(
    "alpha fit_intercept link max_iter power solver tol verbose warm_start", at_default="l1_ratio"
)
CAPABILITIES = ("weights",)
PREFERS_LARGE_BATCHES = True
MIN_ELEMENTS_FOR_THREADS = 50_000

estimate_seconds = likelihood.estimate_seconds


def can_solve(request: PredictionRequest, batch: Batch) -> bool:
    power, min_target = _get_variance_power(request.estimator), batch.dataset.y[batch.train].min()
    return (
        are_valid_penalties(request.swept_values)
        and batch.dataset.output_count == 1
        and power >= 1
        and getattr(request.estimator, "link", "log") != "identity"
        and bool(min_target > 0 or (min_target == 0 and power < 2))
        and likelihood.can_solve(request, batch)
    )


def predict(request: PredictionRequest, batch: Batch) -> PartialPredictions:
    estimator, y = request.estimator, batch.dataset.y[batch.train].swapaxes(1, 2)
    weights = likelihood.get_training_weights(batch)
    weights /= weights.sum(axis=1, keepdims=True)
    objective = likelihood.PenalizedLikelihood(
        partial(_compute_half_deviance, _get_variance_power(estimator)),
        likelihood.make_design_matrices(batch, batch.train, estimator.fit_intercept),
        y,
        weights,
        np.tile(np.array(request.swept_values, dtype=float), (len(batch), 1)),
    )
    # If all targets are 0, the logarithm is infinite. That fit does not converge, and is refitted.
    with np.errstate(all="ignore"):
        intercepts = np.log(np.vecdot(y[:, 0], weights)) * float(estimator.fit_intercept)
        coefficients, converged = objective.minimize(intercepts, estimator.tol, estimator.max_iter)
        scores = likelihood.compute_linear_scores(batch, coefficients)
        return PartialPredictions(np.exp(scores, out=scores), converged)


def _get_variance_power(estimator: Any) -> float:
    """Return the power of the mean to which the variance is proportional."""
    if hasattr(estimator, "power"):
        return estimator.power
    return 1 if type(estimator).__name__ == "PoissonRegressor" else 2


def _compute_half_deviance(power: float, scores: Array, y: Array) -> tuple[Array, Array]:
    """Return the half deviance without its terms in `y` alone, and its derivative."""
    if power == 1:
        means = np.exp(scores)
        return (means - y * scores)[:, :, 0], means - y
    target_term = y * np.exp((1 - power) * scores)
    if power == 2:
        return (scores + target_term)[:, :, 0], 1 - target_term
    mean_term = np.exp((2 - power) * scores)
    return (mean_term / (2 - power) - target_term / (1 - power))[:, :, 0], mean_term - target_term
