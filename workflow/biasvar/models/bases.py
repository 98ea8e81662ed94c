"""Fixed basis expansions, to precede a linear model in a pipeline."""

from typing import Self

import numpy as np
from numpy.polynomial.legendre import legvander
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_array

from biasvar.arrays import Array
from biasvar.errors import InputError

__all__ = ["FirstColumns", "FixedBasis", "GaussianBumps", "TrendAndWave"]


class FixedBasis(TransformerMixin, BaseEstimator):
    """Base class of stateless transformers.

    `fit` learns nothing, so a solver may transform the rows of many training sets in one call.

    Examples
    --------
    >>> import numpy as np
    >>> from biasvar.models.bases import FixedBasis
    >>> class Squares(FixedBasis):
    ...     def transform(self, X):
    ...         return np.square(X)
    >>> Squares().fit_transform([[3]])
    array([[9]])
    """

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Do nothing.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Ignored.
        y : array-like, optional
            Ignored.

        Returns
        -------
        self : FixedBasis
            The unchanged transformer.
        """
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags

    def _check_single_feature(self, X: ArrayLike) -> Array:
        """Return the only column of `X`."""
        matrix = check_array(X, dtype=float)
        if matrix.shape[1] != 1:
            raise InputError(f"{type(self).__name__} takes one feature, not {matrix.shape[1]}.")
        return matrix[:, 0]


class GaussianBumps(FixedBasis):
    """Gaussian radial basis functions of one feature, with evenly spaced centers.

    Parameters
    ----------
    count : int, default=24
        The number of basis functions.
    width : float, default=0.1
        The standard deviation of each.
    low, high : float, default=0.0 and 1.0
        The first and the last center.

    Examples
    --------
    >>> from biasvar.models.bases import GaussianBumps
    >>> GaussianBumps(count=3, width=0.5).transform([[0.5]]).round(2)
    array([[0.61, 1.  , 0.61]])
    """

    def __init__(
        self, count: int = 24, width: float = 0.1, low: float = 0.0, high: float = 1.0
    ) -> None:
        self.count = count
        self.width = width
        self.low = low
        self.high = high

    def transform(self, X: ArrayLike) -> Array:
        """Evaluate the basis functions.

        Parameters
        ----------
        X : array-like of shape (n_samples, 1)
            The feature.

        Returns
        -------
        basis : ndarray of shape (n_samples, count)
            Each function has the value 1 at its center.
        """
        centers = np.linspace(self.low, self.high, self.count)
        offsets = self._check_single_feature(X)[:, None] - centers
        return np.exp(-0.5 * (offsets / self.width) ** 2)


class TrendAndWave(FixedBasis):
    """Polynomials of one feature, including the constant, and optionally its sine.

    The polynomials are Legendre's, since raw powers lose all accuracy at high degrees.

    Parameters
    ----------
    degree : int, default=1
        The highest degree.
    wave : bool, default=True
        Whether to append the column sin(x).
    low, high : float, default=0.0 and 1.0
        The interval on which the polynomials are orthogonal.

    Examples
    --------
    >>> from biasvar.models.bases import TrendAndWave
    >>> TrendAndWave(degree=1).transform([[0.0], [1.0]]).round(2)
    array([[ 1.  , -1.  ,  0.  ],
           [ 1.  ,  1.  ,  0.84]])
    """

    def __init__(
        self, degree: int = 1, wave: bool = True, low: float = 0.0, high: float = 1.0
    ) -> None:
        self.degree = degree
        self.wave = wave
        self.low = low
        self.high = high

    def transform(self, X: ArrayLike) -> Array:
        """Evaluate the basis functions.

        Parameters
        ----------
        X : array-like of shape (n_samples, 1)
            The feature.

        Returns
        -------
        basis : ndarray of shape (n_samples, degree + 1 + wave)
            The polynomials by increasing degree, then the sine.
        """
        x = self._check_single_feature(X)
        trend = legvander(2 * (x - self.low) / (self.high - self.low) - 1, self.degree)
        return np.column_stack([trend, np.sin(x)]) if self.wave else trend


class FirstColumns(FixedBasis):
    """Select the leading features, so that a sweep can set the number of coefficients.

    Parameters
    ----------
    count : int, default=1
        The number of features to keep.

    Examples
    --------
    >>> from biasvar.models.bases import FirstColumns
    >>> FirstColumns(count=2).transform([[1, 2, 3]])
    array([[1., 2.]])
    """

    def __init__(self, count: int = 1) -> None:
        self.count = count

    def transform(self, X: ArrayLike) -> Array:
        """Select the first `count` columns.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The features, of which there must be at least `count`.

        Returns
        -------
        selected : ndarray of shape (n_samples, count)
            The leading columns, as floats.
        """
        matrix = check_array(X, dtype=float)
        if not 1 <= self.count <= matrix.shape[1]:
            raise InputError(
                f"count must be from 1 to the {matrix.shape[1]} features, not {self.count}."
            )
        return matrix[:, : self.count]
