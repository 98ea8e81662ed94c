"""The figures of a study."""

from itertools import pairwise

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

import biasvar as bv
from biasvar.decomposition.candidates import select_candidate
from biasvar.decomposition.results import Decomposition
from biasvar.models.spec import make_model_spec
from biasvar.plots.study import make_fits_figure, make_study_figures
from biasvar.plots.style import use_style
from biasvar.study.results import StudyResults
from biasvar.study.runner import fit_block
from biasvar.study.spec import ExperimentSpec, ProcessSource, StudySpec


def simulate_sine(estimator, **sweep):
    return bv.simulate(estimator, "sine", sweep=sweep or None, n_train=[20, 40, 80], replicates=12)


@pytest.fixture(scope="module")
def models_with_long_labels():
    tree = DecisionTreeRegressor()
    metrics = ["euclidean", "manhattan", "chebyshev", "cityblock"]
    return {
        "a_name_that_is_far_too_long_for_one_panel_of_three" * 2: simulate_sine(Ridge()),
        "дерево": simulate_sine(tree, max_depth=[*range(1, 19), None]),
        "named": simulate_sine(KNeighborsRegressor(), metric=metrics, n_neighbors=[1, 5]),
        "pruned": simulate_sine(tree, ccp_alpha=[0, 0.001, 0.01, 0.1]),
        "price ($) $x": simulate_sine(Ridge(), alpha=list(np.geomspace(1e-6, 1e6, 13))),
        "wild": simulate_sine(bv.PolynomialRegression(), degree=[1, 3, 15]),
    }


@pytest.mark.parametrize("model_count", [1, 2, 6])
def test_titles_and_ticks_do_not_overlap(models_with_long_labels, model_count):
    study = StudyResults("awkward", dict(list(models_with_long_labels.items())[:model_count]))
    with use_style():
        for _, _, captioned in make_study_figures(study):
            figure = captioned.figure
            figure.draw_without_rendering()
            titles = [ax.title.get_window_extent() for ax in figure.axes]
            assert len(titles) == model_count
            assert all(title.count_overlaps(titles) == 1 for title in titles)
            assert all(title.x0 >= 0 and title.x1 <= figure.bbox.x1 for title in titles)
            for ax in figure.axes:
                low, high = ax.get_xlim()
                ticks = [
                    tick.get_window_extent()
                    for tick in ax.get_xticklabels()
                    if low <= tick.get_position()[0] <= high and not tick.get_rotation()
                ]
                assert all(left.x1 <= right.x0 for left, right in pairwise(ticks)), ax.get_title()


def test_fits_figure_draws_the_true_decision_boundary():
    process = bv.Process(
        lambda rng, n: rng.random((n, 2)),
        lambda X: (1 + X[:, 0] - X[:, 1] ** 2) / 2,
        classes=[0, 1],
    )
    data = ProcessSource(process, n_train=40, n_test=100)
    spec = StudySpec(
        data,
        {"knn": ExperimentSpec(make_model_spec(KNeighborsClassifier()), replicates=5)},
        0,
        example_count=5,
    )
    with use_style():
        plotted = make_fits_figure(
            {"knn": select_candidate(Decomposition.from_measurement(fit_block(spec, "knn")))}
        ).figure.data
    truth = plotted.query("series == 'truth'")
    assert len(truth) > 20
    np.testing.assert_allclose(truth["x"], truth["y"] ** 2, atol=0.01)
