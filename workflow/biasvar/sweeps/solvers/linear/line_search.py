"""Batched line searches, each of which takes the steps of SciPy's L-BFGS-B.

The method is from Moré and Thuente, "Line Search Algorithms with Guaranteed Sufficient Decrease".
A point is an array of shape (3, searches) whose rows are indexed by STEP, VALUE and SLOPE.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from biasvar.arrays import Array

STEP, VALUE, SLOPE = range(3)

SUFFICIENT_DECREASE = 1e-3
CURVATURE_TOLERANCE = 0.9
MIN_EXTRAPOLATION, MAX_EXTRAPOLATION = 1.1, 4.0
REQUIRED_SHRINKAGE = 0.66
MIN_RELATIVE_WIDTH = 0.1


def is_step_acceptable(start: Array, trial: Array) -> Array:
    """Return whether each `trial` meets the strong Wolfe conditions."""
    is_flat = np.abs(trial[SLOPE]) <= -CURVATURE_TOLERANCE * start[SLOPE]
    return _has_sufficient_decrease(start, trial) & is_flat


def _has_sufficient_decrease(start: Array, trial: Array) -> Array:
    return trial[VALUE] <= start[VALUE] + trial[STEP] * SUFFICIENT_DECREASE * start[SLOPE]


@dataclass(frozen=True, eq=False)
class LineSearchState:
    """`best` and `other` are the endpoints of an interval, with a minimum once `is_bracketed`."""

    start: Array
    best: Array
    other: Array
    is_bracketed: Array
    is_first_stage: Array  # minimizes the excess of the value over the sufficient decrease
    widths: Array  # of the last two intervals

    @classmethod
    def from_start(cls, start: Array) -> Self:
        count = start.shape[1]
        is_bracketed, is_first_stage = np.zeros(count, dtype=bool), np.ones(count, dtype=bool)
        return cls(start, start, start, is_bracketed, is_first_stage, np.full((2, count), np.inf))

    def __getitem__(self, mask: Array) -> LineSearchState:
        return LineSearchState(*(array[..., mask] for array in vars(self).values()))

    def advance(self, trial: Array) -> tuple[LineSearchState, Array]:
        """Return the state after a rejected `trial`, and the next step: NaN if none is possible."""
        has_decreased = _has_sufficient_decrease(self.start, trial)
        is_first_stage = self.is_first_stage & ~(has_decreased & (trial[SLOPE] >= 0))
        is_modified = is_first_stage & ~has_decreased & (trial[VALUE] <= self.best[VALUE])
        slope_offset = SUFFICIENT_DECREASE * self.start[SLOPE] * is_modified
        modified_best, modified_other, modified_trial = (
            np.stack([step, value - step * slope_offset, slope - slope_offset])
            for step, value, slope in (self.best, self.other, trial)
        )
        is_higher = modified_trial[VALUE] > modified_best[VALUE]
        has_sign_change = modified_trial[SLOPE] * modified_best[SLOPE] < 0
        step = _select_step(modified_best, modified_other, modified_trial, self.is_bracketed)
        best = np.where(is_higher, self.best, trial)
        other = np.where(is_higher, trial, np.where(has_sign_change, self.best, self.other))
        is_bracketed = self.is_bracketed | is_higher | has_sign_change

        low, high = np.minimum(best[STEP], other[STEP]), np.maximum(best[STEP], other[STEP])
        should_bisect = is_bracketed & (high - low >= REQUIRED_SHRINKAGE * self.widths[0])
        step = np.where(should_bisect, (low + high) / 2, step)
        is_too_narrow = high - low <= MIN_RELATIVE_WIDTH * high
        has_failed = is_bracketed & ((step <= low) | (step >= high) | is_too_narrow)
        widths = np.where(is_bracketed, np.stack([self.widths[1], high - low]), self.widths)
        state = LineSearchState(self.start, best, other, is_bracketed, is_first_stage, widths)
        return state, np.where(has_failed, np.nan, step)


def _select_step(best: Array, other: Array, trial: Array, is_bracketed: Array) -> Array:
    """Return the next step by the paper's four cases."""
    best_step, best_value, best_slope = best
    trial_step, trial_value, trial_slope = trial
    span = trial_step - best_step
    cubic, has_minimum = _find_cubic_minimum(trial, best)
    quadratic = best_step + best_slope / ((best_value - trial_value) / span + best_slope) / 2 * span
    secant = trial_step - trial_slope / (trial_slope - best_slope) * span
    secant_distance = np.abs(secant - trial_step)

    # Case 1: the value is higher.
    is_cubic_nearer = np.abs(cubic - best_step) < np.abs(quadratic - best_step)
    step_if_higher = np.where(is_cubic_nearer, cubic, (cubic + quadratic) / 2)

    # Case 2: the slope changes sign.
    step_if_sign_change = np.where(np.abs(cubic - trial_step) > secant_distance, cubic, secant)

    # Case 3: the slope has the same sign and a smaller magnitude.
    max_step = np.where(is_bracketed, other[STEP], trial_step + MAX_EXTRAPOLATION * span)
    forward = np.where(has_minimum & ((cubic - trial_step) * span > 0), cubic, max_step)
    nearer = np.where(np.abs(forward - trial_step) < secant_distance, forward, secant)
    farther = np.where(np.abs(forward - trial_step) > secant_distance, forward, secant)
    bound = trial_step + REQUIRED_SHRINKAGE * (other[STEP] - trial_step)
    bounded = np.where(span > 0, np.minimum(nearer, bound), np.maximum(nearer, bound))
    min_step = np.where(best_step > 0, trial_step + MIN_EXTRAPOLATION * span, 0)
    step_if_flatter = np.where(is_bracketed, bounded, farther.clip(min_step, max_step))

    # Case 4: the slope has the same sign and no smaller magnitude.
    step_if_steeper = np.where(is_bracketed, _find_cubic_minimum(trial, other)[0], max_step)

    cases = [
        trial_value > best_value,
        trial_slope * best_slope < 0,
        np.abs(trial_slope) < np.abs(best_slope),
    ]
    return np.select(cases, [step_if_higher, step_if_sign_change, step_if_flatter], step_if_steeper)


def _find_cubic_minimum(first: Array, second: Array) -> tuple[Array, Array]:
    """Return the minimizer of the cubic that interpolates two points, and whether it exists."""
    span = second[STEP] - first[STEP]
    theta = 3 * (first[VALUE] - second[VALUE]) / span + first[SLOPE] + second[SLOPE]
    gamma = np.sign(span) * np.sqrt(np.maximum(theta**2 - first[SLOPE] * second[SLOPE], 0))
    fraction = (gamma - first[SLOPE] + theta) / (2 * gamma - first[SLOPE] + second[SLOPE])
    return first[STEP] + fraction * span, gamma != 0
