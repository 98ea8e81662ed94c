"""Cloning an estimator for each fit, with its own seeds and one thread, and fitting the clone."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from copy import deepcopy
from functools import cached_property
from typing import Any

import numpy as np
from sklearn import config_context, get_config
from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags

from biasvar.arrays import Array, Features
from biasvar.datasets.batch import IndexedDataset
from biasvar.models import inner_splits, routing, seeding
from biasvar.models.adapters.estimator import EstimatorAdapter, unwrap_estimators, wrap_estimators
from biasvar.models.fit_params import NO_FIT_PARAMS, FitParams
from biasvar.models.introspection import (
    NestedParam,
    get_package_name,
    iter_nested_params,
    list_subestimators,
)

THREAD_COUNT_PARAMS = ("n_jobs", "n_threads", "nthread", "num_threads", "thread_count")


def clone_with_params(estimator: BaseEstimator, params: Mapping[str, Any]) -> BaseEstimator:
    """Return an unfitted copy with `params` set. It shares no state with either argument."""
    cloned = _clone_value(estimator)
    if params:
        cloned.set_params(**{name: _clone_value(value) for name, value in params.items()})
    return cloned


def _clone_value(value: Any) -> Any:
    try:
        return clone(value, safe=False)
    except RuntimeError, KeyError:
        if not hasattr(value, "get_params"):
            raise
        # CatBoost copies its parameters and omits those set to None. Both fail `clone`'s check.
        return unwrap_estimators(clone(wrap_estimators(value)))


class EstimatorFactory:
    """Makes and fits seeded, single-threaded copies of one estimator.

    Inspecting an estimator is slow, so the constructor does it once for all the copies.
    """

    def __init__(self, estimator: BaseEstimator, fit_params: FitParams = NO_FIT_PARAMS) -> None:
        self._estimator = clone(wrap_estimators(estimator))
        self._fit_params = fit_params
        params = list(iter_nested_params(self._estimator))
        _set_single_thread(params)
        self.random_params = list(filter(seeding.is_random_param, params))
        values = [self._estimator, *(param.value for param in params)]
        self._uses_global_rngs = any(map(seeding.may_use_global_rng, values))
        self._has_adapter = any(isinstance(value, EstimatorAdapter) for value in values)
        self._needs_known_classes = any(hasattr(value, "set_known_classes") for value in values)

    @cached_property
    def is_pairwise(self) -> bool:
        """Whether X holds a kernel or distances, with a column for each row of the dataset."""
        try:
            return get_tags(self._estimator).input_tags.pairwise
        except AttributeError:  # An estimator, or a nested one, need not have tags.
            return False

    @cached_property
    def uses_groups(self) -> bool:
        """Whether the estimator splits its training set, for tuning or for early stopping."""
        for subestimator in list_subestimators(self._estimator):
            if isinstance(subestimator, EstimatorAdapter):
                if subestimator.uses_early_stopping(self._fit_params.by_local_name):
                    return True
            elif inner_splits.has_groupable_cv(subestimator):
                return True
        return False

    def make_estimator(self, seed: int) -> BaseEstimator:
        """Return an unfitted copy whose seed parameters derive from `seed`."""
        # One deepcopy keeps the copied parameters pointing into the copied estimator.
        estimator, random_params = deepcopy((self._estimator, self.random_params))
        seeding.reseed_params(random_params, seed)
        return estimator

    def seed_global_state(self, seed: int) -> AbstractContextManager[None]:
        """Return the context to fit and predict in. It seeds what no parameter controls."""
        return seeding.seed_global_rngs(seed) if self._uses_global_rngs else nullcontext()

    def take_features(self, dataset: IndexedDataset, rows: Array, train: Array) -> Features:
        """Return a copy of `rows` of X, for an estimator that is fitted on the rows `train`."""
        if not self.is_pairwise:
            return dataset.take_original_features(rows)
        if hasattr(dataset.X, "iloc"):
            return dataset.X.iloc[rows, train].to_numpy()
        return dataset.X[np.ix_(rows, train)]

    def fit_estimator(self, dataset: IndexedDataset, train: Array, seed: int) -> BaseEstimator:
        """Fit a new copy on the rows `train`, with their weights, groups and `fit_params`.

        Each fit gets its own copy of the rows, since an estimator may modify them in place.
        """
        estimator = self.make_estimator(seed)
        fit_kwargs = self._fit_params.make_fit_kwargs(train)
        uses_routing = get_config()["enable_metadata_routing"]
        if self._needs_known_classes and dataset.classes is not None:
            for subestimator in list_subestimators(estimator):
                if hasattr(subestimator, "set_known_classes"):
                    subestimator.set_known_classes(dataset.labels)

        if dataset.groups is not None and self.uses_groups:
            inner_splits.bind_groups(estimator, dataset.groups[train], dataset.classes is not None)
            if inner_splits.has_unbound_group_splitter(estimator):
                fit_kwargs["groups"] = dataset.groups[train]
                uses_routing = True
        elif self._has_adapter and self.uses_groups and len(np.unique(train)) < len(train):
            inner_splits.group_repeated_rows(estimator, train)
        if dataset.weights is not None:
            fit_kwargs["sample_weight"] = dataset.weights[train]
            uses_routing = uses_routing or routing.needs_routing(estimator)

        context = config_context(enable_metadata_routing=True) if uses_routing else nullcontext()
        with context, self.seed_global_state(seed):
            if fit_kwargs:
                fit_kwargs = routing.route_fit_params(estimator, fit_kwargs, uses_routing)
            X_train = self.take_features(dataset, train, train)
            estimator.fit(X_train, dataset.take_targets(train), **fit_kwargs)
        return estimator


def _set_single_thread(params: list[NestedParam]) -> None:
    """Set every thread count to 1, since the engine runs one fit on each core."""
    for param in params:
        if param.local_name not in THREAD_COUNT_PARAMS:
            continue
        # Outside scikit-learn, None often means all cores.
        if param.value is not None or get_package_name(param.owner) != "sklearn":
            param.root.set_params(**{param.name: 1})
