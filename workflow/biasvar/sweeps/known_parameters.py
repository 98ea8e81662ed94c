"""The estimator parameters that a solver, or another reimplementation, is known to reproduce.

A library's next release may add a parameter that changes the model. So a reimplementation lists
those that it knows, and falls back to the estimator if any other is not at its default.
"""

from functools import cache
from typing import Any

from biasvar.imports import get_signature
from biasvar.private_api.scikit_learn import has_callbacks

_NO_DEFAULT = object()


class KnownParameters:
    """Two sets of parameter names, each given as a whitespace-separated string.

    The reimplementation handles the `handled` ones, or declines their values itself. Those
    `at_default` are treated as unknown; listing them records that their defaults were checked.
    """

    def __init__(self, handled: str = "", at_default: str = "") -> None:
        self.handled = frozenset(handled.split())
        self.at_default = frozenset(at_default.split())

    def __or__(self, other: KnownParameters) -> KnownParameters:
        return KnownParameters(
            " ".join(self.handled | other.handled), " ".join(self.at_default | other.at_default)
        )

    def can_handle(self, estimator: Any) -> bool:
        """Return whether each of the estimator's parameters is handled or at its default."""
        if has_callbacks(estimator):  # A callback is not a parameter, but can stop a fit.
            return False
        defaults = get_default_params(estimator.__class__)
        return all(
            name in self.handled or _is_default(value, defaults.get(name, _NO_DEFAULT))
            for name, value in estimator.get_params(deep=False).items()
        )

    def find_unlisted(self, estimator_type: type) -> set[str]:
        """Return the constructor parameters that are in neither set."""
        return get_default_params(estimator_type).keys() - self.handled - self.at_default


def get_class_name(estimator: Any) -> str:
    """Return a name such as "sklearn.Ridge". A subclass may override anything, and has its own."""
    estimator_type = type(estimator)
    return f"{estimator_type.__module__.partition('.')[0]}.{estimator_type.__name__}"


@cache
def get_default_params(estimator_type: type) -> dict[str, Any]:
    """Return the constructor's defaults, following `**kwargs` to base classes as in XGBoost."""
    defaults: dict[str, Any] = {}
    for base in estimator_type.__mro__:
        if "__init__" not in vars(base):
            continue
        _, *parameters = get_signature(vars(base)["__init__"]).parameters.values()
        base_defaults = {
            parameter.name: parameter.default
            for parameter in parameters
            if parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
        }
        defaults = base_defaults | defaults
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
            break
    return defaults


def _is_default(value: Any, default: Any) -> bool:
    """Compare by `repr`, because NaN is a common default and an array has no truth value."""
    return value is default or (type(value) is type(default) and repr(value) == repr(default))
