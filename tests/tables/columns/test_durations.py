import numpy as np
import pytest

from biasvar.errors import InputError


@pytest.mark.parametrize(
    ("cells", "seconds"),
    [
        (["1:08:51", "58:31", "47:10"], [4131, 3511, 2830]),
        (["1:20:00", "3:10", "4:45", "31:00"], [4800, 190, 285, 1860]),
        (["1:23.45", "1:24,5", "2:01"], [83.45, 84.5, 121]),
        (["59.80", "58.75", "1:02.35"], [59.8, 58.75, 62.35]),
        (["-0:30:00", "1:00:00", "−0:00:01.5", "+0:00:02"], [-1800, 3600, -1.5, 2]),
        (["-1:30", "0:45"], [-5400, 2700]),
        (["13:30", "13:30:15", "9:15"], [48600, 48615, 33300]),
        (["13:30", "0:30:15", "13:30:15", "-0:15"], [48600, 1815, 48615, -900]),
        (["41:10", "55:00", "2:00:00", "14:00:00", "30:00:00"], [2470, 3300, 7200, 50400, 108000]),
        (["1:30\u202fPM", "12:05 a.m."], [48600, 300]),
        (["18.00.00", "00.00.00", "09.15.30"], [64800, 0, 33330]),
        (["09.15.00", "10.30.00"], [33300, 37800]),
    ],
)
def test_times_are_parsed_to_hours(read_with_column, cells, seconds):
    hours = read_with_column(cells).X["extra"][: len(cells)]
    np.testing.assert_allclose(hours * 3600, seconds, rtol=1e-12)


def test_day_counts_are_numbers_with_a_unit(read_with_column, read_test_with_column):
    table = read_with_column(["3 days", "14 days", "0 days"])
    assert table.X["extra"][:3].tolist() == [3, 14, 0]
    assert read_test_with_column(["5 days", "6 days"], table).X["extra"].tolist() == [5, 6]
    table = read_with_column(["3 days 12:00:00", "1 days 00:00:00"])
    assert read_test_with_column(["1 days", "2 days"], table).X["extra"].tolist() == [86400, 172800]


def test_timedelta_strings_are_parsed_to_seconds(read_with_column):
    seconds = read_with_column(["1 day, 3:00:00", "3:00:00", "-1 day, 23:00:00"]).X["extra"]
    assert seconds[:3].tolist() == [97200, 10800, -3600]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (
            ["1:08:51", "2:30", "3:10"],
            "'2:30' on line 3.*hours and minutes, or minutes and",
        ),
        (["2:10", "9:45", "18:30", "4:10:00", "9:00:05"], "'2:10' on line 2.*minutes and seconds"),
        (["37:30", "40:00", "38:15:30"], "'37:30' on line 2.*minutes and seconds"),
        ([*(f"1:{minute}:00" for minute in range(10, 39)), "DNF"], "'DNF' on line 31"),
    ],
)
def test_ambiguous_or_invalid_time_is_named_in_the_error(read_with_column, cells, message):
    with pytest.raises(InputError, match=message):
        read_with_column(cells)
