"""The interface that each library's adapter implements."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from biasvar.arrays import Array, Features
from biasvar.models.introspection import get_package_name

# Each has a module of the same name in this package, which defines the class `Adapter`.
ADAPTED_PACKAGES = ("lightgbm", "xgboost", "catboost", "skorch")

Kwargs = dict[str, Any]  # a constructor's parameters, or the keyword arguments of `fit`
Labels = list[Any]
LabelEncoding = dict[Any, Any]  # from each class label to the label that the library gets


@dataclass(frozen=True)
class FitData:
    """A training set or a validation set."""

    X: Features
    y: Array
    weights: Array | None

    def take(self, rows: Array) -> FitData:
        X = self.X.take(rows) if hasattr(self.X, "iloc") else self.X[rows]
        weights = None if self.weights is None else self.weights[rows]
        return FitData(X, self.y[rows], weights)

    @property
    def weight_kwargs(self) -> Kwargs:
        return {} if self.weights is None else {"sample_weight": self.weights}


class LibraryAdapter:
    """How one library differs from scikit-learn. The defaults are for one that does not.

    In every method, `train_classes` are the sorted labels of the training set, and `all_classes`
    those of the whole dataset.
    """

    has_own_seeds = True  # whether `random_state` controls all its randomness
    accepts_sample_weight = True
    accepts_categories = True
    accepts_any_labels = False  # False if `fit` accepts only the labels 0 to n_classes - 1
    forbidden_name_characters = ""  # in the names of columns

    def normalize_params(self, params: Kwargs) -> Kwargs:
        """Return `params` for a silent fit on one thread, with `random_state` as the only seed."""
        return params

    def order_classes(self, params: Kwargs, train_classes: Labels, all_classes: Labels) -> Labels:
        """Return the class of each output column of the fitted estimator."""
        return train_classes

    def encode_class_params(
        self, params: Kwargs, encoding: LabelEncoding, all_classes: Labels
    ) -> Kwargs:
        """Return `params` for a fit in which `encoding[label]` replaces each label.

        `encoding` has the order that `order_classes` returned.
        """
        return params

    def encode_class_kwargs(
        self, fit_kwargs: Kwargs, encoding: LabelEncoding, all_classes: Labels
    ) -> Kwargs:
        """Return `fit_kwargs`, encoded as `encode_class_params` encodes parameters."""
        return fit_kwargs

    def needs_one_hot(self, params: Kwargs) -> bool:
        """Return whether `params` select an algorithm without categorical splits."""
        return False

    def uses_early_stopping(self, params: Kwargs, fit_kwargs: Mapping[str, Any]) -> bool:
        """Return whether a fit with these arguments needs a validation set."""
        return False

    def convert_features(self, X: Features) -> Features:
        """Return `X` in a form that the library accepts."""
        return X

    def fit(
        self,
        estimator: BaseEstimator,
        train: FitData,
        validation: FitData | None,
        fit_kwargs: Kwargs,
    ) -> None:
        """Fit `estimator` in place. `validation` is set if it uses early stopping."""
        estimator.fit(train.X, train.y, **train.weight_kwargs, **fit_kwargs)

    def predict(self, estimator: BaseEstimator, X: Features, **kwargs: Any) -> Array:
        return np.asarray(estimator.predict(X, **kwargs))

    def predict_proba(self, estimator: BaseEstimator, X: Features, **kwargs: Any) -> Array:
        return np.asarray(estimator.predict_proba(X, **kwargs))

    def predict_margins(self, estimator: BaseEstimator, X: Features, **kwargs: Any) -> Array:
        """Return the raw scores of a classifier that has no `decision_function`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(estimator, X, **kwargs))


def is_user_subclass(estimator: BaseEstimator) -> bool:
    """Return whether the class is defined outside its library, and so may override any method."""
    return get_package_name(estimator) not in ADAPTED_PACKAGES


def list_named_columns(params: Mapping[str, Any], *names: str) -> list[Any]:
    """List the columns in the parameters `names`, each of which may be a list, array or index."""
    return [column for name in names if params.get(name) is not None for column in params[name]]


def omit_keys(params: Kwargs, *names: str) -> Kwargs:
    return {name: value for name, value in params.items() if name not in names}
