"""Selecting the usable rows, and reading the columns that need a value in each of them."""

import pandas as pd

from biasvar.errors import InputError
from biasvar.tables.columns.column import Column
from biasvar.tables.columns.dates.patterns import is_date_like
from biasvar.tables.columns.reader import ColumnReader
from biasvar.tables.layout.totals import has_total_row
from biasvar.tables.messages import describe_cell
from biasvar.tables.notes import ReadingNotes

# By role, the reason for dropping a row in which that column is 0.
ZERO_REASONS = {"weights": "a weight of 0", "exposure": "an exposure of 0, which gives no rate"}
REMEDY = "name another column"


def select_complete_lines(
    reader: ColumnReader, required_columns: list[Column], notes: ReadingNotes, min_rows: int
) -> pd.Index:
    """Return the lines that have a value in all `required_columns`, without a final total.

    The first of `required_columns` must be the target.
    """
    lines = reader.body.index
    if has_total_row(reader, required_columns[0]):
        notes.record_dropped_rows(lines[-1:], "the total of the rows above")
        lines = lines[:-1]
    for column in required_columns:
        missing_mask = column.select_lines(lines).values.isna().to_numpy()
        notes.record_dropped_rows(lines[missing_mask], f"no value for {column.name!r}")
        lines = lines[~missing_mask]
    if len(lines) < min_rows:
        names = " and ".join(repr(column.name) for column in required_columns)
        raise InputError(
            f"Too few rows: {len(lines)} of the table's {len(reader.body):,} have a value for "
            f"{names}, and at least {min_rows} are needed."
        )
    return lines


def read_time(reader: ColumnReader, index: int) -> Column:
    """Read the time column. Unparsable dates stay text, and are assumed to be in row order."""
    column = reader.infer_column(index, REMEDY)
    if column.kind != "category" or not is_date_like(column.values.dropna()):
        _reject_labels(column, "the time must be dates or numbers")
    if column.distinct_count == 1:
        raise InputError(f"The time {column.name!r} is the same in every row.")
    return column


def read_weight_columns(
    reader: ColumnReader,
    index_by_role: dict[str, int],
    lines: pd.Index,
    notes: ReadingNotes,
    min_rows: int,
) -> tuple[dict[str, Column], pd.Index]:
    """Return the weights and the exposure by role, and the `lines` in which both are positive."""
    columns: dict[str, Column] = {
        role: _read_nonnegative_column(reader.select_lines(lines), index_by_role[role], role)
        for role in ("weights", "exposure")
        if role in index_by_role
    }
    for role, column in columns.items():
        positive_count = int((column.values > 0).sum())
        if positive_count < min_rows:
            raise InputError(
                f"Too few rows: {column.name!r}, the {role}, is above 0 in {positive_count}, "
                f"and at least {min_rows} are needed."
            )
        is_zero = column.select_lines(lines).values.to_numpy() == 0
        notes.record_dropped_rows(lines[is_zero], ZERO_REASONS[role])
        lines = lines[~is_zero]
    return columns, lines


def _read_nonnegative_column(reader: ColumnReader, index: int, role: str) -> Column:
    requirement = f"the {role} must be a number, 0 or more, in every row"
    column = reader.infer_column(index, REMEDY)
    _reject_labels(column, requirement)
    is_invalid = ~(column.values >= 0) | (column.kind == "date")
    if not is_invalid.any():
        return column
    line = is_invalid.idxmax()
    if pd.isna(column.values[line]):
        raise InputError(f"Column {column.name!r} has no value on line {line}, but {requirement}.")
    raise InputError(f"{describe_cell(column.name, line, column.cells[line])}, but {requirement}.")


def _reject_labels(column: Column, requirement: str) -> None:
    if column.kind != "category":
        return
    line = column.values.first_valid_index()
    if line is None:
        raise InputError(f"Column {column.name!r} is empty, but {requirement}.")
    raise InputError(f"{describe_cell(column.name, line, column.values[line])}, but {requirement}.")
