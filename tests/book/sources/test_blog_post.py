import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

import biasvar as bv
from biasvar.book.sources.blog_post import claims
from biasvar.book.sources.blog_post.analysis import get_seasonal_rows, get_trend_rows
from biasvar.datasets.generators import generator
from biasvar.errors import InputError
from biasvar.models.bases import TrendAndWave
from tests.book.helpers import run_studies


@pytest.mark.parametrize(
    ("name", "end", "curve", "jitter"),
    [
        ("blog_seasonal", 8 * np.pi, lambda x: np.sin(x) + 0.3 * x, 0.3),
        ("blog_trend", 25, lambda x: 0.3 * x, 2),
    ],
)
def test_noise_is_nonnegative_and_its_mean_is_part_of_the_truth(name, end, curve, jitter):
    process = generator(name)
    X, y = process.sample(5000)
    x = np.linspace(0, end, 5000)
    np.testing.assert_allclose(X[:, 0], x)
    np.testing.assert_allclose(np.quantile((y - curve(x)) / jitter, [0, 1]), [0, 1], atol=0.005)
    np.testing.assert_allclose(process.expected(X)[:, 0], curve(x) + jitter / 2)
    assert process.noise_variance == pytest.approx(jitter**2 / 12)


def test_basis_without_wave_matches_polynomial_regression():
    X, y = generator("blog_trend").sample(50)
    model = make_pipeline(TrendAndWave(20, wave=False, high=25), LinearRegression())
    expected = bv.PolynomialRegression(20).fit(X, y).predict(X)
    np.testing.assert_allclose(model.fit(X, y).predict(X), expected, atol=1e-8)


def test_univariate_basis_rejects_several_features():
    with pytest.raises(InputError, match="one feature, not 2"):
        TrendAndWave().transform(np.ones((3, 2)))


def test_five_models_match_their_closed_forms():
    override = {"data": {"in_sample": True}}
    results = run_studies(
        "blog-post", {"seasonal": override, "trend": override | {"models": {"tree": None}}}
    )
    seasonal, trend = get_seasonal_rows(results), get_trend_rows(results)
    np.testing.assert_allclose(seasonal["variance"], 0.3**2 / 12 * np.array([2, 2, 3]) / 50)
    np.testing.assert_allclose(trend["variance"], 2**2 / 12 * np.array([21, 2]) / 50)
    x = np.linspace(0, 8 * np.pi, 50)
    missed_wave = np.sin(x) - np.polyval(np.polyfit(x, np.sin(x), 1), x)
    assert seasonal.loc["line", "bias2"] == pytest.approx(np.mean(missed_wave**2))
    assert [seasonal.loc["line + sine", "bias2"], *trend["bias2"]] == [0, 0, 0]


@pytest.mark.parametrize(
    ("amplitude", "expected_verdicts"),
    [(1, ["holds", "holds"]), (0, ["inconclusive", "inconclusive"])],
)
def test_zero_amplitude_makes_the_seasonal_claims_inconclusive(amplitude, expected_verdicts):
    results = run_studies("blog-post", {"seasonal": {"data": {"amplitude": amplitude}}})
    assert [
        claim.evaluate(results).verdict
        for claim in (claims.check_half_models, claims.check_four_cycles)
    ] == expected_verdicts


@pytest.mark.parametrize(("jitter", "expected_verdict"), [(2, "conditional"), (0, "holds")])
def test_bias_formula_holds_only_without_noise(jitter, expected_verdict):
    results = run_studies(
        "blog-post", {"trend": {"data": {"jitter": jitter}, "models": {"tree": None}}}
    )
    assert claims.check_bias_formula.check(results).verdict == expected_verdict


def test_seesaw_claim_is_conditional_and_too_little_data_claim_holds():
    results = run_studies("blog-post", {"seasonal": {}, "trend": {}})
    assert claims.check_seesaw.check(results).verdict == "conditional"
    assert claims.check_too_little_data.check(results).verdict == "holds"
