"""Finding the table's values that identify a person or a rare class.

Results hold no table, so this runs with the study, and `redaction` applies its findings later.
"""

import os
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from numbers import Integral
from typing import Any

import pandas as pd

from biasvar.datasets.detection.columns import list_columns
from biasvar.datasets.polars_frames import convert_to_pandas
from biasvar.decomposition.segments import MIN_SEGMENT_ROWS
from biasvar.metrics.losses.base import Loss
from biasvar.metrics.scorer_names import resolve_scorers
from biasvar.study.privacy.columns import (
    ScreenedRows,
    find_private_columns,
    has_proper_names,
    is_category,
    is_flag,
    is_unnamed,
    list_values,
)
from biasvar.study.privacy.labels import (
    find_rare_classes,
    is_category_column,
    is_identifier_column,
)
from biasvar.study.privacy.redactor import KEYWORD, MIN_IDENTIFIER_DIGITS, TOKEN
from biasvar.study.results import PrivateLabels
from biasvar.study.spec import StudySpec, TableSource
from biasvar.tables.columns.column import Column

MAX_LABEL_TOKENS = 6


def screen_table(spec: StudySpec, loss: Loss, by: Sequence[Hashable]) -> PrivateLabels:
    """Screen the table and its tested rows, which differ if there is an external test set."""
    assert isinstance(spec.data, TableSource) and spec.tested_rows is not None
    dataset = spec.data.dataset
    split = dataset.get_split_configuration(loss.is_classification)
    table = split.table
    # Under a split by rows, table.groups marks duplicates.
    groups = None if split.note.split == "rows" else table.groups
    has_test_set = len(table.external_test_rows) > 0
    tested_items = [*spec.tested_rows.features.items(), *spec.tested_rows.other_columns.items()]
    is_subset = dataset.row_indices is not None and not has_test_set
    used_rows = dataset.row_indices if is_subset else slice(None)
    segment_names = set(map(str, by))
    table_columns = _select_screened_columns(
        list_columns(convert_to_pandas(dataset.X), dataset.identifiers), segment_names
    )
    tested_columns = _select_screened_columns(
        [
            Column.from_series(name, pd.Series(values).iloc[used_rows])
            for name, values in tested_items
        ],
        segment_names,
    )

    private_names = find_private_columns(ScreenedRows(table_columns, groups, table.times))
    private_names |= {
        str(column.name)
        for column in tested_columns
        if is_unnamed(column) and has_proper_names(column)
    }
    split_by = split.note.split_by
    if split.note.split == "groups" and split_by and not is_category_column(split_by):
        private_names.add(split_by)
    if not has_test_set:
        private_names |= find_private_columns(ScreenedRows(tested_columns, groups, table.times))
    else:
        private_names |= find_private_columns(ScreenedRows(tested_columns))
        if split.note.split != "rows":
            # A test set has no group codes or times, so a column that the table lacks
            # cannot be compared with them. The reader removes the groups' own column from X.
            screened = {str(column.name) for column in table_columns} | _get_target_names(dataset.y)
            private_names |= _find_possible_keys(tested_columns, segment_names - screened)

    rare_classes = []
    if table.dataset.classes is not None:
        rare_classes = find_rare_classes(
            table.dataset.classes, table.dataset.y[: table.row_count, 0], groups
        )
    if isinstance(dataset.groups, pd.Series) and str(dataset.groups.name) in private_names:
        table_columns.append(Column.from_series(dataset.groups.name, dataset.groups))
    cells = _find_quoted_cells(spec, table_columns + tested_columns, private_names)
    return PrivateLabels(
        sorted(private_names), rare_classes, sorted(cells | _find_swept_paths(spec))
    )


def _select_screened_columns(columns: Sequence[Column], segment_names: set[str]) -> list[Column]:
    """Return the text columns, and the other columns that define a segment or are identifiers."""
    return [
        column
        for column in columns
        if column.values.dtype.kind not in "biufcmM"
        or str(column.name) in segment_names
        or is_identifier_column(column.name)
    ]


def _get_target_names(y: Any) -> set[str]:
    names = y.columns if isinstance(y, pd.DataFrame) else [getattr(y, "name", None)]
    return set(map(str, names))


def _find_possible_keys(columns: Sequence[Column], unscreened_names: set[str]) -> set[str]:
    return {
        str(column.name)
        for column in columns
        if str(column.name) in unscreened_names and not is_category(column) and not is_flag(column)
    }


def _find_quoted_cells(
    spec: StudySpec, columns: Sequence[Column], private_names: set[str]
) -> set[str]:
    """Return the private cells in names and parameters, and the rare cells in parameters."""
    in_parameters = _list_phrases(_list_parameter_texts(spec))
    name_phrases = _list_phrases([*resolve_scorers(spec.scoring), *spec.models])
    in_names = {
        phrase for phrase in map(_normalize_phrase, name_phrases) if not _is_common_number(phrase)
    }
    cells = set()
    for column in columns:
        values = list_values(column)
        if str(column.name) in private_names:
            cells |= (in_parameters | name_phrases).intersection(values)
            cells |= {value for value in values if _normalize_phrase(value) in in_names}
        else:
            row_counts = zip(values, column.counts, strict=True)
            cells |= in_parameters & {
                value for value, count in row_counts if count < MIN_SEGMENT_ROWS
            }
    return cells


def _find_swept_paths(spec: StudySpec) -> set[str]:
    """Results store a swept Path as text, which looks like a keyword if it has no separator."""
    return {
        str(value)
        for options in spec.models.values()
        for params in options.model.param_grid
        for value in params.values()
        if isinstance(value, os.PathLike) and KEYWORD.fullmatch(str(value))
    }


def _list_parameter_texts(spec: StudySpec) -> Iterator[str]:
    for options in spec.models.values():
        for value in options.model.estimator.get_params().values():
            if isinstance(value, str | Integral):
                yield str(value)
        for values in options.model.param_columns.values():
            yield from {value for value in values if isinstance(value, str)}


def _list_phrases(texts: Iterable[str]) -> set[str]:
    """Return each text and each run of its tokens: "without_Ann Lee" contains "Ann Lee"."""
    phrases = set()
    for text in texts:
        phrases.add(text)
        tokens = list(TOKEN.finditer(text))
        for index, first in enumerate(tokens):
            for last in tokens[index : index + MAX_LABEL_TOKENS]:
                phrases.add(text[first.start() : last.end()])
    return {phrase for phrase in phrases if not _is_common_number(phrase)}


def _normalize_phrase(text: str) -> str:
    """Drop case and separators: the scorer recall_ann_lee names the person "Ann Lee"."""
    return "".join(TOKEN.findall(text)).casefold() or text


def _is_common_number(text: str) -> bool:
    """Short and round numbers equal some identifier in most tables, by coincidence."""
    if not re.fullmatch(r"-?\d+", text):
        return False
    return len(text) < MIN_IDENTIFIER_DIGITS or text.endswith("00")
