"""Batched L-BFGS, in which each problem takes the steps of SciPy's L-BFGS-B.

scikit-learn's solver stops before the optimum, and far before it under a weak penalty. The user's
model is the point where it stops, so a better optimizer or a warm start would give another model.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from biasvar.arrays import Array
from biasvar.sweeps.precision import FLOAT64_EPSILON
from biasvar.sweeps.solvers.linear.line_search import LineSearchState, is_step_acceptable

HISTORY_SIZE = 10
MAX_LINE_SEARCH_STEPS = 20
MIN_RELATIVE_DECREASE = 64 * FLOAT64_EPSILON  # SciPy's `ftol`
# A problem whose value has stopped decreasing counts as converged below this relative gradient.
MAX_STALLED_GRADIENT = 1e-6

# (ascending problem indices, one point for each) -> (values, gradients)
ObjectiveFunction = Callable[[Array, Array], tuple[Array, Array]]


class _CorrectionPair(NamedTuple):
    x_change: Array
    gradient_change: Array
    curvature: Array  # the inner product of the two


def minimize(
    objective: ObjectiveFunction, x0: Array, tol: float, max_iter: int
) -> tuple[Array, Array]:
    """Return the solutions, of shape (problems, size), and whether each converged."""
    solutions, converged = x0.copy(), np.zeros(len(x0), dtype=bool)
    problems, x = np.arange(len(x0)), x0
    history: list[_CorrectionPair] = []
    with np.errstate(all="ignore"):
        value, gradient = objective(problems, x)
        decrease = np.full(len(x), np.inf)
        for _ in range(max_iter):
            max_gradient, scale = np.abs(gradient).max(axis=1), np.maximum(np.abs(value), 1)
            is_stalled = decrease <= MIN_RELATIVE_DECREASE * scale
            is_flat = max_gradient <= MAX_STALLED_GRADIENT * scale
            is_done = (max_gradient <= tol) | (is_stalled & is_flat)
            solutions[problems[is_done]] = x[is_done]
            converged[problems[is_done]] = True
            active = np.flatnonzero(~is_done & ~is_stalled & np.isfinite(value + max_gradient))
            if not len(active):
                break
            if len(active) < len(problems):
                problems, x = problems[active], x[active]
                value, gradient = value[active], gradient[active]
                history = [
                    _CorrectionPair(*(array.take(active, axis=0) for array in pair))
                    for pair in history
                ]
            direction = _compute_direction(gradient, history)
            step_size, new_value, new_gradient = _search_line(
                objective, problems, x, direction, value, np.vecdot(gradient, direction)
            )
            x_change, gradient_change = step_size[:, None] * direction, new_gradient - gradient
            pair = _CorrectionPair(x_change, gradient_change, np.vecdot(x_change, gradient_change))
            history = [*history[1 - HISTORY_SIZE :], pair]
            x, decrease = x + x_change, value - new_value
            value, gradient = new_value, new_gradient
    return solutions, converged


def _compute_direction(gradient: Array, history: list[_CorrectionPair]) -> Array:
    """Apply the two-loop recursion. The first direction has unit length."""
    if not history:
        return -gradient / np.linalg.norm(gradient, axis=1, keepdims=True)
    direction, alphas, latest = -gradient, [], history[-1]
    for x_change, gradient_change, curvature in reversed(history):
        alphas.append(np.vecdot(x_change, direction) / curvature)
        direction -= alphas[-1][:, None] * gradient_change
    scale = latest.curvature / np.vecdot(latest.gradient_change, latest.gradient_change)
    direction *= scale[:, None]
    for x_change, gradient_change, curvature in history:
        beta = np.vecdot(gradient_change, direction) / curvature
        direction += (alphas.pop() - beta)[:, None] * x_change
    return direction


def _search_line(
    objective: ObjectiveFunction,
    problems: Array,
    x: Array,
    direction: Array,
    value: Array,
    slope: Array,
) -> tuple[Array, Array, Array]:
    """Return step sizes, and the values and gradients there; a failed search has NaN gradients."""
    state = LineSearchState.from_start(np.stack([np.zeros(len(x)), value, slope]))
    step_sizes, pending = np.ones(len(x)), np.arange(len(x))
    values, gradients = objective(problems, x + direction)
    for _ in range(MAX_LINE_SEARCH_STEPS):
        slopes = np.vecdot(gradients[pending], direction[pending])
        trial = np.stack([step_sizes[pending], values[pending], slopes])
        is_rejected = ~is_step_acceptable(state.start, trial)
        if not is_rejected.any():
            return step_sizes, values, gradients
        pending = pending[is_rejected]
        state, step_sizes[pending] = state[is_rejected].advance(trial[:, is_rejected])
        is_finite = np.isfinite(step_sizes[pending] + values[pending])
        gradients[pending[~is_finite]] = np.nan
        pending, state = pending[is_finite], state[is_finite]
        if len(pending):
            points = x[pending] + step_sizes[pending, None] * direction[pending]
            values[pending], gradients[pending] = objective(problems[pending], points)
    gradients[pending] = np.nan
    return step_sizes, values, gradients
