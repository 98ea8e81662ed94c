"""Decision trees of all sizes: grow the largest once, and derive each smaller one by pruning."""

from typing import Any

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.batch import Batch
from biasvar.models.prediction import convert_probabilities
from biasvar.sweeps.refit import validate_parameters_once
from biasvar.sweeps.request import PredictionRequest
from biasvar.sweeps.solvers.trees import pruning

SWEPT_PARAMETERS = dict.fromkeys(
    (
        "sklearn.tree.DecisionTreeRegressor",
        "sklearn.tree.DecisionTreeClassifier",
        "sklearn.tree.ExtraTreeRegressor",
        "sklearn.tree.ExtraTreeClassifier",
    ),
    ("max_depth", "max_leaf_nodes", "ccp_alpha", "min_samples_split"),
)
KNOWN_PARAMETERS = pruning.TREE_PARAMETERS
CAPABILITIES = ("weights",)
MIN_ELEMENTS_FOR_THREADS = 3_000


def can_solve(request: PredictionRequest, batch: Batch) -> bool:
    return (
        pruning.can_skip_input_checks(request.estimator, batch.dataset)
        and pruning.are_trees_nested(request)
        and not isinstance(getattr(request.estimator, "class_weight", None), dict | list)
    )


def estimate_seconds(request: PredictionRequest, row_count: float, feature_count: float) -> float:
    return pruning.estimate_tree_seconds(row_count, feature_count)


def predict(request: PredictionRequest, batch: Batch) -> Array:
    predictions = request.allocate_predictions(batch)
    largest_value = pruning.get_largest_tree_value(request, batch.train.shape[1])
    # Copying the estimator and creating its generator cost a tenth of a fit, so both are reused.
    estimator, rng = request.get_factory(largest_value).make_estimator(0), np.random.RandomState()
    estimator.random_state = rng

    def grow_tree(value: float | None, fit_index: int) -> tuple[Any, Array]:
        rng.seed(int(batch.seeds[fit_index]))
        setattr(estimator, request.swept_parameter, value)
        return _fit_tree(estimator, request, batch, fit_index)

    for fit_index in range(len(batch)):
        X = batch.dataset.float32_X[batch.query_rows[fit_index]]
        refit_indices = [0]
        if request.grid_size > 1:
            tree, node_outputs = grow_tree(largest_value, fit_index)
            leaves, refit_indices = pruning.map_nodes_to_leaves(tree, request)
            pruned_outputs = node_outputs.take(leaves, axis=0)
            pruned_outputs.take(tree.apply(X), axis=0, out=predictions[fit_index], mode="clip")
        for param_index in refit_indices:
            tree, node_outputs = grow_tree(request.swept_values[param_index], fit_index)
            predictions[fit_index, :, param_index] = node_outputs[tree.apply(X)]
    return predictions


def _fit_tree(
    estimator: Any, request: PredictionRequest, batch: Batch, fit_index: int
) -> tuple[Any, Array]:
    """Return the fitted `tree_`, and each node's prediction as a leaf, of shape (nodes, width)."""
    dataset, rows = batch.dataset, batch.train[fit_index]
    weights = None if dataset.weights is None else dataset.weights[rows]
    is_dense = dataset.dense_X is not None
    if is_dense and request.swept_parameter != "min_samples_split" and _can_merge_rows(estimator):
        unique_rows, first_indices, counts = np.unique(rows, return_index=True, return_counts=True)
        if len(unique_rows) < len(rows):
            rows = unique_rows
            weights = counts * (1.0 if weights is None else weights[first_indices])
    check_input = not is_dense or estimator.criterion == "poisson"  # which rejects some targets
    with validate_parameters_once(fit_index):
        estimator.fit(dataset.float32_X[rows], dataset.y[rows], weights, check_input=check_input)
    tree = estimator.tree_
    if request.output == "value":
        return tree, tree.value[:, :, 0]
    probabilities = tree.value[:, 0]
    return tree, convert_probabilities(probabilities, estimator.classes_, request.output, dataset)


def _can_merge_rows(estimator: Any) -> bool:
    """Return whether a repeated row is equivalent to one row with the summed weight."""
    return (
        (estimator.min_samples_split, estimator.min_samples_leaf) == (2, 1)
        and estimator.criterion != "absolute_error"
        and getattr(estimator, "class_weight", None) is None
    )
