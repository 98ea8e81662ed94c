"""The answer's "verdict" section: whether the features predict the target, and what would help.

The verdict states only what was clearly measured. The "numbers" section gives the magnitudes.
"""

from biasvar.decomposition.candidates import Candidate, attribute_error
from biasvar.evaluation.forecast import DEFAULT_SIZE_MULTIPLES
from biasvar.summary.estimated_evaluation import has_signal_in_cv
from biasvar.summary.findings import Findings
from biasvar.summary.formatting import format_signed_percent
from biasvar.summary.gains import Gain
from biasvar.summary.limits import EXACT_FIT_FRACTION, LIMIT_DESCRIPTIONS, identify_limit
from biasvar.summary.metric_curve import GAIN_COLUMNS
from biasvar.summary.sentences import Kind, Sentence
from biasvar.summary.splits import describe_leaking_columns

# Of the headline error, or of a score's shortfall. It is higher than `gains.MIN_CLEAR_GAIN`,
# because collecting rows costs more than changing the model.
MIN_GAIN_FROM_ROWS = 0.05
# A gain is not called small if the upper bound of its interval reaches this.
MAX_SMALL_GAIN = 0.2
# An error below this fraction of the baseline's suggests target leakage.
LEAKAGE_SUSPICION_FRACTION = 0.01


def describe_obstacle(findings: Findings) -> Sentence | None:
    """Return the verdict if gains would mislead: for a leak, no signal or an exact fit."""
    baseline = findings.evaluation.baseline
    assert baseline is not None
    if findings.leaks:
        return Sentence(Kind.LEAKAGE, describe_leaking_columns(findings.leaks))
    if findings.beats_baseline:
        if _compute_error_fraction(findings) <= EXACT_FIT_FRACTION:
            text = (
                "The model predicts the target almost exactly, so next to nothing is left to gain."
            )
            return Sentence(Kind.EXACT_FIT, text)
        return None
    if baseline.name == "last_value":
        text = "No model clearly beats the last known value of the target."
        return Sentence(Kind.LAST_VALUE_UNBEATEN, text)
    if findings.has_test_set and has_signal_in_cv(findings.ranking[0]):
        text = (
            "No model beats the constant baseline on the test set, although one does on the table."
        )
        return Sentence(Kind.TEST_SET_SHIFT, text)
    text = "Nothing here predicts the target clearly better than the constant baseline."
    return Sentence(Kind.NO_SIGNAL, text)


def describe_undefined_score(findings: Findings) -> list[Sentence]:
    """Explain why the answer is not in the study's first scorer, or ignores its goal."""
    is_goal_undefined = findings.config.get("goal") is not None and findings.goal is None
    if findings.evaluation.is_score_undefined:
        title = findings.metric.title
        text = f"The scorer is undefined on these rows, so the answer is in the {title}"
        if is_goal_undefined:
            text += ", and the goal cannot be judged"
    elif is_goal_undefined:
        text = "The goal cannot be judged, since its scorer is undefined on these rows"
    else:
        return []
    return [Sentence(Kind.INCONCLUSIVE, f"{text}.")]


def describe_very_low_error(findings: Findings) -> list[Sentence]:
    """Point out an error so low that several columns together may hold the target."""
    if findings.leaks or not _compute_error_fraction(findings) < LEAKAGE_SUSPICION_FRACTION:
        return []
    text = (
        f"The {findings.scale.loss.title} is under {LEAKAGE_SUSPICION_FRACTION:.0%} of the "
        "baseline's, as it is for an easy problem or with target leakage."
    )
    return [Sentence(Kind.VERY_LOW_ERROR, text)]


def describe_gains(findings: Findings) -> list[Sentence]:
    """State whether more rows would help the best model, and whether a richer model does."""
    curve, sentences = findings.best_curve, []
    if curve.has_forecast and findings.has_shift:
        cause = (
            "the test set differs from the table"
            if findings.has_test_set
            else "the rows change over time"
        )
        text = f"No gain from more rows is forecast, since {cause}."
        sentences.append(Sentence(Kind.INCONCLUSIVE, text))
    elif curve.has_forecast:
        sizes = [multiple * curve.rows for multiple in DEFAULT_SIZE_MULTIPLES[1:]]
        records = curve.predict_values(sizes)[GAIN_COLUMNS].to_dict("records")
        more_data = [Gain(**record) for record in records]
        sentences.append(describe_row_gains(more_data, _compute_min_gain(findings)))
    elif curve.performance.has_forecast:
        text = f"These rows support no forecast of the {findings.metric.title}."
        sentences.append(Sentence(Kind.INCONCLUSIVE, text))
    if findings.richer_model is None:
        return sentences
    if findings.does_richer_model_help:
        text = "A richer model helps: the challenger beats the study's own models."
        is_first = not sentences or sentences[0].kind != Kind.ROWS_HELP
        sentences.insert(0 if is_first else 1, Sentence(Kind.RICHER_MODEL_HELPS, text))
    elif findings.richer_model.gain_high >= MAX_SMALL_GAIN:
        text = "It is unclear whether a richer model, the challenger, helps."
        sentences.append(Sentence(Kind.INCONCLUSIVE, text))
    else:
        text = "A richer model, the challenger, shows no clear gain over the study's own models."
        sentences.append(Sentence(Kind.RICHER_MODEL_NO_GAIN, text))
    return sentences


def describe_row_gains(more_data: list[Gain], min_gain: float) -> Sentence:
    """Classify the gains at ascending sizes, of the loss or of a score's shortfall."""
    if any(gain.is_clear and gain.gain >= min_gain for gain in more_data):
        return Sentence(Kind.ROWS_HELP, "More rows would help.")
    if more_data[-1].gain_high >= MAX_SMALL_GAIN:
        return Sentence(Kind.INCONCLUSIVE, "It is unclear whether more rows would help.")
    return Sentence(Kind.ROWS_GAIN_LITTLE, "More rows promise little.")


def describe_process_verdict(candidate: Candidate) -> list[Sentence]:
    """Return the verdict for a known process, where the terms themselves are the answer."""
    sources, error = attribute_error(candidate, []), candidate["error"]
    sentences = []
    if candidate.is_reliable and error > 0 and sources.remainder / error > 0.5:
        noise = format_signed_percent(sources.remainder / error)
        text = f"Noise is {noise} of the error, and no model can lower it."
        sentences.append(Sentence(Kind.PROCESS_NOISE, text))
    limit = LIMIT_DESCRIPTIONS[identify_limit(candidate, sources)]
    return [*sentences, Sentence(Kind.PROCESS_LIMIT, limit)]


def _compute_min_gain(findings: Findings) -> float:
    """Convert `MIN_GAIN_FROM_ROWS` from the headline metric to a fraction of the loss."""
    best = findings.best
    if findings.metric.is_score or not best.error > 0:
        return MIN_GAIN_FROM_ROWS
    reduced_error = findings.scale.loss.from_display_metric((1 - MIN_GAIN_FROM_ROWS) * best.value)
    return 1 - reduced_error / best.error


def _compute_error_fraction(findings: Findings) -> float:
    """Return the best model's error over the baseline's; of several targets, the largest."""
    baseline = findings.evaluation.baseline
    assert baseline is not None
    pairs = [(target.error, target.baseline_error) for target in findings.evaluation.targets]
    pairs = pairs or [(findings.best.error, baseline.error)]
    fractions = [error / reference for error, reference in pairs if 0 < reference < float("inf")]
    return max(fractions, default=1.0)
