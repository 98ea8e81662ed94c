"""A user's data as passed, and the checked table and split that are derived from it."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from biasvar.arrays import Array, Features
from biasvar.datasets.detected_split import DetectedSplit
from biasvar.datasets.detection.columns import list_columns
from biasvar.datasets.detection.duplicates import find_duplicate_groups
from biasvar.datasets.detection.leakage import detect_leakage
from biasvar.datasets.detection.structure import (
    Structure,
    describe_unparsed_dates,
    detect_structure,
)
from biasvar.datasets.external_test import drop_overlapping_test_rows
from biasvar.datasets.polars_frames import convert_to_pandas
from biasvar.datasets.records import SplitNote
from biasvar.datasets.validation import CheckedTable, check_table, check_weights, compute_rates
from biasvar.errors import InputError, suggest_closest_match
from biasvar.tables import CleanTable
from biasvar.tables.columns.column import Column


@dataclass(frozen=True, eq=False)
class SplitConfiguration:
    """A checked table to which `detected` has been applied."""

    table: CheckedTable
    detected: DetectedSplit

    @property
    def note(self) -> SplitNote:
        return self.detected.note

    @property
    def group_columns(self) -> tuple[Hashable, ...]:
        return self.detected.group_columns

    @property
    def leaking_columns(self) -> tuple[Hashable, ...]:
        return self.detected.leaking_columns


@dataclass(frozen=True, eq=False)
class Dataset:
    """Unchecked data. The fields from `X` to `test` are the arguments of `biasvar.decompose`."""

    X: Features
    y: Any
    groups: Any = "auto"
    time: Any = "auto"
    sample_weight: Any = None
    exposure: Any = None
    test: Any = None
    # Columns that are no features, but may hold the groups or the times.
    identifiers: pd.DataFrame | None = None
    # The reader's `Column.kind` by column name.
    column_kinds: dict[str, str] = field(default_factory=dict)
    test_identifiers: pd.DataFrame | None = None
    # Whether X is a kernel or distance matrix.
    is_pairwise: bool = False
    has_cleaned_target: bool = False
    # If rows were dropped: the index of each remaining one in the original table.
    row_indices: Array | None = None
    # Whether rows were dropped for a missing target or a weight of 0, and not just by sampling.
    has_unusable_rows: bool = False
    # If the rows are a sample: the number of usable rows that it was drawn from.
    rows_before_sample: int | None = None
    # The reader's notes, with the columns' formats.
    notes: dict[str, Any] = field(default_factory=dict)
    # The result of an earlier detection, which is then not repeated.
    detected_split: DetectedSplit | None = None
    _configurations: dict[bool, SplitConfiguration] = field(default_factory=dict, init=False)

    @classmethod
    def from_clean_table(
        cls,
        table: CleanTable,
        test: CleanTable | None,
        groups: object,
        time: object,
        detected_split: DetectedSplit | None = None,
    ) -> Self:
        """Wrap the reader's output. `groups` and `time` are the options that it was read with."""
        columns = [*table.notes["columns"], *table.notes["identifiers"]]
        time_column = table.notes.get("time")
        test_data = None
        if test is not None:
            test_data = test.X, test.y, test.weights if test.exposure is None else test.exposure
        return cls(
            table.X,
            table.y,
            groups=_normalize_auto(groups) if table.groups is None else table.groups,
            time=_normalize_auto(time) if time_column is None else time_column,
            sample_weight=table.weights,
            exposure=table.exposure,
            test=test_data,
            identifiers=table.identifiers,
            column_kinds={column["name"]: column["kind"] for column in columns},
            test_identifiers=None if test is None else test.identifiers,
            notes=table.notes,
            detected_split=detected_split,
        )

    def get_split_configuration(self, classify: bool) -> SplitConfiguration:
        """Check the data and detect their structure. The result is cached."""
        if classify not in self._configurations:
            self._configurations[classify] = self._build_split_configuration(classify)
        return self._configurations[classify]

    def _build_split_configuration(self, classify: bool) -> SplitConfiguration:
        table = self._build_weighted_table(classify)
        detected = self.detected_split or self._detect_split(table, classify)
        table = replace(detected.apply_to(table), is_pairwise=self.is_pairwise)
        return SplitConfiguration(table, detected)

    def _detect_split(self, table: CheckedTable, classify: bool) -> DetectedSplit:
        X, has_test_set = table.dataset.X, len(table.external_test_rows) > 0
        if has_test_set:
            X = table.dataset.take_features(np.arange(table.row_count))
        y = table.dataset.y[: table.row_count]
        structure = detect_structure(
            X,
            y,
            classify=classify,
            groups=self.groups,
            time=self.time,
            identifiers=self.identifiers,
            date_columns=[name for name, kind in self.column_kinds.items() if kind == "date"],
        )
        # A test set of new groups need not have their identifier.
        for name in self._list_columns_missing_from_test(X):
            if name not in structure.group_columns:
                raise InputError(f"X_test lacks the column {name!r}.")

        remarks: list[str] = []
        if has_test_set:
            table, remarks = self._drop_overlapping_test_rows(table, structure)
        if self.has_unusable_rows:
            state = "used" if self.rows_before_sample is None else "usable"
            remarks.append(
                f"Only {self.rows_before_sample or table.row_count:,} rows are {state}. The others "
                "have a weight of 0, or a target that is missing or is a marker such as NA."
            )
        if self.time is not None:
            remarks += describe_unparsed_dates(X, self.identifiers, structure)
        duplicate_groups = self._find_duplicate_groups(X, y, structure)
        if duplicate_groups is not None:
            remarks.append("Some rows are duplicates of others, and stay with them in every split.")

        leakage = None
        # Arrays are not searched: a fit to each column would take longer than a fast sweep.
        if isinstance(X, pd.DataFrame):
            leakage = detect_leakage(X, y, classify=classify, structure=structure)
        leaking_columns = leakage.columns if leakage else ()
        leak_names = list(map(str, leaking_columns))
        note = SplitNote(structure.split, structure.split_by, structure.reason, remarks, leak_names)
        return DetectedSplit(
            note,
            structure.group_columns,
            leaking_columns,
            groups=structure.groups if duplicate_groups is None else duplicate_groups,
            estimator_groups=structure.groups if structure.split == "groups" else None,
            times=structure.times,
            gap=structure.gap,
            test_indices=table.original_test_indices,
            row_indices=self.row_indices,
        )

    def _drop_overlapping_test_rows(
        self, table: CheckedTable, structure: Structure
    ) -> tuple[CheckedTable, list[str]]:
        table_columns = [
            Column.from_series(option.name, option)
            for option in (self.groups, self.time)
            if isinstance(option, pd.Series)
        ]
        table_columns += list_columns(convert_to_pandas(self.X), self.identifiers)
        test_columns = list_columns(convert_to_pandas(self.test[0]), self.test_identifiers)
        return drop_overlapping_test_rows(table, structure, table_columns, test_columns)

    def _find_duplicate_groups(self, X: Features, y: Array, structure: Structure) -> Array | None:
        if structure.split == "time":
            return None
        codes = find_duplicate_groups(X, y, structure.groups)
        if codes is None or structure.groups is not None:
            return codes
        # A kernel matrix hides how discrete its features are, so a few equal rows may be chance.
        if self.is_pairwise and codes.max() + 1 > 0.99 * len(y):
            return None
        return codes

    def _list_columns_missing_from_test(self, X: Features) -> list[Hashable]:
        if not isinstance(self.test, tuple | list) or len(self.test) < 2:
            return []
        X_test = convert_to_pandas(self.test[0])
        if isinstance(X, pd.DataFrame) and isinstance(X_test, pd.DataFrame):
            return [name for name in X if name not in X_test]
        return []

    def _build_weighted_table(self, classify: bool) -> CheckedTable:
        """With `exposure`, the target becomes a rate and the exposure becomes its weight."""
        X = convert_to_pandas(self.X)
        weights: Any
        test_weights: Any
        if self.exposure is None:
            option, weights = "sample_weight", self.sample_weight
        elif classify or self.sample_weight is not None:
            raise InputError(
                "exposure is for counts, and is itself the rows' weight: use it with a numeric "
                "target and no other weights."
            )
        else:
            option, weights = "exposure", self.exposure

        test, test_weights = self.test, None
        if isinstance(test, tuple | list) and len(test) == 3:
            *test, test_weights = test
        if np.isscalar(weights):
            name = weights
            X, weights = _pop_column(X, name, option)
            if isinstance(test, tuple | list) and len(test) == 2 and test_weights is None:
                X_test = convert_to_pandas(test[0])
                X_test, test_weights = _pop_column(X_test, name, f"the test set's {option}")
                test = X_test, test[1]
        if self._list_columns_missing_from_test(X):
            test = convert_to_pandas(test[0]).reindex(columns=X.columns), test[1]

        table = check_table(X, self.y, classify=classify, test=test)
        table = table.attach_original_features(self.X, None if test is None else self.test[0])
        if weights is None and test_weights is None:
            return table
        if test is not None and (weights is None or test_weights is None):
            raise InputError(
                f"Give {option} for both the table and its test set, as test=(X, y, {option})."
            )
        weights = check_weights(weights, table.row_count, option)
        if test is not None:
            test_row_count = len(table.external_test_rows)
            test_weights = check_weights(test_weights, test_row_count, f"The test set's {option}")
            weights = np.append(weights, test_weights)
        y = table.dataset.y if self.exposure is None else compute_rates(table.dataset.y, weights)
        return replace(table, dataset=replace(table.dataset, y=y, weights=weights))


def _normalize_auto(option: object) -> str | None:
    """Return "auto" if `option` asks for detection, and otherwise None."""
    return "auto" if str(option).lower() == "auto" else None


def _pop_column(X: Features, name: Hashable, option: str) -> tuple[pd.DataFrame, pd.Series]:
    """Return `X` without the column `name`, and that column. `X` itself is unchanged."""
    if not isinstance(X, pd.DataFrame):
        raise InputError(f"X has no column names, so {option} must hold one number per row.")
    if name not in X:
        suggestion = suggest_closest_match(name, X)
        raise InputError(f"There is no column {name!r} for {option}. {suggestion}")
    return X.drop(columns=name), X[name]
