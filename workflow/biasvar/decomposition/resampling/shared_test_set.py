"""The base of schemes whose replicates are independent single fits, scored on one test set.

Both the test points and the replicates are sampled, and their variances add. The variance due to
the replicates comes from a jackknife that omits one group of replicates at a time.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.records import TestSet, apply_weights, average_over_rows
from biasvar.decomposition.replicate_errors import ReplicateErrors, is_mean_stable
from biasvar.decomposition.resampling.base import (
    Draw,
    ResamplingScheme,
    compute_training_losses,
    get_row_weights,
)
from biasvar.decomposition.terms import TermArrays, Terms, make_pointwise_terms
from biasvar.metrics.losses.base import Loss
from biasvar.metrics.moments import PredictionMoments, estimate_variance_of_mean
from biasvar.storage.records import Record

# Twenty groups give a stable jackknife. Very large test sets get fewer, to bound the memory.
MIN_JACKKNIFE_GROUPS, MAX_JACKKNIFE_GROUPS = 4, 20
MAX_JACKKNIFE_ELEMENTS = 20_000_000


@dataclass(frozen=True, eq=False)
class SharedTestMoments(Record, tag="shared_test_moments"):
    """The moments of each jackknife group, keyed by the replicate index modulo the group count."""

    jackknife_groups: dict[int, PredictionMoments]
    replicate_errors: ReplicateErrors

    @classmethod
    def from_predictions(
        cls,
        loss: Loss,
        test_set: TestSet,
        predictions: Array,
        train_error: Array,
        replicates: Array,
        jackknife_group_count: int,
    ) -> Self:
        """Summarize `predictions` at the test points. `replicates` must be evenly spaced."""
        keys = (replicates % jackknife_group_count).tolist()
        period = len(set(keys))
        groups = {}
        divergences = np.empty((len(keys), predictions.shape[2]))
        for offset in range(period):
            fits = slice(offset, None, period)
            groups[keys[offset]], divergences[fits] = loss.summarize_predictions(
                predictions[fits], test_set
            )
        error = divergences + (0.0 if test_set.noise is None else test_set.noise.mean())
        errors = ReplicateErrors.from_replicates(replicates, error, error[:, :0], train_error)
        return cls(groups, errors)

    def merge(self, other: Self) -> Self:
        groups = dict(self.jackknife_groups)
        for key, moments in other.jackknife_groups.items():
            groups[key] = groups[key].merge(moments) if key in groups else moments
        return type(self)(groups, self.replicate_errors.merge(other.replicate_errors))


class SharedTestSetScheme(ResamplingScheme[SharedTestMoments]):
    """Provides the moments and the terms, so that a subclass only has to draw."""

    def accumulate_moments(
        self,
        loss: Loss,
        draw: Draw,
        predictions: list[Array],
        previous: SharedTestMoments | None,
        jackknife_group_count: int,
    ) -> SharedTestMoments:
        (batch,), (batch_predictions,) = draw, predictions
        train_losses = compute_training_losses(loss, batch, batch_predictions)
        moments = SharedTestMoments.from_predictions(
            loss,
            self.test_set,
            batch_predictions[:, : batch.test.shape[1]],
            average_over_rows(train_losses, get_row_weights(batch.dataset, batch.train)),
            batch.replicates,
            jackknife_group_count,
        )
        return moments if previous is None else previous.merge(moments)

    @classmethod
    def compute_terms(cls, loss: Loss, test_set: TestSet, moments: SharedTestMoments) -> Terms:
        """The centroid of R fits has an error of variance / R, which is subtracted from bias2.

        The result may be slightly negative. It is not clipped, because that would bias it.
        """
        errors = moments.replicate_errors
        groups = [moments.jackknife_groups[key] for key in sorted(moments.jackknife_groups)]
        total = reduce(lambda merged, group: merged.merge(group), groups)
        variance, divergence = loss.decompose_moments(total, test_set.target)
        pointwise = make_pointwise_terms(test_set, variance, divergence - variance / total.count)

        from_replicates = _estimate_jackknife_variance(loss, test_set, groups, total)
        from_replicates["error"] = errors.error.var(axis=0, ddof=1) / errors.count
        from_replicates["train_error"] = errors.train_error.var(axis=0, ddof=1) / errors.count
        if extra_terms := loss.compute_extra_terms(total.mean, test_set):
            pointwise |= extra_terms
            from_replicates |= _estimate_extra_term_variance(loss, test_set, groups, total)
        from_table = cls.estimate_table_variance(
            test_set, _weight_terms(test_set, pointwise), errors
        )

        means, standard_errors = average_terms(
            test_set, pointwise, errors.mean_train_error, [from_replicates, from_table]
        )
        return Terms(
            pointwise,
            means,
            standard_errors,
            reliable=is_mean_stable(loss, test_set, errors, pointwise["error"]),
            quantiles=errors.compute_quantiles(),
            mean_prediction=loss.compute_mean_prediction(total, test_set.target.shape[1]),
        )

    @classmethod
    def estimate_table_variance(
        cls, test_set: TestSet, pointwise: TermArrays, errors: ReplicateErrors
    ) -> TermArrays:
        """Return the sampling variance due to drawing all training sets from one finite table."""
        return {}


def count_jackknife_groups(replicate_count: int, element_count: int) -> int:
    """Return the number of groups, given the `element_count` of one group's mean prediction."""
    affordable_count = max(MIN_JACKKNIFE_GROUPS, MAX_JACKKNIFE_ELEMENTS // element_count)
    return min(replicate_count, MAX_JACKKNIFE_GROUPS, affordable_count)


def average_terms(
    test_set: TestSet, pointwise: TermArrays, train_error: Array, components: list[TermArrays]
) -> tuple[TermArrays, TermArrays]:
    """Return the means, and standard errors from the test points and the variance `components`."""
    weighted = _weight_terms(test_set, pointwise)
    means = {term: values.mean(axis=0) for term, values in weighted.items()}
    means["train_error"] = train_error
    if test_set.is_sampled:
        if test_set.noise is not None and not np.ptp(test_set.noise):
            del weighted["noise"]  # Rounding would give a constant a standard error.
        from_test_points = {
            term: estimate_variance_of_mean(values, test_set.clusters)
            for term, values in weighted.items()
        }
        components = [*components, from_test_points]
    zeros = np.zeros_like(means["error"])
    standard_errors = {
        term: np.asarray(np.sqrt(sum((part.get(term, 0) for part in components), zeros)))
        for term in means
    }
    return means, standard_errors


def _weight_terms(test_set: TestSet, pointwise: TermArrays) -> TermArrays:
    return {term: apply_weights(values, test_set.weights) for term, values in pointwise.items()}


def _estimate_jackknife_variance(
    loss: Loss, test_set: TestSet, groups: list[PredictionMoments], total: PredictionMoments
) -> TermArrays:
    """Return the replicates' contribution to the sampling variance of the variance and bias2."""
    if total.count < 3:
        unknown = np.full(total.mean.shape[1], np.nan)
        return dict.fromkeys(("variance", "bias2", "bias2_plus_noise"), unknown)
    group_count = len(groups)
    jackknife = loss.compute_jackknife_terms(groups, total, test_set)
    # The jackknife counts the second-order component twice, and near zero bias there is no other.
    second_order = 2 * jackknife.offset_products.var(axis=1) / (group_count * (group_count - 1))
    bias2_variance = (group_count - 1) * jackknife.bias2.var(axis=1)
    bias2_variance = np.maximum(bias2_variance - second_order, second_order)
    return {
        "variance": (group_count - 1) * jackknife.variance.var(axis=1),
        "bias2": bias2_variance,
        "bias2_plus_noise": bias2_variance,
    }


def _estimate_extra_term_variance(
    loss: Loss, test_set: TestSet, groups: list[PredictionMoments], total: PredictionMoments
) -> TermArrays:
    """Return the jackknife variance of the terms that `loss.compute_extra_terms` gives."""
    estimates = defaultdict(list)
    for group in groups:
        shift = group.count / (total.count - group.count)
        remaining_mean = total.mean - shift * (group.mean - total.mean)
        for term, values in loss.compute_extra_terms(remaining_mean, test_set).items():
            estimates[term].append(test_set.compute_mean(values))
    return {term: (len(groups) - 1) * np.var(means, axis=0) for term, means in estimates.items()}
