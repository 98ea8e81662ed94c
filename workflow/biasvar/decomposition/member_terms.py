"""The terms that an ensemble's members add to its decomposition. See docs/method.md."""

from dataclasses import replace

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.records import TestSet, apply_weights
from biasvar.decomposition.measurement import MemberMoments
from biasvar.decomposition.sampling_variance import divide_or_zero
from biasvar.decomposition.terms import TermArrays, Terms, take_weights_and_clusters
from biasvar.metrics.losses.base import Loss
from biasvar.metrics.losses.quadratic import QuadraticLoss
from biasvar.metrics.moments import estimate_variance_of_mean

MEMBER_TERMS = ("member_error", "member_variance", "diversity", "more_members_gain")


def add_member_terms(
    ensemble: Terms, member_terms: Terms, members: MemberMoments, loss: Loss, test_set: TestSet
) -> Terms:
    """Extend `ensemble`. `member_terms` has a column for each parameter combination and member."""
    pointwise = _average_members(member_terms.pointwise, members.weights)
    means = _average_members(member_terms.means, members.weights)
    # The members share their rows, so averaging does not reduce their standard errors.
    standard_errors = _average_members(member_terms.standard_errors, members.weights)

    pointwise["diversity"] = pointwise["member_variance"] - ensemble.pointwise["variance"]
    means["diversity"] = means["member_variance"] - ensemble.means["variance"]
    # The two variances are strongly correlated, so their difference keeps their relative error.
    member_se = standard_errors["member_variance"]
    correlated_se = np.maximum(
        np.abs(means["diversity"]) * divide_or_zero(member_se, means["member_variance"]),
        np.abs(member_se - ensemble.standard_errors["variance"]),
    )
    test_point_se = _compute_test_point_se(pointwise["diversity"], test_set)
    standard_errors["diversity"] = np.maximum(correlated_se, test_point_se)

    counts = members.member_counts
    if isinstance(loss, QuadraticLoss) and loss.output != "label" and (counts > 1).any():
        other_member_counts = np.where(counts > 1, counts - 1, np.nan)
        means["more_members_gain"] = means["diversity"] / other_member_counts
        standard_errors["more_members_gain"] = standard_errors["diversity"] / other_member_counts
    return replace(
        ensemble,
        pointwise=ensemble.pointwise | pointwise,
        means=ensemble.means | means,
        standard_errors=ensemble.standard_errors | standard_errors,
    )


def _average_members(terms: TermArrays, weights: Array) -> TermArrays:
    """Average the error and the variance with `weights` of shape (grid_size, members)."""
    averages = {}
    for term in ("error", "variance"):
        by_member = terms[term].reshape(*terms[term].shape[:-1], *weights.shape)
        averages[f"member_{term}"] = (by_member * weights).sum(axis=-1)
    return averages


def _compute_test_point_se(values: Array, test_set: TestSet) -> Array:
    """Return the standard error of the mean of `values` due to the test points alone."""
    if not test_set.is_sampled:
        return np.zeros(values.shape[1])
    tested_mask = ~np.isnan(values[:, 0])
    weights, clusters = take_weights_and_clusters(test_set, tested_mask)
    return np.sqrt(estimate_variance_of_mean(apply_weights(values[tested_mask], weights), clusters))
