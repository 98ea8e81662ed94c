"""Checking the answer of one cached case. Nothing is fitted here."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import chain

import biasvar as bv
from benchmarks.answer import checks
from benchmarks.answer.cases import Case
from benchmarks.answer.truth import Truth, divide_errors
from biasvar.summary.sentences import Kind

GOAL_KINDS = (*(kind for kind in Kind if kind.startswith("goal_")), Kind.ROWS_TO_SETTLE)
EASY_GOAL_FACTORS = (1.1, 1.3)  # of today's true error
IMPOSSIBLE_GOAL_FACTOR = 0.8  # of the Bayes predictor's error
INTERVALS = ("headlines", "comparisons", "forecast values", "forecast changes")


@dataclass(frozen=True)
class Outcome:
    """`claims` is keyed by `Kind` and by `INTERVALS`. `ratios` has "peers" and "reference"."""

    case: Case
    printed_counts: Counter
    claims: dict[str, list[checks.Claim]]
    ratios: dict[str, float]


def evaluate_case(case, cache):
    """Rebuild the answer from the saved study, with the present code, and check each sentence."""
    study = bv.load(cache.study_directory)
    refits = cache.read_entries(exclude="estimators")
    truth = Truth(refits.pop("sample"), refits, study.answer.metric, study.answer.loss)

    printed_counts = count_kinds(study)
    claims = {kind: check_kind(kind, study, truth) for kind in printed_counts}
    claims["headlines"] = claims.get(Kind.HEADLINE, []) + claims.get(Kind.TARGET_ERROR, [])
    claims["comparisons"] = list(checks.check_comparisons(study, truth))
    if Kind.MORE_DATA in printed_counts:
        claims["forecast values"] = list(checks.check_forecast_values(study, truth))
        claims["forecast changes"] = list(checks.check_forecast_changes(study, truth))
    for goal in list_goals(truth):
        study_with_goal = replace(study, config=study.config | {"goal": goal})
        for kind in count_kinds(study_with_goal).keys() & GOAL_KINDS:
            printed_counts[kind] += 1
            claims.setdefault(kind, []).extend(check_kind(kind, study_with_goal, truth))
    return Outcome(case, printed_counts, claims, compute_ratios(truth))


def count_kinds(study):
    return Counter(map(Kind, chain.from_iterable(study.answer.kinds.values())))


def check_kind(kind, study, truth):
    return [] if kind in checks.RECORDS else list(checks.CHECKS[kind].evaluate(study, truth))


def list_goals(truth):
    """Return goals, as `bv.compare` takes them, for which the required rows are known."""
    if truth.has_several_targets:
        return []
    errors = [factor * truth.compute_error(truth.best) for factor in EASY_GOAL_FACTORS]
    errors += [truth.compute_error(truth.get_best(size)) for size in filter(truth.get_best, (2, 8))]
    if truth.sample.optimal:
        errors.append(IMPOSSIBLE_GOAL_FACTOR * truth.compute_error(truth.sample.optimal))
    # The conversion is its own inverse, and a negated error's goal is the positive error.
    goals = [abs(truth.convert_to_error(error)) for error in errors if error > 1e-9]
    return [goal for goal in goals if goal < 1 or not truth.sample.class_count]


def compute_ratios(truth):
    """Return the loss of `study.best` over that of each competitor that was fitted."""
    ratios, refits = {}, truth.refits
    if "peers" in refits and truth.get_best(8):
        peer_loss = min(map(truth.compute_loss, refits["peers"].values()))
        ratios["peers"] = divide_errors(truth.compute_loss(truth.get_best(8)), peer_loss)
    if "reference" in refits:
        reference_loss = truth.compute_loss(refits["reference"])
        ratios["reference"] = divide_errors(truth.compute_loss(truth.best), reference_loss)
    return ratios
