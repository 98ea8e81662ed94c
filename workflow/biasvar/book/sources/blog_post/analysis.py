"""Derived results that the figures and the claims have in common."""

from typing import Any

import pandas as pd

from biasvar.book.claims import Comparison, is_below
from biasvar.book.results import Estimate, SourceResults
from biasvar.book.sources.blog_post import (
    HIGH_DEGREE,
    HIGH_TERM_FRACTION,
    SEASONAL_MODELS,
    TRAINING_SIZE,
)


def _round_near_zero(rows: pd.DataFrame) -> pd.DataFrame:
    """Round away floating-point error: a term that is exactly 0 is computed as about 1e-30."""
    return rows.round(dict.fromkeys(("error", "train_error", "bias2", "bias2_plus_noise"), 15))


def get_contrasting_models(results: SourceResults) -> dict[str, tuple[str, dict[str, Any]]]:
    """Return `(model, params)` by label, for trend models with high and low bias and variance."""
    leaf_size = results.get_rows("trend", "tree")["min_samples_leaf"].max()
    return {
        "a line": ("polynomial", {"degree": 1}),
        f"degree {HIGH_DEGREE}": ("polynomial", {"degree": HIGH_DEGREE}),
        "a constant": ("polynomial", {"degree": 0}),
        "a coarse tree": ("tree", {"min_samples_leaf": leaf_size}),
    }


def is_high(row: pd.Series, term: str) -> Comparison:
    return is_below(HIGH_TERM_FRACTION * row["noise"], Estimate.from_row(row, term))


def get_rows_by_size(results: SourceResults, name: str) -> pd.DataFrame:
    """Return the rows of `name`, a key of `SEASONAL_MODELS` or "neighbours", by training size."""
    if name == "neighbours":
        rows = results.get_rows("seasonal", "knn")
    else:
        rows = results.get_rows("seasonal", "least-squares", **SEASONAL_MODELS[name])
    return _round_near_zero(rows).sort_values("n_train")


def get_seasonal_rows(results: SourceResults) -> pd.DataFrame:
    """Return the rows of the post's three seasonal models, indexed by name."""
    rows = {
        name: results.get_row("seasonal", "least-squares", n_train=TRAINING_SIZE, **params)
        for name, params in SEASONAL_MODELS.items()
    }
    return _stack_rows(rows)


def get_trend_rows(results: SourceResults) -> pd.DataFrame:
    """Return the rows of the high-degree polynomial and the line, in that order, by name."""
    degrees = HIGH_DEGREE, 1
    return _stack_rows(
        {
            f"degree {degree}": results.get_row("trend", "polynomial", degree=degree)
            for degree in degrees
        }
    )


def _stack_rows(rows: dict[str, pd.Series]) -> pd.DataFrame:
    return _round_near_zero(pd.DataFrame(list(rows.values()), index=list(rows)))
