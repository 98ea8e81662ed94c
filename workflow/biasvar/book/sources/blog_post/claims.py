"""The post's claims on its five models, and on bias and variance in general."""

import numpy as np
import pandas as pd

from biasvar.book.claims import Comparison, Finding, declare_claim, is_below, judge_all, judge_cases
from biasvar.book.results import Estimate, SourceResults, get_end_rows
from biasvar.book.sources.blog_post import HIGH_DEGREE, HIGH_TERM_FRACTION, TRAINING_SIZE
from biasvar.book.sources.blog_post.analysis import (
    get_contrasting_models,
    get_rows_by_size,
    get_seasonal_rows,
    get_trend_rows,
    is_high,
)
from biasvar.book.trends import describe_change
from biasvar.summary.formatting import format_count, format_number


def _get_bias2_and_variance(row: pd.Series) -> tuple[Estimate, Estimate]:
    return Estimate.from_row(row, "bias2"), Estimate.from_row(row, "variance")


def _is_bias_dominant(row: pd.Series) -> Comparison:
    return is_below(row["variance"] + row["noise"], Estimate.from_row(row, "bias2"))


@declare_claim(
    "bias-formula",
    "Bias is the average prediction less the y in the data.",
    figure="trend-data",
    location="the introduction, equation 1",
)
def check_bias_formula(results: SourceResults) -> Finding:
    line = get_trend_rows(results).loc["degree 1"]
    return Finding(
        "conditional" if line["noise"] else "holds",
        "For a line on the post's second data set, that gap has a mean square of "
        f"{format_number(line['bias2_plus_noise'])}, while its bias² is "
        f"{format_number(line['bias2'])}. The two agree only if y has no noise; otherwise the "
        "expected y must take its place.",
    )


@declare_claim(
    "four-cycles",
    "The first data set is a rising trend with four cycles on it.",
    figure="seasonal-data",
    location="the first example",
    kind="by construction",
)
def check_four_cycles(results: SourceResults) -> Finding:
    examples, _ = results.get_examples("seasonal", "least-squares", n_train=TRAINING_SIZE)
    x, y = map(np.ravel, examples.training_sets[0])
    trend = np.polynomial.Polynomial.fit(x, y, 1).convert()
    cycle_count = int(np.abs(np.fft.rfft(y - trend(x))).argmax())
    return Finding(
        judge_all(is_below(0, trend.coef[-1]), cycle_count == 4),
        f"The sample's slope is {format_number(trend.coef[-1])}, and the strongest frequency in "
        f"what remains is {cycle_count} cycles.",
    )


@declare_claim(
    "half-models",
    "On the seasonal data, a line alone and a sine alone both have high bias.",
    figure="five-models",
    location="the first example",
)
def check_half_models(results: SourceResults) -> Finding:
    line, sine = (get_seasonal_rows(results).loc[name] for name in ("line", "sine"))
    return Finding(
        judge_all(_is_bias_dominant(line), _is_bias_dominant(sine)),
        f"Bias² is {format_number(line['bias2'])} of the line's error of "
        f"{format_number(line['error'])}, and {format_number(sine['bias2'])} of the sine's "
        f"{format_number(sine['error'])}. We call it high if it is over half.",
    )


@declare_claim(
    "whole-model",
    "A line and a sine together generalize well on the seasonal data.",
    figure="seasonal-models",
    location="the first example",
    kind="by construction",
)
def check_whole_model(results: SourceResults) -> Finding:
    return _check_error_near_noise(get_seasonal_rows(results).loc["line + sine"])


@declare_claim(
    "line-generalizes",
    "A line generalizes well on the trend data.",
    figure="trend-models",
    location="the second example",
    kind="by construction",
)
def check_line_generalizes(results: SourceResults) -> Finding:
    return _check_error_near_noise(get_trend_rows(results).loc["degree 1"])


def _check_error_near_noise(row: pd.Series) -> Finding:
    bias2, variance = _get_bias2_and_variance(row)
    error = Estimate.from_row(row, "error")
    return Finding(
        judge_all(error.value == 0 or is_below(error, 1.1 * row["noise"])),
        f"Its bias² is {bias2} and its variance {variance}. Its error is {error}, and the noise "
        f"alone is {format_number(row['noise'])}. We ask for an error within a tenth of the noise.",
    )


