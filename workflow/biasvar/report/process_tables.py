"""The rows of the tables in the chapter of a study on a known process."""

from dataclasses import dataclass

from biasvar.decomposition.candidates import (
    Candidate,
    select_candidate,
)
from biasvar.decomposition.measurement import ErrorEstimate
from biasvar.decomposition.results import Decompositions
from biasvar.summary.diagnosis import Diagnosis, diagnose_models
from biasvar.summary.limits import format_limit
from biasvar.summary.scores import format_scores


@dataclass(frozen=True)
class SelectionSummary:
    """The result of the one-standard-error rule on one error estimate."""

    estimate: ErrorEstimate
    lowest: Candidate
    chosen: Candidate
    tie_count: int
    grid_size: int


@dataclass(frozen=True)
class ModelSummary:
    """A model's row in the chapter's tables. `candidate` is the one that was diagnosed."""

    name: str
    candidate: Candidate
    diagnosis: Diagnosis

    @property
    def limiting_term(self) -> str:
        return format_limit(self.candidate, self.diagnosis.limit)

    @property
    def scores(self) -> dict[str, str]:
        return format_scores(self.candidate)

    @property
    def selections(self) -> list[SelectionSummary]:
        """One for each estimation method, on its first sample. Empty without a sweep."""
        model = self.candidate.model
        candidates = self.candidate.list_sweep_candidates()
        if len(candidates) == 1:
            return []
        selections = []
        for estimate in model.estimates:
            if estimate.sample != 0:
                continue
            flags = model.compute_selection_flags(estimate)
            selections.append(
                SelectionSummary(
                    estimate,
                    lowest=candidates[flags["lowest"].argmax()],
                    chosen=candidates[flags["chosen"].argmax()],
                    tie_count=int(flags["equivalent"].sum()),
                    grid_size=len(candidates),
                )
            )
        return selections


def summarize_models(models: Decompositions) -> list[list[ModelSummary]]:
    """Return one list per loss, because errors under different losses are not comparable."""
    summaries_by_loss: dict[str, list[ModelSummary]] = {}
    for name, diagnosis in diagnose_models(models).items():
        summary = ModelSummary(name, select_candidate(models[name]), diagnosis)
        summaries_by_loss.setdefault(models[name].loss.name, []).append(summary)
    return list(summaries_by_loss.values())
