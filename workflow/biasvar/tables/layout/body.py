"""Extracting the data rows: dropping titles, repeated headers, comments, totals and footnotes."""

import re
from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd

from biasvar.errors import InputError
from biasvar.tables.columns.reader import ColumnReader
from biasvar.tables.grid import HEADER_SEARCH_ROWS, NUMBER_LIKE, CellGrid
from biasvar.tables.layout.header import HeaderOption, find_header
from biasvar.tables.layout.row_evidence import CellMatch, clear_missing_marks, match_cell
from biasvar.tables.layout.totals import SUMMARY_LABEL, is_labeled_summary
from biasvar.tables.messages import format_option
from biasvar.tables.notes import ReadingNotes

SUBTOTAL_LABEL = r"(?:sub-? ?total|zwischensumme)\b"
TOTAL_LABEL = r"(?:.+ )?total:?|total .+"
MAX_SUBHEADER_ROWS = 3
MAX_SUBHEADER_COLUMNS = 200
# What SurveyMonkey writes in its second header row, and Qualtrics in its third.
SURVEYMONKEY_LABELS = {"Response", "Open-Ended Response"}
QUALTRICS_IMPORT_ID = re.compile(r"""\{\s*["']ImportId["']\s*:""")


def locate_table(
    grid: CellGrid, target: str, header_option: HeaderOption, notes: ReadingNotes
) -> tuple[list[str], pd.DataFrame]:
    """Return the column names and the data rows, and record the other rows in `notes`."""
    if grid.header is not None:
        if header_option is not None:
            raise InputError(
                f"A {grid.source['format']} table declares its column names. "
                f"Remove {format_option('header', str(header_option))}."
            )
        return grid.header, grid.cells
    header = find_header(grid, target, header_option)
    names, body = header.names, header.body
    notes.record_dropped_rows(
        header.lines_above, "above the header" if header.line else "above the table"
    )
    # By reason, the functions that return the lines to drop. Each gets the remaining rows.
    detectors: dict[str, Callable[[pd.DataFrame], pd.Index]] = {
        "a repeated header": lambda rows: _find_repeated_headers(rows, names),
        "a note or a total below the table": lambda rows: _find_footer(rows, names, grid),
        "a comment or a subtotal": lambda rows: _find_comments_and_subtotals(rows, grid.widths),
    }
    if header.line is None:
        notes.file |= {"header": "none", "column_count": str(np.count_nonzero(names))}
        notes.remarks.append("The table has no header, so its columns are numbered from 1.")
    else:
        detectors["units or further names below the header"] = _find_subheaders
    for reason, find_lines in detectors.items():
        if len(body) and len(lines := find_lines(body)):
            notes.record_dropped_rows(lines, reason)
            body = body.drop(index=lines)

    if grid.widths is None:
        return names, body
    if header.line is None:
        _check_equal_widths(body, grid.widths)
    elif _has_row_names(header.line, body, grid.widths) and grid.source["separator"] != ",":
        return ["", *names[:-1]], body
    else:
        _check_header_width(names, header.line, body, grid.widths)
    return names, body


def _find_repeated_headers(body: pd.DataFrame, header: list[str]) -> pd.Index:
    """Return the lines that equal the header, as in concatenated files."""
    first_named = next(index for index, name in enumerate(header) if name)
    candidates = body[body[first_named] == header[first_named]]
    if len(candidates) == 0 or all(NUMBER_LIKE.fullmatch(name) for name in header if name):
        return body.index[:0]
    lines = candidates.index[(candidates.to_numpy() == np.array(header, dtype=object)).all(axis=1)]
    # If each name is also a label in other rows of its column, these rows are data.
    if lines.empty or body.drop(index=lines).eq(header).any().all():
        return body.index[:0]
    return lines


def _find_footer(body: pd.DataFrame, names: list[str], grid: CellGrid) -> pd.Index:
    """Return the trailing lines that are notes or summaries."""
    footer_start = len(body)
    label_index_by_row = {}
    for row in body.iloc[-HEADER_SEARCH_ROWS:].to_numpy()[::-1]:
        label_index, *other_indices = np.flatnonzero(row != "").tolist()
        label, line = row[label_index], body.index[footer_start - 1]
        # A label that recurs is a category, whatever it says.
        if NUMBER_LIKE.fullmatch(label) or (body[label_index] == label).sum() > 1:
            break
        is_short = grid.widths is not None and grid.widths[line] < grid.widths[body.index[0]]
        is_single_cell = not other_indices and len(row) > 1
        is_note = is_single_cell or (is_short and not any(map(NUMBER_LIKE.fullmatch, row)))
        if not is_note and not SUMMARY_LABEL.fullmatch(label):
            break
        footer_start -= 1
        if not is_note:
            label_index_by_row[footer_start] = label_index
    # A data row may have the grade Average, so the footer starts below the last such row.
    reader = ColumnReader(grid, body, names)
    for row_index, label_index in sorted(label_index_by_row.items()):
        if is_labeled_summary(reader, body.index[row_index], footer_start, label_index):
            break
        footer_start = row_index + 1
    return body.index[footer_start:]