@declare_claim(
    "degree-20",
    "On the trend data, a polynomial of degree 20 suffers from high variance.",
    figure="trend-models",
    location="the second example",
)
def check_high_degree_variance(results: SourceResults) -> Finding:
    high_degree, line = get_end_rows(get_trend_rows(results))
    (bias2, variance), (_, line_variance) = (
        _get_bias2_and_variance(high_degree),
        _get_bias2_and_variance(line),
    )
    errors = [Estimate.from_row(row, "error") for row in (line, high_degree)]
    return Finding(
        judge_all(is_below(line_variance, variance), is_below(bias2, variance), is_below(*errors)),
        f"At degree {HIGH_DEGREE} the variance is {variance}, against the line's {line_variance}, "
        f"and bias² is {bias2}. The error is {errors[1]} against {errors[0]}.",
    )


@declare_claim(
    "seesaw",
    "High bias implies low variance, and the other way round.",
    figure="no-seesaw",
    location="the introduction",
)
def check_seesaw(results: SourceResults) -> Finding:
    comparisons, sentences = [], []
    for name, (model, filters) in get_contrasting_models(results).items():
        row = results.get_row("trend", model, **filters)
        high = [is_high(row, term) for term in ("bias2", "variance")]
        if any(high):
            comparisons.append(None if None in high else not all(high))
            bias2, variance = _get_bias2_and_variance(row)
            sentences.append(f"{name.capitalize()} has bias² {bias2} and variance {variance}.")
    return Finding(
        judge_cases(comparisons or [None]),
        "It is a fair guide among polynomials, but a model of the wrong form can be high in both. "
        "On the trend data we call a term high above "
        f"{format_number(HIGH_TERM_FRACTION * row['noise'])}, which is {HIGH_TERM_FRACTION:.0%} of "
        f"the noise. {' '.join(sentences)}",
    )


@declare_claim(
    "too-little-data",
    "Too little training data can be the cause of high bias.",
    figure="less-data",
    location="the first example",
)
def check_too_little_data(results: SourceResults) -> Finding:
    """The claim is existential, so one model that shows the effect is sufficient."""
    knn_small, knn_large = get_end_rows(get_rows_by_size(results, "neighbours"))
    linear_small, linear_large = get_end_rows(get_rows_by_size(results, "line + sine"))
    return Finding(
        judge_all(
            is_below(2 * knn_large["bias2"], Estimate.from_row(knn_small, "bias2")),
            _is_bias_dominant(knn_small),
        ),
        f"It can for an average of neighbours: as the rows drop from {knn_large['n_train']} to "
        f"{knn_small['n_train']}, {describe_change('bias2', knn_large, knn_small)}. A fixed "
        "formula pays in variance instead. For the line with the sine, "
        f"{describe_change('bias2', linear_large, linear_small)} and "
        f"{describe_change('variance', linear_large, linear_small)}.",
    )


@declare_claim(
    "small-leaves",
    "A decision tree can overfit when its leaves hold very few rows.",
    figure="small-leaves",
    location="the remarks under the post",
)
def check_small_leaves(results: SourceResults) -> Finding:
    trees = results.get_rows("trend", "tree")
    best = results.get_best_row("trend", "tree")
    smallest_leaves = trees.loc[trees["min_samples_leaf"].idxmin()]
    error, best_error = (
        Estimate.from_row(smallest_leaves, "error"),
        Estimate.from_row(best, "error"),
    )
    train_error = Estimate.from_row(smallest_leaves, "train_error")
    best_train_error = Estimate.from_row(best, "train_error")
    return Finding(
        judge_all(is_below(best_error, error), is_below(train_error, best_train_error)),
        f"On the trend data, leaves of {format_count(smallest_leaves['min_samples_leaf'], 'row')} "
        f"give a training error of {train_error}, and an error of {error} on new points. With at "
        f"least {format_count(best['min_samples_leaf'], 'row')} in a leaf, the training error is "
        f"{best_train_error} and the error on new points is {best_error}.",
    )
