"""The process of the wiki page, whose parameters give its three kinds of problem."""

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.process import Process


def rippled_arch(arch: float = 2.0, ripple: float = 0.5, noise: float = 1.0) -> Process:
    """x - arch x^2 + ripple sin(2.5 pi x), with x spaced evenly over [-1, 1]."""

    def compute_truth(X: Array) -> Array:
        x = X[:, 0]
        return x - arch * x**2 + ripple * np.sin(2.5 * np.pi * x)

    return Process(lambda rng, n: np.linspace(-1, 1, n), compute_truth, noise)
