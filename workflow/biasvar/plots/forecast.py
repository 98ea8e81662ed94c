"""A model's measured learning curve, continued by its forecast, with its rival beside it."""

from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from biasvar.arrays import Array
from biasvar.evaluation.forecast import DEFAULT_SIZE_MULTIPLES, MAX_SIZE_MULTIPLE
from biasvar.plots.canvas import Canvas, CaptionedFigure, add_legend, make_panels, record_data
from biasvar.plots.style import BLACK, GRAY, GREEN, ORANGE, PURPLE, use_style
from biasvar.summary.findings import Findings
from biasvar.summary.goal import GoalEstimate, format_required_rows
from biasvar.summary.metric import Metric
from biasvar.summary.metric_curve import VALUE_COLUMNS, MetricCurve
from biasvar.summary.numbers import BASELINE_TITLES

# In inches. The page stretches this figure, so that its text is legible on a phone.
WIDTH, HEIGHT = 6.0, 2.9
MAX_MULTIPLE = DEFAULT_SIZE_MULTIPLES[-1]
# The error on very few rows can be huge. The y axis ends at this multiple of the current error.
MAX_ERROR_RATIO = 3.0
MAX_TICK_LABEL_LENGTH = 12
POINTS_PER_DOUBLING = 8


def plot_forecast(curve: MetricCurve, goal: GoalEstimate | None = None) -> Canvas:
    """Return the figure of one model's forecast, with its 90% band."""
    with use_style():
        figure, (ax,) = make_panels(height=HEIGHT + 0.6, width=WIDTH + 1)
        _plot_measurements(ax, curve)
        _plot_forecast(ax, curve, _choose_max_multiple(goal))
        if goal:
            _plot_goal(ax, goal)
        add_legend(figure)
    return figure


def make_forecast_figure(findings: Findings) -> CaptionedFigure:
    """Plot the best model's curve, the goal, and the references that are in the curve's metric."""
    curve = _select_curve(findings)
    metric, name = curve.metric, curve.performance.name
    goal = findings.goal if findings.goal and findings.goal.curve.metric == metric else None
    max_multiple = _choose_max_multiple(goal)
    figure, (ax,) = make_panels(height=HEIGHT, width=WIDTH)
    _plot_measurements(ax, curve)
    subject = name if name in findings.models else "the challenger"
    takeaway = (
        f"The {metric.title} of {subject} as its training rows grow. "
        f"{'Lower' if metric.is_error else 'Higher'} is better."
    )
    title, setup = "The learning curve", "The dots were measured on held-out rows."
    if findings.can_gain:
        _plot_forecast(ax, curve, max_multiple)
        title = "What more rows would gain"
        setup += " The rest is a forecast for further rows of the same kind, with 90% intervals."
    if goal:
        _plot_goal(ax, goal)
        setup += " Where the band includes the goal, those rows may reach it."
    if metric == findings.metric:
        _plot_references(ax, findings, curve, max_multiple)
    add_legend(figure)
    return CaptionedFigure(figure, title, takeaway, setup)


def _choose_max_multiple(goal: GoalEstimate | None) -> int:
    """Extend the forecast by whole doublings, until it shows what becomes of an unmet goal."""
    if goal is None:
        return MAX_MULTIPLE
    rows_high = goal.required_rows.rows_high
    if rows_high is None:
        return MAX_SIZE_MULTIPLE
    return max(MAX_MULTIPLE, 2 ** ceil(np.log2(rows_high / goal.curve.rows)))


def _select_curve(findings: Findings) -> MetricCurve:
    """Prefer the goal's metric. Use the loss if a score has no forecast.

    Several targets get relative errors.
    """
    if findings.goal and findings.goal.curve.has_forecast:
        return findings.goal.curve
    curve, loss = findings.forecast_curve, findings.scale.loss
    if curve.has_forecast and not findings.has_pooled_metric:
        return curve
    performance, metric = curve.performance, Metric.from_loss(loss, findings.target_units)
    if findings.evaluation.targets and curve.error > 0:
        relative_curve = performance.curve.scale_errors(loss.from_display_metric(1) / curve.error)
        performance = replace(performance, curve=relative_curve)
        metric = replace(
            metric, name=f"relative_{metric.name}", title=f"relative {metric.title}", unit="share"
        )
    return MetricCurve(performance, metric, curve.can_gain)


def _plot_references(ax: Axes, findings: Findings, curve: MetricCurve, max_multiple: int) -> None:
    """Plot the best model's rival and the baseline."""
    evaluation, sign = findings.evaluation, curve.metric.sign
    rival = evaluation.model if findings.is_challenger_best else evaluation.challenger
    if findings.can_gain and rival and rival is not curve.performance:
        _plot_rival(ax, findings, rival.name, max_multiple * curve.rows)
    if evaluation.baseline is None or findings.baseline_value is None:
        return
    y, (bottom, top) = sign * findings.baseline_value, ax.get_ylim()
    # A distant baseline is omitted, because it would flatten the curve.
    is_near = bottom - (top - bottom) / 2 < y < top + (top - bottom) / 2
    if is_near or (np.isfinite(y) and not findings.beats_baseline):
        _plot_reference_line(ax, y, BASELINE_TITLES[evaluation.baseline.name])


