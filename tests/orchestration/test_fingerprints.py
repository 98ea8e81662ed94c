"""Which files and versions the fingerprint of each script covers."""

import pytest

from biasvar.orchestration.fingerprints.library_code import (
    DYNAMIC_DEPENDENCIES,
    READER_ENTRY_POINTS,
    list_script_files,
)
from biasvar.orchestration.fingerprints.user_code import fingerprint_named_modules
from biasvar.project import PACKAGE, SCRIPTS


def list_package_files(script):
    files = [file for file in list_script_files(script) if file.is_relative_to(PACKAGE)]
    return {file.relative_to(PACKAGE).as_posix() for file in files}


@pytest.mark.parametrize(
    ("script", "excluded_packages"),
    [
        ("read_table", {"models", "sweeps", "metrics", "decomposition", "plots", "book", "report"}),
        ("fit", {"plots", "book", "report", "config"}),
        ("decompose", {"plots", "book", "report"}),
        ("study_figures", {"book", "report"}),
        ("source_figures", {"report"}),
    ],
)
def test_fingerprint_excludes_downstream_packages(script, excluded_packages):
    packages = {file.partition("/")[0] for file in list_package_files(script)}
    assert packages & excluded_packages == set()


def test_fit_covers_only_the_table_modules_that_it_uses():
    files = list_package_files("fit")
    assert "tables/columns/labels.py" in files
    assert "tables/readers/spreadsheet.py" in list_package_files("read_table") - files


@pytest.mark.parametrize("script", ["decompose", "claims", "study_figures", "source_figures"])
def test_scripts_that_read_no_table_exclude_the_file_readers(script):
    assert "tables/readers/spreadsheet.py" not in list_package_files(script)


@pytest.mark.parametrize(
    "directory",
    [
        "sweeps/solvers",
        "models/adapters",
        "metrics/losses",
        "decomposition/resampling",
        "datasets/generators",
    ],
)
def test_fit_covers_every_plugin(directory):
    plugins = set((PACKAGE / directory).rglob("*.py"))
    assert plugins and plugins <= set(list_script_files("fit"))


def test_listed_paths_exist():
    """A stale path would silently leave code out of a fingerprint."""
    assert all(file.is_file() for file in READER_ENTRY_POINTS)
    for script, directories in DYNAMIC_DEPENDENCIES.items():
        assert (SCRIPTS / f"{script}.py").is_file()
        assert [name for name in directories if not (PACKAGE / name).is_dir()] == []


def test_named_package_is_tracked_by_version_and_biasvar_code_by_content():
    paths = ["lightgbm.LGBMRegressor", "biasvar.PolynomialRegression", "biasvar.plots.axes.f"]
    fingerprints = fingerprint_named_modules([{"estimator": path} for path in paths])
    assert fingerprints.keys() == {"lightgbm", "biasvar.plots.axes.f"}
    assert fingerprints["lightgbm"] == pytest.importorskip("lightgbm").__version__
