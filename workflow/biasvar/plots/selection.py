"""The selection of hyperparameters in a study of a table, plotted in the headline metric."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from biasvar.arrays import Array
from biasvar.decomposition.candidates import select_candidate
from biasvar.decomposition.measurement import ErrorEstimate
from biasvar.decomposition.results import Decomposition
from biasvar.plots.axes import set_parameter_axis
from biasvar.plots.canvas import record_data
from biasvar.plots.decomposition import SELECTION_MARKERS, format_skewed_values
from biasvar.plots.slices import get_sweep_slice
from biasvar.plots.style import BLACK, ORANGE
from biasvar.summary.grid_tables import (
    choose_model_metric,
    convert_errors,
    get_selecting_estimate,
    tabulate_estimate,
)
from biasvar.summary.metric import Metric

MARKERS: dict[str, dict[str, Any]] = {
    "tied": SELECTION_MARKERS["equivalent"] | {"label": "tied with the lowest"},
    "picked": SELECTION_MARKERS["chosen"] | {"label": "the rule's pick"},
}
# A pooled metric of several targets depends on their units, so their selection loss is plotted.
RELATIVE_LOSS = Metric(
    "relative_loss", "error relative to the baselines", False, (0, np.inf), "share"
)
# The y axis spans at least this fraction of its largest value, so that its tick labels differ.
MIN_RELATIVE_RANGE = 0.04
# It ends at this multiple of the lowest error, beyond which the curve would flatten.
MAX_ERROR_RATIO = 5


def plot_selection(ax: Axes, model: Decomposition, x: str, metric: Metric) -> None:
    """Plot the held-out `metric` against `x`, with the other parameters at their picked values."""
    estimate = get_selecting_estimate(model)
    metric = choose_model_metric(metric, model, estimate.scores)
    table = tabulate_estimate(model, estimate, metric)
    if estimate.criterion and not model.loss.is_classification:
        table["tied"] = False  # the lowest is picked
        if not metric.is_score:
            metric, table[RELATIVE_LOSS.name] = RELATIVE_LOSS, estimate.criterion.error
    table.insert(0, x, pd.Series(model.param_columns[x], dtype=object))
    param_indices = get_sweep_slice(model, x, select_candidate(model).param_index)
    rows = table.iloc[param_indices][[x, "n_train", metric.name, *MARKERS]]
    positions = set_parameter_axis(ax, x, format_skewed_values(rows, x)[x])
    y = metric.sign * rows[metric.name].to_numpy()
    order = positions.argsort(kind="stable")
    ax.plot(positions[order], y[order], "o-", color=BLACK, label="held-out estimate")
    for flag, style in MARKERS.items():
        if (mask := rows[flag].to_numpy()).any():
            points = positions[mask], y[mask]
            ax.plot(*points, linestyle="none", markeredgecolor=BLACK, zorder=4, **style)
    if not metric.is_score and estimate.criterion is None:
        _plot_band(ax, model, estimate)
    _set_metric_axis(ax, metric, y, y[rows["picked"].to_numpy()][0])
    record_data(ax, rows)


def _plot_band(ax: Axes, model: Decomposition, estimate: ErrorEstimate) -> None:
    """The band is meaningful only where the plotted metric is a function of the selection loss."""
    index = estimate.error.argmin()
    errors = [estimate.error[index], estimate.error[index] + estimate.error_se[index]]
    low, high = convert_errors(errors, model.loss)
    ax.axhspan(low, high, color=ORANGE, alpha=0.2, linewidth=0, label="lowest + 1 standard error")


def _set_metric_axis(ax: Axes, metric: Metric, y: Array, picked: float) -> None:
    ax.set_ylabel(metric.label)
    ax.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(
        FuncFormatter(lambda value, _: metric.format_value(metric.sign * value))
    )
    ax.grid(axis="y")
    y = y[np.isfinite(y)]
    if not len(y):
        return
    bottom, top = y.min(), y.max()
    if metric.is_error and picked > 0:
        top = min(top, MAX_ERROR_RATIO * picked)
    padding = 0.15 * (top - bottom) + MIN_RELATIVE_RANGE / 2 * max(abs(top), abs(bottom)) or 1
    ax.set_ylim(bottom - padding, top + padding)
    low, high = sorted(metric.sign * np.array(metric.bounds))
    ticks = [
        tick
        for tick in ax.get_yticks()
        if max(low, bottom - padding) <= tick <= min(high, top + padding)
    ]
    ax.set_yticks(ticks)
