"""Data for the explorer's chart of the error terms. scripts/terms-chart.js draws it.

Without an `ErrorScale`, the terms are in the units of the loss, with 95% intervals. With one, the
error is in its display metric and the terms are shares of it, with 90% intervals.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from biasvar.decomposition.candidates import Candidate
from biasvar.metrics.losses.base import Loss
from biasvar.plots.slices import MAX_SHARED_RANGE_RATIO
from biasvar.summary.formatting import ErrorScale, format_number, format_with_margin
from biasvar.summary.segments import compute_error_interval
from biasvar.summary.shares import compute_candidate_share, format_share

# Heavy-tailed predictions do not destabilize the means of these terms.
STABLE_TERMS = ("noise", "train_error")
ZERO_TOLERANCE = 1e-12  # a smaller fraction of the error is shown as zero
# An error this many times the next lower one is left off the chart, which it would flatten.
OUTLIER_RATIO = 4
MAX_LINEAR_RATIO = 20  # of the highest error shown to the lowest; above it the axis is logarithmic


def serialize_terms(candidate: Candidate, scale: ErrorScale | None = None) -> dict[str, Any]:
    """Return each term's value, interval and text, and `quantiles` if the mean is unstable."""
    terms = {
        name: _serialize_display_term(candidate, name, scale)
        if scale
        else _serialize_loss_term(candidate, name)
        for name in _list_shown_terms(candidate)
    }
    if candidate.is_reliable:
        return {"terms": terms, "quantiles": None}
    low, median, high = _get_error_quantiles(candidate)
    return {"terms": terms, "quantiles": _serialize_error(median, low, high, scale)}


def serialize_error_axis(loss: Loss, scale: ErrorScale | None) -> dict[str, Any]:
    """Return the title and the tick format of the error's axis, and how to read the terms."""
    if scale is None:
        return {
            "title": loss.title,
            "tickFormat": None,
            "metricName": None,
            "hint": "Bars and ± are 95% intervals.",
        }
    unit_kind, units = loss.to_display_metric(1.0).unit, scale.target_units
    title, hint = scale.metric_name, "Bars and parentheses are 90% intervals."
    unit = (
        "points"
        if units.get("percent")
        else f"{units.get('currency', '')} {units.get('unit', '')}".strip()
    )
    if unit_kind == "target" and unit:
        title += f" ({unit})"
    if not scale.is_raw_loss:
        hint += (
            f" The terms are shares of the {loss.title}, and each is drawn at that share of the "
            f"{scale.metric_name}."
        )
    return {
        "title": title,
        "tickFormat": ".3~%" if unit_kind == "share" else ",.6~r",
        "metricName": scale.metric_name,
        "hint": hint,
    }


def compute_error_scales(
    views: Sequence[Sequence[Candidate]], scale: ErrorScale | None = None
) -> list[dict[str, Any]]:
    """Return the y axis of each view.

    Views share a range, so that a change of training size is visible, unless it would flatten one.
    """
    heights_by_view = [
        _sort_without_outliers([_convert_error(_get_height(item), scale) for item in view])
        for view in views
    ]
    overall_high = max(heights[-1] for heights in heights_by_view)
    scales = []
    for heights in heights_by_view:
        low, high = heights[0], heights[-1]
        if high > MAX_LINEAR_RATIO * low > 0:
            scale_type, limits = "log", np.log10([low / 50, high * 2]).tolist()
        else:
            if overall_high <= MAX_SHARED_RANGE_RATIO * high:
                high = overall_high
            top = 1.15 * high or 1
            scale_type, limits = "linear", [-0.02 * top, top]
        scales.append({"type": scale_type, "range": list(map(_round_for_json, limits))})
    return scales


def _serialize_loss_term(candidate: Candidate, name: str) -> dict[str, Any]:
    tolerance = ZERO_TOLERANCE * abs(candidate["error"]) if candidate.is_reliable else 0
    value = _zero_if_negligible(candidate[name], tolerance)
    margin = _zero_if_negligible(candidate.get_margin(name), tolerance)
    return _serialize_point(
        value, value - margin, value + margin, format_with_margin(value, margin)
    )


def _serialize_display_term(candidate: Candidate, name: str, scale: ErrorScale) -> dict[str, Any]:
    error = candidate["error"]
    if name == "train_error":
        is_negligible = candidate.is_reliable and candidate[name] <= ZERO_TOLERANCE * error
        return _serialize_error(0.0 if is_negligible else candidate[name], np.nan, np.nan, scale)
    if name == "error":
        standard_error = candidate.terms.standard_errors[name][candidate.param_index]
        row_count = int(np.isfinite(candidate.get_pointwise(name)).sum())
        low, high = compute_error_interval(error, standard_error, row_count, scale.loss)
        return _serialize_error(error, low, high, scale)
    if error <= 0:
        return _serialize_point(0, 0, 0, "0")
    share = compute_candidate_share(candidate, name)
    share_text, separator, interval_text = format_share(share).partition(" ")
    value, low, high = np.multiply(share, _convert_error(error, scale))
    return _serialize_point(
        value, low, high, f"{share_text} of the error{separator}{interval_text}"
    )


def _serialize_error(
    error: float, low: float, high: float, scale: ErrorScale | None
) -> dict[str, Any]:
    """`low` and `high` are NaN for an error without an interval."""
    format_error = scale.format_error if scale else format_number
    text = format_error(error)
    if np.isfinite(low):
        text += f" ({format_error(low)} to {format_error(high)})"
    error, low, high = (_convert_error(value, scale) for value in (error, low, high))
    return _serialize_point(error, low, high, text)


def _serialize_point(value: float, low: float, high: float, text: str) -> dict[str, Any]:
    return {
        "value": _round_for_json(value),
        "below": _round_for_json(value - low),
        "above": _round_for_json(high - value),
        "text": text,
    }


def _convert_error(error: float, scale: ErrorScale | None) -> float:
    """Convert a mean loss to the number on the axis."""
    if scale is None:
        return error
    with np.errstate(over="ignore"):
        _, value, unit = scale.loss.to_display_metric(error)
    return 100 * value if unit == "target" and scale.target_units.get("percent") else value


def _sort_without_outliers(errors: list[float]) -> list[float]:
    """Sort `errors`, and drop at most the highest third. At least three remain."""
    errors = sorted(errors)
    for count in range(max(3, len(errors) - len(errors) // 3), len(errors)):
        if errors[count] > OUTLIER_RATIO * errors[count - 1] > 0:
            return errors[:count]
    return errors


def _get_height(candidate: Candidate) -> float:
    if candidate.is_reliable:
        return candidate["error"] + candidate.get_margin("error")
    _, median, _ = _get_error_quantiles(candidate)
    return median


def _list_shown_terms(candidate: Candidate) -> list[str]:
    if candidate.is_noise_known:
        names = ["error", "bias2", "variance", "noise", "train_error"]
    else:
        names = ["error", "bias2_plus_noise", "variance", "train_error"]
    if not candidate.is_reliable:
        names = [name for name in names if name in STABLE_TERMS]
    return [name for name in names if np.isfinite(candidate[name])]


def _get_error_quantiles(candidate: Candidate) -> list[float]:
    return [
        candidate.terms.quantiles[name][candidate.param_index]
        for name in ("error_q10", "error_median", "error_q90")
    ]


def _zero_if_negligible(value: float, tolerance: float) -> float:
    return value if abs(value) > tolerance else 0.0


def _round_for_json(value: float) -> float | None:
    return float(f"{value:.5g}") if np.isfinite(value) else None
