"""The checked arguments of a challenger's `fit`, and the cross-validation of its members."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from biasvar.arrays import Array, Features
from biasvar.datasets.validation import check_numeric_targets, check_target_matrix, encode_classes
from biasvar.errors import InputError
from biasvar.models.challenger.blending import Blend, fit_blend_weights, group_weights_by_member
from biasvar.models.challenger.ensemble import BaseLearnerEnsemble, count_variants, list_members
from biasvar.models.challenger.objectives import Objective
from biasvar.models.challenger.validation_splits import RowSplit
from biasvar.models.validation import check_class_count, check_finite_matrix, check_sample_weight
from biasvar.private_api.scikit_learn import take_rows

MAX_FOLD_PREDICTIONS = 20_000_000  # test rows x variants x classes or outputs


@dataclass(frozen=True, eq=False)
class BlendProblem:
    """`y` is (rows, classes or outputs), on the scale of `objective`."""

    X: Features
    y: Array
    weights: Array
    objective: Objective
    seed: int

    @classmethod
    def from_arguments(
        cls, X: Features, y: Array, sample_weight: ArrayLike | None, objective: Objective, seed: int
    ) -> Self:
        """`X` has passed `check_features`, and `y` is one-hot or from `check_regression_target`."""
        if sample_weight is None:
            weights = np.ones(len(y))
        else:
            weights = check_sample_weight(sample_weight, len(y))
        return cls(check_finite_matrix(X), objective.transform_target(y), weights, objective, seed)

    @property
    def member_names(self) -> list[str]:
        return list_members(self.objective.family, self.y.shape[1])

    def predict_folds(self, splits: Iterable[RowSplit]) -> tuple[list[Array], Array]:
        """Return each split's tested rows, and all members' predictions for them, concatenated."""
        names, family = self.member_names, self.objective.family
        max_test_rows = MAX_FOLD_PREDICTIONS // (count_variants(names) * self.y.shape[1])
        fold_rows, fold_predictions = [], []
        for train, test in splits:
            rows = test[:: len(test) // max_test_rows + 1]
            X, y, weights = take_rows(self.X, train), self.y[train], self.weights[train]
            ensemble = BaseLearnerEnsemble(names, X, y, weights, family, self.seed)
            fold_predictions.append(ensemble.predict(take_rows(self.X, rows)))
            fold_rows.append(rows)
        return fold_rows, np.vstack(fold_predictions)

    def fit_weights(self, rows: Array, predictions: Array) -> Array:
        """Return each variant's weight, from the members' held-out `predictions` for `rows`."""
        power = self.objective.variance_power
        return fit_blend_weights(predictions, self.y[rows], self.weights[rows], power)

    def fit_blend(self, rows: Array, predictions: Array) -> Blend:
        """Return the result of `fit_weights` by member."""
        return group_weights_by_member(self.member_names, self.fit_weights(rows, predictions))


def check_regression_target(y: ArrayLike, loss: str) -> Array:
    """Return `y` as (rows, outputs), or raise InputError if it is outside the domain of `loss`."""
    targets = check_numeric_targets(check_target_matrix(y, "y"))
    minimum = targets.min()
    is_in_domain = {"poisson": minimum >= 0, "gamma": minimum > 0, "squared-log": minimum > -1}
    if not is_in_domain.get(loss, True):
        raise InputError(f"The {loss} loss is not defined for a target of {minimum:g}.")
    return targets


def encode_labels(y: ArrayLike) -> tuple[Array, Array]:
    """Return the one-hot labels, and the sorted classes."""
    class_indices, classes = encode_classes(check_target_matrix(y, "y"))
    if pd.api.types.infer_dtype(classes) in ("integer", "floating", "boolean"):
        classes = np.array(classes.tolist())  # scikit-learn's metrics reject numbers as objects.
    if classes.dtype.kind == "f":
        check_array(classes, ensure_2d=False, input_name="y")
        if (classes % 1).any():
            check_class_count(len(classes), len(class_indices))
    return np.eye(len(classes))[class_indices[:, 0]], classes
