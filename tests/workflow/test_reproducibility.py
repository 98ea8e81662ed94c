"""Results are byte-identical across core counts, and provenance.json describes them."""

import hashlib
import json
import platform
import shlex
import shutil
from importlib.metadata import version

import pandas as pd
import pytest

from biasvar.study.results import StudyResults
from tests.workflow.builds import IS_FULL_RUN, Project


def test_outputs_are_identical_on_one_core_and_two(unbuilt_project, reference_build):
    unbuilt_project.environment |= {"PYTHONHASHSEED": "7", "TZ": "Asia/Tokyo"}
    unbuilt_project.run("--cores", "1")
    assert unbuilt_project.hash_outputs() == reference_build.hash_outputs()
    assert {"png", "svg", "csv", "html"} < {
        name.rpartition(".")[2] for name in reference_build.hash_outputs()
    }


@pytest.mark.skipif(not IS_FULL_RUN, reason="it builds everything twice; set BIASVAR_FULL=1")
def test_the_default_build_gives_the_same_bytes_on_one_core_and_two(tmp_path):
    checksums = []
    for cores in ("1", "2"):
        project = Project(tmp_path / cores)
        project.directory.mkdir()
        project.run("--cores", cores)
        checksums.append(project.hash_outputs())
    assert checksums[0] == checksums[1] != {}


def test_single_fit_uses_every_core_and_gives_the_same_bytes(tmp_path):
    """The matrices are large enough for BLAS to use threads, were it allowed to."""
    data = {"generator": "friedman1", "n_train": 600, "n_test": 600}
    model = {"estimator": "sklearn.kernel_ridge.KernelRidge", "params": {"kernel": "rbf"}}
    study = {"data": data, "replicates": 8, "examples": 2, "models": {"kernel": model}}
    checksums = []
    for cores in ("1", "2"):
        project = Project(tmp_path / cores, environment={"OPENBLAS_NUM_THREADS": cores})
        project.write_config({"sources": [], "studies": {"large": study}})
        project.run("results/studies/large/decomposition.csv", "--cores", cores)
        log = (project.results / "logs/fit/large/kernel/block-0.log").read_text()
        context = json.loads(shlex.split(log.splitlines()[0])[-1])
        assert (context["wildcards"]["block"], context["threads"]) == ("0", int(cores))
        checksums.append(project.hash_outputs())
    assert checksums[0] == checksums[1] != {}


def test_merged_blocks_equal_a_single_block(project):
    file = project.results / "studies/wave/decomposition.csv"
    merged = pd.read_csv(file)
    project.set_option("studies.wave.replicates_per_job", None)
    project.run(file.relative_to(project.directory), "--target-files-omit-workdir-adjustment")
    pd.testing.assert_frame_equal(pd.read_csv(file), merged, rtol=1e-9)
    assert not (project.results / "provenance.json").exists(), "it would describe the old build"


def test_provenance_records_inputs_config_and_versions(reference_build, reference_notes_build):
    provenance = json.loads((reference_build.results / "provenance.json").read_text())
    table = (reference_build.directory / "my homes.csv").read_bytes()
    assert provenance["input_sha256"] == {"my homes.csv": hashlib.sha256(table).hexdigest()}
    assert provenance["modules"].keys() == {"estimators", "waves", "shapes"}
    assert provenance["config"]["studies"]["homes"]["data"]["resampling"] == "disjoint"
    assert provenance["packages"]["python"] == platform.python_version()
    for library in ("numpy", "scipy", "pandas", "scikit-learn", "matplotlib", "snakemake"):
        assert provenance["packages"][library] == version(library)
    assert provenance["r"] is None
    r_provenance = json.loads((reference_notes_build.results / "provenance.json").read_text())["r"]
    assert {"R", "rpy2", "rpart"} <= r_provenance["versions"].keys()


def test_results_contain_no_machine_specific_path(unbuilt_project, tmp_path):
    private_directory = tmp_path / "clients" / "acme"
    for directory in ("old", "new"):
        (private_directory / directory).mkdir(parents=True)
        shutil.copy(
            unbuilt_project.directory / "my homes.csv", private_directory / directory / "homes.csv"
        )
    waves = unbuilt_project.directory / "waves.py"
    waves.write_text(waves.read_text().replace("noise, tilt", "noise, tilt, shape_file"))
    unbuilt_project.set_option("studies.homes.data.table", str(private_directory / "old/homes.csv"))
    unbuilt_project.set_option("studies.wave.data.shape_file", "../clients/acme/new/homes.csv")
    unbuilt_project.set_option(
        "studies.wave.models.shrunk.params", {"note": str(private_directory / "cache")}
    )
    unbuilt_project.run()
    provenance = json.loads((unbuilt_project.results / "provenance.json").read_text())
    assert provenance["input_sha256"].keys() == {"homes.csv", "homes.csv (2)"}
    for name in ("provenance.json", "report.html"):
        assert "clients/acme" not in (unbuilt_project.results / name).read_text()
    for study in ("homes", "wave"):
        assert "acme" not in str(
            StudyResults.load(unbuilt_project.results / "studies" / study).config
        )
