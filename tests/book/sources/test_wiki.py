import numpy as np
import pytest

import biasvar as bv
from biasvar.book.sources.wiki import claims
from biasvar.book.sources.wiki.analysis import (
    describe_winning_sizes,
    get_rows_by_degree,
    list_model_pairs,
)
from tests.book.helpers import run_studies


def run_noisy_study(**data):
    return run_studies("wiki", {"wiggly-noisy": {"data": data, "examples": 0}})


def test_truth_at_known_points():
    process = bv.generator("rippled_arch", arch=2, ripple=0.5)
    assert process.expected(np.array([[0], [0.2], [-1]])).ravel() == pytest.approx([0, 0.62, -3.5])


def test_terms_on_the_smooth_truth_match_their_closed_forms():
    n, arch, noise = 25, 0.7, 0.5
    data = {"arch": arch, "noise": noise, "n_train": n, "in_sample": True}
    rows = get_rows_by_degree(run_studies("wiki", {"smooth": {"data": data}}), "smooth")
    # On a symmetric grid, a line takes up x and leaves all the spread of x^2.
    line_bias2 = arch**2 * 4 * (n + 1) * (n**2 - 4) / (45 * (n - 1) ** 3)
    assert rows["bias2"].tolist()[1:4] == pytest.approx([line_bias2, 0, 0])
    assert rows["variance"].tolist() == pytest.approx(noise**2 * (rows["degree"] + 1) / n)


def test_flexible_ridge_matches_the_minimum_norm_fit():
    p, n, signal = 100, 40, 2
    override = {"data": {"n_train": n}, "models": {"ridge": {"params": {"fit_intercept": False}}}}
    (pair,) = list_model_pairs(
        run_studies("wiki", {"many-predictors": override}), "many-predictors"
    )
    expected = signal**2 * (1 - n / p) + n / (p - n - 1) + 1
    assert pair.flexible["error"] == pytest.approx(expected, abs=4 * pair.flexible["error_se"])


@pytest.mark.parametrize(
    ("sizes", "expected_verdict", "expected_description"),
    [
        ([30, 40], "holds", "at no size tried"),
        ([30, 200, 300], "conditional", "on 200 and 300 rows"),
        ([200], "fails", "at every size tried"),
    ],
)
def test_heavy_noise_verdict_depends_on_the_training_sizes(
    sizes, expected_verdict, expected_description
):
    results = run_noisy_study(n_train=sizes)
    assert claims.check_heavy_noise.check(results).verdict == expected_verdict
    assert (
        describe_winning_sizes(list_model_pairs(results, "wiggly-noisy"), "flexible")
        == expected_description
    )


def test_non_linear_claim_needs_the_ripple():
    assert claims.check_non_linear.check(run_noisy_study(n_train=200)).verdict == "holds"
    assert claims.check_non_linear.check(run_noisy_study(n_train=200, ripple=0)).verdict == "fails"
    assert (
        claims.check_non_linear.evaluate(run_noisy_study(n_train=200, ripple=0)).verdict
        == "inconclusive"
    )


@pytest.mark.parametrize(("signal", "expected_verdict"), [(0.3, "holds"), (2, "conditional")])
def test_many_predictors_claim_holds_with_a_weak_signal(signal, expected_verdict):
    data = {"signal": signal, "n_train": [40, 90]}
    results = run_studies("wiki", {"many-predictors": {"data": data}})
    assert claims.check_many_predictors.check(results).verdict == expected_verdict


def test_unsquared_bias_formula_holds_only_without_bias():
    def get_verdict(**data):
        override = {"data": data}
        return claims.check_formula.check(run_studies("wiki", {"wiggly-clean": override})).verdict

    assert get_verdict() == "erratum"
    assert get_verdict(arch=0, ripple=0, noise=2, n_train=300) == "holds"
