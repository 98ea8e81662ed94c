"""The table that compares a study's models, alike in the terminal, the notebook and the report."""

import json
import re
from dataclasses import dataclass
from html import escape

import numpy as np
from tabulate import tabulate

from biasvar.decomposition.candidates import Candidate, get_cv_estimate, select_candidate
from biasvar.summary.blend import describe_blend
from biasvar.summary.diagnosis import diagnose_study
from biasvar.summary.findings import Comparison, Findings
from biasvar.summary.formatting import format_number, format_params, join_sentences
from biasvar.summary.limits import format_limit
from biasvar.summary.metric import Metric
from biasvar.summary.scores import collect_scores, format_scores
from biasvar.summary.shares import (
    SHARE_TITLES,
    compute_candidate_share,
    format_share,
    list_share_terms,
)
from biasvar.summary.validation import describe_validation_method

BEST_CELL = "best"
EMPTY_CELL = "–"
PARAMETER_SEPARATOR = re.compile(r", (?=\w+ = )")
PROCESS_TERM_TITLES = {"error": "error", "variance": "variance", "bias2_plus_noise": "bias²+noise"}


@dataclass(frozen=True)
class ModelRow:
    """A model as text. `cells` has its numbers by heading, each "value (low to high)" or less."""

    name: str
    hyperparameters: str
    cells: dict[str, str]
    limit: str = EMPTY_CELL
    variance_share: float = np.nan
    is_best: bool = False


@dataclass(frozen=True)
class ModelTable:
    """A row for each model, the best first. `legend` explains the columns."""

    rows: list[ModelRow]
    legend: str = ""

    @property
    def headings(self) -> list[str]:
        """The headings of the numeric columns, in the order of the row that has the most."""
        rows = sorted(self.rows, key=lambda row: -len(row.cells))
        return list(dict.fromkeys(heading for row in rows for heading in row.cells))

    def list_cells(self, row: ModelRow) -> list[str]:
        return [row.cells.get(heading, EMPTY_CELL) for heading in self.headings]

    def format_text(self) -> str:
        """Format the table for a terminal, with hyperparameters and intervals on further lines."""
        cells = [
            [
                "\n  ".join(
                    [row.name, *filter(None, PARAMETER_SEPARATOR.split(row.hyperparameters))]
                ),
                *(cell.replace(" (", "\n(") for cell in self.list_cells(row)),
                row.limit,
            ]
            for row in self.rows
        ]
        alignments = ["left", *["right"] * len(self.headings), "left"]
        headers = ["model", *self.headings, "limited by"]
        return tabulate(cells, headers, disable_numparse=True, colalign=alignments)

    def format_html(self) -> str:
        """Format the table and its legend for a notebook."""

        def format_row(tag: str, cells: list[str]) -> str:
            return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

        header = format_row("th", ["model", "hyperparameters", *self.headings, "limited by"])
        body = "".join(
            format_row("td", [row.name, row.hyperparameters, *self.list_cells(row), row.limit])
            for row in self.rows
        )
        legend = f"<p>{escape(self.legend)}</p>" if self.legend else ""
        return f"<table><thead>{header}</thead><tbody>{body}</tbody></table>{legend}"


