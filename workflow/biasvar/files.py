"""Atomic writes of text, JSON and CSV files, and the listing of a data directory."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

PARTIAL_FILE_PATTERN = ".*.partial"
# Matches at the start of text that a spreadsheet would evaluate; signed numbers are exempt.
FORMULA_START = r"^(?=[=@\t\r]|[+-](?![\d.]+(?:[eE][+-]?\d+)?$))"

# Each hook gets the complete temporary file and its destination. The output manifest uses one.
pre_replace_hooks: list[Callable[[Path, Path], None]] = []


@contextmanager
def write_atomically(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path, and rename it to `path` if the block completes without an error."""
    destination = Path(path)
    destination.parent.mkdir(parents=True, exist_ok=True)
    partial = destination.with_name(
        PARTIAL_FILE_PATTERN.replace("*", f"{destination.name}.{os.getpid()}")
    )
    try:
        yield partial
        for hook in pre_replace_hooks:
            hook(partial, destination)
        partial.replace(destination)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: str | Path, text: str) -> None:
    with write_atomically(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: str | Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False) + "\n")


def read_json(path: str | Path) -> Any:
    return json.loads(Path(path).read_bytes())


def write_csv(path: str | Path, frame: pd.DataFrame) -> None:
    """Write `frame`, with an apostrophe before text that a spreadsheet would evaluate."""
    escaped = frame.replace(FORMULA_START, "'", regex=True)
    header = frame.columns.astype(str).str.replace(FORMULA_START, "'", regex=True)
    write_text(path, escaped.to_csv(index=False, header=list(header), lineterminator="\n"))


def list_data_files(directory: Path) -> list[Path]:
    """Return the files below `directory`, sorted, without metadata such as _SUCCESS or *.crc."""

    def raise_error(error: OSError) -> None:
        raise error

    files: list[Path] = []
    for parent, subdirectories, file_names in directory.walk(on_error=raise_error):
        subdirectories[:] = [name for name in subdirectories if not _is_metadata(name)]
        files += [parent / name for name in file_names if not _is_metadata(name)]
    return sorted(files)


def _is_metadata(name: str) -> bool:
    if name.startswith(".") or name.endswith(".crc"):
        return True
    return name.startswith("_") and "=" not in name  # a Hive partition key may start with "_"
