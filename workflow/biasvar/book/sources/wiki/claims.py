"""The page's claims on the formula, the three kinds of problem, and when flexibility pays."""

import numpy as np

from biasvar.book.claims import (
    Comparison,
    Finding,
    declare_claim,
    is_below,
    is_close,
    judge_all,
    judge_cases,
)
from biasvar.book.results import (
    Estimate,
    SourceResults,
    get_end_estimates,
    get_end_rows,
    list_estimates,
)
from biasvar.book.sources.wiki import (
    DEGREE_LABELS,
    FLEXIBLE,
    LINEAR,
    PROBLEM_LABELS,
    QUADRATIC,
    TOLERANCE,
)
from biasvar.book.sources.wiki.analysis import (
    WIDE_STUDY,
    describe_winning_sizes,
    get_best_degree,
    get_error,
    get_predictor_count,
    get_rows_by_degree,
    list_model_pairs,
    list_training_sizes,
)
from biasvar.book.trends import check_decreases, check_tradeoff
from biasvar.summary.formatting import format_number, format_param_value, join_names


@declare_claim(
    "formula",
    "Squared error is the model's variance, plus chance variance, plus the bias.",
    figure="wiggly-clean",
    location="the section “Formula”",
)
def check_formula(results: SourceResults) -> Finding:
    """Compare both formulas with simulated fits, at the x where the line's bias is lowest."""
    filters = {"degree": LINEAR, "n_train": list_training_sizes(results, "wiggly-clean")[0]}
    examples, param_index = results.get_examples("wiggly-clean", "polynomial", **filters)
    assert examples.truth is not None
    residuals = examples.predictions[:, :, param_index, 0] - examples.truth[:, 0]
    point_index = residuals.mean(axis=0).argmin()
    point_residuals = residuals[:, point_index]
    noise = results.get_row("wiggly-clean", "polynomial", **filters)["noise"]
    measured = Estimate.from_samples(point_residuals**2 + noise)
    variance_plus_noise = point_residuals.var() + noise
    as_printed, corrected = (
        variance_plus_noise + point_residuals.mean(),
        variance_plus_noise + point_residuals.mean() ** 2,
    )
    verdict = judge_all(is_close(as_printed, measured, TOLERANCE * measured.value))
    return Finding(
        "erratum" if verdict == "fails" else verdict,
        "The bias must be squared: error = variance + noise + bias². For the line on the "
        f"clean problem at x = {format_number(examples.X[point_index, 0], 2)}, the squared error "
        f"is {measured}. The corrected form gives {format_number(corrected)} and the printed one "
        f"{format_number(as_printed)}.",
    )


@declare_claim(
    "reducible",
    "Bias and the model's variance can be reduced; chance variance cannot.",
    figure="wiggly-noisy",
    location="the section “Formula”",
    kind="by construction",
)
def check_reducible(results: SourceResults) -> Finding:
    table = results.get_rows("wiggly-noisy", "polynomial")
    best = results.get_best_row("wiggly-noisy", "polynomial")
    comparisons, clauses = [], []
    for term, name in (("bias2", "bias²"), ("variance", "variance")):
        minimum, maximum = get_end_estimates(table.sort_values(term), term)
        comparisons.append(is_below(minimum, maximum))
        clauses.append(f"{name} from {maximum} down to {minimum}")
    lowest = Estimate.from_row(best, "error")
    return Finding(
        judge_all(*comparisons, is_below(best["noise"], lowest)),
        f"On the noisy problem, the choice of degree and sample size takes "
        f"{' and '.join(clauses)}. The lowest error is {lowest}, and the noise is "
        f"{format_number(best['noise'])}.",
    )


@declare_claim(
    "training-error",
    "Training error keeps falling as a model becomes more flexible.",
    figure="train-test",
    location="the section “About”",
    kind="by construction",
)
def check_training_error(results: SourceResults) -> Finding:
    steps = []
    for study in PROBLEM_LABELS:
        steps += check_decreases(list_estimates(get_rows_by_degree(results, study), "train_error"))
    return Finding(
        judge_cases(steps),
        f"It falls at {sum(map(bool, steps))} of the {len(steps)} steps up in degree, over the "
        "three problems.",
    )


@declare_claim(
    "test-error",
    "Test error falls at first, and past some flexibility it turns upward.",
    figure="train-test",
    location="the section “About”",
)
def check_test_error_curve(results: SourceResults) -> Finding:
    comparisons, sentences = [], []
    for study, label in PROBLEM_LABELS.items():
        degrees = get_rows_by_degree(results, study)["degree"]
        best = get_best_degree(results, study)
        first, lowest, last = (
            get_error(results, study, degree) for degree in (degrees.min(), best, degrees.max())
        )
        comparisons += [is_below(lowest, first), is_below(lowest, last)]
        sentences.append(
            f"On the {label} problem it is {first} at degree {degrees.min()}, {lowest} at degree "
            f"{best} and {last} at degree {degrees.max()}."
        )
    return Finding(judge_cases(comparisons), " ".join(sentences))


