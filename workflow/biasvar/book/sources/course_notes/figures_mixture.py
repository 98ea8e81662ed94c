"""Nearest neighbors on R's two mixture samples."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array

from biasvar.arrays import Array
from biasvar.book.figures import declare_figure
from biasvar.book.results import SourceResults
from biasvar.book.sources.course_notes import GRID_STEPS, MIXTURE_SEEDS
from biasvar.book.sources.course_notes.analysis import compute_grid_disagreement
from biasvar.plots.canvas import Canvas, CaptionedFigure, add_legend, make_panels, record_data
from biasvar.plots.fits import plot_points
from biasvar.plots.style import BLACK, MARKERS, ORANGE, SKY_BLUE

CLASS_COLORS = (SKY_BLUE, ORANGE)
FIRST_SEED, SECOND_SEED = MIXTURE_SEEDS
REGION_COLORS = ("cornflowerblue", "coral")


def _plot_sample(results: SourceResults, seed: int, colors: tuple[str, str]) -> tuple[Canvas, Axes]:
    canvas, (ax,) = make_panels(width=5.6, height=5.2)
    sample = results.read_csv("data", "mixture").query(f"seed == {seed}")
    plot_classes(ax, sample[["x1", "x2"]].to_numpy(), sample["class"].to_numpy(), colors)
    ax.spines[:].set_visible(True)
    return canvas, ax


@declare_figure("mixture-sample", "exact")
def plot_mixture_sample(results: SourceResults) -> CaptionedFigure:
    canvas, _ = _plot_sample(results, FIRST_SEED, ("blue", "orange"))
    add_legend(canvas)
    return CaptionedFigure(
        canvas,
        "Two classes that overlap",
        "The classes lean to opposite corners, but they mingle where they meet.",
        f"R's draw for seed {FIRST_SEED}: 50 points of each class, scattered with variance 1/5 "
        "around that class's ten centres.",
    )


def _plot_boundary(results: SourceResults, seed: int, k: int, takeaway: str) -> CaptionedFigure:
    canvas, ax = _plot_sample(results, seed, REGION_COLORS)
    predictions = results.read_csv("fits", "neighbours").query(f"seed == {seed} and k == {k}")
    grid = predictions[["x1", "x2"]].to_numpy()
    plot_regions(ax, grid, predictions["share_class_1"].to_numpy(), REGION_COLORS)
    left, bottom = grid.min(axis=0)
    right, top = grid.max(axis=0)
    x_margin, y_margin = 0.04 * (right - left), 0.04 * (top - bottom)
    ax.set(xlim=(left - x_margin, right + x_margin), ylim=(bottom - y_margin, top + y_margin))
    title = f"{k}-NN on the {'first' if seed == FIRST_SEED else 'second'} sample"
    ax.set_title(title)
    add_legend(canvas)
    setup = (
        f"R's draw for seed {seed}, on a grid of step {GRID_STEPS[k]} that spans the first sample."
    )
    if seed != FIRST_SEED:
        setup += " Points beyond it are not shown."
    if k % 2 == 0:
        setup += " A tied vote is coloured as class 0."
    return CaptionedFigure(canvas, title, takeaway, setup)


@declare_figure("1nn-first", "exact")
def plot_one_neighbor_first(results: SourceResults) -> CaptionedFigure:
    return _plot_boundary(results, FIRST_SEED, 1, "The boundary detours around every stray point.")


@declare_figure("1nn-second", "exact")
def plot_one_neighbor_second(results: SourceResults) -> CaptionedFigure:
    fraction = compute_grid_disagreement(results, 1)
    return _plot_boundary(
        results,
        SECOND_SEED,
        1,
        f"The detours are all new: {fraction:.0%} of the grid changes class.",
    )


@declare_figure("10nn-first", "exact")
def plot_ten_neighbors_first(results: SourceResults) -> CaptionedFigure:
    return _plot_boundary(
        results, FIRST_SEED, 10, "A vote of ten overrules stray points, and the islands go."
    )


@declare_figure("10nn-second", "exact")
def plot_ten_neighbors_second(results: SourceResults) -> CaptionedFigure:
    ten_nn, one_nn = (compute_grid_disagreement(results, k) for k in (10, 1))
    takeaway = (
        f"Now {ten_nn:.0%} of the grid changes class between the samples, against {one_nn:.0%} for "
        "1-NN."
    )
    return _plot_boundary(results, SECOND_SEED, 10, takeaway)


def plot_classes(ax: Axes, X: Array, y: Array, colors: Sequence[str] = CLASS_COLORS) -> None:
    """Plot the rows of each class. Their markers differ too, so that colour is not the only cue."""
    for label, color in enumerate(colors):
        x1, x2 = X[np.ravel(y) == label].T
        plot_points(
            ax,
            x1,
            x2,
            f"class {label}",
            color=color,
            marker=MARKERS[label],
            markersize=5.5 + label,
            markeredgecolor=BLACK,
            markeredgewidth=0.4,
        )
    ax.set(xlabel="x₁", ylabel="x₂")


def plot_regions(ax: Axes, grid: Array, votes: Array, colors: Sequence[str] = CLASS_COLORS) -> None:
    """Plot a dot for each grid point, and the decision boundary. A tie counts as class 0.

    `grid` is (points, 2), with the first feature varying fastest. `votes` is class 1's fraction.
    """
    x1, x2 = np.unique(grid[:, 0]), np.unique(grid[:, 1])
    size = 1.2 if len(grid) > 8000 else 2.0
    for color, mask in zip(to_rgba_array(list(colors)), (votes <= 0.5, votes > 0.5), strict=True):
        points = grid[mask].T
        ax.plot(*points, "o", color=color, markersize=size, markeredgewidth=0, rasterized=True)
    ax.contour(x1, x2, votes.reshape(len(x2), len(x1)), levels=[0.5], colors=BLACK, linewidths=1.1)
    ax.plot([], [], color=BLACK, linewidth=1.1, label="decision boundary")  # the legend's entry
    record_data(ax, series="grid", x=grid[:, 0], y=grid[:, 1], share_class_1=votes)
