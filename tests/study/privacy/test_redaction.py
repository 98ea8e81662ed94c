"""The redacted copy of a study holds no private text, and gives the same answer in numbers."""

from collections.abc import Mapping
from dataclasses import is_dataclass

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import make_scorer, recall_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import biasvar as bv
from biasvar.study.privacy.redaction import redact_study

FAST_OPTIONS = {"replicates": 4, "challenger": False, "n_jobs": 1, "progress": False}
RARE_CLASS = "Zqrare"


def select_dose(X, source=None):
    return X[["dose"]].to_numpy()


def make_visits(rare_class):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"dose": rng.normal(size=120), "patient": ["Zqann", "Zqbob", "Zqcy"] * 40})
    is_rare = X["dose"] >= X["dose"].nlargest(8).min()
    return X, pd.Series(np.where(is_rare, rare_class, "healthy"), name="outcome")


def list_scalars(value):
    """Return the text and numbers in nested records and containers, except in numeric arrays."""
    if is_dataclass(value) and not isinstance(value, type):
        return list_scalars(list(vars(value).values()))
    if isinstance(value, Mapping):
        return list_scalars([*value, *value.values()])
    if isinstance(value, np.ndarray):
        return list_scalars(value.tolist()) if value.dtype.kind in "OU" else []
    if isinstance(value, list | tuple | set):
        return [scalar for item in value for scalar in list_scalars(item)]
    return [value]


def check_redaction(study):
    """Assert that only the original has the marker "zq", and return the redacted copy."""
    redacted = redact_study(study)
    assert "zq" in study.answer.text.lower()
    scalars = list_scalars([redacted, redacted.answer])
    assert [text for text in scalars if isinstance(text, str) and "zq" in text.lower()] == []
    actual, expected = (
        [scalar for scalar in list_scalars(source.answer) if isinstance(scalar, int | float)]
        for source in (redacted, study)
    )
    np.testing.assert_array_equal(actual, expected)
    return redacted


def test_names_and_parameters_of_the_compared_models_are_hidden():
    sources = [{"source": "/home/zqfirst/a.csv"}, {"source": "Zqbob"}]
    pipeline = make_pipeline(FunctionTransformer(select_dose), LogisticRegression(C=100))
    models = {
        "without Zqann": (pipeline, {"functiontransformer__kw_args": sources}),
        f"never {RARE_CLASS}, /home/zqname/model.pkl": DummyClassifier(),
    }
    scoring = {"recall_zqrare_of_zqcy": make_scorer(recall_score, pos_label=RARE_CLASS)}
    goal = dict.fromkeys(scoring, 0.99)
    options = FAST_OPTIONS | {"challenger": True, "groups": None, "goal": goal}
    study = bv.compare(*make_visits(RARE_CLASS), models=models, scoring=scoring, **options)
    redacted = check_redaction(study)
    assert study.answer.metric == "recall_zqrare_of_zqcy"
    assert redacted.answer.metric.startswith("recall_[hidden")
    assert redacted.answer.goal == study.answer.goal | {"metric": redacted.answer.metric}
    assert set(redacted.comparisons["model"]) - {"challenger"} == set(redacted.models)


def test_path_in_the_name_of_one_of_several_targets_is_hidden():
    X = make_visits(RARE_CLASS)[0][["dose"]]
    noise = np.random.default_rng(1).normal(size=(120, 2))
    y = pd.DataFrame(X.to_numpy() + noise, columns=["/mnt/zqscan/a.bam", "weight"])
    redacted = check_redaction(bv.compare(X, y, models={"ridge": Ridge()}, **FAST_OPTIONS))
    assert [target["name"] for target in redacted.answer.best.targets] == ["[hidden 1]", "weight"]


def test_builtin_scorer_that_contains_a_rare_class_keeps_its_name():
    X, y = make_visits("loss")
    models = {"linear": LogisticRegression()}
    study = bv.compare(X[["dose"]], y, models=models, scoring="neg_log_loss", **FAST_OPTIONS)
    redacted = redact_study(study)
    assert redacted.answer.metric == "neg_log_loss"
    assert "loss" not in redacted.models["linear"].test_sets[0].classes
