"""Validation of the `groups` and `time` options: a column's name, or one value per row."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from biasvar.datasets.detection.groups import Grouping
from biasvar.datasets.detection.time_axes import MAX_UNDATED_FRACTION, TimeAxis, has_unparsed_dates
from biasvar.datasets.timeline import MIN_TIME_STEPS
from biasvar.errors import InputError, suggest_closest_match
from biasvar.tables.columns.column import Column

# A column's name, one value per row, "auto" to detect it, or None to turn it off.
type SplitOption = Hashable | ArrayLike


def is_specified(value: SplitOption) -> bool:
    return value is not None and not (isinstance(value, str) and value == "auto")


def check_groups(groups: SplitOption, columns: Sequence[Column], row_count: int) -> Grouping:
    column = _resolve_column(groups, "groups", columns, row_count)
    is_missing = column.codes < 0
    if is_missing.any():
        raise InputError(
            f"groups is missing in {is_missing.sum()} rows, first at position "
            f"{is_missing.argmax()}. Drop those rows."
        )
    return Grouping(column, evidence={})


def check_time(time: SplitOption, columns: Sequence[Column], row_count: int) -> TimeAxis:
    column = _resolve_column(time, "time", columns, row_count)
    values = column.numbers
    if values is None and getattr(column.values.dtype, "ordered", False):
        values = column.values.cat.codes.where(column.codes >= 0).to_numpy(float)
    is_unparsed = values is None and has_unparsed_dates(column)
    if is_unparsed:
        values = np.where(column.codes >= 0, column.codes, np.nan)
    if values is None or np.isinf(values).any():
        raise InputError(
            "time must hold dates or finite numbers, so that the rows can be sorted. "
            "Write dates as 2024-01-31."
        )
    if column.missing_fraction > MAX_UNDATED_FRACTION:
        raise InputError(
            f"time is missing in {column.missing_fraction:.0%} of the rows. Drop those rows."
        )
    if column.distinct_count < MIN_TIME_STEPS:
        raise InputError(
            f"{column.distinct_count} different times are too few to split by time: at least "
            f"{MIN_TIME_STEPS} are needed. Pass the latest rows as the test set instead."
        )
    names = () if column.name is None else (str(column.name),)
    return TimeAxis(names, values, is_date=column.days is not None, is_unparsed=is_unparsed)


def _resolve_column(
    value: SplitOption, option: str, columns: Sequence[Column], row_count: int
) -> Column:
    if pd.api.types.is_list_like(value):
        frame = pd.DataFrame(value)
        if frame.shape != (row_count, 1):
            noun = "label" if option == "groups" else "value"
            raise InputError(f"{option} must hold one {noun} for each of the {row_count} rows.")
        name = frame.columns[0] if isinstance(frame.columns[0], str) else None
        return Column.from_series(name, frame.iloc[:, 0], is_feature=False)
    if not columns:
        raise InputError(f"X has no column names, so {option} must hold one value per row.")
    for column in columns:
        if column.name == value:
            return column
    suggestion = suggest_closest_match(value, (column.name for column in columns))
    raise InputError(f"There is no column {value!r} for {option}. {suggestion}")
