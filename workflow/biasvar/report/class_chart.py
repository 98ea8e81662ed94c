"""Data for the explorer's chart of the terms in each class. scripts/class-chart.js draws it.

It averages the same pointwise terms as the explorer's numbers. The example fits cannot give those:
they are few, and their training sets overlap.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.records import TestSet
from biasvar.decomposition.candidates import Candidate
from biasvar.decomposition.results import Decomposition
from biasvar.decomposition.segments import PointwiseTerms
from biasvar.report.aggregate_charts import MAX_BINS, MIN_GROUPS, MIN_ROWS
from biasvar.summary.formatting import ErrorScale, format_number
from biasvar.summary.shares import Share, format_share

ALL_ROWS_LABEL = "all rows"


@dataclass(frozen=True, eq=False)
class ClassTermsChart:
    """One bar for all tested rows, and one for each frequent class, divided into the two terms."""

    model: Decomposition
    show_rows: bool

    def serialize_bars(self, candidate: Candidate) -> dict[str, Any] | None:
        """Return None if the mean is unstable, where the explorer shows no terms."""
        if not candidate.is_reliable:
            return None
        all_points, points_by_class = self._points_by_size[candidate.size_index]
        classes = candidate.test_set.classes
        assert classes is not None
        is_complete = sum(map(len, points_by_class.values())) == len(all_points)
        bars = [self._serialize_bar(ALL_ROWS_LABEL, *_average_terms(candidate, all_points))]
        for class_index, points in points_by_class.items():
            error, share = _average_terms(candidate, points)
            if is_complete:
                bars.append(self._serialize_bar(str(classes[class_index]), error, share))
            else:
                bars.append(self._serialize_rounded_bar(str(classes[class_index]), error, share))
        return {"bars": bars, "hasOmittedClasses": not is_complete}

    def _serialize_rounded_bar(
        self, label: str, error: float, variance_share: float
    ) -> dict[str, Any]:
        """With more than two digits, subtracting the bars would reveal an omitted row's terms."""
        bar = self._serialize_bar(label, float(f"{error:.2g}"), float(f"{variance_share:.2g}"))
        is_rate = self.model.loss.to_display_metric(error).unit == "share"
        text = f"{format_number(100 * error, 2)}%" if is_rate else format_number(error, 2)
        return bar | {"text": text}

    def _serialize_bar(self, label: str, error: float, variance_share: float) -> dict[str, Any]:
        shares = {"variance": variance_share, "bias2_plus_noise": 1 - variance_share}
        terms = {
            term: {
                "value": float(f"{error * share:.5g}"),
                "text": f"{format_share(Share(share, np.nan, np.nan))} of the error"
                if error
                else "0",
            }
            for term, share in shares.items()
        }
        return {"label": label, "text": ErrorScale(self.model.loss).format_error(error), **terms}

    @cached_property
    def _points_by_size(self) -> list[tuple[Array, dict[int, Array]]]:
        """For each training size: the scored points, and those of each class that is shown."""
        points_by_size = []
        for test_set, terms in zip(self.model.test_sets, self.model.terms, strict=True):
            points = np.flatnonzero(PointwiseTerms(test_set, terms, slice(None)).scored_mask)
            observed = test_set.target[points].argmax(axis=1)
            most_frequent = np.argsort(-np.bincount(observed), kind="stable")[:MAX_BINS]
            points_by_class = {
                index: class_points
                for index in sorted(most_frequent.tolist())
                if self._can_show_class(test_set, class_points := points[observed == index])
            }
            points_by_size.append((points, points_by_class))
        return points_by_size

    def _can_show_class(self, test_set: TestSet, points: Array) -> bool:
        if self.show_rows:
            return len(points) > 0
        # Under a split by time, the clusters are blocks of time and not groups.
        groups = None if test_set.method == "time" else test_set.clusters
        has_few_groups = groups is not None and len(np.unique(groups[points])) < MIN_GROUPS
        return len(points) >= MIN_ROWS and not has_few_groups


def _average_terms(candidate: Candidate, points: Array) -> tuple[float, float]:
    """Return the mean error at `points`, and the share of it that is variance."""
    weights = candidate.test_set.weights
    error, variance = (
        np.average(
            candidate.get_pointwise(term)[points],
            weights=None if weights is None else weights[points],
        )
        for term in ("error", "variance")
    )
    return float(error), float(np.clip(variance / error, 0, 1)) if error > 0 else 0.0
