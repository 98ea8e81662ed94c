"""The extrapolation of a curve in an archive of format 2, which stored only the measurements.

These are the formulas and weights of biasvar 0.2.0, so that such a study keeps its numbers.
"""

import numpy as np

from biasvar.evaluation.curve_features import compute_log_slopes
from biasvar.evaluation.extrapolation import Extrapolation
from biasvar.evaluation.records import LearningCurve


def restore_extrapolation(curve: LearningCurve) -> Extrapolation:
    if curve.is_exact:
        return Extrapolation()
    error, sizes = max(float(curve.error[-1]), np.finfo(float).tiny), curve.training_sizes
    robust_errors = curve.capped_error, curve.root_error
    slopes = np.mean(
        [compute_log_slopes(sizes, errors).clip(-0.3, 0.8) for errors in robust_errors], axis=0
    )
    slope = slopes @ [0.5, 0.35, 0.15]
    relative_se = min(curve.error_se[-1] / error, 0.5)
    reference_gap = min(_compute_log_excess(error, curve.reference_error), 1.5)
    variance_fraction, step_se = 0.0, 0.2
    if len(sizes) > 1:
        variance_fraction = np.clip(curve.variance[-2], 0, error) / error
        step_se = min(curve.step_se[-1], 0.5)
    slope_discount = 0.813 * relative_se / (relative_se + 0.2) - 0.19 * reference_gap
    if curve.loss.output == "label":
        slope_discount += 0.242
    drop = 0.723 * slope - slope_discount * max(slope, 0)
    drop += 0.073 * variance_fraction * step_se / (step_se + 0.03)

    with np.errstate(all="ignore"):
        gaps = np.nan_to_num(1 - curve.train_error[-2:] / curve.error[-2:]).clip(-0.2, 1)
    gap_decrease = np.clip((gaps[0] - gaps[-1]) / (abs(gaps[0]) + 0.02), -1, 1)
    variance_slope = compute_log_slopes(sizes, curve.variance[:-1])[0].clip(-0.5, 1.5)
    persistence = 0.69 - 2.059 * gap_decrease - 1.376 * variance_slope + 0.973 * gaps[-1]
    persistence += 1.335 * (slopes[0] - slopes[-1]) + 0.652 * reference_gap
    decay_ratio = 0.3 + 1 / (1 + np.exp(-persistence))
    return Extrapolation(
        drop=max(drop, 0),
        decay_ratio=decay_ratio,
        far_decay_ratio=min(decay_ratio, 0.8),
        max_log_drop=_compute_log_excess(error, curve.baseline_error) + 10 * curve.signal,
        max_certain_drop=10 * curve.signal,
        lower_width=(1.222 * step_se + 0.122 * relative_se, 0.002, 0.33),
        upper_width=(
            1.862 * step_se + 0.147 * relative_se,
            0.192 * relative_se + 0.059 * reference_gap,
            0.36,
        ),
        widens_to_table_size=False,
    )


def _compute_log_excess(error: float, other_error: float) -> float:
    """Return log(error / other_error) if that is positive, and otherwise 0."""
    if error > other_error:
        return float(np.log(error / max(other_error, 1e-9 * error)))
    return 0.0
