"""Every reproduction scores its fits over the range of x that its figures plot."""

import numpy as np
import pytest
from numpy.polynomial import Legendre

from tests.book.helpers import run_studies


@pytest.mark.parametrize(
    ("source", "study", "n_train", "degree", "x_range"),
    [
        ("blog-post", "trend", 50, 20, (0, 25)),
        ("wiki", "wiggly-noisy", 30, 14, (-1, 1)),
        ("slides", "houses", 10, 8, (500, 4000)),
    ],
)
def test_variance_is_averaged_over_the_plotted_range(source, study, n_train, degree, x_range):
    results = run_studies(source, {study: {"data": {"n_train": n_train}}})
    plotted_x = results.get_examples(study, "polynomial")[0].X
    assert (plotted_x.min(), plotted_x.max()) == pytest.approx(x_range)
    x, grid = np.linspace(*x_range, n_train), np.linspace(*x_range, 20_001)
    weights = np.array([Legendre.fit(x, unit, degree)(grid) for unit in np.eye(n_train)])
    row = results.get_row(study, "polynomial", degree=degree)
    assert row["variance"] == pytest.approx(row["noise"] * (weights**2).sum(0).mean(), rel=0.01)


def test_degree_8_has_more_error_than_a_line_on_ten_houses():
    results = run_studies("slides", {"houses": {"data": {"n_train": 10}}})
    line, high_degree = (
        results.get_row("houses", "polynomial", degree=degree)["error"] for degree in (1, 8)
    )
    assert high_degree > 1.2 * line
