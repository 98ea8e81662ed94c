"""The notes' claims on the decomposition, polynomials, neighbors, trees and cross-validation."""

import numpy as np
import pandas as pd

from biasvar.book.claims import Finding, declare_claim, is_below, is_close, judge_all, judge_cases
from biasvar.book.results import Estimate, SourceResults, get_end_estimates, get_end_rows
from biasvar.book.sources.course_notes import HIGH_VARIANCE_SAMPLES, MIXTURE_SEEDS, POLYGON_SIDES
from biasvar.book.sources.course_notes.analysis import (
    compute_grid_disagreement,
    compute_mean_image_distances,
    compute_missed_area,
    compute_selection_errors,
    compute_split_frequencies,
    get_first_sample,
    get_polynomial_fit,
)
from biasvar.book.trends import check_tradeoff
from biasvar.summary.formatting import format_number

STATED_FIT_COUNT = 5


@declare_claim(
    "sum",
    "Expected error on new data is bias² plus variance plus noise.",
    figure="total-error",
    location="the opening section",
    any_setup=True,
)
def check_terms_sum(results: SourceResults) -> Finding:
    """Compare the exact terms with errors from an independent simulation, so that it can fail."""
    comparisons, deviations = [], []
    for degree in results.get_rows("simulated-curve")["degree"]:
        row = results.get_row("curve", degree=degree)
        total = row["bias2"] + row["variance"] + row["noise"]
        measured = results.get_term("error", "simulated-curve", degree=degree)
        comparisons.append(is_close(total, measured, 0.02 * total))
        deviations.append(abs(measured.value / total - 1))
    replicates = results.get_model("simulated-curve").replicates
    return Finding(
        judge_all(*comparisons),
        f"At {len(deviations)} degrees with x fixed, the sum of the exact terms and the error "
        f"measured on {replicates:,} simulated samples differ by at most {max(deviations):.2%}. We "
        "allow 2%.",
    )


@declare_claim(
    "coin",
    "No model can call a fair coin with less than 50% error.",
    figure="coin",
    location="the opening section",
    kind="by construction",
)
def check_coin(results: SourceResults) -> Finding:
    best = Estimate.from_row(results.get_best_row("coin"), "error")
    train_error = results.get_rows("coin")["train_error"].min()
    return Finding(
        judge_all(is_below(0.495, best)),
        f"The best of {len(results.get_rows('coin'))} nearest-neighbour classifiers errs on "
        f"{best.value:.1%} of new tosses, although one of them errs on {train_error:.0%} of its "
        "training tosses. We allow half a point under 50%.",
    )


@declare_claim(
    "polygons",
    "A 12-gon is a closer model of a circle than a 6-gon.",
    figure="polygons",
    location="the opening section",
    kind="by construction",
)
def check_polygons(results: SourceResults) -> Finding:
    coarse, fine = map(compute_missed_area, POLYGON_SIDES)
    return Finding(
        judge_all(is_below(fine, coarse)),
        f"The 12-gon misses {fine:.1%} of the circle's area, and the 6-gon misses {coarse:.1%}.",
    )


@declare_claim(
    "line-misses",
    "The line runs too high for x from 5 to 5.4, and too low from 5.5 to 7.8.",
    figure="high-bias",
    location="the section “High bias illustration”",
)
def check_line_misses(results: SourceResults) -> Finding:
    points = get_first_sample(results)
    is_above = np.interp(points["x"], *get_polynomial_fit(results, 1)) > points["y"]
    holds_left = is_above[points["x"].between(5, 5.4)]
    holds_middle = ~is_above[points["x"].between(5.5, 7.8)]
    holds = pd.concat([holds_left, holds_middle])
    exceptions = points.loc[holds.index[~holds], "x"].tolist()
    evidence = (
        f"It is above {holds_left.sum()} of the {len(holds_left)} points in the first stretch, and "
        f"below {holds_middle.sum()} of the {len(holds_middle)} in the second."
    )
    if exceptions:
        evidence += f" It holds except at x = {', '.join(format_number(x) for x in exceptions)}."
    return Finding(judge_cases(holds), evidence)


@declare_claim(
    "dip",
    "The degree-8 fit has an odd dip beyond x = 8.",
    figure="low-bias",
    location="the section “Low bias illustration”",
)
def check_dip(results: SourceResults) -> Finding:
    x, fit = get_polynomial_fit(results, 8)
    points = get_first_sample(results)
    min_index = np.where(x > 8, fit, np.inf).argmin()
    has_minimum = x[min_index] < x[-1]
    lowest_target = points.loc[points["x"] > 7, "y"].min()
    return Finding(
        judge_all(bool(has_minimum), is_below(fit[min_index], lowest_target)),
        f"It falls to {format_number(fit[min_index])} at x = {format_number(x[min_index])} and "
        f"climbs again; no point beyond x = 7 is below {format_number(lowest_target)}.",
    )


