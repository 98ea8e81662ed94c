"""For each kind of sentence, the criterion by which it came true.

A check takes a study and its `Truth`, and yields a `Claim` for each statement that the sentences of
its kind make. It yields nothing where the truth is unknown. The thresholds are the backtest's own,
so that a change to the answer's thresholds cannot change what counts as true.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from benchmarks.answer.truth import SCORERS, divide_errors
from biasvar.decomposition.candidates import select_candidate
from biasvar.summary.segments import compute_error_interval
from biasvar.summary.sentences import Kind
from biasvar.summary.shares import compute_candidate_share

MIN_HELPFUL_GAIN = 0.01
MAX_SMALL_GAIN = 0.1
MAX_REGRET = 0.05
MAX_POINT_DEVIATION = 0.2  # relative, for a figure that is printed without an interval
ROUNDING_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Claim:
    is_true: bool
    evidence: str


@dataclass(frozen=True)
class Check:
    criterion: str
    evaluate: Callable


CHECKS = {}

# The kinds that predict nothing about new rows, with what they record.
RECORDS = {
    Kind.SAMPLE: "the sample that the user asked for",
    Kind.INCONCLUSIVE: "that the rows support no forecast, or no figure for drift",
    Kind.PROCESS_NOISE: "a term of a known process; see Interval coverage",
    Kind.PROCESS_LIMIT: "the largest term of a known process",
    Kind.PROCESS_ERROR: "the terms of a known process; see Interval coverage",
    Kind.GOAL_PROBABILITIES: "the forecast's band as probabilities; see Chances of reaching a goal",
    Kind.ROWS_TO_SETTLE: "the size at which that band decides a goal; see Forecast",
    Kind.DEFINITION: "the meaning of the ranges and of the loss",
    Kind.POSITIVE_CLASS: "which class is the positive one",
    Kind.SPLIT: "which split was used, and why",
    Kind.SHUFFLED_ERROR: "the result of a shuffled split of the same rows",
    Kind.SELECTION_CRITERION: "which loss ranked the models",
    Kind.INEFFECTIVE_PARAMETERS: "which swept parameters changed no prediction",
    Kind.UNRANKED_MODELS: "which models have another loss",
    Kind.LEARNING_CURVE: "the errors at the training sizes of the config",
    Kind.TERMS_SAMPLE: "the sample that the terms rest on",
    Kind.SCHEME_CAVEAT: "the limits of the resampling scheme",
}


def register_check(kind, criterion):
    def register(function):
        CHECKS[kind] = Check(criterion, function)
        return function

    return register


def compare_with_interval(label, true_value, low, high):
    is_covered = low - ROUNDING_TOLERANCE <= true_value <= high + ROUNDING_TOLERANCE
    return Claim(bool(is_covered), f"{label} {true_value:.4g}, stated {low:.4g} to {high:.4g}")


def compare_with_point(label, true_value, value):
    is_close = abs(value - true_value) <= MAX_POINT_DEVIATION * abs(true_value)
    return Claim(bool(is_close), f"{label} {true_value:.4g}, stated {value:.4g}")


def convert_loss(loss, truth):
    """Return a mean loss as the text gives it."""
    return loss**0.5 if truth.loss == "squared" else loss


@register_check(Kind.BEST_MODEL, "its error is within 5% of the lowest of any model")
def check_best_model(study, truth):
    names = [comparison["model"] for comparison in study.answer.comparisons]
    winner = min(names, key=lambda name: truth.compute_error(truth.get_model(name)))
    regret = -truth.compute_gain(truth.best, truth.get_model(winner))
    yield Claim(regret <= MAX_REGRET, f"{study.answer.best.name} is {regret:.1%} behind {winner}")


@register_check(Kind.LEAKAGE, "a tree on the column alone leaves under 10% of the baseline's loss")
def check_leakage(study, truth):
    for predictions in truth.refits["leaks-alone"]:
        fraction = truth.compute_loss(predictions) / truth.compute_loss(truth.constant)
        yield Claim(fraction < 0.1, f"it leaves {fraction:.1%}")


@register_check(Kind.NO_SIGNAL, "the MSE or Brier score is under 10% below the baseline's")
def check_no_signal(study, truth):
    gain = 1 - truth.compute_proper_loss(truth.best) / truth.compute_proper_loss(truth.constant)
    yield Claim(gain < MAX_SMALL_GAIN, f"gain {gain:.1%}")


@register_check(Kind.LAST_VALUE_UNBEATEN, "the error is under 10% below the last value's")
def check_last_value_unbeaten(study, truth):
    gain = truth.compute_gain(truth.best, truth.get_baseline("last_value"))
    yield Claim(gain < MAX_SMALL_GAIN, f"gain {gain:.1%}")


@register_check(
    Kind.TEST_SET_SHIFT,
    "the error is over 10% below the baseline's on rows like the table's, but not like the test's",
)
def check_test_set_shift(study, truth):
    fresh = truth.switch_to_training_distribution()
    table_gain = fresh.compute_gain(truth.refits["in-distribution"], fresh.constant)
    test_gain = truth.compute_gain(truth.best, truth.constant)
    yield Claim(test_gain < MAX_SMALL_GAIN < table_gain, f"gains {table_gain:.1%}, {test_gain:.1%}")


def compare_with_baseline(study, truth, max_fraction):
    baseline = truth.get_baseline(study.answer.baseline)
    fraction = truth.compute_loss(truth.best) / truth.compute_loss(baseline)
    return Claim(fraction < max_fraction, f"{fraction:.3%} of the baseline's loss")


@register_check(Kind.EXACT_FIT, "the loss is under 0.1% of the baseline's")
def check_exact_fit(study, truth):
    yield compare_with_baseline(study, truth, 0.001)


@register_check(Kind.VERY_LOW_ERROR, "the loss is under 1% of the baseline's")
def check_very_low_error(study, truth):
    yield compare_with_baseline(study, truth, 0.01)


@register_check(Kind.ROWS_HELP, "8 times the rows lower the error by at least 1%")
def check_rows_help(study, truth):
    if larger := truth.get_best(8):
        gain = truth.compute_gain(larger, truth.best)
        yield Claim(gain >= MIN_HELPFUL_GAIN, f"gain {gain:.1%}")


@register_check(Kind.ROWS_GAIN_LITTLE, "8 times the rows lower the error by under 10%")
def check_rows_gain_little(study, truth):
    if larger := truth.get_best(8):
        gain = truth.compute_gain(larger, truth.best)
        yield Claim(gain < MAX_SMALL_GAIN, f"gain {gain:.1%}")


def compute_challenger_gain(study, truth):
    return truth.compute_gain(truth.get_model("challenger"), truth.get_model(study.answer.model))


@register_check(Kind.RICHER_MODEL_HELPS, "the challenger lowers the error by at least 1%")
def check_richer_model_helps(study, truth):
    gain = compute_challenger_gain(study, truth)
    yield Claim(gain >= MIN_HELPFUL_GAIN, f"gain {gain:.1%}")


@register_check(Kind.RICHER_MODEL_NO_GAIN, "the challenger lowers the error by under 10%")
def check_richer_model_no_gain(study, truth):
    gain = compute_challenger_gain(study, truth)
    yield Claim(gain < MAX_SMALL_GAIN, f"gain {gain:.1%}")


@register_check(Kind.ERROR_WITHOUT_LEAKS, "the figure is within 20% of a refit without the columns")
def check_error_without_leaks(study, truth):
    losses = truth.compute_loss(truth.refits["without-leaks"]), study.answer.error_without_leaks
    yield compare_with_point("error", *(convert_loss(loss, truth) for loss in losses))


@register_check(Kind.TEST_SET_MISMATCH, "the errors on the two distributions differ by over 10%")
def check_test_set_mismatch(study, truth):
    fresh = truth.switch_to_training_distribution()
    ratio = divide_errors(
        truth.compute_error(truth.get_model(study.answer.model)),
        fresh.compute_error(truth.refits["in-distribution"]),
    )
    yield Claim(max(ratio, 1 / ratio) > 1 + MAX_SMALL_GAIN, f"ratio {ratio:.2f}")


@register_check(Kind.HEADLINE, "the 90% interval covers the refit's value")
def check_headline(study, truth):
    best = study.answer.best
    value = truth.compute_value(truth.best)
    yield compare_with_interval(truth.metric, value, best.value_low, best.value_high)


@register_check(Kind.TARGET_ERROR, "the 90% interval covers the refit's value")
def check_target_errors(study, truth):
    losses = truth.compute_row_losses(truth.best).mean(axis=0)
    for target, loss in zip(study.answer.best.targets, losses, strict=True):
        yield compare_with_interval(
            target["name"], convert_loss(loss, truth), target["value_low"], target["value_high"]
        )


@register_check(Kind.BASELINE, "the figure is within 20% of the baseline's error on new rows")
def check_baseline(study, truth):
    answer = study.answer
    error = truth.compute_error(truth.get_baseline(answer.baseline))
    yield compare_with_point(answer.baseline, error, truth.convert_to_error(answer.baseline_value))


@register_check(Kind.BRIER_GAIN, "the gain is positive, and within 10 points of the figure")
def check_brier_gain(study, truth):
    stated = study.assessment.evaluation.baseline.brier_gain
    gain = 1 - truth.compute_proper_loss(truth.best) / truth.compute_proper_loss(truth.constant)
    yield Claim(gain > 0 and abs(gain - stated) < 0.1, f"gain {gain:.1%}, stated {stated:.1%}")


def check_forecast_values(study, truth):
    """Check the metric at 2 and 8 times the rows. The text gives none for several targets."""
    for forecast in study.answer.best.more_data:
        multiple = forecast.rows / truth.sample.row_count
        if truth.get_best(round(multiple)) and not truth.has_several_targets:
            value = truth.compute_value(truth.get_best(round(multiple)))
            label = f"value at {multiple:.0f}x"
            yield compare_with_interval(label, value, forecast.value_low, forecast.value_high)


def check_forecast_changes(study, truth):
    """Check the relative change of the loss, or of a scorer's error, at 2 and 8 times the rows."""
    curve = study.findings.best_curve
    measure = truth.compute_error if curve.metric.is_score else truth.compute_loss
    for multiple in filter(truth.get_best, (2, 8)):
        forecast = curve.predict_values([multiple * curve.rows]).iloc[0]
        gain = 1 - divide_errors(measure(truth.get_best(multiple)), measure(truth.best))
        label = f"gain at {multiple}x"
        yield compare_with_interval(label, gain, forecast["gain_low"], forecast["gain_high"])


