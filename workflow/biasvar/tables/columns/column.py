"""`Column`: the cells of a column, the values that they were parsed to, and derived statistics."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from biasvar.arrays import Array
from biasvar.errors import InputError
from biasvar.tables.columns.dates.parsing import EPOCH, read_dates
from biasvar.tables.columns.durations import are_dotted_times
from biasvar.tables.columns.missing import drop_missing
from biasvar.tables.options import DATE_ORDERS

type ColumnKind = Literal["number", "category", "boolean", "date", "time", "text", "unparsed"]

# How the values of these kinds are encoded as floats.
ENCODING_DETAILS = {
    "boolean": "1 for true or yes, 0 otherwise",
    "date": "days since 1970-01-01",
    "time": "hours",
}
DATE_SAMPLE_SIZE = 20


@dataclass(frozen=True, eq=False)
class Column:
    """A column's original `cells` and parsed `values`, which the reader indexes by line number.

    `from_series` wraps a pandas column of any dtype without parsing it. Statistics are lazy.
    """

    # `str` from the reader; otherwise any pandas label, or None.
    name: Any
    kind: ColumnKind
    cells: pd.Series
    # `str` for categories and text, and float64 otherwise. A missing value is NaN.
    values: pd.Series
    # How the cells were interpreted, for the notes.
    detail: str = ""
    unit: str = ""
    # False for an identifier, an index level, or values that were passed apart from X.
    is_feature: bool = True

    @classmethod
    def from_series(
        cls, name: Hashable, values: pd.Series, is_feature: bool = True, is_epoch_days: bool = False
    ) -> Self:
        """Wrap `values`. `is_epoch_days` marks floats that the reader converted from dates."""
        kind: ColumnKind = "date" if is_epoch_days else "unparsed"
        return cls(name, kind, values, values, is_feature=is_feature)

    @cached_property
    def is_integer(self) -> bool:
        """Whether the reader parsed the column as integers without a unit."""
        if self.kind != "number" or self.unit:
            return False
        return not (self.values.to_numpy() % 1 > 0).any()

    @cached_property
    def missing_count(self) -> int:
        return int(self.values.array.isna().sum())

    @property
    def present_count(self) -> int:
        return len(self.values) - self.missing_count

    @cached_property
    def distinct_count(self) -> int:
        """The number of distinct values, excluding NaN."""
        if self.kind == "unparsed":
            return len(self.counts)
        # The reader needs only the count, so it does not keep a code for each row in memory.
        count = len(self.values.array.unique())
        return count - 1 if self.missing_count else count

    @property
    def missing_fraction(self) -> float:
        return float((self.codes < 0).mean())

    @cached_property
    def _factorization(self) -> tuple[Array, pd.Index]:
        codes, uniques = factorize_cells(self.values)
        if uniques.dtype == "category":
            uniques = pd.Index(np.asarray(uniques))
        return codes, uniques

    @property
    def codes(self) -> Array:
        """An integer for each row: from 0 in order of appearance, or -1 if it is missing."""
        return self._factorization[0]

    @property
    def distinct_values(self) -> pd.Index:
        """The value of each code."""
        return self._factorization[1]

    @cached_property
    def counts(self) -> Array:
        """The row count of each code."""
        return np.bincount(self.codes[self.codes >= 0])

    @cached_property
    def days(self) -> Array | None:
        """Days since 1970, or None if the column does not hold dates."""
        if self.kind == "date":
            return self.values.to_numpy(float)
        days = _infer_epoch_days(self.distinct_values, str(self.name))
        return None if days is None else self._expand_to_rows(days)

    @cached_property
    def numbers(self) -> Array | None:
        """The values as floats, or None for labels. Dates, durations and numeric text convert."""
        if self.days is not None:
            return self.days
        uniques = self.distinct_values
        if uniques.dtype.kind == "c":
            return None
        if uniques.dtype.kind == "m":
            return self._expand_to_rows(np.asarray(uniques / pd.Timedelta(days=1)))
        try:
            return self._expand_to_rows(np.asarray(uniques, float))
        except TypeError, ValueError:
            return None

    @cached_property
    def has_integer_numbers(self) -> bool:
        """Whether `numbers` exists and has no fractional part."""
        return self.numbers is not None and not (np.abs(np.modf(self.numbers)[0]) > 0).any()

    @cached_property
    def ranks(self) -> Array | None:
        """The standardized ranks of `numbers`, which are robust to outliers."""
        return None if self.numbers is None else compute_standardized_ranks(self.numbers)

    def _expand_to_rows(self, values_by_code: Array) -> Array:
        return np.append(values_by_code, np.nan)[self.codes]

    def select_lines(self, lines: pd.Index) -> Self:
        """Return the rows at `lines`, which must be an ordered subset of the column's lines."""
        if len(lines) == len(self.values):
            return self
        return replace(self, cells=self.cells.loc[lines], values=self.values.loc[lines])

    def describe(self, role: str) -> dict[str, Any]:
        """Return the column's entry in the notes."""
        return {
            "name": self.name,
            "role": role,
            "kind": self.kind,
            "detail": self.detail,
            "distinct": self.distinct_count,
            "missing": self.missing_count,
        }


