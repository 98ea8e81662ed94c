"""Reading times of day and durations."""

import re

import numpy as np
import pandas as pd

from biasvar.tables.columns.dates.patterns import sample_cells
from biasvar.tables.columns.formats import ColumnFormat
from biasvar.tables.columns.numbers import MAX_LABELS_WITH_DIGITS
from biasvar.tables.messages import AmbiguousValueError, describe_cell

CLOCK = re.compile(
    r"(?P<sign>[-+−]?)(?P<first>[0-9]{1,9}):(?P<second>[0-5]\d)(?::(?P<third>[0-5]\d|60))?"
    r"(?P<fraction>[.,]\d+)?(?:\s?(?P<meridiem>[AaPp])\.? ?[Mm]\.?)?"
)
DOTTED_CLOCK = r"(?:[01]?\d|2[0-4])\.[0-5]\d\.[0-5]\d(?:[.,]\d{3,})?"
BARE_SECONDS = r"[0-5]?\d[.,]\d+"
WITH_DAYS = r"-?\d+ days?,?(?: \+?\d\d?:\d\d(?::\d\d(?:\.\d+)?)?)?"
WITHOUT_DAYS = r"\d\d?:\d\d:\d\d(?:\.\d+)?"

# The layouts say what a cell of two fields, such as 58:31, means.
HOURS_MINUTES, MINUTES_SECONDS = "h:mm", "m:ss"
# The column had only short durations in three fields, so two fields are still ambiguous.
THREE_FIELDS = "h:mm:ss"
# The column had only two fields, with a first one above 24. That is read as hours, but may be
# minutes, so a cell of three fields cannot be put on the same scale.
TWO_FIELDS = "n:nn"
# Times of day have a median above this. Durations that are often under an hour do not.
MIN_MEDIAN_CLOCK_HOURS = 3
# Daytime starts at this hour. Durations in minutes and seconds usually include a shorter one.
MIN_DAYTIME_HOUR = 5


def are_dotted_times(text: pd.Series) -> bool:
    """Return whether cells such as 18.00.00 are times of day, and not dates or versions."""
    if not _is_full_match(text, DOTTED_CLOCK):
        return False
    fields = pd.Series(text.unique()).str.split(r"[.,]", expand=True, regex=True)
    first, second, third = (fields[index].astype(int) for index in range(3))
    is_date = (np.minimum(first, second) >= 1) & (np.minimum(first, second) <= 12) & (second <= 31)
    return bool(is_date.mean() < 0.9 or third.eq(0).all() or fields.shape[1] > 3)


def read_hours(
    name: str, text: pd.Series, remedy: str, known_format: ColumnFormat | None = None
) -> tuple[pd.Series, ColumnFormat] | None:
    """Return the hours and the format of non-missing times of day or durations.

    `known_format` is the format of a column that is known to hold times. Without it, the result
    is None unless the cells are times.
    """
    if known_format is not None or are_dotted_times(text):
        is_dotted = text.str.fullmatch(DOTTED_CLOCK)
        text = text.mask(is_dotted, text.str.replace(".", ":", n=2, regex=False))
    else:
        with_colon = text[text.str.contains(":", regex=False)]
        if not any(map(CLOCK.fullmatch, sample_cells(with_colon, 20))):
            return None
    layout = (known_format or {}).get("time_layout")
    # Results such as 59.80 beside 1:02.35 omit their zero minutes.
    if layout == MINUTES_SECONDS or text.str.fullmatch(r"\d+:\d\d[.,]\d+").any():
        padded = ("0" + text).str.replace(r"^0?(\d\d[.,])", r"0:\1", regex=True)
        text = text.mask(text.str.fullmatch(BARE_SECONDS), padded)
    codes, distinct = pd.factorize(text)
    parts = pd.Series(distinct).str.extract(f"^{CLOCK.pattern}$")
    is_invalid = parts["first"].isna().to_numpy()
    if is_invalid.any():
        # A few time slots beside a word, such as "closed", are labels.
        are_labels = (~is_invalid).sum() <= MAX_LABELS_WITH_DIGITS or is_invalid.mean() >= 0.5
        if known_format is None and are_labels:
            return None
        line = text.index[is_invalid[codes].argmax()]
        raise AmbiguousValueError(
            f"{describe_cell(name, line, text[line])}, which is not a time such as 13:30 or "
            "1:08:51",
            f"Correct the cell, or {remedy}",
        )

    first, second = parts["first"].astype(float), parts["second"].astype(float)
    third = parts["third"].astype(float).fillna(0)
    fraction = parts["fraction"].str.replace(",", ".").astype(float).fillna(0)
    has_meridiem, is_pm = parts["meridiem"].notna(), parts["meridiem"].isin(["p", "P"])
    hours = first.mask(has_meridiem, first % 12 + 12 * is_pm) + second / 60
    hours += (third + fraction) / 3600
    has_two_fields = parts["third"].isna()
    has_seconds = has_two_fields & parts["fraction"].notna()
    is_ambiguous = has_two_fields & ~has_seconds & ~has_meridiem
    if layout in (None, THREE_FIELDS):
        if has_seconds.any():
            layout = MINUTES_SECONDS
        elif has_meridiem.any():
            layout = HOURS_MINUTES
        else:
            layout = _choose_layout(hours[is_ambiguous], hours[~has_two_fields], layout)
    if layout is None or (layout == TWO_FIELDS and not is_ambiguous.all()):
        is_reported = is_ambiguous if layout is None else ~is_ambiguous
        line = text.index[is_reported.to_numpy()[codes].argmax()]
        raise AmbiguousValueError(
            f"{describe_cell(name, line, text[line])}, and the column does not show whether a "
            "time of two fields is hours and minutes, or minutes and seconds",
            f"Write every time in three fields, as in 0:58:31, or {remedy}",
        )
    is_minutes_seconds = has_seconds | (is_ambiguous & (layout == MINUTES_SECONDS))
    hours = hours.mask(is_minutes_seconds, first / 60 + (second + fraction) / 3600)
    hours = hours.mask(parts["sign"].isin(["-", "−"]), -hours)
    return pd.Series(hours.to_numpy()[codes], text.index), {"time_layout": layout}


