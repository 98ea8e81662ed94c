"""The supported file formats, and the dispatch from a path to its reader.

To add a format, write a module in this package that defines a `BinaryFormat` or a `TextFormat`
(stata.py is a short example), list it below, and remove its entry, if any, from unsupported.py.
Decompression, decoding, error messages and every later stage then apply to it.

Formats are detected by content, because file extensions are often wrong.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, NoReturn
from zipfile import ZipFile

import pandas as pd

from biasvar.errors import InputError, suggest_closest_match
from biasvar.tables.grid import HEADER_SEARCH_ROWS, CellGrid, format_column_names
from biasvar.tables.limits import check_size
from biasvar.tables.messages import format_option
from biasvar.tables.readers import unsupported
from biasvar.tables.readers.arrow import FEATHER, PARQUET
from biasvar.tables.readers.base import (
    SIGNATURE_BYTES,
    BinaryFormat,
    ReadRequest,
    TextFormat,
    translate_errors,
)
from biasvar.tables.readers.compression import COMPRESSIONS, ZIP, Compression
from biasvar.tables.readers.decoding import decode_text
from biasvar.tables.readers.delimited import DELIMITED, read_delimited
from biasvar.tables.readers.json_records import JSON, JSON_LINES
from biasvar.tables.readers.partitions import read_partitions
from biasvar.tables.readers.spreadsheet import SPREADSHEET
from biasvar.tables.readers.stata import STATA

# The first matching signature wins. Text that matches none is read as `DELIMITED`.
BINARY_FORMATS: list[BinaryFormat] = [SPREADSHEET, PARQUET, FEATHER, STATA]
TEXT_FORMATS: list[TextFormat] = [JSON, JSON_LINES]

# `read_grid_head` reads this much of a text file.
HEAD_BYTES = 2_000_000


def read_grid(path: Path, request: ReadRequest) -> CellGrid:
    """Return the cells of a file, or of a directory of Parquet partitions."""
    if path.is_dir():
        _check_no_sheet(path, request)
        return read_partitions(path)
    with _open_file(path) as (binary_format, stream):
        if binary_format is None or not binary_format.has_sheets:
            _check_no_sheet(path, request)
        if binary_format is not None:
            return binary_format.read(stream, request)
        text, encoding = decode_text(path.name, _strip_padding(stream.read()), request.encoding)
    text_format = _detect_text_format(path, text)
    with translate_errors(path, text_format.name):
        grid = text_format.read(text, request)
    return replace(grid, source=grid.source | {"encoding": encoding})


def read_grid_head(path: Path, request: ReadRequest) -> CellGrid | None:
    """Return just the declared header or the leading rows, or None if the format prevents that."""
    with _open_file(path, HEAD_BYTES) as (binary_format, stream):
        if binary_format is not None:
            if binary_format.read_names is None:
                return None
            names = format_column_names(binary_format.read_names(stream))
            return CellGrid(pd.DataFrame(), {"format": binary_format.name}, header=names)
        head = stream.read(HEAD_BYTES)
    if len(head) == HEAD_BYTES:  # the last line may be truncated
        head = head[: max(head.rfind(b"\n"), head.rfind(b"\r"), 0)]
    text, _ = decode_text(path.name, head, request.encoding)
    if _detect_text_format(path, text) is not DELIMITED:
        return None
    return read_delimited(text, request, HEADER_SEARCH_ROWS)


@contextmanager
def _open_file(
    path: Path, max_decompressed_bytes: int | None = None
) -> Iterator[tuple[BinaryFormat | None, BinaryIO]]:
    """Yield the file's format, or None for text, and its decompressed content."""
    try:
        _check_is_file(path)
        check_size("bytes", path.stat().st_size)
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"{str(path)!r} cannot be read: {error.strerror}.") from error
    with file:
        stream: BinaryIO = file
        # Detection itself can fail only for a zip archive.
        with translate_errors(path, "a spreadsheet or a zip archive"):
            detected = _detect_binary_format(path, stream)
        if isinstance(detected, Compression):
            with translate_errors(path, detected.name):
                stream = detected.decompress(file, max_decompressed_bytes)
                detected = _detect_binary_format(path, stream)
        if isinstance(detected, Compression):
            _reject_format(path, "an archive inside an archive")
        name, errors = (detected.name, detected.content_errors) if detected else ("text", ())
        with translate_errors(path, name, *errors):
            yield detected, stream


def _detect_binary_format(path: Path, stream: BinaryIO) -> BinaryFormat | Compression | None:
    """Return None for text, and raise `InputError` for an unsupported format."""
    start = stream.read(SIGNATURE_BYTES)
    stream.seek(0)
    candidates: list[BinaryFormat | Compression] = [*BINARY_FORMATS, *COMPRESSIONS]
    for candidate in candidates:
        if re.match(candidate.signature, start, re.DOTALL):
            return _detect_zip_format(path, stream) if candidate is ZIP else candidate
    for name, signature in unsupported.BINARY_SIGNATURES.items():
        if re.match(signature, start, re.DOTALL):
            _reject_format(path, name)
    return None


def _detect_zip_format(path: Path, stream: BinaryIO) -> BinaryFormat | Compression:
    """Return the format that the archive's members identify, or else `ZIP`."""
    members = ZipFile(stream).namelist()
    stream.seek(0)

    def has_member(pattern: str) -> bool:
        return any(re.fullmatch(pattern, member) for member in members)

    for binary_format in BINARY_FORMATS:
        if binary_format.zip_member is not None and has_member(binary_format.zip_member):
            return binary_format
    for name, pattern in unsupported.ZIP_MEMBERS.items():
        if has_member(pattern):
            _reject_format(path, name)
    return ZIP


def _detect_text_format(path: Path, text: str) -> TextFormat:
    """Return the format of `text`, and raise `InputError` if it is empty or unsupported."""
    if not text or text.isspace():
        raise InputError(f"{path.name!r} is empty.")

    def has_signature(signature: str) -> bool:
        return re.match(rf"\s*+(?:{signature})", text) is not None

    for text_format in TEXT_FORMATS:
        if has_signature(text_format.signature):
            return text_format
    for name, signature in unsupported.TEXT_SIGNATURES.items():
        if has_signature(signature):
            _reject_format(path, name)
    return DELIMITED


def _reject_format(path: Path, format_name: str) -> NoReturn:
    names = [text_format.name for text_format in (DELIMITED, *TEXT_FORMATS)]
    names += [binary_format.name for binary_format in BINARY_FORMATS]
    raise InputError(
        f"{path.name!r} is {format_name}, which cannot be read. Save the table as "
        f"{', '.join(names[:-1])} or {names[-1]}."
    )


def _strip_padding(content: bytes) -> bytes:
    """Remove trailing NUL bytes, unless `content` has others, as UTF-16 and UTF-32 text does."""
    stripped = content.rstrip(b"\0")
    return content if b"\0" in stripped else stripped


def _check_no_sheet(path: Path, request: ReadRequest) -> None:
    if request.sheet is not None:
        option = format_option("sheet", request.sheet)
        raise InputError(f"{path.name!r} has no sheets. Remove {option}.")


def _check_is_file(path: Path) -> None:
    if not path.exists():
        sibling_names = sorted(other.name for other in path.parent.glob("*") if other.is_file())
        hint = f" {suggest_closest_match(path.name, sibling_names)}" if sibling_names else ""
        raise InputError(f"There is no file {str(path)!r}.{hint}")
    if not path.is_file():
        raise InputError(f"{str(path)!r} is a pipe or a device. Save the table to a file.")
