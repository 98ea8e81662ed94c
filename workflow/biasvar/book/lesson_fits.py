"""The simulations behind the book's opening lesson."""

from collections.abc import Callable, Iterable
from itertools import product

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

from biasvar.arrays import Array
from biasvar.datasets.process import Process
from biasvar.decomposition.results import Decomposition
from biasvar.models.polynomial import PolynomialRegression
from biasvar.models.spec import make_model_spec
from biasvar.study.runner import fit_block
from biasvar.study.spec import ExperimentSpec, ProcessSource, StudySpec

TRAINING_SIZES = (15, 30, 60, 120)
NOISE_LEVELS = (0.1, 0.4, 0.8)  # standard deviations
REPLICATE_COUNT = 300
EXAMPLE_COUNT = 20  # the number of replicates whose fits the page draws
GRID_POINT_COUNT = 81

# Each family's estimator, its swept parameter, and the values for n rows, from rigid to flexible.
FAMILIES: dict[str, tuple[BaseEstimator, str, Callable[[int], Iterable[int]]]] = {
    "polynomial": (PolynomialRegression(), "degree", lambda n: range(13)),
    "neighbours": (
        KNeighborsRegressor(),
        "n_neighbors",
        lambda n: [n, *(k for k in (80, 40, 20, 12, 8, 5, 3, 2, 1) if k < n)],
    ),
    "tree": (
        DecisionTreeRegressor(),
        "max_leaf_nodes",
        lambda n: [*(k for k in (2, 3, 4, 6, 9, 14, 24, 50) if k < n - 1), n],
    ),
}

type LessonFits = dict[tuple[str, int, float], Decomposition]  # by (family, n_train, noise)


def fit_lesson(seed: int) -> LessonFits:
    """Decompose each family's sweep at each training size and noise level."""
    keys = product(FAMILIES, TRAINING_SIZES, NOISE_LEVELS)
    return {key: _decompose_family(seed, *key) for key in keys}


def _decompose_family(seed: int, family: str, n_train: int, noise: float) -> Decomposition:
    estimator, parameter, list_values = FAMILIES[family]
    model = make_model_spec(estimator, {parameter: list(list_values(n_train))})
    experiment = ExperimentSpec(model, replicates=REPLICATE_COUNT)
    grid = np.linspace(0, 1, GRID_POINT_COUNT)[:, None]
    data = ProcessSource(Process(_draw_features, _compute_truth, noise), n_train, test_inputs=grid)
    spec = StudySpec(data, {family: experiment}, seed, example_count=EXAMPLE_COUNT)
    return Decomposition.from_measurement(fit_block(spec, family))


def _compute_truth(X: Array) -> Array:
    return np.sin(8 * X[:, 0])


def _draw_features(rng: np.random.Generator, row_count: int) -> Array:
    """Draw a jittered grid with fixed endpoints. Wider gaps would make the mean error unstable."""
    jitter = np.pad(rng.uniform(-0.3, 0.3, row_count - 2), 1)
    return ((np.arange(row_count) + jitter) / (row_count - 1))[:, None]
