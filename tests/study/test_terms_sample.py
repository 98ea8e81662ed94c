"""The terms of a large table rest on a sample, which has the split of all the rows."""

import numpy as np
import pandas as pd
import pytest

from biasvar.cli.formatting import describe_study
from biasvar.datasets.timeline import MIN_TIME_STEPS
from biasvar.metrics.losses.registry import get_loss
from biasvar.study.defaults import sample_sizes
from biasvar.study.defaults.default_study import build_default_study
from biasvar.study.table_sources import build_table_source
from biasvar.tables import CleanTable, from_frame
from biasvar.tables.frames import from_test_frame
from biasvar.tables.sampling import sample_table

ROW_COUNT, SAMPLE_SIZE = 3000, 300
DETECTION = {"groups": "auto", "time": "auto"}


def make_features(row_count=ROW_COUNT, seed=0):
    values = np.random.default_rng(seed).normal(size=(row_count, 3))
    return pd.DataFrame(values[:, :2], columns=["a", "b"]), values.sum(axis=1)


def build_tables(table, test=None):
    """Return the source, its sample and its full table."""
    source = build_table_source((table, test), DETECTION | {"terms_sample": SAMPLE_SIZE})
    loss = get_loss(None, table.task == "classification")
    return source, source.get_table(loss), source.get_full_table(loss)


@pytest.mark.parametrize(
    ("row_count", "feature_count", "expected"),
    [
        (100_000, 20, (None, None)),
        (100_001, 20, (None, 100_000)),
        (1_000_000, 20, (None, 100_000)),
        (30_000, 490, (None, 20_000)),
        (1_000_000, 490, (180_000, 20_000)),
    ],
)
def test_the_sample_sizes_follow_the_encoded_cells(row_count, feature_count, expected):
    X = pd.DataFrame(np.broadcast_to(0.0, (row_count, feature_count)), copy=False)
    assert sample_sizes.choose_sample_sizes(CleanTable(X, X[0], None, "regression", {})) == expected


def test_test_set_rows_index_the_full_table():
    X, y = make_features()
    source, sample, full = build_tables(from_frame(X, y))
    test_set = source.build_validation_scheme(sample, seed=1).test_set
    assert (sample.row_count, full.row_count) == (SAMPLE_SIZE, ROW_COUNT)
    np.testing.assert_array_equal(test_set.target[:, 0], y[test_set.rows])


def test_small_groups_are_detected_and_sampled_whole():
    X, y = make_features()
    patients = np.random.default_rng(1).permutation(ROW_COUNT) // 2
    _, sample, full = build_tables(from_frame(X.assign(patient=patients), y))
    sampled_patients = patients[sample.original_test_indices]
    assert list(sample.dataset.X) == list(full.dataset.X) == ["a", "b"]
    assert set(pd.Series(sampled_patients).value_counts()) == {2}
    np.testing.assert_array_equal(pd.factorize(sample.groups)[0], pd.factorize(sampled_patients)[0])
    np.testing.assert_array_equal(sample.dataset.groups, sample.groups)


def test_groups_too_large_to_sample_whole_are_all_kept():
    X, y = make_features()
    _, sample, _ = build_tables(from_frame(X, y, groups=np.arange(ROW_COUNT) % 10))
    assert (sample.row_count, len(np.unique(sample.groups))) == (SAMPLE_SIZE, 10)


def test_duplicates_stay_together():
    X, y = make_features(ROW_COUNT // 2)
    table = from_frame(X, y)
    _, sample, _ = build_tables(table.take(np.tile(np.arange(len(y)), 2)))
    groups = pd.Series(sample.groups).groupby(sample.dataset.y[:, 0])
    assert set(groups.size()) == {2} and set(groups.nunique()) == {1}


def test_the_gap_of_the_sample_is_the_shortest_that_spans_the_full_gap():
    X, _ = make_features()
    shocks = np.random.default_rng(1).normal(size=ROW_COUNT + 19)
    _, sample, full = build_tables(from_frame(X, np.convolve(shocks, np.ones(20), "valid")))
    rows = sample.original_test_indices

    def count_skipped_rows(gap):
        return (rows[gap + 1 :] - rows[: -gap - 1] - 1).min()

    np.testing.assert_array_equal(sample.times, rows)
    assert count_skipped_rows(sample.gap - 1) < full.gap <= count_skipped_rows(sample.gap)


def test_a_time_split_keeps_rare_steps_and_the_oldest_row_of_each_class():
    X, y = make_features()
    periods = np.maximum(0, np.arange(ROW_COUNT) - (ROW_COUNT - MIN_TIME_STEPS))
    labels = np.where(y > 0, "high", "low").astype(object)
    labels[[0, *range(2000, 2040)]] = "rare"
    _, sample, _ = build_tables(from_frame(X.assign(period=periods), labels, time="period"))
    assert len(np.unique(sample.times)) == MIN_TIME_STEPS
    assert sample.original_test_indices[0] == 0


def test_every_class_is_kept():
    X, y = make_features()
    labels = np.where(y > 0, "high", "low").astype(object)
    labels[[5, 1005, 2005]] = "rare"
    _, sample, full = build_tables(from_frame(X, labels))
    assert list(sample.dataset.classes) == list(full.dataset.classes)
    assert np.count_nonzero(sample.dataset.y == 2) == 3


def test_a_missing_value_of_the_table_is_in_the_sample():
    X, y = make_features()
    X.loc[[7], "a"], X.loc[[8], "b"] = np.nan, np.nan
    _, sample, _ = build_tables(from_frame(X, y))
    assert sample.dataset.X.isna().any().all()


def test_test_rows_that_duplicate_unsampled_rows_are_dropped():
    (X, y), (X_test, y_test) = make_features(), make_features(100, seed=1)
    X_test.iloc[:30], y_test[:30] = X.iloc[:30], y[:30]
    table = from_frame(X, y)
    _, sample, full = build_tables(table, from_test_frame(X_test, y_test, table))
    for checked in (sample, full):
        np.testing.assert_array_equal(checked.original_test_indices, range(30, 100))
        np.testing.assert_array_equal(checked.dataset.y[checked.row_count :, 0], y_test[30:])


@pytest.mark.parametrize(
    ("sample_size", "max_rows", "row_counts", "phrases"),
    [
        (None, ROW_COUNT, (300, 3000), ["a sample of 300 rows", "use all 3,000"]),
        (None, 1000, (300, 1000), ["a sample of 1,000 of the 3,000 rows", "too much memory"]),
        (500, 100, (500, 500), ["a sample of 500 of the 3,000 rows"]),
    ],
)
def test_the_default_study_says_what_is_sampled(
    monkeypatch, sample_size, max_rows, row_counts, phrases
):
    monkeypatch.setattr(sample_sizes, "MAX_TERMS_ROWS", SAMPLE_SIZE)
    monkeypatch.setattr(sample_sizes, "MAX_STUDY_CELLS", 4 * max_rows)
    table = sample_table(from_frame(*make_features()), sample_size)
    study = build_default_study(table, None, DETECTION | {"sample": sample_size}, None, None)
    source, loss = study.build_spec(seed=1).data, get_loss("squared")
    assert (source.get_table(loss).row_count, source.get_full_table(loss).row_count) == row_counts
    text = " ".join(describe_study(study).split())
    assert [phrase for phrase in phrases if phrase not in text] == []
