"""The stored descriptions of a test set and of a split, and weighted means over rows."""

from dataclasses import dataclass

import numpy as np

from biasvar.arrays import Array
from biasvar.storage.records import Record


@dataclass(frozen=True, eq=False)
class TestSet(Record, tag="test_set"):
    """The points on which fits are scored. Arrays have one entry per point, except `classes`."""

    __test__ = False  # pytest would collect it by its name

    method: str
    n_train: int | None
    # (points, outputs) or (points, classes): the truth for a process, and otherwise the observed
    # values, one-hot for classes.
    target: Array
    # None if it cannot be separated from the squared bias.
    noise: Array | None = None
    # Whether the points are a sample from a population, and so add sampling error.
    is_sampled: bool = True
    features: Array | None = None
    # Each point's row index in the user's table or external test set.
    rows: Array | None = None
    # Equal for points whose errors are dependent: those of one group, or one block of time.
    clusters: Array | None = None
    classes: Array | None = None
    # Whether the points are the training rows themselves.
    is_in_sample: bool = False
    weights: Array | None = None

    def compute_mean(self, values: Array) -> Array:
        """Return the weighted mean of `values` over the points, on axis 0."""
        return np.average(values, axis=0, weights=self.weights)


@dataclass(frozen=True)
class SplitNote(Record, tag="split_summary"):
    """How a table is split ("rows", "groups" or "time"), by which column, and why."""

    split: str
    split_by: str | None
    reason: str
    remarks: list[str]
    # The names of the columns that each predict the target alone.
    leaks: list[str]


def apply_weights(values: Array, weights: Array | None) -> Array:
    """Return values whose plain mean and standard error are those of the weighted mean."""
    if weights is None:
        return values
    mean = np.average(values, axis=0, weights=weights)
    return mean + ((values - mean).T * (weights / weights.mean())).T


def average_over_rows(losses: Array, weights: Array | None = None) -> Array:
    """Reduce (fits, rows, grid size) to (fits, grid size). `weights` is (rows,) or (fits, rows)."""
    if weights is None:
        # A matrix product is faster than `mean` over a middle axis.
        return np.ones(losses.shape[1]) @ losses / losses.shape[1]
    normalized_weights = weights / weights.sum(axis=-1, keepdims=True)
    return (normalized_weights[..., None, :] @ losses)[:, 0]
