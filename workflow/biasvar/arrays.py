"""Type aliases for arrays."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Features = Any  # an estimator's `X`: an array, a pandas or Polars DataFrame, or a sparse matrix
