"""Error against flexibility for each kind of problem, and the page's four rules of thumb."""

import pandas as pd
from matplotlib.axes import Axes

from biasvar.book.figures import declare_figure
from biasvar.book.plots.annotations import label_curves, mark_sides
from biasvar.book.plots.stacked_bars import plot_stacked_terms
from biasvar.book.results import SourceResults
from biasvar.book.sources.wiki import DEGREE_LABELS, FLEXIBLE, PROBLEM_LABELS
from biasvar.book.sources.wiki.analysis import (
    WIDE_STUDY,
    ModelPair,
    describe_winning_sizes,
    get_best_degree,
    get_predictor_count,
    get_rows_by_degree,
    list_model_pairs,
    list_training_sizes,
)
from biasvar.plots.axes import set_log_scale, set_parameter_axis
from biasvar.plots.canvas import (
    CaptionedFigure,
    add_legend,
    make_panels,
    make_panels_above_wide_panel,
    record_data,
)
from biasvar.plots.fits import plot_line, plot_points
from biasvar.plots.style import BLACK, FIT_COLOR, GRAY, ORANGE, SKY_BLUE, TRUTH_COLOR, TermStyle
from biasvar.plots.terms import plot_term_curve, plot_terms, plot_unstable_points
from biasvar.summary.formatting import format_number, format_param_value

ERROR_TERMS = ["error", "train_error", "noise"]
MODEL_STYLES = {
    "rigid": TermStyle("rigid", ORANGE, "-", "^"),
    "flexible": TermStyle("flexible", SKY_BLUE, "-", "s"),
}


def _describe_problem_setup(results: SourceResults, study: str) -> str:
    data = results.get_config(study)["data"]
    replicates = results.get_model(study, "polynomial").replicates
    ripple = f" + {data['ripple']:g} sin(2.5πx)" if data["ripple"] else ""
    method = f"from {replicates:,} training sets, with 95% bands" if replicates else "exact"
    rows = get_rows_by_degree(results, study)
    endpoint_note = ""
    if (rows["train_error"] > rows["error"]).any():
        endpoint_note = (
            " The training inputs include both ends, where a rigid model misses most, so its "
            "training error can be the higher."
        )
    return (
        f"The truth is x − {data['arch']:g}x²{ripple}, seen at "
        f"{list_training_sizes(results, study)[0]} evenly spaced inputs through Gaussian noise of "
        f"standard deviation {data['noise']:g}. Errors are averaged across the range of x, and are "
        f"{method}.{endpoint_note}"
    )


@declare_figure("train-test", "reconstruction")
def plot_train_test(results: SourceResults) -> CaptionedFigure:
    canvas, (ax,) = make_panels(height=4)
    rows = get_rows_by_degree(results, "wiggly-noisy")
    best = get_best_degree(results, "wiggly-noisy")
    plot_terms(ax, rows, "degree", ERROR_TERMS, log=False)
    mark_sides(ax, best, rows["degree"])
    ax.set_ylim(0, 1.15 * rows["error"].max())
    ax.margins(x=0.08)
    label_curves(ax)
    first, last = rows["train_error"].iloc[[0, -1]]
    return CaptionedFigure(
        canvas,
        "Training error and test error",
        f"Training error goes from {format_number(first)} to {format_number(last)}, and gives no "
        f"hint of where to stop. The expected error on test data is lowest at degree {best}.",
        _describe_problem_setup(results, "wiggly-noisy"),
    )


def _plot_fit(ax: Axes, results: SourceResults, study: str, degree: int) -> None:
    examples, param_index = results.get_examples(
        study, "polynomial", degree=degree, n_train=list_training_sizes(results, study)[0]
    )
    assert examples.truth is not None
    x = examples.X[:, 0]
    plot_points(ax, *examples.training_sets[0], color=GRAY, markersize=3.5, zorder=1)
    plot_line(ax, x, examples.truth[:, 0], "truth", color=TRUTH_COLOR, linewidth=1.4)
    plot_line(
        ax, x, examples.predictions[0, :, param_index, 0], "fit", color=FIT_COLOR, linewidth=2.4
    )
    ax.set(xlabel="x", ylabel="y")


