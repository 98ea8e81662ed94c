"""Validation of the output of `predict_proba`."""

import numpy as np

from biasvar.arrays import Array

TOLERANCE = 1e-3  # half-precision softmax outputs sum to 1 only within this

_RAW_SCORES_HINT = (
    "A custom objective or a network without softmax returns raw scores: convert them in "
    "predict_proba, or use a loss that needs no probabilities"
)


def check_probability_shape(probabilities: Array, row_count: int, class_count: int) -> None:
    if probabilities.shape != (row_count, class_count):
        raise ValueError(
            f"predict_proba returned shape {probabilities.shape}, not probabilities of shape "
            f"{(row_count, class_count)}. {_RAW_SCORES_HINT}"
        )


def check_probability_values(probabilities: Array) -> None:
    """Require a distribution along the last axis. The engine reports NaN as a non-finite loss."""
    minimum, maximum = probabilities.min(), probabilities.max()
    if minimum < -TOLERANCE or maximum > 1 + TOLERANCE:
        raise ValueError(
            f"predict_proba returned values from {minimum:.4g} to {maximum:.4g}, not "
            f"probabilities from 0 to 1. {_RAW_SCORES_HINT}"
        )
    sums = probabilities.sum(axis=-1, dtype=float).ravel()
    worst_sum = sums[np.abs(sums - 1).argmax()]
    if abs(worst_sum - 1) > TOLERANCE:
        raise ValueError(
            f"predict_proba returned probabilities that sum to {worst_sum:.4g}, not 1. A "
            "one-vs-all objective does not normalize them: use a softmax objective, "
            "CalibratedClassifierCV, or loss='0-1'"
        )
