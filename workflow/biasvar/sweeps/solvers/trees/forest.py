"""Forests of all sizes or all depths: fit the largest, and derive each smaller one from it."""

from typing import Any

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.batch import Batch
from biasvar.sweeps.known_parameters import KnownParameters
from biasvar.sweeps.refit import fit_estimator
from biasvar.sweeps.request import PredictionRequest, are_integers
from biasvar.sweeps.solvers.trees import pruning
from biasvar.sweeps.solvers.trees.averaging import compute_prefix_means, convert_means

SWEPT_PARAMETERS = {
    f"sklearn.ensemble.{family}{task}": ("n_estimators", "max_depth", "max_leaf_nodes")
    for family in ("RandomForest", "ExtraTrees")
    for task in ("Regressor", "Classifier")
}
KNOWN_PARAMETERS = pruning.TREE_PARAMETERS | KnownParameters(
    "bootstrap max_samples n_estimators n_jobs oob_score verbose warm_start"
)
CAPABILITIES = ("weights",)
MIN_ELEMENTS_FOR_THREADS = 100_000


def can_solve(request: PredictionRequest, batch: Batch) -> bool:
    if not pruning.can_skip_input_checks(request.estimator, batch.dataset):
        return False
    if request.swept_parameter == "n_estimators":
        return are_integers(request.swept_values, 1)
    return pruning.are_trees_nested(request)


def estimate_seconds(request: PredictionRequest, row_count: float, feature_count: float) -> float:
    estimator = request.estimator
    is_size_swept = request.swept_parameter == "n_estimators"
    tree_count = max(request.swept_values) if is_size_swept else estimator.n_estimators
    max_features, max_samples = estimator.max_features, estimator.max_samples
    feature_fraction = max_features if isinstance(max_features, float) else feature_count**-0.5
    sample_fraction = max_samples if isinstance(max_samples, float) else 1
    unique_row_count = max(2, row_count * (1 - np.exp(-sample_fraction)))
    tree_seconds = pruning.estimate_tree_seconds(
        unique_row_count, feature_fraction * feature_count, estimator.max_depth
    )
    return tree_count * (5e-4 + tree_seconds)


def predict(request: PredictionRequest, batch: Batch) -> Array:
    dataset, predictions = batch.dataset, request.allocate_predictions(batch)
    is_size_swept = request.swept_parameter == "n_estimators"
    if is_size_swept:
        largest_value = max(request.swept_values)
    else:
        largest_value = pruning.get_largest_tree_value(request, batch.train.shape[1])
    for fit_index in range(len(batch)):
        forest = fit_estimator(request.get_factory(largest_value), batch, fit_index)
        rows, inverse = batch.get_unique_query_rows(fit_index)
        X, trees = dataset.float32_X[rows], [member.tree_ for member in forest.estimators_]
        if is_size_swept:
            outputs = (_get_node_values(tree).take(tree.apply(X), axis=0) for tree in trees)
            means = compute_prefix_means(outputs, request.swept_values)
        else:
            means = np.divide(sum(_predict_pruned(tree, X, request) for tree in trees), len(trees))
        predictions[fit_index] = convert_means(means, forest, request.output, dataset)[inverse]
    return predictions


def _get_node_values(tree: Any) -> Array:
    """Return each node's outputs or class probabilities."""
    return tree.value.reshape(tree.node_count, -1)


def _predict_pruned(tree: Any, X: Array, request: PredictionRequest) -> Array:
    leaves, _ = pruning.map_nodes_to_leaves(tree, request)
    return _get_node_values(tree).take(leaves, axis=0).take(tree.apply(X), axis=0)
