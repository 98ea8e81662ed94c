"""Common DataFrame preprocessing, reproduced on arrays.

scikit-learn spends several milliseconds per call validating a frame, which is more than most
solvers need for a whole sweep. Here the frame is converted once. Scalers and imputers remain
scikit-learn's; only one-hot encoding is reimplemented, on category codes.
"""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from biasvar.arrays import Array, Features
from biasvar.datasets.batch import IndexedDataset
from biasvar.private_api.scikit_learn import take_columns
from biasvar.sweeps.known_parameters import KnownParameters, get_class_name
from biasvar.sweeps.plan import UnsupportedBatchError

MemoryOrder = Literal["F", "C"]

NUMERIC_STEPS = {
    "sklearn.StandardScaler": KnownParameters("copy with_mean with_std"),
    "sklearn.MinMaxScaler": KnownParameters("clip copy feature_range"),
    "sklearn.MaxAbsScaler": KnownParameters("clip copy"),
    "sklearn.RobustScaler": KnownParameters(
        "copy quantile_range unit_variance with_centering with_scaling"
    ),
    "sklearn.SimpleImputer": KnownParameters(
        "add_indicator copy fill_value keep_empty_features missing_values strategy"
    ),
}
SUPPORTED_STEPS = NUMERIC_STEPS | {
    "sklearn.Pipeline": KnownParameters("memory steps verbose", at_default="transform_input"),
    "sklearn.ColumnTransformer": KnownParameters(
        "n_jobs remainder sparse_threshold transformers verbose verbose_feature_names_out",
        at_default="transformer_weights",
    ),
    "sklearn.OneHotEncoder": KnownParameters(
        "feature_name_combiner handle_unknown max_categories sparse_output",
        at_default="categories drop dtype min_frequency",
    ),
}


def get_supported_class_name(step: Any) -> str | None:
    """Return the step's key in `SUPPORTED_STEPS`; None if it has none or an unknown parameter."""
    class_name = get_class_name(step)
    if class_name in SUPPORTED_STEPS and SUPPORTED_STEPS[class_name].can_handle(step):
        return class_name
    return None


@dataclass(frozen=True, eq=False)
class ArrayColumnTransformer:
    """A bitwise equivalent of some transformers on a DataFrame.

    Below a density of `sparse_threshold` their output would be sparse, which is not supported.
    """

    blocks: Sequence[_NumericBlock | _OneHotBlock]
    sparse_threshold: float = 0.0

    @classmethod
    def from_steps(
        cls, steps: list[Any], dataset: IndexedDataset, train: Array, expected: Features
    ) -> Self | None:
        """Return None unless it reproduces `expected`, the output of `steps` on `train`."""
        if not (isinstance(dataset.X, pd.DataFrame) and isinstance(expected, np.ndarray)):
            return None
        # The memory order determines the order of summation, and so the last bits of a mean.
        for order in ("F", "C"):
            try:
                transformer = cls._parse_steps(steps, dataset.X, order)
                actual = transformer.transform_rows(dataset, train, train)
            except UnsupportedBatchError:
                return None
            if expected.dtype == object:
                expected = expected.astype(float)
            if expected.dtype == actual.dtype and np.array_equal(actual, expected, equal_nan=True):
                return transformer
        return None

    @classmethod
    def _parse_steps(cls, steps: list[Any], frame: pd.DataFrame, order: MemoryOrder) -> Self:
        if list(map(get_supported_class_name, steps)) != ["sklearn.ColumnTransformer"]:
            return cls([_NumericBlock.from_steps(steps, frame, list(range(frame.shape[1])), order)])
        blocks: list[_NumericBlock | _OneHotBlock] = []
        has_sparse_output = False
        for step, column_indices in _iter_column_selections(steps[0], frame):
            class_name = get_supported_class_name(step)
            if class_name == "sklearn.OneHotEncoder":
                blocks += [_OneHotBlock.from_encoder(step, index) for index in column_indices]
                has_sparse_output |= step.sparse_output
            elif class_name == "sklearn.Pipeline":
                inner_steps = [inner_step for _, inner_step in step.steps]
                blocks.append(_NumericBlock.from_steps(inner_steps, frame, column_indices, order))
            else:
                blocks.append(_NumericBlock.from_steps([step], frame, column_indices, order))
        return cls(blocks, steps[0].sparse_threshold if has_sparse_output else 0.0)

    def transform_rows(self, dataset: IndexedDataset, train: Array, rows: Array) -> Array:
        """Fit on `train`, and return the transformed `rows`."""
        outputs = [block.transform_rows(dataset, train, rows) for block in self.blocks]
        if not outputs:
            raise UnsupportedBatchError
        nonzero_count = sum(
            1 if isinstance(block, _OneHotBlock) else output.shape[1]
            for block, output in zip(self.blocks, outputs, strict=True)
        )
        if nonzero_count / sum(output.shape[1] for output in outputs) < self.sparse_threshold:
            raise UnsupportedBatchError
        return np.hstack(outputs, dtype=float)