def make_numeric_column(
    name: str, kind: ColumnKind, cells: pd.Series, values: pd.Series, unit: str = ""
) -> Column:
    """Return a column of floats. The lines of `cells` that `values` lacks become NaN."""
    if kind in ENCODING_DETAILS:
        detail = ENCODING_DETAILS[kind]
    elif unit == "%":
        detail = "percent, as a fraction"
    else:
        detail = f"in {unit}" if unit else ""
    if len(values) < len(cells):
        values = values.reindex(cells.index)
    return Column(name, kind, cells, values.astype(float), detail, unit)


def factorize_cells(cells: pd.Series) -> tuple[Array, pd.Index]:
    """Return `pd.factorize(cells)`. Unhashable cells, such as lists, are compared by `repr`."""
    try:
        return pd.factorize(cells)
    except TypeError:
        return pd.factorize(cells.map(repr))


def compute_standardized_ranks(values: Array) -> Array:
    """Return the ranks of `values` with mean 0 and variance 1. A missing value gets 0."""
    # Equal to `pd.Series(values).rank()`, whose stable sort takes several times as long.
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = pd.Series((counts.cumsum() - (counts - 1) / 2)[codes]).mask(np.isnan(values))
    return ((ranks - ranks.mean()) / (ranks.std() or 1)).fillna(0).to_numpy()


def _infer_epoch_days(values: pd.Index, name: str) -> Array | None:
    """Return `values` as days since 1970, or None if they are not dates. This never raises."""
    if isinstance(values, pd.PeriodIndex):
        values = values.to_timestamp()
    if values.dtype.kind == "M":
        return np.asarray((pd.to_datetime(values, utc=True) - EPOCH) / pd.Timedelta(days=1))
    if values.dtype.kind in "biufcm" or not len(values):
        return None
    sample = pd.Series(values[:DATE_SAMPLE_SIZE].map(str))
    if sample.str.contains(r"\d\d").mean() <= 0.5:
        return None
    text = drop_missing(pd.Series(values.map(str), dtype="str").str.strip())
    if text.empty or are_dotted_times(text):
        return None
    try:
        results = [read_dates(name, text, None, "")]
    except InputError:
        results = []
        for order in DATE_ORDERS:
            with suppress(InputError):
                results.append(read_dates(name, text, order, ""))
    candidates = [result[0].reindex(range(len(values))).to_numpy() for result in results if result]
    # If the day and the month are ambiguous, the order with the smaller steps is the more likely.
    return min(
        candidates, key=lambda days: np.nanmedian(np.diff(np.sort(days), prepend=0)), default=None
    )
