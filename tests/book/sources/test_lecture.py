import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

from biasvar.book.claims import evaluate_claims
from biasvar.book.sources.lecture import claims
from biasvar.models.bases import GaussianBumps
from tests.book.helpers import run_studies


def make_knn_override(*neighbor_counts):
    model = {"sweep": {"n_neighbors": list(neighbor_counts)}}
    return {"replicates": 40, "models": {"probabilities": model, "decisions": model}}


def test_gaussian_bumps_match_an_rbf_kernel_on_evenly_spaced_centers():
    X = np.random.default_rng(0).uniform(-1, 3, (30, 1))
    expected = rbf_kernel(X, [[-1], [0], [1], [2], [3]], gamma=1 / (2 * 0.4**2))
    np.testing.assert_allclose(GaussianBumps(5, 0.4, -1, 3).fit_transform(X), expected)


@pytest.mark.parametrize(("folds", "expected_verdict"), [(5, "holds"), (2, "fails")])
def test_cross_validation_claim_holds_with_five_folds_and_fails_with_two(folds, expected_verdict):
    reduced = {"models": {"ridge": {"sweep": {"fit__alpha": [0.3, 1]}}}, "examples": 0}
    selection = {"methods": ["kfold", "jackknife"], "folds": folds, "samples": 250}
    sine = reduced | {"data": {"n_train": 25}, "selection": selection}
    results = run_studies(
        "lecture", {"sine": sine, "larger-sine": reduced | {"selection": {"samples": 50}}}
    )
    assert claims.check_cross_validation.check(results).verdict == expected_verdict


@pytest.mark.parametrize(
    ("neighbor_counts", "expected_verdict"),
    [((1,), "holds"), ((1, 41), "conditional"), ((41,), "fails")],
)
def test_variance_dominates_verdict_depends_on_n_neighbors(neighbor_counts, expected_verdict):
    results = run_studies("lecture", {"classes": make_knn_override(*neighbor_counts)})
    assert claims.check_variance_dominates.check(results).verdict == expected_verdict


def test_claims_that_need_error_estimates_are_untested_without_them():
    sine = {"replicates": 100, "selection": {"methods": []}}
    results = run_studies("lecture", {"sine": sine, "classes": make_knn_override(9)})
    table = evaluate_claims([results]).set_index("id")
    untested = table.index[table["evidence"].str.startswith("Not tested")]
    assert list(untested) == ["lecture/noisy-targets", "lecture/cross-validation"]
    assert table.loc["lecture/theorem", "verdict"] == "holds"
    assert table.loc["lecture/variance-in-words", "verdict"] == "erratum"
