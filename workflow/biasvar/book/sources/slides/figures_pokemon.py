"""Repeated fits to the Pokémon data, with stratified and with independent sampling of x."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke

from biasvar.arrays import Array
from biasvar.book.figures import declare_figure
from biasvar.book.plots.annotations import label_curves, mark_sides, mark_span
from biasvar.book.results import SourceResults
from biasvar.book.sources.slides import (
    CUBIC,
    LARGE_SIZE,
    LINE,
    POKEMON_DEGREES,
    QUINTIC,
    SMALL_SIZE,
)
from biasvar.book.sources.slides.analysis import FittedCurves, find_max_bias_index
from biasvar.book.sources.slides.layout import (
    describe_pokemon_setup,
    get_pokemon_axis_options,
    label_axes,
)
from biasvar.book.trends import check_decreases, list_estimates_by
from biasvar.decomposition.measurement import ExampleFits
from biasvar.plots.canvas import CaptionedFigure, add_legend, make_panels, record_data
from biasvar.plots.fits import (
    MAX_RECORDED_FITS,
    downsample_examples,
    plot_curves,
    plot_fits,
    plot_line,
    plot_points,
)
from biasvar.plots.style import (
    AVERAGE_COLOR,
    AVERAGE_LINESTYLE,
    BLACK,
    FIT_COLOR,
    GRAY,
    PURPLE,
    TRUTH_COLOR,
)
from biasvar.plots.terms import plot_term_bars, plot_terms
from biasvar.summary.formatting import format_number, join_names

PLOTTED_FIT_COUNT = 100
PLOTTED_POINT_COUNT = 150
MODEL_CLASS_COLOR = "#EAEAEA"
SLIDES_RED = "#E01B24"
SAMPLING_LABELS = {"pokemon": "spread over the range", "random-catch": "wherever they fall"}


def _describe_term_by_degree(results: SourceResults, term: str) -> str:
    return join_names(
        [
            f"{results.get_term(term, 'pokemon', degree=degree)} at degree {degree}"
            for degree in POKEMON_DEGREES
        ]
    )


@declare_figure("estimator", "reconstruction")
def plot_estimator(results: SourceResults) -> CaptionedFigure:
    canvas, (ax,) = make_panels(width=6.8, height=3.8)
    lines = FittedCurves.from_results(results, LINE)
    point_index = find_max_bias_index(results)
    estimates = lines.fits[:, point_index]
    truth = lines.truth[point_index]
    low = min(estimates.min(), truth)
    high = max(estimates.max(), truth)
    plot_distribution(
        ax, estimates, truth, np.linspace(1.1 * low - 0.1 * high, 1.1 * high - 0.1 * low)
    )
    ax.set_xlabel(
        f"estimated power after evolving, for a power of {lines.x[point_index]:.0f} before"
    )
    add_legend(canvas)
    return CaptionedFigure(
        canvas,
        "One estimator at one input",
        f"The estimates centre on {format_number(estimates.mean())} where the truth is "
        f"{format_number(truth)}: that offset is the bias. Their standard deviation, "
        f"{format_number(estimates.std(ddof=1))}, is the square root of the variance.",
        f"{len(estimates):,} lines, read where their average is furthest above the truth, the "
        f"ends of the range aside. {describe_pokemon_setup(results)}",
    )


@declare_figure("two-universes", "reconstruction")
def plot_two_universes(results: SourceResults) -> CaptionedFigure:
    canvas, (*axes, combined_ax) = make_panels(1, 3, height=3.4, sharey=True)
    examples, _ = results.get_examples("pokemon", degree=LINE)
    lines = FittedCurves.from_results(results, LINE)
    fits = lines.fits[: len(examples.training_sets)]
    distances = np.abs(fits[:, None] - fits).max(axis=2)
    pair = np.unravel_index(distances.argmax(), distances.shape)
    for ax, index, color in zip(axes, pair, (FIT_COLOR, PURPLE), strict=True):
        name = f"universe {index + 1}"
        x, y = examples.training_sets[index]
        plot_points(ax, x, y, "Pokémon caught", color=color)
        for panel in (ax, combined_ax):
            plot_line(panel, lines.x, fits[index], name, color=color, linewidth=2.2)
        ax.set_title(name)
    combined_ax.fill_between(lines.x, *fits[list(pair)], color=GRAY, alpha=0.25, linewidth=0)
    combined_ax.set_title("both lines")
    label_axes([*axes, combined_ax], get_pokemon_axis_options(results) | {"ylim": None})
    return CaptionedFigure(
        canvas,
        "Two universes",
        "The same model and the same truth give two different lines, since the catches differ. "
        f"These two are up to {format_number(distances.max())} apart, and a typical pair up to "
        f"{format_number(np.median(distances[np.triu_indices(len(fits), 1)]))}.",
        f"Of the first {len(fits)} universes, the two whose lines differ most. "
        f"{describe_pokemon_setup(results)}",
    )


@declare_figure("hundred-universes", "reconstruction")
def plot_hundred_universes(results: SourceResults) -> CaptionedFigure:
    canvas, axes = make_panels(1, 3, height=2.8)
    for ax, degree in zip(axes, POKEMON_DEGREES, strict=True):
        examples, param_index = results.get_examples("pokemon", degree=degree)
        x = examples.X[::4, 0]
        fits = examples.predictions[:PLOTTED_FIT_COUNT, ::4, param_index, 0]
        plot_curves(ax, x, fits)
        ax.set(title=f"degree {degree}", xlim=(x[0], x[-1]))
    label_axes(axes, get_pokemon_axis_options(results))
    return CaptionedFigure(
        canvas,
        f"{len(fits)} universes",
        "Each curve is one universe's fit. The width of a bundle, at its ends above all, shows the "
        f"model's variance: {_describe_term_by_degree(results, 'variance')}.",
        f"{describe_pokemon_setup(results)} The variances are from "
        f"{results.get_model('pokemon').replicates:,} universes.",
    )


@declare_figure("average-fit", "reconstruction")
def plot_average_fit(results: SourceResults) -> CaptionedFigure:
    canvas, axes = make_panels(1, 3, height=3.3)
    for ax, degree in zip(axes, POKEMON_DEGREES, strict=True):
        examples, param_index = results.get_examples("pokemon", degree=degree)
        plot_fits(ax, downsample_examples(examples, 5), param_index)
        # The average is outlined to be visible over the dense fits, and is drawn under the truth.
        _, average = ax.lines
        ax.collections[0].set_color(SLIDES_RED)
        average.set(linestyle="-", linewidth=3.2, zorder=2.5)
        average.set_path_effects([withStroke(linewidth=5.5, foreground="white")])
        ax.set_title(f"degree {degree}")
    label_axes(axes, get_pokemon_axis_options(results))
    add_legend(canvas)
    setup = describe_pokemon_setup(results)
    if len(examples.predictions) > MAX_RECORDED_FITS:
        setup += " The data file holds the fits' quantiles at each input, and not every fit."
    return CaptionedFigure(
        canvas,
        f"The average of {len(examples.predictions):,} fits",
        "Look past the red fits to the gap between their blue average and the black truth. Its "
        f"mean square is bias²: {_describe_term_by_degree(results, 'bias2')}.",
        setup,
    )


def _plot_coefficients(ax: Axes, curves: FittedCurves, degree: int) -> None:
    """Plot each fit as a point: its coefficients on the linear and the cubic basis polynomial."""
    curve_sets = [curves.fits[:PLOTTED_POINT_COUNT], curves.fits.mean(axis=0), curves.truth]
    fits, average, truth = (
        curves.project(curve_set, CUBIC)[..., [LINE, CUBIC]].T for curve_set in curve_sets
    )
    plot_points(
        ax, fits[0], fits[1], "individual fits", color=FIT_COLOR, markersize=4, alpha=0.45, mew=0
    )
    plot_points(
        ax, average[0], average[1], "average fit", color=AVERAGE_COLOR, markersize=17, mec="white"
    )
    plot_points(
        ax,
        truth[0],
        truth[1],
        "truth",
        color=TRUTH_COLOR,
        marker="*",
        markersize=13,
        mec="white",
        mew=0.6,
    )
    if degree < CUBIC:
        half_height = abs(truth[1]) / 8
        ax.axhspan(
            -half_height, half_height, color=MODEL_CLASS_COLOR, zorder=0, label="within the class"
        )
    else:
        ax.set_facecolor(MODEL_CLASS_COLOR)
    ax.set(title=f"degree {degree}", xlabel="tilt (linear part)")


@declare_figure("model-space", "reconstruction")
def plot_model_space(results: SourceResults) -> CaptionedFigure:
    canvas, axes = make_panels(1, 3, height=3.7)
    axes[1].sharex(axes[0])
    axes[1].sharey(axes[0])
    for ax, degree in zip(axes, (LINE, QUINTIC), strict=False):
        _plot_coefficients(ax, FittedCurves.from_results(results, degree), degree)
    axes[0].set_ylabel("bend (cubic part)")
    axes[1].tick_params(labelleft=False)
    curves = FittedCurves.from_results(results, LINE)
    degrees = sorted(results.get_rows("pokemon")["degree"])
    minimum_distances = {degree: curves.compute_approximation_error(degree) for degree in degrees}
    axes[2].bar(degrees, list(minimum_distances.values()), color=AVERAGE_COLOR)
    axes[2].set(title="the nearest member", xlabel="degree", ylabel="squared distance to the truth")
    axes[2].set_xticks(degrees)
    record_data(axes[2], degree=degrees, distance=list(minimum_distances.values()))
    add_legend(canvas)
    return CaptionedFigure(
        canvas,
        "What a class of models can reach",
        "Each point is a whole curve. Lines cannot bend, so they are confined to a strip; degree "
        f"{QUINTIC} can go anywhere on this map, and scatters in both directions. Right: however "
        "much data there is, no line comes nearer to the truth than "
        f"{format_number(minimum_distances[LINE])}, while degree {QUINTIC} can reach "
        f"{format_number(minimum_distances[QUINTIC])}.",
        "The map's axes are a curve's components along the orthonormal polynomials of degrees 1 "
        f"and 3. {describe_pokemon_setup(results)}",
    )


@declare_figure("error-sources", "reconstruction")
def plot_error_sources(results: SourceResults) -> CaptionedFigure:
    canvas, (ax,) = make_panels(height=4.2)
    rows = results.get_rows("pokemon", n_train=results.get_row("pokemon")["n_train"])
    best = results.get_best_row("pokemon")
    plot_terms(ax, rows, "degree", log=False)
    if ax.get_yscale() == "linear":
        ax.set_ylim(0, 1.1 * ax.get_ylim()[1])
    mark_sides(ax, best["degree"], rows["degree"])
    label_curves(ax)
    conclusion = "at one end of the degrees tried"
    if rows["degree"].min() < best["degree"] < rows["degree"].max():
        conclusion = "and the errors on the two sides call for opposite remedies"
    return CaptionedFigure(
        canvas,
        "Error from bias and error from variance",
        f"The error that we observe is the sum of the other three curves. It is lowest at degree "
        f"{best['degree']}, {conclusion}.",
        f"{describe_pokemon_setup(results)} Bands are 95% intervals from "
        f"{results.get_model('pokemon').replicates:,} universes.",
    )


def _highlight_worst_fit(ax: Axes, examples: ExampleFits, param_index: int) -> None:
    fits = examples.predictions[: len(examples.training_sets), :, param_index]
    worst = ((fits - examples.truth) ** 2).sum(axis=(1, 2)).argmax()
    style: dict[str, Any] = {"color": PURPLE, "zorder": 6}
    plot_line(ax, examples.X[:, 0], fits[worst, :, 0], "the worst fit", linewidth=2.6, **style)
    x, y = examples.training_sets[worst]
    plot_points(ax, x, y, "its catch", markersize=8, mec=BLACK, **style)


@declare_figure("random-catch", "reconstruction")
def plot_random_catch(results: SourceResults) -> CaptionedFigure:
    canvas, axes = make_panels(1, 2, height=4)
    upper_quantiles = []
    for ax, (study, title) in zip(axes, SAMPLING_LABELS.items(), strict=True):
        examples, param_index = results.get_examples(study, degree=QUINTIC, n_train=SMALL_SIZE)
        examples = downsample_examples(examples, 2)
        fit_count = len(examples.training_sets)
        plot_fits(ax, examples, param_index, fit_count, show_average=False)
        ax.set_title(f"{SMALL_SIZE} inputs, {title}")
        row = results.get_row(study, degree=QUINTIC, n_train=SMALL_SIZE)
        upper_quantiles.append(format_number(row["error_q90"], 2))
    _highlight_worst_fit(ax, examples, param_index)
    label_axes(axes, get_pokemon_axis_options(results))
    add_legend(canvas)
    return CaptionedFigure(
        canvas,
        "When the inputs are left to chance",
        "Where a catch leaves a stretch empty, the fit is free to fly off there. One universe in "
        f"ten has an error above {upper_quantiles[0]} on the left, and above {upper_quantiles[1]} "
        "on the right.",
        f"{fit_count} fits of degree {QUINTIC} in each panel. On the left, each catch has one "
        "Pokémon from each equal slice of the range. On the right, each is caught at random. The "
        "data are synthetic.",
    )


@declare_figure("misfit-variance", "reconstruction")
def plot_misfit_variance(results: SourceResults) -> CaptionedFigure:
    canvas, (ax,) = make_panels(width=6.4, height=3.4)
    rows = results.get_rows("random-catch", n_train=LARGE_SIZE).sort_values("degree")
    plot_term_bars(ax, rows, list(map(str, rows["degree"])), ["variance"], "variance")
    ax.set_xlabel("polynomial degree")
    steps = zip(
        rows["degree"][1:],
        check_decreases(list_estimates_by(rows, "degree", "variance")),
        strict=True,
    )
    decreases_at = join_names([f"degree {degree}" for degree, is_decrease in steps if is_decrease])
    return CaptionedFigure(
        canvas,
        "A poor model can vary more than a better one",
        f"The variance falls {f'on reaching {decreases_at}' if decreases_at else 'at no step'}. A "
        "model that misses the truth's shape is moved by where the inputs land, as well as by the "
        "noise.",
        f"{describe_pokemon_setup(results, LARGE_SIZE, 'random-catch')} Whiskers are 95% intervals "
        f"from {results.get_model('random-catch').replicates:,} universes.",
    )


def plot_distribution(ax: Axes, estimates: Array, truth: float, edges: Array) -> None:
    """Plot a histogram of `estimates` with bin `edges`, under arrows for the bias and deviation."""
    frequencies = np.histogram(estimates, edges)[0] / len(estimates)
    mean, deviation, peak = estimates.mean(), estimates.std(ddof=1), frequencies.max()
    ax.stairs(
        frequencies, edges, fill=True, color=FIT_COLOR, alpha=0.35, label="individual estimates"
    )
    ax.axvline(truth, color=TRUTH_COLOR, linewidth=2, label="truth")
    ax.axvline(
        mean,
        color=AVERAGE_COLOR,
        linewidth=2.4,
        linestyle=AVERAGE_LINESTYLE,
        label="average estimate",
    )
    for label, start, end, y, color in (
        ("bias", truth, mean, 1.3 * peak, AVERAGE_COLOR),
        ("± 1 standard deviation", mean - deviation, mean + deviation, 1.12 * peak, FIT_COLOR),
    ):
        mark_span(ax, (start, y), (end, y), color)
        anchor = max(start, end, truth), y
        ax.annotate(label, anchor, (6, 0), textcoords="offset points", va="center", color=color)
    ax.set(xlim=(edges[0], edges[-1]), ylim=(0, 1.42 * peak), ylabel="share of estimates")
    record_data(ax, low=edges[:-1], high=edges[1:], share=frequencies, average=mean, truth=truth)
