"""Telling a summary row, such as a total or a mean, from a data row, by its numbers and label."""

import re

import numpy as np
import pandas as pd

from biasvar.tables.columns.column import Column
from biasvar.tables.columns.reader import ColumnReader
from biasvar.tables.grid import format_cells

SUM_LABELS = r"(?:grand |sub-? ?)?totals?|sum|summe|gesamt|totale|totaal|итого|всего|合计|合計"
AVERAGE_LABELS = r"mean|average|median|mittelwert|moyenne"
SUMMARY_LABEL = re.compile(
    rf"(?:(?P<sum>{SUM_LABELS})|{AVERAGE_LABELS})(?: ?\(.*\))? ?:?", re.IGNORECASE
)
MAX_INSPECTED_COLUMNS = 30
MAX_DECIMALS = 7


def is_labeled_summary(reader: ColumnReader, line: int, row_count: int, label_index: int) -> bool:
    """Return whether the row on `line` summarizes the first `row_count` rows.

    Its label in column `label_index`, such as Average, could also be a grade.
    """
    label = SUMMARY_LABEL.fullmatch(reader.body.at[line, label_index])
    if label is None:
        return False
    reader = reader.select_lines(reader.body.index[:row_count].append(pd.Index([line])))
    is_summary, empty_count = _inspect_last_row(reader, label_index)
    if reader.coerce_numbers(label_index) is not None or 2 * sum(is_summary) > len(is_summary):
        return True
    return empty_count > 0 and (bool(label["sum"]) or any(is_summary) or not is_summary)


def has_total_row(reader: ColumnReader, target: Column) -> bool:
    """Return whether the last row is the sum of the others, regardless of its label."""
    if target.kind != "number" or target.values.count() < 2:
        return False
    last, others = target.values.iloc[-1], target.values.iloc[:-1]
    if not np.isclose(last, others.sum(), rtol=1e-3, atol=0) or abs(last) <= 3 * others.abs().max():
        return False
    # One large target can equal the sum of the others by chance, so other columns must confirm it.
    target_index = reader.names.index(target.name)
    is_summary, empty_count = _inspect_last_row(reader, target_index)
    if is_summary or empty_count:
        return empty_count > 0 or 2 * sum(is_summary) >= len(is_summary)
    labels = reader.body.drop(columns=target_index).iloc[:, :MAX_INSPECTED_COLUMNS]
    return not any(cells.duplicated().iloc[-1] for _, cells in labels.items())


def _inspect_last_row(reader: ColumnReader, skipped_index: int) -> tuple[list[bool], int]:
    """Return `(is_summary, empty_count)` for the last row, without column `skipped_index`.

    `is_summary` says for each of its numbers whether it summarizes its column. `empty_count` is the
    number of columns in which only this row is empty.
    """
    is_summary, empty_count = [], 0
    for index in reader.body.columns.drop(skipped_index)[:MAX_INSPECTED_COLUMNS]:
        is_empty = format_cells(reader.body[index]).eq("").to_numpy()
        if is_empty[-1] and not is_empty[:-1].any():
            empty_count += 1
        numbers = reader.coerce_numbers(index)
        if numbers is not None and pd.notna(numbers.iloc[-1]):
            is_summary.append(_is_summary_value(numbers.iloc[-1], numbers.iloc[:-1].dropna()))
    return is_summary, empty_count


def _is_summary_value(value: float, others: pd.Series) -> bool:
    """Return whether `value` is the sum, the mean or the median of `others`."""
    # A summary is often rounded.
    decimals = next(
        (count for count in range(MAX_DECIMALS) if round(value, count) == value), MAX_DECIMALS
    )
    tolerance = min(0.5 * 10.0**-decimals, 0.2 * others.std())
    is_sum = np.isclose(value, others.sum(), rtol=0.01) or value > 3 * others.abs().max()
    averages = others.agg(["mean", "median"])
    return bool(is_sum or np.isclose(value, averages, rtol=1e-6, atol=tolerance).any())
