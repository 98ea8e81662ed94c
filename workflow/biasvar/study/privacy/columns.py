"""Finding the columns that identify people, from their names, their values and the split."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from biasvar.arrays import Array
from biasvar.datasets.column_names import classify_name, normalize_name
from biasvar.decomposition.segments import MIN_SEGMENT_ROWS
from biasvar.study.privacy.labels import (
    MIN_CLASS_GROUPS,
    are_personal_values,
    are_proper_names,
    is_attribute_column,
    is_category_column,
    is_flag_label,
    is_identifier_column,
    is_person_column,
    is_person_text_column,
)
from biasvar.tables.columns.column import Column

MIN_EXPECTED_DISPERSION = 8


@dataclass(frozen=True, eq=False)
class ScreenedRows:
    """Columns of equal length, with the group and time of each row if those are known."""

    columns: Sequence[Column]
    groups: Array | None = None
    times: Array | None = None


def find_private_columns(rows: ScreenedRows) -> set[str]:
    """Return the columns of people and identifiers, their aliases, and the keys of a panel."""
    columns = [column for column in rows.columns if not is_flag(column)]
    people = [column for column in columns if _has_people(column)]
    identifiers = [column for column in columns if is_identifier_column(column.name)]
    person_codes = [column.codes for column in people if column.distinct_count > 1]
    identifier_codes = [column.codes for column in identifiers if column.distinct_count > 1]
    group_codes = [] if rows.groups is None else [rows.groups]

    def is_private(column: Column) -> bool:
        if column in people or column in identifiers:
            return True
        if any(_is_nested(column, codes) for codes in person_codes):
            return True
        if is_category(column):
            return False
        if any(_is_nested(column, codes) for codes in identifier_codes + group_codes):
            return True
        if rows.times is None or not _is_panel_key(column, rows.times):
            return False
        return not any(_is_shared_attribute(column, codes) for codes in person_codes + group_codes)

    return {str(column.name) for column in columns if is_private(column)}


def list_values(column: Column) -> list[str]:
    """Return the distinct values as text, in the order of `column.counts`."""
    return [str(value).removesuffix(".0") for value in column.distinct_values.tolist()]


def is_flag(column: Column) -> bool:
    return column.distinct_count <= 2 and all(map(is_flag_label, list_values(column)))


def is_unnamed(column: Column) -> bool:
    """True for an array given as `by`. Its name is a default, and says nothing of its values."""
    return column.values.name is None


def is_category(column: Column) -> bool:
    return not is_unnamed(column) and is_category_column(column.name)


def has_proper_names(column: Column) -> bool:
    """A weak sign of people, which capitalized categories also show."""
    if _is_attribute(column) or classify_name(normalize_name(column.name)) == "quantity":
        return False
    return are_proper_names(list_values(column))


def _is_attribute(column: Column) -> bool:
    return not is_unnamed(column) and is_attribute_column(column.name)


def _has_people(column: Column) -> bool:
    if is_person_column(column.name):
        return True
    if is_person_text_column(column.name) and column.numbers is None:
        return True
    return not _is_attribute(column) and are_personal_values(list_values(column))


def _is_nested(column: Column, unit_codes: Array) -> bool:
    """Whether most values that are frequent enough to name a segment belong to a single unit.

    If none is, the repeated values decide, because a test set can have more rows for each value.
    """
    is_known = (column.codes >= 0) & (unit_codes >= 0)
    units = (
        pd.Series(unit_codes[is_known]).groupby(column.codes[is_known]).agg(["size", "min", "max"])
    )
    min_rows = MIN_SEGMENT_ROWS if (units["size"] >= MIN_SEGMENT_ROWS).any() else 2
    frequent = units[units["size"] >= min_rows]
    return bool((frequent["min"] == frequent["max"]).mean() > 0.5)


def _is_shared_attribute(column: Column, unit_codes: Array) -> bool:
    """Whether each unit has one value, which several units share, such as a trial's arm."""
    pairs = pd.DataFrame({"value": column.codes, "unit": unit_codes}).drop_duplicates()
    pairs = pairs[(pairs >= 0).all(axis=1)]
    return pairs["unit"].is_unique and pairs["value"].value_counts().min() >= MIN_CLASS_GROUPS


def _is_panel_key(column: Column, times: Array) -> bool:
    """Whether each value's row count per time varies far less than with the times shuffled."""
    if classify_name(normalize_name(column.name)) == "quantity":
        return False
    is_known = column.codes >= 0
    values, steps = column.codes[is_known], pd.factorize(times[is_known], use_na_sentinel=False)[0]
    counts = _count_rows_per_step(values, steps)
    if counts.index.get_level_values("step").is_unique:  # a function of the time, such as weather
        return False
    shuffled = _count_rows_per_step(values, np.random.default_rng(0).permutation(steps))
    expected = _compute_dispersion(shuffled)
    return _compute_dispersion(counts) <= (expected - MIN_EXPECTED_DISPERSION) / 2


def _count_rows_per_step(values: Array, steps: Array) -> pd.Series:
    return pd.DataFrame({"value": values, "step": steps}).value_counts(sort=False)


def _compute_dispersion(counts: pd.Series) -> float:
    """Return the sum of squared deviations of `counts` from each value's mean count."""
    return float(((counts - counts.groupby("value").transform("mean")) ** 2).sum())
