"""Reading a column of dates as days since 1970, with one field order and one century window."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from biasvar.arrays import Array
from biasvar.tables.columns.dates.calendar_dates import (
    VOCABULARY,
    DateFields,
    collect_short_years,
    parse_dates,
    split_fields,
)
from biasvar.tables.columns.dates.centuries import choose_last_year
from biasvar.tables.columns.dates.patterns import sample_cells
from biasvar.tables.columns.dates.periods import YEAR_AND_WEEK, are_numbered_weeks, parse_period
from biasvar.tables.columns.dates.timestamps import split_timestamps
from biasvar.tables.columns.formats import ColumnFormat
from biasvar.tables.messages import AmbiguousValueError, describe_cell, format_option

EPOCH = pd.Timestamp("1970-01-01", tz="UTC").as_unit("s")
MICROSECONDS_PER_DAY = 86_400e6
SAMPLE_SIZE = 15
ISO_TIMESTAMP = r"\d{4}-\d\d-\d\d(?:[T ]\d\d|$)|[12]\d{7}[T ]\d{4}(?:\d\d)?(?:\D|$)"
SHORT_ISO = r"\d\d-\d\d-\d\d(?:\D|$)"
# Every date has three numbers, a month name beside a number, or a year beside a month.
DATE_HINT = re.compile(
    r"\d[-/._ ] ?\d\d?[-/._ ] ?\d|\d{8}[T _-]\d|^\d{4}[-/]\d\d?$|^\d\d?[-/.](?:1[89]|2[01])\d\d$"
    r"|\d ?[年년]|(?<![a-z])(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]{0,6}\W{0,3}\d"
    r"|\d\W{0,3}(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)",
    re.IGNORECASE,
)
# Layouts that versions, case numbers and seasons have too. Every cell must then be a valid date.
YEAR_AND_NUMBER = r"\d{4}[-/]\d\d?|\d\d?[-/.]\d{4}"
VERSION_LIKE = r"\d\d?\.\d\d?\.\d\d?"
# Fewer distinct values in a layout that labels have too, as in 1.2.10 or SEPT10, stay labels.
MIN_DISTINCT_DATES = 12


@dataclass(frozen=True)
class _Candidate:
    """A column's days since 1970 under one field order, NaN where a cell does not fit it."""

    order: str
    days: pd.Series
    last_year: int | None


def read_dates(
    name: str,
    text: pd.Series,
    order: str | None,
    remedy: str,
    known_format: ColumnFormat | None = None,
) -> tuple[pd.Series, ColumnFormat] | None:
    """Return days since 1970 and the format of the non-missing cells `text`.

    `order` is the field order that every cell must have, if one is required. `known_format` is the
    format of a column that is known to hold dates, and resolves what the cells leave ambiguous.
    Without it, the result is None unless the cells are mostly dates. `remedy` ends any error.
    """
    is_inferred = known_format is None
    known_format = known_format or {}
    if is_inferred and not _has_date_in_sample(text):
        return None
    if is_inferred:
        has_weeks = are_numbered_weeks(text)
    else:
        has_weeks = known_format.get("numbered_weeks", False)
    date_text = text.str.replace(YEAR_AND_WEEK, r"\1-W\2", regex=True) if has_weeks else text
    candidates, dates = _parse_candidates(name, date_text, order, known_format.get("last_year"))
    if is_inferred and not _are_dates(date_text, candidates, dates):
        return None
    best, is_order_determined = _choose_candidate(name, text, candidates, known_format)
    if best.days.isna().any():
        line = best.days.isna().idxmax()
        if order is not None:
            expected = f"a {order} date"
        elif len(text) == 1:
            expected = "a date"
        elif "month-first" in _list_orders(dates):
            expected = f"a {best.order} date like its other cells"
        else:
            expected = "a date like its other cells"
        raise AmbiguousValueError(
            f"{describe_cell(name, line, text[line])}, which is not {expected}",
            f"Correct the cell, or {remedy}",
        )
    column_format: ColumnFormat = {"date_order": best.order} if is_order_determined else {}
    if best.last_year is not None:
        column_format["last_year"] = best.last_year
    if has_weeks:
        column_format["numbered_weeks"] = True
    return best.days, column_format


def parse_month_names(names: pd.Series) -> pd.Series:
    """Return 1 to 12 for English month names, and NaN for other values."""
    prefixes = names.astype(str).str[:3]
    numbers = {prefix: VOCABULARY.month(prefix) for prefix in prefixes.dropna().unique()}
    return prefixes.map(numbers).astype(float)


