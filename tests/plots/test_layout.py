"""Text layout, parameter axes and labels."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

import biasvar as bv
from biasvar.plots.axes import set_parameter_axis
from biasvar.plots.canvas import add_legend, make_panels
from biasvar.plots.fits import plot_curves
from biasvar.plots.labels import get_parameter_label
from biasvar.plots.layout import finalize_layout
from biasvar.plots.study import make_study_figures
from biasvar.plots.style import use_style
from tests.plots.collisions import find_collisions


def make_crowded_figure():
    canvas, axes = make_panels(1, 3)
    for ax in axes:
        for number in range(6):
            ax.plot([1e5, 9e5], [number, 1], label=f"a rather long name for curve {number}")
        ax.set_xticks(np.linspace(1e5, 9e5, 9))
        ax.set(title="a title that is far too long for so narrow a panel", xlabel="and a label too")
    axes[2].set_xticks([2e5, 4e5, 6e5, 8e5], ["squared", "absolute", "friedman", "poisson"])
    add_legend(canvas)
    return canvas


@pytest.mark.parametrize("font_size", [10, 16, 20])
def test_layout_removes_collisions_and_keeps_categorical_ticks(font_size):
    with use_style(font_size):
        assert find_collisions(make_crowded_figure())
        canvas = make_crowded_figure()
        finalize_layout(canvas)
        assert find_collisions(canvas) == []
        assert len(canvas.axes[2].get_xticklabels()) == 4


def test_study_figures_have_no_collisions_at_a_large_font_size():
    X, y = bv.generator("friedman1").sample(150)
    models = {
        "a penalized linear model": (Ridge(), {"alpha": [0.001, 1, 1000]}),
        "the nearest neighbours": (KNeighborsRegressor(), {"n_neighbors": [1, 3, 9]}),
        "tree": (DecisionTreeRegressor(), {"max_depth": [2, 4, None]}),
    }
    study = bv.compare(pd.DataFrame(X), y, models=models, n_jobs=1)
    with use_style(16):
        for name, _, captioned in make_study_figures(study):
            finalize_layout(captioned.figure)
            assert find_collisions(captioned.figure) == [], name


@pytest.mark.parametrize(
    ("name", "values", "most_flexible"),
    [
        ("degree", [1, 2, 8], 8),
        ("fit__alpha", [0.01, 1, 100], 0.01),
        ("alpha", ["0", "0.1", "10"], "0"),
        ("alpha", ["10", "0.1", "0"], "0"),
        ("n_neighbors", [9, 3, 1], 1),
    ],
)
def test_most_flexible_value_is_on_the_right(name, values, most_flexible):
    _, (ax,) = make_panels()
    positions = set_parameter_axis(ax, name, values)
    (line,) = ax.plot(positions, [1, 2, 3])
    ax.autoscale_view()
    assert values[ax.transData.transform(line.get_xydata())[:, 0].argmax()] == most_flexible


def test_labels_drop_the_pipeline_prefix_and_match_whole_names():
    names = ["basis__degree", "step__my_knob", "reg_alpha", "my_alpha"]
    assert list(map(get_parameter_label, names)) == [
        "polynomial degree",
        "my_knob",
        "L1 penalty",
        "my_alpha",
    ]


@pytest.mark.parametrize("fit_count", [100, 101])
def test_plot_curves_records_every_fit_or_labeled_quantiles(fit_count):
    canvas, (ax,) = make_panels()
    plot_curves(ax, np.arange(3), np.arange(fit_count)[:, None] + np.zeros(3))
    series_means = canvas.data.groupby("series")["y"].mean()
    if fit_count == 100:
        assert sorted(series_means) == list(range(100))
    else:
        assert series_means["25% quantile of 101 fits"] == 25
