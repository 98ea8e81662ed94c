"""Without `show_rows`, a page reveals no row of the table."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

import biasvar as bv
from biasvar.datasets.dataset import Dataset
from biasvar.decomposition.candidates import select_candidate
from biasvar.decomposition.results import Decomposition
from biasvar.models.spec import make_model_spec
from biasvar.report.aggregate_charts import make_aggregate_chart
from biasvar.report.explorer import serialize_model
from biasvar.report.page import write_report
from biasvar.study.runner import fit_block
from biasvar.study.spec import ExperimentSpec, StudySpec, TableSource
from tests.report.decoding import extract_text

# Both predict some row's salary exactly.
MEMORIZING_MODELS = {"nearest": KNeighborsRegressor(1), "tree": DecisionTreeRegressor()}


def make_salaries(feature_count, row_count=300):
    """No value is an integer, so a rounded mean cannot be mistaken for one."""
    rng = np.random.default_rng(feature_count)
    X = pd.DataFrame(rng.integers(2000, 6000, (row_count, feature_count)) + 0.37).add_prefix("x ")
    return X, (X["x 0"] + rng.integers(0, 4000, row_count)).round() * 10 + 3.71


def compare_models(X, y, models):
    return bv.compare(X, y, models=models, replicates=10, challenger=False, n_jobs=1)


def fit_nearest_neighbor(X, y, example_count=10, resampling="disjoint", **dataset_options):
    """Return a decomposition with example fits, without the further fits of `bv.compare`."""
    estimator = KNeighborsClassifier(1) if y.dtype.kind == "O" else KNeighborsRegressor(1)
    models = {"nearest": ExperimentSpec(make_model_spec(estimator), replicates=10)}
    source = TableSource(Dataset(X, y, **dataset_options), resampling=resampling)
    spec = StudySpec(source, models, 0, example_count=example_count)
    return Decomposition.from_measurement(fit_block(spec, "nearest"))


def find_values(text, values):
    numbers = np.array(re.findall(r"\d+\.?\d*(?:e[+-]?\d+)?", text), dtype=float)
    return np.intersect1d(numbers.round(2), np.round(values, 2))


@pytest.mark.parametrize("feature_count", [1, 2, 4])
def test_page_contains_no_value_of_the_table(tmp_path, feature_count):
    X, y = make_salaries(feature_count)
    study = compare_models(X, y, MEMORIZING_MODELS)
    text = extract_text(write_report(study, tmp_path / "page.html"))
    assert len(find_values(text, np.append(X, y))) == 0
    assert str(tmp_path) not in text
    assert '"kind":"bins"' in text
    assert '"fits"' not in text  # single fits are delta-encoded, which the search would miss
    assert [file.name for file in tmp_path.iterdir()] == ["page.html"]


def test_show_rows_embeds_values_that_the_search_finds(tmp_path):
    X, y = make_salaries(1)
    X = X / 1000
    study = compare_models(X.round(2), y, {"nearest": KNeighborsRegressor(1)})
    page = write_report(study, tmp_path / "a.html", "Pay", show_rows=True)
    assert len(find_values(extract_text(page), X.round(2))) > 50
    assert "<h1>Pay</h1>" in page.read_text("utf-8")


@pytest.mark.parametrize("resampling", ["disjoint", "bootstrap"])
@pytest.mark.parametrize("feature_count", [1, 4])
def test_outlier_row_determines_no_marker_or_axis_limit(feature_count, resampling):
    X, y = make_salaries(feature_count)
    X.iloc[::100, 0], y[::100] = 9e5, 9e6
    model = fit_nearest_neighbor(X, y, resampling=resampling)
    serialized = serialize_model(select_candidate(model), "salary", 1000, show_rows=False)
    layout, predictions = serialized["chart"], serialized["views"][0]["frames"][0]["predictions"]
    assert max(layout["x"]) < 9e5 / 2
    y_values = layout["observed"] + layout["range"] + predictions["average"]
    assert max(filter(None, y_values)) < 9e6 / 2


def test_bins_average_ten_rows_and_are_scaled_to_the_variance_term():
    candidate = select_candidate(fit_nearest_neighbor(*make_salaries(4)))
    (examples,) = candidate.model.examples
    fits = examples.predictions[:, :, 0, 0]
    rows = pd.DataFrame(
        {"fit": fits.mean(0), "var": fits.var(0, ddof=1), "y": examples.truth[:, 0]}
    )
    expected = rows.sort_values("fit").groupby(np.arange(60) // 10).mean()
    chart = make_aggregate_chart(candidate, "salary")
    predictions = chart.serialize_predictions(candidate, 0)
    np.testing.assert_allclose(chart.serialize_layout()["observed"], expected["y"], atol=500)
    np.testing.assert_allclose(predictions["average"], expected["fit"], atol=500)
    variances = expected["var"] * candidate["variance"] / expected["var"].mean()
    np.testing.assert_allclose(predictions["deviation"], variances**0.5, rtol=0.05)


def test_fits_that_all_predict_one_rows_target_are_hidden():
    X, y = make_salaries(4)
    model = fit_nearest_neighbor(X, y)
    (examples,) = model.examples
    constant_fits = replace(examples, predictions=np.full_like(examples.predictions, y[0]))
    candidate = select_candidate(replace(model, examples=[constant_fits]))
    chart = make_aggregate_chart(candidate, "salary")
    assert set(chart.serialize_predictions(candidate, 0)["average"]) == {None}


def test_bins_that_leave_the_frame_are_counted():
    model = fit_nearest_neighbor(*make_salaries(4))
    (examples,) = model.examples
    for offset, expected in [(0, ""), (1e6, "The fits leave the frame in 6 of 6 bins.")]:
        fits = examples.truth.mean() + offset + examples.predictions / 1000
        terms = replace(model.terms[0], means=model.terms[0].means | {"variance": np.ones(1)})
        shifted = replace(model, examples=[replace(examples, predictions=fits)], terms=[terms])
        candidate = select_candidate(shifted)
        predictions = make_aggregate_chart(candidate, "salary").serialize_predictions(candidate, 0)
        assert predictions["clippingNote"] == expected


def test_bin_spans_several_groups():
    X, y = make_salaries(4, row_count=1000)
    candidate = select_candidate(fit_nearest_neighbor(X, y, groups=np.arange(1000) // 20))
    assert min(map(len, make_aggregate_chart(candidate, "salary").bins)) >= 60


@pytest.mark.parametrize(("row_count", "example_count"), [(30, 10), (300, 2)])
def test_too_few_rows_or_fits_give_no_chart(row_count, example_count):
    model = fit_nearest_neighbor(*make_salaries(4, row_count), example_count)
    serialized = serialize_model(select_candidate(model), "salary", 1000, show_rows=False)
    assert serialized["chart"] is None
    assert "too few" in serialized["note"]


@pytest.mark.parametrize("feature_count", [1, 4])
def test_rare_class_is_not_named(feature_count):
    X, y = make_salaries(feature_count)
    labels = np.where(y > y.median(), "high", "low").astype(object)
    labels[::60] = "very rare"
    model = fit_nearest_neighbor(X, labels)
    serialized = serialize_model(select_candidate(model), "grade", 1000, show_rows=False)
    text = json.dumps(serialized)
    assert "low" in text
    assert "very rare" not in text