def convert_to_epoch_days(timestamps: pd.Series) -> pd.Series:
    return (timestamps.dt.as_unit("us") - EPOCH) / pd.Timedelta(days=1).as_unit("s")


def _has_date_in_sample(text: pd.Series) -> bool:
    """Rule out most columns of other text, at a cost that does not grow with their length."""
    sample = sample_cells(text, SAMPLE_SIZE)
    hint_count = sum(DATE_HINT.search(value[:80]) is not None for value in sample)
    if hint_count <= len(sample) / 4 and np.isnan(parse_period(sample[0])):
        return False
    if len(text) < 100 * SAMPLE_SIZE:
        return True
    candidates, _ = _parse_candidates("", pd.Series(sample, dtype="str"), None, None)
    return any(candidate.days.count() for candidate in candidates)


def _parse_candidates(
    name: str, text: pd.Series, order: str | None, last_year: int | None
) -> tuple[list[_Candidate], list[DateFields | None]]:
    """Return a candidate for each possible order, and the distinct dates that are not ISO."""
    iso_text = text.where(text.str.match(ISO_TIMESTAMP))
    iso_days = convert_to_epoch_days(
        pd.to_datetime(iso_text, format="ISO8601", errors="coerce", utc=True)
    )
    if (is_iso := iso_days.notna()).all():
        return [_Candidate("year-first", iso_days, None)], []
    date_text, microseconds = split_timestamps(text[~is_iso])
    codes, distinct_text = pd.factorize(date_text)
    dates = [split_fields(value) for value in distinct_text.tolist()]
    period_days = np.array([parse_period(value) for value in distinct_text.tolist()])
    candidates = []
    for candidate_order in [order] if order else _list_orders(dates):
        window_end = None
        if short_years := collect_short_years(dates, candidate_order):
            window_end = last_year or choose_last_year(short_years, name)
        year_first_text = [
            "" if date is None else date.format_year_first(candidate_order, window_end or 0)
            for date in dates
        ]
        whole_days = np.fmax(parse_dates(year_first_text), period_days)
        elapsed = whole_days[codes] * MICROSECONDS_PER_DAY + microseconds
        days = iso_days.copy()
        days[~is_iso] = elapsed / MICROSECONDS_PER_DAY
        candidates.append(_Candidate(candidate_order, days, window_end))
    return candidates, dates


def _list_orders(dates: Sequence[DateFields | None]) -> list[str]:
    valid_dates = [date for date in dates if date is not None]
    orders = ["day-first"]
    if any(len(date.numbers) == 3 and len(date.numbers[0]) < 4 for date in valid_dates):
        orders.append("month-first")
    if any(date.has_short_year and len(date.numbers) > 1 for date in valid_dates):
        orders.append("year-first")
    return orders


def _are_dates(
    text: pd.Series, candidates: list[_Candidate], dates: list[DateFields | None]
) -> bool:
    """Return whether the column holds dates, so that any other cell is an error."""
    is_valid = np.any([candidate.days.notna() for candidate in candidates], axis=0)
    if is_valid.mean() <= 0.5:
        return False
    if not dates:
        return True
    if not any(dates) and not text.str.match(ISO_TIMESTAMP).any():
        # Only periods. 2019 Q7 is a car, and 2000 m2 is an area.
        return bool(is_valid.all() and not text.str.fullmatch(r"(?i)\d{4} ?m[23]").all())
    best_days = max((candidate.days for candidate in candidates), key=pd.Series.count)
    if text.str.fullmatch(YEAR_AND_NUMBER).all():
        return _are_numbered_months(text, is_valid)
    if text.str.fullmatch(VERSION_LIKE).all() and not text.str.len().eq(8).all():
        has_day = text.str.match(r"(?:1[3-9]|[23]\d)\.").any()
        return bool(has_day and best_days.notna().all() and text.nunique() >= MIN_DISTINCT_DATES)
    # Many cells with an unknown word, such as Okt and Dez, are not typos.
    unknown = text[~is_valid & text.str.contains(r"\d") & text.str.contains(r"[^\d -@]{3}")]
    if len(unknown) > 0.05 * len(text) and unknown.nunique() > 2:
        return False
    if any(dates) and all(date.has_short_year and len(date.numbers) == 1 for date in dates if date):
        return _are_months_with_years(text, best_days[is_valid])
    return True


