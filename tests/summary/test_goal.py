"""A study's goal: its metric, its status, its rows and its sentences."""

import re
from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import make_scorer, mean_absolute_error
from sklearn.neighbors import KNeighborsRegressor

import biasvar as bv
from biasvar.plots.forecast import make_forecast_figure


def run_study(X, y, models, **options):
    return bv.compare(X, y, models=models, **{"replicates": 4, "n_jobs": 1} | options)


def compute_answer(X, y, models, **options):
    return run_study(X, y, models, **options).answer


def make_classes(row_count):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(row_count, 3))
    return X, X[:, 0] + rng.normal(size=row_count) > 0


def run_logistic_study(**options):
    models = {"logistic": LogisticRegression()}
    return run_study(*make_classes(300), models, challenger=False, **options)


@pytest.fixture(scope="module")
def reachable_study():
    """The error of 5-NN on a noiseless plane is in proportion to 1 / rows."""
    X = np.random.default_rng(0).random((400, 2))
    models = {"knn": KNeighborsRegressor()}
    rmse = compute_answer(X, X.sum(axis=1), models, challenger=False).best.value
    return run_study(X, X.sum(axis=1), models, challenger=False, goal={"rmse": rmse / 2})


def test_a_reachable_goal_has_a_range_and_chances(reachable_study):
    answer, goal = reachable_study.answer, reachable_study.answer.goal
    assert goal["status"] == "reachable"
    assert 400 < goal["rows_low"] < 4 * 400 < (goal["rows_high"] or np.inf)
    assert [entry["rows"] for entry in goal["probabilities"]] == [800, 1600, 3200]
    assert np.all(np.diff([entry["probability"] for entry in goal["probabilities"]]) > 0)
    assert re.search(r"The goal, RMSE [\d.]+, needs about [\d,]+ rows \([\d,]+ ", answer.text)
    assert re.search(r"is [^.]*% with twice the rows, [^.]*% with 4 times and", answer.text)


def test_the_figure_shows_where_the_band_crosses_the_goal(reachable_study):
    goal, (ax,) = (
        reachable_study.answer.goal,
        make_forecast_figure(reachable_study.findings).figure.axes,
    )
    (crossing,) = (line for line in ax.lines if line.get_label().startswith("goal"))
    assert list(crossing.get_xdata()) == [goal["rows_low"], goal["rows_high"] or 64 * 400]
    assert list(crossing.get_ydata()) == [goal["value"]] * 2
    assert ax.get_xlim()[1] > crossing.get_xdata()[1]


def test_a_goal_is_kept_in_a_saved_study(reachable_study, tmp_path):
    reachable_study.save(tmp_path)
    assert bv.load(tmp_path).answer.goal == reachable_study.answer.goal


def test_a_named_scorer_is_added_to_the_study():
    named = run_logistic_study(goal={"auc": 0.95}).answer
    assert named == run_logistic_study(scoring="roc_auc", goal=0.95).answer
    assert named.best.value_high < 0.95
    assert "The goal, AUC 0.950," in named.text and "met already" not in named.text


@pytest.mark.parametrize(
    ("goal", "status"), [({"error_rate": 0.45}, "met"), ({"f1": 0.99}, "unreachable")]
)
def test_a_goal_need_not_be_in_the_headline_metric(goal, status):
    study = run_logistic_study(scoring="roc_auc", goal=goal)
    assert study.answer.metric == "roc_auc"
    assert (study.answer.goal["metric"], study.answer.goal["status"]) == (*goal, status)
    (ax,) = make_forecast_figure(study.findings).figure.axes
    assert ax.get_ylabel() == study.findings.goal.curve.metric.label != "AUC"


def test_a_model_that_reselects_may_reach_what_only_the_challenger_can():
    """The linear model is made the best, and its error cannot fall below its bias."""
    X, y = bv.generator("friedman1").sample(200)
    findings = run_study(X, y, {"linear": LinearRegression()}, goal=1.05).findings
    evaluation = replace(findings.evaluation, differences=findings.evaluation.differences[::-1])
    fixed = replace(findings, evaluation=evaluation)
    reselecting = replace(fixed, config={**fixed.config, "reselect": True})
    assert (fixed.best.name, fixed.goal.status) == ("linear", "unreachable")
    assert reselecting.goal.status in ("reachable", "unclear")


