"""Lines, points, and the fits of one feature around the truth."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike

from biasvar.arrays import Array
from biasvar.decomposition.measurement import ExampleFits
from biasvar.plots.canvas import record_data
from biasvar.plots.style import AVERAGE_COLOR, AVERAGE_LINESTYLE, BLACK, FIT_COLOR, TRUTH_COLOR

MAX_RECORDED_FITS = 100
MAX_VECTOR_FITS = 30  # more are rasterized, to keep the SVG small
QUANTILES = (0, 0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99, 1)


def plot_line(
    ax: Axes, x: ArrayLike, y: ArrayLike, label: str, in_legend: bool = True, **style: Any
) -> None:
    """Plot a line, and record it as the series `label`. `style` is passed to `Axes.plot`."""
    ax.plot(x, y, label=label if in_legend else None, **style)
    record_data(ax, series=label, x=np.asarray(x), y=np.asarray(y))


def plot_points(
    ax: Axes, x: ArrayLike, y: ArrayLike, label: str = "training data", **style: Any
) -> None:
    """Like `plot_line`, with markers and no line."""
    style = {"color": BLACK, "marker": "o", "markersize": 5, "zorder": 5, **style}
    plot_line(ax, np.ravel(x), np.ravel(y), label, linestyle="none", **style)


def plot_curves(
    ax: Axes, x: Array, fits: Array, color: str = FIT_COLOR, label: str = "individual fits"
) -> None:
    """Plot `fits`, (fits, points), more transparently the more there are. They set no y limits.

    Every curve is recorded or, for more than `MAX_RECORDED_FITS`, their quantiles are.
    """
    alpha = float(np.clip(2.2 / np.sqrt(len(fits)), 0.02, 0.8))
    segments = list(np.stack(np.broadcast_arrays(x, fits), axis=2))
    collection = LineCollection(segments, colors=color, alpha=alpha, linewidths=0.9, label=label)
    collection.set_rasterized(len(fits) > MAX_VECTOR_FITS)
    ax.add_collection(collection, autolim=False)
    if len(fits) <= MAX_RECORDED_FITS:
        names = [f"fit {number}" for number in range(1, len(fits) + 1)]
        curves = fits
    else:
        names = [f"{quantile:.0%} quantile of {len(fits):,} fits" for quantile in QUANTILES]
        curves = np.quantile(fits, QUANTILES, axis=0)
    record_data(ax, series=np.repeat(names, len(x)), x=np.tile(x, len(names)), y=np.ravel(curves))


def downsample_examples(examples: ExampleFits, step: int) -> ExampleFits:
    """Keep every `step`-th point. Smooth curves look the same, and render much faster."""
    assert examples.truth is not None
    return replace(
        examples,
        X=examples.X[::step],
        predictions=examples.predictions[:, ::step],
        truth=examples.truth[::step],
    )


def plot_fits(
    ax: Axes,
    examples: ExampleFits,
    param_index: int = 0,
    fit_count: int | None = None,
    show_average: bool = True,
    ylim: tuple[float, float] | None = None,
) -> None:
    """Plot the first `fit_count` fits (by default all), the average of all, and the truth."""
    x, fits = examples.X[:, 0], examples.predictions[:, :, param_index, 0]
    if fit_count != 0:
        plot_curves(ax, x, fits[:fit_count])
    if examples.truth is not None:
        plot_line(ax, x, examples.truth[:, 0], "truth", color=TRUTH_COLOR, linewidth=2, zorder=3)
    if show_average:
        plot_line(
            ax,
            x,
            fits.mean(axis=0),
            "average fit",
            color=AVERAGE_COLOR,
            linewidth=2.4,
            linestyle=AVERAGE_LINESTYLE,
            zorder=4,
        )
    if ylim is None:
        reference = np.median(fits, axis=0) if examples.truth is None else examples.truth
        padding = 0.45 * np.ptp(reference)
        ylim = reference.min() - padding, reference.max() + padding
    ax.set(xlim=(x[0], x[-1]), ylim=ylim, xlabel=examples.feature_names[0], ylabel="y")
