"""The sentences of a diagnosis that advise or predict.

benchmarks/advice.py checks each `AdviceKind` against refits. Each `advise_*` or `bound_*` function
returns None where its sentence does not apply.
"""

from dataclasses import dataclass
from enum import StrEnum, auto
from numbers import Integral, Real

import numpy as np

from biasvar.decomposition.candidates import (
    Candidate,
    attribute_error,
    find_lowest_candidate,
    has_no_signal,
)
from biasvar.decomposition.results import Decomposition
from biasvar.decomposition.selection import is_regularization_parameter
from biasvar.summary.formatting import format_params, format_percent
from biasvar.summary.limits import Limit

# A sweep is worth extending if its last step lowers the error by at least this fraction.
MIN_LAST_STEP_GAIN = 0.1
# One more step overshoots the optimum too often, unless the variance's share of the error is below
# the first at the flexible end, or above the second at the other.
MAX_FLEXIBLE_END_VARIANCE = 0.1
MIN_RIGID_END_VARIANCE = 0.15
MIN_BIAS_SHARE = 0.01


class AdviceKind(StrEnum):
    """What a sentence claims."""

    LOWER_BIAS = auto()
    MORE_REPLICATES = auto()
    EXTEND_SWEEP = auto()
    BIAS_BOUND = auto()
    MEMBER_BOUND = auto()


@dataclass(frozen=True)
class Advice:
    """A sentence. `value` is the bound that it states, or the parameter value that it names."""

    kind: AdviceKind
    text: str
    value: float | None = None


def list_advice(candidate: Candidate, limit: Limit) -> list[Advice]:
    """Return what to change about `candidate`, which `limit` limits."""
    advice = [advise_on_limit(candidate, limit)]
    if limit not in ("noise", "unclear", "unreliable") and not has_no_signal(candidate):
        advice.append(advise_on_sweep(candidate))
    return [item for item in advice if item]


def advise_on_limit(candidate: Candidate, limit: Limit) -> Advice | None:
    """Name the remedy for `limit` on a known process."""
    if not candidate.is_noise_known:  # a table confounds bias and noise, and limits the precision
        return None
    if limit == "bias":
        return Advice(AdviceKind.LOWER_BIAS, "A more flexible model would lower the bias.")
    if limit == "unclear":
        return Advice(AdviceKind.MORE_REPLICATES, "More replicates would narrow the intervals.")
    return None


def advise_on_sweep(candidate: Candidate) -> Advice | None:
    """Advise extending a sweep of one numeric parameter whose error falls steeply at an end."""
    columns = candidate.model.param_columns
    names = [name for name, values in columns.items() if len(set(map(repr, values))) > 1]
    if len(names) != 1 or not all(map(_is_number, columns[names[0]])):
        return None
    name = names[0]
    sweep = sorted(candidate.list_sweep_candidates(), key=lambda other: other.params[name])
    lowest = min(sweep, key=lambda other: other["error"])
    if lowest is sweep[0] and _can_decrease(lowest.params[name]):
        neighbor = sweep[1]
    elif lowest is sweep[-1] and _can_increase(name, lowest.params[name]):
        neighbor = sweep[-2]
    else:
        return None
    is_falling = (
        lowest.is_reliable
        and neighbor.is_reliable
        and neighbor.is_significantly_greater(lowest, "error")
        and lowest["error"] <= (1 - MIN_LAST_STEP_GAIN) * neighbor["error"]
    )
    if not (is_falling and _is_far_from_optimum(lowest, neighbor)):
        return None
    value = lowest.params[name]
    text = f"The error is still falling at {format_params({name: value})}: extend the sweep."
    return Advice(AdviceKind.EXTEND_SWEEP, text, value)


def bound_bias(candidate: Candidate, peers: list[Decomposition]) -> Advice | None:
    """State a lower bound on the share of bias² on a table: the part that one of `peers` avoids."""
    if candidate.is_noise_known or not candidate.is_reliable:
        return None
    term = "bias2_plus_noise"
    bias = attribute_error(candidate, peers).bias
    reference = find_lowest_candidate(peers, term, use_upper_bound=True)
    if not bias or reference is None:
        return None
    share = min(
        1, (bias - candidate.compute_difference_margin(reference, term)) / candidate["error"]
    )
    if not share >= MIN_BIAS_SHARE:
        return None
    text = f"Other fits show that at least {format_percent(share)} of the error is bias²."
    return Advice(AdviceKind.BIAS_BOUND, text, share)


def bound_member_gain(candidate: Candidate) -> Advice | None:
    """State an upper bound on the share of the error that more members of an ensemble remove."""
    term = "more_members_gain"
    if term not in candidate.terms.means or not (candidate.is_reliable and candidate[term] > 0):
        return None
    gain = min(candidate[term] + candidate.get_margin(term), candidate["variance"])
    if not 0 < gain < np.inf:
        return None
    share = min(1, np.ceil(100 * gain / candidate["error"]) / 100)
    text = f"More members could remove at most {share:.0%} of the error."
    return Advice(AdviceKind.MEMBER_BOUND, text, share)


def _is_far_from_optimum(end: Candidate, neighbor: Candidate) -> bool:
    if end["train_error"] < neighbor["train_error"]:
        return end["variance"] < MAX_FLEXIBLE_END_VARIANCE * end["error"]
    return end["variance"] > MIN_RIGID_END_VARIANCE * end["error"]


def _is_number(value: object) -> bool:
    return (
        isinstance(value, Real) and not isinstance(value, bool) and bool(np.isfinite(float(value)))
    )


def _can_decrease(value: float) -> bool:
    """A count stops at 1, and a penalty at 0."""
    return value > (1 if isinstance(value, Integral) else 0)


def _can_increase(name: str, value: float) -> bool:
    """A fraction, such as `max_features` or `subsample`, stops at 1."""
    return value != 1 or bool(is_regularization_parameter(name))