def read_seconds(text: pd.Series, required: bool = False) -> pd.Series | None:
    """Return seconds for durations as pandas and Python print them, or None for other cells.

    Python omits "0 days", so a column that is `required` to hold durations may have no days.
    Unless it is `required`, a column of cells such as "12 days" holds numbers with a unit.
    """
    if not _is_full_match(text, f"{WITH_DAYS}|{WITHOUT_DAYS}"):
        return None
    has_days = text.str.contains("day", regex=False).any()
    if not required and (not has_days or text.str.endswith("days").all()):
        return None
    seconds = pd.to_timedelta(text, errors="coerce").dt.total_seconds()
    return seconds if seconds.notna().all() else None


def _choose_layout(
    two_field: pd.Series, three_field: pd.Series, known_layout: str | None
) -> str | None:
    """Return the layout that puts both on one scale, or None if neither clearly does.

    `two_field` and `three_field` are in hours, with two fields read as hours and minutes.
    """
    if two_field.empty:
        is_clock = three_field.median() >= MIN_MEDIAN_CLOCK_HOURS and three_field.max() <= 24
        return HOURS_MINUTES if is_clock and known_layout is None else THREE_FIELDS
    if three_field.empty:
        if known_layout == THREE_FIELDS:
            return MINUTES_SECONDS if two_field.max() > 24 else None
        return TWO_FIELDS if 24 < two_field.max() < 60 else HOURS_MINUTES
    if two_field.max() > max(24, 2 * three_field.max()):
        return MINUTES_SECONDS
    is_same_scale = _are_medians_close(two_field, three_field)
    # In these cases, two fields are not simply three fields with the zero hours omitted.
    if three_field.min() < 1 or two_field.max() >= 60:
        if is_same_scale or three_field.median() >= MIN_MEDIAN_CLOCK_HOURS:
            return HOURS_MINUTES
        return MINUTES_SECONDS if _are_medians_close(two_field / 60, three_field) else None
    if two_field.max() > 24:
        return None if is_same_scale else MINUTES_SECONDS
    is_daytime = (
        min(two_field.min(), three_field.min()) >= MIN_DAYTIME_HOUR and three_field.max() <= 24
    )
    return HOURS_MINUTES if is_same_scale and is_daytime else None


def _are_medians_close(first: pd.Series, second: pd.Series) -> bool:
    return bool(second.median() / 2 <= first.median() <= second.median() * 2)


def _is_full_match(text: pd.Series, pattern: str) -> bool:
    """Return whether every cell matches. The first cell alone rejects most columns."""
    return bool(re.fullmatch(pattern, text.iloc[0]) and text.str.fullmatch(pattern).all())
