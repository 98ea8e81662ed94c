"""A goal in any metric: its status, the rows that it needs, and the sentences that say so."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from biasvar.arrays import Array
from biasvar.evaluation.forecast import DEFAULT_SIZE_MULTIPLES, MAX_SIZE_MULTIPLE
from biasvar.evaluation.required_rows import (
    RequiredRows,
    compute_probabilities,
    estimate_required_rows,
    estimate_settling_rows,
)
from biasvar.summary.formatting import format_number
from biasvar.summary.metric_curve import MetricCurve
from biasvar.summary.sentences import Kind, Sentence

# The backtest cannot tell smaller probabilities apart.
MIN_STATED_PROBABILITY = 0.05


@dataclass(frozen=True, eq=False)
class GoalEstimate:
    """The goal `stated_value` in the metric of `curve`. A negated error is stated as positive."""

    curve: MetricCurve
    stated_value: float

    @property
    def value(self) -> float:
        """The goal with the metric's own sign."""
        return self.curve.metric.sign * self.stated_value

    @property
    def is_met(self) -> bool:
        """Whether the whole of today's interval reaches the goal."""
        _, low, high = self.curve.current
        return low >= self.value if self.curve.metric.is_score else high <= self.value

    @property
    def is_missed(self) -> bool:
        """Whether none of today's interval reaches the goal."""
        _, low, high = self.curve.current
        return high < self.value if self.curve.metric.is_score else low > self.value

    @cached_property
    def required_rows(self) -> RequiredRows:
        curve = self.curve
        if curve.has_forecast and curve.forecast:
            return estimate_required_rows(curve.forecast, self._error)
        if self.is_met:
            return RequiredRows(curve.rows, curve.rows, curve.rows)
        return RequiredRows(None, None if self.is_missed else curve.rows, None)

    @property
    def status(self) -> Literal["met", "reachable", "unclear", "unreachable"]:
        if self.is_met:
            return "met"
        if self.is_missed and self.required_rows.rows is not None:
            return "reachable"
        if self.curve.has_forecast and self.required_rows.rows_low is None:
            return "unreachable"
        return "unclear"

    @cached_property
    def rows_to_settle(self) -> int | None:
        """The size at which a new study would probably resolve an unclear status."""
        if self.status == "unclear" and self.curve.has_forecast and self.curve.forecast:
            return estimate_settling_rows(self.curve.forecast, self._error)
        return None

    def estimate_probabilities(self, rows: int | Iterable[int]) -> Array:
        """Return the probability that a model which is trained on `rows` reaches the goal."""
        assert self.curve.forecast is not None
        return compute_probabilities(self.curve.forecast.predict_errors(rows), self._error)

    def list_probabilities(self) -> list[dict[str, float]]:
        """Return `rows` and `probability` at 2, 4 and 8 times the rows, if there is a forecast."""
        if not self.curve.has_forecast:
            return []
        sizes = [multiple * self.curve.rows for multiple in DEFAULT_SIZE_MULTIPLES[1:]]
        probabilities = self.estimate_probabilities(sizes).tolist()
        return [
            {"rows": size, "probability": probability}
            for size, probability in zip(sizes, probabilities, strict=True)
        ]

    def to_dict(self) -> dict[str, Any]:
        """Return `Answer.goal`."""
        return {
            "metric": self.curve.metric.name,
            "value": self.value,
            "error": None if self.curve.metric.is_score else self._error,
            "status": self.status,
            **vars(self.required_rows),
            "probabilities": self.list_probabilities(),
            "rows_to_settle": self.rows_to_settle,
        }

    @property
    def _error(self) -> float:
        return self.curve.convert_to_error(self.value)


def describe_goal(goal: GoalEstimate) -> list[Sentence]:
    metric = goal.curve.metric
    subject = f"The goal, {metric.title} {metric.format_value(goal.value)},"
    if goal.status == "met":
        return [Sentence(Kind.GOAL_MET, f"{subject} is met already.")]
    if goal.status == "unreachable":
        text = f"{subject} is out of reach, even with {MAX_SIZE_MULTIPLE} times the rows."
        return [Sentence(Kind.GOAL_UNREACHABLE, text)]
    if goal.status == "reachable":
        text = f"{subject} needs {format_required_rows(goal.required_rows)}."
        return [Sentence(Kind.GOAL_REACHABLE, text), *_describe_probabilities(goal)]

    text = f"{subject} is inside today's interval, so it is unclear whether it is met."
    if goal.is_missed:
        text = f"{subject} is not met, and it is unclear whether more rows can reach it."
    elif (goal.required_rows.rows or 0) > goal.curve.rows:
        text += f" The forecast reaches it with {format_required_rows(goal.required_rows)}."
    sentences = [Sentence(Kind.GOAL_UNCLEAR, text), *_describe_probabilities(goal)]
    if goal.rows_to_settle:
        text = f"About {format_number(goal.rows_to_settle, 2)} rows would probably settle it."
        sentences.append(Sentence(Kind.ROWS_TO_SETTLE, text))
    elif goal.curve.has_forecast:
        text = f"Even {MAX_SIZE_MULTIPLE} times the rows may not settle it."
        sentences.append(Sentence(Kind.INCONCLUSIVE, text))
    return sentences


def format_required_rows(required: RequiredRows) -> str:
    """Format "about 16,000 rows (7,000 to 60,000)". The band must reach the goal."""
    assert required.rows_low is not None
    low = format_number(required.rows_low, 2)
    if required.rows is None:
        return f"{low} rows or more"
    upper = f"to {format_number(required.rows_high, 2)}" if required.rows_high else "or more"
    return f"about {format_number(required.rows, 2)} rows ({low} {upper})"


def _describe_probabilities(goal: GoalEstimate) -> list[Sentence]:
    if not (goal.curve.has_forecast and goal.curve.can_gain):
        return []
    texts = [_format_probability(entry["probability"]) for entry in goal.list_probabilities()]
    text = "{} with twice the rows, {} with 4 times and {} with 8 times".format(*texts)
    if len(set(texts)) == 1:
        text = f"{texts[0]} with 2, 4 or 8 times the rows"
    return [Sentence(Kind.GOAL_PROBABILITIES, f"The chance of reaching it is {text}.")]


def _format_probability(probability: float) -> str:
    if probability < MIN_STATED_PROBABILITY:
        return f"under {MIN_STATED_PROBABILITY:.0%}"
    if probability > 1 - MIN_STATED_PROBABILITY:
        return f"over {1 - MIN_STATED_PROBABILITY:.0%}"
    return f"{probability:.0%}"
