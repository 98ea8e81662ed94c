"""The user's keyword arguments for an estimator's `fit`."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from biasvar.arrays import Array
from biasvar.errors import InputError
from biasvar.models.introspection import get_local_name

_VALIDATION_SET_PARAMS = ("eval_set", "eval_X", "eval_y", "X_val", "y_val")
_OFFSET_PARAMS = ("init_score", "base_margin", "baseline")


@dataclass(frozen=True, eq=False)
class FitParams:
    """Every fit gets `shared` as it is, and `per_row` indexed by its training rows."""

    shared: Mapping[str, Any] = field(default_factory=dict)
    per_row: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def from_mapping(cls, fit_params: Mapping[str, Any] | None, row_count: int | None) -> Self:
        """Validate `fit_params`. A value whose length is `row_count` is per row."""
        if fit_params is None:
            return cls()
        is_mapping = isinstance(fit_params, Mapping)
        if not is_mapping or not all(isinstance(name, str) for name in fit_params):
            raise InputError(
                "fit_params must map the names of fit's keyword arguments to their values."
            )
        shared, per_row = {}, {}
        for name, value in fit_params.items():
            is_per_row = _has_length(value, row_count)
            _check_fit_param(name, value, is_per_row)
            if is_per_row:
                per_row[name] = _make_indexable(value)
            else:
                shared[name] = value
        return cls(shared, per_row)

    def __bool__(self) -> bool:
        return bool(self.shared or self.per_row)

    @property
    def by_local_name(self) -> dict[str, Any]:
        """All the values, keyed without their step prefixes."""
        params = {**self.shared, **self.per_row}
        return {get_local_name(name): value for name, value in params.items()}

    def take(self, rows: Array) -> Self:
        """Return the `FitParams` of a dataset that has only `rows`."""
        per_row = {
            name: values.iloc[rows] if hasattr(values, "iloc") else values[rows]
            for name, values in self.per_row.items()
        }
        return replace(self, per_row=per_row)

    def make_fit_kwargs(self, rows: Array) -> dict[str, Any]:
        """Return the arguments for one fit on `rows`. They are copies: a callback keeps state."""
        if not self:
            return {}
        return {**deepcopy(self.shared), **self.take(rows).per_row}


NO_FIT_PARAMS = FitParams()


def _has_length(value: object, length: int | None) -> bool:
    if isinstance(value, list | tuple):
        return len(value) == length
    return tuple(getattr(value, "shape", ()))[:1] == (length,)


def _make_indexable(value: Any) -> Any:
    if sparse.issparse(value):
        return value.tocsr()
    return value if hasattr(value, "iloc") else np.asarray(value)


def _check_fit_param(name: str, value: object, is_per_row: bool) -> None:
    if value is None:
        return
    local_name = get_local_name(name)
    if local_name in _VALIDATION_SET_PARAMS:
        raise InputError(
            f"Remove {name} from fit_params: every fit would see those rows, and they may be test "
            "rows. An estimator with early stopping gets a validation set split from each "
            "training set."
        )
    if local_name in _OFFSET_PARAMS:
        raise InputError(
            f"fit_params cannot hold {name}, since the predictions would lack that offset. For "
            "exposure, divide the target by it and pass it as sample_weight."
        )
    if local_name in ("sample_weight", "groups") and not is_per_row:
        raise InputError(f"fit_params[{name!r}] must hold one value for each row of the table.")
