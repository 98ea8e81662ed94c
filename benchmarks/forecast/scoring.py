"""Compare the forecasts of the corpus with what the refits gave."""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.forecast.baselines import FORMS, predict_baseline_gain
from benchmarks.forecast.corpus import MULTIPLES
from biasvar.evaluation.forecast import Forecast
from biasvar.evaluation.records import Performance
from biasvar.metrics.losses.log import LogLoss
from biasvar.summary.goal import GoalEstimate
from biasvar.summary.metric import Metric
from biasvar.summary.metric_curve import MetricCurve

NEAR = slice(1, 4)  # of `MULTIPLES`: 2, 4 and 8 times the rows
EIGHTFOLD = 3
MIN_GAIN = -1  # a true gain is clipped here, so that no single refit dominates a mean
MIN_TEST_MISTAKES = 20
MAX_LEAKED_ERROR = 0.01  # over the baseline's
MIN_GOAL_GAIN = 0.1
UNMET_GOAL_FACTOR = 0.95  # of today's true error
PROBABILITY_GOAL_FACTORS = (1, 0.9, 0.75, 0.5)  # of today's estimated error
LOSSES = ("squared", "0-1", "brier", "log")

# The kinds overlap. Each is a query on the columns of `describe_outcome`.
KINDS = {
    "noisy regression": "metric == 'squared' and relative_error >= 0.25",
    "low-noise regression": "metric == 'squared' and relative_error < 0.25",
    "noisy classes": "metric == '0-1' and error >= 0.1",
    "accurate classifiers": "metric == '0-1' and error < 0.1 and relative_error < 0.5",
    "5 or more classes": "class_count >= 5",
    "a class under 10%": "class_count == 2 and minority_share < 0.1",
    "60 or more features": "feature_count >= 60",
    "groups": "has_groups",
    "time order": "is_time_ordered",
    "under 300 rows": "row_count < 300",
    "over 3,000 rows": "row_count > 3000",
    "the challenger": "model == 'challenger'",
    "Brier score, log loss": "metric in ('brier', 'log')",
    "AUC": "metric == 'roc_auc'",
    "MAE": "metric == 'neg_mean_absolute_error'",
    "other scorers": f"metric not in {(*LOSSES, 'roc_auc', 'neg_mean_absolute_error')}",
    "KEEL": "source == 'KEEL'",
    "Rdatasets": "source in ('Rdatasets', 'standard')",
    "generators": "source == 'generated'",
    "all": "row_count > 0",
}


def select_measurable_outcomes(outcomes):
    """Drop the cases whose true gain says nothing about a forecast.

    Those have too few mistakes on the test rows to measure it, or a random target that another
    column of its table gives away. A curve that ends at 0 has no gain to forecast.
    """
    dropped_cases = {outcome.description["case"] for outcome in outcomes if is_degenerate(outcome)}
    return [
        outcome
        for outcome in outcomes
        if outcome.description["case"] not in dropped_cases
        and not outcome.curve.is_exact
        and outcome.true_errors[0] > 0
        and np.isfinite(outcome.true_errors[[0, EIGHTFOLD]]).all()
    ]


def is_degenerate(outcome):
    description, error = outcome.description, outcome.true_errors[0]
    if description["metric"] == "0-1":
        return error * description["test_count"] < MIN_TEST_MISTAKES
    if description["source"] == "Rdatasets" and description["metric"] in ("squared", "brier"):
        return error < MAX_LEAKED_ERROR * outcome.curve.baseline_error
    return False


def describe_outcome(outcome):
    error = outcome.curve.error[-1]
    relative_error = error / outcome.curve.baseline_error
    return outcome.description | {"error": error, "relative_error": relative_error}


def make_metric_curve(curve):
    """Return `curve` in a metric whose values are its errors, and not their square roots."""
    if curve.loss.name == "squared":
        curve = replace(curve, loss=LogLoss())
    metric = Metric.from_loss(curve.loss, {})
    return MetricCurve(Performance("model", curve, [], has_forecast=True), metric)


