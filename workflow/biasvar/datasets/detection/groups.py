"""Detection of the group identifier: the column whose values mark rows of one person or unit.

No single test separates such a column from an ordinary category, so several are scored and summed.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from biasvar.arrays import Array
from biasvar.datasets.column_names import (
    LOCATION_WORDS,
    PERSON_WORDS,
    UNIT_WORDS,
    NameCategory,
    classify_name,
    is_name_among,
    normalize_name,
)
from biasvar.datasets.detection.dependence import (
    StandardizedTarget,
    compute_anova,
    compute_group_means,
)
from biasvar.errors import InputError
from biasvar.tables.columns.column import Column

MIN_GROUPS = 5
MAX_GROUP_FRACTION = 0.4  # of the rows, in one group
MIN_SCORE = 3
NAME_SCORES: dict[NameCategory, int] = {
    "identifier": 3,
    "person": 3,
    "thing": 1,
    "none": 0,
    "category": -2,
    "quantity": -3,
}
# Keys of `Grouping.evidence`, which the split's reason quotes.
NAME_EVIDENCE = "its name"
RUNS_EVIDENCE = "its runs of rows"
# At least this many groups, typically of at most this many rows, count as evidence.
MIN_SMALL_GROUP_COUNT = 20
MAX_SMALL_GROUP_SIZE = 25
# These bound the work on a long or wide table.
MAX_CANDIDATES = 20
MAX_COMPARED_COLUMNS = 60
MAX_ROWS = 5000

# A placeholder is a value that stands for no group, such as GUEST, 0 or -1.
MAX_PLACEHOLDERS = 3
# Its row count over the median label's. Above MAX_GROUP_FRACTION, a third of this suffices.
MIN_PLACEHOLDER_RATIO = 10
MIN_LABELS_FOR_PLACEHOLDERS = 6
LABEL_SAMPLE_SIZE = 100


@dataclass(frozen=True, eq=False)
class Grouping:
    """A group identifier. `evidence` holds scores by description; it is empty if the user chose."""

    column: Column
    evidence: dict[str, int]

    @property
    def score(self) -> int:
        return sum(self.evidence.values())

    @cached_property
    def codes(self) -> Array:
        """The group of each row, from 0. A row with a missing value is a group of its own."""
        codes = self.column.codes.copy()
        is_missing = codes < 0
        codes[is_missing] = self.column.distinct_count + np.arange(is_missing.sum())
        return codes


def find_groupings(columns: Sequence[Column], target: StandardizedTarget) -> list[Grouping]:
    """Return the columns that identify groups, in descending order of score."""
    candidates = [
        Grouping(column, _collect_own_evidence(column))
        for column in map(_mask_placeholders, columns)
        if _can_be_identifier(column)
    ]
    candidates.sort(key=lambda candidate: -candidate.score)
    compared = [column for column in columns[:MAX_COMPARED_COLUMNS] if column.distinct_count > 1]
    groupings = []
    for candidate in candidates[:MAX_CANDIDATES]:
        column = candidate.column
        category = _classify_column(column)
        if candidate.score < -1:
            continue
        if category != "identifier" and _is_quantity(candidate, target):
            continue
        if NAME_SCORES[category] < MIN_SCORE and not target.has_group_effect(candidate.codes):
            continue
        others = [other for other in compared if not _is_redundant(other, column)]
        grouping = Grouping(column, candidate.evidence | _collect_joint_evidence(column, others))
        if grouping.score >= MIN_SCORE:
            groupings.append(grouping)
    groupings.sort(key=lambda grouping: (-grouping.score, -grouping.column.distinct_count))
    # A person takes precedence over nested groupings, such as their sessions or their school.
    for person in groupings:
        if is_name_among(normalize_name(person.column.name), PERSON_WORDS):
            return [other for other in groupings if other is person or _are_crossed(other, person)]
    return groupings


def select_grouping(groupings: Sequence[Grouping], target: StandardizedTarget) -> Grouping:
    """Return the best grouping. Of two crossed ones, the target must depend mainly on one."""

    def compute_effect(grouping: Grouping) -> float:
        correlations, _ = compute_anova(target.scores, grouping.codes)
        return float(correlations.max())

    best = groupings[0]
    for other in groupings[1:]:
        if other.score < best.score or not _are_crossed(best, other):
            continue
        stronger, weaker = sorted([best, other], key=compute_effect, reverse=True)
        if compute_effect(weaker) > max(0.1, compute_effect(stronger) / 2):
            raise InputError(
                f"The rows can be grouped by {best.column.name!r} or by {other.column.name!r}. "
                "The target depends on both, and the error on new values of one differs from that "
                "on new values of the other. Set groups to the column whose values will be new "
                "when the model is used, or turn it off if neither's will."
            )
        best = stronger
    return best


def is_alias(column: Column, reference: Column) -> bool:
    """Return whether `column` partitions the rows as `reference` does, where that has a value."""
    if abs(column.distinct_count - reference.distinct_count) > MAX_PLACEHOLDERS:
        return False
    is_present = reference.codes >= 0
    return np.array_equal(pd.factorize(column.codes[is_present])[0], reference.codes[is_present])


def _classify_column(column: Column) -> NameCategory:
    return classify_name(normalize_name(column.name))


def _mask_placeholders(column: Column) -> Column:
    """Return `column` with its placeholders as missing values, or itself if it has none."""
    placeholder_codes = _find_placeholders(column)
    if not placeholder_codes:
        return column
    values = column.values.mask(np.isin(column.codes, placeholder_codes))
    return Column.from_series(column.name, values, column.is_feature, column.kind == "date")


def _find_placeholders(column: Column) -> list[int]:
    """Return the codes of very frequent values that have an unusual format, or too many rows.

    A frequent label in the usual format, such as the largest customer, remains a group.
    """
    counts = column.counts
    if len(counts) < MIN_LABELS_FOR_PLACEHOLDERS:
        return []
    median_count = np.median(counts)
    if counts.max() < MIN_PLACEHOLDER_RATIO / 3 * median_count:
        return []
    codes_by_count = np.argsort(-counts, kind="stable")
    labels = column.distinct_values[codes_by_count[:LABEL_SAMPLE_SIZE]]
    formats = [_describe_format(str(label)) for label in labels]
    placeholders = []
    for code, label_format in zip(codes_by_count[:MAX_PLACEHOLDERS], formats, strict=False):
        is_frequent = counts[code] >= MIN_PLACEHOLDER_RATIO * median_count
        is_unusual = formats.count(label_format) <= MAX_PLACEHOLDERS
        if (is_frequent and is_unusual) or counts[code] > MAX_GROUP_FRACTION * len(column.codes):
            placeholders.append(code)
    return placeholders


def _describe_format(label: str) -> str:
    """Return a label's pattern of digits and letter cases. 0 and 999 have their own."""
    if re.fullmatch(r"(?:0+|999+)(?:\.0)?", label):
        return "sentinel"
    pattern = label
    for characters, symbol in ((r"\d+", "9"), ("[A-Z]+", "A"), ("[a-z]+", "a")):
        pattern = re.sub(characters, symbol, pattern)
    return pattern


