"""The data of a study's table of segments. study/segments.html renders it."""

from dataclasses import dataclass

from biasvar.decomposition.binning import OTHERS_LABEL
from biasvar.decomposition.segments import MIN_SEGMENT_ROWS
from biasvar.study.results import StudyResults
from biasvar.summary.formatting import ErrorScale
from biasvar.summary.segments import SegmentCells, format_segment


@dataclass(frozen=True)
class SegmentTable:
    """`metric_name` heads the error's column. `notes` explain any missing name or value."""

    metric_name: str
    rows: list[SegmentCells]
    notes: list[str]


def build_segment_table(study: StudyResults) -> SegmentTable:
    """Format the segments of `study`, which must be redacted."""
    segments = study.answer.segments
    scale = ErrorScale(study.models[study.answer.model].loss, study.target_units)
    notes = []
    if any(segment["segment"] == OTHERS_LABEL for segment in segments):
        notes.append(f"{OTHERS_LABEL} pools the segments of under {MIN_SEGMENT_ROWS} rows.")
    if any(segment["error"] is None and segment["tested_rows"] for segment in segments):
        notes.append(
            f"The error on under {MIN_SEGMENT_ROWS} tested rows could reveal a row, so it is only "
            "in segments.csv."
        )
    if any("tested_rows" not in segment for segment in segments):
        notes.append("The version that saved this study counted only the tested rows.")
    rows = [format_segment(segment, scale) for segment in segments]
    return SegmentTable(scale.metric_name, rows, notes)
