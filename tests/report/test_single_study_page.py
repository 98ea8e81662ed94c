"""The page of one study, and its forecast figure."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import biasvar as bv
from biasvar.plots.study import make_study_figures
from biasvar.plots.style import use_style
from biasvar.report.page import write_report
from tests.report.decoding import parse_page
from tests.report.pages import list_overflowing_text

SEGMENT_LABELS = ["<i>north</i>", "south"] * 20


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(240, 3)), columns=["size", "age", "view"])
    price = 9e4 * X["size"] + 7e4 * X["age"] ** 2 + 3e4 * rng.normal(size=240)
    return X, price.rename("price")


@pytest.fixture(scope="module")
def study(table):
    X, y = table
    models = {"a ridge with quite a long name": (Ridge(), {"alpha": [0.1, 10, 1000]})}
    test = X[200:], y[200:]
    return bv.compare(
        X[:200],
        y[:200],
        models=models,
        test=test,
        goal=0.9,
        by=SEGMENT_LABELS,
        scoring="r2",
        n_jobs=1,
    )


@pytest.fixture(scope="module")
def page_file(study, tmp_path_factory):
    return write_report(study, tmp_path_factory.mktemp("alone") / "page.html")


def test_forecast_figure_has_the_answers_numbers(study):
    with use_style():
        name, _, captioned = next(make_study_figures(study))
    plotted, answer = captioned.figure.data.set_index(["series", "rows"]), study.answer
    assert name == "forecast"
    columns = ["r2", "r2_low", "r2_high"]
    for entry in [answer.best, *answer.best.more_data]:
        expected = entry.value, entry.value_low, entry.value_high
        np.testing.assert_allclose(
            plotted.loc[("forecast", entry.rows), columns], expected, rtol=1e-5
        )
    rival = answer.model if answer.best.name == "challenger" else "challenger"
    differences = study.comparisons.set_index("model").loc[rival]
    actual = plotted.loc[(rival, answer.best.rows), columns]
    np.testing.assert_allclose(actual, answer.best.value + differences, rtol=1e-5)


def test_forecast_figure_has_no_forecast_for_a_random_target(table):
    noise = np.random.default_rng(1).normal(size=240)
    study = bv.compare(table[0], noise, models={"ridge": Ridge()}, challenger=False, n_jobs=1)
    with use_style():
        _, _, captioned = next(make_study_figures(study))
    assert set(captioned.figure.data["series"]) == {"measured"}
    assert [text.get_text() for text in captioned.figure.axes[0].texts] == ["constant baseline"]


def test_forecast_plots_its_rmse_inside_the_axes(table):
    forecast = bv.forecast(Ridge(), *table, n_jobs=1)
    (ax,) = forecast.plot().axes
    (line,) = (line for line in ax.lines if line.get_label() == "forecast")
    last = forecast.table.iloc[-1]
    np.testing.assert_allclose(line.get_xydata()[-1], [last["rows"], last["error"] ** 0.5])
    assert (
        ax.get_ylim()[0] < last["error_low"] ** 0.5 < last["error_high"] ** 0.5 < ax.get_ylim()[1]
    )


def test_page_has_no_book_content_and_is_deterministic(study, page_file, tmp_path):
    html = parse_page(page_file)
    assert html.h1.text == "Predicting price"
    assert not html.select("#lesson, #claims")
    assert "on the test set" in html.select_one(".answer").text
    assert html.select(".models thead th")[1].text == "R² vs. best"
    assert html.select_one(".model-code").text == "model = study.best"
    assert write_report(study, tmp_path / "again.html").read_bytes() == page_file.read_bytes()


def test_segments_are_listed_with_their_terms(study, page_file):
    rows = parse_page(page_file).select(".segments tbody tr")
    assert len(rows) == len(study.answer.segments) >= 2
    for row, segment in zip(rows, study.answer.segments, strict=True):
        assert segment["segment"] in row.th.text
        cells = [cell.text.split()[0] for cell in row("td")]
        assert cells[:2] == [str(segment["rows"]), str(segment["tested_rows"])]
        assert float(cells[2].replace(",", "").strip("$")) == pytest.approx(
            segment["error"] ** 0.5, rel=0.01
        )
        assert float(cells[3].strip("%")) == pytest.approx(
            100 * segment["variance"] / segment["error"], abs=0.5
        )


@pytest.mark.parametrize(("width", "last_selector"), [(375, ".answer"), (1280, "figure img")])
def test_answer_is_on_the_first_screen(open_page, page_file, width, last_selector):
    page = open_page(page_file, width=width)
    box = page.locator(last_selector).first.bounding_box()
    assert box["y"] + box["height"] < (660 if width == 375 else 800)


def test_no_table_overflows_at_laptop_width(open_page, page_file, report_file):
    for file in (page_file, report_file):
        assert list_overflowing_text(open_page(file).locator(".wide")) == []
