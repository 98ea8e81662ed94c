"""The metric that an answer is stated in: its name, its range and its formatting."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from biasvar.evaluation.records import ScoreCurve
from biasvar.metrics.losses.base import Loss
from biasvar.metrics.scorer_names import find_scorer_name
from biasvar.summary.formatting import (
    ErrorScale,
    Unit,
    capitalize_first,
    format_number,
    format_quantity,
)

LOSS_METRIC_NAMES = {"squared": "rmse", "0-1": "error_rate"}
MAX_LOSSES = {"0-1": 1.0, "brier": 2.0}
SCORER_TITLES = {
    "roc_auc": "AUC",
    "r2": "R²",
    "f1": "F1",
    "neg_mean_absolute_error": "MAE",
    "neg_root_mean_squared_error": "RMSE",
}
SCORERS_IN_TARGET_UNITS = (
    "neg_mean_absolute_error",
    "neg_median_absolute_error",
    "neg_root_mean_squared_error",
    "neg_max_error",
)
UNBOUNDED, NEGATED_ERROR_RANGE = (-np.inf, np.inf), (-np.inf, 0.0)
ZERO_SCORE_TOLERANCE = 1e-6  # of a perfect score, relative to the measured one
# The ranges of scikit-learn's scorers, by the start of their names.
SCORER_RANGES = {
    ("neg_",): NEGATED_ERROR_RANGE,
    ("r2", "d2_", "explained_variance"): (-np.inf, 1.0),
    ("matthews_corrcoef", "cohen_kappa", "adjusted_"): (-1.0, 1.0),
    ("positive_likelihood_ratio",): (0.0, np.inf),
    ("accuracy", "balanced_accuracy", "top_k_accuracy", "roc_auc", "average_precision"): (0.0, 1.0),
    ("f1", "fbeta", "precision", "recall", "jaccard"): (0.0, 1.0),
}
MAX_DIGITS = 6
MIN_INTEGER_PERCENT_WIDTH = 0.02  # a narrower interval of a change gets a decimal


@dataclass(frozen=True)
class Metric:
    """A loss's display metric, or a scorer, whose values have scikit-learn's sign.

    `title` is its name within a sentence. Text gives a negated error as a positive number.
    """

    name: str
    title: str
    is_score: bool
    bounds: tuple[float, float]
    unit: Unit = ""
    target_units: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_loss(cls, loss: Loss, target_units: dict[str, Any]) -> Self:
        name, title = LOSS_METRIC_NAMES.get(loss.name, loss.name), ErrorScale(loss).metric_name
        bounds = 0.0, MAX_LOSSES.get(loss.name, np.inf)
        return cls(name, title, False, bounds, loss.to_display_metric(1.0).unit, target_units)

    @classmethod
    def from_scorer(
        cls, name: str, target_units: dict[str, Any] | None = None, curve: ScoreCurve | None = None
    ) -> Self:
        """Describe a scorer by its `name` and its measured `curve`, since a user can rename it."""
        title = SCORER_TITLES.get(name) or name.removeprefix("neg_").replace("_", " ")
        ranges = (bounds for prefixes, bounds in SCORER_RANGES.items() if name.startswith(prefixes))
        bounds = next(ranges, UNBOUNDED)
        if curve is not None and abs(curve.best_score) < ZERO_SCORE_TOLERANCE * -curve.score:
            bounds = NEGATED_ERROR_RANGE
        elif curve is not None and not bounds[0] <= curve.score <= bounds[1]:
            bounds = UNBOUNDED
        unit: Unit = "target" if name in SCORERS_IN_TARGET_UNITS else ""
        return cls(name, title, True, bounds, unit, target_units or {})

    @property
    def label(self) -> str:
        """The name at the start of a sentence or on an axis."""
        return capitalize_first(self.title)

    @property
    def sign(self) -> int:
        """The factor from a value to the number that text shows."""
        return -1 if self.bounds == NEGATED_ERROR_RANGE else 1

    @property
    def is_error(self) -> bool:
        """Whether a lower number in the text is better."""
        return not self.is_score or self.sign < 0

    def format_value(self, value: float, digits: int = 3) -> str:
        return format_quantity(self.sign * value, self.unit, self.target_units, digits)

    def format_interval(self, value: float, low: float, high: float) -> str:
        """Format "value (low to high)", with enough digits to tell the three apart."""
        if not low < high:  # also true of NaN
            return self.format_value(value)
        bounds = (low, high)[:: self.sign]
        for digits in range(3, MAX_DIGITS + 1):
            texts = [self.format_value(number, digits) for number in (value, *bounds)]
            if len(set(texts)) == len({value, low, high}):
                break
        return "{} ({} to {})".format(*texts)

    def format_difference(self, difference: float) -> str:
        """Format a difference of two values with its sign, and that of two rates in points."""
        shown = self.sign * difference
        if not np.isfinite(shown):
            return "n/a"
        prefix = "+" if shown > 0 else "−" if shown < 0 else ""
        if self.unit == "share":
            return f"{prefix}{format_number(100 * abs(shown), 2)} points"
        return prefix + format_quantity(abs(shown), self.unit, self.target_units, 2)

    def format_improvement(self, current: float, value: float, worst: float, best: float) -> str:
        """Format the change from `current` to `value`: relative for an error, else absolute."""
        if self.is_error:
            changes = [1 - other / current if current else 0.0 for other in (value, worst, best)]
            decimals = 0 if np.ptp(changes) >= MIN_INTEGER_PERCENT_WIDTH else 1
            texts = [f"{change:z.{decimals}%}".replace("-", "−") for change in changes]
            return "{} lower ({} to {})".format(*texts)
        changes = [round(other - current, MAX_DIGITS) for other in (value, worst, best)]
        return "{} higher ({} to {})".format(*(format_number(change, 2) for change in changes))


def find_metric_name(name: str, loss: Loss, scorer_names: Collection[str]) -> str | None:
    """Return the scorer that `name` spells, or else the name of the loss's metric if it is that."""
    loss_metric_name = Metric.from_loss(loss, {}).name
    is_loss_metric = name.lower().replace("-", "_") == loss_metric_name.replace("-", "_")
    return find_scorer_name(name, scorer_names) or (loss_metric_name if is_loss_metric else None)
