"""A Polars frame reaches the user's estimator unconverted."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from lightgbm import LGBMRegressor
from polars.testing import assert_frame_equal
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

import biasvar as bv
from biasvar.datasets.validation import check_table
from tests.models.support import GROUPS, PRICES, ROW_COUNT, TOWNS, X, Y

PANDAS_X = pd.DataFrame({"a": X[:, 0], "b": X[:, 1]})
POLARS_X = pl.from_pandas(PANDAS_X)
SWEEP = {"ridge__alpha": [0.1, 10]}
OPTIONS = {"replicates": 4, "n_jobs": 1}

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def add_polars_product(frame):
    return frame.with_columns(product=pl.col("a") * pl.col("b")).select("a", "b", "product")


def add_pandas_product(frame):
    return frame.assign(product=frame["a"] * frame["b"])[["a", "b", "product"]]


POLARS_PIPELINE = make_pipeline(FunctionTransformer(add_polars_product), Ridge())
PANDAS_PIPELINE = make_pipeline(FunctionTransformer(add_pandas_product), Ridge())


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (bv.decompose, OPTIONS),
        (bv.decompose, OPTIONS | {"fast": False}),
        (bv.decompose, OPTIONS | {"sample_weight": np.arange(ROW_COUNT) % 3}),
        (bv.select, OPTIONS),
        (bv.forecast, {"n_jobs": 1}),
    ],
)
def test_a_polars_step_gives_the_result_of_its_pandas_equivalent(function, options):
    actual = function(POLARS_PIPELINE, POLARS_X, Y, sweep=SWEEP, **options)
    expected = function(PANDAS_PIPELINE, PANDAS_X, Y, sweep=SWEEP, **options)
    pd.testing.assert_frame_equal(actual.table, expected.table)


def test_last_step_keeps_its_solver():
    result = bv.decompose(POLARS_PIPELINE, POLARS_X, Y, sweep=SWEEP, **OPTIONS)
    assert list(result.paths) == ["pipeline", "ridge"]


def test_compare_passes_polars_to_own_models_and_to_the_best():
    options = OPTIONS | {"challenger": False}
    actual = bv.compare(POLARS_X, Y, models={"own": (POLARS_PIPELINE, SWEEP)}, **options)
    expected = bv.compare(PANDAS_X, Y, models={"own": (PANDAS_PIPELINE, SWEEP)}, **options)
    pd.testing.assert_frame_equal(actual.table, expected.table)
    np.testing.assert_allclose(
        actual.best.fit(POLARS_X, Y).predict(POLARS_X),
        expected.best.fit(PANDAS_X, Y).predict(PANDAS_X),
    )


@pytest.mark.parametrize("test_X", [POLARS_X[100:], PANDAS_X[100:], X[100:, :2]])
def test_external_test_set_is_converted_to_polars(test_X):
    actual = bv.decompose(
        POLARS_PIPELINE, POLARS_X[:100], Y[:100], test=(test_X, Y[100:]), **OPTIONS
    )
    expected = bv.decompose(
        PANDAS_PIPELINE, PANDAS_X[:100], Y[:100], test=(PANDAS_X[100:], Y[100:]), **OPTIONS
    )
    pd.testing.assert_frame_equal(actual.table, expected.table)


@pytest.mark.parametrize("split", ["groups", "time"])
def test_groups_and_time_are_detected(split):
    rng = np.random.default_rng(0)
    if split == "groups":
        column = {"customer_id": [f"C{group}" for group in GROUPS]}
        y = Y + 5 * rng.normal(size=ROW_COUNT)[GROUPS]
    else:
        column = {"date": [date(2024, 1, 1) + timedelta(days) for days in range(ROW_COUNT)]}
        y = Y + 3 * rng.normal(size=ROW_COUNT).cumsum()
    frame = POLARS_X.hstack(pl.DataFrame(column))
    actual = bv.decompose(POLARS_PIPELINE, frame, y, **OPTIONS)
    expected = bv.decompose(PANDAS_PIPELINE, frame.to_pandas(), y, **OPTIONS)
    pd.testing.assert_frame_equal(actual.table, expected.table)
    assert next(iter(column)) in str(actual)


def test_types_and_nulls_arrive_unchanged():
    frame = pl.DataFrame(
        {
            "row": np.arange(ROW_COUNT),
            "count": [None, 2**60 + 1] * (ROW_COUNT // 2),
            "ratio": [None, float("nan"), 0.5] * (ROW_COUNT // 3),
            "size": pl.Series(["S", "L"] * (ROW_COUNT // 2), dtype=pl.Enum(["S", "M", "L"])),
        }
    )

    def fit_predict(X_train, y_train, X_test, seed):
        for subset in (X_train, X_test):
            assert_frame_equal(subset, frame[subset["row"]])
        return np.full(len(X_test), y_train.mean())

    bv.decompose(bv.FunctionModel(fit_predict), frame, Y, groups=None, time=None, **OPTIONS)


def test_a_leaking_column_is_made_constant_in_the_polars_frame():
    table = check_table(POLARS_X, Y, classify=False).make_columns_constant(["a"])
    frame = table.dataset.take_original_features(np.arange(ROW_COUNT))
    assert_frame_equal(frame, POLARS_X.with_columns(a=X[0, 0]))


@pytest.mark.parametrize(
    "estimator",
    [
        Ridge(),
        LGBMRegressor(n_estimators=5, min_child_samples=3),
        make_pipeline(
            make_column_transformer((OneHotEncoder(), ["town"]), remainder=StandardScaler()),
            Ridge(),
        ),
    ],
    ids=["encoder", "native categories", "column transformer"],
)
def test_text_columns_give_the_pandas_result(estimator):
    actual, expected = (
        bv.forecast(estimator, frame, PRICES + Y, n_jobs=1).table
        for frame in (pl.from_pandas(TOWNS), TOWNS)
    )
    pd.testing.assert_frame_equal(actual, expected)


class ProductLGBM(LGBMRegressor):
    def fit(self, X, y):
        return super().fit(add_polars_product(X), y)

    def predict(self, X):
        return super().predict(add_polars_product(X))


class PlainLGBM(LGBMRegressor):
    pass


def test_a_booster_subclass_gets_polars_unless_columns_need_encoding():
    def compute_error(estimator_class, frame):
        estimator = estimator_class(n_estimators=5, min_child_samples=3)
        return bv.decompose(estimator, frame, PRICES + Y, **OPTIONS).table["error"].item()

    expected = compute_error(LGBMRegressor, add_pandas_product(PANDAS_X))
    assert compute_error(ProductLGBM, POLARS_X) == pytest.approx(expected)
    frame = pl.from_pandas(TOWNS).cast({"town": pl.Categorical})
    assert compute_error(PlainLGBM, frame) == pytest.approx(compute_error(LGBMRegressor, TOWNS))


def test_named_weights_and_new_test_groups_work_as_with_pandas():
    frame = PANDAS_X.assign(weight=1.0 + GROUPS % 3, customer_id=[f"C{g}" for g in GROUPS])
    train, test = frame[:100], frame[100:].drop(columns="customer_id")
    options = OPTIONS | {"sample_weight": "weight", "groups": "customer_id"}
    polars_test = pl.from_pandas(test), Y[100:]
    actual = bv.decompose(
        POLARS_PIPELINE, pl.from_pandas(train), Y[:100], test=polars_test, **options
    )
    expected = bv.decompose(PANDAS_PIPELINE, train, Y[:100], test=(test, Y[100:]), **options)
    pd.testing.assert_frame_equal(actual.table, expected.table)


def test_the_best_model_selects_its_columns_from_a_polars_frame():
    frame = POLARS_X.with_columns(customer_id=GROUPS)
    options = OPTIONS | {"groups": "customer_id", "challenger": False}
    best = bv.compare(frame, Y, models={"own": POLARS_PIPELINE}, **options).best
    expected = PANDAS_PIPELINE.fit(PANDAS_X, Y).predict(PANDAS_X)
    np.testing.assert_allclose(best.fit(frame, Y).predict(frame), expected)
