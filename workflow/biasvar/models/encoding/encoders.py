"""Transformers that convert a table with categories, text, dates and missing values to features."""

from collections.abc import Hashable, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin

from biasvar.arrays import Array, Features
from biasvar.datasets.batch import IndexedDataset
from biasvar.datasets.polars_frames import convert_to_pandas
from biasvar.models.encoding.columns import (
    CategoricalColumn,
    ColumnArrays,
    convert_to_numeric,
    find_convertible_columns,
    get_numeric_mask,
)
from biasvar.models.encoding.text import Vocabulary
from biasvar.tables.columns.labels import MAX_LABELS, is_free_text

MAX_CATEGORIES = 30  # for each column; rarer categories get no indicator


class Encoder(TransformerMixin, BaseEstimator):
    """Encode a table as a float matrix.

    The output has the numeric columns, then a missing-value indicator for each imputed column,
    then the indicators of categories and of words. A missing category is a category of its own.

    A ColumnTransformer of an imputer, a scaler and a one-hot encoder does the same, but takes
    longer than most fits on a small table.

    Parameters
    ----------
    impute : bool, default=True
        Whether to replace missing numbers by their column's median.
    standardize : bool, default=False
        Whether to scale the numeric columns to mean 0 and variance 1.
    """

    def __init__(self, impute: bool = True, standardize: bool = False) -> None:
        self.impute = impute
        self.standardize = standardize

    def fit(self, X: Features, y: ArrayLike | None = None) -> Self:
        frame = _convert_to_frame(X)
        self.convertible_columns_ = find_convertible_columns(frame)
        frame = convert_to_numeric(frame, self.convertible_columns_)
        self.numeric_mask_ = get_numeric_mask(frame)
        return self.fit_columns(ColumnArrays.from_frame(frame, self.numeric_mask_), y)

    def transform(self, X: Features) -> Array:
        frame = convert_to_numeric(_convert_to_frame(X), self.convertible_columns_)
        return self.transform_columns(ColumnArrays.from_frame(frame, self.numeric_mask_))

    def fit_columns(self, columns: ColumnArrays, y: ArrayLike | None) -> Self:
        """Fit on a table that is already converted to arrays."""
        numeric = columns.numeric
        numeric_count = numeric.shape[1]
        missing_mask = np.isnan(numeric)
        if self.impute:
            self.imputed_columns_ = np.flatnonzero(missing_mask.any(axis=0))
            self.medians_ = _compute_medians(numeric, missing_mask)
        else:
            self.imputed_columns_ = np.empty(0, dtype=int)
            self.medians_ = np.zeros(numeric_count)

        if self.standardize:
            imputed = np.where(missing_mask, self.medians_, numeric)
            self.centers_ = imputed.mean(axis=0)
            self.scales_ = np.where(np.ptp(imputed, axis=0) > 0, imputed.std(axis=0), 1.0)
        else:
            self.centers_, self.scales_ = np.zeros(numeric_count), np.ones(numeric_count)

        self.categories_: list[Array | Vocabulary] = []
        for column in columns.categorical:
            categories = column.select_frequent(MAX_CATEGORIES)
            if len(categories) > MAX_LABELS and column.is_free_text():
                self.categories_.append(Vocabulary.from_documents(column.values, y))
            else:
                self.categories_.append(categories)
        return self

    def transform_columns(self, columns: ColumnArrays) -> Array:
        """Transform a table that is already converted to arrays."""
        numeric = columns.numeric
        missing_mask = np.isnan(numeric)
        if self.impute:
            numeric = np.where(missing_mask, self.medians_, numeric)
        blocks = [(numeric - self.centers_) / self.scales_, missing_mask[:, self.imputed_columns_]]
        for column, categories in zip(columns.categorical, self.categories_, strict=True):
            if isinstance(categories, Vocabulary):
                blocks.append(categories.encode(column.values))
            else:
                blocks.append(column.encode_one_hot(categories))
        return np.hstack(blocks)


