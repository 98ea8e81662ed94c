"""One small report, built as a user builds it, and a browser to read it in."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from filelock import FileLock
from playwright.sync_api import sync_playwright

from tests.report.drivers import QUIET, program
from tests.report.reader import CLASSES, DROPPED, INPUT, LONG_NAME, TARGET, TITLE, Reader

ROOT = Path(__file__).parents[2]
NEIGHBOURS = {"n_neighbors": [1, 3, 9], "weights": ["uniform", "distance"]}
STUDIES = {
    "homes": {
        "title": TITLE,
        "data": {"table": "homes.csv", "target": TARGET, "drop": DROPPED, "n_train": [15, 40]},
        "replicates": 10,
        "models": {
            "knn": {"estimator": "sklearn.neighbors.KNeighborsRegressor", "sweep": NEIGHBOURS},
            LONG_NAME: {"estimator": "sklearn.linear_model.LinearRegression"},
        },
    },
    "kinds": {
        "data": {"table": "kinds.csv", "target": "kind", "resampling": "bootstrap"},
        "replicates": 10,
        "show_rows": True,
        "models": {
            "tree": {
                "estimator": "sklearn.tree.DecisionTreeClassifier",
                "sweep": {"max_depth": [1, 2, None]},
            }
        },
    },
    "wild": {
        "data": {"generator": "course_curve", "n_train": 15},
        "models": {
            "curve": {"estimator": "biasvar.PolynomialRegression", "sweep": {"degree": [0, 1, 8]}}
        },
    },
}


def write_project(folder):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 3))
    homes = pd.DataFrame(X, columns=[INPUT, "=1+1", "面積"]).assign(**{DROPPED: "no"})
    homes[TARGET] = X.sum(axis=1) + rng.normal(size=120) / 3
    homes.loc[[3, 7], TARGET] = np.nan
    homes.to_csv(folder / "homes.csv", index=False)
    kinds = np.array(CLASSES)[np.digitize(X[:, 0] + X[:, 1], [-0.6, 0.6])]
    homes[[INPUT, "=1+1"]].assign(kind=kinds).to_csv(folder / "kinds.csv", index=False)
    (folder / "config").mkdir(exist_ok=True)
    config = {"sources": ["blog-post"], "studies": STUDIES, "style": {"dpi": 50}}
    config["reproductions"] = {"blog-post": {"trend": {"examples": 10}}}
    (folder / "config/config.yaml").write_text(yaml.safe_dump(config))


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """Parallel workers share one build."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "book"
    folder.mkdir(exist_ok=True)
    with FileLock(folder / "building.lock"):
        if not (folder / "results/report.html").exists():
            write_project(folder)
            places = ["--snakefile", ROOT / "Snakefile", "--directory", folder]
            command = [sys.executable, "-Pm", "snakemake", "--cores", "2", *places]
            build = subprocess.run(command, capture_output=True, text=True, timeout=900)
            assert build.returncode == 0, build.stdout + build.stderr
    return folder


@pytest.fixture(scope="session")
def any_report(request):
    """The report that BIASVAR_REPORT names, or else the small one."""
    given = os.getenv("BIASVAR_REPORT")
    return Path(given or request.getfixturevalue("project") / "results/report.html").resolve()


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium", "chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def read(browser):
    """Opens a report. The test fails if the page logs a fault or asks for anything outside it."""
    readers = []

    def opened(file, **options):
        readers.append(Reader(browser, file, **options))
        return readers[-1].page

    yield opened
    for reader in readers:
        reader.page.context.close()
        assert reader.faults == []
        assert reader.requests == []
