"""Spreadsheets (xlsx, xls, xlsb and ods), read by calamine."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, time, timedelta
from typing import BinaryIO
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

import numpy as np
import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from biasvar.errors import InputError
from biasvar.tables.grid import HEADER_SEARCH_ROWS, CellGrid
from biasvar.tables.limits import MIN_ROWS, check_shape, check_size
from biasvar.tables.messages import format_option
from biasvar.tables.names import find_name, has_name, parse_column_number
from biasvar.tables.readers.base import BinaryFormat, ReadRequest
from biasvar.tables.readers.xlsx import SheetDetails, preprocess_xlsx

# The (row, column) indices of the first cell and of the last, from 0.
type CellRange = tuple[tuple[int, int], tuple[int, int]]

ODS_TABLE_NAMESPACE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
# An ods duration that is not a time of day, such as -PT36H00M10.5S.
ISO_DURATION = re.compile(
    r"(?P<sign>-?)P(?:(?P<days>\d{1,6})D)?T(?=\d)(?:(?P<hours>\d{1,7})H)?"
    r"(?:(?P<minutes>\d{1,9})M)?(?:(?P<seconds>\d{1,9}(?:\.\d+)?)S)?"
)
# Day 0 of Excel's dates. Excel counts a 29 February 1900, which offsets later dates by one day.
EXCEL_EPOCH = datetime(1899, 12, 31)
AFTER_LEAP_DAY = datetime(1900, 3, 1)


def read_spreadsheet(stream: BinaryIO, request: ReadRequest) -> CellGrid:
    """Return the cells of the requested sheet, or else of the one that has the target."""
    members = ZipFile(stream).infolist() if is_zipfile(stream) else []
    check_size("bytes", sum(member.file_size for member in members))
    member_names = [member.filename for member in members]
    details_by_sheet: dict[str, SheetDetails] = {}
    if "xl/workbook.xml" in member_names:
        stream, details_by_sheet = preprocess_xlsx(stream)
    is_ods = "content.xml" in member_names
    # calamine does not report the merged cells of an ods file.
    sheet = _load_sheet(stream, request, load_merged_cells=not is_ods)
    check_shape(sheet.height, sheet.width)
    cells = np.array(sheet.to_python(), dtype=object).reshape(sheet.height, sheet.width)
    merged_ranges: Iterable[CellRange]
    if is_ods:
        cells = np.frompyfunc(_parse_iso_duration, 1, 1)(cells)
        merged_ranges = _iter_ods_merged_ranges(ZipFile(stream).read("content.xml"), sheet.name)
    else:
        merged_ranges = sheet.merged_cell_ranges

    details = details_by_sheet.get(sheet.name, SheetDetails())
    row_indices, column_indices = _get_file_indices(sheet, details)
    for (top, left), (bottom, right) in merged_ranges:
        rows = _find_slice(row_indices, top, bottom)
        columns = _find_slice(column_indices, left, right)
        _fill_merged_range(cells, rows, columns, request.target)

    lines = pd.Index(row_indices) + 1
    text, stored_numbers = {}, {}
    for index, column in enumerate(cells.T):
        text[index] = pd.array([_format_cell(cell) for cell in _restore_durations(column)], "str")
        numbers = [cell if _is_number(cell) else np.nan for cell in column]
        stored_numbers[index] = pd.Series(numbers, lines, dtype=float)
    uncalculated_lines = {
        index: details.uncalculated_lines[file_index]
        for index, file_index in enumerate(column_indices)
        if file_index in details.uncalculated_lines
    }
    return CellGrid(
        pd.DataFrame(text, lines),
        {"format": "spreadsheet", "sheet": sheet.name},
        stored_numbers,
        uncalculated_lines=uncalculated_lines,
    )


def _load_sheet(stream: BinaryIO, request: ReadRequest, load_merged_cells: bool) -> CalamineSheet:
    stream.seek(0)
    with CalamineWorkbook.from_filelike(stream) as workbook:
        if request.sheet is not None:
            index = find_name(request.sheet, workbook.sheet_names, "sheet")
            return workbook.get_sheet_by_index(index, load_merged_cells=load_merged_cells)
        visible_sheets = [
            workbook.get_sheet_by_name(metadata.name, load_merged_cells=load_merged_cells)
            for metadata in workbook.sheets_metadata
            if metadata.typ == SheetTypeEnum.WorkSheet
            and metadata.visible == SheetVisibleEnum.Visible
        ]
        return _select_sheet(visible_sheets, request.target)


def _select_sheet(sheets: list[CalamineSheet], target: str) -> CalamineSheet:
    """Return the sheet that has a column `target`, or else the largest."""
    if not sheets:
        raise InputError("The workbook has no visible sheet of cells.")
    with_name, with_column = [], []
    for sheet in sheets:
        target_row = _find_target_row(target, sheet)
        if target_row is None:
            continue
        with_name.append(sheet)
        # A data dictionary also names the target, but has few rows below that name.
        if sheet.height - target_row > MIN_ROWS:
            with_column.append(sheet)
    candidates = with_column or with_name
    if len(candidates) > 1:
        raise InputError(
            f"The sheets {', '.join(repr(sheet.name) for sheet in candidates)} each have a column "
            f"{target!r}. Choose one, as in {format_option('sheet', candidates[0].name)}."
        )
    return max(candidates or sheets, key=lambda sheet: sheet.height * sheet.width)


def _find_target_row(target: str, sheet: CalamineSheet) -> int | None:
    """Return the index of the first row that names `target`, or 0 if `target` numbers a column."""
    if 1 <= (parse_column_number(target) or 0) <= sheet.width:
        return 0
    for index, row in enumerate(sheet.to_python(nrows=HEADER_SEARCH_ROWS)):
        if has_name(map(_format_cell, row), target):
            return index
    return None


def _get_file_indices(
    sheet: CalamineSheet, details: SheetDetails
) -> tuple[Sequence[int], Sequence[int]]:
    """Return the index in the original file of each row and each column that calamine returns."""
    top, left = sheet.start or (0, 0)
    bottom, right = top + sheet.height, left + sheet.width
    if details.original_indices is None:
        return range(top, bottom), range(left, right)
    rows, columns = details.original_indices
    return rows[top:bottom], columns[left:right]


def _find_slice(sorted_indices: Sequence[int], first: int, last: int) -> slice:
    return slice(bisect_left(sorted_indices, first), bisect_left(sorted_indices, last + 1))


def _iter_ods_merged_ranges(content_xml: bytes, sheet_name: str) -> Iterator[CellRange]:
    if b"-spanned" not in content_xml:
        return

    def get_count(element: ElementTree.Element, attribute: str) -> int:
        return int(element.get(f"{ODS_TABLE_NAMESPACE}number-{attribute}", 1))

    for table in ElementTree.fromstring(content_xml).iter(f"{ODS_TABLE_NAMESPACE}table"):
        if table.get(f"{ODS_TABLE_NAMESPACE}name") != sheet_name:
            continue
        top = 0
        for row in table.iter(f"{ODS_TABLE_NAMESPACE}table-row"):
            left = 0
            for cell in row:
                height, width = get_count(cell, "rows-spanned"), get_count(cell, "columns-spanned")
                if height * width > 1:
                    yield (top, left), (top + height - 1, left + width - 1)
                left += get_count(cell, "columns-repeated")
            top += get_count(row, "rows-repeated")


def _fill_merged_range(cells: np.ndarray, rows: slice, columns: slice, target: str) -> None:
    """Copy a merged cell's value to each of its rows, and to its columns of the same type."""
    block = cells[rows, columns]
    if block.size == 0 or np.count_nonzero(cells[rows.start] != "") < 2:
        return  # a title or a footnote stays one cell
    value = block[0, 0]
    block[:, 0] = value
    # A heading over several columns, or the label of a total, is not a value of those columns.
    if block.shape[1] == 1 or has_name(cells[rows.start], target):
        return
    if re.search("total", str(value), re.IGNORECASE):
        return
    for index, column in enumerate(cells[-HEADER_SEARCH_ROWS:, columns].T[1:], start=1):
        is_number = [_is_number(cell) for cell in column if cell != ""]
        if is_number and (np.mean(is_number) > 0.5) == _is_number(value):
            block[:, index] = value