def _iter_column_selections(
    column_transformer: Any, frame: pd.DataFrame
) -> Iterator[tuple[Any, list[int]]]:
    """Yield each step of a `ColumnTransformer` that has output, with its column indices."""
    index_frame = pd.DataFrame([range(frame.shape[1])], columns=frame.columns)
    remaining = set(range(frame.shape[1]))
    for _, step, selection in column_transformer.transformers:
        if get_class_name(selection) == "sklearn.make_column_selector":
            selection = selection(frame)
        if callable(selection) or np.isscalar(selection):
            raise UnsupportedBatchError
        column_indices = take_columns(index_frame, selection).iloc[0].tolist()
        remaining -= set(column_indices)
        if column_indices and step != "drop":
            yield step, column_indices
    if remaining and column_transformer.remainder != "drop":
        yield column_transformer.remainder, sorted(remaining)


@dataclass(frozen=True, eq=False)
class _NumericBlock:
    """Numeric columns, and the scalers and imputers that are applied to them in turn."""

    steps: list[Any]
    column_indices: list[int]
    order: MemoryOrder

    @classmethod
    def from_steps(
        cls, steps: list[Any], frame: pd.DataFrame, column_indices: list[int], order: MemoryOrder
    ) -> Self:
        steps = [step for step in steps if step not in ("passthrough", None)]
        dtypes = frame.dtypes.iloc[column_indices]
        if not all(isinstance(dtype, np.dtype) and dtype.kind in "fiub" for dtype in dtypes):
            raise UnsupportedBatchError
        if not all(get_supported_class_name(step) in NUMERIC_STEPS for step in steps):
            raise UnsupportedBatchError
        return cls(steps, column_indices, order)

    def transform_rows(self, dataset: IndexedDataset, train: Array, rows: Array) -> Array:
        values = dataset.get_or_compute(
            ("numeric columns", *self.column_indices),
            lambda: np.ascontiguousarray(dataset.X.iloc[:, self.column_indices], dtype=float),
        )
        X_train, X = np.asarray(values[train], order=self.order), values[rows]
        for index, step in enumerate(self.steps):
            fitted_step = deepcopy(step).fit(X_train)
            X = fitted_step.transform(X)
            if index < len(self.steps) - 1:
                X_train = fitted_step.transform(X_train)
        if not isinstance(X, np.ndarray):
            raise UnsupportedBatchError
        return X


@dataclass(frozen=True, eq=False)
class _OneHotBlock:
    """One categorical column, and the `OneHotEncoder` whose output it reproduces."""

    encoder: Any
    column_index: int

    @classmethod
    def from_encoder(cls, encoder: Any, column_index: int) -> Self:
        if encoder.handle_unknown not in ("error", "ignore"):
            raise UnsupportedBatchError
        return cls(encoder, column_index)

    def transform_rows(self, dataset: IndexedDataset, train: Array, rows: Array) -> Array:
        codes = dataset.get_or_compute(
            ("category codes", self.column_index), lambda: self._compute_codes(dataset)
        )
        counts = np.bincount(codes[train], minlength=codes.max() + 1)
        frequent_codes = train_codes = np.flatnonzero(counts)
        max_categories = self.encoder.max_categories or np.inf
        if len(train_codes) >= max_categories:
            # The infrequent categories share the last output column.
            by_frequency = train_codes[np.argsort(counts[train_codes], kind="stable")]
            frequent_codes = np.sort(by_frequency[len(train_codes) + 1 - max_categories :])
        column_by_code = np.full(len(counts), -1)
        column_by_code[train_codes] = len(frequent_codes)
        column_by_code[frequent_codes] = np.arange(len(frequent_codes))
        columns = column_by_code[codes[rows], None]
        if self.encoder.handle_unknown == "error" and columns.min() < 0:
            raise UnsupportedBatchError
        return columns == np.arange(column_by_code.max() + 1)

    def _compute_codes(self, dataset: IndexedDataset) -> Array:
        """Return each row's category index, in the encoder's order of categories."""
        encoder = type(self.encoder)().set_output(transform="default")
        try:
            return encoder.fit_transform(dataset.X.iloc[:, [self.column_index]]).indices
        except (TypeError, ValueError) as error:
            raise UnsupportedBatchError from error
