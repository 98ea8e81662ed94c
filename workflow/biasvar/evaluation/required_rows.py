"""What a forecast's band says about a goal: the rows that it needs, and its probability.

A goal here is an error of the forecast. The band includes the uncertainty of the current error.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from biasvar.arrays import Array
from biasvar.evaluation.forecast import MAX_SIZE_MULTIPLE, Forecast

SIZES_PER_DOUBLING = 16
UPPER_BOUND_LOG_ODDS = np.log(0.95 / 0.05)
# Smaller errors count as this fraction of the band's upper edge, which keeps their logs finite.
MIN_RELATIVE_ERROR = 1e-4
MIN_SETTLING_PROBABILITY = 0.8


@dataclass(frozen=True)
class RequiredRows:
    """The training size at which a goal is reached. Each is None beyond 64 times the table's.

    Attributes
    ----------
    rows : int or None
        The size at which the central forecast reaches the goal.
    rows_low, rows_high : int or None
        The bounds of its 90% interval.
    """

    rows: int | None
    rows_low: int | None
    rows_high: int | None


def estimate_required_rows(forecast: Forecast, goal_error: float) -> RequiredRows:
    """Return the sizes at which the central forecast and the band's two edges reach the goal."""
    table = _predict_size_grid(forecast)
    low, high = (
        _find_first_size(table, table[column] <= goal_error, forecast.rows)
        for column in ("error_low", "error_high")
    )
    rows = forecast.rows_for(goal_error) if goal_error >= 0 else None
    if rows is None:
        return RequiredRows(None, low, high)
    # `rows` is exact, and the bounds are on a grid.
    return RequiredRows(rows, min(low or rows, rows), high and max(high, rows))


def compute_probabilities(table: pd.DataFrame, goal_errors: Array | float) -> Array:
    """Return the probability that the error is at most the goal, for each row of a forecast table.

    On each side of the forecast, the log error is logistic, with 5% beyond the band's edge.
    """
    floor = np.maximum(MIN_RELATIVE_ERROR * table["error_high"].to_numpy(), np.finfo(float).tiny)
    low, center, high, goal = (
        np.log(np.maximum(np.asarray(values), floor))
        for values in (table["error_low"], table["error"], table["error_high"], goal_errors)
    )
    widths = np.where(goal < center, center - low, high - center)
    distances = np.where(goal < center, -np.inf, np.inf)
    np.divide(goal - center, widths, out=distances, where=widths > 0)
    # The logistic function, without SciPy, which a stored study's answer does not import.
    return (1 + np.tanh(UPPER_BOUND_LOG_ODDS * distances / 2)) / 2


def estimate_settling_rows(forecast: Forecast, goal_error: float) -> int | None:
    """Return the size at which a new study would probably resolve an unclear goal.

    It does so if its interval meets the goal. If today's interval includes the goal, missing it
    also resolves it. Otherwise the new band must miss the goal up to 64 times today's rows.
    """
    table = _predict_size_grid(forecast).query("rows >= @forecast.rows")
    errors, multiples = table["error"].to_numpy(), table["rows"].to_numpy() / forecast.rows
    curve = forecast.curve
    if curve.is_exact:  # Only the rule of three, which is in proportion to 1 / rows, is open.
        return _find_first_size(table, table["error_high"] / multiples <= goal_error, forecast.rows)
    relative_se = curve.error_se[-1] / curve.error[-1] / np.sqrt(multiples)
    lowest, highest = forecast.compute_bounds(errors, errors * relative_se)
    if table["error_low"].iloc[0] > goal_error:
        doublings, log_drop = np.log2(multiples[-1] / multiples), np.log(errors / errors[-1])
        final_se = errors[-1] * relative_se
        lowest, _ = forecast.compute_bounds(errors[-1:], final_se, doublings, log_drop)
    met_probabilities = compute_probabilities(table, goal_error * errors / highest)
    missed_probabilities = 1 - compute_probabilities(table, goal_error * errors / lowest)
    is_settled = met_probabilities + missed_probabilities >= MIN_SETTLING_PROBABILITY
    return _find_first_size(table, is_settled, forecast.rows)


def _predict_size_grid(forecast: Forecast) -> pd.DataFrame:
    """Forecast from the smallest measured size to `MAX_SIZE_MULTIPLE` times the table's."""
    smallest_multiple = min(1, forecast.curve.training_sizes[0] / forecast.rows)
    doublings = np.arange(
        np.log2(smallest_multiple), np.log2(MAX_SIZE_MULTIPLE), 1 / SIZES_PER_DOUBLING
    )
    multiples = np.append(2**doublings, [1, MAX_SIZE_MULTIPLE])
    return forecast.predict_errors(np.unique((forecast.rows * multiples).round().astype(int)))


def _find_first_size(
    table: pd.DataFrame, is_sufficient: Array | pd.Series, row_count: int
) -> int | None:
    """A measured curve need not be monotonic, so no size up to `row_count` may fail after it."""
    sizes, is_sufficient = table["rows"].to_numpy(), np.asarray(is_sufficient)
    last_failure = sizes[~is_sufficient & (sizes <= row_count)].max(initial=0)
    sufficient_sizes = sizes[is_sufficient & (sizes > last_failure)]
    return int(sufficient_sizes[0]) if len(sufficient_sizes) else None
