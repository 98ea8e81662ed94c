"""A scaler fitted to many training sets at once, bitwise equal to scikit-learn's.

The last bit matters, because it orders neighbors that would otherwise tie.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from biasvar.arrays import Array, Features
from biasvar.datasets.batch import IndexedDataset
from biasvar.sweeps.pipelines.column_steps import get_supported_class_name
from biasvar.sweeps.precision import FLOAT64_EPSILON

# (step, X_train, X) -> scaled X. Both arrays are (fits, rows, features), and may be overwritten.
ScaleFunction = Callable[[Any, Array, Array], Array]


@dataclass(frozen=True, eq=False)
class BatchedScaler:
    step: Any
    scale_function: ScaleFunction
    is_fortran_order: bool  # determines the order of summation

    @classmethod
    def from_steps(
        cls, steps: list[Any], dataset: IndexedDataset, train: Array, expected: Features
    ) -> Self | None:
        """Return None unless it reproduces `expected`, the output of `steps` on `train`."""
        class_name = get_supported_class_name(steps[0]) if len(steps) == 1 else None
        if class_name not in _SCALE_FUNCTIONS or dataset.dense_X is None:
            return None
        if not (isinstance(expected, np.ndarray) and expected.dtype == float):
            return None
        for is_fortran_order in (False, True):
            scaler = cls(steps[0], _SCALE_FUNCTIONS[class_name], is_fortran_order)
            actual = scaler.transform_rows(dataset, train[None], train[None])[0]
            if np.array_equal(actual, expected):
                return scaler
        return None

    def transform_rows(self, dataset: IndexedDataset, train: Array, rows: Array) -> Array:
        """Return each fit's `rows`, scaled by its `train` rows, as (fits, rows, features)."""
        assert dataset.dense_X is not None
        X_train = dataset.dense_X.take(train, axis=0)
        if self.is_fortran_order:
            X_train = np.ascontiguousarray(X_train.swapaxes(1, 2)).swapaxes(1, 2)
        return self.scale_function(self.step, X_train, dataset.dense_X.take(rows, axis=0))


def _standardize(step: Any, X_train: Array, X: Array) -> Array:
    n_train = X_train.shape[1]
    mean = X_train.sum(axis=1, keepdims=True) / n_train
    if step.with_mean:
        X -= mean
    if step.with_std:
        X_train -= mean
        correction = X_train.sum(axis=1, keepdims=True) ** 2 / n_train
        sum_of_squares = np.square(X_train, out=X_train).sum(axis=1, keepdims=True)
        variance = (sum_of_squares - correction) / n_train
        error_bound = n_train * FLOAT64_EPSILON * variance + (n_train * mean * FLOAT64_EPSILON) ** 2
        is_constant = variance <= error_bound
        X /= np.sqrt(np.where(is_constant, 1, variance))
    return X


def _scale_min_max(step: Any, X_train: Array, X: Array) -> Array:
    low, high = step.feature_range
    minimum = X_train.min(axis=1, keepdims=True)
    factor = (high - low) / _replace_zero_scales(X_train.max(axis=1, keepdims=True) - minimum)
    X *= factor
    X += low - minimum * factor
    return X.clip(low, high) if step.clip else X


def _scale_max_abs(step: Any, X_train: Array, X: Array) -> Array:
    X /= _replace_zero_scales(np.abs(X_train).max(axis=1, keepdims=True))
    return X.clip(-1, 1) if step.clip else X


def _replace_zero_scales(scales: Array) -> Array:
    return np.where(scales < 10 * FLOAT64_EPSILON, 1, scales)


_SCALE_FUNCTIONS: dict[str, ScaleFunction] = {
    "sklearn.StandardScaler": _standardize,
    "sklearn.MinMaxScaler": _scale_min_max,
    "sklearn.MaxAbsScaler": _scale_max_abs,
}
