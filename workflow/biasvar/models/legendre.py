"""Least-squares polynomials of every degree, for many training sets, from one factorization each.

Raw powers of x are nearly collinear, so the basis is Legendre's, scaled to each set's range.
With [V | y] = Q [R | z], the fit of degree d solves the leading block of R c = z. The inverse of
a leading block of a triangular matrix is that block of its inverse, so the coefficients of all
degrees are the cumulative sums of the columns of R^-1, each weighted by its entry of z.
"""

from dataclasses import dataclass

import numpy as np

from biasvar.arrays import Array
from biasvar.errors import InputError
from biasvar.limits import MAX_DEGREE, MAX_PREDICTION_ELEMENTS

# Of the basis' correlation matrix, for a Cholesky solve. Eleven significant digits then remain.
MIN_EIGENVALUE = 1e-4


@dataclass(frozen=True, eq=False)
class NestedPolynomials:
    """The fitted polynomials of every degree, for each of a batch of training sets."""

    center: Array  # (fits, 1)
    half_range: Array  # (fits, 1)
    coefficients: Array  # (fits, basis functions, degrees, outputs)

    def predict(self, x: Array, degrees: Array) -> Array:
        """Evaluate at `x` of shape (fits, points), and return (fits, points, degrees, outputs)."""
        fit_count, basis_size, _, output_count = self.coefficients.shape
        coefficients = self.coefficients[:, :, np.minimum(degrees, basis_size - 1)]
        scaled_x = (x - self.center) / self.half_range
        basis = _fill_legendre_basis(scaled_x, np.empty((basis_size, *x.shape)))
        predictions = basis.transpose(1, 2, 0) @ coefficients.reshape(fit_count, basis_size, -1)
        return predictions.reshape(*x.shape, len(degrees), output_count)


def fit_nested_polynomials(x: Array, y: Array, degree: int) -> NestedPolynomials:
    """Fit degrees 0 to `degree` by QR. `x` is (fits, rows) and `y` is (fits, rows, outputs).

    A training set with k distinct values determines degree k - 1 at most; higher degrees repeat
    that fit.
    """
    row_count = x.shape[1]
    basis_size = min(degree + 1, row_count)
    if basis_size > MAX_DEGREE + 1 or basis_size * row_count > MAX_PREDICTION_ELEMENTS:
        raise InputError(
            f"Degree {degree:,} on {row_count:,} rows exceeds the limits: degree {MAX_DEGREE:,}, "
            f"and {MAX_PREDICTION_ELEMENTS:,} for rows x coefficients."
        )
    low, high = x.min(axis=1, keepdims=True), x.max(axis=1, keepdims=True)
    center = (low + high) / 2
    half_range = np.where(high > low, (high - low) / 2, 1.0)
    scaled_x = (x - center) / half_range

    augmented = np.empty((basis_size + y.shape[2], *x.shape))
    _fill_legendre_basis(scaled_x, augmented[:basis_size])
    augmented[basis_size:] = y.transpose(2, 0, 1)
    factor = np.asarray(np.linalg.qr(augmented.transpose(1, 2, 0), mode="r"))
    triangle = factor[:, :basis_size, :basis_size]
    projections = factor[:, :basis_size, basis_size:]

    distinct_counts = 1 + np.count_nonzero(np.diff(np.sort(scaled_x, axis=1), axis=1), axis=1)
    has_pivot = np.logical_and.accumulate(np.diagonal(triangle, axis1=1, axis2=2) != 0, axis=1)
    is_determined = has_pivot & (np.arange(basis_size) < distinct_counts[:, None])
    inverse = np.linalg.inv(np.where(is_determined[:, None, :], triangle, np.eye(basis_size)))
    coefficients = _accumulate_degrees(inverse, projections * is_determined[..., None])
    return NestedPolynomials(center, half_range, coefficients)


def make_legendre_basis(x: Array, degree: int) -> Array:
    """Return the basis with shape (points, degree + 1). `x` must be scaled to about [-1, 1]."""
    return np.ascontiguousarray(_fill_legendre_basis(x, np.empty((degree + 1, len(x)))).T)


def solve_nested_by_cholesky(basis: Array, y: Array) -> Array | None:
    """Return `NestedPolynomials.coefficients`, or None if `basis` is far from orthogonal.

    `basis` is (fits, rows, basis functions) and `y` is (fits, rows, outputs). It takes a fifth of
    the time of QR.
    """
    gram = basis.swapaxes(1, 2) @ basis
    norms = np.sqrt(np.diagonal(gram, axis1=1, axis2=2).clip(1e-300))
    correlations = gram / norms[:, None] / norms[..., None]
    if np.linalg.eigvalsh(correlations).min() < MIN_EIGENVALUE:
        return None
    inverse = np.linalg.inv(np.linalg.cholesky(gram))
    return _accumulate_degrees(inverse.swapaxes(1, 2), inverse @ (basis.swapaxes(1, 2) @ y))


def _fill_legendre_basis(x: Array, basis: Array) -> Array:
    """Fill `basis[k]` with the k-th Legendre polynomial at `x`, scaled to lead with (2x)^k.

    That scale gives the shortest recurrence. In place, it takes a third of `legvander`'s time.
    """
    basis[0] = 1
    basis[1:2] = 2 * x
    scaled_previous = np.empty_like(x)
    for k in range(1, len(basis) - 1):
        np.multiply(basis[k - 1], 4 * k**2 / (4 * k**2 - 1), out=scaled_previous)
        np.multiply(basis[k], basis[1], out=basis[k + 1])
        basis[k + 1] -= scaled_previous
    return basis


def _accumulate_degrees(inverse: Array, projections: Array) -> Array:
    return (inverse[..., None] * projections[:, None]).cumsum(axis=2)
