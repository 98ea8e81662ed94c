"""The adapter for CatBoost."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
from sklearn.base import BaseEstimator

from biasvar.arrays import Array, Features
from biasvar.models.adapters.base import (
    FitData,
    Kwargs,
    LabelEncoding,
    Labels,
    LibraryAdapter,
    is_user_subclass,
    list_named_columns,
    omit_keys,
)

LOGGING_PARAMS = ("verbose", "verbose_eval", "silent", "logging_level", "plot")
EARLY_STOPPING_PARAMS = ("early_stopping_rounds", "od_wait", "od_pval", "od_type", "use_best_model")
COLUMN_PARAMS = ("cat_features", "text_features", "embedding_features")


class Adapter(LibraryAdapter):
    accepts_any_labels = True

    def normalize_params(self, params: Kwargs) -> Kwargs:
        # The constructor treats None as unset, but `set_params` stores it.
        params = {name: value for name, value in params.items() if value is not None}
        return omit_keys(params, "random_seed", "save_snapshot", *LOGGING_PARAMS) | {
            "random_state": params.get("random_seed", params.get("random_state", 0)),
            "thread_count": 1,
            "logging_level": "Silent",
            "allow_writing_files": False,
        }

    def order_classes(self, params: Kwargs, train_classes: Labels, all_classes: Labels) -> Labels:
        """`scale_pos_weight` and binary metrics take the second class as the positive one."""
        declared = _list_declared_classes(params, all_classes)
        is_multiclass = len(all_classes) > 2 or _get_loss(params).startswith("MultiClass")
        lacks_class = any(label not in declared for label in train_classes)
        if lacks_class or (len(declared) > 2 and not is_multiclass):
            raise ValueError(
                f"class_names, class_weights or classes_count declare the classes {declared}, "
                f"but y has {all_classes}"
            )
        return [label for label in declared if label in train_classes]

    def encode_class_params(
        self, params: Kwargs, encoding: LabelEncoding, all_classes: Labels
    ) -> Kwargs:
        overrides: Kwargs = {}
        if "class_weights" in params:
            weight_by_label = _map_class_weights(params, list(encoding), all_classes)
            overrides["class_weights"] = [weight_by_label[label] for label in encoding]
        if params.keys() & {"class_names", "class_weights"}:
            overrides["class_names"] = list(encoding.values())
        if "target_border" in params and list(encoding) != list(encoding.values()):
            negative_count = sum(float(label) <= params["target_border"] for label in encoding)
            overrides["target_border"] = negative_count - 0.5
        # A multiclass metric needs that loss, even if this training set has only two classes.
        has_multiclass_metric = "MultiClass" in str(params.get("eval_metric"))
        is_binary_subset = len(encoding) == 2 and len(all_classes) > 2
        if is_binary_subset and has_multiclass_metric and not _get_loss(params):
            overrides["loss_function"] = "MultiClass"
        return omit_keys(params, "classes_count") | overrides

    def uses_early_stopping(self, params: Kwargs, fit_kwargs: Mapping[str, Any]) -> bool:
        if params.get("eval_fraction"):  # CatBoost then splits the training set itself.
            return False
        arguments = {**params, **fit_kwargs}
        return any(arguments.get(name) for name in EARLY_STOPPING_PARAMS)

    def convert_features(self, X: Features) -> Features:
        """CatBoost rejects a missing category, so missing values become the category -1."""
        if not isinstance(X, pd.DataFrame):
            return X
        X = X.copy(deep=False)
        for index in _list_categorical_columns(X):
            X.isetitem(index, X.iloc[:, index].cat.add_categories([-1]).fillna(-1))
        return X

    def fit(
        self,
        estimator: BaseEstimator,
        train: FitData,
        validation: FitData | None,
        fit_kwargs: Kwargs,
    ) -> None:
        from catboost import Pool

        column_params = _resolve_column_params(estimator.get_params() | fit_kwargs, train.X)
        estimator.set_params(**column_params)

        def make_pool(data: FitData) -> Pool:
            """`fit` would construct the Pool itself, but on every core."""
            return Pool(data.X, data.y, weight=data.weights, thread_count=1, **column_params)

        fit_kwargs = omit_keys(fit_kwargs, *LOGGING_PARAMS, *COLUMN_PARAMS)
        if validation is not None:
            fit_kwargs["eval_set"] = make_pool(validation)
        if is_user_subclass(estimator):  # Its `fit` may expect X and y, not a Pool.
            super().fit(estimator, train, validation, fit_kwargs)
        else:
            estimator.fit(make_pool(train), **fit_kwargs)

    def predict(self, estimator: BaseEstimator, X: Features, **kwargs: Any) -> Array:
        return estimator.predict(X, **_get_thread_kwargs(estimator), **kwargs)

    def predict_proba(self, estimator: BaseEstimator, X: Features, **kwargs: Any) -> Array:
        return estimator.predict_proba(X, **_get_thread_kwargs(estimator), **kwargs)

    def predict_margins(self, estimator: BaseEstimator, X: Features, **kwargs: Any) -> Array:
        if is_user_subclass(estimator):
            return super().predict_margins(estimator, X, **kwargs)
        return estimator.predict(X, prediction_type="RawFormulaVal", thread_count=1, **kwargs)


def _resolve_column_params(arguments: Kwargs, X: Features) -> dict[str, list[Any]]:
    """Return the `COLUMN_PARAMS` in `arguments`, with unlisted categorical columns added."""
    column_params = {
        name: columns for name in COLUMN_PARAMS if (columns := list_named_columns(arguments, name))
    }
    if not isinstance(X, pd.DataFrame):
        return column_params
    indices_by_param = {
        name: [_get_column_index(column, X) for column in columns]
        for name, columns in column_params.items()
    }
    listed_indices = set().union(*indices_by_param.values())
    unlisted = [index for index in _list_categorical_columns(X) if index not in listed_indices]
    if cat_features := indices_by_param.get("cat_features", []) + unlisted:
        column_params["cat_features"] = cat_features
    return column_params


def _list_categorical_columns(X: pd.DataFrame) -> list[int]:
    return [index for index, dtype in enumerate(X.dtypes) if dtype == "category"]


def _get_column_index(column: str | int, X: pd.DataFrame) -> int:
    return list(X.columns).index(column) if isinstance(column, str) else column


def _get_thread_kwargs(estimator: BaseEstimator) -> Kwargs:
    """Return the argument to predict on one thread, which an overridden method may not accept."""
    return {} if is_user_subclass(estimator) else {"thread_count": 1}


def _get_loss(params: Kwargs) -> str:
    return str(params.get("objective", params.get("loss_function", "")))


def _list_declared_classes(params: Kwargs, all_classes: Labels) -> Labels:
    """Return the labels in the order that CatBoost gives them under `params`."""
    if "class_names" in params:
        return _match_labels(params["class_names"], all_classes)
    if isinstance(params.get("class_weights"), Mapping):
        return _match_labels(params["class_weights"], all_classes)
    class_count = params.get("classes_count", 0)
    if set(all_classes) <= set(range(class_count)):
        return list(range(class_count))
    try:
        return sorted(all_classes, key=float)  # CatBoost sorts "2" before "10".
    except ValueError:
        return all_classes


def _match_labels(names: Iterable[Any], all_classes: Labels) -> Labels:
    """Replace each name by the label with the same text, as CatBoost matches "1" with 1."""
    label_by_text = {str(label): label for label in all_classes}
    return [label_by_text.get(str(name), name) for name in names]


def _map_class_weights(
    params: Kwargs, train_classes: Labels, all_classes: Labels
) -> dict[Any, float]:
    """Return `class_weights` by label, whether it is a dict or a list."""
    weights = params["class_weights"]
    if isinstance(weights, Mapping):
        labels, weights = _match_labels(weights, all_classes), list(weights.values())
    elif len(weights) == len(train_classes):  # A one-vs-rest wrapper fits fewer classes than y has.
        labels = train_classes
    else:
        labels = _list_declared_classes(params, all_classes)
    if len(weights) != len(labels) or not set(train_classes) <= set(labels):
        raise ValueError(
            f"class_weights={params['class_weights']!r} must have one weight for each of the "
            f"classes {all_classes}"
        )
    return dict(zip(labels, weights, strict=True))
