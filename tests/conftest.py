import numpy as np
import pytest

import biasvar as bv


@pytest.fixture(scope="session")
def assert_near():
    """Assert a term within four standard errors, each at most `precision` times the value."""

    def check_term(row, term, expected, precision=0.1):
        assert abs(row[term] - expected) <= 4 * row[f"{term}_se"], (term, row[term], expected)
        assert row[f"{term}_se"] <= precision * (abs(expected) or row["variance"])

    return check_term


@pytest.fixture(scope="session")
def friedman_table():
    return bv.generator("friedman1").sample(200)


@pytest.fixture(scope="session")
def classes_process():
    """Classes around the unit circle. Without label noise, the class is deterministic."""

    def make_process(count, noisy):
        angles = 2 * np.pi * np.arange(count) / count

        def compute_probabilities(X):
            scores = np.exp(2 * X @ [np.cos(angles), np.sin(angles)])
            if not noisy:
                return np.eye(count)[scores.argmax(axis=1)]
            return scores / scores.sum(axis=1, keepdims=True)

        return bv.Process(
            lambda rng, n: rng.normal(size=(n, 2)), compute_probabilities, classes=range(count)
        )

    return make_process
