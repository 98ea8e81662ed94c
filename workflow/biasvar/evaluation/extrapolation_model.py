"""The model that maps a measured learning curve to its `Extrapolation`.

A weighted sum of slopes estimates the next drop in the log error. A network with one hidden layer
scales that drop and sets its decay, and a log-linear model sets the intervals. The weights are
fitted by benchmarks/forecast/fit.py to curves whose continuation is known.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from biasvar.arrays import Array
from biasvar.evaluation import extrapolation_weights as weights
from biasvar.evaluation.curve_features import (
    detect_power_law,
    extract_curve_features,
    extract_drop_terms,
)
from biasvar.evaluation.extrapolation import Extrapolation, Parameter
from biasvar.evaluation.records import LearningCurve

MIN_DECAY_RATIO, MAX_DECAY_RATIO, MAX_FAR_DECAY_RATIO = 0.3, 1.3, 1.0
DROP_SMOOTHING = 0.02  # the scale of the softplus that keeps a drop positive
LOG_SCALE_RANGE = (-4, 3)
# The log error falls below the constant baseline's by at most this multiple of the curve's signal.
MAX_SIGNAL_GROWTH = 10
SIGNAL_STANDARD_ERRORS = 2


class Constraints(NamedTuple):
    """What holds whatever the weights are. The forecast is blended with a plain power law."""

    max_log_drop: Parameter
    max_certain_drop: Parameter
    power_law_weight: Parameter
    power_law_slope: Parameter


def add_extrapolation(curve: LearningCurve) -> LearningCurve:
    """Return `curve` with the continuation that its measurements predict."""
    if curve.is_exact or not np.isfinite(curve.error).all():
        return replace(curve, extrapolation=Extrapolation())
    features = extract_curve_features(curve) | {"intercept": 1.0}
    drop_sum = _compute_weighted_sum(weights.DROP, extract_drop_terms(curve))
    hidden_units = np.tanh(_compute_weighted_sum(weights.HIDDEN, features))
    shape_sums = _compute_weighted_sum(weights.SHAPE, features) + hidden_units @ weights.OUTPUT
    extrapolation = build_extrapolation([drop_sum, *shape_sums], compute_constraints(curve))
    interval_sums = _compute_weighted_sum(weights.INTERVALS, features)
    extrapolation = add_intervals(extrapolation, interval_sums)
    # A study's best model won a comparison, which the corpus's models did not. So its interval is
    # never narrower than that of a curve without a forecast.
    se_factors = tuple(np.maximum(extrapolation.se_factors, Extrapolation().se_factors))
    return replace(curve, extrapolation=replace(extrapolation, se_factors=se_factors))


def compute_constraints(curve: LearningCurve) -> Constraints:
    """Without a signal nothing beats a constant, and without noise a power law continues."""
    signal = max(curve.signal, (curve.surrogate or curve).signal)
    excess_over_baseline = 0.0
    if 0 < curve.baseline_error < np.inf:
        upper_bound = curve.error[-1] + SIGNAL_STANDARD_ERRORS * curve.error_se[-1]
        # A score's curve has the `signal` of the loss, so its own is computed here.
        signal = max(signal, 1 - upper_bound / curve.baseline_error)
        excess_over_baseline = np.log(max(curve.error[-1] / curve.baseline_error, 1))
    signal_drop = MAX_SIGNAL_GROWTH * signal
    return Constraints(signal_drop + excess_over_baseline, signal_drop, *detect_power_law(curve))


def build_extrapolation(
    sums: Sequence[Parameter] | Array, constraints: Constraints
) -> Extrapolation:
    """Return the central forecast for the drop's weighted sum and the network's three outputs."""
    drop_sum, log_scale, persistence, far_persistence = sums
    drop = DROP_SMOOTHING * np.logaddexp(0, drop_sum / DROP_SMOOTHING)
    drop *= np.exp(np.clip(log_scale, *LOG_SCALE_RANGE))
    decay_ratio = _compute_decay_ratio(persistence, MAX_DECAY_RATIO)
    far_decay_ratio = _compute_decay_ratio(far_persistence, MAX_FAR_DECAY_RATIO)
    weight = constraints.power_law_weight
    return Extrapolation(
        drop=drop + weight * (constraints.power_law_slope - drop),
        decay_ratio=decay_ratio + weight * (1 - decay_ratio),
        far_decay_ratio=far_decay_ratio + weight * (1 - far_decay_ratio),
        max_log_drop=constraints.max_log_drop,
        max_certain_drop=constraints.max_certain_drop,
    )


def add_intervals(extrapolation: Extrapolation, log_parameters: Array) -> Extrapolation:
    """Set the widths below and above, the two standard error factors and the error's scale."""
    parameters = np.exp(log_parameters.clip(max=LOG_SCALE_RANGE[1]))
    return replace(
        extrapolation,
        lower_width=tuple(parameters[0:3]),
        upper_width=tuple(parameters[3:6]),
        se_factors=tuple(parameters[6:8]),
        error_width_scale=parameters[8],
    )


def _compute_decay_ratio(persistence: Parameter, max_ratio: float) -> Parameter:
    return MIN_DECAY_RATIO + (max_ratio - MIN_DECAY_RATIO) * expit(persistence)


def _compute_weighted_sum(
    weights_by_name: Mapping[str, float | list[float]], values: Mapping[str, float]
) -> Array:
    return np.sum([values[name] * np.array(row) for name, row in weights_by_name.items()], axis=0)
