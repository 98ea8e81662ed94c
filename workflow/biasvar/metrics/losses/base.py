"""The base class of the losses. A subclass defines its divergence and, optionally, its centroid.

The centroid of the fits at a point is their mean in the loss's own coordinates. Their variance is
their mean loss minus the loss of the centroid. For a Bregman divergence it does not depend on the
target (Heskes 1998; Wood and others, "A Unified Theory of Diversity in Ensemble Learning", 2023).
R fits are closer to their own centroid than to the population centroid, so their variance is
multiplied by R / (R - 1). That correction is exact for squared distances, and close for others.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple, cast

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.process import Process
from biasvar.datasets.records import TestSet, average_over_rows
from biasvar.metrics.moments import LossSums, PredictionMoments
from biasvar.storage.records import Record

if TYPE_CHECKING:  # Stored results must open without scikit-learn.
    from biasvar.models.prediction import OutputKind

# Replaces minus infinity in sums that the jackknife subtracts from. The exponential of its mean
# with any number of other fits is still 0.
LOG_OF_ZERO = -1e12
POINTS_PER_CHUNK = 2_000


class DisplayMetric(NamedTuple):
    """An error as it is reported to the user, such as the RMSE for a mean squared error."""

    label: str
    value: float
    unit: Literal["target", "share", ""]  # the target's unit, a fraction, or none


class JackknifeTerms(NamedTuple):
    """The terms with each jackknife group omitted in turn."""

    variance: Array  # (grid_size, groups)
    bias2: Array  # (grid_size, groups), up to a constant for each parameter combination
    offset_products: Array  # (grid_size, pairs): of two groups' offsets from the centroid


@dataclass(frozen=True)
class Loss(Record, has_plugins=True):
    """A loss that decomposes into variance and the divergence of the centroid.

    A subclass declares a storage `tag`, `name`, `title` and `compute_divergence`. The last axis of
    every array holds the outputs or the classes. Class targets are probabilities.

    Attributes
    ----------
    name : str
        The value of the `loss` parameter that selects it.
    title : str
        Its name in prose.
    aliases : tuple of str
        Other accepted values of `loss`.
    output : {"value", "probability", "label", "margin"}
        The kind of prediction that it needs from an estimator.
    is_bounded : bool
        Whether it has an upper bound, so that no single replicate can dominate a mean.
    note : str
        A sentence that is shown with its values.
    non_finite_message : str
        The clause of the error message that explains a non-finite loss.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    aliases: ClassVar[tuple[str, ...]] = ()
    output: ClassVar[OutputKind] = "value"
    is_bounded: ClassVar[bool] = False
    note: ClassVar[str] = ""
    non_finite_message: ClassVar[str] = (
        "its predictions are missing, infinite or too large to square"
    )

    # The definition of the loss: the methods that a subclass typically overrides.

    def compute_divergence(self, target: Array, prediction: Array) -> Array:
        """Return the loss, reduced over the last axis. It is 0 for the optimal prediction."""
        raise NotImplementedError

    def to_coordinates(self, predictions: Array) -> Array:
        """Map `predictions` to the coordinates in which their mean is the centroid."""
        return predictions

    def from_coordinates(self, coordinates: Array) -> Array:
        """Invert `to_coordinates`."""
        return coordinates

    def check_targets(self, targets: Array) -> None:
        """Raise `InputError` if the loss is undefined for `targets`."""

    def compute_optimal_target(self, outcomes: Array, probabilities: Array) -> Array:
        """Return the target whose optimal prediction minimizes the expected loss.

        `outcomes` has shape (..., count, outputs), and `probabilities` has shape (..., count).
        """
        return np.einsum("...n,...nk->...k", probabilities, outcomes)

    def compute_optimal_prediction(self, target: Array) -> Array:
        """Return the prediction, of the kind `output`, with the lowest loss for `target`."""
        return target

    def to_target_scale(self, predictions: Array, output_count: int) -> Array:
        """Convert `predictions` to the scale of the targets, for plotting."""
        return predictions

    def to_display_metric(self, error: float) -> DisplayMetric:
        """Convert a mean loss to the metric that is reported to the user."""
        return DisplayMetric(self.title[0].upper() + self.title[1:], error, "")

    def from_display_metric(self, value: float) -> float:
        """Invert `to_display_metric`."""
        return value

    # Evaluation on the rows of a dataset or on a process.

    @property
    def is_classification(self) -> bool:
        return self.output != "value"

    def encode_targets(self, y: Array, output_count: int) -> Array:
        """Convert `IndexedDataset.y` to targets: class indices become one-hot vectors."""
        return np.eye(output_count)[y[..., 0]] if self.is_classification else y

    def compute_loss(self, predictions: Array, y: Array, output_count: int) -> Array:
        """Return the losses, of shape (fits, rows, grid_size).

        `predictions` has shape (fits, rows, grid_size, outputs). `y` is `IndexedDataset.y` indexed
        by an array of shape (fits, rows).
        """
        targets = self.encode_targets(y, output_count)
        return self.compute_divergence(targets[:, :, None], predictions)

    def compute_pair_variance(
        self, first: Array, second: Array, y: Array, output_count: int
    ) -> Array:
        """Estimate the variance from two independent fits. Shapes are as in `compute_loss`."""
        coordinates = (self.to_coordinates(first) + self.to_coordinates(second)) / 2
        first_loss = self.compute_loss(first, y, output_count)
        second_loss = self.compute_loss(second, y, output_count)
        centroid_loss = self.compute_loss(self.from_coordinates(coordinates), y, output_count)
        return first_loss + second_loss - 2 * centroid_loss

    def fit_constant(self, targets: Array, weights: Array | None = None) -> Array:
        """Return the constant prediction with the lowest weighted loss on `targets`."""
        if weights is None:
            weights = np.ones(len(targets))
        target = self.compute_optimal_target(targets, weights / weights.sum())
        return self.compute_optimal_prediction(target)

    def compute_target_and_noise(self, process: Process, X: Array) -> tuple[Array, Array]:
        """Return the optimal target at each row of `X`, and the irreducible expected loss."""
        expectation = process.expected(X)
        targets, noise = [], []
        for chunk in np.split(expectation, range(POINTS_PER_CHUNK, len(X), POINTS_PER_CHUNK)):
            outcomes, probabilities = process.enumerate_outcomes(chunk)
            self.check_targets(outcomes.reshape(-1, outcomes.shape[-1]))
            target = self.compute_optimal_target(outcomes, probabilities)
            prediction = self.compute_optimal_prediction(target)
            losses = self.compute_divergence(outcomes, prediction[:, None])
            targets.append(target)
            noise.append((np.where(probabilities > 0, losses, 0) * probabilities).sum(axis=1))
        return np.concatenate(targets), np.concatenate(noise)

    # The moments of many fits on one test set. `QuadraticLoss` overrides these with closed forms.

    def summarize_predictions(
        self, predictions: Array, test_set: TestSet
    ) -> tuple[PredictionMoments, Array]:
        """Return the moments of the fits, and their mean divergences of shape (fits, grid_size)."""
        losses = self.compute_divergence(test_set.target[:, None], predictions)
        coordinates = self.to_coordinates(predictions)
        sums = LossSums(len(losses), coordinates.sum(axis=0), losses.sum(axis=0))
        return sums, average_over_rows(losses, test_set.weights)

    def decompose_moments(self, moments: PredictionMoments, target: Array) -> tuple[Array, Array]:
        """Return the variance and the centroid's divergence, each of shape (points, grid_size)."""
        assert isinstance(moments, LossSums)
        divergence = self._compute_centroid_divergence(moments.mean, target)
        variance = (moments.losses - moments.count * divergence) / (moments.count - 1)
        return variance, divergence

    def compute_mean_prediction(self, moments: PredictionMoments, output_count: int) -> Array:
        """Return the centroid on the scale of the targets."""
        return self.to_target_scale(self.from_coordinates(moments.mean), output_count)

    def compute_extra_terms(self, mean: Array, test_set: TestSet) -> dict[str, Array]:
        """Return the pointwise terms that only this loss has, from the mean coordinates."""
        return {}

    def compute_jackknife_terms(
        self, groups: Sequence[PredictionMoments], total: PredictionMoments, test_set: TestSet
    ) -> JackknifeTerms:
        """Omit each of `groups` from their merged `total` in turn."""
        assert isinstance(total, LossSums)
        variances, biases = [], []
        for group in cast(Sequence[LossSums], groups):
            remaining = total.subtract(group)
            pointwise = self.decompose_moments(remaining, test_set.target)
            variance, divergence = map(test_set.compute_mean, pointwise)
            variances.append(variance)
            biases.append(divergence - variance / remaining.count)
        offset_products = self._compute_offset_products(groups, total, test_set)
        return JackknifeTerms(np.column_stack(variances), np.column_stack(biases), offset_products)

    def _compute_offset_products(
        self, groups: Sequence[PredictionMoments], total: PredictionMoments, test_set: TestSet
    ) -> Array:
        """Take the mixed second difference of the divergence along adjacent groups' offsets."""

        def compute_shifted_divergence(offset: Array | float) -> Array:
            coordinates = total.mean + offset / len(groups)
            divergence = self._compute_centroid_divergence(coordinates, test_set.target)
            return test_set.compute_mean(divergence)

        offsets = [group.mean - total.mean for group in groups]
        pair_offsets = [offset + offsets[index - 1] for index, offset in enumerate(offsets)]
        single = np.column_stack([compute_shifted_divergence(offset) for offset in offsets])
        paired = np.column_stack([compute_shifted_divergence(offset) for offset in pair_offsets])
        unshifted = compute_shifted_divergence(0.0)[:, None]
        mixed_difference = paired - single - np.roll(single, 1, axis=1) + unshifted
        return mixed_difference * len(groups) ** 2 / 2

    def _compute_centroid_divergence(self, coordinates: Array, target: Array) -> Array:
        return self.compute_divergence(target[:, None], self.from_coordinates(coordinates))


def compute_finite_log(values: Array) -> Array:
    """Return the logarithm, with `LOG_OF_ZERO` for 0.

    A prediction of 0 has a finite loss only for an outcome that does not occur, where it is free.
    """
    with np.errstate(divide="ignore"):
        return np.maximum(np.log(values), LOG_OF_ZERO)
