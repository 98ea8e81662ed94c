"""Recognizing a column that looks like dates, whether or not it can be parsed."""

import re

import pandas as pd

from biasvar.tables.columns.dates.calendar_dates import VOCABULARY
from biasvar.tables.columns.dates.periods import YEAR_AND_WEEK

SAMPLE_SIZE = 200
MAX_DATE_LENGTH = 80
# Month names, weekday names and a few connecting words.
MAX_VOCABULARY_SIZE = 30
YEAR, MONTH, DAY = r"(?:1[89]|2[01])\d\d", r"(?:0?[1-9]|1[0-2])", r"(?:0?[1-9]|[12]\d|3[01])"
# Includes the combining marks of scripts such as Devanagari and Thai, which \w lacks.
LETTER = r"(?:[^\W\d_]|[\u0300-\u036f\u0900-\u0e4e])"
WORD = re.compile(f"{LETTER}+")
# Two numbers, or a number beside a word.
MINIMAL_DATE = re.compile(rf"\d\D+\d|{LETTER}{{3}}\W*\d|\d\W*{LETTER}{{2}}")
NUMERIC_DATE = re.compile(
    rf"(?<![\d.])(?:{YEAR}([-/.:_]){MONTH}\1{DAY}|{DAY}([-/._]){DAY}\2{YEAR}"
    rf"|{DAY}/{DAY}/\d\d|{DAY}/{DAY} \d\d?:\d\d|{MONTH} ?[月월] ?{DAY} ?[日일])(?!\d)"
)
DAY_WORD_YEAR = re.compile(
    rf"\D*(?:{DAY}\W*{LETTER}{{3}}\D*{YEAR}|{DAY}\W*{LETTER}{{1,2}} {LETTER}{{3}}\D*{YEAR}"
    rf"|{YEAR}\W+{LETTER}{{3}}\D*{DAY}|{DAY}([-/ ]){LETTER}{{3,5}}\.?\1\d\d)(?:\D.*)?"
)
WORD_DAY_YEAR = re.compile(rf"\D*{LETTER}{{3}}\.? {DAY},? {YEAR}(?:\D.*)?")
WORD_AND_YEAR = re.compile(
    rf"{LETTER}{{3,}}\W+(?:{LETTER}{{2}} )?(?:{YEAR}|\d\d)|{YEAR}\W+{LETTER}{{3,}}\.?"
)
SHORT_QUARTER = re.compile(r"(?i)q[1-4][-/ ]?(?:'|fy)?\d\d|[1-4]q\d\d|fy\d\d(?:\d\d)?[- ]?q[1-4]")
# A month beside a day or a two-digit year, in either order.
MONTH_AND_NUMBER = re.compile(r"(?:0[1-9]|1[0-2])/\d\d|\d\d/(?:0[1-9]|1[0-2])")
WORD_AND_DAY = re.compile(
    rf"(?:[A-Za-z]+,? )?(?:[A-Za-z]+\W+{DAY}|{DAY}(?:st|nd|rd|th)?\W+[A-Za-z]+)"
    r"(?:,? \d\d?:\d\d.*)?"
)


def sample_cells(text: pd.Series, count: int) -> list[str]:
    """Return the first few cells, and about `count` evenly spaced ones."""
    cells = text.array
    return cells[:3].tolist() + cells[3 :: 1 + len(cells) // count].tolist()


def is_date_like(text: pd.Series) -> bool:
    """Return whether most of the non-missing cells `text` look like dates.

    That includes dates that cannot be parsed: those with month names in another language, without
    a year, or with unknown words beside them.
    """
    if not any(MINIMAL_DATE.search(str(cell)) for cell in sample_cells(text, 5)):
        return False
    distinct_cells = text.array.unique()
    cells = [str(cell) for cell in distinct_cells[: 5 * SAMPLE_SIZE].tolist()]
    cells = cells[:SAMPLE_SIZE] + cells[SAMPLE_SIZE::5]
    short_cells = [cell for cell in cells if len(cell) <= MAX_DATE_LENGTH]
    vocabulary: set[str] = set()
    for cell in short_cells:
        vocabulary.update(WORD.findall(cell.casefold()))
        if len(vocabulary) > MAX_VOCABULARY_SIZE:
            return False
    # A word beside a year may be a brand or a season, unless there are as many words as months.
    has_twelve_names = sum(len(word) >= 3 for word in vocabulary) == 12
    patterns = [DAY_WORD_YEAR, SHORT_QUARTER]
    if len(cells) >= 12 and any(cell.startswith("0") for cell in cells):
        patterns.append(MONTH_AND_NUMBER)
    # A year has one season such as 2010-11 and a few terms such as 2024-1, but many weeks.
    if len(cells) > 4 * len({cell[:4] for cell in cells}):
        patterns.append(re.compile(YEAR_AND_WEEK))
    if len(vocabulary) > 1:
        patterns.append(WORD_DAY_YEAR)
    if has_twelve_names:
        patterns.append(WORD_AND_YEAR)
    return sum(_has_date_pattern(cell, patterns) for cell in short_cells) > len(cells) / 2


def _has_date_pattern(cell: str, patterns: list[re.Pattern[str]]) -> bool:
    if NUMERIC_DATE.search(cell) or any(pattern.fullmatch(cell) for pattern in patterns):
        return True
    if WORD_AND_DAY.fullmatch(cell) or WORD_AND_YEAR.fullmatch(cell):
        return any(map(VOCABULARY.month, WORD.findall(cell)))
    return False
