"""Detecting the header row, or that a table has none."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from biasvar.errors import InputError
from biasvar.tables.grid import HEADER_SEARCH_ROWS, NUMBER_LIKE, CellGrid
from biasvar.tables.layout.row_evidence import (
    RARE_FRACTION,
    CellMatch,
    RowEvidence,
    clear_missing_marks,
    compare_row,
    match_cell,
)
from biasvar.tables.messages import format_option, truncate_text
from biasvar.tables.names import deduplicate_names, find_name, has_name, parse_column_number

# The header's line number, "none" for a table without one, or None to detect it.
type HeaderOption = int | Literal["none"] | None

MAX_CANDIDATES = 20
# Fewer rows above a header are titles, which may share cells with it.
MIN_ROWS_ABOVE = 3
# A row is data if it has this many typical cells for each atypical one.
MIN_TYPICAL_RATIO = 3
COMMENT = re.compile(r"[#%]+(?:\s|$)|#[A-Za-z]+:")


class MissingHeaderError(InputError):
    """The table has no header, and the target is not the number of a column."""


@dataclass(frozen=True)
class Header:
    """A table split at its header."""

    names: list[str]
    # None if the table has no header, and `names` are "column 1", "column 2" and so on.
    line: int | None
    lines_above: pd.Index
    body: pd.DataFrame


def check_header_option(header: object) -> None:
    if header not in (None, "none") and (type(header) is not int or header < 1):
        raise InputError(f"header must be a line number, from 1, or 'none', not {header!r}.")


def find_header(grid: CellGrid, target: str, header_option: HeaderOption) -> Header:
    """Split the non-empty rows of `grid` at the header."""
    rows = grid.cells[grid.cells.ne("").any(axis=1)]
    if rows.empty:
        raise InputError("The table is empty.")
    leading_rows = rows.iloc[:HEADER_SEARCH_ROWS]
    if header_option is None:
        index = _detect_header(leading_rows, target)
    elif header_option == "none":
        index = None
    elif header_option in rows.index:
        index = rows.index.get_loc(header_option)
    else:
        raise InputError(f"header is {header_option}, but no row starts on line {header_option}.")
    if index is not None:
        line = int(rows.index[index])
        if target.isdecimal() and header_option is None:
            _check_numeric_target(leading_rows, index, target)
        return Header(list(rows.iloc[index]), line, rows.index[:index], rows.iloc[index + 1 :])

    start = _count_titles(leading_rows.to_numpy())
    body = rows.iloc[start:]
    column_count = int(np.flatnonzero(body.ne("").any()).max()) + 1
    if not 1 <= (parse_column_number(target) or 0) <= column_count:
        raise MissingHeaderError(
            f"The table has no header with a column {target!r}: "
            f"{_quote_row(leading_rows, start)} is read as data. "
            f"Name a column by its number, from 1 to {column_count}, as in "
            f"{format_option('target', str(column_count))}. If that line is the header, set "
            f"{format_option('header', str(leading_rows.index[start]))}."
        )
    names = [f"column {number}" for number in range(1, column_count + 1)]
    return Header(names + [""] * (body.shape[1] - column_count), None, rows.index[:start], body)


def _check_numeric_target(leading_rows: pd.DataFrame, index: int, target: str) -> None:
    """Reject a number as `target` if the detected header has no column of that name."""
    try:
        find_name(target, deduplicate_names(list(leading_rows.iloc[index])))
    except InputError as error:
        raise InputError(
            f"{error} If {_quote_row(leading_rows, index)} is data, and not the header, set "
            f"{format_option('header', 'none')}."
        ) from error


def _detect_header(leading_rows: pd.DataFrame, target: str) -> int | None:
    """Return the header's index in `leading_rows`, or None if the table has no header."""
    cells = leading_rows.to_numpy()
    number = parse_column_number(target)
    if number is not None and number <= cells.shape[1]:
        return _detect_header_without_name(leading_rows, target)
    filled_counts = (cells != "").sum(axis=1)
    target_rows = [index for index, row in enumerate(cells) if has_name(row, target)]
    target_rows = target_rows[:MAX_CANDIDATES]
    title_count = _count_titles(cells)
    first_target_row = next((index for index in target_rows if index >= title_count), None)
    # A title or a line of export details may name the target too, but has fewer cells.
    for index in sorted(target_rows, key=lambda index: -filled_counts[index]):
        is_widest_so_far = (filled_counts[:index] < filled_counts[index]).all()
        is_first_row = index == first_target_row and is_widest_so_far
        if is_first_row and not _is_clearly_data(cells, index, target):
            return index
        if _is_header_with_name(cells, index, target):
            return index
    if target_rows and not NUMBER_LIKE.fullmatch(target):
        return None
    return _detect_header_without_name(leading_rows, target)


