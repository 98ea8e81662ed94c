"""Behaviour on large inputs: other search algorithms, bounded memory, and size limits."""

import tracemalloc

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import biasvar as bv
from biasvar.datasets.batch import Batch, IndexedDataset
from biasvar.decomposition import engine
from biasvar.decomposition.parallel import scheduler
from biasvar.sweeps.solvers.neighbors import k_neighbors
from tests.sweeps.cases import (
    assert_matches_refitting,
    get_output,
    make_batch,
    make_dataset,
    make_plan,
    predict_with_log,
)

LINEAR_PROCESS = bv.Process(lambda rng, n: rng.random((n, 1)), lambda X: X[:, 0], noise=1)


@pytest.mark.parametrize(
    "feature_case", ["plain", "lattice", "wide lattice", "timestamps", "p > n"]
)
@pytest.mark.parametrize("row_count", [900, 2200])
def test_neighbors_match_refitting_on_a_large_table(feature_case, row_count, monkeypatch):
    monkeypatch.setattr(k_neighbors, "NEIGHBOR_CHUNK_SIZE", 2000)
    sweep = {"n_neighbors": [1, 2, 9]}
    for estimator, target_case, replace in [
        (KNeighborsRegressor(), "one output", False),
        (KNeighborsClassifier(), "four labels", True),
    ]:
        dataset = make_dataset(feature_case, target_case, row_count)
        batch = make_batch(dataset, 1, replace, n_train=row_count // 3)
        solver_names = assert_matches_refitting(estimator, sweep, get_output(target_case), batch)
        assert solver_names == ["neighbours"]


def test_row_is_ranked_again_if_the_shared_ranking_is_too_shallow():
    dataset = make_dataset("one column", "one output", 400)
    rows = dataset.X[:, 0].argsort()
    batch = Batch.from_rows(dataset, [rows[:200]], rows[200:], [0], [0], source=np.arange(400))
    sweep = {"n_neighbors": [1, 5]}
    assert assert_matches_refitting(KNeighborsRegressor(), sweep, "value", batch) == ["neighbours"]


def test_dataset_cache_evicts_its_oldest_entries(monkeypatch):
    monkeypatch.setattr("biasvar.datasets.batch.CACHE_ELEMENTS", 10)
    dataset, computed_keys = make_dataset("plain", "one output"), []
    for key in "abacba":
        dataset.get_or_compute(key, lambda key=key: computed_keys.append(key), element_count=5)
    assert computed_keys == list("abca")


def measure_peak_bytes(function, *args, **kwargs):
    tracemalloc.start()
    try:
        function(*args, **kwargs)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("resampling", ["disjoint", "bootstrap"])
def test_memory_does_not_grow_with_replicates(resampling, monkeypatch):
    monkeypatch.setattr(engine, "CHUNK_ELEMENTS", 1)
    monkeypatch.setattr(scheduler, "raise_malloc_threshold", lambda: None)
    X, y = LINEAR_PROCESS.sample(3000)
    options = {"sweep": {"alpha": range(1, 9)}, "resampling": resampling, "n_jobs": 1}

    def measure_run(replicates):
        return measure_peak_bytes(bv.decompose, Ridge(), X, y, replicates=replicates, **options)

    measure_run(2)  # triggers the lazy imports
    assert measure_run(400) < 1.2 * measure_run(40)


@pytest.mark.parametrize(
    "arguments",
    [
        {"replicates": 10**7 + 1},
        {"n_train": 10**8},
        {"sweep": {"degree": range(10**12)}},
        {"sweep": {"degree": range(1000)}, "n_train": 10**6},
        {"sweep": {"degree": [5000]}, "n_train": 10**5},
    ],
)
def test_job_above_a_size_limit_is_rejected(arguments):
    with pytest.raises(bv.BiasvarError, match=r"limit|from \d to"):
        bv.simulate(bv.PolynomialRegression(), LINEAR_PROCESS, **{"n_train": 10} | arguments)


@pytest.mark.parametrize("skew", [1, 8])
@pytest.mark.parametrize(
    ("estimator", "sweep", "solver_name"),
    [
        (bv.PolynomialRegression(), {"degree": [9, 0, 2]}, "polynomial"),
        (Ridge(), {"alpha": [1, 99]}, "ridge"),
    ],
)
def test_large_shared_test_set_matches_refitting(estimator, sweep, solver_name, skew):
    """A skewed feature makes the table's shared basis far from orthogonal."""
    rng = np.random.default_rng(skew)
    dataset = IndexedDataset(2000 + rng.random((3500, 1)), rng.normal(size=(3500, 2)))
    dataset.X[2000] += skew - 1
    source = np.arange(2000, 3500)
    train = rng.choice(source, (3, 1200))
    batch = Batch.from_rows(dataset, train, np.arange(2000), range(3), range(3), source=source)
    assert assert_matches_refitting(estimator, sweep, "value", batch, atol=1e-8) == [solver_name]


def test_wide_ridge_does_not_allocate_coefficients_for_each_penalty():
    rng, alphas = np.random.default_rng(0), np.logspace(0, 4, 1000).tolist()
    batch = make_batch(IndexedDataset(rng.normal(size=(60, 4000)), rng.normal(size=(60, 1))), 1)
    plan = make_plan(Ridge(), {"alpha": alphas}, "value", batch)
    coefficient_bytes = 4000 * len(alphas) * 8
    assert measure_peak_bytes(predict_with_log, plan, batch) < coefficient_bytes / 2
    actual, _ = predict_with_log(plan, batch)
    refit_plan = make_plan(Ridge(), {"alpha": alphas[::333]}, "value", batch, fast=False)
    np.testing.assert_allclose(actual[:, :, ::333], refit_plan.predict(batch))
