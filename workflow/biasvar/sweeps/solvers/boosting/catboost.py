"""CatBoost at all iteration counts: fit the longest run, and predict from its first trees."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from biasvar.arrays import Array, Features
from biasvar.datasets.batch import Batch
from biasvar.models.adapters.estimator import enable_decision_function
from biasvar.models.prediction import PREDICTION_METHODS, OutputKind
from biasvar.sweeps.known_parameters import KnownParameters
from biasvar.sweeps.plan import PartialPredictions
from biasvar.sweeps.request import PredictionRequest
from biasvar.sweeps.solvers.boosting import staging

SWEPT_PARAMETERS = dict.fromkeys(
    ("catboost.CatBoostRegressor", "catboost.CatBoostClassifier"), ("iterations", "n_estimators")
)
KNOWN_PARAMETERS = KnownParameters(
    """allow_const_label allow_writing_files auto_class_weights bagging_temperature
    boost_from_average boosting_type bootstrap_type border_count cat_features class_names
    class_weights classes_count colsample_bylevel custom_loss custom_metric depth eta eval_metric
    feature_border_type grow_policy has_time ignored_features l2_leaf_reg
    leaf_estimation_backtracking leaf_estimation_iterations leaf_estimation_method learning_rate
    logging_level loss_function max_bin max_ctr_complexity max_depth max_leaves metric_period
    min_child_samples min_data_in_leaf nan_mode num_leaves objective one_hot_max_size random_seed
    random_state random_strength reg_lambda rsm scale_pos_weight score_function silent subsample
    thread_count train_dir verbose""",
    at_default="""approx_on_full_history best_model_min_trees callback combinations_ctr
    counter_calc_method ctr_description ctr_history_unit ctr_leaf_count_limit
    ctr_target_border_count data_partition dev_efb_max_buckets dev_score_calc_obj_block_size
    device_config devices dictionaries diffusion_temperature early_stopping_rounds
    embedding_features eval_fraction feature_calcers feature_weights final_ctr_computation_mode
    first_feature_use_penalties fixed_binary_splits fold_len_multiplier fold_permutation_block
    gpu_cat_features_storage gpu_ram_part input_borders iterations langevin metadata
    model_shrink_mode model_shrink_rate model_size_reg monotone_constraints mvs_reg n_estimators
    name num_boost_round num_trees od_pval od_type od_wait output_borders penalties_coefficient
    per_feature_ctr per_float_feature_quantization per_object_feature_penalties pinned_memory_size
    posterior_sampling random_score_type sampling_frequency sampling_unit save_snapshot simple_ctr
    snapshot_file snapshot_interval sparse_features_conflict_fraction store_all_simple_ctr
    target_border task_type text_features text_processing tokenizers use_best_model
    used_ram_limit""",
)
OUTPUTS = ("value", "probability", "label", "margin")
CAPABILITIES = ("weights",)

# A shorter run uses cheaper defaults, so it is not a prefix of a long one.
MIN_LONG_RUN_ITERATIONS = 200


def can_solve(request: PredictionRequest, batch: Batch) -> bool:
    return staging.can_stage(request) and _has_fixed_learning_rate(request.estimator)


def estimate_seconds(request: PredictionRequest, row_count: float, feature_count: float) -> float:
    counts = [count or 1000 for count in staging.list_iteration_counts(request)]
    tree_count = max(counts) if _has_fixed_learning_rate(request.estimator) else sum(counts)
    return 1e-2 + tree_count * feature_count * (5e-5 + 5e-9 * row_count)


def predict(request: PredictionRequest, batch: Batch) -> PartialPredictions:
    predictions = request.allocate_predictions(batch)
    valid_mask = np.zeros((len(batch), request.grid_size), dtype=bool)
    is_long_run = np.array(staging.list_iteration_counts(request)) >= MIN_LONG_RUN_ITERATIONS
    for group_mask in (~is_long_run, is_long_run):
        if param_indices := np.flatnonzero(group_mask).tolist():
            subrequest = request.select_params(param_indices)
            result = staging.predict_by_stage(subrequest, batch, _iter_stages)
            predictions[:, :, param_indices], valid_mask[:, param_indices] = result
    return PartialPredictions(predictions, valid_mask)


def _has_fixed_learning_rate(estimator: Any) -> bool:
    """By default, CatBoost derives the learning rate from the number of iterations."""
    params = estimator.get_params()
    return any(params.get(name) is not None for name in ("learning_rate", "eta"))


def _iter_stages(
    estimator: Any, X: Features, iteration_counts: list[int], output: OutputKind
) -> Iterator[Array]:
    """Predict each stage from the first tree on, which costs little compared with a fit."""
    enable_decision_function(estimator)
    for count in iteration_counts:
        yield getattr(estimator, PREDICTION_METHODS[output])(X, ntree_end=count)
