"""Recognition of the results of version 0.1, which wrote no manifest, by name and signature."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

from biasvar.config.schema import Source
from biasvar.files import read_json
from biasvar.orchestration import course_notes
from biasvar.orchestration.checksums import compute_checksum
from biasvar.orchestration.outputs.manifest import (
    MANIFEST_DIRECTORY,
    OutputManifest,
    get_entry_file,
)
from biasvar.output_paths import FIGURE_EXTENSIONS, RESULTS, STATE

# A signature is a regex that the first and last SIGNATURE_BYTES of a file, concatenated, match.
SIGNATURE_BYTES = 4096
ANY_CONTENT = b""
PICKLE_SIGNATURE = rb"\x80\x05.*biasvar\."
SIGNATURES = {
    "report.html": rb"<!doctype html>.*--bias: #.*</html>\s*\Z",
    "claims.csv": rb"id,source,claim,verdict,evidence",
    "provenance.json": rb'\{\n "config": \{',
    "studies/{study}/details.pickle": PICKLE_SIGNATURE,
    "studies/{study}/decomposition.csv": rb"model,[^\n]*,variance_se,",
    "studies/{study}/selection.csv": rb"model(\n\Z|,[^\n]*,chosen)",
    "studies/{study}/diagnosis.csv": rb"model,setting,n_train,limit,diagnosis\n",
    "figures/studies/{study}/.snakemake_timestamp": rb"\Z",
    "fits/studies/{study}/*/block-*.pickle": PICKLE_SIGNATURE,
    "data/studies/{study}/**/table.json": rb'\{\n "task": ',
    "data/studies/{study}/**/table.parquet": rb"PAR1",
}
FIGURE_SIGNATURES = {"png": rb"\x89PNG.*Matplotlib", "svg": rb"<\?xml.*<svg", "csv": ANY_CONTENT}
LATER_VERSION_FILES = ("studies/*/details.npz", "fits/studies/*/*/block-*.npz")


def find_legacy_files(results_directory: Path) -> set[Path]:
    """Return the unedited files that version 0.1 wrote. No file is unpickled."""
    if (results_directory / MANIFEST_DIRECTORY).exists() or not results_directory.is_dir():
        return set()
    if any(any(results_directory.glob(pattern)) for pattern in LATER_VERSION_FILES):
        return set()  # a later version wrote the directory, and its manifest is lost
    studies = _find_study_names(results_directory)
    if studies is None:
        return set()
    files = {
        file
        for file, signature in _list_candidates(results_directory, studies)
        # A manifest entry takes precedence over the signature.
        if not get_entry_file(file).exists() and _has_signature(file, signature)
    }
    return files - _find_edited_files(results_directory, files)


def _find_study_names(results_directory: Path) -> set[str] | None:
    """Return None if nothing shows that a build ever ran in `results_directory`."""
    manifest = OutputManifest(results_directory)
    logs = list(filter(manifest.is_build_output, results_directory.glob("logs/**/*.log")))
    names = {log.stem for log in logs if log.parent.name in ("decompose", "read_table")}
    names |= {directory.name for directory in results_directory.glob("fits/studies/*")}
    match _read_json_object(results_directory / "provenance.json"):
        case {"engine_digests": _, "config": {"studies": dict(configured_studies)}}:
            return names | configured_studies.keys()
    has_blocks = any(results_directory.glob("fits/studies/*/*/block-*.pickle"))
    return names if logs or has_blocks else None


def _list_candidates(results_directory: Path, studies: set[str]) -> Iterator[tuple[Path, bytes]]:
    """Yield each file that has the name of an output, with the signature that it must have."""
    for template, signature in SIGNATURES.items():
        if "{study}" in template:
            patterns = [template.format(study=study) for study in studies]
        else:
            patterns = [template]
        for pattern in patterns:
            yield from ((file, signature) for file in results_directory.glob(pattern))
    for directory in (*get_args(Source), *(f"studies/{study}" for study in studies)):
        yield from _list_figure_candidates(results_directory / "figures" / directory)
    # These have no signature, so they count only if all outputs of their rule exist.
    for outputs in (
        [course_notes.R_ENVIRONMENT],
        course_notes.R_OUTPUTS.values(),
        course_notes.FIT_OUTPUTS.values(),
    ):
        files = [results_directory / Path(output).relative_to(RESULTS) for output in outputs]
        if all(map(Path.is_file, files)):
            yield from ((file, ANY_CONTENT) for file in files)


def _list_figure_candidates(directory: Path) -> Iterator[tuple[Path, bytes]]:
    captions = _read_json_object(directory / "captions.json")
    is_valid = all(isinstance(caption, dict) and "see" in caption for caption in captions.values())
    if not captions or not is_valid:
        return
    yield directory / "captions.json", ANY_CONTENT
    for file in directory.iterdir():
        extension = file.suffix.removeprefix(".")
        if file.stem in captions and extension in FIGURE_EXTENSIONS:
            yield file, FIGURE_SIGNATURES[extension]


def _find_edited_files(results_directory: Path, candidates: set[Path]) -> set[Path]:
    """Compare with the checksums that `biasvar table` of version 0.1 listed.

    If that list is corrupt, any of the `candidates` may have been edited.
    """
    working_directory = results_directory.parent
    checksum_file = working_directory / STATE / "results.json"
    checksums = _read_json_object(checksum_file)
    is_valid = checksums and all(name.startswith(f"{RESULTS}/") for name in checksums)
    if checksum_file.is_file() and not is_valid:
        return candidates
    edited_files, unedited_files = set(), set()
    for name, checksum in checksums.items():
        file = working_directory / name
        if not file.is_file():
            continue
        if compute_checksum(file) == checksum:
            unedited_files.add(file)
        else:
            edited_files.add(file)
    # Any later build would have rewritten provenance.json, and made the list obsolete.
    is_list_current = results_directory / "provenance.json" in unedited_files
    return edited_files if is_list_current else set()


def _has_signature(file: Path, signature: bytes) -> bool:
    if file.is_symlink() or not file.is_file():
        return False
    with file.open("rb") as stream:
        head = stream.read(SIGNATURE_BYTES)
        stream.seek(max(len(head), file.stat().st_size - SIGNATURE_BYTES))
        return bool(re.match(signature, head + stream.read(), re.DOTALL))


def _read_json_object(file: Path) -> dict[str, Any]:
    """Return an empty dict if `file` is missing, corrupt or not a JSON object."""
    with suppress(OSError, ValueError):
        content = read_json(file)
        if isinstance(content, dict):
            return content
    return {}
