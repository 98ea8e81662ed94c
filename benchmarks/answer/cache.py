"""The cache: a directory for each case, with its saved study and its test predictions."""

import pickle
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class CaseCache:
    directory: Path

    @property
    def study_directory(self):
        return self.directory / "study"

    def has_entry(self, key):
        return self._get_path(key).exists()

    def read_entry(self, key):
        return pickle.loads(self._get_path(key).read_bytes())

    def read_entries(self, exclude):
        keys = {path.stem for path in self.directory.glob("*.pickle")} - {exclude}
        return {key: self.read_entry(key) for key in keys}

    def fill_entry(self, key, function, *arguments):
        """Store `function(*arguments)` as `key`, unless that entry exists."""
        if self.has_entry(key):
            return
        start = time.process_time()
        value = function(*arguments)
        self.directory.mkdir(parents=True, exist_ok=True)
        temporary_path = self._get_path(key).with_suffix(".tmp")
        temporary_path.write_bytes(pickle.dumps(value))
        temporary_path.replace(self._get_path(key))
        print(f"{self.directory.name}, {key}: {time.process_time() - start:.1f} s", flush=True)

    def _get_path(self, key):
        return self.directory / f"{key}.pickle"
