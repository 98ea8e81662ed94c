"""A DataFrame as a numeric matrix and factorized columns, from which rows are quick to take."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from biasvar.arrays import Array
from biasvar.tables.columns.dates.parsing import EPOCH
from biasvar.tables.columns.labels import is_free_text

# Results of `pandas.api.types.infer_dtype`.
_NUMBER_TYPES = ("integer", "floating", "mixed-integer-float", "decimal")
_DATETIME_TYPES = ("datetime64", "datetime", "date", "period")
_DURATION_TYPES = ("timedelta64", "timedelta")
_SECONDS_PER_DAY = 86_400


@dataclass(frozen=True, eq=False)
class CategoricalColumn:
    """Some `rows` of `column`, as `codes` into `categories`. A missing value is the category ""."""

    column: pd.Series
    rows: Array
    codes: Array
    categories: Array
    code_by_category: dict[Any, int]

    @classmethod
    def from_series(cls, column: pd.Series) -> Self:
        values = column.to_numpy(object)
        values = np.where(pd.isna(values), "", values)
        try:
            codes, categories = pd.factorize(values, sort=True)
        except TypeError:  # Categories that cannot be sorted keep their order of appearance.
            codes, categories = pd.factorize(values)
        code_by_category = {category: code for code, category in enumerate(categories)}
        return cls(column, np.arange(len(codes)), codes, categories, code_by_category)

    @property
    def values(self) -> Array:
        return self.categories[self.codes]

    def take(self, rows: Array) -> Self:
        return replace(self, rows=self.rows[rows], codes=self.codes[rows])

    def select_frequent(self, max_count: int) -> Array:
        """Return the `max_count` most frequent categories that occur, in their own order."""
        counts = np.bincount(self.codes)
        frequent_codes = np.argsort(-counts, kind="stable")[:max_count]
        return self.categories[np.sort(frequent_codes[counts[frequent_codes] > 0])]

    def encode_one_hot(self, categories: Array) -> Array:
        """Return a boolean column for each of `categories`."""
        codes = [self.code_by_category.get(category, -1) for category in categories]
        return self.codes[:, None] == codes

    def is_free_text(self) -> bool:
        return is_free_text(self.column.take(self.rows))


@dataclass(frozen=True, eq=False)
class ColumnArrays:
    """A frame's columns. `numeric` is in Fortran order: the layout sets the last bits of a mean."""

    numeric: Array
    categorical: list[CategoricalColumn]

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, numeric_mask: Array) -> Self:
        numeric_frame = frame if numeric_mask.all() else frame.iloc[:, numeric_mask]
        numeric = np.asfortranarray(numeric_frame.to_numpy(float, na_value=np.nan))
        categorical = [
            CategoricalColumn.from_series(frame.iloc[:, index])
            for index in np.flatnonzero(~numeric_mask)
        ]
        return cls(numeric, categorical)

    def take(self, rows: Array) -> ColumnArrays:
        numeric = self.numeric.T.take(rows, axis=1).T
        return ColumnArrays(numeric, [column.take(rows) for column in self.categorical])


def get_numeric_mask(frame: pd.DataFrame) -> Array:
    """Return whether each column has a numeric dtype."""
    return np.array([pd.api.types.is_numeric_dtype(dtype) for dtype in frame.dtypes])


def find_convertible_columns(frame: pd.DataFrame) -> dict[int, str]:
    """Return the inferred type, by column index, of dates, durations and object-dtype numbers."""
    type_by_index = {}
    for index, dtype in enumerate(frame.dtypes):
        is_label_dtype = isinstance(dtype, pd.StringDtype | pd.CategoricalDtype)
        if is_label_dtype or pd.api.types.is_numeric_dtype(dtype):
            continue
        inferred_type = pd.api.types.infer_dtype(frame.iloc[:, index])
        if inferred_type in _NUMBER_TYPES + _DATETIME_TYPES + _DURATION_TYPES:
            type_by_index[index] = inferred_type
    return type_by_index


def convert_to_numeric(frame: pd.DataFrame, type_by_index: dict[int, str]) -> pd.DataFrame:
    """Convert the columns that `find_convertible_columns` found to floats.

    Durations become days, and dates days since 1970, as in a table that is read from a file.
    """
    if not type_by_index:
        return frame
    frame = frame.copy(deep=False)
    for index, inferred_type in type_by_index.items():
        column = frame.iloc[:, index]
        if inferred_type == "period":
            column = column.dt.to_timestamp()
        if inferred_type in _DATETIME_TYPES:
            column = pd.to_datetime(column, utc=True) - EPOCH
        if inferred_type not in _NUMBER_TYPES:
            column = pd.to_timedelta(column).dt.total_seconds() / _SECONDS_PER_DAY
        frame.isetitem(index, column.to_numpy(float, na_value=np.nan))
    return frame
