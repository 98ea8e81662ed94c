"""A study's winning model, which competes with the challenger again on more rows."""

from collections.abc import Callable
from copy import deepcopy
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import xlogy
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    MetaEstimatorMixin,
    RegressorMixin,
    is_classifier,
)
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from biasvar.arrays import Array, Features
from biasvar.models.challenger import ChallengerClassifier, ChallengerRegressor
from biasvar.models.challenger.blending import Blend, compute_output_weights
from biasvar.models.challenger.objectives import Objective, get_objective
from biasvar.models.challenger.tuning import BlendProblem, check_regression_target, encode_labels
from biasvar.models.challenger.validation_splits import RowSplit, SplitKind, SplitRule
from biasvar.models.encoding.encoders import Encoder
from biasvar.models.factory import clone_with_params
from biasvar.models.routing import route_fit_params
from biasvar.models.validation import check_features_and_target, check_sample_weight, take_rows

VALIDATION_SEED = 0
MIN_RELATIVE_PREDICTION = 1e-12  # over the mean target, where the loss takes a logarithm


def _make_method_check(method: str) -> Callable[[BaseReselector], bool]:
    """Return the `available_if` condition that the study's model has `method`."""
    return lambda reselector: hasattr(reselector.estimator, method)


class BaseReselector(MetaEstimatorMixin, BaseEstimator):
    """The selection that the regressor and the classifier share."""

    def __init__(
        self, estimator: BaseEstimator, max_rows: int, loss: str, split: SplitKind, gap: int
    ) -> None:
        self.estimator = estimator
        self.max_rows = max_rows
        self.loss = loss
        self.split = split
        self.gap = gap

    def fit(
        self,
        X: Features,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        times: ArrayLike | None = None,
    ) -> Self:
        """Fit `estimator` or, above `max_rows`, whichever of it and the challenger is better.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The features.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The targets.
        sample_weight : array-like of shape (n_samples,), optional
            Non-negative weights.
        groups, times : array-like of shape (n_samples,), optional
            Group labels, and dates or numbers, for the validation.

        Returns
        -------
        self : estimator
            The fitted estimator.
        """
        X, targets = check_features_and_target(X, y)
        rule = SplitRule(self.split, self.gap, groups, times)
        weights, row_count = None, len(targets)
        if sample_weight is not None:
            weights = check_sample_weight(sample_weight, row_count)
            row_count = int(np.count_nonzero(weights))
        blend = None
        if row_count > self.max_rows:
            blend = self._find_better_blend(X, targets, weights, rule)
        if blend is None:
            self.estimator_ = self._fit_model(X, targets, weights)
        else:
            challenger_class = ChallengerClassifier if is_classifier(self) else ChallengerRegressor
            self.estimator_ = challenger_class(self.loss, blend).fit(X, targets, weights)
        self.n_features_in_ = X.shape[1] if len(X.shape) > 1 else 1
        return self

    def predict(self, X: Features) -> Array:
        """Predict with the selected estimator.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The features.

        Returns
        -------
        predictions : ndarray of shape (n_samples,) or (n_samples, n_outputs)
            Labels or values.
        """
        check_is_fitted(self)
        return self.estimator_.predict(X)

    @property
    def feature_names_in_(self) -> Array:
        """The names of the columns of X in `fit`, if the selected estimator stores them."""
        return self.estimator_.feature_names_in_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # A pipeline's first step decides which features it accepts.
        first_step = self.estimator[0] if isinstance(self.estimator, Pipeline) else self.estimator
        tags.input_tags = deepcopy(get_tags(first_step).input_tags)
        if isinstance(first_step, Encoder):
            tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.target_tags = deepcopy(get_tags(self.estimator).target_tags)
        tags.target_tags.required = True
        return tags

    def _fit_model(self, X: Features, y: ArrayLike, weights: Array | None) -> BaseEstimator:
        model = clone_with_params(self.estimator, {})
        if weights is None:
            return model.fit(X, y)
        fit_kwargs = route_fit_params(model, {"sample_weight": weights}, uses_routing=False)
        return model.fit(X, y, **fit_kwargs)

    def _find_better_blend(
        self, X: Features, y: ArrayLike, weights: Array | None, rule: SplitRule
    ) -> Blend | None:
        """Return the challenger's blend if its validation loss is below that of `estimator`."""
        objective = get_objective(self.loss, self)
        if is_classifier(self):
            targets, classes = encode_labels(y)
        else:
            targets, classes = check_regression_target(y, self.loss), None
        problem = BlendProblem.from_arguments(X, targets, weights, objective, VALIDATION_SEED)
        splits = rule.make_splits(problem.X, problem.y, problem.weights, VALIDATION_SEED)
        if not splits:
            return None
        fold_rows, member_predictions = problem.predict_folds(splits)
        rows = np.concatenate(fold_rows)
        if len(rows) < 2:
            return None
        model_predictions = [
            self._predict_fold(X, y, weights, (train, test), classes)
            for (train, _), test in zip(splits, fold_rows, strict=True)
        ]
        with np.errstate(invalid="ignore", divide="ignore"):
            model_targets = objective.transform_target(np.vstack(model_predictions))
            model_loss = _compute_loss(problem, rows, model_targets)
        blend_loss = _compute_loss(problem, rows, _blend_halves(problem, rows, member_predictions))
        # A model whose loss is NaN loses.
        return None if model_loss <= blend_loss else problem.fit_blend(rows, member_predictions)

    def _predict_fold(
        self,
        X: Features,
        y: ArrayLike,
        weights: Array | None,
        split: RowSplit,
        classes: Array | None,
    ) -> Array:
        """Return the predictions of `estimator` as (test rows, classes or outputs)."""
        train, test = split
        X_test, y_train = take_rows(X, test), take_rows(y, train)
        if classes is not None and len(pd.unique(np.ravel(y_train))) == 1:
            return np.tile(classes == np.ravel(y_train)[0], (len(test), 1)).astype(float)
        model = self._fit_model(
            take_rows(X, train), y_train, None if weights is None else weights[train]
        )
        if classes is None:
            return np.asarray(model.predict(X_test)).reshape(len(test), -1)
        if not hasattr(model, "predict_proba"):
            return (np.asarray(model.predict(X_test))[:, None] == classes).astype(float)
        probabilities = np.zeros((len(test), len(classes)))
        class_indices = pd.Index(classes).get_indexer(model.classes_)
        probabilities[:, class_indices] = model.predict_proba(X_test)
        return probabilities


