"""The blog post's processes. x is evenly spaced, and the noise is uniform from 0 to `jitter`."""

from collections.abc import Callable

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.process import Process


def blog_seasonal(slope: float = 0.3, amplitude: float = 1.0, jitter: float = 0.3) -> Process:
    """A straight trend plus four cycles of a sine."""
    return _make_evenly_spaced_process(
        8 * np.pi, lambda x: slope * x + amplitude * np.sin(x), jitter
    )


def blog_trend(slope: float = 0.3, jitter: float = 2.0) -> Process:
    """A straight trend from x = 0 to 25."""
    return _make_evenly_spaced_process(25, lambda x: slope * x, jitter)


def _make_evenly_spaced_process(
    end: float, curve: Callable[[Array], Array], jitter: float
) -> Process:
    from scipy.stats import uniform

    noise = uniform(0, jitter) if jitter else 0.0
    return Process(lambda rng, n: np.linspace(0, end, n), lambda X: curve(X[:, 0]), noise)
