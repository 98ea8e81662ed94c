import io
import subprocess
import sys

import numpy as np
import pandas as pd

from biasvar.tables import read_table
from biasvar.tables.study_tables import check_columns
from tests.tables.file_builders import write_to_bytes


def test_extreme_dates_durations_bytes_and_integer_categories_are_read(read_content, homes):
    days = np.array([-200_000, 2_900_000, 10] * 10)
    homes = homes.assign(
        until=days.astype("datetime64[D]").astype("datetime64[s]"),
        wait=pd.to_timedelta([90, None] * 15, unit="s"),
        zone=pd.Categorical([30, 10, None] * 10),
        raw=[b"a", b"\xff", None] * 10,
    )
    for content in (
        homes.to_parquet(use_deprecated_int96_timestamps=True),
        write_to_bytes(homes.to_feather),
    ):
        X = read_content(content).X
        assert X["raw"].nunique() == 2
        assert X["until"].tolist() == days.tolist()
        assert X["wait"][:2].fillna(-1).tolist() == [90, -1]
        assert X["zone"][:3].fillna("missing").tolist() == ["30", "10", "missing"]


def test_feather_intervals_and_periods_are_read(homes, tmp_path):
    months = pd.period_range("1970-01", periods=3, freq="M").repeat(10)
    homes = homes.assign(
        band=pd.cut(homes["size"], [0, 1000, 3000]), month=months, season=pd.Categorical(months)
    )
    path = tmp_path / "homes.feather"
    homes.to_feather(path)
    X = read_table(path, "price").X
    assert X["band"].isna().tolist() == homes["size"].isna().tolist()
    assert set(X["band"][homes["size"] <= 1000]) == {"(0, 1000]"}
    assert X["month"].unique().tolist() == [0, 31, 59]
    assert X["season"].unique().tolist() == ["1970-01-01", "1970-02-01", "1970-03-01"]
    assert check_columns({"table": path, "target": ["price"]}) == list(homes)
    # pandas' types are registered again.
    assert pd.read_parquet(io.BytesIO(homes[["month"]].to_parquet()))["month"].equals(
        homes["month"]
    )


def test_parquet_intervals_and_periods_are_read_in_a_new_process(homes, tmp_path):
    """Writing the file registers pandas' types, which must not be what makes it readable."""
    path = tmp_path / "homes.parquet"
    homes.assign(
        month=pd.period_range("1970-02", periods=30, freq="M"),
        band=pd.interval_range(0, 2).repeat(15),
    ).to_parquet(path)
    code = (
        "import sys; from biasvar.tables import read_table; "
        "print(*read_table(sys.argv[1], 'price').X.loc[0, ['month', 'band']])"
    )
    output = subprocess.check_output([sys.executable, "-c", code, path], text=True)
    assert output.strip() == "31.0 (0, 1]"
