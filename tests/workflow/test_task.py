"""The task that a table is read for follows the study's loss and estimators."""

import json

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from biasvar.config.resolution import resolve_config
from biasvar.errors import InputError
from biasvar.orchestration.validation import check_studies
from tests.workflow.builds import Project

CLASSIFIER = "sklearn.tree.DecisionTreeClassifier"
REGRESSOR = "sklearn.linear_model.Ridge"


@pytest.fixture(autouse=True)
def reviews(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    quality, noise = np.random.default_rng(0).normal(size=(2, 100))
    rating = pd.qcut(quality + noise, 5, labels=False) + 1
    columns = {"quality": quality, "rating": rating, "returned": (noise > 0).astype(int)}
    pd.DataFrame(columns).to_csv("reviews.csv", index=False)


def make_study(estimator, target, task=None, loss=None):
    return {
        "data": {"table": "reviews.csv", "target": target, "task": task},
        "replicates": 3,
        "loss": loss,
        "forecast": False,
        "challenger": False,
        "selection": {"methods": []},
        "models": {"m": {"estimator": estimator}},
    }


def test_the_task_follows_the_loss_or_the_estimator(tmp_path):
    studies = {
        "by-loss": make_study(CLASSIFIER, "rating", loss="0-1"),  # as version 0.1 wrote it
        "by-classifier": make_study(CLASSIFIER, "rating"),
        "by-regressor": make_study(REGRESSOR, "returned"),
    }
    project = Project(tmp_path).write_config(
        {"sources": [], "style": {"dpi": 50}, "studies": studies}
    )
    project.run()
    tables = [project.results / f"data/studies/{name}/table.json" for name in studies]
    tasks = [json.loads(file.read_text())["task"] for file in tables]
    assert tasks == ["classification", "classification", "regression"]
    page = BeautifulSoup((project.results / "report.html").read_text("utf-8"), "html.parser")
    text = " ".join(page.get_text().split())
    assert (text.count("It is a classification"), text.count("It is a regression")) == (2, 1)
    assert "it was asked for" not in text and "if they are codes" not in text


@pytest.mark.parametrize(
    ("study", "message"),
    [
        (make_study(CLASSIFIER, "rating", task="regression"), "0-1, is for classification"),
        (make_study(REGRESSOR, "rating", task="classification"), "squared, is for regression"),
        (make_study(CLASSIFIER, "quality"), "the target suits regression"),
    ],
)
def test_a_task_that_contradicts_the_models_is_refused(study, message):
    with pytest.raises(InputError, match=message):
        check_studies(resolve_config({"sources": [], "studies": {"s": study}}))
