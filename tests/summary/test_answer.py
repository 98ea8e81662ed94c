"""The answer on tables whose truth is known."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import get_scorer
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

import biasvar as bv
from biasvar.summary.gains import Gain
from biasvar.summary.verdict import describe_row_gains


def make_gain(value, low):
    return Gain(100, value, low, value + 0.45 * (value - low))


def compute_answer(X, y, models, **options):
    return bv.compare(X, y, models=models, **{"replicates": 4, "n_jobs": 1} | options).answer


def test_answer_is_about_the_challenger_when_it_wins():
    process = bv.generator("friedman1")
    (X, y), (X_new, y_new) = process.sample(300), process.sample(5000, 1)
    study = bv.compare(X, y, models={"linear": LinearRegression()}, replicates=4, n_jobs=1)
    linear_error, best_error = (
        np.mean((estimator.fit(X, y).predict(X_new) - y_new) ** 2)
        for estimator in (LinearRegression(), study.best)
    )
    answer, best = study.answer, study.answer.best
    assert (best.name, answer.model, answer.metric) == ("challenger", "linear", "rmse")
    assert "study.best returns, is the challenger, a blend of" in answer.paragraphs[0]
    assert best.value == pytest.approx(best.error**0.5) == answer.richer_model.value
    assert best.value == pytest.approx(best_error**0.5, rel=0.15)
    assert answer.sections["numbers"][0].startswith(f"RMSE {best.value:.2f} ({best.value_low:.2f}")
    assert "richer_model_helps" in answer.kinds["verdict"]

    leave_one_out = cross_val_predict(LinearRegression(), X, y, cv=len(y))
    assert answer.error == pytest.approx(np.mean((leave_one_out - y) ** 2), rel=0.05)
    assert answer.richer_model.gain == pytest.approx(1 - best_error / linear_error, abs=0.1)
    assert [gain.rows for gain in best.more_data] == [600, 1200, 2400]
    # The line has converged, and the challenger has not.
    assert answer.more_data[-1].gain < 0.1 < best.more_data[-1].gain


def test_a_change_is_stated_in_the_headline_metric():
    X, y = bv.generator("linear_gaussian", features=30, signal=3.0).sample(100)
    answer = compute_answer(X, y, {"linear": LinearRegression()}, challenger=False)
    forecast = answer.best.more_data[-1]
    assert forecast.value == pytest.approx(answer.best.value * (1 - forecast.gain) ** 0.5)
    change = 1 - forecast.value / answer.best.value
    assert f"{change:.0%}" != f"{forecast.gain:.0%}"
    (sentence,) = [text for text in answer.sections["numbers"] if text.startswith("With 8 times")]
    assert f"), {change:.0%} lower" in sentence


def test_nothing_is_promised_when_noise_dominates():
    X, y = bv.generator("linear_gaussian", features=3).sample(500)
    answer = compute_answer(X, y, {"linear": LinearRegression()})
    assert answer.kinds["verdict"] == ["rows_gain_little", "richer_model_no_gain"]
    assert answer.baseline == "constant"
    assert answer.baseline_error == pytest.approx(y.var(), rel=0.05)


@pytest.mark.parametrize("replicates", [3, 20])
def test_pure_noise_is_reported_for_any_replicate_count(replicates):
    rng, is_reported = np.random.default_rng(0), []
    models = {
        "linear": (Ridge(), {"alpha": [0.1, 10, 1000]}),
        "tree": (DecisionTreeRegressor(), {"max_leaf_nodes": [2, 4, 16]}),
        "knn": (KNeighborsRegressor(), {"n_neighbors": [1, 5, 20]}),
    }
    for _ in range(6):
        X, y = rng.normal(size=(80, 4)), rng.normal(size=80)
        study = bv.compare(X, y, models=models, replicates=replicates, challenger=False, n_jobs=1)
        is_reported.append(study.answer.kinds["verdict"] == ["no_signal"])
        assert not any("is bias²" in str(diagnosis) for diagnosis in study.diagnoses.values())
    assert all(is_reported)


@pytest.mark.parametrize("scoring", [None, "roc_auc", "accuracy", "neg_brier_score"])
def test_intervals_of_a_separable_table_stay_in_range(scoring):
    y = np.arange(60) % 2
    X = np.random.default_rng(0).normal(size=(60, 4)) + 2.0 * y[:, None]
    answer = compute_answer(
        X, y, {"linear": LogisticRegression()}, challenger=False, scoring=scoring
    )
    lower, upper = (-1, 0) if scoring == "neg_brier_score" else (0, 1)
    assert answer.metric == (scoring or "error_rate")
    for entry in [answer.best, *answer.best.more_data]:
        assert lower <= entry.value_low <= entry.value <= entry.value_high <= upper
        assert entry.value_low < entry.value_high


@pytest.mark.parametrize("scoring", ["neg_mean_absolute_error", "r2", None])
def test_headline_on_a_test_set_equals_the_score_of_the_refitted_best(scoring):
    process = bv.generator("friedman1")
    (X, y), test = process.sample(80), process.sample(200, 1)
    models = {"knn": (KNeighborsRegressor(), {"n_neighbors": [1, 5, 15]}), "ridge": Ridge()}
    study = bv.compare(
        X, y, models=models, test=test, scoring=scoring, challenger=False, replicates=3
    )
    scorer = get_scorer(scoring or "neg_root_mean_squared_error")
    score = scorer(study.best.fit(X, y), *test)
    assert study.answer.best.value == pytest.approx(score if scoring else -score)


@pytest.mark.parametrize(("coefficient", "expected"), [(1, True), (0, False)])
def test_class_weights_hide_no_signal(coefficient, expected):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 3))
    y = coefficient * X[:, 0] + rng.normal(size=2000) > 1.5 + coefficient / 2
    models = {"weighted": LogisticRegression(class_weight="balanced")}
    answer = compute_answer(X, y, models, challenger=False)
    assert answer.best.error > answer.baseline_error
    assert answer.beats_constant == expected


def test_no_gain_is_forecast_under_drift():
    rng, days = np.random.default_rng(0), np.arange(600)
    X = rng.normal(size=(600, 2))
    y = 3 * X[:, 0] + (days / 150) * X[:, 1] + 0.3 * rng.normal(size=600)
    answer = compute_answer(
        X, y, {"linear": LinearRegression()}, time=days, challenger=False, replicates=12
    )
    assert answer.beats_constant and "drift" in answer.kinds["time"]
    assert list(answer.sections).index("time") < list(answer.sections).index("numbers")
    assert "more_data" not in answer.kinds["numbers"]
    assert [gain.gain for gain in answer.best.more_data] == [0, 0, 0]


def test_a_random_walk_does_not_beat_its_last_value():
    steps = np.random.default_rng(0).normal(size=(400, 4))
    table = pd.DataFrame(steps.cumsum(axis=0), columns=[*"abc", "y"])
    table["day"] = pd.date_range("2020-01-01", periods=len(table))
    y = table.pop("y")
    models = {"knn": KNeighborsRegressor()}
    answer = compute_answer(table[["a", "b", "c"]], y, models, time=table["day"], challenger=False)
    assert (answer.baseline, answer.beats_constant) == ("last_value", False)
    assert answer.baseline_error == pytest.approx(np.mean(steps[280:, 3] ** 2), rel=0.02)
    assert answer.kinds["verdict"] == ["last_value_unbeaten"]
    assert "more_data" not in answer.kinds["numbers"]
    assert [gain.gain for gain in answer.best.more_data] == [0, 0, 0]


def test_no_target_decides_by_its_unit():
    X, y = bv.generator("friedman1").sample(150)
    noise = np.random.default_rng(0).normal(size=150)
    models = {"mean": DummyRegressor(), "ridge": (Ridge(), {"alpha": [0.1, 1e4]})}
    small, large = (
        compute_answer(
            X, pd.DataFrame({"signal": y, "noise": factor * noise}), models, challenger=False
        )
        for factor in (1, 1e6)
    )
    assert small.best.name == large.best.name == "ridge"
    assert small.kinds == large.kinds
    assert large.best.more_data[-1].gain == pytest.approx(small.best.more_data[-1].gain)
    assert [target["beats_baseline"] for target in large.best.targets] == [True, False]
    assert large.best.targets[1]["value"] == pytest.approx(1e6 * noise.std(), rel=0.1)
    assert large.sections["numbers"][0].startswith("For 'signal': RMSE")


def test_the_verdict_is_about_a_leak():
    X, y = bv.generator("friedman1").sample(200)
    table = pd.DataFrame(X).add_prefix("x").assign(copy=2 * y + 1)
    answer = compute_answer(table, y, {"ridge": Ridge()}, challenger=False)
    assert answer.kinds["verdict"] == ["leakage"]
    assert "'copy'" in answer.sections["verdict"][0]
    assert "more_data" not in answer.kinds["numbers"]


def test_a_large_table_is_measured_at_a_tenth_of_its_rows():
    """Least squares on p features has an error of about 1 + p / n."""
    X, y = bv.generator("linear_gaussian", features=100).sample(20_000)
    best = compute_answer(X, y, {"linear": LinearRegression()}, challenger=False, replicates=2).best
    assert best.less_data.rows == 2_000
    expected = (1 + 100 / 1_900) / (1 + 100 / 19_900)
    assert (best.less_data.value / best.value) ** 2 == pytest.approx(expected, abs=0.01)


def test_answer_is_consistent_across_json_text_and_html(tmp_path):
    X, y = bv.generator("friedman1").sample(80)
    study = bv.compare(pd.DataFrame(X), y, models={"<b>": Ridge()}, replicates=3, challenger=False)
    study.save(tmp_path)
    saved = json.loads((tmp_path / "answer.json").read_text("utf-8"))
    assert saved["text"] == study.answer.text == str(study.answer)
    assert saved["more_data"][0] == dict(study.answer["more_data"][0])
    assert saved["best"]["more_data"][0] == dict(study.answer.best.more_data[0])
    assert saved["comparisons"] == study.comparisons.to_dict("records")
    assert "&lt;b&gt;" in study._repr_html_() and "is <b>" not in study._repr_html_()


@pytest.mark.parametrize(
    ("gain", "gain_low", "expected"),
    [
        (0.2, 0.1, "rows_help"),
        (0.03, 0.01, "rows_gain_little"),
        (0.1, -0.1, "rows_gain_little"),
        (0.15, -0.1, "inconclusive"),
    ],
)
def test_verdict_follows_the_gain_from_rows(gain, gain_low, expected):
    assert describe_row_gains([make_gain(gain, gain_low)], 0.05).kind == expected
