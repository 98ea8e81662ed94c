"""Labels, categories and early stopping in LightGBM, XGBoost and CatBoost."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_selection import SelectFromModel
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier, XGBRegressor

import biasvar as bv
from biasvar.models.adapters.estimator import make_validation_mask
from biasvar.models.spec import make_model_spec
from tests.models.support import (
    GROUPS,
    LABELS,
    PRICES,
    TEST,
    TOWNS,
    TRAIN,
    WEIGHTS,
    X,
    Y,
    fit_once,
    fit_predict_once,
)
from tests.optional_catboost import CatBoostClassifier, CatBoostRegressor

SMALL_PARAMS = {"n_estimators": 8, "max_depth": 2, "learning_rate": 0.5}
LIGHTGBM_PARAMS = {"min_child_samples": 3, "min_data_per_group": 1, "cat_smooth": 0}
CLASSIFIERS = [LGBMClassifier, XGBClassifier, CatBoostClassifier]
REGRESSORS = [LGBMRegressor, XGBRegressor, CatBoostRegressor]


def make_booster(estimator_class, **params):
    defaults = (
        SMALL_PARAMS | LIGHTGBM_PARAMS if "LGBM" in estimator_class.__name__ else SMALL_PARAMS
    )
    return estimator_class(**defaults | params)


def make_reference_booster(estimator_class, **params):
    """Return a booster to fit directly, with the seed that `fit_predict_once` uses."""
    silent_params = {"LGB": {"verbose": -1}, "Cat": {"verbose": 0, "allow_writing_files": False}}
    return make_booster(
        estimator_class,
        random_state=7,
        **silent_params.get(estimator_class.__name__[:3], {}),
        **params,
    )


@pytest.fixture(autouse=True)
def assert_no_files_or_output(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    yield
    assert not list(tmp_path.iterdir())
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("estimator_class", CLASSIFIERS)
def test_any_label_type_matches_a_direct_fit(estimator_class):
    ternary, binary = np.unique(LABELS, return_inverse=True)[1], (Y > 0).astype(int)
    for codes, equivalent_targets in [
        (ternary, [LABELS, ternary + 1]),
        (binary, [Y > 0, 2 * binary - 1, binary / 2]),
    ]:
        reference = make_reference_booster(estimator_class).fit(
            X[TRAIN], codes[TRAIN], sample_weight=WEIGHTS[TRAIN]
        )
        for y in equivalent_targets:
            actual = fit_predict_once(
                make_booster(estimator_class), X, y, "probability", weights=WEIGHTS
            )
            np.testing.assert_allclose(actual, reference.predict_proba(X[TEST]))
        actual = fit_predict_once(make_booster(estimator_class), X, y, "label", weights=WEIGHTS)
        np.testing.assert_array_equal(actual, reference.predict(X[TEST]).ravel())


@pytest.mark.parametrize(
    "estimator",
    [
        *map(make_booster, CLASSIFIERS),
        make_booster(LGBMClassifier, objective="multiclass", num_class=3, class_weight={"mid": 2}),
        make_booster(LGBMClassifier, metric="multi_logloss"),
        make_booster(CatBoostClassifier, eval_metric="MultiClass"),
        make_booster(XGBClassifier, objective="multi:softmax", num_class=3),
        make_booster(XGBClassifier, eval_metric="mlogloss", early_stopping_rounds=2),
        make_booster(CatBoostClassifier, loss_function="MultiClass", class_weights=[1, 2, 3]),
        make_booster(CatBoostClassifier, class_weights={"low": 1, "mid": 2, "top": 3}),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_a_training_set_may_lack_classes(estimator):
    actual = fit_predict_once(
        estimator, X, LABELS, "probability", train=TRAIN[LABELS[TRAIN] != "mid"]
    )
    assert not actual[:, 1].any()
    assert actual[LABELS[TEST] == "top", 2].mean() > 0.2 + actual[LABELS[TEST] == "low", 2].mean()
    single_class = fit_predict_once(
        estimator, X, LABELS, "probability", train=TRAIN[LABELS[TRAIN] == "mid"]
    )
    assert (single_class == [0, 1, 0]).all()


@pytest.mark.parametrize("estimator_class", CLASSIFIERS)
def test_a_margin_is_the_log_odds(estimator_class):
    model, y = (
        make_pipeline(StandardScaler(), make_booster(estimator_class)),
        np.where(Y > 0, "yes", "no"),
    )
    no, yes = fit_predict_once(model, X, y, "probability").T
    np.testing.assert_allclose(fit_predict_once(model, X, y, "margin"), np.log(yes / no), atol=1e-4)
    assert make_model_spec(model).find_missing_method("margin") is None
    assert make_model_spec(Ridge()).find_missing_method("margin") == "decision_function"


@pytest.mark.parametrize("estimator_class", REGRESSORS)
@pytest.mark.parametrize("dtype", ["str", object, "category"])
def test_strings_and_categories_with_missing_values_are_native(estimator_class, dtype):
    actual = fit_predict_once(
        make_booster(estimator_class, n_estimators=40), TOWNS.astype({"town": dtype}), PRICES
    )
    assert np.mean((actual - PRICES[TEST]) ** 2) < 0.05 * PRICES.var()


def test_catboost_takes_named_categories_and_sweeps():
    frame = pd.DataFrame({"x": X[:, 0], "town": TOWNS["town"].fillna("?"), "code": GROUPS % 3})
    cat_features = ["town", "code"]
    expected = [
        CatBoostRegressor(5, depth=depth, random_seed=7, verbose=0, allow_writing_files=False)
        .fit(frame.iloc[TRAIN], PRICES[TRAIN], cat_features=cat_features)
        .predict(frame.iloc[TEST])
        for depth in (2, 4)
    ]
    model = CatBoostRegressor(5, cat_features=cat_features, verbose=100)
    for estimator, name in [(model, "depth"), (make_pipeline(model), "catboostregressor__depth")]:
        actual = fit_predict_once(estimator, frame, PRICES, sweep={name: [2, 4]})
        np.testing.assert_allclose(actual.T, expected)
    for columns in (np.array([1, 2]), frame.columns[1:]):
        actual = fit_predict_once(
            CatBoostRegressor(5, depth=2, cat_features=columns), frame, PRICES
        )
        np.testing.assert_allclose(actual, expected[0])
    with pytest.raises(bv.InputError, match="nearest valid choice is 'depth'"):
        make_model_spec(model, {"dept": [2]})


MANY_ITERATIONS = {"n_estimators": 300}


@pytest.mark.parametrize(
    ("estimator", "fit_params"),
    [
        (make_booster(LGBMRegressor, **MANY_ITERATIONS, early_stopping_rounds=3), None),
        (
            make_booster(LGBMRegressor, **MANY_ITERATIONS),
            {"callbacks": [lightgbm.early_stopping(3), lightgbm.log_evaluation()]},
        ),
        (make_booster(XGBRegressor, **MANY_ITERATIONS, early_stopping_rounds=3), None),
        (make_booster(CatBoostRegressor, **MANY_ITERATIONS, early_stopping_rounds=3), None),
        (
            make_booster(CatBoostRegressor, **MANY_ITERATIONS),
            {"early_stopping_rounds": 3, "verbose": 10},
        ),
    ],
    ids=["lightgbm", "callback", "xgboost", "catboost", "keyword"],
)
@pytest.mark.filterwarnings("error")
def test_early_stopping_holds_out_whole_groups(estimator, fit_params):
    """The target is random per group, so only a validation set that shares groups would improve."""
    group_values = np.random.default_rng(1).normal(size=(GROUPS.max() + 1, 3))[GROUPS]
    model = make_pipeline(StandardScaler(), estimator)

    def compute_training_error(**row_data):
        pipeline = fit_once(
            model, group_values[:, 1:], group_values[:, 0], fit_params=fit_params, **row_data
        )
        return np.mean((pipeline.predict(group_values[TRAIN, 1:]) - group_values[TRAIN, 0]) ** 2)

    assert compute_training_error(groups=GROUPS, weights=WEIGHTS) > 3 * compute_training_error(
        weights=WEIGHTS
    )


def test_early_stopping_keeps_repeated_rows_together():
    model, noise = make_booster(XGBRegressor, **MANY_ITERATIONS, early_stopping_rounds=3), X[:, 3]
    assert fit_once(model, X[:, :3], noise, train=np.tile(TRAIN, 4)).model_.best_iteration < 10


def test_early_stopping_equals_a_direct_fit_on_the_same_split():
    validation_mask = make_validation_mask(
        np.arange(len(TRAIN)), np.zeros(len(TRAIN), int), 0.3, seed=7
    )
    train, validation = TRAIN[~validation_mask], TRAIN[validation_mask]
    options = {**MANY_ITERATIONS, "early_stopping_rounds": 3}
    reference = make_reference_booster(XGBRegressor, **options)
    reference.fit(X[train], Y[train], eval_set=[(X[validation], Y[validation])], verbose=False)
    actual = fit_predict_once(
        make_booster(XGBRegressor, **options), fit_params={"validation_fraction": 0.3}
    )
    assert validation_mask.sum() == 27 and reference.best_iteration < 100
    np.testing.assert_allclose(actual, reference.predict(X[TEST]))


def test_a_validation_set_takes_whole_groups_and_never_a_whole_class():
    for seed in range(100):
        rng = np.random.default_rng(seed)
        groups, classes = rng.integers(20, size=60), rng.geometric(0.5, size=60)
        validation_mask = make_validation_mask(groups, classes, 0.2, seed)
        assert validation_mask.any() and not set(groups[validation_mask]) & set(
            groups[~validation_mask]
        )
        assert set(classes[~validation_mask]) == set(classes)


def test_booster_works_inside_meta_estimators():
    search = GridSearchCV(
        make_booster(XGBClassifier), {"max_depth": [1, 2]}, cv=2, error_score="raise"
    )
    model = make_pipeline(SelectFromModel(make_booster(CatBoostClassifier), threshold=0), search)
    for estimator in (model, CalibratedClassifierCV(make_booster(XGBClassifier), cv=2)):
        actual = fit_predict_once(estimator, X, np.where(Y > 0, "yes", "no"), "label")
        assert np.mean(actual == (Y[TEST] > 0)) > 0.7
