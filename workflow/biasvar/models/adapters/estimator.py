"""A wrapper that gives another library's estimator scikit-learn's behavior."""

from collections.abc import Mapping
from copy import copy, deepcopy
from importlib import import_module
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if

from biasvar.arrays import Array, Features
from biasvar.datasets.polars_frames import convert_to_pandas, is_numeric_polars_frame
from biasvar.datasets.rng import make_rng
from biasvar.imports import get_signature
from biasvar.models.adapters.base import (
    ADAPTED_PACKAGES,
    FitData,
    Kwargs,
    LabelEncoding,
    Labels,
    LibraryAdapter,
    is_user_subclass,
    list_named_columns,
)
from biasvar.models.adapters.categories import CategoryEncoder, rename_columns
from biasvar.models.introspection import accepts_any_keyword, replace_subestimators
from biasvar.models.probabilities import check_probability_shape

DEFAULT_VALIDATION_FRACTION = 0.2  # of a training set, for early stopping


def find_library_adapter(estimator: object) -> LibraryAdapter | None:
    """Return the adapter of the library that defines `estimator`'s class or a base class of it."""
    estimator_class = type(estimator)
    if not hasattr(estimator_class, "fit"):
        return None
    for base in estimator_class.__mro__:
        package = base.__module__.partition(".")[0]
        if package in ADAPTED_PACKAGES:
            return import_module(f"biasvar.models.adapters.{package}").Adapter()
    return None


def wrap_estimators(estimator: BaseEstimator) -> BaseEstimator:
    """Return `estimator` with each subestimator of an adapted library in an `EstimatorAdapter`."""

    def wrap(subestimator: BaseEstimator) -> BaseEstimator:
        if find_library_adapter(subestimator) is None:
            return subestimator
        return EstimatorAdapter(subestimator)

    return replace_subestimators(estimator, wrap)


def unwrap_estimators(estimator: BaseEstimator) -> BaseEstimator:
    """Return `estimator` with each `EstimatorAdapter` replaced by a clone of what it wraps."""

    def unwrap(subestimator: BaseEstimator) -> BaseEstimator:
        if not isinstance(subestimator, EstimatorAdapter):
            return subestimator
        wrapped = subestimator.wrapped
        return _construct_estimator(type(wrapped), deepcopy(wrapped.get_params(deep=False)))

    return replace_subestimators(estimator, unwrap)


def enable_decision_function(estimator: BaseEstimator) -> None:
    """Give `decision_function` to a wrapped classifier, or to one at the end of a pipeline."""
    while isinstance(estimator, Pipeline):
        estimator = estimator.steps[-1][1]
    if isinstance(estimator, EstimatorAdapter):
        estimator.is_decision_function_enabled = True


