"""Workarounds for calamine's limits on xlsx files, which read and rewrite the sheets' XML."""

import io
import re
from dataclasses import dataclass, field
from typing import BinaryIO
from xml.etree import ElementTree
from zipfile import ZipFile

from biasvar.tables.limits import check_shape

# A non-empty cell's start tag, before and after its reference, such as B12.
CELL_START = rb'<(?:\w+:)?c (?:[^>]*? )??r="'
NONEMPTY_CELL_END = rb'"[^>]*(?<!/)>'
# The groups are the column letters, the row number and the cached result.
FORMULA_CELL = re.compile(
    CELL_START
    + rb'([A-Z]+)(\d+)"[^>]*><(?:\w+:)?f\b[^>]*(?:/>|>[^<]*</[^>]+>)(?:<(?:\w+:)?v>([^<]*))?'
)
NEGATIVE_CELL_STYLE = re.compile(
    rb' s="(\d+)"[^>]*>(?:<(?:\w+:)?f\b[^>]*(?:/>|>[^<]*</[^>]+>))?<(?:\w+:)?v>-'
)
STYLES_MEMBER = "xl/styles.xml"
# Built-in number formats: those of a time of day, such as h:mm and mm:ss.0, and [h]:mm:ss.
CLOCK_FORMAT_IDS = {"18", "19", "20", "21", "45", "47"}
DURATION_FORMAT_ID = "46"
# calamine allocates every cell up to the last. A sheet with more cells than this in empty rows and
# columns is compacted first.
MAX_EMPTY_CELLS = 100_000


@dataclass(frozen=True)
class SheetDetails:
    # The index in the file, from 0, of each row and column of a compacted sheet.
    original_indices: tuple[list[int], list[int]] | None = None
    # By column index in the file, the lines of formulas that have no cached result.
    uncalculated_lines: dict[int, list[int]] = field(default_factory=dict)


def preprocess_xlsx(stream: BinaryIO) -> tuple[BinaryIO, dict[str, SheetDetails]]:
    """Return the workbook as calamine should read it, and the details of each sheet by name."""
    archive = ZipFile(stream)
    member_names = archive.namelist()
    workbook_xml = archive.read("xl/workbook.xml")
    relationships = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    path_by_id = {element.get("Id"): element.get("Target", "") for element in relationships}
    styles_xml = archive.read(STYLES_MEMBER) if STYLES_MEMBER in member_names else b"<styleSheet/>"
    clock_styles = _find_clock_styles(styles_xml)
    recalculates_on_load = b"fullCalcOnLoad" in workbook_xml

    details_by_sheet, rewritten_members = {}, {}
    negative_clock_styles: set[int] = set()
    for sheet in ElementTree.fromstring(workbook_xml).iterfind(".//{*}sheet"):
        relationship_id = next(value for key, value in sheet.items() if key.endswith("}id"))
        member = "xl/" + path_by_id[relationship_id].removeprefix("/xl/")
        xml = archive.read(member) if member in member_names else b""
        rows, columns = _find_nonempty_indices(xml)
        check_shape(len(rows), len(columns))
        original_indices = None
        allocated_count = (rows[-1] + 1) * (columns[-1] + 1) if rows else 0
        if allocated_count - len(rows) * len(columns) > MAX_EMPTY_CELLS:
            original_indices = rows, columns
            rewritten_members[member] = _compact_sheet(xml, rows, columns)
        if clock_styles:
            negative_clock_styles |= clock_styles & set(map(int, NEGATIVE_CELL_STYLE.findall(xml)))
        details_by_sheet[sheet.get("name", "")] = SheetDetails(
            original_indices, _find_uncalculated_lines(xml, recalculates_on_load)
        )
    if negative_clock_styles:
        rewritten_members[STYLES_MEMBER] = _set_duration_format(styles_xml, negative_clock_styles)
    if rewritten_members:
        stream = io.BytesIO()
        with ZipFile(stream, "w") as copy:
            for member in member_names:
                copy.writestr(member, rewritten_members.get(member) or archive.read(member))
    return stream, details_by_sheet


def _find_nonempty_indices(xml: bytes) -> tuple[list[int], list[int]]:
    """Return the sorted indices, from 0, of the rows and of the columns that have a value."""
    row_numbers = set(re.findall(CELL_START + rb"[A-Z]+(\d+)" + NONEMPTY_CELL_END, xml))
    column_letters = set(re.findall(CELL_START + rb"([A-Z]+)\d+" + NONEMPTY_CELL_END, xml))
    rows = sorted(int(number) - 1 for number in row_numbers)
    return rows, sorted(map(_parse_column_letters, column_letters))


def _compact_sheet(xml: bytes, rows: list[int], columns: list[int]) -> bytes:
    """Renumber the non-empty cells so that `rows` and `columns` become consecutive."""
    new_row_numbers = {row + 1: index + 1 for index, row in enumerate(rows)}
    new_letters = {
        _format_column_letters(column): _format_column_letters(index)
        for index, column in enumerate(columns)
    }

    def move_cell(match: re.Match[bytes]) -> bytes:
        return b"%b%b%d" % (match[1], new_letters[match[2]], new_row_numbers[int(match[3])])

    return re.sub(rb"(%b)([A-Z]+)(\d+)(?=%b)" % (CELL_START, NONEMPTY_CELL_END), move_cell, xml)


def _find_uncalculated_lines(xml: bytes, recalculates_on_load: bool) -> dict[int, list[int]]:
    """Return, by column index, the lines whose formula has no cached result."""
    if not re.search(rb"[<:]f[ >]", xml):
        return {}
    formulas = list(FORMULA_CELL.finditer(xml))
    # Some programs write 0 for every result.
    has_placeholders = recalculates_on_load and all(formula[3] == b"0" for formula in formulas)
    lines: dict[int, list[int]] = {}
    for formula in formulas:
        letters, row_number, result = formula.groups()
        has_result = result or b' t="str"' in formula[0]
        if has_placeholders or not has_result:
            lines.setdefault(_parse_column_letters(letters), []).append(int(row_number))
    return lines


def _find_clock_styles(styles_xml: bytes) -> set[int]:
    """Return the indices of the cell styles that show a time without a date."""
    root = ElementTree.fromstring(styles_xml)
    format_ids = set(CLOCK_FORMAT_IDS)
    for number_format in root.iterfind("{*}numFmts/{*}numFmt"):
        code = re.sub(r'"[^"]*"|\[[^]]*\]|\\.', "", number_format.get("formatCode", "")).lower()
        if re.search("[hs]", code) and not re.search("[dy]", code):
            format_ids.add(number_format.get("numFmtId", ""))
    cell_styles = root.findall("{*}cellXfs/{*}xf")
    return {index for index, style in enumerate(cell_styles) if style.get("numFmtId") in format_ids}


def _set_duration_format(styles_xml: bytes, style_indices: set[int]) -> bytes:
    """Make cell styles durations. As a time of day, calamine reads -0:00:10 as 23:59:50."""
    root = ElementTree.fromstring(styles_xml)
    cell_styles = root.findall("{*}cellXfs/{*}xf")
    for index in style_indices:
        cell_styles[index].set("numFmtId", DURATION_FORMAT_ID)
    return ElementTree.tostring(root)


def _parse_column_letters(letters: bytes) -> int:
    """Return 0 for A, 25 for Z, 26 for AA, and so on."""
    number = 0
    for code in letters:
        number = 26 * number + code - ord("A") + 1
    return number - 1


def _format_column_letters(index: int) -> bytes:
    if index < 0:
        return b""
    return _format_column_letters(index // 26 - 1) + bytes([ord("A") + index % 26])
