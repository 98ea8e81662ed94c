"""Keeping groups together where an estimator splits its own training set."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from biasvar.arrays import Array
from biasvar.models.adapters.estimator import EstimatorAdapter
from biasvar.models.introspection import get_package_name, list_children, list_subestimators

DEFAULT_FOLD_COUNT = 5  # scikit-learn's, for cv=None
# These fit their children on all the rows that they get, in the same order.
_ROW_PRESERVING_CLASSES = (
    "Pipeline",
    "FeatureUnion",
    "ColumnTransformer",
    "TransformedTargetRegressor",
    "VotingRegressor",
    "VotingClassifier",
    "MultiOutputRegressor",
    "OneVsRestClassifier",
    "SelectFromModel",
    "RFE",
)
_STACKING_CLASSES = ("StackingRegressor", "StackingClassifier")


def has_groupable_cv(estimator: BaseEstimator) -> bool:
    """Return whether `estimator.cv` accepts groups, or is only a number of folds."""
    if _accepts_groups(getattr(estimator, "cv", None)):
        return True
    return _get_fold_count(estimator) is not None


def bind_groups(estimator: BaseEstimator, groups: Array, is_classification: bool) -> None:
    """Give the training rows' `groups` to each subestimator that is fitted on all those rows."""
    from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

    for subestimator in _iter_fitted_on_all_rows(estimator):
        if isinstance(subestimator, EstimatorAdapter):
            subestimator.groups = groups
        elif _accepts_groups(getattr(subestimator, "cv", None)):
            subestimator.cv = _BoundGroupSplitter(subestimator.cv, groups)
        elif fold_count := _get_fold_count(subestimator):
            group_count = len(np.unique(groups))
            if group_count < 2:
                continue
            is_stratified = is_classification and _can_stratify(subestimator)
            splitter_class = StratifiedGroupKFold if is_stratified else GroupKFold
            splitter = splitter_class(min(fold_count, group_count))
            subestimator.cv = _BoundGroupSplitter(splitter, groups)


def group_repeated_rows(estimator: BaseEstimator, train: Array) -> None:
    """Keep the repeats of a row in a bootstrap sample on one side of an early-stopping split.

    A model that is validated on duplicates of its training rows would never stop.
    """
    for subestimator in _iter_fitted_on_all_rows(estimator):
        if isinstance(subestimator, EstimatorAdapter):
            subestimator.groups = train


def has_unbound_group_splitter(estimator: BaseEstimator) -> bool:
    """Return whether `fit` must still route the groups after `bind_groups`.

    A splitter inside another's folds sees only some of the rows, so it cannot be bound in advance.
    """
    splitters = (getattr(nested, "cv", None) for nested in list_subestimators(estimator))
    return any(_accepts_groups(cv) and get_package_name(cv) == "sklearn" for cv in splitters)


class _BoundGroupSplitter:
    """A splitter that ignores its `groups` argument, and uses those of its constructor."""

    def __init__(self, splitter: Any, groups: Array) -> None:
        self._splitter = splitter
        self._groups = groups

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Array, Array]]:
        return self._splitter.split(X, y, self._groups)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self._splitter.get_n_splits(X, y, self._groups)


def _iter_fitted_on_all_rows(estimator: BaseEstimator) -> Iterator[BaseEstimator]:
    """Yield `estimator` and the subestimators that get all of its training rows, in order."""
    yield estimator
    class_name = type(estimator).__name__
    if class_name in _STACKING_CLASSES and estimator.final_estimator is not None:
        yield from _iter_fitted_on_all_rows(estimator.final_estimator)
    elif class_name in _ROW_PRESERVING_CLASSES:
        children = list_children(estimator)
        # A sampler in an imbalanced-learn pipeline changes the rows.
        if not any(hasattr(child, "fit_resample") for child in children):
            for child in children:
                yield from _iter_fitted_on_all_rows(child)


def _accepts_groups(cv: Any) -> bool:
    """A user-defined splitter is assumed to. scikit-learn's declare it in their routing."""
    if not hasattr(cv, "get_n_splits"):
        return False
    if get_package_name(cv) != "sklearn":
        return True
    return bool(cv.get_metadata_routing().consumes("split", ["groups"]))


def _get_fold_count(estimator: BaseEstimator) -> int | None:
    """Return the number of folds of a scikit-learn estimator whose `cv` is an integer or None."""
    if not isinstance(estimator, BaseEstimator) or get_package_name(estimator) != "sklearn":
        return None
    if "cv" not in vars(estimator):
        return None
    if isinstance(estimator.cv, Integral):
        return int(estimator.cv)
    # In a chain, None means no cross-validation. These two options of RidgeCV require None.
    requires_none = type(estimator).__name__.endswith("Chain") or any(
        getattr(estimator, option, False) for option in ("store_cv_results", "alpha_per_target")
    )
    return DEFAULT_FOLD_COUNT if estimator.cv is None and not requires_none else None


def _can_stratify(estimator: BaseEstimator) -> bool:
    """Ridge one-hot encodes the classes before it splits, and the lasso converts them to floats."""
    estimator_class = type(estimator)
    is_linear = "linear_model" in estimator_class.__module__
    return not is_linear or "Logistic" in estimator_class.__name__
