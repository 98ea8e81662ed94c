"""The types in the public signatures."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import sparray, spmatrix


class Estimator(Protocol):
    """A scikit-learn-compatible regressor or classifier."""

    def fit(self, X: Any, y: Any, /) -> Any: ...

    def predict(self, X: Any, /) -> Any: ...

    def get_params(self, deep: bool = True) -> dict[str, Any]: ...

    def set_params(self, **params: Any) -> Any: ...


type MatrixLike = ArrayLike | pd.DataFrame | sparray | spmatrix
# A column name, or a value for each row.
type ColumnLike = str | int | ArrayLike
# (X_test, y_test), with the weights or the exposure as an optional third item.
type TestData = tuple[MatrixLike, ArrayLike] | tuple[MatrixLike, ArrayLike, ArrayLike]
# The values to try for each parameter of `set_params`.
type Sweep = Mapping[str, Iterable[object]]
type Scorer = str | Callable[..., float]
type Scoring = Scorer | Sequence[Scorer] | Mapping[str, Scorer]
type RandomState = int | np.random.Generator | np.random.RandomState | None
