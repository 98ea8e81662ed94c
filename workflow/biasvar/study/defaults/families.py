"""The default model families: an estimator and a sweep that suit the table and the loss."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from biasvar.models.serialization import deserialize_model_spec
from biasvar.models.spec import ModelSpec
from biasvar.study.defaults.dataset_summary import DatasetSummary

# These have a scikit-learn regressor and a LightGBM objective of the same name. Under any other
# regression loss, the families minimize squared error.
GLM_LOSSES = ("poisson", "gamma")
# These grow without bound as a wrong prediction becomes more confident.
UNBOUNDED_LOSSES = (*GLM_LOSSES, "log", "logistic", "exponential", "squared-log")


@dataclass(frozen=True)
class ModelFamily:
    """A model in serialized form, so that `biasvar table` can write it to a config.

    `estimator` is an import path. `extension_values` are appended to the sweep, one at a time,
    while its last value is the best.
    """

    name: str
    description: str
    estimator: str
    sweep: dict[str, list[Any]]
    params: dict[str, Any] = field(default_factory=dict)
    preprocess: str = "encode"
    extension_values: tuple[Any, ...] = ()

    def to_config(self) -> dict[str, Any]:
        """Return the model's entry under `models` in a config."""
        return {
            "estimator": self.estimator,
            "params": self.params,
            "preprocess": self.preprocess,
            "sweep": self.sweep,
        }

    def build_model(self) -> ModelSpec:
        """Instantiate the estimator, exactly as the workflow does from the config."""
        return deserialize_model_spec(self.name, self.to_config())


def make_linear_family(summary: DatasetSummary, loss: str) -> ModelFamily:
    """Return logistic, Poisson, gamma or ridge regression, with a sweep over the penalty."""
    if summary.class_count:
        family = _make_logistic_family(loss)
    elif loss in GLM_LOSSES:
        family = _make_glm_family(summary, loss)
    else:
        family = _make_ridge_family(summary, loss)
    return _clip_features(family) if loss in UNBOUNDED_LOSSES else family


def _make_logistic_family(loss: str) -> ModelFamily:
    # A least-squares classifier is faster, but adds a bias that a linear boundary need not have.
    return ModelFamily(
        name="linear",
        description="logistic regression; a smaller alpha is more flexible",
        estimator="sklearn.linear_model.LogisticRegression",
        sweep={"alpha": [1000.0, 100.0, 10.0, 1.0, 0.1]},
        params={"max_iter": 1000, "tol": 0.001},
        preprocess="standardize",
        extension_values=() if loss in UNBOUNDED_LOSSES else (0.01, 0.001, 0.0001),
    )


def _make_glm_family(summary: DatasetSummary, loss: str) -> ModelFamily:
    # A penalty of 10 ** unit_exponent has about the weight of one row.
    target_scale = summary.mean_target if loss == "poisson" else 1
    unit_exponent = round(np.log10(target_scale / summary.n_train))
    alphas = [10.0 ** (unit_exponent + offset) for offset in range(4, -3, -1)]
    return ModelFamily(
        name="linear",
        description=f"{loss.title()} regression; a smaller alpha is more flexible",
        estimator=f"sklearn.linear_model.{loss.title()}Regressor",
        sweep={"alpha": alphas[:-2]},
        params={"max_iter": 1000},
        preprocess="standardize",
        extension_values=tuple(alphas[-2:]),
    )


def _make_ridge_family(summary: DatasetSummary, loss: str) -> ModelFamily:
    small_alphas = [] if loss in UNBOUNDED_LOSSES else [0.0001, 0.001, 0.01, 0.1, 0.3]
    exponents = range(len(str(summary.n_train)) + 1)
    large_alphas = [mantissa * 10**exponent for exponent in exponents for mantissa in (1, 3)]
    return ModelFamily(
        name="linear",
        description="ridge; a smaller alpha is more flexible",
        estimator="sklearn.linear_model.Ridge",
        sweep={"alpha": [*small_alphas, *large_alphas]},
        preprocess="standardize",
    )


def make_neighbors_family(summary: DatasetSummary, min_train_size: int) -> ModelFamily:
    """Return k-NN, with a sweep over k that stays below `min_train_size`."""
    max_neighbors = min(100, int(0.75 * min_train_size * summary.min_size_fraction))
    return ModelFamily(
        name="knn",
        description="nearest neighbors; fewer is more flexible",
        estimator=_get_estimator_path("sklearn.neighbors.KNeighbors", summary),
        sweep={"n_neighbors": _make_geometric_grid(1, max_neighbors, 10)},
        preprocess="standardize",
    )


