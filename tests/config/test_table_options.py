"""The options `test` and `sample` of a study's `data`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from biasvar.config.schema import ReaderConfig
from biasvar.errors import InputError
from biasvar.tables.study_tables import read_tables


def read_homes(target="price", **options):
    return read_tables(ReaderConfig(table="homes.csv", target=target, **options).model_dump())


def test_test_file_may_differ_in_size_order_spelling_and_extra_columns(project_directory):
    Path("test.csv").write_text(
        "remark,SOLD,price,<b>,1e3,no,size (m²)\nabout 4,1.0,5,Old,1,,7\n4,1.0,6,ruin,1,,8\n",
        encoding="utf-8",
    )
    table, test = read_homes("sold", test="test.csv")
    assert test.X.dtypes.equals(table.X.dtypes)
    assert test.X["<b>"].tolist() == ["old", "ruin"]
    assert test.X["size (m²)"].tolist() == [7, 8]
    assert test.y.tolist() == ["1", "1"]


@pytest.mark.parametrize(
    ("modify", "message"),
    [
        (lambda homes: homes.drop(columns="no"), "There is no column 'no'"),
        (lambda homes: homes.assign(no="tall"), "'tall' on line 2, where the training table has a"),
    ],
)
def test_mismatched_test_file_is_rejected(project_directory, modify, message):
    modify(pd.read_csv("homes.csv")).to_csv("test.csv", index=False)
    with pytest.raises(InputError, match=f"In the test file 'test.csv': .*{message}"):
        read_homes(test="test.csv")


def test_sample_keeps_rows_intact_and_is_recorded(project_directory):
    full_table, sample = read_homes()[0], read_homes(sample=25)[0]
    rows = sample.X.assign(price=sample.y).merge(full_table.X.assign(price=full_table.y))
    assert len(rows) == len(sample.X) == sample.notes["rows_kept"] == 25
    assert sample.notes["rows_left_out"][-1]["count"] == 35
    assert not sample.y.equals(full_table.y[:25])


def test_sample_keeps_whole_groups_and_all_classes(project_directory):
    kind = np.where(np.arange(600) % 200 == 0, "rare", "common")
    frame = pd.DataFrame({"x": np.sin(range(600)), "street": np.arange(600) // 4, "kind": kind})
    frame.to_csv("homes.csv", index=False)
    sample = read_homes("kind", groups="street", sample=40)[0]
    assert set(sample.groups.value_counts()) == {4}
    assert (sample.y == "rare").sum() == 3
    assert 40 <= len(sample.y) <= 52
