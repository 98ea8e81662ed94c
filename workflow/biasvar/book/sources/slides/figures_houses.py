"""Figures on house prices: diagnosis from two errors, and each term separately."""

from dataclasses import replace

import pandas as pd
from matplotlib.axes import Axes

from biasvar.book.figures import declare_figure
from biasvar.book.plots.stacked_bars import plot_stacked_components
from biasvar.book.results import SourceResults
from biasvar.book.sources.slides import (
    CAT_ERRORS,
    CONSTANT,
    CUBIC,
    HIGH_DEGREE,
    LARGE_SIZE,
    LINE,
    MEDIUM_SIZE,
    SMALL_SIZE,
)
from biasvar.book.sources.slides.analysis import (
    LARGE_PERCENT,
    diagnose_error_rates,
    get_house_rows,
    select_diagnosis_examples,
)
from biasvar.book.sources.slides.layout import (
    FLOOR_AREA,
    describe_house_setup,
    get_house_axis_options,
    label_axes,
)
from biasvar.plots.canvas import CaptionedFigure, add_legend, make_panels, record_data
from biasvar.plots.fits import downsample_examples, plot_fits, plot_line, plot_points
from biasvar.plots.style import FIT_COLOR, GRAY, TERM_STYLES, TRUTH_COLOR
from biasvar.summary.formatting import format_number

NOISE_STYLE, BIAS_STYLE, VARIANCE_STYLE = (
    TERM_STYLES[term] for term in ("noise", "bias2", "variance")
)


@declare_figure("diagnosis", "reconstruction")
def plot_diagnosis(results: SourceResults) -> CaptionedFigure:
    canvas, (ax,) = make_panels(height=3.3)
    errors = pd.DataFrame(CAT_ERRORS, columns=["training", "validation"])
    generalization_gap = errors["validation"] - errors["training"]
    components = {
        replace(BIAS_STYLE, label="training error"): errors["training"],
        replace(VARIANCE_STYLE, label="gap up to the validation error"): generalization_gap,
    }
    labels = [f"{training:g}% and {validation:g}%" for training, validation in CAT_ERRORS]
    plot_stacked_components(
        ax, labels, components, [f"→ {diagnose_error_rates(*pair)}" for pair in CAT_ERRORS]
    )
    ax.set_xlabel("error (%)")
    add_legend(canvas)
    return CaptionedFigure(
        canvas,
        "Diagnosis from two numbers",
        "Each bar is one classifier's validation error, cut in two. A long blue part points to "
        "bias, and a long orange part points to variance.",
        "The training and validation errors of the slides' four cat classifiers. A part of "
        f"{LARGE_PERCENT} percentage points or more counts as long.",
    )


@declare_figure("diagnosis-check", "reconstruction")
def plot_diagnosis_check(results: SourceResults) -> CaptionedFigure:
    cases = select_diagnosis_examples(results)
    canvas, axes = make_panels(len(cases), 1, height=1.25 * len(cases) + 0.9, sharex=True)
    for ax, (_, case) in zip(axes, cases.iterrows(), strict=True):
        components = {
            NOISE_STYLE: [0, case["noise"]],
            BIAS_STYLE: [case["train_error"], case["bias2"]],
            VARIANCE_STYLE: [case["error"] - case["train_error"], case["variance"]],
        }
        rule_says_bias = case["biased"] == case["correct"]
        notes = [
            "→ bias" if is_bias else "→ variance" for is_bias in (rule_says_bias, case["biased"])
        ]
        plot_stacked_components(ax, ["by the rule", "in truth"], components, notes)
        verdict = "right" if case["correct"] else "wrong"
        ax.set_title(f"degree {case['degree']} on {case['n_train']} sales: the rule is {verdict}")
    axes[-1].set_xlabel("mean squared error")
    add_legend(canvas)
    takeaway = (
        "The rule reads the training error as bias and the gap as variance, and blames the larger. "
        "It has no place for noise, so it shares the grey part out between the other two."
    )
    if not cases["correct"].all():
        takeaway += " In the last case, that makes noise pass for bias."
    return CaptionedFigure(
        canvas,
        "The rule, where we can check it",
        takeaway,
        describe_house_setup(results, "house", describe_terms=True),
    )