def _can_be_identifier(column: Column) -> bool:
    """Return whether `column` has enough repeated labels or integers, and no dominant one."""
    counts, row_count = column.counts, len(column.codes)
    if len(counts) < MIN_GROUPS or not 2 <= counts.max() <= MAX_GROUP_FRACTION * row_count:
        return False
    has_identifier_name = NAME_SCORES[_classify_column(column)] >= MIN_SCORE
    min_repeated_fraction = 0.02 if has_identifier_name else 0.3
    if counts[counts > 1].sum() < min_repeated_fraction * row_count:
        return False
    return column.days is None and (column.numbers is None or column.has_integer_numbers)


def _collect_own_evidence(column: Column) -> dict[str, int]:
    """Score the column's name, its row order and its group sizes."""
    counts, codes = column.counts, column.codes[column.codes >= 0]
    category = _classify_column(column)
    if category == "quantity" and column.numbers is None:
        category = "none"
    evidence = {NAME_EVIDENCE: NAME_SCORES[category]}
    # A few large units, such as five stores, recur in any new data.
    has_few_large_groups = len(counts) < 10 and counts.mean() / 5 > 10
    if has_few_large_groups and is_name_among(normalize_name(column.name), UNIT_WORDS):
        evidence[NAME_EVIDENCE] = 0
    if (codes[1:] == codes[:-1]).sum() >= 0.9 * (len(codes) - len(counts)):
        evidence[RUNS_EVIDENCE] = 1
    size_per_row = (counts**2).sum() / counts.sum()
    has_small_groups = size_per_row <= min(MAX_SMALL_GROUP_SIZE, 3 * counts.mean())
    if len(counts) >= MIN_SMALL_GROUP_COUNT and has_small_groups:
        evidence["its many values with few rows each"] = 1
    if np.bincount(counts)[2:].max() >= 0.8 * len(counts):
        evidence["its equal numbers of rows"] = 1
    return evidence


