"""`FunctionModel` predicts as the estimator that its function fits."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.tree import ExtraTreeRegressor

import biasvar as bv
from biasvar.models.function_model import FunctionModel
from tests.models.support import LABELS, TRAIN, WEIGHTS, X, Y, fit_predict_once


def fit_predict_tree(X_train, y_train, X_test, seed, depth=1, sample_weight=None):
    model = ExtraTreeRegressor(max_depth=depth, random_state=seed)
    return model.fit(X_train, y_train, sample_weight).predict(X_test)


def make_logistic_model(method, columns=slice(None)):
    def fit_predict(X_train, y_train, X_test, seed):
        return getattr(LogisticRegression().fit(X_train, y_train), method)(X_test)[..., columns]

    return FunctionModel(fit_predict)


def test_a_function_equals_its_estimator_and_is_called_once_for_each_fit():
    seeds = []

    def record_seed(X_train, y_train, X_test, seed, **params):
        seeds.append(seed)
        return fit_predict_tree(X_train, y_train, X_test, seed, **params)

    options = {"replicates": 3, "n_jobs": 1, "fast": False}
    actual = bv.decompose(FunctionModel(record_seed), X, Y, sweep={"depth": [2, 4]}, **options)
    expected = bv.decompose(ExtraTreeRegressor(), X, Y, sweep={"max_depth": [2, 4]}, **options)
    pd.testing.assert_frame_equal(actual.table.iloc[:, 1:], expected.table.iloc[:, 1:])
    assert (len(seeds), len(set(seeds))) == (12, 6)


def test_keywords_and_weights_reach_the_function():
    expected = fit_predict_once(ExtraTreeRegressor(max_depth=3), weights=WEIGHTS)
    actual = fit_predict_once(FunctionModel(fit_predict_tree, depth=3), weights=WEIGHTS)
    np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("train", [TRAIN, TRAIN[LABELS[TRAIN] != "low"]])
@pytest.mark.parametrize(
    ("model", "y", "output"),
    [
        (make_logistic_model("predict"), LABELS, "label"),
        (make_logistic_model("predict_proba"), LABELS, "label"),
        (make_logistic_model("predict_proba"), LABELS, "probability"),
        (make_logistic_model("predict_proba", 1), Y > 0, "label"),
        (make_logistic_model("predict_proba", [1]), Y > 0, "probability"),
        (make_logistic_model("decision_function"), Y > 0, "margin"),
    ],
)
def test_a_classifier_returns_labels_probabilities_or_margins(model, y, output, train):
    expected = fit_predict_once(LogisticRegression(), X, y, output, train=train)
    np.testing.assert_allclose(fit_predict_once(model, X, y, output, train=train), expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: FunctionModel(Ridge()), "needs a function"),
        (lambda: FunctionModel(lambda X, y, X_test: 0), r"X_test, seed\): too many"),
        (
            lambda: fit_predict_once(FunctionModel(fit_predict_tree), sweep={"deep": [1]}),
            "choice is 'depth'",
        ),
        (
            lambda: fit_predict_once(FunctionModel(lambda X, y, X_test, seed: y)),
            "each of the 30 rows",
        ),
        (
            lambda: fit_predict_once(make_logistic_model("predict"), weights=WEIGHTS),
            "has no sample_weight",
        ),
        (
            lambda: fit_predict_once(make_logistic_model("predict"), X, LABELS, "probability"),
            "returned labels",
        ),
        (
            lambda: fit_predict_once(
                make_logistic_model("decision_function"), X, LABELS, "probability"
            ),
            "softmax",
        ),
    ],
)
def test_invalid_function_or_result_raises(call, message):
    with pytest.raises((bv.InputError, bv.FitError), match=message):
        call()
