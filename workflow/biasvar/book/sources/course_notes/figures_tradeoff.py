"""The terms of the decomposition, which the notes describe but do not compute."""

import numpy as np
from matplotlib.ticker import MaxNLocator, PercentFormatter

from biasvar.book.figures import declare_figure
from biasvar.book.plots.annotations import label_curves, mark_values
from biasvar.book.results import SourceResults, get_end_rows
from biasvar.book.sources.course_notes import GRID_STEPS
from biasvar.book.sources.course_notes.analysis import (
    compute_image_errors,
    compute_mean_image_distances,
)
from biasvar.plots.canvas import (
    CaptionedFigure,
    add_legend,
    make_panels,
    make_panels_above_wide_panel,
    record_data,
)
from biasvar.plots.fits import downsample_examples, plot_fits
from biasvar.plots.style import AVERAGE_COLOR, FIT_COLOR
from biasvar.plots.terms import plot_terms
from biasvar.summary.formatting import describe_method, format_number


@declare_figure("coin", "reconstruction")
def plot_coin(results: SourceResults) -> CaptionedFigure:
    canvas, (ax,) = make_panels(height=3)
    rows = results.get_rows("coin", n_train=results.get_row("coin")["n_train"])
    plot_terms(ax, rows, "n_neighbors", ["error", "train_error"], log=False, ylabel="error rate")
    ax.set(ylim=(-0.03, 0.6), xticks=rows["n_neighbors"])
    ax.yaxis.set_major_formatter(PercentFormatter(1, 0))
    label_curves(ax)
    return CaptionedFigure(
        canvas,
        "Nothing predicts a fair coin",
        "A flexible model can learn its training tosses by heart, down to an error of "
        f"{rows['train_error'].min():.0%}. On new tosses, the best of them errs "
        f"{rows['error'].min():.0%} of the time.",
        "Each model guesses by a vote of the nearest training tosses, in two inputs that say "
        f"nothing about the coin. {describe_method(results.get_model('coin'))}",
    )


@declare_figure("total-error", "same generator")
def plot_total_error(results: SourceResults) -> CaptionedFigure:
    canvas, axes, terms_ax = make_panels_above_wide_panel(3, height=6.2)
    rows = results.get_rows("curve").sort_values("degree")
    best = results.get_best_row("curve")
    panels = {"too rigid": rows.iloc[0], "best": best, "too flexible": rows.iloc[-1]}
    for ax, (name, row) in zip(axes, panels.items(), strict=True):
        examples, param_index = results.get_examples("curve", degree=row["degree"])
        plot_fits(
            ax, downsample_examples(examples, 2), param_index, show_average=False, ylim=(-10, 170)
        )
        name = "best" if row["degree"] == best["degree"] else name
        ax.set_title(f"degree {row['degree']}: {name}")
    add_legend(canvas)
    plot_terms(terms_ax, rows, "degree", log=False)
    terms_ax.set(ylim=np.array([-0.03, 1.1]) * rows["error"].max())
    mark_values(terms_ax, rows["degree"], rows["error"], "{:.0f}")
    label_curves(terms_ax)
    first, last = get_end_rows(rows)
    return CaptionedFigure(
        canvas,
        "Total error and its three parts",
        f"Bias² falls and variance rises, so the error makes a U, lowest at degree "
        f"{best['degree']}. Degree {first['degree']} owes {first['bias2'] / first['error']:.0%} of "
        f"its error to bias², and degree {last['degree']} owes "
        f"{last['variance'] / last['error']:.0%} of its own to variance.",
        f"Polynomials on the notes' process, with x fixed at the first sample. Above: fits to "
        f"{len(examples.predictions)} draws of the noise. Below: the terms, averaged across the "
        f"range of x that is drawn above. {describe_method(results.get_model('curve'))}",
    )


