"""The processes of "Generalization Error & Bias/Variance Tradeoff"."""

import numpy as np
import pandas as pd

from biasvar.arrays import Array
from biasvar.datasets.process import Process
from biasvar.datasets.rng import make_rng


def course_curve(inputs_file: str | None = None) -> Process:
    """A curve that levels off, with most points near its steep end and uniform noise.

    `inputs_file` fixes x at sample 1 of a table with the columns `sample` and `x`. Fits are
    then scored at even steps across that sample's range.
    """
    from scipy.stats import uniform

    def compute_truth(X: Array) -> Array:
        return 108 - 312_500 / X[:, 0] ** 5

    noise = uniform(-10, 20)
    if inputs_file is None:
        return Process(lambda rng, n: 5 + 5 * rng.beta(0.3, 1, (n, 1)), compute_truth, noise)
    x = pd.read_csv(inputs_file).query("sample == 1")["x"].to_numpy()
    return Process(
        x, compute_truth, noise, new_inputs=lambda rng, n: np.linspace(x.min(), x.max(), n)
    )


def mixture(
    centres_seed: int = 0,
    centres_file: str | None = None,
    spread: float = 0.2,
    balanced: bool = False,
) -> Process:
    """Two equally likely classes, each a mixture of ten Gaussians of variance `spread`.

    The centres are drawn with `centres_seed`, or are that seed's rows in `centres_file`.
    A `balanced` training set has half of its rows in each class, as in the notes. Otherwise each
    row's class is drawn independently.
    """
    if centres_file is None:
        class_means = np.array([[[1.5, 0.0]], [[0.0, 1.5]]])
        offsets = make_rng(centres_seed, "centres").normal(size=(2, 10, 2))
        centers = (class_means + offsets).reshape(-1, 2)
    else:
        table = pd.read_csv(centres_file)
        table = table[table["seed"] == centres_seed].sort_values("class", kind="stable")
        centers = table[["x1", "x2"]].to_numpy()

    def draw_features(rng: np.random.Generator, n: int) -> Array:
        return centers[rng.integers(len(centers), size=n)] + rng.normal(0, spread**0.5, (n, 2))

    def draw_balanced_rows(rng: np.random.Generator, n: int) -> tuple[Array, Array]:
        # For odd n, the random offset assigns the extra row to either class.
        y = (rng.permutation(n) + rng.integers(2)) % 2
        centers_per_class = len(centers) // 2
        components = centers_per_class * y + rng.integers(centers_per_class, size=n)
        return centers[components] + rng.normal(0, spread**0.5, (n, 2)), y

    def compute_posterior(X: Array) -> Array:
        distances = ((X[:, None] - centers) ** 2).sum(axis=2)
        densities = np.exp((distances.min(axis=1, keepdims=True) - distances) / (2 * spread))
        class_densities = densities.reshape(len(X), 2, -1).sum(axis=2)
        return class_densities / class_densities.sum(axis=1, keepdims=True)

    training_rows = draw_balanced_rows if balanced else None
    return Process(draw_features, compute_posterior, classes=[0, 1], training_rows=training_rows)


def coin(heads: float = 0.5) -> Process:
    """Coin tosses, with two uninformative features."""
    return Process(
        lambda rng, n: rng.random((n, 2)),
        lambda X: np.full(len(X), heads),
        classes=["tails", "heads"],
    )
