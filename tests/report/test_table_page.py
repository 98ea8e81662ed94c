"""The page, the notebook view and the terminal text of a study on a table."""

import io
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeRegressor

import biasvar as bv
from biasvar.cli.formatting import describe_model_access, describe_results
from biasvar.plots.style import use_style
from biasvar.plots.table_study import make_selection_figure
from biasvar.summary.formatting import format_params
from biasvar.summary.selection_rule import build_selection_row
from tests.report.decoding import decode_data_url, parse_page

FORMAT_2_DIRECTORY = Path(__file__).parents[1] / "storage/format_2"
OPTIONS = {"replicates": 8, "challenger": False, "n_jobs": 1}
REGRESSORS = {
    "ridge": (Ridge(), {"alpha": [1, 30, 1000]}),
    "tree": (DecisionTreeRegressor(), {"max_depth": [1, 3, 8]}),
}


def make_features(row_count):
    rng = np.random.default_rng(0)
    return pd.DataFrame(rng.normal(size=(row_count, 2)), columns=["size", "age"]), rng


def read_downloads(html):
    return {
        link["download"]: pd.read_csv(io.BytesIO(decode_data_url(link["href"])))
        for link in html.select("a[download$='.csv']")
    }


def list_cells(table):
    return [[" ".join(cell.text.split()) for cell in row("td")] for row in table.tbody("tr")]


@pytest.fixture(scope="module")
def study():
    X, rng = make_features(150)
    prices = 4e5 + 6e4 * X["size"] + 3e4 * rng.normal(size=150)
    return bv.compare(X, prices.rename("price"), models=REGRESSORS, **OPTIONS)


@pytest.fixture(scope="module")
def html(study, tmp_path_factory):
    return parse_page(study.report(tmp_path_factory.mktemp("prices") / "page.html"))


def test_no_text_or_download_has_a_squared_unit(study, html):
    """The prices are near 4e5, and the mean squared errors near 1e9."""
    diagnoses = " ".join(map(str, study.diagnoses.values()))
    for text in (html.main.get_text(" "), repr(study), describe_results(study), diagnoses):
        assert "× 10" not in text and "95% interval" not in text
    downloads = read_downloads(html)
    assert len(downloads) >= 5
    for name, table in downloads.items():
        assert table.select_dtypes("number").abs().max().max() < 1e6, name


def test_download_has_the_rmse_and_shares_of_the_stored_terms(study, html):
    download, stored = read_downloads(html)["study-decomposition.csv"], study.table
    keys = ["model", "alpha", "max_depth", "n_train"]
    merged = download.merge(stored.astype({"alpha": float, "max_depth": float}), on=keys)
    assert len(merged) == len(stored)
    np.testing.assert_allclose(merged["rmse"] ** 2, merged["error"], rtol=1e-5)
    shares = merged["variance"] / merged["error"]
    np.testing.assert_allclose(merged["variance_share"], shares, rtol=1e-5)
    assert (merged["rmse_low"] > 0).all()
    assert download.filter(like="_share").stack().between(0, 1).all()


def test_table_of_models_is_alike_in_all_three_views(study, html):
    page_cells = list_cells(html.select_one(".models"))
    notebook = BeautifulSoup(study._repr_html_(), "html.parser").table
    assert [cells[2:] for cells in list_cells(notebook)] == page_cells
    assert [cells[0] for cells in list_cells(notebook)] == ["ridge", "tree"]
    assert page_cells[0][0] == "best"
    assert re.fullmatch(r"\+[\d,]+ \([+−][\d,]+ to \+[\d,]+\)", page_cells[1][0])
    for text in (repr(study), describe_results(study)):
        for cells in page_cells:
            assert all(part in text for cell in cells for part in re.split(r" (?=\()", cell))


def test_only_the_answer_states_an_error_of_the_best_model(html):
    for selector in (".models tr.best", ".selection"):
        assert not re.search(r"\d,\d{3}", html.select_one(selector).text)


