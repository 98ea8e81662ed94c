import numpy as np
import pandas as pd
import pytest

from biasvar.errors import InputError
from biasvar.tables import CleanTable
from biasvar.tables.files import read_test_table
from biasvar.tables.sampling import sample_table

ROLE_OPTIONS = {"time": "seen", "weights": "share", "exposure": "years"}


@pytest.fixture
def policies(homes):
    return homes.assign(
        owner_id=np.arange(30) // 3 + 100,
        code=[f"k{row}" for row in range(30)],
        seen=pd.date_range("1970-01-02", periods=30),
        share=np.arange(30) / 2,
        years=np.arange(30) / 8 + 1,
    )


def test_identifiers_stay_aligned_with_their_rows(read_content, policies):
    policies.loc[2, "price"] = None
    table = read_content(policies)
    assert table.identifiers["code"].tolist() == policies["code"].drop(2).tolist()
    assert table.identifiers["owner_id"][:4].tolist() == ["100", "100", "101", "101"]
    assert table.lines[:3].tolist() == [2, 3, 5]
    assert list(read_content(policies, drop=["code"]).identifiers) == ["owner_id"]


def test_every_part_is_sampled_saved_and_loaded(read_content, policies, tmp_path):
    sample_table(read_content(policies, **ROLE_OPTIONS), 20).save(tmp_path)
    table = CleanTable.load(tmp_path)
    rows = policies.set_index("code").loc[table.identifiers["code"]]
    assert list(table.X) == ["size", "city", "rooms", "seen"]
    assert len(rows) == 20
    assert table.y.tolist() == rows["price"].tolist()
    assert table.weights.tolist() == rows["share"].tolist()
    assert table.exposure.tolist() == rows["years"].tolist()
    assert table.time.tolist() == rows["seen"].dt.day.sub(1).tolist() == (table.lines - 1).tolist()


@pytest.mark.parametrize("options", [{"time": "owner_id"}, {"time": "seen", "drop": ["seen"]}])
def test_time_is_numeric_when_it_is_not_a_feature(read_content, policies, options):
    table = read_content(policies, **options)
    assert options["time"] not in table.X
    assert table.time.dtype == float and table.time.is_monotonic_increasing


def test_auto_and_none_name_a_column_only_if_it_exists(read_content, policies):
    table = read_content(policies, groups="auto", time="none")
    assert table.groups is None and table.time is None
    assert (
        read_content(policies.rename(columns={"city": "auto"}), groups="auto").groups.nunique() == 3
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": "size"}, "'size' has no value on line 6"),
        ({"exposure": "debt"}, "'-2' on line 3, but the exposure must be"),
        ({"weights": "code"}, "'k0' on line 2"),
        ({"weights": "seen"}, "must be a number"),
        ({"time": "code"}, "dates or numbers"),
        ({"time": "when"}, "no column 'when'"),
        ({"weights": "price"}, "for target and for weights"),
    ],
)
def test_invalid_role_column_is_rejected(read_content, policies, options, message):
    with pytest.raises(InputError, match=message):
        read_content(policies.assign(debt=[1, -2] * 15), **options)


def test_binary_target_with_an_exposure_is_counts(read_content, policies):
    table = read_content(policies.assign(price=[0, 1] * 15), exposure="share")
    assert (table.task, table.notes["target"]["counts"]) == ("regression", True)
    assert table.notes["rows_left_out"][0]["lines"] == [2]


def test_weights_and_exposure_are_read_from_the_test_file(read_content, policies, tmp_path):
    table, path = read_content(policies, **ROLE_OPTIONS), tmp_path / "test.csv"
    policies[4:7].to_csv(path)
    test = read_test_table(path, table)
    assert (test.weights.tolist(), test.exposure[0]) == ([2, 2.5, 3], 1.5)
    policies.drop(columns="years").to_csv(path)
    with pytest.raises(InputError, match="no column of exposure 'years'"):
        read_test_table(path, table)
