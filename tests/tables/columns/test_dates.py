"""Dates are parsed in any common notation, and other text is not mistaken for dates."""

import time

import numpy as np
import pandas as pd
import pytest

from biasvar.errors import InputError
from biasvar.tables import from_frame, from_test_frame
from biasvar.tables.columns.column import Column

TIMESTAMPS = pd.date_range("2023-11-20 09:00", periods=60, freq="31h")


MONTHS = pd.date_range("1997-01-01", periods=60, freq="MS")


FRENCH = "janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc.".split()  # noqa: SIM905


GERMAN = "Jan Feb Mrz Apr Mai Jun Jul Aug Sep Okt Nov Dez".split()  # noqa: SIM905


def to_days(dates):
    elapsed = pd.to_datetime(dates, format="ISO8601") - pd.Timestamp("1970-01-01")
    return np.asarray(elapsed / pd.Timedelta(days=1))


def make_frame(cells, name="when"):
    rng = np.random.default_rng(0)
    cells = np.resize(list(cells), max(30, len(cells)))
    return pd.DataFrame({name: cells, "x": rng.normal(size=len(cells))}).assign(
        price=rng.normal(size=len(cells))
    )


def get_kind(table, name="when"):
    columns = [*table.notes["columns"], *table.notes["identifiers"]]
    return next(column["kind"] for column in columns if column["name"] == name)


def assert_read_as(read_content, cells, expected, name="when"):
    frame = make_frame(cells, name)
    from_file = read_content(frame).X[name]
    for days in (
        from_file,
        from_frame(frame, "price").X[name],
        Column.from_series(name, frame[name]).days,
    ):
        np.testing.assert_allclose(days[: len(cells)], expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("pattern", "offset_hours"),
    [
        ("%Y/%m/%d %-I:%M:%S %p GMT+5:30", 5.5),
        ("%Y-%m-%d %H:%M UTC-3", -3),
        ("%Y%m%dT%H%M%S", 0),
        ("%Y%m%dT%H%M%SZ", 0),
        ("%Y%m%d %H:%M:%S", 0),
        ("%Y%m%d_%H%M%S", 0),
        ("%a %b %d %H:%M:%S %Y", 0),
        ("%a %b %d %H:%M:%S PDT %Y", -7),
        ("%a %b %d %H:%M:%S +0100 %Y", 1),
        ("%a, %d %b %Y %H:%M:%S -0500", -5),
        ("%a, %d %b %Y %H:%M:%S GMT", 0),
        ("%a %b %d %Y %H:%M:%S GMT+0100 (Central European Standard Time)", 1),
        ("%Y-%m-%d %H:%M:%S EST", -5),
        ("%Y-%m-%d %H:%M:%S.000 +0000 UTC", 0),
        ("%Y-%m-%dT%H:%M+01:00[Europe/Paris]", 1),
        ("%m/%d/%Y %I:%M\u202f%p CET", 1),
        ("%d%b%Y:%H:%M:%S", 0),
        ("%d%^b%y:%H:%M:%S", 0),
        ("%d/%b/%Y:%H:%M:%S -0700", -7),
        ("%d-%^b-%y %I.%M.%S.000000 %p", 0),
        ("%Y-%m-%d-%H.%M.%S", 0),
        ("%Y-%m-%d_%H-%M-%S", 0),
        ("%d.%m.%Y %H.%M", 0),
        ("%d/%m/%Y %Hh%M", 0),
        ("%A, %B %-d, %Y at %-I %p", 0),
        ("%H:%M %d/%m/%Y", 0),
        ("%b %d %Y %I:%M:%S:000%p", 0),
        ("%Y年%-m月%-d日 %H:%M", 0),
        ("%Y年%m月%d日 %H時%M分", 0),
        ("%Y. %-m. %-d. %H:%M", 0),
        ("%y/%m/%d %H:%M", 0),
    ],
)
def test_timestamps_are_read_in_utc(read_content, pattern, offset_hours):
    cells = [timestamp.strftime(pattern) for timestamp in TIMESTAMPS.to_pydatetime()]
    assert_read_as(read_content, cells, to_days(TIMESTAMPS) - offset_hours / 24)


@pytest.mark.parametrize(
    "pattern",
    [
        "%b-%y",
        "%b %y",
        "%b '%y",
        "%y-%b",
        "%m/%Y",
        "%-m-%Y",
        "%m.%Y",
        "%Y年%-m月",
        "%b%Y",
        "%B, %Y",
    ],
)
def test_months_are_read_across_a_century(read_content, pattern):
    assert_read_as(read_content, [month.strftime(pattern) for month in MONTHS], to_days(MONTHS))


