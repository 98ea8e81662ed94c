"""The array reimplementations of transformers are bitwise equal to the originals."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    RobustScaler,
    StandardScaler,
)

from biasvar.datasets.batch import IndexedDataset
from biasvar.models.encoding.encoders import CachedEncoder, Encoder
from biasvar.sweeps.pipelines.column_steps import ArrayColumnTransformer
from biasvar.sweeps.pipelines.scalers import BatchedScaler
from biasvar.sweeps.plan import UnsupportedBatchError

ROWS = np.arange(200)


@pytest.fixture(scope="module")
def dataset():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: rng.normal(3, 2, 200) for name in "ab"}, index=ROWS[::-1])
    frame["incomplete"] = np.where(rng.random(200) < 0.1, np.nan, rng.random(200))
    frame["count"], frame["flag"] = rng.integers(9, size=200), rng.random(200) < 0.5
    frame["town"] = pd.array(rng.geometric(0.15, 200).astype(str), dtype="str")
    frame.loc[::9, "town"] = None
    frame["size"] = pd.Categorical(rng.choice(list("SML"), 200), categories=list("SMLX"))
    return IndexedDataset(frame, np.zeros((200, 1)))


def make_encoder(**options):
    return OneHotEncoder(**{"handle_unknown": "ignore", "sparse_output": False} | options)


def make_array_transformer(step, dataset):
    expected = clone(step).fit_transform(dataset.take_features(ROWS))
    return ArrayColumnTransformer.from_steps([step], dataset, ROWS, expected)


def assert_bitwise_equal(step, dataset):
    rng, transformer = np.random.default_rng(1), make_array_transformer(step, dataset)
    for n_train in 12, 60, 150:
        train = rng.choice(ROWS, n_train)
        expected = clone(step).fit(dataset.take_features(train)).transform(dataset.X).astype(float)
        np.testing.assert_array_equal(transformer.transform_rows(dataset, train, ROWS), expected)


@pytest.mark.parametrize(
    "step",
    [
        make_column_transformer(
            (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), slice(0, 5)),
            (make_encoder(max_categories=6), ["town", "size"]),
        ),
        make_column_transformer(
            ("passthrough", [True] * 5 + [False] * 2), (make_encoder(), [6, 5])
        ),
        make_column_transformer(
            (make_encoder(max_categories=1), ["town"]), ("drop", ["size"]), remainder=RobustScaler()
        ),
        make_column_transformer(
            (MinMaxScaler(), make_column_selector(dtype_include="number")),
            (make_encoder(sparse_output=True), ["size", "flag"]),
            (StandardScaler(), []),
        ),
    ],
)
def test_column_transformer_is_reproduced(step, dataset):
    assert_bitwise_equal(step, dataset)


@pytest.mark.parametrize("order", "FC")
def test_scaler_is_reproduced_in_either_memory_order(order):
    X = np.asarray(np.random.default_rng(0).normal(5, size=(200, 6)), order=order)
    dataset = IndexedDataset(pd.DataFrame(X, copy=False), np.zeros((200, 1)))
    assert_bitwise_equal(StandardScaler(), dataset)


@pytest.mark.parametrize(
    "step",
    [
        make_column_transformer((make_encoder(min_frequency=1), ["size"])),
        make_column_transformer((make_encoder(drop="if_binary"), ["size"])),
        make_column_transformer((make_encoder(sparse_output=True), ["town"])),
        make_column_transformer((StandardScaler(), lambda X: X.columns[: len(X) % 2 + 1])),
        make_column_transformer((StandardScaler(), ["a"])).set_output(transform="pandas"),
        make_column_transformer((StandardScaler(), ["a"])).set_params(
            transformer_weights={"standardscaler": 2}
        ),
    ],
)
def test_unsupported_options_are_declined(step, dataset):
    assert make_array_transformer(step, dataset) is None


def test_unknown_category_is_left_for_the_encoder_to_reject(dataset):
    step = make_column_transformer((make_encoder(handle_unknown="error"), ["town"]))
    transformer = make_array_transformer(step, dataset)
    with pytest.raises(UnsupportedBatchError):
        transformer.transform_rows(dataset, ROWS[:5], ROWS)


@pytest.mark.parametrize("container", [np.array, np.asfortranarray, pd.DataFrame])
@pytest.mark.parametrize(
    "step",
    [
        StandardScaler(),
        StandardScaler(with_mean=False),
        StandardScaler(with_std=False),
        MinMaxScaler((-1, 3), clip=True),
        MaxAbsScaler(clip=True),
    ],
)
def test_batched_scaler_equals_one_fit_per_training_set(step, container):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(5, size=(200, 4)), np.full(200, 0.1), ROWS == 3, 1e9 + ROWS])
    dataset = IndexedDataset(container(X), np.zeros((200, 1)))
    training_sets = rng.choice(ROWS, (5, 60))
    sample_output = clone(step).fit_transform(dataset.take_features(ROWS))
    scaler = BatchedScaler.from_steps([step], dataset, ROWS, sample_output)
    expected = [
        clone(step).fit(dataset.take_features(train)).transform(dataset.X)
        for train in training_sets
    ]
    actual = scaler.transform_rows(dataset, training_sets, np.tile(ROWS, (5, 1)))
    np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_cached_encoder_equals_an_encoder_fitted_on_the_rows(seed, standardize):
    rng, count = np.random.default_rng(seed), 120
    words = ["red", "green", "old", "new", "car", "boat", "slow", "fast"]
    X = pd.DataFrame(
        {
            "size": np.where(rng.random(count) < 0.2, np.nan, rng.normal(size=count)),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(99, size=count), "D"),
            "town": pd.Series(rng.integers(50, size=count)).map("t{}".format).shift(9),
            "grade": pd.Categorical(rng.choice([3, 1, 2], count)),
            "note": [" ".join(rng.choice(words, 5)) for _ in range(count)],
        }
    )
    dataset = IndexedDataset(X, rng.normal(size=(count, 1)))
    encoder, train = Encoder(standardize=standardize), rng.integers(count, size=70)
    cached_encoder = CachedEncoder.from_steps([encoder], dataset)
    actual = cached_encoder.transform_rows(dataset, train, np.arange(count))
    expected = encoder.fit(dataset.take_features(train), dataset.take_targets(train)).transform(X)
    np.testing.assert_array_equal(actual, expected)
