"""The input of every solver: an estimator, a hyperparameter grid and a kind of output."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from typing import Any, Self

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.batch import Batch, IndexedDataset
from biasvar.models.factory import EstimatorFactory, clone_with_params
from biasvar.models.fit_params import NO_FIT_PARAMS, FitParams
from biasvar.models.prediction import OutputKind, Params
from biasvar.models.spec import ModelSpec


@dataclass(frozen=True, eq=False)
class PredictionRequest:
    """A request for the predictions of `estimator` at each point of `param_grid`.

    The response has shape (fits, query rows, grid size, width). Its last axis holds the regression
    outputs, the probabilities of all the dataset's classes, one class index, or one margin that is
    positive for the second of two classes.

    In a request to a solver, the grid points differ only in `swept_parameter`, and the other
    hyperparameters are already set on `estimator`. It is empty if the solver sweeps none.
    """

    estimator: Any
    param_grid: Sequence[Params]
    output: OutputKind
    swept_parameter: str = ""
    fit_params: FitParams = NO_FIT_PARAMS

    @classmethod
    def from_model(cls, model: ModelSpec, output: OutputKind, sample: Batch) -> Self:
        """Request the whole grid. Raise InputError if `model` cannot be fitted on `sample`."""
        request = cls(model.estimator, model.param_grid, output, fit_params=model.fit_params)
        requirements = request.get_requirements(sample.dataset)
        if "weights" in requirements:
            model.check_sample_weight_support(request.representative_factories)
        if "pairwise" in requirements:
            model.check_pairwise_shape(sample)
        return request

    @property
    def grid_size(self) -> int:
        return len(self.param_grid)

    @cached_property
    def swept_values(self) -> list[Any]:
        """The value of `swept_parameter` at each grid point."""
        default = getattr(self.estimator, self.swept_parameter)
        return [params.get(self.swept_parameter, default) for params in self.param_grid]

    @cached_property
    def factories(self) -> list[EstimatorFactory]:
        """The estimator factory of each grid point."""
        return [self._make_factory(params) for params in self.param_grid]

    @cached_property
    def representative_factories(self) -> list[EstimatorFactory]:
        """A few factories that cover every swept value; all non-zero numbers count as one."""
        first_indices: dict[tuple[str, int | bool], int] = {}
        for param_index, params in enumerate(self.param_grid):
            for name, value in params.items():
                key = bool(value) if type(value) in (int, float) else id(value)
                first_indices.setdefault((name, key), param_index)
        param_indices = sorted({0, *first_indices.values()})
        return [self._make_factory(self.param_grid[index]) for index in param_indices]

    def get_factory(self, value: Any) -> EstimatorFactory:
        """Return the cached factory for one value of `swept_parameter`."""
        if value not in self._factories_by_value:
            self._factories_by_value[value] = self._make_factory({self.swept_parameter: value})
        return self._factories_by_value[value]

    def get_requirements(self, dataset: IndexedDataset) -> set[str]:
        """Return what is required beyond `fit(X, y)` and `predict`; a solver must support it."""
        factories = self.representative_factories
        has_groups = dataset.groups is not None
        is_required = {
            "weights": dataset.weights is not None,
            "fit_params": bool(self.fit_params),
            "margin": self.output == "margin",
            "pairwise": any(factory.is_pairwise for factory in factories),
            "groups": has_groups and any(factory.uses_groups for factory in factories),
        }
        return {name for name in is_required if is_required[name]}

    def get_output_width(self, dataset: IndexedDataset) -> int:
        return 1 if self.output in ("label", "margin") else dataset.output_count

    def allocate_predictions(self, batch: Batch) -> Array:
        """Return an uninitialized array with the shape and dtype of the response."""
        shape = (*batch.query_rows.shape, self.grid_size, self.get_output_width(batch.dataset))
        return np.empty(shape, dtype=int if self.output == "label" else float)

    def select_params(self, param_indices: Iterable[int]) -> Self:
        """Return the request for only the grid points at `param_indices`."""
        return replace(self, param_grid=[self.param_grid[index] for index in param_indices])

    def group_params(
        self, param_indices: Iterable[int], may_vary: Callable[[str], bool]
    ) -> list[list[int]]:
        """Group the `param_indices` whose grid points differ only in parameters that `may_vary`."""
        groups: dict[tuple[int, ...], list[int]] = {}
        for param_index in param_indices:
            # Compare by identity: a grid reuses its value objects, which need not be hashable.
            key = tuple(map(id, self.get_fixed_params(param_index, may_vary).values()))
            groups.setdefault(key, []).append(param_index)
        return list(groups.values())

    def get_fixed_params(self, param_index: int, may_vary: Callable[[str], bool]) -> Params:
        """Return one grid point without the parameters that `may_vary`."""
        params = self.param_grid[param_index]
        return {name: value for name, value in params.items() if not may_vary(name)}

    @cached_property
    def _factories_by_value(self) -> dict[Any, EstimatorFactory]:
        return {}

    def _make_factory(self, params: Params) -> EstimatorFactory:
        return EstimatorFactory(clone_with_params(self.estimator, params), self.fit_params)


def are_integers(values: Iterable[Any], minimum: int) -> bool:
    return all(type(value) is int and value >= minimum for value in values)


def are_valid_penalties(values: Iterable[Any]) -> bool:
    return all(type(value) in (int, float) and 0 <= value < inf for value in values)
