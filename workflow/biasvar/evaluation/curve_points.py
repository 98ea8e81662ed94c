"""The points of a learning curve: their training sizes, and their summary as a `LearningCurve`."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from biasvar.arrays import Array
from biasvar.evaluation.extrapolation import Extrapolation
from biasvar.evaluation.extrapolation_model import add_extrapolation
from biasvar.evaluation.held_out import HeldOutEvaluator
from biasvar.evaluation.records import (
    LARGE_TABLE_ROWS,
    MAX_HALVINGS,
    REDUCTION_FACTOR,
    CurveContext,
    LearningCurve,
)
from biasvar.metrics.losses.base import Loss
from biasvar.metrics.losses.brier import BrierScore

MIN_TRAINING_SIZE = 4
MAX_SIZE_RATIO = 0.75  # halving by whole groups or times may not shrink a set; the curve ends there
LOSS_CAP_QUANTILE = 0.95


@dataclass(frozen=True, eq=False)
class CurvePoint:
    """One training size at its best grid point. The arrays have a value for each held-out row.

    `variances` and `train_error` are NaN if they were not measured.
    """

    training_size: int
    losses: Array
    root_losses: Array
    variances: Array
    train_error: float
    best_params: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_losses(
        cls, evaluator: HeldOutEvaluator, losses: Array, train_error: float = np.nan
    ) -> Self:
        """Describe a model without a sweep, which has one training set in each split."""
        size, variances = compute_typical_size(evaluator), np.full(len(losses), np.nan)
        return cls(size, losses, np.sqrt(losses.clip(0)), variances, train_error)


@dataclass(frozen=True)
class BaselineComparison:
    """`signal` is the fraction of `baseline_error` that is removed, less one standard error."""

    error: float
    baseline_error: float
    signal: float


def list_curve_losses(loss: Loss, has_probabilities: bool) -> list[Loss]:
    """Return `loss`, and then its surrogate if predicted probabilities give it one."""
    if has_probabilities and loss.output in ("label", "probability") and loss != BrierScore():
        return [loss, BrierScore()]
    return [loss]


def complete_curve(curves: list[LearningCurve], context: CurveContext) -> LearningCurve:
    """Merge the curves of the losses that `list_curve_losses` returned, and extrapolate them."""
    surrogate = replace(curves[1], context=context) if len(curves) > 1 else None
    return add_extrapolation(replace(curves[0], surrogate=surrogate, context=context))


def choose_size_ratio(row_count: int, points: list[CurvePoint]) -> float:
    """Return the next training size over that of `points[0]`, the smallest so far.

    It is a half, except that the curve of a large table ends at exactly a tenth of its rows.
    """
    if row_count >= LARGE_TABLE_ROWS and len(points) == MAX_HALVINGS:
        return min(0.5, row_count / REDUCTION_FACTOR / points[0].training_size)
    return 0.5


def can_extend_curve(evaluator: HeldOutEvaluator, points: list[CurvePoint]) -> bool:
    """Return whether the training sets of `evaluator` are usable as the size below `points`."""
    if min(evaluator.training_sizes) < MIN_TRAINING_SIZE:
        return False
    return compute_typical_size(evaluator) <= MAX_SIZE_RATIO * points[0].training_size


def compute_typical_size(evaluator: HeldOutEvaluator) -> int:
    """Return the geometric mean: sizes vary with groups or time, and error follows their log."""
    return round(np.exp(np.mean(np.log(evaluator.training_sizes))))


def compare_with_baseline(
    evaluator: HeldOutEvaluator, losses: Array, loss: Loss
) -> BaselineComparison:
    baseline_losses = evaluator.compute_baseline_losses(loss)
    error = float(evaluator.compute_mean(losses))
    baseline_error = float(evaluator.compute_mean(baseline_losses))
    if not 0 < baseline_error < np.inf:
        return BaselineComparison(error, baseline_error, float(baseline_error > 0))
    difference_se = float(evaluator.compute_standard_error(baseline_losses - losses))
    signal = max(0.0, 1 - (error + difference_se) / baseline_error)
    return BaselineComparison(error, baseline_error, signal)


def summarize_unreferenced_points(
    points: list[CurvePoint], evaluator: HeldOutEvaluator, loss: Loss
) -> LearningCurve:
    """Return the curve of a model that serves as its own reference model."""
    comparison = compare_with_baseline(evaluator, points[-1].losses, loss)
    return summarize_points(points, evaluator, loss, comparison, comparison)


def summarize_points(
    points: list[CurvePoint],
    evaluator: HeldOutEvaluator,
    loss: Loss,
    model_comparison: BaselineComparison,
    reference_comparison: BaselineComparison,
) -> LearningCurve:
    losses = np.column_stack([point.losses for point in points])
    errors, row_means = evaluator.compute_mean(losses), losses.mean(axis=1)
    relative_losses = losses / np.where(errors > 0, errors, 1)
    cap = np.quantile(row_means[row_means > 0], LOSS_CAP_QUANTILE) if row_means.any() else 1
    capped_losses = losses * (cap / np.maximum(row_means, cap))[:, None]
    variances = [evaluator.compute_mean(point.variances) for point in points[:-1]]
    return LearningCurve(
        loss,
        evaluator.table.row_count,
        training_sizes=np.array([point.training_size for point in points]),
        error=errors,
        error_se=evaluator.compute_standard_error(losses),
        step_se=evaluator.compute_standard_error(np.diff(relative_losses)),
        capped_error=evaluator.compute_mean(capped_losses),
        root_error=np.array([evaluator.compute_mean(point.root_losses) ** 2 for point in points]),
        variance=np.array([*variances, np.nan]),
        train_error=np.array([point.train_error for point in points]),
        best_params=[point.best_params for point in points],
        baseline_error=model_comparison.baseline_error,
        reference_error=reference_comparison.error,
        signal=max(model_comparison.signal, reference_comparison.signal),
        cluster_count=evaluator.cluster_count,
        critical_value=evaluator.critical_value,
        extrapolation=Extrapolation(),
    )
