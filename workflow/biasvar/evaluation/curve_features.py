"""The predictors of a learning curve's continuation. None depends on the unit of the error.

Most describe the curve's surrogate, which is less noisy. Each is bounded, so that a curve unlike
any in the corpus gets the forecast of the nearest kind that is in it.
"""

import numpy as np

from biasvar.arrays import Array
from biasvar.evaluation.records import MAX_HALVINGS, CurveContext, LearningCurve

SLOPE_RANGE = (-0.7, 1.5)
ROW_RANGE = (30, 20_000)
MAX_CLASS_COUNT = 26
STRAIGHTNESS_SCALE = 4  # a slope of this many times its scatter has a straightness of 1/2
POWER_LAW_VARIANCE_FRACTIONS = (0.5, 0.9)  # between them, a power law's weight rises from 0
# Typical values, for a curve with one point and for a table without neighbor errors.
DEFAULT_VARIANCE_FRACTION = 0.2
DEFAULT_STEP_SE = 0.2
DEFAULT_NEIGHBOR_GAP, DEFAULT_NEIGHBOR_SLOPE = -0.2, 0.2


def compute_log_slopes(sizes: Array, values: Array) -> Array:
    """Return the drop in log(`values`) per doubling, from the largest training size down."""
    if len(values) < 2 or not 0 < values.max() < np.inf:
        return np.zeros(MAX_HALVINGS)
    log_values = np.log(values.clip(1e-9 * values.max()))
    slopes = (-np.diff(log_values) / np.diff(np.log2(sizes[: len(values)])))[::-1]
    return np.pad(slopes, (0, MAX_HALVINGS - len(slopes)), "edge")


def extract_drop_terms(curve: LearningCurve) -> dict[str, float]:
    """Return the terms whose weighted sum estimates the next drop in the log error.

    A slope's number counts the doublings back from the largest size.
    """
    surrogate, sizes = curve.surrogate or curve, curve.training_sizes
    bias = (surrogate.error - surrogate.variance)[:-1].clip(0.02 * surrogate.error[-1])
    errors_and_slope_counts = {
        "own": (curve.error, 2),
        "capped": (surrogate.capped_error, 3),
        "root": (surrogate.root_error, 3),
        "bias": (bias, 1),
        "midpoint": (surrogate.error + surrogate.train_error, 1),
    }
    terms: dict[str, float] = {}
    for name, (errors, slope_count) in errors_and_slope_counts.items():
        slopes = compute_log_slopes(sizes, errors).clip(*SLOPE_RANGE)
        terms |= {f"{name}_slope_{index + 1}": slopes[index] for index in range(slope_count)}
    variance_fraction, (variance_slope, *_) = _describe_variance(surrogate)
    gaps = 1 - _compute_train_ratios(surrogate)
    train_errors = np.nan_to_num(surrogate.train_error[-2:])  # a log loss can be infinite
    slope, straightness = _describe_power_law(surrogate)
    floorless_slope = slope * (1 - _bound_noise_fraction(surrogate))
    return terms | {
        "straight_slope": slope * straightness,
        "floorless_slope": floorless_slope,
        "straight_floorless_slope": floorless_slope * straightness,
        "variance_fraction": variance_fraction,
        "variance_drop": variance_fraction * np.clip(variance_slope, 0, 1.2),
        "train_gap_drop": max(gaps[-1], 0) * np.clip(_compute_log_drop(gaps), 0, 0.7),
        "train_error_rise": _divide(train_errors[-1] - train_errors[0], surrogate.error[-1], 0, 1),
        "reference_gap": np.clip(_compute_reference_gap(surrogate), 0, 2),
        "intercept": 1.0,
    }


def extract_curve_features(curve: LearningCurve) -> dict[str, float]:
    """Return the features that scale the next drop, and that set its decay and the intervals."""
    surrogate = curve.surrogate or curve
    assert curve.context is not None
    return (
        _describe_shape(surrogate)
        | _describe_fit(surrogate)
        | _describe_level(curve, surrogate)
        | _describe_uncertainty(curve, surrogate)
        | _describe_context(curve, surrogate, curve.context)
    )


