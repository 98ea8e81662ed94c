"""The course notes' fits, compared with R's printed values and with R itself."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from biasvar.book.sources.course_notes.fits import fit_neighbors, fit_polynomials


@pytest.fixture(scope="module")
def curve(r_outputs):
    return pd.read_csv(r_outputs / "data/curve.csv")


@pytest.fixture(scope="module")
def knn_predictions(r_outputs):
    return fit_neighbors(pd.read_csv(r_outputs / "data/mixture.csv"))


def predict_exactly(points, degree, x_new):
    """Predict by least squares in rational arithmetic, solving the normal equations."""
    x, y = (np.array(list(map(Fraction, points[name]))) for name in "xy")
    powers = np.vander(x, degree + 1)
    system = np.column_stack([powers.T @ powers, powers.T @ y])
    for row in range(degree + 1):
        system[row] /= system[row, row]
        for other in set(range(degree + 1)) - {row}:
            system[other] -= system[other, row] * system[row]
    return np.polyval(system[:, -1], np.array(list(map(Fraction, x_new)))).astype(float)


def test_first_sample_predictions_match_known_values(curve):
    fits = fit_polynomials(curve)
    assert list(fits) == ["sample", "degree", "x", "prediction"]
    np.testing.assert_allclose(
        fits.query("sample == 1 and x == 10")["prediction"],
        [158.250714, 70.083499, -354.700097, 50349.848521],
        rtol=1e-8,
    )


def test_polynomials_match_lm(curve, r_outputs, evaluate_vector):
    fits = fit_polynomials(curve)
    fits["lm"] = evaluate_vector(f"""
        curve <- read.csv("{r_outputs}/data/curve.csv")
        grid <- list(x = seq(5, 10, length = 100))
        c(sapply(split(curve, curve$sample), function(points)
          sapply(c(1, 2, 5, 8), function(m) predict(lm(y ~ poly(x, m), points), grid))))""")
    # On sample 5, lm's own degree-8 fit is far from the exact one.
    compared = fits.query("not (sample == 5 and degree == 8)")
    np.testing.assert_allclose(compared["prediction"], compared["lm"], rtol=1e-6, atol=1e-6)


def test_degree_eight_matches_exact_arithmetic(curve):
    for sample, fit in fit_polynomials(curve).query("degree == 8").groupby("sample"):
        exact = predict_exactly(curve[curve["sample"] == sample], 8, fit["x"])
        assert abs(fit["prediction"] - exact).max() < 1e-9 * abs(exact).max()


@pytest.mark.parametrize(
    ("k", "step", "shape", "near_tie_count"), [(1, 0.05, (107, 132), 0), (10, 0.1, (54, 66), 2)]
)
def test_neighbor_probabilities_match_r_knn(
    knn_predictions, r_outputs, evaluate_vector, k, step, shape, near_tie_count
):
    actual = knn_predictions[knn_predictions["k"] == k]
    assert list(actual) == ["seed", "k", "x1", "x2", "share_class_1"]
    assert (actual["x1"].nunique(), actual["x2"].nunique()) == shape
    expected = evaluate_vector(f"""
        mixture <- read.csv("{r_outputs}/data/mixture.csv")
        span <- function(x) seq(min(x), max(x), by = {step})
        grid <- expand.grid(lapply(mixture[mixture$seed == 44739, c("x1", "x2")], span))
        c(sapply(c(44739, 1976), function(seed) {{
          points <- mixture[mixture$seed == seed, ]
          vote <- class::knn(points[c("x1", "x2")], grid, points$class, {k}, prob = TRUE)
          c(grid$x1, grid$x2, abs((vote == "0") - attr(vote, "prob")))
        }}))""").reshape(2, 3, -1)
    for (x1, x2, probability), (_, grid) in zip(
        expected, actual.groupby("seed", sort=False), strict=True
    ):
        np.testing.assert_allclose(grid[["x1", "x2"]].T, [x1, x2], atol=1e-12)
        # knn lets a neighbor at nearly the k-th distance vote too.
        differs = ~np.isclose(grid["share_class_1"], probability)
        assert differs.sum() == near_tie_count
        np.testing.assert_allclose(
            probability[differs] * (k + 1), np.round(probability[differs] * (k + 1))
        )
