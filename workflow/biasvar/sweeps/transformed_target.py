"""Sweeps over `TransformedTargetRegressor`: its regressor's solver runs on transformed targets."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn import get_config

from biasvar.arrays import Array
from biasvar.datasets.batch import Batch
from biasvar.sweeps.known_parameters import KnownParameters
from biasvar.sweeps.plan import REFIT_NAME, Planner, SolverAssignment, SolverLog, SweepPlan
from biasvar.sweeps.request import PredictionRequest

TRANSFORMED_TARGET_TYPE = "sklearn.compose.TransformedTargetRegressor"
KNOWN_PARAMETERS = KnownParameters(
    "check_inverse func inverse_func regressor", at_default="transformer"
)
REGRESSOR_PREFIX = "regressor__"


def make_regressor_request(request: PredictionRequest) -> PredictionRequest | None:
    """Return the request for the inner regressor, or None if the wrapper must be refitted."""
    estimator = request.estimator
    swept_names = {name for params in request.param_grid for name in params}
    is_supported = (
        KNOWN_PARAMETERS.can_handle(estimator)
        and estimator.regressor is not None
        # Only a ufunc is certain to be elementwise.
        and isinstance(estimator.func, np.ufunc)
        and isinstance(estimator.inverse_func, np.ufunc)
        and all(name.startswith(REGRESSOR_PREFIX) for name in swept_names)
    )
    if not is_supported:
        return None
    param_grid = [
        {name.removeprefix(REGRESSOR_PREFIX): value for name, value in params.items()}
        for params in request.param_grid
    ]
    return replace(request, estimator=estimator.regressor, param_grid=param_grid)


def assign_transformed_target(
    request: PredictionRequest, sample: Batch, plan_sweep: Planner
) -> list[SolverAssignment]:
    """Return one assignment for the whole grid, or none if the regressor has no solver."""
    regressor_request = make_regressor_request(request)
    if regressor_request is None or not _can_transform_targets(request, sample):
        return []
    plan = plan_sweep(regressor_request, _transform_targets(request, sample))
    if plan.solver_names == [REFIT_NAME]:
        return []
    param_indices, solver = list(range(request.grid_size)), _TransformedTargetSolver(plan)
    return [
        SolverAssignment(
            request, param_indices, solver, plan.prefers_large_batches, plan.releases_gil
        )
    ]


@dataclass(frozen=True, eq=False)
class _TransformedTargetSolver:
    regressor_plan: SweepPlan

    @property
    def solver_names(self) -> list[str]:
        return self.regressor_plan.solver_names

    def can_solve(self, request: PredictionRequest, batch: Batch) -> bool:
        return _can_transform_targets(request, batch)

    def predict(self, request: PredictionRequest, batch: Batch, log: SolverLog) -> Array:
        predictions = self.regressor_plan.predict(_transform_targets(request, batch), log)
        return request.estimator.inverse_func(predictions)


def _can_transform_targets(request: PredictionRequest, batch: Batch) -> bool:
    return (
        request.output == "value"
        and request.get_requirements(batch.dataset) <= {"weights"}
        and not get_config()["enable_metadata_routing"]
        and bool(np.isfinite(_transform_targets(request, batch).dataset.y).all())
    )


def _transform_targets(request: PredictionRequest, batch: Batch) -> Batch:
    dataset, function = batch.dataset, request.estimator.func
    with np.errstate(all="ignore"):
        transformed_dataset = dataset.get_or_compute(
            ("targets", function), lambda: replace(dataset, y=function(dataset.y))
        )
    return replace(batch, dataset=transformed_dataset)
