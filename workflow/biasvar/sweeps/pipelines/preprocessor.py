"""A pipeline's transformers, as a map from a batch to the same fits on transformed features."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from biasvar.arrays import Array, Features
from biasvar.datasets.batch import Batch, IndexedDataset
from biasvar.datasets.polars_frames import is_polars_frame
from biasvar.limits import CHUNK_ELEMENTS
from biasvar.models.encoding.encoders import CachedEncoder
from biasvar.models.factory import EstimatorFactory
from biasvar.models.seeding import offset_seed
from biasvar.sweeps.known_parameters import KnownParameters, get_class_name
from biasvar.sweeps.pipelines.column_steps import ArrayColumnTransformer
from biasvar.sweeps.pipelines.scalers import BatchedScaler
from biasvar.sweeps.plan import UnsupportedBatchError
from biasvar.sweeps.refit import validate_parameters_once

# These transformers learn only the number of features from a training set.
STATELESS_STEPS = {
    "sklearn.PolynomialFeatures": KnownParameters("degree include_bias interaction_only order"),
    "sklearn.Normalizer": KnownParameters("copy norm"),
    "sklearn.Binarizer": KnownParameters("copy threshold"),
}


def is_stateless(step: Any) -> bool:
    """Return whether `step` transforms each row independently of the training set."""
    class_name = get_class_name(step)
    if class_name.startswith("biasvar."):
        return not get_tags(step).requires_fit
    return class_name in STATELESS_STEPS and STATELESS_STEPS[class_name].can_handle(step)


@dataclass(frozen=True, eq=False)
class _TransformedFit:
    """`X` holds the dataset's `rows` as one fit transforms them. `train` and `query` index `X`."""

    X: Features
    rows: Array
    train: Array
    query: Array


