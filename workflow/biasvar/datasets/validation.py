"""Validation of a user's X, y and weights. Rows are matched by position, never by pandas index."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from biasvar.arrays import Array, Features
from biasvar.datasets.batch import IndexedDataset
from biasvar.datasets.polars_frames import append_polars_rows, is_polars_frame
from biasvar.errors import InputError
from biasvar.limits import TARGET_MAGNITUDE_RANGE

MIN_ROWS = 10
MIN_CLASS_ROWS = 3
MIN_TEST_ROWS = 2
# The results of `pd.api.types.infer_dtype` that convert to float.
REAL_KINDS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean")


@dataclass(frozen=True, eq=False)
class CheckedTable:
    """`dataset` holds the table's `row_count` rows, then those of an external test set, if any."""

    dataset: IndexedDataset
    row_count: int
    groups: Array | None = None
    times: Array | None = None
    # The time steps to skip between training and test rows, whose targets would overlap.
    gap: int = 0
    # If rows were dropped: the index in the user's data of each row that can be tested.
    original_test_indices: Array | None = None
    # Whether X is a kernel or distance matrix.
    is_pairwise: bool = False

    @property
    def external_test_rows(self) -> Array:
        return np.arange(self.row_count, len(self.dataset))

    def drop_columns(self, names: Sequence[Hashable]) -> Self:
        if not names:
            return self
        X, polars_X = self.dataset.X.drop(columns=list(names)), self.dataset.polars_X
        return self._replace_features(X, None if polars_X is None else polars_X[list(X.columns)])

    def make_columns_constant(self, names: Sequence[Hashable]) -> Self:
        """Remove the information in the columns `names`, but keep them for a model that selects."""
        X, polars_X = self.dataset.X.copy(), self.dataset.polars_X
        for name in names:
            first_valid_indices = np.full(len(X), X[name].notna().argmax())
            X[name] = X[name].array.take(first_valid_indices)
            if polars_X is not None:
                polars_X = polars_X.with_columns(polars_X[name][first_valid_indices])
        return self._replace_features(X, polars_X)

    def attach_original_features(self, X: Features, X_test: Features = None) -> Self:
        """Keep `X` for estimators if it is a Polars frame. Its rows must be the table's."""
        if not is_polars_frame(X):
            return self
        polars_X = X[list(self.dataset.X.columns)]
        if len(self.external_test_rows):
            if not is_polars_frame(X_test):
                X_test = self.dataset.take_features(self.external_test_rows)
            polars_X = append_polars_rows(polars_X, X_test)
        return self._replace_features(self.dataset.X, polars_X)

    def drop_test_rows(self, is_dropped: Array) -> Self:
        """Drop the external test rows in the mask `is_dropped`."""
        test_indices = np.flatnonzero(~is_dropped)
        if len(test_indices) < MIN_TEST_ROWS:
            raise InputError(
                "The test set's rows are duplicates of the table's, so it would only measure "
                "memorization. Pass rows that the table lacks, or no test set."
            )
        rows = np.append(np.arange(self.row_count), self.row_count + test_indices)
        dataset = self.dataset.take_rows(rows)
        return replace(self, dataset=dataset, original_test_indices=test_indices)

    def _replace_features(self, X: Features, polars_X: Features) -> Self:
        return replace(self, dataset=replace(self.dataset, X=X, polars_X=polars_X))


def check_table(
    X: Features,
    y: ArrayLike,
    *,
    classify: bool,
    groups: ArrayLike | None = None,
    test: tuple[Features, ArrayLike] | None = None,
) -> CheckedTable:
    """Validate the arguments, encode the target, and append `test`, `(X_test, y_test)`."""
    features, targets = _check_X_y(X, y, "X", "y")
    row_count = len(targets)
    if row_count < MIN_ROWS:
        raise InputError(f"{row_count} rows are too few to split: at least {MIN_ROWS} are needed.")
    if test is not None:
        features, targets = _append_test_set(features, targets, test)
    if classify:
        dataset = IndexedDataset(features, *encode_classes(targets))
    else:
        dataset = IndexedDataset(features, check_numeric_targets(targets))
    table_y, test_y = dataset.y[:row_count], dataset.y[row_count:]
    if (table_y == table_y[0]).all():
        raise InputError("The target is constant, so there is nothing to learn.")
    if dataset.classes is not None:
        _check_class_counts(dataset.classes, table_y)
        if test is not None and not np.isin(test_y, table_y).any():
            raise InputError("y_test has none of y's labels: write the classes the same way.")
        _check_label_types(dataset.classes)
    group_codes = None if groups is None else _encode_groups(groups, row_count)
    table = CheckedTable(dataset, row_count, group_codes)
    return table.attach_original_features(X, None if test is None else test[0])


