"""The text that `biasvar table` prints before and after the build."""

import shutil
import textwrap
from collections import Counter

import pandas as pd
from tabulate import tabulate

from biasvar.study.defaults.default_study import DefaultStudy
from biasvar.study.defaults.plan import StudyPlan
from biasvar.study.results import StudyResults
from biasvar.summary.formatting import ErrorScale, format_count
from biasvar.summary.model_table import build_model_table, format_load_statement
from biasvar.summary.segments import format_segment, truncate_segments
from biasvar.tables import CleanTable

MAX_LISTED_EXCLUSIONS = 5
MAX_LISTED_SEGMENTS = 30  # for each column
MAX_LINE_WIDTH = 100
COLUMN_KIND_LABELS = {
    "number": "numeric",
    "category": "categorical",
    "boolean": "boolean",
    "date": "of dates",
    "time": "of times",
    "text": "of free text",
}


def wrap_text(text: str, hanging_indent: str = "") -> str:
    """Wrap `text` to the terminal's width, without breaking paths or flags."""
    width = min(MAX_LINE_WIDTH, shutil.get_terminal_size((MAX_LINE_WIDTH, 24)).columns)
    return textwrap.fill(
        text,
        width,
        subsequent_indent=hanging_indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def describe_study(study: DefaultStudy) -> str:
    """Describe how the table was read and split, and which models will be fitted."""
    table = study.tables[0]
    notes = table.notes
    split_note = study.dataset.get_split_configuration(table.task == "classification").note
    targets = ", ".join(map(repr, pd.DataFrame(table.y).columns))
    excluded_rows = [
        f"Left out {format_count(rows['count'], 'row')}: {rows['reason']}."
        for rows in notes["rows_left_out"]
    ]
    excluded_columns = [
        f"Left out column {column['name']!r}: {column['reason']}."
        for column in notes["columns_left_out"]
    ]
    lines = [
        f"{notes['file']['name']}: {_describe_row_count(table)} and "
        f"{format_count(table.X.shape[1], 'feature')} ({_describe_feature_kinds(table)}).",
        f"{table.task.capitalize()} of {targets}, because {notes['task_reason']}.",
        split_note.reason,
        *split_note.remarks,
        *_truncate_lines(excluded_rows),
        *_truncate_lines(excluded_columns),
        *notes["remarks"],
        *study.plan.remarks,
        *_describe_terms_sample(study),
        _describe_plan(study.plan),
    ]
    return "\n".join(wrap_text(line, "  ") for line in lines)


def describe_results(results: StudyResults) -> str:
    """Format the models, the segments and the answer, which is last so that it stays on screen."""
    table = build_model_table(results.findings)
    paragraphs = [
        table.format_text(),
        wrap_text(table.legend),
        *_describe_segments(results),
        *map(wrap_text, results.answer.paragraphs),
    ]
    return "\n\n".join(paragraphs)


def _describe_row_count(table: CleanTable) -> str:
    if "rows_before_sample" not in table.notes:
        return format_count(len(table.X), "row")
    return f"a sample of {len(table.X):,} of the {table.notes['rows_before_sample']:,} rows,"


def _describe_terms_sample(study: DefaultStudy) -> list[str]:
    if study.source.terms_dataset is None:
        return []
    return [
        f"The terms and the hyperparameters rest on a sample of "
        f"{len(study.source.terms_dataset.y):,} rows. The comparison of the models and the "
        f"learning curve use all {len(study.dataset.y):,}."
    ]


def describe_model_access(study_directory: str) -> str:
    """Return the code that loads the best model. It is not wrapped, so that it can be pasted."""
    statement = format_load_statement(study_directory)
    return f"To get the best model, unfitted, in Python:\n\nimport biasvar as bv\n{statement}"


def _describe_plan(plan: StudyPlan) -> str:
    models = ", ".join(family.name for family in plan.families)
    smallest, largest = plan.train_sizes[0], plan.train_sizes[-1]
    sizes = f"{smallest:,}" if smallest == largest else f"{smallest:,} to {largest:,}"
    return f"Fitting {models} on training sets of {sizes} rows."


def _describe_segments(results: StudyResults) -> list[str]:
    """Return a table of the segments that --by requested and its legend; nothing without --by."""
    answer = results.answer
    scale = ErrorScale(results.models[answer.model].loss, results.target_units)
    segments = truncate_segments(answer.segments, MAX_LISTED_SEGMENTS)
    rows = [format_segment(segment, scale) for segment in segments]
    if not rows:
        return []
    headers = ["column", "segment", "rows", "tested", scale.metric_name, "variance"]
    cells = [
        (row.column, row.label, row.rows, row.tested_rows, row.error, row.variance) for row in rows
    ]
    alignments = ["left", "left", *["right"] * 4]
    legend = (
        f"The error of {answer.model} on each segment's tested rows, and the share of it that is "
        "variance, with 90% intervals. The rest is bias² + noise."
    )
    if len(rows) < len(answer.segments):
        legend += f" segments.csv has all {len(answer.segments):,} segments."
    return [tabulate(cells, headers, disable_numparse=True, colalign=alignments), wrap_text(legend)]


def _describe_feature_kinds(table: CleanTable) -> str:
    columns = table.notes["columns"]
    counts = Counter(column["kind"] for column in columns if column["role"] == "input")
    return ", ".join(
        f"{count:,} {COLUMN_KIND_LABELS[kind]}" for kind, count in counts.most_common()
    )


def _truncate_lines(lines: list[str]) -> list[str]:
    omitted_count = len(lines) - MAX_LISTED_EXCLUSIONS
    if omitted_count <= 0:
        return lines
    return [*lines[:MAX_LISTED_EXCLUSIONS], f"The report lists {omitted_count:,} more."]
