"""Choosing the century of two-digit years, reproducibly: today's date is never used."""

import re

from biasvar.tables.names import normalize_words

BIRTH_NAME = re.compile(r"birth|\b(?:dob|born)\b")
EXPIRY_NAME = re.compile(r"expir|matur|deadline|\b(?:exp|due|until)\b")
REFERENCE_YEAR = 2027
# Each pair holds the latest year in which a range of years may start, and in which it may end.
BIRTH_LIMITS = (REFERENCE_YEAR, REFERENCE_YEAR)
EXPIRY_LIMITS = (2068, 2079)
DEFAULT_LIMITS = (2040, 2068)
# Births are never in the future, so a gap this long may always separate the newest and oldest.
MIN_BIRTH_GAP = 10


def expand_year(short_year: int, last_year: int) -> int:
    """Return the latest year up to `last_year` that ends in the two digits `short_year`."""
    return last_year - (last_year - short_year) % 100


def choose_last_year(short_years: set[int], column_name: str) -> int:
    """Return the last year of the 100-year window for a column's two-digit years.

    The years form one range, which ends before a long gap in the cycle 00 to 99 and lies in the
    latest century that the limits allow. The window is centered on the range, which leaves room for
    earlier and later dates in a test set or at prediction.
    """
    name = normalize_words(column_name)
    is_birth = BIRTH_NAME.search(name) is not None
    if is_birth:
        max_start, max_end = BIRTH_LIMITS
    elif EXPIRY_NAME.search(name):
        max_start, max_end = EXPIRY_LIMITS
    else:
        max_start, max_end = DEFAULT_LIMITS
    years = sorted(short_years)
    next_years = [*years[1:], years[0] + 100]
    gaps = [next_year - year for year, next_year in zip(years, next_years, strict=True)]
    min_gap = min(max(gaps) / 2, MIN_BIRTH_GAP) if is_birth else max(gaps) / 2
    gap_by_end = {
        expand_year(year, min(max_end, max_start + 100 - gap)): gap
        for year, gap in zip(years, gaps, strict=True)
        if gap >= min_gap
    }
    end = min(gap_by_end, key=_compute_distance)
    last_year = end + gap_by_end[end] // 2
    return min(last_year, max_end) if is_birth else last_year


def _compute_distance(year: int) -> int:
    """Return the years from `REFERENCE_YEAR`. Future ones count double, since they are rarer."""
    return max(REFERENCE_YEAR - year, 2 * (year - REFERENCE_YEAR))