def _check_problem_labels(results: SourceResults) -> None:
    """Raise if an override contradicts the labels noisy, smooth and clean."""
    noisy, smooth, clean = (results.get_config(study)["data"] for study in PROBLEM_LABELS)
    if noisy["noise"] <= clean["noise"]:
        raise results.make_error(
            "wiggly-noisy.data.noise", "keep it above the noise of wiggly-clean"
        )
    if abs(smooth["ripple"]) >= min(abs(noisy["ripple"]), abs(clean["ripple"])):
        raise results.make_error(
            "smooth.data.ripple", "keep it below the ripple of the wiggly studies"
        )


def _plot_problem(results: SourceResults, study: str, title: str) -> CaptionedFigure:
    _check_problem_labels(results)
    canvas, axes, terms_ax = make_panels_above_wide_panel(3, height=6.2)
    rows = get_rows_by_degree(results, study)
    log = bool(rows["error"].max() > 10 * rows["error"].min())
    for ax, degree in zip(axes, DEGREE_LABELS, strict=True):
        _plot_fit(ax, results, study, degree)
    errors_by_degree = rows.set_index("degree").loc[list(DEGREE_LABELS), "error"]
    for ax, (degree, name) in zip(axes, DEGREE_LABELS.items(), strict=True):
        is_best = bool(degree == errors_by_degree.idxmin())
        label = f"{name} wins" if is_best else name
        heading = f"{label}\nerror {format_number(errors_by_degree[degree])}"
        ax.set_title(heading, weight="bold" if is_best else "normal")
    add_legend(canvas)
    plot_terms(terms_ax, rows, "degree", [*ERROR_TERMS, "bias2", "variance"], log=log)
    terms_ax.plot(errors_by_degree, "o", markersize=12, color=BLACK, markerfacecolor="none")
    terms_ax.plot(
        errors_by_degree.idxmin(), errors_by_degree.min(), "o", markersize=12, color=BLACK
    )
    label_curves(terms_ax)
    setup = _describe_problem_setup(results, study)
    if log:
        setup += " The lower scale is logarithmic."
    return CaptionedFigure(
        canvas,
        title,
        "Above, three models meet the same sample. Below, rings mark their expected errors, and "
        f"the filled one is the lowest. Of all the degrees, {get_best_degree(results, study)} is "
        "best.",
        setup,
    )


@declare_figure("wiggly-noisy", "reconstruction")
def plot_wiggly_noisy(results: SourceResults) -> CaptionedFigure:
    return _plot_problem(results, "wiggly-noisy", "A wiggly truth in heavy noise")


@declare_figure("smooth", "reconstruction")
def plot_smooth(results: SourceResults) -> CaptionedFigure:
    return _plot_problem(results, "smooth", "A smooth truth")


@declare_figure("wiggly-clean", "reconstruction")
def plot_wiggly_clean(results: SourceResults) -> CaptionedFigure:
    return _plot_problem(results, "wiggly-clean", "A wiggly truth in little noise")


def _describe_rules_setup(results: SourceResults, wide_panel: str) -> str:
    wide = list_model_pairs(results, WIDE_STUDY)[0]
    replicates = results.get_model("smooth").replicates
    method = f"from {replicates:,} training sets" if replicates else "exact"
    return (
        f"{wide_panel}, the truth is linear in {get_predictor_count(results)} predictors. Rigid "
        "and flexible are ridge regressions with penalties "
        f"{format_param_value(wide.rigid['alpha'])} and "
        f"{format_param_value(wide.flexible['alpha'])}, fitted to "
        f"{results.get_model(WIDE_STUDY).replicates:,} fresh training sets, with 95% intervals. "
        "The other panels show this chapter's problems of one predictor. There rigid is the "
        f"quadratic, flexible is degree {FLEXIBLE}, and the terms are "
        f"{method}."
    )


