"""The polygons, and the polynomials on R's samples. Colors, widths and limits are the notes'."""

from matplotlib.axes import Axes

from biasvar.book.figures import declare_figure
from biasvar.book.results import SourceResults
from biasvar.book.sources.course_notes import DEGREES, HIGH_VARIANCE_SAMPLES, POLYGON_SIDES
from biasvar.book.sources.course_notes.analysis import (
    compute_missed_area,
    get_first_sample,
    get_polynomial_fit,
    make_polygon,
)
from biasvar.plots.canvas import Canvas, CaptionedFigure, add_legend, make_panels
from biasvar.plots.fits import plot_line, plot_points
from biasvar.summary.formatting import format_number

R_LINE_WIDTH = 0.75  # R's unit of line width, in points
R_PALETTE_RED = "#DF536B"
DEGREE_COLORS = dict(zip(DEGREES, ("black", "red", "blue", "lime"), strict=True))
PROCESS_DESCRIPTION = "x = 5 + 5·Beta(0.3, 1) and y = 108 − 312500/x⁵ + U(−10, 10)"
SAMPLE_DESCRIPTION = f"R's 15 points for seed 474, with {PROCESS_DESCRIPTION}."


@declare_figure("polygons", "exact")
def plot_polygons(results: SourceResults) -> CaptionedFigure:
    canvas, (ax,) = make_panels(width=5.2, height=4.6)
    plot_line(ax, *make_polygon(100), "circle (reality)", color="black", linewidth=3 * R_LINE_WIDTH)
    for side_count, color in zip(POLYGON_SIDES, ("red", "blue"), strict=True):
        plot_line(
            ax,
            *make_polygon(side_count),
            f"{side_count}-gon",
            color=color,
            linewidth=2 * R_LINE_WIDTH,
        )
    ax.set(aspect="equal", xlim=(-1.08, 1.08), ylim=(-1.08, 1.08))
    ax.set_axis_off()
    add_legend(canvas)
    coarse, fine = POLYGON_SIDES
    return CaptionedFigure(
        canvas,
        "Two models of a circle",
        f"The {coarse}-gon misses {compute_missed_area(coarse):.0%} of the disc and the {fine}-gon "
        f"{compute_missed_area(fine):.1%}. More sides, less bias.",
        "Regular polygons with their corners on the unit circle.",
    )


def _plot_first_sample(
    results: SourceResults, ylim: tuple[float, float] = (0, 140)
) -> tuple[Canvas, Axes]:
    """Plot the first sample. As in R, the limits are the data's, or `ylim`, plus 4% at each end."""
    canvas, (ax,) = make_panels(width=6.8, height=4.3)
    points = get_first_sample(results)
    plot_points(ax, points["x"], points["y"], "training sample", markersize=6.5)
    for axis, (low, high) in (("x", points["x"].agg(["min", "max"])), ("y", ylim)):
        margin = 0.04 * (high - low)
        ax.set(**{f"{axis}lim": (low - margin, high + margin), f"{axis}label": axis})
    return canvas, ax


@declare_figure("training-sample", "exact")
def plot_training_sample(results: SourceResults) -> CaptionedFigure:
    canvas, _ = _plot_first_sample(results)
    x = get_first_sample(results)["x"]
    return CaptionedFigure(
        canvas,
        "One training sample",
        f"y climbs steeply and then levels off. {(x < 6).sum()} of the {len(x)} points lie below "
        "x = 6, so the right-hand side is thinly covered.",
        SAMPLE_DESCRIPTION,
    )


def _plot_four_fits(results: SourceResults, bold_degree: int | None = None) -> Canvas:
    canvas, ax = _plot_first_sample(results)
    for degree, color in DEGREE_COLORS.items():
        weight = 2
        if bold_degree is not None:
            weight = 6 if degree == bold_degree else 1
        plot_line(
            ax,
            *get_polynomial_fit(results, degree),
            f"degree {degree}",
            color=color,
            linewidth=weight * R_LINE_WIDTH,
        )
    add_legend(canvas)
    return canvas


@declare_figure("four-degrees", "exact")
def plot_four_degrees(results: SourceResults) -> CaptionedFigure:
    return CaptionedFigure(
        _plot_four_fits(results),
        "Four polynomials on the same points",
        "Each rise in degree brings the curve nearer to the points, and frees it between them.",
        f"Least-squares fits to {SAMPLE_DESCRIPTION}",
    )


@declare_figure("high-bias", "exact")
def plot_high_bias(results: SourceResults) -> CaptionedFigure:
    return CaptionedFigure(
        _plot_four_fits(results, bold_degree=1),
        "High bias: the straight line",
        "The bold line misses in runs: too high at the far left, then too low across the middle.",
        f"Degree 1 in bold, on {SAMPLE_DESCRIPTION}",
    )


@declare_figure("low-bias", "exact")
def plot_low_bias(results: SourceResults) -> CaptionedFigure:
    return CaptionedFigure(
        _plot_four_fits(results, bold_degree=8),
        "Low bias: degree 8",
        "The bold curve follows every bend, then plunges where no point holds it. Off the chart, "
        f"it reaches {format_number(get_polynomial_fit(results, 8)[1][-1])} at x = 10.",
        f"Degree 8 in bold, on {SAMPLE_DESCRIPTION}",
    )


def _plot_fits_across_samples(
    results: SourceResults, degree: int, samples: list[int], ylim: tuple[float, float]
) -> Canvas:
    canvas, ax = _plot_first_sample(results, ylim)
    first, *others = samples
    fit = get_polynomial_fit(results, degree, first)
    plot_line(ax, *fit, "its fit", color=R_PALETTE_RED, linewidth=4 * R_LINE_WIDTH, zorder=3)
    for sample in others:
        fit = get_polynomial_fit(results, degree, sample)
        plot_line(
            ax, *fit, f"sample {sample}", in_legend=False, color="black", linewidth=R_LINE_WIDTH
        )
    ax.plot(
        [], [], color="black", linewidth=R_LINE_WIDTH, label=f"fits to {len(others)} other samples"
    )
    add_legend(canvas)
    return canvas


@declare_figure("low-variance", "exact")
def plot_low_variance(results: SourceResults) -> CaptionedFigure:
    samples = list(results.read_csv("data", "curve")["sample"].unique())
    return CaptionedFigure(
        _plot_fits_across_samples(results, 1, samples, (0, 140)),
        "Low variance: a line hardly cares which sample it gets",
        "All the lines tell much the same story, and all of them miss the bend.",
        f"Degree 1 on R's first {len(samples)} samples after seed 474, with {PROCESS_DESCRIPTION}.",
    )


@declare_figure("high-variance", "exact")
def plot_high_variance(results: SourceResults) -> CaptionedFigure:
    return CaptionedFigure(
        _plot_fits_across_samples(results, 8, list(HIGH_VARIANCE_SAMPLES), (-80, 240)),
        "High variance: degree 8 is at the mercy of its sample",
        "The curves agree where points are dense and fly apart where they are few.",
        f"Degree 8 on samples {', '.join(map(str, HIGH_VARIANCE_SAMPLES))} after seed 474. The y "
        "axis is wider than before.",
    )
