"""Parsing calendar dates, without their time of day, by dateutil's general parser.

By default, dateutil accepts codes such as `1-2`, and guesses the field order and the century cell
by cell. So it gets only cells that have a year and a month, with the year in four digits and the
fields in the order that the caller chose for the whole column.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd
from dateutil import parser

from biasvar.arrays import Array
from biasvar.tables.columns.dates.centuries import expand_year

VOCABULARY = parser.parserinfo()
# Supplies the day of a date such as Jan 2024. dateutil would take it from today's date.
DEFAULT_DATE = datetime(1, 1, 1)
TOKEN = re.compile(r"[0-9]+|[^\W0-9_]+")
CJK_DATE = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월](?: ?(\d\d?) ?[日일号])?(?: ?\(\w\))?")
# A date without a month name needs regular separators, unlike a list, a range or a size.
NUMERIC_DATE = re.compile(
    r"[^\d+]*(?:\d\d?([-/.])\d\d?\1\d\d|\d{4}[-/._ ] ?\d\d?[-/._ ] ?\d\d?"
    r"|\d\d?[-/._ ] ?\d\d?[-/._ ] ?\d{4})[^\d+]*"
    r"|(?:1[89]|2[01])\d\d[-/]\d\d?|\d\d?[-/.](?:1[89]|2[01])\d\d"
)


@dataclass(frozen=True, slots=True)
class DateFields:
    """The numbers and the words of a cell that has enough of them for a date."""

    numbers: list[str]
    words: list[str]
    has_month_name: bool
    has_short_year: bool

    def find_year_index(self, order: str) -> int:
        """Return the index of the year in `numbers`, under the field order `order`."""
        if not self.has_short_year:
            return 0 if len(self.numbers[0]) == 4 else len(self.numbers) - 1
        return 0 if order == "year-first" else len(self.numbers) - 1

    def format_year_first(self, order: str, last_year: int) -> str:
        """Return the date with its year first and in four digits, or "" if it has no year."""
        numbers = self.numbers.copy()
        year_index = self.find_year_index(order)
        year = numbers.pop(year_index)
        if len(year) == 2:
            year = str(expand_year(int(year), last_year))
        if len(year) != 4 or any(len(number) > 2 for number in numbers):
            return ""
        if year_index > 0 and order == "year-first" and len(numbers) == 2:
            return ""
        if year_index > 0 and order == "day-first":
            numbers.reverse()
        if self.has_month_name:
            return " ".join([year, *self.words, *numbers])
        return "-".join([year, *numbers, "1"][:3])


def split_fields(text: str) -> DateFields | None:
    """Return the fields of a calendar date, or None if `text` cannot be one."""
    if match := CJK_DATE.fullmatch(text):
        text = "-".join(filter(None, match.groups()))
    tokens = TOKEN.findall(text)
    numbers = [token for token in tokens if token[0] in "0123456789"]
    words = [token for token in tokens if token[0] not in "0123456789"]
    # "of" would make dateutil take the following day for a year.
    words = [word for word in words if not VOCABULARY.jump(word)]
    month_names = [word for word in words if VOCABULARY.month(word)]
    # dateutil's list of weekdays lacks Tues, Thur and Thurs.
    words = [word for word in words if not re.fullmatch("(?i)tues|thurs?", word)]
    words = [word for word in words if VOCABULARY.weekday(word) is None]
    if words != month_names or len(month_names) > 1:
        return None
    if month_names:
        is_month_and_code = len(numbers) == 1 and not re.fullmatch(
            r"(?:1[5-9]|2[01])?\d\d", numbers[0]
        )
        if not 1 <= len(numbers) <= 2 or is_month_and_code:
            return None
    elif not NUMERIC_DATE.fullmatch(text):
        return None
    has_short_year = all(len(number) <= 2 for number in numbers)
    return DateFields(numbers, words, bool(month_names), has_short_year)


def collect_short_years(dates: Sequence[DateFields | None], order: str) -> set[int]:
    """Return the two-digit years of `dates`, under the field order `order`."""
    return {
        int(date.numbers[date.find_year_index(order)])
        for date in dates
        if date is not None and date.has_short_year
    }


def parse_dates(texts: Sequence[str]) -> Array:
    """Return days since 1970 for the results of `format_year_first`, NaN where invalid."""
    codes, distinct_text = pd.factorize(pd.Series(texts, dtype="str"))
    dates = pd.to_datetime(distinct_text, format="%Y-%m-%d", errors="coerce").to_numpy(
        "datetime64[D]"
    )
    for index in np.flatnonzero(distinct_text.str.contains(" ", regex=False)):
        try:
            dates[index] = parser.parse(distinct_text[index], default=DEFAULT_DATE).date()
        except parser.ParserError:
            continue
    return ((dates - np.datetime64("1970-01-01")) / np.timedelta64(1, "D"))[codes]
