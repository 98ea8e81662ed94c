"""Every adapted estimator predicts as the same estimator does when it is fitted directly."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy.special import expit, logit
from xgboost import XGBClassifier, XGBRegressor

from biasvar.sweeps.plan import SolverLog
from biasvar.sweeps.planner import plan_sweep
from tests.models.support import (
    GROUPS,
    LABELS,
    TEST,
    TRAIN,
    WEIGHTS,
    X,
    Y,
    make_batch,
    make_request,
)
from tests.optional_catboost import CatBoostClassifier, CatBoostRegressor

SEED, ITERATION_COUNTS = 7, [3, 8]
CHURN = np.where(Y > 0.5, "left", "stayed")
BINARY, TERNARY = (Y > 0.5).astype(int), np.digitize(Y, [-1, 1])
POSITIVE = np.exp(Y / 3)
FRAME = pd.DataFrame(X, columns=["age", "income", "debt", "noise"]).assign(
    plan=pd.Categorical(np.array(["plus", "basic", "trial"])[(TERNARY + (GROUPS > 16)) % 3])
)
NUMERIC_FRAME = FRAME.assign(plan=FRAME["plan"].cat.codes)
ORDERED_FRAME = FRAME.astype({"plan": pd.CategoricalDtype(["trial", "basic", "plus"], True)})
POLARS_FRAME = pl.from_pandas(FRAME).cast({"plan": pl.Enum(["trial", "basic", "plus"])})
# A direct fit of LightGBM or CatBoost crashes on a categorical Polars column.
POLARS_CODES = pl.from_pandas(NUMERIC_FRAME)


def compute_squared_objective(y, predicted):
    return predicted - y, np.ones(len(y))


def compute_logistic_objective(y, scores):
    probabilities = expit(scores)
    return probabilities - y, probabilities * (1 - probabilities)


class ThresholdMixin:
    def predict(self, X):
        return np.where(self.predict_proba(X)[:, 0] > 0.25, "left", "stayed")


class SmoothingMixin:
    def predict_proba(self, X, **options):
        return 0.25 + 0.5 * super().predict_proba(X)


class ThresholdLGBM(ThresholdMixin, LGBMClassifier):
    pass


class ThresholdCatBoost(ThresholdMixin, CatBoostClassifier):
    pass


class SmoothedLGBM(SmoothingMixin, LGBMClassifier):
    pass


class SmoothedCatBoost(SmoothingMixin, CatBoostClassifier):
    pass


class ThresholdXGB(XGBClassifier):
    def predict(self, X):
        return (self.predict_proba(X)[:, 1] > 0.25).astype(int)


class TrialDiscountLGBM(LGBMRegressor):
    def predict(self, X):
        return super().predict(X) * np.where(X["plan"] == "trial", 0.5, 1)


class LogTargetCatBoost(CatBoostRegressor):
    def fit(self, X, y):
        return super().fit(X, np.log(y))

    def predict(self, X):
        return np.exp(super().predict(X))


@dataclass
class Case:
    """`outputs` defaults to values for a regressor, and labels and probabilities otherwise."""

    estimator_class: type
    y: Any
    params: dict[str, Any] = field(default_factory=dict)
    X: Any = field(default_factory=lambda: X)
    fit_params: dict[str, Any] = field(default_factory=dict)
    weights: Any = None
    outputs: tuple[str, ...] = ()

    def __str__(self):
        names = [self.estimator_class.__name__, *self.params, *self.fit_params]
        return "-".join(names)

    def build_estimator(self, **params):
        if issubclass(self.estimator_class, LGBMClassifier | LGBMRegressor):
            defaults = {"verbose": -1, "n_jobs": 1, "min_child_samples": 5, "min_data_per_group": 5}
        elif issubclass(self.estimator_class, XGBClassifier | XGBRegressor):
            defaults = {"verbosity": 0, "n_jobs": 1}
        else:
            defaults = {"silent": True, "thread_count": 1, "allow_writing_files": False}
        defaults |= {"max_depth": 3, "learning_rate": 0.3}
        return self.estimator_class(**defaults | self.params | params)

    def list_outputs(self):
        is_regressor = issubclass(
            self.estimator_class, LGBMRegressor | XGBRegressor | CatBoostRegressor
        )
        return self.outputs or (("value",) if is_regressor else ("label", "probability"))


ALL_OUTPUTS = ("label", "probability", "margin")
LIGHTGBM_CASES = [
    Case(LGBMClassifier, CHURN, outputs=ALL_OUTPUTS),
    Case(LGBMClassifier, CHURN, {"class_weight": {"left": 10}}, weights=WEIGHTS),
    Case(LGBMClassifier, BINARY + 1, {"class_weight": {1: 10}}),
    Case(LGBMClassifier, Y > 0, {"class_weight": {0: 1, 1: 5}}),
    Case(LGBMClassifier, LABELS, {"class_weight": "balanced"}),
    Case(LGBMClassifier, CHURN, {"scale_pos_weight": 5}),
    Case(LGBMClassifier, CHURN, {"is_unbalance": True}),
    Case(LGBMClassifier, CHURN, {"pos_bagging_fraction": 0.5, "bagging_freq": 1}),
    Case(LGBMClassifier, CHURN, {"sigmoid": 2.0}, outputs=ALL_OUTPUTS),
    Case(LGBMClassifier, CHURN, {"objective": "cross_entropy"}),
    Case(LGBMClassifier, CHURN, {"objective": "multiclass", "num_class": 2}),
    Case(LGBMClassifier, LABELS, {"objective": "multiclassova"}, outputs=("label",)),
    Case(LGBMClassifier, CHURN, {"objective": compute_logistic_objective}, outputs=("margin",)),
    Case(LGBMClassifier, LABELS, {"boosting_type": "dart"}),
    Case(LGBMClassifier, CHURN, {"boosting_type": "rf", "subsample": 0.7, "subsample_freq": 1}),
    Case(LGBMClassifier, LABELS, X=FRAME),
    Case(LGBMClassifier, LABELS, X=ORDERED_FRAME),
    Case(LGBMClassifier, LABELS, X=POLARS_CODES),
    Case(LGBMRegressor, Y, X=NUMERIC_FRAME, fit_params={"categorical_feature": ["plan"]}),
    Case(LGBMRegressor, Y, {"monotone_constraints": [-1, 1, 0, 0, 0]}, FRAME),
    Case(LGBMRegressor, Y, {"interaction_constraints": [[0], [1, 2]]}),
    Case(LGBMRegressor, Y, {"linear_tree": True}),
    Case(LGBMRegressor, Y, {"num_iterations": 5}),
    Case(LGBMRegressor, Y, {"objective": "quantile", "alpha": 0.9}, weights=WEIGHTS),
    Case(LGBMRegressor, Y, {"objective": compute_squared_objective}),
    Case(LGBMRegressor, POSITIVE, {"objective": "tweedie"}),
    Case(LGBMRegressor, POSITIVE, {"application": "poisson"}),
    Case(LGBMRegressor, POSITIVE, {"reg_sqrt": True}),
    Case(ThresholdLGBM, CHURN, {"class_weight": {"left": 2}}),
    Case(SmoothedLGBM, CHURN),
    Case(TrialDiscountLGBM, Y, X=FRAME),
]
XGBOOST_CASES = [
    Case(XGBClassifier, BINARY, {"scale_pos_weight": 5}, weights=WEIGHTS, outputs=ALL_OUTPUTS),
    Case(XGBClassifier, BINARY, {"base_score": 0.9}),
    Case(XGBClassifier, BINARY, {"objective": "binary:logitraw"}, outputs=ALL_OUTPUTS),
    Case(XGBClassifier, BINARY, {"objective": "binary:hinge"}),
    Case(XGBClassifier, BINARY, {"objective": compute_logistic_objective}),
    Case(XGBClassifier, TERNARY, {"objective": "multi:softmax"}),
    Case(XGBClassifier, TERNARY, {"multi_strategy": "multi_output_tree"}),
    Case(XGBClassifier, TERNARY, {"booster": "gblinear"}),
    Case(XGBClassifier, TERNARY, {"num_parallel_tree": 2, "subsample": 0.7}),
    Case(XGBClassifier, TERNARY, {"max_cat_to_onehot": 1}, FRAME),
    Case(XGBClassifier, TERNARY, X=POLARS_FRAME),
    Case(XGBRegressor, Y, {"monotone_constraints": {"age": -1}}, FRAME),
    Case(XGBRegressor, Y, {"interaction_constraints": [["age"], ["income", "plan"]]}, FRAME),
    Case(XGBRegressor, Y, {"feature_types": list("qqqqc")}, NUMERIC_FRAME.to_numpy()),
    Case(XGBRegressor, Y, {"feature_weights": [1, 5, 1, 1], "colsample_bynode": 0.5}),
    Case(XGBRegressor, Y, {"missing": 0}, NUMERIC_FRAME),
    Case(XGBRegressor, Y, {"tree_method": "exact"}),
    Case(XGBRegressor, Y, {"objective": "reg:quantileerror", "quantile_alpha": 0.9}),
    Case(XGBRegressor, Y, {"objective": compute_squared_objective}),
    Case(XGBRegressor, POSITIVE, {"objective": "count:poisson"}),
    Case(XGBRegressor, np.column_stack([Y, POSITIVE])),
    Case(ThresholdXGB, BINARY, outputs=ALL_OUTPUTS),
]
REVERSED_NAMES = {"class_names": ["stayed", "left"]}
CATBOOST_CASES = [
    Case(CatBoostClassifier, CHURN, {"scale_pos_weight": 10}, weights=WEIGHTS),
    Case(CatBoostClassifier, CHURN, REVERSED_NAMES | {"scale_pos_weight": 10}, outputs=ALL_OUTPUTS),
    Case(CatBoostClassifier, CHURN, REVERSED_NAMES | {"class_weights": [1, 10]}),
    Case(CatBoostClassifier, CHURN, REVERSED_NAMES | {"class_weights": {"left": 9, "stayed": 1}}),
    Case(CatBoostClassifier, CHURN, REVERSED_NAMES | {"loss_function": "MultiClass"}),
    Case(CatBoostClassifier, CHURN, {"class_weights": {"stayed": 1, "left": 10}}),
    Case(CatBoostClassifier, BINARY, {"class_names": ["1", "0"], "scale_pos_weight": 10}),
    Case(CatBoostClassifier, np.where(BINARY, "10", "2"), {"scale_pos_weight": 10}),
    Case(CatBoostClassifier, np.array(["10", "2", "1"])[TERNARY], {"class_weights": [1, 3, 9]}),
    Case(
        CatBoostClassifier,
        LABELS,
        {"class_names": ["top", "low", "mid"], "class_weights": [1, 3, 9]},
    ),
    Case(CatBoostClassifier, LABELS, {"auto_class_weights": "Balanced"}),
    Case(CatBoostClassifier, TERNARY, {"classes_count": 3}),
    Case(CatBoostClassifier, LABELS, {"loss_function": "MultiClassOneVsAll"}, outputs=("label",)),
    Case(CatBoostClassifier, BINARY, {"loss_function": "CrossEntropy"}),
    Case(CatBoostClassifier, BINARY, {"target_border": 0.5}),
    Case(CatBoostClassifier, CHURN, {"cat_features": ["plan"]}, FRAME),
    Case(CatBoostClassifier, CHURN, {"cat_features": ["plan"]}, POLARS_CODES),
    Case(CatBoostRegressor, Y, X=NUMERIC_FRAME, fit_params={"cat_features": [4]}),
    Case(CatBoostRegressor, Y, {"cat_features": ["plan"], "one_hot_max_size": 5}, FRAME),
    Case(CatBoostRegressor, Y, {"ignored_features": ["age"]}, NUMERIC_FRAME),
    Case(CatBoostRegressor, Y, {"monotone_constraints": {"age": -1}}, NUMERIC_FRAME),
    Case(CatBoostRegressor, Y, {"feature_weights": {"age": 0.1}}, NUMERIC_FRAME),
    Case(CatBoostRegressor, Y, {"loss_function": "Quantile:alpha=0.9"}),
    Case(CatBoostRegressor, Y, {"learning_rate": None}),
    Case(CatBoostRegressor, POSITIVE, {"objective": "Poisson"}),
    Case(CatBoostRegressor, np.column_stack([Y, POSITIVE]), {"loss_function": "MultiRMSE"}),
    Case(ThresholdCatBoost, CHURN),
    Case(ThresholdCatBoost, CHURN, REVERSED_NAMES | {"scale_pos_weight": 10}),
    Case(SmoothedCatBoost, CHURN, REVERSED_NAMES, outputs=ALL_OUTPUTS),
    Case(LogTargetCatBoost, POSITIVE, {"cat_features": ["plan"]}, FRAME),
]


def take_rows(X, rows):
    return X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows]


def predict_directly(case, iteration_count, output):
    """Return the library's own predictions, with the classes in sorted order."""
    estimator = case.build_estimator(n_estimators=iteration_count, random_state=SEED)
    weights = {} if case.weights is None else {"sample_weight": case.weights[TRAIN]}
    estimator.fit(take_rows(case.X, TRAIN), case.y[TRAIN], **weights, **case.fit_params)
    X_test = take_rows(case.X, TEST)
    if output == "value":
        return estimator.predict(X_test).reshape(len(TEST), -1)
    if output == "label":
        labels = estimator.predict(X_test).astype(case.y.dtype)
        return np.searchsorted(np.unique(case.y), labels).reshape(len(TEST), 1)
    if output == "margin" and hasattr(estimator, "decision_function"):
        return estimator.decision_function(X_test)[:, None]
    order = np.argsort(np.asarray(estimator.classes_).astype(case.y.dtype))
    probabilities = estimator.predict_proba(X_test)[:, order]
    return probabilities if output == "probability" else logit(probabilities[:, 1:])


@pytest.mark.parametrize("case", LIGHTGBM_CASES + XGBOOST_CASES + CATBOOST_CASES, ids=str)
def test_solver_and_refit_equal_a_direct_fit(case):
    sweep = {"n_estimators": ITERATION_COUNTS}
    estimator = case.build_estimator()
    for output in case.list_outputs():
        expected = [predict_directly(case, count, output) for count in ITERATION_COUNTS]
        batch = make_batch(case.X, case.y, output, SEED, weights=case.weights)
        for fast in (True, False):
            log = SolverLog()
            request = make_request(estimator, batch, output, case.fit_params, sweep)
            actual = plan_sweep(request, batch, fast).predict(batch, log)[0]
            assert not log.failures
            np.testing.assert_allclose(
                actual, np.stack(expected, axis=1), atol=1e-5, err_msg=f"{output}, {fast=}"
            )
