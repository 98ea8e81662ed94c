"""The columns that can divide a study's tested rows, and one model's terms per segment."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from biasvar.arrays import Array
from biasvar.datasets.records import TestSet
from biasvar.decomposition.binning import assign_segments, pool_small_segments
from biasvar.decomposition.candidates import Candidate
from biasvar.decomposition.segments import MIN_SEGMENT_ROWS, PointwiseTerms
from biasvar.errors import InputError, suggest_closest_match
from biasvar.summary.formatting import format_param_value

if TYPE_CHECKING:
    from biasvar.datasets.validation import CheckedTable
    from biasvar.tables import CleanTable

UNNAMED_COLUMN = "segment"  # the column name for labels that have none
# A column with more segments below `MIN_SEGMENT_ROWS`, such as an identifier, has them pooled.
MAX_SMALL_SEGMENTS = 100
# The columns of segments.csv. `asked` and `variance_ratio` are constant: they remain for programs
# that read the files of version 0.2.0.
SEGMENT_COLUMNS = (
    "column",
    "segment",
    "rows",
    "error",
    "variance",
    "bias2_plus_noise",
    "error_se",
    "variance_se",
    "bias2_plus_noise_se",
    "asked",
    "variance_ratio",
    "tested_rows",
)


@dataclass(frozen=True, eq=False)
class TestedRows:
    """The rows that fits are scored on: those of the external test set, or else of the table.

    `other_columns` are those that no model receives, such as the target. `lines` has each row's
    line number in the file. If rows were dropped later, `kept_indices` selects the others.
    """

    __test__ = False  # not a pytest class

    row_count: int
    features: Mapping[Any, pd.Series] | pd.DataFrame = field(default_factory=dict)
    other_columns: Mapping[Any, pd.Series] = field(default_factory=dict)
    lines: Array | None = None
    kept_indices: Array | None = None

    @classmethod
    def from_arguments(
        cls,
        X: Any,
        y: Any,
        test: Any = None,
        weight_arguments: Sequence[Any] = (),
        is_pairwise: bool = False,
    ) -> Self:
        """Take the columns from the arguments of `decompose`.

        `weight_arguments` are `sample_weight` and `exposure`. A column they name is no feature.
        """
        if test is not None:
            X, y = test[:2]
        if hasattr(X, "to_pandas"):
            X = X.to_pandas()
        target = {y.name: y.copy(deep=False)} if isinstance(y, pd.Series) and y.name else {}
        if isinstance(X, pd.DataFrame):
            X = X.loc[:, ~X.columns.duplicated()]
            weights = {
                name: X[name] for name in weight_arguments if isinstance(name, str) and name in X
            }
            return cls(len(X), X.drop(columns=list(weights)), target | weights)
        if isinstance(X, np.ndarray) and X.ndim == 2 and not is_pairwise:
            return cls(len(X), pd.DataFrame(X, copy=False).add_prefix("column "), target)
        return cls(len(y), {}, target)

    @classmethod
    def from_test_sets(cls, test_sets: Sequence[TestSet]) -> Self:
        """Take the test points of a process. Their features are named x, or x1, x2 and so on."""
        first = test_sets[0]
        if any(not np.array_equal(other.target, first.target) for other in test_sets[1:]):
            raise InputError("Each training size has different test points: give one n_train.")
        columns = [] if first.features is None else list(map(pd.Series, first.features.T))
        names = ["x"] if len(columns) == 1 else [f"x{index + 1}" for index in range(len(columns))]
        return cls(len(first.target), dict(zip(names, columns, strict=True)))

    @classmethod
    def from_tables(cls, table: CleanTable, test: CleanTable | None) -> Self:
        """Take the columns of `test`, or else of `table`, with day counts converted to dates."""
        kinds = {column["name"]: column["kind"] for column in table.notes["columns"]}
        tested = test or table
        dates = {
            name: pd.to_datetime(tested.X[name], unit="D")
            for name in tested.X
            if kinds.get(name) == "date"
        }
        other_columns = dict(tested.identifiers.items()) | dict(pd.DataFrame(tested.y).items())
        for column in (tested.groups, tested.weights, tested.exposure):
            if column is not None:
                other_columns[column.name] = column
        lines = None if tested.lines is None else tested.lines.values
        return cls(len(tested.X), tested.X.assign(**dates), other_columns, lines)

    def add_dropped_columns(self, original: TestedRows, by: Sequence[Hashable]) -> Self:
        """Add the columns in `by` that the reader dropped from the `original` DataFrame."""
        assert self.lines is not None
        row_indices = self.lines - 1
        restored = {
            name: original.get_column(name).take(row_indices)
            for name in by
            if name in original.other_columns or name not in self.features
        }
        return replace(self, other_columns={**self.other_columns, **restored})

    def restrict_to(self, table: CheckedTable) -> Self:
        """Exclude from every segment the rows that were dropped from `table` or its test set."""
        return replace(self, kept_indices=table.original_test_indices)

    def get_column(self, labels: Any) -> pd.Series:
        """Return the column named `labels`, or `labels` itself if it has a value for each row."""
        if self._is_column_name(labels):
            return self._get_named_column(labels)
        if isinstance(labels, pd.DataFrame) and labels.shape[1] == 1:
            labels = labels.iloc[:, 0]
        if np.shape(labels) != (self.row_count,):
            raise InputError(
                f"Give a column's name, or one label for each of the {self.row_count:,} rows that "
                f"are tested, not an array of shape {np.shape(labels)}. With a test set, those are "
                "its rows."
            )
        return pd.Series(labels)

    def resolve_segment_columns(self, by: Any) -> tuple[Self, list[Any]]:
        """Validate `by`: None, a column name, a list of names, or a label for each row.

        Return the rows and the column names. Labels are added to the rows as a new column.
        """
        if by is None:
            return self, []
        if self._is_column_name(by):
            by = [by]
        elif not isinstance(by, list | tuple) or len(by) == self.row_count:
            labels = self.get_column(by)
            name = UNNAMED_COLUMN if labels.name is None else labels.name
            return replace(self, other_columns={**self.other_columns, name: labels}), [name]
        for name in by:
            self.get_column(name)  # raises for an unknown name
        return self, list(dict.fromkeys(by))

    def _is_column_name(self, value: Any) -> bool:
        """True for a scalar, and for a tuple that names a column under a multi-level header."""
        if not pd.api.types.is_list_like(value):
            return True
        return isinstance(value, tuple) and value in [*self.features, *self.other_columns]

    def _get_named_column(self, name: Any) -> pd.Series:
        for key in (name, f"column {name}"):  # a number names a column of a table without a header
            for columns in (self.other_columns, self.features):
                if key in columns:
                    return columns[key]
        known_names = [*self.features, *self.other_columns]
        if not known_names:
            raise InputError("These rows have no named columns: give one label for each of them.")
        raise InputError(
            f"There is no column {name!r} to divide the tested rows by, or it was left out. "
            f"{suggest_closest_match(name, known_names)}"
        )


def measure_segments(
    candidate: Candidate, rows: TestedRows, by: Sequence[Hashable], pool: bool = False
) -> list[dict[str, Any]]:
    """Return the rows of segments.csv. Those of each column in `by` account for all of `rows`.

    With `pool`, the segments below `MIN_SEGMENT_ROWS` are merged. An undefined value is None.
    """
    terms = PointwiseTerms(candidate.test_set, candidate.terms, [candidate.param_index])
    records = []
    for name in by:
        segments = assign_segments(rows.get_column(name), rows.kept_indices, MIN_SEGMENT_ROWS)
        if pool or (segments.value_counts() < MIN_SEGMENT_ROWS).sum() > MAX_SMALL_SEGMENTS:
            segments = pool_small_segments(segments, MIN_SEGMENT_ROWS)
        for label, columns in terms.iter_segment_columns(segments):
            record = dict.fromkeys(SEGMENT_COLUMNS)
            record |= {"column": str(name), "segment": _format_label(label), "asked": True}
            record |= {key: value.item() for key, value in columns.items() if np.isfinite(value)}
            records.append(record)
    return records


def _format_label(label: Any) -> str:
    if isinstance(label, float) and not label.is_integer():
        return f"{label:.15g}"
    return format_param_value(label).removesuffix(" 00:00:00")
