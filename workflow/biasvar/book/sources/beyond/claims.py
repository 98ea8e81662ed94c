"""The textbook picture and the usual measurements, stated as rules and tested on hard cases."""

from math import hypot

import pandas as pd

from biasvar.book.claims import (
    Finding,
    Verdict,
    declare_claim,
    is_below,
    is_close,
    judge_all,
    judge_cases,
)
from biasvar.book.results import Estimate, SourceResults, get_end_estimates
from biasvar.book.sources.beyond import FEATURE_COUNT, FEATURE_COUNT_KEY, MIN_RUN_LENGTH, PENALTY
from biasvar.book.sources.beyond.analysis import (
    compute_closed_form,
    get_bagging_rows,
    get_descent_rows,
    get_errors_by_split,
    get_extreme_neighbor_counts,
    get_terms_by_method,
    split_errors_into_runs,
)
from biasvar.summary.formatting import format_number, format_param_value

SENTENCE_PREFIXES = {"visits": "On the visits", "days": "On the daily series"}


@declare_claim(
    "more-parameters",
    "A model with more parameters has more variance.",
    figure="double-descent",
    kind="ours",
    any_setup=True,
)
def check_more_parameters(results: SourceResults) -> Finding:
    rows = get_descent_rows(results).query("reliable")
    comparisons, sentences = [], []
    underparameterized = rows[rows[FEATURE_COUNT] < rows["n_train"]]
    overparameterized = rows[rows[FEATURE_COUNT] > rows["n_train"]]
    for side in (underparameterized, overparameterized):
        if len(side) > 1:
            first, last = get_end_estimates(side, "variance")
            comparisons.append(is_below(first, last))
            sentences.append(
                f"from {first} at p = {side[FEATURE_COUNT].iloc[0]} to {last} at "
                f"p = {side[FEATURE_COUNT].iloc[-1]}"
            )
    if not comparisons:
        raise results.make_error(
            FEATURE_COUNT_KEY, "add values far enough from n_train for the mean error to be stable"
        )
    return Finding(
        judge_cases(comparisons),
        "For least squares this needs fewer parameters p than rows, of which there are "
        f"{rows['n_train'].iloc[0]}. The variance goes {', and '.join(sentences)}.",
    )


@declare_claim(
    "perfect-fit",
    "A model that fits its training data exactly is worse than one that cannot.",
    figure="double-descent",
    kind="ours",
    any_setup=True,
)
def check_perfect_fit(results: SourceResults) -> Finding:
    rows = get_descent_rows(results).query("reliable")
    interpolates = rows["train_error"] < 1e-12
    if interpolates.all() or not interpolates.any():
        raise results.make_error(
            FEATURE_COUNT_KEY, "add values well below n_train and well above it"
        )
    best_interpolating = rows.loc[rows.loc[interpolates, "error"].idxmin()]
    error = Estimate.from_row(best_interpolating, "error")
    others = rows[~interpolates]
    comparisons = [is_below(Estimate.from_row(row, "error"), error) for _, row in others.iterrows()]
    return Finding(
        judge_cases(comparisons),
        "It depends on how much room the exact fit has to spare. At p = "
        f"{best_interpolating[FEATURE_COUNT]} the training error is nil and the true error "
        f"{error}. Of the {len(others)} models that cannot fit exactly, with errors from "
        f"{format_number(others['error'].min())} to {format_number(others['error'].max())}, it "
        f"clearly beats {comparisons.count(False)} and clearly loses to {comparisons.count(True)}.",
    )


@declare_claim(
    "closed-form",
    "On both sides of the peak, the terms follow their closed forms.",
    figure="double-descent",
    kind="ours",
    any_setup=True,
)
def check_follows_closed_form(results: SourceResults) -> Finding:
    rows = get_descent_rows(results)
    theory = compute_closed_form(results)
    # Nearer the peak the errors have no fourth moment, so their standard errors are unstable.
    rows = rows[(rows[FEATURE_COUNT] - rows["n_train"]).abs() > 7]
    cases = [
        (
            Estimate.from_row(row, term),
            theory.loc[row[FEATURE_COUNT], term],
            theory.loc[row[FEATURE_COUNT], "error"],
        )
        for _, row in rows.iterrows()
        for term in ("bias2", "variance")
    ]
    deviations = [abs(measured.value - expected) / total for measured, expected, total in cases]
    comparisons = [is_close(measured, expected, total / 5) for measured, expected, total in cases]
    return Finding(
        judge_all(*comparisons) if comparisons else "inconclusive",
        f"At {len(rows)} values of p clear of the peak, the measured bias² and variance are off "
        f"by at most {max(deviations, default=0):.1%} of the error. We allow a fifth, intervals "
        "included.",
    )


