"""Groups, time, duplicates, target leakage and external test sets, through the Python API."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC

import biasvar as bv

FAST_OPTIONS = {"replicates": 8, "n_jobs": 1}
ONE_NN = KNeighborsRegressor(1)


def run_compare(X, y, models, **options):
    return bv.compare(X, y, models=models, challenger=False, **FAST_OPTIONS | options)


def test_detected_groups_are_not_split(visits):
    X, y = visits
    cv_scores = cross_val_score(
        ONE_NN,
        X[["a", "b", "c"]],
        y,
        groups=X["patient"],
        cv=GroupKFold(10),
        scoring="neg_mean_squared_error",
    )
    study = run_compare(X, y, {"knn": ONE_NN})
    answer = study.answer
    assert (answer.split, answer.split_by) == ("groups", "patient")
    assert answer.error == pytest.approx(-cv_scores.mean(), rel=0.25)
    assert answer.error >= answer.baseline_error and not answer.beats_constant
    assert not any(gain.gain for gain in answer.more_data)
    assert answer.shuffled_error < 0.02
    assert answer.sections["split"][0].startswith("Rows with the same 'patient' stay together")
    assert "Nothing here predicts" in answer.text
    assert study.best.fit(X, y).predict(X).shape == y.shape


@pytest.mark.parametrize("groups", ["auto", "patient", np.arange(50).repeat(6)])
def test_every_function_respects_groups(visits, groups):
    X, y = visits
    X = X if isinstance(groups, str) else X[["a", "b", "c"]].to_numpy()
    result = bv.decompose(ONE_NN, X, y, groups=groups, **FAST_OPTIONS)
    errors = [
        result.table["error"][0],
        bv.select(ONE_NN, X, y, groups=groups, **FAST_OPTIONS).table["error"][0],
        bv.forecast(ONE_NN, X, y, groups=groups, n_jobs=1).error,
    ]
    assert min(errors) > y.var()
    assert "A shuffled split would have" in repr(result).splitlines()[1]


def test_group_detection_can_be_disabled(visits):
    X, y = visits
    result = bv.decompose(ONE_NN, X[["a", "b", "c"]], y, groups=None, **FAST_OPTIONS)
    assert result.checks.note.split == "rows" and result.table["error"][0] < y.var() / 2


def test_model_that_selects_the_group_column_receives_it(visits):
    columns = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["patient"]))
    result = bv.decompose(make_pipeline(columns, Ridge(0.01)), *visits, **FAST_OPTIONS)
    assert result.table["train_error"][0] < 0.01 < 0.5 < result.table["error"][0]


def test_shuffled_random_walk_is_split_by_time():
    rng, day_count = np.random.default_rng(2), 600
    walks = rng.normal(size=(day_count, 3)).cumsum(axis=0)
    X = pd.DataFrame(walks[:, :2], columns=["a", "b"]).assign(
        day=pd.date_range("2020", periods=day_count)
    )
    order = rng.permutation(day_count)
    study = run_compare(X.iloc[order], walks[order, 2], {"knn": ONE_NN})
    assert (study.answer.split, study.answer.split_by) == ("time", "day")
    assert study.answer.error > 10 * study.answer.shuffled_error
    assert "drift" in study.table and "drift" in study.answer.text
    with pytest.raises(bv.InputError, match="would mix past and future"):
        bv.decompose(
            ONE_NN, walks[:, :2], walks[:, 2], time=np.arange(day_count), resampling="bootstrap"
        )


def test_external_test_set_determines_ranking_and_error():
    """k-NN wins inside the training range, and the linear model wins when extrapolating."""
    rng = np.random.default_rng(3)
    x, x_test = rng.uniform(0, 6, (300, 1)), rng.uniform(10, 14, (100, 1))
    y, y_test = (
        points[:, 0] + np.sin(3 * points[:, 0]) + rng.normal(0, 0.1, len(points))
        for points in (x, x_test)
    )
    models = {"linear": LinearRegression(), "knn": KNeighborsRegressor(3)}
    assert run_compare(x, y, models).answer.model == "knn"
    answer = run_compare(x, y, models, test=(x_test, y_test)).answer
    assert answer.model == "linear"
    assert answer.error == pytest.approx(
        np.mean((LinearRegression().fit(x, y).predict(x_test) - y_test) ** 2)
    )
    assert (
        "The test set differs from the table"
        in run_compare(x, y, {"knn": models["knn"]}, test=(x_test, y_test)).answer.text
    )


def test_duplicates_of_training_rows_are_dropped_from_the_test_set():
    X, y = bv.generator("friedman1").sample(150)
    clean = bv.decompose(ONE_NN, X[:100], y[:100], test=(X[100:], y[100:]), **FAST_OPTIONS)
    overlapping = bv.decompose(ONE_NN, X[:100], y[:100], test=(X[60:], y[60:]), **FAST_OPTIONS)
    pd.testing.assert_frame_equal(overlapping.table, clean.table)
    assert overlapping.pointwise["point"].tolist() == list(range(40, 90))
    assert "are dropped: 40." in repr(overlapping)
    with pytest.raises(bv.InputError, match="duplicates of the table's"):
        bv.decompose(ONE_NN, X, y, test=(X, y))


def test_leaking_column_is_reported_with_the_error_without_it():
    X, y = bv.generator("friedman1").sample(200)
    features = pd.DataFrame(X, columns=list("abcde"))
    answer = run_compare(features.assign(tax=0.2 * y), y, {"linear": LinearRegression()}).answer
    expected = run_compare(features, y, {"linear": LinearRegression()}).selection["error"][0]
    assert answer.leaks == ["tax"] and "leakage: the column 'tax' alone predicts" in answer.text
    assert answer.error_without_leaks == pytest.approx(expected)


def test_groups_reach_an_inner_grid_search(visits):
    search = GridSearchCV(Ridge(), {"alpha": [0.1, 10]}, cv=GroupKFold(3))
    result = bv.decompose(search, *visits, groups="patient", replicates=3, n_jobs=1)
    assert result.table["error"][0] > 0.8 * visits[1].var()


def test_precomputed_kernel_is_split_like_its_features():
    X, y = load_iris(return_X_y=True)
    linear = bv.decompose(SVC(kernel="linear"), X, y, **FAST_OPTIONS).table
    pd.testing.assert_frame_equal(
        bv.decompose(SVC(kernel="precomputed"), X @ X.T, y, **FAST_OPTIONS).table, linear
    )


def test_test_set_may_omit_the_group_column(visits):
    X, y = visits
    with_groups, without_groups = (
        bv.decompose(ONE_NN, X[:240], y[:240], test=(X_test, y[240:]), **FAST_OPTIONS).table
        for X_test in (X[240:], X[240:].drop(columns="patient"))
    )
    pd.testing.assert_frame_equal(with_groups, without_groups)
    with pytest.raises(bv.InputError, match="X_test lacks the column 'a'"):
        bv.decompose(ONE_NN, X[:240], y[:240], test=(X[240:].drop(columns="a"), y[240:]))
