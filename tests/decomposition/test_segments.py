"""The terms by segment, and the count of each segment's rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import biasvar as bv
from biasvar.decomposition.binning import assign_segments, pool_small_segments
from biasvar.decomposition.candidates import select_candidate
from biasvar.decomposition.results import Decomposition
from biasvar.models.spec import make_model_spec
from biasvar.study.runner import fit_block
from biasvar.study.segments import SEGMENT_COLUMNS, TestedRows, measure_segments
from biasvar.study.spec import ExperimentSpec, StudySpec
from biasvar.study.table_sources import build_table_source
from biasvar.tables import from_frame

TERMS = ["error", "variance", "bias2_plus_noise"]
FAST_OPTIONS = {"groups": None, "time": None, "n_jobs": 1}
REGION_MEANS = make_pipeline(
    make_column_transformer((OneHotEncoder(), ["region"])), LinearRegression(fit_intercept=False)
)
REGION_FRACTIONS, REGION_NOISE = (
    {"east": 0.6, "north": 0.1, "west": 0.3},
    {"east": 1, "north": 3, "west": 1},
)


def make_shops(row_count, seed=0):
    rng = np.random.default_rng(seed)
    region = pd.Series(
        rng.choice(list(REGION_FRACTIONS), row_count, p=list(REGION_FRACTIONS.values()))
    )
    X = pd.DataFrame(
        {"region": region, "size": rng.random(row_count), "age": rng.random(row_count)}
    )
    return X, 9 * (region == "west") + rng.normal(0, region.map(REGION_NOISE))


def test_variance_of_a_region_mean_depends_on_its_row_count():
    actual = bv.decompose(REGION_MEANS, *make_shops(1500), replicates=60, **FAST_OPTIONS).by(
        "region"
    )
    assert list(actual["segment"]) == list(REGION_FRACTIONS)
    for row in actual.itertuples():
        noise = REGION_NOISE[row.segment] ** 2
        assert (
            abs(row.variance - noise / (600 * REGION_FRACTIONS[row.segment])) < 3 * row.variance_se
        )
        assert abs(row.bias2_plus_noise - noise) < 3 * row.bias2_plus_noise_se
        assert row.variance_se < 0.6 * row.variance


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sample_weight": np.arange(300) % 4},
        {"groups": np.arange(300) // 3},
        {"time": np.arange(300)},
        {"resampling": "bootstrap"},
    ],
    ids=lambda options: "".join(options),
)
def test_single_segment_equals_the_whole_table(options):
    X, y = bv.generator("friedman1").sample(300)
    sweep = {"fit_intercept": [True, False]}
    options = {"sweep": sweep, "n_train": [30, 60], "replicates": 9, **FAST_OPTIONS, **options}
    result = bv.decompose(LinearRegression(), X, y, **options)
    columns = [*sweep, "n_train", *TERMS, *(f"{term}_se" for term in TERMS)]
    pd.testing.assert_frame_equal(result.by(["all"] * 300)[columns], result.table[columns])


def test_external_test_rows_are_segmented_and_weighted():
    (X, y), (X_test, y_test) = make_shops(200), make_shops(90, 1)
    weights = np.random.default_rng(0).random(90)
    options = {"sample_weight": np.ones(200), "test": (X_test, y_test, weights), **FAST_OPTIONS}
    result = bv.decompose(DummyRegressor(strategy="constant", constant=0), X, y, **options)
    expected = (weights * y_test**2).groupby(X_test["region"]).sum()
    expected /= pd.Series(weights).groupby(X_test["region"]).sum()
    np.testing.assert_allclose(result.by("region")["error"], expected)
    with pytest.raises(bv.InputError, match="each of the 90 rows"):
        result.by(X["region"])
    with pytest.raises(bv.InputError, match="choice is 'region'"):
        result.by("regoin")


def test_simulated_and_precomputed_results_are_segmented_by_test_point():
    result = bv.simulate(LinearRegression(), "sine", n_train=20, replicates=20, n_jobs=1)
    actual = result.by("x")
    assert actual["noise"].to_numpy() == pytest.approx([0.09] * 4)
    assert np.average(actual["bias2"], weights=actual["rows"]) == pytest.approx(
        result.table["bias2"][0]
    )
    precomputed = bv.from_predictions(
        [[1.0, 1, 0, 0], [3.0, 3, 0, 0], [2.0, 2, 0, 0]], [0, 0, 0, 0]
    )
    assert list(precomputed.by(["a", "a", "b", "b"])["variance"]) == [1, 0]


@pytest.mark.parametrize(
    ("values", "min_rows", "expected"),
    [
        (np.arange(100.0), 1, ["under 25", "25 to under 50", "50 to under 75", "75 or more"]),
        ([0] * 400 + list(range(1, 101)), 1, ["under 1", "1 or more"]),
        ([3, 1, None, 3], 1, [1, 3, "(missing)"]),
        (["b", 1, "b"], 1, [1, "b"]),
        (list("aaaabbc"), 3, ["a", "(others)"]),
        (list("aaaabc"), 3, ["a", "(others)"]),
        (pd.date_range("2020-01-01", periods=40, tz="UTC"), 1, ["before 2020-01-11"]),
    ],
)
def test_assign_segments_bins_pools_and_labels_values(values, min_rows, expected):
    actual = list(pool_small_segments(assign_segments(pd.Series(values)), min_rows).categories)
    assert (actual[:1] if isinstance(values, pd.DatetimeIndex) else actual) == expected


def make_labeled_table():
    """The segment "early" has only the oldest rows, and "single" has one row."""
    X, y = bv.generator("friedman1").sample(300)
    labels = pd.Series(["early"] * 40 + ["usual", "usual", "other", None] * 65)
    labels[np.arange(18) * 12 + 80], labels[299] = "small", "single"
    return pd.DataFrame(X[:, :3]).add_prefix("x"), pd.Series(y), labels.rename("kind")


def count_labels(labels):
    return labels.fillna("(missing)").value_counts().to_dict()


SPLIT_OPTIONS = {
    "rows": {},
    "groups": {"groups": np.arange(300) // 3},
    "time": {"time": np.arange(300)},
    "zero weights": {"sample_weight": np.arange(300) % 7},
    "time and zero weights": {"time": np.arange(300), "sample_weight": np.arange(300) % 7},
}


@pytest.mark.parametrize(
    "options", [*SPLIT_OPTIONS.values(), {"resampling": "bootstrap"}], ids=[*SPLIT_OPTIONS, "boot"]
)
def test_result_counts_every_row_and_the_tested_rows(options):
    X, y, labels = make_labeled_table()
    result = bv.decompose(LinearRegression(), X, y, replicates=4, **FAST_OPTIONS | options)
    kept_labels = labels[options.get("sample_weight", np.ones(300)) > 0]
    tested_labels = labels[result.pointwise.dropna(subset="error")["point"]]
    actual = result.by(labels).set_index("segment")
    assert actual["rows"].to_dict() == count_labels(kept_labels)
    assert actual.query("tested_rows > 0")["tested_rows"].to_dict() == count_labels(tested_labels)
    assert actual["error"].isna().equals(actual["tested_rows"] == 0)
    assert result.by("x0")["rows"].sum() == len(kept_labels) > len(tested_labels)


@pytest.mark.parametrize("name", ["rows", "time and zero weights"])
def test_study_counts_every_row_that_has_a_target(name, tmp_path):
    X, y, labels = make_labeled_table()
    y[::50] = np.nan
    options = FAST_OPTIONS | SPLIT_OPTIONS[name] | {"replicates": 4, "challenger": False}
    model = make_pipeline(make_column_transformer(("passthrough", ["x0"])), LinearRegression())
    X = X.assign(kind=labels, code=[f"code {index // 2}" for index in range(300)])
    study = bv.compare(X, y, models={"line": model}, by=["kind", "x0", "code"], **options)
    kept_mask = y.notna() & (options.get("sample_weight", 1) > 0)
    study.save(tmp_path)
    segments = pd.read_csv(tmp_path / "segments.csv", index_col=["column", "segment"])
    assert segments["rows"]["kind"].to_dict() == count_labels(labels[kept_mask])
    assert segments["rows"]["code"].to_dict() == {"(others)": kept_mask.sum()}
    assert segments["rows"]["x0"].sum() == kept_mask.sum() == study.answer.rows
    assert segments["rows"]["x0"].min() > 0.2 * kept_mask.sum()

    rows = pd.read_csv(tmp_path / "rows.csv", index_col="point").dropna()
    usual_points = rows.index[labels[rows.index] == "usual"]
    weights = options.get("sample_weight", np.ones(300))[usual_points]
    expected = np.average(rows["variance"][usual_points], weights=weights)
    assert segments["variance"]["kind", "usual"] == pytest.approx(expected)
    assert bv.load(tmp_path).answer == study.answer


@pytest.mark.parametrize("time", ["none", "day"])
def test_rows_outside_the_sample_for_the_terms_are_counted(time):
    X, y, labels = make_labeled_table()
    table = from_frame(X.assign(day=np.arange(300)), y, time=time, groups="none")
    source = build_table_source(
        (table, None), {"groups": "none", "time": time, "terms_sample": 150}
    )
    models = {"line": ExperimentSpec(make_model_spec(LinearRegression()), replicates=4)}
    model = Decomposition.from_measurement(fit_block(StudySpec(source, models, 0), "line"))
    rows = TestedRows(300, {"kind": labels}).restrict_to(source.get_full_table(model.loss))
    segments = pd.DataFrame(measure_segments(select_candidate(model), rows, ["kind"]))
    segments = segments.set_index("segment")
    assert segments["rows"].to_dict() == count_labels(labels)
    tested_labels = labels[model.pointwise.dropna(subset="error")["point"]]
    assert segments.query("tested_rows > 0")["tested_rows"].to_dict() == count_labels(tested_labels)
    assert len(tested_labels) < 150 < tested_labels.index.max()


def test_test_rows_that_duplicate_the_table_are_not_counted():
    X, y, labels = make_labeled_table()
    result = bv.decompose(
        LinearRegression(), X[:200], y[:200], test=(X[190:], y[190:]), **FAST_OPTIONS
    )
    actual = result.by(labels[190:]).set_index("segment")
    assert actual["rows"].to_dict() == count_labels(labels[200:])


def test_study_without_by_has_no_segments_but_has_the_columns():
    options = {"models": {"cells": REGION_MEANS}, "challenger": False, "replicates": 10}
    study = bv.compare(*make_shops(600), **options, **FAST_OPTIONS)
    assert study.segments.query("asked").empty
    assert tuple(study.segments) == SEGMENT_COLUMNS
    assert "segments" not in study.answer.sections
