"""The constant member, and the linear member with a variant for each of three penalties."""

from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.linear_model import GammaRegressor, LogisticRegression, PoissonRegressor, Ridge

from biasvar.arrays import Array
from biasvar.models.challenger.training_data import Predictor, TrainingData, Transform

PENALTIES = (100, 5, 0.01)
LOGISTIC_INVERSE_PENALTIES = (0.03, 0.5, 1000)


def fit_constant(data: TrainingData) -> Predictor:
    return partial(_predict_constant, data.y_mean)


def fit_linear(data: TrainingData) -> Predictor:
    """Fit logistic, ridge, Poisson or gamma regression, according to `data.family`."""
    if data.is_classification:
        return fit_logistic(data.X, data, LOGISTIC_INVERSE_PENALTIES)
    if data.family == "squared":
        ridges = [Ridge(alpha).fit(data.X, data.y, data.weights) for alpha in PENALTIES]
        return partial(_stack_variants, [ridge.predict for ridge in ridges])
    glm_class = PoissonRegressor if data.family == "poisson" else GammaRegressor
    glms_by_output = [
        [glm_class(alpha=alpha / len(y)).fit(data.X, y, data.weights) for alpha in PENALTIES]
        for y in (data.y / data.y_mean).T
    ]
    return partial(_predict_glms, glms_by_output, data.make_clipper(), data.y_mean)


def fit_logistic(
    features: Array, data: TrainingData, inverse_penalties: tuple[float, ...]
) -> Predictor:
    """Fit a logistic regression of `data.y` on `features` for each of `inverse_penalties`."""
    labels = data.y.argmax(axis=1)
    # Scaling the weights is equivalent to setting C, whose name depends on scikit-learn's version.
    classifiers = [
        LogisticRegression().fit(features, labels, inverse_penalty * data.weights)
        for inverse_penalty in inverse_penalties
    ]
    return partial(_stack_variants, [classifier.predict_proba for classifier in classifiers])


def _predict_constant(mean: Array, X: Array) -> Array:
    return np.tile(mean, (len(X), 1, 1))


def _stack_variants(predict_methods: list[Callable[[Array], Array]], X: Array) -> Array:
    return np.stack([predict(X).reshape(len(X), -1) for predict in predict_methods], axis=1)


def _predict_glms(
    glms_by_output: list[list[BaseEstimator]], clip: Transform, scale: Array, X: Array
) -> Array:
    clipped = clip(X)
    return np.array([[glm.predict(clipped) for glm in glms] for glms in glms_by_output]).T * scale
