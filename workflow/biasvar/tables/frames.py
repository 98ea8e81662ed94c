"""Reading a DataFrame or an array into a `CleanTable`, by the same rules as a file."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from biasvar.errors import InputError
from biasvar.tables.clean_table import CleanTable, Task
from biasvar.tables.cleaning.external_test_set import clean_test_table
from biasvar.tables.cleaning.roles import ColumnRoles, find_role_columns
from biasvar.tables.cleaning.training_table import RawTable, clean_training_table
from biasvar.tables.columns.reader import ColumnReader
from biasvar.tables.grid import FRAME_FORMAT, CellGrid, format_column_names, make_typed_grid
from biasvar.tables.limits import check_shape
from biasvar.tables.messages import AmbiguousValueError
from biasvar.tables.names import deduplicate_names, find_name, has_name
from biasvar.tables.notes import ReadingNotes
from biasvar.tables.options import check_choices


def from_frame(
    X: pd.DataFrame | ArrayLike,
    y: str | ArrayLike,
    task: Task | None = None,
    *,
    groups: str | ArrayLike | None = None,
    time: str | ArrayLike | None = None,
    weights: str | ArrayLike | None = None,
    exposure: str | ArrayLike | None = None,
) -> CleanTable:
    """Clean in-memory data by the rules of `read_table`.

    Dtypes are trusted: categoricals, and digits held as text, are categories. Other text is parsed
    as in a file.

    Parameters
    ----------
    X : DataFrame, array-like or sparse matrix of shape (n_samples, n_columns)
        The table. Polars and Arrow tables are accepted. The columns of an array are named x0, x1
        and so on. An index that has a name or holds dates becomes an identifier.
    y : str or array-like of shape (n_samples,) or (n_samples, n_targets)
        The target: the name of a column of `X`, or its values.
    task : {"regression", "classification"}, optional
        By default it is inferred from the target.
    groups, time, weights, exposure : str or array-like of shape (n_samples,), optional
        As in `read_table`. Each is the name of a column of `X`, or one value per row.

    Returns
    -------
    CleanTable
        The cleaned table. `X.iloc[table.lines - 1]` are the rows of `X` that it kept.

    Raises
    ------
    InputError
        If the data is unusable, or a cell is ambiguous.

    Examples
    --------
    >>> import pandas as pd
    >>> from biasvar.tables import from_frame
    >>> frame = pd.DataFrame({"rate": ["5%", "12.5%", "n/a"] * 10, "sold": ["yes", "no"] * 15})
    >>> table = from_frame(frame, "sold")
    >>> table.X["rate"][:3].tolist(), table.task
    ([0.05, 0.125, nan], 'classification')
    """
    check_choices(task=task)
    raw_table = _make_raw_table(X, y, groups=groups, time=time, weights=weights, exposure=exposure)
    with translate_frame_errors():
        return clean_training_table(raw_table, task)


def from_test_frame(
    X: pd.DataFrame | ArrayLike,
    y: str | ArrayLike,
    like: CleanTable,
    *,
    weights: str | ArrayLike | None = None,
    exposure: str | ArrayLike | None = None,
) -> CleanTable:
    """Clean an external test set with the columns and formats of a training table.

    Parameters
    ----------
    X : DataFrame, array-like or sparse matrix of shape (n_samples, n_columns)
        The test rows. Columns that `like` does not use are ignored.
    y : str or array-like of shape (n_samples,) or (n_samples, n_targets)
        The target: the name of a column of `X`, or its values.
    like : CleanTable
        The training table, whose label spellings, date orders, decimal marks and units apply.
    weights, exposure : str or array-like of shape (n_samples,), optional
        The name of a column of `X`, or one value per row. The default is the column that has this
        role in `like`, if there is one.

    Returns
    -------
    CleanTable
        The test set, with the features and the task of `like`. It needs only two rows, and may
        lack a class.

    Raises
    ------
    InputError
        If a column of `like` is absent, or has another type or unit.

    Examples
    --------
    >>> import pandas as pd
    >>> from biasvar.tables import from_frame, from_test_frame
    >>> train = pd.DataFrame({"day": ["13/01/1970", "14/01/1970"] * 15, "sales": range(30)})
    >>> test = pd.DataFrame({"day": ["01/02/1970", "02/02/1970"], "sales": [4, 7]})
    >>> from_test_frame(test, "sales", like=from_frame(train, "sales")).X["day"].tolist()
    [31.0, 32.0]
    """
    raw_table = _make_raw_table(X, y, weights=weights, exposure=exposure)
    target_count, expected_count = len(raw_table.roles.targets), pd.DataFrame(like.y).shape[1]
    if target_count != expected_count:
        raise InputError(
            f"The test set has {target_count} targets, but the training table has {expected_count}."
        )
    with translate_frame_errors():
        return clean_test_table(raw_table, like)


def make_column_reader(
    values: Any,
    names: Sequence[str] | None,
    options: Mapping[str, Any] | None,
    name_prefix: str = "x",
) -> ColumnReader:
    """Return a reader of the columns `names` of a table, in that order, or of all its columns.

    `options` are the `CELL_OPTIONS` of `read_table`. `name_prefix` names the columns of an array.
    """
    frame = _as_frame(values, name_prefix)
    header = deduplicate_names(format_column_names(frame.columns))
    if names is not None:
        indices = {name: index for index, name in enumerate(header)}
        for name in names:
            if name in indices:
                continue
            if not has_name(header, name):
                raise InputError(f"X lacks the column {name!r}.")
            indices[name] = find_name(name, header)
        frame, header = frame.iloc[:, [indices[name] for name in names]], list(names)
    grid = _make_frame_grid(frame)
    return ColumnReader(grid, grid.cells, header, **(options or {}))


@contextmanager
def translate_frame_errors() -> Iterator[None]:
    """Replace an error's advice about a file's options with advice about dtypes."""
    try:
        yield
    except AmbiguousValueError as error:
        raise InputError(
            f"{error.problem} (lines count the rows from 1). Give the column the dtype that you "
            "mean, with pd.to_numeric, pd.to_datetime or astype('category')."
        ) from error


def _make_frame_grid(frame: pd.DataFrame) -> CellGrid:
    """Convert `frame`. Digits that are held as text, such as postcodes, are categorical."""
    grid = make_typed_grid(frame, FRAME_FORMAT)
    digit_columns = {
        index
        for index, cells in grid.cells.items()
        if cells.dtype == "str" and cells.str.isdecimal().sum() == cells.ne("").sum()
    }
    return replace(grid, categorical=grid.categorical | digit_columns)


def _make_raw_table(X: Any, y: Any, **role_arguments: Any) -> RawTable:
    """Join `X`, its index, and those of `y` and `role_arguments` that hold values, in one table."""
    X = _as_frame(X, "x")
    check_shape(*X.shape)
    X_names = format_column_names(X.columns)
    extra_columns = _list_index_columns(X)
    lookup_names = X_names + [format_column_names(column)[0] for column in extra_columns]
    indices_by_role: dict[str, list[int]] = {}
    for role, argument in {"y": y, **role_arguments}.items():
        if argument is None and role != "y":
            continue
        if np.isscalar(argument):
            if index_by_role := find_role_columns(lookup_names, **{role: str(argument)}):
                indices_by_role[role] = [index_by_role[role]]
            continue
        columns = _as_frame(argument, role)
        if len(columns) != len(X) or (role != "y" and columns.shape[1] != 1):
            raise InputError(
                f"X has {len(X):,} rows, so {role} needs one value for each, "
                f"but its shape is {np.shape(argument)}."
            )
        indices_by_role[role] = []
        for name, (_, column) in zip(format_column_names(columns), columns.items(), strict=True):
            # A column that is also in X must not become a feature.
            if name in X_names and X.iloc[:, X_names.index(name)].array.equals(column.array):
                indices_by_role[role].append(X_names.index(name))
            else:
                indices_by_role[role].append(len(X_names) + len(extra_columns))
                extra_columns.append(column.to_frame(name))
    frame = pd.concat([part.reset_index(drop=True) for part in (X, *extra_columns)], axis=1)
    grid = _make_frame_grid(frame)
    header = format_column_names(frame.columns)
    roles = ColumnRoles(
        targets=indices_by_role.pop("y"),
        index_by_role={role: index for role, (index,) in indices_by_role.items()},
        auxiliary=set(range(len(X_names), len(header))),
    )
    reader = ColumnReader(grid, grid.cells, deduplicate_names(header))
    return RawTable(reader, header, roles, ReadingNotes({"name": "the table", **grid.source}))


def _list_index_columns(X: pd.DataFrame) -> list[pd.DataFrame]:
    """Return the index levels that may mark groups or time: those with a name or with dates."""
    levels = map(X.index.get_level_values, range(X.index.nlevels))
    return [
        _as_frame(level, "index")
        for level in levels
        if level.name is not None or level.dtype.kind == "M"
    ]


def _as_frame(values: Any, name_prefix: str) -> pd.DataFrame:
    """Convert any table or column. With the prefix x, nameless columns are x, or x0, x1, ..."""
    if isinstance(values, pd.DataFrame | dict):
        return pd.DataFrame(values)
    if isinstance(values, pd.Series | pd.Index):
        return pd.DataFrame({name_prefix if values.name is None else values.name: values.array})
    if hasattr(values, "to_pandas"):  # Polars and Arrow
        return _as_frame(values.to_pandas(), name_prefix)
    if hasattr(values, "toarray"):
        check_shape(*values.shape)
        values = values.toarray()
    if np.ndim(values) not in (1, 2):
        parameter = "X" if name_prefix == "x" else name_prefix
        raise InputError(
            f"{parameter} must be a table or a column, but its shape is {np.shape(values)}."
        )
    frame = pd.DataFrame(values)
    if frame.shape[1] == 1:
        return frame.set_axis([name_prefix], axis=1)
    return frame.set_axis([f"{name_prefix}{index}" for index in range(frame.shape[1])], axis=1)
