"""Comparing a row with the rows below it, to tell column names from data."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise

import numpy as np
import pandas as pd

from biasvar.tables.columns.missing import is_missing
from biasvar.tables.grid import NUMBER_LIKE

PLAIN_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|\.\d+)(?:[eE][-+]?\d+)?")
INTEGER = re.compile(r"[-+]?\d+")
MIN_NUMERIC_FRACTION = 0.8
# A column of numbers may have this many different cells of text, such as a unit or a total.
MAX_NON_DATA_CELLS = 4
# A property of at most this fraction of the rows is rare, given at least MIN_EVIDENCE_ROWS rows.
RARE_FRACTION = 0.1
MIN_EVIDENCE_ROWS = 10
# Only this many columns at each end of a wide table are compared.
EDGE_COLUMNS = 40
# This many numbers are rarely in ascending or descending order by chance.
MIN_AXIS_LENGTH = 8
YEARS = range(1800, 2101)


class CellMatch(Enum):
    """How a cell relates to the cells below it."""

    NO_EVIDENCE = auto()
    TYPICAL_NUMBER = auto()
    TYPICAL_TEXT = auto()
    ATYPICAL_NUMBER = auto()
    NEW_LABEL = auto()
    TEXT_ABOVE_NUMBERS = auto()


@dataclass(frozen=True)
class RowEvidence:
    """The evidence on whether a row holds column names or data."""

    matches: Counter[CellMatch]
    # The row's numbers are strictly monotonic, unlike those of most rows below.
    is_monotonic: bool
    # They also form an axis, such as 0, 1, 2, consecutive years or wavelengths.
    is_axis: bool

    @property
    def typical_count(self) -> int:
        return self.matches[CellMatch.TYPICAL_NUMBER] + self.matches[CellMatch.TYPICAL_TEXT]

    @property
    def atypical_count(self) -> int:
        return self.matches.total() - self.typical_count - self.matches[CellMatch.NO_EVIDENCE]


def compare_row(row: np.ndarray, below: np.ndarray) -> RowEvidence:
    """Compare the cells of `row` with the 2-D array of cells `below` it."""
    if len(row) > 2 * EDGE_COLUMNS:
        columns = np.r_[:EDGE_COLUMNS, -EDGE_COLUMNS:0]
        row, below = row[columns], below[:, columns]
    row, below = clear_missing_marks(row), clear_missing_marks(below)
    matches = Counter(match_cell(cell, column) for cell, column in zip(row, below.T, strict=True))
    numbers = _parse_numbers(row)
    if matches[CellMatch.TYPICAL_TEXT] or not _is_monotonic(numbers):
        return RowEvidence(matches, is_monotonic=False, is_axis=False)
    numbers_below = [_parse_numbers(other) for other in below]
    monotonic_fraction = _compute_fraction(_is_monotonic, numbers_below)
    is_monotonic = len(numbers) > 2 and monotonic_fraction < 0.5
    is_range = _is_range(numbers) and _compute_fraction(_is_range, numbers_below) <= RARE_FRACTION
    is_axis = is_range or (len(numbers) >= MIN_AXIS_LENGTH and monotonic_fraction <= RARE_FRACTION)
    return RowEvidence(matches, is_monotonic, is_axis)


def clear_missing_marks(cells: np.ndarray) -> np.ndarray:
    """Return `cells` with "" for each missing-value mark."""
    missing_mask = is_missing(pd.Series(cells.ravel(), dtype="str")).reshape(cells.shape)
    return np.where(missing_mask, "", cells)


def match_cell(cell: str, column: np.ndarray) -> CellMatch:
    """Classify `cell` against the cells of `column`, in which "" is a missing value."""
    values = [value for value in column if value]
    if not cell or not values:
        return CellMatch.NO_EVIDENCE
    numbers = [value for value in values if NUMBER_LIKE.fullmatch(value)]
    if len(numbers) >= MIN_NUMERIC_FRACTION * len(values):
        if NUMBER_LIKE.fullmatch(cell):
            return _match_number(cell, numbers)
        if cell in values:
            return CellMatch.TYPICAL_TEXT
        is_mixed = len(set(values) - set(numbers)) > MAX_NON_DATA_CELLS
        return CellMatch.NEW_LABEL if is_mixed else CellMatch.TEXT_ABOVE_NUMBERS
    if cell in values:
        return CellMatch.TYPICAL_TEXT
    # Dates, times and codes differ from row to row only in their digits.
    has_known_pattern = _mask_digits(cell) in map(_mask_digits, values)
    singleton_count = list(Counter(values).values()).count(1)
    if len(values) >= MIN_EVIDENCE_ROWS and singleton_count <= RARE_FRACTION * len(values):
        return CellMatch.NO_EVIDENCE if has_known_pattern else CellMatch.NEW_LABEL
    return CellMatch.TYPICAL_TEXT if has_known_pattern else CellMatch.NO_EVIDENCE


def _match_number(cell: str, column: list[str]) -> CellMatch:
    if len(column) < MIN_EVIDENCE_ROWS or cell in column:
        return CellMatch.TYPICAL_NUMBER
    if INTEGER.fullmatch(cell) and not any(map(INTEGER.fullmatch, column)):
        return CellMatch.ATYPICAL_NUMBER
    cell_values, column_values = _parse_numbers([cell]), _parse_numbers(column)
    if cell_values and column_values:
        minimum, maximum = min(column_values), max(column_values)
        value_range = maximum - minimum
        if not minimum - value_range <= cell_values[0] <= maximum + value_range:
            return CellMatch.ATYPICAL_NUMBER
    return CellMatch.TYPICAL_NUMBER


def _mask_digits(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)


def _parse_numbers(cells: Iterable[str]) -> list[float]:
    return [float(cell.replace(",", ".")) for cell in cells if PLAIN_NUMBER.fullmatch(cell)]


def _compute_fraction(predicate: Callable[[list[float]], bool], rows: list[list[float]]) -> float:
    return sum(map(predicate, rows)) / max(1, len(rows))


def _is_monotonic(numbers: list[float]) -> bool:
    return set(np.sign(np.diff(numbers))) in ({1}, {-1})


def _is_range(numbers: list[float]) -> bool:
    """Return whether `numbers` are 0, 1, 2, ..., consecutive years, or 5 or more evenly spaced."""
    steps = {round(second - first, 9) for first, second in pairwise(numbers)}
    if len(steps) != 1 or steps == {0}:
        return False
    if numbers[0] in YEARS:
        return len(numbers) > 2 or steps <= {1, -1}
    return len(numbers) > 4 or numbers[:2] == [0, 1]
