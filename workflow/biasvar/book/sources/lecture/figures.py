"""The terms against complexity, estimates of the error, and the lecture's pictures of fits."""

from itertools import product
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Circle

from biasvar.arrays import Array
from biasvar.book.figures import declare_figure
from biasvar.book.plots.annotations import label_curves, mark_sides
from biasvar.book.results import Estimate, SourceResults
from biasvar.book.sources.lecture import MODEL_DESCRIPTION, PENALTY
from biasvar.book.sources.lecture.analysis import (
    compute_mean_estimates,
    get_best_penalty_row,
    get_largest_size,
    get_penalty_rows,
    list_estimation_methods,
)
from biasvar.book.trends import describe_change
from biasvar.plots.axes import MORE_FLEXIBLE
from biasvar.plots.canvas import CaptionedFigure, add_legend, make_panels, record_data
from biasvar.plots.fits import downsample_examples, plot_fits, plot_line, plot_points
from biasvar.plots.style import (
    AVERAGE_COLOR,
    FIT_COLOR,
    GRAY,
    LIGHT_GRAY,
    ORANGE,
    PURPLE,
    SKY_BLUE,
    TRUTH_COLOR,
    TermStyle,
)
from biasvar.plots.terms import plot_term_curve, plot_terms
from biasvar.summary.formatting import format_number, format_param_value, join_names

RING_COUNT = 4
METHOD_STYLES = {
    "jackknife": TermStyle("leave-one-out", PURPLE, "-", "D"),
    "kfold": TermStyle("cross-validation in folds", ORANGE, "-", "s"),
    "bootstrap": TermStyle("bootstrap", SKY_BLUE, "-", "^"),
}
PENALTY_LABEL = f"penalty λ {MORE_FLEXIBLE}"
PLOTTED_FIT_COUNT = 16
DART_COUNT = 50


def _plot_estimate(ax: Axes, rows: pd.DataFrame, style: TermStyle) -> None:
    plot_term_curve(ax, rows[PENALTY].to_numpy(dtype=float), rows, "error", style)
    record_data(ax, rows, series=style.label)


@declare_figure("complexity", "reconstruction")
def plot_complexity(results: SourceResults) -> CaptionedFigure:
    canvas, (ax,) = make_panels(height=4.4)
    rows = get_penalty_rows(results)
    best = get_best_penalty_row(results)
    plot_terms(ax, rows, PENALTY, log=False)
    ax.set_ylim(top=1.1 * ax.get_ylim()[1])
    mark_sides(ax, best[PENALTY], rows[PENALTY])
    label_curves(ax)
    takeaway = (
        f"The sum of the three terms is lowest at λ = {format_param_value(best[PENALTY])}, where "
        f"it is {Estimate.from_row(best, 'error')}."
    )
    if "jackknife" in list_estimation_methods(results):
        measured = compute_mean_estimates(results, "jackknife")
        _plot_estimate(ax, measured, TermStyle("measured on held-out points", PURPLE, "none", "D"))
        takeaway += (
            " The diamonds use no decomposition: they are squared misses on a noisy row that was "
            f"left out of the fit, in {measured['samples'].max():,} samples."
        )
        add_legend(canvas)
    ax.set_xlabel(PENALTY_LABEL)
    return CaptionedFigure(
        canvas,
        "Complexity pulls the two terms in opposite directions",
        takeaway,
        f"{MODEL_DESCRIPTION} {results.get_model('sine').replicates:,} training sets of "
        f"{get_largest_size(results)} rows. Bands are 95% intervals.",
    )


@declare_figure("error-estimates", "reconstruction")
def plot_error_estimates(results: SourceResults) -> CaptionedFigure:
    canvas, axes = make_panels(1, 2, height=4.5, sharey=True)
    setups = []
    y_values = []
    resample_count = results.get_config("sine")["selection"]["resamples"]
    for ax, side, study in zip(axes, ("left", "right"), ("sine", "larger-sine"), strict=True):
        rows = get_penalty_rows(results, study)
        selection = results.get_config(study)["selection"]
        plot_terms(ax, rows, PENALTY, ["error", "train_error"], log=True)
        y_values += rows["train_error"].tolist()
        for method in list_estimation_methods(results, study):
            means = compute_mean_estimates(results, method, study)
            _plot_estimate(ax, means, METHOD_STYLES[method])
            y_values += means.loc[means["reliable"], "error"].tolist()
        y_values += rows.loc[rows["reliable"], "error"].tolist()
        ax.set(
            title=f"{get_largest_size(results, study)} rows, {selection['folds']} folds",
            xlabel=PENALTY_LABEL,
        )
        ax.label_outer()
        setups.append(f"{selection['samples']:,} samples on the {side}")
    axes[0].set_ylim(min(y_values) / 1.15, max(y_values) * 1.15)
    add_legend(canvas)
    return CaptionedFigure(
        canvas,
        "Estimates of the error from the training data alone",
        "The black curve is what each method aims at. The training error lies below it, most of "
        "all for flexible models. The other estimates lean above it, by less the more of the rows "
        "they train on. The scale is logarithmic.",
        f"{MODEL_DESCRIPTION} Each estimate is averaged over {' and '.join(setups)}, and bands are "
        f"95% intervals of that mean. The bootstrap makes {resample_count} resamples, and scores "
        "each on the rows that it left out.",
    )


