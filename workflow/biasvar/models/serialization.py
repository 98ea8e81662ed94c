"""Conversion between estimators and plain data, as configs and saved studies hold it.

| value                  | serialized form                                   |
|------------------------|---------------------------------------------------|
| estimator              | {"estimator": import path, "params": {name: ...}} |
| function               | {"function": import path}                         |
| tuple                  | {"tuple": [...]}                                  |
| dict                   | {"pairs": [[key, value], ...]}                    |
| list, array or range   | [...]                                             |
| None, number or string | itself                                            |

A config may also write a dict as a mapping, and a pipeline step as a list. No string is ever
evaluated as an expression.
"""

import inspect
import sys
from collections.abc import Callable, Iterator, Mapping
from difflib import get_close_matches
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from biasvar.errors import InputError, suggest_closest_match
from biasvar.imports import get_signature, import_object
from biasvar.models.introspection import accepts_any_keyword, get_local_name
from biasvar.models.spec import ModelSpec, make_model_spec

# A saved study may come from anyone, so by default only these packages' classes are instantiated.
TRUSTED_PACKAGES = ("biasvar", "sklearn", "lightgbm", "xgboost", "catboost")


def serialize_estimator(estimator: BaseEstimator) -> dict[str, Any] | None:
    """Return the serialized form, or None if a parameter has none, as a lambda does not."""
    try:
        return _serialize_value(estimator)
    except TypeError:
        return None


def deserialize_estimator(serialized: Mapping[str, Any] | None, trusted: bool) -> BaseEstimator:
    """Instantiate an estimator from a config's model or the result of `serialize_estimator`.

    Unless `trusted`, raise InputError if that could run code from outside `TRUSTED_PACKAGES`.
    """
    if serialized is None:
        raise InputError(
            "The best estimator holds a value that cannot be saved as data, such as a user-defined "
            "function. Construct it from `answer.model` and `answer.setting`."
        )
    if not trusted and (name := next(_iter_untrusted(serialized), None)) is not None:
        raise InputError(
            f"The best estimator uses {name}, which could run code that is not biasvar's. If you "
            "trust the directory, open it with load(..., trusted=True)."
        )
    return _instantiate_estimator(serialized["estimator"], serialized["params"])


def deserialize_model_spec(name: str, config: Mapping[str, Any]) -> ModelSpec:
    """Build the model `name` from `estimator`, `params`, `sweep` and optional `fit_params`."""
    estimator = deserialize_estimator(config, trusted=True)
    sweep = {
        param: [_deserialize_value(value) for value in config["sweep"][param]]
        for param in sorted(config["sweep"])
    }
    fit_params = {
        param: _deserialize_value(value) for param, value in config.get("fit_params", {}).items()
    }
    return make_model_spec(estimator, sweep, name, fit_params)


def _serialize_value(value: Any) -> Any:
    """Raise TypeError if `value` has no serialized form."""
    if isinstance(value, np.generic | np.ndarray | range):
        return _serialize_value(np.asarray(value).tolist())
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return [_serialize_value(item) for item in value]
    if isinstance(value, tuple):
        return {"tuple": _serialize_value(list(value))}
    if isinstance(value, dict):
        return {"pairs": [_serialize_value(list(pair)) for pair in value.items()]}
    if isinstance(value, np.ufunc) or inspect.isfunction(value):
        return {"function": _get_import_path(value)}
    if isinstance(value, type) or not hasattr(value, "get_params"):
        raise TypeError(f"a {type(value).__name__} cannot be serialized")
    declared = get_signature(type(value)).parameters
    params = {
        name: _serialize_value(param_value)
        for name, param_value in value.get_params(deep=False).items()
        if name not in declared or param_value is not declared[name].default
    }
    return {"estimator": _get_import_path(type(value)), "params": params}


def _get_import_path(definition: Callable[..., Any]) -> str:
    """Raise TypeError unless the class or function is at the top level of an importable module."""
    # A ufunc may lack both attributes.
    module = getattr(definition, "__module__", "numpy")
    qualified_name = getattr(definition, "__qualname__", None)
    if module == "__main__" or (qualified_name is not None and not qualified_name.isidentifier()):
        raise TypeError(f"{module}.{qualified_name} has no import path")
    return f"{module}.{definition.__name__}"


def _deserialize_value(value: Any) -> Any:
    if isinstance(value, list):
        items = [_deserialize_value(item) for item in value]
        return tuple(items) if _is_named_step(items) else items
    if not isinstance(value, dict):
        return value
    if "estimator" in value:
        return _deserialize_nested_estimator(value)
    if value.keys() == {"function"}:
        return _import_function(str(value["function"]))
    if value.keys() == {"tuple"} and isinstance(value["tuple"], list):
        return tuple(_deserialize_value(value["tuple"]))
    _check_estimator_key_spelling(value)
    pairs = value["pairs"] if value.keys() == {"pairs"} else value.items()
    return {key: _deserialize_value(item) for key, item in pairs}


