"""Formatting of numbers and errors."""

import pytest

from biasvar.metrics.losses.registry import get_loss
from biasvar.summary.formatting import ErrorScale, format_number


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0"),
        (0.09996, "0.100"),
        (-1234.5, "−1,230"),
        (3e21, "3.00 × 10²¹"),
        (float("nan"), "n/a"),
    ],
)
def test_format_number(value, text):
    assert format_number(value) == text


@pytest.mark.parametrize(
    ("loss", "units", "error", "expected"),
    [
        ("squared", {"currency": "$"}, 24_800**2, "$24,800"),
        ("squared", {"unit": "kg"}, 4.0, "2.00 kg"),
        ("squared", {"percent": True}, 0.0004, "2.00 points"),
        ("0-1", {}, 0.125, "12.5%"),
        ("log", {}, 0.5, "0.500"),
    ],
)
def test_errors_are_formatted_in_target_units(loss, units, error, expected):
    assert ErrorScale(get_loss(loss), units).format_error(error) == expected


@pytest.mark.parametrize(("loss", "expected"), [("squared", "RMSE"), ("0-1", "error rate")])
def test_metric_name_keeps_only_acronyms_in_capitals(loss, expected):
    assert ErrorScale(get_loss(loss)).metric_name == expected
