"""A build replaces only the files that it wrote, and executes no file of the working directory."""

import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from biasvar.cli.output_directory import find_user_file
from biasvar.errors import InputError
from biasvar.orchestration.cache import Cache
from biasvar.orchestration.outputs.ownership import check_conflicts
from tests.workflow.builds import mark_slow


def write_file(file, content=b"mine"):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
    return file


@pytest.mark.parametrize(
    "options", [[], mark_slow(["--no-hooks"]), mark_slow(["--delete-all-output"])]
)
def test_user_file_stops_the_build_before_any_job(unbuilt_project, options):
    report = write_file(unbuilt_project.results / "report.html")
    output = unbuilt_project.run(*options, should_succeed=False)
    assert "Refusing to overwrite results/report.html" in output
    assert list(unbuilt_project.results.iterdir()) == [report] and report.read_text() == "mine"


def test_input_at_an_output_path_is_not_overwritten(unbuilt_project):
    table = write_file(
        unbuilt_project.results / "claims.csv",
        (unbuilt_project.directory / "my homes.csv").read_bytes(),
    )
    unbuilt_project.set_option("studies.homes.data.table", "./results/../results/claims.csv")
    assert "claims.csv is one of your inputs" in unbuilt_project.run(should_succeed=False)
    assert table.read_bytes() == (unbuilt_project.directory / "my homes.csv").read_bytes()


@pytest.mark.parametrize(
    "name",
    [
        "claims.csv",
        "logs/report.log",
        "figures/studies/homes/terms.png",
        "fits/studies/wave/shrunk/block-1.npz",
    ],
)
def test_edited_output_is_a_conflict(project, name, tmp_path):
    file = project.results / name
    arguments = (project.results, [file], [], Cache(tmp_path, is_writable=True))
    check_conflicts(*arguments)
    write_file(file, b"mine\n" + file.read_bytes())
    with pytest.raises(InputError, match=f"Refusing to overwrite .*{name}"):
        check_conflicts(*arguments)


def test_rebuild_keeps_user_files_symlinks_and_backups(project, tmp_path):
    figures, link_target = project.results / "figures/studies/homes", tmp_path / "elsewhere"
    figures.rename(link_target)
    figures.symlink_to(link_target)
    project.results.rename(tmp_path / "scratch")
    project.results.symlink_to(tmp_path / "scratch")
    shutil.copytree(project.results / "studies/wave", project.results / "studies/backup")
    names = ["figures/studies/homes/mine.png", "figures/studies/wave/notes.txt", ".notes.partial"]
    names += ["studies/wave/mine.csv", "studies/wave/diagnosis.csv", "studies/backup/selection.csv"]
    user_files = [write_file(project.results / name) for name in names]
    before = (link_target / "terms.png").read_bytes()
    project.set_option("style.font_size", 14)
    project.set_option("studies.wave", None)
    project.run()
    assert all(file.read_text() == "mine" for file in user_files)
    assert figures.is_symlink() and (link_target / "terms.png").read_bytes() != before
    assert (project.results / "studies/backup/decomposition.csv").exists()
    assert not (project.results / "studies/wave/decomposition.csv").exists()


class PicklePayload:
    """Unpickling it creates the directory `marker`."""

    def __init__(self, marker):
        self.marker = marker

    def __reduce__(self):
        return Path.mkdir, (self.marker,)


def write_legacy_results(directory):
    """Write the results of version 0.1, for the study `wave` and one that is not configured."""
    payload = pickle.dumps(["biasvar.fitting", PicklePayload(directory / "executed")], protocol=5)
    provenance = {"config": {"studies": {"wave": {}, "removed": {}}}, "engine_digests": {}}
    files = {
        "report.html": b"<!doctype html>\n<style>:root { --bias: #0072b2; }</style>\n</html>\n",
        "claims.csv": b"id,source,claim,verdict,evidence\n",
        "provenance.json": json.dumps(provenance, indent=1).encode(),
        "logs/report.log": b"python /somewhere/workflow/scripts/report.py job.json\n",
    }
    for study in provenance["config"]["studies"]:
        files |= {
            f"studies/{study}/details.pickle": payload,
            f"studies/{study}/decomposition.csv": b"model,error,variance_se,reliable\n",
            f"studies/{study}/selection.csv": b"model\n",
            f"studies/{study}/diagnosis.csv": b"model,setting,n_train,limit,diagnosis\n",
            f"fits/studies/{study}/shrunk/block-0.pickle": payload,
            f"figures/studies/{study}/captions.json": b'{"terms": {"see": ""}}',
            f"figures/studies/{study}/.snakemake_timestamp": b"",
            f"figures/studies/{study}/terms.png": b"\x89PNG Matplotlib",
        }
    for name, content in files.items():
        write_file(directory / "results" / name, content)
    return payload


@pytest.mark.parametrize("with_state", [mark_slow(True), False])
def test_legacy_results_are_migrated(unbuilt_project, reference_build, with_state):
    payload = write_legacy_results(unbuilt_project.directory)
    if with_state:
        write_file(unbuilt_project.directory / ".snakemake/biasvar/config.pickle", payload)
    user_file = write_file(unbuilt_project.results / "figures/studies/wave/mine.png")
    unbuilt_project.run()
    user_file.unlink()
    assert unbuilt_project.hash_outputs() == reference_build.hash_outputs()
    assert not (unbuilt_project.directory / "executed").exists()


def test_legacy_files_are_distinguished_from_user_files(tmp_path):
    write_legacy_results(tmp_path)
    assert find_user_file(tmp_path) is None
    user_file = write_file(tmp_path / "results/report.html", b"<!doctype html>\nMy notes</html>\n")
    assert find_user_file(tmp_path) == user_file


def test_no_file_of_a_copied_working_directory_is_executed(project):
    write_file(project.directory / "payload.py", b"import os; os.mkdir('executed')")
    for name in ("polars", "numexpr", "sitecustomize"):
        shutil.copy(project.directory / "payload.py", project.directory / f"{name}.py")
    profile = b"__use_yte__: true\ncores: ?__import__('os').mkdir('executed')"
    write_file(project.directory / "profiles/default/config.yaml", profile)
    for file in (project.directory / ".snakemake/biasvar/jobs").iterdir():
        file.write_text(file.read_text().replace("estimators.ShrunkMean", "payload.ShrunkMean"))
    command = [sys.executable, "-Pm", "biasvar", "run", "--forcerun", "fit"]
    process = subprocess.run(command, cwd=project.directory, capture_output=True, text=True)
    assert not (project.directory / "executed").exists()
    assert process.returncode == 0, process.stderr
