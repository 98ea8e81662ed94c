"""The terms as shares of the error."""

import numpy as np
import pytest

from biasvar.summary.shares import TERM_CORRELATION, Share, compute_share, format_share


def make_terms(variance, remainder, variance_se, remainder_se):
    return {
        "error": variance + remainder,
        "variance": variance,
        "bias2_plus_noise": remainder,
        "variance_se": variance_se,
        "bias2_plus_noise_se": remainder_se,
    }


def test_interval_matches_simulated_quantiles():
    covariance = TERM_CORRELATION * 0.1 * 0.2
    draws = np.random.default_rng(0).multivariate_normal(
        [3, 7], [[0.01, covariance], [covariance, 0.04]], 100_000
    )
    expected = np.quantile(draws[:, 0] / draws.sum(axis=1), [0.5, 0.05, 0.95])
    share = compute_share(make_terms(3, 7, 0.1, 0.2), "variance")
    np.testing.assert_allclose(share, expected, atol=1e-3)


@pytest.mark.parametrize(
    ("terms", "term", "expected"),
    [
        (make_terms(1.1, -0.1, 0.1, 0.1), "variance", "100% (84% to 100%)"),
        (make_terms(1.1, -0.1, 0.1, 0.1), "bias2_plus_noise", "0% (0% to 16%)"),
        (make_terms(1, 3, np.nan, np.nan), "variance", "25%"),
        (make_terms(0, 0, 0, 0), "variance", "n/a"),
        ({"error": 1, "drift": -0.5, "drift_se": 0.1}, "drift", "0%"),
    ],
)
def test_share_stays_in_range(terms, term, expected):
    assert format_share(compute_share(terms, term)) == expected


def test_small_share_is_not_rounded_to_zero():
    assert format_share(Share(0.004, 0.001, 0.02)) == "0.4% (0.1% to 2%)"
