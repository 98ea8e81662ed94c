"""The containers, dtypes and estimators that the public functions accept."""

import pickle

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

import biasvar as bv


def compute_terms(estimator, X, y, **options):
    return bv.decompose(estimator, X, y, **{"replicates": 4, "n_jobs": 1} | options).table


def make_preprocessor():
    return make_column_transformer((OneHotEncoder(), ["town"]), (StandardScaler(), ["area"]))


@pytest.mark.parametrize("fast", [True, False])
def test_container_type_and_index_do_not_affect_results(arrays, fast):
    X, y = arrays
    reversed_index, duplicate_index = np.arange(80)[::-1], ["a"] * 80
    expected = compute_terms(Ridge(), X, y, fast=fast)
    for arguments in [
        (pd.DataFrame(X, index=reversed_index), pd.Series(y)),
        (pd.DataFrame(X), pd.Series(y, index=reversed_index)),
        (pd.DataFrame(X, index=duplicate_index), pd.DataFrame({"y": y}, index=reversed_index)),
        (pd.DataFrame(X).convert_dtypes(), pd.Series(y).convert_dtypes()),
        (X.tolist(), y.tolist()),
        (np.asfortranarray(X), y[:, None]),
    ]:
        pd.testing.assert_frame_equal(compute_terms(Ridge(), *arguments, fast=fast), expected)


def test_single_feature_may_be_one_dimensional(arrays):
    X, y = arrays
    for flat in (X[:, 3], pd.Series(X[:, 3], name="x")):
        pd.testing.assert_frame_equal(
            compute_terms(Ridge(), flat, y), compute_terms(Ridge(), X[:, 3:4], y)
        )


@pytest.mark.parametrize("sparse_type", [sparse.csr_matrix, sparse.csc_array, sparse.coo_matrix])
def test_sparse_features_match_dense_features(arrays, sparse_type):
    X, y = arrays
    model = KNeighborsRegressor()
    pd.testing.assert_frame_equal(
        compute_terms(model, sparse_type(X), y), compute_terms(model, X, y)
    )
    pd.testing.assert_frame_equal(
        compute_terms(model, sparse_type(X[:60]), y[:60], test=(X[60:], y[60:])),
        compute_terms(model, X[:60], y[:60], test=(sparse_type(X[60:]), y[60:])),
    )


@pytest.mark.parametrize("has_test_set", [False, True])
def test_estimator_receives_column_names_and_dtypes(homes, has_test_set):
    X, y = homes
    received = []
    spy = FunctionTransformer(lambda frame: received.append(frame.dtypes) or frame)
    test = (X.iloc[:9, ::-1], y[:9] + 0.01) if has_test_set else None
    result = compute_terms(
        make_pipeline(spy, make_preprocessor(), LinearRegression()), X, y, test=test
    )
    assert received and all(dtypes.equals(X.dtypes) for dtypes in received)
    assert result["error"][0] < 3


def test_external_test_set_keeps_category_order(homes):
    X, y = homes
    X["town"] = X["town"].cat.reorder_categories(["Rye", "Ayr", "Ely"], ordered=True)
    received = []
    spy = FunctionTransformer(lambda frame: received.append(frame["town"].dtype) or frame)
    test = X[:9].astype({"town": str}), y[:9] + 0.01
    compute_terms(make_pipeline(spy, make_preprocessor(), LinearRegression()), X, y, test=test)
    assert set(received) == {X["town"].dtype}


def test_nested_parameters_and_pipeline_steps_can_be_swept(homes):
    model = Pipeline([("columns", make_preprocessor()), ("last", Ridge())])
    sweep = {"last__alpha": [0.01, 100], "columns__standardscaler__with_std": [True, False]}
    swept = compute_terms(model, *homes, sweep=sweep)
    expected = compute_terms(make_pipeline(make_preprocessor(), Ridge(100)), *homes)
    assert list(swept.columns[:2]) == list(sweep) and swept["error"].nunique() == 4
    assert swept["error"][2] == pytest.approx(expected["error"][0])
    steps = compute_terms(model, *homes, sweep={"last": [Ridge(100), KNeighborsRegressor()]})
    assert steps["last"].tolist() == ["Ridge(alpha=100)", "KNeighborsRegressor()"]
    assert steps["error"][0] == pytest.approx(expected["error"][0])


def test_text_and_missing_values_reach_the_pipeline(homes, arrays):
    notes = homes[0]["note"]
    text_model = make_pipeline(CountVectorizer(), LinearRegression())
    for text in (notes, notes.tolist()):
        assert compute_terms(text_model, text, notes == "sea view")["error"][0] < 1e-6
    X, y = arrays
    X[::7, 2] = np.nan
    assert compute_terms(make_pipeline(SimpleImputer(), Ridge()), X, y)["error"][0] < y.var()


@pytest.mark.parametrize("estimator_class", [LGBMRegressor, LGBMClassifier])
def test_lightgbm_accepts_categoricals_and_extra_keywords(homes, estimator_class):
    X, y = homes
    target = y if estimator_class is LGBMRegressor else np.where(y > y.median(), "dear", "cheap")
    model = estimator_class(n_estimators=20, min_child_samples=3, verbose=-1, n_jobs=1)
    result = compute_terms(
        model, X.drop(columns="note"), target, sweep={"min_gain_to_split": [0, 1e12]}
    )
    assert result["error"][0] < result["error"][1] / 2


@pytest.mark.parametrize("fast", [True, False])
@pytest.mark.parametrize("function", [bv.decompose, bv.select])
def test_arguments_and_global_rng_are_not_modified(arrays, function, fast):
    model = make_pipeline(StandardScaler(copy=False), Ridge(copy_X=False, random_state=5))
    step = Ridge(copy_X=False)
    arguments = model, step, *arrays
    snapshot, global_rng_state = pickle.dumps(arguments), np.random.get_state()[1].copy()
    for sweep in ({"ridge__alpha": [1, 2]}, {"ridge": [step]}):
        function(model, *arrays, sweep=sweep, replicates=3, fast=fast, n_jobs=1)
    assert pickle.dumps(arguments) == snapshot
    assert arrays[0].flags.writeable
    np.testing.assert_array_equal(np.random.get_state()[1], global_rng_state)


def test_function_annotations_may_name_unimported_types():
    def predict_mean(X_train: Tensor, y_train: Tensor, X_test: Tensor, seed: int) -> Tensor:  # noqa: F821
        return np.full(len(X_test), y_train.mean())

    X, y = np.arange(120.0)[:, None] % 7, np.random.default_rng(0).normal(size=120)
    actual = bv.decompose(bv.FunctionModel(predict_mean), X, y).table
    expected = bv.decompose(DummyRegressor(), X, y).table
    np.testing.assert_allclose(actual["error"], expected["error"])
