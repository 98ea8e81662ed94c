"""Bagging ensembles of all sizes: fit the largest, and average its first members."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.batch import Batch
from biasvar.sweeps.known_parameters import KnownParameters
from biasvar.sweeps.refit import fit_estimator
from biasvar.sweeps.request import PredictionRequest, are_integers
from biasvar.sweeps.solvers.trees.averaging import compute_prefix_means, convert_means
from biasvar.sweeps.solvers.trees.pruning import TREE_PARAMETERS, estimate_tree_seconds

SWEPT_PARAMETERS = {
    "sklearn.ensemble.BaggingRegressor": ("n_estimators",),
    "sklearn.ensemble.BaggingClassifier": ("n_estimators",),
}
KNOWN_PARAMETERS = KnownParameters(
    """bootstrap bootstrap_features estimator max_features max_samples n_estimators n_jobs
    oob_score random_state verbose warm_start"""
)
CAPABILITIES = ("weights", "groups")


def can_solve(request: PredictionRequest, batch: Batch) -> bool:
    return (
        are_integers(request.swept_values, 1)
        and batch.dataset.dense_X is not None
        and batch.dataset.float32_X is not None
    )


def estimate_seconds(request: PredictionRequest, row_count: float, feature_count: float) -> float:
    tree_seconds = estimate_tree_seconds(0.63 * row_count, feature_count)
    return max(request.swept_values) * (5e-4 + tree_seconds)


def predict(request: PredictionRequest, batch: Batch) -> Array:
    dataset, predictions = batch.dataset, request.allocate_predictions(batch)
    for fit_index in range(len(batch)):
        ensemble = fit_estimator(request.get_factory(max(request.swept_values)), batch, fit_index)
        rows, inverse = batch.get_unique_query_rows(fit_index)
        outputs = _iter_member_outputs(ensemble, np.asarray(dataset.take_features(rows)))
        means = compute_prefix_means(outputs, request.swept_values)
        predictions[fit_index] = convert_means(means, ensemble, request.output, dataset)[inverse]
    return predictions


def _iter_member_outputs(ensemble: Any, X: Array) -> Iterator[Array]:
    """Yield each member's outputs, probabilities or one-hot votes. Its labels are class indices."""
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    class_count, options = len(getattr(ensemble, "classes_", ())), {}
    is_tree = type(ensemble.estimator_) in (DecisionTreeClassifier, DecisionTreeRegressor)
    if is_tree and TREE_PARAMETERS.can_handle(ensemble.estimator_):
        X, options = X.astype(np.float32), {"check_input": False}
    for member, features in zip(ensemble.estimators_, ensemble.estimators_features_, strict=True):
        X_member = X[:, features]
        if not class_count:
            yield member.predict(X_member, **options).reshape(len(X), -1)
        elif hasattr(member, "predict_proba"):
            probabilities = np.zeros((len(X), class_count))
            probabilities[:, member.classes_] = member.predict_proba(X_member, **options)
            yield probabilities
        else:
            yield np.eye(class_count)[member.predict(X_member)]
