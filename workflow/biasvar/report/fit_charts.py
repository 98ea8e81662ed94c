"""Data for the explorer's charts of individual fits, their average and the truth.

These charts show rows of the data. scripts/fit-charts.js draws them.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from biasvar.arrays import Array
from biasvar.decomposition.candidates import Candidate
from biasvar.decomposition.measurement import ExampleFits
from biasvar.plots.slices import select_evenly_spaced
from biasvar.report.embedding import QUANTIZATION_STEPS, delta_encode
from biasvar.summary.formatting import format_count, format_percent

MAX_SCATTER_POINTS = 120
MIN_INTERPOLATION_POINTS = 100


@dataclass(frozen=True, eq=False)
class FitChart(ABC):
    """A chart of one model's fits. Its axes are set for `initial`, and stay as the slider moves."""

    initial: Candidate
    target_name: str

    @property
    def examples(self) -> ExampleFits:
        return self.initial.model.examples[self.initial.size_index]

    @property
    @abstractmethod
    def cost_per_fit(self) -> int:
        """The approximate share of the prediction budget that one fit takes, in predictions."""

    @abstractmethod
    def describe(self, fit_count: int) -> str:
        """Return the note under the chart, given the number of stored fits."""

    @abstractmethod
    def serialize_layout(self) -> dict[str, Any]:
        """Return the data that are the same for all candidates."""

    def serialize_background(self, size_index: int) -> dict[str, Any]:
        """Return the data that depend only on the training size."""
        return {}

    @abstractmethod
    def serialize_predictions(self, candidate: Candidate, fit_count: int) -> dict[str, Any]:
        """Return the data of one slider position, with at most `fit_count` individual fits."""


class RowLevelChart(FitChart):
    """A chart of the predictions at individual points."""

    kind: ClassVar[str]

    @property
    def class_names(self) -> list[str]:
        if self.examples.classes is None:
            return []
        labels = map(str, self.examples.classes)
        return [f"class {label}" if label.isdigit() else label for label in labels]

    @property
    def shows_class_indices(self) -> bool:
        """Whether the plotted values are class indices, as opposed to continuous values."""
        return False

    @property
    def cost_per_fit(self) -> int:
        return len(self.examples.X)

    @cached_property
    def value_range(self) -> tuple[float, float]:
        """The range of the training targets and the truth, padded. Extreme fits exceed it."""
        if self.class_names:
            return -0.05, 1.05
        targets = [y[:, 0] for _, y in self.examples.training_sets]
        if self.examples.truth is not None:
            targets.append(self.examples.truth[:, 0])
        low, high = min(map(np.min, targets)), max(map(np.max, targets))
        padding = 0.15 * (high - low) or 1.0
        return float(low - padding), float(high + padding)

    @property
    def scale(self) -> tuple[float, float]:
        """The origin and the step for `delta_encode`."""
        if self.shows_class_indices:
            return 0, 1
        low, high = self.value_range
        return low, (high - low) / QUANTIZATION_STEPS

    def reduce_outputs(self, predictions: Array) -> Array:
        """Reduce the last axis: to the class index, the last class's value or the first output."""
        if self.shows_class_indices:
            return predictions.argmax(axis=-1)
        return predictions[..., -1 if self.class_names else 0]

    def select_points(self, examples: ExampleFits) -> Array:
        """Return the indices of the points to draw, in drawing order."""
        return np.arange(len(examples.X))

    def compute_average(self, candidate: Candidate, predictions: Array) -> Array:
        return self.reduce_outputs(predictions.mean(axis=0))

    def describe(self, fit_count: int) -> str:
        return (
            f"The average is of only {format_count(fit_count, 'fit')}, so it keeps a little of "
            "their variance."
        )

    def serialize_layout(self) -> dict[str, Any]:
        class_names = self.class_names
        return {
            "kind": self.kind,
            "featureNames": self.examples.feature_names,
            "target": f"probability of {class_names[-1]}" if class_names else self.target_name,
            "classes": class_names,
            "showsClassIndices": self.shows_class_indices,
            "isTruthKnown": self.initial.is_noise_known,
            "range": self.value_range,
            "scale": self.scale,
        }

    def serialize_background(self, size_index: int) -> dict[str, Any]:
        """Return the grid, the truth and one training set."""
        examples = self.initial.model.examples[size_index]
        background: dict[str, Any] = {
            "axes": [_round_to_range(np.unique(column)) for column in examples.X.T],
            "truth": None,
        }
        if examples.truth is not None:
            truth = examples.truth[self.select_points(examples)]
            background["truth"] = delta_encode(self.reduce_outputs(truth), self.scale)
        if examples.training_sets:
            X, y = examples.training_sets[0]
            is_subsample = len(X) < 0.9 * examples.n_train
            background["training"] = {
                "features": [_round_to_range(column) for column in X.T],
                "y": _round_to_range(y[:, 0]),
                "label": "part of one training set" if is_subsample else "one training set",
            }
        return background

    def serialize_predictions(self, candidate: Candidate, fit_count: int) -> dict[str, Any]:
        """Return the first `fit_count` fits, the average of all, and a note if any is clipped."""
        examples = candidate.model.examples[candidate.size_index]
        predictions = examples.predictions[:, self.select_points(examples), candidate.param_index]
        fits = self.reduce_outputs(predictions[:fit_count])
        average = self.compute_average(candidate, predictions)
        return {
            "fits": delta_encode(fits, self.scale),
            "average": delta_encode(average, self.scale),
            "clippingNote": "" if self.class_names else self._describe_clipping(fits, average),
        }

    def _describe_clipping(self, fits: Array, average: Array) -> str:
        low, high = self.value_range
        clipped_mask = (fits < low) | (fits > high)
        if clipped_mask.any():
            return (
                f"Fits leave the frame: {clipped_mask.any(axis=1).sum()} of the {len(fits)} shown, "
                f"with {format_percent(clipped_mask.mean())} of the predictions outside it."
            )
        if ((average < low) | (average > high)).any():
            return "The average fit leaves the frame."
        return ""


