"""The wrapper that lets a study's best estimator take the user's raw table."""

from collections.abc import Callable, Hashable, Sequence
from copy import deepcopy
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.pipeline import Pipeline
from sklearn.utils import ClassifierTags, InputTags, RegressorTags, Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from biasvar.arrays import Array, Features
from biasvar.datasets.batch import IndexedDataset
from biasvar.datasets.validation import check_numeric_targets, compute_rates
from biasvar.errors import InputError
from biasvar.models.challenger.validation_splits import check_row_values, convert_times
from biasvar.models.encoding.encoders import Encoder
from biasvar.models.factory import EstimatorFactory, clone_with_params
from biasvar.models.fit_params import FitParams
from biasvar.models.prediction import OutputKind, get_class_indices, predict_output
from biasvar.models.table_target import ClassTarget, NumericTarget, choose_classes
from biasvar.models.validation import (
    check_features,
    check_features_and_target,
    check_sample_weight,
    convert_array_like,
    take_rows,
    warn_if_column_vector,
)
from biasvar.private_api.scikit_learn import copy_metadata_request
from biasvar.tables.columns.column import ColumnKind
from biasvar.tables.columns.formats import ColumnFormat
from biasvar.tables.columns.reader import ColumnReader
from biasvar.tables.columns.schema import ColumnSchema, add_common_decimal, fit_schemas
from biasvar.tables.frames import make_column_reader, translate_frame_errors
from biasvar.tables.grid import format_column_names


def _make_method_check(method: str) -> Callable[[TableModel], bool]:
    """Return the `available_if` condition for a classifier's method of the wrapped estimator."""
    return lambda model: model.classifies and hasattr(model.estimator, method)


