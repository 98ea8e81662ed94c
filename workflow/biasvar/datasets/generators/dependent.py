"""Processes whose training rows are correlated with each other, but not with the test rows."""

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.process import Process
from biasvar.errors import InputError

TRAIT_COUNT = 3
READING_COUNT = 8
TEST_DAY_RANGE = (100, 365)  # days after the last row, when the autocorrelation has decayed
DAYS_PER_UNIT = 3650  # scales the date so that it has little weight in a distance


def repeat_visits(visits: int = 5, personal: float = 1.0, noise: float = 0.3) -> Process:
    """People with three fixed traits, each seen `visits` times. A test row is a new person.

    The target is the sum of two traits, plus a random intercept per person with standard deviation
    `personal`, plus `noise` at each visit.
    """

    def draw_people(rng: np.random.Generator, n: int) -> Array:
        return rng.standard_normal((n, TRAIT_COUNT))

    def draw_rows(rng: np.random.Generator, n: int) -> tuple[Array, Array]:
        person_indices = np.arange(n) // visits
        X = draw_people(rng, n)[person_indices]
        intercepts = rng.normal(0, personal, n)[person_indices]
        return X, _sum_first_two_features(X) + intercepts + rng.normal(0, noise, n)

    if visits < 1:
        raise InputError(f"visits must be 1 or more, not {visits!r}.")
    return Process(
        draw_people,
        _sum_first_two_features,
        np.hypot(personal, noise),
        training_rows=draw_rows,
        groups=0,
    )


def daily_series(memory: float = 0.95, noise: float = 1.0) -> Process:
    """A row a day, with eight readings and the date. A test row is a day some months later.

    The target is the sum of two readings, plus noise. Each reading, and the noise, has the
    correlation `memory` with the day before. The truth itself never changes.
    """
    from scipy.signal import lfilter

    def draw_test_days(rng: np.random.Generator, n: int) -> Array:
        return np.column_stack(
            [
                rng.standard_normal((n, READING_COUNT)),
                rng.uniform(*TEST_DAY_RANGE, n) / DAYS_PER_UNIT,
            ]
        )

    def draw_rows(rng: np.random.Generator, n: int) -> tuple[Array, Array]:
        innovations = rng.standard_normal((n, READING_COUNT + 1))
        innovations[1:] *= np.sqrt(1 - memory**2)
        series = lfilter([1], [1, -memory], innovations, axis=0)
        X = np.column_stack([series[:, :READING_COUNT], np.arange(1 - n, 1) / DAYS_PER_UNIT])
        return X, _sum_first_two_features(X) + noise * series[:, READING_COUNT]

    if not 0 <= memory < 1:
        raise InputError(f"memory must be at least 0 and below 1, not {memory!r}.")
    return Process(
        draw_test_days, _sum_first_two_features, noise, training_rows=draw_rows, time=READING_COUNT
    )


def _sum_first_two_features(X: Array) -> Array:
    return X[:, 0] + X[:, 1]