@declare_claim(
    "degrees",
    "Degree 1 has high bias and low variance; degree 8 has the reverse.",
    figure="total-error",
    location="the sections on linear regression",
)
def check_degrees(results: SourceResults) -> Finding:
    bias_1, bias_8 = (results.get_term("bias2", "curve", degree=degree) for degree in (1, 8))
    variance_1, variance_8 = (
        results.get_term("variance", "curve", degree=degree) for degree in (1, 8)
    )
    return Finding(
        judge_all(
            is_below(bias_8, bias_1), is_below(variance_1, variance_8), is_below(variance_1, bias_1)
        ),
        f"With x fixed, degree 1 has bias² {bias_1} and variance {variance_1}; degree 8 has "
        f"bias² {bias_8} and variance {variance_8}.",
    )


@declare_claim(
    "complexity",
    "In general, a more complex model has less bias and more variance.",
    figure="total-error",
    location="the opening section",
)
def check_complexity(results: SourceResults) -> Finding:
    rigid, flexible = get_end_rows(results.get_rows("curve").sort_values("degree"))
    return check_tradeoff(
        {f"From degree {rigid['degree']} to {flexible['degree']}": (rigid, flexible)}
    )


@declare_claim(
    "sweet-spot",
    "The lowest error lies between the simplest model and the most complex.",
    figure="total-error",
    location="the section “catch 22”",
)
def check_sweet_spot(results: SourceResults) -> Finding:
    table = results.get_rows("curve").sort_values("degree")
    best = results.get_best_row("curve")
    lowest = Estimate.from_row(best, "error")
    simplest, most_complex = get_end_estimates(table, "error")
    return Finding(
        judge_all(is_below(lowest, simplest), is_below(lowest, most_complex)),
        f"With x fixed the error is {lowest} at degree {best['degree']}, against {simplest} at "
        f"degree {table['degree'].min()} and {most_complex} at degree {table['degree'].max()}.",
    )


@declare_claim(
    "five-fits",
    "The degree-8 picture shows fits to five other samples.",
    figure="high-variance",
    location="the section “High Variance illustration”",
)
def check_five_fits(results: SourceResults) -> Finding:
    others = HIGH_VARIANCE_SAMPLES[1:]
    return Finding(
        "holds" if len(others) == STATED_FIT_COUNT else "erratum",
        f"The code draws {len(others)} other fits, to samples {', '.join(map(str, others))}.",
    )


@declare_claim(
    "portrait",
    "A generic picture of a kind fits new individuals better than a detailed one.",
    figure="typical-picture",
    location="the section “Model a Frenchie”",
)
def check_portrait(results: SourceResults) -> Finding:
    to_another, to_average = compute_mean_image_distances(results)
    return Finding(
        judge_all(is_below(to_average, to_another)),
        "The average of the other fours predicts a handwritten four with a squared error of "
        f"{format_number(to_average)} per pixel. Another individual four has "
        f"{format_number(to_another)}.",
    )


def _get_1nn_and_10nn_terms(results: SourceResults, term: str) -> tuple[Estimate, Estimate]:
    one_nn = results.get_term(term, "mixture", n_neighbors=1)
    ten_nn = results.get_term(term, "mixture", n_neighbors=10)
    return one_nn, ten_nn


@declare_claim(
    "1nn-training",
    "1-NN misclassifies none of its training points.",
    figure="1nn-first",
    location="the sections on 1-NN",
    kind="by construction",
)
def check_one_neighbor_training(results: SourceResults) -> Finding:
    one_nn, ten_nn = _get_1nn_and_10nn_terms(results, "train_error")
    return Finding(
        judge_all(one_nn.value == 0), f"Its training error is {one_nn}; that of 10-NN is {ten_nn}."
    )


@declare_claim(
    "10nn-variance",
    "10-NN has lower variance than 1-NN.",
    figure="knn-tradeoff",
    location="the sections on 10-NN",
)
def check_ten_neighbors_variance(results: SourceResults) -> Finding:
    one_nn, ten_nn = _get_1nn_and_10nn_terms(results, "variance")
    return Finding(
        judge_all(is_below(ten_nn, one_nn)),
        f"The variance is {ten_nn} for 10-NN and {one_nn} for 1-NN.",
    )


@declare_claim(
    "10nn-bias",
    "10-NN has higher bias than 1-NN.",
    figure="knn-tradeoff",
    location="the sections on 10-NN",
)
def check_ten_neighbors_bias(results: SourceResults) -> Finding:
    one_nn, ten_nn = _get_1nn_and_10nn_terms(results, "bias2")
    domingos_one_nn, domingos_ten_nn = _get_1nn_and_10nn_terms(results, "domingos_bias")
    return Finding(
        judge_cases([is_below(one_nn, ten_nn), is_below(domingos_one_nn, domingos_ten_nn)]),
        f"By Kohavi and Wolpert's definition, bias² is {ten_nn} for 10-NN and {one_nn} for 1-NN. "
        f"By Domingos's, it is {domingos_ten_nn} for 10-NN and {domingos_one_nn} for 1-NN. The "
        "notes infer bias from training errors, which noise causes too.",
    )


