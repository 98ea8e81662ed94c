"""Run-time estimates from a model's parameters alone. They size jobs, and affect no result."""

from contextlib import suppress
from dataclasses import replace

from sklearn.base import is_classifier

from biasvar.models.spec import ModelSpec
from biasvar.sweeps.pipelines.planner import PIPELINE_TYPE, iter_final_step_requests
from biasvar.sweeps.planner import assign_to_solver
from biasvar.sweeps.request import PredictionRequest
from biasvar.sweeps.solver import find_solver, has_exact_type
from biasvar.sweeps.transformed_target import TRANSFORMED_TARGET_TYPE, make_regressor_request

SECONDS_PER_FIT = 1e-3
SECONDS_PER_ELEMENT = 2e-7
SECONDS_PER_PREDICTION = 2e-8  # to compute its loss and add it to the moments
FIT_COUNT_PARAMETERS = ("n_estimators", "iterations", "cv")


def estimate_seconds_per_training_set(
    model: ModelSpec, row_count: float, feature_count: float = 10
) -> float:
    """Estimate one core's time to fit and predict the whole grid on one training set."""
    request = PredictionRequest(model.estimator, model.param_grid, "value")
    fit_seconds = _estimate_sweep_seconds(request, max(row_count, 2), feature_count)
    return fit_seconds + SECONDS_PER_PREDICTION * 2 * row_count * request.grid_size


def _estimate_sweep_seconds(
    request: PredictionRequest, row_count: float, feature_count: float
) -> float:
    single_fit_seconds = SECONDS_PER_FIT + SECONDS_PER_ELEMENT * row_count * feature_count
    # The fit reports invalid parameters, with the estimator's own message.
    with suppress(TypeError, ValueError, AttributeError):
        if has_exact_type(request.estimator, PIPELINE_TYPE):
            final_step_seconds = [
                single_fit_seconds + _estimate_sweep_seconds(subrequest, row_count, feature_count)
                for _, _, subrequest in iter_final_step_requests(request)
            ]
            if final_step_seconds:
                return sum(final_step_seconds)
        elif has_exact_type(request.estimator, TRANSFORMED_TARGET_TYPE):
            if regressor_request := make_regressor_request(request):
                return _estimate_sweep_seconds(regressor_request, row_count, feature_count)
        elif (seconds := _estimate_solver_seconds(request, row_count, feature_count)) is not None:
            return seconds
    return _count_fits(request) * single_fit_seconds


def _estimate_solver_seconds(
    request: PredictionRequest, row_count: float, feature_count: float
) -> float | None:
    """Return the solver's own estimate, scaled to the whole grid; None if there is none."""
    solver = find_solver(request.estimator)
    if solver is None or solver.estimate_seconds is None:
        return None
    request = replace(request, output="label" if is_classifier(request.estimator) else "value")
    assignments = assign_to_solver(solver, request, lambda subrequest: True)
    if not assignments:
        return None
    seconds = sum(
        solver.estimate_seconds(assignment.request, row_count, feature_count)
        for assignment in assignments
    )
    assigned_count = sum(len(assignment.param_indices) for assignment in assignments)
    return seconds * request.grid_size / assigned_count


def _count_fits(request: PredictionRequest) -> float:
    """Count the fits of the whole grid, including an ensemble's members and a search's folds."""
    estimator_params = request.estimator.get_params()
    defaults = {name: value for name, value in estimator_params.items() if _is_fit_count(name)}
    total = 0.0
    for params in request.param_grid:
        fit_count = 1.0
        for name, value in (defaults | dict(params)).items():
            if _is_fit_count(name) and isinstance(value, int):
                fit_count *= max(value, 1)
        total += fit_count
    return total


def _is_fit_count(parameter: str) -> bool:
    return parameter.rpartition("__")[2] in FIT_COUNT_PARAMETERS
