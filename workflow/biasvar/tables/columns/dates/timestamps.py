"""Splitting timestamps into a calendar date and a time of day in UTC.

A column has far fewer distinct dates than timestamps, so the slow general parser gets only the
dates. It never sees a time zone: it would invert `GMT+5:30` and consult the machine's own zone.
"""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from biasvar.arrays import Array

CJK_AM, CJK_PM = "午前|上午|오전", "午後|下午|오후"
TIMESTAMP = (
    rf"^(?P<before>.*?\D)??(?:(?P<meridiem>{CJK_AM}|{CJK_PM}) ?)?"
    r"(?P<hour>\d\d?)[:h時时](?P<minute>[0-5]\d)(?:[:分](?P<second>[0-5]\d|60)秒?|分)?"
    r"(?P<fraction>[.,]\d+|:\d{3})?(?P<after>[^\d:].*)?$"
)
# Rewrites for a time of day that has no colon: 180000, 18.00.00, 18-00-00, 18.00, and 6 PM.
DATE_PREFIX = r"^(\D*\d+\D+(?:\d+\D+)?\d+,?[ T_-]+\d\d?)"
COLON_REWRITES = (
    (r"^([12]\d{7})[ _-](\d\d)(\d\d)(\d\d)$", r"\1 \2:\3:\4"),
    (DATE_PREFIX + r"[.-](\d\d)[.-](\d\d)\b", r"\1:\2:\3"),
    (DATE_PREFIX + r"\.(\d\d)\b", r"\1:\2"),
    (r"(?i)^([^:]*\s\d\d?) ?([ap]\.?m\b)", r"\1:00 \2"),
)
COMPACT_DATE = r"^([12]\d{3})(\d\d)(\d\d)T?$"
SUFFIX = re.compile(
    rf" *(?:(?P<am>(?i:a\.? ?m\b\.?)|{CJK_AM})|(?P<pm>(?i:p\.? ?m\b\.?)|{CJK_PM}))?"
    r" *(?P<zone>(?!SAT|OCT|SEPT)(?:(?i:z|utc|gmt)|UT|MSK|[A-Z]{2,4}T)(?![A-Za-z]))?"
    r" *(?:(?P<sign>[-+−])(?P<hours>0?\d|1[0-4])(?::?(?P<minutes>[0-5]\d))?(?!\d)"
    r"(?: (?:UTC|MSK|[A-Z]{2,4}T)$| ?\(.*\)| ?\[.*\])?)?(?P<remainder>.*)",
    re.DOTALL,
)
# Hours east of UTC. Any other abbreviation is ignored, like the absence of a zone.
ZONE_OFFSETS = {
    **{"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
    **{"AKST": -9, "AKDT": -8, "HST": -10, "AST": -4, "ADT": -3, "NST": -3.5, "NDT": -2.5},
    **{"WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "SAST": 2},
    **{"IST": 5.5, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AWST": 8, "ACST": 9.5, "ACDT": 10.5},
    **{"AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
}


def split_timestamps(text: pd.Series) -> tuple[pd.Series, Array]:
    """Return each cell's text without its time of day, and that time in microseconds.

    The time is 0 for a cell that has none, and NaN if it is invalid.
    """
    if not text.str.isascii().all():
        text = text.str.normalize("NFKC")
    has_colon = text.str.contains(":", regex=False)
    if not has_colon.all():
        rewritten = text[~has_colon]
        for pattern, replacement in COLON_REWRITES:
            rewritten = rewritten.str.replace(pattern, replacement, regex=True)
        text = text.where(has_colon, rewritten)
    matches = pc.extract_regex(pa.array(text.array), TIMESTAMP)
    has_time = np.asarray(matches.is_valid())
    microseconds = np.zeros(len(text))
    if not has_time.any():
        return text, microseconds
    parts = pa.table(matches.drop_null()).to_pandas()

    codes, distinct_suffixes = pd.factorize(parts["meridiem"] + parts["after"])
    suffixes = pd.DataFrame(map(_parse_suffix, distinct_suffixes)).take(codes)
    suffixes = suffixes.reset_index(drop=True)
    hours = _to_float(parts["hour"])
    is_valid = (hours <= 24) & ~(suffixes["is_am"] & (hours > 12))
    hours = hours.mask(suffixes["is_am"] | suffixes["is_pm"], hours % 12 + 12 * suffixes["is_pm"])
    minutes = 60 * (hours - suffixes["offset"]) + _to_float(parts["minute"])
    seconds = 60 * minutes + _to_float(parts["second"])
    fraction = _to_float(parts["fraction"].str.slice(1, 7).str.pad(6, "right", "0"))
    microseconds[has_time] = (seconds.round() * 1e6 + fraction).where(is_valid)

    dates = (parts["before"] + " " + suffixes["remainder"]).set_axis(text.index[has_time])
    # Eight digits are a date only beside a time of day.
    dates = dates.str.strip(" ,:_-@|·").str.replace(COMPACT_DATE, r"\1-\2-\3", regex=True)
    return text.where(~has_time, dates), microseconds


def _parse_suffix(text: str) -> dict[str, object]:
    """Parse what follows a time of day: AM or PM, a zone, and any remainder of the date."""
    match = SUFFIX.fullmatch(text)
    assert match is not None
    offset = ZONE_OFFSETS.get(match["zone"], 0)
    if match["sign"]:
        offset = int(match["hours"]) + int(match["minutes"] or 0) / 60
        if match["sign"] != "+":
            offset = -offset
    return {
        "is_am": match["am"] is not None,
        "is_pm": match["pm"] is not None,
        "offset": offset,
        "remainder": match["remainder"],
    }


def _to_float(digits: pd.Series) -> pd.Series:
    """Parse strings of digits, with 0 for an empty one."""
    return pd.Series(np.asarray(pa.array(("0" + digits).array).cast(pa.float64())), digits.index)
