"""Synthetic stand-ins for the data of "Bias and Variance in Machine Learning"."""

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.process import Process

FLOOR_AREA_RANGE = (500, 4000)
MAX_POWER = 700


def house_prices(noise: float = 60.0) -> Process:
    """Price in thousands of dollars, at evenly spaced floor areas in square feet."""

    def compute_truth(X: Array) -> Array:
        return 150 + 650 * (1 - np.exp(-((X[:, 0] / 2000) ** 2.5)))

    return Process(lambda rng, n: np.linspace(*FLOOR_AREA_RANGE, n), compute_truth, noise)


def pokemon(noise: float = 100.0, stratified: bool = True) -> Process:
    """Combat power after evolving, as a logistic function of the uniform power before.

    A `stratified` sample of n has one point in each n-th of the range. Otherwise the points can
    cluster, and a polynomial that extrapolates from them has very heavy-tailed errors.
    """

    def draw_features(rng: np.random.Generator, n: int) -> Array:
        uniforms = rng.random(n)
        return MAX_POWER * ((np.arange(n) + uniforms) / n if stratified else uniforms)

    def compute_truth(X: Array) -> Array:
        return 250 + 950 / (1 + np.exp((300 - X[:, 0]) / 55))

    return Process(draw_features, compute_truth, noise)
