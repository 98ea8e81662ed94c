"""Derived results that the figures, the claims and the chapter have in common."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.polynomial.legendre import legvander

from biasvar.arrays import Array
from biasvar.book.results import Estimate, SourceResults
from biasvar.book.sources.slides import LINE, SMALL_SIZE

PENALTY = "ridge__alpha"
FEATURE_COUNT = "n_nonzero_coefs"
LARGE_PERCENT = 5  # an error rate or a gap of this size counts as large
DOMINANCE_RATIO = 4  # a term dominates if it exceeds this multiple of the other


@dataclass(frozen=True, eq=False)
class FittedCurves:
    """One degree's example fits to the Pokémon, with shape (fits, points), on an even grid `x`."""

    x: Array
    fits: Array
    truth: Array

    @classmethod
    def from_results(cls, results: SourceResults, degree: int) -> FittedCurves:
        examples, param_index = results.get_examples("pokemon", degree=degree)
        assert examples.truth is not None
        fits = examples.predictions[:, :, param_index, 0]
        return cls(examples.X[:, 0], fits, examples.truth[:, 0])

    def _average_over_x(self, values: Array) -> Array:
        """Average over the range of `x`, which is the last axis of `values`."""
        return np.trapezoid(values, self.x) / np.ptp(self.x)

    def _make_basis(self, degree: int) -> Array:
        """Return the orthonormal Legendre polynomials, with shape (degree + 1, points)."""
        scales = np.sqrt(2 * np.arange(degree + 1) + 1)
        return (legvander(np.linspace(-1, 1, len(self.x)), degree) * scales).T

    def project(self, curves: Array, degree: int) -> Array:
        """Return the coefficients of `curves` in the orthonormal basis, in the target's units."""
        return self._average_over_x(curves[..., None, :] * self._make_basis(degree))

    def compute_approximation_error(self, degree: int) -> float:
        """Compute the distance from the truth to the closest polynomial of `degree`."""
        return float(
            self.compute_distance(self.project(self.truth, degree) @ self._make_basis(degree))
        )

    def compute_distance(self, curves: Array) -> Array:
        """Compute the mean squared distance from each of `curves` to the truth."""
        return self._average_over_x((curves - self.truth) ** 2)


def estimate_test_error(results: SourceResults, degree: int) -> Estimate:
    """Estimate the example fits' squared error on noisy test targets, which a study never draws."""
    row = results.get_row("pokemon", degree=degree)
    curves = FittedCurves.from_results(results, degree)
    noise = np.random.default_rng(0).normal(0, row["noise"] ** 0.5, curves.fits.shape)
    error = Estimate.from_samples(curves.compute_distance(curves.fits - noise))
    return replace(error, reliable=bool(row["reliable"]))


def find_max_bias_index(results: SourceResults) -> int:
    """Find the interior grid point at which the average line is furthest above the truth."""
    lines = FittedCurves.from_results(results, LINE)
    margin = len(lines.x) // 8
    return margin + int((lines.fits.mean(axis=0) - lines.truth)[margin:-margin].argmax())


def get_house_rows(results: SourceResults, **filters: Any) -> pd.DataFrame:
    return results.get_rows("houses", "polynomial", **filters)


def get_ridge_rows(results: SourceResults) -> pd.DataFrame:
    return results.get_rows("houses", "ridge", n_train=SMALL_SIZE).sort_values(PENALTY)


def diagnose_error_rates(training: float, validation: float) -> str:
    """Apply the slides' diagnosis to two error rates in percent, assuming a Bayes error of 0."""
    indicators = {"bias": training, "variance": validation - training}
    large = [name for name, size in indicators.items() if size >= LARGE_PERCENT]
    return " and ".join(large) or "neither"


def evaluate_diagnosis_rule(rows: pd.DataFrame) -> pd.DataFrame:
    """Select the `rows` in which one term dominates, and test whether the slides' rule names it.

    The rule diagnoses bias if the training error exceeds its gap to the test error. The added
    column `correct` is for the rule as stated, and `correct_above_noise` for the rule with the
    noise subtracted from the training error.
    """
    terms = rows[["bias2", "variance"]]
    decisive = rows[rows["reliable"] & (terms.max(axis=1) > DOMINANCE_RATIO * terms.min(axis=1))]
    is_biased, generalization_gap = (
        decisive["bias2"] > decisive["variance"],
        decisive["error"] - decisive["train_error"],
    )
    return decisive.assign(
        biased=is_biased,
        correct=(decisive["train_error"] > generalization_gap) == is_biased,
        correct_above_noise=(decisive["train_error"] - decisive["noise"] > generalization_gap)
        == is_biased,
    )


def select_diagnosis_examples(results: SourceResults) -> pd.DataFrame:
    """Select, where they exist, a high-bias case, a high-variance case and a misdiagnosed case."""
    cases = evaluate_diagnosis_rule(get_house_rows(results))
    correct, incorrect = cases[cases["correct"]], cases[~cases["correct"]]
    # The constant's bias would dwarf the other bars.
    selected = [
        correct[correct["biased"] & (correct["degree"] > 0)].nlargest(1, "bias2"),
        correct[~correct["biased"]].nlargest(1, "variance"),
        incorrect.nlargest(1, "variance"),
    ]
    return pd.concat(selected)
