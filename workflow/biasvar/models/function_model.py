"""An estimator that wraps one fit-and-predict function, for a model from any framework."""

from collections.abc import Callable
from inspect import Parameter
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import ClassifierTags, RegressorTags, Tags

from biasvar.arrays import Array, Features
from biasvar.errors import InputError
from biasvar.imports import get_signature

_CONSTRUCTOR_PARAMS = ("fit_predict", "classifier", "random_state")


class FunctionModel(BaseEstimator):
    """An estimator that calls `fit_predict(X_train, y_train, X_test, seed)` once for each fit.

    Parameters
    ----------
    fit_predict : callable
        Trains a new model and returns a prediction for each row of `X_test`. For classification
        that is a label, a probability for each class in sorted order, or the probability of the
        second of two classes; under a margin loss, a margin. It gets `sample_weight` as a keyword
        argument if the rows have weights.
    classifier : bool, default=False
        Whether the target holds class labels. A classification loss implies it.
    random_state : int, default=0
        The `seed` that the function gets. biasvar sets a new one for each fit.
    **params : dict
        Further keyword arguments for the function. Any keyword that it accepts can be swept.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels. Only a classifier has it.
    training_ : tuple
        The arguments of `fit`: X, y and the keyword arguments.

    Examples
    --------
    >>> import numpy as np
    >>> import biasvar as bv
    >>> def predict_shrunken_mean(X_train, y_train, X_test, seed, factor=1.0):
    ...     return np.full(len(X_test), factor * np.mean(y_train))
    >>> model = bv.FunctionModel(predict_shrunken_mean, factor=0.5)
    >>> model.fit(np.zeros((3, 1)), [1, 2, 3]).predict(np.zeros((2, 1)))
    array([1., 1.])
    """

    has_own_seeds = False  # The function may draw from the global generators.
    _known_classes: Array | None = None

    def __init__(
        self,
        fit_predict: Callable[..., ArrayLike],
        *,
        classifier: bool = False,
        random_state: int = 0,
        **params: object,
    ) -> None:
        self.fit_predict = fit_predict
        self.classifier = classifier
        self.random_state = random_state
        self._params = params
        try:
            get_signature(fit_predict).bind_partial(None, None, None, None, **params)
        except TypeError as error:
            raise InputError(
                "FunctionModel needs a function fit_predict(X_train, y_train, X_test, seed): "
                f"{error}."
            ) from error

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's parameters, including the function's keyword arguments.

        Parameters
        ----------
        deep : bool, default=True
            Ignored: nested parameters are never listed.

        Returns
        -------
        params : dict
            The values by name.
        """
        return super().get_params(deep=False) | self._params

    def set_params(self, **params: object) -> Self:
        """Set parameters. An unknown name becomes a keyword argument of the function.

        Parameters
        ----------
        **params : dict
            The values by name.

        Returns
        -------
        self : FunctionModel
            The estimator.
        """
        for name, value in params.items():
            if name in _CONSTRUCTOR_PARAMS:
                setattr(self, name, value)
            else:
                self._params[name] = value
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self._is_classifier:
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        else:
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        return tags

    @property
    def accepted_keywords(self) -> list[str] | None:
        """The function's parameters after the first four, or None if it accepts any keyword."""
        parameters = list(get_signature(self.fit_predict).parameters.values())
        if any(parameter.kind is Parameter.VAR_KEYWORD for parameter in parameters):
            return None
        return [parameter.name for parameter in parameters[4:]]

    @property
    def accepts_sample_weight(self) -> bool:
        """Whether the function accepts `sample_weight`."""
        return self.accepted_keywords is None or "sample_weight" in self.accepted_keywords

    @property
    def _is_classifier(self) -> bool:
        return self.classifier or self._known_classes is not None

    def set_known_classes(self, labels: Array) -> None:
        """Declare all the classes, some of which a training set may lack.

        Parameters
        ----------
        labels : ndarray of shape (n_classes,)
            The sorted labels of the whole dataset.
        """
        self._known_classes = labels

    def fit(
        self, X: Features, y: ArrayLike, sample_weight: ArrayLike | None = None, **kwargs: object
    ) -> Self:
        """Store the training set. The function trains when a prediction method is called.

        Parameters
        ----------
        X : array, DataFrame or sparse matrix with n_samples rows
            The function's `X_train`.
        y : array-like with n_samples rows
            The function's `y_train`.
        sample_weight : array-like of shape (n_samples,), optional
            Passed to the function as a keyword argument.
        **kwargs : dict
            Further keyword arguments for the function.

        Returns
        -------
        self : FunctionModel
            The estimator.
        """
        if sample_weight is not None:
            kwargs["sample_weight"] = sample_weight
        self.training_ = X, y, kwargs
        if self._is_classifier:
            self._training_classes = np.unique(y)
            self.classes_: Array = self._training_classes
            known_classes = self._known_classes
            if known_classes is not None and set(self._training_classes) <= set(known_classes):
                self.classes_ = known_classes
        return self

    def predict(self, X: Features) -> Array:
        """Call the function, and return values or class labels.

        Parameters
        ----------
        X : array, DataFrame or sparse matrix with n_samples rows
            The function's `X_test`.

        Returns
        -------
        predictions : ndarray with n_samples rows
            The function's result. Probabilities are replaced by the most probable class.
        """
        predictions = self._call_function(X)
        if not hasattr(self, "classes_") or self._are_labels(predictions):
            return predictions
        return self.classes_[self._convert_to_probabilities(predictions).argmax(axis=1)]

    def predict_proba(self, X: Features) -> Array:
        """Call the function, which must return probabilities.

        Parameters
        ----------
        X : array, DataFrame or sparse matrix with n_samples rows
            The function's `X_test`.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, n_classes)
            A column for each class in `classes_`.
        """
        return self._convert_to_probabilities(self._call_function(X))

    def decision_function(self, X: Features) -> Array:
        """Call the function, which must return margins.

        Parameters
        ----------
        X : array, DataFrame or sparse matrix with n_samples rows
            The function's `X_test`.

        Returns
        -------
        margins : ndarray of shape (n_samples,)
            Positive for the second class.
        """
        return self._call_function(X)

    def _call_function(self, X: Features) -> Array:
        X_train, y_train, fit_kwargs = self.training_
        result: Any = self.fit_predict(
            X_train, y_train, X, self.random_state, **self._params, **fit_kwargs
        )
        if hasattr(result, "detach"):  # a PyTorch tensor
            result = result.detach().cpu()
        predictions = np.asarray(result)
        if predictions.shape[:1] != X.shape[:1]:
            raise ValueError(
                f"the function must return a prediction for each of the {X.shape[0]} rows of "
                f"X_test, not shape {predictions.shape}"
            )
        return predictions[:, 0] if predictions.shape[1:] == (1,) else predictions

    def _are_labels(self, predictions: Array) -> bool:
        if predictions.ndim != 1:
            return False
        return predictions.dtype.kind != "f" or set(predictions.flat) <= set(self.classes_)

    def _convert_to_probabilities(self, predictions: Array) -> Array:
        """Validate the function's probabilities, and give them a column for each of `classes_`."""
        class_count = len(self.classes_)
        if predictions.dtype.kind != "f":
            raise ValueError("this loss needs probabilities, and the function returned labels")
        if predictions.ndim == 1 and class_count > 2:
            predictions = predictions[:, None]
        elif predictions.ndim == 1:
            predictions = np.column_stack([1 - predictions, predictions])
        if predictions.shape[1] not in (class_count, len(self._training_classes)):
            raise ValueError(
                f"the function must return a column for each of the {class_count} classes, "
                f"not {predictions.shape[1]}"
            )
        if predictions.min() < 0 or not np.allclose(predictions.sum(axis=1), 1, atol=1e-3):
            raise ValueError(
                "the function must return probabilities from 0 to 1 that sum to 1: apply "
                "softmax or a sigmoid to its scores"
            )
        if predictions.shape[1] == class_count:
            return predictions
        probabilities = np.zeros((len(predictions), class_count))
        probabilities[:, np.isin(self.classes_, self._training_classes)] = predictions
        return probabilities
