"""The challenger as scikit-learn estimators."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.model_selection import BaseCrossValidator, GroupKFold, KFold, check_cv
from sklearn.utils import Tags, check_consistent_length, check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from biasvar.arrays import Array, Features
from biasvar.datasets.rng import SEED_LIMIT
from biasvar.errors import InputError
from biasvar.models.challenger.blending import Blend
from biasvar.models.challenger.ensemble import BaseLearnerEnsemble, split_rows
from biasvar.models.challenger.objectives import get_objective
from biasvar.models.challenger.tuning import BlendProblem, check_regression_target, encode_labels
from biasvar.models.challenger.validation_splits import RowSplit, SplitKind, SplitRule
from biasvar.models.validation import (
    check_features,
    check_features_and_target,
    check_finite_matrix,
    take_rows,
    warn_if_column_vector,
)

type CrossValidation = int | BaseCrossValidator | Iterable[tuple[ArrayLike, ArrayLike]]
type RandomState = int | np.random.RandomState | None


class BaseChallenger(BaseEstimator):
    """The fitting and blending that the regressor and the classifier share."""

    def __init__(
        self,
        loss: str,
        blend: Blend | None,
        cv: CrossValidation,
        random_state: RandomState,
        max_blend_rows: int | None,
        split: SplitKind,
        gap: int,
    ) -> None:
        self.loss = loss
        self.blend = blend
        self.cv = cv
        self.random_state = random_state
        self.max_blend_rows = max_blend_rows
        self.split = split
        self.gap = gap

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def _fit_ensemble(
        self,
        X: Features,
        y: Array,
        sample_weight: ArrayLike | None,
        groups: ArrayLike | None,
        times: ArrayLike | None,
    ) -> Self:
        """`X` has passed `check_features`, and `y` has shape (rows, classes or outputs)."""
        objective = get_objective(self.loss, self)
        check_consistent_length(y, groups)
        seed = check_random_state(self.random_state).randint(SEED_LIMIT)
        problem = BlendProblem.from_arguments(X, y, sample_weight, objective, seed)
        validate_data(self, problem.X, skip_check_array=True)
        splits = self._make_splits(problem, SplitRule(self.split, self.gap, groups, times))
        if splits:
            fold_rows, predictions = problem.predict_folds(splits)
            self.blend_ = problem.fit_blend(np.concatenate(fold_rows), predictions)
        elif self.blend:
            self.blend_ = self.blend
        else:
            raise InputError(
                f"The rows cannot be split by {self.split}: pass groups or times to fit, or blend."
            )
        self.ensemble_ = BaseLearnerEnsemble(
            self.blend_, problem.X, problem.y, problem.weights, objective.family, seed
        )
        return self

    def _make_splits(self, problem: BlendProblem, rule: SplitRule) -> list[RowSplit]:
        """Return the splits that choose the blend, or none if `blend` is to be kept."""
        y, weights, seed = problem.y, problem.weights, problem.seed
        if self.blend:
            if self.max_blend_rows is None or np.count_nonzero(weights) <= self.max_blend_rows:
                return []
        elif rule.kind == "rows" and rule.times is None:
            splitter = self._make_splitter(len(y), rule.groups, seed)
            return list(splitter.split(y, y.argmax(axis=1), rule.groups))
        return rule.make_splits(problem.X, y, weights, seed)

    def _make_splitter(self, row_count: int, groups: Any, seed: int) -> BaseCrossValidator:
        if not isinstance(self.cv, Integral):
            return check_cv(self.cv)
        if groups is None:
            splitter_class, unit, unit_count = KFold, "sample", row_count
        else:
            splitter_class, unit, unit_count = GroupKFold, "group", len(set(groups))
        if unit_count < 2:
            raise InputError(f"Cross-validation cannot split 1 {unit}: pass more rows, or blend.")
        return splitter_class(min(int(self.cv), unit_count), shuffle=True, random_state=seed)

    def _predict_blend(self, X: Features) -> Array:
        """Return the weighted mean of the members' predictions, as (rows, classes or outputs)."""
        check_is_fitted(self)
        X = check_finite_matrix(check_features(X))
        X = validate_data(self, X, skip_check_array=True, reset=False)
        blend_weights = np.concatenate(list(self.blend_.values()))
        predictions = [
            blend_weights / blend_weights.sum() @ self.ensemble_.predict(take_rows(X, rows))
            for rows in split_rows(X.shape[0])
        ]
        return get_objective(self.loss, self).inverse_transform(np.vstack(predictions))


