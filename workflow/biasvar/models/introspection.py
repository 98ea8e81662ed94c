"""Inspecting the parameters and the nested estimators of an estimator, at any depth."""

from collections.abc import Callable, Hashable, Iterator
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from biasvar.imports import get_signature


class NestedParam(NamedTuple):
    """A parameter of the estimator `owner`, which `root.set_params` addresses as `name`."""

    root: BaseEstimator
    name: str
    owner: BaseEstimator
    value: Any

    @property
    def local_name(self) -> str:
        return get_local_name(self.name)


def get_local_name(name: str) -> str:
    """Return the last component of a parameter path: "alpha" for "model__ridge__alpha"."""
    return name.rpartition("__")[2]


def get_owner_path(name: str) -> str:
    """Return a parameter path without its last component, or "" for a top-level parameter."""
    return name.rpartition("__")[0]


def get_package_name(value: object) -> str:
    """Return the top-level package that defines the class of `value`."""
    return type(value).__module__.partition(".")[0]


def accepts_any_keyword(function: Callable[..., Any]) -> bool:
    """Return whether a function or class takes `**kwargs`, as LightGBM's estimators do."""
    parameters = get_signature(function).parameters.values()
    return any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)


def iter_nested_params(root: BaseEstimator) -> Iterator[NestedParam]:
    """Yield the parameters of `root.get_params()` in order, except those of frozen estimators.

    It also yields those of estimators that `get_params` does not expand, as in a search's grid.
    """
    if isinstance(root, FrozenEstimator):
        return
    params = root.get_params()
    expanded_ids = set(map(id, params.values()))
    for name, value in params.items():
        owner = params.get(get_owner_path(name), root)
        if isinstance(owner, FrozenEstimator):
            continue
        yield NestedParam(root, name, owner, value)
        for estimator in iter_estimators(value):
            if id(estimator) not in expanded_ids:
                yield from iter_nested_params(estimator)


def iter_estimators(value: object) -> Iterator[BaseEstimator]:
    """Yield `value` if it is an estimator, or else those in its lists, tuples and dicts."""
    if hasattr(value, "get_params") and not isinstance(value, type):
        yield value
    elif isinstance(value, dict):
        for item in value.values():
            yield from iter_estimators(item)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from iter_estimators(item)


def list_subestimators(estimator: BaseEstimator) -> list[BaseEstimator]:
    """List `estimator` and every estimator nested in it, each once."""
    estimator_by_id = {id(estimator): estimator}
    for param in iter_nested_params(estimator):
        for subestimator in iter_estimators(param.value):
            estimator_by_id[id(subestimator)] = subestimator
    return list(estimator_by_id.values())


def list_children(estimator: BaseEstimator) -> list[BaseEstimator]:
    """List the estimators directly inside `estimator`. A frozen estimator has none."""
    if isinstance(estimator, FrozenEstimator):
        return []
    return list(iter_estimators(estimator.get_params(deep=False)))


def iter_predictors(estimator: BaseEstimator) -> Iterator[BaseEstimator]:
    """Yield `estimator` and those that it predicts with, but not its preprocessing steps."""
    yield estimator
    children = estimator.steps[-1:] if isinstance(estimator, Pipeline) else list_children(estimator)
    for child in iter_estimators(children):
        if hasattr(child, "predict"):
            yield from iter_predictors(child)


def is_meta_estimator(estimator: BaseEstimator) -> bool:
    """Return whether `estimator` predicts with nested ones, as a search or an ensemble does."""
    return len(list(iter_predictors(estimator))) > 1


def replace_subestimators(
    estimator: BaseEstimator, replace: Callable[[BaseEstimator], BaseEstimator]
) -> BaseEstimator:
    """Return a copy with `replace` applied to each subestimator, or `estimator` if none changes."""
    replacement_by_id = {}
    for subestimator in list_subestimators(estimator):
        replacement = replace(subestimator)
        if replacement is not subestimator:
            replacement_by_id[id(subestimator)] = replacement
    if not replacement_by_id:
        return estimator
    # deepcopy treats the entries of its memo as copies that it has already made.
    return deepcopy(estimator, replacement_by_id)


def may_select_column(estimator: BaseEstimator, label: Hashable) -> bool:
    """Return whether `estimator` selects the column `label` by name, or any column by position."""
    for selection in _iter_column_selections(estimator):
        keys = selection if isinstance(selection, list | tuple | np.ndarray) else [selection]
        for key in keys:
            if isinstance(key, int | np.integer | np.bool_ | slice) or key == label:
                return True
    return False


def _iter_column_selections(estimator: BaseEstimator) -> Iterator[Any]:
    """Yield the columns of each ColumnTransformer entry, and parameters like `cat_features`."""
    for name, value in estimator.get_params().items():
        if name.endswith("transformers"):
            for *_, selection in value:
                yield list(selection) if hasattr(selection, "tolist") else selection
        elif name.endswith(("_features", "_feature")) and isinstance(value, list | np.ndarray):
            yield value
