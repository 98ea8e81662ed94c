"""The boosting libraries' options, which the contract test cannot discover from constraints."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from xgboost import XGBClassifier, XGBRegressor

from biasvar.datasets.batch import IndexedDataset
from tests.optional_catboost import CatBoostClassifier, CatBoostRegressor
from tests.sweeps.cases import (
    assert_matches_refitting,
    get_output,
    make_batch,
    make_dataset,
    make_plan,
)

pytestmark = pytest.mark.filterwarnings("ignore")

SMALL_LEAVES = {"min_child_samples": 3}
FIXED_RATE = {"learning_rate": 0.2, "depth": 2}


def assert_stages_match(estimator, dataset, output, iteration_counts=(2, 7, 1, 12)):
    """Compare with refitting, and return the solvers that were used."""
    batch, sweep = make_batch(dataset, replace=True), {"n_estimators": iteration_counts}
    return assert_matches_refitting(estimator, sweep, output, batch, rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize(
    ("estimator", "target_case"),
    [
        (LGBMRegressor(objective="poisson", **SMALL_LEAVES), "one output"),
        (LGBMRegressor(objective="quantile", alpha=0.7, **SMALL_LEAVES), "one output"),
        (LGBMRegressor(boosting_type="goss", learning_rate=0.5, **SMALL_LEAVES), "one output"),
        (LGBMRegressor(linear_tree=True, extra_trees=True, **SMALL_LEAVES), "one output"),
        # About half of these iterations find no split.
        (LGBMRegressor(subsample=0.5, subsample_freq=1, min_child_samples=10), "one output"),
        (LGBMRegressor(min_child_samples=100), "one output"),
        (LGBMClassifier(objective="multiclass", **SMALL_LEAVES), "margins"),
        (
            LGBMClassifier(class_weight="balanced", colsample_bytree=0.5, **SMALL_LEAVES),
            "probabilities",
        ),
        (XGBRegressor(objective="count:poisson", subsample=0.5), "one output"),
        (XGBRegressor(num_parallel_tree=2, colsample_bynode=0.5), "two outputs"),
        (XGBRegressor(objective="reg:absoluteerror", tree_method="approx"), "one output"),
        (XGBClassifier(objective="multi:softprob"), "margins"),
        (CatBoostRegressor(loss_function="Poisson", **FIXED_RATE), "one output"),
        (CatBoostRegressor(boosting_type="Ordered", rsm=0.5, **FIXED_RATE), "one output"),
        (CatBoostClassifier(auto_class_weights="Balanced", **FIXED_RATE), "probabilities"),
    ],
)
def test_supported_options_match_refitting(estimator, target_case):
    dataset, library = make_dataset("plain", target_case), type(estimator).__module__.split(".")[0]
    assert assert_stages_match(estimator, dataset, get_output(target_case)) == [library]


@pytest.mark.parametrize(
    "estimator",
    [
        LGBMRegressor(min_data_per_group=2, cat_smooth=1, **SMALL_LEAVES),
        XGBRegressor(),
        CatBoostRegressor(**FIXED_RATE),
    ],
)
def test_string_columns_match_refitting(estimator):
    numeric = make_dataset("plain", "one output")
    towns = np.array(list("pqrstu"))[(numeric.X[:, 0] * 2).astype(int) % 6].astype(object)
    towns[::7] = None
    frame = pd.DataFrame(numeric.X[:, 1:]).assign(town=towns).rename(columns=str)
    assert "general" not in assert_stages_match(
        estimator, IndexedDataset(frame, numeric.y), "value"
    )


def test_catboost_matches_refitting_across_its_change_of_defaults():
    estimator, dataset = CatBoostClassifier(**FIXED_RATE), make_dataset("plain", "margins")
    assert assert_stages_match(estimator, dataset, "margin", [5, 199, 200, 210]) == ["catboost"]


@pytest.mark.parametrize(
    "estimator",
    [
        LGBMRegressor(boosting_type="dart", **SMALL_LEAVES),
        LGBMRegressor(boosting="dart", **SMALL_LEAVES),
        LGBMRegressor(num_iterations=5, **SMALL_LEAVES),
        LGBMRegressor(reg_sqrt=True, **SMALL_LEAVES),
        LGBMRegressor(early_stopping_round=2, **SMALL_LEAVES),
        XGBRegressor(booster="gblinear"),
        XGBRegressor(early_stopping_rounds=2),
        CatBoostRegressor(depth=2),
        CatBoostRegressor(model_shrink_rate=0.1, **FIXED_RATE),
        CatBoostRegressor(early_stopping_rounds=2, **FIXED_RATE),
    ],
)
def test_run_that_is_not_a_prefix_of_a_longer_one_is_refitted(estimator):
    batch = make_batch(make_dataset("plain", "one output"))
    plan = make_plan(estimator, {"n_estimators": [2, 7]}, "value", batch)
    assert plan.solver_names == ["general"]
