"""The best estimator is the model that was measured, and takes the raw table."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.model_selection import cross_val_score
from xgboost import XGBClassifier

import biasvar as bv
from biasvar.models.table_model import TableModel
from tests.optional_catboost import CatBoostRegressor


def find_best_estimator(X, y, model, **options):
    defaults = {"replicates": 3, "challenger": False, "n_jobs": 1}
    return bv.compare(X, y, models={"m": model}, **defaults, **options).best


def test_estimator_without_preprocessing_is_returned_unwrapped(homes):
    best = find_best_estimator(homes[0][["size"]], homes[1], (Ridge(), {"alpha": [1.0, 1e9]}))
    assert type(best) is Ridge and best.alpha == 1


def test_columns_are_matched_by_name(homes):
    X, y = homes[0][["size", "garden", "town"]], homes[1]
    model = find_best_estimator(X, y, Ridge()).fit(X, y)
    reordered = X[["town", "garden", "size"]].assign(extra=1)
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(model)).predict(reordered), model.predict(X)
    )
    with pytest.raises(bv.InputError, match="lacks the column 'size'"):
        model.predict(X.drop(columns="size"))


def test_an_exposure_is_kept(homes):
    rng, X = np.random.default_rng(0), homes[0][["size"]] / 100
    years = rng.uniform(0.5, 4, len(X))
    counts = rng.poisson(years * X["size"])
    rate = PoissonRegressor().fit(X, counts / years, sample_weight=years).predict(X)
    best = find_best_estimator(X.assign(years=years), counts, PoissonRegressor(), exposure="years")
    np.testing.assert_allclose(best.fit(X.assign(years=years), counts).predict(X), rate)
    np.testing.assert_allclose(best.fit(X, counts, exposure=years).predict(X), rate)
    with pytest.raises(bv.InputError, match="pass exposure"):
        best.fit(X, counts)


def test_the_boosting_libraries_keep_their_labels_and_categories(homes):
    X, price = homes[0][["size", "town"]], homes[1]
    labels = np.where(price > price.median(), "expensive", "cheap")
    best = find_best_estimator(X, labels, XGBClassifier(n_estimators=5))
    assert cross_val_score(best, X, labels, cv=3, scoring="roc_auc").mean() > 0.9
    assert set(best.fit(X, labels).predict(X)) == {"expensive", "cheap"}
    catboost_model = find_best_estimator(
        X, price, CatBoostRegressor(iterations=10, cat_features=["town"])
    )
    assert clone(catboost_model).fit(X, price).score(X, price) > 0.5


def test_formatted_target_is_parsed(homes):
    X, y = homes
    formatted_y = y.map("${:.2f}".format).mask(y.index < 3)
    model = TableModel(Ridge(), kinds={"size": "number"}).fit(X, formatted_y)
    np.testing.assert_allclose(
        model.predict(X), Ridge().fit(X[["size"]][3:], y[3:]).predict(X[["size"]])
    )


def test_models_with_different_losses_or_an_invalid_goal_raise(homes):
    X, y = homes[0][["size"]], (homes[1] > 400).astype(int)
    with pytest.raises(bv.InputError, match="cannot be ranked"):
        bv.compare(X, y, models={"ridge": Ridge(), "logistic": LogisticRegression()})
    with pytest.raises(bv.InputError, match=r"for 5%, give 0\.05"):
        bv.compare(X, y, models={"logistic": LogisticRegression()}, goal=5)


def test_selection_does_not_prefer_a_constant_to_a_weak_signal():
    """With a rare class, a constant is within one standard error of the best, but has no skill."""
    skills = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(20_400, 2))
        probabilities = 1 / (1 + np.exp(3.8 - 1.3 * X[:, 0]))
        y = rng.random(400) < probabilities[:400]
        model = LogisticRegression(), {"alpha": [1000.0, 100.0, 10.0, 1.0]}
        best = find_best_estimator(X[:400], y, model, loss="brier")
        predicted = best.fit(X[:400], y).predict_proba(X[400:])[:, 1]
        skills.append(
            1 - np.mean((predicted - probabilities[400:]) ** 2) / probabilities[400:].var()
        )
    assert np.mean(skills) > 0.6


def test_multiindex_columns_are_accepted(homes):
    X, y = homes[0][["size", "garden"]].fillna(0), homes[1]
    X = X.set_axis(pd.MultiIndex.from_product([["area"], X.columns]), axis=1)
    best = find_best_estimator(X, y, Ridge(), by=("area", "size"))
    np.testing.assert_allclose(best.fit(X, y).predict(X), Ridge().fit(X, y).predict(X))
