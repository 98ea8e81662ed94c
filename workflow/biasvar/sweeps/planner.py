"""The planner: it assigns each part of a hyperparameter grid to a solver or to refitting."""

from collections.abc import Callable
from dataclasses import replace

from biasvar.datasets.batch import Batch
from biasvar.models.factory import clone_with_params
from biasvar.sweeps.pipelines.planner import PIPELINE_TYPE, assign_pipeline
from biasvar.sweeps.plan import SolverAssignment, SweepPlan
from biasvar.sweeps.request import PredictionRequest
from biasvar.sweeps.solver import Solver, find_solver, has_exact_type
from biasvar.sweeps.transformed_target import TRANSFORMED_TARGET_TYPE, assign_transformed_target


def plan_sweep(request: PredictionRequest, sample: Batch, fast: bool = True) -> SweepPlan:
    """Assign to solvers what they can solve on `sample`. Refit the rest, or all if not `fast`."""
    assignments = _assign_solvers(request, sample) if fast else []
    if param_indices := _list_unassigned(request, assignments):
        assignments.append(SolverAssignment(request.select_params(param_indices), param_indices))
    return SweepPlan(assignments)


def assign_to_solver(
    solver: Solver, request: PredictionRequest, can_solve: Callable[[PredictionRequest], bool]
) -> list[SolverAssignment]:
    """Share work along the parameter that gives the fewest groups, then along the others."""

    def count_groups(parameter: str) -> int:
        return len(request.group_params(range(request.grid_size), parameter.__eq__))

    assignments: list[SolverAssignment] = []
    for parameter in sorted(solver.list_swept_parameters(request.estimator), key=count_groups):
        is_swept = parameter.__eq__
        for param_indices in request.group_params(_list_unassigned(request, assignments), is_swept):
            fixed_params = request.get_fixed_params(param_indices[0], is_swept)
            subrequest = replace(
                request.select_params(param_indices),
                estimator=clone_with_params(request.estimator, fixed_params),
                swept_parameter=parameter,
            )
            if solver.can_handle_request(subrequest) and can_solve(subrequest):
                assignments.append(
                    SolverAssignment(
                        subrequest, param_indices, solver, solver.prefers_large_batches
                    )
                )
    return assignments


def _list_unassigned(request: PredictionRequest, assignments: list[SolverAssignment]) -> list[int]:
    assigned = {index for assignment in assignments for index in assignment.param_indices}
    return [index for index in range(request.grid_size) if index not in assigned]


def _assign_solvers(request: PredictionRequest, sample: Batch) -> list[SolverAssignment]:
    if has_exact_type(request.estimator, PIPELINE_TYPE):
        return assign_pipeline(request, sample, plan_sweep)
    if has_exact_type(request.estimator, TRANSFORMED_TARGET_TYPE):
        return assign_transformed_target(request, sample, plan_sweep)
    solver = find_solver(request.estimator)
    if solver is None:
        return []

    def can_solve_sample(subrequest: PredictionRequest) -> bool:
        try:
            return solver.can_solve(subrequest, sample)
        except Exception:
            return True  # The assignment calls it again, and logs the failure.

    element_count = sample.train.shape[1] * sample.dataset.feature_count
    releases_gil = element_count >= solver.min_elements_for_threads
    assignments = assign_to_solver(solver, request, can_solve_sample)
    return [replace(assignment, releases_gil=releases_gil) for assignment in assignments]