def build_model_table(findings: Findings) -> ModelTable:
    """Return the models in rank order, with those of another loss last.

    On a table the answer alone states an error. The rows give differences from it, and shares.
    """
    comparisons = {comparison["model"]: comparison for comparison in findings.comparisons}
    diagnoses = diagnose_study(findings.models)
    is_process = findings.candidate.is_noise_known
    rows = []
    for name in dict.fromkeys([*comparisons, *findings.models]):
        is_best = name == findings.best.name
        cells = {}
        if not is_process and len(comparisons) > 1:
            cells[_get_difference_heading(findings)] = _format_difference(
                findings, comparisons.get(name)
            )
        if name not in findings.models:  # the challenger
            cells |= _format_further_scores(findings, None, is_best)
            rows.append(ModelRow(name, "", cells, is_best=is_best))
            continue
        candidate = select_candidate(findings.models[name])
        if _has_mixed_losses(findings):
            cells["loss"] = candidate.model.loss.name
        variance_share = np.nan
        if is_process:
            cells |= _format_process_terms(candidate)
        else:
            cells |= _format_further_scores(findings, candidate, is_best)
            # The error of an exact fit is rounding, whose shares mean nothing.
            has_shares = candidate.is_reliable and diagnoses[name].limit != "noise"
            cells |= _format_shares(candidate, has_shares)
            if has_shares:
                variance_share = compute_candidate_share(candidate, "variance").value
        limit = format_limit(candidate, diagnoses[name].limit)
        params = format_params(candidate.params)
        rows.append(ModelRow(name, params, cells, limit, variance_share, is_best))
    return ModelTable(rows, "" if is_process else _describe_columns(findings))


def format_load_statement(study_directory: str) -> str:
    """Return the Python statement that loads the best model of the study in `study_directory`."""
    return f"model = bv.load({json.dumps(study_directory, ensure_ascii=False)}).best"


def _has_mixed_losses(findings: Findings) -> bool:
    return len({model.loss for model in findings.models.values()}) > 1


def _get_difference_heading(findings: Findings) -> str:
    return f"{findings.metric.title} vs. best"


def _format_difference(findings: Findings, comparison: Comparison | None) -> str:
    if comparison is None:
        return "not ranked"
    if comparison["model"] == findings.best.name:
        return BEST_CELL
    return findings.format_comparison(comparison)


def _format_shares(candidate: Candidate, has_shares: bool) -> dict[str, str]:
    return {
        SHARE_TITLES[term]: format_share(compute_candidate_share(candidate, term))
        if has_shares
        else EMPTY_CELL
        for term in list_share_terms(candidate)
    }


def _format_further_scores(
    findings: Findings, candidate: Candidate | None, is_best: bool
) -> dict[str, str]:
    """Return each score but the headline. The best model's are the answer's."""
    if len(findings.comparisons) == 1 and is_best:
        return {}
    scores = collect_scores(candidate) if candidate else []
    cells = {}
    for score in findings.best.scores if is_best else scores:
        metric = Metric.from_scorer(score["name"], findings.target_units)
        if not (findings.metric.is_score and metric.name == findings.metric.name):
            cells[metric.title] = metric.format_value(score["score"])
    return cells


def _format_process_terms(candidate: Candidate) -> dict[str, str]:
    cells = {title: format_number(candidate[term]) for term, title in PROCESS_TERM_TITLES.items()}
    return cells | format_scores(candidate)


def _describe_columns(findings: Findings) -> str:
    candidate, sentences = findings.candidate, []
    if len(findings.comparisons) > 1:
        sentences.append(
            f"The second column is each model's {findings.metric.title} minus the best's, on the "
            "same held-out rows."
        )
        estimate = get_cv_estimate(candidate.model)
        if estimate and _format_further_scores(findings, candidate, is_best=False):
            method = describe_validation_method(candidate.model, estimate)
            sentences.append(
                f"Further scores are from {method}, except the best's, which are the answer's."
            )
    loss = "loss" if _has_mixed_losses(findings) else candidate.model.loss.title
    sentences.append(
        f"The terms are shares of each model's {loss} when trained on {candidate.n_train:,} rows."
    )
    if findings.evaluation.targets:
        sentences.append("They pool the targets, so one with larger values counts for more.")
    if findings.is_split_by_time:
        sentences.append("Drift is contained in the other two.")
    if findings.challenge and not findings.is_challenger_best:  # else the answer describes it
        sentences.append(f"The challenger is {describe_blend(findings.challenge.blend)}.")
    if findings.challenge:
        sentences.append("The challenger's terms are not measured.")
    return join_sentences(sentences)
