"""Recognition of linear smoothers, whose predictions are a fixed matrix times the targets."""

from numbers import Real
from typing import Any

from biasvar.sweeps.known_parameters import KnownParameters, get_class_name
from biasvar.sweeps.pipelines.column_steps import SUPPORTED_STEPS, get_supported_class_name
from biasvar.sweeps.pipelines.preprocessor import is_stateless

# For each exact type, the parameters under which it is linear and deterministic.
SMOOTHERS = {
    "biasvar.PolynomialRegression": KnownParameters("degree"),
    "sklearn.LinearRegression": KnownParameters(
        "copy_X fit_intercept n_jobs tol", at_default="positive"
    ),
    "sklearn.Ridge": KnownParameters(
        "alpha copy_X fit_intercept max_iter random_state solver tol", at_default="positive"
    ),
    "sklearn.KernelRidge": KnownParameters("alpha coef0 degree gamma kernel kernel_params"),
    "sklearn.KNeighborsRegressor": KnownParameters(
        "algorithm leaf_size metric metric_params n_jobs n_neighbors p weights"
    ),
}
DIRECT_SOLVERS = ("auto", "cholesky", "svd")
# Transformers that use neither the targets nor random numbers.
UNSUPERVISED_TRANSFORMERS = {
    **{name: SUPPORTED_STEPS[name] for name in SUPPORTED_STEPS if name.endswith("Scaler")},
    # This holds for numeric features, and fixed features are always numeric.
    "biasvar.Encoder": KnownParameters("impute standardize"),
    # On sparse features a linear model uses an iterative solver, which is inexact.
    "sklearn.SplineTransformer": KnownParameters(
        "degree extrapolation handle_missing include_bias knots n_knots order",
        at_default="sparse_output",
    ),
}


def is_linear_smoother(estimator: Any) -> bool:
    if get_supported_class_name(estimator) == "sklearn.Pipeline":
        *transformers, final_step = (step for _, step in estimator.steps)
        return all(map(_is_unsupervised, transformers)) and is_linear_smoother(final_step)
    return (
        _is_listed(estimator, SMOOTHERS)
        and getattr(estimator, "solver", "auto") in DIRECT_SOLVERS
        # With one alpha per output, each output has its own matrix.
        and isinstance(getattr(estimator, "alpha", 0), Real)
    )


def _is_unsupervised(step: Any) -> bool:
    if step is None or step == "passthrough":
        return True
    return is_stateless(step) or _is_listed(step, UNSUPERVISED_TRANSFORMERS)


def _is_listed(estimator: Any, parameters_by_class: dict[str, KnownParameters]) -> bool:
    known_parameters = parameters_by_class.get(get_class_name(estimator))
    return known_parameters is not None and known_parameters.can_handle(estimator)
