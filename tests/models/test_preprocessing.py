"""The default encoder against scikit-learn, and the modes of `add_preprocessing`."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from biasvar.models.encoding.encoders import MAX_CATEGORIES, Encoder
from biasvar.models.preprocessing import add_preprocessing
from biasvar.models.spec import make_model_spec


def make_frame(seed, row_count, towns):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {"a": rng.normal(5, 3, row_count), "town": rng.choice(towns, row_count), "same": 0.1}
    )
    X["b"] = rng.exponential(size=row_count)
    X.loc[rng.random(row_count) < 0.3, "b"] = np.nan
    X.loc[rng.random(row_count) < 0.2, "town"] = np.nan
    return X


@pytest.mark.parametrize("seed", range(3))
def test_encoder_equals_imputer_scaler_and_one_hot_encoder(seed):
    train, test = make_frame(seed, 40, ["x", "y"]), make_frame(seed + 9, 25, ["x", "y", "unseen"])
    test.loc[0, ["a", "same"]] = np.nan, 2.0
    numeric_columns = ["a", "same", "b"]
    reference = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), numeric_columns),
        (MissingIndicator(error_on_new=False), numeric_columns),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), ["town"]),
    )
    filled = [X.fillna({"town": "missing"}) for X in (train, test)]
    expected = reference.fit(filled[0]).transform(filled[1])
    actual = Encoder(standardize=True).fit(train).transform(test)
    np.testing.assert_allclose(actual, expected, atol=1e-12)


def test_only_the_most_frequent_categories_get_columns():
    X = pd.DataFrame({"word": [f"w{i}" for i in range(100)] + ["zebra"] * 5})
    encoded = Encoder().fit_transform(X)
    assert encoded.shape[1] == MAX_CATEGORIES
    assert encoded[:, -1].sum() == 5


def test_empty_training_column_is_imputed_with_zero():
    train, test = pd.DataFrame({"a": [np.nan] * 3}), pd.DataFrame({"a": [2.0, np.nan]})
    assert Encoder(standardize=True).fit(train).transform(test).tolist() == [[2, 0], [0, 1]]


def test_auto_imputes_only_for_estimators_that_reject_missing_values():
    X = make_frame(0, 40, ["x", "y"])
    ridge, booster = make_model_spec(Ridge()), make_model_spec(HistGradientBoostingRegressor())
    assert add_preprocessing(ridge, X[["a"]], "auto") is ridge
    assert add_preprocessing(booster, X[["b"]], "auto") is booster
    assert add_preprocessing(ridge, X, "none") is ridge
    assert np.isfinite(add_preprocessing(ridge, X, "auto").estimator[0].fit_transform(X)).all()
    assert np.isnan(add_preprocessing(booster, X, "auto").estimator[0].fit_transform(X)).any()
    assert np.isfinite(add_preprocessing(booster, X, "encode").estimator[0].fit_transform(X)).all()