def _collect_joint_evidence(column: Column, others: Sequence[Column]) -> dict[str, int]:
    """Score how the `others` behave within the groups of `column`."""
    rows = _sample_rows_by_group(column)
    evidence = {}
    constant_count = sum(_is_constant_within_groups(other, column, rows) for other in others)
    if constant_count:
        evidence["features that are nearly constant within a value"] = min(2, constant_count)
    for other in others:
        if _is_visit_index(other, column, rows):
            evidence[f"the values of {other.name!r} that recur once in each"] = 2
            return evidence
    if normalize_name(column.name) in LOCATION_WORDS.split():
        evidence[NAME_EVIDENCE] = -1
    return evidence


def _sample_rows_by_group(column: Column) -> Array:
    """Return the rows that have a value, sorted by it, and shuffled within each group.

    A long table is cut to its first groups, and large groups to a random subset of their rows.
    """
    rows = np.flatnonzero(column.codes >= 0)
    rows = rows[np.random.default_rng(0).permutation(len(rows))]
    keys = column.codes if column.numbers is None else column.numbers
    rows = rows[np.argsort(keys[rows], kind="stable")]
    if len(rows) > MAX_ROWS:
        rank_in_group = np.arange(len(rows)) - np.searchsorted(keys[rows], keys[rows])
        rows = rows[rank_in_group < MAX_ROWS // 10][:MAX_ROWS]
    return rows


def _is_quantity(grouping: Grouping, target: StandardizedTarget) -> bool:
    """Return whether the values are measurements or counts, as opposed to arbitrary labels."""
    column = grouping.column
    if column.numbers is None:
        return False
    is_present = column.codes >= 0
    values, ranks, counts = np.unique(
        column.numbers[is_present], return_inverse=True, return_counts=True
    )
    if values[0] < 0:
        return True
    # Measurements are rarer in their tails, and labels are not.
    if len(counts) >= 6 and RUNS_EVIDENCE not in grouping.evidence:
        tertile_means = [tertile.mean() for tertile in np.array_split(counts, 3)]
        if max(tertile_means) > 2.5 * min(tertile_means):
            return True
    # The target is a smooth function of a measurement, but not of a label.
    means = compute_group_means(target.scores[is_present], ranks)
    roughness = (np.diff(means, axis=0) ** 2).mean(axis=0) / (2 * means.var(axis=0) + 1e-12)
    return bool(roughness.min() < 0.25 and _classify_column(column) == "none")


def _is_redundant(other: Column, column: Column) -> bool:
    """Return whether `other` relabels or transforms `column`, rather than measures its groups."""
    if other.name == column.name:
        return True
    if not is_alias(other, column):
        return False
    if other.ranks is None or (other.has_integer_numbers and other.days is None):
        return True
    return column.ranks is not None and abs(np.mean(other.ranks * column.ranks)) > 0.9


def _are_crossed(first: Grouping, second: Grouping) -> bool:
    """Return whether neither grouping is nested in the other."""
    pair_count = len(np.unique(first.codes * len(first.codes) + second.codes))
    return bool(pair_count > 1.05 * (max(first.codes.max(), second.codes.max()) + 1))


def _is_constant_within_groups(other: Column, column: Column, rows: Array) -> bool:
    """Return whether `other` varies far less within groups than between adjacent groups."""
    rows = rows[other.codes[rows] >= 0]
    is_same_group = column.codes[rows[1:]] == column.codes[rows[:-1]]
    if is_same_group.sum() < 10 or (~is_same_group).sum() < MIN_GROUPS - 1:
        return False
    if other.ranks is None:
        distances = (np.diff(other.codes[rows]) != 0).astype(float)
    else:
        distances = np.diff(other.ranks[rows]) ** 2
    within, between = distances[is_same_group], distances[~is_same_group]
    if not within.any():
        expected_change_count = (between > 0).mean() * len(within)
        return bool(expected_change_count >= 7)
    return bool(other.distinct_count > 10 and within.mean() < 0.1 * between.mean())


def _is_visit_index(other: Column, column: Column, rows: Array) -> bool:
    """Return whether the values of `other` recur across groups, but almost never within one."""
    rows = rows[other.codes[rows] >= 0]
    if len(rows) < 10 or (other.numbers is None and other.distinct_count > column.distinct_count):
        return False
    groups, values = column.codes[rows], other.codes[rows]
    pair_count = len(rows) * (len(rows) - 1) / 2
    expected_count = _count_equal_pairs(groups) * _count_equal_pairs(values) / pair_count
    if expected_count < 8:
        return False
    return _count_equal_pairs(groups * other.distinct_count + values) <= 0.05 * expected_count


def _count_equal_pairs(codes: Array) -> float:
    _, counts = np.unique(codes, return_counts=True)
    return float((counts * (counts - 1) / 2).sum())
