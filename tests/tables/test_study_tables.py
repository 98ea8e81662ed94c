from pathlib import Path

import pandas as pd
import pytest

from biasvar.errors import InputError
from biasvar.tables.readers import registry
from biasvar.tables.study_tables import check_columns, read_tables, read_tables_for_task
from tests.tables.file_builders import (
    FILE_VARIANTS,
)


@pytest.mark.parametrize("variant", ["title", "utf-16", "gzip", "parquet", "feather", "stata"])
def test_column_names_are_checked_from_the_start_of_a_file(homes, tmp_path, monkeypatch, variant):
    monkeypatch.setattr(registry, "HEAD_BYTES", 400)
    content = FILE_VARIANTS[variant](homes)
    if isinstance(content, str):
        content = (content + '"never closed').encode()
    (tmp_path / "table").write_bytes(content)
    reading = {"table": tmp_path / "table", "target": ["price"], "groups": "auto"}
    assert check_columns(reading) == list(homes)
    with pytest.raises(InputError, match="nearest valid choice is 'rooms'"):
        check_columns(reading | {"drop": ["room"]})


@pytest.fixture
def reading(homes, tmp_path):
    """The reading options of a file whose target, 0 or 1, suggests classification."""
    path = tmp_path / "homes.csv"
    homes.assign(price=[0, 1] * 15, id=range(30)).to_csv(path, index=False)
    return {"table": path, "test": path, "sample": None, "target": "price", "task": None}


def test_inferred_task_keeps_its_reason(reading):
    table, _ = read_tables_for_task(reading, "classification")
    assert table.notes["task_reason"] == "the target holds 2 different integers"


def test_required_task_gives_the_same_tables_as_the_task_option(reading):
    expected_tables = read_tables(reading | {"task": "regression"})
    reason = {"task_reason": "the study's loss or estimators require it"}
    tables = read_tables_for_task(reading, "regression")
    for table, expected in zip(tables, expected_tables, strict=True):
        pd.testing.assert_series_equal(table.y, expected.y)
        assert table.notes == expected.notes | reason


def test_required_task_opens_the_file_once(reading, monkeypatch):
    opened_paths, open_path = [], Path.open

    def record_open(path, *args, **kwargs):
        opened_paths.append(path)
        return open_path(path, *args, **kwargs)

    monkeypatch.setattr(Path, "open", record_open)
    read_tables_for_task(reading | {"test": None}, "regression")
    assert opened_paths.count(reading["table"]) == 1


def test_unsuitable_task_error_names_both_tasks(reading):
    with pytest.raises(InputError, match="are for regression, but the target suits classification"):
        read_tables_for_task(reading | {"target": "city"}, "regression")