def _select_contrasts(results: SourceResults) -> dict[str, dict[str, ModelPair]]:
    """For each rule, select a case that lacks its condition and then one that meets it."""
    noisy, smooth, wide = (
        list_model_pairs(results, study) for study in ("wiggly-noisy", "smooth", WIDE_STUDY)
    )
    middle = (len(noisy) - 1) // 2
    predictor_count = get_predictor_count(results)
    smooth_at_same_size = min(smooth, key=lambda pair: abs(pair.n_train - noisy[middle].n_train))
    near_square = min(
        wide,
        key=lambda pair: (pair.n_train >= predictor_count, abs(pair.n_train - predictor_count)),
    )
    return {
        "a large sample": {"few rows": noisy[0], "many rows": noisy[-1]},
        f"{predictor_count} predictors": {"many rows": wide[-1], "few rows": near_square},
        "a non-linear truth": {"smooth": smooth_at_same_size, "wiggly": noisy[middle]},
        "heavy noise": {"clean": list_model_pairs(results, "wiggly-clean")[0], "noisy": noisy[0]},
    }


@declare_figure("flexibility-rules", "reconstruction")
def plot_flexibility_rules(results: SourceResults) -> CaptionedFigure:
    canvas, axes = make_panels(2, 2, height=6.4)
    canvas.set_layout_engine("constrained", hspace=0.08, wspace=0.06)
    contrasts = _select_contrasts(results)
    for ax, (rule, cases) in zip(axes, contrasts.items(), strict=True):
        rows = pd.DataFrame([row for pair in cases.values() for row in (pair.rigid, pair.flexible)])
        plot_stacked_terms(ax, rows, [0, 1, 2.6, 3.6], [*MODEL_STYLES] * 2)
        names = [
            f"{name}\nn = {pair.n_train:,}\n{pair.winner} wins" for name, pair in cases.items()
        ]
        ax.set_xticks([0.5, 3.1], names, minor=True)
        ax.tick_params(axis="x", which="minor", length=0, pad=22)
        ax.set_title(rule)
    add_legend(canvas)
    return CaptionedFigure(
        canvas,
        "Four rules of thumb",
        "In each panel the rule's condition is absent on the left and met on the right, and the "
        "shorter bar wins. The flexible model has less blue and more orange, so the question is "
        "always which of the two weighs more.",
        _describe_rules_setup(results, "At the upper right"),
    )


def _plot_excess_errors(ax: Axes, pairs: list[ModelPair]) -> None:
    x = set_parameter_axis(ax, "n_train", [pair.n_train for pair in pairs])
    y_values = []
    for model, style in MODEL_STYLES.items():
        rows = pd.DataFrame([getattr(pair, model) for pair in pairs])
        error_columns = [name for name in rows if name.startswith("error") and name != "error_se"]
        rows[error_columns] = rows[error_columns].sub(rows["noise"], axis=0)
        plot_term_curve(ax, x, rows, "error", style)
        is_unstable = ~rows["reliable"].to_numpy()
        if is_unstable.any():
            plot_unstable_points(ax, x[is_unstable], rows[is_unstable], style.color)
        record_data(
            ax, series=model, n_train=x, above_noise=rows["error"].array, se=rows["error_se"].array
        )
        y_values += rows["error"].tolist()
    set_log_scale(ax, "y", y_values)
    ax.grid(axis="y")


@declare_figure("rule-exceptions", "reconstruction")
def plot_rule_exceptions(results: SourceResults) -> CaptionedFigure:
    canvas, axes = make_panels(1, 3, height=3.4)
    titles = {
        "smooth": "a smooth truth",
        WIDE_STUDY: f"{get_predictor_count(results)} predictors",
        "wiggly-noisy": "heavy noise",
    }
    for ax, (study, title) in zip(axes, titles.items(), strict=True):
        _plot_excess_errors(ax, list_model_pairs(results, study))
        ax.set_title(title)
    axes[1].axvline(
        get_predictor_count(results), color=GRAY, linewidth=1, label="as many rows as predictors"
    )
    axes[0].set_ylabel("error above the noise")
    add_legend(canvas)
    smooth, wide, noisy = (
        describe_winning_sizes(list_model_pairs(results, study), "flexible") for study in titles
    )
    return CaptionedFigure(
        canvas,
        "Where the rules give way",
        f"The lower curve wins. With a smooth truth, the flexible model wins {smooth}. With "
        f"{get_predictor_count(results)} predictors it wins {wide}. In heavy noise it wins "
        f"{noisy}.",
        _describe_rules_setup(results, "In the middle"),
    )
