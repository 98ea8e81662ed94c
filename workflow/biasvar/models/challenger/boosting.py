"""The boosting members: LightGBM, with a variant for each of several iteration counts."""

from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import softmax

from biasvar.arrays import Array
from biasvar.models.challenger.objectives import LossFamily
from biasvar.models.challenger.training_data import Predictor, TrainingData

if TYPE_CHECKING:
    from lightgbm import Booster

# Boosting fits separate trees for each class or output. Above this many it is slow, so classes get
# all the iterations only from `MIN_MANY_CLASS_ROWS`, below which other members are more accurate.
MAX_BOOSTED_OUTPUTS = 20
MIN_MANY_CLASS_ROWS = 1500
MIN_UNSAMPLED_ROWS = 1500  # from which each tree of a deep learner gets all rows and features
MULTICLASS_L2_PENALTY = 0.2  # of that learner, since each class has a small Hessian
# Up to this size of X a booster keeps its training state, which is faster than releasing it.
MAX_RETAINED_ELEMENTS = 20_000


@dataclass(frozen=True)
class BoostingLearner:
    """Fits LightGBM once, with a variant for each of `iteration_counts`.

    The fields suit 1,000 rows and one output, and are scaled to the training set. A learner that
    `is_deep` gains capacity faster, for tables with little noise.
    """

    iteration_counts: tuple[int, ...]
    leaf_count: int
    learning_rate: float
    extra_trees: bool = False
    is_deep: bool = False

    def __call__(self, data: TrainingData) -> Predictor:
        output_count = data.y.shape[1]
        # Each class or output needs its own trees, so it gets fewer and larger steps.
        step_factor = 1 if data.is_binary else output_count**0.5
        if output_count > MAX_BOOSTED_OUTPUTS:
            step_factor *= max(1, MIN_MANY_CLASS_ROWS / len(data)) ** 3
        boundaries = [0, *(round(count / step_factor) + 1 for count in self.iteration_counts)]
        params = self._make_params(len(data), step_factor) | {"seed": data.seed}
        # Sampling hides interactions, and the other boosting members suit noisy tables.
        is_unsampled = self.is_deep and len(data) >= MIN_UNSAMPLED_ROWS
        if is_unsampled:
            params |= {"feature_fraction": 1.0, "bagging_fraction": 1.0}
        if data.is_binary:
            params["objective"] = "binary"
            targets = [data.y.argmax(axis=1)]
        elif data.is_classification:
            params |= {"objective": "multiclass", "num_class": output_count}
            if is_unsampled:
                params["lambda_l2"] = MULTICLASS_L2_PENALTY
            targets = [data.y.argmax(axis=1)]
        elif data.family == "squared":
            targets = list(data.standardized_y.T)
        else:
            params |= {"objective": data.family, "poisson_max_delta_step": 0.1}
            targets = list((data.y / data.y_mean).T)
        boosters = [_train_booster(params, data, target, boundaries[-1]) for target in targets]
        return BoostingPredictor(boosters, boundaries, data.family, data.y_mean, data.y_scale)

    def _make_params(self, row_count: int, step_factor: float) -> dict[str, Any]:
        size_factor = max(1, row_count / 1000)
        # From 0 at 500 rows to 1 at 8,000: how far the regularization of small tables is relaxed.
        relaxation = float(np.clip(np.log2(row_count / 500) / 4, 0, 1))
        growth = relaxation if self.is_deep else 0
        if self.extra_trees:
            sampling = {"feature_fraction": 0.8, "extra_trees": True}
            min_leaf_size = row_count**0.5 / 9
        else:
            sampling = {
                "feature_fraction": 0.6 + 0.25 * relaxation,
                "bagging_fraction": 0.7 + 0.3 * growth,
                "bagging_freq": 1,
            }
            min_leaf_size = row_count**0.5 / 5
        learning_rate = self.learning_rate * min(step_factor, 3) ** 0.6 * size_factor**0.12
        return sampling | {
            "num_leaves": round(self.leaf_count * size_factor**0.25 * (1 + 0.6 * growth)),
            "learning_rate": learning_rate * (1 + 0.5 * growth),
            "min_data_in_leaf": int(np.clip(min_leaf_size, 2, 20 - 10 * growth)),
            "min_data_in_bin": 1 if row_count < 100 else 3,
            "lambda_l2": 3 - 2 * growth if self.leaf_count > 8 and not self.extra_trees else 1,
            "feature_pre_filter": False,
            "force_col_wise": True,  # By default LightGBM chooses a layout by timing both.
            "num_threads": 1,
            "verbose": -1,
        }


@dataclass(frozen=True, eq=False)
class BoostingPredictor:
    """`boundaries` are 0, followed by the iteration count of each variant."""

    boosters: list[Booster]
    boundaries: list[int]
    family: LossFamily
    y_mean: Array
    y_scale: Array

    def __call__(self, X: Array) -> Array:
        scores = np.dstack(
            [_predict_staged(booster, X, self.boundaries) for booster in self.boosters]
        )
        if self.family == "squared":
            return scores * self.y_scale + self.y_mean
        if self.family != "classes":
            return np.exp(scores) * self.y_mean
        if len(self.y_mean) == 2:  # The score is the log-odds of the second class.
            scores = np.dstack([np.zeros_like(scores), scores])
        return softmax(scores, axis=2)


def _train_booster(
    params: dict[str, Any], data: TrainingData, target: Array, iteration_count: int
) -> Booster:
    import lightgbm

    dataset = lightgbm.Dataset(data.X, target, weight=data.weights, params=params)
    booster = lightgbm.Booster(params, dataset)
    for _ in range(iteration_count):
        booster.update()
    if data.X.size > MAX_RETAINED_ELEMENTS:
        booster.model_from_string(booster.model_to_string()).free_dataset()
    return booster


def _predict_staged(booster: Booster, X: Array, boundaries: list[int]) -> Array:
    """Return raw scores of (rows, stages, trees per iteration), at each of `boundaries[1:]`.

    Boosting ends early if no split is left, and later stages then add nothing.
    """
    increments = np.zeros((len(X), len(boundaries) - 1, booster.num_model_per_iteration()))
    for stage, (start, stop) in enumerate(pairwise(boundaries)):
        if start < max(1, booster.current_iteration()) and start < stop:
            scores = booster.predict(X, start, stop - start, raw_score=True, num_threads=1)
            increments[:, stage] = np.asarray(scores).reshape(len(X), -1)
    return increments.cumsum(axis=1)
