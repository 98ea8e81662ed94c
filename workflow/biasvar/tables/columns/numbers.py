"""Parsing numbers with either decimal mark, thousands separators, currencies and units."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from biasvar.tables.messages import (
    MAX_QUOTE_LENGTH,
    AmbiguousValueError,
    describe_cell,
    format_option,
)

CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪₫฿]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD)"
NUMBER_PARTS = re.compile(
    rf"'?(?P<before>[-+(]?) ?(?P<currency>{CURRENCY}?) ?(?P<sign>[-+(]?) ?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?(?:[eE][-+]?[0-9]+)?)(?P<after>[-)]?) ?"
    r"(?P<unit>(?:[^-+0-9 ()<>=.,:/_][^0-9 ()]{0,11}[23]?)?)(?P<closing>\)?)"
)
DIGITS_WITH_POINT = re.compile(
    r"(?:\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?(?:[eE][-+]?\d+)?"
)
DIGITS_WITH_COMMA = re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d*)?(?:[eE][-+]?\d+)?")
# Translation tables from each notation to the one that `float` accepts.
POINT_TO_FLOAT = str.maketrans("", "", ",' ")
COMMA_TO_FLOAT = str.maketrans(",", ".", ".' ")
TYPOGRAPHY_TO_ASCII = str.maketrans("−–’", "--'")
SIGN_FACTORS = {"": 1, "+": 1, "-": -1, "()": -1}
INFINITY = re.compile(r"[-+]?(?:inf|infinity|∞)", re.IGNORECASE)
# A value with a statistical office's flag, such as p for provisional. They write ":" if missing.
FLAGGED_VALUE = r"^(.*\d|:)(?: +[a-z]{1,3}| *[(\[][a-zA-Z]{1,3}[)\]]| *[*†‡]+)$"
# With more distinct values than this, a column such as "5 kg", "300 g" is not a set of labels.
MAX_LABELS_WITH_DIGITS = 20
# A non-number in a larger fraction of the rows is data, unless it matches NO_VALUE_PHRASE.
MAX_STRAY_FRACTION = 0.05
NO_VALUE_PHRASE = re.compile(
    r"not (?:\w+(?:ed|en|wn)|available|applicable)|no (?:data|answer|response|value|info\w*)"
    r"|don'?t know|refused|undefined|unavailable|blank|empty|tb[ad]|n[./]?[adr]\.?",
    re.IGNORECASE,
)
# The leading cells, which usually decide a test without a pass over the whole column.
PROBE_CELLS = 100


@dataclass(frozen=True)
class ParsedNumbers:
    """A column's values under each decimal mark, NaN where a cell is invalid with that mark."""

    by_mark: dict[str, np.ndarray]
    unit: str = ""

    def list_valid_marks(self) -> list[str]:
        """Return the decimal marks with which every cell parses."""
        return [mark for mark, values in self.by_mark.items() if not np.isnan(values).any()]

    def select_most_complete(self) -> np.ndarray:
        """Return the values under the decimal mark that gives the fewest NaNs."""
        return min(self.by_mark.values(), key=lambda values: np.isnan(values).sum())