def detect_power_law(curve: LearningCurve) -> tuple[float, float]:
    """Return how clearly the error is a power law without a floor, from 0 to 1, and its slope.

    That is so if the curve is straight and nearly all variance, as for a tree without noise.
    """
    surrogate = curve.surrogate or curve
    _, straightness = _describe_power_law(surrogate)
    variance_fraction, _ = _describe_variance(surrogate)
    weight = straightness * np.interp(variance_fraction, POWER_LAW_VARIANCE_FRACTIONS, [0, 1])
    slopes = compute_log_slopes(curve.training_sizes, curve.capped_error)
    return float(weight), float(np.clip(slopes[:2].mean(), 0, SLOPE_RANGE[1]))


def _describe_shape(surrogate: LearningCurve) -> dict[str, float]:
    last, middle, first = _compute_robust_slopes(surrogate)
    slope, straightness = _describe_power_law(surrogate)
    noise_fraction = _bound_noise_fraction(surrogate)
    return {
        "log_slope": np.log(slope + 0.03),
        "straightness": straightness,
        "noise_fraction": noise_fraction,
        "straight_floorless": straightness * (1 - noise_fraction),
        "last_curvature": (last - middle) / (abs(last) + abs(middle) + 0.05),
        "curvature": (last - first) / (abs(last) + abs(first) + 0.05),
    }


def _describe_fit(surrogate: LearningCurve) -> dict[str, float]:
    """Describe the variance and the training error."""
    variance_fraction, variance_slopes = _describe_variance(surrogate)
    train_ratios = _compute_train_ratios(surrogate)
    return {
        "log_variance_fraction": np.log(variance_fraction + 0.003),
        "variance_slope_1": variance_slopes[0],
        "variance_slope_2": variance_slopes[1],
        "train_ratio": train_ratios[-1],
        "log_train_ratio": np.log(train_ratios[-1] + 0.02),
        "log_train_gap": np.log(max(1 - train_ratios[-1], 0) + 0.01),
        "train_ratio_rise": train_ratios[-1] - train_ratios[0],
        "train_ratio_slope": -_compute_log_drop(train_ratios),
        "train_gap_slope": _compute_log_drop(1 - train_ratios),
    }


def _describe_level(curve: LearningCurve, surrogate: LearningCurve) -> dict[str, float]:
    """Compare the error with those of the constant baseline and of the reference model."""
    own_ratio, ratio = (_compute_baseline_ratio(values) for values in (curve, surrogate))
    own_depth, depth = max(-np.log(own_ratio), 0), max(-np.log(ratio), 0)
    reference_gap = _compute_reference_gap(surrogate)
    return {
        "baseline_ratio": ratio,
        "own_baseline_ratio": own_ratio,
        "log_depth": np.log1p(depth),
        # It is about 1/2 for the MAE, which moves half as much as the squared error.
        "log_elasticity": np.log((own_depth + 0.15) / (depth + 0.15)),
        "root_signal": np.sqrt(surrogate.signal),
        "own_root_signal": np.sqrt(curve.signal),
        "reference_gap": reference_gap,
        "log_reference_gap": np.log1p(2 * max(reference_gap, 0)),
    }


def _describe_uncertainty(curve: LearningCurve, surrogate: LearningCurve) -> dict[str, float]:
    error = surrogate.error[-1]
    features = {
        "log_root_ratio": np.log(_divide(surrogate.root_error[-1], error, 0.02, 1)),
        "capped_ratio": _divide(surrogate.capped_error[-1], error, 0, 1),
    }
    for prefix, values in (("", surrogate), ("own_", curve)):
        step_se = values.step_se[-1] if len(values.step_se) else DEFAULT_STEP_SE
        relative_se = _divide(values.error_se[-1], values.error[-1], 0, 1)
        features[f"{prefix}log_relative_se"] = np.log(relative_se + 0.005)
        features[f"{prefix}log_step_se"] = np.log(np.fmin(step_se, 1) + 0.003)
    return features


