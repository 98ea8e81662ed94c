"""`compare(..., sample=...)`."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

import biasvar as bv
from biasvar.errors import InputError
from biasvar.tables import from_frame
from biasvar.tables.sampling import sample_table

OPTIONS = {"replicates": 3, "challenger": False, "n_jobs": 1, "progress": False}
MODELS = {"linear": LinearRegression()}


@pytest.fixture
def table():
    values = np.random.default_rng(0).normal(size=(600, 3))
    return pd.DataFrame(values[:, :2], columns=["a", "b"]), values.sum(axis=1)


def test_own_models_get_the_rows_of_the_command(table):
    X, y = table
    groups = np.arange(600) // 4
    rows = sample_table(from_frame(X, y, groups=groups), 100).lines.to_numpy() - 1
    sampled = bv.compare(X, y, models=MODELS, groups=groups, sample=100, **OPTIONS)
    expected = bv.compare(X.iloc[rows], y[rows], models=MODELS, groups=groups[rows], **OPTIONS)
    pd.testing.assert_frame_equal(sampled.table, expected.table)
    assert sampled.config["data"] == {"target": ["y"], "sample": 100, "rows_before_sample": 600}
    assert type(sampled.best) is type(expected.best)
    assert "weight of 0" not in sampled.answer.text
    np.testing.assert_array_equal(sampled.models["linear"].test_sets[0].rows, rows)


def test_own_models_get_every_class(table):
    X, y = table
    labels = np.where(np.arange(600) < 3, 2, y > 0)
    study = bv.compare(X, labels, models={"linear": LogisticRegression()}, sample=60, **OPTIONS)
    assert {0, 1, 2} <= set(study.models["linear"].test_sets[0].rows)


def test_default_models_record_the_rows_before_the_sample(table):
    study = bv.compare(*table, sample=40, **OPTIONS)
    notes = study.table_notes["table"]["notes"]
    assert (notes["rows_kept"], notes["rows_before_sample"]) == (40, 600)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sample": 0.1}, "sample must be a whole number from 20"),
        ({"sample": 19}, "sample must be a whole number from 20"),
        ({"sample": 100, "time": np.arange(100)}, "time must hold one value for each of the 600"),
        ({"sample": 100, "groups": "shop"}, "no column 'shop' for groups"),
    ],
)
def test_invalid_arguments_are_refused(table, options, message):
    with pytest.raises(InputError, match=message):
        bv.compare(*table, models=MODELS, **options, **OPTIONS)
