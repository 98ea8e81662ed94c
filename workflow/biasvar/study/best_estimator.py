"""Constructing the unfitted estimator that `study.best` returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from biasvar.datasets.batch import IndexedDataset
from biasvar.datasets.dataset import Dataset
from biasvar.datasets.validation import CheckedTable
from biasvar.evaluation.challenger import can_fit_challenger
from biasvar.metrics.losses.base import Loss
from biasvar.models.adapters.estimator import find_library_adapter
from biasvar.models.challenger import ChallengerClassifier, ChallengerRegressor
from biasvar.models.challenger.blending import Blend
from biasvar.models.challenger.validation_splits import SplitKind
from biasvar.models.factory import clone_with_params
from biasvar.models.introspection import list_subestimators
from biasvar.models.reselection import ReselectingClassifier, ReselectingRegressor
from biasvar.models.spec import ModelSpec
from biasvar.models.table_model import TableModel
from biasvar.study.runner import build_experiment
from biasvar.study.spec import StudySpec, TableSource

# Up to this multiple of the study's rows, the best estimator is the one that the study measured.
MAX_MEASURED_ROWS_FACTOR = 1.5


@dataclass(frozen=True)
class Revalidation:
    """Above `max_rows`, the estimator validates its choice again, on splits like the study's."""

    max_rows: int
    split: SplitKind
    gap: int
    group_column: str | None = None
    time_column: str | None = None

    @classmethod
    def from_dataset(cls, dataset: Dataset, loss: Loss) -> Self:
        configuration = dataset.get_split_configuration(loss.is_classification)
        table, note = configuration.table, configuration.note
        max_rows = int(MAX_MEASURED_ROWS_FACTOR * table.row_count)
        if note.split == "groups":
            return cls(max_rows, "groups", 0, group_column=note.split_by)
        if table.times is None:
            return cls(max_rows, "rows", 0)
        gap = int(table.gap)
        if note.split_by is None and (np.diff(table.times) == 1).all():
            return cls(max_rows, "row order", gap)
        if table.groups is None or pd.Series(table.times).groupby(table.groups).nunique().max() > 1:
            return cls(max_rows, "time", gap, time_column=note.split_by)
        group_names = [*configuration.group_columns, getattr(dataset.groups, "name", None)]
        group_column = None if group_names[0] is None else str(group_names[0])
        return cls(max_rows, "grouped time", gap, group_column, note.split_by)

    @property
    def column_params(self) -> dict[str, str]:
        """The parameters of `TableModel` that name the columns of the split."""
        columns = {"groups": self.group_column, "time": self.time_column}
        return {param: name for param, name in columns.items() if name is not None}


def build_challenger_estimator(spec: StudySpec, loss: Loss, blend: Blend) -> BaseEstimator:
    """Return the unfitted challenger, which keeps `blend` on about the study's rows."""
    source = spec.data
    assert isinstance(source, TableSource)
    revalidation = Revalidation.from_dataset(source.dataset, loss)
    estimator_class = ChallengerClassifier if loss.is_classification else ChallengerRegressor
    estimator = estimator_class(
        loss.name,
        blend,
        max_blend_rows=revalidation.max_rows,
        split=revalidation.split,
        gap=revalidation.gap,
    )
    model, table = ModelSpec("challenger", estimator, {}), source.get_table(loss)
    return _adapt_to_table(estimator, model, source.dataset, table, revalidation.column_params)


def build_model_estimator(
    spec: StudySpec, name: str, param_index: int, can_reselect: bool
) -> BaseEstimator:
    """Return the unfitted model `name`, with the hyperparameters at `param_index` of its grid.

    With `can_reselect`, the challenger replaces it on clearly more rows if it is better there.
    """
    experiment, source = build_experiment(spec, name), spec.data
    model, loss = experiment.model, experiment.loss
    estimator = clone_with_params(model.estimator, model.param_grid[param_index])
    if not isinstance(source, TableSource):
        return estimator
    table = source.get_table(loss, model)
    if not can_reselect or model.fit_params or not can_fit_challenger(table, loss):
        return _adapt_to_table(estimator, model, source.dataset, table, {})
    revalidation = Revalidation.from_dataset(source.dataset, loss)
    reselector_class = ReselectingClassifier if loss.is_classification else ReselectingRegressor
    estimator = reselector_class(
        estimator, revalidation.max_rows, loss.name, revalidation.split, revalidation.gap
    )
    return _adapt_to_table(estimator, model, source.dataset, table, revalidation.column_params)


def _adapt_to_table(
    estimator: BaseEstimator,
    model: ModelSpec,
    dataset: Dataset,
    table: CheckedTable,
    column_params: Mapping[str, str],
) -> BaseEstimator:
    """Return `estimator`, in a `TableModel` if it cannot take the user's table as it is."""
    if not column_params and not _needs_table_model(estimator, model, dataset, table.dataset):
        return estimator
    table_model = _wrap_in_table_model(estimator, model, dataset, table.dataset)
    return table_model.set_params(**column_params)


def _needs_table_model(
    estimator: Any, model: ModelSpec, dataset: Dataset, training_data: IndexedDataset
) -> bool:
    """Whether `estimator` relies on work that the study did between `dataset` and the fits."""
    return bool(
        dataset.column_kinds
        or dataset.has_cleaned_target
        or dataset.has_unusable_rows
        or model.prefix
        or model.fit_params.shared
        or training_data.weights is not None
        or _list_columns(training_data) != (list(getattr(dataset.X, "columns", ())) or None)
        or any(find_library_adapter(part) for part in list_subestimators(estimator))
    )


def _wrap_in_table_model(
    estimator: Any, model: ModelSpec, dataset: Dataset, training_data: IndexedDataset
) -> TableModel:
    """Wrap `estimator` so that it accepts X and y in the form that the user passed them."""
    columns = _list_columns(training_data)
    column_kinds: dict[str, Any] = {
        name: dataset.column_kinds[name] for name in columns or () if name in dataset.column_kinds
    }
    return TableModel(
        estimator,
        training_data.classes is not None,
        None if column_kinds else columns,
        column_kinds or None,
        fit_params=dict(model.fit_params.shared) or None,
        weights=_get_column_name(dataset.sample_weight, default="weights"),
        exposure=_get_column_name(dataset.exposure, default="exposure"),
        **_get_reader_params(dataset.notes, training_data),
    )


def _list_columns(training_data: IndexedDataset) -> list[Any] | None:
    return list(training_data.X.columns) if isinstance(training_data.X, pd.DataFrame) else None


def _get_column_name(values: Any, default: str) -> str | None:
    """Return the column name for `values`, which is None, a name or a value for each row."""
    if values is None or isinstance(values, str):
        return values
    return str(getattr(values, "name", None) or default)


def _get_reader_params(notes: Mapping[str, Any], training_data: IndexedDataset) -> dict[str, Any]:
    """Return the parameters of `TableModel` that reproduce the reader's choices in `notes`."""
    formats = notes.get("formats", {})
    classes = () if training_data.classes is None else training_data.classes
    labels = [str(label) for label in classes]
    targets = [
        {
            "name": column["name"],
            "kind": column["kind"],
            "format": formats.get(column["name"], {}),
            "labels": labels,
        }
        for column in notes.get("columns", ())
        if column["role"] == "target"
    ]
    return {
        "formats": formats or None,
        "cell_options": notes.get("cell_options") or None,
        "targets": targets or None,
    }
