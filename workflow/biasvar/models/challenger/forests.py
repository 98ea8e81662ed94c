"""The members that average extremely randomized trees."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn import config_context
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor

from biasvar.arrays import Array
from biasvar.models.challenger.training_data import Predictor, TrainingData

MIN_TREE_COUNT = 25
MAX_TREE_COUNT = 80
MIN_LEAF_WEIGHT = 0.5  # relative to the mean, so that a row with little weight is not isolated
# The sum over all trees of rows x (candidate features + `SPLIT_OVERHEAD`), which bounds the time.
MAX_WORK = 15_000_000
SPLIT_OVERHEAD = 4
MAX_FOREST_BYTES = 250_000_000
NODE_BYTES = 64  # without the node's 8 bytes for each class or output
# A regression tree tries all features up to this many. Above it, their number grows as a root.
MAX_EXHAUSTIVE_FEATURES = 10


@dataclass(frozen=True, eq=False)
class ForestPredictor:
    """Averages `trees`, which predict class probabilities or else standardized outputs."""

    trees: list[ExtraTreeClassifier | ExtraTreeRegressor]
    y_mean: Array
    y_scale: Array

    def __call__(self, X: Array) -> Array:
        # Other rows than the training rows may exceed the range of float32.
        X = np.clip(X, -1e30, 1e30).astype(np.float32, order="C")
        total = sum(tree.tree_.predict(X).reshape(len(X), 1, -1) for tree in self.trees)
        return total / len(self.trees) * self.y_scale + self.y_mean


def fit_extra_trees(data: TrainingData) -> Predictor:
    """Fit unpruned trees, on as many rows as `MAX_WORK` and `MAX_FOREST_BYTES` allow.

    On few rows, scikit-learn's forests spend most of their time on validation and seeding.
    """
    feature_count, output_count = data.X.shape[1], data.y.shape[1]
    if data.is_classification:
        tree_class, y = ExtraTreeClassifier, data.y.argmax(axis=1)
        y_mean, y_scale = np.zeros(output_count), np.ones(output_count)
        candidate_count = round(1.5 * feature_count**0.5)
    else:
        tree_class, y = ExtraTreeRegressor, data.standardized_y
        y_mean, y_scale = data.y_mean, data.y_scale
        candidate_count = round((MAX_EXHAUSTIVE_FEATURES * feature_count) ** 0.5)
    candidate_count = min(candidate_count, feature_count)
    max_total_rows = MAX_WORK // (candidate_count + SPLIT_OVERHEAD)
    tree_count = min(MAX_TREE_COUNT, 30 + len(data) // 30, max_total_rows // len(data))
    tree_count = max(MIN_TREE_COUNT, tree_count)
    node_bytes = NODE_BYTES + 8 * output_count
    # A tree has fewer than two nodes for each row.
    max_rows = min(max_total_rows, MAX_FOREST_BYTES // (2 * node_bytes)) // MIN_TREE_COUNT

    min_leaf_fraction = MIN_LEAF_WEIGHT / min(len(data), max_rows)
    X, rng = np.asfortranarray(data.X, dtype=np.float32), np.random.RandomState(data.seed)
    trees: list[ExtraTreeClassifier | ExtraTreeRegressor] = []
    forest_bytes = 0
    with config_context(skip_parameter_validation=True):
        while len(trees) < tree_count and forest_bytes < MAX_FOREST_BYTES:
            weights = data.weights
            if len(data) > max_rows:  # A tree ignores the rows with a weight of 0.
                weights = weights * (rng.permutation(len(data)) < max_rows)
            tree = tree_class(
                max_features=candidate_count,
                min_weight_fraction_leaf=min_leaf_fraction,
                random_state=rng,
            )
            trees.append(tree.fit(X, y, weights, check_input=False))
            forest_bytes += tree.tree_.node_count * node_bytes
    return ForestPredictor(trees, y_mean, y_scale)


def fit_pruned_extra_trees(data: TrainingData) -> Predictor:
    """Fit the forest that the blends of biasvar 0.2.0 name."""
    forest = ExtraTreesRegressor(60, min_samples_leaf=2, max_features=0.6, random_state=data.seed)
    if len(data) > 6000:
        forest.set_params(bootstrap=True, max_samples=6000)
    y = data.standardized_y
    forest.fit(data.X, y if y.shape[1] > 1 else y[:, 0], sample_weight=data.weights)
    return partial(_predict_forest, forest, data.y_mean, data.y_scale)


def _predict_forest(forest: ExtraTreesRegressor, y_mean: Array, y_scale: Array, X: Array) -> Array:
    return forest.predict(X).reshape(len(X), 1, -1) * y_scale + y_mean
