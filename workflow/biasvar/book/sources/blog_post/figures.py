"""The post's four plots, and the decompositions behind them and behind its general remarks."""

from itertools import product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from biasvar.arrays import Array
from biasvar.book.figures import declare_figure
from biasvar.book.plots.annotations import label_curves, mark_corner, mark_sides
from biasvar.book.plots.stacked_bars import plot_stacked_components
from biasvar.book.results import Estimate, SourceResults, get_end_rows
from biasvar.book.sources.blog_post import (
    HIGH_DEGREE,
    HIGH_TERM_FRACTION,
    SEASONAL_MODELS,
    TRAINING_SIZE,
)
from biasvar.book.sources.blog_post.analysis import (
    get_contrasting_models,
    get_rows_by_size,
    get_seasonal_rows,
    get_trend_rows,
    is_high,
)
from biasvar.book.trends import describe_change
from biasvar.decomposition.measurement import ExampleFits
from biasvar.plots.canvas import CaptionedFigure, add_legend, make_panels
from biasvar.plots.fits import plot_fits, plot_line, plot_points
from biasvar.plots.style import BLACK, GRAY, ORANGE, PURPLE, SKY_BLUE, TERM_STYLES
from biasvar.plots.terms import plot_terms
from biasvar.summary.formatting import describe_method, format_count, format_number, join_names

FIGURE_SIZE = {"width": 6.4, "height": 3.9}
PLOTTED_FIT_COUNT = 10


def _plot_first_sample(ax: Axes, examples: ExampleFits, connect_points: bool) -> str:
    """Plot the first training set, and return its description for the caption."""
    x, y = map(np.ravel, examples.training_sets[0])
    if connect_points:
        plot_line(
            ax, x, y, "data", color=BLACK, linewidth=1.2, marker="o", markersize=3.5, zorder=3
        )
    else:
        plot_points(ax, x, y, "data", markersize=4.5)
    ax.set(xlabel="x", ylabel="y")
    return f"{len(x)} evenly spaced points from the post's generator, with uniform noise."


def _get_first_fit(examples: ExampleFits, param_index: int) -> tuple[Array, Array]:
    return examples.X[:, 0], examples.predictions[0, :, param_index, 0]


@declare_figure("seasonal-data", "same generator")
def plot_seasonal_data(results: SourceResults) -> CaptionedFigure:
    canvas, (ax,) = make_panels(1, 1, **FIGURE_SIZE)
    examples, _ = results.get_examples("seasonal", "least-squares", n_train=TRAINING_SIZE)
    return CaptionedFigure(
        canvas,
        "Data with a trend and a season",
        "Look for two patterns at once: a steady drift, and a wave that rides on it.",
        _plot_first_sample(ax, examples, connect_points=True),
    )


@declare_figure("seasonal-models", "same generator")
def plot_seasonal_fits(results: SourceResults) -> CaptionedFigure:
    canvas, (ax,) = make_panels(1, 1, **FIGURE_SIZE)
    line_styles = (ORANGE, "--", 2), (SKY_BLUE, "-.", 2), (PURPLE, "-", 3)
    for (name, filters), (color, linestyle, linewidth) in zip(
        SEASONAL_MODELS.items(), line_styles, strict=True
    ):
        examples, param_index = results.get_examples(
            "seasonal", "least-squares", n_train=TRAINING_SIZE, **filters
        )
        fit = _get_first_fit(examples, param_index)
        plot_line(ax, *fit, name, color=color, linestyle=linestyle, linewidth=linewidth)
    sample_description = _plot_first_sample(ax, examples, connect_points=True)
    add_legend(canvas)
    errors = get_seasonal_rows(results)["error"].map(format_number)
    return CaptionedFigure(
        canvas,
        "Two half-models and a whole one",
        "The line cannot follow a wave and the sine cannot follow a trend. Their expected errors "
        f"are {errors['line']} and {errors['sine']}; with both parts it is "
        f"{errors['line + sine']}.",
        f"{sample_description} The post does not say how it fits; these are least-squares fits of "
        "a + b x, a + c sin x and a + b x + c sin x.",
    )


