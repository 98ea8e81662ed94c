"""The slides' claims on the three terms, their formulas, diagnosis and remedies."""

from dataclasses import replace

from biasvar.book.claims import Finding, declare_claim, is_below, is_close, judge_all, judge_cases
from biasvar.book.results import Estimate, SourceResults, get_end_rows
from biasvar.book.sources.slides import (
    CONSTANT,
    HIGH_DEGREE,
    LARGE_SIZE,
    LINE,
    POKEMON_DEGREES,
    QUINTIC,
    SMALL_SIZE,
)
from biasvar.book.sources.slides.analysis import (
    DOMINANCE_RATIO,
    FEATURE_COUNT,
    PENALTY,
    FittedCurves,
    estimate_test_error,
    evaluate_diagnosis_rule,
    find_max_bias_index,
    get_house_rows,
    get_ridge_rows,
)
from biasvar.book.trends import (
    check_decreases,
    check_increases,
    check_tradeoff,
    describe_change,
    list_estimates_by,
)
from biasvar.summary.formatting import format_number, format_param_value, join_names

MIN_BIAS_REDUCTION = 0.1  # as a fraction of the first model's bias²
TOLERANCE = 0.1  # relative


def _get_constant_and_high_degree_terms(results: SourceResults, term: str) -> list[Estimate]:

    return [
        results.get_term(term, "houses", "polynomial", degree=degree, n_train=SMALL_SIZE)
        for degree in (CONSTANT, HIGH_DEGREE)
    ]


@declare_claim(
    "complexity-bias",
    "A model of low complexity has high bias, and a complex one low bias.",
    figure="constant-fits",
    location="the slides “Bias contribution”",
)
def check_complexity_bias(results: SourceResults) -> Finding:
    constant, high_degree = _get_constant_and_high_degree_terms(results, "bias2")
    return Finding(
        judge_all(is_below(high_degree, constant)),
        f"On the houses, bias² is {constant} for a constant and {high_degree} for degree "
        f"{HIGH_DEGREE}.",
    )


@declare_claim(
    "complexity-variance",
    "A model of high complexity has high variance.",
    figure="polynomial-fits",
    location="the slides “Variance of high-complexity models”",
)
def check_complexity_variance(results: SourceResults) -> Finding:
    constant, high_degree = _get_constant_and_high_degree_terms(results, "variance")
    return Finding(
        judge_all(is_below(constant.scale(2), high_degree)),
        f"On the houses the variance is {high_degree} for degree {HIGH_DEGREE} and {constant} for "
        "a constant. We ask for more than double.",
    )


@declare_claim(
    "learning-curve",
    "As data grows, test error falls and training error rises towards it.",
    figure="learning-curve",
    kind="ours",
)
def check_learning_curve(results: SourceResults) -> Finding:
    comparisons, sentences = [], []
    for degree in (LINE, HIGH_DEGREE):
        rows = get_house_rows(results, degree=degree)
        test, train = (
            list_estimates_by(rows, "n_train", term) for term in ("error", "train_error")
        )
        comparisons += [
            *check_decreases([test[0], test[-1]]),
            *check_increases([train[0], train[-1], test[-1]]),
        ]
        at_small_size, at_large_size = get_end_rows(rows.sort_values("n_train"))
        sentences.append(
            f"At degree {degree}, from {at_small_size['n_train']} to {at_large_size['n_train']} "
            f"sales, {describe_change('error', at_small_size, at_large_size)} and "
            f"{describe_change('train_error', at_small_size, at_large_size)}."
        )
    return Finding(judge_cases(comparisons), " ".join(sentences))


@declare_claim(
    "diagnosis",
    "High training error means bias; a large gap to the test error probably means variance.",
    figure="diagnosis-check",
    location="the slide “What to do with large bias?”",
)
def check_diagnosis(results: SourceResults) -> Finding:
    cases = evaluate_diagnosis_rule(get_house_rows(results))
    if cases.empty:
        return Finding("inconclusive", "In no house model does one term far outweigh the other.")
    return Finding(
        judge_cases(map(bool, cases["correct"])),
        "The training error must be judged against the noise, and not against zero. In "
        f"{len(cases)} of our models of the houses, one term is over {DOMINANCE_RATIO} times the "
        f"other. The rule names that term in {cases['correct'].sum()} of them. Once the noise is "
        f"taken off the training error, it does so in {cases['correct_above_noise'].sum()}.",
    )


