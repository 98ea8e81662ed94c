"""`CellGrid`: the cells of a file or a DataFrame, before header detection and type inference."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

import pandas as pd
import pyarrow as pa
from pandas.api.types import infer_dtype

from biasvar.tables.limits import check_shape

# The header is searched for among this many leading rows.
HEADER_SEARCH_ROWS = 200
# The format name of in-memory data.
FRAME_FORMAT = "frame"
# A cell that is a number in some notation, possibly with a sign or a symbol.
NUMBER_LIKE = re.compile(r"[^\w]*\d[\d\s.,']*(?:[eE][+-]?\d+)?[^\w]*")
# The nullable dtype for each result of `infer_dtype` that has one.
NULLABLE_DTYPES = {
    "integer": "Int64",
    "boolean": "boolean",
    "floating": "Float64",
    "mixed-integer-float": "Float64",
    "decimal": "Float64",
}


@dataclass(frozen=True)
class CellGrid:
    """The result of every file reader."""

    # Rows are labeled by line number, and columns from 0. Text is stripped, and "" where empty.
    # Typed formats also have columns of numbers, booleans, dates and durations.
    cells: pd.DataFrame
    # The format's name and details, such as the separator, for the notes.
    source: dict[str, str]
    # By column, the cells that a spreadsheet stores as numbers. They need no decimal mark.
    stored_numbers: dict[int, pd.Series] = field(default_factory=dict)
    # The number of fields on each line, in formats where it can vary.
    widths: pd.Series | None = None
    # The column names and the indices of the categorical columns, in formats that declare them.
    header: list[str] | None = None
    categorical: frozenset[int] = frozenset()
    # By column, the lines of a spreadsheet's formulas that have no cached result.
    uncalculated_lines: dict[int, list[int]] = field(default_factory=dict)

    @property
    def is_from_frame(self) -> bool:
        return self.source["format"] == FRAME_FORMAT


def make_typed_grid(
    frame: pd.DataFrame, format_name: str, categorical: Collection[int] = ()
) -> CellGrid:
    """Convert `frame`, trusting its column names and dtypes.

    `categorical` holds the indices of categorical columns whose dtype does not show it.
    """
    check_shape(*frame.shape)
    has_categorical_dtype = {
        index for index, dtype in enumerate(frame.dtypes) if isinstance(dtype, pd.CategoricalDtype)
    }
    cells = {
        index: _normalize_dtype(column).array for index, (_, column) in enumerate(frame.items())
    }
    return CellGrid(
        pd.DataFrame(cells, index=pd.RangeIndex(1, len(frame) + 1)),
        {"format": format_name},
        header=format_column_names(frame.columns),
        categorical=frozenset(categorical) | has_categorical_dtype,
    )


def format_column_names(names: Iterable[object]) -> list[str]:
    """Return `names` as stripped text. The levels of a MultiIndex are joined by spaces."""
    levels_by_name = (name if isinstance(name, tuple) else [name] for name in names)
    return [" ".join(map(str, levels)).strip() for levels in levels_by_name]


def format_cells(cells: pd.Series) -> pd.Series:
    """Return `cells` as a text file would hold them, with "" for a missing value."""
    if cells.dtype == "str":
        return cells
    if cells.dtype.kind == "f":  # Arrow writes 1 for 1.0
        return pd.Series(pa.array(cells).cast(pa.large_string()), cells.index, "str").fillna("")
    return cells.astype("str").fillna("")


def _normalize_dtype(column: pd.Series) -> pd.Series:
    """Convert `column` to numbers, booleans, dates, durations or stripped text."""
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if column.dtype.kind == "O" and column.dtype != "str":
        column = column.astype(object).infer_objects()
        inferred_type = infer_dtype(column)
        if inferred_type == "bytes":
            column = column.str.decode("utf-8", "backslashreplace")
        try:
            column = column.astype(NULLABLE_DTYPES.get(inferred_type, column.dtype))
        except OverflowError, TypeError:  # integers that exceed 64 bits
            return format_cells(column)
    if column.dtype.kind in "fiubmM":
        return column
    return column.astype("str").fillna("").str.strip().str.normalize("NFC")
