"""Figures of five cases that the U-shaped error curve does not describe."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from biasvar.arrays import Array
from biasvar.book.figures import declare_figure
from biasvar.book.plots.annotations import label_curves, mark_span
from biasvar.book.results import Estimate, SourceResults, get_end_rows
from biasvar.book.sources.beyond import (
    FEATURE_COUNT,
    FEATURE_COUNT_KEY,
    MIN_RUN_LENGTH,
    PENALTY,
    REFERENCE_STUDIES,
    RUN_COUNT,
)
from biasvar.book.sources.beyond.analysis import (
    compute_closed_form,
    get_bagging_rows,
    get_descent_rows,
    get_errors_by_split,
    get_extreme_neighbor_counts,
    get_terms_by_method,
    split_errors_into_runs,
)
from biasvar.plots.axes import set_log_scale, set_parameter_axis
from biasvar.plots.canvas import CaptionedFigure, add_legend, make_panels, record_data
from biasvar.plots.fits import plot_line
from biasvar.plots.style import BLACK, GRAY, ORANGE, PURPLE, SKY_BLUE, TERM_STYLES, TermStyle
from biasvar.plots.terms import plot_term_bars, plot_term_curve, plot_terms
from biasvar.summary.formatting import describe_method, format_number, format_param_value

MAX_POINTS = 80
THEORY_STYLE: dict[str, Any] = {"color": ORANGE, "linewidth": 6, "alpha": 0.3, "zorder": 1}
SPLIT_PANEL_TITLES = {"visits": "repeated visits", "days": "a daily series"}
SPLIT_STYLES = {
    "true": replace(TERM_STYLES["error"], label="true error on new cases"),
    "structured": TermStyle("split by person or by time", SKY_BLUE, "-", "s"),
    "shuffled": TermStyle("shuffled split", ORANGE, "-", "^"),
}


def _plot_descent(ax: Axes, rows: pd.DataFrame, y_max: float) -> None:
    """Plot the terms on a linear axis up to `y_max`; an unstable peak is annotated instead."""
    terms = ["error", "bias2", "variance"]
    positions = set_parameter_axis(ax, FEATURE_COUNT, rows[FEATURE_COUNT])
    for term in terms:
        plot_term_curve(ax, positions, rows, term, TERM_STYLES[term])
    record_data(
        ax,
        rows[
            [FEATURE_COUNT, "reliable", "error_median", *terms, *(f"{term}_se" for term in terms)]
        ],
    )
    n_train, unstable_rows = rows["n_train"].iloc[0], rows[~rows["reliable"]]
    ax.axvline(n_train, color=GRAY, linewidth=0.9, linestyle=":", label="as many inputs as rows")
    notes = [
        f"p = {row[FEATURE_COUNT]}: unstable,\nmedian error {format_number(row['error_median'], 2)}"
        for _, row in unstable_rows.iterrows()
    ]
    if len(notes) > 2:
        notes = [f"unstable at {len(notes)}\nvalues of p"]
    ax.text(0.04, 0.97, "\n".join(notes), transform=ax.transAxes, va="top")
    ax.set(xlabel="inputs used, p", ylabel="mean squared error", ylim=(0, y_max))
    ax.grid(axis="y")
    ax.label_outer()


@declare_figure("double-descent", "reconstruction")
def plot_double_descent(results: SourceResults) -> CaptionedFigure:
    canvas, (left, right) = make_panels(1, 2, height=4.4, sharey=True, width_ratios=(3, 2))
    unpenalized = get_descent_rows(results)
    penalized = get_descent_rows(results, penalized=True)
    theory = compute_closed_form(results)
    n_train = unpenalized["n_train"].iloc[0]
    y_max = 1.15 * unpenalized["error"].where(unpenalized["reliable"], 1).max()
    if not unpenalized[FEATURE_COUNT].min() < n_train < unpenalized[FEATURE_COUNT].max():
        raise results.make_error(
            FEATURE_COUNT_KEY, f"give it values on both sides of n_train, which is {n_train}"
        )
    _plot_descent(left, unpenalized, y_max)
    _plot_descent(right, penalized, y_max)
    theory = theory.loc[unpenalized[FEATURE_COUNT].min() : unpenalized[FEATURE_COUNT].max()]
    for term in theory:
        plot_line(
            left,
            theory.index,
            theory[term],
            f"closed form of {term}",
            in_legend=False,
            **THEORY_STYLE,
        )
    left.plot([], [], label="closed form", **THEORY_STYLE)
    left.set_title("least squares")
    right.set_title(f"ridge, penalty {format_param_value(penalized[PENALTY].iloc[0])}")
    add_legend(canvas)
    last = unpenalized.iloc[-1]
    return CaptionedFigure(
        canvas,
        "Double descent",
        f"Follow the variance up to p = {n_train} and past it: at p = {last[FEATURE_COUNT]} it is "
        f"{Estimate.from_row(last, 'variance')}. Within one input of the dotted line it is "
        "infinite in theory. With the penalty, the largest variance is "
        f"{format_number(penalized['variance'].max())}.",
        "A linear truth in standard normal inputs of fading importance; the model uses the first "
        f"p. {describe_method(results.get_model('double-descent'))} Bands are 95% intervals.",
    )


@declare_figure("bagging", "reconstruction")
def plot_bagging(results: SourceResults) -> CaptionedFigure:
    canvas, (ax,) = make_panels(height=4.3)
    rows = get_bagging_rows(results)
    first, last = get_end_rows(rows)
    plot_terms(ax, rows, "n_estimators", log=False)
    independent = first["variance"] * first["n_estimators"] / rows["n_estimators"]
    label_curves(ax)
    label = "variance if the trees were independent"
    plot_line(ax, rows["n_estimators"], independent, label, color=ORANGE, linestyle="--")
    ax.set_xlabel("trees averaged")
    ax.set_xticks(rows["n_estimators"])
    add_legend(canvas)
    return CaptionedFigure(
        canvas,
        "What bagging does to each term",
        f"From {first['n_estimators']} to {last['n_estimators']} trees, variance goes from "
        f"{format_number(first['variance'])} to {format_number(last['variance'])}, and bias² from "
        f"{format_number(first['bias2'])} to {format_number(last['bias2'])}.",
        "Friedman's first function. Each tree, a lone one too, is fully grown on a bootstrap "
        f"sample. {describe_method(results.get_model('friedman', 'bagging'))} Bands are 95% "
        "intervals.",
    )


@declare_figure("bootstrap-bias", "reconstruction")
def plot_bootstrap_bias(results: SourceResults) -> CaptionedFigure:
    neighbor_counts = get_extreme_neighbor_counts(results)
    canvas, axes = make_panels(1, len(neighbor_counts), height=3.9, sharey=True)
    for ax, k in zip(axes, neighbor_counts, strict=True):
        rows = get_terms_by_method(results, k)
        plot_term_bars(ax, rows, list(rows.index), ["bias2_plus_noise", "variance"])
        ax.set_title(f"{k}-NN")
        ax.label_outer()
    add_legend(canvas)
    rows = get_terms_by_method(results, neighbor_counts[0])
    fractions = (rows["variance"] / rows["error"]).map("{:.0%}".format)
    n_train = rows["n_train"].iloc[0]
    row_counts = [results.get_config(study)["data"]["rows"] for study in ("bootstrap", "disjoint")]
    return CaptionedFigure(
        canvas,
        "The same model, measured in three ways",
        f"Ask of each pair which bar is taller. Variance is truly {fractions['truth']} of "
        f"{neighbor_counts[0]}-NN's error; the bootstrap says {fractions['bootstrap']}, and "
        f"disjoint training sets say {fractions['disjoint']}.",
        f"Friedman's first function, training on {n_train:,} rows. The truth comes from fresh "
        f"training sets, the bootstrap from one table of {row_counts[0]:,} rows, and the disjoint "
        f"sets from one of {row_counts[1]:,}. Whiskers are 95% intervals.",
    )


@declare_figure("heavy-tails", "reconstruction")
def plot_heavy_tails(results: SourceResults) -> CaptionedFigure:
    if (results.get_model("heavy-tails").replicates or 0) < RUN_COUNT * MIN_RUN_LENGTH:
        raise results.make_error(
            "heavy-tails.replicates", f"set it to {RUN_COUNT * MIN_RUN_LENGTH} or more"
        )
    swept_degrees = sorted(set(results.get_rows("heavy-tails")["degree"]))
    degrees = sorted({swept_degrees[0], swept_degrees[len(swept_degrees) // 2], swept_degrees[-1]})
    canvas, axes = make_panels(1, len(degrees), height=3.6)
    for ax, degree in zip(axes, degrees, strict=True):
        errors = split_errors_into_runs(results, degree)
        is_stable = results.get_row("heavy-tails", degree=degree)["reliable"]
        plot_running_mean(ax, errors)
        ax.set_title(f"degree {degree}: {'stable' if is_stable else 'unstable'}")
    axes[0].set_ylabel("squared error")
    add_legend(canvas)
    means = errors.mean(axis=1)
    return CaptionedFigure(
        canvas,
        "Which averages are stable",
        "Where a mean is stable, the black lines close up. A jump is one training set that "
        f"outweighs all before it. At degree {degree} the runs end between "
        f"{format_number(means.min(), 2)} and {format_number(means.max(), 2)}. Each panel has its "
        "own logarithmic scale.",
        f"Polynomials on {results.get_row('heavy-tails')['n_train']} points of the course notes' "
        f"curve, with x drawn afresh. {len(errors)} independent runs of {errors.shape[1]:,} "
        "training sets.",
    )


@declare_figure("shuffled-split", "reconstruction")
def plot_shuffled_split(results: SourceResults) -> CaptionedFigure:
    canvas, axes = make_panels(1, 2, height=4.3, sharey=True)
    factors, setups = [], []
    for ax, (study, title) in zip(axes, SPLIT_PANEL_TITLES.items(), strict=True):
        splits = get_errors_by_split(results, study)
        x = set_parameter_axis(ax, "n_neighbors", splits["true"].index)
        for name, rows in splits.items():
            plot_term_curve(ax, x, rows, "error", SPLIT_STYLES[name])
            record_data(ax, rows.reset_index(), series=SPLIT_STYLES[name].label)
        k = splits["shuffled"]["error"].idxmin()
        estimated, true_error = (splits[name].loc[k, "error"] for name in ("shuffled", "true"))
        mark_span(ax, (k, estimated), (k, true_error), ORANGE)
        factors.append(f"{true_error / estimated:.1f}")
        ax.set(title=title, ylabel="mean squared error", xticks=x)
        ax.grid(axis="y")
        ax.label_outer()
        row_count = results.get_config(study)["data"]["rows"]
        n_train = results.get_row(REFERENCE_STUDIES[study])["n_train"]
        setups.append(f"{row_count:,} rows, and the true error is for training on {n_train:,}")
    axes[0].set_ylim(bottom=0)
    add_legend(canvas)
    return CaptionedFigure(
        canvas,
        "A shuffled split flatters, and picks the wrong model",
        "The arrow stands at the model that the shuffled split picks. Its true error is "
        f"{factors[0]} times what was promised on the left, and {factors[1]} times on the right.",
        f"Nearest neighbours. On the left, both splits are made of one table of {setups[0]}. On "
        f"the right, they are made of one series of {setups[1]}. Bands reach two standard errors. "
        "One series holds few independent stretches, so its band is rough, and its estimate can "
        "be off by luck.",
    )


def plot_running_mean(ax: Axes, runs: Array) -> None:
    """Plot the running mean and median of each row of the positive `runs`, (runs, replicates)."""
    replicate_count = runs.shape[1]
    log_spaced = np.geomspace(min(10, replicate_count), replicate_count, MAX_POINTS)
    counts = np.unique(log_spaced.astype(int))
    means = runs.cumsum(axis=1)[:, counts - 1] / counts
    medians = np.column_stack([np.median(runs[:, :count], axis=1) for count in counts])
    for statistic, curves, color in (("mean", means, BLACK), ("median", medians, PURPLE)):
        for number, curve in enumerate(curves, 1):
            series = f"{statistic} {number}"
            plot_line(ax, counts, curve, series, in_legend=False, color=color, linewidth=1)
        ax.plot([], [], color=color, label=f"{statistic} so far, one line for each run")
    set_log_scale(ax, "x", counts)
    set_log_scale(ax, "y", [medians.min(), means.max()])
    ax.set_xlabel("training sets so far")
    ax.grid(axis="y")