@declare_claim(
    "10nn-generalizes",
    "10-NN makes fewer errors on new data than 1-NN.",
    figure="knn-tradeoff",
    location="the sections on 10-NN",
)
def check_ten_neighbors_generalize(results: SourceResults) -> Finding:
    one_nn, ten_nn = _get_1nn_and_10nn_terms(results, "error")
    return Finding(
        judge_all(is_below(ten_nn, one_nn)),
        f"The error rate is {ten_nn} for 10-NN and {one_nn} for 1-NN.",
    )


@declare_claim(
    "more-neighbours",
    "More neighbours means more bias and less variance.",
    figure="knn-tradeoff",
    location="the first section on nearest neighbours",
)
def check_more_neighbors(results: SourceResults) -> Finding:
    smallest_k, largest_k = get_end_rows(results.get_rows("mixture").sort_values("n_neighbors"))
    prefix = (
        f"As the neighbours drop from {largest_k['n_neighbors']} to {smallest_k['n_neighbors']}"
    )
    return check_tradeoff({prefix: (largest_k, smallest_k)})


@declare_claim(
    "boundaries",
    "Between the two samples, 1-NN's regions change more than 10-NN's.",
    figure="10nn-second",
    location="the sections on 10-NN",
)
def check_boundaries(results: SourceResults) -> Finding:
    one_nn, ten_nn = (compute_grid_disagreement(results, k) for k in (1, 10))
    return Finding(
        judge_all(is_below(ten_nn, one_nn)),
        f"With 1-NN, {one_nn:.1%} of the grid changes class. With 10-NN, {ten_nn:.1%} does.",
    )


@declare_claim(
    "one-process",
    "Both mixture samples come from one and the same process.",
    figure="1nn-second",
    location="the second section on 1-NN",
)
def check_one_process(results: SourceResults) -> Finding:
    centers = results.read_csv("data", "mixture-centres").set_index("seed")[["x1", "x2"]]
    first, second = (centers.loc[seed].to_numpy() for seed in MIXTURE_SEEDS)
    distances = np.linalg.norm(first - second, axis=1)
    return Finding(
        judge_all(not distances.any()),
        f"The second seed redraws the class centres: {np.count_nonzero(distances)} of "
        f"{len(distances)} move, by {format_number(distances.mean())} on average. The two samples "
        "share a recipe, but not a true boundary, so their difference is not variance alone.",
    )


@declare_claim(
    "trees-vary",
    "A tree's form changes a great deal from one sample to the next.",
    figure="tree-tradeoff",
    location="the sections on partition models",
)
def check_trees_vary(results: SourceResults) -> Finding:
    splits = results.read_csv("fits", "splits")
    fractions = compute_split_frequencies(results)
    feature_sets = splits.groupby("replicate")["variable"].agg(frozenset).to_numpy()
    pair_count = len(feature_sets) // 2
    disagreement = Estimate.from_samples(
        feature_sets[:pair_count] != feature_sets[pair_count : 2 * pair_count]
    )
    row = results.get_row("bodyfat", max_leaf_nodes=8)
    root = fractions["root"].idxmax()
    return Finding(
        judge_all(is_below(0.5, disagreement)),
        f"Two 8-leaf trees use different sets of variables in {disagreement.value:.0%} of "
        f"{pair_count} pairs, and variance is {row['variance'] / row['error']:.0%} of their error. "
        f"The root is steadier: it is {root} in {fractions.loc[root, 'root']:.0%} of trees.",
    )


@declare_claim(
    "validation",
    "Cross-validation is a way to guess the sweet spot.",
    figure="one-sd-rule",
    location="the section “catch 22”",
)
def check_validation(results: SourceResults) -> Finding:
    errors = compute_selection_errors(results)
    worse_extreme = errors[["most_flexible", "most_rigid"]].mean().idxmax()
    gain = Estimate.from_samples(errors[worse_extreme] - errors["selected"])
    regret = Estimate.from_samples(errors["selected"] - errors["best_on_average"])
    means = errors.mean()
    return Finding(
        judge_all(is_below(0, gain), is_below(regret, 0.1 * means["best_on_average"])),
        f"On {len(errors)} mixture samples, the k that it picks has a true error of "
        f"{means['selected']:.1%}. The k with the lowest expected error has "
        f"{means['best_on_average']:.1%}, and we ask for a pick within a tenth of that. The "
        f"smallest k has {means['most_flexible']:.1%}, and the largest has "
        f"{means['most_rigid']:.1%}.",
    )


@declare_claim(
    "lowest-estimate",
    "The model that cross-validation ranks first is seldom truly the best.",
    figure="one-sd-rule",
    location="the section “One standard deviation rule revisited”",
)
def check_lowest_estimate(results: SourceResults) -> Finding:
    errors = compute_selection_errors(results)
    hit_rate = Estimate.from_samples(errors["selected"] == errors["best"])
    return Finding(
        judge_all(is_below(hit_rate, 1 / 3)),
        f"Among {len(results.get_rows('mixture'))} values of k, it is the best in "
        f"{hit_rate.value:.0%} of {len(errors)} samples. We count under a third as seldom.",
    )
