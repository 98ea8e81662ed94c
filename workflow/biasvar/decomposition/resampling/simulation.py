"""The scheme for a known process: a fresh training set for each replicate.

A linear smoother on fixed training features needs no replicates. Its predictions are S y, so the
mean prediction is its fit to the truth, and the variance at a point is the noise variance times the
squared norm of that point's row of S. The columns of S are its fits to the unit vectors, which the
ordinary solvers compute.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from biasvar.arrays import Array
from biasvar.datasets.batch import Batch, IndexedDataset
from biasvar.datasets.process import Process, check_feature_matrix
from biasvar.datasets.records import TestSet
from biasvar.datasets.rng import draw_estimator_seed, make_rng
from biasvar.datasets.validation import CheckedTable, check_target_scale
from biasvar.decomposition.resampling.base import Draw, TableScheme
from biasvar.decomposition.resampling.disjoint import DisjointScheme
from biasvar.decomposition.resampling.shared_test_set import (
    SharedTestMoments,
    SharedTestSetScheme,
    average_terms,
)
from biasvar.decomposition.terms import Terms, make_pointwise_terms
from biasvar.errors import InputError
from biasvar.metrics.losses.base import Loss
from biasvar.metrics.losses.squared import SquaredLoss
from biasvar.native_libraries import limit_native_threads
from biasvar.storage.records import Record

if TYPE_CHECKING:  # Stored results must open without scikit-learn.
    from biasvar.models.spec import ModelSpec

# Two draws of a few discrete features can be equal by chance, so this many more are compared.
FIXED_FEATURE_CHECKS = 30
# The exact computation is quadratic in the training size. Above this, replicates are cheaper.
MAX_EXACT_ROWS = 5_000
MAX_SMOOTHER_ELEMENTS, MAX_SMOOTHER_COLUMNS = 4_000_000, 128  # in one chunk of S


@dataclass(frozen=True, eq=False)
class ExactMoments(Record, tag="exact_moments"):
    """The mean prediction, the variance and the training error of a linear smoother."""

    mean: Array  # (points, grid_size, outputs)
    variance: Array  # (points, grid_size)
    train_error: Array  # (grid_size,)

    @property
    def replicate_errors(self) -> None:
        return None

    def merge(self, other: Self) -> Self:
        """Every block computes the same exact moments."""
        return self


@dataclass(frozen=True, eq=False)
class SimulationScheme(SharedTestSetScheme, tag="scheme/simulation"):
    """Draws from `process`. The fields are the parameters of `biasvar.simulate`."""

    process: Process
    n_train: int
    seed: int
    n_test: int = 1000
    fixed_inputs: bool = False
    test_inputs: ArrayLike | None = None
    in_sample: bool = False
    loss: Loss = field(default_factory=SquaredLoss)

    @cached_property
    def shared_X(self) -> Array | None:
        """The features that all training sets share, or None if they vary."""

        def draw_features(rng: np.random.Generator) -> Array:
            return self.process.draw_features(rng, self.n_train)

        with limit_native_threads():
            X = draw_features(make_rng(self.seed, "fixed inputs", 0))
            if self.fixed_inputs:
                return X
            if not np.array_equal(X, draw_features(make_rng(self.seed, "fixed inputs", 1))):
                return None
            rng = make_rng(self.seed, "fixed inputs", 2)
            if all(np.array_equal(X, draw_features(rng)) for _ in range(FIXED_FEATURE_CHECKS)):
                return X
        return None

    @cached_property
    def test_set(self) -> TestSet:
        with limit_native_threads():
            X, is_sampled = self._select_test_features()
            with np.errstate(all="ignore"):
                target, noise = self.loss.compute_target_and_noise(self.process, X)
        check_target_scale(np.append(target, np.sqrt(noise)))
        classes = self.process.classes
        return TestSet(
            "process" if self.shared_X is None else "fixed inputs",
            self.n_train,
            target,
            noise,
            is_sampled=is_sampled,
            features=X,
            classes=None if classes is None else np.fromiter(classes, dtype=object),
            is_in_sample=X is self.shared_X,
        )

    @property
    def _test_X(self) -> Array:
        assert self.test_set.features is not None
        return self.test_set.features

    @cached_property
    def _test_y(self) -> Array:
        """One draw of the targets at the test points, for scorers. The terms use the truth."""
        with limit_native_threads():
            expectation = self.process.expected(self._test_X)
        return self.process.draw_targets(make_rng(self.seed, "test targets"), expectation)

    def _select_test_features(self) -> tuple[Array, bool]:
        """Return the features of the test points, and whether they are a random sample."""
        if self.in_sample:
            if self.shared_X is None or self.test_inputs is not None:
                raise InputError(
                    "in_sample scores at the training inputs, so it needs fixed inputs and no "
                    "test_inputs."
                )
            return self.shared_X, False
        if self.test_inputs is not None:
            return self._check_test_features(self.test_inputs, "test_inputs"), False
        if self.shared_X is None and self.process.new_inputs is None:
            return self.process.draw_features(make_rng(self.seed, "test"), self.n_test), True

        X = self._draw_new_features(make_rng(self.seed, "test"))
        second_X = self._draw_new_features(make_rng(self.seed, "test", 1))
        is_sampled = not np.array_equal(X, second_X)
        if self.shared_X is None or self.process.new_inputs is not None or is_sampled:
            return X, is_sampled
        # A deterministic function may interpolate, like linspace, or extrapolate, like arange.
        if len(X) == self.n_test and _is_within_range(X, self.shared_X):
            return X, False
        return self.shared_X, False

    def _draw_new_features(self, rng: np.random.Generator) -> Array:
        """Draw `n_test` rows if the process can, and otherwise return the training features."""
        new_inputs, inputs = self.process.new_inputs, self.process.inputs
        if new_inputs is not None:
            return self._check_test_features(new_inputs(rng, self.n_test), "new_inputs")
        if callable(inputs):
            # A function that returns fixed rows may reject any other size.
            with suppress(ValueError, IndexError):
                return self._check_test_features(inputs(rng, self.n_test), "inputs")
        assert self.shared_X is not None
        return self.shared_X

    def _check_test_features(self, points: ArrayLike, parameter: str) -> Array:
        X = check_feature_matrix(points)
        train_X = self.process.draw_features(make_rng(self.seed, "test"), self.n_train)
        feature_count = train_X.shape[1]
        if X.shape[1:] != (feature_count,):
            raise InputError(f"{parameter} has shape {X.shape} for {feature_count} features.")
        return X

    def draw_training_set(self, replicate: int) -> tuple[Array, Array, int]:
        """Return `X`, `y` and the estimator's seed for one replicate."""
        rng = make_rng(self.seed, "train", self.n_train, replicate)
        if self.shared_X is None:
            X, y = self.process.draw_rows(rng, self.n_train)
        else:
            X = self.shared_X
            y = self.process.draw_targets(rng, self.process.expected(X))
        return X, y, draw_estimator_seed(rng)

    def draw_batches(self, replicates: range) -> list[Draw]:
        features, targets, seeds = zip(*map(self.draw_training_set, replicates), strict=True)
        X = np.concatenate([self._test_X, *features])
        y = np.concatenate([self._test_y, *targets])
        point_count = len(self._test_X)
        train_rows = np.arange(point_count, len(y)).reshape(len(replicates), -1)
        dataset = IndexedDataset(X, y, self.test_set.classes)
        return [(Batch.from_rows(dataset, train_rows, np.arange(point_count), seeds, replicates),)]

    def iter_validation_schemes(self, count: int) -> Iterator[TableScheme]:
        """Table i is the training set of replicate i, so its true error is known."""
        for X, y, _ in map(self.draw_training_set, range(count)):
            dataset = IndexedDataset(X, y, self.test_set.classes)
            yield DisjointScheme(CheckedTable(dataset, len(y)), self.seed)

    def compute_truth(self, X: Array) -> Array:
        return self.process.expected(X)

    def compute_exact_moments(
        self, model: ModelSpec, loss: Loss, predict: Callable[[Batch], Array]
    ) -> ExactMoments | None:
        """Requires a linear smoother, fixed features, squared loss and additive noise."""
        if self.shared_X is None or len(self.shared_X) > MAX_EXACT_ROWS:
            return None
        if loss != SquaredLoss() or not self.process.has_additive_noise:
            return None
        if not _is_linear_smoother_sweep(model):
            return None
        return self._compute_smoother_moments(self.shared_X, len(model.param_grid), predict)

    def _compute_smoother_moments(
        self, train_X: Array, grid_size: int, predict: Callable[[Batch], Array]
    ) -> ExactMoments:
        row_count, point_count = len(train_X), len(self._test_X)
        X = np.concatenate([self._test_X, train_X])

        def apply_smoother(targets: Array) -> tuple[Array, Array]:
            """Return S `targets` at the test points and at the training rows."""
            dataset = IndexedDataset(X, np.pad(targets, ((point_count, 0), (0, 0))))
            train_rows, test_rows = np.arange(point_count, len(X)), np.arange(point_count)
            (predictions,) = predict(Batch.from_rows(dataset, [train_rows], test_rows, [0], [0]))
            return predictions[:point_count], predictions[point_count:]

        squared_row_norms = np.zeros((point_count, grid_size))
        squared_residual_norm = np.zeros(grid_size)  # of S - I at the training rows
        chunk_size = MAX_SMOOTHER_ELEMENTS // (len(X) * grid_size)
        chunk_size = int(np.clip(chunk_size, 1, MAX_SMOOTHER_COLUMNS))
        for start in range(0, row_count, chunk_size):
            unit_vectors = np.eye(row_count, min(chunk_size, row_count - start), -start)
            test_columns, train_columns = apply_smoother(unit_vectors)
            squared_row_norms += (test_columns**2).sum(axis=2)
            squared_residual_norm += ((train_columns - unit_vectors[:, None]) ** 2).sum(axis=(0, 2))

        truth, noise = self.process.expected(train_X), self.process.noise_variance
        test_mean, train_mean = apply_smoother(truth)
        train_bias2 = ((train_mean - truth[:, None]) ** 2).mean(axis=(0, 2))
        train_error = train_bias2 + noise * squared_residual_norm / row_count
        return ExactMoments(test_mean, noise * squared_row_norms, train_error)

    @classmethod
    def compute_terms(
        cls, loss: Loss, test_set: TestSet, moments: SharedTestMoments | ExactMoments
    ) -> Terms:
        if isinstance(moments, SharedTestMoments):
            return super().compute_terms(loss, test_set, moments)
        bias2 = loss.compute_divergence(test_set.target[:, None], moments.mean)
        pointwise = make_pointwise_terms(test_set, moments.variance, bias2)
        means, standard_errors = average_terms(test_set, pointwise, moments.train_error, [])
        reliable = np.ones(len(moments.train_error), dtype=bool)
        return Terms(pointwise, means, standard_errors, reliable, mean_prediction=moments.mean)

    @classmethod
    def describe_method(cls, test_set: TestSet, replicates: int | None) -> str:
        if replicates is None:
            text = "computed exactly for fixed inputs"
        elif test_set.method == "process":
            text = f"from {replicates:,} fresh training sets"
        else:
            text = f"from {replicates:,} training sets with the same inputs and fresh targets"
        if test_set.is_in_sample:
            text += ", and scored at the training inputs, which hides the variance between them"
        return text


def _is_linear_smoother_sweep(model: ModelSpec) -> bool:
    """Return whether `model` is a linear smoother at every parameter combination."""
    # Stored results must open without scikit-learn.
    from biasvar.models.factory import clone_with_params
    from biasvar.sweeps.linear_smoothers import is_linear_smoother

    if model.fit_params:
        return False
    estimators = (clone_with_params(model.estimator, params) for params in model.param_grid)
    return all(map(is_linear_smoother, estimators))


def _is_within_range(X: Array, train_X: Array) -> bool:
    """Return whether `X` is within one mean spacing of the range of `train_X`."""
    spacing = np.ptp(train_X, axis=0) / max(1, len(train_X) - 1) * (1 + 1e-9)
    lower, upper = train_X.min(axis=0) - spacing, train_X.max(axis=0) + spacing
    return bool(((lower <= X) & (upper >= X)).all())
