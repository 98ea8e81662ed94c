"""Training on the past and testing on the future."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor, Ridge
from sklearn.neighbors import KNeighborsRegressor

import biasvar as bv
from biasvar.datasets.validation import check_table
from biasvar.decomposition.candidates import Candidate
from biasvar.decomposition.engine import measure_experiment
from biasvar.decomposition.experiment import Experiment, resolve_loss
from biasvar.decomposition.resampling.time_series import TimeSeriesScheme
from biasvar.decomposition.results import Decomposition
from biasvar.errors import InputError
from biasvar.evaluation.older_rows import measure_older_rows
from biasvar.models.spec import make_model_spec
from biasvar.storage.archive import read_archive, write_archive
from biasvar.summary.drift import describe_drift, describe_older_rows


def make_series(row_count=600, drift=0.0, seed=0):
    """The slope moves by `drift` from the first row to the last."""
    rng, days = np.random.default_rng(seed), np.arange(row_count)
    X = rng.normal(size=(row_count, 3))
    return X, (1 + drift * days / row_count) * X[:, 0] + rng.normal(size=row_count), days


def make_scheme(X, y, times, gap=0, size=None, **options):
    table = check_table(X, y, classify=y.dtype.kind != "f", **options)
    return TimeSeriesScheme(replace(table, times=times, gap=gap), 0, size)


def make_experiment(scheme, estimator, replicates=30):
    model = make_model_spec(estimator, None)
    return Experiment(model, resolve_loss(model, None), [scheme], replicates)


def iter_partitions(scheme, count):
    for first, second in scheme.draw_batches(range(count)):
        yield from zip(first.train, second.train, first.test, strict=True)


@pytest.mark.parametrize("seed", range(40))
def test_training_rows_precede_test_rows_and_time_steps_stay_whole(seed):
    rng = np.random.default_rng(seed)
    step_count, gap = rng.choice([8, 12, 40, 300]), rng.choice([0, 1, 3])
    step_sizes = 1 + rng.poisson(rng.choice([0.5, 5]) * rng.exponential(size=step_count) ** 2)
    if step_count < 20:
        step_sizes, gap = step_sizes + 1, 0
    times = rng.permutation(np.arange(step_count).repeat(step_sizes))
    scheme = make_scheme(*make_series(len(times))[:2], times, gap)
    folds = scheme.make_folds(5, rng)
    for train, test in folds:
        assert set(train) == set(np.flatnonzero(times < times[test].min() - gap))
        assert set(test) == set(np.flatnonzero(np.isin(times, times[test])))
    for replicate in range(9):
        ((first_batch, second_batch),) = scheme.draw_batches(range(replicate, replicate + 1))
        first, second, test = first_batch.train[0], second_batch.train[0], first_batch.test[0]
        past, window = folds[replicate % 3]
        partition = first, second, np.setdiff1d(test, window)
        assert set(window) < set(test)
        assert all(len(rows) and set(rows) <= set(past) for rows in partition)
        days = [set(times[rows]) for rows in partition]
        assert sum(map(len, days)) == len(set.union(*days))
        if step_count == 300:
            assert len(first) == len(second) == scheme.n_train
            assert np.abs(np.subtract.outer(times[partition[2]], times[first])).min() > gap


def test_error_and_drift_match_direct_fits():
    X, y, days = make_series(drift=3)
    weights, scheme = np.random.default_rng(1).uniform(0.2, 2, 600), make_scheme(X, y, days)
    result = bv.decompose(LinearRegression(), X, y, time=days, sample_weight=weights, replicates=6)
    window_errors, holdout_losses = np.zeros(600), []
    for *training_sets, test in iter_partitions(scheme, 6):
        for train in training_sets:
            fit = LinearRegression().fit(X[train], y[train], weights[train])
            losses = (fit.predict(X[test]) - y[test]) ** 2
            window_errors[test[:60]] += losses[:60] / 4
            holdout_losses.append((losses[60:], weights[test[60:]]))
    error, (losses, holdout_weights) = (
        np.average(window_errors[420:], weights=weights[420:]),
        np.hstack(holdout_losses),
    )
    row = result.table.iloc[0]
    assert row["error"] == pytest.approx(error)
    assert row["drift"] == pytest.approx(error - np.average(losses, weights=holdout_weights))
    assert row["error"] == pytest.approx(row["variance"] + row["bias2_plus_noise"])


def test_least_squares_terms_match_their_closed_forms():
    X, y, days = make_series(6000)
    result = bv.decompose(LinearRegression(fit_intercept=False), X, y, time=days, n_train=300)
    row = result.table.iloc[0]
    for term, expected in {"variance": 3 / 296, "bias2_plus_noise": 1, "drift": 0}.items():
        assert abs(row[term] - expected) < 2.5 * row[f"{term}_se"] < (expected or 0.3), term


def test_error_of_a_constant_on_a_trend_is_mostly_drift():
    days = np.arange(1000)
    result = bv.decompose(DummyRegressor(), days, days / 100, time=days, n_train=80, replicates=60)
    (row,) = result.table.itertuples()
    assert row.drift / row.error > 0.75
    assert row.drift > 2 * row.drift_se


def test_result_is_invariant_to_row_order():
    X, y, days = make_series()
    rows = np.random.default_rng(0).permutation(600)
    ordered, shuffled = (
        bv.decompose(Ridge(), X[order], y[order], time=days[order], replicates=12).table
        for order in (days, rows)
    )
    pd.testing.assert_frame_equal(ordered, shuffled)


def test_stored_blocks_merge_to_a_single_run(tmp_path):
    experiment = make_experiment(make_scheme(*make_series()), KNeighborsRegressor(), replicates=10)
    write_archive(tmp_path / "block.npz", measure_experiment(experiment, range(4)))
    merged = read_archive(tmp_path / "block.npz").merge(
        measure_experiment(experiment, range(4, 10))
    )
    expected = Decomposition.from_measurement(measure_experiment(experiment))
    pd.testing.assert_frame_equal(Decomposition.from_measurement(merged).table, expected.table)


@pytest.mark.parametrize("replicates", [2, 21])
@pytest.mark.parametrize("loss", ["0-1", "brier", "log", "logistic", "poisson"])
def test_non_squared_losses_give_finite_terms(loss, replicates):
    X, y, days = make_series(drift=-4)
    if loss == "poisson":
        estimator, y = PoissonRegressor(), np.exp(y / 2).round()
    else:
        estimator, y = LogisticRegression(), y > 0
    table = bv.decompose(estimator, X, y, time=days, loss=loss, replicates=replicates).table
    assert (table[["error", "variance", "error_se", "drift_se"]] > 0).all(axis=None)
    assert np.isfinite(table["drift"]).all()


def test_every_training_set_contains_the_rare_class():
    X, _, days = make_series()
    y = days % 70 == 5
    assert all(
        y[first].any() and y[second].any()
        for first, second, _ in iter_partitions(make_scheme(X, y, days, size=20), 30)
    )
    with pytest.raises(InputError, match="oldest 420 rows all have one class"):
        make_scheme(X, days > 500, days)


def test_external_test_set_follows_the_whole_table():
    X, y, days = make_series(drift=4)
    scheme = make_scheme(X[:400], y[:400], days[:400], test=(X[400:], y[400:]))
    assert max(first.max() for first, *_ in iter_partitions(scheme, 9)) == 399
    row = Decomposition.from_measurement(
        measure_experiment(make_experiment(scheme, Ridge()))
    ).table.iloc[0]
    assert row["drift"] > 2 * row["drift_se"]


def test_draw_training_sets_takes_the_newest_rows():
    scheme, rng = make_scheme(*make_series()), np.random.default_rng(0)
    first, second = scheme.draw_training_sets(np.arange(300), [50, 50], rng)
    np.testing.assert_array_equal(np.union1d(first, second), np.arange(200, 300))


def test_select_validates_on_later_rows():
    X, y, days = make_series(drift=2)
    selection = bv.select(Ridge(), X, y, time=days, sweep={"alpha": [1, 1e4]})
    losses = []
    for start in (420, 480, 540):
        window = slice(start, start + 60)
        losses.append((Ridge().fit(X[:start], y[:start]).predict(X[window]) - y[window]) ** 2)
    assert selection.table["error"][0] == pytest.approx(np.mean(losses))
    for method in ("jackknife", "bootstrap"):
        with pytest.raises(InputError, match="later than those it tests"):
            bv.select(Ridge(), X, y, time=days, method=method)


def test_excessive_n_train_is_rejected_with_the_maximum():
    X, y, days = make_series()
    with pytest.raises(InputError, match="186 is the most"):
        bv.decompose(Ridge(), X, y, time=days, n_train=187)


@pytest.mark.parametrize(
    ("drift", "noise_feature_count", "expected_phrases"),
    [
        (0, 0, ["No drift is clear", "Older rows add little"]),
        (0, 100, ["No drift is clear", "Older rows still help"]),
        (8, 0, ["of the error is drift", "Older rows do harm"]),
    ],
)
def test_summary_describes_drift_and_older_rows(drift, noise_feature_count, expected_phrases):
    X, y, days = make_series(900, drift)
    X = np.column_stack([X, np.random.default_rng(1).normal(size=(900, noise_feature_count))])
    scheme = make_scheme(X, y, days)
    experiment = make_experiment(scheme, Ridge())
    row = Candidate(Decomposition.from_measurement(measure_experiment(experiment)), 0, 0)
    comparison = measure_older_rows(experiment, scheme, 0)
    for sentence, phrase in zip(
        describe_drift(row) + describe_older_rows(row, comparison), expected_phrases, strict=True
    ):
        assert phrase in sentence
