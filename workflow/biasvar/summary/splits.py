"""The answer's "split" and "warnings" sections: the split, target leakage and the test set.

Without a `scale`, errors are given in the units of the loss.
"""

from collections.abc import Iterable

import numpy as np

from biasvar.decomposition.candidates import Candidate
from biasvar.decomposition.results import Decomposition
from biasvar.decomposition.terms import Z_95
from biasvar.summary.formatting import ErrorScale, format_number, format_percent, join_names
from biasvar.summary.sentences import Kind, Sentence

# Two errors count as different only above this ratio, however significant their difference is.
MIN_MISMATCH_RATIO = 1.25


def find_best_shuffled_error(models: Iterable[Decomposition]) -> float | None:
    """Return the lowest error of any model under a shuffled split, or None if none was measured.

    A user of that split would also have selected the model and its hyperparameters with it.
    """
    errors = [
        float(model.checks.shuffled.error.min())
        for model in models
        if model.checks and model.checks.shuffled
    ]
    return min(errors, default=None)


def describe_split(
    candidate: Candidate,
    scale: ErrorScale | None = None,
    other_models: Iterable[Decomposition] = (),
) -> list[Sentence]:
    """State the reason for the split, and how much lower a shuffled split would put the error."""
    checks = candidate.model.checks
    if checks is None:
        return []
    sentences = [Sentence(Kind.SPLIT, text) for text in (checks.note.reason, *checks.note.remarks)]
    shuffled_error = find_best_shuffled_error([candidate.model, *other_models])
    if shuffled_error is None or checks.primary is None:
        return sentences
    error = checks.primary.error[candidate.param_index]
    if error > 0:
        ratio = scale.compute_ratio(shuffled_error, error) if scale else shuffled_error / error
        text = (
            f"A shuffled split would have put the {_get_metric_name(scale)} "
            f"{format_percent(abs(ratio - 1))} {'lower' if ratio < 1 else 'higher'}."
        )
        sentences.append(Sentence(Kind.SHUFFLED_ERROR, text))
    return sentences


def describe_leakage(candidate: Candidate) -> list[str]:
    """Name the columns that leak the target, and state the error without them."""
    checks = candidate.model.checks
    if not (checks and checks.note.leaks):
        return []
    return [describe_leaking_columns(checks.note.leaks), *describe_error_without_leaks(candidate)]


def describe_leaking_columns(columns: list[str]) -> str:
    """Name the `columns` that each predict the target on their own."""
    names = join_names([repr(column) for column in columns])
    subject = f"each of {names}" if len(columns) > 1 else f"the column {names}"
    return f"Possible target leakage: {subject} alone predicts the target."


def describe_error_without_leaks(
    candidate: Candidate, scale: ErrorScale | None = None
) -> list[Sentence]:
    """State the error if the leaking columns are not available at prediction time."""
    checks, index = candidate.model.checks, candidate.param_index
    if not (checks and checks.without_leaks and checks.primary):
        return []
    error_without_leaks = _format_error(checks.without_leaks.error[index], scale)
    subject = "they are" if len(checks.note.leaks) > 1 else "it is"
    text = (
        f"If {subject} not known at prediction time, the {_get_metric_name(scale)} of "
        f"{candidate.model.model} is {error_without_leaks}"
    )
    if scale is None:  # A study's answer has its own figure for the error with them.
        text += f" rather than {format_number(checks.primary.error[index])}"
    return [Sentence(Kind.ERROR_WITHOUT_LEAKS, f"{text}.")]


def describe_test_set(candidate: Candidate, scale: ErrorScale) -> list[Sentence]:
    """Warn if the error on the external test set is far from that within the table."""
    checks, index = candidate.model.checks, candidate.param_index
    if not (checks and checks.external_test and checks.primary):
        return []
    test_error, cv_error = checks.external_test.error[index], checks.primary.error[index]
    margin = Z_95 * np.hypot(checks.external_test.error_se[index], checks.primary.error_se[index])
    is_significant = abs(test_error - cv_error) > margin
    is_large = max(test_error, cv_error) > MIN_MISMATCH_RATIO * min(test_error, cv_error)
    if not (is_significant and is_large):
        return []
    text = (
        f"The test set differs from the table: the {scale.metric_name} of {candidate.model.model} "
        f"is {scale.format_error(test_error)} on it, and {scale.format_error(cv_error)} on "
        "held-out rows of the table."
    )
    return [Sentence(Kind.TEST_SET_MISMATCH, text)]


def _get_metric_name(scale: ErrorScale | None) -> str:
    return "error" if scale is None else scale.metric_name


def _format_error(error: float, scale: ErrorScale | None) -> str:
    return format_number(error) if scale is None else scale.format_error(error)