def test_selection_axis_has_the_unit_of_the_target(study):
    metric = replace(study.findings.metric, target_units={"currency": "$"})
    with use_style():
        ax = make_selection_figure(study.models, metric).figure.axes[0]
    labels = [label.get_text() for label in ax.get_yticklabels()]
    assert ax.get_ylabel() == "RMSE"
    assert len(labels) > 1 and labels == [f"${tick:,.0f}" for tick in ax.get_yticks()]


def test_terminal_code_loads_the_best_model(study, tmp_path):
    directory = tmp_path / 'a "quoted" \\ 名'
    study.save(directory)
    namespace = {}
    exec(describe_model_access(str(directory)).partition("\n\n")[2], namespace)
    assert repr(namespace["model"]) == repr(study.best)


def test_dated_table_is_never_called_cross_validated(tmp_path):
    X, rng = make_features(200)
    y = X["size"] * np.linspace(-1, 4, 200) + 0.1 * rng.normal(size=200)
    X["date"] = pd.date_range("2020-01-01", periods=200)
    study = bv.compare(X, y, models=REGRESSORS, time="date", **OPTIONS)
    html = parse_page(study.report(tmp_path / "page.html"))
    texts = [html.main.get_text(" "), repr(study), describe_results(study)]
    texts += [table.to_csv() for table in read_downloads(html).values()]
    texts += [
        str(bv.decompose(Ridge(), X[["size"]], y, time=X["date"], replicates=8, n_jobs=1).diagnosis)
    ]
    assert not re.findall(r"k-?fold|cross-validat|\bCV\b", " ".join(texts), re.IGNORECASE)
    assert "forward validation on later windows" in texts[0]
    assert "drift" in html.select_one(".models thead").text


def test_star_marks_the_hyperparameters_in_use_under_a_weak_signal():
    """One standard error spans most of the lead here, so the plain rule picks another value."""
    exception_count = 0
    for seed in range(6):
        X, y = bv.generator("linear_gaussian", features=2, signal=0.4).sample(80, seed)
        models = {"ridge": (Ridge(), {"alpha": [1, 100, 1e5]})}
        study = bv.compare(X, y, models=models, **OPTIONS)
        with use_style():
            plotted = make_selection_figure(study.models, study.findings.metric).figure.data
        row = build_selection_row("ridge", study.models["ridge"])
        assert plotted.query("picked")["alpha"].item() == row.picked["alpha"] == study.best.alpha
        is_exception = study.selection.query("chosen")["alpha"].item() != study.best.alpha
        assert ("weak" in row.note) >= is_exception
        exception_count += is_exception
    assert exception_count


def test_classes_are_plotted_in_the_scorer_and_selected_by_the_brier_score(tmp_path):
    X, y = bv.generator("logistic_classes", signal=2).sample(150)
    models = {"knn": (KNeighborsClassifier(), {"n_neighbors": [1, 5, 25]})}
    study = bv.compare(X, y, models=models, scoring="roc_auc", **OPTIONS)
    html = parse_page(study.report(tmp_path / "page.html"))
    assert "selected by the Brier score" in html.main.text
    assert format_params(study.answer.setting) == html.select_one(".selection strong").text
    link = html.select_one("[id$='.figure.selection'] a[download$='.csv']")
    plotted = pd.read_csv(io.BytesIO(decode_data_url(link["href"])))
    np.testing.assert_allclose(plotted["roc_auc"], study.selection["roc_auc"], rtol=1e-5)


def test_study_of_format_2_renders_with_a_row_for_the_challenger(tmp_path):
    study = bv.load(FORMAT_2_DIRECTORY / "challenger")
    html = parse_page(study.report(tmp_path / "page.html"))
    names = [row.th.contents[0] for row in html.select(".models tbody tr")]
    assert sorted(names) == sorted([*study.models, "challenger"])
    assert html.select_one(".models .best th").contents[0] == study.answer.best.name
