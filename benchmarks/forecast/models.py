"""The models of the corpus, and the metrics that their predictions are tested in."""

from functools import partial

import numpy as np
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble, linear_model, metrics, neighbors, neural_network, svm, tree
from sklearn.compose import TransformedTargetRegressor
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.kernel_ridge import KernelRidge
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler

STANDARD_MODELS = ("linear", "9-NN", "LightGBM")
# By name: the model's weight in the corpus, and the most rows that it is refitted on.
MODEL_BUDGETS = {
    "linear": (14, 160_000),
    "tuned linear": (5, 40_000),
    "splines": (3, 16_000),
    "Gaussian": (2, 40_000),
    "9-NN": (6, 24_000),
    "k-NN": (6, 16_000),
    "tuned k-NN": (4, 16_000),
    "tree": (6, 160_000),
    "tuned tree": (4, 40_000),
    "LightGBM": (15, 160_000),
    "boosting": (9, 80_000),
    "tuned boosting": (4, 16_000),
    "forest": (5, 12_000),
    "extra trees": (4, 12_000),
    "kernel": (5, 4_000),
    "network": (1.5, 4_000),
}
BOOSTED_MODELS = ("LightGBM", "boosting", "tuned boosting", "challenger")


def add_scaler(*steps):
    *transformers, estimator = steps
    named_steps = [(f"step{index}", step) for index, step in enumerate(transformers)]
    return Pipeline([("scale", StandardScaler()), *named_steps, ("model", estimator)])


def make_model(name, classify, feature_count, rng):
    """Return an estimator and its sweep. Some hyperparameters are drawn with `rng`."""

    def choose(classifier, regressor):
        return classifier if classify else regressor

    def scale_target(estimator):
        return TransformedTargetRegressor(estimator, transformer=StandardScaler())

    linear = choose(linear_model.LogisticRegression(max_iter=300), linear_model.Ridge())
    knn = choose(neighbors.KNeighborsClassifier, neighbors.KNeighborsRegressor)
    single_tree = choose(tree.DecisionTreeClassifier, tree.DecisionTreeRegressor)
    booster = partial(choose(LGBMClassifier, LGBMRegressor), verbose=-1, n_jobs=1)
    forest_params = {"n_estimators": 20, "max_features": choose("sqrt", 0.4), "random_state": 0}
    network_params = {"hidden_layer_sizes": 32, "solver": "lbfgs", "max_iter": 60, "alpha": 1}
    match name:
        case "linear":
            return add_scaler(linear), {}
        case "tuned linear":
            return add_scaler(linear), {choose("model__C", "model__alpha"): [0.01, 0.3, 10, 300]}
        case "splines":
            return add_scaler(SplineTransformer(n_knots=4, degree=2), linear), {}
        case "Gaussian":
            classifier = [GaussianNB(), LinearDiscriminantAnalysis()][rng.integers(2)]
            return add_scaler(choose(classifier, linear_model.BayesianRidge())), {}
        case "9-NN":
            return add_scaler(knn(n_neighbors=9)), {}
        case "k-NN":
            return add_scaler(knn(n_neighbors=int(rng.choice([1, 3, 5, 5, 5, 21])))), {}
        case "tuned k-NN":
            return add_scaler(knn()), {"model__n_neighbors": [1, 5, 17]}
        case "tree":
            return single_tree(max_depth=[None, None, 3, 6][rng.integers(4)], random_state=0), {}
        case "tuned tree":
            return single_tree(random_state=0), {"max_leaf_nodes": [3, 8, 24, 72, 256]}
        case "LightGBM":
            return booster(), {}
        case "boosting":
            return booster(
                n_estimators=int(rng.choice([40, 100])),
                learning_rate=rng.choice([0.1, 0.1, 0.3]),
                max_depth=int(rng.choice([2, 3, 3, 6])),
                min_child_samples=int(rng.choice([1, 5, 20])),
            ), {}
        case "tuned boosting":
            estimator = booster(num_leaves=8, min_child_samples=5, colsample_bytree=0.6)
            return estimator, {"n_estimators": [12, 40, 130]}
        case "forest":
            forest = choose(ensemble.RandomForestClassifier, ensemble.RandomForestRegressor)
            return forest(**forest_params), {}
        case "extra trees":
            forest = choose(ensemble.ExtraTreesClassifier, ensemble.ExtraTreesRegressor)
            return forest(**forest_params), {}
        case "kernel":
            kernel_ridge = KernelRidge(alpha=0.1, kernel="rbf", gamma=0.3 / feature_count)
            regressor = [svm.SVR(), kernel_ridge][rng.integers(2)]
            return add_scaler(choose(svm.SVC(), scale_target(regressor))), {}
        case "network":
            classifier = neural_network.MLPClassifier(**network_params, random_state=0)
            regressor = neural_network.MLPRegressor(**network_params, random_state=0)
            return add_scaler(choose(classifier, scale_target(regressor))), {}
    raise ValueError(f"There is no model {name!r}.")


def compute_brier_score(y, probabilities):
    return ((probabilities - np.eye(probabilities.shape[1])[y]) ** 2).sum(axis=1).mean()


def compute_log_loss(y, probabilities):
    return -np.log(probabilities[np.arange(len(y)), y].clip(1e-15)).mean()


def make_shortfall(score):
    return lambda y, predictions: 1 - score(y, predictions)


def make_ranking_shortfall(score):
    return lambda y, probabilities: 1 - score(y, probabilities[:, 1])


# By the name of a loss or a scorer, its distance from the best possible value.
POINT_METRICS = {
    "squared": lambda y, values: np.mean((y - values) ** 2),
    "0-1": lambda y, labels: np.mean(y != labels),
    "neg_mean_absolute_error": metrics.mean_absolute_error,
    "neg_median_absolute_error": metrics.median_absolute_error,
    "neg_root_mean_squared_error": metrics.root_mean_squared_error,
    "r2": make_shortfall(metrics.r2_score),
    "accuracy": make_shortfall(metrics.accuracy_score),
    "balanced_accuracy": make_shortfall(metrics.balanced_accuracy_score),
    "f1": make_shortfall(metrics.f1_score),
    "f1_macro": make_shortfall(partial(metrics.f1_score, average="macro")),
}
PROBABILITY_METRICS = {
    "brier": compute_brier_score,
    "log": compute_log_loss,
    "roc_auc": make_ranking_shortfall(metrics.roc_auc_score),
    "average_precision": make_ranking_shortfall(metrics.average_precision_score),
}


def compute_test_errors(estimator, X, y, class_count, metric_names):
    """Return the value of each of `metric_names` for a fitted `estimator`."""
    predictions = probabilities = None
    if POINT_METRICS.keys() & metric_names:
        predictions = estimator.predict(X)
    if PROBABILITY_METRICS.keys() & metric_names:
        probabilities = np.zeros((len(y), class_count))
        probabilities[:, np.asarray(estimator.classes_, dtype=int)] = estimator.predict_proba(X)
    return [
        POINT_METRICS[name](y, predictions)
        if name in POINT_METRICS
        else PROBABILITY_METRICS[name](y, probabilities)
        for name in metric_names
    ]
