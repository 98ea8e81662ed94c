"""The tables that the backtest prints, from the `Outcome` of each case."""

from statistics import fmean

from benchmarks.answer.checks import CHECKS, RECORDS
from benchmarks.answer.counts import INTERVALS
from benchmarks.support import print_table
from biasvar.summary.sentences import Kind

MAX_RATIO = 1.05


def print_tables(outcomes, write):
    held_out = [outcome for outcome in outcomes if outcome.case.is_held_out]
    print(f"{len(outcomes)} cases, of which {len(held_out)} are held out.")
    header = ["measure", "target", "all cases", "held out"]
    print_table("Targets of the answer", header, list_target_rows(outcomes, held_out), write)
    header = ["tables", "cases", *INTERVALS, "over the ensembles"]
    print_table("By kind of table", header, list_category_rows(outcomes), write)
    header = ["kind", "printed", "claims that came true", "held out", "true if"]
    print_table("Sentences that predict", header, list_check_rows(outcomes, held_out), write)
    rows = [[f"`{kind}`", count_prints(outcomes, kind), RECORDS[kind]] for kind in RECORDS]
    print_table("Sentences that record", ["kind", "printed", "records"], rows, write)


def list_target_rows(outcomes, held_out):
    subsets = outcomes, held_out
    for is_public, label in (True, "public tables"), (False, "generators"):
        cells = (
            format_ratios([item for item in subset if item.case.is_public == is_public], "peers")
            for subset in subsets
        )
        measure = f"`study.best` on 8 times the rows, over the ensembles: {label}"
        yield [measure, f"mean at most 1.0, worst at most {MAX_RATIO}", *cells]
    row_counts = {outcome.case.row_count for outcome in outcomes if "reference" in outcome.ratios}
    for row_count in sorted(row_counts):
        cells = (
            format_ratios(
                [item for item in subset if item.case.row_count == row_count], "reference"
            )
            for subset in subsets
        )
        yield [
            f"`study.best` at {row_count:,} rows, over the reference",
            "mean at most 1.0",
            *cells,
        ]
    for name in ("headlines", "comparisons"):
        cells = (format_claims(subset, name) for subset in subsets)
        yield [f"coverage of the 90% intervals: {name}", "85% to 97%", *cells]


def list_category_rows(outcomes):
    categories = sorted({outcome.case.category for outcome in outcomes}, key=str.lower)
    for category in [*categories, "all"]:
        subset = [outcome for outcome in outcomes if category in (outcome.case.category, "all")]
        coverages = (format_claims(subset, name) for name in INTERVALS)
        yield [category, str(len(subset)), *coverages, format_ratios(subset, "peers")]


def list_check_rows(outcomes, held_out):
    for kind in Kind:
        if kind not in RECORDS:
            cells = (format_claims(subset, kind) for subset in (outcomes, held_out))
            yield [f"`{kind}`", count_prints(outcomes, kind), *cells, CHECKS[kind].criterion]


def count_prints(outcomes, kind):
    return str(sum(outcome.printed_counts[kind] for outcome in outcomes))


def format_claims(outcomes, key):
    results = [claim.is_true for outcome in outcomes for claim in outcome.claims.get(key, ())]
    return f"{fmean(results):.0%} ({sum(results)}/{len(results)})" if results else "n/a"


def format_ratios(outcomes, competitor):
    ratios = [outcome.ratios[competitor] for outcome in outcomes if competitor in outcome.ratios]
    if not ratios:
        return "n/a"
    return f"mean {fmean(ratios):.3f}, worst {max(ratios):.3f} (n = {len(ratios)})"


def print_failures(outcomes):
    """Print each false claim and each ratio over `MAX_RATIO`, with its evidence."""
    lines = []
    for outcome in outcomes:
        label = outcome.case.name + (" (held out)" if outcome.case.is_held_out else "")
        for key, claims in outcome.claims.items():
            if key not in INTERVALS or key == "comparisons":  # the others repeat a kind
                lines += [
                    f"{key}: {label}: {claim.evidence}" for claim in claims if not claim.is_true
                ]
        for competitor, ratio in outcome.ratios.items():
            if ratio > MAX_RATIO:
                lines.append(f"ratio over {competitor}: {label}: {ratio:.3f}")
    print("", *sorted(lines), sep="\n")
