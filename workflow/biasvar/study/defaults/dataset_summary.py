"""The properties of a table that the default study depends on."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from biasvar.arrays import Features
from biasvar.decomposition.resampling.base import TableScheme
from biasvar.models.encoding.encoders import MAX_CATEGORIES
from biasvar.models.encoding.text import MAX_WORDS
from biasvar.tables.columns.labels import is_free_text

LARGE_ROW_COUNT = 20_000


@dataclass(frozen=True)
class DatasetSummary:
    """A table's size, classes and weights."""

    row_count: int
    feature_count: int  # after encoding
    output_count: int
    n_train: int  # the default size of each of two disjoint training sets
    class_sizes: tuple[int, ...] = ()  # in descending order
    # Training sets of whole groups vary in size. This is a conservative lower bound on their
    # fraction of the nominal size.
    min_size_fraction: float = 1.0
    is_weighted: bool = False
    positive_fraction: float = 1.0  # of a numeric target's values that are above 0
    mean_target: float = 1.0  # the mean absolute value of a numeric target

    @classmethod
    def from_scheme(cls, scheme: TableScheme) -> Self:
        """Summarize the table of `scheme`, which must have the default training size."""
        table, dataset = scheme.table, scheme.table.dataset
        y = dataset.y[: table.row_count]
        min_size_fraction, n_train = 1.0, scheme.test_set.n_train or 0
        if table.groups is not None and table.times is None:
            group_sizes = np.sort(np.unique(table.groups, return_counts=True)[1])
            smallest_decile = group_sizes[: max(1, len(group_sizes) // 10)]
            min_size_fraction = 0.7 * smallest_decile.mean() / group_sizes.mean()
            n_train = (table.row_count - scheme.test_size) // 2
        class_sizes = []
        if dataset.classes is not None:
            class_sizes = np.unique(y, return_counts=True)[1].tolist()
        return cls(
            row_count=table.row_count,
            feature_count=count_encoded_features(dataset.X),
            output_count=y.shape[1],
            n_train=n_train,
            class_sizes=tuple(sorted(class_sizes, reverse=True)),
            min_size_fraction=min_size_fraction,
            is_weighted=dataset.weights is not None,
            positive_fraction=(y > 0).mean(axis=0).min(),
            mean_target=np.abs(y).mean(),
        )

    @property
    def class_count(self) -> int:
        """The number of classes, which is 0 for regression."""
        return len(self.class_sizes)

    @property
    def cell_count(self) -> int:
        return self.row_count * self.feature_count

    @property
    def is_large(self) -> bool:
        return self.row_count > LARGE_ROW_COUNT


def count_encoded_features(X: Features) -> int:
    """Estimate the number of columns after one-hot and bag-of-words encoding."""
    feature_count = int(np.prod(X.shape[1:]))
    if isinstance(X, pd.DataFrame):
        for _, column in X.select_dtypes(exclude="number").items():
            if is_free_text(column):
                feature_count += MAX_WORDS - 1
            else:
                feature_count += min(column.nunique(dropna=False), MAX_CATEGORIES) - 1
    return feature_count