def make_tree_family(summary: DatasetSummary, loss: str) -> ModelFamily:
    """Return a decision tree, with a sweep over the number of leaves."""
    max_leaves = summary.n_train // 10 if summary.is_large else summary.n_train
    return ModelFamily(
        name="tree",
        description="one decision tree; more leaves is more flexible",
        estimator=_get_estimator_path("sklearn.tree.DecisionTree", summary),
        sweep={"max_leaf_nodes": _make_geometric_grid(2, max_leaves, 12)},
        params=_get_criterion_params(loss),
    )


def make_forest_family(summary: DatasetSummary, loss: str) -> ModelFamily:
    """Return a random forest, with a sweep over the number of trees."""
    params = _get_criterion_params(loss)
    if not summary.class_count:
        params["max_features"] = 0.4
    if summary.is_large:
        params |= {"max_samples": 0.1, "min_samples_leaf": 3}
    return ModelFamily(
        name="forest",
        description="a random forest; more trees lower the variance",
        estimator=_get_estimator_path("sklearn.ensemble.RandomForest", summary),
        sweep={"n_estimators": [1, 2, 4, 8, 15, 25]},
        params=params,
    )


def make_boosting_family(summary: DatasetSummary, loss: str) -> ModelFamily:
    """Return LightGBM, with a sweep over the number of boosting iterations."""
    trees_per_iteration = summary.class_count if summary.class_count > 2 else 1
    max_iterations = round(120 / trees_per_iteration**0.6)
    params: dict[str, Any] = {
        "learning_rate": 0.15 if trees_per_iteration > 1 or summary.is_large else 0.1,
        "num_leaves": int(np.clip(8 * (summary.row_count / 1000) ** 0.35, 4, 40)),
        "min_child_samples": int(np.clip(summary.row_count**0.5 / 6, 2, 20)),
        "colsample_bytree": 0.7 if summary.feature_count > 3 else 1.0,
        "reg_lambda": 1,
    }
    if summary.row_count < 200:
        params["min_data_in_bin"] = 1
    if loss in GLM_LOSSES:
        params["objective"] = loss
    params["verbose"] = -1
    extension_factors = (2,) if summary.is_large else (2, 4)
    return ModelFamily(
        name="boosting",
        description="gradient-boosted trees; more iterations is more flexible",
        estimator=_get_estimator_path("lightgbm.LGBM", summary),
        sweep={"n_estimators": _make_geometric_grid(1, max_iterations, 9)},
        params=params,
        extension_values=tuple(factor * max_iterations for factor in extension_factors),
    )


def add_log_transform(family: ModelFamily) -> ModelFamily:
    """Return `family` fitted to log(1 + y), with predictions on the original scale."""
    return replace(
        family,
        estimator="sklearn.compose.TransformedTargetRegressor",
        params={
            "regressor": {"estimator": family.estimator, "params": family.params},
            "func": {"function": "numpy.log1p"},
            "inverse_func": {"function": "numpy.expm1"},
        },
        sweep={f"regressor__{name}": values for name, values in family.sweep.items()},
    )


def _clip_features(family: ModelFamily) -> ModelFamily:
    """Return `family` with its features clipped to their training range, then standardized.

    One feature far outside that range would give a probability of 0 or an infinite mean.
    """
    steps = [
        ["bound", {"estimator": "sklearn.preprocessing.MinMaxScaler", "params": {"clip": True}}],
        ["scale", {"estimator": "sklearn.preprocessing.StandardScaler"}],
        ["linear", {"estimator": family.estimator, "params": family.params}],
    ]
    return replace(
        family,
        estimator="sklearn.pipeline.Pipeline",
        params={"steps": steps},
        sweep={f"linear__{name}": values for name, values in family.sweep.items()},
        preprocess="encode",
    )


def _get_criterion_params(loss: str) -> dict[str, Any]:
    """The Poisson criterion creates no leaf with a mean of 0, where the loss is infinite."""
    return {"criterion": "poisson"} if loss == "poisson" else {}


def _get_estimator_path(prefix: str, summary: DatasetSummary) -> str:
    return f"{prefix}Classifier" if summary.class_count else f"{prefix}Regressor"


def _make_geometric_grid(first: int, last: int, count: int) -> list[int]:
    """Return up to `count` distinct integers from `first` to `last`, spaced geometrically."""
    return np.unique(np.geomspace(first, max(first, last), count).round().astype(int)).tolist()
