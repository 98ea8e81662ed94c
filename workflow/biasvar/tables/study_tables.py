"""Reading, sampling and storing a study's training table and external test set.

`reading` is the config's `data` section as a dict: the paths `table` and `test`, the row count
`sample`, and the parameters of `read_table`.
"""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from biasvar.errors import InputError
from biasvar.tables.clean_table import CleanTable, Task
from biasvar.tables.cleaning.roles import SINGLE_COLUMN_ROLES, find_role_columns
from biasvar.tables.files import ParsedFile, parse_file, read_column_names, read_test_table
from biasvar.tables.layout.header import MissingHeaderError
from biasvar.tables.names import find_name
from biasvar.tables.options import CELL_OPTIONS, check_choices
from biasvar.tables.sampling import sample_table

# The training table, and the external test set if there is one.
Tables = tuple[CleanTable, CleanTable | None]
TEST_FILE_OPTIONS = (*CELL_OPTIONS, "encoding", "header")
INTEGER_LABEL = re.compile("0|-?[1-9][0-9]{0,17}")


def read_tables(reading: dict[str, Any]) -> Tables:
    """Read and sample the training table, and read the test file if `reading` names one."""
    task = reading.get("task")
    check_choices(task=task)
    return _sample_and_add_test_set(_parse_training_file(reading).clean(task), reading)


def read_tables_for_task(reading: dict[str, Any], task: Task) -> Tables:
    """Read the tables for the `task` of a study's models, unless `reading` sets the task."""
    if reading["task"] is not None:
        return read_tables(reading)
    return _sample_and_add_test_set(_clean_for_task(_parse_training_file(reading), task), reading)


def check_columns(reading: dict[str, Any]) -> list[str] | None:
    """Raise `InputError` for an unknown column name, without reading the whole table.

    Return the column names, or None if the start of the file does not determine them.
    """
    targets = np.ravel(reading["target"]).tolist()
    names = read_column_names(
        reading["table"], targets[0], reading.get("encoding"), reading.get("header")
    )
    if names is not None:
        name_lists = (reading.get(key, []) for key in ("drop", "keep", "categories"))
        for name in chain(targets, *name_lists):
            find_name(name, names)
        find_role_columns(names, **{role: reading.get(role) for role in SINGLE_COLUMN_ROLES})
    return names


def convert_integer_labels(table: CleanTable, test: CleanTable | None) -> Tables:
    """Convert class labels to int if all are integers, as `class_weight: {0: 1}` expects."""
    targets = [table.y] if test is None else [table.y, test.y]
    labels = {
        label for y in targets for _, column in pd.DataFrame(y).items() for label in column.unique()
    }
    if not all(isinstance(label, str) and INTEGER_LABEL.fullmatch(label) for label in labels):
        return table, test
    if test is not None:
        test = replace(test, y=test.y.astype(int))
    return replace(table, y=table.y.astype(int)), test


def describe_tables(tables: Tables) -> dict[str, Any]:
    """Return each table's `description`, under the keys "table" and "test", for the report."""
    table, test = tables
    descriptions = {"table": table.description}
    if test is not None:
        descriptions["test"] = test.description
    return descriptions


def save_tables(tables: Tables, directory: str | Path) -> None:
    table, test = tables
    if test is not None:
        test.save(Path(directory, "test"))
    table.save(directory)


def load_tables(rows_file: str, test_rows_file: str | None) -> Tables:
    """Load the tables that were saved in the directories of these files."""
    test = None if test_rows_file is None else CleanTable.load(Path(test_rows_file).parent)
    return CleanTable.load(Path(rows_file).parent), test


def _parse_training_file(reading: dict[str, Any]) -> ParsedFile:
    excluded_keys = ("table", "test", "sample", "task")
    options = {key: value for key, value in reading.items() if key not in excluded_keys}
    return parse_file(reading["table"], **options)


def _clean_for_task(parsed_file: ParsedFile, task: Task) -> CleanTable:
    """Try the inferred task first, so that the notes keep its reason if it equals `task`."""
    inferred_task = None
    with suppress(InputError):  # an error that does not depend on the task is raised again below
        table = parsed_file.clean(None)
        inferred_task = table.task
    if inferred_task == task:
        return table
    try:
        table = parsed_file.clean(task)
    except InputError as error:
        if inferred_task is None:
            raise
        raise InputError(
            f"The study's loss or estimators are for {task}, but the target suits {inferred_task}, "
            f"which needs other ones. {error}"
        ) from error
    reason = "the study's loss or estimators require it"
    return replace(table, notes=table.notes | {"task_reason": reason})


def _sample_and_add_test_set(table: CleanTable, reading: dict[str, Any]) -> Tables:
    table = sample_table(table, reading["sample"])
    test_file = reading["test"]
    if test_file is None:
        return table, None
    options = {key: reading[key] for key in TEST_FILE_OPTIONS if key in reading}
    try:
        test = read_test_table(test_file, table, **options)
        _check_column_counts(table, test)
    except MissingHeaderError as error:
        raise InputError(
            f"The test file {test_file!r} has no header that names the target. Add the training "
            "table's header as its first row."
        ) from error
    except InputError as error:
        raise InputError(f"In the test file {test_file!r}: {error}") from error
    return table, test


def _check_column_counts(table: CleanTable, test: CleanTable) -> None:
    """Reject headerless files that differ in width, since their columns match by position."""
    expected, actual = (part.notes["file"].get("column_count") for part in (table, test))
    if expected and actual and expected != actual:
        raise InputError(
            f"It has {actual} columns, but the training table has {expected}. Without headers, "
            "both files need the same columns in the same order."
        )
