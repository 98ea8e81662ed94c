"""The data of the opening lesson. All fits are precomputed, so its script only draws them."""

from dataclasses import dataclass
from itertools import product
from typing import Any

from biasvar.arrays import Array
from biasvar.book.lesson_fits import (
    EXAMPLE_COUNT,
    GRID_POINT_COUNT,
    NOISE_LEVELS,
    REPLICATE_COUNT,
    TRAINING_SIZES,
    LessonFits,
)
from biasvar.decomposition.candidates import Candidate, select_best_at_size
from biasvar.decomposition.results import Decomposition
from biasvar.plots.slices import select_evenly_spaced
from biasvar.report.embedding import compress_json, delta_encode
from biasvar.summary.formatting import format_count

CURVE_SCALE = (0, 0.005)  # the origin and the quantization step for `delta_encode`
NEAR_BEST_RATIO = 1.05
DEFAULT_SIZE = TRAINING_SIZES[0]
DEFAULT_NOISE = NOISE_LEVELS[1]

PARAMETER_FORMATTERS = {
    "degree": "degree {}".format,
    "n_neighbors": lambda k: format_count(k, "neighbour"),
    "max_leaf_nodes": "{} leaves".format,
}


@dataclass(frozen=True, eq=False)
class Lesson:
    """The numbers that lesson.html quotes, and the data that scripts/lesson.js draws."""

    fits: LessonFits
    training_sizes = TRAINING_SIZES
    noise_levels = NOISE_LEVELS
    replicate_count = REPLICATE_COUNT
    example_count = EXAMPLE_COUNT

    def get_polynomial(self, degree: int, n_train: int = DEFAULT_SIZE) -> Candidate:
        return Candidate(self.fits["polynomial", n_train, DEFAULT_NOISE], 0, degree)

    def select_best(
        self, n_train: int = DEFAULT_SIZE, noise: float = DEFAULT_NOISE, family: str = "polynomial"
    ) -> Candidate:
        return select_best_at_size(self.fits[family, n_train, noise], 0)

    def serialize(self) -> str:
        """Return the script's data as compressed JSON."""
        truth = self.fits["polynomial", DEFAULT_SIZE, NOISE_LEVELS[0]].test_sets[0].target[:, 0]
        sweeps = {
            f"{family} {n_train} {noise}": _serialize_sweep(model, truth)
            for (family, n_train, noise), model in self.fits.items()
        }
        # All families are fitted to the same training sets.
        samples = {
            f"{n_train} {noise}": [
                [X[:, 0].round(3).tolist(), y[:, 0].round(2).tolist()]
                for X, y in self.fits["polynomial", n_train, noise].examples[0].training_sets
            ]
            for n_train, noise in product(TRAINING_SIZES, NOISE_LEVELS)
        }
        return compress_json(
            {
                "scale": CURVE_SCALE,
                "truth": delta_encode(truth, CURVE_SCALE),
                "trainingSizes": TRAINING_SIZES,
                "noiseLevels": NOISE_LEVELS,
                "sweeps": sweeps,
                "samples": samples,
            }
        )


def _serialize_sweep(model: Decomposition, truth: Array) -> dict[str, Any]:
    best = select_best_at_size(model, 0)
    return {
        # The axis limit fits the most rigid model, and does not depend on the training size.
        "maxError": round(1.6 * (truth.var() + best["noise"]), 3),
        "bestIndex": best.param_index,
        "candidates": [
            _serialize_candidate(candidate, best) for candidate in best.list_sweep_candidates()
        ],
    }


def _serialize_candidate(candidate: Candidate, best: Candidate) -> dict[str, Any]:
    ((parameter, value),) = candidate.params.items()
    param_index = candidate.param_index
    predictions = candidate.model.examples[0].predictions[:, :, param_index, 0]
    point_indices = select_evenly_spaced(predictions.shape[1], GRID_POINT_COUNT)
    assert candidate.terms.mean_prediction is not None
    pointwise = {
        term: candidate.terms.pointwise[term][:, param_index].clip(0).round(3).tolist()
        for term in ("bias2", "variance")
    }
    terms = {term: round(max(candidate[term], 0.0), 3) for term in ("bias2", "variance", "noise")}
    # The error is the sum of the rounded terms, so that the equation on the page is exact.
    terms["error"] = sum(terms.values())
    terms["train_error"] = round(candidate["train_error"], 3)
    return {
        "value": value,
        "label": PARAMETER_FORMATTERS[parameter](value),
        "fits": delta_encode(predictions[:, point_indices], CURVE_SCALE),
        "average": delta_encode(candidate.terms.mean_prediction[:, param_index, 0], CURVE_SCALE),
        "pointwise": pointwise,
        "terms": terms,
        "diagnosis": _diagnose_candidate(candidate, best),
    }


def _diagnose_candidate(candidate: Candidate, best: Candidate) -> str:
    if not candidate.is_reliable:
        return "Only roughly: a few wild fits decide this mean."
    if candidate.param_index == best.param_index:
        return "The sweet spot: no other setting has less error."
    if candidate["error"] <= NEAR_BEST_RATIO * best["error"]:
        return f"Nearly the best: within {NEAR_BEST_RATIO - 1:.0%} of the least error."
    if candidate.param_index < best.param_index:
        return "It underfits: a more flexible setting has less error."
    return "It overfits: a more rigid setting has less error."
