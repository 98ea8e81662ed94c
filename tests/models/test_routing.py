"""Weights, groups and `fit_params` reach `fit`, indexed by the training rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import BaggingRegressor, StackingRegressor, VotingRegressor
from sklearn.feature_selection import RFECV
from sklearn.linear_model import (
    LassoCV,
    LogisticRegression,
    LogisticRegressionCV,
    Ridge,
    RidgeClassifierCV,
    RidgeCV,
)
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    GroupShuffleSplit,
    KFold,
    LeaveOneGroupOut,
    StratifiedGroupKFold,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder
from sklearn.svm import SVC

import biasvar as bv
from tests.models.support import (
    GROUPS,
    LABELS,
    TEST,
    TRAIN,
    WEIGHTS,
    X,
    Y,
    fit_once,
    fit_predict_once,
    make_batch,
    make_request,
)


def add_scaler(estimator):
    return make_pipeline(StandardScaler(), estimator)


def fit_predict_directly(estimator, y=Y, method="predict", **fit_kwargs):
    return getattr(clone(estimator).fit(X[TRAIN], y[TRAIN], **fit_kwargs), method)(X[TEST])


WEIGHTED_PREDICTIONS = fit_predict_directly(
    add_scaler(Ridge(30)), ridge__sample_weight=WEIGHTS[TRAIN]
)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    "estimator",
    [
        add_scaler(Ridge(30)),
        make_pipeline(add_scaler(Ridge(30))),
        GridSearchCV(add_scaler(Ridge()), {"ridge__alpha": [30]}, scoring="r2"),
        add_scaler(GridSearchCV(Ridge(), {"alpha": [30]})),
        VotingRegressor([("a", add_scaler(Ridge(30))), ("b", add_scaler(Ridge(30)))]),
        TransformedTargetRegressor(add_scaler(Ridge(30))),
    ],
)
def test_weights_reach_the_last_step(estimator, routing):
    with config_context(enable_metadata_routing=routing):
        np.testing.assert_allclose(
            fit_predict_once(estimator, weights=WEIGHTS), WEIGHTED_PREDICTIONS
        )


def test_weights_reach_estimators_that_need_routing():
    actual = fit_predict_once(
        OneVsRestClassifier(LogisticRegression()), X, Y > 0, "margin", weights=WEIGHTS
    )
    expected = fit_predict_directly(
        LogisticRegression(), Y > 0, "decision_function", sample_weight=WEIGHTS[TRAIN]
    )
    np.testing.assert_allclose(actual, expected)
    actual = fit_predict_once(RFECV(Ridge(), min_features_to_select=4), weights=WEIGHTS)
    np.testing.assert_allclose(actual, fit_predict_directly(Ridge(), sample_weight=WEIGHTS[TRAIN]))


def test_estimator_without_sample_weight_raises():
    knn = KNeighborsRegressor()
    for estimator, sweep in [
        (knn, None),
        (GridSearchCV(add_scaler(knn), {}), None),
        (StackingRegressor([("a", Ridge()), ("b", knn)]), None),
        (add_scaler(Ridge()), {"ridge": [Ridge(), knn]}),
    ]:
        with pytest.raises(bv.InputError, match="KNeighborsRegressor has no sample_weight"):
            fit_predict_once(estimator, sweep=sweep, weights=WEIGHTS)
    bagging = BaggingRegressor(knn, 2)
    assert (fit_predict_once(bagging, weights=WEIGHTS) != fit_predict_once(bagging)).any()


@pytest.mark.parametrize("name", ["sample_weight", "ridge__sample_weight"])
@pytest.mark.parametrize(
    "container", [np.array, list, lambda values: pd.Series(values, index=values)]
)
def test_per_row_fit_param_is_indexed_by_the_training_rows(name, container):
    actual = fit_predict_once(add_scaler(Ridge(30)), fit_params={name: container(WEIGHTS)})
    np.testing.assert_allclose(actual, WEIGHTED_PREDICTIONS)


@pytest.mark.parametrize(
    ("fit_params", "message"),
    [
        ([1], "must map the names"),
        ({"sample_weight": WEIGHTS[:9]}, "one value for each row"),
        ({"sample_weight": WEIGHTS}, "given twice"),
        ({"last__eval_set": [(X, Y)]}, "split from each training set"),
        ({"base_margin": WEIGHTS}, "would lack that offset"),
    ],
)
def test_invalid_fit_params_raise(fit_params, message):
    with pytest.raises(bv.InputError, match=message):
        fit_predict_once(Ridge(), fit_params=fit_params, weights=WEIGHTS)


def list_folds(splitter, y=Y):
    return list(splitter.split(X[TRAIN], y[TRAIN], GROUPS[TRAIN]))


ALPHAS = np.geomspace(0.01, 100, 25)
INNER_CV_BUILDERS = {
    "search": lambda cv: GridSearchCV(Ridge(), {"alpha": [0.1, 1, 3]}, cv=cv),
    "lasso": lambda cv: LassoCV(alphas=40, cv=cv),
    "ridge": lambda cv: add_scaler(RidgeCV(ALPHAS[8:16], cv=cv)),
    "stack": lambda cv: add_scaler(StackingRegressor([("a", KNeighborsRegressor())], cv=cv)),
    "encoder": lambda cv: make_pipeline(TargetEncoder(target_type="continuous", cv=cv), Ridge()),
}


@pytest.mark.parametrize("make_estimator", INNER_CV_BUILDERS.values(), ids=INNER_CV_BUILDERS)
def test_an_inner_cross_validation_keeps_groups_together(make_estimator):
    features = X.round() if make_estimator is INNER_CV_BUILDERS["encoder"] else X
    expected = make_estimator(list_folds(GroupKFold(3))).fit(features[TRAIN], Y[TRAIN])
    for cv in (GroupKFold(3), 3):
        actual = fit_once(make_estimator(cv), features, groups=GROUPS)
        np.testing.assert_allclose(actual.predict(features), expected.predict(features))
        assert getattr(actual, "best_score_", 0) == getattr(expected, "best_score_", 0)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_default_folds_of_a_classifier_keep_groups_together():
    expected = CalibratedClassifierCV(SVC(), cv=list_folds(StratifiedGroupKFold(5), LABELS))
    actual = fit_predict_once(
        CalibratedClassifierCV(SVC()), X, LABELS, "probability", groups=GROUPS
    )
    np.testing.assert_allclose(actual, fit_predict_directly(expected, LABELS, "predict_proba"))
    for estimator in (RidgeClassifierCV(), LogisticRegressionCV(Cs=2)):
        cv = fit_once(estimator, X, LABELS, "label", groups=GROUPS).cv
        for train, test in cv.split(X[TRAIN], LABELS[TRAIN]):
            assert not set(GROUPS[TRAIN][train]) & set(GROUPS[TRAIN][test])


def test_explicit_splitter_is_kept_and_any_group_splitter_works():
    lasso = LassoCV(cv=KFold(3))
    np.testing.assert_array_equal(
        fit_predict_once(lasso, groups=GROUPS), fit_predict_directly(lasso)
    )
    leave_one_out = fit_once(LassoCV(alphas=3, cv=LeaveOneGroupOut()), groups=GROUPS)
    assert leave_one_out.mse_path_.shape[1] == len(set(GROUPS[TRAIN]))
    shuffled = LassoCV(alphas=3, cv=GroupShuffleSplit(2))
    first, second = (fit_once(shuffled, groups=GROUPS, seed=seed).mse_path_ for seed in (1, 9))
    assert (first != second).all()


@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_groups_reach_a_splitter_inside_another(weights):
    inner = add_scaler(LassoCV(alphas=5, cv=GroupKFold(2)))
    search = GridSearchCV(inner, {"lassocv__eps": [0.01]}, cv=GroupKFold(3), error_score="raise")
    fit_kwargs = {} if weights is None else {"lassocv__sample_weight": weights[TRAIN]}
    expected = fit_predict_directly(
        add_scaler(LassoCV(alphas=5, eps=0.01, cv=list_folds(GroupKFold(2)))), **fit_kwargs
    )
    np.testing.assert_allclose(fit_predict_once(search, groups=GROUPS, weights=weights), expected)


def test_request_lists_its_requirements():
    def get_requirements(estimator, sweep=None, output="value", fit_params=None, **row_data):
        batch = make_batch(X @ X.T, **row_data)
        request = make_request(estimator, batch, output, fit_params, sweep)
        return request.get_requirements(batch.dataset)

    assert (
        get_requirements(add_scaler(Ridge()), groups=GROUPS) == get_requirements(LassoCV()) == set()
    )
    assert get_requirements(
        add_scaler(Ridge()), {"ridge": [Ridge(), LassoCV()]}, groups=GROUPS
    ) == {"groups"}
    assert get_requirements(Ridge(), weights=WEIGHTS, fit_params={"a": 1}) == {
        "weights",
        "fit_params",
    }
    assert get_requirements(SVC(), {"kernel": ["rbf", "precomputed"]}, "margin") == {
        "pairwise",
        "margin",
    }
