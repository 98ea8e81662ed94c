import numpy as np
import pytest

from biasvar.book.sources.beyond import claims
from biasvar.book.sources.beyond.analysis import compute_minimum_norm_terms
from biasvar.datasets.generators import generator
from biasvar.datasets.generators.decaying import compute_decaying_coefficients
from biasvar.errors import InputError
from biasvar.models.bases import FirstColumns
from tests.book.helpers import run_studies


def test_decaying_coefficients_have_unit_norm_and_follow_a_power_law():
    slopes = generator("fading_linear", features=3, decay=1).expected(np.eye(3))[:, 0]
    np.testing.assert_allclose(slopes, np.array([6, 3, 2]) / 7)


def test_first_columns_rejects_a_count_above_the_feature_count():
    X = np.arange(6.0).reshape(2, 3)
    np.testing.assert_array_equal(FirstColumns(2).fit_transform(X), [[0, 1], [3, 4]])
    with pytest.raises(InputError, match="the 3 features, not 4"):
        FirstColumns(4).fit_transform(X)


@pytest.mark.parametrize("p", [4, 24, 30])
def test_closed_form_matches_pseudoinverse_fits(p):
    """With independent standard normal inputs, the terms are those of the coefficients."""
    rng, coefficients, n_train = (
        np.random.default_rng(0),
        compute_decaying_coefficients(30, 0.5),
        14,
    )
    X = rng.standard_normal((4000, n_train, 30))
    y = X @ coefficients + 0.5 * rng.standard_normal((4000, n_train))
    fits = np.pad((np.linalg.pinv(X[..., :p]) @ y[..., None])[..., 0], ((0, 0), (0, 30 - p)))
    terms = compute_minimum_norm_terms(coefficients, 0.5**2, n_train).loc[p]
    assert terms["bias2"] == pytest.approx(
        ((fits.mean(axis=0) - coefficients) ** 2).sum(), rel=0.05
    )
    assert terms["variance"] == pytest.approx(fits.var(axis=0).sum(), rel=0.05)


def test_closed_form_variance_is_nan_at_the_interpolation_threshold():
    terms = compute_minimum_norm_terms(compute_decaying_coefficients(20, 0.5), 1, 10)
    assert list(terms.index[terms["variance"].isna()]) == [9, 10, 11]


@pytest.mark.parametrize(
    ("feature_counts", "expected_verdict"),
    [([2, 16], "holds"), ([2, 16, 45, 120], "conditional"), ([45, 120], "fails")],
)
def test_variance_grows_with_parameters_only_below_the_interpolation_threshold(
    feature_counts, expected_verdict
):
    override = {"replicates": 60, "models": {"ridge": {"sweep": {"inputs__count": feature_counts}}}}
    results = run_studies("beyond", {"double-descent": override | {"data": {"n_test": 300}}})
    assert claims.check_more_parameters.check(results).verdict == expected_verdict


@pytest.mark.parametrize(("n_train", "expected_verdict"), [(15, "conditional"), (500, "holds")])
def test_mean_error_is_stable_with_enough_rows(n_train, expected_verdict):
    override = {"replicates": 500, "data": {"n_train": n_train}}
    results = run_studies("beyond", {"heavy-tails": override})
    assert claims.check_mean_stability.check(results).verdict == expected_verdict


def test_repeat_visits_share_features_and_a_random_effect():
    process = generator("repeat_visits", visits=4, personal=2, noise=0.5)
    X, y = process.sample(40_000)
    assert (X.reshape(-1, 4, 3) == X[::4, None]).all()
    residuals = (y - process.expected(X)[:, 0]).reshape(-1, 4)
    assert residuals.var(axis=1, ddof=1).mean() == pytest.approx(0.25, rel=0.05)
    assert residuals.var() == pytest.approx(process.noise_variance, rel=0.05)


def test_daily_series_is_autocorrelated_and_test_days_are_later():
    process = generator("daily_series", memory=0.8, noise=2)
    X, y = process.sample(40_000)
    for series, variance in ((X[:, 0], 1), (y - process.expected(X)[:, 0], 4)):
        assert np.corrcoef(series[1:], series[:-1])[0, 1] == pytest.approx(0.8, abs=0.02)
        assert series.var() == pytest.approx(variance, rel=0.08)
    assert process.draw_features(np.random.default_rng(0), 500)[:, -1].min() > X[:, -1].max()


@pytest.mark.parametrize("is_dependent", [True, False])
def test_shuffled_split_is_optimistic_only_for_dependent_rows(is_dependent):
    people, days = ({}, {}) if is_dependent else ({"visits": 1}, {"memory": 0})
    data = {"visits": people, "new-people": people, "days": days, "new-days": days}
    results = run_studies(
        "beyond", {name: {"data": override, "examples": 0} for name, override in data.items()}
    )
    assert claims.check_shuffled_split.check(results).verdict == (
        "fails" if is_dependent else "holds"
    )
    assert (claims.check_structured_split.check(results).verdict == "holds") == is_dependent
