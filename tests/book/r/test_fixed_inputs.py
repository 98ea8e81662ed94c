"""The course notes' study with x fixed at R's first sample."""

import numpy as np

import biasvar as bv
from tests.book.helpers import run_studies


def test_exact_terms_at_the_first_sample(r_outputs):
    process = bv.generator("course_curve", inputs_file=str(r_outputs / "data/curve.csv"))
    degrees = np.array([1, 2, 3, 8])
    model, sweep = bv.PolynomialRegression(), {"degree": degrees}
    table = bv.simulate(model, process, sweep=sweep, in_sample=True).table
    np.testing.assert_allclose(table["bias2"], [154.6449, 16.8432, 1.1862, 0], atol=5e-5)
    np.testing.assert_allclose(table["variance"], 100 / 3 * (degrees + 1) / 15)
    np.testing.assert_allclose(table["noise"], 100 / 3)


def test_curve_study_is_scored_over_the_plotted_range(r_outputs):
    data = {"inputs_file": str(r_outputs / "data/curve.csv")}
    rows = (
        run_studies("course-notes", {"curve": {"data": data}}).get_rows("curve").set_index("degree")
    )
    np.testing.assert_allclose(rows["error"], [172, 53, 43, 45, 51, 63, 106, 517], atol=0.6)
    checked = rows.loc[[1, 2, 3, 8]]
    np.testing.assert_allclose(checked["bias2"], [134.519, 12.861, 1.131, 0], atol=5e-4)
    np.testing.assert_allclose(checked["variance"], [4.651, 6.846, 8.702, 483.633], atol=5e-4)
