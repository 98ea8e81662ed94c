"""The training set that every member of the challenger is fitted on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from biasvar.arrays import Array
from biasvar.models.challenger.objectives import LossFamily

# A fitted member. It maps encoded features to an array of (rows, variants, classes or outputs).
# It is never a closure, so that a fitted challenger can be pickled.
Predictor = Callable[[Array], Array]
Transform = Callable[[Array], Array]

# A feature whose correlation with the target exceeds this may be extrapolated.
MIN_TREND_CORRELATION = 0.5


@dataclass(frozen=True, eq=False)
class TrainingData:
    """`X` is encoded and standardized, and `weights` are positive with mean 1.

    Classes are one-hot in `y`. There are at least two, and each has a row.
    """

    X: Array
    y: Array
    weights: Array
    family: LossFamily
    seed: int

    def __len__(self) -> int:
        return len(self.y)

    @property
    def is_classification(self) -> bool:
        return self.family == "classes"

    @property
    def is_binary(self) -> bool:
        return self.is_classification and self.y.shape[1] == 2

    @property
    def y_mean(self) -> Array:
        return self.weights @ self.y / len(self)

    @property
    def y_scale(self) -> Array:
        """Each output's standard deviation. Classes share one, so probabilities still sum to 1."""
        variances = self.weights @ (self.y - self.y_mean) ** 2 / len(self)
        if self.is_classification:
            variances = np.full_like(variances, variances.mean())
        return np.where(variances > 0, np.sqrt(variances), 1.0)

    @property
    def standardized_y(self) -> Array:
        return (self.y - self.y_mean) / self.y_scale

    def permute_rows(self) -> Array:
        """Return the row indices in a random order that `seed` determines."""
        return np.random.default_rng(self.seed).permutation(len(self))

    def subsample(self, row_count: int) -> TrainingData:
        """Return at most about `row_count` rows, as `sample_rows` selects them."""
        if len(self) <= row_count:
            return self
        rows = sample_rows(self.y, row_count, self.seed)
        weights = self.weights[rows]
        return replace(self, X=self.X[rows], y=self.y[rows], weights=weights / weights.mean())

    def with_regression_target(self, y: Array) -> TrainingData:
        """Return the same rows with the target `y`, under squared loss."""
        return replace(self, y=y, family="squared")

    def make_clipper(self, extrapolate_trends: bool = False) -> Transform:
        """Return a function that clips features to one standard deviation beyond their range.

        With `extrapolate_trends`, it does not clip a feature that is strongly correlated with a
        squared-loss target.
        """
        margins = np.ones(self.X.shape[1])
        if extrapolate_trends and self.family == "squared":
            covariances = self.standardized_y.T * self.weights @ self.X / len(self)
            thresholds = MIN_TREND_CORRELATION * self.X.std(axis=0)
            margins[np.abs(covariances).max(axis=0) > thresholds] = np.inf
        lower, upper = self.X.min(axis=0) - margins, self.X.max(axis=0) + margins
        return partial(np.clip, a_min=lower, a_max=upper)


def sample_rows(y: Array, row_count: int, seed: int) -> Array:
    """Return about `row_count` sorted random rows, in which each varying column of `y` varies."""
    if len(y) <= row_count:
        return np.arange(len(y))
    rows = np.random.default_rng(seed).permutation(len(y))[:row_count]
    constant_columns = y[:, np.ptp(y[rows], axis=0) == 0]
    return np.union1d(rows, [constant_columns.argmin(axis=0), constant_columns.argmax(axis=0)])
