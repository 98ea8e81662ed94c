"""Detection of groups and time axes, and the resulting split."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.signal import lfilter

from biasvar.datasets.detection.structure import detect_structure
from biasvar.errors import InputError


def detect_split(table, **options):
    y = table["y"]
    return detect_structure(table.drop(columns="y"), y, classify=y.dtype.kind != "f", **options)


def shuffle_rows(table):
    return table.sample(frac=1, random_state=0).reset_index(drop=True)


def make_independent_rows(row_count=400, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(row_count, 2)), columns=["a", "b"])
    return table.assign(y=table["a"] + rng.normal(size=row_count))


def make_grouped_rows(group_count=40, group_size=6, name="q", seed=0):
    """Return groups that only the column `name` and their random intercepts reveal."""
    rng, person = np.random.default_rng(seed), np.arange(group_count).repeat(group_size)
    table = make_independent_rows(len(person), seed + 1)
    table["y"] += 2 * rng.normal(size=group_count)[person]
    return table.assign(**{name: rng.permutation(900)[person] + 100})


def make_series(row_count=400, seed=0, autocorrelation=0.8):
    table = make_independent_rows(row_count, seed)
    table["y"] += lfilter(
        [1], [1, -autocorrelation], np.random.default_rng(seed + 1).normal(size=row_count)
    )
    return table.assign(when=pd.date_range("2021-01-01", periods=row_count))


def is_same_partition(codes, labels):
    return np.array_equal(pd.factorize(codes)[0], pd.factorize(labels)[0])


@pytest.mark.parametrize("name", ["Subject", "idcode", "customerID", "patient_no", "id"])
def test_identifier_name_marks_groups_in_any_row_order(name):
    table = shuffle_rows(
        make_grouped_rows(name=name).iloc[np.random.default_rng(0).random(240) < 0.6]
    )
    structure = detect_split(table)
    assert (structure.split, structure.split_by, structure.group_columns) == (
        "groups",
        name,
        (name,),
    )
    assert is_same_partition(structure.groups, table[name])


GROUP_EVIDENCE = {
    "runs": lambda table: table,
    "a visit": lambda table: shuffle_rows(table.assign(v=table.groupby("q").cumcount())),
    "a constant feature": lambda table: shuffle_rows(table.assign(v=np.sin(table["q"] ** 2))),
}


@pytest.mark.parametrize("add_evidence", GROUP_EVIDENCE.values(), ids=GROUP_EVIDENCE)
@pytest.mark.parametrize("format_label", [int, "u{}".format])
def test_groups_are_detected_without_an_identifier_name(add_evidence, format_label):
    table = add_evidence(
        make_grouped_rows(group_count=20, group_size=8)
        if add_evidence is GROUP_EVIDENCE["a visit"]
        else make_grouped_rows()
    )
    structure = detect_split(table.assign(q=table["q"].map(format_label)))
    assert (structure.split, structure.split_by) == ("groups", "q")
    assert not any(str(label) in structure.reason for label in table["q"])


def test_identifiers_and_the_index_are_searched():
    table = make_grouped_rows(name="member")
    with_identifiers = detect_split(
        table.drop(columns="member"), identifiers=table[["member"]].astype(str)
    )
    for structure in with_identifiers, detect_split(table.set_index("member")):
        assert (structure.split, structure.split_by, structure.group_columns) == (
            "groups",
            "member",
            (),
        )


def test_row_with_a_missing_label_is_its_own_group():
    table = make_grouped_rows(name="user").astype({"user": float})
    table.loc[[0, 50, 100], "user"] = np.nan
    assert detect_split(table).groups.max() + 1 == 43


@pytest.mark.parametrize("name", ["neighbourhood", "category_id", "q"])
def test_ordinary_category_remains_a_feature(name):
    rng, table = np.random.default_rng(1), make_independent_rows(900)
    categories = rng.choice(25, 900, p=rng.dirichlet(np.full(25, 2)))
    table = table.assign(
        **{name: [f"p{index}" for index in categories]}, y=table["y"] + np.sin(categories)
    )
    assert detect_split(table).split == detect_split(table.sort_values(name)).split == "rows"


@pytest.mark.parametrize("name", ["dose", "q"])
def test_replicated_quantity_is_not_a_group(name):
    level, table = np.arange(40).repeat(10), make_independent_rows()
    assert detect_split(table.assign(**{name: level}, y=table["y"] + level / 4)).split == "rows"


def test_location_is_a_group_only_with_repeated_visits():
    table = make_grouped_rows(name="county").assign(v=lambda table: np.sin(table["county"] ** 2))
    assert detect_split(table.iloc[np.random.default_rng(0).random(240) < 0.6]).split == "rows"
    assert detect_split(table.assign(wave=np.arange(240) % 6)).split == "groups"


def test_person_takes_precedence_over_nested_groupings():
    table = make_grouped_rows(name="user_id").assign(session_id=np.arange(240) // 2)
    assert detect_split(table.assign(school_id=np.arange(240) // 24)).split_by == "user_id"


def test_crossed_groupings_raise_an_error_that_names_both():
    rng, table = np.random.default_rng(2), make_independent_rows(1200)
    user, item = rng.integers(80, size=(2, 1200))
    effects = rng.normal(size=(2, 80)) * 2
    table = table.assign(user_id=user, item_id=item, y=table["y"] + effects[0, user])
    assert detect_split(table).split_by == "user_id"
    table["y"] += effects[1, item]
    with pytest.raises(InputError, match=r"(?=.*'user_id')(?=.*'item_id').*Set groups"):
        detect_split(table)
    assert detect_split(table, groups="item_id").split_by == "item_id"


DATE_FORMATS = {
    "datetimes": lambda when: when,
    "with a zone": lambda when: when.dt.tz_localize("Asia/Tokyo"),
    "date objects": lambda when: when.dt.date,
    "periods": lambda when: when.dt.to_period("D"),
    "ISO text": lambda when: when.astype(str),
    "day first": lambda when: when.dt.strftime("%d/%m/%Y"),
    "categories": lambda when: when.astype(str).astype("category"),
    "digits": lambda when: when.dt.strftime("%Y%m%d").astype(int),
    "Unix nanoseconds": lambda when: (when - pd.Timestamp(0)).dt.total_seconds() * 1e9,
    "Unix seconds": lambda when: (when - pd.Timestamp(0)).dt.total_seconds(),
}


@pytest.mark.parametrize("format_dates", DATE_FORMATS.values(), ids=DATE_FORMATS)
def test_dates_are_detected_in_any_format_and_row_order(format_dates):
    table = shuffle_rows(make_series())
    structure = detect_split(
        table.drop(columns="when").assign(sale_date=format_dates(table["when"]))
    )
    assert (structure.split, structure.split_by) == ("time", "sale_date")
    np.testing.assert_array_equal(structure.times.argsort(), table["when"].argsort())


def test_time_is_detected_in_an_index_in_date_parts_and_in_quarters():
    table = make_series(120).drop(columns="when")
    year, month = np.divmod(np.arange(120), 12)
    for dated_table in (
        table.set_axis(pd.date_range("2020", periods=120)),
        shuffle_rows(table.assign(year=2000 + year, month=month + 1)),
        shuffle_rows(table.assign(year=1900 + np.arange(120))),
        shuffle_rows(
            table.assign(p=[f"{1990 + index // 4} Q{index % 4 + 1}" for index in range(120)])
        ),
    ):
        structure = detect_split(dated_table)
        np.testing.assert_array_equal(dated_table["a"].iloc[structure.times.argsort()], table["a"])
    assert (
        detect_split(table.assign(d=18_000.0 + np.arange(120)), date_columns=["d"]).split == "time"
    )


def test_dates_without_a_time_effect_give_a_random_split():
    tables = (make_series(200, seed, autocorrelation=0) for seed in range(0, 200, 2))
    assert sum(detect_split(table).split == "time" for table in tables) <= 4


def test_dependence_is_detected_in_most_short_series():
    assert (
        sum(detect_split(make_series(60, seed)).split == "time" for seed in range(0, 100, 2)) >= 35
    )


def test_drift_in_a_features_effect_is_a_time_effect():
    table = make_series(autocorrelation=0)
    table["y"] -= 2 * table["a"] * np.linspace(0, 1, 400)
    assert detect_split(table).split == "time"


@pytest.mark.parametrize("name", ["date_of_birth", "DOB", "d"])
def test_date_of_birth_is_not_a_time_axis(name):
    table, age = make_independent_rows(), np.random.default_rng(3).uniform(18, 80, 400)
    birth_dates = pd.Timestamp("2024-01-01") - pd.to_timedelta((age * 365).round(), "D")
    assert (
        detect_split(table.assign(**{name: birth_dates}, y=table["y"] + age / 10)).split == "rows"
    )


def test_year_in_an_independent_sample_is_a_feature():
    table, year = make_independent_rows(), np.random.default_rng(4).integers(1970, 2020, 400)
    assert detect_split(table.assign(year=year, y=table["y"] + year / 10)).split == "rows"


@pytest.mark.parametrize("overlap", [1, 5, 20])
def test_gap_covers_overlapping_targets(overlap):
    table, innovations = make_series(2000), np.random.default_rng(5).normal(size=2000 + overlap - 1)
    table["y"] = np.convolve(innovations, np.ones(overlap), "valid")
    assert overlap - 1 <= detect_split(table, time="when").gap <= 2.5 * (overlap - 1)


def test_gap_is_estimated_within_parallel_series():
    innovations = np.random.default_rng(5).normal(size=(4, 509))
    table = make_independent_rows(2000).assign(
        line=np.arange(2000) // 500, day=np.arange(2000) % 500
    )
    table["y"] = np.ravel([np.convolve(row, np.ones(10), "valid") for row in innovations])
    assert detect_split(table, time="day").gap >= 9
    assert (
        detect_split(table.drop(columns="line"), time="day").gap
        < detect_split(table, time="day").gap
    )


def make_panel(trend_amplitude):
    table = make_grouped_rows(group_count=12, group_size=60, name="store_id")
    day = table.groupby("store_id").cumcount()
    when = pd.Timestamp("2022-01-03") + pd.to_timedelta(7 * day, "D")
    return shuffle_rows(table.assign(when=when, y=table["y"] + trend_amplitude * np.sin(day / 5)))


def test_panel_with_a_time_effect_is_split_by_time():
    table = make_panel(trend_amplitude=2)
    structure = detect_split(table)
    assert (structure.split, structure.group_columns) == ("time", ())
    assert is_same_partition(structure.groups, table["store_id"])
    assert (
        detect_split(make_panel(trend_amplitude=0)).split
        == detect_split(table, time=None).split
        == "groups"
    )
    assert detect_split(table, groups="store_id").split == "groups"
    assert detect_split(table, groups=None, time=None).split == "rows"


def test_numbered_weeks_are_a_time_axis_for_stores_but_not_for_patients():
    table = make_panel(trend_amplitude=2)
    table["week"] = table.pop("when").rank(method="dense")
    assert detect_split(table).split_by == "week"
    assert detect_split(table.rename(columns={"store_id": "patient"})).split_by == "patient"


def test_target_that_is_constant_per_group_is_split_by_groups():
    table = make_panel(trend_amplitude=2)
    assert detect_split(table.assign(y=table["store_id"] % 2 == 0)).split == "groups"


def test_short_lived_groups_are_not_divided_by_a_time_split():
    table = make_grouped_rows(group_count=100, group_size=4, name="storm_id")
    table = table.assign(
        when=pd.date_range("2020", periods=400), y=table["y"] + np.arange(400) / 40
    )
    structure = detect_split(table)
    assert (structure.split, structure.group_columns) == ("time", ("storm_id",))
    assert is_same_partition(structure.times, table["storm_id"])


def test_conflicting_dates_raise_an_error_that_names_both():
    table, order = make_series(), np.random.default_rng(6).permutation(400)
    table = table.assign(other=table["when"].to_numpy()[order], y=table["y"] + order / 60)
    with pytest.raises(InputError, match="by 'when' or by 'other'"):
        detect_split(shuffle_rows(table))
    assert detect_split(table).split_by == "when"  # the order of the rows breaks the tie


def test_undated_rows_get_the_earliest_time():
    table = shuffle_rows(make_series())
    table.loc[:9, "when"] = pd.NaT
    structure = detect_split(table)
    assert (structure.times[:10] == structure.times.min()).all()
    assert "without a time (10)" in structure.reason


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_arrays_are_not_searched(convert):
    table = make_grouped_rows()
    X, y = convert(table.drop(columns="y").to_numpy()), table["y"]
    assert detect_structure(X, y, classify=False).split == "rows"
    assert detect_structure(X, y, classify=False, groups=table["q"]).split_by == "q"
    assert detect_structure(X, y, classify=False, time=range(240)).split == "time"
    with pytest.raises(InputError, match="no column names"):
        detect_structure(X, y, classify=False, groups="q")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": "wen"}, "no column 'wen' for time.*'when'"),
        ({"time": [1, 2, 3]}, "one value for each of the 400 rows"),
        ({"time": ["soon", "late"] * 200}, "dates or finite numbers"),
        ({"time": [1, 2] * 200}, "2 different times are too few"),
        ({"time": [*range(200)] + [None] * 200}, "missing in 50%"),
        ({"groups": [None, 1] * 200}, "groups is missing in 200 rows"),
    ],
)
def test_invalid_options_raise_an_error_that_names_the_cause(options, message):
    with pytest.raises(InputError, match=message):
        detect_split(make_series(), **options)


@pytest.mark.filterwarnings("error")
def test_unusual_column_types_are_ignored_without_warnings():
    table = make_series(60, autocorrelation=1).assign(
        empty=np.nan,
        lists=[[1, index % 7] for index in range(60)],
        mixed=[1, "a", None, 2.5, (), "12"] * 10,
        spans=pd.to_timedelta(np.arange(60) % 9, "D"),
        nullable=pd.array([1, 2, 3, 4, 5, None] * 10, "Int64"),
        flags=pd.array([True, None] * 30, "boolean"),
        undated=pd.NaT,
        huge=np.random.default_rng(0).normal(size=60) * 1e300,
        bins=pd.cut(np.arange(60) % 11, 6),
    )
    table.columns = [*table.columns[:-2], 7, 7]
    assert detect_split(table).split_by == "when"


def test_spreadsheet_serials_at_irregular_times_are_a_time_axis():
    serials = 44_000 + np.sort(np.random.default_rng(0).integers(900, size=400))
    structure = detect_split(
        shuffle_rows(make_series().drop(columns="when").assign(order_date=serials))
    )
    assert (structure.split, structure.split_by) == ("time", "order_date")