def parse_number(cell: str) -> tuple[float, float, str]:
    """Return the value with a decimal point, the value with a decimal comma, and the unit."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).translate(TYPOGRAPHY_TO_ASCII)
    match = NUMBER_PARTS.fullmatch(cell)
    if match is None:
        value = np.inf if INFINITY.fullmatch(cell) else np.nan
        return value, value, ""
    before, currency, sign, digits, after, unit, closing = match.groups()
    factor = SIGN_FACTORS.get(before + sign + after + closing, np.nan)
    with_point = with_comma = np.nan
    if DIGITS_WITH_POINT.fullmatch(digits):
        with_point = float(digits.translate(POINT_TO_FLOAT))
    if DIGITS_WITH_COMMA.fullmatch(digits):
        with_comma = float(digits.translate(COMMA_TO_FLOAT))
    return factor * with_point, factor * with_comma, currency + unit


def parse_numbers(
    text: pd.Series, stored_numbers: np.ndarray | None = None
) -> ParsedNumbers | None:
    """Parse the non-missing cells `text`, or return None unless they are mostly numbers.

    `stored_numbers` has the cells that a spreadsheet stores as numbers, and NaN for the others.
    """
    if stored_numbers is None:
        if plain_numbers := _parse_plain_numbers(text):
            return plain_numbers
    elif not np.isnan(stored_numbers).any():
        return ParsedNumbers({".": stored_numbers, ",": stored_numbers})

    # Each distinct cell is parsed once, and the masks below have one entry for each.
    codes, distinct_cells = text.array.factorize()
    results = [parse_number(cell) for cell in distinct_cells.tolist()]
    values = np.array([result[:2] for result in results])
    units = np.array([result[2] for result in results], dtype=object)
    is_infinite, is_finite = np.isinf(values).any(axis=1), np.isfinite(values).any(axis=1)
    if not is_finite.any():
        return None
    unit_counts = Counter(units[codes[is_finite[codes]]])
    currencies = [unit for unit in unit_counts if re.fullmatch(CURRENCY, unit)]
    unit = max(sorted(unit_counts), key=unit_counts.__getitem__)
    if not unit and currencies:
        unit = currencies[0]
    # "$5" beside "5" is one scale. "5k" or "5%" beside "5" may not be.
    has_column_unit = (units == unit) | ((units == "") & (unit in currencies))
    if len(distinct_cells) > MAX_LABELS_WITH_DIGITS or (is_finite & has_column_unit).all():
        is_numeric = is_infinite | is_finite
    else:  # a few cells with various suffixes, such as 1st and 2nd, are labels
        is_numeric = is_infinite | (is_finite & np.isin(units, ["", "%", *currencies]))
    if max(is_numeric.mean(), np.bincount(codes)[is_numeric].sum() / len(text)) <= 0.5:
        return None
    values[~has_column_unit & ~is_infinite] = np.nan
    values = values[codes].T / (100 if unit == "%" else 1)
    if stored_numbers is not None:
        values = np.where(np.isnan(stored_numbers), values, stored_numbers)
    return ParsedNumbers(dict(zip(".,", values, strict=True)), unit)


def resolve_numbers(
    name: str,
    text: pd.Series,
    numbers: ParsedNumbers,
    decimal: str | None,
    infer_decimal: Callable[[str], str | None],
    remedy: str,
) -> tuple[np.ndarray, str | None]:
    """Return a column's values, and its decimal mark if any value depends on it.

    If `decimal` is None, `infer_decimal` gets an ambiguous cell and consults the other columns.
    """
    by_mark, valid_marks = numbers.by_mark, numbers.list_valid_marks()
    if decimal is None and len(valid_marks) == 2:
        is_ambiguous = by_mark["."] != by_mark[","]
        if is_ambiguous.any():
            index = is_ambiguous.argmax()
            decimal = infer_decimal(text.iloc[index])
            if decimal is None:
                raise AmbiguousValueError(
                    f"{_describe_first(name, text, is_ambiguous)}, which is "
                    f"{by_mark['.'][index]:g} with a decimal point and {by_mark[','][index]:g} "
                    "with a decimal comma",
                    f"Choose {format_option('decimal', '.')} or {format_option('decimal', ',')}",
                )
    if decimal is not None and valid_marks and decimal not in valid_marks:
        has_other_mark = text.str.contains(valid_marks[0], regex=False).to_numpy()
        raise AmbiguousValueError(
            f"{_describe_first(name, text, has_other_mark)}, which does not fit "
            f"{format_option('decimal', decimal)}."
        )
    values = by_mark[decimal] if decimal else numbers.select_most_complete()
    if not np.isfinite(values).all():
        raise _make_non_number_error(name, text, values, numbers.unit, remedy)
    if decimal is None and len(valid_marks) == 1:
        decimal = valid_marks[0]
    return values, decimal


def _parse_plain_numbers(text: pd.Series) -> ParsedNumbers | None:
    """Parse unambiguous cells such as 12, 0.5 and 1e-3, or 12 and 0,5, in one vectorized cast."""
    cells = pa.array(text.array)
    marks = [mark for mark in ".," if _has_substring(cells, mark)]
    if len(marks) == 2:
        return None
    cells_with_points = pc.replace_substring(cells, ",", ".") if "," in marks else cells
    try:
        values = np.asarray(cells_with_points.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
    if not marks:
        return ParsedNumbers({".": values, ",": values})
    thousands_pattern = rf"^[-+]?(?:\d+|[1-9]\d{{0,2}}[{marks[0]}]\d{{3}})$"
    parts = cells[:PROBE_CELLS], cells
    if all(pc.all(pc.match_substring_regex(part, thousands_pattern)).as_py() for part in parts):
        return None
    invalid_values = np.full_like(values, np.nan)
    return ParsedNumbers({mark: values if mark in marks else invalid_values for mark in ".,"})


def _has_substring(cells: pa.Array, substring: str) -> bool:
    parts = cells[:PROBE_CELLS], cells
    return any(pc.any(pc.match_substring(part, substring)).as_py() for part in parts)


def _make_non_number_error(
    name: str, text: pd.Series, values: np.ndarray, unit: str, remedy: str
) -> AmbiguousValueError:
    """Return the error for a column that mixes numbers with other cells, naming the outlier."""
    is_number, is_unparsed = np.isfinite(values), np.isnan(values)
    cell = text.iloc[is_number.argmin()]
    cell_values = parse_number(cell)[:2]
    missing_option = format_option("missing", cell[:MAX_QUOTE_LENGTH], as_list=True)
    missing_remedy = f"mark it as missing with {missing_option}"
    if np.isinf(cell_values).any():
        return AmbiguousValueError(
            f"{_describe_first(name, text, ~is_number)}, which is infinite",
            f"Correct the cell, or {missing_remedy}",
        )
    has_flag = text.str.match(FLAGGED_VALUE).to_numpy()
    if 0 < has_flag.mean() < 1 and (has_flag[is_unparsed].all() or has_flag[~is_unparsed].all()):
        return AmbiguousValueError(
            f"{_describe_first(name, text, has_flag)}: a value with a flag or a unit after it, "
            "which others lack",
            f"If that is a flag, such as p for provisional, {format_option('flags', 'ignore')} "
            f"reads the values without them. Otherwise correct the cell, or {remedy}",
        )
    means_no_value = NO_VALUE_PHRASE.fullmatch(cell) is not None
    has_stray_numbers = is_number.mean() < 0.25 and (
        text[is_number].nunique() <= MAX_LABELS_WITH_DIGITS or text[~is_number].nunique() > 1
    )
    if has_stray_numbers and not means_no_value and not unit:
        return AmbiguousValueError(
            f"{_describe_first(name, text, is_number)}, a number, unlike {(~is_number).sum():,} of "
            f"its {len(text):,} cells",
            f"Correct the cells that hold numbers, or {remedy}",
        )
    # A number in another notation or unit is a real value, however rare.
    is_quantity = np.isfinite(cell_values).any() or cell[0] in "<>≤≥"
    is_rare = text.eq(cell).sum() <= max(1, MAX_STRAY_FRACTION * len(text))
    advice = f"Correct the cell, or {remedy}"
    if means_no_value or (is_rare and not is_quantity):
        advice = f"Correct the cell, {missing_remedy}, or {remedy}"
    unit_suffix = f" in {unit}" if unit else ""
    return AmbiguousValueError(
        f"{_describe_first(name, text, ~is_number)}, unlike its {is_number.sum():,} cells that are "
        f"numbers{unit_suffix}",
        advice,
    )


def _describe_first(name: str, text: pd.Series, mask: np.ndarray) -> str:
    """Describe the first cell of `text` where `mask` is true."""
    index = mask.argmax()
    return describe_cell(name, text.index[index], text.iloc[index])
