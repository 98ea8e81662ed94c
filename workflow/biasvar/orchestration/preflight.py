"""Validation and cost estimates that need the whole library, obtained before any job starts.

The worker runs workflow/scripts/preflight.py, so Snakemake imports neither NumPy nor user code.
The result is cached until a study, a table or the code changes.
"""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from biasvar.config.resolution import ResolvedConfig
from biasvar.errors import InputError
from biasvar.files import read_json, write_text
from biasvar.orchestration.cache import Cache
from biasvar.orchestration.checksums import dump_canonical_json, hash_text
from biasvar.orchestration.fingerprints.library_code import (
    fingerprint_script,
    get_file_checksum,
    list_source_files,
)
from biasvar.orchestration.fingerprints.user_code import fingerprint_named_modules
from biasvar.orchestration.studies import list_user_files
from biasvar.orchestration.worker.client import JobFailedError, run_in_worker


@dataclass(frozen=True)
class Preflight:
    # By study and model: the seconds per training set, for each training size.
    costs: dict[str, dict[str, list[float]]]
    # By study: the name of the first model's loss, and whether it is a classification loss.
    losses: dict[str, tuple[str, bool]]
    # By study: "regression" or "classification".
    tasks: dict[str, str]
    # By source.
    figure_names: dict[str, list[str]]


def run_preflight(
    config: dict[str, Any], resolved: ResolvedConfig, is_module: bool, cache: Cache
) -> Preflight:
    """Return the cached or new result. Raise InputError if a study cannot run."""
    studies = resolved.studies.values()
    user_files = [] if is_module else list_user_files(*studies)
    study_configs = [study.model_dump(exclude={"title"}) for study in studies]
    params = {
        "config": yaml.safe_dump({key: config[key] for key in config if key != "style"}),
        "is_module": is_module,
        "studies": hash_text(dump_canonical_json(study_configs)),
        "checksums": [_find_checksum(file) for file in user_files],
        "modules": fingerprint_named_modules(study_configs),
        "code": fingerprint_script("preflight", list_source_files(resolved.sources, "figures")),
    }
    job_content = dump_canonical_json({"params": params})
    key = f"preflight/{hash_text(job_content)}"
    result = cache.get(key)
    if result is None:
        result = _run_script(job_content)
        cache.put(key, result)
    return Preflight(**result)


def _find_checksum(file: str) -> str | None:
    """Return None for a missing file, which the script reports with its config key."""
    path = Path(file).expanduser()
    return get_file_checksum(file) if path.is_file() or path.is_dir() else None


def _run_script(job_content: str) -> dict[str, Any]:
    # In a temporary directory, since a dry run holds no lock on the working directory.
    with TemporaryDirectory(prefix="biasvar-") as directory:
        job_file, output, log = (Path(directory, name) for name in ("job", "output", "log"))
        write_text(job_file, job_content)
        try:
            run_in_worker("preflight", job_file, {"output": {"result": output}}, log)
        except JobFailedError:
            _command, _, text = log.read_text(errors="replace").partition("\n")
            message = f"\n{text.strip()}".rpartition("\nError: ")[2]
            raise InputError(message.strip()) from None
        return read_json(output)