@declare_figure("classification", "reconstruction")
def plot_classification(results: SourceResults) -> CaptionedFigure:
    canvas, (left, right) = make_panels(1, 2, height=4.5)
    probabilities, decisions = (
        results.get_rows("classes", name) for name in ("probabilities", "decisions")
    )
    if set(probabilities["n_neighbors"]) != set(decisions["n_neighbors"]):
        raise results.make_error(
            "classes.models", "give probabilities and decisions the same sweep"
        )
    plot_terms(left, probabilities, "n_neighbors", ylabel="Brier score")
    terms = ["error", "domingos_bias", "domingos_variance", "domingos_noise"]
    plot_terms(right, decisions, "n_neighbors", terms, ylabel="error rate")
    for ax, title in ((left, "probabilities: squared loss"), (right, "decisions: 0-1 loss")):
        ax.set(title=title)
    add_legend(canvas)
    best_probabilities, best_decisions = (
        results.get_best_row("classes", name) for name in ("probabilities", "decisions")
    )
    return CaptionedFigure(
        canvas,
        "One classifier, scored in two ways",
        "Either way, bias rules on the left and variance on the right, so neither always "
        f"dominates. The probabilities are best at k = {best_probabilities['n_neighbors']}, and "
        f"the decisions at k = {best_decisions['n_neighbors']}.",
        "Nearest neighbours on two overlapping mixtures of Gaussians, fitted to "
        f"{results.get_model('classes', 'decisions').replicates:,} fresh training sets of "
        f"{best_decisions['n_train']:,} rows. The Brier score is summed over both classes. The "
        "error rate is split by Domingos's definition. Bands are 95% intervals.",
    )


class _DartBoard(NamedTuple):
    """The residuals of one model's fits at the truth's maximum and minimum, and their terms."""

    residuals: Array
    bias2: float
    variance: float
    label: str


def _make_dart_board(results: SourceResults, penalty: float, n_train: int) -> _DartBoard:
    examples, param_index = results.get_examples("sine", n_train=n_train, **{PENALTY: penalty})
    assert examples.truth is not None
    extrema = [examples.truth.argmax(), examples.truth.argmin()]
    predictions = examples.predictions[:DART_COUNT, extrema, param_index, 0]
    residuals = predictions - examples.truth[extrema, 0]
    return _DartBoard(
        residuals,
        bias2=(residuals.mean(axis=0) ** 2).mean(),
        variance=residuals.var(axis=0, ddof=1).mean(),
        label=f"λ = {format_param_value(penalty)}, {n_train} rows",
    )


