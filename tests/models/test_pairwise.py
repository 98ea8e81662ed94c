"""Precomputed kernels and distances give what the estimator would have computed."""

import pandas as pd
import pytest
from sklearn.decomposition import KernelPCA
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.metrics import pairwise_distances
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import biasvar as bv
from tests.models.support import LABELS, X, Y, fit_predict_once

GRAM, DISTANCES = X @ X.T, pairwise_distances(X)
CASES = [
    (lambda kernel: SVC(kernel=kernel), "linear", GRAM, LABELS),
    (lambda kernel: GridSearchCV(SVC(kernel=kernel), {"C": [1]}, cv=2), "linear", GRAM, LABELS),
    (lambda kernel: KernelRidge(kernel=kernel), "linear", pd.DataFrame(GRAM), Y),
    (lambda metric: KNeighborsRegressor(metric=metric), "euclidean", DISTANCES, Y),
    (lambda kernel: make_pipeline(KernelPCA(3, kernel=kernel), Ridge()), "linear", GRAM, Y),
]


def compute_terms(estimator, X, y, **options):
    return bv.decompose(estimator, X, y, replicates=3, n_jobs=1, fast=False, **options).table


@pytest.mark.parametrize(("make_estimator", "name", "matrix", "y"), CASES)
def test_precomputed_matrix_is_indexed_on_both_axes(make_estimator, name, matrix, y):
    pd.testing.assert_frame_equal(
        compute_terms(make_estimator("precomputed"), matrix, y),
        compute_terms(make_estimator(name), X, y),
    )


def test_external_test_set_has_a_column_for_each_training_row():
    actual = compute_terms(
        SVC(kernel="precomputed"), GRAM[:90, :90], LABELS[:90], test=(GRAM[90:, :90], LABELS[90:])
    )
    expected = compute_terms(SVC(kernel="linear"), X[:90], LABELS[:90], test=(X[90:], LABELS[90:]))
    pd.testing.assert_frame_equal(actual, expected)


def test_non_square_matrix_raises():
    with pytest.raises(bv.InputError, match="X must be square"):
        fit_predict_once(KernelRidge(kernel="precomputed"))
