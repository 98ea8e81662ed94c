"""Derived results that the figures and the claims have in common."""

import pandas as pd

from biasvar.book.results import SourceResults
from biasvar.book.sources.lecture import PENALTY


def get_largest_size(results: SourceResults, study: str = "sine") -> int:
    """Return the largest training size, which is the one that the error estimates use."""
    return int(results.get_rows(study)["n_train"].max())


def get_penalty_rows(results: SourceResults, study: str = "sine") -> pd.DataFrame:
    """Return the terms at the largest training size, in descending order of penalty."""
    return results.get_rows(study, n_train=get_largest_size(results, study)).sort_values(
        PENALTY, ascending=False
    )


def get_best_penalty_row(results: SourceResults, study: str = "sine") -> pd.Series:
    return results.get_best_row(study, n_train=get_largest_size(results, study))


def list_estimation_methods(results: SourceResults, study: str = "sine") -> list[str]:
    """List the error estimation methods that ran on enough samples to average."""
    return sorted(
        {estimate.method for estimate in results.get_model(study).estimates if estimate.sample > 0}
    )


def describe_estimation_method(results: SourceResults, method: str, study: str) -> str:
    folds = results.get_config(study)["selection"]["folds"]
    return {"kfold": f"{folds}-fold cross-validation", "jackknife": "leave-one-out"}[method]


def compute_mean_estimates(
    results: SourceResults, method: str, study: str = "sine"
) -> pd.DataFrame:
    """Average the error estimates of `method` over samples, indexed like `get_penalty_rows`."""
    if method not in list_estimation_methods(results, study):
        raise results.make_error(
            f"{study}.selection", f"give it the method {method}, and 2 or more samples"
        )
    estimates = results.get_model(study).selection
    by_penalty = estimates[estimates["method"] == method].groupby(PENALTY)
    means = by_penalty.agg(
        error=("error", "mean"),
        error_se=("error", "sem"),
        n_train=("n_train", "first"),
        samples=("error", "size"),
    )
    return get_penalty_rows(results, study)[[PENALTY, "reliable"]].join(means, on=PENALTY)


def describe_difference(difference: float, formatted: str) -> str:
    return "differ only by rounding" if difference < 1e-6 else f"differ by {formatted} at most"
