"""The base class of losses that are a multiple of a squared distance, with closed-form terms."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.process import Process
from biasvar.datasets.records import TestSet, average_over_rows
from biasvar.metrics.losses.base import JackknifeTerms, Loss
from biasvar.metrics.moments import PredictionMoments, RunningMoments


class QuadraticLoss(Loss):
    """The squared Euclidean distance times `get_scale`. Its centroid is the mean."""

    def get_scale(self, output_count: int) -> float:
        return 1.0

    def compute_divergence(self, target: Array, prediction: Array) -> Array:
        residuals = prediction - target
        output_count = residuals.shape[-1]
        if output_count == 1:
            return np.square(residuals, out=residuals)[..., 0]
        return np.einsum("...k,...k->...", residuals, residuals) * self.get_scale(output_count)

    def compute_target_and_noise(self, process: Process, X: Array) -> tuple[Array, Array]:
        target = process.expected(X)
        return target, self.get_scale(target.shape[1]) * process.compute_noise_variance(target)

    def compute_pair_variance(
        self, first: Array, second: Array, y: Array, output_count: int
    ) -> Array:
        return 0.5 * self.compute_divergence(second, first)

    def summarize_predictions(
        self, predictions: Array, test_set: TestSet
    ) -> tuple[PredictionMoments, Array]:
        losses = self.compute_divergence(test_set.target[:, None], predictions)
        moments = RunningMoments.from_predictions(predictions)
        return moments, average_over_rows(losses, test_set.weights)

    def decompose_moments(self, moments: PredictionMoments, target: Array) -> tuple[Array, Array]:
        assert isinstance(moments, RunningMoments)
        sample_variance = moments.sum_squared_deviations / (moments.count - 1)
        variance = self.get_scale(target.shape[1]) * sample_variance
        return variance, self.compute_divergence(target[:, None], moments.mean)

    def compute_mean_prediction(self, moments: PredictionMoments, output_count: int) -> Array:
        return moments.mean

    def compute_jackknife_terms(
        self, groups: Sequence[PredictionMoments], total: PredictionMoments, test_set: TestSet
    ) -> JackknifeTerms:
        """Omitting a group shifts the mean along that group's offset, so inner products suffice."""
        assert isinstance(total, RunningMoments)
        groups = cast(Sequence[RunningMoments], groups)
        group_count, scale = len(groups), self.get_scale(total.mean.shape[2])
        gram = self._compute_gram_matrix(groups, total, test_set)
        offset_products = gram[:, :group_count, :group_count]
        bias_products = gram[:, :group_count, group_count]
        squared_norms = np.diagonal(offset_products, axis1=1, axis2=2)

        group_sizes = np.array([group.count for group in groups])
        remaining_sizes = total.count - group_sizes
        shift = group_sizes / remaining_sizes
        group_squares = scale * np.column_stack(
            [test_set.compute_mean(group.sum_squared_deviations) for group in groups]
        )
        total_squares = scale * test_set.compute_mean(total.sum_squared_deviations)[:, None]
        remaining_squares = total_squares - group_squares - shift * total.count * squared_norms
        variance = remaining_squares / (remaining_sizes - 1)
        bias2 = shift**2 * squared_norms - 2 * shift * bias_products - variance / remaining_sizes
        off_diagonal = ~np.eye(group_count, dtype=bool)
        return JackknifeTerms(variance, bias2, offset_products[:, off_diagonal])

    def _compute_gram_matrix(
        self, groups: Sequence[PredictionMoments], total: PredictionMoments, test_set: TestSet
    ) -> Array:
        """Return the mean inner products of the groups' offsets and, last, the bias vector."""
        point_count, grid_size, output_count = total.mean.shape
        vectors = np.empty((grid_size, len(groups) + 1, point_count, output_count))
        for index, group in enumerate(groups):
            vectors[:, index] = (group.mean - total.mean).swapaxes(0, 1)
        vectors[:, -1] = (total.mean - test_set.target[:, None]).swapaxes(0, 1)
        if test_set.weights is not None:
            vectors *= np.sqrt(test_set.weights / test_set.weights.mean())[:, None]
        flattened = vectors.reshape(grid_size, len(groups) + 1, -1)
        return self.get_scale(output_count) / point_count * (flattened @ flattened.swapaxes(1, 2))