class TableModel(MetaEstimatorMixin, BaseEstimator):
    """Fit an estimator as a study did: on the same columns, labels and weights.

    `fit` stores each column's format, such as its date order and decimal mark, so a row's
    prediction does not depend on the other rows in the call.

    Parameters
    ----------
    estimator : estimator
        The estimator to fit. It is cloned, never modified.
    classifies : bool, default=False
        Whether y holds class labels.
    columns : sequence of labels, optional
        The feature columns. Other columns of X are ignored.
    kinds : dict of str to str, optional
        The feature columns with the kind of each, such as "number" or "date", if they are to be
        parsed as a file's are: dates as days, "$12" as 12, and so on.
    weights : str, optional
        The column of X that holds the sample weights.
    exposure : str, optional
        The column of X that holds the exposure. Then y holds counts, and predictions are rates.
    fit_params : dict, optional
        Keyword arguments for the estimator's `fit`.
    random_state : int, default=0
        The seed from which all of the estimator's seeds derive.
    formats : dict of str to dict, optional
        Each column's format in the study's table. It decides what X leaves ambiguous in `fit`.
    cell_options : dict, optional
        The options `missing`, `decimal`, `dates` and `flags` that the table was read with.
    targets : list of dict, optional
        For each column of y, the fields of its `ColumnSchema` in the study's table.
    groups, time : str, optional
        The columns of X that hold the groups and the times, for an estimator that validates its
        choices again on more rows. X may lack them.

    Attributes
    ----------
    estimator_ : estimator
        The fitted clone.
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels, as y spells them. Only a classifier has it.
    schemas_ : list of ColumnSchema
        The fitted format of each column in `kinds`.
    n_features_in_ : int
        The number of columns of X in `fit`.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn.linear_model import LinearRegression
    >>> from biasvar.models.table_model import TableModel
    >>> X = pd.DataFrame({"price": ["$1", "$2", "$3"]})
    >>> model = TableModel(LinearRegression(), kinds={"price": "number"}).fit(X, [2, 4, 6])
    >>> model.predict(pd.DataFrame({"price": ["$5"]})).round(6)
    array([10.])
    """

    def __init__(
        self,
        estimator: BaseEstimator,
        classifies: bool = False,
        columns: Sequence[Hashable] | None = None,
        kinds: dict[str, ColumnKind] | None = None,
        weights: str | None = None,
        exposure: str | None = None,
        fit_params: dict[str, Any] | None = None,
        random_state: int = 0,
        formats: dict[str, ColumnFormat] | None = None,
        cell_options: dict[str, Any] | None = None,
        targets: list[dict[str, Any]] | None = None,
        groups: str | None = None,
        time: str | None = None,
    ) -> None:
        self.estimator = estimator
        self.classifies = classifies
        self.columns = columns
        self.kinds = kinds
        self.weights = weights
        self.exposure = exposure
        self.fit_params = fit_params
        self.random_state = random_state
        self.formats = formats
        self.cell_options = cell_options
        self.targets = targets
        self.groups = groups
        self.time = time

    def fit(
        self,
        X: Features,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        times: ArrayLike | None = None,
    ) -> Self:
        """Fit on the rows that have a target and a weight above 0.

        Parameters
        ----------
        X : array-like, DataFrame or sparse matrix with n_samples rows
            The table.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The target, which is parsed as the study's was.
        sample_weight, exposure, groups, times : array-like of shape (n_samples,), optional
            Values that replace the columns of X that the constructor names. `groups` and `times`
            are used only by an estimator whose `fit` takes both.

        Returns
        -------
        self : TableModel
            The fitted estimator.
        """
        X, raw_y = check_features_and_target(X, y)
        if not get_tags(self).target_tags.multi_output:
            warn_if_column_vector(raw_y)
        target_class = ClassTarget if self.classifies else NumericTarget
        with translate_frame_errors():
            study_schemas = [ColumnSchema(**fields) for fields in self.targets or ()]
            target, values = target_class.from_reader(self._make_y_reader(raw_y), study_schemas)
            rows, values, weights = self._select_rows(X, values, sample_weight, exposure)
            schemas, features = self._fit_features(X, rows)
            split_values = self._read_split_values(X, rows, groups, times)

        if self.classifies:
            values, classes = self._fit_classes(np.ravel(take_rows(raw_y, rows)), values[:, 0])
        else:
            values, classes = check_numeric_targets(values), None
        factory = EstimatorFactory(self.estimator, FitParams(self.fit_params or {}, split_values))
        self._kernel_columns = rows if factory.is_pairwise and len(rows) < len(raw_y) else None
        dataset = IndexedDataset(self._select_kernel_columns(features), values, classes, weights)
        self.estimator_ = factory.fit_estimator(dataset, np.arange(len(rows)), self.random_state)

        self.schemas_ = schemas
        self._target = target
        self._is_target_1d = raw_y.ndim == 1
        # A dataset without rows, which holds the classes or the number of outputs.
        self._output_layout = IndexedDataset(None, values[:0], classes)
        if len(X.shape) == 2:
            self.n_features_in_ = X.shape[1]
        return self

    def predict(self, X: Features) -> Array:
        """Predict labels or values.

        Parameters
        ----------
        X : array-like, DataFrame or sparse matrix with n_samples rows
            The table.

        Returns
        -------
        predictions : ndarray of shape (n_samples,) or (n_samples, n_outputs)
            Labels from `classes_`, or values. With an exposure, the values are rates.
        """
        if self.classifies:
            class_indices = self._predict_output(X, "label")[:, 0]
            return self.classes_[class_indices]
        values = self._predict_output(X, "value")
        return values[:, 0] if self._is_target_1d else values

    @available_if(_make_method_check("predict_proba"))
    def predict_proba(self, X: Features) -> Array:
        """Predict the class probabilities.

        Parameters
        ----------
        X : array-like, DataFrame or sparse matrix with n_samples rows
            The table.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, n_classes)
            A column for each of `classes_`.
        """
        return self._predict_output(X, "probability")

    @available_if(_make_method_check("decision_function"))
    def decision_function(self, X: Features) -> Array:
        """Return the estimator's decision scores, in the order of `classes_`.

        Parameters
        ----------
        X : array-like, DataFrame or sparse matrix with n_samples rows
            The table.

        Returns
        -------
        scores : ndarray of shape (n_samples,) or (n_samples, n_classes)
            For two classes, a positive score favors the second.
        """
        features = self._read_features(X)
        scores = np.asarray(self.estimator_.decision_function(features))
        # The estimator may order the classes differently from `classes_`.
        class_indices = get_class_indices(self.estimator_.classes_, self._output_layout)
        if scores.ndim == 1:
            return scores if class_indices[-1] == len(class_indices) - 1 else -scores
        if scores.shape[1] != len(class_indices):  # one-vs-one scores
            return scores
        return scores[:, class_indices.argsort()]

    def score(
        self,
        X: Features,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
    ) -> float:
        """Score the predictions, with the target, the weights and the rows taken as in `fit`.

        Parameters
        ----------
        X : array-like, DataFrame or sparse matrix with n_samples rows
            The table.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The target.
        sample_weight, exposure : array-like of shape (n_samples,), optional
            Values that replace the columns of X that the constructor names.

        Returns
        -------
        score : float
            The accuracy or R². With an exposure, the R² of the rates, weighted by the exposure.
        """
        check_is_fitted(self)
        X, raw_y = check_features_and_target(X, y)
        with translate_frame_errors():
            values = self._target.read(self._make_y_reader(raw_y))
            rows, values, weights = self._select_rows(X, values, sample_weight, exposure)
        if not self.classifies:
            return r2_score(values, self._predict_output(X, "value", rows), sample_weight=weights)
        expected = pd.Index(self._canonical_labels).get_indexer(values[:, 0])
        predicted = self._predict_output(X, "label", rows)[:, 0]
        return accuracy_score(expected, predicted, sample_weight=weights)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "schemas_")

    def __sklearn_clone__(self) -> Self:
        """scikit-learn's own `clone` fails on a CatBoost estimator."""
        params = self.get_params(deep=False)
        estimator = clone_with_params(params.pop("estimator"), {})
        cloned = type(self)(estimator, **deepcopy(params))
        copy_metadata_request(self, cloned)
        return cloned

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # A pipeline's first step decides which features it accepts.
        first_step = self.estimator[0] if isinstance(self.estimator, Pipeline) else self.estimator
        try:
            inner_tags, input_tags = get_tags(self.estimator), get_tags(first_step).input_tags
        except AttributeError:  # An estimator, or a nested one, need not have tags.
            inner_tags, input_tags = tags, InputTags(allow_nan=True)
        is_encoded = isinstance(first_step, Encoder)
        tags.input_tags = InputTags(
            string=True,
            allow_nan=is_encoded or input_tags.allow_nan,
            sparse=is_encoded or bool(self.kinds or self.columns) or inner_tags.input_tags.sparse,
            pairwise=inner_tags.input_tags.pairwise,
        )
        tags.target_tags.required = True
        if self.classifies:
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        else:
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
            tags.target_tags.multi_output = inner_tags.target_tags.multi_output
        return tags

    def _make_y_reader(self, y: ArrayLike) -> ColumnReader:
        return make_column_reader(y, None, self.cell_options, name_prefix="y")

    def _fit_classes(self, raw_labels: Array, labels: Array) -> tuple[Array, Array]:
        """Set `classes_`, and return the rows' class indices and the estimator's classes."""
        self.classes_, self._canonical_labels, class_indices = choose_classes(raw_labels, labels)
        # The estimator gets the same spellings as in the study.
        if self.targets and isinstance(self.classes_[0], str):
            return class_indices, self._canonical_labels
        return class_indices, self.classes_

    def _select_rows(
        self,
        X: Features,
        targets: Array,
        sample_weight: ArrayLike | None,
        exposure: ArrayLike | None,
    ) -> tuple[Array, Array, Array | None]:
        """Return the indices, targets and weights of the usable rows. Counts become rates."""
        rows = np.flatnonzero(~pd.isna(targets).any(axis=1))
        if not len(rows):
            raise InputError("y is missing (NaN) in every row.")
        weights = self._read_weights(X, rows, sample_weight, self.weights, "sample_weight")
        exposures = self._read_weights(X, rows, exposure, self.exposure, "exposure")
        if exposures is not None:
            weights = exposures if weights is None else weights * exposures
        elif self.exposure is not None:  # Without it, the counts in y would be taken for rates.
            raise InputError(f"X lacks the column {self.exposure!r}: add it, or pass exposure.")
        if weights is None:
            return rows, targets[rows], None
        has_weight = weights > 0
        rows = rows[has_weight]
        targets = targets[rows]
        if exposures is not None:
            targets = compute_rates(targets, exposures[has_weight])
        return rows, targets, weights[has_weight]

    def _read_weights(
        self, X: Features, rows: Array, argument: ArrayLike | None, column: str | None, name: str
    ) -> Array | None:
        """Return the weights or exposure of `rows`, from `argument` or else from X's `column`."""
        if argument is not None:
            values = convert_array_like(argument)
            reader = make_column_reader(values, None, self.cell_options, name_prefix=name)
        elif column is not None and column in format_column_names(getattr(X, "columns", ())):
            reader = make_column_reader(X, [column], self.cell_options)
        else:
            return None
        if reader.body.shape != (X.shape[0], 1):
            raise InputError(f"{name} must hold one number for each of the {X.shape[0]} rows.")
        reader = _select_reader_rows(reader, rows)
        if reader.body[0].dtype == "str":
            schema = ColumnSchema(name, "number", (self.formats or {}).get(str(column), {}))
            parsed, _ = schema.fit_column(reader, 0)
        else:
            parsed = reader.infer_column(0, "")
        return check_sample_weight(parsed.values, len(rows), name)

    def _read_split_values(
        self, X: Features, rows: Array, groups: ArrayLike | None, times: ArrayLike | None
    ) -> dict[str, pd.Series]:
        """Return the `groups` and `times` of `rows` that are known, for the estimator's `fit`."""
        if not all(has_fit_parameter(self.estimator, name) for name in ("groups", "times")):
            return {}
        if groups is None:
            groups = _find_column(X, self.groups)
        if times is None:
            times = self._read_times(X)
        return {
            name: check_row_values(values, X.shape[0], name).iloc[rows]
            for name, values in {"groups": groups, "times": times}.items()
            if values is not None
        }

    def _read_times(self, X: Features) -> Array | None:
        """Return numbers that order the rows, or None if X has no readable column `time`."""
        cells, name = _find_column(X, self.time), str(self.time)
        if cells is None:
            return None
        column_format = (self.formats or {}).get(name, {})
        is_date = bool(column_format.keys() & {"date_order", "last_year", "numbered_weeks"})
        if not is_date or cells.dtype.kind != "O":
            return convert_times(cells)
        reader = make_column_reader(cells.to_frame(name), [name], self.cell_options)
        try:
            column, _ = ColumnSchema(name, "date", column_format).fit_column(reader, 0)
        except InputError:  # Predictions do not need the column unless it is also a feature.
            return None
        return convert_times(column.values)

    def _fit_features(self, X: Features, rows: Array) -> tuple[list[ColumnSchema], Features]:
        """Return the fitted schemas, if `kinds` is set, and the features of `rows`."""
        if not self.kinds:
            return [], take_rows(self._select_columns(X), rows)
        formats = add_common_decimal(self.formats or {}, self.kinds)
        schemas = [ColumnSchema(name, kind, formats[name]) for name, kind in self.kinds.items()]
        reader = make_column_reader(X, list(self.kinds), self.cell_options)
        return fit_schemas(_select_reader_rows(reader, rows), schemas)

    def _read_features(self, X: Features, rows: Array | None = None) -> Features:
        """Return the features of `rows`, or of all rows, in the formats that `fit` stored."""
        check_is_fitted(self)
        X = check_features(X)
        if hasattr(self, "n_features_in_") and not hasattr(X, "columns"):
            self._check_feature_count(X)
        if rows is None:
            rows = np.arange(X.shape[0])
        if not self.schemas_:
            return self._select_kernel_columns(take_rows(self._select_columns(X), rows))
        reader = make_column_reader(X, [schema.name for schema in self.schemas_], self.cell_options)
        reader = _select_reader_rows(reader, rows)
        with translate_frame_errors():
            features = {
                schema.name: schema.read_column(reader, index, strict=True).values.array
                for index, schema in enumerate(self.schemas_)
            }
        return pd.DataFrame(features)

    def _check_feature_count(self, X: Features) -> None:
        expected_count = self.n_features_in_ if self.columns is None else len(self.columns)
        if X.ndim == 1 and expected_count > 1:
            raise InputError(
                f"X has 1 dimension, but had {expected_count} columns in fit. Reshape your data: "
                "a single row is X[[i]] of an array, or X.iloc[[i]] of a DataFrame."
            )
        if X.ndim == 2 and X.shape[1] != expected_count:
            raise InputError(
                f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                f"{expected_count} features as input."
            )

    def _predict_output(self, X: Features, output: OutputKind, rows: Array | None = None) -> Array:
        features = self._read_features(X, rows)
        return predict_output(self.estimator_, features, output, self._output_layout)

    def _select_columns(self, X: Features) -> Features:
        if self.columns is None:
            return X
        columns = list(self.columns)
        if not hasattr(X, "columns"):
            return pd.DataFrame(X.toarray() if sparse.issparse(X) else X, columns=columns)
        available = set(X.columns)
        if missing := [name for name in columns if name not in available]:
            raise InputError(f"X lacks the column {missing[0]!r}.")
        return X if list(X.columns) == columns else X[columns]

    def _select_kernel_columns(self, X: Features) -> Features:
        """Drop a kernel matrix's columns for the rows that `fit` did not use."""
        if self._kernel_columns is None:
            return X
        return np.asarray(X)[:, self._kernel_columns]


def _find_column(X: Features, name: str | None) -> pd.Series | None:
    """Return the column `name` of X or, failing that, the level of its index with that name."""
    if name is None or not hasattr(X, "columns"):
        return None
    names = format_column_names(X.columns)
    if name in names:
        index = names.index(name)
        return X.iloc[:, index] if hasattr(X, "iloc") else convert_array_like(X[X.columns[index]])
    if isinstance(X, pd.DataFrame) and name in X.index.names:
        return pd.Series(X.index.get_level_values(name))
    return None


def _select_reader_rows(reader: ColumnReader, rows: Array) -> ColumnReader:
    return reader.select_lines(reader.body.index[rows])