@declare_claim(
    "penalty",
    "A ridge penalty tames the variance where it is worst.",
    figure="double-descent",
    kind="ours",
)
def check_penalty(results: SourceResults) -> Finding:
    unpenalized, penalized = get_descent_rows(results), get_descent_rows(results, penalized=True)
    worst = unpenalized.sort_values(["reliable", "variance"]).iloc[-1]
    worst_penalized = penalized.loc[penalized["variance"].idxmax()]
    before, after = (
        Estimate.from_row(worst, "variance"),
        Estimate.from_row(worst_penalized, "variance"),
    )
    return Finding(
        judge_all(is_below(after, before)),
        f"Without one, the variance reaches {before} at p = {worst[FEATURE_COUNT]}, unstable "
        f"values aside. With a penalty of {format_param_value(worst_penalized[PENALTY])}, its "
        f"largest value is {after}.",
    )


@declare_claim(
    "no-free-variance",
    "Variance can only be lowered at a price in bias.",
    figure="bagging",
    kind="ours",
    any_setup=True,
)
def check_no_free_variance(results: SourceResults) -> Finding:
    rows = get_bagging_rows(results)
    first_bias2, last_bias2 = get_end_estimates(rows, "bias2")
    first_variance, last_variance = get_end_estimates(rows, "variance")
    tolerance = (first_variance.value - last_variance.value) / 10
    verdict: Verdict = "inconclusive"
    if is_below(last_variance, first_variance) and is_close(first_bias2, last_bias2, tolerance):
        verdict = "fails"
    elif is_below(first_bias2, last_bias2):
        verdict = "holds"
    return Finding(
        verdict,
        f"Going from {rows['n_estimators'].iloc[0]} to {rows['n_estimators'].iloc[-1]} bagged "
        f"trees takes the variance from {first_variance} to {last_variance}, and bias² from "
        f"{first_bias2} to {last_bias2}. We count under a tenth of the variance saved as no price.",
    )


@declare_claim(
    "one-over-b",
    "Averaging T models divides the variance by T.",
    figure="bagging",
    kind="ours",
    any_setup=True,
)
def check_variance_scales_inversely(results: SourceResults) -> Finding:
    rows = get_bagging_rows(results)
    first, last = get_end_estimates(rows, "variance")
    factor = rows["n_estimators"].iloc[-1] / rows["n_estimators"].iloc[0]
    predicted = Estimate(first.value / factor, first.se / factor, first.reliable)
    return Finding(
        judge_all(is_close(last, predicted, predicted.value / 4)),
        f"{format_param_value(factor)} times the trees would leave {predicted}; they leave {last}. "
        "The rule is for independent models, and bagged trees share one training set.",
    )


def _check_estimation_method(results: SourceResults, method: str) -> Finding:
    """Check that `method` estimates both terms to within a quarter of their true values."""
    comparisons, sentences = [], []
    for k in get_extreme_neighbor_counts(results):
        rows = get_terms_by_method(results, k)
        variance, bias2_plus_noise = (
            [Estimate.from_row(rows.loc[name], term) for name in (method, "truth")]
            for term in ("variance", "bias2_plus_noise")
        )
        comparisons += [
            is_close(measured, expected, expected.value / 4)
            for measured, expected in (variance, bias2_plus_noise)
        ]
        sentences.append(
            f"For {k}-NN it gives a variance of {variance[0]} where the truth is {variance[1]}, "
            f"and bias² + noise of {bias2_plus_noise[0]} where the truth is {bias2_plus_noise[1]}."
        )
    return Finding(judge_all(*comparisons), f"{' '.join(sentences)} We allow a quarter.")


