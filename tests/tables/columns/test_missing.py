import numpy as np
import pytest


@pytest.mark.parametrize(
    ("cells", "mark", "expected"),
    [
        (["1.5", "-999", "-999.0", "-999.00", "−999", "-9.99e2"], "-999", [1.5, *[np.nan] * 5]),
        (
            ["1,5", "-999,0", "-999.0", "-999,000", "-9,99"],
            "-999",
            [1.5, np.nan, np.nan, np.nan, -9.99],
        ),
        (["1.5", "-999", "999"], "-999.0", [1.5, np.nan, 999]),
        (["1.5", "-99.90"], "-99,9", [1.5, np.nan]),
        (["$1,200.50", "$9,999", "9,999", "9.999"], "9999", [1200.5, np.nan, np.nan, 9.999]),
        (["5%", "-99%", "-99.0"], "-99", [0.05, np.nan, np.nan]),
        (["yes", "no", "-9.0"], "-9", [1, 0, np.nan]),
        (["1970-01-02", "1970-01-03", "-1.0"], "-1", [1, 2, np.nan]),
    ],
)
def test_missing_marks_match_by_value(read_with_column, cells, mark, expected):
    values = read_with_column(cells, missing=[mark]).X["extra"]
    np.testing.assert_array_equal(values[: len(cells)], expected)


def test_missing_marks_apply_to_targets_typed_numbers_and_test_files(
    read_content, homes, read_test_with_column
):
    homes.loc[:2, "price"] = -999.0
    homes["extra"] = np.float32([1.5, -99.9, 2.5] * 10)
    for content in (homes, homes.to_parquet()):
        table = read_content(content, missing=["-999.00", "-99.90"])
        assert (len(table.y), table.X["extra"].isna().sum()) == (27, 9)
    test = read_test_with_column([0, 0, 0, 1.5, -999.0], table)
    np.testing.assert_array_equal(test.X["extra"], [1.5, np.nan])
