"""Nearest neighbors for all k, from one ranking by distance and cumulative sums along it.

A table is ranked once for all its training sets. If rows with different targets tie at rank k, the
result depends on scikit-learn's tie-breaking, so its search is used for those query rows.
"""

from collections.abc import Iterator
from functools import partial
from math import ceil, inf, sqrt
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from biasvar.arrays import Array
from biasvar.datasets.batch import Batch, IndexedDataset
from biasvar.limits import CACHE_ELEMENTS
from biasvar.sweeps.known_parameters import KnownParameters
from biasvar.sweeps.precision import sample_training_rows
from biasvar.sweeps.request import PredictionRequest, are_integers
from biasvar.sweeps.solvers.distances import estimate_squared_distance_error
from biasvar.sweeps.solvers.neighbors.ranking import MinkowskiMetric, NeighborRanking

NAME = "neighbours"
SWEPT_PARAMETERS = {
    "sklearn.neighbors.KNeighborsRegressor": ("n_neighbors",),
    "sklearn.neighbors.KNeighborsClassifier": ("n_neighbors",),
}
KNOWN_PARAMETERS = KnownParameters(
    "algorithm leaf_size metric metric_params n_jobs n_neighbors p weights"
)
PREFERS_LARGE_BATCHES = True
MIN_ELEMENTS_FOR_THREADS = 3_000

POWERS = {"euclidean": 2, "l2": 2, "manhattan": 1, "cityblock": 1, "l1": 1, "chebyshev": inf}
MAX_NEIGHBORS = 5_000
NEIGHBOR_CHUNK_SIZE = 500_000
# Above this number of features, scikit-learn uses a brute-force search instead of a tree.
MAX_TREE_FEATURES = 15


def can_solve(request: PredictionRequest, batch: Batch) -> bool:
    estimator = request.estimator
    return (
        batch.dataset.dense_X is not None
        and batch.dataset.float32_X is not None  # so squared distances cannot overflow
        and are_integers(request.swept_values, 1)
        and max(request.swept_values) <= min(batch.train.shape[1], MAX_NEIGHBORS)
        and estimator.weights in ("uniform", "distance", None)
        and not estimator.metric_params
        and _get_power(estimator) in POWERS.values()
        and _are_distances_accurate(request, batch)
    )


def estimate_seconds(request: PredictionRequest, row_count: float, feature_count: float) -> float:
    search_seconds = 1e-10 * row_count * (feature_count + 20)
    return 5e-4 + row_count * (5e-8 * max(request.swept_values) + search_seconds)


def predict(request: PredictionRequest, batch: Batch) -> Array:
    dataset, k_values = batch.dataset, np.array(request.swept_values)
    predictions = request.allocate_predictions(batch)
    is_distance_weighted = request.estimator.weights == "distance"
    metric = MinkowskiMetric.from_dataset(
        dataset, _get_power(request.estimator), _estimate_search_error(request, batch)
    )
    # One neighbor beyond the largest k reveals a tie at that rank.
    depth = min(max(request.swept_values) + 1, batch.train.shape[1])
    shared_ranking = _get_shared_ranking(batch, depth, metric)
    for fit_index, train in enumerate(batch.train):
        rows, inverse = batch.get_unique_query_rows(fit_index)
        outputs = np.empty((len(rows), *predictions.shape[2:]), dtype=predictions.dtype)
        tie_mask = np.zeros(outputs.shape[:2], dtype=bool)
        chunks = _iter_neighborhoods(dataset, train, rows, depth, metric, shared_ranking)
        for chunk, ranking, indices in chunks:
            nearest = indices[:, : k_values.max()]
            neighbors = ranking.neighbors.take(nearest)
            distances = ranking.distances.take(nearest) if is_distance_weighted else None
            outputs[chunk] = _aggregate_targets(request, dataset, k_values, neighbors, distances)
            if ranking.tie_labels is not None:
                labels = np.pad(ranking.tie_labels.take(indices), ((0, 0), (0, 1)))
                next_labels = labels[:, k_values]
                tie_mask[chunk] = (next_labels > 0) & (next_labels == labels[:, k_values - 1])
        if tie_mask.any():
            _break_ties(request, dataset, train, rows, tie_mask, outputs)
        outputs.take(inverse, axis=0, out=predictions[fit_index], mode="clip")
    return predictions


def _get_power(estimator: Any) -> Any:
    return estimator.p if estimator.metric == "minkowski" else POWERS.get(estimator.metric)


def _estimate_search_error(request: PredictionRequest, batch: Batch) -> float:
    """Return the error of the estimator's squared distances; negligible except by brute force."""
    estimator, dataset = request.estimator, batch.dataset
    is_brute_force = estimator.algorithm == "brute"
    if estimator.algorithm == "auto":
        is_large_k = max(request.swept_values) >= batch.train.shape[1] // 2
        is_brute_force = is_large_k or dataset.X.shape[1] > MAX_TREE_FEATURES
    if is_brute_force and _get_power(estimator) == 2:
        return estimate_squared_distance_error(dataset)
    return 0.0


def _are_distances_accurate(request: PredictionRequest, batch: Batch) -> bool:
    """Return whether the estimator's error leaves its weights intact and only swaps near ties."""
    error = _estimate_search_error(request, batch)
    if not error:
        return True
    X = batch.dataset.dense_X
    assert X is not None
    squares = cdist(X[sample_training_rows(batch, 16)], X[batch.train[0]], "sqeuclidean")
    nearest_squares = np.where(squares > 0, squares, np.inf).min(axis=1)
    if request.estimator.weights == "distance":
        return bool(error <= 1e-10 * nearest_squares.min())
    return bool(error <= 1e-6 * np.median(nearest_squares))


