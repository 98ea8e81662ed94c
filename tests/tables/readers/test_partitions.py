import numpy as np
import pandas as pd
import pytest

from biasvar.errors import InputError
from biasvar.tables import limits, read_table


@pytest.fixture
def partition_directory(homes, tmp_path):
    directory = tmp_path / "homes"
    homes["month"] = np.repeat([2, 9, 10], 10)
    homes.loc[3, "city"] = None
    homes.to_parquet(directory, partition_cols=["month", "city"], index=False)
    (directory / "_SUCCESS").touch()
    (directory / "month=2" / ".part-0.parquet.crc").write_bytes(b"crc\0")
    (directory / "_temporary").mkdir()
    homes.to_parquet(directory / "_temporary" / "part-0.parquet")
    return directory


def test_partitions_are_concatenated_in_natural_key_order(homes, partition_directory):
    table = read_table(partition_directory, "price")
    assert table.X["month"].tolist() == homes["month"].tolist()
    actual = table.X.assign(price=table.y)[list(homes)].sort_values("price", ignore_index=True)
    expected = homes.sort_values("price", ignore_index=True)
    pd.testing.assert_frame_equal(actual, expected, check_dtype=False)


def test_partitions_may_differ_in_types_and_added_columns(homes, tmp_path):
    first = homes[:10].drop(columns="size").astype({"rooms": "int32", "city": "category"})
    first.to_parquet(tmp_path / "part.2.parquet")
    homes[10:].to_parquet(tmp_path / "part.10.parquet")
    homes.loc[:9, "size"] = np.nan
    X = read_table(tmp_path, "price").X
    pd.testing.assert_frame_equal(X, homes.drop(columns="price"), check_like=True)


@pytest.mark.parametrize(
    ("name", "make_content", "message"),
    [
        ("notes.csv", lambda homes: b"a,b\n", "'notes.csv' in it is not a Parquet file"),
        ("z.parquet", lambda homes: homes.to_parquet()[:-20], "'z.parquet' cannot be opened"),
        ("z.parquet", lambda homes: homes.rename(columns=str.upper).to_parquet(), "one table"),
        ("z.parquet", lambda homes: homes.assign(rooms="a").to_parquet(), "incompatible.*rooms"),
        ("_delta_log", lambda homes: b"", "Delta Lake"),
    ],
)
def test_directory_that_is_not_one_table_is_rejected(
    homes, partition_directory, name, make_content, message
):
    (partition_directory / name).write_bytes(make_content(homes))
    with pytest.raises(InputError, match=message):
        read_table(partition_directory, "price")


@pytest.mark.parametrize(
    ("unit", "limit"), [("rows", 29), ("columns", 4), ("cells", 149), ("bytes", 5000)]
)
def test_size_limits_apply_to_the_sum_of_partitions(partition_directory, monkeypatch, unit, limit):
    monkeypatch.setitem(limits.MAX_SIZES, unit, limit)
    with pytest.raises(InputError, match=f"more than {limit:,} {unit}"):
        read_table(partition_directory, "price")
