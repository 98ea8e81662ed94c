"""Detection of the time axis: the column that says when each row was observed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from biasvar.arrays import Array
from biasvar.datasets import column_names
from biasvar.datasets.column_names import is_name_among, normalize_name
from biasvar.datasets.detection.dependence import (
    StandardizedTarget,
    are_pairs_correlated,
    compute_group_means,
    is_time_dependent,
    list_lagged_pairs,
    remove_trend,
)
from biasvar.datasets.detection.groups import Grouping
from biasvar.datasets.timeline import MIN_TIME_STEPS
from biasvar.errors import InputError
from biasvar.tables.columns.column import Column
from biasvar.tables.columns.dates.parsing import parse_month_names
from biasvar.tables.columns.dates.patterns import is_date_like

MIN_NUMERIC_STEPS = 15  # more than for dates, because plain numbers are less certainly times
MAX_UNDATED_FRACTION = 0.2
MIN_BIRTH_DATE_RANGE = 15 * 365  # in days
MAX_AXES = 10
MAX_SAMPLED_CELLS = 1000
# Spreadsheets count days from 1900. The limits are in 1954 and 2064.
SERIAL_OF_1970, MIN_SERIAL, MAX_SERIAL = 25_569, 20_000, 60_000


@dataclass(frozen=True, eq=False)
class TimeAxis:
    """The time of each row, from one column or from the parts of a date in several.

    `values` may hold NaN. They are days if `is_date`, codes of text in order of appearance if
    `is_unparsed`, and otherwise plain numbers, such as years.
    """

    column_names: tuple[str, ...]
    values: Array
    is_date: bool
    is_unparsed: bool = False

    @property
    def description(self) -> str:
        return " and ".join(map(repr, self.column_names))

    @property
    def has_generic_name(self) -> bool:
        return normalize_name(self.column_names[0]) in column_names.GENERIC_DATE_NAMES

    @cached_property
    def is_sorted(self) -> bool:
        """Whether the rows are in ascending or descending order, with 1% of exceptions."""
        differences = np.diff(self.values[~np.isnan(self.values)])
        exception_count = min((differences < 0).sum(), (differences > 0).sum())
        return bool(exception_count <= 0.01 * (differences != 0).sum())

    @cached_property
    def times(self) -> Array:
        """`values`, imputed: by the previous row if sorted, else by the minimum (never tested)."""
        values = pd.Series(self.values)
        if self.is_sorted:
            return values.ffill().bfill().to_numpy()
        return values.fillna(values.min()).to_numpy()

    @cached_property
    def steps(self) -> Array:
        """The dense rank of each row's time, from 0."""
        return np.unique(self.times, return_inverse=True)[1]

    @property
    def step_count(self) -> int:
        return int(self.steps.max()) + 1

    @cached_property
    def is_regular(self) -> bool:
        """Whether most intervals between consecutive times are about equal."""
        intervals = np.diff(np.unique(self.times))
        return bool(np.isclose(intervals, np.median(intervals), rtol=0.15, atol=0).mean() >= 0.75)

    def is_shared_by(self, groups: Array) -> bool:
        """Return whether the groups are observed at the same times, as in a panel."""
        observed_pair_count = len(np.unique(groups * self.step_count + self.steps))
        return observed_pair_count >= 0.4 * self.step_count * (groups.max() + 1)


def find_time_axes(
    columns: Sequence[Column],
    target: StandardizedTarget,
    grouping: Grouping | None,
    periods: Sequence[Column],
) -> list[TimeAxis]:
    """Return the candidate axes, whether or not the target depends on them. Dates take precedence.

    `periods` are columns of time steps that are known to hold a group of rows each.
    """
    columns = [
        column
        for column in columns
        if column.distinct_count > 1
        and column.missing_fraction <= MAX_UNDATED_FRACTION
        and not column_names.ATTRIBUTE_DATE.search(normalize_name(column.name))
    ]
    date_axes = [axis for axis in _iter_date_axes(columns) if axis.step_count >= MIN_TIME_STEPS]
    date_axes = [axis for axis in date_axes[:MAX_AXES] if not _is_birth_date(axis, target)]
    if date_axes:
        return date_axes
    numeric_axes = [axis for axis in _iter_numeric_axes(columns) if _is_time_index(axis, grouping)]
    if grouping is None:
        numeric_axes += [
            TimeAxis((str(column.name),), column.numbers, is_date=False)
            for column in periods
            if column.numbers is not None and column.distinct_count >= MIN_NUMERIC_STEPS
        ]
    return numeric_axes[:1]