@declare_figure("trend-data", "same generator")
def plot_trend_data(results: SourceResults) -> CaptionedFigure:
    canvas, (ax,) = make_panels(1, 1, **FIGURE_SIZE)
    examples, _ = results.get_examples("trend", "polynomial")
    return CaptionedFigure(
        canvas,
        "Data with a trend alone",
        "The truth is a straight line. Any bump that the eye finds here is noise, whose variance "
        f"is {results.get_term('noise', 'trend', 'polynomial')}.",
        _plot_first_sample(ax, examples, connect_points=False),
    )


@declare_figure("trend-models", "same generator")
def plot_trend_fits(results: SourceResults) -> CaptionedFigure:
    canvas, (ax,) = make_panels(1, 1, **FIGURE_SIZE)
    for degree, color, linestyle in ((HIGH_DEGREE, "red", "-"), (1, "green", "--")):
        examples, param_index = results.get_examples("trend", "polynomial", degree=degree)
        fit = _get_first_fit(examples, param_index)
        plot_line(ax, *fit, f"degree {degree}", color=color, linestyle=linestyle, linewidth=2)
    sample_description = _plot_first_sample(ax, examples, connect_points=False)
    add_legend(canvas)
    train_error, error = (
        get_trend_rows(results)[term].map(format_number) for term in ("train_error", "error")
    )
    return CaptionedFigure(
        canvas,
        "A model that learns the noise",
        "The red curve bends towards each chance bump. On the points it has seen, its average "
        f"error is {train_error.iloc[0]} against the line's {train_error.iloc[1]}; on new points "
        f"it is {error.iloc[0]} against {error.iloc[1]}.",
        f"{sample_description} Least-squares polynomials, in the post's colours.",
    )


def _format_terms(row: pd.Series) -> str:
    bias2, variance = (
        format_number(Estimate.from_row(row, term).value, 2) for term in ("bias2", "variance")
    )
    return f"bias² {bias2}\nvariance {variance}"


@declare_figure("five-models", "same generator")
def plot_five_models(results: SourceResults) -> CaptionedFigure:
    canvas, (ax,) = make_panels(height=3.6)
    seasonal = get_seasonal_rows(results)
    trend = get_trend_rows(results)
    rows = pd.concat([seasonal, trend])
    labels = [f"seasonal data: {name}" for name in seasonal.index]
    labels += [f"trend data: {name}" for name in trend.index]
    fractions = rows[["bias2", "variance", "noise"]].div(rows["error"], axis=0)
    notes = [f"error {format_number(error, 2)}" for error in rows["error"]]
    plot_stacked_components(
        ax, labels, {TERM_STYLES[term]: fractions[term] for term in fractions}, notes
    )
    ax.set(xlim=(0, 1), xlabel="share of the model's expected error")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    add_legend(canvas)
    return CaptionedFigure(
        canvas,
        "What each of the five models pays for",
        "Blue is underfitting and orange is overfitting. A bar that is nearly all grey is a model "
        f"that can hardly be bettered. Bias² is {fractions.loc['line', 'bias2']:.0%} of the line's "
        f"error on the seasonal data, and variance is {fractions.iloc[-2]['variance']:.0%} of the "
        f"error of {trend.index[0]}.",
        f"{describe_method(results.get_model('trend', 'polynomial'))} Errors are averaged across "
        "the range.",
    )


