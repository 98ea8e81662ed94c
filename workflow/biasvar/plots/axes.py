"""Axis scales and ticks that suit the plotted values."""

import textwrap
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from biasvar.arrays import Array
from biasvar.decomposition.selection import is_regularization_parameter
from biasvar.plots.labels import get_parameter_label
from biasvar.summary.formatting import SUPERSCRIPTS, format_param_value

MAX_SIZE_TICKS = 5
MORE_FLEXIBLE = "(more flexible →)".replace(" ", "\N{NO-BREAK SPACE}")


def set_log_scale(ax: Axes, axis_name: Literal["x", "y"], values: Iterable[float]) -> None:
    """Set a log scale with plain-text ticks, which are denser if `values` span few decades."""
    positive_values = [value for value in values if value > 0]
    decade_count = np.log10(max(positive_values) / min(positive_values))
    ax.set(**{f"{axis_name}scale": "log"})
    axis = ax.xaxis if axis_name == "x" else ax.yaxis
    mantissas = (1.0, 2.0, 5.0) if decade_count < 2.1 else (1.0,)
    axis.set_major_locator(LogLocator(subs=mantissas, numticks=7))
    axis.set_major_formatter(FuncFormatter(lambda value, _: _format_log_tick(value)))
    axis.set_minor_locator(NullLocator())


def set_parameter_axis(ax: Axes, name: str, values: Iterable[Any]) -> Array:
    """Set up the x axis for the swept parameter `name`, and return each value's position on it.

    The axis of a regularization parameter is inverted, so that flexibility increases to the right.
    """
    values = list(values)
    label = get_parameter_label(name)
    if is_regularization_parameter(name) and _is_plotted_ascending(values):
        ax.xaxis.set_inverted(True)
        label = f"{label} {MORE_FLEXIBLE}"
    ax.set_xlabel(label)
    if not all(map(_is_finite_number, values)):
        return _set_categorical_ticks(ax, values)
    positions = np.array(values, dtype=float)
    unique = np.unique(positions)
    is_right_skewed = np.median(unique) < unique[0] + 0.3 * np.ptp(unique)
    if unique[0] > 0 and unique[-1] >= 10 * unique[0] and is_right_skewed:
        set_log_scale(ax, "x", unique)
    elif (positions == positions.round()).all():
        ax.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
    return positions


def set_size_ticks(ax: Axes, training_sizes: Iterable[float]) -> None:
    """Put a tick at each size, on a log scale, if there are few and they are far apart."""
    sizes = sorted(training_sizes)
    if len(sizes) <= MAX_SIZE_TICKS and sizes[-1] >= 3 * sizes[0]:
        ax.set_xscale("log")
        ax.set_xticks(sizes, [f"{size:,.0f}" for size in sizes])
        ax.minorticks_off()


def _set_categorical_ticks(ax: Axes, values: Sequence[Any]) -> Array:
    texts = [format_param_value(value) for value in values]
    categories = list(dict.fromkeys(texts))
    line_width = max(6, 36 // len(categories))
    labels = [textwrap.fill(text, line_width, max_lines=3, placeholder="…") for text in categories]
    ax.set_xticks(range(len(categories)), labels)
    return np.array([categories.index(text) for text in texts], dtype=float)


def _format_log_tick(value: float) -> str:
    if 1e-3 <= value < 1e5:
        return f"{value:,g}"
    mantissa, exponent = f"{value:.0e}".split("e")
    power = f"10{str(int(exponent)).translate(SUPERSCRIPTS)}"
    return power if mantissa == "1" else f"{mantissa}×{power}"


def _is_plotted_ascending(values: Sequence[Any]) -> bool:
    """Return whether larger values get larger positions. Numeric text keeps its given order."""
    try:
        return all(map(_is_finite_number, values)) or float(values[0]) < float(values[-1])
    except TypeError, ValueError:
        return False


def _is_finite_number(value: object) -> bool:
    if not isinstance(value, Real) or isinstance(value, bool):
        return False
    return bool(np.isfinite(float(value)))
