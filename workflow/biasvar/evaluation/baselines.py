"""The baseline that a model must beat: a constant, or in a time order the last known value."""

from typing import TYPE_CHECKING

import numpy as np

from biasvar.errors import InputError
from biasvar.evaluation.held_out import HeldOutEvaluator
from biasvar.evaluation.last_value import predict_last_values
from biasvar.evaluation.predictions import MIN_PROBABILITY, HeldOutPredictions
from biasvar.evaluation.records import Baseline, TargetError
from biasvar.evaluation.signal import is_significant_advantage
from biasvar.metrics.losses.base import Loss
from biasvar.metrics.losses.brier import BrierScore
from biasvar.metrics.selection_loss import choose_selection_loss

if TYPE_CHECKING:
    from biasvar.metrics.scorer import Scorer

MIN_FREQUENCY_SHIFT = 0.05
RESCALING_ITERATIONS = 20


def predict_baselines(evaluator: HeldOutEvaluator, loss: Loss) -> dict[str, HeldOutPredictions]:
    """Return the predictions of each baseline that applies, by name, the lowest error first."""
    baselines = {"constant": _predict_constant(evaluator, loss)}
    if last_value := _predict_last_value(evaluator, loss):
        baselines["last_value"] = last_value
    ranking_loss = choose_selection_loss(loss, evaluator.table.dataset, has_probabilities=False)
    names = sorted(baselines, key=lambda name: baselines[name].compute_error(ranking_loss))
    return {name: baselines[name] for name in names}


def compare_with_baselines(
    best: HeldOutPredictions, baselines: dict[str, HeldOutPredictions], loss: Loss
) -> Baseline:
    """Test `best` against the first of `baselines` in `loss`, and then by its probabilities.

    A signal need not change any label, and a classifier with good labels need not be calibrated.
    """
    name, baseline = next(iter(baselines.items()))
    error = baseline.compute_error(loss)
    unit_free_loss = choose_selection_loss(loss, best.evaluator.table.dataset, False)
    if _is_clearly_better(best, baseline, unit_free_loss):
        return Baseline(name, error, is_beaten=True)
    if not best.has_probabilities:
        return Baseline(name, error, is_beaten=False)
    brier = BrierScore()
    # The baseline with the lowest error rate need not have the lowest Brier score.
    baseline = min(baselines.values(), key=lambda other: other.compute_error(brier))
    candidates = [best] if loss.output == "label" else []
    candidates += _undo_class_weights(best, baselines["constant"])
    for candidate in candidates:
        if _is_clearly_better(candidate, baseline, brier):
            gain = 1 - candidate.compute_error(brier) / baseline.compute_error(brier)
            return Baseline(name, error, is_beaten=True, brier_gain=gain)
    return Baseline(name, error, is_beaten=False)


def _undo_class_weights(
    model: HeldOutPredictions, constant: HeldOutPredictions
) -> list[HeldOutPredictions]:
    """Rescale probabilities whose mean is far from the training frequencies; else return nothing.

    Class weights and oversampling have that effect. No held-out label is used.
    """
    evaluator, probabilities = model.evaluator, model.outputs["probability"].clip(MIN_PROBABILITY)
    frequencies = evaluator.compute_mean(constant.outputs["probability"])
    if np.abs(evaluator.compute_mean(probabilities) - frequencies).max() < MIN_FREQUENCY_SHIFT:
        return []
    for _ in range(RESCALING_ITERATIONS):
        probabilities = (
            probabilities
            * frequencies
            / evaluator.compute_mean(probabilities).clip(MIN_PROBABILITY)
        )
        probabilities /= probabilities.sum(axis=1, keepdims=True)
    return [HeldOutPredictions(evaluator, {"probability": probabilities})]


def score_baseline(name: str, baseline: HeldOutPredictions, scorer: Scorer) -> float | None:
    """Return the score of the baseline `name`, or None if `scorer` rejects its predictions."""
    evaluator, outputs = baseline.evaluator, baseline.outputs
    if name == "constant":  # A ranking score would mistake the folds' constants for a signal.
        outputs = {
            kind: np.broadcast_to(values[-1], values.shape) for kind, values in outputs.items()
        }
    try:
        return scorer(outputs, evaluator.table.dataset, evaluator.rows)
    except InputError:
        return None


def measure_target_errors(
    best: HeldOutPredictions, baseline: HeldOutPredictions, loss: Loss
) -> list[TargetError]:
    """Return the error on each of several numeric targets, or an empty list for a single one."""
    evaluator = best.evaluator
    target_count = evaluator.table.dataset.y.shape[1]
    if target_count == 1:
        return []
    errors = []
    for index in range(target_count):
        losses = best.compute_target_losses(loss, index)
        baseline_losses = baseline.compute_target_losses(loss, index)
        errors.append(
            TargetError(
                error=float(evaluator.compute_mean(losses)),
                error_se=float(evaluator.compute_standard_error(losses)),
                baseline_error=float(evaluator.compute_mean(baseline_losses)),
                beats_baseline=is_significant_advantage(losses, baseline_losses, evaluator),
            )
        )
    return errors


def _is_clearly_better(model: HeldOutPredictions, baseline: HeldOutPredictions, loss: Loss) -> bool:
    losses, baseline_losses = model.compute_losses(loss), baseline.compute_losses(loss)
    return is_significant_advantage(losses, baseline_losses, model.evaluator)


def _predict_constant(evaluator: HeldOutEvaluator, loss: Loss) -> HeldOutPredictions:
    dataset, parts = evaluator.table.dataset, []
    for split in evaluator.splits:
        (train,) = split.training_sets
        weights = np.ones(len(train)) if dataset.weights is None else dataset.weights[train]
        targets = loss.encode_targets(dataset.y[train], dataset.output_count)
        constant = loss.compute_optimal_target(targets, weights / weights.sum())
        parts.append(np.tile(constant, (len(split.test), 1)))
    return HeldOutPredictions.from_expected_targets(
        evaluator, evaluator.average_by_row(parts), loss
    )


def _predict_last_value(evaluator: HeldOutEvaluator, loss: Loss) -> HeldOutPredictions | None:
    table, rows = evaluator.table, evaluator.rows
    predictions = predict_last_values(table, rows, loss)
    if predictions is None:
        return None
    if not loss.is_classification:
        return HeldOutPredictions(evaluator, {loss.output: predictions})
    probabilities = predict_last_values(table, rows, BrierScore())
    assert probabilities is not None
    outputs = HeldOutPredictions.from_expected_targets(evaluator, probabilities, loss).outputs
    return HeldOutPredictions(evaluator, outputs | {loss.output: predictions})