def select_time_axis(axes: Sequence[TimeAxis]) -> TimeAxis:
    """Return the most plausible axis. Equally plausible ones must order the rows similarly."""

    def get_priority(axis: TimeAxis) -> tuple[bool, bool]:
        return axis.is_sorted, axis.has_generic_name

    best = max(axes, key=get_priority)
    for other in axes:
        correlation = np.corrcoef(best.steps, other.steps)[0, 1]
        if get_priority(other) == get_priority(best) and correlation < 0.8:
            raise InputError(
                f"The rows can be put in time order by {best.description} or by "
                f"{other.description}. The target depends on both, and they disagree on which "
                "rows are the past. Set time to the column that says when a row became known, or "
                "turn it off if neither does."
            )
    return best


def has_time_effect(axis: TimeAxis, target: StandardizedTarget, groups: Array | None) -> bool:
    """Return whether the rows are dependent along `axis`, beyond belonging to one group."""
    if groups is None:
        return is_time_dependent(target.signals, axis.steps)
    deviations = target.signals - compute_group_means(target.signals, groups)[groups]
    # A target that is constant within a group would be known from that group's past.
    if deviations[:, : target.scores.shape[1]].var(axis=0).max() < 1e-3:
        return False
    if are_groups_short_lived(groups, axis):
        first_steps = pd.Series(axis.steps).groupby(groups).min().to_numpy()
        _, group_steps = np.unique(first_steps, return_inverse=True)
        if group_steps.max() < MIN_TIME_STEPS:
            return False
        return is_time_dependent(compute_group_means(target.scores, groups), group_steps)
    if is_time_dependent(deviations, axis.steps):
        return True
    if not axis.is_shared_by(groups):
        return False
    return are_pairs_correlated(deviations, *list_lagged_pairs(axis.steps, groups))


def are_groups_short_lived(groups: Array, axis: TimeAxis) -> bool:
    """Return whether later rows belong to new groups, such as storms, and not to the same ones."""
    steps = pd.Series(axis.steps).groupby(groups)
    durations = (steps.transform("max") - steps.transform("min")).to_numpy()
    return bool(np.median(durations) < 0.1 * axis.step_count)


def has_unparsed_dates(column: Column) -> bool:
    if column.values.dtype.kind != "O":
        return False
    text = column.values.iloc[:MAX_SAMPLED_CELLS].dropna().astype("str")
    return is_date_like(text) and column.numbers is None


def is_time_step(column: Column) -> bool:
    """Return whether `column` numbers periods, so that its groups are consecutive in time."""
    name = normalize_name(column.name)
    has_time_name = column_names.CALENDAR.search(name) or column_names.COUNTER.fullmatch(name)
    return bool(has_time_name) and column.numbers is not None


def _iter_date_axes(columns: Sequence[Column]) -> Iterator[TimeAxis]:
    for column in columns:
        days = _decode_numeric_dates(column) if column.days is None else column.days
        if days is not None:
            yield TimeAxis((str(column.name),), days, is_date=True)


def _decode_numeric_dates(column: Column) -> Array | None:
    """Return days since 1970 for a spreadsheet's serials, Unix times, 20240131 or 202401."""
    name = normalize_name(column.name)
    if not column_names.EVENT_DATE.search(name) or column.numbers is None:
        return None
    low, high = np.nanmin(column.numbers), np.nanmax(column.numbers)
    if column_names.DATE_WORD.search(name) and low > MIN_SERIAL and high < MAX_SERIAL:
        return column.numbers - SERIAL_OF_1970
    for ticks_per_second in (1, 1e3, 1e6, 1e9):
        if 3e8 * ticks_per_second < low and high < 4e9 * ticks_per_second:
            return column.numbers / ticks_per_second / 86400
    for year_factor, date_format in ((1e4, "%Y%m%d"), (1e2, "%Y%m")):
        if column.has_integer_numbers and 1800 * year_factor < low and high < 2200 * year_factor:
            text = pd.Series(column.numbers).astype("Int64").astype(str)
            timestamps = pd.to_datetime(text, format=date_format, errors="coerce")
            dates = Column.from_series(column.name, timestamps)
            return dates.days if dates.missing_fraction == column.missing_fraction else None
    return None


