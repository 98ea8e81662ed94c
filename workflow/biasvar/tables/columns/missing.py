"""Missing-value marks, which depend on whether a column holds numbers or labels."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from biasvar.tables.grid import format_cells

# Missing in every kind of column.
UNIVERSAL_MARKS = {
    *("", "NaN", "nan", "NAN", "-nan", "NaT", "<NA>", "N/A", "n/a", "NULL", "\\N", "?"),
    *("#N/A", "#NV", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"),
}
DASH_MARKS = {"-", "--", "---", "–", "—", "."}
# Missing among numbers, in any letter case. Among text they can be labels: "None" for a garage.
NUMERIC_MARKS = {
    *(mark.lower() for mark in UNIVERSAL_MARKS | DASH_MARKS),
    *("na", "n.a.", "n.a", "none", "nil", "missing", "unknown", "..", "...", "…", ":", "k.a."),
    *("#wert!", "#bezug!", "#zahl!", "#spill!", "#calc!"),
    *("0000-00-00", "0000-00-00 00:00:00"),  # MySQL's missing date
}
PLAIN_NUMBER = r"[-+−]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][-+]?[0-9]{1,2})?"
# Its value depends on the column's decimal mark.
AMBIGUOUS_NUMBER = r"[-+−]?[1-9]\d{0,2}[.,]\d{3}"
_NUMERIC_MARKS_ARRAY = pa.array(sorted(NUMERIC_MARKS), pa.large_string())


def is_missing(text: pd.Series) -> np.ndarray:
    """Return the mask of the cells that are missing in a column of numbers, dates or booleans."""
    return np.asarray(pc.is_in(pc.utf8_lower(pa.array(text.array)), _NUMERIC_MARKS_ARRAY))


def drop_missing(text: pd.Series) -> pd.Series:
    missing_mask = is_missing(text)
    return text[~missing_mask] if missing_mask.any() else text


def parse_labels(text: pd.Series, known_labels: Sequence[str] | None = None) -> pd.Series:
    """Return `text` with NaN for the missing-value marks that cannot be among its labels.

    Whether NA or a dash is a label depends on `known_labels`, or else on the other cells.
    """
    cells = pa.array(text.array)
    distinct_cells = cells.unique()
    may_be_missing = pc.is_in(pc.utf8_lower(distinct_cells), _NUMERIC_MARKS_ARRAY)
    if not may_be_missing.true_count:
        return text
    if known_labels is None:
        labels = distinct_cells.filter(pc.invert(may_be_missing)).to_pylist()
    else:
        labels = [label for label in known_labels if label.lower() not in NUMERIC_MARKS]
    marks = UNIVERSAL_MARKS | {"null"}
    # Beside EU and AS, NA is North America.
    if not labels or not all(re.fullmatch("[A-Z]{2}", label) for label in labels):
        marks |= {"NA"}
    if not any(set(label) == {"+"} for label in labels):
        marks |= DASH_MARKS
    marks -= set(known_labels or ())
    missing_mask = pc.is_in(cells, pa.array(marks, pa.large_string()))
    return pd.Series(pd.array(pc.if_else(missing_mask, None, cells), dtype="str"), text.index)


def find_marked_cells(cells: pd.Series, marks: Sequence[str]) -> np.ndarray:
    """Return a mask of the cells that equal one of the user's `marks`, as text or as a number."""
    text = format_cells(cells)
    is_marked = text.isin(marks).to_numpy()
    mark_text = pd.Series(marks, dtype="str").str.strip()
    # A typed number has no thousands mark, so -99.999 can only have a decimal point.
    marked_values = _parse_plain_numbers(mark_text, allow_ambiguous=cells.dtype != "str")
    marked_values = marked_values[~np.isnan(marked_values)]
    if marked_values.size:
        values = _parse_plain_numbers(text, allow_ambiguous=cells.dtype != "str")
        is_marked = is_marked | np.isin(values, marked_values)
    return is_marked


def _parse_plain_numbers(text: pd.Series, allow_ambiguous: bool) -> np.ndarray:
    is_number = text.str.fullmatch(PLAIN_NUMBER)
    is_ambiguous = text.str.fullmatch(AMBIGUOUS_NUMBER)
    if allow_ambiguous:
        is_ambiguous &= text.str.contains(",", regex=False)
    numbers = text.where(is_number & ~is_ambiguous).str.replace(",", ".").str.replace("−", "-")
    return pa.array(numbers.array).cast(pa.float64()).to_numpy(zero_copy_only=False)