def _find_comments_and_subtotals(body: pd.DataFrame, widths: pd.Series | None) -> pd.Index:
    is_dropped = body[0].str.match(SUBTOTAL_LABEL, case=False)
    if widths is not None:
        widths = widths[body.index]
        is_dropped |= body[0].str.startswith("#") & (widths < widths.median())
    # "Total" can be a category. A row of sums also has empty cells where the data rows have none.
    is_total = body.iloc[:, :2].apply(lambda cells: cells.str.fullmatch(TOTAL_LABEL, case=False))
    has_total_label = is_total.any(axis=1)
    if has_total_label.any():
        is_always_filled = body[~has_total_label].ne("").all()
        is_dropped |= has_total_label & body.loc[:, is_always_filled].eq("").any(axis=1)
    return body.index[is_dropped]


def _find_subheaders(body: pd.DataFrame) -> pd.Index:
    """Return the leading lines that continue the header with units, questions or answer choices."""
    cells = clear_missing_marks(body.iloc[:HEADER_SEARCH_ROWS, :MAX_SUBHEADER_COLUMNS].to_numpy())
    candidates = cells[: min(MAX_SUBHEADER_ROWS, len(cells) - 1)]
    subheader_count = 0
    for index, row in enumerate(candidates):
        if any(map(QUALTRICS_IMPORT_ID.match, row)):
            subheader_count = index + 1
        elif subheader_count == index and _is_subheader(row, cells[index + 1 :]):
            subheader_count += 1
    return body.index[:subheader_count]


def _is_subheader(row: np.ndarray, below: np.ndarray) -> bool:
    """Return whether `row` has no cell like the data `below` it, and two signs of a header."""
    matches: Counter[CellMatch] = Counter()
    has_survey_label = lacks_required_value = False
    for cell, column in zip(row, below.T, strict=True):
        values = set(column)
        # The column of a multiple-choice answer holds only its own label.
        if values != {cell, ""}:
            matches[match_cell(cell, column)] += 1
        has_survey_label |= cell in SURVEYMONKEY_LABELS and cell not in values
        lacks_required_value |= cell == "" and "" not in values
    if matches[CellMatch.TYPICAL_NUMBER] or matches[CellMatch.ATYPICAL_NUMBER]:
        return False
    if matches[CellMatch.TYPICAL_TEXT]:
        return matches[CellMatch.TEXT_ABOVE_NUMBERS] >= 2
    atypical_count = matches[CellMatch.TEXT_ABOVE_NUMBERS] + matches[CellMatch.NEW_LABEL]
    return has_survey_label or atypical_count + int(lacks_required_value) >= 2


def _has_row_names(header_line: int, body: pd.DataFrame, widths: pd.Series) -> bool:
    """Return whether each row starts with a name that has no header cell, as R writes tables.

    In a comma-separated file, an unquoted decimal comma would look the same.
    """
    header_width = widths[header_line]
    if len(body) == 0 or (widths[body.index] != header_width + 1).any():
        return False
    return body[0].is_unique and body[header_width].ne("").all() and body[0].str.isdecimal().all()


def _check_equal_widths(body: pd.DataFrame, widths: pd.Series) -> None:
    """Reject a row of a headerless table that is shorter or longer than most."""
    if body.empty:
        return
    widths = widths[body.index]
    expected = widths.mode()[0]
    is_ragged = (widths < expected) | body.iloc[:, expected:].ne("").any(axis=1)
    if is_ragged.any():
        line = is_ragged.idxmax()
        raise InputError(
            f"Line {line} has {widths[line]} cells, but most lines have {expected}. Give each row "
            "a cell for each column, and put quotes around values that contain the separator."
        )


def _check_header_width(
    header: list[str], header_line: int, body: pd.DataFrame, widths: pd.Series
) -> None:
    """Reject a row of another width than the header, since its values may be misaligned."""
    expected = widths[header_line]
    last_named = max(index for index, name in enumerate(header) if name)
    is_ragged = (widths[body.index] <= last_named) | body.iloc[:, expected:].ne("").any(axis=1)
    if is_ragged.any():
        line = is_ragged.idxmax()
        raise InputError(
            f"Line {line} has {widths[line]} cells, but the header on line {header_line} has "
            f"{expected}. Give each column a name and each row a cell for it, and put quotes "
            "around values that contain the separator."
        )
