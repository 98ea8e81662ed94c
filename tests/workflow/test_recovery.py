"""Damaged state is rebuilt, and the advice for a damaged result works."""

import fcntl
import os
import shutil
from itertools import cycle

import pytest

from biasvar.book.sources.course_notes.r.environment import READY_MARKER, is_ready
from biasvar.orchestration.outputs.migration import find_legacy_files

CORRUPT_CONTENTS = [
    b"",
    b'{"costs": {',
    b"\xff\x00\xfe garbage",
    b"[]",
    b'["a", ["b"]]',
    b'{"a": 1}',
    b"7",
]
NO_FLOCK = """
import errno, fcntl

def fail(*_):
    raise OSError(errno.ENOSYS, "Function not implemented")

fcntl.flock = fail
"""


def list_state_files(project):
    files = (project.directory / ".snakemake/biasvar").rglob("*")
    return sorted(file for file in files if file.is_file())


@pytest.fixture
def legacy_results(tmp_path):
    """A results directory with files that version 0.1 could have written."""
    results = tmp_path / "results"
    (results / "logs").mkdir(parents=True)
    (results / "logs/claims.log").write_text("python workflow/scripts/claims.py job.json\n")
    (results / "claims.csv").write_text("id,source,claim,verdict,evidence\n")
    assert find_legacy_files(results) == {results / "claims.csv"}
    return results


def test_damaged_state_is_rebuilt(project, reference_build):
    for file, content in zip(list_state_files(project), cycle(CORRUPT_CONTENTS)):
        file.write_bytes(content)
    project.run()
    assert project.hash_outputs() == reference_build.hash_outputs()
    assert "Nothing to be done" in project.run()


def test_a_run_without_the_lock_writes_nothing(project):
    shutil.rmtree(project.directory / ".snakemake/biasvar/modules")
    before = {file: file.read_bytes() for file in list_state_files(project)}
    with (project.directory / ".snakemake/biasvar/lock").open() as stream:
        fcntl.flock(stream, fcntl.LOCK_EX)
        assert "Another run is using" in project.run("--config", "seed=2", should_succeed=False)
        assert "Fitting knn in homes, block 0" in project.list_pending_jobs("--config", "seed=2")
    assert {file: file.read_bytes() for file in list_state_files(project)} == before


def test_a_directory_built_with_flock_runs_without_it(project, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(NO_FLOCK)
    search_path = [str(tmp_path), *filter(None, [os.getenv("PYTHONPATH")])]
    project.environment["PYTHONPATH"] = os.pathsep.join(search_path)
    assert "Nothing to be done" in project.run()


def test_deleting_damaged_results_as_advised_restores_them(project, reference_build):
    names = ["studies/wave/details.npz", "figures/studies/homes/terms.png"]
    names += ["fits/studies/wave/shrunk/block-1.npz"]
    for name in names:
        (project.results / name).write_bytes(b"damaged")
    (project.results / ".written/claims.csv.sha256").write_bytes(b"")
    names += ["claims.csv"]
    before = project.hash_outputs()
    message = project.run(should_succeed=False)
    assert "delete it and run again" in message and all(name in message for name in names)
    assert project.hash_outputs() == before
    for name in names:
        (project.results / name).unlink()
    project.run()
    assert project.hash_outputs() == reference_build.hash_outputs()


def test_edited_result_without_a_manifest_is_not_a_legacy_file(project):
    edited = project.results / "studies/wave/diagnosis.csv"
    edited.write_text(edited.read_text() + "my note\n")
    shutil.rmtree(project.results / ".written")
    assert edited not in find_legacy_files(project.results)
    shutil.rmtree(edited.parent / ".written")
    assert edited not in find_legacy_files(project.results)


@pytest.mark.parametrize("content", CORRUPT_CONTENTS)
def test_corrupt_legacy_checksum_list_prevents_migration(legacy_results, content):
    manifest = legacy_results.parent / ".snakemake/biasvar/results.json"
    manifest.parent.mkdir(parents=True)
    manifest.write_bytes(content)
    assert find_legacy_files(legacy_results) == set()


def test_malformed_provenance_file_is_not_migrated(legacy_results):
    (legacy_results / "provenance.json").write_text('{"engine_digests": {}, "config": 3}')
    assert find_legacy_files(legacy_results) == {legacy_results / "claims.csv"}


@pytest.mark.parametrize("content", CORRUPT_CONTENTS)
def test_an_r_environment_with_a_damaged_marker_is_not_ready(tmp_path, content):
    (tmp_path / READY_MARKER).write_bytes(content)
    assert not is_ready(tmp_path)
