"""Predictions of a few individual fits, at points that are suitable for plotting."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from biasvar.arrays import Array
from biasvar.datasets.batch import Batch, IndexedDataset
from biasvar.datasets.polars_frames import append_polars_rows
from biasvar.decomposition.experiment import Experiment
from biasvar.decomposition.measurement import ExampleFits
from biasvar.decomposition.parallel.scheduler import run_tasks
from biasvar.decomposition.resampling.base import ResamplingScheme
from biasvar.metrics.losses.base import Loss
from biasvar.native_libraries import limit_native_threads
from biasvar.sweeps.refit import SweepFitError

GRID_POINTS_PER_AXIS = {1: 161, 2: 41}  # keyed by the number of features
MAX_SCATTER_POINTS = 200
MAX_STORED_TRAINING_SETS = 20
MAX_STORED_TRAINING_ROWS = 500

Predictor = Callable[[list[Batch]], Array]


def fit_examples(
    experiment: Experiment, scheme: ResamplingScheme, count: int, n_jobs: int | None = 1
) -> ExampleFits:
    """Predict `count` fits on a grid of one or two features, or otherwise on held-out rows."""
    predict = partial(_predict_batches, experiment, n_jobs)
    batches = [
        replace(batch, scores_training=False) for batch in scheme.draw_example_batches(range(count))
    ]
    X = scheme.test_set.features
    if X is None:
        X = batches[0].dataset.dense_X
    with experiment.annotate_failures(), limit_native_threads():
        if X is not None and X.shape[1] in GRID_POINTS_PER_AXIS:
            # A model may reject points between the rows, as an encoder of integer categories does.
            with suppress(SweepFitError):
                return _fit_grid_examples(predict, scheme, batches, X)
        return _fit_scatter_examples(predict, experiment.loss, scheme, batches)


def _fit_grid_examples(
    predict: Predictor, scheme: ResamplingScheme, batches: list[Batch], X: Array
) -> ExampleFits:
    dataset = batches[0].dataset
    assert dataset.dense_X is not None
    grid = _make_grid(X if len(X) > 2 else dataset.dense_X)
    training_sets = [rows[:MAX_STORED_TRAINING_ROWS] for batch in batches for rows in batch.train]
    return ExampleFits(
        kind="curve" if grid.shape[1] == 1 else "regions",
        n_train=scheme.test_set.n_train or 0,
        feature_names=_list_feature_names(dataset, grid.shape[1]),
        X=grid,
        predictions=predict(_replace_test_rows(batches, grid)),
        truth=scheme.compute_truth(grid),
        training_sets=[
            (dataset.dense_X[rows], dataset.y[rows])
            for rows in training_sets[:MAX_STORED_TRAINING_SETS]
        ],
        classes=dataset.classes,
    )


def _fit_scatter_examples(
    predict: Predictor, loss: Loss, scheme: ResamplingScheme, batches: list[Batch]
) -> ExampleFits:
    dataset, test_size = batches[0].dataset, batches[0].test.shape[1]
    # Evenly spaced, because the test rows are in the order of the table, which may be sorted.
    points = np.linspace(0, test_size - 1, min(test_size, MAX_SCATTER_POINTS)).astype(int)
    batches = [replace(batch, test=batch.test[:, points]) for batch in batches]
    if scheme.test_set.noise is None:
        truth = loss.encode_targets(dataset.y[batches[0].test[0]], dataset.output_count)
    else:
        truth = scheme.test_set.target[points]
    return ExampleFits(
        kind="scatter",
        n_train=scheme.test_set.n_train or 0,
        feature_names=[],
        X=np.empty((len(points), 0)),
        predictions=predict(batches),
        truth=truth,
        training_sets=[],
        classes=dataset.classes,
    )


def _predict_batches(experiment: Experiment, n_jobs: int | None, batches: list[Batch]) -> Array:
    plan = experiment.plan_sweep(batches[0])
    if plan.releases_gil and not plan.prefers_large_batches:
        fits = [batch[index : index + 1] for batch in batches for index in range(len(batch))]
        predictions = list(run_tasks(plan.predict, fits, n_jobs, prefer_threads=True))
    else:
        predictions = [plan.predict(batch) for batch in batches]
    output_count = batches[0].dataset.output_count
    return experiment.loss.to_target_scale(np.concatenate(predictions), output_count)


def _make_grid(X: Array) -> Array:
    axes = np.linspace(X.min(axis=0), X.max(axis=0), GRID_POINTS_PER_AXIS[X.shape[1]]).T
    return np.column_stack([axis.ravel() for axis in np.meshgrid(*axes)])


def _replace_test_rows(batches: list[Batch], grid: Array) -> list[Batch]:
    """Return batches with the same training sets that are tested on the points of `grid`."""
    dataset = _append_rows(batches[0].dataset, grid)
    test_rows = np.arange(len(dataset) - len(grid), len(dataset))
    return [
        Batch.from_rows(
            dataset, batch.train, test_rows, batch.seeds, batch.replicates, scores_training=False
        )
        for batch in batches
    ]


def _append_rows(dataset: IndexedDataset, grid: Array) -> IndexedDataset:
    """Append `grid` to the features, and pad the other arrays with placeholder values."""
    if dataset.polars_X is not None:
        X = append_polars_rows(dataset.polars_X, pd.DataFrame(grid, columns=dataset.X.columns))
    elif isinstance(dataset.X, pd.DataFrame):
        X = pd.concat([dataset.X, pd.DataFrame(grid, columns=dataset.X.columns)])
    else:
        X = np.concatenate([dataset.X, grid])
    padding = (0, len(grid))
    weights = None if dataset.weights is None else np.pad(dataset.weights, padding, "edge")
    groups = None if dataset.groups is None else np.pad(dataset.groups, padding, "edge")
    return IndexedDataset(X, np.pad(dataset.y, (padding, (0, 0))), dataset.classes, weights, groups)


def _list_feature_names(dataset: IndexedDataset, feature_count: int) -> list[str]:
    if isinstance(dataset.X, pd.DataFrame):
        return [str(name) for name in dataset.X.columns]
    if feature_count == 1:
        return ["x"]
    return [f"x{index + 1}" for index in range(feature_count)]
