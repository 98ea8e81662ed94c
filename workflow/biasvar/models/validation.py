"""Validation of the arguments of `TableModel` and the challengers.

Several messages contain the phrases that scikit-learn's estimator checks match.
"""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import check_array

from biasvar.arrays import Array, Features
from biasvar.datasets.polars_frames import convert_to_pandas
from biasvar.datasets.validation import check_finite_columns, check_weights
from biasvar.errors import InputError


def convert_array_like(values: Any) -> Any:
    """Return a DataFrame or a Series for labeled data, and a NumPy array for anything else."""
    if hasattr(values, "to_pandas"):
        values = values.to_pandas()
    if isinstance(values, pd.DataFrame | pd.Series):
        return values
    if isinstance(values, pd.Index | pd.api.extensions.ExtensionArray):
        return pd.Series(values)
    array = np.asarray(values)
    # In a list that holds any string, NumPy would convert the numbers and NaN to strings.
    if array.dtype.kind == "U" and isinstance(values, list | tuple):
        return np.asarray(values, dtype=object)
    return array


def take_rows(X: Features, rows: Array) -> Features:
    """Return the `rows` of `X`, which are sorted and distinct. All the rows need no copy."""
    if len(rows) == X.shape[0]:
        return X
    return X.take(rows) if hasattr(X, "iloc") else X[rows]


def check_features(X: Any) -> Features:
    """Return `X` as a non-empty array, CSR matrix, Series, or pandas or Polars frame.

    It may hold strings and missing values.
    """
    if sparse.issparse(X):
        X = X.tocsr()
    elif isinstance(X, dict):
        X = pd.DataFrame(X)
    elif not hasattr(X, "with_columns"):  # A Polars frame reaches the estimator unconverted.
        X = convert_array_like(X)
    shape = tuple(X.shape)
    if not shape or shape[0] == 0:
        raise InputError(f"X has no rows: its shape is {shape}.")
    if shape[1:] == (0,):
        raise InputError(f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")
    if getattr(X, "dtype", np.dtype(float)).kind == "c":
        raise InputError("Complex data not supported: X must hold real numbers or text.")
    return X


def check_features_and_target(X: Any, y: ArrayLike | None) -> tuple[Features, Any]:
    """Return `X` as `check_features` does, and `y` with as many rows and one or two dimensions."""
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    X, targets = check_features(X), convert_array_like(y)
    if targets.ndim not in (1, 2):
        raise InputError(f"y must have one row per example, not shape {targets.shape}.")
    if X.shape[0] != len(targets):
        raise InputError(f"X has {X.shape[0]} rows and y has {len(targets)}.")
    return X, targets


def check_finite_matrix(X: Features) -> Features:
    """Return the result of `check_features` as a pandas frame or a matrix, with no infinity."""
    X = convert_to_pandas(X)
    if isinstance(X, pd.DataFrame | pd.Series):
        frame = pd.DataFrame(X)
        check_finite_columns(frame, "X")
        return frame
    return check_array(
        X, accept_sparse="csr", dtype=None, ensure_all_finite="allow-nan", input_name="X"
    )


def check_sample_weight(weights: ArrayLike, row_count: int, name: str = "sample_weight") -> Array:
    """Return `row_count` finite, non-negative floats that are not all zero."""
    values = np.asarray(convert_array_like(weights))
    if values.dtype.kind in "biuf" and values.size and not values.any():
        raise InputError(f"{name} is zero in every row, so no row has any weight.")
    return check_weights(values, row_count, name)


def check_class_count(class_count: int, row_count: int) -> None:
    """Reject non-integer labels that are mostly distinct, since they are a regression target."""
    if class_count > row_count / 2:
        raise InputError(
            f"Unknown label type: y is continuous, with {class_count:,} distinct values in "
            f"{row_count:,} rows. This estimator is a classifier."
        )


def warn_if_column_vector(y: Any) -> None:
    """Warn the caller of a single-output `fit` if `y` has shape (rows, 1)."""
    if y.shape[1:] == (1,):
        message = "A column-vector y was passed when a 1d array was expected."
        warnings.warn(message, DataConversionWarning, stacklevel=3)
