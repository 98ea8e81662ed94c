import numpy as np
import pytest

from biasvar.book.claims import is_below, is_close, judge_all, judge_cases
from biasvar.book.results import Estimate


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (Estimate(1, 0.1), Estimate(2, 0.1), True),
        (Estimate(2, 0.1), Estimate(1, 0.1), False),
        (Estimate(1, 0.4), Estimate(2, 0.4), None),
        (Estimate(1, 0.1), Estimate(1e9, 0.1, reliable=False), None),
        (0.3, 0.1 + 0.2, False),
        (1, 2, True),
    ],
)
def test_is_below_needs_a_significant_difference(first, second, expected):
    assert is_below(first, second) is expected


def test_is_below_has_a_five_percent_false_positive_rate():
    samples = np.random.default_rng(0).normal(size=(2000, 2, 100))
    decided = [is_below(*map(Estimate.from_samples, pair)) is not None for pair in samples]
    assert np.mean(decided) == pytest.approx(0.05, abs=0.02)


@pytest.mark.parametrize(
    ("measured", "expected"),
    [(Estimate(10.1, 0.1), True), (Estimate(12, 0.1), False), (Estimate(10, 5), None)],
)
def test_is_close_needs_a_narrow_interval(measured, expected):
    assert is_close(10, measured, tolerance=1) is expected


@pytest.mark.parametrize(
    ("comparisons", "expected_all", "expected_cases"),
    [
        ([True, True], "holds", "holds"),
        ([True, None], "inconclusive", "inconclusive"),
        ([True, False], "fails", "conditional"),
        ([False, False], "fails", "fails"),
        ([False, None], "fails", "inconclusive"),
    ],
)
def test_comparisons_combine_into_verdicts(comparisons, expected_all, expected_cases):
    assert (judge_all(*comparisons), judge_cases(comparisons)) == (expected_all, expected_cases)


@pytest.mark.parametrize(
    ("value", "margin", "expected"),
    [
        (25_587, 86, "25,590 ± 90"),
        (0.11512, 0.0011, "0.115 ± 0.001"),
        (0.000316, 0.00023, "0.00032 ± 0.00023"),
        (-134.6, 1.2, "−135 ± 1"),
        (0.9996, 0.096, "1.000 ± 0.096"),
        (0, 0.5, "0 ± 0.50"),
        (1 / 3, 0, "0.333"),
    ],
)
def test_estimate_and_margin_are_rounded_to_the_same_digit(value, margin, expected):
    assert str(Estimate(value, margin / 1.96)) == expected