@declare_claim(
    "more-features",
    "Adding features is a remedy for large bias.",
    figure="more-features",
    location="the slide “What to do with large bias?”",
)
def check_more_features(results: SourceResults) -> Finding:
    best = results.get_best_row("features")
    rows = results.get_rows("features", n_train=best["n_train"]).sort_values(FEATURE_COUNT)
    first, last = get_end_rows(rows)
    before, after = Estimate.from_row(first, "bias2"), Estimate.from_row(last, "bias2")
    evidence = (
        f"From {first[FEATURE_COUNT]} to {last[FEATURE_COUNT]} features, "
        f"{describe_change('bias2', first, last)}."
    )
    if first[FEATURE_COUNT] < best[FEATURE_COUNT] < last[FEATURE_COUNT]:
        evidence += (
            f" Only those that carry signal help: with the first {best[FEATURE_COUNT]} it is "
            f"already {Estimate.from_row(best, 'bias2')}."
        )
    threshold = Estimate((1 - MIN_BIAS_REDUCTION) * before.value, before.se, before.reliable)
    return Finding(
        judge_all(is_below(after, threshold)),
        f"{evidence} We ask for {MIN_BIAS_REDUCTION:.0%} less.",
    )


@declare_claim(
    "more-data",
    "More data lowers variance.",
    figure="more-data",
    location="the slide “What to do with large variance?”",
)
def check_more_data(results: SourceResults) -> Finding:
    steps = [
        step
        for _, rows in get_house_rows(results).groupby("degree")
        for step in check_decreases(list_estimates_by(rows, "n_train", "variance"))
    ]
    at_small_size, at_large_size = (
        results.get_term("variance", "houses", "polynomial", degree=HIGH_DEGREE, n_train=n_train)
        for n_train in (SMALL_SIZE, LARGE_SIZE)
    )
    return Finding(
        judge_cases(steps),
        f"It falls at {sum(map(bool, steps))} of {len(steps)} steps in size, over all degrees. At "
        f"degree {HIGH_DEGREE} it is {at_small_size} on {SMALL_SIZE} examples and {at_large_size} "
        f"on {LARGE_SIZE}.",
    )


@declare_claim(
    "regularization",
    "Regularization lowers variance, and may raise bias.",
    figure="regularization",
    location="the slide “What to do with large variance?”",
)
def check_regularization(results: SourceResults) -> Finding:
    rows = get_ridge_rows(results)
    variance, bias2 = (list_estimates_by(rows, PENALTY, term) for term in ("variance", "bias2"))
    steps = check_decreases(variance)
    first, last = get_end_rows(rows)
    return Finding(
        judge_all(*steps, is_below(bias2[0], bias2[-1])),
        f"As the penalty grows to {format_param_value(last[PENALTY])}, "
        f"{describe_change('variance', first, last)} and {describe_change('bias2', first, last)}. "
        f"The variance falls at {sum(map(bool, steps))} of the {len(steps)} steps.",
    )


@declare_claim(
    "noise-floor",
    "No model's expected error is below the variance of the noise.",
    figure="noise",
    location="the slide “Data inherently noisy”",
    kind="by construction",
)
def check_noise_floor(results: SourceResults) -> Finding:
    errors = [estimate_test_error(results, degree) for degree in POKEMON_DEGREES]
    noise = results.get_row("pokemon")["noise"]
    best = results.get_best_row("houses", "polynomial")
    return Finding(
        judge_all(*(is_below(noise, error) for error in errors)),
        f"On new Pokémon, with noise of variance {format_number(noise)}, the three models' errors "
        f"are {join_names(list(map(str, errors)))}. On the houses the best of "
        f"{len(get_house_rows(results))} fits reaches {Estimate.from_row(best, 'error')}, above "
        f"noise of {format_number(best['noise'])}.",
    )


@declare_claim(
    "simple-varies-less",
    "A simpler model depends less on the sample.",
    figure="hundred-universes",
    location="the slide “Variance”",
)
def check_simple_varies_less(results: SourceResults) -> Finding:
    line, quintic = (results.get_row("pokemon", degree=degree) for degree in (LINE, QUINTIC))
    return check_tradeoff({f"For the Pokémon, from degree {LINE} to {QUINTIC}": (line, quintic)})


@declare_claim(
    "every-step",
    "Each single step up in degree raises the variance.",
    figure="misfit-variance",
    kind="ours",
)
def check_every_step(results: SourceResults) -> Finding:
    rows = results.get_rows("random-catch", n_train=LARGE_SIZE).sort_values("degree")
    steps = check_increases(list_estimates_by(rows, "degree", "variance"))
    return Finding(
        judge_cases(steps),
        "It needs the noise to outweigh the simpler model's misfit, or inputs that are the same "
        f"each time. With {LARGE_SIZE} Pokémon caught at random, it is so at {steps.count(True)} "
        f"of the {len(steps)} steps. From degree {rows['degree'].iloc[0]} to "
        f"{rows['degree'].iloc[1]}, {describe_change('variance', rows.iloc[0], rows.iloc[1])}.",
    )


