"""Check "About N rows would probably settle it" by running the forecast again on that many."""

from dataclasses import replace

import numpy as np

from benchmarks.forecast.corpus import list_case_keys, measure_curves
from benchmarks.forecast.scoring import make_metric_curve
from biasvar.evaluation.forecast import MAX_SIZE_MULTIPLE
from biasvar.summary.goal import GoalEstimate

FAST_MODELS = ("linear", "tree", "9-NN", "k-NN", "LightGBM")
MAX_RERUN_ROWS = 6000
GOAL_FACTORS = (1.03, 0.95, 0.85, 0.7)  # of today's estimated error, in turns
MAX_RERUN_COUNT = 80


def list_settling_claims(outcomes, case_count):
    """Return whether each rerun settled its goal, for the first unclear goals that allow one."""
    keys, claims = list_case_keys(case_count), []
    for outcome in outcomes:
        description = outcome.description
        if description["model"] not in FAST_MODELS or description["metric"] not in (
            "squared",
            "0-1",
        ):
            continue
        curve = make_metric_curve(outcome.curve)
        factor = GOAL_FACTORS[description["case"] % len(GOAL_FACTORS)]
        goal = GoalEstimate(curve, factor * curve.error)
        if (goal.rows_to_settle or np.inf) > MAX_RERUN_ROWS or description["class_count"] > 2:
            continue
        make_case, index = keys[description["case"]]
        case = make_case(index)
        if goal.rows_to_settle <= len(case.sample.y):
            claims.append(is_settled_by_rerun(case, goal))
        if len(claims) == MAX_RERUN_COUNT:
            break
    return claims


def is_settled_by_rerun(case, goal):
    sample = replace(case.sample, row_count=goal.rows_to_settle)
    curves, _ = measure_curves(replace(case, sample=sample, scorers=[]))
    new_goal = GoalEstimate(make_metric_curve(curves[case.loss]), goal.stated_value)
    if not goal.is_missed:
        return new_goal.is_met or new_goal.is_missed
    rows_low = new_goal.required_rows.rows_low or np.inf
    return new_goal.is_met or rows_low > MAX_SIZE_MULTIPLE * goal.curve.rows
