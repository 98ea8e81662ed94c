"""The stored results of this package. Loading them does not import scikit-learn."""

from collections.abc import Container
from dataclasses import dataclass, replace
from math import inf
from typing import Any, Self

import numpy as np

from biasvar.arrays import Array
from biasvar.evaluation.extrapolation import Extrapolation
from biasvar.metrics.losses.base import Loss
from biasvar.storage.records import Record

MAX_HALVINGS = 3  # the number of training sizes below the largest, given enough rows
ZERO_ERROR_TOLERANCE = 1e-14  # relative to the constant baseline's error
# From this many rows on, a curve ends at the rows divided by `REDUCTION_FACTOR`.
LARGE_TABLE_ROWS = 20_000
REDUCTION_FACTOR = 10


def name_challenger(model_names: Container[str]) -> str:
    """Return "challenger", unless one of the study's own models has that name."""
    name = "challenger"
    while name in model_names:
        name = f"default {name}"
    return name


def is_zero_error(error: float, baseline_error: float) -> bool:
    """Return whether `error` is 0 up to rounding."""
    return bool(error <= ZERO_ERROR_TOLERANCE * baseline_error < inf)


@dataclass(frozen=True)
class CurveContext(Record, tag="curve_context"):
    """What an extrapolation knows about the table and the model, beside the measured curve.

    `class_count` is 0 for regression. `neighbor_errors` is from `measure_neighbor_errors`.
    """

    class_count: int
    is_time_ordered: bool
    is_challenger: bool
    neighbor_errors: tuple[float, float] | None


@dataclass(frozen=True, eq=False)
class LearningCurve(Record, tag="learning_curve"):
    """Held-out errors at ascending training sizes, each at that size's `best_params`.

    Attributes
    ----------
    step_se
        The standard error of the log ratio of each size's error to the next size's.
    capped_error, root_error
        Versions of `error` that are robust to a few large losses: with the rows of largest loss
        scaled down, and as the squared mean of the losses' square roots.
    variance
        NaN at the largest size, and for a score.
    baseline_error, reference_error
        The errors of the constant baseline and of the reference model.
    signal
        The fraction of the baseline error that the model or the reference model removes, less one
        standard error.
    cluster_count
        The number of held-out rows, groups or time blocks.
    critical_value
        The half-width of a 90% interval, in standard errors.
    surrogate
        The same model's curve in a less noisy loss: the Brier score for an error rate or a log
        loss, and that or the loss for a score. None if there is none.
    context
        None for a curve that is not extrapolated.
    extrapolation
        The curve's continuation. None in an archive of format 2.
    """

    loss: Loss
    table_row_count: int
    training_sizes: Array
    error: Array
    error_se: Array
    step_se: Array
    capped_error: Array
    root_error: Array
    variance: Array
    train_error: Array
    best_params: list[dict[str, Any]]
    baseline_error: float
    reference_error: float
    signal: float
    cluster_count: int
    critical_value: float
    surrogate: LearningCurve | None = None
    context: CurveContext | None = None
    extrapolation: Extrapolation | None = None

    @property
    def is_exact(self) -> bool:
        """Whether the error at the largest size is 0 up to rounding."""
        return is_zero_error(self.error[-1], self.baseline_error)

    @property
    def max_undetected_rate(self) -> float:
        """The rule of three: no mistake in n clusters allows a rate of about 3 / n."""
        return float(-np.expm1(np.log(0.05) / self.cluster_count))

    def scale_errors(self, factor: float) -> Self:
        """Multiply every error by `factor`, which changes no forecast gain."""
        return replace(
            self,
            error=self.error * factor,
            error_se=self.error_se * factor,
            capped_error=self.capped_error * factor,
            root_error=self.root_error * factor,
            variance=self.variance * factor,
            train_error=self.train_error * factor,
            baseline_error=self.baseline_error * factor,
            reference_error=self.reference_error * factor,
        )


@dataclass(frozen=True, eq=False)
class ScoreCurve(Record, tag="score_curve"):
    """A score at the largest training size, and the learning curve of `best_score` less the score.

    `shortfalls` is None if perfect predictions do not maximize the score.
    """

    name: str
    row_count: int
    score: float
    score_se: float
    best_score: float
    shortfalls: LearningCurve | None
    positive_label: str | None


@dataclass(frozen=True, eq=False)
class ChallengerScore(Record, tag="challenger_score"):
    """The challenger's held-out predictions, and the blend weights fitted to them.

    `predictions` has the expected targets, of shape (held-out rows, classes or outputs), for each
    training size of `curve`.
    """

    predictions: list[Array]
    curve: LearningCurve
    blend: dict[str, list[float]]


@dataclass(frozen=True, eq=False)
class ChallengerComparison(Record, tag="challenger_comparison"):
    """The challenger's `error` against a model's `model_error`, both trained on `n_train` rows.

    `gain` is the fraction of the model's error that the challenger removes, with a 90% interval.
    `is_best` is whether the challenger is the study's best estimator.
    """

    gain: float
    gain_low: float
    gain_high: float
    error: float
    model_error: float
    n_train: int
    loss: str
    blend: dict[str, list[float]]
    is_best: bool


@dataclass(frozen=True, eq=False)
class Performance(Record, tag="performance"):
    """One model's own learning curves, of the loss and of each scorer.

    Without `has_forecast`, only their last points are used.
    """

    name: str
    curve: LearningCurve
    scores: list[ScoreCurve]
    has_forecast: bool


@dataclass(frozen=True, eq=False)
class Difference(Record, tag="difference"):
    """The headline metric of `model` minus that of the best model, on the same held-out rows."""

    model: str
    value: float
    standard_error: float


@dataclass(frozen=True, eq=False)
class TargetError(Record, tag="target_error"):
    """The best model's held-out error on one of several targets."""

    error: float
    error_se: float
    baseline_error: float
    beats_baseline: bool


@dataclass(frozen=True, eq=False)
class Baseline(Record, tag="baseline"):
    """The better of the baselines "constant" and "last_value", against the best model.

    `score` is that of the first scorer. `is_beaten` is whether the best model is significantly
    better. `brier_gain` is the fraction of the baseline's Brier score that the best model removes,
    if that score was used beside the error rate.
    """

    name: str
    error: float
    is_beaten: bool
    score: float | None = None
    brier_gain: float | None = None


@dataclass(frozen=True, eq=False)
class Evaluation(Record, tag="evaluation"):
    """A study's models and the challenger, compared on the same held-out rows of the whole table.

    Attributes
    ----------
    model
        The best of the study's own models.
    differences
        One for each model, the best first.
    critical_value
        The half-width of a difference's 90% interval, in standard errors.
    criterion
        The title of the loss that chose the best model, or None if the headline metric did.
    has_headline_score
        Whether the headline metric is the first scorer, and not the loss.
    targets
        Empty for a single target.
    is_score_undefined
        Whether the study has a scorer, which is undefined on the held-out rows.
    """

    model: Performance
    challenger: Performance | None
    differences: list[Difference]
    critical_value: float
    baseline: Baseline | None
    criterion: str | None
    has_headline_score: bool
    targets: list[TargetError]
    is_score_undefined: bool = False

    @property
    def best(self) -> Performance:
        """The model that `study.best` returns."""
        if self.challenger and self.challenger.name == self.differences[0].model:
            return self.challenger
        return self.model
