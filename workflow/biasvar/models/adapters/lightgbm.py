"""The adapter for LightGBM."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, is_classifier

from biasvar.models.adapters.base import (
    FitData,
    Kwargs,
    LabelEncoding,
    Labels,
    LibraryAdapter,
    omit_keys,
)

THREAD_COUNT_ALIASES = ("num_threads", "num_thread", "nthread", "nthreads")
OBJECTIVE_ALIASES = ("objective", "objective_type", "app", "application", "loss")
EARLY_STOPPING_ALIASES = (
    "early_stopping_round",
    "early_stopping_rounds",
    "early_stopping",
    "n_iter_no_change",
)
MULTICLASS_OBJECTIVE_PREFIXES = ("multiclass", "softmax", "ov")  # "ov" matches "ova" and "ovr"


class Adapter(LibraryAdapter):
    accepts_any_labels = True
    forbidden_name_characters = '",:[]{}'

    def normalize_params(self, params: Kwargs) -> Kwargs:
        # LightGBM derives its other seeds, such as bagging_seed, from random_state if unset.
        seed_names = [name for name in params if name.rpartition("_")[2] == "seed"]
        params = omit_keys(params, *seed_names, *THREAD_COUNT_ALIASES, "verbosity")
        params |= {"n_jobs": 1, "verbose": -1}
        # By default it chooses a histogram layout by timing both, and they can round differently.
        if not params.get("force_row_wise"):
            params["force_col_wise"] = True
        return params

    def encode_class_params(
        self, params: Kwargs, encoding: LabelEncoding, all_classes: Labels
    ) -> Kwargs:
        overrides: Kwargs = {}
        if "class_weight" in params:
            overrides["class_weight"] = _encode_weights(
                params["class_weight"], encoding, all_classes
            )
        objectives = [str(params.get(name)) for name in OBJECTIVE_ALIASES]
        is_binary_subset = len(encoding) == 2 and len(all_classes) > 2
        if any(objective.startswith(MULTICLASS_OBJECTIVE_PREFIXES) for objective in objectives):
            overrides |= {"num_class": len(encoding), "num_classes": None}
        elif is_binary_subset and "multi" in str(params.get("metric")):
            overrides |= {"objective": "multiclass", "num_class": 2}
        return params | overrides

    def encode_class_kwargs(
        self, fit_kwargs: Kwargs, encoding: LabelEncoding, all_classes: Labels
    ) -> Kwargs:
        weights_by_set = fit_kwargs.get("eval_class_weight")
        if not isinstance(weights_by_set, list):
            return fit_kwargs
        encoded = [_encode_weights(weights, encoding, all_classes) for weights in weights_by_set]
        return fit_kwargs | {"eval_class_weight": encoded}

    def uses_early_stopping(self, params: Kwargs, fit_kwargs: Mapping[str, Any]) -> bool:
        if any(map(_is_early_stopping_callback, fit_kwargs.get("callbacks") or ())):
            return True
        return any((params.get(name) or 0) > 0 for name in EARLY_STOPPING_ALIASES)

    def fit(
        self,
        estimator: BaseEstimator,
        train: FitData,
        validation: FitData | None,
        fit_kwargs: Kwargs,
    ) -> None:
        if callbacks := fit_kwargs.get("callbacks"):
            fit_kwargs["callbacks"] = _silence_callbacks(callbacks)
        if validation is not None:
            eval_y = validation.y
            if is_classifier(estimator):  # LightGBM encodes the labels in y, but not in eval_y.
                eval_y = np.searchsorted(np.unique(train.y), eval_y)
            fit_kwargs |= {"eval_X": validation.X, "eval_y": eval_y}
            if validation.weights is not None:
                fit_kwargs["eval_sample_weight"] = [validation.weights]
        super().fit(estimator, train, validation, fit_kwargs)


def _is_early_stopping_callback(callback: object) -> bool:
    return hasattr(callback, "stopping_rounds")


def _silence_callbacks(callbacks: list[Any]) -> list[Any]:
    """Make early stopping silent, and omit `log_evaluation`, which has the attribute `period`."""
    for callback in callbacks:
        if _is_early_stopping_callback(callback):
            callback.verbose = False
    return [callback for callback in callbacks if not hasattr(callback, "period")]


def _encode_weights(class_weight: object, encoding: LabelEncoding, all_classes: Labels) -> object:
    """Re-key a dict by `encoding`. A label may be absent from the training set, but not from y."""
    if not isinstance(class_weight, dict):
        return class_weight
    if unknown_labels := [label for label in class_weight if label not in all_classes]:
        raise ValueError(
            f"class_weight has the label {unknown_labels[0]!r}, which is not among the classes "
            f"{all_classes}"
        )
    return {encoded: class_weight.get(label, 1) for label, encoded in encoding.items()}
