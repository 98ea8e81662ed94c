"""The lecture's claims on the decomposition, error estimation and classifiers."""

from math import hypot

from biasvar.book.claims import (
    Comparison,
    Finding,
    declare_claim,
    is_below,
    is_close,
    judge_all,
    judge_cases,
)
from biasvar.book.results import Estimate, SourceResults, get_end_rows, list_estimates
from biasvar.book.sources.lecture import PENALTY
from biasvar.book.sources.lecture.analysis import (
    compute_mean_estimates,
    describe_difference,
    describe_estimation_method,
    get_best_penalty_row,
    get_largest_size,
    get_penalty_rows,
)
from biasvar.book.trends import check_tradeoff
from biasvar.summary.formatting import format_number, format_param_value, join_names

CROSS_VALIDATION_TOLERANCE = 0.15


@declare_claim(
    "trade-off",
    "Bias and variance typically trade off as a model grows more complex.",
    figure="complexity",
    location="slide 3",
)
def check_complexity(results: SourceResults) -> Finding:
    rows = get_penalty_rows(results)
    stable_rows = rows[rows["reliable"]]
    rigid, flexible = get_end_rows(stable_rows if len(stable_rows) > 1 else rows)
    prefix = (
        f"From λ = {format_param_value(rigid[PENALTY])} to {format_param_value(flexible[PENALTY])}"
    )
    return check_tradeoff({prefix: (rigid, flexible)})


@declare_claim(
    "theorem",
    "The average squared difference from the true model is bias² plus variance.",
    figure="learned-models",
    location="slide 7",
    kind="by construction",
    any_setup=True,
)
def check_theorem(results: SourceResults) -> Finding:
    rows = get_penalty_rows(results)
    fits = results.get_model("sine").by_replicate
    errors = fits[fits["n_train"] == get_largest_size(results)].groupby(PENALTY)["error"].mean()
    squared_differences = rows[PENALTY].map(errors) - rows["noise"]
    max_difference = (squared_differences / (rows["bias2"] + rows["variance"]) - 1).abs().max()
    best = get_best_penalty_row(results)
    return Finding(
        judge_all(is_below(max_difference, 0.01)),
        "At the best penalty, the fits' own squared differences average "
        f"{format_number(squared_differences[best.name])}; bias² is {format_number(best['bias2'])} "
        f"and variance {format_number(best['variance'])}. Over {len(rows)} penalties the two sides "
        f"{describe_difference(max_difference, f'{max_difference:.2%}')}.",
    )


@declare_claim(
    "noisy-targets",
    "Against observed targets, the error is bias² plus variance plus noise.",
    figure="complexity",
    location="slide 8",
    any_setup=True,
)
def check_noisy_targets(results: SourceResults) -> Finding:
    best = get_best_penalty_row(results)
    held_out = compute_mean_estimates(results, "jackknife").loc[best.name]
    terms = results.get_row("sine", n_train=held_out["n_train"], **{PENALTY: best[PENALTY]})
    measured, total = Estimate.from_row(held_out, "error"), Estimate.from_row(terms, "error")
    return Finding(
        judge_all(is_close(measured, total, 0.1 * total.value)),
        f"Fits on {terms['n_train']} rows have a squared error of {measured} on noisy points that "
        f"they did not see. Their terms are {format_number(terms['bias2'])} + "
        f"{format_number(terms['variance'])} + {format_number(terms['noise'])} = {total}. We allow "
        "a tenth.",
    )


@declare_claim(
    "variance-in-words",
    "Variance is the average squared difference between the average prediction and the true value.",
    figure="darts",
    location="slide 7",
)
def check_variance_in_words(results: SourceResults) -> Finding:
    most_rigid = get_penalty_rows(results).iloc[0]
    by_words, by_formula = (
        Estimate.from_row(most_rigid, "bias2"),
        Estimate.from_row(most_rigid, "variance"),
    )
    return Finding(
        "inconclusive" if is_below(by_words, by_formula) is None else "erratum",
        "Those words define bias². The formula beside them is right, and should be read as the "
        "difference between each prediction and the average prediction. At λ = "
        f"{format_param_value(most_rigid[PENALTY])} the words give {by_words} and the formula "
        f"{by_formula}.",
    )


@declare_claim(
    "training-error",
    "On average, the training error is below the generalization error.",
    figure="error-estimates",
    location="slide 9",
)
def check_training_error(results: SourceResults) -> Finding:
    rows = get_penalty_rows(results).query("reliable")
    best = get_best_penalty_row(results)
    comparisons = [
        is_below(Estimate.from_row(row, "train_error"), Estimate.from_row(row, "error"))
        for _, row in rows.iterrows()
    ]
    return Finding(
        judge_cases(comparisons or [None]),
        f"It is lower at {comparisons.count(True)} of the {len(rows)} penalties whose mean error "
        f"is stable. At the best one it is {Estimate.from_row(best, 'train_error')} against "
        f"{Estimate.from_row(best, 'error')}; the noise alone is {format_number(best['noise'])}.",
    )


