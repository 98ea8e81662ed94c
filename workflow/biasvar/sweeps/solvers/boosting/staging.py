"""Staged prediction for boosting, where a shorter run is a prefix of a longer one."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from biasvar.arrays import Array, Features
from biasvar.datasets.batch import Batch
from biasvar.models.prediction import OutputKind, align_predictions
from biasvar.sweeps.plan import PartialPredictions
from biasvar.sweeps.refit import fit_estimator
from biasvar.sweeps.request import PredictionRequest, are_integers

# (fitted estimator, X, ascending iteration counts, output) -> the prediction after each count.
# For labels, it may yield the probabilities of the estimator's classes instead.
StageFunction = Callable[[Any, Features, list[int], OutputKind], Iterable[Array]]


def list_iteration_counts(request: PredictionRequest) -> list[Any]:
    """Return each grid point's number of iterations. None means the library's default."""
    default = request.estimator.get_params(deep=False).get(request.swept_parameter)
    return [params.get(request.swept_parameter, default) for params in request.param_grid]


def get_max_iterations(request: PredictionRequest, default: int = 100) -> int:
    return max(count or default for count in list_iteration_counts(request))


def can_stage(request: PredictionRequest) -> bool:
    """Return whether the grid has several iteration counts, all valid."""
    return request.grid_size > 1 and are_integers(list_iteration_counts(request), 1)


def predict_by_stage(
    request: PredictionRequest, batch: Batch, iter_stages: StageFunction
) -> PartialPredictions:
    """Fit the longest run on each training set, and predict from its prefixes."""
    dataset, output = batch.dataset, request.output
    predictions = request.allocate_predictions(batch)
    unique_counts, count_indices = np.unique(list_iteration_counts(request), return_inverse=True)
    iteration_counts = unique_counts.tolist()
    valid_mask = np.zeros((len(batch), request.grid_size), dtype=bool)
    for fit_index, train in enumerate(batch.train):
        if dataset.classes is not None and np.ptp(dataset.y[train]) == 0:
            continue  # Libraries differ on a single class, so that fit is refitted.
        estimator = fit_estimator(request.get_factory(iteration_counts[-1]), batch, fit_index)
        rows, inverse = batch.get_unique_query_rows(fit_index)
        X, stages = dataset.take_original_features(rows), []
        for stage in iter_stages(estimator, X, iteration_counts, output):
            if output == "label" and stage.ndim == 2:
                stage = estimator.classes_[stage.argmax(axis=1)]
            stages.append(align_predictions(stage, estimator, len(rows), output, dataset))
        predictions[fit_index] = np.stack(stages, axis=1)[:, count_indices][inverse]
        valid_mask[fit_index] = True
    return PartialPredictions(predictions, valid_mask)
