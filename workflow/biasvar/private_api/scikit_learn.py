"""Every use of scikit-learn's private names, for which it has no public equivalent.

Each function has a test that fails if a release changes the name. Several would otherwise fail
silently, because the absence of a private attribute is a valid state.
"""

from copy import deepcopy
from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils._param_validation import StrOptions, validate_parameter_constraints

from biasvar.arrays import Array, Features


def get_parameter_constraints(estimator: Any) -> dict[str, Any] | None:
    """Return the constraints that an estimator or its class declares, by parameter name."""
    return getattr(estimator, "_parameter_constraints", None)


def validate_parameters(estimator: Any) -> None:
    """Raise ValueError if `fit` would reject the estimator's own parameters."""
    if get_parameter_constraints(estimator) is not None:
        estimator._validate_params()


def validate_parameter(estimator: Any, name: str, value: Any) -> None:
    """Raise ValueError if `value` violates the constraints of the parameter `name`."""
    constraints = get_parameter_constraints(estimator) or {}
    validate_parameter_constraints(constraints, {name: value}, type(estimator).__name__)


def list_string_options(estimator: Any, name: str) -> list[str]:
    """Return the strings that the parameter `name` accepts, sorted."""
    options: set[str] = set()
    for constraint in (get_parameter_constraints(estimator) or {}).get(name, ()):
        if isinstance(constraint, StrOptions):
            options |= constraint.options
    return sorted(options)


def validate_pipeline_steps(pipeline: Pipeline) -> None:
    """Raise TypeError or ValueError if `fit` would reject the pipeline's steps or their names."""
    pipeline._validate_steps()


def has_callbacks(estimator: Any) -> bool:
    """Return whether `set_callbacks` has registered a callback on the estimator."""
    return bool(getattr(estimator, "_skl_callbacks", None))


def get_metadata_requests(estimator: Any, method: str) -> dict[str, Any]:
    """Return the estimator's own requests for `method`, without those of its subestimators."""
    return getattr(estimator._get_metadata_request(), method).requests


def copy_metadata_request(source: Any, target: Any) -> None:
    """Copy to `target` what `set_fit_request` and similar methods have set on `source`."""
    if hasattr(source, "_metadata_request"):
        target._metadata_request = deepcopy(source._metadata_request)


def is_metric_scorer(scorer: Any) -> bool:
    """Return whether `scorer` wraps a metric, as those of `make_scorer` and `get_scorer` do."""
    return hasattr(scorer, "_score_func")


def get_metric_function(scorer: Any) -> Any:
    """Return the metric that `scorer` wraps, or `scorer` itself if it wraps none."""
    return getattr(scorer, "_score_func", scorer)


def is_negated(scorer: Any) -> bool:
    """Return whether `scorer` was made with `greater_is_better=False`."""
    return getattr(scorer, "_sign", 1) < 0


def get_positive_label(scorer: Any) -> Any:
    """Return the `pos_label` of a metric scorer, or None if its metric has no such parameter."""
    return scorer._get_pos_label()


def take_rows(X: Features, rows: Array) -> Features:
    """Return `rows` of any container that scikit-learn accepts, in the same type of container."""
    return _safe_indexing(X, rows)


def take_columns(X: Features, selection: Any) -> Features:
    """Return the columns of `X` that a `ColumnTransformer` would select with `selection`."""
    return _safe_indexing(X, selection, axis=1)
