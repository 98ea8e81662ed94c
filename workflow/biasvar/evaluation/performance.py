"""A model's learning curves, at the level of its predictions on the comparison's held-out rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from biasvar.decomposition.experiment import Experiment
from biasvar.decomposition.resampling.base import TableScheme
from biasvar.errors import InputError
from biasvar.evaluation.curve_points import CurvePoint, summarize_unreferenced_points
from biasvar.evaluation.forecast import scale_curve_through
from biasvar.evaluation.learning_curve import measure_learning_curve
from biasvar.evaluation.predictions import HeldOutPredictions
from biasvar.evaluation.records import LearningCurve, Performance, ScoreCurve
from biasvar.evaluation.score_curves import measure_score_curves, summarize_scores
from biasvar.metrics.losses.base import Loss
from biasvar.metrics.selection_loss import choose_selection_loss

if TYPE_CHECKING:
    from biasvar.metrics.scorer import Scorer


def summarize_predictions(
    name: str, predictions: HeldOutPredictions, loss: Loss, scorers: Sequence[Scorer]
) -> Performance:
    """Return the performance at the one training size of `predictions`, without a forecast."""
    evaluator = predictions.evaluator
    point = CurvePoint.from_losses(evaluator, predictions.compute_losses(loss))
    curve = summarize_unreferenced_points([point], evaluator, loss)
    return Performance(name, curve, _score_sizes([predictions], curve, scorers), has_forecast=False)


def summarize_challenger(
    name: str,
    curve: LearningCurve,
    predictions_by_size: list[HeldOutPredictions],
    scorers: Sequence[Scorer],
    has_forecast: bool,
) -> Performance:
    """Return the performance of the challenger, whose `curve` is unit-free for several targets."""
    if curve.error[-1] > 0:
        curve = curve.scale_errors(
            predictions_by_size[-1].compute_error(curve.loss) / curve.error[-1]
        )
    scores = _score_sizes(predictions_by_size, curve, scorers)
    if scorers and not scores:  # A scorer may reject only the predictions from few rows.
        largest = summarize_predictions(name, predictions_by_size[-1], curve.loss, scorers)
        scores = [replace(score, shortfalls=None) for score in largest.scores]
    return Performance(name, curve, scores, has_forecast)


def add_forecast(
    measured: Performance,
    experiment: Experiment,
    scheme: TableScheme,
    n_jobs: int | None,
) -> Performance:
    """Measure the curves of the model's whole sweep, and scale them to pass through `measured`.

    So the level is that of the selected hyperparameters, and the shape that of a retuned model.
    """
    loss, size = experiment.loss, int(measured.curve.training_sizes[-1])
    unit_free_loss = choose_selection_loss(loss, scheme.table.dataset, has_probabilities=False)
    curve = measure_learning_curve(
        replace(experiment, loss=unit_free_loss), scheme, scheme.seed, n_jobs
    )
    curve = scale_curve_through(replace(curve, loss=loss), size, measured.curve.error[-1])
    scores = []
    if measured.scores:
        score_curves = measure_score_curves(experiment, scheme, curve, n_jobs)
        scores = list(map(_scale_score_curve, score_curves, measured.scores, strict=True))
    return Performance(measured.name, curve, scores, has_forecast=True)


def _scale_score_curve(curve: ScoreCurve, measured: ScoreCurve) -> ScoreCurve:
    if curve.shortfalls is None:
        return replace(measured, shortfalls=None)
    shortfall = curve.best_score - measured.score
    shortfalls = curve.shortfalls
    if shortfall > 0 and np.isfinite(measured.score_se):
        shortfalls = replace(shortfalls, error_se=shortfalls.error * measured.score_se / shortfall)
    shortfalls = scale_curve_through(shortfalls, measured.row_count, shortfall)
    return replace(measured, best_score=curve.best_score, shortfalls=shortfalls)


def _score_sizes(
    predictions_by_size: list[HeldOutPredictions], curve: LearningCurve, scorers: Sequence[Scorer]
) -> list[ScoreCurve]:
    """Return no curves if a scorer rejects the predictions."""
    if not scorers:
        return []
    evaluator = predictions_by_size[-1].evaluator
    try:
        scores = [predictions.compute_scores(scorers) for predictions in predictions_by_size]
    except InputError:
        return []
    return summarize_scores(scorers, scores, curve, evaluator.table.dataset, evaluator.rows)
