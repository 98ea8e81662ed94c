"""The additive member: a smooth function of each feature, with boosted trees on the residuals.

Each feature has a linear term and a few cosines of its rank. The prior variance of each term
maximizes the evidence (MacKay, "Bayesian Interpolation"), so irrelevant features drop out.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from biasvar.arrays import Array
from biasvar.models.challenger.boosting import BoostingLearner
from biasvar.models.challenger.linear import fit_logistic
from biasvar.models.challenger.training_data import Predictor, TrainingData, Transform

MAX_KNOTS = 10  # for each feature
MAX_COSINES = 400  # in total, so that a wide table gets fewer for each feature
EVIDENCE_ITERATIONS = 15
MAX_EXACT_RESIDUAL = 1e-4  # over the target's standard deviation
LOGISTIC_INVERSE_PENALTIES = (2, 8, 60)
RESIDUAL_LEARNER = BoostingLearner((40, 120), leaf_count=12, learning_rate=0.05)


@dataclass(frozen=True, eq=False)
class CosineBasis:
    """Maps features to their clipped values, followed by the cosines of each column's rank."""

    clip: Transform
    knots_by_column: dict[int, Array]
    center: Array | float = 0.0

    @classmethod
    def from_data(cls, data: TrainingData) -> Self:
        nonbinary_columns = [
            index for index, values in enumerate(data.X.T) if len(np.unique(values)) > 2
        ]
        knot_count = min(MAX_KNOTS, MAX_COSINES // max(1, len(nonbinary_columns)) + 1)
        quantiles = np.linspace(0, 1, knot_count)
        knots_by_column = {}
        for index in nonbinary_columns:
            knots = np.unique(np.quantile(data.X[:, index], quantiles))
            if len(knots) > 2:
                knots_by_column[index] = knots
        uncentered = cls(data.make_clipper(extrapolate_trends=True), knots_by_column)
        return replace(uncentered, center=data.weights @ uncentered(data.X) / len(data))

    def __call__(self, X: Array) -> Array:
        cosines = [
            _compute_cosines(X[:, index], knots) for index, knots in self.knots_by_column.items()
        ]
        return np.hstack([self.clip(X), *cosines]) - self.center


def fit_additive(data: TrainingData) -> Predictor:
    """Fit three variants: three penalties for classes, or else 0, 40 and 120 residual trees."""
    basis = CosineBasis.from_data(data)
    features = basis(data.X)
    # A term is one linear column, or all the cosines of one feature.
    term_sizes = [1] * data.X.shape[1] + [
        len(knots) - 1 for knots in basis.knots_by_column.values()
    ]
    term_indices = np.repeat(np.arange(len(term_sizes)), term_sizes)
    coefficients, prior_scales = _maximize_evidence(features, term_indices, data)
    if data.is_classification:
        logistic = fit_logistic(features * prior_scales, data, LOGISTIC_INVERSE_PENALTIES)
        return partial(_predict_probabilities, basis, prior_scales, logistic)
    coefficients, intercept = coefficients * data.y_scale, data.y_mean
    residuals = data.y - features @ coefficients - intercept
    is_exact = (np.abs(residuals) < MAX_EXACT_RESIDUAL * data.y_scale).all()
    if is_exact and len(data) > 2 * data.X.shape[1]:  # Even a weak trend is then certain.
        basis = replace(basis, clip=np.asarray)
    residual_predictor = RESIDUAL_LEARNER(data.with_regression_target(residuals))
    return partial(_predict_values, basis, coefficients, intercept, residual_predictor)


def _predict_probabilities(
    basis: CosineBasis, prior_scales: Array, logistic: Predictor, X: Array
) -> Array:
    return logistic(basis(X) * prior_scales)


def _predict_values(
    basis: CosineBasis,
    coefficients: Array,
    intercept: Array,
    residual_predictor: Predictor,
    X: Array,
) -> Array:
    additive_values = (basis(X) @ coefficients + intercept)[:, None]
    return np.hstack([additive_values, additive_values + residual_predictor(X)])


def _compute_cosines(values: Array, knots: Array) -> Array:
    ranks = np.interp(values, knots, np.linspace(0, 1, len(knots)))
    frequencies = np.arange(1, len(knots))
    return np.cos(np.pi * ranks[:, None] * frequencies) / frequencies


def _maximize_evidence(
    features: Array, term_indices: Array, data: TrainingData
) -> tuple[Array, Array]:
    """Return the posterior mean coefficients, and their prior standard deviations.

    Columns with the same entry in `term_indices` share a prior variance.
    """
    root_weights = np.sqrt(data.weights)[:, None]
    features, y = features * root_weights, data.standardized_y * root_weights
    gram, moments = features.T @ features, features.T @ y
    prior_variances, noise_variance = np.full(len(term_indices), 0.05), 0.5
    for _ in range(EVIDENCE_ITERATIONS):
        covariance = np.linalg.inv(gram / noise_variance + np.diag(1 / prior_variances))
        coefficients = covariance @ moments / noise_variance
        effective_counts = 1 - covariance.diagonal() / prior_variances
        # One small pseudo-coefficient for each term keeps its variance from collapsing to 0.
        squares = np.bincount(term_indices, (coefficients**2).mean(axis=1)) + 0.002 * noise_variance
        term_variances = squares / (np.bincount(term_indices, effective_counts) + 1)
        prior_variances = term_variances[term_indices]
        squared_error = ((y - features @ coefficients) ** 2).mean(axis=1).sum()
        noise_variance = max(squared_error / max(len(y) - effective_counts.sum(), 1), 1e-6)
    return coefficients, np.sqrt(prior_variances)
