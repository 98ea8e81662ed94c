"""Rows of weight 0 are dropped from the table."""

import numpy as np
import pandas as pd
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge

import biasvar as bv
from biasvar.errors import InputError

WEIGHTED_ROWS = np.arange(0, 300, 10)


@pytest.fixture(scope="module")
def weighted_table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 3)), columns=[*"abc"])
    return X, X["a"] + rng.normal(size=300), np.isin(np.arange(300), WEIGHTED_ROWS).astype(float)


@pytest.mark.parametrize("models", [None, {"ridge": Ridge()}], ids=["default", "user"])
def test_study_equals_that_of_the_rows_with_positive_weight(weighted_table, models):
    X, y, weights = weighted_table
    options = {"models": models, "challenger": False, "replicates": 4, "progress": False}
    study = bv.compare(X, y, sample_weight=weights, **options)
    expected = bv.compare(
        X.iloc[WEIGHTED_ROWS], y[WEIGHTED_ROWS], sample_weight=weights[WEIGHTED_ROWS], **options
    )
    assert study.answer.rows == 30
    assert study.answer.more_data == expected.answer.more_data
    pd.testing.assert_frame_equal(study.table, expected.table)


def test_points_and_segments_use_the_original_row_indices(weighted_table):
    X, y, weights = weighted_table
    result = bv.decompose(Ridge(), X.assign(w=weights), y, sample_weight="w", groups=range(300))
    np.testing.assert_array_equal(result.pointwise["point"], WEIGHTED_ROWS)
    np.testing.assert_array_equal(result.pointwise["observed"], y[WEIGHTED_ROWS])
    assert result.by(np.where(weights > 0, "weighted", "other"))["segment"].tolist() == ["weighted"]
    assert bv.forecast(Ridge(), X, y, sample_weight=weights).table["rows"][0] == 30


def test_precomputed_kernel_drops_the_matching_columns(weighted_table):
    X, y, weights = weighted_table
    options = {"sample_weight": weights, "replicates": 5}
    linear = bv.decompose(KernelRidge(kernel="linear"), X, y, **options)
    precomputed = bv.decompose(KernelRidge(kernel="precomputed"), X @ X.T, y, **options)
    np.testing.assert_allclose(precomputed.table["error"], linear.table["error"])


def test_too_few_rows_with_positive_weight_are_rejected(weighted_table):
    X, y, _ = weighted_table
    with pytest.raises(InputError, match="5 of the 300 rows"):
        bv.decompose(Ridge(), X, y, sample_weight=np.arange(300) < 5)
