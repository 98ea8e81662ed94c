"""The columns of a DataFrame that detection searches."""

from collections.abc import Collection, Hashable

import pandas as pd

from biasvar.arrays import Features
from biasvar.tables.columns.column import Column


def list_columns(
    X: Features, identifiers: pd.DataFrame | None = None, date_columns: Collection[Hashable] = ()
) -> list[Column]:
    """Return the columns of `X` and `identifiers`, then its named or non-numeric index levels.

    An `X` that is no pandas object has none. `date_columns` names those of days since 1970.
    """
    if not isinstance(X, pd.DataFrame | pd.Series):
        return []
    columns = [
        Column.from_series(name, values, is_epoch_days=name in date_columns)
        for name, values in pd.DataFrame(X).items()
    ]
    if identifiers is not None:
        columns += [
            Column.from_series(name, values, is_feature=False, is_epoch_days=name in date_columns)
            for name, values in pd.DataFrame(identifiers).items()
        ]
    for level in map(X.index.get_level_values, range(X.index.nlevels)):
        if level.name is not None or not pd.api.types.is_numeric_dtype(level):
            name = level.name or "index"
            columns.append(Column.from_series(name, level.to_series(), is_feature=False))
    return columns
