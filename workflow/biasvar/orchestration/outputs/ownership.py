"""What precedes a build's first job: locking, checking for conflicts and removing stale results."""

import atexit
import os
import re
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

from biasvar.errors import InputError
from biasvar.files import PARTIAL_FILE_PATTERN
from biasvar.locking import acquire_lock
from biasvar.orchestration.cache import Cache
from biasvar.orchestration.checksums import compute_checksum
from biasvar.orchestration.outputs.manifest import (
    MANIFEST_DIRECTORY,
    OutputConflictError,
    OutputManifest,
    get_entry_file,
)
from biasvar.orchestration.outputs.migration import find_legacy_files
from biasvar.output_paths import STATE

# Glob patterns in the results directory. Stale files are removed only from the published
# directories, so disabling a study and enabling it again refits nothing.
PUBLISHED_DIRECTORIES = (".", "studies/*", "figures/*", "figures/studies/*", "fits/*", "notebooks")
INTERMEDIATE_DIRECTORIES = ("data/*", "data/studies/**", "fits/studies/**")
# What a killed job leaves behind: .<name of the output>.<process ID>.partial
PARTIAL_FILE_NAME = re.compile(r"\..+\.\w+\.\d+\.partial")
MAX_TIMESTAMP_RESOLUTION_SECONDS = 2

_held_locks: dict[Path, ExitStack] = {}


def lock_directory(directory: Path) -> None:
    """Lock a working directory until `unlock_directory` or exit.

    Do nothing if this process has the lock, since `biasvar table` takes it before the workflow.
    """
    directory = directory.resolve()
    if directory not in _held_locks:
        stack = ExitStack()
        stack.enter_context(acquire_lock(directory / STATE / "lock", directory))
        atexit.register(stack.close)
        _held_locks[directory] = stack


def unlock_directory(directory: Path) -> None:
    _held_locks.pop(directory.resolve()).close()


def check_conflicts(
    results_directory: Path,
    planned_files: Collection[Path],
    input_files: Iterable[Path],
    cache: Cache,
) -> set[Path]:
    """Raise InputError if writing `planned_files` would overwrite an input or a user's file.

    Return the legacy files, for `adopt_legacy_files`.
    """
    _check_inputs(results_directory, planned_files, input_files)
    parents = {file.parent for file in planned_files}
    directories = {directory for parent in parents for directory in (parent, *parent.parents)}
    conflicts = sorted(path for path in directories if os.path.lexists(path) and not path.is_dir())
    legacy_files = find_legacy_files(results_directory)
    checksums = _ChecksumCache(cache)
    manifest = OutputManifest(results_directory, checksums.get_checksum)
    conflicts += [
        file for file in planned_files if file not in legacy_files and manifest.has_conflict(file)
    ]
    checksums.save()
    if conflicts:
        raise OutputConflictError(conflicts)
    return legacy_files


def check_input_directory(path: Path, results_directory: Path) -> None:
    """Raise InputError if the input `path` contains the results, and so changes in every build."""
    if path.is_dir() and results_directory.resolve().is_relative_to(path.resolve()):
        raise InputError(
            f"The input directory {path} would contain the results, {results_directory}. Build in "
            "a directory outside it, with --out for `biasvar table` or --directory for "
            "`biasvar run`."
        )


def adopt_legacy_files(results_directory: Path, legacy_files: Iterable[Path]) -> None:
    """Add `legacy_files` to the manifest."""
    manifest = OutputManifest(results_directory)
    # Top-level files come last, since their manifest directory marks the migration as complete.
    for file in sorted(legacy_files, key=lambda file: file.parent == results_directory):
        manifest.add_entry(file)


def invalidate_incomplete_job(
    results_directory: Path, outputs: Iterable[Path], optional_outputs: Iterable[Path]
) -> None:
    """Remove a job's `outputs` if one of the `optional_outputs` that it wrote was deleted.

    Snakemake does not track optional outputs, so it would not otherwise rerun the job.
    """
    deleted_files = [
        file for file in optional_outputs if get_entry_file(file).exists() and not file.exists()
    ]
    if deleted_files:
        manifest = OutputManifest(results_directory)
        for file in (*outputs, *deleted_files):
            manifest.remove_output(file)


def remove_stale_files(
    results_directory: Path, current_files: Collection[Path], input_files: Iterable[Path]
) -> None:
    """Remove partial files, and published outputs other than `current_files` and `input_files`.

    This precedes the first job, since a failed build may never reach the one that replaces a file.
    """
    (results_directory / MANIFEST_DIRECTORY).mkdir(parents=True, exist_ok=True)
    for pattern in (*PUBLISHED_DIRECTORIES, *INTERMEDIATE_DIRECTORIES):
        for file in results_directory.glob(f"{pattern}/{PARTIAL_FILE_PATTERN}"):
            if PARTIAL_FILE_NAME.fullmatch(file.name):
                file.unlink()
    manifest = OutputManifest(results_directory)
    outputs = [file for pattern in PUBLISHED_DIRECTORIES for file in manifest.list_files(pattern)]
    # The blocks of version 0.1, which no job reads.
    outputs += [
        file for file in manifest.list_files("fits/studies/*/*") if file.suffix == ".pickle"
    ]
    resolved_inputs = {file.resolve() for file in input_files}
    for file in outputs:
        if file not in current_files and file.resolve() not in resolved_inputs:
            manifest.remove_output(file)


def find_user_files(results_directory: Path) -> Iterator[Path]:
    """Yield the files that no build wrote, or that were edited since.

    Symlinks to directories are not followed: `check_conflicts` covers what a build writes there.
    """
    manifest = OutputManifest(results_directory)
    legacy_files = find_legacy_files(results_directory)
    for file in results_directory.rglob("*"):
        if file.is_dir() or _is_ignored(file) or file in legacy_files:
            continue
        if not manifest.is_build_output(file):
            yield file


def _is_ignored(file: Path) -> bool:
    if file.parent.name == MANIFEST_DIRECTORY or file.name == ".DS_Store":
        return True
    return bool(PARTIAL_FILE_NAME.fullmatch(file.name))


def _check_inputs(
    results_directory: Path, planned_files: Collection[Path], input_files: Iterable[Path]
) -> None:
    resolved_parents = {parent: parent.resolve() for parent in {f.parent for f in planned_files}}
    resolved_outputs = {resolved_parents[file.parent] / file.name for file in planned_files}
    for file in input_files:
        check_input_directory(file, results_directory)
        if file.resolve() in resolved_outputs:
            raise InputError(
                f"{file} is one of your inputs, and the build would overwrite it with a result. "
                "Move it, and update its path in the config."
            )


class _ChecksumCache:
    """Checksums by inode, size and timestamps, so that a no-op run need not read every result."""

    KEY = "checksums"

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._stored: dict[str, str] = cache.get(self.KEY) or {}
        self._current: dict[str, str] = {}

    def get_checksum(self, file: Path) -> str:
        stat = file.stat()
        key = f"{file} {stat.st_ino} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
        checksum = self._stored.get(key) or compute_checksum(file)
        # A newer file could still change without changing its timestamps.
        if time.time() - stat.st_ctime > MAX_TIMESTAMP_RESOLUTION_SECONDS:
            self._current[key] = checksum
        return checksum

    def save(self) -> None:
        if self._current != self._stored:
            self._cache.put(self.KEY, self._current)
