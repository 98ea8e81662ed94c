"""The valid values of the reading options."""

from typing import get_args

from biasvar.errors import InputError
from biasvar.tables.clean_table import Task

DATE_ORDERS = ("day-first", "month-first")
CHOICES = {
    "task": get_args(Task),
    "decimal": (".", ","),
    "dates": DATE_ORDERS,
    "flags": ("ignore",),
    "duplicates": ("keep",),
}
# The options that determine how a cell is parsed. Each is a field of `ColumnReader`.
CELL_OPTIONS = ("missing", "decimal", "dates", "flags")


def check_choices(**options: object) -> None:
    """Raise `InputError` for an option that is neither None nor one of its `CHOICES`."""
    for name, value in options.items():
        if value is not None and value not in CHOICES[name]:
            choices = " or ".join(map(repr, CHOICES[name]))
            raise InputError(f"{name} must be {choices}, not {value!r}.")
