"""The formatting of the headline metric."""

import pytest

from biasvar.metrics.losses.registry import get_loss
from biasvar.summary.metric import Metric

DOLLARS = {"currency": "$"}


@pytest.mark.parametrize(
    ("metric", "values", "expected"),
    [
        (
            Metric.from_loss(get_loss("squared"), DOLLARS),
            (38_712, 35_140, 42_590),
            "$38,700 ($35,100 to $42,600)",
        ),
        (Metric.from_loss(get_loss("0-1"), {}), (0.124, 0.09, 0.16), "12.4% (9.0% to 16.0%)"),
        (
            Metric.from_scorer("neg_mean_absolute_error", DOLLARS),
            (-20, -25, -17),
            "$20.0 ($17.0 to $25.0)",
        ),
        (Metric.from_scorer("roc_auc"), (0.9993, 0.9989, 0.9996), "0.9993 (0.9989 to 0.9996)"),
        (Metric.from_scorer("roc_auc"), (0.8, float("nan"), float("nan")), "0.800"),
    ],
)
def test_interval_ascends_and_has_distinct_numbers(metric, values, expected):
    assert metric.format_interval(*values) == expected


def test_improvement_is_relative_for_an_error_and_absolute_for_a_score():
    mae, auc = Metric.from_scorer("neg_mean_absolute_error"), Metric.from_scorer("roc_auc")
    assert mae.format_improvement(-10, -8, -10.5, -7) == "20% lower (−5% to 30%)"
    assert mae.format_improvement(-10, -9.97, -10, -9.9) == "0.3% lower (0.0% to 1.0%)"
    assert auc.format_improvement(0.8, 0.85, 0.81, 0.9) == "0.050 higher (0.010 to 0.10)"