@declare_figure("noise", "reconstruction")
def plot_noise(results: SourceResults) -> CaptionedFigure:
    canvas, (ax,) = make_panels(width=6.4, height=4)
    examples, _ = results.get_examples("houses", "polynomial", n_train=LARGE_SIZE)
    assert examples.truth is not None
    variance = results.get_row("houses", "polynomial")["noise"]
    x = examples.X[:, 0]
    truth = examples.truth[:, 0]
    half_width = 2 * variance**0.5
    band_label = "± 2 standard deviations of noise"
    plot_points(ax, *examples.training_sets[0], "sales", markersize=3.5, color=GRAY)
    plot_line(ax, x, truth, "truth", color=TRUTH_COLOR, linewidth=2)
    ax.fill_between(
        x, truth - half_width, truth + half_width, color=GRAY, alpha=0.15, lw=0, label=band_label
    )
    label_axes([ax], get_house_axis_options(results))
    add_legend(canvas)
    return CaptionedFigure(
        canvas,
        "Noise",
        "Sales scatter around the true curve. Even a model that knew the curve would have a mean "
        f"squared error of {format_number(variance)}.",
        describe_house_setup(results, LARGE_SIZE),
    )


def _plot_example_fits(results: SourceResults, degree: int, title: str) -> CaptionedFigure:
    canvas, axes = make_panels(1, 3, height=3.3)
    filters = {"degree": degree, "n_train": SMALL_SIZE}
    examples, param_index = results.get_examples("houses", "polynomial", **filters)
    for index, ax in enumerate(axes[:2]):
        fit = examples.predictions[index, :, param_index, 0]
        plot_points(ax, *examples.training_sets[index], "sales", markersize=3.5, color=GRAY)
        plot_line(ax, examples.X[:, 0], fit, "individual fits", color=FIT_COLOR)
        ax.set_title(f"training set {index + 1}")
    plot_fits(axes[2], downsample_examples(examples, 2), param_index)
    axes[2].set_title(f"{len(examples.predictions)} training sets")
    label_axes(axes, get_house_axis_options(results))
    add_legend(canvas)
    bias2, variance = (
        results.get_term(term, "houses", "polynomial", **filters) for term in ("bias2", "variance")
    )
    return CaptionedFigure(
        canvas,
        title,
        "On the right, the gap from the average fit to the truth is the bias, and the width of the "
        f"bundle shows the variance. Here bias² is {bias2} and variance "
        f"is {variance}.",
        describe_house_setup(results, SMALL_SIZE, describe_terms=True),
    )


@declare_figure("constant-fits", "reconstruction")
def plot_constant_fits(results: SourceResults) -> CaptionedFigure:
    return _plot_example_fits(results, CONSTANT, "Fitting a constant")


@declare_figure("polynomial-fits", "reconstruction")
def plot_polynomial_fits(results: SourceResults) -> CaptionedFigure:
    return _plot_example_fits(results, HIGH_DEGREE, f"Fitting a polynomial of degree {HIGH_DEGREE}")


def _plot_pointwise_terms(ax: Axes, results: SourceResults, degree: int) -> float:
    """Stack the terms along x, and return the floor area with the largest error."""
    selected_row = get_house_rows(results, degree=degree, n_train=MEDIUM_SIZE)[
        ["degree", "n_train"]
    ]
    points = results.get_model("houses", "polynomial").pointwise.merge(selected_row)
    terms = ["noise", "bias2", "variance"]
    styles = [TERM_STYLES[term] for term in terms]
    colors, names = [style.color for style in styles], [style.label for style in styles]
    ax.stackplot(points["x"], points[terms].T, colors=colors, labels=names, alpha=0.85)
    error_style = TERM_STYLES["error"]
    ax.plot(points["x"], points["error"], color=error_style.color, label=error_style.label)
    ax.set(title=f"degree {degree}", xlabel=FLOOR_AREA, xmargin=0.02)
    record_data(ax, points[["x", *terms, "error"]])
    return points["x"].iloc[points["error"].argmax()]


@declare_figure("pointwise-error", "reconstruction")
def plot_pointwise_error(results: SourceResults) -> CaptionedFigure:
    canvas, axes = make_panels(1, 3, height=3.4, sharey=True)
    degrees = LINE, CUBIC, HIGH_DEGREE
    worst_areas = [
        _plot_pointwise_terms(ax, results, degree) for ax, degree in zip(axes, degrees, strict=True)
    ]
    axes[0].set_ylabel("expected squared error")
    add_legend(canvas)
    return CaptionedFigure(
        canvas,
        "The three parts at each input",
        "Noise is the same everywhere. Bias² vanishes where the average fit crosses the truth, and "
        "variance is greatest near the ends, where a fit has neighbours on one side only. The line "
        f"does worst at {worst_areas[0]:,.0f} square feet.",
        describe_house_setup(results, MEDIUM_SIZE, describe_terms=True),
    )