@dataclass(frozen=True, eq=False)
class PipelinePreprocessor:
    """All steps of a pipeline but the last. `factory` copies and seeds a pipeline of only those.

    `scaler` or `column_transformer`, if set, is a faster equivalent of the steps.
    """

    factory: EstimatorFactory
    is_stateless: bool
    is_fortran_order: bool = False
    scaler: BatchedScaler | None = None
    column_transformer: ArrayColumnTransformer | CachedEncoder | None = None

    @classmethod
    def from_pipeline(cls, pipeline: Pipeline, sample: Batch) -> Self:
        """Use a faster equivalent if it reproduces the steps on `sample`'s first training set."""
        final_name = pipeline.steps[-1][0]
        prefix_pipeline = Pipeline([*pipeline.steps[:-1], (final_name, "passthrough")])
        steps, dataset, train = _list_transformers(prefix_pipeline), sample.dataset, sample.train[0]
        preprocessor = cls(EstimatorFactory(prefix_pipeline), all(map(is_stateless, steps)))
        _, expected = preprocessor._fit_transform(dataset, train, int(sample.seeds[0]))
        is_fortran_order = isinstance(expected, np.ndarray) and expected.flags.fnc
        preprocessor = replace(preprocessor, is_fortran_order=is_fortran_order)
        if preprocessor.is_stateless:
            return preprocessor
        if scaler := BatchedScaler.from_steps(steps, dataset, train, expected):
            return replace(preprocessor, scaler=scaler)
        if encoder := CachedEncoder.from_steps(steps, dataset):
            return replace(preprocessor, column_transformer=encoder)
        column_transformer = ArrayColumnTransformer.from_steps(steps, dataset, train, expected)
        return replace(preprocessor, column_transformer=column_transformer)

    @property
    def is_batched(self) -> bool:
        """Whether one call transforms many training sets."""
        return self.is_stateless or self.scaler is not None

    @property
    def releases_gil(self) -> bool:
        """Whether it spends little time in Python code, where threads block each other."""
        return self.is_batched or isinstance(self.column_transformer, CachedEncoder)

    def transform_batch(self, batch: Batch) -> Iterator[Batch]:
        """Yield the same fits in order, on transformed features and with the final step's seeds."""
        batch = replace(batch, seeds=offset_seed(batch.seeds, len(self.factory.random_params)))
        chunks = self._iter_transformed_chunks(batch)
        return map(_use_fortran_order, chunks) if self.is_fortran_order else chunks

    def _iter_transformed_chunks(self, batch: Batch) -> Iterator[Batch]:
        if self.is_stateless and len(batch.dataset) <= batch.train.size + batch.query_rows.size:
            yield from self._transform_whole_dataset(batch)
        elif self.scaler is not None and batch.dataset.dense_X is not None:
            yield _scale_batch(self.scaler, batch)
        else:
            yield from self._transform_each_fit(batch)

    def _transform_whole_dataset(self, batch: Batch) -> list[Batch]:
        rows = np.arange(len(batch.dataset))
        _, X = self._fit_transform(batch.dataset, rows, 0)
        dataset = _replace_features(batch.dataset, rows, X.tocsr() if sparse.issparse(X) else X)
        elements_per_fit = (batch.train.shape[1] + batch.query_rows.shape[1]) * X.shape[1]
        return replace(batch, dataset=dataset, source=None).split_into_chunks(elements_per_fit)

    def _transform_each_fit(self, batch: Batch) -> Iterator[Batch]:
        start = 0
        chunk: list[_TransformedFit] = []
        for fit_index in range(len(batch)):
            with validate_parameters_once(fit_index):
                fit = self._transform_as_arrays(batch, fit_index)
                if fit is None:
                    fit = self._transform_with_steps(batch, fit_index)
            if chunk and not _can_append(chunk, fit):
                yield _concatenate_fits(batch[start:fit_index], chunk)
                start, chunk = fit_index, []
            chunk.append(fit)
        yield _concatenate_fits(batch[start:], chunk)

    def _fit_transform(
        self, dataset: IndexedDataset, rows: Array, seed: int
    ) -> tuple[list[Any], Features]:
        """Return new copies of the steps, fitted on `rows`, and their output for those rows."""
        steps = _list_transformers(self.factory.make_estimator(seed))
        X, y = dataset.take_original_features(rows), dataset.take_targets(rows)
        with self.factory.seed_global_state(seed):
            for step in steps:
                if hasattr(step, "fit_transform"):
                    X = step.fit_transform(X, y)
                else:
                    X = step.fit(X, y).transform(X)
        return steps, X

    def _transform_as_arrays(self, batch: Batch, fit_index: int) -> _TransformedFit | None:
        if self.column_transformer is None:
            return None
        train, test = batch.train[fit_index], batch.test[fit_index]
        rows, inverse = np.unique(np.concatenate([train, test]), return_inverse=True)
        try:
            X = self.column_transformer.transform_rows(batch.dataset, train, rows)
        except UnsupportedBatchError:
            return None
        train_indices, query_indices = inverse[: len(train)], inverse[len(train) :]
        if batch.scores_training:
            query_indices = np.append(query_indices, train_indices)
        return _TransformedFit(X, rows, train_indices, query_indices)

    def _transform_with_steps(self, batch: Batch, fit_index: int) -> _TransformedFit:
        dataset, train = batch.dataset, batch.train[fit_index]
        seed = offset_seed(int(batch.seeds[fit_index]), -len(self.factory.random_params))
        steps, X_train = self._fit_transform(dataset, train, seed)
        rows, query_indices = batch.get_unique_query_rows(fit_index)
        X = dataset.take_original_features(rows)
        with self.factory.seed_global_state(offset_seed(seed, -1)):
            for step in steps:
                X = step.transform(X)
        # `fit_transform` and `transform` can differ on the training rows, as in `TargetEncoder`.
        train_indices = query_indices[batch.test.shape[1] :]
        if not (isinstance(X, np.ndarray) and np.array_equal(X[train_indices], X_train)):
            train_indices = len(rows) + np.arange(len(train))
            X, rows = _stack_features(X, X_train), np.concatenate([rows, train])
        if X.shape[0] != len(rows):
            raise UnsupportedBatchError
        return _TransformedFit(X, rows, train_indices, query_indices)