@dataclass(frozen=True, eq=False)
class CachedEncoder:
    """Applies an `Encoder` to many training sets, and converts their dataset to arrays once."""

    encoder: Encoder

    @classmethod
    def from_steps(cls, steps: list[BaseEstimator], dataset: IndexedDataset) -> Self | None:
        """Return None unless `steps` is one `Encoder` and every object column holds strings.

        The inferred type of a column of mixed objects depends on the rows that are drawn.
        """
        if [type(step) for step in steps] != [Encoder]:
            return None
        for _, column in pd.DataFrame(dataset.X).items():
            if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
                return None
        return cls(steps[0])

    def transform_rows(self, dataset: IndexedDataset, train: Array, rows: Array) -> Array:
        """Fit the encoder on the rows `train`, and transform `rows`."""

        def convert_dataset() -> ColumnArrays:
            frame = pd.DataFrame(dataset.X)
            frame = convert_to_numeric(frame, find_convertible_columns(frame))
            return ColumnArrays.from_frame(frame, get_numeric_mask(frame))

        columns = dataset.get_or_compute("column arrays", convert_dataset)
        encoder = copy(self.encoder).fit_columns(columns.take(train), dataset.take_targets(train))
        return encoder.transform_columns(columns.take(rows))


class NativeEncoder(TransformerMixin, BaseEstimator):
    """Encode a table for a library that handles categories and missing values itself.

    Columns keep their names and positions. Dates become numbers. Free text becomes its length, and
    indicators of its words are appended.

    Parameters
    ----------
    max_categories : int, optional
        If set, other string columns become categorical, with this many categories at most. Rarer
        ones become missing values.
    passthrough : sequence of str or int, default=()
        The names or indices of string columns to leave unchanged.
    """

    def __init__(
        self, max_categories: int | None = None, passthrough: Sequence[Hashable] = ()
    ) -> None:
        self.max_categories = max_categories
        self.passthrough = passthrough

    def fit(self, X: Features, y: ArrayLike | None = None) -> Self:
        frame = _convert_to_frame(X)
        self.convertible_columns_ = find_convertible_columns(frame)
        self.vocabularies_: dict[int, Vocabulary] = {}
        self.categories_: dict[int, pd.Index] = {}
        for index in np.flatnonzero(~get_numeric_mask(frame)).tolist():
            column = frame.iloc[:, index]
            if index in self.convertible_columns_:
                continue
            if index in self.passthrough or column.name in self.passthrough:
                continue
            if is_free_text(column):
                self.vocabularies_[index] = Vocabulary.from_documents(column.to_numpy(object), y)
            elif self.max_categories:
                factorized = CategoricalColumn.from_series(column.dropna())
                categories = factorized.select_frequent(self.max_categories)
                self.categories_[index] = pd.Index(categories, dtype=object)
        return self

    def transform(self, X: Features) -> pd.DataFrame:
        frame = convert_to_numeric(_convert_to_frame(X), self.convertible_columns_)
        frame = frame.copy(deep=False)
        for index, categories in self.categories_.items():
            codes = categories.get_indexer(frame.iloc[:, index].to_numpy(object))
            all_codes = list(range(len(categories) or 1))
            frame.isetitem(index, pd.Categorical.from_codes(codes, all_codes))
        word_frames = []
        for index, vocabulary in self.vocabularies_.items():
            documents = frame.iloc[:, index].to_numpy(object)
            names = [f"word_{index}_{word_index}" for word_index in range(len(vocabulary.words))]
            indicators = vocabulary.encode(documents)
            word_frames.append(pd.DataFrame(indicators, frame.index, names, np.float32))
            lengths = [len(text) if isinstance(text, str) else np.nan for text in documents]
            frame.isetitem(index, lengths)
        if not word_frames:
            return frame
        return pd.concat([frame.rename(columns=str), *word_frames], axis=1)


def _convert_to_frame(X: Features) -> pd.DataFrame:
    return pd.DataFrame(convert_to_pandas(X))


def _compute_medians(values: Array, missing_mask: Array) -> Array:
    """Return each column's median, or 0 if it is empty.

    On a small table `np.nanmedian` takes ten times as long.
    """
    counts = (~missing_mask).sum(axis=0)
    middle_indices = np.array([(counts - 1) // 2, counts // 2])
    middle_values = np.take_along_axis(np.sort(values, axis=0), middle_indices, axis=0)
    return np.where(counts > 0, middle_values.mean(axis=0), 0)
