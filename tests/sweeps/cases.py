"""Numerically difficult datasets, and helpers that compare a solver with refitting."""

import dataclasses
import sys
import zlib

import numpy as np
import pandas as pd
from scipy import sparse

from biasvar.datasets.batch import Batch, IndexedDataset
from biasvar.models.spec import make_model_spec
from biasvar.sweeps.plan import SolverLog
from biasvar.sweeps.planner import plan_sweep
from biasvar.sweeps.request import PredictionRequest
from biasvar.sweeps.solver import discover_solvers

# CatBoost has no build for Python 3.15.
INSTALLED_SOLVERS = [
    solver
    for solver in discover_solvers()
    if sys.version_info < (3, 15) or solver.name != "catboost"
]

ROW_COUNT, N_TRAIN, N_TEST = 90, 40, 20

# Each function maps four standard normal columns to the features. The keys seed the generator.
FEATURE_CASES = {
    "plain": lambda X, rng: X,
    "one column": lambda X, rng: X[:, :1],
    "duplicates": lambda X, rng: X[rng.integers(25, size=len(X))],
    "lattice": lambda X, rng: X.round().astype(int),
    "wide lattice": lambda X, rng: (np.hstack([X, rng.normal(size=(len(X), 16))]) > 1) / 10,
    "timestamps": lambda X, rng: np.column_stack([X, X**2, 1e8 * rng.integers(3, size=len(X))]),
    "rank deficient": lambda X, rng: np.column_stack([X, X[:, 0] - X[:, 1], np.full(len(X), 0.1)]),
    "p > n": lambda X, rng: np.hstack([X, rng.normal(size=(len(X), 60))]),
    "badly scaled": lambda X, rng: X * [1e-4, 1, 1e2, 1e5] + [0, 1e4, 0, 0],
    "single precision": lambda X, rng: X.astype(np.float32),
    "seconds": lambda X, rng: np.column_stack(
        [X, rng.normal(size=(len(X), 15)), 1.7e9 + 86_400 * rng.integers(5, size=len(X))]
    ),
    "sentinel": lambda X, rng: np.vstack([[1e30, 0, 0, 0], X[1:]]),
    "far from zero": lambda X, rng: np.add(X, [1e14, 0, 0, 0]),
    "collinear, single": lambda X, rng: np.float32(np.column_stack([X, X.sum(axis=1)]) + 30),
    "far, single": lambda X, rng: pd.DataFrame(np.float32(np.add(X, [0, 0, 0, 1e5]))),
    "lattice, single": lambda X, rng: np.float32(rng.integers(4, size=(len(X), 18)) / 10),
    "frame": lambda X, rng: pd.DataFrame(X, columns=list("abcd"), index=rng.permutation(len(X))),
    "sparse": lambda X, rng: sparse.csr_array(X * (X > 0)),
    "missing": lambda X, rng: np.where(rng.random(X.shape) < 0.05, np.nan, X),
}
# Each value is the requested output, and the number of classes or of regression outputs.
TARGET_CASES = {
    "one output": ("value", 1),
    "two outputs": ("value", 2),
    "two labels": ("label", 2),
    "four labels": ("label", 4),
    "margins": ("margin", 2),
    "probabilities": ("probability", 4),
}


def get_output(target_case):
    return TARGET_CASES[target_case][0]


def make_dataset(feature_case, target_case, row_count=ROW_COUNT):
    rng = np.random.default_rng(zlib.crc32(f"{feature_case} {target_case}".encode()))
    output, output_count = TARGET_CASES[target_case]
    X = rng.normal(size=(row_count, 4))
    scores = np.sin(X) + X[:, :1] + 0.3 * rng.normal(size=X.shape)
    X = FEATURE_CASES[feature_case](X, rng)
    if output == "value":
        return IndexedDataset(X, 5 + scores[:, :output_count])
    y = scores[:, : min(output_count, 3)].argmax(axis=1)
    if output_count == 4:
        # Class 1 has a single row, so most training sets lack it.
        y[y > 0] += 1
        y[-1] = 1
    return IndexedDataset(X, y[:, None], np.array(["<b>", "a", "z", "é"])[:output_count])


def add_weights(dataset):
    """Return `dataset` with unequal row weights, of which a tenth are 0."""
    rng = np.random.default_rng(0)
    weights = rng.exponential(3, len(dataset))
    weights[rng.random(len(dataset)) <= 0.1] = 0
    return dataclasses.replace(dataset, weights=weights)


def make_batch(dataset, fit_count=2, replace=False, n_train=N_TRAIN):
    """Draw training sets from one source. Without replacement, each fit has its own test rows."""
    rng, rows = np.random.default_rng(fit_count), np.arange(len(dataset))
    if replace:
        test, source = rows[:N_TEST], rows[N_TEST:]
        train = rng.choice(source, (fit_count, n_train))
    else:
        permutations = rng.permuted(np.tile(rows, (fit_count, 1)), axis=1)
        test, train, source = permutations[:, :N_TEST], permutations[:, -n_train:], rows
    seeds = rng.integers(2**31 - 1, size=fit_count)
    return Batch.from_rows(dataset, train, test, seeds, range(fit_count), True, source)


def make_plan(estimator, sweep, output, batch, fast=True):
    request = PredictionRequest(estimator, make_model_spec(estimator, sweep).param_grid, output)
    return plan_sweep(request, batch, fast)


def predict_with_log(plan, batch):
    """Return the predictions, and the names of the solvers that produced them."""
    log = SolverLog()
    predictions = plan.predict(batch, log)
    assert not log.failures  # otherwise the refits would pass any comparison
    return predictions, sorted(log.solver_names)


def assert_matches_refitting(estimator, sweep, output, batch, **tolerances):
    """Compare the planned predictions with refitting, and return the solvers that were used."""
    actual, solver_names = predict_with_log(make_plan(estimator, sweep, output, batch), batch)
    expected = make_plan(estimator, sweep, output, batch, fast=False).predict(batch)
    np.testing.assert_allclose(actual, expected, **tolerances)
    return solver_names