def check_target_matrix(y: ArrayLike, name: str) -> Array:
    """Return `y` as (rows, outputs), which cannot broadcast wrongly. Errors call it `name`."""
    if isinstance(y, str):
        raise InputError(f"{name} must be the column's values, such as table[{y!r}], not its name.")
    values = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if values.ndim not in (1, 2) or not values.size:
        raise InputError(f"{name} must have one row per example, not shape {values.shape}.")
    values = values.reshape(len(values), -1)
    is_missing = pd.isna(values).any(axis=1)
    if is_missing.any():
        raise InputError(
            f"{name} is missing in {is_missing.sum()} rows, first at position "
            f"{is_missing.argmax()}. Drop those rows."
        )
    return values


def check_numeric_targets(y: Array) -> Array:
    """Return the matrix `y` as finite floats."""
    if y.dtype.kind in "cmM":  # NumPy would convert these silently
        raise InputError(f"This loss needs a numeric target of real values, not {y.dtype}.")
    try:
        values = y.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"This loss needs a numeric target ({error}). For labels, use a classifier."
        ) from error
    is_finite = np.isfinite(values).all(axis=1)
    if not is_finite.all():
        row_index = is_finite.argmin()
        raise InputError(f"The target has an infinite value, first at position {row_index}.")
    check_target_scale(values)
    return values


def check_target_scale(
    targets: Array, limits: tuple[float, float] = TARGET_MAGNITUDE_RANGE
) -> None:
    """Check the largest magnitude: standard errors use fourth powers, which must fit in a float."""
    magnitude = np.abs(targets).max()
    minimum, maximum = limits
    if magnitude and not minimum <= magnitude <= maximum:
        raise InputError(
            f"The target reaches {magnitude:.0e}, outside the limits of {minimum:.0e} to "
            f"{maximum:.0e}. Give it in other units, nearer to 1."
        )


def encode_classes(y: Array) -> tuple[Array, Array]:
    """Return each label's index among the sorted classes, as (rows, 1), and those classes."""
    if y.shape[1] != 1:
        raise InputError("Classification takes one column of labels: decompose each on its own.")
    try:
        codes, classes = pd.factorize(y[:, 0], sort=True)
    except TypeError:  # unorderable labels keep their order of appearance
        codes, classes = pd.factorize(y[:, 0])
    return codes[:, None], np.asarray(classes)


def check_finite_columns(frame: pd.DataFrame, name: str) -> None:
    is_infinite = np.isinf(frame.select_dtypes("floating")).any()
    if is_infinite.any():
        raise InputError(f"{name} has an infinite value in column {is_infinite.idxmax()!r}.")


def check_weights(weights: ArrayLike, row_count: int, name: str) -> Array:
    """Return `weights` as `row_count` non-negative floats. Errors call them `name`."""
    values = check_target_matrix(weights, name)
    if values.shape != (row_count, 1) or pd.api.types.infer_dtype(values[:, 0]) not in REAL_KINDS:
        raise InputError(f"{name} must hold one number for each of the {row_count} rows.")
    values = values[:, 0].astype(float)
    if not (np.isfinite(values).all() and values.min() >= 0 and values.any()):
        raise InputError(f"{name} must be finite and 0 or more, and not all 0.")
    return values


def compute_rates(counts: Array, exposure: Array) -> Array:
    """Divide each row of `counts` by its `exposure`. Without exposure, the counts must be 0."""
    is_invalid = (exposure == 0) & counts.any(axis=1)
    if is_invalid.any():
        raise InputError(f"The row at position {is_invalid.argmax()} has a count but no exposure.")
    return counts / np.where(exposure > 0, exposure, 1)[:, None]


def _is_sparse(X: Features) -> bool:
    """Avoid importing SciPy, which opening stored results does not need."""
    return hasattr(X, "tocsr")


def _check_X_y(X: Features, y: ArrayLike, X_name: str, y_name: str) -> tuple[Features, Array]:
    features, targets = _check_features(X, X_name), check_target_matrix(y, y_name)
    if features.shape[0] != len(targets):
        raise InputError(f"{X_name} has {features.shape[0]} rows and {y_name} has {len(targets)}.")
    return features, targets


