"""`ColumnFormat`, which every parser returns and the notes store."""

from typing import TypedDict


class ColumnFormat(TypedDict, total=False):
    """The conventions that a column follows, where a single cell would be ambiguous.

    A key is present only if the column's cells determined it. The dict is stored as JSON.
    """

    decimal: str  # "." or ","
    unit: str  # such as "kg", "$" or "%", and "" for numbers without a unit
    date_order: str  # "day-first", "month-first" or "year-first"
    last_year: int  # two-digit years lie in the 100 years that end with this one
    numbered_weeks: bool  # a cell such as 2024-05 is a week, and not a month
    time_layout: str  # one of the layouts in durations.py
    verbatim: bool  # labels were declared as categories, so their spellings are not merged
