"""The Gaussian process members: one on the features as they are, and one with skew removed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from biasvar.arrays import Array
from biasvar.models.challenger.approximations import fit_block_process, fit_subset_of_regressors
from biasvar.models.challenger.gaussian_process import TuningStage, fit_exact_process, tune_kernel
from biasvar.models.challenger.training_data import TrainingData, Transform

# Fits the standardized target of a training set, and returns the posterior mean function.
type ProcessFitter = Callable[[TrainingData], Transform]

# Up to this many rows the kernel is tuned on all of them.
MAX_SINGLE_STAGE_ROWS = 300
SINGLE_STAGE = (TuningStage(MAX_SINGLE_STAGE_ROWS, 16),)
# Early iterations only find the parameters' magnitudes, for which few rows are enough.
EXACT_STAGES = (TuningStage(250, 8), TuningStage(600, 8))
BLOCK_STAGES = (TuningStage(300, 8), TuningStage(160, 8, 12), TuningStage(200, 8, 12))
MAX_EXACT_ROWS = 2500
INDUCING_POINT_COUNT = 500
MAX_BLOCK_ROWS = 640

REFERENCE_STAGES = (TuningStage(400, 10),)
REFERENCE_MAX_EXACT_ROWS = 1250


@dataclass(frozen=True, eq=False)
class SmoothPredictor:
    """Applies `transforms` to the features, then the process, then the target's scale.

    If `max_log_target` is set, the process predicts log(y). Its predictions are capped at that
    value, exponentiated, and multiplied by `mean_correction`.
    """

    transforms: list[Transform]
    process: Transform
    y_mean: Array
    y_scale: Array
    max_log_target: Array | None = None
    mean_correction: Array | float = 1.0

    def __call__(self, X: Array) -> Array:
        for transform in self.transforms:
            X = transform(X)
        values = (self.process(X) * self.y_scale + self.y_mean)[:, None]
        if self.max_log_target is None:
            return values
        return self.mean_correction * np.exp(np.minimum(values, self.max_log_target))


@dataclass(frozen=True, eq=False)
class ArcsinhTransform:
    """Compresses the long tails of the skewed `columns`, and standardizes them again."""

    columns: list[int]
    medians: Array
    input_scales: Array
    output_means: Array | float = 0.0
    output_scales: Array | float = 1.0

    @classmethod
    def from_features(cls, X: Array) -> Self:
        skewed_columns = np.flatnonzero(abs(_compute_skewness(X)) > 1).tolist()
        columns = [index for index in skewed_columns if len(np.unique(X[:, index])) > 2]
        medians = np.median(X[:, columns], axis=0)
        unscaled = cls(columns, medians, np.abs(X[:, columns] - medians).mean(axis=0) / 2)
        outputs = unscaled(X)[:, columns]
        return replace(
            unscaled, output_means=outputs.mean(axis=0), output_scales=outputs.std(axis=0)
        )

    def __call__(self, X: Array) -> Array:
        outputs = np.arcsinh((X[:, self.columns] - self.medians) / self.input_scales)
        X = X.copy()
        X[:, self.columns] = (outputs - self.output_means) / self.output_scales
        return X


def fit_growing_process(data: TrainingData) -> Transform:
    """Fit an exact process or, above `MAX_EXACT_ROWS`, one that is exact within blocks."""
    X, y, weights, order = data.X, data.standardized_y, data.weights, data.permute_rows()
    if len(data) <= MAX_EXACT_ROWS:
        stages = SINGLE_STAGE if len(data) <= MAX_SINGLE_STAGE_ROWS else EXACT_STAGES
        kernel = tune_kernel(X[order], y[order], weights[order], stages)
        return fit_exact_process(kernel, X, y, weights)
    kernel = tune_kernel(X[order], y[order], weights[order], BLOCK_STAGES)
    return fit_block_process(kernel, X, y, weights, X[order[:INDUCING_POINT_COUNT]], MAX_BLOCK_ROWS)


def fit_reference_process(data: TrainingData) -> Transform:
    """Fit the forecast's reference process. The forecast's weights depend on its predictions."""
    X, y, weights, order = data.X, data.standardized_y, data.weights, data.permute_rows()
    kernel = tune_kernel(X[order], y[order], weights[order], REFERENCE_STAGES)
    if len(data) <= REFERENCE_MAX_EXACT_ROWS:
        return fit_exact_process(kernel, X, y, weights)
    return fit_subset_of_regressors(kernel, X, y, weights, X[order[:INDUCING_POINT_COUNT]])


def fit_smooth(
    data: TrainingData,
    fit_process: ProcessFitter = fit_growing_process,
    extrapolate_trends: bool = True,
) -> SmoothPredictor:
    process = fit_process(data)
    clip = data.make_clipper(extrapolate_trends)
    return SmoothPredictor([clip], process, data.y_mean, data.y_scale)


def fit_smooth_unskewed(
    data: TrainingData, fit_process: ProcessFitter = fit_growing_process
) -> SmoothPredictor:
    """Fit on arcsinh-transformed features, and on log(y) if y is positive and that reduces skew."""
    arcsinh = ArcsinhTransform.from_features(data.X)
    data, y = replace(data, X=arcsinh(data.X)), data.y
    if y.min() <= 0 or (np.abs(_compute_skewness(np.log(y))) >= _compute_skewness(y)).any():
        predictor = fit_smooth(data, fit_process, extrapolate_trends=False)
    else:
        log_data = data.with_regression_target(np.log(y))
        predictor = fit_smooth(log_data, fit_process, extrapolate_trends=False)
        # The exponential of a mean logarithm underestimates the mean.
        predicted_mean = np.average(np.exp(predictor(data.X)), axis=0, weights=data.weights)
        predictor = replace(
            predictor,
            max_log_target=np.log(y.max(axis=0)),
            mean_correction=data.y_mean / predicted_mean,
        )
    return replace(predictor, transforms=[arcsinh, *predictor.transforms])


def _compute_skewness(values: Array) -> Array:
    scales = values.std(axis=0)
    standardized = (values - values.mean(axis=0)) / np.where(scales > 0, scales, 1)
    return (standardized**3).mean(axis=0)
