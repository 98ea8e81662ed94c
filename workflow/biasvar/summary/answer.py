"""A study's answer: how good its best model is, and what more rows or a richer model would gain.

`build_answer` orders the sections. The package's docstring lists the module that holds each
section's sentences.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from html import escape
from typing import Any

import numpy as np

from biasvar.summary.drift import describe_time
from biasvar.summary.findings import Findings
from biasvar.summary.gains import BestModel, FieldMapping, Gain
from biasvar.summary.numbers import describe_numbers, describe_process_error
from biasvar.summary.ranking import describe_best_model, describe_models
from biasvar.summary.scores import collect_scores, describe_scores, summarize_scores
from biasvar.summary.segments import Segment, describe_segments
from biasvar.summary.sentences import Kind, Sentence
from biasvar.summary.splits import (
    describe_error_without_leaks,
    describe_split,
    describe_test_set,
    find_best_shuffled_error,
)
from biasvar.summary.verdict import (
    describe_gains,
    describe_obstacle,
    describe_process_verdict,
    describe_undefined_score,
    describe_very_low_error,
)

Sections = dict[str, list[Sentence]]


@dataclass(frozen=True, repr=False)
class Answer(FieldMapping):
    """The conclusion of a study, with the same fields as `answer.json`.

    The sentences are about `best`, in `metric`. A field named `error` is a mean loss, and one named
    `value` is in `metric`. Intervals are 90% intervals. Fields can be read as attributes or by key.

    Attributes
    ----------
    metric : str
        The headline metric: the first scorer, or else "rmse", "error_rate" or the loss's name.
    best : BestModel
        The model that `Study.best` returns: `name`, `error`, `value` and its own `more_data`.
    comparisons : list of dict
        The rows of `Study.comparisons`.
    model : str
        The name of the best of the study's own models. The challenger is not among them.
    setting : dict
        The selected values of its swept hyperparameters.
    loss : str
        The name of the loss.
    rows : int or None
        The training size that `error` applies to.
    error : float
        The error of `model` on new rows after training on the whole table, or on the external
        test set.
    baseline : {"constant", "last_value"} or None
        The baseline: under a split by time, the last known value if that is better. None on a
        process.
    baseline_error, baseline_value : float or None
        Its error and its headline metric, under the same split.
    split : {"rows", "groups", "time"} or None
        How the table was split.
    split_by : str or None
        The group or time column. None for a split by rows or by the row order.
    more_data : list of Gain
        The forecasts of `model` for 2, 4 and 8 times the rows.
    richer_model : Gain or None
        The gain of the challenger over `model`, at the current size.
    beats_constant : bool or None
        Whether `best` clearly beats the baseline. If not, a lower error is attributed to
        selection bias: `error` is at least `baseline_error`, unless it is from an external test
        set, and the forecast gains are 0.
    shuffled_error : float or None
        Under a split by groups or time, the lowest error that a shuffled split reports.
    table_error : float or None
        With an external test set, the cross-validated error on the training table.
    leaks : list of str
        The columns that each predict the target on their own.
    error_without_leaks : float or None
        The cross-validated error without those columns.
    goal : dict or None
        The requested `metric` and `value`, and for a loss the `error`; the `rows` that `best`
        needs, from `rows_low` to `rows_high`, each None past 64 times the table's; the `status`:
        "met", "reachable", "unclear" or "unreachable"; the `probabilities` of reaching it with 2,
        4 and 8 times the rows; and, if it is unclear, the `rows_to_settle` it.
    scores : list of dict
        For each scorer of `model`: `name`, `rows`, `score`, `score_se`, `score_low`,
        `score_high`, `positive` and `more_data`.
    segments : list of dict
        The rows of `Study.segments`.
    sections : dict of str to list of str
        The sentences of the answer, by topic.
    kinds : dict of str to list of str
        For each sentence of `sections`, the name of what it claims, such as "rows_help".
    text : str
        All the sentences of `sections`, in order.

    Examples
    --------
    >>> import biasvar as bv
    >>> from sklearn.linear_model import Ridge
    >>> X, y = bv.generator("friedman1").sample(100)
    >>> study = bv.compare(X, y, models={"ridge": Ridge()}, replicates=3, challenger=False)
    >>> study.answer.best.name, study.answer["metric"]
    ('ridge', 'rmse')
    >>> [gain.rows for gain in study.answer.best.more_data]
    [200, 400, 800]
    """

    metric: str
    best: BestModel
    comparisons: list[dict[str, Any]]
    model: str
    setting: dict[str, Any]
    loss: str
    rows: int | None
    error: float
    baseline: str | None = None
    baseline_error: float | None = None
    baseline_value: float | None = None
    split: str | None = None
    split_by: str | None = None
    more_data: list[Gain] = field(default_factory=list)
    richer_model: Gain | None = None
    beats_constant: bool | None = None
    shuffled_error: float | None = None
    table_error: float | None = None
    leaks: list[str] = field(default_factory=list)
    error_without_leaks: float | None = None
    goal: dict[str, Any] | None = None
    scores: list[dict[str, Any]] = field(default_factory=list)
    segments: list[dict[str, Any]] = field(default_factory=list)
    sections: dict[str, list[str]] = field(default_factory=dict)
    kinds: dict[str, list[str]] = field(default_factory=dict)
    text: str = ""

    @property
    def paragraphs(self) -> list[str]:
        """The text of each section."""
        return [" ".join(sentences) for sentences in self.sections.values()]

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return "".join(
            f"<p><b>{escape(text)}</b></p>" if name == "verdict" else f"<p>{escape(text)}</p>"
            for name, text in zip(self.sections, self.paragraphs, strict=True)
        )


def build_answer(
    findings: Findings, segments: Sequence[Segment] = (), rows_before_sample: int | None = None
) -> Answer:
    """Build the answer. `rows_before_sample` is the size of a table that the user sampled."""
    candidate, best = findings.candidate, findings.best
    answer = Answer(
        metric=findings.metric.name,
        best=best,
        comparisons=findings.comparisons,
        model=findings.evaluation.model.name,
        setting=candidate.params,
        loss=candidate.model.loss.name,
        rows=best.rows,
        error=best.error,
        scores=summarize_scores(findings.model_curve) or collect_scores(candidate),
        segments=list(segments),
    )
    sections = {"best": describe_best_model(findings, rows_before_sample)}
    if candidate.is_noise_known:
        sections["verdict"] = describe_process_verdict(candidate)
        sections["numbers"] = describe_process_error(candidate)
        sections["scores"] = describe_scores(best.scores, findings.metric, can_gain=False)
    else:
        answer = _add_cross_checks(_add_table_fields(answer, findings), findings)
        sections |= _describe_table(findings)
    by = findings.config.get("by") or []
    segment_texts = describe_segments(
        answer.segments, by, findings.scale, answer.model, candidate.n_train
    )
    sections["segments"] = [Sentence(Kind.SEGMENTS, text) for text in segment_texts]
    sections["models"] = describe_models(findings)
    return _add_text(answer, sections)


def _describe_table(findings: Findings) -> Sections:
    """Return the sections in order. A clear shift precedes the numbers, which it qualifies."""
    candidate, scale, obstacle = findings.candidate, findings.scale, describe_obstacle(findings)
    time_sentences = describe_time(candidate)
    sections = {
        "verdict": [obstacle] if obstacle else describe_gains(findings),
        "warnings": [
            *describe_error_without_leaks(candidate, scale),
            *describe_undefined_score(findings),
            *describe_very_low_error(findings),
            *describe_test_set(candidate, scale),
        ],
    }
    if findings.has_shift:
        sections["time"] = time_sentences
    other_models = [other.candidate.model for other in findings.ranking[1:]]
    return sections | {
        "numbers": describe_numbers(findings, should_report_gains=obstacle is None),
        "scores": describe_scores(
            findings.best.scores, findings.metric, can_gain=obstacle is None and findings.can_gain
        ),
        "split": describe_split(candidate, scale, other_models),
        "time": time_sentences,
    }


def _add_table_fields(answer: Answer, findings: Findings) -> Answer:
    baseline, curve, challenge = (
        findings.evaluation.baseline,
        findings.model_curve,
        findings.challenge,
    )
    assert baseline is not None
    error = curve.error
    if challenge and challenge.is_best and challenge.error <= challenge.model_error:
        # The two are extrapolated separately, which must not reverse their measured order.
        error = max(error, findings.best.error) if findings.best_curve.has_forecast else error
    if not findings.beats_baseline and not findings.has_test_set:
        error = max(error, baseline.error)
    return replace(
        answer,
        rows=curve.rows,
        error=error,
        baseline=baseline.name,
        baseline_error=baseline.error,
        baseline_value=findings.baseline_value,
        more_data=curve.list_gains(),
        richer_model=findings.richer_model,
        beats_constant=bool(findings.beats_baseline),
        goal=findings.goal.to_dict() if findings.goal else None,
    )


def _add_cross_checks(answer: Answer, findings: Findings) -> Answer:
    """Return `answer` with the split, and the errors under other splits and features."""
    checks, index = findings.candidate.model.checks, findings.candidate.param_index
    if checks is None:
        return answer
    table_error = error_without_leaks = None
    if checks.external_test and checks.primary:
        table_error = float(checks.primary.error[index])
    if checks.without_leaks:
        error_without_leaks = float(checks.without_leaks.error[index])
    return replace(
        answer,
        split=checks.note.split,
        split_by=checks.note.split_by,
        shuffled_error=find_best_shuffled_error(
            ranked.candidate.model for ranked in findings.ranking
        ),
        table_error=table_error,
        leaks=checks.note.leaks,
        error_without_leaks=error_without_leaks,
    )


def _add_text(answer: Answer, sections: Sections) -> Answer:
    """Return `answer` with its sentences. Empty sentences and sections are dropped."""
    texts, kinds = {}, {}
    for name, sentences in sections.items():
        if any(sentences):
            texts[name] = [str(sentence) for sentence in sentences if sentence]
            kinds[name] = [sentence.kind.value for sentence in sentences if sentence]
    text = " ".join(sentence for sentences in texts.values() for sentence in sentences)
    return replace(answer, sections=texts, kinds=kinds, text=text)


def convert_to_json(value: Any) -> Any:
    """Convert an answer to JSON values. Infinity, such as a baseline's log loss, becomes None."""
    if isinstance(value, Mapping):
        return {key: convert_to_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [convert_to_json(item) for item in value]
    if isinstance(value, float) and not np.isfinite(value):
        return None
    return value