def _list_dart_boards(results: SourceResults) -> list[_DartBoard]:
    """List four boards: two of lower bias² and then two of higher, each pair by variance."""
    penalties = get_penalty_rows(results)[PENALTY].to_numpy()
    sizes = results.get_rows("sine")["n_train"]
    weak_penalty = penalties[2 * (len(penalties) - 1) // 3]
    boards = []
    for penalty, n_train in product((weak_penalty, penalties[0]), (sizes.max(), sizes.min())):
        # The penalty is added to a sum over rows, so its equivalent is proportional to n_train.
        equivalent = penalty * n_train / sizes.max()
        nearest = penalties[np.abs(np.sqrt(penalties) - np.sqrt(equivalent)).argmin()]
        boards.append(_make_dart_board(results, nearest, n_train))
    # The measured terms, not the hyperparameters, determine each board's title.
    boards.sort(key=attrgetter("bias2"))
    by_variance = attrgetter("variance")
    return sorted(boards[:2], key=by_variance) + sorted(boards[2:], key=by_variance)


@declare_figure("darts", "reconstruction")
def plot_dart_boards(results: SourceResults) -> CaptionedFigure:
    boards = _list_dart_boards(results)
    radius = np.ceil(max(np.hypot(*board.residuals.T).max() for board in boards) * 5) / 5
    canvas, axes = make_panels(2, 2, width=6.4, height=7.0, sharex=True, sharey=True)
    levels = product(("lower", "higher"), repeat=2)
    for ax, board, (bias_level, variance_level) in zip(axes, boards, levels, strict=True):
        plot_darts(ax, board.residuals, radius)
        ax.set(xlabel="miss at the crest", ylabel="miss at the trough")
        ax.set_title(f"{bias_level} bias, {variance_level} variance\n{board.label}")
        ax.label_outer(remove_inner_ticks=True)
    canvas.set_layout_engine("constrained", h_pad=0.12)
    add_legend(canvas)
    return CaptionedFigure(
        canvas,
        "Four dart players",
        "Bias is the distance from the cross to the diamond, and variance is the scatter around "
        "the diamond. Read down for the one, and across for the other.",
        f"{MODEL_DESCRIPTION} Each of the {len(boards[-1].residuals)} darts on a board is one fit: "
        "its misses at the sine's crest and at its trough.",
    )


@declare_figure("set-up", "reconstruction")
def plot_set_up(results: SourceResults) -> CaptionedFigure:
    penalty = get_best_penalty_row(results)[PENALTY]
    examples, param_index = results.get_examples(
        "sine", n_train=get_largest_size(results), **{PENALTY: penalty}
    )
    assert examples.truth is not None
    x = examples.X[:, 0]
    truth = examples.truth[:, 0]
    samples = examples.training_sets[:3]
    peak_index = truth.argmax()
    canvas, axes = make_panels(1, len(samples), height=3.2, sharey=True)
    residuals = []
    for index, (ax, sample) in enumerate(zip(axes, samples, strict=True)):
        fit = examples.predictions[index, :, param_index, 0]
        plot_points(ax, *sample, "training set", color=GRAY, markersize=3.5, zorder=2)
        plot_line(ax, x, truth, "truth", color=TRUTH_COLOR)
        plot_line(ax, x, fit, "fit", color=FIT_COLOR)
        ax.axvline(x[peak_index], color=GRAY, linewidth=0.9, linestyle=":", label="one fixed input")
        ax.set(title=f"training set {index + 1}", xlabel="x", ylabel="y")
        ax.label_outer()
        residuals.append(format_number(fit[peak_index] - truth[peak_index], 2))
    add_legend(canvas)
    return CaptionedFigure(
        canvas,
        "The data are random, so the model is too",
        f"Follow the dotted line. The truth there never moves, yet the fits miss it by "
        f"{join_names(residuals)}. The analysis is about the mean square of such misses.",
        f"{MODEL_DESCRIPTION} {get_largest_size(results)} rows in each training set, and λ = "
        f"{format_param_value(penalty)}.",
    )


@declare_figure("learned-models", "reconstruction")
def plot_learned_models(results: SourceResults) -> CaptionedFigure:
    canvas, axes = make_panels(1, 3, height=3.3, sharey=True)
    rows = get_penalty_rows(results)
    plotted_rows = rows.iloc[0], get_best_penalty_row(results), rows.iloc[-1]
    for ax, row in zip(axes, plotted_rows, strict=True):
        examples, param_index = results.get_examples(
            "sine", n_train=get_largest_size(results), **{PENALTY: row[PENALTY]}
        )
        plot_fits(ax, downsample_examples(examples, 2), param_index, PLOTTED_FIT_COUNT)
        ax.set_title(f"λ = {format_param_value(row[PENALTY])}")
        ax.label_outer()
    add_legend(canvas)
    example_count = len(examples.predictions)
    return CaptionedFigure(
        canvas,
        "Many learned models, their average and the truth",
        "The gap between the dashed average and the truth is bias, and the width of the bundle "
        "shows variance. From left to right, "
        f"{describe_change('bias2', plotted_rows[0], plotted_rows[-1])} and "
        f"{describe_change('variance', plotted_rows[0], plotted_rows[-1])}.",
        f"{MODEL_DESCRIPTION} {min(example_count, PLOTTED_FIT_COUNT)} fits on "
        f"{get_largest_size(results)} rows are drawn, and {example_count} are averaged. The middle "
        "penalty has the lowest error.",
    )


def plot_darts(ax: Axes, errors: Array, radius: float) -> None:
    """Plot `errors`, (estimates, 2), each an estimate minus the truth, and their mean."""
    for ring in range(RING_COUNT, 0, -1):
        color = "#F1F1F1" if ring % 2 else "white"
        ring_radius = radius * ring / RING_COUNT
        ax.add_patch(Circle((0, 0), ring_radius, facecolor=color, edgecolor=LIGHT_GRAY))
    outline: dict[str, Any] = {"markeredgecolor": "white", "markeredgewidth": 0.5}
    x, y = errors.T
    plot_points(ax, x, y, "one training set", color=FIT_COLOR, alpha=0.7, markersize=4.5, **outline)
    x, y = errors.mean(axis=0)
    plot_points(ax, x, y, "their average", color=AVERAGE_COLOR, marker="D", markersize=8, **outline)
    plot_points(
        ax, [0], [0], "truth", color=TRUTH_COLOR, marker="+", markersize=14, markeredgewidth=1.3
    )
    limits = -1.04 * radius, 1.04 * radius
    ax.set(xlim=limits, ylim=limits, aspect="equal")
    ticks = np.linspace(-radius, radius, 5)
    ax.set(xticks=ticks, yticks=ticks)
    ax.spines[:].set_visible(False)
