"""Declaration and evaluation of claims, and the statistical comparisons that decide them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from math import hypot
from typing import Literal

import pandas as pd

from biasvar.book.config_overrides import list_overridden_premises
from biasvar.book.discovery import list_declarations
from biasvar.book.results import Estimate, MissingResultError, SourceResults
from biasvar.decomposition.terms import Z_95
from biasvar.summary.formatting import join_names

type Verdict = Literal["holds", "conditional", "fails", "inconclusive", "erratum"]
type ClaimKind = Literal["tested", "by construction", "ours"]
type Comparison = bool | None  # None if the confidence intervals cannot decide
type ClaimCheck = Callable[[SourceResults], Finding]

RELATIVE_TOLERANCE = 1e-9  # between two values that have no sampling error
COLUMNS = ["id", "source", "claim", "verdict", "evidence", "figure", "place", "kind"]


@dataclass(frozen=True)
class Finding:
    """A claim's verdict. `evidence` states the numbers, and a conditional verdict's condition."""

    verdict: Verdict
    evidence: str


@dataclass(frozen=True)
class Claim:
    """A statement and the function that checks it. `declare_claim` describes the fields."""

    name: str
    statement: str
    check: ClaimCheck
    figure: str
    location: str
    kind: ClaimKind
    any_setup: bool

    def evaluate(self, results: SourceResults) -> Finding:
        """Run `check`, allowing for config overrides.

        The verdict is "inconclusive" if a required result is missing, or if the check fails on an
        overridden study: that is no longer the experiment that the source describes.
        """
        tracked = replace(results, accessed_studies=set())
        try:
            finding = self.check(tracked)
        except MissingResultError as error:
            return Finding("inconclusive", f"Not tested: {error}")
        if finding.verdict != "fails" or self.any_setup:
            return finding
        keys = list_overridden_premises(
            results.source, results.study_configs, tracked.accessed_studies
        )
        if not keys:
            return finding
        return Finding(
            "inconclusive",
            f"The config changes {join_names(keys)}, so this is no longer the case that the claim "
            f"is about. {finding.evidence}",
        )


def declare_claim(
    name: str,
    statement: str,
    figure: str = "",
    location: str = "",
    kind: ClaimKind = "tested",
    any_setup: bool = False,
) -> Callable[[ClaimCheck], Claim]:
    """Return a decorator that turns a check function in a `claims*` module into a `Claim`.

    Parameters
    ----------
    name : str
        The claim's name in chapter.md. Its id in claims.csv is "<source>/<name>".
    statement : str
        The claim, as one sentence.
    figure : str, optional
        The name of the figure that illustrates it.
    location : str, optional
        Where the source makes the claim; the column `place` of claims.csv.
    kind : {"tested", "by construction", "ours"}, default="tested"
        "by construction" if the check could hardly fail, and "ours" if no source makes the claim.
    any_setup : bool, default=False
        Whether the claim is meant for every experiment, so that it can fail on an overridden study.
    """
    return lambda check: Claim(name, statement, check, figure, location, kind, any_setup)


def evaluate_claims(sources: Iterable[SourceResults]) -> pd.DataFrame:
    """Return the table claims.csv: one row for each claim of each source."""
    rows = []
    for results in sources:
        for claim in list_declarations(results.source, "claims", Claim):
            finding = claim.evaluate(results)
            rows.append(
                {
                    "id": f"{results.source}/{claim.name}",
                    "source": results.source,
                    "claim": claim.statement,
                    "verdict": finding.verdict,
                    "evidence": finding.evidence,
                    "figure": claim.figure,
                    "place": claim.location,
                    "kind": claim.kind,
                }
            )
    return pd.DataFrame(rows, columns=COLUMNS)


def is_below(first: Estimate | float, second: Estimate | float) -> Comparison:
    """Test `first < second` at the 95% level; None if undecided or if either mean is unstable."""
    first, second = _to_estimate(first), _to_estimate(second)
    if not (first.reliable and second.reliable):
        return None
    difference = second.value - first.value
    margin = Z_95 * hypot(first.se, second.se)
    if not margin:
        return bool(difference > RELATIVE_TOLERANCE * max(abs(first.value), abs(second.value)))
    if abs(difference) > margin:
        return bool(difference > 0)
    return None


def is_close(first: Estimate | float, second: Estimate | float, tolerance: float) -> Comparison:
    """Test `abs(first - second) < tolerance`; None if the 95% interval contains `tolerance`."""
    first, second = _to_estimate(first), _to_estimate(second)
    distance = Estimate(
        abs(first.value - second.value),
        hypot(first.se, second.se),
        first.reliable and second.reliable,
    )
    return is_below(distance, tolerance)


def judge_all(*comparisons: Comparison) -> Verdict:
    """Return the verdict of a statement that requires all of `comparisons`."""
    if any(comparison is not None and not comparison for comparison in comparisons):
        return "fails"
    return "holds" if all(comparisons) else "inconclusive"


def judge_cases(cases: Iterable[Comparison]) -> Verdict:
    """Return the verdict of a rule tested on several cases: "conditional" if they disagree."""
    comparisons = list(cases)
    verdict = judge_all(*comparisons)
    if verdict != "fails":
        return verdict
    if any(comparisons):
        return "conditional"
    return "inconclusive" if None in comparisons else "fails"


def _to_estimate(value: Estimate | float) -> Estimate:
    return value if isinstance(value, Estimate) else Estimate(value)
