"""The minimum and maximum sizes of a table."""

from biasvar.errors import InputError

MIN_ROWS = 20
MIN_TEST_ROWS = 2
MIN_ROWS_PER_CLASS = 3
MAX_SIZES = {"bytes": 1_000_000_000, "rows": 5_000_000, "columns": 25_000, "cells": 100_000_000}


def check_size(unit: str, count: int) -> None:
    """Raise `InputError` if `count` exceeds `MAX_SIZES[unit]`."""
    if count > MAX_SIZES[unit]:
        raise InputError(
            f"The table has more than {MAX_SIZES[unit]:,} {unit}, which is the limit. "
            "Save a random sample of its rows, or fewer columns."
        )


def check_shape(row_count: int, column_count: int) -> None:
    check_size("rows", row_count)
    check_size("columns", column_count)
    check_size("cells", row_count * column_count)
