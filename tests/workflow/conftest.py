"""Two projects are built once and copied for each test: user studies, and the course notes."""

import numpy as np
import pandas as pd
import pytest

from tests.workflow.builds import Project

GENERATOR_MODULE = """
import numpy as np
import biasvar as bv
from shapes import HEIGHT

def wave(noise, tilt):
    return bv.Process(
        inputs=lambda rng, n: rng.uniform(-1, 1, (n, 1)),
        truth=lambda X: HEIGHT * np.sin(3 * X[:, 0]) + tilt * X[:, 0],
        noise=noise,
    )
"""
# The files "block" and "fail" in the working directory make it block or fail, with no config edit.
ESTIMATOR_MODULE = """
import os, pathlib, subprocess, time
import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin

class ShrunkMean(RegressorMixin, BaseEstimator):
    def __init__(self, shrinkage=1.0, note=""):
        self.shrinkage = shrinkage
        self.note = note

    def fit(self, X, y):
        if os.path.exists("fail"):
            raise RuntimeError("the solver diverged")
        if os.path.exists("block"):
            no_output = dict.fromkeys(["stdout", "stderr"], subprocess.DEVNULL)
            subprocess.Popen("trap '' INT; exec sleep 60", shell=True, **no_output)
            pathlib.Path("blocked-pid").write_text(str(os.getpid()))
        while os.path.exists("block"):
            time.sleep(0.05)
        self.mean_ = self.shrinkage * np.mean(y)
        return self

    def predict(self, X):
        return np.full(len(X), self.mean_)
"""
KNN = {"estimator": "sklearn.neighbors.KNeighborsRegressor", "sweep": {"n_neighbors": [1, 5]}}
CONFIG = {
    "sources": [],
    "style": {"dpi": 50},
    "studies": {
        "homes": {
            "data": {"table": "my homes.csv", "target": "price"},
            "replicates": 10,
            "selection": {"methods": []},
            "models": {"knn": KNN, "ridge": {"estimator": "sklearn.linear_model.Ridge"}},
        },
        "wave": {
            "data": {"generator": "waves.wave", "noise": 0.2, "tilt": 0.5, "n_train": 20},
            "replicates": 10,
            "replicates_per_job": 5,
            "models": {
                "shrunk": {"estimator": "estimators.ShrunkMean", "sweep": {"shrinkage": [0.5, 1]}}
            },
        },
    },
}


@pytest.fixture(scope="session")
def project_template(tmp_path_factory):
    base_directory = tmp_path_factory.mktemp("studies")
    project = Project(
        base_directory / "it's a $directory",
        environment={"BIASVAR_CACHE": str(base_directory / "cache")},
    )
    project.write_config(CONFIG)
    homes = np.random.default_rng(0).normal(size=(80, 3)) @ [[1, 0, 1], [0, 1, 2], [0, 0, 1]]
    table = pd.DataFrame(homes, columns=["area", "age", "price"])
    table.to_csv(project.directory / "my homes.csv", index=False)
    modules = {"waves": GENERATOR_MODULE, "shapes": "HEIGHT = 1\n", "estimators": ESTIMATOR_MODULE}
    for name, code in modules.items():
        (project.directory / f"{name}.py").write_text(code)
    return project


@pytest.fixture(scope="session")
def reference_build(project_template):
    project = project_template.copy_to(project_template.directory.with_name("built here"))
    project.run("--cores", "2")
    return project


@pytest.fixture
def unbuilt_project(project_template, tmp_path):
    return project_template.copy_to(tmp_path / "it's a $directory")


@pytest.fixture
def project(reference_build, tmp_path):
    return reference_build.copy_to(tmp_path / "a copy")


@pytest.fixture(scope="session")
def reference_notes_build(tmp_path_factory):
    config = {"sources": ["course-notes"], "style": {"dpi": 50}}
    project = Project(tmp_path_factory.mktemp("notes") / "built").write_config(config)
    project.run()
    return project


@pytest.fixture
def notes_project(reference_notes_build, tmp_path):
    return reference_notes_build.copy_to(tmp_path / "notes")
