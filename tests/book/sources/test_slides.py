from math import exp, log

import numpy as np
import pytest
from scipy.stats import kstest

import biasvar as bv
from biasvar.book.sources.slides import CAT_ERRORS, analysis, claims
from biasvar.book.sources.slides.analysis import (
    FittedCurves,
    diagnose_error_rates,
    evaluate_diagnosis_rule,
    get_house_rows,
)
from tests.book.helpers import run_studies


def run_house_study(**data):
    return run_studies("slides", {"houses": {"data": data, "examples": 0}})


@pytest.fixture(scope="module")
def pokemon_results():
    return run_studies("slides", {"pokemon": {}, "random-catch": {}})


def test_truths_at_known_points():
    price = bv.generator("house_prices").expected(np.array([[0], [2000]]))
    power = bv.generator("pokemon").expected(np.array([[300], [300 + 55 * log(3)]]))
    assert price.ravel() == pytest.approx([150, 800 - 650 * exp(-1)])
    assert power.ravel() == pytest.approx([725, 250 + 950 * 0.75])


@pytest.mark.parametrize("stratified", [True, False])
def test_pokemon_x_is_uniform_and_covers_each_stratum_only_if_stratified(stratified):
    process = bv.generator("pokemon", stratified=stratified)
    samples = np.array([process.sample(10, seed)[0].ravel() for seed in range(200)])
    assert kstest(samples.ravel(), "uniform", (0, 700)).pvalue > 0.001
    assert (np.sort(samples) // 70 == np.arange(10)).all() == stratified


def test_house_test_and_training_errors_match_their_closed_forms():
    rows = get_house_rows(run_house_study(noise=50, in_sample=True))
    variance = 50**2 * (rows["degree"] + 1) / rows["n_train"]
    assert rows["error"].tolist() == pytest.approx(rows["bias2_plus_noise"] + variance)
    assert rows["train_error"].tolist() == pytest.approx(rows["bias2_plus_noise"] - variance)


def test_variance_of_a_constant_includes_the_variance_of_the_truth(pokemon_results):
    truth = bv.generator("pokemon").expected(np.linspace(0, 700, 10_001)[:, None])
    measured = pokemon_results.get_term("variance", "random-catch", degree=0, n_train=100)
    assert measured.value == pytest.approx((truth.var() + 100**2) / 100, abs=4 * measured.se)


def test_projection_of_a_cubic_on_lines_matches_its_closed_form():
    x = np.linspace(-1, 1, 2001)
    cube = FittedCurves(x, np.empty((0, len(x))), x**3)
    assert cube.project(x**3, 1) == pytest.approx([0, 0.6 / 3**0.5], abs=1e-5)
    assert cube.compute_approximation_error(1) == pytest.approx(4 / 175, rel=1e-4)
    assert cube.compute_approximation_error(3) == pytest.approx(0, abs=1e-9)


def test_simulated_test_error_matches_the_decomposition(pokemon_results):
    expected = pokemon_results.get_term("error", "pokemon", degree=3)
    assert analysis.estimate_test_error(pokemon_results, 3).value == pytest.approx(
        expected.value, rel=0.02
    )


def test_variance_of_truth_claim_is_an_erratum(pokemon_results):
    assert claims.check_variance_of_truth.check(pokemon_results).verdict == "erratum"


def test_average_is_near_claim_is_inconclusive_without_stratification(pokemon_results):
    override = {"data": {"stratified": False}, "examples": 0}
    unstratified = run_studies("slides", {"pokemon": override, "random-catch": {"replicates": 100}})
    assert claims.check_average_is_near.check(pokemon_results).verdict == "holds"
    assert claims.check_average_is_near.check(unstratified).verdict == "inconclusive"


def test_every_degree_adds_variance_if_noise_dominates(pokemon_results):
    override = {"data": {"noise": 2000, "n_train": [10, 100]}, "replicates": 2000}
    noisy = run_studies("slides", {"pokemon": {"examples": 0}, "random-catch": override})
    assert claims.check_every_step.check(pokemon_results).verdict == "conditional"
    assert claims.check_every_step.check(noisy).verdict == "holds"


def test_cat_error_rates_get_the_slides_diagnoses():
    expected = ["variance", "bias", "bias and variance", "neither"]
    assert [diagnose_error_rates(*pair) for pair in CAT_ERRORS] == expected


def test_diagnosis_rule_fails_only_because_of_noise():
    noisy, clean = run_house_study(), run_house_study(noise=0, in_sample=True)
    cases = evaluate_diagnosis_rule(get_house_rows(noisy))
    assert cases["correct_above_noise"].all() and not cases.query("not correct")["biased"].any()
    assert claims.check_diagnosis.check(noisy).verdict == "conditional"
    assert claims.check_diagnosis.check(clean).verdict == "holds"


@pytest.mark.parametrize(
    ("feature_counts", "expected_verdict"), [([1, 4], "holds"), ([4, 15], "fails")]
)
def test_only_informative_features_lower_bias(feature_counts, expected_verdict):
    models = {"forward-selection": {"sweep": {"n_nonzero_coefs": feature_counts}}}
    results = run_studies("slides", {"features": {"models": models, "replicates": 100}})
    assert claims.check_more_features.check(results).verdict == expected_verdict
