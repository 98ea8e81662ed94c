"""Error estimates and the one-standard-error rule, against scikit-learn."""

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.linear_model import LinearRegression, Ridge, RidgeCV
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import biasvar as bv
from biasvar.datasets.rng import make_rng
from biasvar.datasets.validation import check_table
from biasvar.decomposition.resampling.disjoint import DisjointScheme
from biasvar.evaluation.cross_validation import ValidationSpec

ALPHAS = [0.001, 0.1, 1.0, 3.0, 100.0]


def make_splits(method, X, y, **options):
    table = check_table(X, y, **{"classify": False} | options)
    return list(ValidationSpec(method).split_rows(DisjointScheme(table, 0), make_rng(0, method, 0)))


@pytest.mark.parametrize("alphas", [ALPHAS, ALPHAS[::-1]])
def test_kfold_and_one_standard_error_rule_match_grid_search(friedman_table, alphas):
    selection = bv.select(Ridge(), *friedman_table, sweep={"alpha": alphas})
    folds = make_splits("kfold", *friedman_table)
    search = GridSearchCV(Ridge(), {"alpha": alphas}, cv=folds, scoring="neg_mean_squared_error")
    scores = search.fit(*friedman_table).cv_results_
    error, se = -scores["mean_test_score"], scores["std_test_score"] / np.sqrt(10 - 1)
    np.testing.assert_allclose(selection.table[["error", "error_se"]].T, [error, se])
    equivalent_alphas = np.array(alphas)[error <= error.min() + se[error.argmin()]]
    assert selection.lowest == search.best_params_
    assert selection.chosen == {"alpha": equivalent_alphas.max()} != selection.lowest
    assert set(selection.table["n_train"]) == {180}


def test_jackknife_matches_ridge_cv(friedman_table):
    table = bv.select(Ridge(), *friedman_table, sweep={"alpha": ALPHAS}, method="jackknife").table
    losses = RidgeCV(ALPHAS, store_cv_results=True).fit(*friedman_table).cv_results_
    np.testing.assert_allclose(table["error"], losses.mean(axis=0))
    np.testing.assert_allclose(table["error_se"], losses.std(axis=0, ddof=1) / np.sqrt(200))


def test_jackknife_leaves_out_whole_groups(friedman_table):
    X, y = friedman_table
    groups = np.random.default_rng(0).integers(12, size=200)
    predictions = cross_val_predict(LinearRegression(), X, y, groups=groups, cv=LeaveOneGroupOut())
    table = bv.select(LinearRegression(), X, y, groups=groups, method="jackknife").table
    assert table["error"][0] == pytest.approx(np.mean((predictions - y) ** 2))


def test_bootstrap_scores_rows_out_of_bag(friedman_table):
    X, y = friedman_table
    losses = []
    for train, _ in make_splits("bootstrap", X, y):
        losses.append((LinearRegression().fit(X[train], y[train]).predict(X) - y) ** 2)
        losses[-1][train] = np.nan
    table = bv.select(LinearRegression(), X, y, method="bootstrap").table
    assert table["error"][0] == pytest.approx(np.nanmean(losses, axis=0).mean())


def test_classification_folds_are_stratified():
    X, y = load_iris(return_X_y=True)
    X = X + np.random.default_rng(0).normal(0, 0.3, X.shape)
    folds = make_splits("kfold", X, y, classify=True)
    assert all(np.bincount(y[test]).tolist() == [5, 5, 5] for _, test in folds)
    predictions = cross_val_predict(KNeighborsClassifier(), X, y, cv=folds)
    assert bv.select(KNeighborsClassifier(), X, y).table["error"][0] == np.mean(predictions != y)


def test_folds_keep_groups_whole(friedman_table):
    groups = np.arange(200) % 23
    for train, test in make_splits("kfold", *friedman_table, groups=groups):
        assert not set(groups[train]) & set(groups[test])


def test_n_neighbors_may_exceed_the_disjoint_training_size():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(2, 100))
    selection = bv.select(KNeighborsRegressor(), X, y, sweep={"n_neighbors": [1, 10, 60]})
    assert selection.chosen == {"n_neighbors": 60}
