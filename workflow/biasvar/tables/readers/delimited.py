"""Delimited text, such as CSV and TSV."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from biasvar.errors import InputError
from biasvar.tables.grid import HEADER_SEARCH_ROWS, NUMBER_LIKE, CellGrid
from biasvar.tables.limits import check_shape, check_size
from biasvar.tables.names import has_name
from biasvar.tables.readers.base import ReadRequest, TextFormat

# On a tie the earlier separator wins, because commas and spaces also occur inside values.
SEPARATORS = "\t;|, "
SAMPLE_CHARACTERS = 2_000_000
BLOCK_ROWS = 2_000
BLOCK_CHARACTERS = 1_000_000
EMPTY_CELL = pa.scalar("", pa.large_string())
# Excel's first line that declares the separator, such as sep=;
DECLARED_SEPARATOR = re.compile(r'"?sep=([^"\r\n])"?[,;]*[\r\n]', re.IGNORECASE)


def read_delimited(text: str, request: ReadRequest, max_rows: int | None = None) -> CellGrid:
    """Split `text` into cells. Short rows are padded with "", and `widths` has their lengths."""
    text = unicodedata.normalize("NFC", text)
    check_size("rows", text.count("\n"))
    separator = _detect_separator(text, request.target)
    numbered_rows = islice(_iter_rows(text, separator), max_rows)
    lines: list[int] = []
    widths: list[int] = []
    chunks_by_column: list[list[pa.Array]] = []
    while block := dict(islice(numbered_rows, BLOCK_ROWS)):
        block_widths = list(map(len, block.values()))
        column_count = max(len(chunks_by_column), *block_widths)
        check_shape(len(lines) + len(block), column_count)
        while len(chunks_by_column) < column_count:
            chunks_by_column.append([pa.repeat(EMPTY_CELL, len(lines))])
        columns = _transpose_rows(block.values(), column_count)
        for chunks, column in zip(chunks_by_column, columns, strict=True):
            chunks.append(column)
        lines.extend(block)
        widths.extend(block_widths)
    cells = {}
    for index, chunks in enumerate(chunks_by_column):
        cells[index] = pd.array(pa.concat_arrays(chunks), "str")
        chunks.clear()  # so that the table is never in memory twice
    line_index = pd.Index(np.array(lines))
    return CellGrid(
        pd.DataFrame(cells, index=line_index),
        {"format": "text", "separator": separator},
        widths=pd.Series(np.array(widths), index=line_index),
    )


def _transpose_rows(rows: Iterable[list[str]], column_count: int) -> Iterator[pa.Array]:
    """Yield each column's stripped cells, with "" where a row is too short."""
    lists = pa.array(rows, pa.large_list(pa.large_string()))
    offsets, widths = lists.offsets.to_numpy()[:-1], lists.value_lengths().to_numpy()
    cells = pc.utf8_trim_whitespace(lists.values)
    for index in range(column_count):
        yield cells.take(pa.array(offsets + index, mask=widths <= index)).fill_null(EMPTY_CELL)


def _iter_lines(text: str) -> Iterator[str]:
    """Yield the lines, each ending in a line feed, without a copy of the whole `text`."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + BLOCK_CHARACTERS) + 1 or len(text)
        yield from io.TextIOWrapper(io.BytesIO(text[start:end].encode()), encoding="utf-8")
        start = end


def _iter_rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Yield `(line, cells)` for each row, where `line` is the line on which the row starts."""
    lines: Iterable[str] = _iter_lines(text)
    if separator == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    # Without `strict`, an unclosed quote would silently absorb the following rows.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line_number = 1
    try:
        for row in reader:
            yield line_number, row
            line_number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"The row on line {line_number} has a quote that does not close at the end of its "
            f"cell, or a cell of over {csv.field_size_limit():,} characters. Close or double the "
            "quote."
        ) from error


def _detect_separator(text: str, target: str) -> str:
    if declaration := DECLARED_SEPARATOR.match(text):
        return declaration[1]
    sample = text[:SAMPLE_CHARACTERS]
    return max(SEPARATORS, key=lambda separator: _score_separator(sample, separator, target))


def _score_separator(sample: str, separator: str, target: str) -> tuple[bool, float]:
    """Return whether `target` becomes a cell, and the fraction of rows with the modal width."""
    rows: list[list[str]] = []
    with suppress(InputError):  # the rows before a quoting error still count
        numbered_rows = islice(_iter_rows(sample, separator), HEADER_SEARCH_ROWS)
        rows.extend(row for _, row in numbered_rows if row)
    width_counts = Counter(len(row) for row in rows if len(row) > 1)
    # A wrong separator can split off a number, such as the 5 in 2,5.
    is_name = not NUMBER_LIKE.fullmatch(target)
    if not width_counts:
        # A single column outranks a separator that splits a few rows by chance.
        return is_name and any(has_name(row, target) for row in rows[:1]), 0.0
    has_target = is_name and any(len(row) > 1 and has_name(row, target) for row in rows)
    return has_target, max(width_counts.values()) / len(rows)


# The fallback for all text, so it needs no signature.
DELIMITED = TextFormat("CSV", "", read_delimited)
