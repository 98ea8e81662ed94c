"""The weights of the challenger's blend, from its members' held-out predictions."""

import numpy as np

from biasvar.arrays import Array
from biasvar.models.challenger.ensemble import MEMBERS

Blend = dict[str, list[float]]  # for each member's name, the weight of each of its variants

BOOTSTRAP_COUNT = 20
SELECTION_STEPS = 12
MAX_BLOCKS = 200  # of consecutive rows; the bootstrap reweights whole blocks


def fit_blend_weights(predictions: Array, y: Array, weights: Array, variance_power: int) -> Array:
    """Return a weight for each variant in `predictions` of (rows, variants, classes or outputs).

    Variants are selected greedily, with replacement, to minimize the squared error of their mean.
    The result is averaged over bootstrap replicates, which limits selection bias (Caruana and
    others, "Ensemble Selection from Libraries of Models"). Dividing each squared error by the mean
    prediction to the `variance_power` makes this a step of Fisher scoring on the loss.
    """
    output_weights = compute_output_weights(y, weights, variance_power)
    scales = np.sqrt(weights[:, None] * output_weights / predictions.mean(axis=1) ** variance_power)
    variant_count = predictions.shape[1]
    blocks = np.array_split(np.arange(len(y)), min(len(y), MAX_BLOCKS))
    block_grams = np.empty((len(blocks), variant_count, variant_count))
    for index, rows in enumerate(blocks):
        residuals = (predictions[rows] - y[rows, None]) * scales[rows, None]
        residuals = residuals.swapaxes(0, 1).reshape(variant_count, -1)
        block_grams[index] = residuals @ residuals.T
    block_weights = np.random.default_rng(0).exponential(size=(BOOTSTRAP_COUNT, len(blocks)))
    grams = np.tensordot(block_weights, block_grams, 1)
    return np.mean([_select_greedily(gram) for gram in grams], axis=0)


def compute_output_weights(y: Array, weights: Array, variance_power: int) -> Array:
    """Return 1 over each output's loss under a constant prediction, so that units cancel.

    The loss is the squared error over the mean to the `variance_power`. One-hot classes share a
    unit, so each has the weight 1. A constant output has the weight 0.
    """
    is_one_hot = ((y == 0) | (y == 1)).all() and (y.sum(axis=1) == 1).all()
    if is_one_hot or y.shape[1] == 1 or not weights.any():
        return np.ones(y.shape[1])
    means = np.average(y, axis=0, weights=weights)
    variances = np.average((y - means) ** 2, axis=0, weights=weights)
    is_varying = np.ptp(y[weights > 0], axis=0) > 0
    return np.divide(means**variance_power, variances, out=np.zeros(len(means)), where=is_varying)


def group_weights_by_member(names: list[str], weights: Array) -> Blend:
    """Split the variants' `weights` among the members `names`, omitting those with no weight."""
    boundaries = np.cumsum([MEMBERS[name].variant_count for name in names])[:-1]
    weights_by_member = zip(names, np.split(weights.round(6), boundaries), strict=True)
    return {name: values.tolist() for name, values in weights_by_member if values.any()}


def _select_greedily(gram: Array) -> Array:
    """Return each variant's selection frequency, from the Gram matrix of their residuals."""
    counts = np.zeros(len(gram))
    for _ in range(SELECTION_STEPS):
        counts[np.argmin(2 * gram @ counts + gram.diagonal())] += 1
    return counts / SELECTION_STEPS
