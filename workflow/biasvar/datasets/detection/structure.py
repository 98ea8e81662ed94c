"""The choice of a table's split: by rows, by groups or by time."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from biasvar.arrays import Array, Features
from biasvar.datasets.detection.columns import list_columns
from biasvar.datasets.detection.dependence import MAX_FEATURES, StandardizedTarget, estimate_gap
from biasvar.datasets.detection.groups import Grouping, find_groupings, is_alias, select_grouping
from biasvar.datasets.detection.options import SplitOption, check_groups, check_time, is_specified
from biasvar.datasets.detection.row_order import is_clearly_independent, is_serially_dependent
from biasvar.datasets.detection.time_axes import (
    TimeAxis,
    are_groups_short_lived,
    find_time_axes,
    has_time_effect,
    has_unparsed_dates,
    is_time_step,
    select_time_axis,
)
from biasvar.datasets.timeline import MIN_TIME_STEPS
from biasvar.errors import InputError
from biasvar.tables.columns.column import Column

MIN_ROWS_TO_DETECT_TIME = 30
NO_COLUMN_NAMES_REASON = "The rows are split at random, since no groups or times are given."


@dataclass(frozen=True, eq=False)
class Structure:
    """The split that a table needs. A panel is split by time, and has both groups and times."""

    split: Literal["rows", "groups", "time"]
    # For the user. It names columns, and never quotes a cell.
    reason: str
    split_by: str | None = None
    # For each row: a code from 0, and a number that increases with time.
    groups: Array | None = None
    times: Array | None = None
    # The number of time steps that are skipped between the training rows and the test rows.
    gap: int = 0
    # The columns of X that only identify the group, and so are no features.
    group_columns: tuple[Hashable, ...] = ()


def detect_structure(
    X: Features,
    y: Array | pd.Series,
    *,
    classify: bool,
    groups: SplitOption = "auto",
    time: SplitOption = "auto",
    identifiers: pd.DataFrame | None = None,
    date_columns: Collection[Hashable] = (),
) -> Structure:
    """Choose the split. Explicit `groups` turn off the detection of a time axis.

    Only the columns of a DataFrame and of `identifiers`, which are no features, are searched.
    `date_columns` names those that hold days since 1970.
    """
    columns = list_columns(X, identifiers, date_columns)
    row_count = len(y)
    if columns and len(X) != row_count:
        raise InputError(f"X has {len(X)} rows and y has {row_count}.")
    grouping = check_groups(groups, columns, row_count) if is_specified(groups) else None
    axis = check_time(time, columns, row_count) if is_specified(time) else None
    if axis is None and grouping is not None:
        return _split_by_groups(grouping, columns)
    if axis is None and groups is None and time is None:
        return Structure("rows", "The rows are split at random, as asked.")

    is_matrix = isinstance(X, np.ndarray) and X.ndim == 2
    should_detect_time = axis is None and time is not None and row_count >= MIN_ROWS_TO_DETECT_TIME
    should_test_order = (
        should_detect_time
        # Adjacent rows may be correlated because of the very groups that were turned off.
        and groups is not None
        and (is_matrix or bool(columns))
        and not is_clearly_independent(X, np.asarray(y))
    )
    if axis is None and not columns and not should_test_order:
        return Structure("rows", NO_COLUMN_NAMES_REASON)

    # An array's columns are not searched for groups or times, but they explain the target.
    features = list_columns(pd.DataFrame(X[:, :MAX_FEATURES])) if is_matrix else columns
    target = StandardizedTarget.from_values(y, classify, features)
    candidates = find_groupings(columns, target) if groups is not None and grouping is None else []
    # The rows of one day are correlated, but a day is a time step rather than a group.
    periods = [candidate.column for candidate in candidates if is_time_step(candidate.column)]
    if grouping is None:
        grouping = next((other for other in candidates if other.column not in periods), None)
    if axis is not None:
        return _split_by_time(axis, grouping, target, "as asked")

    axes = find_time_axes(columns, target, grouping, periods) if should_detect_time else []
    codes = grouping.codes if grouping else None
    if effective_axes := [axis for axis in axes if has_time_effect(axis, target, codes)]:
        cause = "since rows that are close in time are correlated"
        return _split_by_time(select_time_axis(effective_axes), grouping, target, cause)
    if candidates:
        return _split_by_groups(select_grouping(candidates, target), columns)
    if should_test_order and is_serially_dependent(target, columns, classify):
        return _split_by_row_order(target)
    if not columns:
        return Structure("rows", NO_COLUMN_NAMES_REASON)
    return Structure("rows", _explain_random_split(groups is not None, time is not None, axes))


def describe_unparsed_dates(
    X: Features, identifiers: pd.DataFrame | None, structure: Structure
) -> list[str]:
    """Return a remark on each column of unparsable dates, unless the split is by a time column."""
    if structure.split == "time" and structure.split_by is not None:
        return []
    return [
        f"The column {str(column.name)!r} looks like dates that cannot be parsed, so the split "
        "ignores it. Write them as 2024-01-31 or, if the rows are in time order, set time to it."
        for column in list_columns(X, identifiers)
        if has_unparsed_dates(column)
    ]


def _split_by_row_order(target: StandardizedTarget) -> Structure:
    row_indices = np.arange(len(target.scores))
    gap = estimate_gap(target, row_indices, None)
    reason = (
        "The residuals of neighbouring rows are correlated, so the split follows "
        "the order of the rows: models are trained on earlier rows and tested on later ones"
    )
    if gap:
        reason += f", after a gap of {gap:,}"
    reason += ". If the order is not one of time, name the column of groups, or set time to none."
    return Structure("time", reason, times=row_indices.astype(float), gap=gap)


def _split_by_groups(grouping: Grouping, columns: Sequence[Column]) -> Structure:
    column = grouping.column
    name = None if column.name is None else str(column.name)
    cause = "as asked"
    if evidence := [text for text, score in grouping.evidence.items() if score > 0]:
        *leading, last = evidence
        summary = f"{', '.join(leading)} and {last}" if leading else last
        cause = f"since it seems to be a group identifier, judging by {summary}"
    subject = "Rows of one group" if name is None else f"Rows with the same {name!r}"
    reason = f"{subject} stay together ({grouping.codes.max() + 1:,} groups), {cause}."
    if unlabeled_count := np.count_nonzero(column.codes < 0):
        reason += (
            f" Each of the {unlabeled_count:,} rows with a placeholder or no value there is a "
            "group of its own."
        )
    group_columns = _list_group_columns(grouping, columns)
    return Structure("groups", reason, name, grouping.codes, group_columns=group_columns)


def _split_by_time(
    axis: TimeAxis, grouping: Grouping | None, target: StandardizedTarget, cause: str
) -> Structure:
    times = axis.times
    codes = None if grouping is None else grouping.codes
    gap = estimate_gap(target, axis.steps, codes)
    group_columns: tuple[Hashable, ...] = ()
    along = f" along {axis.description}" if axis.column_names else ""
    clauses = [f"Models are trained on the past and tested on the future{along}, {cause}"]
    if grouping is not None:
        group_noun = "group" if grouping.column.name is None else repr(grouping.column.name)
        start_times = pd.Series(times).groupby(grouping.codes).transform("min").to_numpy()
        start_count = len(np.unique(start_times))
        if are_groups_short_lived(grouping.codes, axis) and start_count >= MIN_TIME_STEPS:
            times, gap = start_times, gap * start_count // axis.step_count
            group_columns = _list_group_columns(grouping, target.features)
            clauses.append(f"the rows of each {group_noun} stay together")
        else:
            clauses.append(f"the same {group_noun} may occur on both sides")
    if axis.is_unparsed:
        clauses.append("its dates cannot be parsed, so they count in the order of the rows")
    if gap:
        unit = "date" if axis.is_date else "time step"
        units = unit if gap == 1 else f"{unit}s"
        clauses.append(f"a gap of {gap:,} {units} separates the training rows from the test rows")
    if undated_count := np.isnan(axis.values).sum():
        treatment = "with the row before" if axis.is_sorted else "as the oldest"
        clauses.append(f"rows without a time ({undated_count:,}) count {treatment}")
    name = axis.column_names[0] if axis.column_names else None
    return Structure("time", "; ".join(clauses) + ".", name, codes, times, gap, group_columns)


def _list_group_columns(grouping: Grouping, columns: Sequence[Column]) -> tuple[Hashable, ...]:
    """Return the identifier and, if it was detected, its non-numeric aliases.

    A measurement of a group remains a feature. So do all of these if no other feature would.
    """
    features = [column for column in columns if column.is_feature]
    if grouping.evidence:
        names = [
            column.name
            for column in features
            if column.name == grouping.column.name
            or (column.numbers is None and is_alias(column, grouping.column))
        ]
    else:
        names = [column.name for column in features if column is grouping.column]
    return tuple(names) if len(names) < len(features) else ()


def _explain_random_split(
    searched_groups: bool, searched_time: bool, axes: Sequence[TimeAxis]
) -> str:
    causes = []
    if searched_groups:
        causes.append("no column is a group identifier")
    if axes:
        causes.append(f"the rows do not depend on each other along {axes[0].description}")
    elif searched_time:
        causes.append("no column puts them in time order")
    return f"The rows are split at random, since {' and '.join(causes)}."
