"""The examples of docs/extending.md, each saved as one new file in a copy of the checkout."""

import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_tweedie_deviance

import biasvar as bv
from tests.docs.pages import list_code_blocks
from tests.workflow.builds import ROOT, Project

STEP_STUDY = {
    "data": {"generator": "step", "height": 3, "n_train": 30},
    "replicates": 5,
    "models": {
        "ada": {
            "estimator": "sklearn.ensemble.AdaBoostRegressor",
            "sweep": {"n_estimators": [1, 4]},
        }
    },
}
CLAIMS_STUDY = {
    "data": {"table": "claims.csv", "target": "cost", "resampling": "halves"},
    "loss": "inverse-gaussian",
    "replicates": 6,
    "models": {"mean": {"estimator": "sklearn.dummy.DummyRegressor"}},
}


@pytest.fixture(scope="module")
def extended_project(tmp_path_factory):
    base_directory = tmp_path_factory.mktemp("extended")
    config = {"sources": ["wiki"], "style": {"dpi": 50}, "studies": {"jump": STEP_STUDY}}
    config["studies"]["claims"] = CLAIMS_STUDY
    project = Project(base_directory / "project").write_config(config)
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.uniform(20, 70, 600), "cost": rng.wald(2, 10, 600)})
    table.to_csv(project.directory / "claims.csv", index=False)
    checkout = project.copy_checkout(base_directory / "checkout")
    for example in list_code_blocks("docs/extending.md", "python"):
        file, _, code = example.removeprefix("# ").partition("\n")
        (checkout / file).write_text(code, "utf-8")
    project.run()
    return project


def test_new_generator_and_solver_are_used(extended_project):
    ada = bv.load(extended_project.directory / "results/studies/jump").models["ada"]
    assert ada.paths == ["adaboost"]
    assert ada.table["noise"].tolist() == pytest.approx([0.3**2] * 2)


def test_new_loss_and_resampling_scheme_are_used(extended_project):
    cost = pd.read_csv(extended_project.directory / "claims.csv")["cost"]
    expected = mean_tweedie_deviance(cost, np.full(len(cost), cost.mean()), power=3)
    terms = pd.read_csv(extended_project.results / "studies/claims/decomposition.csv").iloc[0]
    assert terms["error"] == pytest.approx(expected, rel=0.3)  # it is tested on a part of the rows
    answer = json.loads((extended_project.results / "studies/claims/answer.json").read_text())
    assert answer["error"] == pytest.approx(expected, rel=0.1)
    assert answer["more_data"] and not answer["richer_model"]
    report = (extended_project.results / "report.html").read_text("utf-8")
    assert "inverse Gaussian deviance" in report and "6 random halves of the table" in report


def test_new_claim_and_figure_are_in_the_report(extended_project):
    claims = pd.read_csv(extended_project.results / "claims.csv", index_col="id")
    assert claims.loc["wiki/degree-variance", "verdict"] == "holds"
    assert (extended_project.results / "figures/wiki/smooth-terms.svg").exists()
    report = (extended_project.results / "report.html").read_text("utf-8")
    assert "A quartic varies more" in report
    assert "A smooth truth needs few terms" in report


@pytest.mark.parametrize(
    ("file", "case"),
    [
        ("sweeps/test_contract.py", "AdaBoost"),
        ("decomposition/resampling/test_contract.py", "halves"),
    ],
)
def test_contract_test_discovers_the_new_file_and_passes(extended_project, file, case):
    pytest_arguments = [f"tests/{file}", "-k", case, "-p", "no:cacheprovider"]
    process = subprocess.run(
        [sys.executable, "-m", "pytest", *pytest_arguments],
        cwd=ROOT,
        env=os.environ | {"PYTHONPATH": str(extended_project.checkout / "workflow")},
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stdout  # it is 5 if no test is found
