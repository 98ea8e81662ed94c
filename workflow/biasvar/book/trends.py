"""Tests and descriptions of how a term changes along a sweep."""

from itertools import pairwise

import pandas as pd

from biasvar.book.claims import Comparison, Finding, is_below, judge_all
from biasvar.book.results import Estimate, list_estimates

TERM_LABELS = {"bias2": "bias²", "train_error": "the training error", "error": "the error"}


def list_estimates_by(rows: pd.DataFrame, column: str, term: str) -> list[Estimate]:
    """List the estimates of `term` in ascending order of `column`."""
    return list_estimates(rows.sort_values(column), term)


def check_increases(estimates: list[Estimate]) -> list[Comparison]:
    """Test each consecutive pair of `estimates` for an increase."""
    return [is_below(before, after) for before, after in pairwise(estimates)]


def check_decreases(estimates: list[Estimate]) -> list[Comparison]:
    """Test each consecutive pair of `estimates` for a decrease."""
    return [is_below(after, before) for before, after in pairwise(estimates)]


def describe_change(term: str, first: pd.Series, second: pd.Series) -> str:
    """Return a clause like "bias² falls from 3 to 1", with a direction only if significant."""
    before, after = Estimate.from_row(first, term), Estimate.from_row(second, term)
    label = TERM_LABELS.get(term, term)
    if str(before) == str(after):
        return f"{label} stays at {before}"
    if is_below(before, after):
        verb = "rises"
    elif is_below(after, before):
        verb = "falls"
    else:
        verb = "goes"
    return f"{label} {verb} from {before} to {after}"


def check_tradeoff(cases: dict[str, tuple[pd.Series, pd.Series]]) -> Finding:
    """Test "more flexible means less bias and more variance", in the same way for all sources.

    The sources state a tendency, so only the ends of a sweep are compared. `cases` maps the
    opening words of each sentence of evidence to the `(rigid, flexible)` rows that it is about.
    """
    comparisons, sentences = [], []
    for prefix, (rigid, flexible) in cases.items():
        comparisons += [
            is_below(Estimate.from_row(flexible, "bias2"), Estimate.from_row(rigid, "bias2")),
            is_below(Estimate.from_row(rigid, "variance"), Estimate.from_row(flexible, "variance")),
        ]
        bias2_change = describe_change("bias2", rigid, flexible)
        variance_change = describe_change("variance", rigid, flexible)
        sentences.append(f"{prefix}, {bias2_change} and {variance_change}.")
    return Finding(judge_all(*comparisons), " ".join(sentences))