def _list_transformers(pipeline: Pipeline) -> list[Any]:
    return [step for _, step in pipeline.steps if step is not None and step != "passthrough"]


def _scale_batch(scaler: BatchedScaler, batch: Batch) -> Batch:
    """Return a batch on a dataset that holds each fit's scaled rows in turn."""
    dataset, (fit_count, n_train), n_test = batch.dataset, batch.train.shape, batch.test.shape[1]
    if len(dataset) <= n_train + n_test:
        # Scale the whole dataset, so that a row that is drawn twice remains one row.
        rows = np.broadcast_to(np.arange(len(dataset)), (fit_count, len(dataset)))
        train, test = batch.train, batch.test
    else:
        rows = np.hstack([batch.test, batch.train])
        train, test = n_test + np.arange(n_train), np.arange(n_test)
    X = scaler.transform_rows(dataset, batch.train, rows).reshape(rows.size, -1)
    offsets = rows.shape[1] * np.arange(fit_count)[:, None]
    dataset = _replace_features(dataset, rows.ravel(), X)
    return replace(batch, dataset=dataset, train=train + offsets, test=test + offsets, source=None)


def _can_append(chunk: list[_TransformedFit], fit: _TransformedFit) -> bool:
    first_X, X = chunk[0].X, fit.X
    return (
        isinstance(first_X, np.ndarray)
        and isinstance(X, np.ndarray)
        and (first_X.shape[1:], first_X.dtype) == (X.shape[1:], X.dtype)
        and X.size * len(chunk) < CHUNK_ELEMENTS
    )


def _concatenate_fits(batch: Batch, fits: list[_TransformedFit]) -> Batch:
    """Return a batch on the rows of all `fits`, whose test rows are their query rows."""
    offsets = np.cumsum([0, *(len(fit.rows) for fit in fits[:-1])])[:, None]
    X = fits[0].X if len(fits) == 1 else np.concatenate([fit.X for fit in fits])
    return replace(
        batch,
        dataset=_replace_features(batch.dataset, np.concatenate([fit.rows for fit in fits]), X),
        train=np.array([fit.train for fit in fits]) + offsets,
        test=np.array([fit.query for fit in fits]) + offsets,
        scores_training=False,
        source=None,
    )


def _replace_features(dataset: IndexedDataset, rows: Array, X: Features) -> IndexedDataset:
    """Return the targets, weights and groups of `rows`, with `X` as their features."""
    return replace(
        dataset,
        X=X,
        y=dataset.y[rows],
        weights=None if dataset.weights is None else dataset.weights[rows],
        groups=None if dataset.groups is None else dataset.groups[rows],
        polars_X=None,
    )


def _stack_features(top: Features, bottom: Features) -> Features:
    """Concatenate rows. Raise UnsupportedBatchError if that would change the columns or dtypes."""
    if isinstance(top, np.ndarray) and isinstance(bottom, np.ndarray):
        return np.concatenate([top, bottom])
    if sparse.issparse(top) and sparse.issparse(bottom):
        return sparse.vstack([top, bottom], format="csr")
    if is_polars_frame(top) and is_polars_frame(bottom) and top.schema == bottom.schema:
        return top.vstack(bottom)
    are_frames = isinstance(top, pd.DataFrame) and isinstance(bottom, pd.DataFrame)
    if are_frames and top.dtypes.equals(bottom.dtypes):
        return pd.concat([top, bottom])
    raise UnsupportedBatchError


class _FortranOrderDataset(IndexedDataset):
    def take_features(self, rows: Array) -> Features:
        return np.asfortranarray(self.X[rows])


def _use_fortran_order(batch: Batch) -> Batch:
    """Make rows reach the estimator in Fortran order, which changes the rounding of its sums."""
    if not isinstance(batch.dataset.X, np.ndarray):
        return batch
    names = [field.name for field in fields(IndexedDataset) if field.init]
    dataset = _FortranOrderDataset(**{name: getattr(batch.dataset, name) for name in names})
    return replace(batch, dataset=dataset)
