"""Generators of time-ordered and grouped tables, and their true terms, for `calibration`.

No constant in the standard errors was chosen on the rivers, the clinics or the seedlings. If one of
them prompts a change to a constant, add a new generator to validate it on.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.signal import lfilter
from sklearn.base import clone

import biasvar as bv

REPLICATE_COUNT = 30
FITS_PER_BATCH = 8


def draw_overlapping_outcomes(rng, drift):
    """An outcome sums the shocks of six days. With `drift`, one coefficient changes sign."""
    days = np.arange(720)
    X = rng.uniform(-1, 1, (len(days), 3))
    noise = np.convolve(rng.standard_normal(len(days) + 5), np.ones(6), "valid") / np.sqrt(6)
    coefficient = 2 - 4 * days / len(days) if drift else 2
    return X, coefficient * X[:, 0] + 2 * X[:, 1] * X[:, 2] + X[:, 1] + 0.8 * noise, days


def draw_shops(rng, drift):
    """Four shops share the weather and half of their noise variance. With `drift`, sales grow."""
    days = np.arange(200).repeat(4)
    weather, shared_noise = lfilter([0.8], [1, -0.6], rng.standard_normal((2, 250)))[:, 50:]
    price, has_offer = rng.uniform(1, 3, len(days)), rng.random(len(days)) < 0.3
    trend = 3 * days / 200 if drift else 0
    sales = 4 / price + np.tanh(weather[days]) * (1 + has_offer) + trend
    noise = 0.6 * (shared_noise[days] + rng.standard_normal(len(days)))
    return np.column_stack([weather[days], price, has_offer]), sales + noise, days


def draw_rivers(rng, drift):
    """Three gauges share the rain, and each has AR(1) noise. With `drift`, the response grows."""
    days = np.arange(240).repeat(3)
    rain = lfilter([1, 0.5], [1], rng.gamma(2, 0.5, 241))[1:][days]
    noise = lfilter([0.7], [1, -0.7], rng.standard_normal((290, 3)), axis=0)[50:].ravel()
    size, temperature = np.tile([0.5, 1, 1.5], 240), rng.uniform(0, 2, len(days))
    response = 2 + 2 * days / 240 if drift else 2
    flow = size * np.sqrt(rain) * response - temperature
    return np.column_stack([rain, size, temperature]), flow + 0.6 * noise, days


def draw_clinics(rng, group_count):
    """Each clinic has 3 to 12 patients, a random intercept and a random slope for the dose."""
    clinic = np.arange(group_count).repeat(rng.integers(3, 13, group_count))
    intercept, slope, staff = rng.standard_normal((3, group_count))[:, clinic]
    dose, age, noise = rng.standard_normal((3, len(clinic)))
    y = intercept + (1 + 0.5 * slope) * dose + np.abs(age) + 0.5 * staff + 0.7 * noise
    return np.column_stack([dose, age, staff]), y, clinic


def draw_seedlings(rng, group_count):
    """Each plant is measured in eight weeks, and grows toward its own final height."""
    plant, week = np.arange(group_count).repeat(8), np.tile(np.arange(8), group_count)
    light, water, vigor = rng.uniform(0, 1, (3, group_count))[:, plant]
    height = (3 + 2 * light + 3 * vigor) / (1 + np.exp(3 - week * (0.6 + 0.4 * water)))
    X = np.column_stack([week / 7, light, water])
    return X, height + 0.3 * rng.standard_normal(len(plant)), plant


def compute_mse(estimator, X, y):
    return np.mean((estimator.predict(X) - y) ** 2)


def compute_batch_terms(estimators, training_sets, X_test, y_test):
    """Return the error, variance, bias² + noise and training error of the fitted `estimators`."""
    predictions = np.array([estimator.predict(X_test) for estimator in estimators])
    error = np.mean((predictions - y_test) ** 2)
    variance = predictions.var(axis=0, ddof=1).mean()
    train_errors = [
        compute_mse(estimator, X, y)
        for estimator, (X, y) in zip(estimators, training_sets, strict=True)
    ]
    return [error, variance, error - variance, np.mean(train_errors)]


@dataclass(frozen=True)
class SeriesCase:
    """`correlation_days` is the lag up to which the noise is autocorrelated."""

    draw: Callable
    correlation_days: int
    terms = ("error", "variance", "bias2_plus_noise", "train_error", "drift")

    def estimate(self, estimator, seed):
        X, y, days = self.draw(np.random.default_rng(seed))
        options = {"replicates": REPLICATE_COUNT, "random_state": seed, "n_jobs": 1}
        result = bv.decompose(estimator, X, y, time=days, n_train=len(y) // 5, **options)
        return result.table.iloc[0]

    def compute_true_terms(self, estimator, batch_count):
        """Train each fit on its own series, and test it on independent ones."""
        rng, batch_terms = np.random.default_rng(0), []
        days = self.draw(rng)[2]
        test_days, n_train = (days[-1] + 1) // 10, len(days) // 5
        train_days = int(4.5 * test_days) + 2 * self.correlation_days
        block_count = min(12, train_days // (4 * self.correlation_days))
        for batch_index in range(batch_count):
            test_start = test_days * (7 + batch_index % 3)
            train_end = test_start - self.correlation_days
            test_mask = (days >= test_start) & (days < test_start + test_days)
            train_period = np.flatnonzero((days >= train_end - train_days) & (days < train_end))
            blocks = np.array_split(train_period, block_count)
            training_sets = []
            for _ in range(FITS_PER_BATCH):
                X, y, _ = self.draw(rng)
                rows = np.concatenate([blocks[index] for index in rng.permutation(block_count)])
                training_sets.append((X[rows[:n_train]], y[rows[:n_train]]))
            estimators = [clone(estimator).fit(X, y) for X, y in training_sets]

            test_series = [self.draw(rng)[:2] for _ in range(FITS_PER_BATCH)]
            X_test = np.vstack([X[test_mask] for X, _ in test_series])
            y_test = np.concatenate([y[test_mask] for _, y in test_series])
            terms = compute_batch_terms(estimators, training_sets, X_test, y_test)
            train_period_errors = [
                compute_mse(fitted, X[train_period], y[train_period])
                for fitted, (X, y) in zip(estimators, test_series, strict=True)
            ]
            drift = terms[0] - np.mean(train_period_errors)
            batch_terms.append([*terms, drift])
        return np.mean(batch_terms, axis=0)


@dataclass(frozen=True)
class GroupedCase:
    draw: Callable
    group_count: int
    terms = ("error", "variance", "bias2_plus_noise", "train_error")

    def estimate(self, estimator, seed):
        X, y, groups = self.draw(np.random.default_rng(seed), self.group_count)
        options = {"replicates": REPLICATE_COUNT, "random_state": seed, "n_jobs": 1}
        return bv.decompose(estimator, X, y, groups=groups, **options).table.iloc[0]

    def compute_true_terms(self, estimator, batch_count):
        rng, batch_terms = np.random.default_rng(0), []
        train_group_count = round(0.4 * self.group_count)
        for _ in range(batch_count):
            training_sets = [self.draw(rng, train_group_count)[:2] for _ in range(FITS_PER_BATCH)]
            estimators = [clone(estimator).fit(X, y) for X, y in training_sets]
            X_test, y_test, _ = self.draw(rng, 100)
            batch_terms.append(compute_batch_terms(estimators, training_sets, X_test, y_test))
        return np.mean(batch_terms, axis=0)


SERIES = {
    "overlapping outcomes": SeriesCase(partial(draw_overlapping_outcomes, drift=False), 6),
    "overlapping outcomes, drift": SeriesCase(partial(draw_overlapping_outcomes, drift=True), 6),
    "four shops": SeriesCase(partial(draw_shops, drift=False), 3),
    "four shops, drift": SeriesCase(partial(draw_shops, drift=True), 3),
    "three rivers": SeriesCase(partial(draw_rivers, drift=False), 5),
    "three rivers, drift": SeriesCase(partial(draw_rivers, drift=True), 5),
}
GROUPS = {
    "35 clinics": GroupedCase(draw_clinics, 35),
    "25 seedlings": GroupedCase(draw_seedlings, 25),
}