def _is_number(cell: object) -> bool:
    return type(cell) in (int, float)


def _format_cell(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, timedelta):
        return _format_duration(cell)
    return unicodedata.normalize("NFC", str(cell).strip())


def _format_duration(duration: timedelta) -> str:
    """Format `duration` as [-]h:mm:ss[.ffffff], like a time of day but with unbounded hours."""
    sign = "-" if duration < timedelta(0) else ""
    hours, remainder = divmod(abs(duration), timedelta(hours=1))
    return f"{sign}{hours}{str(remainder).removeprefix('0')}"


def _parse_iso_duration(cell: object) -> object:
    """Return a `timedelta` if `cell` is an ISO 8601 duration, and otherwise `cell`."""
    if not isinstance(cell, str) or not (match := ISO_DURATION.fullmatch(cell)):
        return cell
    fields = match.groupdict("0")
    sign = -1 if fields.pop("sign") else 1
    return sign * timedelta(**{unit: float(count) for unit, count in fields.items()})


def _restore_durations(column: np.ndarray) -> Iterable[object]:
    """Return `column` with a `timedelta` for each duration that calamine gives as a date.

    Under a format such as h:mm, 36 hours arrive as noon on 1 January 1900.
    """
    cell_types = set(map(type, column))
    if not (cell_types & {time, timedelta} and cell_types & {date, datetime}):
        return column
    if any(cell.year != 1900 for cell in column if isinstance(cell, date)):
        return column
    return [_subtract_epoch(cell) if isinstance(cell, date) else cell for cell in column]


def _subtract_epoch(day: date) -> timedelta:
    timestamp = day if isinstance(day, datetime) else datetime.combine(day, time())
    leap_days = 1 if timestamp >= AFTER_LEAP_DAY else 0
    return timestamp - EXCEL_EPOCH + timedelta(days=leap_days)


SPREADSHEET = BinaryFormat(
    "a spreadsheet",
    rb"\xd0\xcf\x11\xe0",  # xls; the others are zip archives
    read_spreadsheet,
    zip_member=r"xl/workbook\.(?:xml|bin)|content\.xml",
    has_sheets=True,
    content_errors=(CalamineError,),
)
