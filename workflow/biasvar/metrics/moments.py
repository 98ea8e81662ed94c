"""Mergeable summaries of the predictions of many fits, and the sampling variance of a mean.

The size of a summary does not grow with the number of fits.
"""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from biasvar.arrays import Array
from biasvar.storage.records import Record


class PredictionMoments(Protocol):
    """What a loss retains of `count` fits on one test set."""

    @property
    def count(self) -> int: ...

    @property
    def mean(self) -> Array:
        """The mean prediction in the loss's coordinates, of shape (points, grid_size, outputs)."""

    def merge(self, other: Self) -> Self: ...


@dataclass(frozen=True, eq=False)
class RunningMoments(Record, tag="running_moments"):
    """The mean prediction, and the squared deviations from it, summed over fits and outputs."""

    count: int
    mean: Array  # (points, grid_size, outputs)
    sum_squared_deviations: Array  # (points, grid_size)

    @classmethod
    def from_predictions(cls, predictions: Array) -> Self:
        """Summarize `predictions` of shape (fits, points, grid_size, outputs)."""
        mean = predictions.mean(axis=0)
        deviations = predictions - mean
        return cls(len(predictions), mean, np.einsum("fmsk,fmsk->ms", deviations, deviations))

    def merge(self, other: Self) -> Self:
        """Apply Chan's parallel update, which never subtracts two large sums."""
        count = self.count + other.count
        delta = other.mean - self.mean
        between = np.einsum("msk,msk->ms", delta, delta) * (self.count * other.count / count)
        mean = self.mean + delta * (other.count / count)
        within = self.sum_squared_deviations + other.sum_squared_deviations
        return type(self)(count, mean, within + between)


@dataclass(frozen=True, eq=False)
class LossSums(Record, tag="loss_totals"):
    """The coordinates of the predictions and their losses, each summed over `count` fits."""

    count: int
    coordinates: Array  # (points, grid_size, outputs)
    losses: Array  # (points, grid_size)

    @property
    def mean(self) -> Array:
        return self.coordinates / self.count

    def merge(self, other: Self) -> Self:
        return type(self)(
            self.count + other.count,
            self.coordinates + other.coordinates,
            self.losses + other.losses,
        )

    def subtract(self, other: Self) -> Self:
        """Return the sums without the fits of `other`, which must be among these fits."""
        return type(self)(
            self.count - other.count,
            self.coordinates - other.coordinates,
            self.losses - other.losses,
        )


def sum_by_cluster(values: Array, clusters: Array | None) -> Array:
    """Sum the rows of `values` by label in `clusters`. With None, each row is a cluster."""
    if clusters is None:
        return values
    labels, cluster_indices = np.unique(clusters, return_inverse=True)
    sums = np.zeros((len(labels), *values.shape[1:]))
    np.add.at(sums, cluster_indices, values)
    return sums


def estimate_variance_of_mean(values: Array, clusters: Array | None = None) -> Array:
    """Return the cluster-robust sampling variance of the column means, or NaN for one cluster."""
    deviations = sum_by_cluster(values - values.mean(axis=0), clusters)
    cluster_count = len(deviations)
    correction = cluster_count / (cluster_count - 1) if cluster_count > 1 else np.nan
    return np.einsum("i...,i...->...", deviations, deviations) * correction / len(values) ** 2