class CurveChart(RowLevelChart):
    """Fits against one feature.

    On a process with enough test points, the average is interpolated from the mean prediction of
    all replicates, from which the terms were computed.
    """

    kind = "curves"

    @property
    def _can_interpolate(self) -> bool:
        X = self.initial.model.test_sets[self.initial.size_index].features
        return X is not None and len(np.unique(X)) >= MIN_INTERPOLATION_POINTS

    def compute_average(self, candidate: Candidate, predictions: Array) -> Array:
        X = candidate.model.test_sets[candidate.size_index].features
        mean_prediction = candidate.terms.mean_prediction
        if not self._can_interpolate or X is None or mean_prediction is None:
            return super().compute_average(candidate, predictions)
        order = X[:, 0].argsort()
        grid = candidate.model.examples[candidate.size_index].X[:, 0]
        means = self.reduce_outputs(mean_prediction[order, candidate.param_index])
        return np.interp(grid, X[order, 0], means)

    def describe(self, fit_count: int) -> str:
        if not self._can_interpolate:
            return super().describe(fit_count)
        if replicate_count := self.initial.model.replicates:
            return f"The average is of {format_count(replicate_count, 'fit')}."
        return "The average is exact."


class RegionChart(RowLevelChart):
    """Decision boundaries, or one contour line, in the plane of two features."""

    kind = "regions"

    @property
    def shows_class_indices(self) -> bool:
        return len(self.class_names) > 2

    @property
    def cost_per_fit(self) -> int:
        """Smooth surfaces compress well, and long runs of one label better still."""
        compression_ratio = 10 if self.initial.model.loss.output == "label" else 2
        return super().cost_per_fit // compression_ratio


class ScatterChart(RowLevelChart):
    """Predicted against observed targets."""

    kind = "scatter"

    @property
    def cost_per_fit(self) -> int:
        return len(self.select_points(self.examples))

    def select_points(self, examples: ExampleFits) -> Array:
        assert examples.truth is not None
        order = self.reduce_outputs(examples.truth).argsort(kind="stable")
        return order[select_evenly_spaced(len(order), MAX_SCATTER_POINTS)]


class VoteChart(ScatterChart):
    """Each fit's predicted class for each held-out row, beside the observed class."""

    kind = "votes"

    @property
    def shows_class_indices(self) -> bool:
        return True


def make_row_level_chart(initial: Candidate, target_name: str) -> RowLevelChart:
    examples = initial.model.examples[initial.size_index]
    if examples.kind == "curve":
        return CurveChart(initial, target_name)
    if examples.kind == "regions":
        return RegionChart(initial, target_name)
    if examples.classes is None:
        return ScatterChart(initial, target_name)
    return VoteChart(initial, target_name)


def _round_to_range(values: Array) -> list[float | None]:
    """Round to about 1e-4 of the range of `values`, at any offset. Non-finite ones become None."""
    finite = values[np.isfinite(values)]
    decimals = 4 - int(np.log10(np.ptp(finite) or 1)) if len(finite) else 0
    return [round(value, decimals) if np.isfinite(value) else None for value in values.tolist()]
