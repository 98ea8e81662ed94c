"""Reading the target, and inferring whether the task is regression or classification."""

import re
from dataclasses import replace
from typing import Any

import pandas as pd

from biasvar.errors import InputError
from biasvar.tables.clean_table import Task
from biasvar.tables.columns.column import Column
from biasvar.tables.columns.labels import merge_spellings
from biasvar.tables.columns.numbers import CURRENCY
from biasvar.tables.columns.reader import ColumnReader
from biasvar.tables.grid import format_cells
from biasvar.tables.limits import MIN_ROWS_PER_CLASS
from biasvar.tables.messages import describe_cell, format_option, truncate_text
from biasvar.tables.names import normalize_words

# An integer target with more distinct values is never inferred to hold class codes.
MAX_CLASS_CODES = 10
MIN_COUNT_SKEWNESS = 0.25
CLASS_NAME = re.compile(
    r"(?:.+ )?(?:class|label|category|species|type|kind|variety|cultivar|cluster|digit|code|id)"
)
CLASSIFICATION_OPTION = format_option("task", "classification")


def read_target(reader: ColumnReader, index: int, task: Task | None) -> Column:
    """Read column `index`. For classification, cells of mixed types are labels."""
    if index in reader.grid.categorical and task != "regression":
        return merge_spellings(reader.read_labels(index))
    try:
        return reader.infer_column(index, f"read them as classes with {CLASSIFICATION_OPTION}")
    except InputError:
        if task != "classification":
            raise
        labels = reader.read_labels(index)
        if labels.values.str.fullmatch(r"[-+]?inf(?:inity)?", case=False).any():
            raise
        return merge_spellings(labels)


def choose_task(
    targets: list[Column], requested_task: Task | None, has_exposure: bool
) -> tuple[Task, str]:
    """Return the task, and the reason for it."""
    if requested_task is not None:
        return requested_task, "it was asked for"
    has_labels = any(target.kind == "category" for target in targets)
    if has_exposure and not has_labels:
        return "regression", "the rows have an exposure"
    if len(targets) == 1:
        return _infer_task(targets[0])
    if has_labels:
        return "classification", "a target holds text"
    return "regression", "there are several numeric targets"


def convert_target(target: Column, task: Task) -> Column:
    """Return `target` as numbers or as class labels, and raise if it does not suit `task`."""
    if target.distinct_count == 1:
        value = truncate_text(str(target.cells.iloc[0]))
        raise InputError(
            f"The target {target.name!r} is {value!r} in every row, so there is nothing to predict."
        )
    if task == "classification":
        labels = get_class_labels(target)
        _check_class_sizes(target, labels)
        detail = target.detail if target.kind == "category" else ""
        return replace(target, kind="category", values=labels, detail=detail, unit="")
    if target.kind == "category":
        line = target.cells.index[0]
        raise InputError(
            f"{describe_cell(target.name, line, target.cells[line])}, but regression needs "
            f"numbers. Choose another target, or {CLASSIFICATION_OPTION}."
        )
    return target


def get_class_labels(target: Column) -> pd.Series:
    """Return the target as text, with one spelling for each class."""
    if target.kind == "category":
        return target.values
    # 1 and 1.0, or Yes and yes, are one class. The versions 3.1 and 3.10 are not.
    text = format_cells(target.cells)
    if target.kind == "number" and not target.unit and not target.is_integer:
        return merge_spellings(replace(target, values=text.where(target.values.notna()))).values
    if target.is_integer:
        has_zero_fraction = text.str.fullmatch(r"-?\d+[.,]0{1,2}")
        text = text.mask(has_zero_fraction, text.str.replace(r"[.,].*", "", regex=True))
    return text.groupby(target.values).transform("first")


def describe_target(targets: list[Column], has_exposure: bool) -> dict[str, Any]:
    """Return `notes["target"]`: the targets' common unit, and whether they look like counts."""
    units = {target.unit or _find_currency(target.name) for target in targets}
    unit = units.pop() if len(units) == 1 and targets[0].kind == "number" else ""
    currency = unit if re.fullmatch(CURRENCY, unit) else ""
    return {
        "currency": currency,
        "unit": "" if unit in (currency, "%") else unit,
        "percent": unit == "%",
        "counts": not unit and all(_has_counts(target, has_exposure) for target in targets),
    }


def _infer_task(target: Column) -> tuple[Task, str]:
    distinct_count = target.distinct_count
    if target.kind in ("category", "boolean"):
        return "classification", f"the target holds {distinct_count} labels"
    if not target.is_integer or distinct_count > MAX_CLASS_CODES:
        return "regression", f"the target holds {distinct_count:,} different numbers"
    reason = f"the target holds {distinct_count} different integers"
    if distinct_count <= 2:
        return "classification", reason
    if CLASS_NAME.fullmatch(normalize_words(target.name)):
        return "classification", f"{reason}, and its name suggests classes"
    # Scores start at 1, and the frequencies of counts decrease.
    frequencies = target.values.value_counts()
    is_balanced = frequencies.min() >= 2 / 3 * frequencies.max()
    if set(frequencies.index) == set(range(distinct_count)) and is_balanced:
        return (
            "classification",
            f"{reason} from 0 that are about equally common, as class codes are",
        )
    remedy = f"if they are codes, set {CLASSIFICATION_OPTION}"
    return "regression", f"{reason}, taken as ordered like counts or scores; {remedy}"


def _check_class_sizes(target: Column, labels: pd.Series) -> None:
    sizes = labels.value_counts(sort=False)
    rare_sizes = sizes[sizes < MIN_ROWS_PER_CLASS]
    if rare_sizes.empty:
        return
    label = rare_sizes.index[0]
    remedy = "Merge or remove rare classes"
    if target.kind == "number":
        remedy += f", or choose {format_option('task', 'regression')}"
    raise InputError(
        f"The class {truncate_text(label)!r} of {target.name!r}, first on line "
        f"{(labels == label).idxmax()}, has only {rare_sizes.iloc[0]} of the {MIN_ROWS_PER_CLASS} "
        f"rows needed to split it ({len(rare_sizes):,} of {len(sizes):,} classes are that rare). "
        f"{remedy}."
    )


def _find_currency(name: str) -> str:
    """Return the currency at the end of a name such as "cost (€)", or ""."""
    match = re.search(rf"[(\[](?:in )?({CURRENCY})[)\]]$", name)
    return match[1] if match else ""


def _has_counts(target: Column, has_exposure: bool) -> bool:
    """Return whether `target` holds right-skewed integers from 0 or 1, unlike ages or scores."""
    if not target.is_integer:
        return False
    minimum = target.values.min()
    if minimum < 0:
        return False
    has_low_start = minimum == 0 or (minimum == 1 and target.values.max() > MAX_CLASS_CODES)
    return bool(has_exposure or (has_low_start and target.values.skew() > MIN_COUNT_SKEWNESS))
