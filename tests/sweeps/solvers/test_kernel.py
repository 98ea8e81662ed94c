"""The kernel solvers' branches that the contract test's small datasets do not reach."""

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.svm import SVC, SVR

import biasvar as bv
from biasvar.sweeps.solvers.kernel import kernels, svm
from tests.sweeps.cases import assert_matches_refitting, get_output, make_batch, make_dataset

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize(
    ("estimator", "target_case"), [(SVR(), "one output"), (SVC(), "four labels")]
)
def test_svm_matches_refitting_without_a_precomputed_kernel(estimator, target_case, monkeypatch):
    monkeypatch.setattr(svm, "MAX_KERNEL_ROWS", 10)
    batch, sweep = make_batch(make_dataset("plain", target_case), replace=True), {"C": [0.3, 20]}
    assert assert_matches_refitting(estimator, sweep, get_output(target_case), batch) == ["svm"]


@pytest.mark.parametrize("alphas", [[0, 0.1], [0, *np.logspace(-3, 2, 8)]])
def test_kernel_ridge_refits_only_the_singular_systems(alphas):
    batch = make_batch(make_dataset("plain", "two outputs"), replace=True)
    names = assert_matches_refitting(KernelRidge(kernel="rbf"), {"alpha": alphas}, "value", batch)
    assert names == ["general", "kernel_ridge"]


@pytest.mark.parametrize("resampling", ["disjoint", "bootstrap"])
@pytest.mark.parametrize(
    ("kernel", "outlier_offset"), [("rbf", 0), ("rbf", 100), ("rbf", 1e9), ("poly", 0)]
)
def test_one_precomputed_kernel_serves_all_training_sets(
    kernel, outlier_offset, resampling, monkeypatch
):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(120, 4)), rng.uniform(0.5, 2, 120)
    y = np.sin(X[:, :2]) + rng.normal(size=(120, 2))
    X[5:7, 0] += outlier_offset
    monkeypatch.setattr(kernels.OnDemandKernel, "compute_gram", None)
    estimator, sweep = KernelRidge(kernel=kernel), {"alpha": [0.1, 10], "gamma": [0.1, 0.5]}
    options = {"sample_weight": weights, "resampling": resampling, "replicates": 6, "n_jobs": 1}
    actual = bv.decompose(estimator, X, y, sweep=sweep, **options)
    expected = bv.decompose(estimator, X, y, sweep=sweep, fast=False, **options)
    if outlier_offset <= 100:
        assert actual.paths == ["kernel_ridge"]
    for term in ("error", "variance", "train_error"):
        np.testing.assert_allclose(actual.table[term], expected.table[term], rtol=1e-7)