class ReselectingRegressor(RegressorMixin, BaseReselector):
    """Fit a regressor or, on more rows than it was selected on, the challenger if that is better.

    Parameters
    ----------
    estimator : estimator
        The regressor that a study selected. It is cloned, never modified.
    max_rows : int
        Up to this many rows, `estimator` is fitted without validation.
    loss : {"squared", "squared-log", "poisson", "gamma"}, default="squared"
        The loss of the validation. Each target's loss is divided by that of its mean.
    split : {"rows", "groups", "time", "grouped time", "row order"}, default="rows"
        How the validation splits the rows. If that needs `groups` or `times` and `fit` does not
        get them, `estimator` is fitted.
    gap : int, default=0
        The time steps between the training rows and the test rows.

    Attributes
    ----------
    estimator_ : estimator
        The fitted clone of `estimator`, or the fitted challenger.
    n_features_in_ : int
        The number of columns of X in `fit`.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import Ridge
    >>> from biasvar.models.reselection import ReselectingRegressor
    >>> X = np.linspace(-1, 1, 40)[:, None]
    >>> ReselectingRegressor(Ridge(), max_rows=60).fit(X, X[:, 0] ** 2).estimator_
    Ridge()
    """

    def __init__(
        self,
        estimator: BaseEstimator,
        max_rows: int,
        loss: str = "squared",
        split: SplitKind = "rows",
        gap: int = 0,
    ) -> None:
        super().__init__(estimator, max_rows, loss, split, gap)


