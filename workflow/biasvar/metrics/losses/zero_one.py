"""0-1 loss, with both Kohavi and Wolpert's terms and Domingos's.

For Kohavi and Wolpert's terms, the loss is half the squared distance between one-hot labels.

Domingos's terms ("A Unified Bias-Variance Decomposition", 2000) are extra terms. At a point, let q
be the fractions of fits that predict each class, p the true probabilities, and * the most probable
class. The bias B is 1 where the majority prediction is not *. Where B is 0, deviating from the
majority costs 1 - q*; where B is 1, deviating to * gains q*. So bias + net variance is 1 - q*. The
error is 1 - sum(q p), which leaves q* - sum(q p) as the signed contribution of label noise.
"""

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.records import TestSet, average_over_rows
from biasvar.errors import InputError
from biasvar.metrics.losses.base import DisplayMetric
from biasvar.metrics.losses.quadratic import QuadraticLoss
from biasvar.metrics.moments import PredictionMoments, RunningMoments


class ZeroOneLoss(QuadraticLoss, tag="loss/zero_one"):
    """Predictions are class indices. They are counted rather than one-hot encoded."""

    name = "0-1"
    title = "error rate"
    aliases = ("zero_one", "0-1_loss")
    output = "label"
    is_bounded = True

    def get_scale(self, output_count: int) -> float:
        return 0.5

    def compute_optimal_prediction(self, target: Array) -> Array:
        return target.argmax(axis=-1, keepdims=True)

    def to_target_scale(self, predictions: Array, output_count: int) -> Array:
        return np.eye(output_count)[predictions[..., 0]]

    def to_display_metric(self, error: float) -> DisplayMetric:
        return DisplayMetric("Error rate", error, "share")

    def from_display_metric(self, value: float) -> float:
        if value > 1:
            raise InputError(
                f"An error rate is a fraction from 0 to 1: for {value:g}%, give {value / 100:g}."
            )
        return value

    def compute_loss(self, predictions: Array, y: Array, output_count: int) -> Array:
        return predictions[..., 0] != y

    def compute_pair_variance(
        self, first: Array, second: Array, y: Array, output_count: int
    ) -> Array:
        return 0.5 * (first[..., 0] != second[..., 0])

    def summarize_predictions(
        self, predictions: Array, test_set: TestSet
    ) -> tuple[PredictionMoments, Array]:
        labels, target = predictions[..., 0], test_set.target
        fit_count, point_count, grid_size = labels.shape
        class_count = target.shape[1]

        # One call of `bincount` counts the votes at every point and parameter combination.
        bin_count = point_count * grid_size * class_count
        bin_offsets = np.arange(0, bin_count, class_count).reshape(point_count, grid_size)
        flat_votes = np.bincount((labels + bin_offsets).ravel(), minlength=bin_count)
        votes = flat_votes.reshape(point_count, grid_size, class_count)
        squared_deviations = (fit_count**2 - np.einsum("msk,msk->ms", votes, votes)) / fit_count
        moments = RunningMoments(fit_count, votes / fit_count, squared_deviations)

        class_divergences = 0.5 * (1 - 2 * target + (target**2).sum(axis=1, keepdims=True))
        divergences = class_divergences.take(labels + class_count * np.arange(point_count)[:, None])
        return moments, average_over_rows(divergences, test_set.weights)

    def compute_extra_terms(self, mean: Array, test_set: TestSet) -> dict[str, Array]:
        """Return Domingos's terms. On a table, the observed label replaces the class *."""
        vote_fractions, probabilities = mean, test_set.target
        optimal_class = probabilities.argmax(axis=1)
        optimal_fraction = vote_fractions[np.arange(len(optimal_class)), :, optimal_class]
        # The fractions are ratios of counts; rounding keeps a tied vote tied after merging.
        is_biased = vote_fractions.round(12).argmax(axis=2) != optimal_class[:, None]
        unbiased_variance = np.where(is_biased, 0, 1 - optimal_fraction)
        biased_variance = np.where(is_biased, optimal_fraction, 0)
        terms = {
            "domingos_bias": is_biased.astype(float),
            "domingos_variance": unbiased_variance - biased_variance,
            "domingos_variance_unbiased": unbiased_variance,
            "domingos_variance_biased": biased_variance,
            "domingos_disagreement": 1 - vote_fractions.max(axis=2),
        }
        if test_set.noise is not None:
            accuracy = np.einsum("msk,mk->ms", vote_fractions, probabilities)
            bayes_error = 1 - probabilities.max(axis=1, keepdims=True)
            terms["domingos_noise"] = optimal_fraction - accuracy
            terms["bayes_error"] = np.broadcast_to(bayes_error, is_biased.shape)
        return terms
