"""The error in each segment of the rows: the answer's sentences, and the cells of a table."""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from biasvar.decomposition.binning import OTHERS_LABEL
from biasvar.decomposition.segments import MIN_SEGMENT_ROWS
from biasvar.metrics.losses.base import Loss
from biasvar.summary.formatting import ErrorScale, describe_training_size
from biasvar.summary.shares import Z_90, compute_share, format_share

Segment = dict[str, Any]  # a row of segments.csv

MISSING_CELL = "n/a"


class SegmentCells(NamedTuple):
    """A segment as text. The two terms are shares of `error`, and all three have 90% intervals."""

    column: str
    label: str
    rows: str
    tested_rows: str
    error: str = MISSING_CELL
    variance: str = MISSING_CELL
    bias2_plus_noise: str = MISSING_CELL
    variance_share: float = np.nan


def describe_segments(
    segments: list[Segment],
    by: Sequence[str],
    scale: ErrorScale,
    model: str,
    n_train: int | None = None,
) -> list[str]:
    """State the range of the error of `model`, trained on `n_train` rows, for each column."""
    sentences = []
    for column in by:
        column_segments = [
            segment for segment in segments if segment["column"] == column and segment["asked"]
        ]
        comparable = sorted(filter(_is_comparable, column_segments), key=itemgetter("error"))
        if len(comparable) < 2:
            sentences.append(
                f"The column {column!r} has no two segments of {MIN_SEGMENT_ROWS} tested rows on "
                f"which to compare the {scale.metric_name} of {model}."
            )
            continue
        lowest, highest = comparable[0], comparable[-1]
        sentence = (
            f"By {column!r}, the {scale.metric_name} of {model}, "
            f"{describe_training_size(n_train)}, ranges from "
            f"{format_segment(lowest, scale).error} for {lowest['segment']} to "
            f"{format_segment(highest, scale).error} for {highest['segment']}"
        )
        if len(comparable) < len(column_segments):
            sentence += f", among the segments with at least {MIN_SEGMENT_ROWS} tested rows"
        sentences.append(f"{sentence}.")
    return sentences


def format_segment(segment: Segment, scale: ErrorScale) -> SegmentCells:
    """Format `segment`. One that version 0.2.0 stored has only the count of its tested rows."""
    row_count = f"{segment['rows']:,}" if "tested_rows" in segment else MISSING_CELL
    keys = segment["column"], segment["segment"], row_count, f"{_count_tested_rows(segment):,}"
    if segment["error"] is None:
        return SegmentCells(*keys)
    terms = {key: np.nan if value is None else value for key, value in segment.items()}
    error_text = scale.format_error(terms["error"])
    low, high = compute_error_interval(
        terms["error"], terms["error_se"], _count_tested_rows(segment), scale.loss
    )
    if low < high:
        error_text += f" ({scale.format_error(low)} to {scale.format_error(high)})"
    variance, remainder = (compute_share(terms, term) for term in ("variance", "bias2_plus_noise"))
    return SegmentCells(
        *keys, error_text, format_share(variance), format_share(remainder), variance.value
    )


def compute_error_interval(
    error: float, standard_error: float, row_count: int, loss: Loss
) -> tuple[float, float]:
    """Return a 90% interval inside the range of `loss`, or NaN if `standard_error` is NaN.

    A bounded loss gets Wilson's interval at the effective sample size, which has a width even if
    none of the `row_count` rows is wrong. Any other interval is symmetric on the log scale; its
    upper limit is the normal one, because `standard_error` is already inflated for skew.
    """
    if np.isnan(standard_error):
        return np.nan, np.nan
    if not loss.is_bounded:
        high = error + Z_90 * standard_error
        return (error**2 / high if high > 0 else 0.0), high
    max_error = 1 if loss.output == "label" else 2  # The Brier score sums over the classes.
    rate = float(np.clip(error / max_error, 0, 1))
    row_variance, mean_variance = rate * (1 - rate), (standard_error / max_error) ** 2
    effective_count = row_variance / mean_variance if row_variance * mean_variance else row_count
    shrinkage = Z_90**2 / effective_count
    margin = np.sqrt(shrinkage * row_variance + shrinkage**2 / 4)
    limits = (rate + shrinkage / 2 + np.array([-margin, margin])) / (1 + shrinkage)
    low, high = max_error * np.clip(limits.round(12), 0, 1)
    return float(low), float(high)


def truncate_segments(segments: list[Segment], max_count: int) -> list[Segment]:
    """Keep the largest segments of each column, and count the others' rows in one without terms."""
    truncated = []
    for column, group in groupby(segments, key=itemgetter("column")):
        column_segments = list(group)
        if len(column_segments) <= max_count:
            truncated += column_segments
            continue
        order = np.argsort([-segment["rows"] for segment in column_segments], kind="stable")
        truncated += [column_segments[index] for index in sorted(order[: max_count - 1])]
        omitted = [column_segments[index] for index in order[max_count - 1 :]]
        counts = {
            key: sum(segment[key] for segment in omitted)
            for key in ("rows", "tested_rows")
            if key in omitted[0]
        }
        label = f"({len(omitted):,} more)"
        truncated.append({"column": column, "segment": label, "error": None} | counts)
    return truncated


def _count_tested_rows(segment: Segment) -> int:
    return segment["tested_rows" if "tested_rows" in segment else "rows"]


def _is_comparable(segment: Segment) -> bool:
    """A pool is excluded, so that the report, which pools more, names the same two segments."""
    return (
        segment["error"] is not None
        and segment["segment"] != OTHERS_LABEL
        and _count_tested_rows(segment) >= MIN_SEGMENT_ROWS
    )
