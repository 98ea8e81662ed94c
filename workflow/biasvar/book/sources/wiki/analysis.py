"""Derived results that the figures, the claims and the chapter have in common."""

from dataclasses import dataclass

import pandas as pd

from biasvar.book.claims import Comparison, is_below
from biasvar.book.results import Estimate, SourceResults
from biasvar.book.sources.wiki import FLEXIBLE, QUADRATIC
from biasvar.summary.formatting import join_names

WIDE_STUDY = "many-predictors"


def list_training_sizes(results: SourceResults, study: str) -> list[int]:
    return sorted(set(results.get_config(study)["data"]["n_train"]))


def get_rows_by_degree(
    results: SourceResults, study: str, n_train: int | None = None
) -> pd.DataFrame:
    """Return the polynomials' rows at `n_train`, by default the smallest training size."""
    n_train = n_train or list_training_sizes(results, study)[0]
    return results.get_rows(study, "polynomial", n_train=n_train).sort_values("degree")


def get_best_degree(results: SourceResults, study: str, n_train: int | None = None) -> int:
    n_train = n_train or list_training_sizes(results, study)[0]
    return results.get_best_row(study, "polynomial", n_train=n_train)["degree"]


def get_error(
    results: SourceResults, study: str, degree: int, n_train: int | None = None
) -> Estimate:
    n_train = n_train or list_training_sizes(results, study)[0]
    return results.get_term("error", study, "polynomial", degree=degree, n_train=n_train)


def get_predictor_count(results: SourceResults) -> int:
    return results.get_config(WIDE_STUDY)["data"]["features"]


@dataclass(frozen=True, eq=False)
class ModelPair:
    """A rigid and a flexible model on the same training sets."""

    rigid: pd.Series
    flexible: pd.Series

    @property
    def n_train(self) -> int:
        return self.rigid["n_train"]

    @property
    def flexible_wins(self) -> Comparison:
        return is_below(
            Estimate.from_row(self.flexible, "error"), Estimate.from_row(self.rigid, "error")
        )

    @property
    def rigid_wins(self) -> Comparison:
        return is_below(
            Estimate.from_row(self.rigid, "error"), Estimate.from_row(self.flexible, "error")
        )

    @property
    def winner(self) -> str:
        if self.flexible_wins:
            return "flexible"
        return "rigid" if self.rigid_wins else "neither"

    def __str__(self) -> str:
        flexible, rigid = (Estimate.from_row(row, "error") for row in (self.flexible, self.rigid))
        return (
            f"on {self.n_train:,} rows the flexible model's error is {flexible} and the rigid "
            f"one's is {rigid}"
        )


def list_model_pairs(results: SourceResults, study: str) -> list[ModelPair]:
    """List the rigid and the flexible model of `study` at each training size, ascending."""
    if study == WIDE_STUDY:
        penalties = results.get_rows(WIDE_STUDY)["alpha"]
        model = "ridge"
        rigid_params, flexible_params = {"alpha": penalties.max()}, {"alpha": penalties.min()}
    else:
        model = "polynomial"
        rigid_params, flexible_params = {"degree": QUADRATIC}, {"degree": FLEXIBLE}
    return [
        ModelPair(
            rigid=results.get_row(study, model, n_train=n_train, **rigid_params),
            flexible=results.get_row(study, model, n_train=n_train, **flexible_params),
        )
        for n_train in list_training_sizes(results, study)
    ]


def describe_winning_sizes(pairs: list[ModelPair], winner: str) -> str:
    """Describe the training sizes at which `winner`, "rigid" or "flexible", has less error."""
    sizes = [f"{pair.n_train:,}" for pair in pairs if pair.winner == winner]
    if not sizes:
        return "at no size tried"
    if len(sizes) == len(pairs):
        return "at every size tried"
    return f"on {join_names(sizes)} rows"