def _is_clearly_data(cells: np.ndarray, index: int, target: str) -> bool:
    """Return whether there is strong evidence that `target` is a value in row `index`.

    Labels that recur below are not enough: a column `spam` may hold `spam` and `ham`.
    """
    row, below = cells[index], cells[index + 1 :]
    column = _find_target_index(row, target)
    evidence = compare_row(row, below)
    if np.count_nonzero(below[:, column] == row[column]) < 2 or not _is_data(evidence):
        return False
    filled_cells = row[row != ""]
    has_repeated_cell = len(set(filled_cells)) < len(filled_cells)
    return has_repeated_cell or evidence.matches[CellMatch.TYPICAL_NUMBER] > 0


def _find_target_index(row: np.ndarray, target: str) -> int:
    return next(index for index, cell in enumerate(row) if has_name([cell], target))


def _is_header_with_name(cells: np.ndarray, index: int, target: str) -> bool:
    """Return whether row `index` has `target` as a column name, and not as a value."""
    row, below = cells[index], _select_rows_below(cells, index)
    evidence = compare_row(row, below)
    column = _find_target_index(row, target)
    target_match = match_cell(row[column], clear_missing_marks(below[:, column]))
    if evidence.is_axis or target_match is CellMatch.TEXT_ABOVE_NUMBERS:
        return True
    # The last row with a label in a sorted table resembles only the rows above it.
    if index >= MIN_ROWS_ABOVE and _is_data(compare_row(row, cells[:index])):
        return False
    if evidence.is_monotonic and evidence.atypical_count:
        return True
    return evidence.atypical_count >= evidence.typical_count


def _detect_header_without_name(leading_rows: pd.DataFrame, target: str) -> int | None:
    """Detect the header from the rows' content, since a data cell may equal a numeric `target`."""
    cells = leading_rows.to_numpy()
    start = _count_titles(cells)
    candidates: dict[int, RowEvidence] = {}
    for index in range(start, min(start + MAX_CANDIDATES, len(cells))):
        evidence = compare_row(cells[index], _select_rows_below(cells, index))
        if _is_data(evidence) and not (evidence.is_monotonic and has_name(cells[index], target)):
            break
        candidates[index] = evidence
    if not candidates:
        return None
    header_rows = [index for index, evidence in candidates.items() if _is_header(evidence)]
    for index in header_rows:
        if has_name(cells[index], target):
            return index
    number = parse_column_number(target)
    if number is not None and number <= cells.shape[1] and not header_rows:
        raise InputError(
            f"It is unclear whether {_quote_row(leading_rows, start)} is the header or data. Set "
            f"{format_option('header', str(leading_rows.index[start]))} if it is the header, or "
            f"{format_option('header', 'none')} to name the columns by number."
        )
    target_rows = [index for index in candidates if has_name(cells[index], target)]
    return max(
        header_rows or target_rows or candidates, key=lambda index: np.count_nonzero(cells[index])
    )


def _is_data(evidence: RowEvidence) -> bool:
    minimum = max(1, MIN_TYPICAL_RATIO * evidence.atypical_count)
    return evidence.typical_count >= minimum and not _is_header(evidence)


def _is_header(evidence: RowEvidence) -> bool:
    if evidence.is_axis or evidence.matches[CellMatch.TEXT_ABOVE_NUMBERS]:
        return True
    if evidence.atypical_count <= evidence.typical_count:
        return False
    # Unusual numbers alone may be an outlier, or the initial state of a simulation.
    has_only_atypical_numbers = (
        evidence.atypical_count == evidence.matches[CellMatch.ATYPICAL_NUMBER]
    )
    return evidence.is_monotonic or not has_only_atypical_numbers


def _select_rows_below(cells: np.ndarray, index: int) -> np.ndarray:
    """Return the rows after `index`, without its few repeats in concatenated files."""
    below = cells[index + 1 :]
    is_repeat = (below == cells[index]).all(axis=1)
    return below[~is_repeat] if is_repeat.sum() <= RARE_FRACTION * len(below) else below


def _count_titles(cells: np.ndarray) -> int:
    """Count the leading rows that are comments, or a single cell of text above a wider table."""
    is_wide = np.median((cells != "").sum(axis=1)) > 1
    for index, row in enumerate(cells):
        first, *others = row[row != ""]
        is_title = is_wide and not others and not NUMBER_LIKE.fullmatch(first)
        if not is_title and not COMMENT.match(first):
            return index
    return 0


def _quote_row(rows: pd.DataFrame, index: int) -> str:
    text = ", ".join(cell for cell in rows.iloc[index] if cell)
    return f"line {rows.index[index]} ({truncate_text(text)!r})"