@register_check(Kind.MORE_DATA, "each 90% interval, of the value and of the change, covers")
def check_more_data(study, truth):
    yield from check_forecast_values(study, truth)
    yield from check_forecast_changes(study, truth)


@register_check(Kind.LESS_DATA, "the 90% interval covers a refit on a tenth of the rows")
def check_less_data(study, truth):
    stated, value = study.answer.best.less_data, truth.compute_value(truth.get_best(0.1))
    yield compare_with_interval(truth.metric, value, stated.value_low, stated.value_high)


def check_comparison(study, truth, comparison):
    difference = truth.compute_value(truth.get_model(comparison["model"]))
    difference -= truth.compute_value(truth.best)
    if truth.has_several_targets:  # the text gives shares of the best model's value
        difference *= study.answer.best.value / truth.compute_value(truth.best)
    bounds = comparison["difference_low"], comparison["difference_high"]
    return compare_with_interval(comparison["model"], difference, *bounds)


def check_comparisons(study, truth):
    """Check every row of `study.comparisons` except the best model's own."""
    for comparison in study.answer.comparisons[1:]:
        yield check_comparison(study, truth, comparison)


@register_check(Kind.RICHER_MODEL_GAIN, "the 90% interval covers the refits' difference")
def check_richer_model_gain(study, truth):
    for comparison in study.answer.comparisons:
        if comparison["model"] == study.answer.model:
            yield check_comparison(study, truth, comparison)


