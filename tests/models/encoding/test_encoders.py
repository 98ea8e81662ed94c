"""Encoding of numbers, categories, free text, dates and pandas' extension types."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import f_regression
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from xgboost import XGBRegressor

from biasvar.models.encoding.encoders import Encoder
from biasvar.models.encoding.text import MAX_WORDS
from biasvar.models.preprocessing import add_preprocessing
from biasvar.models.spec import make_model_spec
from tests.models.support import ROW_COUNT, TEST, X, Y, fit_predict_once
from tests.optional_catboost import CatBoostRegressor

RNG = np.random.default_rng(3)
FILLER = [first + second + "ing" for first in "bcdfghklmnprstw" for second in "abcdefghijklmnop"]
LIKED = RNG.random(ROW_COUNT) < 0.5
REVIEWS = pd.Series(
    [" ".join([*RNG.choice(FILLER, 9), "Superb!" if liked else "awful."]) for liked in LIKED]
)


def test_selected_words_are_those_most_correlated_with_the_target():
    train, test = REVIEWS[:90], pd.concat([REVIEWS[90:], pd.Series([None, "unseen"], dtype="str")])
    vectorizer = CountVectorizer(binary=True, min_df=2).fit(train)
    f_scores = f_regression(vectorizer.transform(train).toarray(), Y[:90])[0]
    top_words = np.sort(np.argsort(-f_scores)[:MAX_WORDS])
    expected = vectorizer.transform(test.fillna("")).toarray()[:, top_words]
    actual = Encoder().fit(train.to_frame(), Y[:90]).transform(test.to_frame())
    assert len(f_scores) > MAX_WORDS
    np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("y", [None, np.where(LIKED, "yes", "no")])
def test_words_are_selected_for_classes_and_without_a_target(y):
    indicators = Encoder().fit_transform(REVIEWS.to_frame(), y)
    assert (indicators == LIKED[:, None]).all(axis=0).any()


def test_dates_durations_and_object_numbers_become_numeric():
    days = pd.Series(pd.to_datetime(["1970-01-02", None, "1971-01-01"]))
    columns = [
        days,
        days.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
        days.dt.date,
        days.dt.to_period("D"),
        days - pd.Timestamp("1970-01-01"),
        pd.Series([1, None, 365.0], dtype=object),
        pd.Series([1, None, 365], dtype="Int64"),
    ]
    for column in columns:
        assert Encoder().fit_transform(column.to_frame()).tolist() == [[1, 0], [183, 1], [365, 0]]


@pytest.mark.parametrize("labels", [[3, 7], [0.5, 2.0], [False, True], pd.interval_range(0, 2)])
def test_categories_of_any_type_get_a_column_each(labels):
    frame = pd.DataFrame({"kind": pd.Categorical.from_codes([0, 1, -1, 1], labels)})
    encoder = Encoder().fit(frame)
    indicators = encoder.transform(frame)
    assert sorted(indicators.T.tolist()) == [[0, 0, 1, 0], [0, 1, 0, 1], [1, 0, 0, 0]]
    np.testing.assert_array_equal(encoder.transform(frame[:2]), indicators[:2])


@pytest.mark.parametrize(
    "estimator",
    [
        LGBMRegressor(min_child_samples=3, n_estimators=30, learning_rate=0.3),
        XGBRegressor(n_estimators=20, max_depth=3),
        CatBoostRegressor(40, depth=3, learning_rate=0.3, cat_features=["shop"]),
        HistGradientBoostingRegressor(max_iter=20, min_samples_leaf=3, learning_rate=0.3),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_booster_gets_native_categories_with_encoded_text_and_dates(estimator):
    shops, days = np.arange(ROW_COUNT) % 3, RNG.integers(100, size=ROW_COUNT)
    frame = pd.DataFrame({"review": REVIEWS, "shop": np.array(["a", "b", None])[shops]})
    frame["shop"] = frame["shop"].astype("category")
    frame["day"] = pd.to_datetime(days, unit="D")
    y = 4.0 * LIKED + 4 * (shops == 1) + 4 * (days > 50)
    model = add_preprocessing(make_model_spec(estimator), frame, "auto").estimator
    assert (
        np.mean((fit_predict_once(model, frame, y) - y[TEST]) ** 2) < 2
    )  # each feature has variance 4
    assert model[0].fit_transform(frame, y)["shop"].nunique() == 2


def test_auto_adds_no_encoder_for_native_pairwise_or_sparse_features():
    labels = pd.DataFrame({"shop": ["a", "b"] * 9})
    for estimator, features in [
        (LGBMRegressor(), labels),
        (KernelRidge(kernel="precomputed"), X @ X.T),
        (Ridge(), CountVectorizer().fit_transform(REVIEWS)),
    ]:
        model = make_model_spec(estimator)
        assert add_preprocessing(model, features, "auto") is model