def test_an_unclear_goal_says_how_many_rows_would_settle_it():
    best = run_logistic_study().answer.best
    near, far = (
        run_logistic_study(goal=best.value + fraction * (best.value_high - best.value)).answer
        for fraction in (0.6, 0.95)
    )
    assert near.goal["status"] == far.goal["status"] == "unclear"
    assert 300 < far.goal["rows_to_settle"] < near.goal["rows_to_settle"]
    assert "rows would probably settle it" in far.text
    below = run_logistic_study(goal=best.value * (1 - best.more_data[0].gain / 2)).answer
    assert re.search(r"whether it is met\. The forecast reaches it with about \d+ rows", below.text)


@pytest.mark.parametrize(
    ("goal", "message"),
    [
        ({"roc_acu": 0.9}, "in error_rate or in a scorer.*roc_auc"),
        ({"roc_auc": 93}, "at most 1"),
        ({"roc_auc": 0.9, "f1": 0.9}, "one metric"),
        ({}, "one metric"),
        ({"neg_log_loss": -0.3}, "give the positive error"),
        ({"roc_auc": "0.9"}, "finite number"),
        (True, "finite number"),
    ],
)
def test_an_invalid_goal_is_refused(goal, message):
    with pytest.raises(bv.InputError, match=message):
        run_logistic_study(goal=goal)


def test_goal_is_in_the_headline_metric():
    """Least squares on 30 features has an error of 1 + 31 / (n - 32), which stays above 1."""
    X, y = bv.generator("linear_gaussian", features=30, signal=3.0).sample(100)

    def compute_goal(goal, **options):
        models = {"linear": LinearRegression()}
        return compute_answer(X, y, models, challenger=False, goal=goal, **options).goal

    best = compute_answer(X, y, {"linear": LinearRegression()}, challenger=False).best
    assert compute_goal(1.01 * best.value_high)["status"] == "met"
    assert compute_goal(0.99 * best.value_high)["status"] == "unclear"
    near = compute_goal(0.95 * best.value)
    assert near["rows_low"] < 100 < near["rows"] < 400
    far = compute_goal(0.3)
    assert (far["error"], far["rows"]) == (pytest.approx(0.09), None)
    assert far["status"] in ("unclear", "unreachable")
    assert compute_goal(0.5, scoring="r2")["status"] == "met"
    assert compute_goal(3, scoring="mae") | {"value": -3, "status": "met"} == compute_goal(
        3, scoring="mae"
    )


def test_a_renamed_error_scorer_keeps_its_sign():
    X, y = bv.generator("friedman1").sample(80)
    plain, renamed = (
        compute_answer(X, y, {"ridge": Ridge()}, challenger=False, scoring=scoring, goal=5)
        for scoring in ("mae", {"cost": "neg_mean_absolute_error"})
    )
    assert renamed.goal == plain.goal | {"metric": "cost"}
    assert renamed.goal["status"] == "met"
    assert renamed.sections["numbers"][0] == plain.sections["numbers"][0].replace("MAE", "Cost")


@pytest.mark.parametrize(("scoring", "goal"), [("accuracy", 93), (None, np.inf)])
def test_a_goal_outside_the_range_of_its_metric_is_refused(scoring, goal):
    X, y = np.arange(40.0)[:, None], np.arange(40) % 2
    with pytest.raises(bv.InputError, match="goal"):
        compute_answer(X, y, {"linear": LogisticRegression()}, scoring=scoring, goal=goal)


def test_a_goal_is_not_judged_in_another_metric():
    X, y = np.random.default_rng(0).normal(size=(80, 2)), np.arange(80) % 2
    options = {"scoring": "roc_auc", "goal": 0.9, "test": (X[60::2], y[60::2]), "challenger": False}
    answer = compute_answer(X[:60], y[:60], {"linear": LogisticRegression()}, **options)
    assert (answer.metric, answer.goal) == ("error_rate", None)
    assert "the goal cannot be judged" in answer.text


def test_a_goal_is_judged_without_a_forecast():
    """Perfect predictions do not maximize this scorer, so it has no shortfall to extrapolate."""
    X, y = bv.generator("friedman1").sample(80)
    options = {"scoring": make_scorer(mean_absolute_error), "goal": 0.5, "challenger": False}
    answer = compute_answer(X, y, {"ridge": Ridge()}, **options)
    assert answer.best.more_data[0].value is None
    assert (answer.goal["status"], answer.goal["probabilities"]) == ("met", [])


def test_a_goal_far_below_a_flat_curve_is_unreachable():
    X, y = bv.generator("linear_gaussian", features=3).sample(400)
    answer = compute_answer(X, y, {"linear": LinearRegression()}, challenger=False, goal=0.5)
    assert (answer.goal["status"], answer.goal["rows_low"]) == ("unreachable", None)
    assert "out of reach" in answer.text
