"""An on-disk cache of JSON values. A corrupt entry is a cache miss."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from biasvar.files import write_text
from biasvar.orchestration.checksums import hash_text


@dataclass(frozen=True)
class Cache:
    """An entry's first line is a checksum of its key and its value.

    `is_writable` is true only in the process that holds the working directory's lock.
    """

    directory: Path
    is_writable: bool

    def get(self, key: str) -> Any:
        """Return the stored value, or None if the entry is missing or fails its checksum."""
        try:
            content = (self.directory / key).read_text("ascii", errors="replace")
        except OSError:
            return None
        digest, _, text = content.partition("\n")
        return json.loads(text) if digest == hash_text(key, text) else None

    def put(self, key: str, value: Any) -> None:
        if self.is_writable:
            text = json.dumps(value)
            write_text(self.directory / key, f"{hash_text(key, text)}\n{text}")
