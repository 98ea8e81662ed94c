"""Batched L-BFGS against SciPy's, and on larger datasets than the contract test's."""

import numpy as np
import pytest
from scipy import optimize
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from biasvar.datasets.batch import IndexedDataset
from biasvar.sweeps.solvers.linear import lbfgs, likelihood
from tests.sweeps.cases import assert_matches_refitting, make_batch

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize("length_scale", [1e-2, 1, 30])
def test_lbfgs_stops_where_scipy_does(length_scale):
    """A first step of unit length is far too long or too short, which exercises the line search."""
    rng, tol = np.random.default_rng(0), 0.01 / length_scale
    matrices = rng.normal(size=(40, 6, 3)) / length_scale
    x0 = length_scale * rng.normal(size=(40, 3))

    def evaluate_batch(problems, x):
        z = np.einsum("pij,pj->pi", matrices[problems], x)
        terms = np.sqrt(1 + z**2)
        return terms.sum(axis=1), np.einsum("pij,pi->pj", matrices[problems], z / terms)

    def evaluate_problem(x, problem):
        values, gradients = evaluate_batch([problem], x[None])
        return values[0], gradients[0]

    solutions, converged = lbfgs.minimize(evaluate_batch, x0, tol, 100)
    assert converged.all()
    options = {"gtol": tol, "ftol": lbfgs.MIN_RELATIVE_DECREASE}
    for problem, start in enumerate(x0):
        expected = optimize.minimize(
            evaluate_problem, start, (problem,), jac=True, method="L-BFGS-B", options=options
        )
        np.testing.assert_allclose(solutions[problem], expected.x, rtol=1e-5)


@pytest.mark.parametrize("load_dataset", [load_breast_cancer, load_wine])
@pytest.mark.parametrize(("transform", "solver_name"), [(scale, "logistic"), (np.array, "general")])
def test_logistic_regression_matches_refitting_on_real_data(
    load_dataset, transform, solver_name, monkeypatch
):
    """On unscaled features the estimator reaches `max_iter`, so the model is refitted."""
    monkeypatch.setattr(likelihood, "COEFFICIENT_CHUNK_SIZE", 130)
    X, y = load_dataset(return_X_y=True)
    batch = make_batch(IndexedDataset(transform(X), y[:, None], np.unique(y)), 3, n_train=150)
    sweep = {"C": [0.1, 1, 1e3, np.inf]}
    names = assert_matches_refitting(LogisticRegression(), sweep, "probability", batch, atol=1e-6)
    assert names == [solver_name]