def _is_named_step(items: list[Any]) -> bool:
    """Return whether `items` is an entry of a Pipeline or a ColumnTransformer."""
    if len(items) < 2 or not isinstance(items[0], str):
        return False
    step = items[1]
    return hasattr(step, "fit") or (isinstance(step, str) and step in ("passthrough", "drop"))


def _check_estimator_key_spelling(mapping: dict[Any, Any]) -> None:
    """Reject a key that resembles "estimator" and holds an import path."""
    for key in get_close_matches("estimator", mapping, cutoff=0.85):
        if isinstance(mapping[key], str) and "." in mapping[key]:
            raise InputError(f"unknown key {key!r}. {suggest_closest_match(key, ['estimator'])}")


def _deserialize_nested_estimator(serialized: dict[str, Any]) -> BaseEstimator:
    if unknown_keys := serialized.keys() - {"estimator", "params"}:
        key = min(unknown_keys)
        raise InputError(
            f"A nested estimator has no key {key!r}. {suggest_closest_match(key, ['params'])}"
        )
    path, params = str(serialized["estimator"]), serialized.get("params") or {}
    if not isinstance(params, dict):
        raise InputError(f"The params of {path} must be a mapping, not {params!r}.")
    return _instantiate_estimator(path, params, is_nested=True)


def _instantiate_estimator(
    path: str, params: Mapping[str, Any], is_nested: bool = False
) -> BaseEstimator:
    """Construct the class at `path`. Names such as "step__alpha" go to `set_params`."""
    estimator_class = _import_estimator_class(path, is_nested)
    values = {name: _deserialize_value(value) for name, value in params.items()}
    init_params = {name: value for name, value in values.items() if "__" not in name}
    nested_params = {name: value for name, value in values.items() if "__" in name}
    if not accepts_any_keyword(estimator_class):
        declared = get_signature(estimator_class).parameters
        _check_param_names(estimator_class, list(init_params), declared)
    try:
        estimator = estimator_class(**init_params)
        known_params = estimator.get_params() if hasattr(estimator_class, "get_params") else {}
    except Exception as error:
        raise InputError(
            f"{estimator_class.__name__} cannot be constructed from its params: {error}"
        ) from error
    _check_param_names(estimator_class, sorted(nested_params), known_params)
    return estimator.set_params(**nested_params) if nested_params else estimator


def _check_param_names(estimator_class: type, names: list[str], known: Mapping[str, Any]) -> None:
    for name in names:
        if name not in known:
            raise InputError(
                f"{estimator_class.__name__} has no parameter {name!r}. "
                f"{suggest_closest_match(name, known)}"
            )


def _import_estimator_class(path: str, is_nested: bool) -> type:
    """A nested class may also be a kernel, a splitter or a column selector, which have no `fit`."""
    imported = import_object(path)
    if inspect.isclass(imported):
        is_component = hasattr(imported, "get_params") or imported.__module__.startswith("sklearn.")
        if is_component and (is_nested or hasattr(imported, "fit")):
            return imported
    raise InputError(f"{path!r} is not an estimator class: it needs fit and get_params.")


def _import_function(path: str) -> Callable[..., Any]:
    function = import_object(path)
    # The standard library includes eval and system, which would execute a table's text.
    package = (getattr(function, "__module__", None) or path).partition(".")[0]
    if not callable(function) or package in sys.stdlib_module_names:
        raise InputError(f"{path!r} is not a function from a package or from your own module.")
    return function


def _iter_untrusted(serialized: object) -> Iterator[str]:
    """Yield the name of each class, function or cache that could run untrusted code."""
    if isinstance(serialized, list):
        for item in serialized:
            yield from _iter_untrusted(item)
    if not isinstance(serialized, Mapping):
        return
    for key, value in serialized.items():
        if key == "estimator" and isinstance(value, str):
            if value.partition(".")[0] not in TRUSTED_PACKAGES or "__" in value:
                yield value
        elif key == "function":
            if not _is_ufunc_path(str(value)):
                yield str(value)
        elif get_local_name(key) == "memory" and value:  # A pipeline's cache holds pickles.
            yield f"the cache {value}"
        else:
            yield from _iter_untrusted(value)


def _is_ufunc_path(path: str) -> bool:
    package, _, name = path.partition(".")
    return package == "numpy" and isinstance(vars(np).get(name), np.ufunc)
