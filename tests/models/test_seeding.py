"""Each source of randomness follows the fit's seed, and nothing else."""

import random

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestRegressor, VotingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LassoCV, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, RepeatedKFold, ShuffleSplit
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.random_projection import GaussianRandomProjection
from sklearn.tree import ExtraTreeRegressor
from xgboost import XGBRegressor

import biasvar as bv
from tests.models.support import TEST, TRAIN, X, Y, fit_once, fit_predict_once
from tests.optional_catboost import CatBoostRegressor


class RandomConstantRegressor(RegressorMixin, BaseEstimator):
    def __init__(self, init_seed=1, rng=False):
        self.init_seed, self.rng = init_seed, rng

    def fit(self, X, y):
        seeded_value = np.random.default_rng(self.init_seed).random()
        self.level_ = self.rng.random() if self.rng else seeded_value
        return self

    def predict(self, X):
        return np.full(len(X), self.level_)


def make_bagged_booster(**seeds):
    return LGBMRegressor(
        n_estimators=5, min_child_samples=3, subsample=0.5, subsample_freq=1, **seeds
    )


def add_global_noise(X):
    return X + np.random.normal(size=X.shape) + random.random()


RANDOM_ESTIMATORS = {
    **{
        name: make_bagged_booster(**{name: 3})
        for name in ("seed", "random_seed", "bagging_fraction_seed")
    },
    "columns": LGBMRegressor(n_estimators=9, colsample_bytree=0.5, feature_fraction_seed=3),
    "xgboost": XGBRegressor(n_estimators=3, subsample=0.5, seed=3),
    "catboost": CatBoostRegressor(iterations=3, depth=2),
    "catboost's seed": CatBoostRegressor(iterations=3, depth=2, random_seed=3),
    "nested booster": VotingRegressor(
        [("a", make_pipeline(StandardScaler(), make_bagged_booster(seed=3)))]
    ),
    "shuffled folds": LassoCV(alphas=30, cv=KFold(3, shuffle=True)),
    "seeded splits": LassoCV(alphas=30, cv=ShuffleSplit(2, random_state=0)),
    "nested splits": make_pipeline(
        StandardScaler(), LassoCV(alphas=30, cv=RepeatedKFold(n_splits=2, n_repeats=1))
    ),
    "in a grid": GridSearchCV(
        Pipeline([("last", Ridge())]), {"last": [ExtraTreeRegressor(random_state=0)]}, cv=2
    ),
    "another name": RandomConstantRegressor(),
    "a generator": RandomConstantRegressor(rng=np.random.default_rng(0)),
    "global generators": make_pipeline(FunctionTransformer(add_global_noise), Ridge()),
}


@pytest.mark.parametrize("estimator", RANDOM_ESTIMATORS.values(), ids=RANDOM_ESTIMATORS)
def test_predictions_depend_only_on_the_seed(estimator):
    global_states = random.getstate(), np.random.get_state()[1].tolist()
    first, repeated, *others = (
        fit_predict_once(estimator, seed=seed) for seed in (1, 1, 20, 30, 40)
    )
    np.testing.assert_array_equal(first, repeated)
    assert any((first != other).any() for other in others)
    assert global_states == (random.getstate(), np.random.get_state()[1].tolist())


def test_nested_parameters_get_consecutive_seeds():
    def make_model(projection_seed=None, forest_seed=None):
        forest = RandomForestRegressor(3, random_state=forest_seed)
        search = GridSearchCV(forest, {"max_depth": [2]}, cv=KFold(2))
        return make_pipeline(GaussianRandomProjection(2, random_state=projection_seed), search)

    expected = make_model(7, 8).fit(X[TRAIN], Y[TRAIN]).predict(X[TEST])
    np.testing.assert_array_equal(fit_predict_once(make_model(), seed=7), expected)


def test_shuffling_splitter_gives_equal_results_with_and_without_solvers():
    pipeline = make_pipeline(GaussianRandomProjection(3), RANDOM_ESTIMATORS["shuffled folds"])
    tables = [
        bv.decompose(pipeline, X, Y, replicates=2, n_jobs=1, fast=fast).table
        for fast in (True, False)
    ]
    pd.testing.assert_frame_equal(*tables)


def test_each_library_gets_one_thread():
    lightgbm_booster = fit_once(LGBMRegressor(n_estimators=1, num_threads=8)).booster_
    assert lightgbm_booster.params["num_threads"] == 1
    xgboost_booster = fit_once(XGBRegressor(n_estimators=1, nthread=8)).model_.get_booster()
    assert '"nthread":"1"' in xgboost_booster.save_config()
    assert fit_once(CatBoostRegressor(iterations=1)).model_.get_params()["thread_count"] == 1


@pytest.mark.parametrize(
    ("estimator", "name"),
    [
        (Ridge(), "random_state"),
        (make_pipeline(Ridge()), "ridge__random_state"),
        (LGBMRegressor(), "bagging_seed"),
        (CatBoostRegressor(), "random_seed"),
    ],
)
def test_a_seed_cannot_be_swept(estimator, name):
    with pytest.raises(bv.InputError, match=f"{name} cannot be swept. Every fit gets a new seed"):
        bv.decompose(estimator, X, Y, sweep={name: [1, 2]})


def test_frozen_predictor_raises_and_frozen_transformer_is_allowed():
    frozen = FrozenEstimator(Ridge().fit(X, Y))
    calibrated = CalibratedClassifierCV(FrozenEstimator(LogisticRegression().fit(X, Y > 0)))
    for estimator, sweep in [
        (frozen, None),
        (make_pipeline(StandardScaler(), frozen), None),
        (calibrated, None),
        (make_pipeline(Ridge()), {"ridge": [Ridge(), frozen]}),
    ]:
        with pytest.raises(bv.InputError, match="FrozenEstimator, which no training set"):
            bv.decompose(estimator, X, Y, sweep=sweep)
    step = GaussianRandomProjection(2, random_state=0).fit(X)
    expected = Ridge().fit(step.transform(X[TRAIN]), Y[TRAIN]).predict(step.transform(X[TEST]))
    np.testing.assert_allclose(
        fit_predict_once(make_pipeline(FrozenEstimator(step), Ridge())), expected
    )
