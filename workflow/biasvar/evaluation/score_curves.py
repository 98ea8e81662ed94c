"""Learning curves of scores. A score's shortfall from the best possible decreases like an error."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.batch import IndexedDataset
from biasvar.datasets.rng import make_rng
from biasvar.decomposition.experiment import Experiment
from biasvar.decomposition.resampling.base import TableScheme
from biasvar.evaluation.extrapolation_model import add_extrapolation
from biasvar.evaluation.held_out import (
    HeldOutEvaluator,
    make_fold_splits,
    restrict_grid,
    use_external_test_set,
)
from biasvar.evaluation.predictions import HeldOutPredictions
from biasvar.evaluation.records import LearningCurve, ScoreCurve
from biasvar.evaluation.scores import FitScores
from biasvar.metrics.losses.squared import SquaredLoss
from biasvar.metrics.scorer import Scorer, make_constant_predictions, make_perfect_predictions

FOLD_COUNT = 10


def measure_score_curves(
    experiment: Experiment, scheme: TableScheme, curve: LearningCurve, n_jobs: int | None
) -> list[ScoreCurve]:
    """Measure each scorer at the training sizes and best hyperparameters of the loss `curve`."""
    if not experiment.scorers:
        return []
    scores_by_size, rows = _score_training_sizes(experiment, scheme, curve, n_jobs)
    return summarize_scores(experiment.scorers, scores_by_size, curve, scheme.table.dataset, rows)


def summarize_scores(
    scorers: Sequence[Scorer],
    scores_by_size: list[FitScores],
    curve: LearningCurve,
    dataset: IndexedDataset,
    rows: Array,
) -> list[ScoreCurve]:
    """Return each scorer's curve, from its scores on `rows` at the training sizes of `curve`."""
    largest, score_curves = scores_by_size[-1], []
    for index, scorer in enumerate(scorers):
        best_score = scorer(make_perfect_predictions(dataset, rows), dataset, rows)
        baseline_score = scorer(make_constant_predictions(dataset, rows), dataset, rows)
        shortfalls = best_score - np.array([scores.mean[index, 0] for scores in scores_by_size])
        deviations = [scores.deviations[:, index, 0] for scores in scores_by_size]
        score_curve = ScoreCurve(
            name=scorer.name,
            row_count=int(curve.training_sizes[-1]),
            score=float(largest.mean[index, 0]),
            score_se=float(np.sqrt(largest.estimate_test_variance(deviations[-1]))),
            best_score=best_score,
            shortfalls=_make_shortfall_curve(
                curve, largest, shortfalls, deviations, best_score - baseline_score
            ),
            positive_label=scorer.positive_label,
        )
        score_curves.append(score_curve)
    return score_curves


def _score_training_sizes(
    experiment: Experiment, scheme: TableScheme, curve: LearningCurve, n_jobs: int | None
) -> tuple[list[FitScores], Array]:
    """Return the scores at each of the curve's sizes, on nested subsets, and the held-out rows."""
    table, rng = scheme.table, make_rng(scheme.seed, "score curve")
    splits = use_external_test_set(table, make_fold_splits(scheme, FOLD_COUNT, rng))
    param_columns = experiment.model.param_columns
    param_rows = [
        {name: values[index] for name, values in param_columns.items()}
        for index in range(len(experiment.model.param_grid))
    ]
    scores_by_size: list[FitScores] = []
    for size, params in zip(curve.training_sizes[::-1], curve.best_params[::-1], strict=True):
        if scores_by_size:
            subsets = [
                scheme.draw_training_sets(split.training_sets[0], [size], rng) for split in splits
            ]
            splits = [
                replace(split, training_sets=training_sets)
                for split, training_sets in zip(splits, subsets, strict=True)
            ]
        evaluator = HeldOutEvaluator(table, splits)
        tuned_experiment = restrict_grid(experiment, [param_rows.index(params)])
        scores_by_size.insert(0, _score_splits(tuned_experiment, evaluator, n_jobs))
    return scores_by_size, evaluator.rows


def _score_splits(
    experiment: Experiment, evaluator: HeldOutEvaluator, n_jobs: int | None
) -> FitScores:
    """Average the splits' scores on an external test set, and otherwise score the pooled folds."""
    if len(evaluator.table.external_test_rows):
        return FitScores.from_evaluator(experiment, evaluator, n_jobs)
    kinds = {kind for scorer in experiment.scorers for kind in scorer.outputs}
    predictions = HeldOutPredictions.from_experiment(experiment, evaluator, kinds, n_jobs)
    return predictions.compute_scores(experiment.scorers)


def _make_shortfall_curve(
    loss_curve: LearningCurve,
    fit_scores: FitScores,
    shortfalls: Array,
    deviations: list[Array],
    baseline_shortfall: float,
) -> LearningCurve | None:
    """Return `shortfalls` as a curve. Its surrogate has the fields that a score lacks."""
    standard_errors = np.sqrt([fit_scores.estimate_test_variance(values) for values in deviations])
    if not np.isfinite([*shortfalls, *standard_errors]).all():
        return None
    if shortfalls.min() < -1e-9 * np.abs(shortfalls).max() - 1e-9:
        return None  # perfect predictions do not maximize this score
    shortfalls = shortfalls.clip(0)
    relative_deviations = [
        values / (shortfall or 1) for values, shortfall in zip(deviations, shortfalls, strict=True)
    ]
    step_variances = [
        fit_scores.estimate_test_variance(larger - smaller)
        for smaller, larger in pairwise(relative_deviations)
    ]
    if not baseline_shortfall > 0:  # also true of NaN
        baseline_shortfall = float(shortfalls.max()) or 1.0
    curve = replace(
        loss_curve,
        loss=SquaredLoss(),
        error=shortfalls,
        error_se=standard_errors,
        step_se=np.sqrt(step_variances),
        capped_error=shortfalls,
        root_error=shortfalls,
        variance=np.full(len(shortfalls), np.nan),
        train_error=np.full(len(shortfalls), np.nan),
        baseline_error=baseline_shortfall,
        reference_error=np.nan,
        surrogate=loss_curve.surrogate or loss_curve,
    )
    return curve if curve.context is None else add_extrapolation(curve)
