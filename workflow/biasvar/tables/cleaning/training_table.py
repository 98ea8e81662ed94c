"""The cleaning steps from a training table's cells to a `CleanTable`."""

from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from biasvar.errors import InputError
from biasvar.tables.clean_table import LINE_COLUMN, CleanTable, Task
from biasvar.tables.cleaning.duplicates import find_original_rows
from biasvar.tables.cleaning.features import select_features
from biasvar.tables.cleaning.roles import ColumnRoles
from biasvar.tables.cleaning.rows import read_time, read_weight_columns, select_complete_lines
from biasvar.tables.cleaning.target import choose_task, convert_target, describe_target, read_target
from biasvar.tables.columns.column import Column
from biasvar.tables.columns.reader import ColumnReader
from biasvar.tables.limits import MIN_ROWS
from biasvar.tables.messages import format_option
from biasvar.tables.notes import ReadingNotes


@dataclass(frozen=True)
class RawTable:
    """The data rows of a file or a DataFrame, before any column is parsed."""

    reader: ColumnReader
    # The names as written, which may be empty or repeated. `reader.names` are unique.
    header: list[str]
    roles: ColumnRoles
    notes: ReadingNotes


def clean_training_table(
    raw_table: RawTable, task: Task | None, keep_duplicates: bool = False
) -> CleanTable:
    """Clean `raw_table`, which is not modified. If `task` is None, it is inferred."""
    reader, notes = replace(raw_table.reader, formats={}), deepcopy(raw_table.notes)
    roles = raw_table.roles
    roles.check_conflicts(reader.names)
    if task is None and roles.categories.intersection(roles.targets):
        task = "classification"

    targets = [read_target(reader, index, task) for index in roles.targets]
    role_columns = {}
    if "groups" in roles.index_by_role:
        role_columns["groups"] = reader.read_identifiers(roles.index_by_role["groups"])
    if "time" in roles.index_by_role:
        role_columns["time"] = read_time(reader, roles.index_by_role["time"])
    lines = select_complete_lines(reader, [*targets, *role_columns.values()], notes, MIN_ROWS)
    weight_columns, lines = read_weight_columns(reader, roles.index_by_role, lines, notes, MIN_ROWS)
    role_columns |= weight_columns
    role_columns = {role: column.select_lines(lines) for role, column in role_columns.items()}

    has_exposure = "exposure" in role_columns
    targets = [column.select_lines(lines) for column in targets]
    task, notes.task_reason = choose_task(targets, task, has_exposure)
    targets = [convert_target(column, task) for column in targets]
    notes.target = describe_target(targets, has_exposure)

    features, identifiers = select_features(
        reader.select_lines(lines), raw_table.header, roles, notes
    )
    notes.formats, notes.cell_options = dict(reader.formats), reader.cell_options
    non_features = [*targets, *role_columns.values()]
    notes.remarks += _describe_centuries([*non_features, *features], reader)
    # A split by groups already keeps a row and its duplicates together.
    if not keep_duplicates and "groups" not in role_columns:
        lines = _drop_duplicate_lines(lines, features, non_features, notes)

    time = role_columns.pop("time", None)
    if time is not None:
        notes.time = time.name
        identifiers = [column for column in identifiers if column.name != time.name]
        if all(column.name != time.name for column in features):
            identifiers.append(time)
    notes.rows_read = len(reader.body)
    return assemble_table(lines, targets, role_columns, features, identifiers, task, notes)


def assemble_table(
    lines: pd.Index,
    targets: list[Column],
    role_columns: dict[str, Column],
    features: list[Column],
    identifiers: list[Column],
    task: Task,
    notes: ReadingNotes,
) -> CleanTable:
    """Build the `CleanTable` of `lines`, and describe each of its columns in `notes`."""

    def build_frame(columns: list[Column], role: str) -> pd.DataFrame:
        columns = [column.select_lines(lines) for column in columns]
        descriptions = notes.identifiers if role == "identifier" else notes.columns
        descriptions.extend(column.describe(role) for column in columns)
        return pd.DataFrame({column.name: column.values.array for column in columns})

    y = build_frame(targets, "target")
    parts = {
        role: build_frame([column], role)[column.name] for role, column in role_columns.items()
    }
    notes.rows_kept = len(lines)
    return CleanTable(
        X=build_frame(features, "input"),
        y=y.iloc[:, 0] if len(targets) == 1 else y,
        groups=parts.get("groups"),
        task=task,
        notes=vars(notes),
        identifiers=build_frame(identifiers, "identifier"),
        weights=parts.get("weights"),
        exposure=parts.get("exposure"),
        lines=pd.Series(lines.to_numpy(), name=LINE_COLUMN),
    )


def _drop_duplicate_lines(
    lines: pd.Index, features: list[Column], non_features: list[Column], notes: ReadingNotes
) -> pd.Index:
    """Return `lines` without the rows that duplicate an earlier one in all these columns."""
    if len(features) < 2:
        return lines
    codes = (column.values.array.factorize()[0] for column in [*features, *non_features])
    is_duplicate = find_original_rows(codes) != np.arange(len(lines))
    remedy = f"if they are separate observations, set {format_option('duplicates', 'keep')}"
    unique_count = np.count_nonzero(~is_duplicate)
    if unique_count < MIN_ROWS:
        raise InputError(
            f"Too few rows: all but {unique_count} are duplicates, and at least {MIN_ROWS} are "
            f"needed; {remedy}."
        )
    notes.record_dropped_rows(lines[is_duplicate], f"a duplicate of an earlier row; {remedy}")
    return lines[~is_duplicate]


def _describe_centuries(columns: list[Column], reader: ColumnReader) -> list[str]:
    """Return a remark on the range of years of each column that has two-digit years."""
    remark_by_name = {}
    for column in columns:
        if column.kind == "date" and "last_year" in reader.formats.get(column.name, {}):
            days = np.floor([column.values.min(), column.values.max()]).astype("datetime64[D]")
            years = " to ".join(np.unique(np.datetime_as_string(days, unit="Y")))
            remark_by_name[column.name] = (
                f"Column {column.name!r} has two-digit years, and its dates are read as {years}. "
                "If the century is wrong, write the years in four digits."
            )
    return list(remark_by_name.values())
