from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from biasvar.errors import InputError
from biasvar.tables import from_frame, from_test_frame


@pytest.fixture
def mixed_frame(homes):
    def repeat_cells(*cells):
        return list(cells) * (30 // len(cells))

    columns = {
        "user_id": pd.array(repeat_cells(7, 8, None), "Int64"),
        "who": [f"p{row}" for row in range(30)],
        "same": 1,
        "kind": pd.Categorical(repeat_cells("a", "b", None)),
        "new": repeat_cells(True, False),
        "sure": pd.array(repeat_cells(True, False, None), "boolean"),
        "maybe": repeat_cells(True, False, None),
        "floors": pd.array(repeat_cells(1, None, 3), "Int8"),
        "exact": repeat_cells(Decimal("1.25"), None, Decimal(2)),
        "sold": pd.to_datetime(repeat_cells("2020-01-01 12:00", None, "2021-05-06 00:00")),
        "zoned": pd.date_range("2020-01-01", periods=30, tz="Asia/Tokyo"),
        "month": pd.period_range("2020-01", periods=30, freq="M"),
        "written": repeat_cells("2020-01-01", "2020-03-01"),
        "wait": pd.to_timedelta(repeat_cells(90, None, -100_000), unit="s"),
        "loose": repeat_cells("a", 1, None, "b", "c"),
    }
    frame = homes.assign(**columns).rename(columns={"rooms": 7})
    frame.loc[3, "price"] = None
    return frame.set_axis(frame.index[::-1] // 2)


@pytest.mark.parametrize("target", ["price", "new", "kind", "floors"])
def test_frame_and_its_csv_give_the_same_table(read_content, mixed_frame, target):
    table, from_file = (
        from_frame(mixed_frame.drop(columns=target), mixed_frame[target]),
        read_content(mixed_frame, target),
    )
    pd.testing.assert_frame_equal(table.X, from_file.X)
    pd.testing.assert_frame_equal(table.identifiers, from_file.identifiers)
    pd.testing.assert_series_equal(table.y, from_file.y)
    assert list(table.identifiers) == ["user_id", "who"]
    for key in ("columns", "target", "task_reason", "rows_kept"):
        assert table.notes[key] == from_file.notes[key]
    assert mixed_frame[target].iloc[table.lines - 1].notna().all()


def test_dtypes_are_trusted(homes):
    X = homes.assign(zip=["02139", "10001"] * 15, rooms=homes["rooms"].astype("category"))
    table = from_frame(X, "rooms")
    assert (table.task, table.X["zip"][0]) == ("classification", "02139")
    assert from_frame(X, "rooms", "regression").y.equals(homes["rooms"])


def test_arrays_and_per_row_role_values_are_accepted():
    rng = np.random.default_rng(0)
    X, y, order = rng.normal(size=(30, 2)), rng.normal(size=30), np.arange(30.0)
    y[0] = np.nan
    table = from_frame(X, y, groups=order // 3, time=order, weights=list(order))
    np.testing.assert_array_equal(table.X, X[1:])
    assert table.time.tolist() == table.weights.tolist() == order[1:].tolist()
    assert table.groups[:3].tolist() == ["0", "0", "1"]
    test = from_test_frame(X[:4], y[:4], table, weights=[1, 2, 3, 4])
    assert test.X.equals(table.X[:3]) and test.weights.tolist() == [2, 3, 4]


def test_target_that_is_also_in_x_is_not_a_feature(homes):
    assert list(from_frame(homes, homes["price"]).X) == ["size", "city", "rooms"]


def test_datetime_index_becomes_a_date_identifier(homes):
    table = from_frame(homes.set_axis(pd.date_range("1970-01-01", periods=30)), "price")
    assert table.identifiers["index"].tolist() == list(range(30))
    assert table.notes["identifiers"][0]["kind"] == "date"


def test_errors_give_advice_for_frames(homes):
    with pytest.raises(InputError, match="X has 30 rows, so y needs"):
        from_frame(homes, [1, 2])
    with pytest.raises(InputError, match=r"'01/02/2024' on line 1.*pd\.to_datetime"):
        from_frame(homes.assign(day=["01/02/2024", "03/04/2024"] * 15), "price")
    with pytest.raises(InputError, match="line 2, which is infinite"):
        from_frame(homes.assign(ratio=[1, np.inf] * 15), "price")
