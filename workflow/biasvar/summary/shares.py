"""The terms as shares of the error, with 90% intervals. A study of a table reports these."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from biasvar.decomposition.candidates import Candidate

Z_90 = 1.644854
# The assumed correlation of the two terms' sampling errors. It is calibrated: the one that their
# standard errors imply gives too narrow an interval. benchmarks/advice.py measures the coverage.
TERM_CORRELATION = -0.5
SHARE_TITLES = {"variance": "variance", "bias2_plus_noise": "bias² + noise", "drift": "drift"}


class Share(NamedTuple):
    """A fraction of the error and its 90% interval, all in [0, 1], or NaN where undefined."""

    value: float
    low: float
    high: float


def compute_share(terms: Mapping[str, Any], term: str) -> Share:
    """Return `term`, a key of `SHARE_TITLES`, as a share of the error.

    `terms` has each term and its standard error `<term>_se`, like a row of `Study.table` or
    `Study.segments`.
    """
    error = terms["error"]
    if not 0 < error < np.inf:
        return Share(np.nan, np.nan, np.nan)
    value = float(np.clip(terms[term] / error, 0, 1))
    if term == "drift":  # a signed difference, whose interval may lie wholly below 0
        center, standard_error = terms[term] / error, terms["drift_se"] / error
    else:
        center, standard_error = value, _compute_split_se(terms)
    low, high = np.clip([center - Z_90 * standard_error, center + Z_90 * standard_error], 0, 1)
    return Share(value, float(low), float(high))


def compute_candidate_share(candidate: Candidate, term: str) -> Share:
    """Return `term` as a share of the error of `candidate`."""
    index, terms = candidate.param_index, candidate.terms
    means = {name: values[index] for name, values in terms.means.items()}
    errors = {f"{name}_se": values[index] for name, values in terms.standard_errors.items()}
    return compute_share(means | errors, term)


def list_share_terms(candidate: Candidate) -> list[str]:
    """Return the keys of `SHARE_TITLES` that were measured. Drift needs a split by time."""
    return [term for term in SHARE_TITLES if term in candidate.terms.means]


def format_share(share: Share) -> str:
    """Format `share` as "34% (29% to 39%)", without the interval if that is unknown or 0 wide."""
    if not np.isfinite(share.value):
        return "n/a"
    value, low, high = map(_format_fraction, share)
    if not np.isfinite(share.low) or low == high:
        return value
    return f"{value} ({low} to {high})"


def _format_fraction(fraction: float) -> str:
    """Keep a decimal near 0% and 100%, so that complementary shares round alike."""
    distance = min(fraction, 1 - fraction)
    return f"{fraction:.1%}" if 0.0005 <= distance < 0.0095 else f"{fraction:.0%}"


def _compute_split_se(terms: Mapping[str, Any]) -> float:
    """Return the delta-method standard error of variance / error, and so of its complement."""
    share = np.clip(terms["variance"] / terms["error"], 0, 1)
    first, second = (1 - share) * terms["variance_se"], share * terms["bias2_plus_noise_se"]
    squared_se = first**2 + second**2 - 2 * TERM_CORRELATION * first * second
    return float(np.sqrt(squared_se) / terms["error"])