def _get_displayed_values(table: pd.DataFrame, metric: Metric) -> Array:
    """Return the value and its lower and upper bound as rows, with a negated error positive."""
    values = metric.sign * table[VALUE_COLUMNS].to_numpy().T
    return np.vstack([values[0], np.sort(values[1:], axis=0)])


def _record_values(ax: Axes, sizes: Any, values: Array, metric: Metric, series: str) -> None:
    columns = [metric.name.removeprefix("neg_") + suffix for suffix in ("", "_low", "_high")]
    table = pd.DataFrame({"rows": np.asarray(sizes), **dict(zip(columns, values, strict=True))})
    record_data(ax, table, series=series)


def _plot_measurements(ax: Axes, curve: MetricCurve) -> None:
    """Set up the axes, and plot the measured points."""
    assert curve.forecast is not None
    metric, sizes = curve.metric, curve.forecast.curve.training_sizes
    values = _get_displayed_values(curve.predict_values(sizes.tolist()), metric)
    y = values[0]
    ax.plot(sizes, y, "o-", color=BLACK, label="measured")
    _record_values(ax, sizes, values, metric, "measured")
    ax.set(xscale="log", xlabel="training rows", ylabel=metric.label, xmargin=0.09)
    ax.set_xticks(sizes, [f"{size:,}" for size in sizes])
    ax.minorticks_off()
    ax.yaxis.set_major_locator(MaxNLocator(5))
    ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: _format_tick(value, metric)))
    ax.grid(axis="y")
    top = min(y.max(), MAX_ERROR_RATIO * y[-1]) if metric.is_error else y.max()
    _set_y_limits(ax, y.min(), top, metric)


