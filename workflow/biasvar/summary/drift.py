"""The answer's "time" section: drift, and whether older rows still help.

The sentences give relative figures, so that they suit every loss and unit.
"""

from biasvar.decomposition.candidates import Candidate
from biasvar.decomposition.measurement import HistoryComparison
from biasvar.decomposition.terms import Z_95
from biasvar.summary.formatting import ErrorScale, format_signed_percent
from biasvar.summary.sentences import Kind, Sentence
from biasvar.summary.shares import compute_candidate_share, format_share

MIN_RELEVANT_CHANGE = 0.1  # as a fraction of the mean loss


def describe_time(candidate: Candidate) -> list[Sentence]:
    """Return the "time" section, which is empty unless the table is split by time."""
    checks = candidate.model.checks
    comparison = checks.older_rows if checks else None
    return describe_drift(candidate) + describe_older_rows(candidate, comparison)


def describe_drift(candidate: Candidate) -> list[Sentence]:
    """State what share of the error is drift."""
    if "drift" not in candidate.terms.means or not candidate["error"] > 0:
        return []
    share, name = compute_candidate_share(candidate, "drift"), candidate.model.model
    if candidate["drift"] > candidate.get_margin("drift"):
        text = (
            f"About {format_share(share)} of the error is drift: {name} does worse on later rows "
            "than on held-out rows of its training period."
        )
        return [Sentence(Kind.DRIFT, text)]
    if not share.high < 1:
        text = "The series is too short to tell how much of the error is drift."
        return [Sentence(Kind.INCONCLUSIVE, text)]
    text = "No drift is clear"
    if share.high >= 0.01:
        text += f", though it could be up to {share.high:.0%} of the error"
    return [Sentence(Kind.NO_DRIFT, f"{text}.")]


def describe_older_rows(
    candidate: Candidate, comparison: HistoryComparison | None
) -> list[Sentence]:
    """State how the error changes without the older half of the training rows, if that is clear."""
    index, scale = candidate.param_index, ErrorScale(candidate.model.loss)
    if comparison is None or not comparison.error[index] > 0:
        return []
    error, recent_error = comparison.error[index], comparison.recent_half_error[index]
    change = recent_error / error - 1
    margin = Z_95 * comparison.difference_se[index] / error
    subject = (
        f"without the older half of the training rows, the {scale.metric_name} of "
        f"{candidate.model.model}"
    )
    if abs(change) + margin < MIN_RELEVANT_CHANGE:
        text = f"Older rows add little: {subject} moves by less than {MIN_RELEVANT_CHANGE:.0%}."
        return [Sentence(Kind.OLDER_ROWS_ADD_LITTLE, text)]
    size = format_signed_percent(abs(scale.compute_ratio(recent_error, error) - 1))
    if change > margin:
        return [
            Sentence(Kind.OLDER_ROWS_HELP, f"Older rows still help: {subject} is {size} higher.")
        ]
    if change < -margin:
        return [Sentence(Kind.OLDER_ROWS_HARM, f"Older rows do harm: {subject} is {size} lower.")]
    return []