@declare_figure("no-seesaw", "same generator")
def plot_no_seesaw(results: SourceResults) -> CaptionedFigure:
    canvas, axes = make_panels(2, 2, height=5.8, sharex=True, sharey=True)
    levels = {True: "high", False: "low", None: "middling"}
    high_in_both = []
    for ax, (name, (model, filters)) in zip(
        axes, get_contrasting_models(results).items(), strict=True
    ):
        row = results.get_row("trend", model, **filters)
        examples, param_index = results.get_examples("trend", model, **filters)
        plot_fits(ax, examples, param_index, PLOTTED_FIT_COUNT)
        has_high_bias, has_high_variance = (is_high(row, term) for term in ("bias2", "variance"))
        ax.set_title(f"{name}: {levels[has_high_bias]} bias, {levels[has_high_variance]} variance")
        ax.set_ylim(examples.predictions.min() - 1, examples.predictions.max() + 1)
        mark_corner(ax, _format_terms(row))
        ax.label_outer()
        if has_high_bias and has_high_variance:
            high_in_both.append(name)
    add_legend(canvas)
    subject = join_names(high_in_both) if high_in_both else "no model"
    return CaptionedFigure(
        canvas,
        "Bias and variance are not on a seesaw",
        f"On a seesaw, one term would be high exactly when the other is low. But {subject} is high "
        "in both, and the line, which has the right form, need be high in neither.",
        f"{min(PLOTTED_FIT_COUNT, len(examples.predictions))} fits to the trend data in each "
        f"panel, and the average of {len(examples.predictions)}. The tree keeps at least "
        f"{filters['min_samples_leaf']} rows in a leaf. A term is called high above "
        f"{HIGH_TERM_FRACTION:.0%} of the noise.",
    )


@declare_figure("small-leaves", "same generator")
def plot_small_leaves(results: SourceResults) -> CaptionedFigure:
    canvas, (ax,) = make_panels(height=3.9)
    trees = results.get_rows("trend", "tree").sort_values("min_samples_leaf")
    best = results.get_best_row("trend", "tree")
    plot_terms(ax, trees, "min_samples_leaf", ["error", "train_error", "noise"], log=False)
    ax.set(xticks=trees["min_samples_leaf"], ylim=(-0.03, 1.15 * trees["error"].max()))
    mark_sides(ax, best["min_samples_leaf"], trees["min_samples_leaf"])
    label_curves(ax)
    smallest_leaves = trees.iloc[0]
    return CaptionedFigure(
        canvas,
        "Small leaves learn the noise",
        f"As the leaves shrink from {best['min_samples_leaf']} rows to "
        f"{format_count(smallest_leaves['min_samples_leaf'], 'row')}, "
        f"{describe_change('train_error', best, smallest_leaves)}, while on new points "
        f"{describe_change('error', best, smallest_leaves)}.",
        "Regression trees on the trend data. "
        f"{describe_method(results.get_model('trend', 'tree'))} Bands are 95% intervals.",
    )


@declare_figure("less-data", "same generator")
def plot_less_data(results: SourceResults) -> CaptionedFigure:
    canvas, axes = make_panels(2, 2, height=5.8, sharex=True, sharey=True)
    models = {
        "line + sine": ("least-squares", SEASONAL_MODELS["line + sine"]),
        "neighbours": ("knn", {}),
    }
    for ax, (name, row_index) in zip(axes, product(models, (-1, 0)), strict=True):
        row = get_rows_by_size(results, name).iloc[row_index]
        model, filters = models[name]
        examples, param_index = results.get_examples(
            "seasonal", model, n_train=row["n_train"], **filters
        )
        plot_points(ax, *examples.training_sets[0], "one training set", color=GRAY, zorder=1)
        plot_fits(ax, examples, param_index, fit_count=0)
        ax.set_ylim(examples.training_sets[0][1].min() - 1, examples.training_sets[0][1].max() + 1)
        ax.set_title(f"{name}, {row['n_train']} rows")
        mark_corner(ax, _format_terms(row))
        ax.label_outer()
    add_legend(canvas)
    small, large = get_end_rows(get_rows_by_size(results, "neighbours"))
    k = results.get_config("seasonal")["models"]["knn"]["params"]["n_neighbors"]
    return CaptionedFigure(
        canvas,
        "What a shortage of data does",
        "Above, the formula knows the shape of the wave, so a few rows are enough to place it. "
        "Below, the neighbours must find the shape in the rows: as those grow scarce, "
        f"{describe_change('bias2', large, small)}.",
        f"The seasonal data. The lower model averages the {k} nearest points. The terms are "
        "averaged across the range of x.",
    )