@register_check(Kind.EQUIVALENT_MODELS, "each named model's difference is within the stated bound")
def check_equivalent_models(study, truth):
    ties = [
        comparison
        for comparison in study.answer.comparisons[1:]
        if comparison["difference_low"] <= 0 <= comparison["difference_high"]
    ]
    worse_key = "difference_low" if truth.metric in SCORERS else "difference_high"
    bound = max(abs(comparison[worse_key]) for comparison in ties)
    for comparison in ties:
        bounds = {"difference_low": -bound, "difference_high": bound}
        yield check_comparison(study, truth, comparison | bounds)


def compare_with_required_rows(study, truth, low, high):
    """Yield whether the goal's required rows are in `low` to `high`, if those rows are known."""
    rows = truth.find_required_rows(truth.convert_to_error(study.answer.goal["value"]))
    if rows is not None:
        yield compare_with_interval("required rows", rows, low, high)


@register_check(Kind.GOAL_MET, "a refit on the study's rows meets the goal")
def check_goal_met(study, truth):
    goal_error = truth.convert_to_error(study.answer.goal["value"])
    yield compare_with_interval("error", truth.compute_error(truth.best), 0, goal_error)


@register_check(Kind.GOAL_REACHABLE, "the required rows are finite, and inside the stated range")
def check_goal_reachable(study, truth):
    goal = study.answer.goal
    high = goal["rows_high"] or np.finfo(float).max
    yield from compare_with_required_rows(study, truth, goal["rows_low"], high)


