"""Fits on fixed features are scored at new points, because they overfit between the old ones."""

import numpy as np
import pytest

import biasvar as bv
from biasvar.summary.formatting import describe_method

POLYNOMIAL = bv.PolynomialRegression(8)


def make_process(inputs=lambda rng, n: np.linspace(0, 1, n), **options):
    return bv.Process(inputs, lambda X: X[:, 0], noise=1.0, **options)


def compute_reference_variance(x, points, degree=8):
    basis = np.polynomial.chebyshev.chebvander
    smoother = basis(2 * points - 1, degree) @ np.linalg.pinv(basis(2 * x - 1, degree))
    return (smoother**2).sum(axis=1).mean()


def test_evenly_spaced_features_are_scored_between_the_training_points():
    result = bv.simulate(POLYNOMIAL, make_process(), n_train=10, n_test=301)
    expected = compute_reference_variance(np.linspace(0, 1, 10), np.linspace(0, 1, 301))
    assert result.table["variance"][0] == pytest.approx(expected)
    assert expected > 1.5 * 9 / 10  # in sample it is p / n
    assert not result.table["error_se"].any()


def test_fixed_random_features_are_scored_on_fresh_draws():
    options = {"n_train": 12, "fixed_inputs": True}
    out_of_sample = bv.simulate(POLYNOMIAL, "sine", **options).table.iloc[0]
    in_sample = bv.simulate(POLYNOMIAL, "sine", in_sample=True, **options).table.iloc[0]
    assert in_sample["variance"] == pytest.approx(0.3**2 * 9 / 12)
    assert out_of_sample["variance"] > 2 * in_sample["variance"]
    assert out_of_sample["variance_se"] > 0 == in_sample["variance_se"]


def test_new_inputs_defines_the_test_points():
    x, points = np.linspace(0, 1, 11) ** 2, np.linspace(0, 1, 50)
    process = make_process(x, new_inputs=lambda rng, n: np.linspace(0, 1, n))
    result = bv.simulate(POLYNOMIAL, process, n_test=50)
    assert result.table["variance"][0] == pytest.approx(compute_reference_variance(x, points))


@pytest.mark.parametrize(
    "inputs",
    [np.arange(10.0), lambda rng, n: np.arange(10.0), lambda rng, n: np.arange(n)],
    ids=["an array", "one size only", "extrapolates"],
)
def test_fallback_to_in_sample_scoring_is_reported(inputs):
    result = bv.simulate(POLYNOMIAL, make_process(inputs), n_train=10)
    assert result.table["variance"][0] == pytest.approx(9 / 10)
    assert "scored at the training inputs" in describe_method(result)


def test_in_sample_requires_fixed_inputs():
    with pytest.raises(bv.InputError, match="needs fixed inputs"):
        bv.simulate(POLYNOMIAL, "sine", n_train=20, in_sample=True)
