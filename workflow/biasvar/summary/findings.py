"""The quantities that an answer's fields and sentences are made from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from biasvar.decomposition.candidates import Candidate, get_external_test_estimate
from biasvar.decomposition.ranking import RankedModel
from biasvar.decomposition.results import Decomposition
from biasvar.decomposition.terms import Z_95
from biasvar.evaluation.forecast import Forecast
from biasvar.evaluation.records import ChallengerComparison, Evaluation, Performance
from biasvar.summary.drift import describe_time
from biasvar.summary.estimated_evaluation import has_signal_in_cv
from biasvar.summary.formatting import ErrorScale
from biasvar.summary.gains import MIN_CLEAR_GAIN, BestModel, Gain
from biasvar.summary.goal import GoalEstimate
from biasvar.summary.goal_argument import split_goal
from biasvar.summary.metric import Metric
from biasvar.summary.metric_curve import MetricCurve
from biasvar.summary.scores import collect_scores, summarize_scores
from biasvar.summary.sentences import Kind
from biasvar.summary.shares import Z_90
from biasvar.summary.splits import describe_test_set

SHIFT_KINDS = (Kind.DRIFT, Kind.OLDER_ROWS_HARM, Kind.TEST_SET_MISMATCH)
DRIFT_INTERVAL_FACTOR = 1.7  # Under drift, the next period differs from the tested ones.
DIFFERENCE_KEYS = ("difference", "difference_low", "difference_high")

Comparison = dict[str, Any]  # an entry of `Answer.comparisons`


@dataclass(frozen=True, eq=False)
class Findings:
    """A study's `evaluation` in its headline metric.

    `ranking` starts with `evaluation.model`. `config` is the study's, and `target_units` is
    described in `ErrorScale`.
    """

    models: Mapping[str, Decomposition]
    ranking: list[RankedModel]
    evaluation: Evaluation
    challenge: ChallengerComparison | None
    config: Mapping[str, Any]
    target_units: dict[str, Any]

    @property
    def candidate(self) -> Candidate:
        """The best of the study's own models, at its selected hyperparameters."""
        return self.ranking[0].candidate

    @property
    def scale(self) -> ErrorScale:
        return ErrorScale(self.candidate.model.loss, self.target_units)

    @property
    def is_challenger_best(self) -> bool:
        return self.evaluation.best is self.evaluation.challenger

    @property
    def leaks(self) -> list[str]:
        """The columns that each predict the target on their own."""
        checks = self.candidate.model.checks
        return checks.note.leaks if checks else []

    @property
    def has_test_set(self) -> bool:
        return get_external_test_estimate(self.candidate.model) is not None

    @property
    def is_split_by_time(self) -> bool:
        return "drift" in self.candidate.terms.means

    @property
    def has_pooled_metric(self) -> bool:
        """Whether the metric pools several targets, so that only its relative changes matter."""
        return bool(self.evaluation.targets) and not self.metric.is_score

    @cached_property
    def metric(self) -> Metric:
        if self.evaluation.has_headline_score:
            score = self.evaluation.best.scores[0]
            return Metric.from_scorer(score.name, self.target_units, score)
        return Metric.from_loss(self.scale.loss, self.target_units)

    @cached_property
    def beats_baseline(self) -> bool:
        """Cross-validation counts too beside an external test set, which may be too small."""
        baseline = self.evaluation.baseline
        if baseline is None or baseline.is_beaten:
            return True
        return (
            self.has_test_set
            and baseline.name == "constant"
            and self.evaluation.best.curve.error[-1] < baseline.error
            and has_signal_in_cv(self.ranking[0])
        )

    @cached_property
    def has_shift(self) -> bool:
        """Whether the tested rows clearly differ from the training rows, so no curve continues."""
        sentences = describe_time(self.candidate) + describe_test_set(self.candidate, self.scale)
        return any(sentence.kind in SHIFT_KINDS for sentence in sentences)

    @property
    def can_gain(self) -> bool:
        """Whether the learning curve may be extrapolated. If not, the forecast gains are 0."""
        return self.beats_baseline and not self.has_shift

    @cached_property
    def baseline_value(self) -> float | None:
        """The baseline in the headline metric."""
        baseline = self.evaluation.baseline
        if baseline is None:
            return None
        if self.metric.is_score:
            return baseline.score
        return self.scale.loss.to_display_metric(baseline.error).value

    @cached_property
    def best_curve(self) -> MetricCurve:
        return self._make_curve(self.evaluation.best)

    @cached_property
    def model_curve(self) -> MetricCurve:
        return self._make_curve(self.evaluation.model)

    @property
    def forecast_curve(self) -> MetricCurve:
        """The best model's curve. A format 2 archive has a forecast only for the study's model."""
        evaluation = self.evaluation
        if evaluation.model.has_forecast and not evaluation.best.has_forecast:
            return self.model_curve
        return self.best_curve

    @cached_property
    def best(self) -> BestModel:
        if self.candidate.is_noise_known:
            return self._summarize_process()
        curve = self.best_curve
        value, low, high = curve.current
        if self.has_pooled_metric:
            targets = self.evaluation.targets
            total_se = sum(target.error_se for target in targets)
            relative_se = total_se / (sum(target.error for target in targets) or 1)
            _, low, high = self._convert_with_interval(curve.error, relative_se)
        return BestModel(
            name=self.evaluation.best.name,
            rows=curve.rows,
            error=curve.error,
            value=value,
            value_low=low,
            value_high=high,
            more_data=curve.list_gains(),
            less_data=curve.find_reduced_size(),
            scores=self._list_best_scores(),
            targets=self._list_targets(),
        )

    @cached_property
    def richer_model(self) -> Gain | None:
        challenge, challenger = self.challenge, self.evaluation.challenger
        if challenge is None or challenger is None:
            return None
        if self.is_challenger_best:
            values = self.best.value, self.best.value_low, self.best.value_high
        else:
            values = self._make_curve(challenger).current
        gains = challenge.gain, challenge.gain_low, challenge.gain_high
        return Gain(self.model_curve.rows, *gains, *values)

    @property
    def does_richer_model_help(self) -> bool:
        """Whether the challenger is the best, and the study's model is clearly behind it."""
        if self.challenge is None or not self.is_challenger_best:
            return False
        comparison = self.get_comparison(self.evaluation.model.name)
        if self.metric.is_score:
            return bool(comparison["difference_high"] < 0)
        return bool(comparison["difference_low"] > 0 and self.challenge.gain >= MIN_CLEAR_GAIN)

    @cached_property
    def goal(self) -> GoalEstimate | None:
        """None without a goal, or if its scorer is undefined on the held-out rows.

        On more rows a best model that reselects can become the challenger. So a goal is out of
        reach only if it is for the challenger too.
        """
        if self.config.get("goal") is None:
            return None
        goal, challenger = self._estimate_goal(self.forecast_curve), self.evaluation.challenger
        if goal and goal.status == "unreachable" and challenger and self.config.get("reselect"):
            challenger_goal = self._estimate_goal(self._make_curve(challenger))
            if challenger_goal and challenger_goal.status in ("reachable", "unclear"):
                return challenger_goal
        return goal

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """Each model's difference from the best, with bounds that keep its value in range."""
        min_difference, max_difference = np.subtract(self.metric.bounds, self.best.value)
        comparisons = []
        for difference in self.evaluation.differences:
            value, margin = (
                difference.value,
                self.evaluation.critical_value * difference.standard_error,
            )
            comparisons.append(
                {
                    "model": difference.model,
                    "difference": value,
                    "difference_low": float(max(value - margin, min(value, min_difference))),
                    "difference_high": float(min(value + margin, max(value, max_difference))),
                }
            )
        return comparisons

    def get_comparison(self, name: str) -> Comparison:
        return next(comparison for comparison in self.comparisons if comparison["model"] == name)

    def format_difference(self, difference: float) -> str:
        """Format a difference from the best model; for a pooled metric, as a share of its value."""
        if self.has_pooled_metric and self.best.value and np.isfinite(difference):
            return f"{difference / self.best.value:+z.0%}".replace("-", "−")
        return self.metric.format_difference(difference)

    def format_differences(self, comparison: Comparison) -> list[str]:
        """Format the difference and its ascending bounds. Points are named once."""
        difference, *bounds = (self.format_difference(comparison[key]) for key in DIFFERENCE_KEYS)
        return [difference, *(text.removesuffix(" points") for text in bounds[:: self.metric.sign])]

    def format_comparison(self, comparison: Comparison) -> str:
        """Format "+1.2 (−0.3 to +2.7)", or the difference alone if it has no interval."""
        difference, low, high = self.format_differences(comparison)
        return difference if low == high else f"{difference} ({low} to {high})"

    def _estimate_goal(self, headline_curve: MetricCurve) -> GoalEstimate | None:
        name, value = split_goal(self.config["goal"])
        if name is None and self.evaluation.is_score_undefined:
            return None
        curve = headline_curve.convert_to_metric(name) if name else headline_curve
        if curve is None or np.isnan(curve.current[0]):
            return None
        return GoalEstimate(curve, value)

    def _make_curve(self, performance: Performance) -> MetricCurve:
        is_drifting = self.has_shift and not self.has_test_set
        factor = DRIFT_INTERVAL_FACTOR if is_drifting else 1.0
        return MetricCurve(performance, self.metric, self.can_gain, factor)

    def _summarize_process(self) -> BestModel:
        candidate = self.candidate
        error, margin = candidate["error"], Z_90 / Z_95 * candidate.get_margin("error")
        values = self.best_curve.convert_to_values([error, max(0, error - margin), error + margin])
        value, low, high = values.tolist()
        scores = collect_scores(candidate)
        return BestModel(
            self.ranking[0].name, candidate.n_train, error, value, low, high, scores=scores
        )

    def _list_best_scores(self) -> list[dict[str, Any]]:
        if self.is_challenger_best:
            return summarize_scores(self.best_curve)
        return summarize_scores(self.model_curve) or collect_scores(self.candidate)

    def _list_targets(self) -> list[dict[str, Any]]:
        """Scale the targets' errors to the table's size, as their mean is."""
        targets, loss = self.evaluation.targets, self.scale.loss
        if not targets:
            return []
        names = self.config.get("data", {}).get("target") or []
        if len(names) != len(targets):
            names = [f"target {number}" for number in range(1, len(targets) + 1)]
        factor = self.best_curve.error / (np.mean([target.error for target in targets]) or 1)
        records = []
        for name, target in zip(names, targets, strict=True):
            relative_se = target.error_se / (target.error or 1)
            value, low, high = self._convert_with_interval(factor * target.error, relative_se)
            records.append(
                {
                    "name": name,
                    "value": value,
                    "value_low": low,
                    "value_high": high,
                    "baseline_value": loss.to_display_metric(target.baseline_error).value,
                    "beats_baseline": target.beats_baseline,
                }
            )
        return records

    def _convert_with_interval(self, error: float, relative_se: float) -> list[float]:
        """Return `error` and the bounds of its interval, in the loss's display metric."""
        errors = np.array([error])
        bounds = Forecast(self.evaluation.best.curve).compute_bounds(errors, relative_se * errors)
        curve = replace(
            self.best_curve, metric=Metric.from_loss(self.scale.loss, self.target_units)
        )
        return curve.convert_to_values(np.concatenate([errors, *bounds])).tolist()