def score_outcome(outcome):
    """Return one curve's counts and errors. A list has an entry for each claim."""
    curve, true_errors = outcome.curve, outcome.true_errors
    sizes = curve.table_row_count * MULTIPLES
    table = Forecast(curve).predict_errors(sizes)
    true_gains = 1 - true_errors / true_errors[0]
    true_gain, forecast = max(true_gains[EIGHTFOLD], MIN_GAIN), table.iloc[EIGHTFOLD]
    covers_gain = (table["gain_low"] <= true_gains) & (true_gains <= table["gain_high"])
    covers_error = (table["error_low"] <= true_errors) & (true_errors <= table["error_high"])
    is_known = np.isfinite(true_errors)
    scores = describe_outcome(outcome) | {
        "miss": abs(forecast["gain"] - true_gain),
        "covers gain": covers_gain[EIGHTFOLD],
        "width": forecast["gain_high"] - forecast["gain_low"],
        "covers gain by size": covers_gain.where(is_known).tolist(),
        "covers error by size": covers_error.where(is_known).tolist(),
    }
    for form in FORMS if outcome.baseline_curve else ():
        gain = predict_baseline_gain(form, *outcome.baseline_curve, sizes[0], MULTIPLES[EIGHTFOLD])
        scores[form] = abs(gain - true_gain)
    return scores | score_goals(make_metric_curve(curve), true_errors)


def score_goals(curve, true_errors):
    """Take as goals the errors that more rows gave, where they gained over `MIN_GOAL_GAIN`."""
    claims = {"covers rows": [], "unreachable": [], "far unreachable": [], "probabilities": []}
    for index, goal_error in enumerate(true_errors):
        if not 0 < goal_error < (1 - MIN_GOAL_GAIN) * true_errors[0]:
            continue
        goal = GoalEstimate(curve, goal_error)
        if index > EIGHTFOLD:
            claims["far unreachable"].append(goal.status == "unreachable")
            continue
        rows, required = (
            curve.rows * find_true_multiple(true_errors, goal_error),
            goal.required_rows,
        )
        is_covered = (required.rows_low or np.inf) <= rows <= (required.rows_high or np.inf)
        claims["covers rows"].append(is_covered)
        claims["unreachable"].append(goal.status == "unreachable")
    claims["met"] = [GoalEstimate(curve, UNMET_GOAL_FACTOR * true_errors[0]).is_met]
    for goal_error in np.multiply(PROBABILITY_GOAL_FACTORS, curve.error):
        goal = GoalEstimate(curve, goal_error)
        probabilities = goal.estimate_probabilities(curve.rows * MULTIPLES[NEAR])
        claims["probabilities"] += [
            (probability, error <= goal_error)
            for probability, error in zip(probabilities, true_errors[NEAR], strict=True)
            if np.isfinite(error)
        ]
    return claims


def find_true_multiple(true_errors, goal_error):
    """Return the multiple at which the refits first reach a goal that the first one misses."""
    is_known = np.isfinite(true_errors)
    multiples, errors = MULTIPLES[is_known], true_errors[is_known]
    index = int(np.argmax(errors <= goal_error))
    fraction = (errors[index - 1] - goal_error) / (errors[index - 1] - errors[index])
    return multiples[index - 1] * (multiples[index] / multiples[index - 1]) ** fraction


def compute_rate(claims):
    """Return the share of true claims in a series of lists."""
    return claims.explode().dropna().astype(float).mean()


def summarize_kinds(scores):
    """Return a row for each kind. The baseline is the form with the lowest miss on that kind."""
    rows = {}
    for kind, query in KINDS.items():
        subset = scores.query(query)
        rows[kind] = {
            "cases": subset["case"].nunique(),
            "miss": subset["miss"].mean(),
            "baseline": subset.reindex(columns=list(FORMS)).mean().min(),
            "covers gain": subset["covers gain"].mean(),
            "width": subset["width"].mean(),
            "goals": subset["covers rows"].map(len).sum(),
            **{name: compute_rate(subset[name]) for name in ("covers rows", "unreachable", "met")},
        }
    return pd.DataFrame(rows).T
