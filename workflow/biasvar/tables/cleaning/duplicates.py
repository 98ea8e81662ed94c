"""A statistical test that tells duplicated rows from observations that agree by chance.

Duplicates matter because a model that is tested on a duplicate of a training row looks perfect.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from scipy.special import pdtrc

from biasvar.arrays import Array
from biasvar.tables.cleaning.codes import combine_codes, mark_near_matches

# Rows are tested in nested sets, by the expected number of rows that equal each of them by chance.
MAX_EXPECTED_MATCHES = (1.0, 0.1, 0.01, 0.001)
# A set holds duplicates if this many times the expected number of its rows repeat, at this p-value.
MIN_EXCESS_RATIO = 4
SIGNIFICANCE_LEVEL = 0.01
# Near matches raise the threshold only if more than this fraction of the distinct rows have one.
MIN_NEAR_MATCH_FRACTION = 0.05
# The limits for detecting that the whole table is repeated.
MIN_DISTINCT_ROWS = 20
MAX_TABLE_REPEATS = 100
MIN_REPEATED_FRACTION = 0.9


def find_original_rows(keys: Iterable[Array]) -> Array:
    """Return for each row the index of the earliest row that it duplicates, or else its own index.

    `keys` yields an array for each column, equal where its cells are, and the target's last. It is
    consumed only until all rows are known to differ.
    """
    columns: list[Array] = []
    row_codes = np.zeros(1, dtype=np.int64)
    for column in keys:
        codes = pd.factorize(column)[0]
        row_codes = combine_codes(row_codes, codes)
        columns.append(codes)
        if row_codes.max() + 1 == len(row_codes):
            return np.arange(len(row_codes))
    _, first_indices, counts = np.unique(row_codes, return_index=True, return_counts=True)
    repeat_count = _count_table_repeats(counts)
    if repeat_count > 1:
        return _map_to_first_repeat(row_codes, counts, repeat_count)
    is_duplicated = _detect_duplicated_rows([column[first_indices] for column in columns], counts)
    return np.where(is_duplicated[row_codes], first_indices[row_codes], np.arange(len(row_codes)))


def _count_table_repeats(counts: Array) -> int:
    """Return how many times the whole table occurs: a common factor of nearly all `counts`.

    Chance gives no such factor, however few values the columns have.
    """
    if len(counts) < MIN_DISTINCT_ROWS:
        return 1
    for factor in range(min(int(np.median(counts)), MAX_TABLE_REPEATS), 1, -1):
        if np.mean(counts % factor == 0) >= MIN_REPEATED_FRACTION:
            return factor
    return 1


def _map_to_first_repeat(row_codes: Array, counts: Array, repeat_count: int) -> Array:
    """Return each row's original in a table that occurs `repeat_count` times.

    Equal rows within one occurrence agree by chance, so each of them is an original.
    """
    sorted_rows = np.argsort(row_codes, kind="stable")
    sorted_codes = row_codes[sorted_rows]
    starts = (counts.cumsum() - counts)[sorted_codes]
    original_counts = np.ceil(counts / repeat_count).astype(int)[sorted_codes]
    offsets = (np.arange(len(row_codes)) - starts) % original_counts
    originals = np.empty_like(sorted_rows)
    originals[sorted_rows] = sorted_rows[starts + offsets]
    return originals


def _detect_duplicated_rows(columns: Sequence[Array], counts: Array) -> Array:
    """Return the mask of the distinct rows whose repeats are duplicates, by a Poisson test."""
    expected_matches = _estimate_matches(columns, counts)
    has_near_match = mark_near_matches(columns)
    for limit in MAX_EXPECTED_MATCHES:
        is_improbable = expected_matches < limit
        observed = np.count_nonzero(counts[is_improbable] > 1)
        # Two rows that match make one repeated row.
        expected = expected_matches[is_improbable].sum() / 2
        threshold = MIN_EXCESS_RATIO * expected
        # Where chance makes rows equal, it more often makes them differ in one cell.
        if has_near_match.mean() > MIN_NEAR_MATCH_FRACTION:
            threshold = max(threshold, np.count_nonzero(has_near_match[is_improbable]))
        if observed > threshold and pdtrc(observed - 1, expected) < SIGNIFICANCE_LEVEL:
            return is_improbable
    return np.zeros(len(counts), dtype=bool)


def _estimate_matches(columns: Sequence[Array], counts: Array) -> Array:
    """Return the expected number of chance matches of each distinct row, which has `counts` rows.

    Permuting each column would give the row count times the product of the values' frequencies.
    That is too low for dependent columns, such as dummies or the items of a questionnaire. So a
    frequency is raised to the rate at which other rows agree in this column, given that they agree
    in all the earlier ones. A row's own repeats count in neither.
    """
    row_count = counts.sum()
    matches = np.full(len(counts), float(row_count))
    prefix_codes = np.zeros(len(counts), dtype=np.int64)
    prefix_counts = row_count - counts
    for index, codes in enumerate(columns):
        probability = (_count_other_rows(codes, counts) + 1) / row_count
        prefix_codes = combine_codes(prefix_codes, codes)
        agreeing_counts = _count_other_rows(prefix_codes, counts)
        if index > 0:
            rates = agreeing_counts / (prefix_counts + 1)
            mean_rate = rates.sum() / (np.count_nonzero(prefix_counts) + 1)
            probability = np.maximum(probability, np.where(prefix_counts > 0, rates, mean_rate))
        matches *= probability
        prefix_counts = agreeing_counts
    return matches


def _count_other_rows(codes: Array, counts: Array) -> Array:
    return np.bincount(codes, counts)[codes] - counts
