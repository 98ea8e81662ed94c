"""Rows ranked by distance, from which the nearest neighbors in any training set are read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist

from biasvar.arrays import Array
from biasvar.datasets.batch import IndexedDataset
from biasvar.sweeps.precision import get_epsilon
from biasvar.sweeps.solvers.distances import factorize_squared_distances

# Distances with a smaller relative difference may be computed in either order.
MIN_RELATIVE_TOLERANCE = 1e-10
# A difference this much smaller than its terms has too few digits left to detect such a tie.
CANCELLATION_THRESHOLD = 1e-3
MIN_PRODUCT_FEATURES = 5
# Up to this count, sorting all distances is faster than scikit-learn's search. A power of two.
MAX_SORTED_CANDIDATES = 2048
INDEX_MASK = MAX_SORTED_CANDIDATES - 1
DISTANCE_CHUNK_SIZE = 65_536


@dataclass(frozen=True)
class MinkowskiMetric:
    """A Minkowski distance, with the tolerances within which the estimator sees a tie.

    `relative_tolerance` applies to distances, and `squared_tolerance` to their squares.
    """

    power: float
    relative_tolerance: float
    squared_tolerance: float

    @classmethod
    def from_dataset(cls, dataset: IndexedDataset, power: float, squared_tolerance: float) -> Self:
        return cls(power, max(MIN_RELATIVE_TOLERANCE, 8 * get_epsilon(dataset)), squared_tolerance)

    def find_ties(self, distances: Array) -> Array:
        """Return whether each distance ties with the next in its sorted row."""
        squares = np.square(distances).ravel()
        lower_bounds = squares[1:] * (1 - 2 * self.relative_tolerance) - self.squared_tolerance
        return np.append(squares[:-1] >= lower_bounds, False).reshape(distances.shape)[:, :-1]


@dataclass(frozen=True, eq=False)
class NeighborRanking:
    """The nearest candidates of each query row in order. All arrays have shape (rows, depth).

    `tie_labels` numbers the runs of equidistant candidates whose order matters, because their
    targets differ or may differ beyond `depth`. It is 0 elsewhere, and None without any tie.
    """

    neighbors: Array
    distances: Array
    tie_labels: Array | None

    @classmethod
    def from_search(
        cls,
        dataset: IndexedDataset,
        rows: Array,
        candidates: Array,
        depth: int,
        metric: MinkowskiMetric,
    ) -> Self:
        X = dataset.dense_X
        assert X is not None
        count = min(depth + 1, len(candidates))
        distances, indices = _find_nearest(X[rows], X[candidates], count, metric.power)
        neighbors, is_complete = candidates[indices], count == len(candidates)
        tie_labels = _label_ties(metric.find_ties(distances), neighbors, dataset.y, is_complete)
        return cls(
            np.ascontiguousarray(neighbors[:, :depth]),
            np.ascontiguousarray(distances[:, :depth]),
            None if tie_labels is None else np.ascontiguousarray(tie_labels[:, :depth]),
        )

    def locate_training_rows(self, rows: Array, counts: Array, k: int) -> tuple[Array, Array]:
        """Return the flat indices of the first `k` training rows in the ranking of each of `rows`.

        `counts` holds each dataset row's multiplicity in the training set, and is boolean if none
        repeats. The second result marks the rows with fewer than `k`, whose indices are invalid.
        """
        depth = self.neighbors.shape[1]
        multiplicities = counts.take(self.neighbors.take(rows, axis=0)).ravel()
        if counts.dtype == bool:
            positions = np.flatnonzero(multiplicities)
            bounds = positions.searchsorted(np.arange(len(rows) + 1) * depth)
        else:
            # Training row number t follows all the positions whose cumulative count is at most t.
            cumulative_counts = multiplicities.cumsum()
            positions = np.bincount(cumulative_counts).cumsum()
            bounds = np.append(0, cumulative_counts[depth - 1 :: depth])
        indices = np.append(positions, 0).take(bounds[:-1, None] + np.arange(k), mode="clip")
        indices += ((rows - np.arange(len(rows))) * depth)[:, None]
        is_incomplete = np.diff(bounds) < k
        indices[is_incomplete] = 0
        return indices, is_incomplete


def _find_nearest(X: Array, candidates: Array, count: int, power: float) -> tuple[Array, Array]:
    """Return the distances and indices of the `count` nearest candidates of each row of `X`."""
    if len(candidates) > MAX_SORTED_CANDIDATES:
        from sklearn.neighbors import NearestNeighbors

        center = np.median(candidates, axis=0)  # the brute-force search loses digits to an offset
        search = NearestNeighbors(n_neighbors=count, p=power).fit(candidates - center)
        return search.kneighbors(X - center)
    if power == 2 and X.shape[1] >= MIN_PRODUCT_FEATURES:
        keys = _compute_keys_by_product(X, candidates, count)
    else:
        keys = _compute_keys_directly(X, candidates, count, power)
    distances = (keys & ~INDEX_MASK).view(float)
    if power == 2:
        np.sqrt(distances, out=distances)
    return distances, keys & INDEX_MASK


def _select_smallest_keys(
    compute_distances: Callable[[slice], Array], row_count: int, candidate_count: int, count: int
) -> Array:
    """Return each row's `count` smallest keys, sorted.

    A key is a distance's bit pattern with the candidate's index in its lowest bits, which are far
    below the tie tolerance. Keys sort as distances do, so a sort replaces a much slower argsort.
    """
    smallest_keys = np.empty((row_count, count), dtype=np.int64)
    candidate_indices = np.arange(candidate_count)
    chunk_size = DISTANCE_CHUNK_SIZE // candidate_count
    for start in range(0, row_count, chunk_size):
        chunk = slice(start, start + chunk_size)
        keys = compute_distances(chunk).view(np.int64)
        keys &= ~INDEX_MASK
        keys |= candidate_indices
        if candidate_count > max(256, 4 * count):
            keys.partition(count, axis=1)
        else:
            keys.sort(axis=1)
        smallest_keys[chunk] = keys[:, :count]
    smallest_keys.sort(axis=1)
    return smallest_keys


def _compute_keys_directly(X: Array, candidates: Array, count: int, power: float) -> Array:
    """Compute distances from coordinate differences. Euclidean distances remain squared."""
    options: Any = {"metric": "sqeuclidean"} if power == 2 else {"metric": "minkowski", "p": power}
    return _select_smallest_keys(
        lambda chunk: cdist(X[chunk], candidates, **options), len(X), len(candidates), count
    )


def _compute_keys_by_product(X: Array, candidates: Array, count: int) -> Array:
    """Compute squared distances by a matrix product, and recompute those lost to cancellation."""
    left, right = factorize_squared_distances(X, candidates)
    keys = _select_smallest_keys(lambda chunk: left[chunk] @ right, len(X), len(candidates), count)
    thresholds = (CANCELLATION_THRESHOLD * left[:, -2]).view(np.int64) | INDEX_MASK
    is_all_inexact = keys[:, -1] <= thresholds
    partly_inexact = np.flatnonzero((keys[:, 0] <= thresholds) & ~is_all_inexact)
    row_keys = keys[partly_inexact]
    rows, ranks = np.divmod(np.flatnonzero(row_keys <= thresholds[partly_inexact, None]), count)
    indices = row_keys[rows, ranks] & INDEX_MASK
    differences = X[partly_inexact[rows]] - candidates[indices]
    exact_bits = np.vecdot(differences, differences).view(np.int64)
    row_keys[rows, ranks] = exact_bits & ~INDEX_MASK | indices
    keys[partly_inexact] = np.sort(row_keys, axis=1) if ranks.any() else row_keys
    if is_all_inexact.any():
        keys[is_all_inexact] = _compute_keys_directly(X[is_all_inexact], candidates, count, 2)
    return keys


def _label_ties(is_tied: Array, neighbors: Array, y: Array, is_complete: bool) -> Array | None:
    """Return `NeighborRanking.tie_labels`. If `is_complete`, every candidate is in the ranking."""
    if not is_tied.any():
        return None
    tied_rows = np.flatnonzero(is_tied.any(axis=1))
    is_tied, targets = is_tied[tied_rows], y[neighbors[tied_rows]]
    is_run_start = np.pad(~is_tied, ((0, 0), (1, 0)), constant_values=True)
    run_labels = is_run_start.cumsum().reshape(len(is_tied), -1)
    is_relevant = np.zeros(run_labels[-1, -1] + 1, dtype=bool)
    targets_differ = (targets[:, 1:] != targets[:, :-1]).any(axis=2)
    is_relevant[run_labels[:, 1:][is_tied & targets_differ]] = True
    if not is_complete:
        is_relevant[run_labels[:, -1]] = True
    tie_labels = np.zeros(neighbors.shape, dtype=np.int32)
    tie_labels[tied_rows] = run_labels * is_relevant[run_labels]
    return tie_labels
