"""The explorers of the small report, in the browser."""

import numpy as np
import pytest
from playwright.sync_api import expect

import biasvar as bv
from biasvar.summary.formatting import format_with_margin
from tests.report.fixtures import CLASSES, FEATURE, LONG_MODEL_NAME, TARGET, TITLE
from tests.report.pages import get_chart_geometry, open_explorer


@pytest.fixture
def small_report(project):
    return project / "results/report.html"


def test_names_are_escaped_in_the_page_and_its_charts(open_page, small_report):
    page = open_page(small_report)
    assert TITLE in page.locator("#study-homes > h2").text_content()
    homes, kinds = open_explorer(page, "homes"), open_explorer(page, "kinds")
    assert homes.locator(".fits .ytitle").text_content() == TARGET
    assert kinds.locator(".fits .xtitle").text_content() == FEATURE
    assert set(CLASSES) <= set(kinds.locator(".chart-legend li").all_text_contents())
    kinds.locator(".fits .chart").hover()
    assert kinds.locator(".fits .hovertext").text_content() in CLASSES


def test_chart_shows_the_stored_fits_and_the_average_of_all_replicates(
    project, open_page, small_report
):
    explorer = open_explorer(open_page(small_report), "wild")
    explorer.locator("input").fill("1")
    lines = explorer.locator(".fits .chart").evaluate("(chart) => chart.data.map(({ y }) => y)")
    model = bv.load(project / "results/studies/wild").models["curve"]
    (examples,) = model.examples
    pointwise = model.pointwise.query("degree == 1")
    average = np.polyval(
        np.polyfit(pointwise["x"], pointwise["mean_prediction"], 1), examples.X[:, 0]
    )
    fits = examples.predictions[:, :, 1, 0]
    expected = [*fits, examples.truth[:, 0], average]
    np.testing.assert_allclose(lines[1:], expected, atol=np.ptp(examples.truth) / 500)


def test_hover_shows_intervals_and_click_moves_the_slider(project, open_page, small_report):
    explorer = open_explorer(open_page(small_report), "wild")
    explorer.locator("input").press("End")
    mouse, box = explorer.page.mouse, explorer.locator(".terms .chart .point").first.bounding_box()
    mouse.move(box["x"] + 2, box["y"] + 2)
    row = bv.load(project / "results/studies/wild").models["curve"].table.iloc[0]
    interval = format_with_margin(row["variance"], 1.96 * row["variance_se"])
    assert f"variance: {interval}" in explorer.locator(".terms .hoverlayer .legend").text_content()
    assert explorer.locator(".terms .xtick").all_text_contents() == ["0", "1", "8"]
    mouse.click(box["x"] + 2, box["y"] + 2)
    explorer.get_by_text("polynomial degree = 0", exact=True).first.wait_for()
    assert explorer.locator("input").input_value() == "0"


def test_bar_of_all_rows_matches_the_numbers_at_each_position(open_page, small_report):
    explorer = open_explorer(open_page(small_report), "kinds")
    for key in ("Home", "End"):
        explorer.locator("input").press(key)
        variance, remainder = explorer.locator(".classes .chart").evaluate(
            "(chart) => chart.data.map(({ x }) => x[0])"
        )
        legend_text = explorer.locator(".terms .chart-legend").text_content()
        assert f"variance{variance / (variance + remainder):.0%} of the error" in legend_text
        assert explorer.locator(".classes .annotation-text").first.text_content() in legend_text


def test_unstable_mean_is_shown_as_a_median(open_page, small_report):
    explorer = open_explorer(open_page(small_report), "wild")
    explorer.locator("input").press("Home")
    assert not explorer.locator(".warning").is_visible()
    explorer.locator("input").press("End")
    assert explorer.locator(".warning").is_visible()
    legend_text = explorer.locator(".terms .chart-legend").inner_text()
    assert "median error" in legend_text
    assert "expected error" not in legend_text


def test_menus_select_the_model_the_size_and_the_fixed_params(open_page, small_report):
    explorer = open_explorer(open_page(small_report), "homes")
    geometries = {get_chart_geometry(explorer.locator(".fits"))}
    explorer.locator("[name=model]").select_option("knn")
    explorer.locator("input").press("Home")
    for fixed_params in ("weights = uniform", "weights = distance"):
        for n_train in ("15", "40"):
            explorer.locator("[name=fixed-params]").select_option(fixed_params)
            explorer.locator("[name=n-train]").select_option(n_train)
            geometries.add(get_chart_geometry(explorer.locator(".fits")))
            assert f"for {n_train} training rows" in explorer.locator(".note").inner_text()
    assert len(geometries) == 5


def test_changing_the_model_keeps_the_training_size(open_page, small_report):
    explorer = open_explorer(open_page(small_report), "homes")
    explorer.locator("[name=model]").select_option("knn")
    explorer.locator("[name=n-train]").select_option("15")
    for model in (LONG_MODEL_NAME, "knn"):
        explorer.locator("[name=model]").select_option(model)
        assert "for 15 training rows" in explorer.locator(".note").inner_text()


def test_tooltip_closes_when_its_values_change(open_page, small_report):
    explorer = open_explorer(open_page(small_report), "wild")
    explorer.locator("input").fill("1")
    explorer.locator(".fits .chart").hover(position={"x": 80, "y": 100})
    average = explorer.locator(".fits .hovertext", has_text="average").text_content()
    explorer.locator("input").press("Home")
    expect(explorer.locator(".fits .hoverlayer")).not_to_contain_text(average)


def test_tab_reaches_an_explorer_that_is_not_yet_drawn(open_page, small_report):
    page = open_page(small_report)
    explorer = page.locator("#blog-post details[open] .explorer.ready:not(.active)")
    explorer.evaluate("(root) => root.previousElementSibling.focus({ preventScroll: true })")
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.matches('.explorer :is(select, input)')")