@declare_claim(
    "just-noise",
    "Past the best flexibility, whatever more the model picks up is only noise.",
    figure="wiggly-noisy",
    location="the section “About”",
)
def check_only_noise_remains(results: SourceResults) -> Finding:
    comparisons, clauses = [], []
    for study, label in PROBLEM_LABELS.items():
        rows = get_rows_by_degree(results, study).set_index("degree")
        best = rows.loc[get_best_degree(results, study)]
        last = rows.iloc[-1]
        variance_added = last["variance"] - best["variance"]
        bias2_removed = Estimate(
            best["bias2"] - last["bias2"], float(np.hypot(best["bias2_se"], last["bias2_se"]))
        )
        comparisons.append(
            is_below(bias2_removed, TOLERANCE * variance_added) if variance_added else None
        )
        fraction = f"{bias2_removed.value / variance_added:.0%}" if variance_added else "untested"
        clauses.append(f"{fraction} on the {label} problem")
    return Finding(
        judge_cases(comparisons),
        "It is true where no bias is left at the best degree; elsewhere there is more to learn, "
        "at too high a price. Going from the best degree to the highest adds variance and removes "
        f"some bias². As a share of what it adds, it removes {join_names(clauses)}. We count under "
        f"{TOLERANCE:.0%} as none.",
    )


@declare_claim(
    "trade",
    "As flexibility grows, variance rises and bias falls.",
    figure="wiggly-noisy",
    location="the section “Formula”",
)
def check_flexibility_tradeoff(results: SourceResults) -> Finding:
    rigid, flexible = get_end_rows(get_rows_by_degree(results, "wiggly-noisy"))
    knn_rows = results.get_rows(
        "wiggly-clean", "knn", n_train=list_training_sizes(results, "wiggly-clean")[0]
    )
    smallest_k, largest_k = get_end_rows(knn_rows.sort_values("n_neighbors"))
    polynomial_prefix = (
        f"On the noisy problem, from degree {rigid['degree']} to {flexible['degree']}"
    )
    knn_prefix = (
        f"On the clean one, from {largest_k['n_neighbors']} neighbours to "
        f"{smallest_k['n_neighbors']}"
    )
    return check_tradeoff(
        {polynomial_prefix: (rigid, flexible), knn_prefix: (largest_k, smallest_k)}
    )


def _has_lowest_error(results: SourceResults, study: str, degree: int, n_train: int) -> Comparison:
    """Test whether `degree` has a lower error than the other two of `DEGREE_LABELS`."""
    error = get_error(results, study, degree, n_train)
    other_errors = [
        get_error(results, study, other, n_train) for other in DEGREE_LABELS if other != degree
    ]
    verdict = judge_all(*(is_below(error, other_error) for other_error in other_errors))
    return None if verdict == "inconclusive" else verdict == "holds"


def _describe_errors(results: SourceResults, study: str, n_train: int) -> str:
    line, quadratic, flexible = (
        get_error(results, study, degree, n_train) for degree in DEGREE_LABELS
    )
    return (
        f"On {n_train:,} rows the line's error is {line}, the quadratic's is {quadratic}, and that "
        f"of degree {FLEXIBLE} is {flexible}."
    )


@declare_claim(
    "moves",
    "The best flexibility depends on the nature of the problem.",
    figure="smooth",
    location="the section “Nature of the problem”",
    kind="by construction",
)
def check_best_degree_varies(results: SourceResults) -> Finding:
    best = {study: get_best_degree(results, study) for study in PROBLEM_LABELS}
    lowest_study = min(best, key=best.__getitem__)
    highest_study = max(best, key=best.__getitem__)
    clauses = [f"{degree} on the {PROBLEM_LABELS[study]} problem" for study, degree in best.items()]
    return Finding(
        judge_all(
            is_below(
                get_error(results, lowest_study, best[lowest_study]),
                get_error(results, lowest_study, best[highest_study]),
            ),
            is_below(
                get_error(results, highest_study, best[highest_study]),
                get_error(results, highest_study, best[lowest_study]),
            ),
        ),
        f"The best degree is {join_names(clauses)}.",
    )


@declare_claim(
    "quadratic-wins",
    "With a wiggly truth and heavy noise, the quadratic does best.",
    figure="wiggly-noisy",
    location="the section “Nature of the problem”",
    kind="by construction",
)
def check_quadratic_wins(results: SourceResults) -> Finding:
    """The page describes one figure, so the verdict uses only the plotted training size."""
    plotted_size, *larger_sizes = list_training_sizes(results, "wiggly-noisy")
    evidence = _describe_errors(results, "wiggly-noisy", plotted_size)
    flexible_sizes = [
        n_train
        for n_train in larger_sizes
        if _has_lowest_error(results, "wiggly-noisy", FLEXIBLE, n_train)
    ]
    if flexible_sizes:
        evidence += (
            f" With {flexible_sizes[0]:,} rows the wiggles show, and degree {FLEXIBLE} wins."
        )
    return Finding(
        judge_all(_has_lowest_error(results, "wiggly-noisy", QUADRATIC, plotted_size)), evidence
    )


