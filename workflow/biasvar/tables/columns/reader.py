"""`ColumnReader`: inferring each column's kind, and dispatching to the parser of that kind."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from biasvar.errors import InputError
from biasvar.tables.columns.column import Column, make_numeric_column
from biasvar.tables.columns.dates.parsing import convert_to_epoch_days, read_dates
from biasvar.tables.columns.dates.patterns import is_date_like, sample_cells
from biasvar.tables.columns.durations import are_dotted_times, read_hours, read_seconds
from biasvar.tables.columns.formats import ColumnFormat
from biasvar.tables.columns.labels import is_boolean, merge_spellings, parse_booleans
from biasvar.tables.columns.missing import drop_missing, find_marked_cells, parse_labels
from biasvar.tables.columns.numbers import (
    FLAGGED_VALUE,
    MAX_LABELS_WITH_DIGITS,
    ParsedNumbers,
    parse_number,
    parse_numbers,
    resolve_numbers,
)
from biasvar.tables.grid import CellGrid, format_cells
from biasvar.tables.messages import describe_cell
from biasvar.tables.options import CELL_OPTIONS

# A date or a time has several numbers, or a number beside a word such as Jan or days.
TEMPORAL_HINT = re.compile(
    r"\d[^\d.,]+\d|\d\. ?\d+\. ?\d|^[01]\d\.[12]\d{3}$|\d(?:\W*| of )[A-Za-z]{3}|[A-Za-z]{3}\W*\d"
)
MIXED_CODES_DETAIL = "codes, because words occur among a few integers"


@dataclass
class ColumnReader:
    """Parses the columns of `body`, the data rows of `grid`, by column index.

    In its methods, `cells` is a column from `get_cells`, and `present` its non-missing cells.
    `remedy` is the advice that ends the error message about an inconsistent cell.
    """

    grid: CellGrid
    body: pd.DataFrame
    names: list[str]
    # The `CELL_OPTIONS`, as in `read_table`.
    missing: Sequence[str] = ()
    decimal: str | None = None
    dates: str | None = None
    flags: str | None = None
    # The training table's decimal mark, for a test set whose own cells determine none.
    known_decimal: str | None = None
    # By name, the format of each column that has been read. `select_lines` does not copy it.
    formats: dict[str, ColumnFormat] = field(default_factory=dict)

    @property
    def cell_options(self) -> dict[str, Any]:
        """The `CELL_OPTIONS` that are set."""
        return {name: getattr(self, name) for name in CELL_OPTIONS if getattr(self, name)}

    def select_lines(self, lines: pd.Index) -> Self:
        """Return a reader of `lines`, which must be an ordered subset of this reader's lines."""
        return self if len(lines) == len(self.body) else replace(self, body=self.body.loc[lines])

    def get_cells(self, index: int) -> pd.Series:
        """Return column `index`, with the cells that the option `missing` lists cleared."""
        lines, uncalculated_lines = self.body.index, self.grid.uncalculated_lines.get(index, [])
        if any(lines.empty or lines[0] <= line <= lines[-1] for line in uncalculated_lines):
            raise InputError(
                f"Column {self.names[index]!r} has formulas without results, because the workbook "
                "was never calculated. Open it in a spreadsheet program and save it again, or "
                "drop the column."
            )
        cells = self.body[index]
        if not self.missing:
            return cells
        is_marked = find_marked_cells(cells, self.missing)
        return cells.mask(is_marked, "") if cells.dtype == "str" else cells.mask(is_marked)

    def select_present(self, text: pd.Series, known_unit: str | None = None) -> pd.Series:
        """Return the non-missing cells of `text`, without flags if the option `flags` is set."""
        if not self.flags:
            return drop_missing(text)
        if known_unit is None:  # a suffix that every value has is a unit
            has_unit = drop_missing(text).str.match(FLAGGED_VALUE).all()
        else:
            has_unit = re.match(FLAGGED_VALUE, f"1 {known_unit}") is not None
        if not has_unit:
            text = text.str.replace(FLAGGED_VALUE, r"\1", regex=True)
        return drop_missing(text)

    def infer_column(self, index: int, remedy: str, *, allow_mixed_codes: bool = False) -> Column:
        """Read column `index` as the kind that its cells suggest.

        With `allow_mixed_codes`, a few integers mixed with words are labels, like school grades.
        """
        cells = self.get_cells(index)
        if cells.dtype != "str":
            return self.read_typed(index, cells)
        present = self.select_present(cells)
        if present.empty:
            return self.read_labels(index)
        # Dates come first, because 2024 Jan would also parse as a number with a unit.
        return (
            self._infer_temporal(index, cells, present, remedy)
            or self._infer_numeric(index, cells, present, remedy, allow_mixed_codes)
            or self._infer_boolean_or_labels(index, cells, present)
        )

    def read_labels(self, index: int, known_labels: Sequence[str] | None = None) -> Column:
        """Read column `index` as categories, without merging spellings."""
        text = format_cells(self.get_cells(index))
        return Column(self.names[index], "category", text, parse_labels(text, known_labels))

    def read_identifiers(self, index: int) -> Column:
        """Read labels, and restore 7 from the 7.0 that pandas writes beside missing values."""
        column = self.read_labels(index)
        if not column.values.dropna().str.endswith(".0").all():
            return column
        return replace(column, values=column.values.str.removesuffix(".0"))

    def read_typed(self, index: int, cells: pd.Series) -> Column:
        """Read a column whose dtype is a number, a boolean, a date or a duration."""
        name = self.names[index]
        if cells.dtype.kind == "M":
            days = convert_to_epoch_days(pd.to_datetime(cells, utc=True))
            return make_numeric_column(name, "date", cells, days)
        if cells.dtype.kind == "m":
            self.formats[name] = {"unit": "seconds"}
            return make_numeric_column(name, "number", cells, cells.dt.total_seconds(), "seconds")
        if cells.dtype.kind == "b":
            return make_numeric_column(name, "boolean", cells, cells)
        column = make_numeric_column(name, "number", cells, cells)
        is_infinite = np.isinf(column.values.to_numpy())
        if is_infinite.any():
            line = cells.index[is_infinite.argmax()]
            raise InputError(
                f"{describe_cell(name, line, cells[line])}, which is infinite. Correct it, or make "
                "it missing."
            )
        return column

    def read_dates(
        self,
        index: int,
        cells: pd.Series,
        present: pd.Series,
        remedy: str,
        known_format: ColumnFormat | None = None,
        order: str | None = None,
    ) -> Column | None:
        name = self.names[index]
        result = read_dates(name, present, self.dates or order, remedy, known_format)
        if result is None:
            return None
        days, self.formats[name] = result
        return make_numeric_column(name, "date", cells, days)

    def read_hours(
        self,
        index: int,
        cells: pd.Series,
        present: pd.Series,
        remedy: str,
        known_format: ColumnFormat | None = None,
    ) -> Column | None:
        name = self.names[index]
        result = read_hours(name, present, remedy, known_format)
        if result is None:
            return None
        hours, self.formats[name] = result
        return make_numeric_column(name, "time", cells, hours)

    def read_seconds(
        self, index: int, cells: pd.Series, present: pd.Series, required: bool = False
    ) -> Column | None:
        seconds = read_seconds(present, required)
        if seconds is None:
            return None
        self.formats[self.names[index]] = {"unit": "seconds"}
        return make_numeric_column(self.names[index], "number", cells, seconds, "seconds")

    def read_numbers(
        self,
        index: int,
        cells: pd.Series,
        present: pd.Series,
        numbers: ParsedNumbers,
        remedy: str,
        decimal: str | None,
    ) -> Column:
        """Build a column from `numbers`. The decimal mark is inferred if `decimal` is None."""
        name = self.names[index]
        values, decimal = resolve_numbers(
            name, present, numbers, decimal, self._infer_decimal_mark, remedy
        )
        self.formats[name] = {"unit": numbers.unit}
        if decimal is not None:
            self.formats[name]["decimal"] = decimal
        # Only now is the value of a cell such as 9,999 or $-999 known.
        scale = 100 if numbers.unit == "%" else 1
        for mark in self.missing:
            with_point, with_comma, unit = parse_number(mark)
            marked_value = with_comma if decimal == "," or np.isnan(with_point) else with_point
            if unit in ("", numbers.unit):
                values = np.where(values == marked_value / scale, np.nan, values)
        return make_numeric_column(
            name, "number", cells, pd.Series(values, present.index), numbers.unit
        )

    def parse_number_cells(self, index: int, present: pd.Series) -> ParsedNumbers | None:
        """Parse `present` with each decimal mark, or return None unless it is mostly numbers."""
        if present.empty:
            return None
        stored_numbers = self.grid.stored_numbers.get(index)
        if stored_numbers is None:
            return parse_numbers(present)
        return parse_numbers(present, stored_numbers[present.index].to_numpy())

    def coerce_numbers(self, index: int) -> pd.Series | None:
        """Return column `index` with NaN for unparsable cells, or None if it is not numeric."""
        cells = self.body[index]
        if cells.dtype != "str":
            return cells.astype(float) if cells.dtype.kind in "fiu" else None
        present = self.select_present(cells)
        numbers = self.parse_number_cells(index, present)
        if numbers is None:
            return None
        return pd.Series(numbers.select_most_complete(), present.index).reindex(cells.index)

    def _infer_temporal(
        self, index: int, cells: pd.Series, present: pd.Series, remedy: str
    ) -> Column | None:
        """Return the column as dates, durations or times of day, or None if it holds none."""
        if not any(map(TEMPORAL_HINT.search, sample_cells(present, 10))):
            return None
        column = None
        if not are_dotted_times(present):
            column = self.read_dates(index, cells, present, remedy)
        return (
            column
            or self.read_seconds(index, cells, present)
            or self.read_hours(index, cells, present, remedy)
        )

    def _infer_numeric(
        self, index: int, cells: pd.Series, present: pd.Series, remedy: str, allow_mixed_codes: bool
    ) -> Column | None:
        """Read a column whose cells are mostly numbers, or return None for any other."""
        numbers = self.parse_number_cells(index, present)
        if numbers is None or (numbers.unit and is_date_like(present)):
            return None
        if allow_mixed_codes and _are_mixed_codes(present, numbers):
            return replace(self.read_labels(index), detail=MIXED_CODES_DETAIL)
        # The sample may have missed a few times such as 1:02.35 among seconds such as 59.80.
        if not numbers.list_valid_marks():
            times = self.read_hours(index, cells, present, remedy)
            if times is not None:
                return times
        return self.read_numbers(index, cells, present, numbers, remedy, self.decimal)

    def _infer_boolean_or_labels(self, index: int, cells: pd.Series, present: pd.Series) -> Column:
        labels = Column(self.names[index], "category", cells, parse_labels(cells))
        if is_boolean(present.array[0]):
            # "Unknown" beside "yes" and "no" is a third label, so `present` is not enough.
            booleans = parse_booleans(labels.values.dropna())
            if booleans.notna().all():
                return make_numeric_column(self.names[index], "boolean", cells, booleans)
        return merge_spellings(labels)

    def _infer_decimal_mark(self, ambiguous_cell: str) -> str | None:
        """Return the decimal mark that the rest of the file suggests for a cell such as 1.234."""
        if len(self._unambiguous_marks) == 1:
            return next(iter(self._unambiguous_marks))
        if self._unambiguous_marks:
            return None
        if self.known_decimal:
            return self.known_decimal
        # Programs that separate cells with commas write decimal points.
        if self.grid.source.get("separator") == "," and "." in ambiguous_cell:
            return "."
        return None

    @cached_property
    def _unambiguous_marks(self) -> set[str]:
        """The decimal marks of the columns that parse with only one mark."""
        marks = set()
        for index, cells in self.body.items():
            if cells.dtype != "str" or index in self.grid.uncalculated_lines:
                continue
            numbers = self.parse_number_cells(index, self.select_present(self.get_cells(index)))
            valid_marks = [] if numbers is None else numbers.list_valid_marks()
            if len(valid_marks) == 1:
                marks.add(valid_marks[0])
        return marks


def _are_mixed_codes(present: pd.Series, numbers: ParsedNumbers) -> bool:
    """Return whether the cells are a few distinct integers below 100, mixed with words."""
    is_word = np.isnan(numbers.select_most_complete())
    if is_word.sum() < 2:  # a single word is more likely a typo
        return False
    return bool(
        present.nunique() <= min(MAX_LABELS_WITH_DIGITS, len(present) / 2)
        and present[~is_word].str.fullmatch(r"\d\d?").all()
        and not present[is_word].str.fullmatch(r"[-+\d.,]*\d").any()
    )
