"""The variance of the terms across tables from one population. See docs/method.md.

A row contributes as a test point, which its own losses measure, and as a training row, which they
do not. These estimators of the second contribution are shared by several resampling schemes. Each
returns one value for each parameter combination, and none needs an additional fit.
"""

import numpy as np

from biasvar.arrays import Array
from biasvar.decomposition.terms import Z_95, TermArrays
from biasvar.metrics.moments import estimate_variance_of_mean

MAX_LOG_MARGIN = 1.0  # the cap on the half-width of an interval on the log scale


def estimate_variance_from_pairs(
    pair_means: Array, half_differences: Array, train_fraction: float
) -> Array:
    """Estimate the sampling variance of a statistic from its values in disjoint training pairs.

    Across tables the two values are independent, so their covariance within a table is minus the
    variance between tables. That estimate is noisy, so it is clipped: from above by the delete-d
    jackknife, its upper bound, and from below by its own noise level. `train_fraction` is the
    fraction of the table in one training set.
    """
    between = pair_means.var(axis=0, ddof=1)
    within = (half_differences**2).mean(axis=0)
    jackknife = (between + within) * train_fraction / (1 - train_fraction)
    noise = (between + within) / np.sqrt(len(pair_means))
    return np.clip(within - between, np.minimum(1.5 * noise, 0.4 * jackknife), jackknife)


def estimate_variance_from_training_rows(
    pointwise: TermArrays, clusters: Array | None, row_count: int
) -> Array:
    """Estimate the sampling variance of the variance term due to `row_count` untested rows.

    The residuals of the test points substitute for those of the training rows.
    """
    contributions = distribute_mean(
        pointwise["variance"].mean(axis=0), np.abs(pointwise["bias2_plus_noise"])
    )
    return estimate_variance_of_mean(contributions, clusters) * len(contributions) / row_count


def allocate_training_variance(error_component: Array, variance_component: Array) -> TermArrays:
    """Assign to bias2 + noise the remainder of `error_component`, and at least half of it."""
    remainder = np.maximum(error_component - variance_component, error_component / 2)
    return {"error": error_component, "variance": variance_component, "bias2_plus_noise": remainder}


def inflate_for_few_clusters(
    standard_errors: TermArrays, means: TermArrays, cluster_count: int
) -> TermArrays:
    """Inflate standard errors from few clusters, so that a normal interval has nominal coverage.

    They are scaled by Student's t, and then for skew. A model that memorizes its training rows
    needs less of either, because its standard errors are already conservative.
    """
    student_factor = compute_student_factor(max(1, cluster_count - 1))
    strength = np.sqrt(np.clip(divide_or_zero(means["train_error"], means["error"]), 0, 1))
    inflated = {}
    for term, standard_error in standard_errors.items():
        factor = student_factor
        if term != "drift":  # The drift is a signed difference, which has no log scale.
            reference = term if term in ("variance", "train_error") else "error"
            factor = factor * compute_skew_factor(standard_errors[reference], means[reference])
        inflated[term] = standard_error * (1 + (factor - 1) * strength)
    return inflated


def compute_student_factor(degrees_of_freedom: int) -> Array:
    """Return the width of Student's 95% interval relative to the normal one."""
    from scipy.special import stdtrit  # Stored results must open without SciPy.

    return stdtrit(degrees_of_freedom, 0.975) / Z_95


def compute_skew_factor(standard_error: Array, mean: Array) -> Array:
    """Return the factor that extends an interval to the upper limit of one on the log scale.

    A sample that lacks the rare large losses has both a low mean and a low standard error.
    """
    from scipy.special import exprel

    return exprel(np.minimum(Z_95 * divide_or_zero(standard_error, mean), MAX_LOG_MARGIN))


def distribute_mean(mean: Array, weights: Array) -> Array:
    """Return values that are proportional to `weights`, and whose column means are `mean`."""
    return mean * divide_or_zero(weights, weights.mean(axis=0))


def divide_or_zero(numerator: Array, denominator: Array) -> Array:
    """Divide elementwise, with 0 where `denominator` is not positive."""
    return numerator / np.where(denominator > 0, denominator, np.inf)
