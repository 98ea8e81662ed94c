"""`PolynomialRegression` as a scikit-learn estimator."""

from contextlib import suppress
from fractions import Fraction
from unittest import SkipTest

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import estimator_checks_generator
from sklearn.utils.validation import validate_data

import biasvar as bv


class FirstFeatureRegression(bv.PolynomialRegression):
    """With only the first feature, the fit scores poorly on the checks' datasets."""

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True
        return tags


def validate_and_take_first_feature(estimator, *arrays, **options):
    result = validate_data(estimator, *arrays, **options)
    if isinstance(result, tuple):
        X, y = result
        return X[:, :1], y
    return result[:, :1]


@pytest.mark.filterwarnings("ignore")
def test_passes_estimator_checks(monkeypatch):
    """The checks use several features. All are validated, and the first is fitted."""
    monkeypatch.setattr("biasvar.models.polynomial.validate_data", validate_and_take_first_feature)
    for estimator, check in estimator_checks_generator(FirstFeatureRegression()):
        with suppress(SkipTest):
            check(estimator)


def fit_in_rational_arithmetic(x, y, degree):
    """Solve the normal equations exactly, and return the fitted values."""
    powers = np.array([[Fraction(value) ** k for k in range(degree + 1)] for value in x])
    system = powers.T @ np.column_stack([powers, [Fraction(value) for value in y]])
    for row in range(degree + 1):
        pivot = system[row] / system[row, row]
        system -= np.outer(system[:, row], pivot)
        system[row] = pivot
    return (powers @ system[:, -1]).astype(float)


@pytest.mark.parametrize("degree", [0, 1, 8, 12])
def test_is_accurate_far_from_the_origin(degree):
    rng = np.random.default_rng(degree)
    x, y = rng.uniform(2000, 2020, 20), rng.normal(size=20)
    actual = bv.PolynomialRegression(degree).fit(x[:, None], y).predict(x[:, None])
    np.testing.assert_allclose(actual, fit_in_rational_arithmetic(x, y, degree), atol=1e-8)


def test_too_few_distinct_points_give_the_lowest_interpolating_degree():
    estimator = bv.PolynomialRegression(5).fit([[0], [0], [2], [2]], [0, 2, 4, 6])
    np.testing.assert_allclose(estimator.predict([[1], [10]]), [3, 21])


def test_grid_search_selects_the_true_degree():
    x = np.linspace(-1, 1, 30)
    search = GridSearchCV(bv.PolynomialRegression(), {"degree": [0, 1, 2, 3]})
    assert search.fit(x[:, None], x**3).best_params_ == {"degree": 3}


@pytest.mark.parametrize(
    ("degree", "feature_count", "message"),
    [(-1, 1, "an integer"), (1.5, 1, "an integer"), (2, 2, "one feature, not 2")],
)
def test_invalid_degree_or_feature_count_is_rejected(degree, feature_count, message):
    with pytest.raises(bv.InputError, match=message):
        bv.PolynomialRegression(degree).fit(np.ones((5, feature_count)), np.arange(5))
