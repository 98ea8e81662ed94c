"""scikit-learn's gradient boosting at all iteration counts, from its staged predictions."""

from collections.abc import Iterator
from typing import Any

from sklearn import config_context

from biasvar.arrays import Array, Features
from biasvar.datasets.batch import Batch
from biasvar.models.prediction import PREDICTION_METHODS, OutputKind
from biasvar.sweeps.known_parameters import KnownParameters
from biasvar.sweeps.plan import PartialPredictions
from biasvar.sweeps.request import PredictionRequest
from biasvar.sweeps.solvers.boosting import staging
from biasvar.sweeps.solvers.trees.pruning import estimate_tree_seconds

NAME = "boosting"
SWEPT_PARAMETERS = {
    "sklearn.ensemble.GradientBoostingRegressor": ("n_estimators",),
    "sklearn.ensemble.GradientBoostingClassifier": ("n_estimators",),
    "sklearn.ensemble.HistGradientBoostingRegressor": ("max_iter",),
    "sklearn.ensemble.HistGradientBoostingClassifier": ("max_iter",),
}
KNOWN_PARAMETERS = KnownParameters(
    """alpha categorical_features ccp_alpha class_weight criterion early_stopping init
    interaction_cst l2_regularization learning_rate loss max_bins max_depth max_features max_iter
    max_leaf_nodes min_impurity_decrease min_samples_leaf min_samples_split
    min_weight_fraction_leaf monotonic_cst n_estimators n_iter_no_change quantile random_state
    scoring subsample tol validation_fraction verbose warm_start"""
)
OUTPUTS = ("value", "probability", "label", "margin")
CAPABILITIES = ("weights", "groups")
MIN_ELEMENTS_FOR_THREADS = 8_000


def can_solve(request: PredictionRequest, batch: Batch) -> bool:
    return staging.can_stage(request)


def estimate_seconds(request: PredictionRequest, row_count: float, feature_count: float) -> float:
    if request.swept_parameter == "max_iter":
        tree_seconds = 1e-3 + 1e-8 * row_count * feature_count
    else:
        tree_seconds = estimate_tree_seconds(row_count, feature_count, request.estimator.max_depth)
    return max(request.swept_values) * tree_seconds


def predict(request: PredictionRequest, batch: Batch) -> PartialPredictions:
    # The planner validated all but an `init` estimator. Validating each tree costs 10% of a fit.
    is_validated = getattr(request.estimator, "init", None) is None
    with config_context(skip_parameter_validation=is_validated):
        return staging.predict_by_stage(request, batch, _iter_stages)


def _iter_stages(
    estimator: Any, X: Features, iteration_counts: list[int], output: OutputKind
) -> Iterator[Array]:
    # Early stopping ends all the longer runs at the same iteration.
    last_iteration = estimator.n_iter_ if hasattr(estimator, "n_iter_") else estimator.n_estimators_
    effective_counts = [min(count, last_iteration) for count in iteration_counts]
    stages = getattr(estimator, f"staged_{PREDICTION_METHODS[output]}")(X)
    for iteration, predictions in enumerate(stages, start=1):
        for _ in range(effective_counts.count(iteration)):
            yield predictions.copy()
