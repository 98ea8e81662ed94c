"""Term plots, parameter scales, and saved files."""

import re

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest

import biasvar as bv
from biasvar.plots.axes import set_parameter_axis
from biasvar.plots.canvas import CaptionedFigure, make_panels
from biasvar.plots.fits import plot_line
from biasvar.plots.saving import save_figures
from biasvar.plots.terms import UNSTABLE_LABEL, plot_terms

SPECIAL_LABELS = ["price ($) or cost ($)", "<b>bold</b>", r"$\frac{$", "=1+1"]


def test_unstable_mean_is_plotted_as_a_median_and_not_as_a_curve():
    sweep = {"degree": [0, 1, 8]}
    table = bv.simulate(
        bv.PolynomialRegression(), "course_curve", sweep=sweep, n_train=15, replicates=1000
    ).table
    assert table["reliable"].tolist()[::2] == [True, False]
    _, (ax,) = make_panels()
    plot_terms(ax, table, "degree")
    curves = {line.get_label(): line.get_ydata() for line in ax.lines}
    for label in ("expected error", "bias²", "variance"):
        assert np.isfinite(curves[label]).tolist() == table["reliable"].tolist()
    (error_bars,) = (bars for bars in ax.containers if bars.get_label() == UNSTABLE_LABEL)
    assert error_bars.lines[0].get_ydata()[-1] == table["error_median"].iloc[-1]


@pytest.mark.parametrize(
    ("values", "scale", "positions"),
    [
        ([1, 2, 3, 4], "linear", [1, 2, 3, 4]),
        ([0.01, 0.1, 1, 10], "log", [0.01, 0.1, 1, 10]),
        ([2, 8, None], "linear", [0, 1, 2]),
        ([False, True], "linear", [0, 1]),
    ],
)
def test_axis_scale_and_positions_depend_on_the_values(values, scale, positions):
    _, (ax,) = make_panels()
    assert set_parameter_axis(ax, "parameter", values).tolist() == positions
    assert ax.get_xscale() == scale


def save_line_figure(output_directory):
    def iter_figures():
        canvas, (ax,) = make_panels()
        for label in SPECIAL_LABELS:
            plot_line(ax, [0, 1], [1, 2], label)
        ax.legend()
        yield "lines", "your study", CaptionedFigure(canvas, "title", "takeaway", "set-up")

    save_figures(iter_figures(), str(output_directory), font_size=10, dpi=50)
    return {path.name: path.read_bytes() for path in output_directory.iterdir()}


def test_labels_are_saved_as_literal_text(tmp_path):
    svg = save_line_figure(tmp_path)["lines.svg"].decode()
    texts = re.findall(r">([^<]+)</text>", svg)
    assert {label.replace("<", "&lt;").replace(">", "&gt;") for label in SPECIAL_LABELS} <= set(
        texts
    )
    assert pd.read_csv(tmp_path / "lines.csv")["series"].iloc[-1] == "'=1+1"


def test_user_rcparams_do_not_change_the_saved_bytes(tmp_path):
    default_files = save_line_figure(tmp_path / "default")
    with mpl.rc_context({"lines.linewidth": 9, "savefig.bbox": "tight"}):
        assert save_line_figure(tmp_path / "custom") == default_files
        assert mpl.rcParams["lines.linewidth"] == 9


def test_unstable_points_force_a_log_scale():
    sweep = {"degree": [0, 1, 8]}
    table = bv.simulate(bv.PolynomialRegression(), "course_curve", sweep=sweep, n_train=15).table
    _, axes = make_panels(1, 2)
    for ax, rows in zip(axes, (table, table[:2]), strict=True):
        plot_terms(ax, rows, "degree", log=False)
    assert [ax.get_yscale() for ax in axes] == ["log", "linear"]