class EstimatorAdapter(BaseEstimator):
    """Wraps an estimator, and exposes its parameters so that searches and sweeps see no change.

    Labels may have any type, string columns become categorical, and early stopping gets a
    validation set. Predictions come from the wrapped class's own methods, on the fitted copy
    `model_`. `classes_` is sorted, whatever order the library uses.
    """

    groups: Array | None = None  # of the training rows, for the early-stopping split
    is_decision_function_enabled = False
    _known_classes: Array | None = None

    def __init__(self, wrapped: BaseEstimator) -> None:
        self.wrapped = wrapped
        self.library: LibraryAdapter = find_library_adapter(wrapped) or LibraryAdapter()
        self.has_own_seeds = self.library.has_own_seeds
        self.accepts_sample_weight = self.library.accepts_sample_weight
        self._params = self.library.normalize_params(wrapped.get_params(deep=False))
        self._is_classifier = is_classifier(wrapped)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return dict(self._params)

    def set_params(self, **params: Any) -> Self:
        self._params = self.library.normalize_params(self._params | params)
        return self

    def __sklearn_clone__(self) -> Self:
        cloned = copy(self)
        cloned.__dict__.pop("model_", None)
        return cloned

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Share `wrapped`, which may be fitted and large, and is never modified."""
        copied = memo[id(self)] = copy(self)
        attributes = {name: value for name, value in vars(self).items() if name != "wrapped"}
        copied.__dict__.update(deepcopy(attributes, memo))
        return copied

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self.wrapped)

    def __sklearn_is_fitted__(self) -> bool:
        return "model_" in vars(self)

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return repr(self.wrapped)

    def __getattr__(self, name: str) -> Any:
        """Forward fitted attributes, such as `feature_importances_`, to `model_`."""
        if name.endswith("_") and not name.startswith("_") and "model_" in vars(self):
            return getattr(self.model_, name)
        raise AttributeError(name)

    def set_known_classes(self, labels: Array) -> None:
        """Declare all the dataset's classes, some of which a training set may lack."""
        self._known_classes = labels

    def uses_early_stopping(self, fit_kwargs: Mapping[str, Any]) -> bool:
        return self.library.uses_early_stopping(self._params, fit_kwargs)

    def fit(
        self, X: Features, y: ArrayLike, sample_weight: ArrayLike | None = None, **fit_kwargs: Any
    ) -> Self:
        params, targets = deepcopy(self._params), np.asarray(y)
        validation_fraction = fit_kwargs.pop("validation_fraction", DEFAULT_VALIDATION_FRACTION)
        if self._is_classifier:
            train_classes = np.unique(targets).tolist()
            all_classes = self._list_all_classes(train_classes)
            output_classes = self.library.order_classes(params, train_classes, all_classes)
            encoding = self._fit_label_encoding(output_classes)
            params = self.library.encode_class_params(params, encoding, all_classes)
            fit_kwargs = self.library.encode_class_kwargs(fit_kwargs, encoding, all_classes)
            class_indices = pd.Index(self.classes_).get_indexer(targets.ravel())
            targets = self._encoded_classes[class_indices]
        else:
            class_indices = np.zeros(len(targets), dtype=int)
        self.model_ = _construct_estimator(type(self.wrapped), params)
        if self._has_one_class:
            return self

        X = self._convert_polars(X)
        self._category_encoder = None
        if isinstance(X, pd.DataFrame) and self.library.accepts_categories:
            skipped = list_named_columns(params | fit_kwargs, "text_features", "embedding_features")
            one_hot = self.library.needs_one_hot(params)
            self._category_encoder = CategoryEncoder.from_frame(X, skipped, one_hot)
        weights = None if sample_weight is None else np.asarray(sample_weight)
        train, validation = FitData(self.transform_features(X), targets, weights), None

        if self.uses_early_stopping(fit_kwargs):
            groups = np.arange(len(targets)) if self.groups is None else self.groups
            seed = params["random_state"] or 0
            mask = make_validation_mask(groups, class_indices, validation_fraction, seed)
            validation = train.take(np.flatnonzero(mask))
            train = train.take(np.flatnonzero(~mask))
        self.library.fit(self.model_, train, validation, fit_kwargs)
        return self

    def transform_features(self, X: Features) -> Features:
        """Return `X` as `model_` takes it."""
        X = self._convert_polars(X)
        if self._category_encoder is not None:
            X = self._category_encoder.encode(X, keep_labels=is_user_subclass(self.wrapped))
            X = rename_columns(X, self.library.forbidden_name_characters)
        return self.library.convert_features(X)

    def predict(self, X: Features, **kwargs: Any) -> Array:
        if self._has_one_class:
            return np.repeat(self.classes_, X.shape[0])
        features = self.transform_features(X)
        predictions = np.asarray(self.library.predict(self.model_, features, **kwargs))
        return self._decode_labels(predictions) if self._is_classifier else predictions

    @available_if(lambda self: self._is_classifier)
    def predict_proba(self, X: Features, **kwargs: Any) -> Array:
        if self._has_one_class:
            return np.ones((X.shape[0], 1))
        features = self.transform_features(X)
        probabilities = np.asarray(self.library.predict_proba(self.model_, features, **kwargs))
        check_probability_shape(probabilities, X.shape[0], len(self.classes_))
        return probabilities[:, self._output_columns]

    def _has_decision_function(self) -> bool:
        """Calibration prefers margins to probabilities, so they are added only on request."""
        if not self._is_classifier:
            return False
        return self.is_decision_function_enabled or hasattr(self.wrapped, "decision_function")

    @available_if(_has_decision_function)
    def decision_function(self, X: Features, **kwargs: Any) -> Array:
        features = self.transform_features(X)
        if hasattr(self.model_, "decision_function"):
            margins = np.asarray(self.model_.decision_function(features, **kwargs))
        else:
            margins = np.asarray(self.library.predict_margins(self.model_, features, **kwargs))
        if margins.shape[1:] != self.classes_.shape:  # one score, for the second output class
            return margins if self._output_columns[0] == 0 else -margins
        margins = margins[:, self._output_columns]
        return margins[:, 1] - margins[:, 0] if len(self.classes_) == 2 else margins

    def score(self, X: Features, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        mixin = ClassifierMixin if self._is_classifier else RegressorMixin
        return mixin.score(self, X, y, sample_weight)

    @property
    def _has_one_class(self) -> bool:
        return self._is_classifier and len(self.classes_) == 1

    def _list_all_classes(self, train_classes: Labels) -> Labels:
        """Return the known classes, unless a meta-estimator has recoded the labels."""
        if self._known_classes is None or not set(train_classes) <= set(self._known_classes):
            return train_classes
        return self._known_classes.tolist()

    def _fit_label_encoding(self, output_classes: Labels) -> LabelEncoding:
        """Set `classes_`, and return the label that the wrapped estimator gets for each class.

        That is its index in `output_classes`. A subclass gets the labels themselves if the library
        accepts them, since its methods may refer to them.
        """
        self._keeps_labels = self.library.accepts_any_labels and is_user_subclass(self.wrapped)
        self._output_columns = np.argsort(output_classes)
        self.classes_ = np.array(output_classes)[self._output_columns]
        self._encoded_classes = self.classes_ if self._keeps_labels else self._output_columns
        encoded_labels = output_classes if self._keeps_labels else range(len(output_classes))
        return dict(zip(output_classes, encoded_labels, strict=True))

    def _decode_labels(self, predictions: Array) -> Array:
        # A custom multiclass objective in LightGBM, and multi:softprob on two classes in XGBoost,
        # make `predict` return a column for each class.
        if predictions.shape[1:] == self.classes_.shape:
            return self.classes_[predictions[:, self._output_columns].argmax(axis=1)]
        predictions = predictions.ravel()
        if self._keeps_labels:
            return predictions
        indices = pd.Index(self._encoded_classes).get_indexer(predictions.astype(float))
        if (indices < 0).any():
            raise ValueError(
                f"predict returned {predictions[indices.argmin()]}, which is not a class label. "
                "With a custom objective it returns raw scores: use loss='logistic', or override "
                "predict"
            )
        return self.classes_[indices]

    def _convert_polars(self, X: Features) -> Features:
        """Convert a Polars frame to pandas, unless it is numeric and a subclass may rely on it.

        Other columns must be encoded: a Polars category crashes LightGBM and CatBoost.
        """
        if is_user_subclass(self.wrapped) and is_numeric_polars_frame(X):
            return X
        return convert_to_pandas(X)


def make_validation_mask(groups: Array, class_indices: Array, fraction: float, seed: int) -> Array:
    """Select whole groups for early stopping, stratified by class.

    Each class keeps at least one training row.
    """
    if not 0 < fraction < 1:
        raise ValueError(f"validation_fraction must lie between 0 and 1, not {fraction!r}")
    group_indices = np.unique(groups, return_inverse=True)[1]
    # A group's stratum is its rarest class, which has the lowest rank by frequency.
    class_ranks = np.argsort(np.argsort(np.bincount(class_indices), kind="stable"))[class_indices]
    strata = np.full(group_indices.max() + 1, class_ranks.max())
    np.minimum.at(strata, group_indices, class_ranks)

    rng = make_rng(seed, "early stopping")
    group_mask = np.zeros(len(strata), dtype=bool)
    for stratum in np.unique(strata):
        shuffled_groups = rng.permutation(np.flatnonzero(strata == stratum))
        validation_count = max(1, round(fraction * len(shuffled_groups)))
        group_mask[shuffled_groups[: min(len(shuffled_groups) - 1, validation_count)]] = True
    for absent_class in np.setdiff1d(class_indices, class_indices[~group_mask[group_indices]]):
        first_row = np.argmax(class_indices == absent_class)
        group_mask[group_indices[first_row]] = False
    if not group_mask.any():
        raise ValueError(
            "the training set has too few rows or groups for an early-stopping validation set"
        )
    return group_mask[group_indices]


def _construct_estimator(estimator_class: type, params: Kwargs) -> BaseEstimator:
    """Create an estimator with `params`, of which a subclass's constructor may accept only some."""
    if accepts_any_keyword(estimator_class):
        return estimator_class(**params)
    declared = get_signature(estimator_class).parameters
    estimator = estimator_class(**{name: params[name] for name in params if name in declared})
    estimator.set_params(**{name: params[name] for name in params if name not in declared})
    return estimator