def _is_birth_date(axis: TimeAxis, target: StandardizedTarget) -> bool:
    """Return whether unsorted, irregular dates span decades and affect the target only smoothly."""
    if axis.has_generic_name or axis.is_sorted or axis.is_regular:
        return False
    if np.ptp(axis.times) < MIN_BIRTH_DATE_RANGE:
        return False
    residuals = remove_trend(target.scores, axis.steps, degree=5)
    return not are_pairs_correlated(residuals, *list_lagged_pairs(axis.steps, None))


def _iter_numeric_axes(columns: Sequence[Column]) -> Iterator[TimeAxis]:
    """Yield a date that is split over columns; then each column of time steps or unique years."""
    if axis := _combine_date_parts(columns):
        yield axis
    for column in columns:
        if column.numbers is None:
            continue
        has_unique_years = (
            column.distinct_count == len(column.codes)
            and not column_names.IDENTIFIER.fullmatch(normalize_name(column.name))
            and column.has_integer_numbers
            and _are_years(column.numbers)
        )
        if has_unique_years or is_time_step(column):
            yield TimeAxis((str(column.name),), column.numbers, is_date=False)


def _combine_date_parts(columns: Sequence[Column]) -> TimeAxis | None:
    """Return the sum, in days, of two or more columns such as a year and a month."""
    names = [normalize_name(column.name) for column in columns]
    parts: dict[str, tuple[str, Array]] = {}
    for unit, (pattern, days_per_unit) in column_names.DATE_PARTS.items():
        for column, name in zip(columns, names, strict=True):
            numbers = _parse_date_part(column) if pattern.fullmatch(name) else None
            if numbers is not None:
                parts[unit] = str(column.name), numbers * days_per_unit
    redundant_units = {"quarter", "week"} if "month" in parts else set()
    if "day" in parts and np.mean(parts["day"][1] > 31) > 0.1:  # a day of the year, or a counter
        redundant_units = {"quarter", "month", "week"}
    used_parts = [part for unit, part in parts.items() if unit not in redundant_units]
    if len(used_parts) < 2:
        return None
    part_names, days = zip(*used_parts, strict=True)
    return TimeAxis(part_names, np.sum(days, axis=0), is_date=False)


def _parse_date_part(column: Column) -> Array | None:
    if column.numbers is not None:
        return column.numbers
    months = parse_month_names(column.values)
    return months.to_numpy(float) if months.notna().all() else None


def _is_time_index(axis: TimeAxis, grouping: Grouping | None) -> bool:
    """Return whether the table is laid out along `axis`. A year or day is often only a feature."""
    if axis.step_count < MIN_NUMERIC_STEPS:
        return False
    name = normalize_name(axis.column_names[0])
    is_composite = len(axis.column_names) > 1
    is_year = not is_composite and (_are_years(axis.values) or name in ("year", "yr"))
    is_calendar = is_year or is_composite or column_names.CALENDAR.search(name) is not None
    is_long = axis.step_count >= 2 * MIN_NUMERIC_STEPS
    if grouping is not None:
        # Many groups with few observations are a sample of groups; few with many are series.
        has_few_groups = is_calendar and axis.step_count > grouping.column.distinct_count
        group_name = normalize_name(grouping.column.name)
        has_shared_calendar = (
            is_long
            and not is_year
            and is_name_among(group_name, column_names.SHARED_CALENDAR_WORDS)
        )
        return (has_few_groups or has_shared_calendar) and axis.is_shared_by(grouping.codes)
    if axis.is_sorted and (is_calendar or (is_long and axis.is_regular)):
        return True
    # In a panel every period has the same number of rows, and in a sample it does not.
    row_counts = np.bincount(axis.steps)
    is_panel = is_composite and bool(row_counts.var() < 0.02 * row_counts.mean() ** 2)
    return axis.is_regular and (is_panel or axis.step_count >= 0.95 * len(axis.steps))


def _are_years(values: Array) -> bool:
    return bool(np.nanmin(values) > 1500 and np.nanmax(values) < 2200)
