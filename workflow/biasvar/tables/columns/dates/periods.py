"""Reading half-years, quarters, numbered months and ISO weeks as the dates of their first days."""

import re
from datetime import date, timedelta

import numpy as np
import pandas as pd

YEAR = r"(?P<year>(?:1[89]|2[01])\d\d)"
UNIT = r"(?P<unit>[hqmw]|qtr|quarter|month|week|wk)"
PERIOD_PATTERNS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{YEAR}[-/:_ ]?{UNIT} ?(?P<number>\d\d?)(?:-(?P<weekday>[1-7]))?",
        rf"{UNIT} ?(?P<number>\d\d?),?[-/_ ]{YEAR}",
        rf"(?P<number>[1-4])(?P<unit>q)[-/ ]?{YEAR}",
    )
]
MONTHS_PER_UNIT = {"h": 6, "q": 3, "m": 1}
YEAR_AND_WEEK = r"^((?:1[89]|2[01])\d\d)[-/]([0-4]?\d|5[0-3])$"


def are_numbered_weeks(text: pd.Series) -> bool:
    """Return whether cells such as 2010-37 are weeks: they cover most of a year, up to its end."""
    if not re.match(YEAR_AND_WEEK, text.iloc[0]) or not text.str.match(YEAR_AND_WEEK).all():
        return False
    numbers = {int(value[5:]) for value in text.unique()}
    return max(numbers) >= 52 and len(numbers) > 26


def parse_period(text: str) -> float:
    """Return days since 1970 for a cell such as 2024 Q1 or 2024-W05, and NaN for other text."""
    for pattern in PERIOD_PATTERNS:
        if match := pattern.fullmatch(text):
            break
    else:
        return np.nan
    year, number, unit = int(match["year"]), int(match["number"]), match["unit"][0].lower()
    weekday = match.groupdict().get("weekday")
    if unit == "w":
        if number > 53:
            return np.nan
        start = _find_week_start(year, number) + timedelta(days=int(weekday or 1) - 1)
    else:
        month = 1 + (number - 1) * MONTHS_PER_UNIT[unit]
        if weekday or not 1 <= month <= 12:
            return np.nan
        start = date(year, month, 1)
    return float((start - date(1970, 1, 1)).days)


def _find_week_start(year: int, week: int) -> date:
    """Return the Monday of an ISO week.

    Other calendars have a week 53 in more years, and a week 0. These get the Saturday and the
    Sunday before week 1, so that all weeks stay distinct and in order.
    """
    first_monday = date.fromisocalendar(year, 1, 1)
    if week == 0:
        return first_monday - timedelta(days=1)
    last_saturday = date.fromisocalendar(year + 1, 1, 1) - timedelta(days=2)
    return min(first_monday + timedelta(weeks=week - 1), last_saturday)
