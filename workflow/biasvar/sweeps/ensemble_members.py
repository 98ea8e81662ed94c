"""Predictions of the individual members of forests, bagging and voting ensembles."""

from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn import ensemble
from sklearn.pipeline import Pipeline

from biasvar.arrays import Array, Features
from biasvar.datasets.batch import Batch
from biasvar.errors import InputError
from biasvar.models.factory import EstimatorFactory, clone_with_params
from biasvar.models.prediction import OutputKind, Params, predict_output
from biasvar.models.seeding import offset_seed
from biasvar.models.spec import ModelSpec
from biasvar.sweeps.plan import SolverLog
from biasvar.sweeps.refit import SweepFitError, fit_estimator

VOTING_ENSEMBLES = (ensemble.VotingClassifier, ensemble.VotingRegressor)
EXCHANGEABLE_ENSEMBLES = (
    ensemble.BaggingClassifier,
    ensemble.BaggingRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
)
# Exchangeable members have the same variance, so the first few represent all.
MAX_MEASURED_MEMBERS = 8


@dataclass(frozen=True, eq=False)
class EnsembleMemberPlan:
    """A substitute for a `SweepPlan` whose grid axis lists every member at every grid point.

    `member_weights` has shape (grid size, members). `ensemble_sizes` is NaN for a voting ensemble,
    whose members are not exchangeable.
    """

    param_grid: list[Params]
    factories: list[EstimatorFactory]
    member_weights: Array
    ensemble_sizes: Array
    output: OutputKind
    prefers_large_batches = False
    releases_gil = False

    @classmethod
    def from_model(cls, model: ModelSpec, output: OutputKind) -> Self:
        factories_by_key: dict[tuple[int, ...], EstimatorFactory] = {}
        factories, weight_lists, ensemble_sizes = [], [], []
        for params in model.param_grid:
            estimator = clone_with_params(model.estimator, params)
            final_step = _get_final_step(estimator)
            if isinstance(final_step, VOTING_ENSEMBLES):
                ensemble_sizes.append(np.nan)
                weights = _get_voting_weights(final_step)
            elif isinstance(final_step, EXCHANGEABLE_ENSEMBLES):
                ensemble_sizes.append(final_step.n_estimators)
                weights = [1] * min(final_step.n_estimators, MAX_MEASURED_MEMBERS)
                final_step.set_params(n_estimators=len(weights), oob_score=False)
            else:
                raise InputError(
                    f"diversity is for forests, bagging and voting, and {type(final_step).__name__}"
                    " is none of them. Boosting and stacking do not average their members."
                )
            key = (len(weights), *_identify_members(params, final_step))
            if key not in factories_by_key:
                factories_by_key[key] = EstimatorFactory(estimator, model.fit_params)
            factories.append(factories_by_key[key])
            weight_lists.append(weights)
        member_count = max(map(len, weight_lists))
        member_weights = np.array(
            [np.pad(row, (0, member_count - len(row))) / sum(row) for row in weight_lists]
        )
        sizes = np.array(ensemble_sizes, dtype=float)
        return cls(model.param_grid, factories, member_weights, sizes, output)

    def predict(self, batch: Batch, log: SolverLog | None = None) -> Array:
        """Return predictions of shape (fits, query rows, grid size * members, width)."""
        return np.array([self._predict_grid(batch, index) for index in range(len(batch))])

    def _predict_grid(self, batch: Batch, fit_index: int) -> Array:
        predictions: dict[EstimatorFactory, Array] = {}
        for params, factory in zip(self.param_grid, self.factories, strict=True):
            if factory in predictions:
                continue
            try:
                predictions[factory] = self._predict_members(factory, batch, fit_index)
            except Exception as error:
                cause = f"{type(error).__name__}: {error}"
                raise SweepFitError.from_fit(params, batch, fit_index, cause) from error
        return np.concatenate([predictions[factory] for factory in self.factories], axis=1)

    def _predict_members(self, factory: EstimatorFactory, batch: Batch, fit_index: int) -> Array:
        """Return (query rows, members, width). A smaller ensemble repeats members, at weight 0."""
        estimator = fit_estimator(factory, batch, fit_index)
        rows, inverse = batch.get_unique_query_rows(fit_index)
        with factory.seed_global_state(offset_seed(int(batch.seeds[fit_index]), -1)):
            X = factory.take_features(batch.dataset, rows, batch.train[fit_index])
            final_step, X = _apply_transformers(estimator, X)
            predictions = [
                predict_output(_extract_member(final_step, index), X, self.output, batch.dataset)
                for index in range(len(final_step.estimators_))
            ]
        member_indices = np.arange(self.member_weights.shape[1]) % len(predictions)
        return np.stack(predictions, axis=1)[inverse][:, member_indices]


def _get_final_step(estimator: Any) -> Any:
    while isinstance(estimator, Pipeline):
        estimator = estimator[-1]
    return estimator


def _apply_transformers(estimator: Any, X: Features) -> tuple[Any, Features]:
    """Return the final step of a fitted, possibly nested pipeline, and `X` as it reaches it."""
    while isinstance(estimator, Pipeline):
        for _, step in estimator.steps[:-1]:
            if hasattr(step, "transform"):
                X = step.transform(X)
        estimator = estimator[-1]
    return estimator, X


def _get_voting_weights(voting: Any) -> list[Any]:
    """Return the weights of the members that are not dropped. The fit reports a wrong length."""
    weights = voting.weights
    if weights is None or len(weights) == 0:
        weights = [1] * len(voting.estimators)
    pairs = zip(voting.estimators, weights, strict=False)
    return [weight for (_, member), weight in pairs if member != "drop"]


def _identify_members(params: Params, final_step: Any) -> list[int]:
    """Return a key that is equal for grid points that differ only in the ensemble's size."""
    size_names = [name for name in params if name.rpartition("__")[2] == "n_estimators"]
    is_nested_size = isinstance(final_step, VOTING_ENSEMBLES) or any(
        "estimator__" in name for name in size_names
    )
    # Compare by identity: a grid reuses its value objects.
    return [id(value) for name, value in params.items() if is_nested_size or name not in size_names]


def _extract_member(fitted_ensemble: Any, index: int) -> Any:
    """Return an ensemble of one member, which keeps the feature handling and the class labels."""
    member = copy(fitted_ensemble)
    member.estimators_ = [fitted_ensemble.estimators_[index]]
    if isinstance(fitted_ensemble, VOTING_ENSEMBLES):
        member.weights = None
    else:
        member.n_estimators = 1
    if hasattr(fitted_ensemble, "estimators_features_"):
        member.estimators_features_ = [fitted_ensemble.estimators_features_[index]]
    return member