def _check_features(X: Features, name: str) -> Features:
    """Return `X` as a CSR matrix, a pandas object or an array, without infinite values."""
    if _is_sparse(X):
        X = X.tocsr()
    elif not isinstance(X, pd.DataFrame | pd.Series):
        try:
            X = X.to_pandas() if hasattr(X, "to_pandas") else np.asarray(X)
        except ValueError as error:
            raise InputError(f"The rows of {name} must all have the same length.") from error
    if X.ndim == 0 or 0 in X.shape:
        raise InputError(f"{name} is empty, or is not an array, a DataFrame or a sparse matrix.")
    # One column of text stays 1-D, as text vectorizers require.
    if X.ndim == 1 and (pd.api.types.is_numeric_dtype(X.dtype) or X.dtype.kind in "mM"):
        X = X.to_frame() if isinstance(X, pd.Series) else X[:, None]
    if isinstance(X, pd.DataFrame):
        check_finite_columns(X, name)
    elif X.dtype.kind == "f" and np.isinf(X.data if _is_sparse(X) else X).any():
        raise InputError(f"{name} has an infinite value.")
    return X


def _append_test_set(X: Features, y: Array, test: object) -> tuple[Features, Array]:
    if not isinstance(test, tuple | list) or len(test) != 2:
        raise InputError("test must be a pair (X_test, y_test).")
    X_test, y_test = _check_X_y(test[0], test[1], "X_test", "y_test")
    if len(y_test) < MIN_TEST_ROWS:
        raise InputError(
            f"The test set needs at least {MIN_TEST_ROWS} rows, to give a standard error."
        )
    if y_test.shape[1] != y.shape[1]:
        raise InputError(f"y has {y.shape[1]} outputs and y_test has {y_test.shape[1]}.")
    return _stack_features(X, X_test), np.vstack([y, y_test])


def _stack_features(X: Features, X_test: Features) -> Features:
    """Return the rows of both in the container of `X`. Two DataFrames are aligned by name."""
    has_names = isinstance(X, pd.DataFrame) and isinstance(X_test, pd.DataFrame)
    if not has_names and X.shape[1:] != X_test.shape[1:]:
        raise InputError(f"X has shape {X.shape} and X_test {X_test.shape}: the columns differ.")
    if _is_sparse(X):
        from scipy import sparse

        return sparse.vstack([X, type(X)(X_test)], format="csr")
    if isinstance(X, pd.Series):
        return pd.concat([X, pd.Series(X_test, name=X.name)])
    if not isinstance(X, pd.DataFrame):
        return np.concatenate([X, X_test.toarray() if _is_sparse(X_test) else X_test])
    if not isinstance(X_test, pd.DataFrame):
        X_test = pd.DataFrame(X_test, columns=X.columns)
    for name in X.columns:
        if name not in X_test.columns:
            raise InputError(f"X_test lacks the column {name!r}.")
    categorical_dtypes = {
        name: _extend_categories(X[name].dtype, X_test[name])
        for name in X.select_dtypes("category")
    }
    if not X.columns.equals(X_test.columns):
        X_test = X_test[X.columns]
    return pd.concat([X, X_test]).astype(categorical_dtypes)


def _extend_categories(dtype: pd.CategoricalDtype, values: pd.Series) -> pd.CategoricalDtype:
    """Return `dtype` with any new categories of `values` appended."""
    unseen = pd.Index(values.dropna().tolist()).difference(dtype.categories, sort=False)
    if not len(unseen):
        return dtype
    return pd.CategoricalDtype([*dtype.categories, *unseen], dtype.ordered)


def _check_label_types(classes: Array) -> None:
    """Reject labels such as 1 and "1", which differ only in type."""
    label_by_text: dict[str, object] = {}
    for label in classes.tolist():
        text = label if isinstance(label, str) else str(label).removesuffix(".0")
        if text in label_by_text:
            raise InputError(
                f"The target has both {label_by_text[text]!r} and {label!r}, which would be two "
                "classes. Give all labels one type, as with y.astype(str)."
            )
        label_by_text[text] = label


def _check_class_counts(classes: Array, class_indices: Array) -> None:
    for label, count in zip(classes.tolist(), np.bincount(class_indices[:, 0]), strict=False):
        if 0 < count < MIN_CLASS_ROWS:
            raise InputError(
                f"Class {label!r} is too rare to split: it has {count} of the {MIN_CLASS_ROWS} "
                "rows needed. Merge it with another class or drop it; if the target is a "
                "quantity, use regression."
            )


def _encode_groups(groups: ArrayLike, row_count: int) -> Array:
    values = check_target_matrix(groups, "groups")
    if values.shape != (row_count, 1):
        raise InputError(f"groups must hold one label for each of the {row_count} rows.")
    return pd.factorize(values[:, 0])[0]