@declare_claim(
    "cross-validation",
    "Cross-validation is nearly unbiased, and slightly overestimates the error.",
    figure="error-estimates",
    location="slide 9",
)
def check_cross_validation(results: SourceResults) -> Finding:
    """Evaluate at the best penalty, which gives the model that one would use.

    An insignificant overestimate does not refute the claim, but a significant underestimate does.
    """
    accuracy_checks, overestimates, sentences = [], [], []
    for study, method in (("sine", "jackknife"), ("sine", "kfold"), ("larger-sine", "kfold")):
        rows = get_penalty_rows(results, study)
        best = get_best_penalty_row(results, study)
        means = compute_mean_estimates(results, method, study)
        estimate = Estimate.from_row(means.loc[best.name], "error")
        truth = Estimate.from_row(best, "error")
        accuracy_checks += [
            is_close(estimate, truth, CROSS_VALIDATION_TOLERANCE * truth.value),
            not is_below(estimate, truth),
        ]
        overestimates.append(is_below(truth, estimate))
        excess = (means["error"] / rows["error"] - 1)[rows["reliable"]]
        sentences.append(
            f"On {best['n_train']} rows, {describe_estimation_method(results, method, study)} "
            f"gives {estimate} for a true error of {truth}, and at the other penalties it is off "
            f"by {excess.abs().max():.0%} at most."
        )
    return Finding(
        judge_all(*accuracy_checks, any(overestimates) or None),
        f"We judge it at the best penalty, and allow {CROSS_VALIDATION_TOLERANCE:.0%}. "
        f"{' '.join(sentences)}",
    )


def _describe_neighbor_counts(
    k_values: list[int], comparisons: list[Comparison], outcome: bool
) -> str:
    """List in words the values of k whose comparison is `outcome`."""
    matches = [
        format_param_value(k)
        for k, comparison in zip(k_values, comparisons, strict=True)
        if comparison is outcome
    ]
    return f"k = {join_names(matches)}" if matches else "no k"


@declare_claim(
    "classifiers",
    "A classifier's error can be taken apart in the same way.",
    figure="classification",
    location="slide 10",
    kind="by construction",
    any_setup=True,
)
def check_classifiers(results: SourceResults) -> Finding:
    rows = results.get_rows("classes", "decisions")
    best = results.get_best_row("classes", "decisions")
    terms = ["domingos_bias", "domingos_variance", "domingos_noise"]
    rates = (
        results.get_model("classes", "decisions")
        .by_replicate.groupby("n_neighbors")["error"]
        .mean()
    )
    max_difference = (rows[terms].sum(axis=1) - rows["n_neighbors"].map(rates)).abs().max()
    return Finding(
        judge_all(is_below(max_difference, 0.001)),
        f"At k = {best['n_neighbors']}, Domingos's bias, net variance and noise are "
        f"{' + '.join(map(format_number, best[terms]))}, and the fits' own error rates average "
        f"{format_number(rates[best['n_neighbors']])}. Over all k, the two "
        f"{describe_difference(max_difference, format_number(max_difference))}.",
    )


@declare_claim(
    "variance-dominates",
    "As a general principle, variance dominates bias in classification.",
    figure="classification",
    location="slide 10",
)
def check_variance_dominates(results: SourceResults) -> Finding:
    rows = results.get_rows("classes", "decisions").sort_values("n_neighbors")
    bias = list_estimates(rows, "domingos_bias")
    variance = list_estimates(rows, "domingos_variance")
    comparisons = list(map(is_below, bias, variance, strict=True))
    k_values = rows["n_neighbors"].tolist()
    return Finding(
        judge_cases(comparisons),
        "It depends on how flexible the classifier is. Under 0-1 loss, net variance is the larger "
        f"at {_describe_neighbor_counts(k_values, comparisons, True)}, and bias is the larger at "
        f"{_describe_neighbor_counts(k_values, comparisons, False)}. At k = {k_values[0]} the net "
        f"variance is {variance[0]} and the bias {bias[0]}. At k = {k_values[-1]} the net variance "
        f"is {variance[-1]} and the bias {bias[-1]}.",
    )


@declare_claim(
    "discrete-decision",
    "Roughly, bias matters less when only a discrete decision is needed.",
    figure="classification",
    location="slide 10",
)
def check_discrete_decision(results: SourceResults) -> Finding:
    k = results.get_best_row("classes", "decisions")["n_neighbors"]
    total = results.get_term("bias2", "classes", "probabilities", n_neighbors=k)
    probabilities, decisions = (
        results.get_model("classes", name)
        .pointwise.query(f"n_neighbors == {k}")
        .groupby("point")
        .last()
        for name in ("probabilities", "decisions")
    )
    is_unbiased = decisions["domingos_bias"] == 0
    excess_unbiased = Estimate.from_samples(
        probabilities["bias2"].where(is_unbiased, -probabilities["bias2"])
    )
    return Finding(
        judge_all(
            is_below(
                0,
                Estimate(
                    excess_unbiased.value, hypot(excess_unbiased.se, total.se), total.reliable
                ),
            )
        ),
        f"At the best k, {k}, the probabilities have a bias² of {total}. Of that, "
        f"{probabilities.loc[is_unbiased, 'bias2'].sum() / probabilities['bias2'].sum():.0%} lies "
        "at inputs where the usual decision is right all the same. We ask for over half.",
    )