@declare_figure("knn-tradeoff", "same generator")
def plot_knn_tradeoff(results: SourceResults) -> CaptionedFigure:
    canvas, (error_ax, terms_ax) = make_panels(2, 1, height=5.8, sharex=True)
    rows = results.get_rows("mixture").sort_values("n_neighbors")
    best = results.get_best_row("mixture")
    plot_terms(error_ax, rows, "n_neighbors", ["error", "bayes_error"], ylabel="error rate")
    error_ax.set(xlabel="", ylim=(0.8 * best["bayes_error"], 1.2 * rows["error"].max()))
    for k in sorted({*GRID_STEPS, best["n_neighbors"]}):
        error = results.get_row("mixture", n_neighbors=k)["error"]
        error_ax.annotate(
            f"{k}-NN\n{error:.1%}",
            (k, error),
            (0, 18),
            textcoords="offset points",
            ha="center",
            arrowprops={"arrowstyle": "-"},
        )
    plot_terms(
        terms_ax, rows, "n_neighbors", ["bias2", "variance"], ylabel="part of the error rate"
    )
    for ax in (error_ax, terms_ax):
        ax.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5]))
        ax.yaxis.set_major_formatter(PercentFormatter(1, 0))
        label_curves(ax)
    seed = results.get_config("mixture")["data"]["centres_seed"]
    return CaptionedFigure(
        canvas,
        "The trade-off for nearest neighbours",
        f"With fewer neighbours, bias² gives way to variance. The error is lowest at k = "
        f"{best['n_neighbors']}, where it is {best['error']:.1%}. No classifier can beat the Bayes "
        f"error of {best['bayes_error']:.1%}.",
        f"The mixture with the centres of seed {seed}, and half of the rows in each class, as in "
        f"the notes. {describe_method(results.get_model('mixture'))} The terms are Kohavi and "
        f"Wolpert's; their noise is {best['noise']:.1%} at every k. Bands are 95% intervals.",
    )


@declare_figure("typical-picture", "reconstruction")
def plot_typical_picture(results: SourceResults) -> CaptionedFigure:
    images = results.read_csv("fits", "digits").to_numpy()
    image_errors = compute_image_errors(results)
    to_another, to_average = compute_mean_image_distances(results)
    indices = [position * len(images) // 3 for position in range(3)]
    panels = {
        f"portrait {number}": (images[index], image_errors[index])
        for number, index in enumerate(indices, 1)
    }
    panels["the average"] = images.mean(axis=0), to_average
    canvas, axes = make_panels(2, 4, height=4.2, sharey="row")
    for image_ax, bar_ax, (title, (pixels, image_error)) in zip(
        axes, axes[4:], panels.items(), strict=False
    ):
        image_ax.imshow(
            pixels.reshape(8, 8), cmap="gray_r", vmin=3, vmax=15, interpolation="lanczos"
        )
        image_ax.set(title=title, xticks=[], yticks=[])
        image_ax.spines[:].set_visible(True)
        record_data(image_ax, pixel=np.arange(len(pixels)), ink=pixels, error=image_error)
        bars = bar_ax.bar(
            0, image_error, color=AVERAGE_COLOR if title == "the average" else FIT_COLOR
        )
        bar_ax.bar_label(bars, [format_number(image_error)], padding=3)
        bar_ax.set(xlim=(-1, 1), ylim=(0, 1.25 * image_errors[indices].max()), xticks=[], yticks=[])
        bar_ax.spines["left"].set_visible(False)
    axes[4].set_ylabel("squared error on\nthe other fours")
    return CaptionedFigure(
        canvas,
        "Three portraits and a type",
        "Take each picture as a guess at what the next four will look like. The blurred average is "
        f"nobody's handwriting, yet its error is {format_number(to_average)} per pixel, where that "
        f"of a single portrait averages {format_number(to_another)}.",
        f"{len(images)} handwritten fours stand in for the notes' dogs. They are from Alpaydin and "
        "Kaynak's digits, as bundled with scikit-learn, and their 8 × 8 pixels are drawn smoothed.",
    )