@register_check(Kind.GOAL_UNCLEAR, "where it says that the goal is not met, a refit misses it")
def check_goal_unclear(study, truth):
    goal = study.answer.goal
    if not goal["rows_low"] or goal["rows_low"] > truth.sample.row_count:
        goal_error = truth.convert_to_error(goal["value"])
        yield compare_with_interval("error", truth.compute_error(truth.best), goal_error, np.inf)


@register_check(Kind.GOAL_UNREACHABLE, "the goal is below the noise, and so no refit meets it")
def check_goal_unreachable(study, truth):
    yield from compare_with_required_rows(study, truth, np.inf, np.inf)


def list_further_scores(study):
    return [score for score in study.answer.best.scores if score["name"] != study.answer.metric]


@register_check(Kind.SCORE, "the 90% interval covers the refit's score")
def check_scores(study, truth):
    for score in list_further_scores(study):
        value = truth.compute_value(truth.best, score["name"])
        yield compare_with_interval(score["name"], value, score["score_low"], score["score_high"])


@register_check(Kind.SCORE_FORECAST, "the 90% interval covers a refit on 8 times the rows")
def check_score_forecasts(study, truth):
    for score in list_further_scores(study):
        if score["more_data"] and truth.get_best(8):
            value = truth.compute_value(truth.get_best(8), score["name"])
            bounds = score["more_data"][-1]["score_low"], score["more_data"][-1]["score_high"]
            yield compare_with_interval(score["name"], value, *bounds)


@register_check(Kind.SEGMENTS, "the two segments are in that order, and each 90% interval covers")
def check_segments(study, truth):
    row_losses = truth.compute_row_losses(truth.refits["replicate"])
    segments = sorted(study.answer.segments, key=lambda segment: segment["error"])
    errors = []
    for segment in segments[0], segments[-1]:
        is_member = truth.sample.X_test[segment["column"]] == segment["segment"]
        errors.append(convert_loss(row_losses[is_member].mean(), truth))
        statistics = segment["error"], segment["error_se"], segment["tested_rows"]
        bounds = compute_error_interval(*statistics, study.findings.scale.loss)
        yield compare_with_interval(
            segment["segment"], errors[-1], *(convert_loss(bound, truth) for bound in bounds)
        )
    yield Claim(bool(errors[0] < errors[1]), f"errors {errors[0]:.3g} and {errors[1]:.3g}")


def compute_drift_share(study, truth):
    """Return the share of the loss on later rows that fresh rows of the training period lack."""
    fresh_loss = truth.switch_to_training_distribution().compute_loss(
        truth.refits["in-distribution"]
    )
    return 1 - fresh_loss / truth.compute_loss(truth.get_model(study.answer.model))


@register_check(Kind.DRIFT, "over 10% of the loss on later rows is drift")
def check_drift(study, truth):
    if truth.sample.in_distribution:
        share = compute_drift_share(study, truth)
        yield Claim(share > MAX_SMALL_GAIN, f"drift {share:.0%}")


@register_check(Kind.NO_DRIFT, "drift is under the stated bound, or under 10% of the loss")
def check_no_drift(study, truth):
    if truth.sample.in_distribution:
        candidate = select_candidate(study.models[study.answer.model])
        share, high = (
            compute_drift_share(study, truth),
            compute_candidate_share(candidate, "drift").high,
        )
        yield Claim(
            share < max(high, MAX_SMALL_GAIN), f"drift {share:.0%}, stated up to {high:.0%}"
        )


def compute_newer_half_change(study, truth):
    return -truth.compute_gain(truth.refits["newer-half"], truth.get_model(study.answer.model))


@register_check(Kind.OLDER_ROWS_HELP, "a refit on the newer half has an error at least 1% higher")
def check_older_rows_help(study, truth):
    change = compute_newer_half_change(study, truth)
    yield Claim(change >= MIN_HELPFUL_GAIN, f"change {change:.1%}")


@register_check(
    Kind.OLDER_ROWS_ADD_LITTLE, "a refit on the newer half moves the error by under 10%"
)
def check_older_rows_add_little(study, truth):
    change = compute_newer_half_change(study, truth)
    yield Claim(abs(change) < MAX_SMALL_GAIN, f"change {change:.1%}")


@register_check(Kind.OLDER_ROWS_HARM, "a refit on the newer half has an error at least 1% lower")
def check_older_rows_harm(study, truth):
    change = compute_newer_half_change(study, truth)
    yield Claim(change <= -MIN_HELPFUL_GAIN, f"change {change:.1%}")
