"""Polynomial regression that stays accurate at high degrees."""

from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from biasvar.arrays import Array
from biasvar.errors import InputError
from biasvar.models.legendre import NestedPolynomials, fit_nested_polynomials


class PolynomialRegression(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Least-squares polynomial regression on one feature.

    It uses a Legendre basis on the range of the training set, so high degrees stay accurate. If
    the training set has too few distinct values for `degree`, the fit is the lowest-degree
    polynomial through them.

    Parameters
    ----------
    degree : int, default=2
        The degree of the polynomial, 0 or more.

    Attributes
    ----------
    fits_ : NestedPolynomials
        The Legendre coefficients of the fits of every degree up to `degree`.
    target_shape_ : tuple of int
        The shape of one row of `y`.
    n_features_in_ : int
        Always 1.

    Examples
    --------
    >>> import biasvar as bv
    >>> model = bv.PolynomialRegression(degree=2).fit([[0], [1], [2], [3]], [0, 1, 4, 9])
    >>> model.predict([[4]]).round(6)
    array([16.])
    """

    def __init__(self, degree: int = 2) -> None:
        self.degree = degree

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the polynomial.

        Parameters
        ----------
        X : array-like of shape (n_samples, 1)
            The feature.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The targets.

        Returns
        -------
        self : PolynomialRegression
            The fitted estimator.
        """
        if not isinstance(self.degree, Integral) or self.degree < 0:
            raise InputError(f"degree must be an integer of 0 or more, not {self.degree!r}.")
        features, targets = validate_data(
            self, X, y, dtype=float, multi_output=True, y_numeric=True
        )
        _check_single_feature(features)
        batched_targets = targets.reshape(1, len(targets), -1).astype(float)
        self.fits_: NestedPolynomials = fit_nested_polynomials(
            features.T, batched_targets, self.degree
        )
        self.target_shape_: tuple[int, ...] = targets.shape[1:]
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Evaluate the polynomial.

        Parameters
        ----------
        X : array-like of shape (n_samples, 1)
            The feature.

        Returns
        -------
        predictions : ndarray of shape (n_samples,) or (n_samples, n_outputs)
            The values, with as many dimensions as `y` had in `fit`.
        """
        check_is_fitted(self)
        features = validate_data(self, X, dtype=float, reset=False)
        _check_single_feature(features)
        predictions = self.fits_.predict(features.T, np.array([self.degree]))
        return predictions.reshape(len(features), *self.target_shape_)


def _check_single_feature(X: Array) -> None:
    if X.shape[1] != 1:
        raise InputError(
            f"PolynomialRegression takes one feature, not {X.shape[1]}. For more, use a "
            "pipeline of StandardScaler, PolynomialFeatures and Ridge."
        )
