"""Cleaning a table for the user's own estimators, which receive the features unchanged.

Rows with a weight of 0 are dropped. `compare` also parses the target by the table reader's rules,
and drops the rows without one. An argument of the wrong shape is passed on unchanged, and is
rejected when the table is validated.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from biasvar.arrays import Array
from biasvar.datasets.dataset import Dataset
from biasvar.datasets.detection.columns import list_columns
from biasvar.datasets.detection.options import check_groups, is_specified
from biasvar.datasets.polars_frames import convert_to_pandas
from biasvar.datasets.validation import MIN_ROWS, check_target_matrix, check_weights
from biasvar.errors import InputError
from biasvar.models.spec import ModelSpec
from biasvar.models.table_target import ClassTarget, NumericTarget, choose_classes
from biasvar.models.validation import convert_array_like, take_rows
from biasvar.tables.frames import make_column_reader, translate_frame_errors
from biasvar.tables.sampling import draw_sample_rows

PER_ROW_FIELDS = ("X", "y", "groups", "time", "sample_weight", "exposure")


def prepare_dataset(
    dataset: Dataset,
    models: Sequence[ModelSpec],
    target_mask: Array | None = None,
    sample_size: int | None = None,
    is_classification: bool = False,
) -> tuple[Dataset, list[ModelSpec]]:
    """Drop rows outside `target_mask` or of weight 0 from `dataset` and the models' fit params.

    With `sample_size`, keep a random sample of the rest, with every class if `is_classification`.
    """
    dataset = replace(dataset, is_pairwise=any(model.is_pairwise for model in models))
    dataset = _filter_rows(dataset, target_mask)
    dataset = _filter_rows(dataset, _compute_weight_mask(dataset))
    dataset = replace(dataset, has_unusable_rows=dataset.row_indices is not None)
    if sample_size is not None:
        dataset = _sample_rows(dataset, sample_size, is_classification)
    rows = dataset.row_indices
    if rows is None:
        return dataset, list(models)
    return dataset, [replace(model, fit_params=model.fit_params.take(rows)) for model in models]


def clean_target(dataset: Dataset, is_classification: bool) -> tuple[Dataset, Array | None]:
    """Return `dataset` with parsed targets, and the mask of the rows that have a target.

    If parsing changes nothing, return `dataset` itself and no mask.
    """
    test = dataset.test
    targets = [dataset.y] if test is None else [dataset.y, test[1]]
    if any(np.ndim(target) not in (1, 2) or not np.size(target) for target in targets):
        return dataset, None
    originals = [np.asarray(pd.DataFrame(convert_array_like(target))) for target in targets]
    if all(values.dtype.kind in "biuf" and not pd.isna(values).any() for values in originals):
        return dataset, None
    with translate_frame_errors():
        if is_classification:
            parsed = _parse_labels(targets, originals[0])
        else:
            parsed = _parse_numbers(targets)
    target_mask = ~pd.isna(parsed[0]).any(axis=1)
    if target_mask.all() and all(map(_is_unchanged, parsed, originals, strict=True)):
        return dataset, None
    y = _restore_names(parsed[0], dataset.y)
    if test is not None:
        test = (test[0], _restore_names(parsed[1], test[1]), *test[2:])
    return replace(dataset, y=y, test=test, has_cleaned_target=True), target_mask


def _parse_numbers(targets: list[Any]) -> list[Array]:
    """Parse the training target, and any test target in the same format."""
    reader, *test_readers = (make_column_reader(target, None, None, "y") for target in targets)
    encoding, values = NumericTarget.from_reader(reader, [])
    return [values, *map(encoding.read, test_readers)]


def _parse_labels(targets: list[Any], original: Array) -> list[Array]:
    """Merge the spellings of each class into its most frequent value in `original`.

    The original value is kept because `class_weight` may refer to it.
    """
    reader, *test_readers = (make_column_reader(target, None, None, "y") for target in targets)
    encoding, labels = ClassTarget.from_reader(reader, [])
    parsed = [labels, *map(encoding.read, test_readers)]
    has_label = ~pd.isna(labels[:, 0])
    if not has_label.any():
        return parsed
    classes, spellings, _ = choose_classes(original[has_label, 0], labels[has_label, 0])
    class_by_spelling = dict(zip(spellings, classes.tolist(), strict=True))
    return [
        np.array([[class_by_spelling.get(label, label)] for label in values[:, 0]], dtype=object)
        for values in parsed
    ]


def _is_unchanged(parsed: Array, original: Array) -> bool:
    return not pd.isna(original).any() and np.array_equal(parsed, original)


def _restore_names(values: Array, target: Any) -> pd.Series | pd.DataFrame:
    """Return `values` with the dimensions and the column names of `target`."""
    if np.ndim(target) == 1:
        return pd.Series(values[:, 0], name=getattr(target, "name", None)).infer_objects()
    return pd.DataFrame(values, columns=getattr(target, "columns", None)).infer_objects()


def _compute_weight_mask(dataset: Dataset) -> Array | None:
    """Return the mask of the rows with a positive weight or exposure, or None without either."""
    name = "sample_weight" if dataset.exposure is None else "exposure"
    weights, row_count = getattr(dataset, name), _count_rows(dataset.y)
    if np.isscalar(weights):
        weights = dataset.X[weights] if weights in getattr(dataset.X, "columns", ()) else None
    if weights is None or row_count is None:
        return None
    mask = check_weights(weights, row_count, name) > 0
    if name == "exposure":
        # Keep a non-zero count with an exposure of 0, so that computing the rates rejects it.
        mask |= (np.asarray(dataset.y).reshape(row_count, -1) != 0).any(axis=1)
    return mask


def _sample_rows(dataset: Dataset, size: int, is_classification: bool) -> Dataset:
    """Draw the rows that `--sample` would. Groups that are not detected but given stay whole."""
    row_count = _count_rows(dataset.y)
    if row_count is None or size >= row_count or _count_rows(dataset.X) != row_count:
        return dataset
    targets = check_target_matrix(dataset.y, "y")
    groups = None
    if is_specified(dataset.groups):
        columns = list_columns(convert_to_pandas(dataset.X))
        groups = check_groups(dataset.groups, columns, row_count).codes
    mask = np.zeros(row_count, dtype=bool)
    mask[draw_sample_rows(row_count, size, groups, targets if is_classification else None)] = True
    if mask.all():
        return dataset
    for name in PER_ROW_FIELDS:
        # Otherwise an argument of the wrong length could match the sample's length by chance.
        if _count_rows(getattr(dataset, name)) not in (None, row_count):
            raise InputError(f"{name} must hold one value for each of the {row_count} rows.")
    return replace(_filter_rows(dataset, mask), rows_before_sample=row_count)


def _filter_rows(dataset: Dataset, mask: Array | None) -> Dataset:
    row_count = _count_rows(dataset.X)
    if mask is None or mask.all() or row_count != len(mask):
        return dataset
    rows = np.flatnonzero(mask)
    if len(rows) < MIN_ROWS:
        raise InputError(
            f"{len(rows)} of the {row_count:,} rows have a target and a weight above 0, and at "
            f"least {MIN_ROWS} are needed."
        )
    changes = {
        name: _take_rows(getattr(dataset, name), rows)
        for name in PER_ROW_FIELDS
        if _count_rows(getattr(dataset, name)) == row_count
    }
    if dataset.is_pairwise and np.shape(dataset.X) == (row_count, row_count):
        changes["X"] = _take_columns(changes["X"], rows)
        if dataset.test is not None:
            changes["test"] = (_take_columns(dataset.test[0], rows), *dataset.test[1:])
    if dataset.has_cleaned_target:
        changes["y"] = changes["y"].infer_objects()
    original_rows = rows if dataset.row_indices is None else dataset.row_indices[rows]
    return replace(dataset, row_indices=original_rows, **changes)


def _count_rows(values: Any) -> int | None:
    """Return the length of an array or a sequence, and None for a scalar such as a name."""
    if shape := getattr(values, "shape", None):
        return shape[0]
    return len(values) if isinstance(values, list | tuple | range) else None


def _take_rows(values: Any, rows: Array) -> Any:
    """Return `rows` of a DataFrame, an array, a sparse matrix or a sequence."""
    if isinstance(values, list | tuple | range):
        return [values[row] for row in rows]
    return take_rows(values.tocsr() if hasattr(values, "tocsr") else values, rows)


def _take_columns(kernel: Any, columns: Array) -> Any:
    if isinstance(kernel, pd.DataFrame):
        return kernel.take(columns, axis=1)
    return kernel[:, columns] if hasattr(kernel, "shape") else np.asarray(kernel)[:, columns]
