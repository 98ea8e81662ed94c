"""Seeding an estimator's randomness: its parameters, its splitters, and the global generators."""

import random
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from threading import RLock
from typing import Any

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.rng import SEED_LIMIT
from biasvar.models.introspection import NestedParam, get_package_name

_SEED_NAME_PATTERN = re.compile(r"(.+_)?(seed|random_state|rng)")
_GLOBAL_RNG_LOCK = RLock()


def offset_seed[Seed: (int, Array)](seed: Seed, offset: int) -> Seed:
    """Add `offset` to a seed or an array of seeds, modulo the range of valid seeds."""
    return (seed + offset) % SEED_LIMIT


def is_seed(name: str, value: object) -> bool:
    """Return whether a parameter is a seed or a generator, by its local name and its value."""
    if name == "random_state":
        return True
    if isinstance(value, bool):
        return False
    has_seed_type = isinstance(value, None | Integral | np.random.RandomState | np.random.Generator)
    return has_seed_type and bool(_SEED_NAME_PATTERN.fullmatch(name))


def is_random_param(param: NestedParam) -> bool:
    """Return whether `reseed_params` must set `param`."""
    return is_seed(param.local_name, param.value) or _is_shuffling_splitter(param.value)


def reseed_params(params: list[NestedParam], seed: int) -> None:
    """Give `params` consecutive seeds from `seed`, so that an ensemble's members differ."""
    for offset, param in enumerate(params):
        param_seed = offset_seed(seed, offset)
        if _is_shuffling_splitter(param.value):
            param.value.random_state = param_seed
        else:
            param.root.set_params(**{param.name: _convert_seed(param, param_seed)})


def may_use_global_rng(value: object) -> bool:
    """Return whether a parameter's value may draw from a global generator.

    Any function may, as `mutual_info_classif` does. So may a third-party estimator, unless its
    attribute `has_own_seeds` is true.
    """
    if isinstance(value, type):
        return False
    if not hasattr(value, "fit"):
        return callable(value)
    # From scikit-learn 1.11, TargetEncoder shuffles its folds without a seed of its own.
    if type(value).__name__ == "TargetEncoder":
        return True
    return not getattr(value, "has_own_seeds", get_package_name(value) in ("sklearn", "biasvar"))


@contextmanager
def seed_global_rngs(seed: int) -> Iterator[None]:
    """Seed the global generators of Python, NumPy and PyTorch, and restore them on exit."""
    with _GLOBAL_RNG_LOCK, _seed_torch(seed):
        python_state, numpy_state = random.getstate(), np.random.get_state()
        random.seed(seed)
        np.random.seed(seed)
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)


@contextmanager
def _seed_torch(seed: int) -> Iterator[None]:
    """Seed PyTorch and limit its thread pool to one thread, if the user's code has imported it."""
    torch = sys.modules.get("torch")
    if torch is None:
        yield
        return
    thread_count = torch.get_num_threads()
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(thread_count)


def _is_shuffling_splitter(value: Any) -> bool:
    """Splitters have no `get_params`, so their seeds are not among the nested parameters."""
    is_splitter = hasattr(value, "split") and hasattr(value, "random_state")
    return is_splitter and bool(getattr(value, "shuffle", True))


def _convert_seed(
    param: NestedParam, seed: int
) -> int | np.random.Generator | np.random.RandomState:
    """Return `seed` in the type of `param`'s value. A `random_state` always accepts an integer."""
    if param.local_name == "random_state":
        return seed
    is_unset_rng = param.value is None and param.local_name.endswith("rng")
    if is_unset_rng or isinstance(param.value, np.random.Generator):
        return np.random.default_rng(seed)
    if isinstance(param.value, np.random.RandomState):
        return np.random.RandomState(seed)
    return seed
