"""Variants of a member's class probabilities at lower temperatures.

Forests and least-squares fits rank the classes well, but are underconfident where classes separate.
A blend that minimizes the Brier score would give them too little weight.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from biasvar.arrays import Array
from biasvar.models.challenger.training_data import Predictor, TrainingData

EXPONENTS = (1, 2, 5)


def fit_sharpened(fit: Callable[[TrainingData], Predictor], data: TrainingData) -> Predictor:
    """Fit a member with one variant, and raise its probabilities to each of `EXPONENTS`."""
    return partial(_predict_sharpened, fit(data))


def _predict_sharpened(predictor: Predictor, X: Array) -> Array:
    powers = np.maximum(predictor(X), 1e-9) ** np.array(EXPONENTS)[:, None]
    return powers / powers.sum(axis=2, keepdims=True)