@declare_claim(
    "average-is-near",
    "The average of many complex fits is near the truth; that of lines is not.",
    figure="average-fit",
    location="the slides “Bias”",
)
def check_average_is_near(results: SourceResults) -> Finding:
    line, quintic = (
        results.get_term("bias2", "pokemon", degree=degree) for degree in (LINE, QUINTIC)
    )
    evidence = (
        f"The average's squared distance from the truth is {quintic} at degree {QUINTIC} and "
        f"{line} for lines. We count under {TOLERANCE:.0%} of the lines' as near."
    )
    unstratified = results.get_rows("random-catch", degree=QUINTIC, n_train=SMALL_SIZE).iloc[0]
    if not unstratified["reliable"]:
        evidence += (
            f" With {SMALL_SIZE} inputs wholly at random, a few wild fits make the terms unstable."
        )
    threshold = line.scale(TOLERANCE)
    return Finding(judge_all(is_below(quintic, threshold)), evidence)


@declare_claim(
    "reach",
    "With bias the class cannot fit the truth; with variance it could, but does not.",
    figure="model-space",
    location="the first slide “Summary”",
)
def check_approximation_error(results: SourceResults) -> Finding:
    minimum_distances, mean_distances = {}, {}
    for degree in (LINE, QUINTIC):
        curves = FittedCurves.from_results(results, degree)
        minimum_distances[degree] = curves.compute_approximation_error(degree)
        is_stable = bool(results.get_row("pokemon", degree=degree)["reliable"])
        distance = Estimate.from_samples(curves.compute_distance(curves.fits))
        mean_distances[degree] = replace(distance, reliable=is_stable)
    return Finding(
        judge_all(
            is_below(mean_distances[LINE], 2 * minimum_distances[LINE]),
            is_below(2 * minimum_distances[QUINTIC], mean_distances[QUINTIC]),
        ),
        "The best possible line has a squared distance of "
        f"{format_number(minimum_distances[LINE])} from the truth, and fitted lines average "
        f"{mean_distances[LINE]}. Degree {QUINTIC} could come within "
        f"{format_number(minimum_distances[QUINTIC])}, and its fits average "
        f"{mean_distances[QUINTIC]}. We blame the class where its best member accounts for over "
        "half of the distance.",
    )


@declare_claim(
    "not-always-better",
    "Added complexity can make the test error worse.",
    figure="error-sources",
    location="the slide “Review”",
)
def check_not_always_better(results: SourceResults) -> Finding:
    best = results.get_best_row("pokemon")
    rows = results.get_rows("pokemon")
    lowest = Estimate.from_row(best, "error")
    most_complex = list_estimates_by(rows, "degree", "error")[-1]
    is_interior = best["degree"] < rows["degree"].max()
    return Finding(
        judge_all(is_below(lowest, most_complex)) if is_interior else "fails",
        f"The error is {lowest} at the best degree, {best['degree']}, and {most_complex} at the "
        f"highest, {rows['degree'].max()}.",
    )


@declare_claim(
    "variance-of-truth",
    "Variance is the mean squared gap between the truth and the average fit.",
    figure="estimator",
    location="the first slide “Bias and Variance of Estimator”",
)
def check_variance_of_truth(results: SourceResults) -> Finding:
    """The slides' extracted text lacks the formula's brackets; that is not counted as an error."""
    lines = FittedCurves.from_results(results, LINE)
    point_index = find_max_bias_index(results)
    estimates = lines.fits[:, point_index]
    variance = Estimate.from_samples((estimates - estimates.mean()) ** 2)
    as_printed = float((lines.truth[point_index] - estimates.mean()) ** 2)
    verdict = judge_all(is_close(as_printed, variance, TOLERANCE * variance.value))
    return Finding(
        "erratum" if verdict == "fails" else verdict,
        "The formula has the truth where the fit belongs, so it gives bias². The words on that "
        "slide are right, and so is the formula on the slide before it. For the line at one input, "
        f"the printed form gives {format_number(as_printed)} where the variance is {variance}.",
    )


@declare_claim(
    "prediction-error",
    "Expected prediction error is noise² + bias² + variance.",
    figure="pointwise-error",
    location="the slides “Expected Prediction Error”",
)
def check_prediction_error(results: SourceResults) -> Finding:
    """Compare the slides' four-step simulation, on new test targets, with the study's terms."""
    comparisons, sentences = [], []
    for degree in (LINE, QUINTIC):
        row = results.get_row("pokemon", degree=degree)
        measured = estimate_test_error(results, degree)
        total = row["noise"] + row["bias2"] + row["variance"]
        # Both sides use the same replicates, so their sampling error counts once.
        comparisons.append(is_close(total, measured, TOLERANCE * total))
        sentences.append(
            f"At degree {degree} the terms add up to {format_number(total)}, and newly drawn test "
            f"examples give {measured}."
        )
    return Finding(
        judge_all(*comparisons),
        "The slides' “noise” is the standard deviation σ, which is why they square it. "
        f"{' '.join(sentences)} We allow {TOLERANCE:.0%}.",
    )
