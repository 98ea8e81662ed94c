"""The answer's "scores" section: scikit-learn scorers such as AUC, and their forecasts."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from biasvar.decomposition.candidates import Candidate, get_cv_estimate
from biasvar.summary.formatting import format_number
from biasvar.summary.metric import Metric
from biasvar.summary.metric_curve import MetricCurve
from biasvar.summary.sentences import Kind, Sentence
from biasvar.summary.shares import Z_90

Score = dict[str, Any]  # an entry of `Answer.scores`


def collect_scores(candidate: Candidate) -> list[Score]:
    """Return the scores from cross-validation, or else from the replicates."""
    estimate = get_cv_estimate(candidate.model)
    if estimate and estimate.scores:
        scores = estimate.scores
    elif candidate.model.scores:
        scores = candidate.model.scores[candidate.size_index]
    else:
        return []
    records = []
    for index, name in enumerate(scores.names):
        score = float(scores.means[index, candidate.param_index])
        score_se = float(scores.standard_errors[index, candidate.param_index])
        bounds = score - Z_90 * score_se, score + Z_90 * score_se
        low, high = np.clip(bounds, *Metric.from_scorer(name).bounds).tolist()
        records.append(
            {
                "name": name,
                "rows": estimate.n_train if estimate else candidate.n_train,
                "score": score,
                "score_se": score_se,
                "score_low": low,
                "score_high": high,
                "more_data": [],
                "positive": scores.positive_label,
            }
        )
    return records


def summarize_scores(model_curve: MetricCurve) -> list[Score]:
    """Return the model's scores at the table's size, and their forecasts."""
    records = []
    for score in model_curve.performance.scores:
        curve = model_curve.convert_to_scorer(score)
        value, low, high = curve.current
        forecasts = [
            {
                "rows": gain.rows,
                "score": gain.value,
                "score_low": gain.value_low,
                "score_high": gain.value_high,
            }
            for gain in (curve.list_gains() if curve.has_forecast else [])
        ]
        records.append(
            {
                "name": score.name,
                "rows": curve.rows if curve.has_forecast else score.row_count,
                "score": value,
                "score_se": score.score_se,
                "score_low": low,
                "score_high": high,
                "more_data": forecasts,
                "positive": score.positive_label,
            }
        )
    return records


def format_scores(candidate: Candidate) -> dict[str, str]:
    """Return the formatted scores by title, as cells for a table of models."""
    cells = {}
    for score in collect_scores(candidate):
        metric = Metric.from_scorer(score["name"])
        cells[metric.title] = format_number(metric.sign * score["score"])
    return cells


def describe_scores(scores: list[Score], headline: Metric, can_gain: bool) -> list[Sentence]:
    """State each score but the `headline`, and with `can_gain` its forecast for the most rows."""
    sentences = []
    for score in scores:
        if headline.is_score and score["name"] == headline.name:
            continue
        metric = Metric.from_scorer(score["name"], headline.target_units)
        sentences.append(Sentence(Kind.SCORE, f"{metric.label} {_format_score(score, metric)}."))
        if can_gain and score["more_data"]:
            forecast = score["more_data"][-1]
            multiple = forecast["rows"] // score["rows"]
            text = (
                f"{metric.label} with {multiple} times the rows: {_format_score(forecast, metric)}."
            )
            sentences.append(Sentence(Kind.SCORE_FORECAST, text))
    return sentences + describe_positive_class(score["positive"] for score in scores)


def describe_positive_class(labels: Iterable[str | None]) -> list[Sentence]:
    """Name the positive class. `labels` has each scorer's, or None for one that needs none."""
    label = next((label for label in labels if label), None)
    if label is None:
        return []
    text = f"The minority class, {label!r}, counts as the positive one."
    return [Sentence(Kind.POSITIVE_CLASS, text)]


def _format_score(score: Score, metric: Metric) -> str:
    return metric.format_interval(score["score"], score["score_low"], score["score_high"])
