"""Parsing the `y` of a `TableModel` as a table's target is parsed, in `fit` and in `score`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from biasvar.arrays import Array
from biasvar.datasets.validation import encode_classes
from biasvar.errors import InputError
from biasvar.models.validation import check_class_count
from biasvar.tables.cleaning.target import get_class_labels, read_target
from biasvar.tables.columns.labels import match_known_labels
from biasvar.tables.columns.missing import is_missing
from biasvar.tables.columns.reader import ColumnReader
from biasvar.tables.columns.schema import LABEL_KINDS, ColumnSchema, list_labels
from biasvar.tables.grid import format_cells


@dataclass(frozen=True)
class NumericTarget:
    """The formats of a regression target. Its values are (rows, outputs), and NaN if missing."""

    schemas: list[ColumnSchema]

    @classmethod
    def from_reader(
        cls, reader: ColumnReader, study_schemas: Sequence[ColumnSchema]
    ) -> tuple[Self, Array]:
        """Return the fitted target and its values. `study_schemas` may be empty."""
        has_study_schemas = len(study_schemas) == len(reader.names)
        schemas, values = [], []
        for index, name in enumerate(reader.names):
            if has_study_schemas and reader.body[index].dtype == "str":
                schema = study_schemas[index]
            else:
                kind = reader.infer_column(index, "make it missing").kind
                schema = ColumnSchema(name, "number" if kind in LABEL_KINDS else kind)
            column, fitted_schema = schema.fit_column(reader, index)
            schemas.append(fitted_schema)
            values.append(column.values)
        return cls(schemas), np.column_stack(values)

    def read(self, reader: ColumnReader) -> Array:
        if len(reader.names) != len(self.schemas):
            raise InputError(
                f"y has {len(reader.names)} columns, but had {len(self.schemas)} in fit."
            )
        columns = [schema.read_column(reader, index) for index, schema in enumerate(self.schemas)]
        return np.column_stack([column.values for column in columns])


@dataclass(frozen=True)
class ClassTarget:
    """The spellings of class labels. Its values are (rows, 1) of canonical labels, or NaN."""

    label_by_spelling: dict[str, str]
    # If not, the labels are numbers or booleans, and words such as "unknown" are missing values.
    is_text: bool

    @classmethod
    def from_reader(
        cls, reader: ColumnReader, study_schemas: Sequence[ColumnSchema]
    ) -> tuple[Self, Array]:
        """Return the fitted target and its labels. `study_schemas` may be empty."""
        _check_single_column(reader)
        column = read_target(reader, 0, "classification")
        if column.kind == "number" and not column.is_integer:
            check_class_count(column.distinct_count, len(column.cells))
        labels = get_class_labels(column)
        if study_schemas:  # Parameters such as class_weight use the study's spellings.
            labels = match_known_labels(labels, study_schemas[0].labels)
        pairs = pd.DataFrame({"spelling": format_cells(column.cells), "label": labels})
        pairs = pairs.dropna().drop_duplicates()
        label_by_spelling = dict(zip(pairs["spelling"], pairs["label"], strict=True))
        return cls(label_by_spelling, column.kind == "category"), _convert_to_column(labels)

    def read(self, reader: ColumnReader) -> Array:
        _check_single_column(reader)
        labels = reader.read_labels(0, list(self.label_by_spelling)).values
        if not self.is_text:
            labels = labels.mask(is_missing(labels))
        labels = labels.map(self.label_by_spelling).astype("str").fillna(labels)
        known_labels = list_labels(pd.Series(self.label_by_spelling), "category")
        return _convert_to_column(match_known_labels(labels, known_labels))


def choose_classes(original: Array, labels: Array) -> tuple[Array, Array, Array]:
    """Return the sorted classes as the user wrote them, their labels, and each row's class index.

    `original` holds the user's values, and `labels` the same rows in one spelling per class. A
    class is represented by its most frequent original value.
    """
    label_codes, distinct_labels = pd.factorize(labels)
    value_codes = pd.factorize(original)[0]
    pairs = pd.DataFrame({"label": label_codes, "value": value_codes})
    counts = pairs.groupby(["label", "value"])["value"].transform("size")
    representatives = original[counts.groupby(label_codes).idxmax().to_numpy()]
    if representatives.dtype == object:
        representatives = _unify_types(representatives, distinct_labels)
    ranks, classes = encode_classes(representatives[:, None])
    return classes, distinct_labels[ranks[:, 0].argsort()], ranks[label_codes]


def _unify_types(classes: Array, labels: Array) -> Array:
    """Give object `classes` one type, as scikit-learn's metrics require.

    If they mix strings with other types, their canonical `labels` replace them.
    """
    is_string = [isinstance(value, str) for value in classes]
    if all(is_string):
        return classes
    if any(is_string):
        return labels
    return pd.Series(classes).infer_objects().to_numpy()


def _check_single_column(reader: ColumnReader) -> None:
    if len(reader.names) != 1:
        raise InputError(f"A classifier takes one column of labels, but y has {len(reader.names)}.")


def _convert_to_column(labels: pd.Series) -> Array:
    return labels.to_numpy(object)[:, None]
