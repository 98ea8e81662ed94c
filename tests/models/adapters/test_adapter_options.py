"""Options of adapted estimators that are rejected, or that a direct fit would not accept."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import BaggingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier, XGBRegressor

import biasvar as bv
from tests.models.adapters.test_adapter_contract import (
    CHURN,
    ThresholdLGBM,
    compute_logistic_objective,
)
from tests.models.support import (
    LABELS,
    PRICES,
    TEST,
    TOWNS,
    TRAIN,
    X,
    Y,
    fit_once,
    fit_predict_once,
)
from tests.optional_catboost import CatBoostClassifier, CatBoostRegressor

OPTIONS = {"replicates": 2, "n_jobs": 1}

pytestmark = pytest.mark.filterwarnings("ignore:Cannot compute class probabilities")


def compute_softmax_objective(y, scores):
    probabilities = softmax(scores, axis=1)
    return probabilities - np.eye(3)[y.astype(int)], probabilities * (1 - probabilities)


class ScaledProbabilities(LogisticRegression):
    def predict_proba(self, X):
        return 0.5 * super().predict_proba(X)


class LogProbabilities(LogisticRegression):
    def predict_proba(self, X):
        return np.log(super().predict_proba(X))


@pytest.mark.parametrize("fast", [True, False])
@pytest.mark.parametrize(
    ("estimator", "y", "message"),
    [
        (LGBMClassifier(objective=compute_logistic_objective), CHURN, "raw scores"),
        (LGBMClassifier(objective=compute_softmax_objective), LABELS, "raw scores"),
        (CatBoostClassifier(loss_function="MultiClassOneVsAll", eta=0.1), LABELS, "sum to 1"),
        (BaggingClassifier(ScaledProbabilities()), CHURN, "sum to 0.5"),
        (BaggingClassifier(LogProbabilities()), CHURN, "not probabilities from 0 to 1"),
    ],
)
def test_invalid_probabilities_raise_with_and_without_solvers(estimator, y, message, fast):
    with pytest.raises(bv.FitError, match=message):
        bv.decompose(
            estimator, X, y, sweep={"n_estimators": [3, 6]}, loss="brier", fast=fast, **OPTIONS
        )


@pytest.mark.parametrize("loss", ["brier", "log"])
def test_invalid_probabilities_raise_in_a_pipeline(loss):
    with pytest.raises(bv.FitError, match=r"sum to 0\.5"):
        pipeline = make_pipeline(StandardScaler(), ScaledProbabilities())
        bv.decompose(pipeline, X, CHURN, loss=loss, **OPTIONS)


def test_raw_scores_are_labels_only_with_a_column_for_each_class():
    multiclass = LGBMClassifier(n_estimators=20, objective=compute_softmax_objective)
    labels = np.unique(LABELS)[fit_predict_once(multiclass, X, LABELS, "label")]
    assert np.mean(labels == LABELS[TEST]) > 0.5
    with pytest.raises(bv.FitError, match="raw scores: use loss='logistic'"):
        fit_predict_once(LGBMClassifier(objective=compute_logistic_objective), X, CHURN, "label")


@pytest.mark.parametrize("fast", [True, False])
@pytest.mark.parametrize(
    ("estimator", "sweep"),
    [
        (LGBMClassifier(class_weight={"Left": 10}), {"n_estimators": [2, 4]}),
        (LGBMClassifier(class_weight={0: 1, 1: 10}), {"n_estimators": [2, 4]}),
        (CatBoostClassifier(class_weights={"Left": 9, "stayed": 1}, eta=1), {"iterations": [2, 4]}),
        (CatBoostClassifier(class_names=["stayed", "Left"], eta=1), {"iterations": [2, 4]}),
        (CatBoostClassifier(class_weights=[1, 2, 3], eta=1), {"iterations": [2, 4]}),
        (LogisticRegression(class_weight={"Left": 10}), {"max_iter": [100]}),
        (DecisionTreeClassifier(class_weight={"Left": 10}), {"max_depth": [1, 2]}),
        (SVC(class_weight={"Left": 10}), {"C": [1, 2]}),
    ],
)
def test_unknown_label_in_class_weights_raises(estimator, sweep, fast):
    with pytest.raises(bv.FitError, match=r"ValueError.*class_(weight|names)"):
        bv.decompose(estimator, X, CHURN, sweep=sweep, fast=fast, **OPTIONS)


def test_class_weights_follow_their_labels_when_a_class_is_absent():
    train, names = TRAIN[LABELS[TRAIN] != "mid"], ["top", "mid", "low"]
    estimator = CatBoostClassifier(5, class_names=names, class_weights=[1, 3, 9])
    direct = CatBoostClassifier(
        5, class_weights={"top": 1, "low": 9}, random_seed=7, silent=True, allow_writing_files=False
    ).fit(X[train], LABELS[train])
    actual = fit_predict_once(estimator, X, LABELS, "probability", train=train)
    np.testing.assert_allclose(actual[:, [2, 0]], direct.predict_proba(X[TEST]))


def test_a_wrapper_may_recode_the_labels_of_a_weighted_estimator():
    estimator = OneVsRestClassifier(CatBoostClassifier(5, class_weights=[1, 2]))
    y = np.unique(LABELS, return_inverse=True)[1]
    assert np.mean(fit_predict_once(estimator, X, y, "label") == y[TEST]) > 0.5


def test_early_stopping_takes_labels_in_a_subclass_and_in_eval_class_weight():
    fit_params = {"callbacks": [lightgbm.early_stopping(3)], "eval_class_weight": [{"left": 5}]}
    base, subclass = (
        fit_once(estimator_class(), X, CHURN, "label", fit_params)
        for estimator_class in (LGBMClassifier, ThresholdLGBM)
    )
    assert base.best_iteration_ == subclass.best_iteration_ < 100
    np.testing.assert_array_equal(base.predict_proba(X), subclass.predict_proba(X))


@pytest.mark.parametrize(
    "sweep",
    [
        {"depth": [None, 2]},
        {"learning_rate": [None, 0.3], "iterations": [3, 6]},
        {"l2_leaf_reg": [1, None], "iterations": [3, 6], "learning_rate": [0.3]},
        {"class_weights": [None, [1, 5]]},
        {"auto_class_weights": [None, "Balanced"], "class_names": [None]},
    ],
    ids=lambda sweep: next(iter(sweep)),
)
@pytest.mark.filterwarnings("error")
def test_a_catboost_sweep_may_include_none(sweep):
    solver_errors, refit_errors = (
        bv.decompose(
            CatBoostClassifier(4), X, CHURN, sweep=sweep, loss="brier", fast=fast, **OPTIONS
        ).table["error"]
        for fast in (True, False)
    )
    np.testing.assert_allclose(solver_errors, refit_errors)
    assert solver_errors.nunique() == len(solver_errors)


@pytest.mark.parametrize("dtype", ["str", "category"])
@pytest.mark.parametrize("params", [{"booster": "gblinear"}, {"tree_method": "exact"}])
def test_xgboost_without_categorical_splits_gets_one_hot_columns(params, dtype):
    actual = fit_predict_once(
        XGBRegressor(n_estimators=500, **params), TOWNS.astype({"town": dtype}), PRICES
    )
    np.testing.assert_allclose(actual, PRICES[TEST], atol=0.1)


@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:Every value")
def test_xgboost_encodes_text_for_each_swept_algorithm():
    sweep = {"tree_method": ["hist", "exact"], "n_estimators": [20, 30]}
    result = bv.decompose(XGBRegressor(), TOWNS, PRICES, sweep=sweep, **OPTIONS)
    assert result.table["error"].max() < 0.05 * PRICES.var()


def test_one_hot_encoding_preserves_monotone_constraints():
    frame = pd.DataFrame({"town": TOWNS["town"], "x": X[:, 0]})
    for constraints in [(0, -1), {"x": -1}]:
        estimator = XGBRegressor(tree_method="exact", monotone_constraints=constraints)
        model = fit_once(estimator, frame, Y)
        grid = pd.DataFrame({"town": "Ely", "x": np.linspace(-2, 2, 20)})
        assert np.diff(model.predict(grid)).max() <= 0


def test_xgboost_labels_from_two_softmax_columns():
    estimator = XGBClassifier(n_estimators=5, objective="multi:softprob", num_class=2)
    probabilities = fit_predict_once(estimator, X, CHURN, "probability")
    np.testing.assert_array_equal(
        fit_predict_once(estimator, X, CHURN, "label"), probabilities.argmax(1)
    )


def test_wrong_prediction_shape_is_reported():
    with pytest.raises(bv.FitError, match=r"predict returned shape \(30, 2\)"):
        fit_predict_once(CatBoostRegressor(3, loss_function="RMSEWithUncertainty"))


class UnlistedThreshold(CatBoostClassifier):
    def __init__(self, threshold=0.5, **params):
        super().__init__(**params)
        self.threshold = threshold

    def predict(self, X):
        return self.classes_[(self.predict_proba(X)[:, 1] > self.threshold).astype(int)]


class ListedThreshold(UnlistedThreshold):
    def get_params(self, **options):
        return super().get_params() | {"threshold": self.threshold}


def test_subclass_parameter_is_cloned_if_listed_and_raises_otherwise():
    estimator = ListedThreshold(0.7, iterations=10, learning_rate=0.5)
    probabilities = fit_predict_once(estimator, X, CHURN, "probability")[:, 1]
    assert ((probabilities > 0.5) & (probabilities <= 0.7)).any()
    np.testing.assert_array_equal(
        fit_predict_once(estimator, X, CHURN, "label"), probabilities > 0.7
    )
    with pytest.raises(bv.InputError, match=r"omits threshold=0\.7"):
        fit_predict_once(UnlistedThreshold(0.7, iterations=10), X, CHURN, "label")


class FakeSkorchClassifier(ClassifierMixin, BaseEstimator):
    """The interface of skorch's NeuralNetBinaryClassifier, which needs PyTorch."""

    __module__ = "skorch.classifier"

    def __init__(self, threshold=0.5, verbose=1):
        self.threshold, self.verbose = threshold, verbose

    def fit(self, X, y):
        assert X.dtype == y.dtype == np.float32
        self.module_ = LogisticRegression().fit(X, y)
        return self

    def predict_proba(self, X):
        return self.module_.predict_proba(X)

    def predict(self, X):
        return (self.predict_proba(X)[:, 1] > self.threshold).astype("uint8")


def test_skorch_labels_use_the_threshold():
    estimator = FakeSkorchClassifier(threshold=0.9)
    probabilities = fit_predict_once(estimator, X, CHURN, "probability")[:, 1]
    assert ((probabilities > 0.5) & (probabilities <= 0.9)).any()
    np.testing.assert_array_equal(
        fit_predict_once(estimator, X, CHURN, "label"), probabilities > 0.9
    )
