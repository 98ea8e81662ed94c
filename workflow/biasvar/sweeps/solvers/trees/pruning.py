"""Smaller trees derived from one large tree.

Each swept parameter only decides which of the large tree's nodes remain split. A refit consumes its
random numbers in another order. So if splits are random, or if the random state or rounding decides
between equally good splits, the derived tree equals the refitted one in distribution only.
"""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import get_tags

from biasvar.arrays import Array
from biasvar.datasets.batch import IndexedDataset
from biasvar.sweeps.known_parameters import KnownParameters
from biasvar.sweeps.request import PredictionRequest, are_integers, are_valid_penalties

TREE_PARAMETERS = KnownParameters(
    """ccp_alpha class_weight criterion max_depth max_features max_leaf_nodes min_impurity_decrease
    min_samples_leaf min_samples_split min_weight_fraction_leaf monotonic_cst random_state
    splitter""",
    at_default="categorical_features",
)


def estimate_tree_seconds(
    row_count: float, feature_count: float, max_depth: float | None = None
) -> float:
    """Estimate the time to grow one tree."""
    depth = min(max_depth or np.inf, 1.5 * np.log2(row_count))
    return float(3e-4 + 3e-9 * row_count * np.log2(row_count) * feature_count * depth)


def can_skip_input_checks(estimator: Any, dataset: IndexedDataset) -> bool:
    """Return whether `dataset.float32_X` can be passed directly to the estimator's trees."""
    if dataset.float32_X is None:
        return False
    is_finite = dataset.dense_X is not None or sparse.issparse(dataset.float32_X)
    return is_finite or get_tags(estimator).input_tags.allow_nan


def are_trees_nested(request: PredictionRequest) -> bool:
    """Return whether the swept values are valid, and each gives a subtree of the largest tree."""
    estimator, parameter, values = request.estimator, request.swept_parameter, request.swept_values
    if estimator.monotonic_cst is not None:
        return False
    if parameter == "ccp_alpha":
        return are_valid_penalties(values)
    if parameter != "min_samples_split":
        values = [value for value in values if value is not None]
    return (
        are_integers(values, 1 if parameter == "max_depth" else 2)
        # Pruning and a leaf limit depend on the whole tree, so a limit on growth changes them.
        and estimator.ccp_alpha == 0
        and (parameter == "max_leaf_nodes" or estimator.max_leaf_nodes is None)
    )


def get_largest_tree_value(request: PredictionRequest, n_train: int) -> float:
    """Return the value of the swept parameter at which to grow the large tree."""
    if request.swept_parameter == "ccp_alpha":
        return 0.0
    if request.swept_parameter == "min_samples_split":
        return min(request.swept_values)
    # A number in place of None keeps the nodes in the order of best-first growth.
    return max(n_train + 1 if value is None else value for value in request.swept_values)


def map_nodes_to_leaves(tree: Any, request: PredictionRequest) -> tuple[Array, list[int]]:
    """Return the node that replaces each node at each grid point, as (nodes, grid size).

    Also return the indices of the grid points at which rounding decides the pruning.
    """
    limits = np.array([np.inf if value is None else value for value in request.swept_values])
    ambiguous_indices: list[int] = []
    # Whether each node, if it is reached, is split at each grid point.
    match request.swept_parameter:
        case "max_depth":
            is_split = tree.compute_node_depths()[:, None] <= limits
        case "max_leaf_nodes":
            # The split that creates the k-th leaf adds nodes 2k - 3 and 2k - 2.
            is_split = tree.children_right[:, None] <= 2 * limits - 2
        case "min_samples_split":
            is_split = tree.n_node_samples[:, None] >= limits
        case _:
            is_split, ambiguous_indices = _prune_by_cost_complexity(tree, limits)
    return _find_highest_unsplit_ancestors(tree, is_split), ambiguous_indices


def _prune_by_cost_complexity(tree: Any, alphas: Array) -> tuple[Array, list[int]]:
    """Prune bottom-up for all `alphas`. Return which nodes stay split, and the ambiguous alphas."""
    weights, left, right = tree.weighted_n_node_samples, tree.children_left, tree.children_right
    leaf_costs = (weights * tree.impurity / weights[0])[:, None] + alphas
    best_costs, internal_nodes = leaf_costs.copy(), np.flatnonzero(left >= 0)
    depths = tree.compute_node_depths()[internal_nodes]
    for depth in range(tree.max_depth, 0, -1):
        nodes = internal_nodes[depths == depth]
        split_costs = best_costs[left[nodes]] + best_costs[right[nodes]]
        best_costs[nodes] = np.minimum(split_costs, leaf_costs[nodes])
    savings = np.full_like(best_costs, -np.inf)
    savings[internal_nodes] = (
        leaf_costs[internal_nodes]
        - best_costs[left[internal_nodes]]
        - best_costs[right[internal_nodes]]
    )
    # Costs from class counts often equal a round alpha exactly, and then rounding decides.
    is_ambiguous = (np.abs(savings) <= 1e-12 * leaf_costs).any(axis=0) & (alphas > 0)
    return (savings > 0) | (alphas == 0), np.flatnonzero(is_ambiguous).tolist()


def _find_highest_unsplit_ancestors(tree: Any, is_split: Array) -> Array:
    """Return each node's highest unsplit ancestor at each grid point, or else the node itself."""
    node_count = len(is_split)
    nodes, internal_nodes = np.arange(node_count), np.flatnonzero(tree.children_left >= 0)
    ancestors = np.zeros(node_count, dtype=int)
    ancestors[tree.children_left[internal_nodes]] = internal_nodes
    ancestors[tree.children_right[internal_nodes]] = internal_nodes
    # Pointer jumping: ancestors have lower indices, and each iteration doubles the jump.
    highest = np.where(is_split, node_count, nodes[:, None]).astype(np.int32)
    for _ in range(int(tree.max_depth).bit_length()):
        np.minimum(highest, highest.take(ancestors, axis=0), out=highest)
        ancestors = ancestors[ancestors]
    return np.minimum(highest, nodes[:, None])
