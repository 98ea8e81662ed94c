"""Support for Polars frames. Polars is optional, and imported only if a user passes its data."""

import sys

import pandas as pd

from biasvar.arrays import Features
from biasvar.errors import InputError


def is_polars_frame(X: Features) -> bool:
    polars = sys.modules.get("polars")
    return polars is not None and isinstance(X, polars.DataFrame)


def is_numeric_polars_frame(X: Features) -> bool:
    return is_polars_frame(X) and all(dtype.to_python() in (int, float, bool) for dtype in X.dtypes)


def convert_to_pandas(X: Features) -> Features:
    """Convert a Polars frame, and return any other input unchanged."""
    return X.to_pandas() if is_polars_frame(X) else X


def append_polars_rows(frame: Features, rows: Features) -> Features:
    """Return the Polars `frame` followed by `rows`, a Polars or pandas frame.

    Columns are matched by name. One that `rows` lacks is null there, and extra ones are dropped.
    """
    import polars

    if isinstance(rows, pd.DataFrame):
        rows = polars.from_pandas(rows)
    shared_columns = [name for name in frame.columns if name in rows.columns]
    try:
        return polars.concat([frame, rows[shared_columns]], how="diagonal_relaxed")
    except polars.exceptions.PolarsError as error:
        raise InputError(f"X and X_test have incompatible column types: {error}") from error
