"""The terms in a segment of the test points.

docs/method.md gives the reasoning.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from biasvar.arrays import Array
from biasvar.datasets.records import TestSet, apply_weights
from biasvar.decomposition.sampling_variance import (
    compute_skew_factor,
    compute_student_factor,
    divide_or_zero,
)
from biasvar.decomposition.terms import TERMS, TermArrays, Terms, take_weights_and_clusters
from biasvar.metrics.moments import estimate_variance_of_mean

MIN_SEGMENT_ROWS = 20  # A smaller segment is not compared with others, nor named in a report.


class _PointSummary(NamedTuple):
    means: TermArrays
    point_variances: TermArrays  # the sampling variance of each mean due to the test points
    training_scales: TermArrays  # proportional to that due to the training rows and replicates


@dataclass(frozen=True, eq=False)
class PointwiseTerms:
    """The pointwise terms of one training size, at the columns `param_indices`."""

    test_set: TestSet
    terms: Terms
    param_indices: slice | list[int]

    @cached_property
    def scored_mask(self) -> Array:
        """The points that were tested and have a positive weight."""
        tested_mask = ~np.isnan(self.terms.pointwise["error"][:, 0])
        if self.test_set.weights is None:
            return tested_mask
        return tested_mask & (self.test_set.weights > 0)

    @cached_property
    def values(self) -> TermArrays:
        pointwise = self.terms.pointwise
        return {term: pointwise[term][:, self.param_indices] for term in TERMS if term in pointwise}

    def iter_segment_columns(
        self, segments: pd.Categorical
    ) -> Iterator[tuple[object, dict[str, Array]]]:
        """Yield the label of each segment, and the columns of its rows in a table of results.

        `segments` labels the rows that `test_set.rows` indexes, and is missing at a row that was
        dropped. The terms are NaN for a segment without a scored point.
        """
        points = np.flatnonzero(self.scored_mask)
        rows = points if self.test_set.rows is None else self.test_set.rows[points]
        indices_by_code = pd.Series(points).groupby(segments.codes[rows]).indices
        row_counts = np.bincount(segments.codes[segments.codes >= 0])
        grid_size = self.values["error"].shape[1]
        for code in np.flatnonzero(row_counts):
            segment_points = points[indices_by_code.get(code, [])]
            means, standard_errors = self._compute_segment_terms(segment_points)
            columns = {
                "rows": np.full(grid_size, row_counts[code]),
                **means,
                **{f"{term}_se": values for term, values in standard_errors.items()},
                "tested_rows": np.full(grid_size, len(segment_points)),
            }
            yield segments.categories[code], columns

    def _count_units(self, points: Array) -> int:
        """Return the number of independent rows, groups or time blocks among `points`."""
        clusters = self.test_set.clusters
        return len(points if clusters is None else np.unique(clusters[points]))

    def _compute_segment_terms(self, points: Array) -> tuple[TermArrays, TermArrays]:
        """Return the means at the scored `points`, and their standard errors.

        The variance due to the points is measured. That due to the training rows and the replicates
        is known only overall, and is scaled as if the segment were learned from its own rows alone.
        """
        if not len(points):
            missing = {
                term: np.full(values.shape[1], np.nan) for term, values in self.values.items()
            }
            return missing, missing
        segment, overall = self._summarize_points(points), self._overall_summary
        standard_errors = {}
        for term in segment.means:
            total = self.terms.standard_errors[term][self.param_indices] ** 2
            from_points = np.minimum(total, overall.point_variances[term])
            point_ratio = divide_or_zero(
                segment.point_variances[term], overall.point_variances[term]
            )
            reference = "variance" if term == "variance" or "noise" in segment.means else "error"
            training_ratio = divide_or_zero(
                segment.training_scales[reference], overall.training_scales[reference]
            )
            variance = from_points * point_ratio + (total - from_points) * training_ratio
            standard_errors[term] = np.sqrt(variance)
        if self.test_set.is_sampled:
            standard_errors = self._inflate_standard_errors(standard_errors, segment.means, points)
        return segment.means, standard_errors

    @cached_property
    def _overall_summary(self) -> _PointSummary:
        return self._summarize_points(np.flatnonzero(self.scored_mask))

    def _summarize_points(self, points: Array) -> _PointSummary:
        weights, clusters = take_weights_and_clusters(self.test_set, points)
        means, variances = {}, {}
        for term, values in self.values.items():
            weighted = apply_weights(values[points], weights)
            means[term] = weighted.mean(axis=0)
            if self.test_set.is_sampled:
                variances[term] = estimate_variance_of_mean(weighted, clusters)
            else:
                variances[term] = np.zeros_like(means[term])
        if "noise" in means:  # A process has no fixed training rows, so only the replicates vary.
            relative_variance = np.full_like(means["error"], 1 / len(points))
        else:
            relative_variance = divide_or_zero(variances["error"], means["error"] ** 2)
        scales = {term: means[term] ** 2 * relative_variance for term in ("error", "variance")}
        return _PointSummary(means, variances, scales)

    def _inflate_standard_errors(
        self, standard_errors: TermArrays, means: TermArrays, points: Array
    ) -> TermArrays:
        """Correct for few units and for skew, in proportion to the points outside the segment."""
        excluded_fraction = 1 - len(points) / self.scored_mask.sum()
        student_factor = compute_student_factor(self._count_units(points) - 1)
        inflated = {}
        for term, standard_error in standard_errors.items():
            reference = term if term == "variance" else "error"
            skew_factor = compute_skew_factor(standard_errors[reference], means[reference])
            excess = student_factor * skew_factor - 1
            inflated[term] = standard_error * (1 + excess * excluded_fraction)
        return inflated