def _are_numbered_months(text: pd.Series, is_valid: Array) -> bool:
    """Tell 2024-01 and 01/2024 from seasons (2010-11), terms (2024-1) and decimals (10.2024)."""
    if text[~is_valid].nunique() > 1 or not text.str.len().eq(7).any():
        return False
    if text.str.contains(".", regex=False).any():
        return bool(is_valid.all() and text.str.match(r"0\d").any())
    if not text.str.fullmatch(r"\d{4}.\d\d").all():
        return True
    return bool(((text.str[:4].astype(int) + 1) % 100 != text.str[5:].astype(int)).any())


def _are_months_with_years(text: pd.Series, days: pd.Series) -> bool:
    """Return whether the number in cells such as Jan-24 is a year, and not a day of the month."""
    if text.str.contains(r":|\b\d\b").any():  # a year has two digits, and no time of day
        return False
    dates = pd.DatetimeIndex(pd.to_datetime(days.unique(), unit="D"))
    numbers, months = dates.year.to_numpy() % 100, dates.month.to_numpy()
    is_number_first = text.str.match(r"\d").all()
    if is_number_first and np.ptp(months) == 0:  # a unit, as in 37 dec
        return False
    if numbers.min() == 0 or numbers.max() > 31 or text.str.contains(r"['’]\d\d").all():
        return True
    if is_number_first and np.ptp(numbers) == 0:  # the same day of each month, as in 15-Jan
        return False
    if len(dates) < MIN_DISTINCT_DATES and not text.str.contains("[-/]").all():
        return False
    as_months, as_days = 12 * numbers + months, 31 * months + numbers
    if _is_monotonic(as_months) != _is_monotonic(as_days):
        return _is_monotonic(as_months)
    if np.ptp(numbers) >= 27:
        return False
    # The interpretation that leaves fewer unused months or days between its dates is more likely.
    return bool(np.ptp(as_months) < np.ptp(as_days))


def _choose_candidate(
    name: str, text: pd.Series, candidates: list[_Candidate], known_format: ColumnFormat
) -> tuple[_Candidate, bool]:
    """Return the candidate that fits most cells, and whether another order would have differed."""
    by_order = {candidate.order: candidate for candidate in candidates}
    preferred = by_order.get(known_format.get("date_order", ""))
    if preferred is not None and preferred.days.notna().all():
        return preferred, True
    if len(candidates) == 1:
        return candidates[0], False
    year_first = by_order.pop("year-first", None)
    best, *others = sorted(by_order.values(), key=lambda candidate: -candidate.days.count())
    if "last_year" in known_format and known_format.get("date_order") != "year-first":
        year_first = None
    if year_first is not None and _is_year_first(name, text, year_first.days, best.days):
        return year_first, True
    if not others or best.days.equals(others[0].days):
        return best, False
    if best.days.notna().all() and others[0].days.notna().all():
        line = (best.days != others[0].days).idxmax()
        raise AmbiguousValueError(
            f"{describe_cell(name, line, text[line])}, and no date there shows whether the day "
            "or the month comes first",
            f"Choose {format_option('dates', 'day-first')} or "
            f"{format_option('dates', 'month-first')}",
        )
    return best, True


def _is_year_first(name: str, text: pd.Series, year_first: pd.Series, year_last: pd.Series) -> bool:
    """Decide between 24/01/13 as January 2024 and as January 2013, or raise if it is ambiguous."""
    if year_first.count() < year_last.count() or year_first.isna().any():
        return False
    if year_last.isna().any():  # a few invalid dates are typos
        invalid = text[year_last.isna()]
        return len(invalid) > 0.1 * len(text) and invalid.nunique() > 2
    year_first_days, year_last_days = year_first.unique(), year_last.unique()
    if (
        len(year_first_days) >= 10
        and _is_monotonic(year_first_days)
        and not _is_monotonic(year_last_days)
    ):
        return True
    years = pd.to_datetime(year_last_days, unit="D").year
    spans_a_month = years.nunique() >= 28 and np.ptp(year_first_days) < np.ptp(year_last_days) / 2
    if text.str.match(SHORT_ISO).all() or (spans_a_month and not _is_monotonic(year_last_days)):
        raise AmbiguousValueError(
            f"{describe_cell(name, text.index[0], text.iloc[0])}, where the year could be first "
            "or last",
            "Write it in four digits or, if it is last, choose "
            f"{format_option('dates', 'day-first')}",
        )
    return False


def _is_monotonic(values: Array) -> bool:
    steps = np.diff(values)
    return bool((steps >= 0).all() or (steps <= 0).all())
