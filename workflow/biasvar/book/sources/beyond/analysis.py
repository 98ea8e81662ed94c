"""Derived results that the figures and the claims have in common."""

import numpy as np
import pandas as pd

from biasvar.arrays import Array
from biasvar.book.results import SourceResults
from biasvar.book.sources.beyond import (
    FEATURE_COUNT,
    METHOD_STUDIES,
    PENALTY,
    PROCESS_KEYS,
    REFERENCE_STUDIES,
    RUN_COUNT,
)
from biasvar.datasets.generators.decaying import compute_decaying_coefficients


def get_descent_rows(results: SourceResults, penalized: bool = False) -> pd.DataFrame:
    """Return the terms by feature count, with no penalty or with the largest."""
    rows = results.get_rows("double-descent")
    filters = {PENALTY: rows[PENALTY].max() if penalized else 0, "n_train": rows["n_train"].max()}
    return results.get_rows("double-descent", None, **filters).sort_values(FEATURE_COUNT)


def compute_minimum_norm_terms(coefficients: Array, noise: float, n_train: int) -> pd.DataFrame:
    """Compute the terms of least squares on the first p standard normal features, indexed by p.

    Omitted features add to the bias, and to the effective noise variance. For p > n_train the fit
    recovers only the projection of the coefficients on a random n_train-dimensional subspace.
    For p within 1 of n_train the variance is infinite, and is returned as NaN.
    """
    p = np.arange(1, len(coefficients) + 1)
    included_signal = np.cumsum(coefficients**2)
    omitted_signal = included_signal[-1] - included_signal
    recovered = np.minimum(n_train / p, 1)
    denominator = np.abs(n_train - p) - 1.0
    inflation = np.minimum(n_train, p) / np.where(denominator > 0, denominator, np.nan)
    variance = included_signal * recovered * (1 - recovered) + (noise + omitted_signal) * inflation
    bias2 = omitted_signal + included_signal * (1 - recovered) ** 2
    terms = {"error": bias2 + variance + noise, "bias2": bias2, "variance": variance}
    return pd.DataFrame(terms, index=p)


def compute_closed_form(results: SourceResults) -> pd.DataFrame:
    """Compute the theoretical terms of the unpenalized double-descent study."""
    data = results.get_config("double-descent")["data"]
    row = get_descent_rows(results).iloc[0]
    coefficients = compute_decaying_coefficients(data["features"], data["decay"])
    return compute_minimum_norm_terms(coefficients, row["noise"], row["n_train"])


def get_bagging_rows(results: SourceResults) -> pd.DataFrame:
    rows = results.get_rows("friedman", "bagging")
    return rows[rows["n_train"] == rows["n_train"].max()].sort_values("n_estimators")


def get_terms_by_method(results: SourceResults, k: int) -> pd.DataFrame:
    """Return the terms of k-NN from fresh training sets, the bootstrap and disjoint sets."""
    rows = []
    experiment_keys = set()
    for study in METHOD_STUDIES.values():
        row = results.get_row(study, "knn", n_neighbors=k)
        data = results.get_config(study)["data"]
        rows.append(row)
        experiment_keys.add((row["n_train"], data.get("noise"), data.get("features")))
    if len(experiment_keys) > 1:
        raise results.make_error(
            "friedman.data",
            "give friedman, bootstrap and disjoint the same noise, features and training size "
            f"(they train on {', '.join(str(row['n_train']) for row in rows)} rows)",
        )
    return pd.DataFrame(rows, index=list(METHOD_STUDIES))


def get_extreme_neighbor_counts(results: SourceResults) -> list[int]:
    """Return the smallest and the largest k, without duplicates."""
    counts = results.get_rows("friedman", "knn")["n_neighbors"]
    return sorted({counts.min(), counts.max()})


def split_errors_into_runs(results: SourceResults, degree: int) -> Array:
    """Partition the replicates' errors into independent runs, with shape (runs, replicates)."""
    n_train = results.get_row("heavy-tails", degree=degree)["n_train"]
    replicates = results.get_model("heavy-tails").by_replicate
    errors = replicates.query(f"degree == {degree} and n_train == {n_train}")["error"].to_numpy()
    run_count = min(RUN_COUNT, len(errors))
    run_length = len(errors) // run_count
    return errors[: run_count * run_length].reshape(run_count, run_length)


def get_errors_by_split(results: SourceResults, study: str) -> dict[str, pd.DataFrame]:
    """Return the "true" error by k, and its "structured" and "shuffled" cross-validation estimates.

    The structured split is by group or by time.
    """
    model = results.get_model(study)
    reference = REFERENCE_STUDIES[study]
    n_train = results.get_row(reference)["n_train"]
    true_rows = results.get_rows(reference, n_train=n_train).set_index("n_neighbors")
    data = results.get_config(study)["data"]
    reference_data = results.get_config(reference)["data"]
    is_same_process = all(data.get(key) == reference_data.get(key) for key in PROCESS_KEYS)
    if not is_same_process or list(true_rows.index) != model.param_columns["n_neighbors"]:
        remedy = f"give it the same process and the same sweep as {reference}"
        raise results.make_error(study, remedy)
    splits = {"true": true_rows[["error", "error_se", "reliable"]]}
    assert model.checks
    estimates = {"structured": model.checks.primary, "shuffled": model.checks.shuffled}
    for name, estimate in estimates.items():
        assert estimate
        columns = {"error": estimate.error, "error_se": estimate.error_se, "reliable": True}
        splits[name] = pd.DataFrame(columns, index=true_rows.index)
    return splits