class ReselectingClassifier(ClassifierMixin, BaseReselector):
    """Fit a classifier or, on more rows than it was selected on, the challenger if that is better.

    Parameters
    ----------
    estimator : estimator
        The classifier that a study selected. It is cloned, never modified.
    max_rows : int
        Up to this many rows, `estimator` is fitted without validation.
    loss : {"brier", "0-1", "log", "logistic", "exponential"}, default="brier"
        The challenger's loss. The validation uses the Brier score for the first two, and the log
        loss for the others.
    split : {"rows", "groups", "time", "grouped time", "row order"}, default="rows"
        How the validation splits the rows. If that needs `groups` or `times` and `fit` does not
        get them, `estimator` is fitted.
    gap : int, default=0
        The time steps between the training rows and the test rows.

    Attributes
    ----------
    estimator_ : estimator
        The fitted clone of `estimator`, or the fitted challenger.
    n_features_in_ : int
        The number of columns of X in `fit`.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import LogisticRegression
    >>> from biasvar.models.reselection import ReselectingClassifier
    >>> X = np.linspace(-1, 1, 40)[:, None]
    >>> ReselectingClassifier(LogisticRegression(), max_rows=60).fit(X, X[:, 0] > 0).estimator_
    LogisticRegression()
    """

    def __init__(
        self,
        estimator: BaseEstimator,
        max_rows: int,
        loss: str = "brier",
        split: SplitKind = "rows",
        gap: int = 0,
    ) -> None:
        super().__init__(estimator, max_rows, loss, split, gap)

    @property
    def classes_(self) -> Array:
        """The sorted class labels."""
        return self.estimator_.classes_

    @available_if(_make_method_check("predict_proba"))
    def predict_proba(self, X: Features) -> Array:
        """Predict the class probabilities.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The features.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, n_classes)
            A column for each of `classes_`.
        """
        check_is_fitted(self)
        return self.estimator_.predict_proba(X)

    @available_if(_make_method_check("decision_function"))
    def decision_function(self, X: Features) -> Array:
        """Return the selected estimator's decision scores, or else its log-probabilities.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The features.

        Returns
        -------
        scores : ndarray of shape (n_samples,) or (n_samples, n_classes)
            For two classes, a positive score favors the second.
        """
        check_is_fitted(self)
        if hasattr(self.estimator_, "decision_function"):
            return self.estimator_.decision_function(X)
        scores = np.log(self.estimator_.predict_proba(X))
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores


def _blend_halves(problem: BlendProblem, rows: Array, member_predictions: Array) -> Array:
    """Blend each half of `rows` with weights from the other half, to avoid selection bias."""
    halves = slice(None, len(rows) // 2), slice(len(rows) // 2, None)
    return np.vstack(
        [
            problem.fit_weights(rows[other], member_predictions[other]) @ member_predictions[half]
            for half, other in zip(halves, halves[::-1], strict=True)
        ]
    )


def _compute_loss(problem: BlendProblem, rows: Array, predictions: Array) -> float:
    """Return the weighted loss at `rows`, summed over outputs in units that cancel."""
    y, weights, objective = problem.y[rows], problem.weights[rows], problem.objective
    output_weights = compute_output_weights(y, weights, objective.variance_power)
    return float(weights @ _compute_deviances(y, predictions, objective) @ output_weights)


def _compute_deviances(y: Array, predictions: Array, objective: Objective) -> Array:
    """For one-hot classes, the squared error is the Brier score, and the Poisson's the log loss."""
    if objective.variance_power == 0:
        return (y - predictions) ** 2
    means = np.maximum(predictions, MIN_RELATIVE_PREDICTION * y.mean(axis=0) + np.finfo(float).tiny)
    if objective.variance_power == 1:
        return xlogy(y, y / means) - y + means
    return y / means - np.log(y / means) - 1