@declare_claim(
    "line-does-well",
    "With a smooth truth, the linear model does very well.",
    figure="smooth",
    location="the section “Nature of the problem”",
    kind="by construction",
)
def check_line_does_well(results: SourceResults) -> Finding:
    sizes = list_training_sizes(results, "smooth")
    comparisons = []
    excess = []
    for n_train in sizes:
        line = get_error(results, "smooth", LINEAR, n_train)
        best = get_error(results, "smooth", get_best_degree(results, "smooth", n_train), n_train)
        comparisons.append(is_close(line, best, TOLERANCE * best.value))
        excess.append(line.value / best.value - 1)
    return Finding(
        judge_cases(comparisons),
        f"{_describe_errors(results, 'smooth', sizes[0])} Over {len(sizes)} sizes, the line is at "
        f"most {max(excess):.1%} worse than the best degree. We allow {TOLERANCE:.0%}.",
    )


@declare_claim(
    "flexible-wins",
    "With a wiggly truth and little noise, the flexible model does best.",
    figure="wiggly-clean",
    location="the section “Nature of the problem”",
    kind="by construction",
)
def check_flexible_wins(results: SourceResults) -> Finding:
    sizes = list_training_sizes(results, "wiggly-clean")
    return Finding(
        judge_cases(
            _has_lowest_error(results, "wiggly-clean", FLEXIBLE, n_train) for n_train in sizes
        ),
        " ".join(_describe_errors(results, "wiggly-clean", n_train) for n_train in sizes),
    )


@declare_claim(
    "large-sample",
    "With an extremely large sample and few predictors, flexible is better.",
    figure="rule-exceptions",
    location="the rules of thumb at the end",
)
def check_large_sample(results: SourceResults) -> Finding:
    wiggly, smooth = (list_model_pairs(results, study)[-1] for study in ("wiggly-noisy", "smooth"))
    return Finding(
        judge_cases([wiggly.flexible_wins, smooth.flexible_wins]),
        f"It needs a rigid model that misses something. With the wiggly truth, {wiggly}. With the "
        f"smooth truth, the rigid model's bias² is {Estimate.from_row(smooth.rigid, 'bias2')}, and "
        f"{smooth}.",
    )


@declare_claim(
    "many-predictors",
    "With extremely many predictors and a small sample, flexible is worse.",
    figure="rule-exceptions",
    location="the rules of thumb at the end",
)
def check_many_predictors(results: SourceResults) -> Finding:
    wide_pairs = [
        pair
        for pair in list_model_pairs(results, WIDE_STUDY)
        if pair.n_train < get_predictor_count(results)
    ]
    if not wide_pairs:
        raise results.make_error(
            f"{WIDE_STUDY}.data.n_train", f"add a size below {get_predictor_count(results)}"
        )
    tuned = results.get_best_row(WIDE_STUDY, n_train=wide_pairs[0].n_train)
    return Finding(
        judge_cases(pair.rigid_wins for pair in wide_pairs),
        "It is safest where the rows are nearly as many as the predictors, or the signal is weak. "
        f"Among samples with fewer rows than the {get_predictor_count(results)} predictors, "
        f"flexible is worse {describe_winning_sizes(wide_pairs, 'rigid')} and better "
        f"{describe_winning_sizes(wide_pairs, 'flexible')}. For example, {wide_pairs[-1]}. At the "
        f"other end, {wide_pairs[0]}. There the best penalty tried, "
        f"{format_param_value(tuned['alpha'])}, gives {Estimate.from_row(tuned, 'error')}.",
    )


@declare_claim(
    "non-linear",
    "It takes a flexible model to capture a strongly non-linear relation.",
    figure="flexibility-rules",
    location="the rules of thumb at the end",
)
def check_non_linear(results: SourceResults) -> Finding:
    pairs = list_model_pairs(results, "wiggly-noisy")
    largest = pairs[-1]
    rigid, flexible = (Estimate.from_row(row, "bias2") for row in (largest.rigid, largest.flexible))
    return Finding(
        judge_all(is_below(flexible, rigid), largest.flexible_wins),
        f"With {largest.n_train:,} rows of the wiggly truth, bias² is {rigid} for the rigid model "
        f"and {flexible} for the flexible one. Rows are needed as well: the flexible model has the "
        f"lower error {describe_winning_sizes(pairs, 'flexible')}.",
    )


@declare_claim(
    "heavy-noise",
    "When the noise is extremely large, flexible is worse.",
    figure="rule-exceptions",
    location="the rules of thumb at the end",
)
def check_heavy_noise(results: SourceResults) -> Finding:
    pairs = list_model_pairs(results, "wiggly-noisy")
    return Finding(
        judge_cases(pair.rigid_wins for pair in pairs),
        "What counts is the noise per row, so it needs a small sample too. In the same noise, "
        f"flexible is worse {describe_winning_sizes(pairs, 'rigid')} and better "
        f"{describe_winning_sizes(pairs, 'flexible')}. For example, {pairs[0]}. At the other end, "
        f"{pairs[-1]}.",
    )