@pytest.mark.parametrize("first_year", [1949, 2000, 2011, 2027])
@pytest.mark.parametrize("shuffle", [False, True])
def test_two_digits_beside_a_month_are_the_year(read_content, first_year, shuffle):
    months = pd.date_range(f"{first_year}-01-01", periods=100, freq="MS")
    if shuffle:
        months = months[np.random.default_rng(0).permutation(100)]
    assert_read_as(read_content, months.strftime("%b-%y"), to_days(months))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["2024年1月13日", "2024년 2월 3일"], ["2024-01-13", "2024-02-03"]),
        (["13th of January, 2024", "Thurs 1 Feb 2024"], ["2024-01-13", "2024-02-01"]),
        (["2020-W53", "2021-W01", "2021-W01-3"], ["2020-12-28", "2021-01-04", "2021-01-06"]),
        (["Q1 2024", "3Q2024", "2024-H2"], ["2024-01-01", "2024-07-01", "2024-07-01"]),
        (
            [f"{day}.1.24" for day in range(5, 26)],
            [f"2024-01-{day:02}" for day in range(5, 26)],
        ),
        (["Nov-23", "Dec-23", "Jan-24"], ["2023-11-01", "2023-12-01", "2024-01-01"]),
        (["2024-01-13T09:00+02:00", "2024-01-13T09:00"], ["2024-01-13T07", "2024-01-13T09"]),
    ],
)
def test_dates_and_periods_are_parsed(read_content, cells, expected):
    assert_read_as(read_content, cells, to_days(expected))


def test_local_time_zone_is_ignored(read_content, monkeypatch):
    cells = TIMESTAMPS.strftime("%d %b %Y %H:%M EST")
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "EST-10")
        time.tzset()
        days = read_content(make_frame(cells)).X.get("when")
    time.tzset()
    np.testing.assert_allclose(days, to_days(TIMESTAMPS) + 5 / 24, rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("name", "first_year", "last_year"),
    [
        ("date_of_birth", 1950, 1998),
        ("when", 1950, 1998),
        ("DOB", 1922, 2006),
        ("when", 1925, 2005),
        ("when", 1995, 2005),
        ("when", 2022, 2040),
        ("when", 2023, 2058),
        ("when", 2033, 2047),
        ("when", 1985, 2050),
        ("DOB", 1931, 1960),
        ("expiry", 2031, 2060),
        ("expiry", 2045, 2075),
    ],
)
def test_two_digit_years_form_one_range(read_content, name, first_year, last_year):
    dates = pd.date_range(f"{first_year}-01-25", f"{last_year}-12-25", periods=100).normalize()
    dates = dates[np.random.default_rng(0).permutation(100)]
    assert_read_as(read_content, dates.strftime("%m/%d/%y"), to_days(dates), name)


@pytest.mark.parametrize(
    ("name", "years"),
    [
        ("when", [2026, 2029, 2042, 2051]),
        ("when", [2024, 2046]),
        ("when", [1970, 2021, 2022, 2030]),
        ("when", [1948, 1961, 1977, 1996]),
        ("born", [1941, 2001, 2012, 2023]),
    ],
)
def test_sparse_two_digit_years_stay_near_the_present_and_are_reported(read_content, name, years):
    cells = [f"28/03/{year % 100:02}" for year in years]
    assert_read_as(read_content, cells, to_days([f"{year}-03-28" for year in years]), name)
    (remark,) = read_content(make_frame(cells, name), time=name).notes["remarks"]
    assert f"{years[0]} to {years[-1]}" in remark and "28/03" not in remark


@pytest.mark.parametrize("zero_date", ["0000-00-00", "0000-00-00 00:00:00"])
def test_zero_date_is_missing(read_content, zero_date):
    cells = ["2022-05-17", zero_date, "2022-06-01"]
    assert_read_as(read_content, cells, to_days(["2022-05-17", None, "2022-06-01"]))


@pytest.mark.parametrize("pattern", ["%Y-W%U", "%Y-W%W", "%G-W%V"])
def test_weeks_of_any_calendar_stay_distinct_and_ordered(read_content, pattern):
    cells = pd.date_range("2011-06-01", "2021-06-01").strftime(pattern).unique()
    assert (np.diff(read_content(make_frame(cells)).X["when"]) > 0).all()


def test_numbered_weeks_are_dates_in_a_test_set_too(read_content):
    mondays = pd.date_range("2014-03-03", periods=110, freq="7D")
    mondays = mondays[np.random.default_rng(0).permutation(110)]
    cells = mondays.strftime("%G-%V")
    assert_read_as(read_content, cells, to_days(mondays))
    test = from_test_frame(
        make_frame(["2017-02", "2017-03"]), "price", read_content(make_frame(cells))
    )
    assert test.X["when"][:2].tolist() == to_days(["2017-01-09", "2017-01-16"]).tolist()


