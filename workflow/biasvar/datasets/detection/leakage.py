"""Detection of target leakage: a column that predicts the target alone, such as a rescaled copy."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.ndimage import uniform_filter1d

from biasvar.arrays import Array, Features
from biasvar.datasets.detection.columns import list_columns
from biasvar.datasets.detection.dependence import compute_group_means, list_lagged_pairs
from biasvar.datasets.detection.structure import Structure
from biasvar.tables.columns.column import Column

# A column leaks if its error is below this fraction of the constant baseline's.
MAX_RELATIVE_SQUARED_ERROR = 0.02
MAX_RELATIVE_BRIER_SCORE = 0.05
# Under a split by time, it must also be below this fraction of the last value's error.
MAX_ERROR_RELATIVE_TO_LAST_VALUE = 0.1
MAX_UNSEEN_LABEL_FRACTION = 0.05
FOLD_COUNT = 4
MIN_ROWS = 30
MAX_ROWS = 4000

type Fold = tuple[Array, Array]  # masks of the training rows and the test rows


@dataclass(frozen=True)
class TargetLeakage:
    """The leaking `columns`, best predictor first; those of an array are named by index.

    `relative_error` is the first one's error, as a fraction of the constant baseline's.
    """

    columns: tuple[Hashable, ...]
    relative_error: float


def detect_leakage(
    X: Features, y: Array | pd.Series, *, classify: bool, structure: Structure
) -> TargetLeakage | None:
    """Cross-validate a prediction of `y` from each column alone, under the table's own split.

    Return None if no column leaks, if all do, or if `X` is sparse.
    """
    if sparse.issparse(X) or np.ndim(X) != 2 or len(y) < MIN_ROWS:
        return None
    rows = np.sort(np.random.default_rng(0).permutation(len(y))[:MAX_ROWS])
    features = [
        column
        for column in list_columns(pd.DataFrame(X).iloc[rows])
        if column.is_feature and column.name not in structure.group_columns
    ]
    folds = _make_folds(structure, rows)
    if not folds:
        return None
    outputs = np.asarray(y).reshape(len(y), -1)
    if classify:
        target = pd.get_dummies(outputs[rows, 0]).to_numpy(float)
        # Among many columns, one may separate a few rows of a rare class by chance.
        minority_count = len(rows) - target.sum(axis=0).max()
        if minority_count < 5 + np.log(len(features) or 1):
            return None
        threshold = MAX_RELATIVE_BRIER_SCORE
    else:
        scaled = _scale_and_center(outputs)
        target = scaled[rows]
        threshold = MAX_RELATIVE_SQUARED_ERROR
        if structure.times is not None:
            last_value_error = _compute_last_value_error(scaled, structure, rows, folds)
            threshold = min(threshold, MAX_ERROR_RELATIVE_TO_LAST_VALUE * last_value_error)
    errors = {
        column.name: _compute_relative_error(column, target, folds, threshold)
        for column in features
    }
    leaking = sorted((name for name in errors if errors[name] < threshold), key=errors.__getitem__)
    if 0 < len(leaking) < len(features):
        return TargetLeakage(tuple(leaking), errors[leaking[0]])
    return None


def _scale_and_center(outputs: Array) -> Array:
    values = outputs.astype(float)
    values = values / (np.abs(values).max() or 1)
    return values - values.mean(axis=0)


def _make_folds(structure: Structure, rows: Array) -> list[Fold]:
    if structure.times is not None:
        steps = np.unique(structure.times, return_inverse=True)[1][rows]
        edges = np.quantile(steps, np.linspace(0.5, 1, FOLD_COUNT + 1))
        folds = [
            (steps <= start - structure.gap, (steps > start) & (steps <= end))
            for start, end in pairwise(edges)
        ]
    else:
        units = rows if structure.groups is None else structure.groups[rows]
        _, units = np.unique(units, return_inverse=True)
        fold_indices = np.random.default_rng(0).permutation(units.max() + 1)[units] % FOLD_COUNT
        folds = [(fold_indices != index, fold_indices == index) for index in range(FOLD_COUNT)]
    return [(train, test) for train, test in folds if train.any() and test.any()]


def _compute_last_value_error(
    target: Array, structure: Structure, rows: Array, folds: list[Fold]
) -> float:
    """Return the relative error of predicting the previous target, which is no leak."""
    assert structure.times is not None
    earlier, later = list_lagged_pairs(structure.times, structure.groups)
    previous = np.zeros_like(target)
    previous[later] = target[earlier]
    target, previous = target[rows], previous[rows]
    error = sum(((target[test] - previous[test]) ** 2).sum() for _, test in folds)
    baseline_error = sum(
        ((target[test] - target[train].mean(axis=0)) ** 2).sum() for train, test in folds
    )
    return float(error / baseline_error) if baseline_error else 1.0


def _compute_relative_error(
    column: Column, target: Array, folds: list[Fold], threshold: float
) -> float:
    """Return the best simple fit's squared error as a fraction of the constant baseline's.

    Return 1 as soon as the column is known not to leak at `threshold`.
    """
    max_total_error = threshold * len(target) * target.var(axis=0).sum()
    fold_errors, fold_baseline_errors = [], []
    for train, test in folds:
        # A few labels that the training rows lack must not hide a leak, so they are skipped.
        if column.numbers is None:
            is_seen = test & np.isin(column.codes, column.codes[train])
            if is_seen.sum() >= (1 - MAX_UNSEEN_LABEL_FRACTION) * test.sum():
                test = is_seen
        fold_errors.append(np.abs(_predict_from_column(column, target, train, test) - target[test]))
        fold_baseline_errors.append(np.abs(target[test] - target[train].mean(axis=0)))
        if (fold_errors[-1] ** 2).sum(axis=(1, 2)).min() > max_total_error:
            return 1.0
    errors = np.concatenate(fold_errors, axis=1)
    baseline_errors = np.concatenate(fold_baseline_errors)
    if not baseline_errors.any():
        return 1.0
    # A few outliers can hold all the variance, so the absolute error must be small too.
    if errors.sum(axis=(1, 2)).min() > np.sqrt(threshold) * baseline_errors.sum():
        return 1.0
    return float((errors**2).sum(axis=(1, 2)).min() / (baseline_errors**2).sum())


def _predict_from_column(column: Column, target: Array, train: Array, test: Array) -> Array:
    """Return (3, test rows, outputs): by the mean per value, its moving average, and a line."""
    values = column.codes.astype(float) if column.numbers is None else column.numbers
    is_present = (column.codes >= 0) & np.isfinite(values)
    predictions = np.empty((3, test.sum(), target.shape[1]))
    predictions[:] = target[train].mean(axis=0)
    # Missingness itself can be the leak.
    if (train & ~is_present).any():
        predictions[:, ~is_present[test]] = target[train & ~is_present].mean(axis=0)
    if not (train & is_present).any():
        return predictions
    x_train, y_train = values[train & is_present], target[train & is_present]
    x_test = values[test & is_present]
    levels, codes = np.unique(x_train, return_inverse=True)
    means = compute_group_means(y_train, codes)
    for index, curves in enumerate([means, uniform_filter1d(means, 7, axis=0, mode="nearest")]):
        interpolated = [np.interp(x_test, levels, curve) for curve in curves.T]
        predictions[index, is_present[test]] = np.column_stack(interpolated)
    if column.numbers is not None and len(levels) > 1:
        center, scale = x_train.mean(), np.ptp(x_train)
        x_train, x_test = (x_train - center) / scale, (x_test - center) / scale
        slopes = x_train @ y_train / (x_train @ x_train)
        predictions[2, is_present[test]] = y_train.mean(axis=0) + np.outer(x_test, slopes)
    return predictions
