"""XGBoost at all iteration counts: fit the longest run, and predict from growing prefixes."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from biasvar.arrays import Array, Features
from biasvar.datasets.batch import Batch
from biasvar.models.prediction import OutputKind
from biasvar.sweeps.known_parameters import KnownParameters
from biasvar.sweeps.plan import PartialPredictions
from biasvar.sweeps.request import PredictionRequest
from biasvar.sweeps.solvers.boosting import staging

SWEPT_PARAMETERS = dict.fromkeys(
    ("xgboost.XGBRegressor", "xgboost.XGBClassifier"), ("n_estimators",)
)
# The second set holds the `**kwargs` that the estimator forwards to the native library.
KNOWN_PARAMETERS = KnownParameters(
    """base_score booster colsample_bylevel colsample_bynode colsample_bytree enable_categorical
    eval_metric feature_types feature_weights gamma grow_policy importance_type
    interaction_constraints learning_rate max_bin max_cat_threshold max_cat_to_onehot
    max_delta_step max_depth max_leaves min_child_weight missing monotone_constraints
    multi_strategy n_estimators n_jobs num_parallel_tree objective random_state reg_alpha
    reg_lambda sampling_method scale_pos_weight subsample tree_method validate_parameters
    verbosity""",
    at_default="callbacks device early_stopping_rounds",
) | KnownParameters(
    """alpha eta huber_slope lambda min_split_loss nthread num_class quantile_alpha seed
    tweedie_variance_power"""
)
OUTPUTS = ("value", "probability", "label", "margin")
CAPABILITIES = ("weights",)
MIN_ELEMENTS_FOR_THREADS = 2_000


def can_solve(request: PredictionRequest, batch: Batch) -> bool:
    estimator = request.estimator
    is_regression = request.output == "value"
    prefixes = ("reg:", "count:") if is_regression else ("binary:logistic", "multi:softp")
    return (
        staging.can_stage(request)
        and estimator.booster in (None, "gbtree")  # the others modify earlier iterations
        and str(estimator.objective).startswith(prefixes)
    )


def estimate_seconds(request: PredictionRequest, row_count: float, feature_count: float) -> float:
    node_count = min(2 ** (request.estimator.max_depth or 6), row_count / 4)
    tree_seconds = 2e-6 * node_count * feature_count + 3e-9 * row_count * (feature_count + 30)
    return 3e-3 + staging.get_max_iterations(request) * tree_seconds


def predict(request: PredictionRequest, batch: Batch) -> PartialPredictions:
    return staging.predict_by_stage(request, batch, _iter_stages)


def _iter_stages(
    adapter: Any, X: Features, iteration_counts: list[int], output: OutputKind
) -> Iterator[Array]:
    """The booster caches its scores for a `DMatrix`, so each call adds only the new trees."""
    from xgboost import DMatrix

    estimator = adapter.model_
    options = {name: getattr(estimator, name) for name in ("missing", "feature_types")}
    matrix = DMatrix(adapter.transform_features(X), nthread=1, enable_categorical=True, **options)
    for count in iteration_counts:
        scores = estimator.get_booster().predict(
            matrix, iteration_range=(0, count), output_margin=output == "margin"
        )
        if output == "margin" and scores.ndim == 2:
            scores = scores[:, 1] - scores[:, 0]
        elif output in ("label", "probability") and scores.ndim == 1:
            scores = np.column_stack([1 - scores, scores])
        yield scores
