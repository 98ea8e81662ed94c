"""Choosing and locking a directory in which `biasvar table` overwrites only its own study."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, Self

from biasvar.cli.generated_config import has_valid_checksum, read_generated_studies
from biasvar.config.field_types import ensure_list, sanitize_name
from biasvar.errors import InputError
from biasvar.files import read_json
from biasvar.orchestration.outputs.ownership import (
    check_input_directory,
    find_user_files,
    lock_directory,
    unlock_directory,
)
from biasvar.output_paths import RESULTS, get_study_directory, get_table_directory
from biasvar.project import LOCAL_CONFIG


@dataclass(frozen=True)
class StudyIdentity:
    """What makes two calls the same study. Any other option updates a study in place.

    `sheet_option` is the value of --sheet, and `sheet` the name of the sheet that was read.
    """

    name: str
    table: Path
    targets: frozenset[str]
    sheet_option: str | None = None
    sheet: str | None = None

    @classmethod
    def from_reader_options(cls, options: dict[str, Any], notes: dict[str, Any]) -> Self:
        """`notes` are those of the table that was read with `options`."""
        table = Path(options["table"]).expanduser()
        named_path = table.resolve() if table.name in ("", "..") else table
        targets = (column["name"] for column in notes["columns"] if column["role"] == "target")
        return cls(
            sanitize_name(named_path.stem),
            table.resolve(),
            frozenset(targets),
            options["sheet"],
            notes["file"].get("sheet"),
        )

    def is_configured_in(self, directory: Path) -> bool:
        """Return whether `directory` has an unedited config for this study."""
        return any(
            (directory / study["data"]["table"]).resolve() == self.table
            and set(ensure_list(study["data"]["target"])) == self.targets
            and self._has_same_sheet(
                study["data"].get("sheet"), directory / get_table_directory(name)
            )
            for name, study in read_generated_studies(directory).items()
        )

    def _has_same_sheet(self, sheet_option: str | None, table_directory: Path) -> bool:
        if sheet_option == self.sheet_option or (sheet_option and sheet_option == self.sheet):
            return True
        with suppress(OSError, ValueError, LookupError, TypeError):
            return read_json(table_directory / "table.json")["notes"]["file"]["sheet"] == self.sheet
        return False


def lock_output_directory(study: StudyIdentity, out: Path | None) -> tuple[Path, str | None]:
    """Lock a directory for `study`: `out` or the working directory, or else one inside that.

    Return it and, if it is an inner one, a message with the cause. The lock is held until exit.
    """
    base_directory = out or Path()
    check_input_directory(study.table, base_directory / RESULTS)
    for directory in _list_existing_candidates(base_directory, study.name):
        if study.is_configured_in(directory) and _try_lock_directory(directory, study):
            return directory, _explain_directory(directory, base_directory, study)
    if out is not None and (file := find_user_file(out)):
        raise InputError(
            f"{file} is yours, was edited or is damaged, and is left as it is. Move or delete it, "
            "choose another --out, or use `biasvar run` to build from that directory's config."
        )
    # The check before the lock only avoids creating a lock file in a directory that has a conflict.
    directory = next(
        candidate
        for candidate in _list_candidates(base_directory, study.name)
        if not _describe_conflict(candidate, study) and _try_lock_directory(candidate, study)
    )
    return directory, _explain_directory(directory, base_directory, study)


def find_user_file(directory: Path) -> Path | None:
    """Return the first conflicting file that no build wrote, or that was changed since."""
    config = directory / LOCAL_CONFIG
    for path in (directory, config.parent, directory / RESULTS):
        if os.path.lexists(path) and not path.is_dir():
            return path
    if os.path.lexists(config) and not has_valid_checksum(config):
        return config
    return next(find_user_files(directory / RESULTS), None)


def _list_candidates(base_directory: Path, name: str) -> Iterator[Path]:
    yield base_directory
    yield base_directory / f"biasvar-{name}"
    for number in count(2):
        yield base_directory / f"biasvar-{name}-{number}"


def _list_existing_candidates(base_directory: Path, name: str) -> list[Path]:
    """Unlike `_list_candidates`, this is finite, and continues past a deleted directory."""
    pattern = re.compile(rf"biasvar-{re.escape(name)}(-\d+)?")
    return [
        base_directory,
        *sorted(path for path in base_directory.glob("biasvar-*") if pattern.fullmatch(path.name)),
    ]


def _try_lock_directory(directory: Path, study: StudyIdentity) -> bool:
    """Lock `directory`, and keep the lock only if `study` may be written there."""
    lock_directory(directory)
    if _describe_conflict(directory, study):
        unlock_directory(directory)
        return False
    return True


def _explain_directory(directory: Path, base_directory: Path, study: StudyIdentity) -> str | None:
    """Say why `directory` is used. A conflict in the study's earlier directory comes first."""
    if directory == base_directory:
        return None
    consequence = f"so the work goes into {directory}/."
    for candidate in _list_existing_candidates(base_directory, study.name):
        if candidate == directory:
            continue
        if study.is_configured_in(candidate) and (file := find_user_file(candidate)):
            return (
                f"{file} is yours, was edited or is damaged, {consequence} To update the study "
                f"in {candidate}/ instead, move or delete that file and repeat the command."
            )
        config = candidate / LOCAL_CONFIG
        if candidate != base_directory and config.exists() and not has_valid_checksum(config):
            return (
                f"{config} was edited or is damaged, {consequence} To build from that config, "
                f"use `biasvar run --directory {shlex.quote(str(candidate))}`."
            )
    conflict = _describe_conflict(base_directory, study)
    return f"{conflict}, {consequence}" if conflict else None


def _describe_conflict(directory: Path, study: StudyIdentity) -> str | None:
    """Return a clause that names what a build of `study` in `directory` would destroy."""
    configured_studies = read_generated_studies(directory)
    if configured_studies and not study.is_configured_in(directory):
        return f"{directory / LOCAL_CONFIG} is for another table, sheet or target"
    if file := find_user_file(directory):
        return f"{file} is yours or was edited"
    # `biasvar run` can build from a config that is elsewhere, or from the bundled one.
    for file in directory.glob(f"{get_study_directory('*')}/decomposition.csv"):
        if file.parent.name not in configured_studies:
            return f"{file.parent} holds the results of another study"
    return None