def _plot_forecast(ax: Axes, curve: MetricCurve, max_multiple: int) -> None:
    assert curve.forecast is not None
    metric, measured_sizes = curve.metric, curve.forecast.curve.training_sizes
    doubling_count = round(np.log2(max_multiple))
    multiples = np.geomspace(1, max_multiple, POINTS_PER_DOUBLING * doubling_count + 1)
    sizes = np.unique((curve.rows * multiples).round().astype(int))
    values = _get_displayed_values(curve.predict_values(sizes.tolist()), metric)
    y, low, high = values
    # The dashed line starts at the last measurement.
    measured_y = np.asarray(ax.lines[0].get_ydata())
    line = [measured_sizes[-1], *sizes], [measured_y[-1], *y]
    ax.plot(*line, "--", color=PURPLE, label="forecast", zorder=1.5)
    ax.fill_between(sizes, low, high, color=PURPLE, alpha=0.2, linewidth=0)
    for multiple in (1, 2, MAX_MULTIPLE):
        index = int(np.abs(sizes - multiple * curve.rows).argmin())
        ax.plot(sizes[index], y[index], "o", color=PURPLE, markersize=6, zorder=4)
        text = metric.format_value(metric.sign * y[index])
        offset = (0, -14) if multiple == 2 else (0, 7)  # long labels would overlap in one line
        _annotate_point(ax, text, (sizes[index], y[index]), offset, "center")
    _record_values(ax, sizes, values, metric, "forecast")

    smaller_sizes = [curve.rows // divisor for divisor in (64, 16, 4)]
    ticks = {size: f"{size:,}" for size in smaller_sizes if size >= measured_sizes[0]}
    ticks[curve.rows] = f"{curve.rows:,}\ntoday"
    tick_step = 1 if max_multiple == MAX_MULTIPLE else 2  # in doublings
    tick_multiples = [
        2**doublings for doublings in range(doubling_count, tick_step - 1, -tick_step)
    ]
    ticks |= {multiple * curve.rows: f"{multiple}×" for multiple in tick_multiples[::-1]}
    ax.set_xticks(list(ticks), list(ticks.values()))
    top = min(measured_y.max(), MAX_ERROR_RATIO * y[0]) if metric.is_error else measured_y.max()
    _set_y_limits(ax, min(low.min(), measured_y.min()), max(high.max(), top), metric)


def _plot_goal(ax: Axes, goal: GoalEstimate) -> None:
    """Plot the goal, and on it the range of rows in which the band crosses it."""
    curve, required = goal.curve, goal.required_rows
    _plot_reference_line(ax, goal.stated_value, "the goal")
    if not curve.can_gain or required.rows_low is None or goal.status == "met":
        return
    assert curve.forecast is not None
    if required.rows_low < curve.rows:  # The band crosses among the measured sizes.
        sizes = np.geomspace(curve.forecast.curve.training_sizes[0], curve.rows, 25).round()
        table = curve.predict_values(sizes.astype(int).tolist())
        _, low, high = _get_displayed_values(table, curve.metric)
        ax.fill_between(sizes, low, high, color=GRAY, alpha=0.15, linewidth=0)
    limits = required.rows_low, required.rows_high or MAX_SIZE_MULTIPLE * curve.rows
    label = f"goal: {format_required_rows(required)}"
    ax.axvspan(*limits, color=GREEN, alpha=0.08, linewidth=0)
    ax.plot(limits, [goal.stated_value] * 2, color=GREEN, linewidth=2.5, label=label, zorder=3)
    if required.rows_high is None:
        ax.plot(limits[1], goal.stated_value, ">", color=GREEN, zorder=3)
    if required.rows is not None:
        ax.plot(required.rows, goal.stated_value, "D", color=GREEN, markersize=6, zorder=5)
    values = np.array([[goal.stated_value], [np.nan], [np.nan]])
    for name, size in vars(required).items():
        if size is not None:
            _record_values(ax, [size], values, curve.metric, f"goal {name}")


def _plot_rival(ax: Axes, findings: Findings, name: str, largest_size: int) -> None:
    """Plot the model `name` at its difference from the best, to the right of `largest_size`."""
    metric, comparison = findings.metric, findings.get_comparison(name)
    differences = [comparison[f"difference{suffix}"] for suffix in ("", "_low", "_high")]
    table = pd.DataFrame([np.add(findings.best.value, differences)], columns=VALUE_COLUMNS)
    values = _get_displayed_values(table, metric)
    if not np.isfinite(values).all():
        return
    y, low, high = values[:, 0]
    x, (bottom, top) = 3.6 * largest_size, ax.get_ylim()
    ax.axvline(x / 1.9, color=GRAY, linewidth=0.6)
    labels = [label.get_text() for label in ax.get_xticklabels()]
    tick_name = (
        name if len(name) <= MAX_TICK_LABEL_LENGTH else f"{name[: MAX_TICK_LABEL_LENGTH - 1]}…"
    )
    ax.set_xticks([*ax.get_xticks(), x], [*labels, f"{tick_name}\ntoday"])
    ax.set_xlim(right=x * 3.2)
    style: dict[str, Any] = {
        "color": ORANGE,
        "markersize": 7,
        "markeredgecolor": BLACK,
        "zorder": 5,
    }
    if not 2 * bottom - top < y < 2 * top - bottom:
        # It is far worse, so an arrow at the edge keeps the curve readable.
        marker = "^" if y > top else "v"
        y = np.clip(y, bottom + 0.06 * (top - bottom), top - 0.06 * (top - bottom))
        ax.plot(x, y, marker, **style)
    else:
        ax.errorbar(x, y, [[y - low], [high - y]], fmt="D", **style)
        _extend_y_limits(ax, y)
    text = metric.format_difference(comparison["difference"]).removesuffix(" points")
    _annotate_point(ax, text, (x, y), (7, -3), "left")
    _record_values(ax, [findings.best.rows], values, metric, name)


def _plot_reference_line(ax: Axes, y: float, label: str) -> None:
    _extend_y_limits(ax, y)
    ax.axhline(y, color=GRAY, linewidth=1, linestyle=":")
    transform = ax.get_yaxis_transform()
    box = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 0.5}
    ax.text(
        0.01, y, label, color=GRAY, fontsize="small", transform=transform, va="bottom", bbox=box
    )


def _set_y_limits(ax: Axes, bottom: float, top: float, metric: Metric) -> None:
    """Pad the limits, by enough that a nearly flat error does not look steep."""
    min_range = 0.3 * top if metric.is_error else 0.05 * abs(top)
    padding = 0.16 * max(top - bottom, min_range) or 1
    lower_bound = 0 if metric.is_error else metric.bounds[0]
    ax.set_ylim(max(lower_bound, bottom - padding), top + padding)


def _extend_y_limits(ax: Axes, y: float) -> None:
    """Include `y`. An axis of non-negative values stays non-negative."""
    bottom, top = ax.get_ylim()
    padding = 0.14 * (max(top, y) - min(bottom, y))
    lower_bound = 0 if min(bottom, y) >= 0 else -np.inf
    ax.set_ylim(max(lower_bound, min(bottom, y - padding)), max(top, y + padding / 2))


def _annotate_point(
    ax: Axes, text: str, point: tuple[float, float], offset: tuple[int, int], alignment: str
) -> None:
    ax.annotate(
        text,
        point,
        offset,
        textcoords="offset points",
        ha=alignment,
        weight="bold",
        size="small",
        bbox={"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.5},
    )


def _format_tick(value: float, metric: Metric) -> str:
    """Format `value` in the metric's unit, without trailing zeros."""
    target_units = metric.target_units if metric.unit == "target" else {}
    if metric.unit == "share" or target_units.get("percent"):
        return f"{100 * value:g}%"
    return f"{target_units.get('currency', '')}{value:,.8g}"
