"""The errors of a row's neighbors, against scikit-learn's neighbor search."""

import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import scale

from biasvar.datasets.dataset import Dataset
from biasvar.evaluation.neighbor_errors import measure_neighbor_errors
from biasvar.metrics.losses.squared import SquaredLoss
from biasvar.study.spec import TableSource


def measure_errors(X, y, groups=None, time=None):
    table = TableSource(Dataset(X, y, groups, time)).get_table(SquaredLoss())
    return measure_neighbor_errors(table, SquaredLoss(), seed=0)


def test_errors_match_scikit_learn():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 3)) * [1, 100, 0.01]
    y = np.sin(2 * X[:, 0]) + 0.1 * rng.normal(size=300)
    neighbors = NearestNeighbors(n_neighbors=8).fit(scale(X)).kneighbors(return_distance=False)
    errors = 0.5 * ((y[:, None] - y[neighbors]) ** 2).mean(axis=0) / y.var()
    assert measure_errors(X, y) == pytest.approx((errors[0], errors[4:].mean()))


@pytest.mark.parametrize("option", ["groups", "time"])
def test_neighbors_are_from_other_groups_and_periods(option):
    rng, blocks = np.random.default_rng(0), np.arange(400) // 10
    X = rng.normal(size=(40, 3))[blocks] + 1e-3 * rng.normal(size=(400, 3))
    y = rng.normal(size=40)[blocks]
    assert measure_errors(X, y)[0] < 0.01
    assert measure_errors(X, y, **{option: blocks})[0] > 0.5