def _get_shared_ranking(batch: Batch, k: int, metric: MinkowskiMetric) -> NeighborRanking | None:
    """Return a ranking of the whole table that nearly always holds `k` rows of a training set.

    Return None if the batch has no `source`, or if that ranking would be too deep.
    """
    dataset, source, n_train = batch.dataset, batch.source, batch.train.shape[1]
    if source is None:
        return None
    # Rounded, so that training sets of whole groups, whose sizes vary, still share one ranking.
    fraction = 2 ** (np.floor(4 * np.log2(n_train / len(source))) / 4)
    depth = min(len(source), ceil((k + 3.5 * sqrt(k) + 4) / fraction))
    if depth * len(dataset) > CACHE_ELEMENTS // 2 or depth > 2 * n_train:
        return None
    key = ("ranking", depth, metric, hash(source.tobytes()))
    all_rows = np.arange(len(dataset))
    rank_rows = partial(NeighborRanking.from_search, dataset, all_rows, source, depth, metric)
    return dataset.get_or_compute(key, rank_rows, depth * len(dataset))


def _iter_neighborhoods(
    dataset: IndexedDataset,
    train: Array,
    rows: Array,
    k: int,
    metric: MinkowskiMetric,
    shared_ranking: NeighborRanking | None,
) -> Iterator[tuple[slice | Array, NeighborRanking, Array]]:
    """Yield chunks of `rows`, each with a ranking and the flat indices of its `k` neighbors.

    Rows for which `shared_ranking` is too shallow are yielded again, with a ranking of their own.
    """
    counts: Array = np.bincount(train, minlength=len(dataset))
    unique_train = np.flatnonzero(counts)
    has_repeats = len(unique_train) < len(train)
    if not has_repeats:
        counts = counts > 0
    chunk_size = max(1, NEIGHBOR_CHUNK_SIZE // k)
    for start in range(0, len(rows), chunk_size):
        chunk: slice | Array = slice(start, start + chunk_size)
        if shared_ranking is not None:
            indices, is_incomplete = shared_ranking.locate_training_rows(rows[chunk], counts, k)
            yield chunk, shared_ranking, indices
            chunk = start + np.flatnonzero(is_incomplete)
        row_count = len(rows[chunk])
        if not row_count:
            continue
        ranking = NeighborRanking.from_search(dataset, rows[chunk], unique_train, k, metric)
        if has_repeats:
            indices, _ = ranking.locate_training_rows(np.arange(row_count), counts, k)
        else:
            indices = np.arange(row_count * k).reshape(row_count, k)
        yield chunk, ranking, indices


def _break_ties(
    request: PredictionRequest,
    dataset: IndexedDataset,
    train: Array,
    rows: Array,
    tie_mask: Array,
    outputs: Array,
) -> None:
    """Overwrite `outputs` at `tie_mask`, from the neighbors that scikit-learn selects."""
    from sklearn.neighbors import NearestNeighbors

    estimator, searches = request.estimator, {}
    options = {name: getattr(estimator, name) for name in ("algorithm", "leaf_size", "metric", "p")}
    X_train = np.asarray(dataset.take_features(train))
    X_query = np.asarray(dataset.take_features(rows))
    for param_index in np.flatnonzero(tie_mask.any(axis=0)):
        k, is_tied = request.swept_values[param_index], tie_mask[:, param_index]
        is_large_k = k >= len(train) // 2  # scikit-learn then selects another algorithm
        if is_large_k not in searches:
            searches[is_large_k] = NearestNeighbors(n_neighbors=k, **options).fit(X_train)
        distances, indices = searches[is_large_k].kneighbors(X_query[is_tied], k)
        if estimator.weights != "distance":
            distances = None
        aggregates = _aggregate_targets(request, dataset, np.array([k]), train[indices], distances)
        outputs[is_tied, param_index] = aggregates[:, 0]


def _aggregate_targets(
    request: PredictionRequest,
    dataset: IndexedDataset,
    k_values: Array,
    neighbors: Array,
    distances: Array | None,
) -> Array:
    """Return predictions of shape (rows, k values, width); uniform weights without `distances`."""
    weights = None
    if distances is not None:
        # Training rows at distance 0 take all the weight.
        with np.errstate(divide="ignore"):
            weights = np.where(distances[:, :1] == 0, distances == 0, 1 / distances)
    columns: Iterator[Array]
    if request.output == "value":
        columns = (target.take(neighbors) for target in dataset.y.T)
    else:
        labels = dataset.y[:, 0].take(neighbors)
        columns = (labels == label for label in range(dataset.output_count))
    if weights is not None:
        columns = (column * weights for column in columns)
    sums = (_sum_first_k(column, k_values) for column in columns)
    if request.output == "label":
        return _find_majority(sums)[..., None]
    weight_sums = k_values if weights is None else _sum_first_k(weights, k_values)
    return np.stack([column_sums / weight_sums for column_sums in sums], axis=2)


def _sum_first_k(values: Array, k_values: Array) -> Array:
    if len(k_values) > 100:
        return values.cumsum(axis=1)[:, k_values - 1]
    # A matrix product does more arithmetic than `cumsum`, in much less time.
    indicators = (np.arange(values.shape[1])[:, None] < k_values).astype(float)
    return values.astype(float, copy=False) @ indicators


def _find_majority(votes_by_class: Iterator[Array]) -> Array:
    """Return the index of the first class with the most votes, holding one class at a time."""
    max_votes = next(votes_by_class)
    labels = np.zeros(max_votes.shape, dtype=int)
    for label, votes in enumerate(votes_by_class, start=1):
        np.maximum(labels, (votes > max_votes) * label, out=labels)
        np.maximum(max_votes, votes, out=max_votes)
    return labels
