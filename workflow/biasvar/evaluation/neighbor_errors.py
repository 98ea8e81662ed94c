"""How well a row's nearest neighbors predict its target: a sign of structure that is left to learn.

The fifth to eighth neighbors are about as close as the nearest one in a sixth of the rows. So the
two errors are two points of a learning curve of 1-NN, which need no fit.
"""

import numpy as np
from scipy.spatial.distance import pdist, squareform

from biasvar.datasets.rng import make_rng
from biasvar.datasets.validation import CheckedTable
from biasvar.metrics.losses.base import Loss
from biasvar.models.challenger.ensemble import MAX_FEATURES
from biasvar.models.encoding.encoders import Encoder

MAX_ROWS = 2000
NEIGHBOR_COUNT = 8
FARTHER_NEIGHBORS = slice(4, NEIGHBOR_COUNT)
MIN_TIME_DISTANCE = 0.1  # between neighbors, as a fraction of the rows


def measure_neighbor_errors(
    table: CheckedTable, loss: Loss, seed: int
) -> tuple[float, float] | None:
    """Return half the squared difference from the nearest and from the farther neighbors' targets.

    Both are relative to the target's variance. Neighbors are from other groups and other periods.
    Return None if a row has too few neighbors, or if the features or the target are constant.
    """
    dataset = table.dataset
    rows = make_rng(seed, "neighbors").permutation(table.row_count)[:MAX_ROWS]
    y = loss.encode_targets(dataset.y[rows], dataset.output_count)
    try:
        X = Encoder().fit_transform(dataset.take_features(rows), y)
    except TypeError:  # values such as lists, which are neither numbers nor labels
        return None
    X, y = X[:, np.ptp(X, axis=0) > 0][:, :MAX_FEATURES], y[:, np.ptp(y, axis=0) > 0]
    if not (X.size and y.size) or len(rows) <= NEIGHBOR_COUNT:
        return None
    if not loss.is_classification:
        y = y / y.std(axis=0)

    distances = squareform(pdist(X / X.std(axis=0), "sqeuclidean"))
    groups = rows if table.groups is None else table.groups[rows]
    distances[groups[:, None] == groups] = np.inf
    if table.times is not None:
        ranks = np.searchsorted(np.sort(table.times[rows]), table.times[rows])
        distances[np.abs(ranks[:, None] - ranks) < MIN_TIME_DISTANCE * len(rows)] = np.inf
    neighbors = np.argpartition(distances, range(NEIGHBOR_COUNT), axis=1)[:, :NEIGHBOR_COUNT]
    if not np.isfinite(np.take_along_axis(distances, neighbors, axis=1)).all():
        return None
    errors = 0.5 * ((y[:, None] - y[neighbors]) ** 2).sum(axis=2).mean(axis=0) / y.var(axis=0).sum()
    return float(errors[0]), float(errors[FARTHER_NEIGHBORS].mean())
