"""The last-value baseline and the detection of a panel's entities, against pandas."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from biasvar.datasets.validation import check_table
from biasvar.evaluation.last_value import predict_last_values
from biasvar.metrics.losses.registry import get_loss

SQUARED = get_loss("squared")
FEATURES = ["day", "promotion", "price", "store", "product"]


def make_panel(store_count=4, product_count=3):
    """Return shuffled rows for 40 days. A tenth are missing, and store 0 opens on day 35."""
    rng = np.random.default_rng(0)
    levels = np.arange(40), np.arange(store_count), list("abc"[:product_count])
    frame = pd.MultiIndex.from_product(levels, names=["day", "store", "product"]).to_frame(False)
    frame["promotion"] = rng.integers(2, size=len(frame))
    frame["price"] = rng.integers(500, size=len(frame))
    frame["y"] = rng.normal(size=len(frame))
    frame = frame.query("store != 0 or day >= 35")
    return frame.sample(frac=0.9, random_state=0).reset_index(drop=True)


def make_table(frame, features=FEATURES, target="y", classify=False, weights=None, **fields):
    table = check_table(frame[features], frame[target], classify=classify)
    dataset = replace(table.dataset, weights=weights)
    return replace(table, dataset=dataset, times=frame["day"].to_numpy(float), **fields)


def make_series(y):
    return pd.DataFrame({"day": np.arange(len(y)), "x": 0.0, "y": y})


@pytest.mark.parametrize(
    ("product_count", "features", "group_column"),
    [
        (3, FEATURES, None),
        (1, FEATURES, None),
        (1, ["price"], "store"),
        (3, ["price", "product"], "store"),
    ],
    ids=["two features", "one feature", "groups", "groups and a feature"],
)
def test_panel_matches_shift_by_entity(product_count, features, group_column):
    frame = make_panel(product_count=product_count)
    groups = frame[group_column].to_numpy() if group_column else None
    rows = np.flatnonzero(frame["day"] >= 30)
    shifted = frame.sort_values("day").groupby(["store", "product"])["y"].shift().loc[rows]
    assert shifted.isna().any()
    expected = shifted.fillna(frame.query("day < 30")["y"].mean())
    predictions = predict_last_values(make_table(frame, features, groups=groups), rows, SQUARED)
    np.testing.assert_allclose(predictions[:, 0], expected)


@pytest.mark.parametrize("has_daily_groups", [False, True])
def test_rows_without_entities_get_the_weighted_mean_of_the_previous_step(has_daily_groups):
    frame = make_panel().assign(z=lambda frame: frame["y"] ** 2)
    weights = np.random.default_rng(1).uniform(1, 5, len(frame))
    groups = (frame["day"] * 4 + frame["store"]).to_numpy() if has_daily_groups else None
    table = make_table(frame, ["promotion", "price"], ["y", "z"], weights=weights, groups=groups)
    rows = np.flatnonzero(frame["day"] >= 30)
    totals = (
        frame[["y", "z"]].mul(weights, axis=0).assign(weight=weights).groupby(frame["day"]).sum()
    )
    means = totals[["y", "z"]].div(totals["weight"], axis=0)
    expected = means.shift().loc[frame["day"][rows]]
    np.testing.assert_allclose(predict_last_values(table, rows, SQUARED), expected)


@pytest.mark.parametrize(
    ("kind", "lag"), [("random walk", 1), ("weekly", 1), ("sum of 10 steps", 10)]
)
def test_only_overlapping_targets_are_known_with_a_delay(kind, lag):
    noise = np.random.default_rng(0).normal(size=609)
    y = {
        "random walk": noise[:600].cumsum(),
        "weekly": noise[:600].cumsum() + 10 * (np.arange(600) % 7 < 5),
        "sum of 10 steps": np.convolve(noise, np.ones(10), "valid"),
    }[kind]
    rows = np.arange(400, 600)
    predictions = predict_last_values(make_table(make_series(y), ["x"], gap=14), rows, SQUARED)
    np.testing.assert_array_equal(predictions[:, 0], y[rows - lag])


def test_probabilities_are_the_transition_frequencies_of_the_history():
    rng = np.random.default_rng(0)
    labels = rng.choice(3, 3000, p=[0.8, 0.15, 0.05]).cumsum() % 3
    labels[2000:] = rng.integers(3, size=1000)
    table, rows = make_table(make_series(labels), ["x"], classify=True), np.arange(2000, 3000)
    transitions = pd.crosstab(labels[:1999], labels[1:2000], normalize="index").to_numpy()
    probabilities = predict_last_values(table, rows, get_loss("log"))
    np.testing.assert_allclose(probabilities, transitions[labels[rows - 1]], atol=0.002)
    last_labels = predict_last_values(table, rows, get_loss("0-1"))
    np.testing.assert_array_equal(last_labels[:, 0], labels[rows - 1])


def test_several_labels_in_a_time_step_count_as_the_most_frequent():
    frame = make_panel().assign(y=lambda frame: frame["price"] % 3)
    rows = np.flatnonzero(frame["day"] >= 30)
    modes = frame.groupby("day")["y"].agg(lambda labels: labels.mode()[0])
    table = make_table(frame, ["price"], classify=True)
    predictions = predict_last_values(table, rows, get_loss("0-1"))
    np.testing.assert_array_equal(predictions[:, 0], modes[frame["day"][rows] - 1])


@pytest.mark.parametrize("loss_name", ["log", "logistic", "poisson"])
def test_loss_is_finite_after_a_history_without_that_transition(loss_name):
    loss, rows = get_loss(loss_name), np.arange(20, 24)
    frame = make_series([1] * 10 + [0] * 10 + [0, 1, 0, 1])
    table = make_table(frame, ["x"], classify=loss.is_classification)
    predictions = predict_last_values(table, rows, loss)[None, :, None]
    y, output_count = table.dataset.y[rows][None], table.dataset.output_count
    assert np.isfinite(loss.compute_loss(predictions, y, output_count)).all()


def test_external_test_rows_are_ordered_by_the_time_feature():
    frame = make_panel()
    past, future = frame.query("day < 37"), frame.query("day >= 37")
    test = future[FEATURES], future["y"]
    table = check_table(past[FEATURES], past["y"], classify=False, test=test)
    table = replace(table, times=past["day"].to_numpy(float))
    expected = frame.sort_values("day").groupby(["store", "product"])["y"].shift()[future.index]
    rows = table.external_test_rows
    np.testing.assert_allclose(predict_last_values(table, rows, SQUARED)[:, 0], expected)
    assert predict_last_values(table.drop_columns(["day"]), rows, SQUARED) is None


def test_there_is_no_last_value_without_times_or_history():
    table = make_table(make_series(np.arange(20.0)), ["x"])
    assert predict_last_values(table, np.arange(20), SQUARED) is None
    assert predict_last_values(replace(table, times=None), np.arange(10, 20), SQUARED) is None
