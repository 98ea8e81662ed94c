"""Cleaning an external test set with the schema of its training table."""

from dataclasses import replace

import pandas as pd

from biasvar.tables.clean_table import CleanTable
from biasvar.tables.cleaning.rows import read_weight_columns, select_complete_lines
from biasvar.tables.cleaning.training_table import RawTable, assemble_table
from biasvar.tables.columns.column import Column
from biasvar.tables.columns.reader import ColumnReader
from biasvar.tables.columns.schema import (
    ColumnSchema,
    add_common_decimal,
    find_common_decimal,
    list_labels,
)
from biasvar.tables.limits import MIN_TEST_ROWS
from biasvar.tables.names import find_name, has_name


def clean_test_table(raw_table: RawTable, training_table: CleanTable) -> CleanTable:
    """Read the columns that `training_table` uses. The test set may be small or lack a class."""
    roles, notes = raw_table.roles, raw_table.notes
    reader = replace(
        raw_table.reader,
        known_decimal=find_common_decimal(training_table.notes.get("formats", {})),
        **(training_table.notes.get("cell_options", {}) | raw_table.reader.cell_options),
    )
    schemas = _build_schemas(training_table)
    targets = [
        schemas[name].read_column(reader, index)
        for index, name in zip(roles.targets, pd.DataFrame(training_table.y), strict=True)
    ]
    index_by_role = dict(roles.index_by_role)
    for role, values in (
        ("weights", training_table.weights),
        ("exposure", training_table.exposure),
    ):
        if values is not None and role not in index_by_role:
            index_by_role[role] = find_name(str(values.name), reader.names, f"column of {role}")
    lines = select_complete_lines(reader, targets, notes, MIN_TEST_ROWS)
    weight_columns, lines = read_weight_columns(reader, index_by_role, lines, notes, MIN_TEST_ROWS)

    notes.rows_read = len(reader.body)
    notes.task_reason = training_table.notes["task_reason"]
    notes.target = training_table.notes["target"]
    reader = reader.select_lines(lines)
    features = [
        schemas[name].read_column(reader, find_name(name, reader.names))
        for name in training_table.X
    ]
    identifiers = _read_identifiers(reader, training_table, schemas)
    return assemble_table(
        lines, targets, weight_columns, features, identifiers, training_table.task, notes
    )


def _build_schemas(table: CleanTable) -> dict[str, ColumnSchema]:
    """Return the schema of each column of a training table, by name."""
    descriptions = [*table.notes["columns"], *table.notes["identifiers"]]
    kinds = {description["name"]: description["kind"] for description in descriptions}
    formats = add_common_decimal(table.notes.get("formats", {}), kinds)
    values = dict(table.X.items()) | dict(pd.DataFrame(table.y).items())
    return {
        name: ColumnSchema(name, kind, formats[name], list_labels(values.get(name), kind))
        for name, kind in kinds.items()
    }


def _read_identifiers(
    reader: ColumnReader, training_table: CleanTable, schemas: dict[str, ColumnSchema]
) -> list[Column]:
    """Read those of the training table's groups and identifiers that the test set has.

    They are optional, and show whether the test rows come from new groups and later times.
    """
    training_columns = [values for _, values in training_table.identifiers.items()]
    if training_table.groups is not None:
        training_columns.insert(0, training_table.groups)
    columns = []
    for training_values in training_columns:
        name = str(training_values.name)
        if not has_name(reader.names, name):
            continue
        index = find_name(name, reader.names)
        if training_values.dtype == "str":
            columns.append(replace(reader.read_identifiers(index), name=name))
        else:
            columns.append(schemas[name].read_column(reader, index))
    return columns
