"""The adapter for XGBoost."""

from collections.abc import Mapping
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
    omit_keys,
)

MULTICLASS_METRICS = ("mlogloss", "merror")


class Adapter(LibraryAdapter):
    forbidden_name_characters = "[]<"

    def normalize_params(self, params: Kwargs) -> Kwargs:
        return omit_keys(params, "seed", "nthread") | {"n_jobs": 1, "verbosity": 0}

    def encode_class_params(
        self, params: Kwargs, encoding: LabelEncoding, all_classes: Labels
    ) -> Kwargs:
        if str(params.get("objective")).startswith("multi:"):
            return params | {"num_class": len(encoding)}
        # A multiclass metric needs that objective, even if this training set has only two classes.
        metrics = str(params.get("eval_metric"))
        is_binary_subset = len(encoding) == 2 and len(all_classes) > 2
        if is_binary_subset and any(name in metrics for name in MULTICLASS_METRICS):
            return params | {"objective": "multi:softprob", "num_class": 2}
        return params

    def needs_one_hot(self, params: Kwargs) -> bool:
        if params.get("feature_types") is not None:  # It declares the type of each column of X.
            return False
        return params.get("booster") == "gblinear" or params.get("tree_method") == "exact"

    def uses_early_stopping(self, params: Kwargs, fit_kwargs: Mapping[str, Any]) -> bool:
        callbacks = params.get("callbacks") or ()
        has_callback = any(hasattr(callback, "rounds") for callback in callbacks)
        return has_callback or bool(params.get("early_stopping_rounds"))

    def fit(
        self,
        estimator: BaseEstimator,
        train: FitData,
        validation: FitData | None,
        fit_kwargs: Kwargs,
    ) -> None:
        if isinstance(train.X, pd.DataFrame) and "category" in map(str, train.X.dtypes):
            estimator.set_params(enable_categorical=True)
        if validation is not None:
            fit_kwargs |= {"eval_set": [(validation.X, validation.y)], "verbose": False}
            if validation.weights is not None:
                fit_kwargs["sample_weight_eval_set"] = [validation.weights]
        super().fit(estimator, train, validation, fit_kwargs)

    def predict_margins(self, estimator: BaseEstimator, X: Features, **kwargs: Any) -> Array:
        if is_user_subclass(estimator):
            return super().predict_margins(estimator, X, **kwargs)
        return estimator.predict(X, output_margin=True, **kwargs)