class ChallengerRegressor(RegressorMixin, BaseChallenger):
    """A regressor that blends linear and additive models, Gaussian processes and tree ensembles.

    Each member has one or more variants, so the blend's weights also select its penalty or its
    number of boosting iterations. X may hold categories, text, dates and missing values.

    Parameters
    ----------
    loss : {"squared", "squared-log", "poisson", "gamma"}, default="squared"
        The loss to minimize.
    blend : dict of str to list of float, optional
        For each member's name, the weight of each of its variants. In `study.best` they come from
        folds that respect the study's groups or time order. By default `fit` finds them by
        cross-validation.
    cv : int, splitter or iterable, default=5
        A number of shuffled folds, which keep `groups` together; a splitter such as
        `TimeSeriesSplit()`; or (train, test) index arrays. It is ignored if `blend` is set, or
        if `split` or `times` define the folds.
    random_state : int, RandomState or None, default=0
        Seeds the folds and the members.
    max_blend_rows : int, optional
        On more rows than this, `fit` replaces `blend` by cross-validation, with fewer folds on many
        rows. By default `blend` is always kept.
    split : {"rows", "groups", "time", "grouped time", "row order"}, default="rows"
        How that cross-validation splits the rows. If it needs `groups` or `times` and `fit` does
        not get them, `blend` is kept. "grouped time" needs both, and keeps each group together.
    gap : int, default=0
        The time steps between the training rows and the test rows.

    Attributes
    ----------
    blend_ : dict of str to list of float
        The weights in use, in the form of `blend`.
    ensemble_ : BaseLearnerEnsemble
        The members of `blend_`, fitted on all the rows or, if those are many, on samples.
    n_features_in_ : int
        The number of columns of X in `fit`.
    feature_names_in_ : ndarray of str
        Their names, if X had string column names.

    Examples
    --------
    >>> import numpy as np
    >>> from biasvar.models.challenger import ChallengerRegressor
    >>> X = np.linspace(-1, 1, 40)[:, None]
    >>> model = ChallengerRegressor(cv=2).fit(X, X[:, 0] ** 2)
    >>> model.predict([[0.5]]).round(2)
    array([0.25])
    """

    def __init__(
        self,
        loss: str = "squared",
        blend: Blend | None = None,
        cv: CrossValidation = 5,
        random_state: RandomState = 0,
        max_blend_rows: int | None = None,
        split: SplitKind = "rows",
        gap: int = 0,
    ) -> None:
        super().__init__(loss, blend, cv, random_state, max_blend_rows, split, gap)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        tags.target_tags.positive_only = self.loss in ("poisson", "gamma", "squared-log")
        return tags

    def fit(
        self,
        X: Features,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        times: ArrayLike | None = None,
    ) -> Self:
        """Tune the blend, unless `blend` applies to these rows, and fit its members.

        Parameters
        ----------
        X : array-like, DataFrame or sparse matrix of shape (n_samples, n_features)
            The features.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The targets.
        sample_weight : array-like of shape (n_samples,), optional
            Non-negative weights.
        groups : array-like of shape (n_samples,), optional
            Group labels for the cross-validation.
        times : array-like of shape (n_samples,), optional
            Dates or numbers. With them, the cross-validation tests on later rows.

        Returns
        -------
        self : ChallengerRegressor
            The fitted estimator.
        """
        X, y_checked = check_features_and_target(X, y)
        targets = check_regression_target(y_checked, self.loss)
        self._is_target_1d = y_checked.ndim == 1
        return self._fit_ensemble(X, targets, sample_weight, groups, times)

    def predict(self, X: Features) -> Array:
        """Predict the targets.

        Parameters
        ----------
        X : array-like, DataFrame or sparse matrix of shape (n_samples, n_features)
            The features.

        Returns
        -------
        predictions : ndarray of shape (n_samples,) or (n_samples, n_outputs)
            The blended values, with as many dimensions as `y` had in `fit`.
        """
        predictions = self._predict_blend(X)
        return predictions[:, 0] if self._is_target_1d else predictions


