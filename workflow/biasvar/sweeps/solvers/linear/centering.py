"""Centered least-squares problems for a batch, and predictions from their coefficients."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.batch import Batch

# From this many test rows, predictions are contiguous along the rows, which speeds up their sums.
MIN_ROWS_FOR_TRANSPOSED_LAYOUT = 2_000


@dataclass(frozen=True, eq=False)
class BatchMatrices:
    """A batch's rows of a matrix, as (fits, rows, columns). A shared test set is stored once."""

    test: Array
    train: Array
    scores_training: bool

    @classmethod
    def from_batch(cls, batch: Batch, matrix: Array) -> Self:
        is_test_shared = (batch.test == batch.test[0]).all()
        test = matrix.take(batch.test[:1] if is_test_shared else batch.test, axis=0)
        return cls(test, matrix.take(batch.train, axis=0), batch.scores_training)

    def multiply(self, coefficients: Array) -> Array:
        """Multiply the query rows by `coefficients`, of shape (fits, columns, outputs)."""
        (fit_count, _, output_count), n_test = coefficients.shape, self.test.shape[1]
        row_count = n_test + self.train.shape[1] if self.scores_training else n_test
        if n_test >= MIN_ROWS_FOR_TRANSPOSED_LAYOUT and len(self.test) == 1:
            products = np.empty((fit_count, output_count, row_count)).swapaxes(1, 2)
        else:
            products = np.empty((fit_count, row_count, output_count))
        np.matmul(self.test, coefficients, out=products[:, :n_test])
        if self.scores_training:
            np.matmul(self.train, coefficients, out=products[:, n_test:])
        return products


@dataclass(frozen=True, eq=False)
class LeastSquaresBatch:
    """A batch's features with a last column of ones, and `targets` of (fits, n_train, outputs).

    With `fit_intercept`, `X` and `y` are centered on each training set's means. With `weights`,
    their rows are then multiplied by the weights' square roots, which makes the problem unweighted.
    """

    matrices: BatchMatrices
    targets: Array
    weights: Array | None
    fit_intercept: bool

    @classmethod
    def from_batch(cls, batch: Batch, targets: Array, fit_intercept: bool) -> Self:
        dataset, X = batch.dataset, batch.dataset.dense_X
        assert X is not None

        def make_augmented_matrix() -> Array:
            augmented = np.ones((len(X), X.shape[1] + 1))
            # Subtracting approximate medians avoids cancellation in features with a large offset.
            sorted_sample = np.sort(X[:: 1 + len(X) // 32], axis=0)
            origin = sorted_sample[len(sorted_sample) // 2] if fit_intercept else 0.0
            np.subtract(X, origin, out=augmented[:, :-1])
            return augmented

        augmented = dataset.get_or_compute(("augmented X", fit_intercept), make_augmented_matrix)
        weights = None if dataset.weights is None else dataset.weights[batch.train]
        return cls(BatchMatrices.from_batch(batch, augmented), targets, weights, fit_intercept)

    @property
    def is_tall(self) -> bool:
        """Whether there are more training rows than features."""
        return self.matrices.train.shape[1] >= self.matrices.train.shape[2]

    @cached_property
    def X(self) -> Array:
        features = self.matrices.train[..., :-1]
        if self.fit_intercept:
            features = features - features[:, :1]  # makes a constant column exactly 0
            features -= self._normalized_weights @ features
        return self._apply_weights(features)

    @cached_property
    def y(self) -> Array:
        return self._apply_weights(self.targets - self._y_mean)

    def compute_normal_equations(self) -> tuple[Array, Array, Array]:
        """Return X'X and X'y without centering each row, and the size of the terms that cancel."""
        rows = self._apply_weights(self.matrices.train)
        augmented_gram, Xy = rows.swapaxes(1, 2) @ rows, rows.swapaxes(1, 2) @ self.y
        column_sums, gram = augmented_gram[:, :-1, -1:], augmented_gram[:, :-1, :-1]
        magnitudes = np.diagonal(gram, axis1=1, axis2=2).max(axis=1)
        if self.fit_intercept:
            means = column_sums / augmented_gram[:, -1:, -1:]
            gram = gram - means * column_sums.swapaxes(1, 2)
            Xy[:, :-1] -= means * Xy[:, -1:]
        return gram, Xy[:, :-1], magnitudes

    def predict(self, coefficients: Array, basis: Array | None = None) -> Array:
        """Map (fits, features, grid size, outputs) to (fits, query rows, grid size, outputs).

        With a `basis` of shape (fits, features, directions), `coefficients` are in that basis.
        """
        fit_count, dimension, grid_size, output_count = coefficients.shape
        matrices = self.matrices
        if basis is not None:
            test = np.insert(matrices.test[..., :-1] @ basis, dimension, 1, axis=2)
            train = np.insert(matrices.train[..., :-1] @ basis, dimension, 1, axis=2)
            matrices = replace(matrices, test=test, train=train)
        X_mean = self._compute_offset(matrices.train)
        slopes = coefficients.reshape(fit_count, dimension, -1)
        intercepts = np.tile(self._y_mean, grid_size) - X_mean[..., :-1] @ slopes
        predictions = matrices.multiply(np.concatenate([slopes, intercepts], axis=1))
        return predictions.reshape(fit_count, -1, grid_size, output_count)

    @cached_property
    def _normalized_weights(self) -> Array:
        if self.weights is None:
            n_train = self.matrices.train.shape[1]
            return np.full((1, n_train), 1 / n_train)
        return (self.weights / self.weights.sum(axis=1, keepdims=True))[:, None]

    @cached_property
    def _y_mean(self) -> Array:
        return self._compute_offset(self.targets)

    def _compute_offset(self, values: Array) -> Array:
        """Return each training set's weighted mean, or zeros without an intercept."""
        means = self._normalized_weights @ values
        return means if self.fit_intercept else np.zeros_like(means)

    def _apply_weights(self, rows: Array) -> Array:
        return rows if self.weights is None else rows * np.sqrt(self.weights)[..., None]
