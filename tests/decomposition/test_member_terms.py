"""An ensemble's members, and the variance that combining them removes."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import biasvar as bv
from biasvar.config.schema import StudyConfig
from biasvar.decomposition.results import Decomposition
from biasvar.study.from_config import build_study_spec
from biasvar.study.runner import fit_block

FAST_OPTIONS = {"replicates": 4, "n_jobs": 1}


class FirstTargetRegressor(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.first_target_ = y[0]
        return self

    def predict(self, X):
        return np.full(len(X), self.first_target_)


def test_bagging_terms_match_the_closed_form(assert_near):
    """A member is one of 10 targets of variance 1. Infinitely many would give their mean."""
    noise_process = bv.Process(lambda rng, n: rng.random(n), lambda X: 0 * X[:, 0], 1.0)
    model, options = (
        ensemble.BaggingRegressor(FirstTargetRegressor(), 4),
        {"n_test": 2, "n_jobs": 1},
    )
    result = bv.simulate(
        model, noise_process, n_train=10, diversity=True, replicates=100, **options
    )
    row = result.table.iloc[0]
    for term, expected in {
        "member_variance": 1,
        "diversity": 0.675,
        "more_members_gain": 0.225,
    }.items():
        assert_near(row, term, expected, 0.25)
    (bound,) = re.findall(r"More members could remove at most (\d+)%", str(result.diagnosis))
    assert 0.225 / 1.325 <= int(bound) / 100 < 0.3


def test_forest_member_equals_a_forest_of_one_tree(friedman_table):
    model = make_pipeline(StandardScaler(), ensemble.RandomForestRegressor(max_depth=4))
    sweep = {"randomforestregressor__n_estimators": [1, 10, 20]}
    result = bv.decompose(model, *friedman_table, sweep=sweep, diversity=True, **FAST_OPTIONS)
    single_tree, _, forest = (row for _, row in result.table.iterrows())
    assert single_tree["diversity"] == pytest.approx(0, abs=1e-9)
    assert single_tree["member_error"] == pytest.approx(single_tree["error"])
    ambiguity = forest["member_error"] - forest["error"]
    assert abs(forest["diversity"] - ambiguity) < 2 * forest["diversity_se"]
    assert forest["diversity"] > forest["variance"]
    without_diversity = bv.decompose(model, *friedman_table, sweep=sweep, **FAST_OPTIONS)
    pd.testing.assert_frame_equal(
        result.table[without_diversity.table.columns], without_diversity.table
    )
    assert result.paths == without_diversity.paths


def test_voting_members_are_weighted(friedman_table):
    estimators = [("line", LinearRegression()), ("none", "drop"), ("mean", DummyRegressor())]
    model = ensemble.VotingRegressor(estimators, weights=[3, 5, 1])
    options = {"sample_weight": 1.0 + np.arange(200) % 3, **FAST_OPTIONS}
    actual = bv.decompose(model, *friedman_table, diversity=True, **options).table
    linear, mean = (
        bv.decompose(estimators[index][1], *friedman_table, **options).table for index in (0, 2)
    )
    for term in ("error", "variance"):
        assert actual[f"member_{term}"][0] == pytest.approx(
            (3 * linear[term][0] + mean[term][0]) / 4
        )
    assert "more_members_gain" not in actual


@pytest.mark.parametrize(
    ("model", "loss"),
    [
        (ensemble.ExtraTreesClassifier(9), "0-1"),
        (ensemble.ExtraTreesClassifier(9), "brier"),
        (ensemble.BaggingClassifier(LogisticRegression(), 3, max_features=1), "log"),
        (
            ensemble.VotingClassifier(
                [(name, DecisionTreeClassifier(splitter="random")) for name in "abc"]
            ),
            "0-1",
        ),
    ],
)
def test_classifier_ensembles_accept_string_labels(classes_process, model, loss):
    X, y = classes_process(3, True).sample(200)
    X, y = pd.DataFrame(X, columns=["a", "b"]), np.array(["z", "x", "y"])[y]
    row = bv.decompose(model, X, y, loss=loss, diversity=True, **FAST_OPTIONS).table.iloc[0]
    assert 0 < row["diversity"] < row["member_variance"] < row["member_error"]
    if loss == "brier":  # the mean of the probabilities is their centroid
        assert row["member_error"] - row["error"] == pytest.approx(row["diversity"], rel=0.1)
    assert ("more_members_gain" in row) == (loss == "brier")


def test_member_moments_merge_across_blocks():
    model = {"estimator": "sklearn.ensemble.ExtraTreesRegressor", "params": {"n_estimators": 3}}
    data = {"generator": "sine", "n_train": 20, "n_test": 20}
    study = StudyConfig(
        data=data, models={"trees": model | {"diversity": True}}, replicates=6, examples=0
    )
    spec = build_study_spec([study.get_fit_config("trees") | {"seed": 0}])
    merged = fit_block(spec, "trees", range(3)).merge(fit_block(spec, "trees", range(3, 6)))
    tables = (
        Decomposition.from_measurement(measurement).table
        for measurement in (merged, fit_block(spec, "trees"))
    )
    assert next(tables)["diversity"][0] == pytest.approx(next(tables)["diversity"][0])


def test_non_ensembles_and_infinite_member_losses_are_rejected(friedman_table):
    X, y = friedman_table
    for model in (DecisionTreeRegressor(), ensemble.GradientBoostingRegressor()):
        with pytest.raises(bv.InputError, match="forests, bagging and voting"):
            bv.decompose(model, X, y, diversity=True)
    with pytest.raises(bv.FitError, match=r"single member .* exactly 0"):
        bv.decompose(
            ensemble.RandomForestClassifier(), X, y > 14, loss="log", diversity=True, **FAST_OPTIONS
        )
