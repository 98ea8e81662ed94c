"""Detection of serial dependence without a time column, and its distinction from sorting."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn.datasets import load_iris
from sklearn.neighbors import KNeighborsRegressor

import biasvar as bv
from biasvar.datasets.detection.structure import detect_structure

ROW_COUNT = 400
SEEDS = range(10)


def detect_split(table, **options):
    y = table["y"]
    return detect_structure(table.drop(columns="y"), y, classify=y.dtype.kind != "f", **options)


def make_series(rng, persistence=1.0):
    """Return independent autoregressions, which are random walks by default."""
    values = lfilter([1], [1, -persistence], rng.normal(size=(ROW_COUNT, 4)), axis=0)
    return pd.DataFrame(values, columns=[*"abc", "y"])


def make_sample(rng, row_count=ROW_COUNT):
    """Return independent rows, of whose signal a linear fit explains almost nothing."""
    table = pd.DataFrame(rng.normal(size=(row_count, 2)), columns=["a", "b"])
    kind, level = rng.integers(12, size=row_count), rng.integers(4, size=row_count)
    signal = 2 * np.sin(3 * table["a"]) + 3 * np.sin(kind**2) * (level % 2 - 0.3)
    noise = 0.2 * rng.normal(size=row_count)
    return table.assign(kind=[f"k{code}" for code in kind], level=level, y=signal + noise)


def binarize_target(table):
    return table.assign(y=np.where(table["y"] > table["y"].median(), "high", "low"))


SERIES = {
    "random walks": make_series,
    "stationary": lambda rng: make_series(rng, 0.85),
    "classes": lambda rng: binarize_target(make_series(rng, 0.95)),
    "rounded": lambda rng: make_series(rng).round(),
    "a counter under any name": lambda rng: make_series(rng).assign(lfd=range(ROW_COUNT)),
    "a serial number": lambda rng: make_series(rng, 0).assign(
        y=make_series(rng)["y"], id=range(ROW_COUNT)
    ),
    "moving averages": lambda rng: make_series(rng).rolling(20, min_periods=1).mean(),
    "phases of a recording": lambda rng: make_series(rng).assign(
        y=np.repeat([*"ababab"], 67)[:400]
    ),
    "independent features": lambda rng: make_series(rng, 0).assign(y=make_series(rng)["y"]),
    "an unrelated date": lambda rng: make_series(rng).assign(
        birth_date=rng.permutation(pd.date_range("1960", periods=ROW_COUNT))
    ),
}


@pytest.mark.parametrize("make_table", SERIES.values(), ids=SERIES)
def test_series_without_a_date_is_split_in_row_order(make_table):
    structures = [detect_split(make_table(np.random.default_rng(seed))) for seed in SEEDS]
    time_structures = [structure for structure in structures if structure.split == "time"]
    assert len(time_structures) >= 0.9 * len(SEEDS)
    for structure in time_structures:
        np.testing.assert_array_equal(structure.times, np.arange(ROW_COUNT))
        assert "the order of the rows" in structure.reason


def test_row_order_split_matches_a_dated_split_for_frames_and_arrays():
    table = make_series(np.random.default_rng(0))
    X, y = table.drop(columns="y"), table["y"]

    def compute_error(features, **options):
        result = bv.decompose(KNeighborsRegressor(), features, y, replicates=6, **options)
        return result.table["error"].item()

    dated_error = compute_error(X, time=pd.date_range("2020", periods=ROW_COUNT))
    assert compute_error(X) == pytest.approx(dated_error)
    assert compute_error(X.to_numpy()) == pytest.approx(dated_error)
    assert compute_error(X, time=None) == compute_error(X, groups=None) < dated_error / 2


@pytest.mark.parametrize("batch_count", [1, 2])
@pytest.mark.parametrize("convert", [pd.DataFrame, binarize_target], ids=["numbers", "classes"])
@pytest.mark.parametrize(
    "keys", [["y"], ["a"], ["kind"], ["kind", "level"], ["level", "a"], ["kind", "y"], ["y", "a"]]
)
def test_sorted_sample_is_split_at_random(keys, convert, batch_count):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        batches = [convert(make_sample(rng)) for _ in range(batch_count)]
        table = pd.concat(batch.sort_values(keys, ascending=seed > 0) for batch in batches)
        assert detect_split(table).split == "rows"


def make_grid():
    a, b, c = np.reshape(np.meshgrid(*[np.linspace(0, 3, 8)] * 3), (3, -1))
    return pd.DataFrame({"a": a, "b": b, "c": c, "y": np.sin(3 * a) * b + np.cos(2 * c) * a})


def make_basis():
    x = np.linspace(0, 10, 150)
    return pd.DataFrame({"sine": np.sin(x), "square": (x - 5) ** 2, "y": np.sin(3 * x)})


def make_zeros_first_table():
    table = make_sample(np.random.default_rng(0))
    table["y"] = table["y"].clip(0).round()
    return table.sort_values("y", key=np.sign, kind="stable")


ORDERED_SAMPLES = {
    "iris": lambda: load_iris(as_frame=True).frame.rename(columns={"target": "y"}),
    "a factorial design": make_grid,
    "a basis on a grid": make_basis,
    "bands of the target": lambda: make_sample(np.random.default_rng(0)).sort_values(
        "y", key=lambda y: (y / 2).round(), kind="stable"
    ),
    "zeros first": make_zeros_first_table,
    "walks sorted by the target": lambda: make_series(np.random.default_rng(0)).sort_values("y"),
}


@pytest.mark.parametrize("make_table", ORDERED_SAMPLES.values(), ids=ORDERED_SAMPLES)
def test_ordered_table_without_serial_dependence_is_split_at_random(make_table):
    assert detect_split(make_table()).split == "rows"


@pytest.mark.parametrize("has_hours", [True, False])
def test_numbered_days_with_many_rows_each_are_a_time_axis(has_hours):
    rng = np.random.default_rng(0)
    day, slot = np.divmod(np.arange(100 * 12), 12)
    demand, temperature = rng.normal(size=(2, 100)).cumsum(axis=1)
    table = pd.DataFrame({"day": day + 1, "hr" if has_hours else "slot": slot})
    table = table.assign(
        month=day // 31 + 1,
        temperature=temperature[day],
        holiday=day % 7 == 0,
        y=demand[day] + rng.normal(size=1200),
    )
    for rows in (table, table.sample(frac=1, random_state=0)):
        structure = detect_split(rows)
        assert (structure.split, structure.split_by) == ("time", "day")
    independent_days = table.assign(y=rng.normal(size=100)[day] + rng.normal(size=1200))
    assert detect_split(independent_days).split != "rows"


def test_numbered_periods_under_any_name_are_not_shuffled():
    rng = np.random.default_rng(0)
    table = make_series(rng)[:200].assign(jour=range(200))
    table = table.loc[table.index.repeat(6)].reset_index(drop=True)
    table[[*"abc", "y"]] += 0.3 * rng.normal(size=(1200, 4))
    assert detect_split(table).split == "time"
