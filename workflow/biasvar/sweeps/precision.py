"""Tests of whether an estimator's own rounding error affects its predictions.

A solver's arithmetic differs from the estimator's, and is often more accurate. But a study measures
the user's estimator, rounding included, so where rounding matters the solver falls back to
refitting.
"""

from math import ceil

import numpy as np
import pandas as pd

from biasvar.arrays import Array
from biasvar.datasets.batch import Batch, IndexedDataset

FLOAT64_EPSILON = float(np.finfo(float).eps)
SCALE_SAMPLE_SIZE = 128
SCORE_TIE_TOLERANCE = 1e-11


def get_epsilon(dataset: IndexedDataset) -> float:
    """Return the machine epsilon of scikit-learn's arithmetic on the dataset's dense features."""
    X = dataset.X
    dtype = np.result_type(*set(X.dtypes)) if isinstance(X, pd.DataFrame) else X.dtype
    if dtype.kind != "f":
        return FLOAT64_EPSILON
    return max(FLOAT64_EPSILON, float(np.finfo(dtype).eps))


def is_single_precision(dataset: IndexedDataset) -> bool:
    return get_epsilon(dataset) > FLOAT64_EPSILON


def get_relative_tolerance(dataset: IndexedDataset) -> float:
    """Return the bound on a solver's relative error. The actual error is usually far smaller."""
    return 1e-4 if is_single_precision(dataset) else 1e-6


def get_min_reciprocal_condition(dataset: IndexedDataset) -> float:
    """Return the least reciprocal condition number at which a solution is within tolerance."""
    return get_epsilon(dataset) / get_relative_tolerance(dataset)


def sample_training_rows(batch: Batch, max_count: int = SCALE_SAMPLE_SIZE) -> Array:
    """Return evenly spaced rows of the first training set, enough to show the features' scales."""
    return batch.train[0, :: ceil(batch.train.shape[1] / max_count)]


def is_well_scaled(batch: Batch) -> bool:
    """Return whether sums resolve each column's variation, and its squares stay in range."""
    dataset, rows = batch.dataset, sample_training_rows(batch)
    assert dataset.dense_X is not None
    matrices = [dataset.dense_X]
    if is_single_precision(dataset) and dataset.classes is None:
        matrices.append(dataset.y)  # scikit-learn casts the targets to the features' precision
    return all(_are_columns_well_scaled(matrix[rows], dataset) for matrix in matrices)


def are_systems_solvable(grams: Array, penalties: Array, dataset: IndexedDataset) -> Array:
    """Return whether Cholesky solves each gram + penalty * I accurately, as (fits, penalties).

    Its accuracy does not depend on the columns' scales, so each matrix is scaled to unit diagonal.
    """
    min_penalties, pending = np.full(len(grams), np.inf), np.arange(len(grams))
    candidates = np.unique(penalties)
    while len(pending) and len(candidates):
        penalty = candidates[0]
        systems = grams[pending] + penalty * np.eye(grams.shape[1])
        norms = np.sqrt(np.diagonal(systems, axis1=1, axis2=2).clip(1e-300))
        min_eigenvalues = np.linalg.eigvalsh(systems / norms[:, None] / norms[..., None])[:, 0]
        is_solvable = min_eigenvalues >= get_min_reciprocal_condition(dataset)
        min_penalties[pending[is_solvable]] = penalty
        pending, candidates = pending[~is_solvable], candidates[candidates > 3 * penalty]
    return penalties >= min_penalties[:, None]


def are_labels_unambiguous(scores: Array) -> Array:
    """Return whether rounding decides no row's label, as (fits, grid size).

    `scores` has shape (fits, rows, grid size, width); with a width of 1 it holds margins.
    """
    if scores.shape[3] == 1:
        return np.abs(scores[..., 0]).min(axis=1) > SCORE_TIE_TOLERANCE
    is_near_maximum = scores > scores.max(axis=3, keepdims=True) - SCORE_TIE_TOLERANCE
    return is_near_maximum.sum(axis=1).sum(axis=2) == scores.shape[1]


def _are_columns_well_scaled(matrix: Array, dataset: IndexedDataset) -> bool:
    low, high = matrix.min(axis=0), matrix.max(axis=0)
    ranges, magnitudes = high - low, np.maximum(high, -low)
    max_magnitude = 1e12 if is_single_precision(dataset) else 1e100
    min_ranges = get_min_reciprocal_condition(dataset) * magnitudes
    is_resolved = (ranges >= min_ranges) & (ranges > 1 / max_magnitude)
    # Centering leaves a constant column with an error in proportion to its magnitude.
    is_benign_constant = (ranges == 0) & (min_ranges <= (ranges.max() or magnitudes))
    return bool(((is_resolved | is_benign_constant) & (magnitudes < max_magnitude)).all())
