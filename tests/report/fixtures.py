"""Fixtures: one small report, built by the workflow, and a browser to open it in."""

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

from tests.report.drivers import OFFLINE_FLAGS, find_executable
from tests.report.pages import MonitoredPage

ROOT = Path(__file__).parents[2]

# These names contain markup, template syntax, formulas and non-Latin text, and must stay literal.
TITLE = "<b>Homes</b> & {{ x }} \"住宅\" </script><script>alert('title')</script>"
TARGET = "price ($) <i>%{y}</i>"
FEATURE = "<a href='#nowhere'>size</a> $m^2$"
DROPPED_COLUMN = "<img src=x onerror=alert(1)>"
LONG_MODEL_NAME = "модель_с_очень_длинным_именем_без_единого_пробела"
CLASSES = ["<b>low</b>", "=1+1", "高い</script>"]

STUDIES = {
    "homes": {
        "title": TITLE,
        "data": {
            "table": "homes.csv",
            "target": TARGET,
            "drop": DROPPED_COLUMN,
            "n_train": [15, 40],
        },
        "replicates": 10,
        "models": {
            "knn": {
                "estimator": "sklearn.neighbors.KNeighborsRegressor",
                "sweep": {"n_neighbors": [1, 3, 9], "weights": ["uniform", "distance"]},
            },
            LONG_MODEL_NAME: {"estimator": "sklearn.linear_model.LinearRegression"},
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


def write_project(directory):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 3))
    homes = pd.DataFrame(X, columns=[FEATURE, "=1+1", "面積"]).assign(**{DROPPED_COLUMN: "no"})
    homes[TARGET] = X.sum(axis=1) + rng.normal(size=120) / 3
    homes.loc[[3, 7], TARGET] = np.nan
    homes.to_csv(directory / "homes.csv", index=False)
    labels = np.array(CLASSES)[np.digitize(X[:, 0] + X[:, 1], [-0.6, 0.6])]
    homes[[FEATURE, "=1+1"]].assign(kind=labels).to_csv(directory / "kinds.csv", index=False)
    config = {
        "sources": ["blog-post"],
        "studies": STUDIES,
        "style": {"dpi": 50},
        "reproductions": {"blog-post": {"trend": {"examples": 10}}},
    }
    (directory / "config").mkdir(exist_ok=True)
    (directory / "config/config.yaml").write_text(yaml.safe_dump(config))


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """The directory of a built project. All xdist workers share one build."""
    base = tmp_path_factory.getbasetemp()
    directory = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "book"
    directory.mkdir(exist_ok=True)
    with FileLock(directory / "building.lock"):
        if not (directory / "results/report.html").exists():
            write_project(directory)
            command = [sys.executable, "-Pm", "snakemake", "--cores", "2"]
            command += ["--snakefile", ROOT / "Snakefile", "--directory", directory]
            build = subprocess.run(command, capture_output=True, text=True, timeout=900)
            assert build.returncode == 0, build.stdout + build.stderr
    return directory


@pytest.fixture(scope="session")
def report_file(request):
    """The report that BIASVAR_REPORT names, or else that of `project`."""
    if path := os.getenv("BIASVAR_REPORT"):
        return Path(path).resolve()
    return (request.getfixturevalue("project") / "results/report.html").resolve()


@pytest.fixture(scope="module")
def browser():
    executable = find_executable("chromium", "chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=OFFLINE_FLAGS)


@pytest.fixture
def open_page(browser):
    """A function that opens a file. The test fails on any console message or external request."""
    monitored_pages = []

    def open_file(file, **options):
        monitored_pages.append(MonitoredPage(browser, file, **options))
        return monitored_pages[-1].page

    yield open_file
    for monitored in monitored_pages:
        monitored.page.context.close()
        assert monitored.errors == []
        assert monitored.external_requests == []
