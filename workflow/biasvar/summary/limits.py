"""Identification of the term that limits a model: its bias, its variance or the noise."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from biasvar.decomposition.candidates import (
    Candidate,
    ErrorSources,
    compute_baseline_terms,
    has_no_signal,
    select_candidate,
)
from biasvar.decomposition.results import Decomposition

Limit = Literal["variance", "bias", "both", "noise", "bias or noise", "unclear", "unreliable"]

LIMIT_DESCRIPTIONS: dict[Limit, str] = {
    "variance": "Variance is the main limit: the fit changes too much with its training rows.",
    "bias": "Bias is the main limit: the model misses the same pattern whatever its training rows.",
    "both": "Neither bias nor variance dominates the error.",
    "noise": "The model is close to the irreducible error.",
    "bias or noise": "Variance is a small part of the error; the rest is bias or noise.",
    "unclear": "The intervals are too wide to say what limits the model.",
    "unreliable": "The mean error is unstable: a few extreme errors dominate it.",
}

# Thresholds on a term's fraction of the error.
NEGLIGIBLE_FRACTION = 0.1
SUBSTANTIAL_FRACTION = 0.25
DOMINANT_FRACTION = 0.4
# One term dominates another if it is larger by more than this factor.
DOMINANCE_RATIO = 2
# A fit counts as exact if its error is at most this fraction of the constant baseline's.
EXACT_FIT_FRACTION = 1e-4


def identify_limit(
    candidate: Candidate, sources: ErrorSources, peers: Sequence[Decomposition] = ()
) -> Limit:
    """Return the term that limits `candidate`, given the attribution of its error in `sources`.

    `peers` are models with the same loss, which may find a signal that `candidate` misses.
    """
    if not candidate.is_reliable:
        return "unclear" if candidate.has_too_few_replicates else "unreliable"
    if candidate.is_noise_known:
        return _identify_on_process(candidate, sources)
    return _identify_on_table(candidate, sources, peers)


def format_limit(candidate: Candidate, limit: str) -> str:
    """Format `limit` for the "limited by" column of a table."""
    if limit == "noise" and not candidate.is_noise_known:
        return "next to nothing"
    if limit == "bias or noise" and has_no_signal(candidate):
        return "no clear signal"
    return {"both": "bias and variance", "unreliable": "extreme errors"}.get(limit, limit)


def _identify_on_process(candidate: Candidate, sources: ErrorSources) -> Limit:
    reducible_error = sources.variance + sources.bias
    if candidate["error"] <= 0 or reducible_error <= NEGLIGIBLE_FRACTION * candidate["error"]:
        return "noise"
    margin = np.hypot(candidate.get_margin("variance"), candidate.get_margin("bias2"))
    if margin > max(abs(sources.variance - sources.bias), reducible_error / 2):
        return "unclear"
    return _select_dominant_term(sources)


def _identify_on_table(
    candidate: Candidate, sources: ErrorSources, peers: Sequence[Decomposition]
) -> Limit:
    error, error_margin = candidate["error"], candidate.get_margin("error")
    if error <= EXACT_FIT_FRACTION * compute_baseline_terms(candidate)["error"]:
        return "noise"
    if sources.bias > NEGLIGIBLE_FRACTION * error:
        return _select_dominant_term(sources)
    if not error_margin <= error / 2:  # also true for a NaN margin, when there is no interval
        return "unclear"
    if all(map(has_no_signal, [candidate, *map(select_candidate, peers)])):
        # Less variance would only bring the fits closer to a constant. With a wide interval,
        # more rows could still reveal a signal.
        return "bias or noise" if error_margin <= SUBSTANTIAL_FRACTION * error else "unclear"
    fraction, margin = sources.variance / error, candidate.get_margin("variance") / error
    if fraction - margin < NEGLIGIBLE_FRACTION and fraction + margin > DOMINANT_FRACTION:
        return "unclear"
    if fraction >= DOMINANT_FRACTION:
        return "variance"
    return "both" if fraction >= SUBSTANTIAL_FRACTION else "bias or noise"


def _select_dominant_term(sources: ErrorSources) -> Limit:
    if sources.variance > DOMINANCE_RATIO * sources.bias:
        return "variance"
    if sources.bias > DOMINANCE_RATIO * sources.variance:
        return "bias"
    return "both"
