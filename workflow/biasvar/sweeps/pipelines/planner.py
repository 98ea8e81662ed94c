"""Planning for a pipeline: fit its transformers once, and plan the final step on their output."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from sklearn import get_config
from sklearn.pipeline import Pipeline

from biasvar.arrays import Array
from biasvar.datasets.batch import Batch
from biasvar.models.factory import clone_with_params
from biasvar.private_api.scikit_learn import validate_parameters, validate_pipeline_steps
from biasvar.sweeps.pipelines.column_steps import get_supported_class_name
from biasvar.sweeps.pipelines.preprocessor import PipelinePreprocessor
from biasvar.sweeps.plan import Planner, SolverAssignment, SolverLog, SweepPlan
from biasvar.sweeps.request import PredictionRequest

PIPELINE_TYPE = "sklearn.pipeline.Pipeline"
# "fit_params" is absent: those keywords address the original pipeline's steps and rows.
FORWARDED_REQUIREMENTS = {"weights", "groups", "margin"}


def assign_pipeline(
    request: PredictionRequest, sample: Batch, plan_sweep: Planner
) -> list[SolverAssignment]:
    """Return an assignment for each supported combination of the transformers' parameters."""
    assignments = []
    for param_indices, pipeline, final_step_request in iter_final_step_requests(request):
        subrequest = request.select_params(param_indices)
        if not subrequest.get_requirements(sample.dataset) <= FORWARDED_REQUIREMENTS:
            continue
        # Refitting raises any error again, with a message that names the hyperparameters.
        with suppress(Exception):
            preprocessor = PipelinePreprocessor.from_pipeline(pipeline, sample)
            plan = plan_sweep(final_step_request, next(preprocessor.transform_batch(sample[:1])))
            assignment = SolverAssignment(
                subrequest,
                param_indices,
                _PipelineSolver(preprocessor, plan),
                prefers_large_batches=plan.prefers_large_batches and preprocessor.is_batched,
                releases_gil=plan.releases_gil and preprocessor.releases_gil,
            )
            assignments.append(assignment)
    return assignments


def iter_final_step_requests(
    request: PredictionRequest,
) -> Iterator[tuple[list[int], Pipeline, PredictionRequest]]:
    """Group the grid by the transformers' parameters, and skip invalid or unsupported groups.

    Yield each group's grid indices, its configured pipeline and the request for its final step.
    """
    if not request.estimator.steps or any("steps" in params for params in request.param_grid):
        return
    prefix = f"{request.estimator.steps[-1][0]}__"

    def is_final_step_param(name: str) -> bool:
        return name.startswith(prefix)

    for param_indices in request.group_params(range(request.grid_size), is_final_step_param):
        fixed_params = request.get_fixed_params(param_indices[0], is_final_step_param)
        try:
            pipeline = clone_with_params(request.estimator, fixed_params)
            validate_parameters(pipeline)
            validate_pipeline_steps(pipeline)
        except TypeError, ValueError:
            continue
        if not get_supported_class_name(pipeline):
            continue
        param_grid = [
            {
                name.removeprefix(prefix): value
                for name, value in request.param_grid[index].items()
                if is_final_step_param(name)
            }
            for index in param_indices
        ]
        final_step = pipeline.steps[-1][1]
        yield param_indices, pipeline, replace(request, estimator=final_step, param_grid=param_grid)


@dataclass(frozen=True, eq=False)
class _PipelineSolver:
    preprocessor: PipelinePreprocessor
    final_step_plan: SweepPlan

    @property
    def solver_names(self) -> list[str]:
        return ["pipeline", *self.final_step_plan.solver_names]

    def can_solve(self, request: PredictionRequest, batch: Batch) -> bool:
        """Return False if the transformers may also receive the rows' weights or groups."""
        dataset = batch.dataset
        if dataset.weights is not None and get_config()["enable_metadata_routing"]:
            return False
        return dataset.groups is None or not self.preprocessor.factory.uses_groups

    def predict(self, request: PredictionRequest, batch: Batch, log: SolverLog) -> Array:
        log.solver_names.add("pipeline")
        parts = [
            self.final_step_plan.predict(transformed_batch, log)
            for transformed_batch in self.preprocessor.transform_batch(batch)
        ]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)
