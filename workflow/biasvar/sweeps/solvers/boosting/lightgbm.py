"""LightGBM at all iteration counts: fit the longest run, and accumulate its trees' scores."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from biasvar.arrays import Array, Features
from biasvar.datasets.batch import Batch
from biasvar.models.fit_params import FitParams
from biasvar.models.prediction import OutputKind
from biasvar.sweeps.known_parameters import KnownParameters
from biasvar.sweeps.plan import PartialPredictions
from biasvar.sweeps.request import PredictionRequest
from biasvar.sweeps.solvers.boosting import staging

SWEPT_PARAMETERS = dict.fromkeys(
    ("lightgbm.LGBMRegressor", "lightgbm.LGBMClassifier"), ("n_estimators",)
)
# The second set holds the `**kwargs` that the estimator forwards to the native library.
KNOWN_PARAMETERS = KnownParameters(
    """boosting_type class_weight colsample_bytree importance_type learning_rate max_depth
    min_child_samples min_child_weight min_split_gain n_estimators n_jobs num_leaves objective
    random_state reg_alpha reg_lambda subsample subsample_for_bin subsample_freq"""
) | KnownParameters(
    """alpha bagging_fraction bagging_freq bagging_seed boost_from_average cat_l2 cat_smooth
    colsample_bynode data_sample_strategy deterministic extra_seed extra_trees fair_c
    feature_fraction feature_fraction_bynode feature_fraction_seed feature_pre_filter
    force_col_wise force_row_wise interaction_constraints is_unbalance lambda_l1 lambda_l2
    linear_lambda linear_tree max_bin max_cat_threshold max_cat_to_onehot max_delta_step metric
    min_data_in_bin min_data_in_leaf min_data_per_group min_gain_to_split min_sum_hessian_in_leaf
    monotone_constraints monotone_constraints_method monotone_penalty nthread num_class num_threads
    other_rate path_smooth poisson_max_delta_step scale_pos_weight seed top_rate
    tweedie_variance_power use_missing verbose verbosity zero_as_missing"""
)
OUTPUTS = ("value", "probability", "label", "margin")
CAPABILITIES = ("weights",)
MIN_ELEMENTS_FOR_THREADS = 2_000

LOG_LINK_OBJECTIVES = ("poisson", "gamma", "tweedie")
IDENTITY_LINK_OBJECTIVES = (
    *("regression", "regression_l2", "l2", "mse", "mean_squared_error", "rmse"),
    *("regression_l1", "l1", "mae", "mean_absolute_error", "huber", "fair", "quantile", "mape"),
)


def can_solve(request: PredictionRequest, batch: Batch) -> bool:
    estimator = request.estimator
    objectives: tuple[str, ...] = ("binary", "multiclass")
    if request.output == "value":
        objectives = IDENTITY_LINK_OBJECTIVES + LOG_LINK_OBJECTIVES
    return (
        staging.can_stage(request)
        and estimator.boosting_type in ("gbdt", "goss")  # the others rescale earlier trees
        and estimator.objective in (None, *objectives)
    )


def estimate_seconds(request: PredictionRequest, row_count: float, feature_count: float) -> float:
    leaf_count = min(request.estimator.num_leaves, 1 + row_count / 20)
    tree_seconds = 1e-6 * leaf_count * feature_count + 3e-9 * row_count * (feature_count + 30)
    return 3e-3 + staging.get_max_iterations(request) * tree_seconds


def predict(request: PredictionRequest, batch: Batch) -> PartialPredictions:
    return staging.predict_by_stage(_add_tree_count_callback(request), batch, _iter_stages)


@lru_cache(maxsize=4)  # a new request would inspect its estimator again for each batch
def _add_tree_count_callback(request: PredictionRequest) -> PredictionRequest:
    return replace(request, fit_params=FitParams({"callbacks": [_record_tree_count]}))


def _record_tree_count(callback_env: Any) -> None:
    """An iteration that finds no split adds no tree, but a later one on other rows may add one."""
    booster = callback_env.model
    vars(booster).setdefault("tree_counts", []).append(booster.current_iteration())


def _iter_stages(
    adapter: Any, X: Features, iteration_counts: list[int], output: OutputKind
) -> Iterator[Array]:
    booster, X = adapter.booster_, adapter.transform_features(X)
    if isinstance(X, pd.DataFrame):
        # Convert once instead of in each call. The adapter's categories equal their codes.
        X = np.column_stack([column.to_numpy(float, na_value=np.nan) for _, column in X.items()])
    scores: Any = 0.0
    start = 0
    for count in iteration_counts:
        stop = booster.tree_counts[count - 1]
        if stop > start:
            scores = scores + booster.predict(
                X, raw_score=True, num_threads=1, start_iteration=start, num_iteration=stop - start
            )
        start = stop
        yield _apply_inverse_link(scores, adapter.objective_, output)


def _apply_inverse_link(scores: Array, objective: str, output: OutputKind) -> Array:
    if output == "value":
        return np.exp(scores) if objective in LOG_LINK_OBJECTIVES else scores
    if output == "margin":
        return scores if scores.ndim == 1 else scores[:, 1] - scores[:, 0]
    if scores.ndim == 2:
        return softmax(scores, axis=1)
    positive = expit(scores)
    return np.column_stack([1 - positive, positive])