def _describe_context(
    curve: LearningCurve, surrogate: LearningCurve, context: CurveContext
) -> dict[str, float]:
    neighbor_gap, neighbor_slope = DEFAULT_NEIGHBOR_GAP, DEFAULT_NEIGHBOR_SLOPE
    if context.neighbor_errors is not None:
        nearest, farther = np.add(context.neighbor_errors, 0.002)
        neighbor_gap = np.clip(np.log(nearest / _compute_baseline_ratio(surrogate)), -2, 3)
        neighbor_slope = np.clip(np.log(farther / nearest), -0.3, 2)
    is_classification = context.class_count > 0
    row_count = np.clip(curve.table_row_count, *ROW_RANGE)
    return {
        "neighbor_gap": neighbor_gap,
        "neighbor_slope": neighbor_slope,
        "log_rows": np.log(row_count),
        "log_cluster_fraction": np.log(min(curve.cluster_count / row_count, 1)),
        "log_class_count": np.log(np.clip(context.class_count, 2, MAX_CLASS_COUNT)),
        "log_class_impurity": np.log(np.clip(surrogate.baseline_error, 0.01, 1))
        * is_classification,
        "is_classification": is_classification,
        "is_error_rate": curve.loss.output == "label",
        "lacks_probabilities": surrogate.loss.output == "label",
        "is_tuned": bool(curve.best_params[-1]),
        "is_challenger": context.is_challenger,
        "is_time_ordered": context.is_time_ordered,
    }


def _compute_robust_slopes(curve: LearningCurve) -> Array:
    robust_errors = curve.capped_error, curve.root_error
    slopes = [compute_log_slopes(curve.training_sizes, errors) for errors in robust_errors]
    return np.clip(slopes, *SLOPE_RANGE).mean(axis=0)


def _describe_power_law(curve: LearningCurve) -> tuple[float, float]:
    """Return the recent slope, and from 0 to 1 how clearly all steps have that same slope."""
    slopes = _compute_robust_slopes(curve)
    slope = max(0.6 * slopes[0] + 0.4 * slopes[1], 0)
    if len(curve.step_se) < MAX_HALVINGS:
        return slope, 0.0
    scatter = np.hypot(slopes.std(), np.fmin(curve.step_se[-1], 1))
    return slope, slope**2 / (slope**2 + (STRAIGHTNESS_SCALE * scatter) ** 2 + 1e-4)


def _bound_noise_fraction(curve: LearningCurve) -> float:
    """Return an upper bound on the noise's fraction of the error, at which the curve levels off."""
    variance_fraction, _ = _describe_variance(curve)
    return float(np.clip(min(1 - variance_fraction, np.exp(-_compute_reference_gap(curve))), 0, 1))


def _describe_variance(curve: LearningCurve) -> tuple[float, Array]:
    """Return the variance's fraction of the error at the last size that has one, and its slopes."""
    slopes = compute_log_slopes(curve.training_sizes, curve.variance[:-1]).clip(-0.5, 2)
    if len(curve.training_sizes) < 2:
        return DEFAULT_VARIANCE_FRACTION, slopes
    return _divide(curve.variance[-2], curve.error[-2], 0, 1.2), slopes


def _compute_train_ratios(curve: LearningCurve) -> Array:
    """Return the training error over the held-out error, at the last two sizes."""
    pairs = zip(curve.train_error[-2:], curve.error[-2:], strict=True)
    return np.array([_divide(train_error, error, 0, 1.2) for train_error, error in pairs])


def _compute_log_drop(fractions: Array) -> float:
    return float(np.log((max(fractions[0], 0) + 0.02) / (max(fractions[-1], 0) + 0.02)))


def _compute_baseline_ratio(curve: LearningCurve) -> float:
    return _divide(curve.error[-1], curve.baseline_error, 0.0025, 1.2)


def _compute_reference_gap(curve: LearningCurve) -> float:
    return float(np.log(_divide(curve.error[-1], curve.reference_error, 0.22, 20)))


def _divide(numerator: float, denominator: float, low: float, high: float) -> float:
    """Return the ratio within `low` and `high`. An undefined ratio counts as 1."""
    with np.errstate(all="ignore"):
        return float(np.clip(np.nan_to_num(np.divide(numerator, denominator), nan=1), low, high))