class ChallengerClassifier(ClassifierMixin, BaseChallenger):
    """A classifier that blends linear and additive models, a Gaussian process and tree ensembles.

    Each member has one or more variants, so the blend's weights also select its penalty or its
    number of boosting iterations. X may hold categories, text, dates and missing values.

    Parameters
    ----------
    loss : {"brier", "0-1", "log", "logistic", "exponential"}, default="brier"
        The loss to minimize. The last two enable `decision_function`.
    blend : dict of str to list of float, optional
        For each member's name, the weight of each of its variants. In `study.best` they come from
        folds that respect the study's groups or time order. By default `fit` finds them by
        cross-validation.
    cv : int, splitter or iterable, default=5
        A number of shuffled folds, which keep `groups` together; a splitter such as
        `TimeSeriesSplit()`; or (train, test) index arrays. It is ignored if `blend` is set, or
        if `split` or `times` define the folds.
    random_state : int, RandomState or None, default=0
        Seeds the folds and the members.
    max_blend_rows : int, optional
        On more rows than this, `fit` replaces `blend` by cross-validation, with fewer folds on many
        rows. By default `blend` is always kept.
    split : {"rows", "groups", "time", "grouped time", "row order"}, default="rows"
        How that cross-validation splits the rows. If it needs `groups` or `times` and `fit` does
        not get them, `blend` is kept. "grouped time" needs both, and keeps each group together.
    gap : int, default=0
        The time steps between the training rows and the test rows.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    blend_ : dict of str to list of float
        The weights in use, in the form of `blend`.
    ensemble_ : BaseLearnerEnsemble
        The members of `blend_`, fitted on all the rows or, if those are many, on samples.
    n_features_in_ : int
        The number of columns of X in `fit`.
    feature_names_in_ : ndarray of str
        Their names, if X had string column names.

    Examples
    --------
    >>> import numpy as np
    >>> from biasvar.models.challenger import ChallengerClassifier
    >>> X = np.linspace(-1, 1, 40)[:, None]
    >>> y = np.where(np.abs(X[:, 0]) < 0.5, "inside", "outside")
    >>> ChallengerClassifier(cv=2).fit(X, y).predict([[0.0], [0.9]]).tolist()
    ['inside', 'outside']
    """

    def __init__(
        self,
        loss: str = "brier",
        blend: Blend | None = None,
        cv: CrossValidation = 5,
        random_state: RandomState = 0,
        max_blend_rows: int | None = None,
        split: SplitKind = "rows",
        gap: int = 0,
    ) -> None:
        super().__init__(loss, blend, cv, random_state, max_blend_rows, split, gap)

    def fit(
        self,
        X: Features,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        times: ArrayLike | None = None,
    ) -> Self:
        """Tune the blend, unless `blend` applies to these rows, and fit its members.

        Parameters
        ----------
        X : array-like, DataFrame or sparse matrix of shape (n_samples, n_features)
            The features.
        y : array-like of shape (n_samples,)
            The class labels.
        sample_weight : array-like of shape (n_samples,), optional
            Non-negative weights.
        groups : array-like of shape (n_samples,), optional
            Group labels for the cross-validation.
        times : array-like of shape (n_samples,), optional
            Dates or numbers. With them, the cross-validation tests on later rows.

        Returns
        -------
        self : ChallengerClassifier
            The fitted estimator.
        """
        X, labels = check_features_and_target(X, y)
        warn_if_column_vector(labels)
        one_hot, self.classes_ = encode_labels(labels)
        return self._fit_ensemble(X, one_hot, sample_weight, groups, times)

    def predict(self, X: Features) -> Array:
        """Predict the most probable class.

        Parameters
        ----------
        X : array-like, DataFrame or sparse matrix of shape (n_samples, n_features)
            The features.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            Values of `classes_`.
        """
        class_indices = self._predict_blend(X).argmax(axis=1)
        return self.classes_[class_indices]

    def predict_proba(self, X: Features) -> Array:
        """Predict the class probabilities.

        Parameters
        ----------
        X : array-like, DataFrame or sparse matrix of shape (n_samples, n_features)
            The features.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, n_classes)
            A column for each of `classes_`. No probability is 0.
        """
        return self._predict_blend(X)

    @available_if(lambda self: self.loss in ("logistic", "exponential"))
    def decision_function(self, X: Features) -> Array:
        """Predict the margin that minimizes the logistic or the exponential loss.

        Parameters
        ----------
        X : array-like, DataFrame or sparse matrix of shape (n_samples, n_features)
            The features.

        Returns
        -------
        scores : ndarray of shape (n_samples,) or (n_samples, n_classes)
            The log-odds of the second of two classes, or else each class's log-probability. Under
            the exponential loss they are halved.
        """
        scores = np.log(self._predict_blend(X))
        if len(self.classes_) == 2:
            scores = scores[:, 1] - scores[:, 0]
        return scores / 2 if self.loss == "exponential" else scores
