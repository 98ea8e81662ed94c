"""The `goal` argument: a value of the headline metric, or {metric name: value}."""

from collections.abc import Collection, Mapping
from math import inf
from numbers import Real
from typing import Any

from biasvar.errors import InputError
from biasvar.metrics.losses.base import Loss
from biasvar.metrics.scorer_names import resolve_scorers
from biasvar.summary.metric import Metric, find_metric_name

type Goal = float | Mapping[str, float]


def split_goal(goal: object) -> tuple[str | None, float]:
    """Return the name of the goal's metric, or None for the headline metric, and its value."""
    name, value = None, goal
    if isinstance(goal, Mapping):
        if len(goal) != 1:
            raise InputError(f"goal takes one metric and its value, not {dict(goal)!r}.")
        ((key, value),) = goal.items()
        name = str(key)
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < inf:
        raise InputError(
            f"goal must be a finite number of 0 or more, not {value!r}. For a scorer that starts "
            "with neg_, give the positive error."
        )
    return name, float(value)


def add_goal_scorer(scorers: dict[str, Any], goal: Goal | None, loss: Loss) -> dict[str, Any]:
    """Return `scorers`, followed by the one that `goal` names if it is not measured already."""
    name = None if goal is None else split_goal(goal)[0]
    if name is None or find_metric_name(name, loss, scorers):
        return scorers
    try:
        return scorers | resolve_scorers(name)
    except InputError as error:
        metric_name = Metric.from_loss(loss, {}).name
        raise InputError(f"A goal is in {metric_name} or in a scorer. {error}") from None


def check_goal(goal: Goal | None, loss: Loss, scorer_names: Collection[str]) -> None:
    """Raise InputError unless `goal` is in a measured metric, and within that metric's range."""
    if goal is None:
        return
    name, value = split_goal(goal)
    measured_names = [*scorer_names, Metric.from_loss(loss, {}).name]
    metric_name = measured_names[0] if name is None else find_metric_name(name, loss, scorer_names)
    if metric_name is None:
        raise InputError(
            f"The goal is in {name!r}, which is not measured. Add it to `scoring`, or use one of: "
            f"{', '.join(measured_names)}."
        )
    if metric_name not in scorer_names:
        loss.from_display_metric(value)
        return
    metric = Metric.from_scorer(metric_name)
    if metric.sign * value > metric.bounds[1]:
        raise InputError(
            f"The goal is a value of {metric.name}, which is at most {metric.bounds[1]:g}, "
            f"not {value:g}."
        )
