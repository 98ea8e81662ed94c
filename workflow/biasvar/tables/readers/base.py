"""The interface that a file format implements."""

import lzma
import struct
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import pyarrow as pa

from biasvar.errors import InputError
from biasvar.tables.grid import CellGrid
from biasvar.tables.messages import truncate_text

# A binary signature is matched against this many leading bytes.
SIGNATURE_BYTES = 1_000
# What the standard library, pandas and Arrow raise for corrupt content.
CONTENT_ERRORS = (
    ValueError,
    OSError,
    EOFError,
    KeyError,
    RuntimeError,
    struct.error,
    zlib.error,
    lzma.LZMAError,
    ParseError,
    BadZipFile,
    pa.ArrowException,
)


@dataclass(frozen=True)
class ReadRequest:
    """The options that a reader may need. `target` helps to choose a separator or a sheet."""

    target: str
    sheet: str | None = None
    encoding: str | None = None


@dataclass(frozen=True)
class BinaryFormat:
    """A format that is detected by its leading bytes, and read from a seekable stream."""

    # As in "cannot be opened as {name}".
    name: str
    # A regular expression for the start of the file, with re.DOTALL.
    signature: bytes
    read: Callable[[BinaryIO, ReadRequest], CellGrid]
    # Returns the column names without loading the rows, so that a wrong name is reported early.
    read_names: Callable[[BinaryIO], Iterable[object]] | None = None
    # If the format can be a zip archive, a regular expression for a member that identifies it.
    zip_member: str | None = None
    has_sheets: bool = False
    # What its library raises for corrupt content, besides `CONTENT_ERRORS`.
    content_errors: tuple[type[Exception], ...] = ()


@dataclass(frozen=True)
class TextFormat:
    """A format that is detected and read after the file has been decoded."""

    name: str
    # A regular expression for the start of the text, after any whitespace.
    signature: str
    read: Callable[[str, ReadRequest], CellGrid]


@contextmanager
def translate_errors(path: Path, format_name: str, *errors: type[Exception]) -> Iterator[None]:
    """Raise `InputError` in place of `CONTENT_ERRORS` and `errors`, while `path` is read."""
    caught_errors = (*CONTENT_ERRORS, *errors)
    try:
        yield
    except InputError:
        raise
    except caught_errors as error:
        cause = truncate_text(" ".join(str(error).split()))
        raise InputError(
            f"{path.name!r} cannot be opened as {format_name} ({cause}). It may be damaged, "
            "incomplete or locked with a password."
        ) from error
