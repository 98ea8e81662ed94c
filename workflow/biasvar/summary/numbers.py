"""The answer's "numbers" section: the best model's metric, today and at other sizes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from biasvar.decomposition.candidates import Candidate, attribute_error
from biasvar.summary.findings import Findings
from biasvar.summary.formatting import (
    describe_training_size,
    format_number,
    format_percent,
    join_sentences,
)
from biasvar.summary.goal import describe_goal
from biasvar.summary.metric import Metric
from biasvar.summary.metric_curve import VALUE_COLUMNS
from biasvar.summary.sentences import Kind, Sentence

BASELINE_TITLES = {"constant": "constant baseline", "last_value": "last known value"}
MULTIPLE_NAMES = {2: "twice", 8: "8 times"}


def describe_numbers(findings: Findings, should_report_gains: bool) -> list[Sentence]:
    """Return the section for a table."""
    sentences = _describe_targets(findings)
    if not findings.has_pooled_metric:
        sentences = [_describe_headline(findings), *_describe_baseline(findings), *sentences]
    if should_report_gains:
        sentences += _describe_more_data(findings)
        sentences += _describe_less_data(findings)
        sentences += _describe_richer_model(findings)
    if findings.goal and not findings.leaks:
        sentences += describe_goal(findings.goal)
    loss_note = "" if findings.metric.is_score else findings.scale.loss.note
    definition = join_sentences(["Ranges are 90% intervals.", loss_note])
    return [*sentences, Sentence(Kind.DEFINITION, definition)]


def describe_process_error(candidate: Candidate) -> list[Sentence]:
    """State the error on a known process, and the fractions due to variance and to bias."""
    error = candidate["error"]
    if not candidate.is_reliable or not error > 0:
        return []
    sources = attribute_error(candidate, [])
    text = (
        f"The {candidate.model.loss.title} is {format_number(error)} "
        f"{describe_training_size(candidate.n_train)}. Without its variance it would be "
        f"{format_percent(sources.variance / error)} less, and without its bias "
        f"{format_percent(sources.bias / error)} less."
    )
    return [Sentence(Kind.PROCESS_ERROR, text)]


def _describe_headline(findings: Findings) -> Sentence:
    best, metric = findings.best, findings.metric
    value = metric.format_interval(best.value, best.value_low, best.value_high)
    rows = "later rows" if findings.is_split_by_time else "new rows"
    if findings.has_test_set:
        rows = "the test set"
    return Sentence(
        Kind.HEADLINE, f"{metric.label} {value} on {rows}, {describe_training_size(best.rows)}."
    )


def _describe_baseline(findings: Findings) -> list[Sentence]:
    baseline, metric, value = findings.evaluation.baseline, findings.metric, findings.baseline_value
    if baseline is None or value is None or not np.isfinite(value):
        return []
    text = f"The {BASELINE_TITLES[baseline.name]} gives {metric.format_value(value)}"
    if metric.name == "rmse" and baseline.name == "constant" and findings.beats_baseline:
        r2 = 1 - findings.best.error / baseline.error
        text += f", so R² is {r2:z.{2 if r2 < 0.99 else 4}f}".replace("-", "−")
    sentences = [Sentence(Kind.BASELINE, f"{text}.")]
    if baseline.brier_gain is not None and not metric.is_score:
        text = (
            "The model's lead is in its probabilities, which can lower the baseline's Brier score "
            f"by {format_percent(baseline.brier_gain)}."
        )
        sentences.append(Sentence(Kind.BRIER_GAIN, text))
    return sentences


def _describe_targets(findings: Findings) -> list[Sentence]:
    """The targets may have different units, so none is shown."""
    metric, baseline, sentences = (
        Metric.from_loss(findings.scale.loss, {}),
        findings.evaluation.baseline,
        [],
    )
    for target in findings.best.targets:
        assert baseline is not None
        value = metric.format_interval(target["value"], target["value_low"], target["value_high"])
        relation = "against" if target["beats_baseline"] else "not clearly below"
        text = (
            f"For {target['name']!r}: {metric.title} {value}, {relation} "
            f"{metric.format_value(target['baseline_value'])} for the "
            f"{BASELINE_TITLES[baseline.name]}."
        )
        sentences.append(Sentence(Kind.TARGET_ERROR, text))
    return sentences


def _describe_more_data(findings: Findings) -> list[Sentence]:
    curve, metric = findings.best_curve, findings.metric
    if not (curve.has_forecast and curve.can_gain):
        return []
    # Under a split by time, a smaller training set is a shorter history.
    rows = "the history" if findings.is_split_by_time else "the rows"
    if not findings.is_challenger_best and findings.candidate.model.grid_size > 1:
        rows += ", and retuned"
    sizes = [multiple * curve.rows for multiple in (1, *MULTIPLE_NAMES)]
    current, *forecasts = curve.predict_values(sizes).to_dict("records")
    sentences = []
    for name, forecast in zip(MULTIPLE_NAMES.values(), forecasts, strict=True):
        errors = [
            current["error"] * (1 - forecast[key]) for key in ("gain", "gain_low", "gain_high")
        ]
        change = metric.format_improvement(current["value"], *curve.convert_to_values(errors))
        text = f"With {name} {rows}: {_format_value(findings, forecast)} {change}."
        sentences.append(Sentence(Kind.MORE_DATA, text))
    return sentences


def _describe_less_data(findings: Findings) -> list[Sentence]:
    best, metric = findings.best, findings.metric
    if best.less_data is None or best.less_data.value is None or not best.value:
        return []
    difference = metric.sign * (best.less_data.value - best.value)
    size = format_number(abs(difference), 2)
    if metric.is_error:
        size = format_percent(abs(difference / best.value))
    change = f"{size} {'higher' if difference > 0 else 'lower'}"
    text = f"With a tenth of the rows: {_format_value(findings, best.less_data)} {change}."
    return [Sentence(Kind.LESS_DATA, text)]


def _format_value(findings: Findings, values: Mapping[Any, Any]) -> str:
    """Return the phrase that precedes a change. The value of a pooled metric means nothing."""
    if findings.has_pooled_metric:
        return f"the targets' {findings.metric.title} is on average"
    return f"{findings.metric.format_interval(*(values[key] for key in VALUE_COLUMNS))},"


def _describe_richer_model(findings: Findings) -> list[Sentence]:
    if not findings.does_richer_model_help:
        return []
    metric, name = findings.metric, findings.evaluation.model.name
    # The study's model is clearly worse, so the difference and its bounds have one sign.
    size, *bounds = findings.format_differences(findings.get_comparison(name))
    size, low, high = (
        text.lstrip("+−") for text in (size, *bounds[:: 1 if metric.is_error else -1])
    )
    text = (
        f"The challenger's {metric.title} is {size} {'lower' if metric.is_error else 'higher'} "
        f"({low} to {high}) than that of {name}, the best of the study's own models."
    )
    return [Sentence(Kind.RICHER_MODEL_GAIN, text)]
