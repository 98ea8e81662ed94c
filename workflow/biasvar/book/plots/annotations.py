"""Text and arrows on top of a plot."""

from collections.abc import Collection, Iterable

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes

from biasvar.plots.style import BLACK, GRAY


def mark_sides(ax: Axes, x: float, x_values: Collection[float]) -> None:
    """Draw a vertical line at the optimum `x`, and label each side that has any of `x_values`."""
    ax.axvline(x, color=GRAY, linewidth=1, zorder=1)
    has_left, has_right = min(x_values) < x, max(x_values) > x
    if ax.xaxis_inverted():
        has_left, has_right = has_right, has_left
    labels = []
    if has_left:
        labels.append(("← underfits", "right", -6))
    if has_right:
        labels.append(("overfits →", "left", 6))
    for text, alignment, offset in labels:
        ax.annotate(
            text,
            (x, 1),
            (offset, -3),
            xycoords=("data", "axes fraction"),
            textcoords="offset points",
            ha=alignment,
            va="top",
            color=BLACK,
        )


def mark_values(ax: Axes, x: Iterable[float], y: Iterable[float], template: str) -> None:
    """Write `template.format(y)` above each point; to its left where the curve rises steeply."""
    values = np.array(list(y))
    steep_mask = np.diff(values, append=values[-1]) > 0.2 * values.max()
    for position, value, is_steep in zip(x, values, steep_mask, strict=True):
        ax.annotate(
            template.format(value),
            (position, value),
            (0, 6),
            textcoords="offset points",
            ha="right" if is_steep else "center",
            fontsize="small",
        )


def label_curves(ax: Axes) -> None:
    """Move each line's label from the legend to its right-hand end. Set the limits first."""
    # Reading the limits applies any pending autoscaling.
    ax.get_xlim()
    ax.get_ylim()
    line_ends = []
    for line in ax.lines:
        points = (ax.transScale + ax.transLimits).transform(line.get_xydata())
        points = points[np.isfinite(points).all(axis=1)]
        if len(points) and not str(line.get_label()).startswith("_"):
            end_y = points[points[:, 0].argmax(), 1]
            line_ends.append((float(np.clip(end_y, 0.02, 0.98)), line))
    line_ends.sort(key=lambda line_end: line_end[0])

    # Labels move up until they do not overlap, and then down until they fit in the panel.
    height_in_points = 72 * ax.get_position().height * ax.figure.bbox.height / ax.figure.dpi
    spacing = 1.35 * rcParams["font.size"] / height_in_points
    label_ys = [end_y for end_y, _ in line_ends]
    for index in range(1, len(label_ys)):
        label_ys[index] = max(label_ys[index], label_ys[index - 1] + spacing)
    for index, (_, line) in enumerate(line_ends):
        y = min(label_ys[index], 1 - spacing * (len(line_ends) - 1 - index))
        style = {"color": line.get_color(), "va": "center", "weight": "bold"}
        ax.text(1.01, y, str(line.get_label()), style, transform=ax.transAxes)
        line.set_label(f"_{line.get_label()}")


def mark_corner(ax: Axes, text: str) -> None:
    """Write `text` in the upper left corner."""
    ax.text(0.04, 0.97, text, transform=ax.transAxes, va="top")


def mark_span(ax: Axes, start: tuple[float, float], end: tuple[float, float], color: str) -> None:
    """Draw a two-headed arrow between two points."""
    style = {"arrowstyle": "<|-|>", "color": color, "linewidth": 1.6, "shrinkA": 0, "shrinkB": 0}
    ax.annotate("", end, start, arrowprops=style, zorder=6)