def test_number_with_a_unit_like_a_month_is_a_number(read_content):
    values = list(range(25, 75))
    assert (
        read_content(make_frame([f"{value} dec" for value in values])).X["when"].tolist() == values
    )


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/02/2024 9:00 EST", "03/04/2024 9:00 EST"], "day or the month comes first"),
        (["13/01/2024 9:00 EST", "14/01/2024 9:00 EST", "01/15/2024 9:00 EST"], "line 4"),
        ([*["13/01/24", "14/02/24"] * 15, "32/01/24"], "'32/01/24' on line 32"),
        ([*["13Jan2024", "14Jan2024"] * 15, "15Jnu2024"], "'15Jnu2024' on line 32"),
        (["13 Jan 2024 9:00", "14 Jan 2024 9:00", "15 Jan 2024 25:00"], "line 4"),
        (["2024-01-13", "2024-01-14", "2024-02-30"], "line 4, which is not a date like"),
    ],
)
def test_mixed_field_orders_and_invalid_dates_are_rejected(read_content, cells, message):
    with pytest.raises(InputError, match=message):
        read_content(make_frame(cells))


@pytest.mark.parametrize(
    "cells",
    [
        ["1-2", "3-4", "10-14"],
        ["1.2.3", "1.2.10", "2.1.11"],
        ["10.15.7", "11.2.3", "12.6.1"],
        ["2.4.11", "4.1.12", "14.2.10"],
        ["SEPT14", "SEPT12", "MARCH11", "MARCH10"],
        ["T1", "T2", "T3"],
        ["May", "June", "April"],
        ["Mon", "Tue", "Sat"],
        ["4-4-2", "4-3-3", "3-5-2"],
        ["2008-09", "2009-10", "2010-11", "2011-12", "2012-13"],
        ["2023-1", "2023-2", "2024-1"],
        ["1/500", "1/1000", "1/2000"],
        ["Toyota 2019", "Honda 2020", "Ford 2018"],
        ["Spring 2020", "Fall 2020"],
        ["INV-2024-01", "INV-2024-02"],
        ["2019 Q3", "2019 Q7", "2020 Q3"],
        ["MARCH5", "SEPT9", "OCT4"],
        ["10.0.0.1", "10.1.2.13"],
        ["555-12-1234", "123-45-2001"],
    ],
    ids=lambda cells: cells[0],
)
def test_codes_are_not_dates(read_content, cells):
    frame = make_frame(cells)
    table = read_content(frame)
    assert table.X["when"].tolist() == frame["when"].tolist()
    assert table.notes["remarks"] == []
    assert Column.from_series("when", frame["when"]).days is None


@pytest.mark.parametrize(
    "cells",
    [
        [f"15 {FRENCH[month.month - 1]} {month.year}" for month in MONTHS],
        [f"{FRENCH[month.month - 1]}-{month:%y}" for month in MONTHS],
        [f"15. {GERMAN[month.month - 1]} {month.year}" for month in MONTHS],
        [f"sábado, {day} de enero de {year}" for year in (2023, 2024) for day in range(1, 31)],
        TIMESTAMPS.strftime("%Y-%m-%d %H:%M Europe/Paris"),
        pd.date_range("2024-01-01", periods=90).strftime("%b-%d"),
        pd.date_range("2024-01-01", periods=90).strftime("%-d-%b"),
        TIMESTAMPS.strftime("%b %d %H:%M:%S"),
        MONTHS.strftime("%m/%y"),
        [f"2019-{week:02}" for week in range(3, 41)],
        [f"Q{quarter}-{year}" for year in range(10, 24) for quarter in range(1, 5)],
    ],
    ids=lambda cells: cells[0],
)
def test_unparsed_dates_are_dropped_with_advice(read_content, cells):
    frame = make_frame(cells)
    for table, advice in (
        (read_content(frame), "--time when"),
        (from_frame(frame, "price"), "time='when'"),
    ):
        (entry,) = table.notes["columns_left_out"]
        assert "dates in a format that could not be read" in entry["reason"]
        assert advice in entry["reason"]
        assert "when" in table.identifiers


@pytest.mark.parametrize(
    "cells",
    [["13 janvier 2024", "14 février 2024", "15 mars 2024"], MONTHS[:12].strftime("20-%b")],
    ids=lambda cells: cells[0],
)
def test_repeated_unparsed_dates_are_categories_with_a_remark(read_content, cells):
    table = read_content(make_frame(cells))
    assert get_kind(table) == "category" and "when" in table.X
    assert "--time when" in table.notes["remarks"][0]
