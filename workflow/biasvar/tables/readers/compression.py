"""The compression formats in which any file format may be wrapped."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, BinaryIO
from zipfile import ZipFile

import pyarrow as pa

from biasvar.errors import InputError
from biasvar.tables.limits import check_size

BLOCK_BYTES = 2**20


@dataclass(frozen=True)
class Compression:
    name: str
    signature: bytes
    # Wraps the compressed stream in a readable stream of its content.
    open: Callable[[BinaryIO], Any]

    def decompress(self, file: BinaryIO, max_bytes: int | None) -> BinaryIO:
        """Return the content as a seekable stream, up to the block that reaches `max_bytes`."""
        source, content = self.open(file), io.BytesIO()
        while max_bytes is None or content.tell() < max_bytes:
            block = source.read(BLOCK_BYTES)
            if not block:
                break
            content.write(block)
            check_size("bytes", content.tell())
        content.seek(0)
        return content


def _open_single_member(stream: BinaryIO) -> IO[bytes]:
    archive = ZipFile(stream)
    # macOS adds hidden files to an archive.
    names = [name for name in archive.namelist() if name[-1] != "/" and Path(name).name[0] != "."]
    if len(names) != 1:
        raise InputError(f"The zip archive holds {len(names):,} files. Extract it, and name one.")
    check_size("bytes", archive.getinfo(names[0]).file_size)
    return archive.open(names[0])


ZIP = Compression("a zip archive", rb"PK\x03\x04", _open_single_member)
COMPRESSIONS = [
    ZIP,
    Compression("gzip", rb"\x1f\x8b", gzip.open),
    Compression("bzip2", rb"BZh\d1AY&SY", bz2.open),
    Compression("xz", rb"\xfd7zXZ", lzma.open),
    # A skippable frame may come first, as from pzstd.
    Compression(
        "zstd",
        rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
        partial(pa.input_stream, compression="zstd"),
    ),
]
