"""The effects of more data, regularization and more features on the terms."""

import numpy as np

from biasvar.book.figures import declare_figure
from biasvar.book.plots.annotations import label_curves
from biasvar.book.results import Estimate, SourceResults, get_end_rows
from biasvar.book.sources.slides import HIGH_DEGREE, LARGE_SIZE, LINE, SMALL_SIZE
from biasvar.book.sources.slides.analysis import (
    FEATURE_COUNT,
    PENALTY,
    get_house_rows,
    get_ridge_rows,
)
from biasvar.book.sources.slides.layout import (
    describe_house_setup,
    get_house_axis_options,
    label_axes,
)
from biasvar.book.trends import check_decreases, describe_change, list_estimates_by
from biasvar.plots.axes import MORE_FLEXIBLE
from biasvar.plots.canvas import (
    CaptionedFigure,
    add_legend,
    make_panels,
    make_panels_above_wide_panel,
)
from biasvar.plots.fits import downsample_examples, plot_fits
from biasvar.plots.style import GRAY
from biasvar.plots.terms import plot_terms
from biasvar.summary.formatting import describe_method, format_number, format_param_value

PLOTTED_FIT_COUNT = 15


def _describe_size_range(results: SourceResults) -> str:
    sizes = get_house_rows(results)["n_train"]
    return f"{sizes.min()} to {sizes.max()}"


@declare_figure("learning-curve", "reconstruction")
def plot_learning_curve(results: SourceResults) -> CaptionedFigure:
    canvas, axes = make_panels(1, 2, height=3.7, sharey=True)
    limits = []
    for ax, degree in zip(axes, (LINE, HIGH_DEGREE), strict=True):
        rows = get_house_rows(results, degree=degree).sort_values("n_train")
        plot_terms(ax, rows, "n_train", ["error", "train_error", "noise"])
        ax.set_title(f"degree {degree}")
        limits.append(format_number(rows["bias2_plus_noise"].iloc[-1]))
    axes[1].set_ylabel("")
    add_legend(canvas)
    return CaptionedFigure(
        canvas,
        "Test and training error against the amount of data",
        f"The two errors close in on bias² + noise from either side: about {limits[0]} for the "
        f"line and {limits[1]} for degree {HIGH_DEGREE}. More data shuts the gap, and does little "
        "to the level at which it shuts.",
        describe_house_setup(results, _describe_size_range(results), describe_terms=True),
    )


@declare_figure("more-data", "reconstruction")
def plot_more_data(results: SourceResults) -> CaptionedFigure:
    canvas, (*axes, terms_ax) = make_panels(1, 3, height=3.6)
    for ax, n_train in zip(axes, (SMALL_SIZE, LARGE_SIZE), strict=True):
        examples, param_index = results.get_examples(
            "houses", "polynomial", degree=HIGH_DEGREE, n_train=n_train
        )
        plot_fits(
            ax, downsample_examples(examples, 2), param_index, PLOTTED_FIT_COUNT, show_average=False
        )
        ax.set_title(f"{n_train} examples")
    label_axes(axes, get_house_axis_options(results))
    rows = get_house_rows(results, degree=HIGH_DEGREE)
    plot_terms(terms_ax, rows, "n_train", log=False)
    terms_ax.set_title("the terms")
    add_legend(canvas)
    at_small_size, at_large_size = (
        Estimate.from_row(rows.set_index("n_train").loc[size], "variance")
        for size in (SMALL_SIZE, LARGE_SIZE)
    )
    return CaptionedFigure(
        canvas,
        "More data",
        f"The same polynomial of degree {HIGH_DEGREE} has a variance of {at_small_size} on "
        f"{SMALL_SIZE} examples and {at_large_size} on {LARGE_SIZE}.",
        describe_house_setup(results, _describe_size_range(results), describe_terms=True),
    )


@declare_figure("regularization", "reconstruction")
def plot_regularization(results: SourceResults) -> CaptionedFigure:
    canvas, axes, terms_ax = make_panels_above_wide_panel(3, height=6.2)
    rows = get_ridge_rows(results)
    best = results.get_best_row("houses", "ridge", n_train=SMALL_SIZE)
    plotted_penalties = rows[PENALTY].iloc[-1], best[PENALTY], rows[PENALTY].iloc[0]
    plot_terms(terms_ax, rows, PENALTY, log=False)
    label_curves(terms_ax)
    for ax, penalty in zip(axes, plotted_penalties, strict=True):
        examples, param_index = results.get_examples(
            "houses", "ridge", n_train=SMALL_SIZE, **{PENALTY: penalty}
        )
        plot_fits(ax, downsample_examples(examples, 3), param_index, PLOTTED_FIT_COUNT)
        ax.set_title(f"λ = {np.format_float_positional(penalty, trim='-')}")
        terms_ax.axvline(penalty, color=GRAY, alpha=0.15, linewidth=12, zorder=0)
    label_axes(axes, get_house_axis_options(results))
    terms_ax.set_xlabel(f"penalty λ {MORE_FLEXIBLE}")
    add_legend(canvas)
    first, last = get_end_rows(rows)
    return CaptionedFigure(
        canvas,
        "Regularization",
        "The penalty grows towards the left. As it does, "
        f"{describe_change('variance', first, last)} and {describe_change('bias2', first, last)}. "
        f"The error is lowest at λ = {format_param_value(best[PENALTY])}. Grey strips mark the "
        "three penalties drawn above.",
        "Ridge regression on the powers of the floor area, scaled to run from −1 to 1. "
        + describe_house_setup(results, SMALL_SIZE, describe_terms=True),
    )


@declare_figure("more-features", "reconstruction")
def plot_more_features(results: SourceResults) -> CaptionedFigure:
    canvas, (ax,) = make_panels(height=4)
    n_train = results.get_row("features")["n_train"]
    rows = results.get_rows("features", n_train=n_train).sort_values(FEATURE_COUNT)
    plot_terms(ax, rows, FEATURE_COUNT, log=False)
    ax.set(xscale="linear", xticks=rows[FEATURE_COUNT], xlabel="features in the model")
    label_curves(ax)
    best = results.get_best_row("features")
    first, at_best, last = (
        Estimate.from_row(row, "bias2") for row in (rows.iloc[0], best, rows.iloc[-1])
    )
    takeaway = (
        f"Bias² goes from {first} to {at_best} with the first {best[FEATURE_COUNT]} features, "
        "where the error is lowest."
    )
    if best[FEATURE_COUNT] < rows[FEATURE_COUNT].max():
        takeaway += f" With {rows[FEATURE_COUNT].max()} it is {last}."
    if any(check_decreases(list_estimates_by(rows, FEATURE_COUNT, "variance"))):
        takeaway += (
            " Variance falls for a while too: until all the useful features are in, each sample "
            "picks different ones, and those left out act as noise."
        )
    return CaptionedFigure(
        canvas,
        "More features",
        takeaway,
        "A linear model takes up the most useful feature at each step. The truth is Friedman's "
        "curved function of five inputs, one of which has no linear effect; the other inputs are "
        f"irrelevant. {describe_method(results.get_model('features'))} Bands are 95% intervals.",
    )
