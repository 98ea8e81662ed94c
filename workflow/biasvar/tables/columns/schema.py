"""`ColumnSchema`: a training column's kind and format, with which new rows are parsed."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from biasvar.errors import InputError
from biasvar.tables.columns.column import Column, ColumnKind, make_numeric_column
from biasvar.tables.columns.formats import ColumnFormat
from biasvar.tables.columns.labels import match_known_labels, merge_spellings, parse_booleans
from biasvar.tables.columns.numbers import CURRENCY, parse_number
from biasvar.tables.columns.reader import ColumnReader
from biasvar.tables.messages import describe_cell

LABEL_KINDS = ("category", "text")
REMEDY = "make it missing"


@dataclass(frozen=True)
class ColumnSchema:
    name: str
    kind: ColumnKind
    format: ColumnFormat = field(default_factory=ColumnFormat)
    # The distinct labels, if the kind is "category".
    labels: Sequence[str] = ()

    def read_column(self, reader: ColumnReader, index: int, strict: bool = False) -> Column:
        """Read column `index` of new rows, however few they are.

        With `strict`, no cell's value depends on the other rows. Without it, the cells may
        determine another date order or decimal mark than the training table's.
        """
        if self.kind in LABEL_KINDS:
            column = reader.read_labels(index, self.labels)
            column = replace(column, values=match_known_labels(column.values, self.labels))
        else:
            column = self._read_numeric(reader, index, strict)
            self._check_unit(column)
        return replace(column, name=self.name, kind=self.kind)

    def fit_column(self, reader: ColumnReader, index: int) -> tuple[Column, Self]:
        """Read column `index` of new training rows, and return it with its updated schema.

        This schema decides only what those rows leave ambiguous.
        """
        if self.kind in LABEL_KINDS:
            column = reader.read_labels(index)
            if not self.format.get("verbatim"):
                column = merge_spellings(column)
            column = replace(column, values=match_known_labels(column.values, self.labels))
            schema = replace(self, labels=list_labels(column.values, self.kind))
        else:
            column = self._read_numeric(reader, index, strict=False)
            schema = replace(self, format=self.format | reader.formats.get(column.name, {}))
        return replace(column, name=self.name, kind=self.kind), schema

    def _read_numeric(self, reader: ColumnReader, index: int, strict: bool) -> Column:
        """Read numbers, dates, times or booleans, and raise if the cells are of another kind."""
        name, cells, kind = reader.names[index], reader.get_cells(index), self.kind
        is_text = cells.dtype == "str"
        present = (
            reader.select_present(cells, self.format.get("unit")) if is_text else cells.dropna()
        )
        if present.empty:
            return make_numeric_column(name, kind, cells, pd.Series(np.nan, cells.index))
        column: Column | None
        if not is_text:
            column = _convert_kind(reader.read_typed(index, cells), kind)
        elif kind == "date":
            order = self.format.get("date_order") if strict else None
            column = reader.read_dates(index, cells, present, REMEDY, self.format, order)
        elif kind == "time":
            column = reader.read_hours(index, cells, present, REMEDY, self.format)
        elif kind == "boolean":
            booleans = parse_booleans(present).fillna(present.map({"0": 0.0, "1": 1.0}))
            if booleans.isna().any():
                raise _make_mismatch_error(name, present, booleans.isna().idxmax(), "a boolean")
            column = make_numeric_column(name, kind, cells, booleans)
        else:
            column = self._read_numbers(reader, index, cells, present, strict)
        if column is None or column.kind != kind:
            raise _make_mismatch_error(name, present, present.index[0], f"a {kind}")
        return column

    def _read_numbers(
        self, reader: ColumnReader, index: int, cells: pd.Series, present: pd.Series, strict: bool
    ) -> Column:
        name = reader.names[index]
        has_durations = self.format.get("unit") == "seconds"
        if column := reader.read_seconds(index, cells, present, required=has_durations):
            return column
        numbers = reader.parse_number_cells(index, present)
        if numbers is None:
            is_number = [np.isfinite(parse_number(cell)[:2]).any() for cell in present]
            line = present.index[np.argmin(is_number)]
            raise _make_mismatch_error(name, present, line, "a number")
        decimal = reader.decimal or self.format.get("decimal")
        valid_marks = numbers.list_valid_marks()
        if reader.decimal is None and decimal and valid_marks and decimal not in valid_marks:
            if strict:
                line = present.index[np.isnan(numbers.by_mark[decimal]).argmax()]
                raise _make_mismatch_error(name, present, line, f"the decimal mark {decimal!r}")
            decimal = None
        return reader.read_numbers(index, cells, present, numbers, REMEDY, decimal)

    def _check_unit(self, column: Column) -> None:
        """Raise `InputError` if numbers that were parsed from text have another unit."""
        if self.kind != "number" or column.cells.dtype != "str" or column.present_count == 0:
            return
        expected_unit = self.format.get("unit", "")
        if column.unit == expected_unit:
            return
        # A file may show a currency or a percent sign where a typed training table held numbers.
        if not expected_unit and re.fullmatch(f"{CURRENCY}|%", column.unit):
            return
        if column.unit:
            is_invalid = column.values.notna()
        elif expected_unit == "%":
            is_invalid = column.values.abs() > 1  # 0.12 is a fraction, but 12 is not
        else:
            return  # a number without a unit has the column's unit
        if is_invalid.any():
            expected = f"numbers in {expected_unit}" if expected_unit else "numbers without a unit"
            raise _make_mismatch_error(column.name, column.cells, is_invalid.idxmax(), expected)


def fit_schemas(
    reader: ColumnReader, known_schemas: Sequence[ColumnSchema]
) -> tuple[list[ColumnSchema], pd.DataFrame]:
    """Apply `fit_column` to each column of `reader`, and return the new schemas and the values."""
    results = [schema.fit_column(reader, index) for index, schema in enumerate(known_schemas)]
    formats = add_common_decimal(
        {schema.name: schema.format for _, schema in results},
        {schema.name: schema.kind for schema in known_schemas},
    )
    schemas = [replace(schema, format=formats[schema.name]) for _, schema in results]
    return schemas, pd.DataFrame({column.name: column.values.array for column, _ in results})


def list_labels(values: pd.Series | None, kind: str) -> list[str]:
    """Return the distinct labels of a column of categories. Other kinds have none."""
    if values is None or kind != "category":
        return []
    return values.dropna().drop_duplicates().astype("str").tolist()


def find_common_decimal(formats: Mapping[str, ColumnFormat]) -> str | None:
    """Return the decimal mark of `formats`, or None unless they have exactly one."""
    marks = {value["decimal"] for value in formats.values() if "decimal" in value}
    return marks.pop() if len(marks) == 1 else None


def add_common_decimal(
    formats: Mapping[str, ColumnFormat], kinds: Mapping[str, str]
) -> dict[str, ColumnFormat]:
    """Return a format for each column in `kinds`.

    A column of numbers that has no decimal mark gets the one on which the others agree.
    """
    mark = find_common_decimal(formats)
    completed_formats = {}
    for name, kind in kinds.items():
        default: ColumnFormat = {"decimal": mark} if mark and kind == "number" else {}
        completed_formats[name] = default | formats.get(name, {})
    return completed_formats


def _convert_kind(column: Column, kind: ColumnKind) -> Column:
    """Return a typed column as a `kind` that expresses the same values, or else unchanged."""
    if kind == "time" and column.unit == "seconds":
        return make_numeric_column(column.name, kind, column.cells, column.values / 3600)
    if kind == "boolean" and column.is_integer and column.values.dropna().isin([0, 1]).all():
        return make_numeric_column(column.name, kind, column.cells, column.values)
    return column


def _make_mismatch_error(name: str, cells: pd.Series, line: int, expected: str) -> InputError:
    return InputError(
        f"{describe_cell(name, line, cells[line])}, where the training table has {expected}."
    )
