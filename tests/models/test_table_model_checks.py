"""scikit-learn's estimator checks, on each configuration that `study.best` returns."""

from copy import copy

import numpy as np
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import Pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from biasvar.models.encoding.encoders import Encoder
from biasvar.models.table_model import TableModel

pytestmark = pytest.mark.filterwarnings("ignore")


# A study binds `kinds` or `columns` to its own table, and the checks bring tables of many widths.
class WithKinds(TableModel):
    def _fit_features(self, X, rows):
        column_count = X.shape[1] if len(X.shape) == 2 else 1
        names = getattr(
            X,
            "columns",
            ["x"] if column_count == 1 else [f"x{index}" for index in range(column_count)],
        )
        bound = copy(self).set_params(kinds=dict.fromkeys(map(str, names), "number"))
        return TableModel._fit_features(bound, X, rows)


class WithColumns(TableModel):
    def _select_columns(self, X):
        names = getattr(X, "columns", range(np.prod(X.shape[1:], dtype=int)))
        return TableModel._select_columns(copy(self).set_params(columns=list(names)), X)


def add_encoder(estimator, **options):
    return Pipeline([("prepare", Encoder(**options)), ("model", estimator)])


BOOSTING = {"n_estimators": 20, "min_child_samples": 2, "verbose": -1}
KINDS = {"x0": "number"}
CONFIGURATIONS = [
    # The user's models, on an array with weights or from another library.
    TableModel(Ridge(), weights="weights"),
    TableModel(LogisticRegression(), classifies=True, weights="weights"),
    TableModel(LGBMRegressor(**BOOSTING)),
    # The user's models, on a DataFrame that needs encoding.
    WithColumns(add_encoder(Ridge())),
    WithColumns(add_encoder(LogisticRegression()), classifies=True),
    # The default models.
    WithKinds(add_encoder(Ridge(), standardize=True), kinds=KINDS),
    WithKinds(LGBMClassifier(**BOOSTING), classifies=True, kinds=KINDS),
]


def list_expected_failures(model):
    failures = {}
    if isinstance(model, WithKinds | WithColumns):
        failures["check_fit1d"] = "As in compare, a Series or a flat array is one column."
    reason = None
    if isinstance(model.estimator, LGBMClassifier | LGBMRegressor):
        reason = "LightGBM's bins and min_child_samples count rows, not weights."
    elif isinstance(model.estimator, Pipeline) and model.estimator[0].standardize:
        reason = "As in the study, the encoder standardizes without weights."
    if reason:
        failures["check_sample_weight_equivalence_on_dense_data"] = reason
        failures["check_sample_weight_equivalence_on_sparse_data"] = reason
    return failures


@parametrize_with_checks(
    CONFIGURATIONS, expected_failed_checks=list_expected_failures, xfail_strict=True
)
def test_estimator_checks(estimator, check):
    check(estimator)
