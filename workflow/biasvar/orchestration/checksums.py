"""SHA-256 digests of files, directories and JSON values."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from biasvar.files import list_data_files


def compute_checksum(path: Path) -> str:
    """Return the SHA-256 of a file, or of the relative paths and contents of a directory's."""
    if path.is_dir():
        listing = "".join(
            f"{compute_checksum(file)}  {file.relative_to(path).as_posix()}\n"
            for file in _list_files(path)
        )
        return hashlib.sha256(os.fsencode(listing)).hexdigest()
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def count_bytes(path: Path) -> int:
    """Return the size of a file or of a directory's data files; 0 if `path` does not exist."""
    return sum(file.stat().st_size for file in _list_files(path))


def hash_text(*parts: str) -> str:
    """Return a digest of 16 hexadecimal digits."""
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:16]


def dump_canonical_json(value: Any) -> str:
    """Serialize `value` so that the order of its keys does not affect the text."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def _list_files(path: Path) -> list[Path]:
    candidates = list_data_files(path) if path.is_dir() else [path]
    return [file for file in candidates if file.is_file()]
