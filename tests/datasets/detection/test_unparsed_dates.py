"""A column of dates whose month names no parser knows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import biasvar as bv
from biasvar.datasets.dataset import Dataset
from biasvar.tables import read_table

MONTHS = "tammi helmi maalis huhti touko kesä heinä elo syys loka marras joulu".split()  # noqa: SIM905
DAYS = pd.date_range("2021-01-01", periods=200)


@pytest.fixture
def table():
    """Two shops, one after the other, each with a row for every day."""
    rng = np.random.default_rng(0)
    text = [f"{day.day}. {MONTHS[day.month - 1]}kuuta {day.year}" for day in DAYS]
    return pd.DataFrame({"paiva": text * 2, "a": rng.normal(size=400), "y": rng.normal(size=400)})


def test_answer_names_the_unparsed_column(table):
    study = bv.compare(
        table[["paiva", "a"]], table["y"], models={"own": Ridge()}, replicates=3, challenger=False
    )
    assert "'paiva' looks like dates that cannot be parsed" in study.answer.text


def test_unparsed_column_can_be_the_time_of_a_file_or_a_frame(table, tmp_path):
    table.to_csv(tmp_path / "sales.csv", index=False)
    from_file = Dataset.from_clean_table(
        read_table(tmp_path / "sales.csv", "y", time="paiva"), None, None, None
    )
    for dataset in (from_file, Dataset(table[["paiva", "a"]], table["y"], None, "paiva")):
        configuration = dataset.get_split_configuration(False)
        np.testing.assert_array_equal(configuration.table.times, np.tile(np.arange(200), 2))
        assert "count in the order of the rows" in configuration.note.reason
