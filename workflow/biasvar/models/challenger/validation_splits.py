"""The splits on which a study's choice is validated again, when it is fitted on more rows."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from biasvar.arrays import Array, Features
from biasvar.datasets.detection.duplicates import find_duplicate_groups
from biasvar.errors import InputError, suggest_closest_match
from biasvar.models.validation import convert_array_like
from biasvar.tables.columns.column import Column

# Under "grouped time", the rows of each group stay together, at the time of its first row.
SplitKind = Literal["rows", "groups", "time", "grouped time", "row order"]
type RowSplit = tuple[Array, Array]  # the sorted indices of the training rows and the test rows

FOLD_COUNT = 5
TIME_FOLD_QUANTILES = np.linspace(0.9, 0.5, FOLD_COUNT)  # the start of each fold, latest first
SUFFICIENT_TEST_ROWS = 4000  # over all folds; further folds are not fitted


@dataclass(frozen=True, eq=False)
class SplitRule:
    """How the study split its table, with the `groups` and `times` of the rows in `fit`."""

    kind: SplitKind
    gap: int
    groups: ArrayLike | None
    times: ArrayLike | None

    def __post_init__(self) -> None:
        if self.kind not in get_args(SplitKind):
            suggestion = suggest_closest_match(self.kind, get_args(SplitKind))
            raise InputError(f"There is no split {self.kind!r}. {suggestion}")

    def make_splits(self, X: Features, y: Array, weights: Array, seed: int) -> list[RowSplit]:
        """Return no splits if the rule needs `groups` or `times` that are absent."""
        groups = None if self.groups is None else _encode_groups(self.groups, len(y))
        times = None if self.times is None else _convert_times(self.times, len(y))
        if self.kind == "row order" and times is None:
            times = np.arange(len(y))
        if groups is None and self.kind in ("groups", "grouped time"):
            return []
        if times is None and self.kind in ("time", "grouped time"):
            return []

        if times is None:
            duplicate_groups = find_duplicate_groups(X, y, groups)
            units = groups if duplicate_groups is None else duplicate_groups
            masks = _split_by_units(np.arange(len(y)) if units is None else units, seed)
        else:
            if self.kind == "grouped time":
                times = pd.Series(times).groupby(groups).transform("min").to_numpy()
            masks = _split_by_time(times, self.gap)

        splits: list[RowSplit] = []
        for is_train, is_test in masks:
            train = np.flatnonzero(is_train & (weights > 0))
            test = np.flatnonzero(is_test & (weights > 0))
            if len(train) and len(test):
                splits.append((train, test))
            if sum(len(test) for _, test in splits) >= SUFFICIENT_TEST_ROWS:
                break
        return splits


def _split_by_units(units: Array, seed: int) -> list[tuple[Array, Array]]:
    """Return each fold's training and test mask. Rows with one code in `units` stay together."""
    folds = np.random.default_rng(seed).permutation(units.max() + 1)[units] % FOLD_COUNT
    return [(folds != fold, folds == fold) for fold in range(FOLD_COUNT)]


def _split_by_time(times: Array, gap: int) -> list[tuple[Array, Array]]:
    """Return each fold's training and test mask. Training ends `gap` time steps before the test.

    A row without a time is in neither, since it could be from the future.
    """
    has_time = ~np.isnan(times)
    steps = np.unique(times, return_inverse=True)[1]
    starts = np.quantile(steps[has_time], TIME_FOLD_QUANTILES, method="higher")
    stops = [steps[has_time].max() + 1, *starts[:-1]]
    return [
        (steps < start - gap, (start <= steps) & (steps < stop))
        for start, stop in zip(starts, stops, strict=True)
    ]


def _encode_groups(groups: ArrayLike, row_count: int) -> Array:
    """Return codes from 0. Each row with a missing label is a group of its own."""
    codes = pd.factorize(check_row_values(groups, row_count, "groups"))[0]
    return np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)


def _convert_times(times: ArrayLike, row_count: int) -> Array:
    numbers = convert_times(check_row_values(times, row_count, "times"))
    if numbers is None:
        raise InputError("times must hold dates or numbers. Write dates as 2024-01-31.")
    return numbers


def convert_times(times: pd.Series) -> Array | None:
    """Return numbers that increase with `times`, or None if those have no order."""
    numbers = Column.from_series("times", times).numbers
    if numbers is None and getattr(times.dtype, "ordered", False):
        numbers = times.cat.codes.where(times.notna()).to_numpy(float)
    return None if numbers is None or np.isnan(numbers).all() else numbers


def check_row_values(values: ArrayLike, row_count: int, name: str) -> pd.Series:
    """Return the argument `name` as a Series, or raise unless it has one value for each row."""
    array = convert_array_like(values)
    if array.shape not in ((row_count,), (row_count, 1)):
        raise InputError(f"{name} must hold one value for each of the {row_count} rows.")
    return pd.DataFrame(array).iloc[:, 0]
