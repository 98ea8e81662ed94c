"""The sentences and the table cells of segments."""

import pytest
from scipy.stats import binomtest

from biasvar.metrics.losses.brier import BrierScore
from biasvar.metrics.losses.squared import SquaredLoss
from biasvar.metrics.losses.zero_one import ZeroOneLoss
from biasvar.summary.formatting import ErrorScale
from biasvar.summary.segments import (
    compute_error_interval,
    describe_segments,
    format_segment,
    truncate_segments,
)

DOLLARS = ErrorScale(SquaredLoss(), {"currency": "$"})


def make_segment(label, rows, error, tested_rows=None):
    terms = {"error": error, "variance": error / 4, "bias2_plus_noise": 3 * error / 4}
    return {
        "column": "region",
        "segment": label,
        "rows": rows,
        "tested_rows": rows if tested_rows is None else tested_rows,
        "asked": True,
        **terms,
        **{f"{term}_se": value / 10 for term, value in terms.items()},
    }


def test_sentence_names_the_model_and_skips_segments_with_few_tested_rows():
    segments = [
        make_segment("east", 827, 4e8),
        make_segment("west", 100, 9e8),
        make_segment("isle", 100, 25e8, tested_rows=19),
    ]
    assert describe_segments(segments, ["region"], DOLLARS, "forest", 400) == [
        "By 'region', the RMSE of forest, when trained on 400 rows, ranges from $20,000 "
        "($18,500 to $21,600) for east to $30,000 ($27,800 to $32,400) for west, among the "
        "segments with at least 20 tested rows."
    ]
    (sentence,) = describe_segments(segments[1:], ["region"], DOLLARS, "forest", 400)
    assert "no two segments" in sentence


def test_cells_have_the_rmse_and_shares():
    cells = format_segment(make_segment("east", 827, 4e8, tested_rows=650), DOLLARS)
    assert (cells.rows, cells.tested_rows) == ("827", "650")
    assert cells.error == "$20,000 ($18,500 to $21,600)"
    assert (cells.variance[:3], cells.bias2_plus_noise[:3]) == ("25%", "75%")


@pytest.mark.parametrize("error_count", [0, 1, 12, 25])
def test_interval_of_independent_errors_is_wilsons(error_count):
    rate = error_count / 25
    standard_error = (rate * (1 - rate) / 25) ** 0.5
    expected = binomtest(error_count, 25).proportion_ci(0.9, "wilson")
    actual = compute_error_interval(rate, standard_error, 25, ZeroOneLoss())
    assert actual == pytest.approx(tuple(expected), abs=1e-6)


@pytest.mark.parametrize(
    ("loss", "max_error"), [(SquaredLoss(), 100), (ZeroOneLoss(), 1), (BrierScore(), 2)]
)
def test_interval_with_a_large_standard_error_stays_in_range(loss, max_error):
    low, high = compute_error_interval(0.9, 5.0, 3, loss)
    assert 0 < low < 0.9 < high <= max_error


def test_truncated_table_accounts_for_every_row():
    segments = [make_segment(str(rows), rows, 1.0, tested_rows=1) for rows in (5, 50, 7, 30, 9)]
    cells = [format_segment(segment, DOLLARS) for segment in truncate_segments(segments, 3)]
    assert [(row.label, row.rows, row.tested_rows) for row in cells] == [
        ("50", "50", "1"),
        ("30", "30", "1"),
        ("(3 more)", "21", "3"),
    ]
