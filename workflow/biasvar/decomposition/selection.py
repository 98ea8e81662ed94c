"""Hyperparameter selection by the one-standard-error rule, and the ordering by flexibility."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from biasvar.arrays import Array
from biasvar.decomposition.measurement import ErrorEstimate
from biasvar.decomposition.terms import Z_95, Terms

# A larger value makes a model less flexible. Names match as suffixes, after any pipeline prefix.
REGULARIZATION_PARAMETERS = (
    *("alpha", "reg_alpha", "reg_lambda", "l2_regularization", "l2_leaf_reg", "ccp_alpha"),
    *("n_neighbors", "min_samples_leaf", "min_child_samples", "min_samples_split"),
)
# A larger value makes a model more flexible.
CAPACITY_PARAMETERS = (
    *("degree", "wave", "inputs__count", "n_nonzero_coefs", "n_components", "n_knots", "C"),
    *("max_depth", "max_leaf_nodes", "num_leaves", "max_features", "learning_rate", "max_iter"),
)


def is_regularization_parameter(name: str) -> bool | None:
    """Return whether a larger value makes a model less flexible, or None for an unknown `name`."""
    if _has_suffix(name, REGULARIZATION_PARAMETERS):
        return True
    if _has_suffix(name, CAPACITY_PARAMETERS):
        return False
    return None


def apply_one_standard_error_rule(
    estimate: ErrorEstimate, terms: Terms, flexibility: Array
) -> dict[str, Array]:
    """Return the masks "lowest", "equivalent" and "chosen" over the parameter grid.

    Equivalent errors are within one standard error of the lowest. Among them the least flexible is
    chosen, unless its variance is significantly above another's, as for a forest of few trees.
    """
    error, variance = estimate.error, terms.means["variance"]
    lowest_index = error.argmin()
    is_equivalent = error <= error[lowest_index] + estimate.error_se[lowest_index]
    min_variance_index = np.flatnonzero(is_equivalent)[variance[is_equivalent].argmin()]
    variance_se = np.nan_to_num(terms.standard_errors["variance"][min_variance_index])
    has_high_variance = variance > variance[min_variance_index] + Z_95 * variance_se
    # The last key is the primary one.
    chosen_index = np.lexsort((error, variance, flexibility, has_high_variance, ~is_equivalent))[0]
    indices = np.arange(len(variance))
    return {
        "lowest": indices == lowest_index,
        "equivalent": is_equivalent,
        "chosen": indices == chosen_index,
    }


def compute_flexibility(terms: Terms, param_columns: dict[str, list[Any]]) -> Array:
    """Return a score that is higher for hyperparameters that fit their training rows more closely.

    Adjacent values differ by less than the sampling error. So a numeric parameter is ordered by its
    values, in the direction that is known for its name, or else that the whole sweep shows.
    """
    training_fit = -terms.means["train_error"]
    if np.ptp(training_fit) <= 1e-12 * terms.means["error"].min():  # Every fit interpolates.
        training_fit = terms.means["variance"]
    measured_ranks = _compute_centered_ranks(training_fit)
    flexibility = np.zeros(len(measured_ranks))
    for name, values in param_columns.items():
        if len(set(map(repr, values))) < 2:
            continue
        if not all(value is None or isinstance(value, Real) for value in values):
            return measured_ranks
        # None removes a limit, as it does for `max_depth`.
        ranks = _compute_centered_ranks([np.inf if value is None else value for value in values])
        slope = ranks @ measured_ranks
        match is_regularization_parameter(name):
            case True:
                slope = -(1 + abs(slope))
            case False:
                slope = 1 + abs(slope)
        flexibility += ranks * slope
    return flexibility


def _has_suffix(name: str, suffixes: tuple[str, ...]) -> bool:
    return any(f"__{name}".endswith(f"__{suffix}") for suffix in suffixes)


def _compute_centered_ranks(values: ArrayLike) -> Array:
    ranks = pd.Series(values, dtype=float).rank().to_numpy()
    return ranks - ranks.mean()
