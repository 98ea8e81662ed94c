"""Converting a DataFrame for the boosting libraries: strings to categories, and valid names."""

from collections.abc import Container
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from biasvar.arrays import Array
from biasvar.models.encoding.encoders import MAX_CATEGORIES


@dataclass(frozen=True, eq=False)
class CategoryEncoder:
    """The categories of one training set, by column index.

    With `one_hot`, it holds only the `MAX_CATEGORIES` most frequent ones of each column.
    """

    categories_by_column: dict[int, pd.Index]
    one_hot: bool = False

    @classmethod
    def from_frame(
        cls, X: pd.DataFrame, skipped: Container[str | int] = (), one_hot: bool = False
    ) -> Self:
        """Fit on the string and categorical columns whose name or index is not in `skipped`."""
        categories_by_column = {}
        for index, (name, dtype) in enumerate(X.dtypes.items()):
            if index in skipped or (isinstance(name, str) and name in skipped):
                continue
            if isinstance(dtype, pd.CategoricalDtype):
                categories = dtype.categories
            elif pd.api.types.is_string_dtype(dtype):
                categories = pd.Index(X.iloc[:, index].dropna().unique())
            else:
                continue
            if one_hot:
                categories = _select_frequent(X.iloc[:, index], categories)
            categories_by_column[index] = categories
        return cls(categories_by_column, one_hot)

    def encode(self, X: pd.DataFrame, keep_labels: bool) -> pd.DataFrame:
        """Return `X` with the fitted categories. An unseen category becomes a missing value.

        Integers are the one category type that all libraries accept, so they replace the labels
        unless `keep_labels` is set.
        """
        if self.one_hot:
            return self._encode_one_hot(X)
        X = X.copy(deep=False)
        for index, categories in self.categories_by_column.items():
            column = X.iloc[:, index]
            if keep_labels and len(categories):
                labels = categories
            else:
                labels = list(range(len(categories) or 1))
            is_ordered = getattr(column.dtype, "ordered", False)
            codes = categories.get_indexer(column)
            X.isetitem(index, pd.Categorical.from_codes(codes, labels, is_ordered))
        return X

    def _encode_one_hot(self, X: pd.DataFrame) -> pd.DataFrame:
        """Replace each categorical column by its first indicator, and append the others.

        Every column keeps its index and name, which options such as `monotone_constraints` use.
        """
        X = X.copy(deep=False)
        indicators: dict[str, Array] = {}
        for index, categories in self.categories_by_column.items():
            codes = categories.get_indexer(X.iloc[:, index])
            X.isetitem(index, (codes == 0).astype(np.uint8))
            for code in range(1, len(categories)):
                indicators[f"category_{index}_{code}"] = (codes == code).astype(np.uint8)
        return pd.concat([X, pd.DataFrame(indicators, index=X.index)], axis=1)


def rename_columns(X: pd.DataFrame, forbidden_characters: str) -> pd.DataFrame:
    """Replace each column name that contains one of `forbidden_characters`."""
    forbidden = set(forbidden_characters)
    if forbidden.isdisjoint("".join(map(str, X.columns))):
        return X
    names = [
        str(name) if forbidden.isdisjoint(str(name)) else f"column_{index}"
        for index, name in enumerate(X.columns)
    ]
    return X.set_axis(names, axis=1)


def _select_frequent(column: pd.Series, categories: pd.Index) -> pd.Index:
    codes = categories.get_indexer(column)
    counts = np.bincount(codes[codes >= 0], minlength=len(categories))
    return categories[np.sort(np.argsort(-counts, kind="stable")[:MAX_CATEGORIES])]