@declare_claim(
    "bootstrap",
    "Refitting on bootstrap samples of a table recovers a model's terms.",
    figure="bootstrap-bias",
    kind="ours",
    any_setup=True,
)
def check_bootstrap(results: SourceResults) -> Finding:
    return _check_estimation_method(results, "bootstrap")


@declare_claim(
    "disjoint",
    "Refitting on parts of a table that share no row recovers a model's terms.",
    figure="bootstrap-bias",
    kind="ours",
    any_setup=True,
)
def check_disjoint(results: SourceResults) -> Finding:
    return _check_estimation_method(results, "disjoint")


@declare_claim(
    "averages-settle",
    "A few thousand simulated training sets pin down the expected error.",
    figure="heavy-tails",
    kind="ours",
    any_setup=True,
)
def check_mean_stability(results: SourceResults) -> Finding:
    comparisons, sentences = [], []
    for degree in sorted(set(results.get_rows("heavy-tails")["degree"])):
        errors = split_errors_into_runs(results, degree)
        means = errors.mean(axis=1)
        is_stable = bool(results.get_row("heavy-tails", degree=degree)["reliable"])
        comparisons.append(is_stable if errors.shape[1] >= MIN_RUN_LENGTH else None)
        sentences.append(
            f"At degree {degree} the mean is {'stable' if is_stable else 'unstable'}: the "
            f"runs give from {format_number(means.min())} to {format_number(means.max())}, and the "
            f"worst training set makes up {errors.max() / errors.sum():.1%} of the total."
        )
    return Finding(
        judge_cases(comparisons),
        f"That needs errors without a heavy tail. We made {len(errors)} runs of "
        f"{errors.shape[1]:,} training sets each. {' '.join(sentences)}",
    )


def _get_errors_at_shuffled_optimum(
    results: SourceResults, study: str
) -> tuple[int, dict[str, Estimate]]:
    """Return the k that the shuffled split selects, and each split's error at that k."""
    splits = get_errors_by_split(results, study)
    k = splits["shuffled"]["error"].idxmin()
    return k, {name: _get_error(rows, k) for name, rows in splits.items()}


def _get_error(rows: pd.DataFrame, k: int) -> Estimate:
    return Estimate.from_row(rows.loc[k], "error")


@declare_claim(
    "shuffled",
    "Cross-validation on shuffled rows tells the error on new cases.",
    figure="shuffled-split",
    kind="ours",
    any_setup=True,
)
def check_shuffled_split(results: SourceResults) -> Finding:
    comparisons, sentences = [], []
    for study, prefix in SENTENCE_PREFIXES.items():
        k, errors = _get_errors_at_shuffled_optimum(results, study)
        comparisons.append(is_close(errors["shuffled"], errors["true"], errors["true"].value / 4))
        sentences.append(
            f"{prefix} it picks k = {k} and promises an error of {errors['shuffled']}, where the "
            f"true one is {errors['true']}."
        )
    return Finding(judge_all(*comparisons), f"{' '.join(sentences)} We allow a quarter.")


@declare_claim(
    "honest-split",
    "A split by person or by time comes nearer to that error.",
    figure="shuffled-split",
    kind="ours",
)
def check_structured_split(results: SourceResults) -> Finding:
    comparisons, sentences = [], []
    for study, prefix in SENTENCE_PREFIXES.items():
        k, errors = _get_errors_at_shuffled_optimum(results, study)
        true_error = errors["true"]
        structured_deviation, shuffled_deviation = (
            Estimate(
                abs(estimate.value - true_error.value),
                hypot(estimate.se, true_error.se),
                true_error.reliable,
            )
            for estimate in (errors["structured"], errors["shuffled"])
        )
        comparisons.append(is_below(structured_deviation, shuffled_deviation))
        splits = get_errors_by_split(results, study)
        selected_k = splits["structured"]["error"].idxmin()
        sentences.append(
            f"{prefix} it gives {errors['structured']} at k = {k}, for a true error of "
            f"{true_error}. It picks k = {selected_k}, whose true error is "
            f"{_get_error(splits['true'], selected_k)}."
        )
    return Finding(judge_all(*comparisons), " ".join(sentences))
