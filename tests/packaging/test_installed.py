"""The package, installed outside the checkout from a wheel and from a git URL.

An ordinary run reuses the dependencies of the test environment and builds a small config.
With BIASVAR_FULL=1 the dependencies are installed afresh and the default report is built.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pandas as pd
import pytest
from uv import find_uv_bin

from biasvar.project import PACKAGE, ROOT
from tests.workflow.builds import IS_FULL_RUN

SMALL_CONFIG = """
sources: []
studies:
  wave:
    data: {generator: sine, n_train: 20, n_test: 50}
    replicates: 10
    models:
      polynomial: {estimator: biasvar.PolynomialRegression, sweep: {degree: [1, 3]}}
"""
UNTRACKED = shutil.ignore_patterns(".*", "__pycache__", "results", "logs", "dist", "biasvar-*")


def run_command(*command, cwd=None):
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    process = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def build_wheel(directory):
    """uv builds the wheel from the source distribution, so this tests that both are complete."""
    run_command(find_uv_bin(), "build", "--python", sys.executable, "--out-dir", directory, ROOT)
    return next(directory.glob("*.whl"))


def create_git_repository(directory):
    shutil.copytree(ROOT, directory, ignore=UNTRACKED)
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.org")
    run_command("git", "init", cwd=directory)
    run_command("git", "add", ".", cwd=directory)
    run_command("git", *author, "commit", "--no-gpg-sign", "--message", "Copy", cwd=directory)
    return f"git+{directory.as_uri()}"


@pytest.fixture(scope="module", params=[build_wheel, create_git_repository], ids=["wheel", "git"])
def venv(request, tmp_path_factory):
    directory = tmp_path_factory.mktemp("installed")
    venv, package = directory / "a venv", request.param(directory / "source")
    run_command(find_uv_bin(), "venv", "--python", sys.executable, venv)
    pinned = ("--compile-bytecode", "--constraints", "envs/constraints.txt")
    options = pinned if IS_FULL_RUN else ("--no-deps",)
    run_command(find_uv_bin(), "pip", "install", "--python", venv, *options, package, cwd=ROOT)
    if not IS_FULL_RUN:
        (get_site_packages(venv) / "test-environment.pth").write_text(sysconfig.get_path("purelib"))
    shutil.rmtree(directory / "source")
    return venv


def get_site_packages(venv):
    return next(venv.glob("lib/python*/site-packages"))


def test_package_contains_every_workflow_file(venv):
    installed = get_site_packages(venv) / "biasvar"
    files = [
        file for name in ("workflow", "config", "profiles") for file in (ROOT / name).rglob("*")
    ]
    for file in (*files, ROOT / "Snakefile", ROOT / "envs/r.yaml"):
        if file.is_file() and "__pycache__" not in file.parts and not file.name.startswith("."):
            if file.is_relative_to(PACKAGE):
                assert (installed / file.relative_to(PACKAGE)).is_file()
            elif file.parent.name.startswith("snakemake_logger_plugin"):
                assert (get_site_packages(venv) / file.relative_to(PACKAGE.parent)).is_file()
            else:
                assert (installed / "bundled" / file.relative_to(ROOT)).is_file()
    code = "from biasvar.project import ROOT; print(ROOT)"
    printed_root = run_command(venv / "bin/python", "-c", code, cwd=venv)
    assert Path(printed_root.strip()) == (installed / "bundled").resolve()


def test_run_builds_the_report(venv, tmp_path):
    biasvar = venv / "bin/biasvar"
    if IS_FULL_RUN:
        run_command(biasvar, "run", cwd=tmp_path)
        assert pd.read_csv(tmp_path / "results/claims.csv")["source"].nunique() == 6
    else:
        planned = run_command(biasvar, "run", "--dry-run", "--profile", "slurm", cwd=tmp_path)
        assert "course-notes" in planned
        run_command(biasvar, "init", cwd=tmp_path)
        (tmp_path / "config/config.yaml").write_text(SMALL_CONFIG)
        run_command(biasvar, "run", cwd=tmp_path)
        terms = pd.read_csv(tmp_path / "results/studies/wave/decomposition.csv")
        assert terms["degree"].tolist() == [1, 3]
    assert "variance" in (tmp_path / "results/report.html").read_text("utf-8")
    run_command(biasvar, "run", "--report", "workflow.html", cwd=tmp_path)
    assert "decomposition.csv" in (tmp_path / "workflow.html").read_text("utf-8")
