"""The terms of one model at one training size."""

from dataclasses import dataclass, field

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.records import TestSet
from biasvar.storage.records import Record

Z_95 = 1.959964
TERMS = ("error", "variance", "bias2_plus_noise", "bias2", "noise", "train_error")

TermArrays = dict[str, Array]  # keyed by the name of the term


@dataclass(frozen=True, eq=False)
class Terms(Record, tag="terms"):
    """The terms at each test point, and their means with standard errors.

    Arrays have shape (grid_size,) unless a comment gives another.
    """

    pointwise: TermArrays  # (points, grid_size); NaN at a point that no replicate tested
    means: TermArrays
    standard_errors: TermArrays
    reliable: Array  # whether the mean error is stable
    quantiles: TermArrays = field(default_factory=dict)  # of the replicates' errors
    mean_prediction: Array | None = None  # (points, grid_size, outputs)


def make_pointwise_terms(test_set: TestSet, variance: Array, divergence: Array) -> TermArrays:
    """Derive all terms from the `variance` and the centroid's `divergence` from the target."""
    terms = {"variance": variance, "bias2_plus_noise": divergence}
    if test_set.noise is not None:
        noise = np.broadcast_to(test_set.noise[:, None], divergence.shape)
        terms |= {"bias2": divergence, "noise": noise, "bias2_plus_noise": divergence + noise}
    return {"error": terms["variance"] + terms["bias2_plus_noise"], **terms}


def take_weights_and_clusters(
    test_set: TestSet, points: Array
) -> tuple[Array | None, Array | None]:
    """Return the weights and the clusters at `points`, which are indices or a boolean mask."""
    weights = None if test_set.weights is None else test_set.weights[points]
    clusters = None if test_set.clusters is None else test_set.clusters[points]
    return weights, clusters
