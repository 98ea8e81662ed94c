"""Invariants of any report. BIASVAR_REPORT=results/report.html runs this on a built one."""

import io

import pandas as pd
import pytest

from tests.report.decoding import decode_data_url, parse_page
from tests.report.pages import get_chart_geometry, list_overflowing_text, wait_until_drawn


@pytest.fixture(scope="module")
def html(report_file):
    return parse_page(report_file)


def test_page_is_small_and_embeds_plotly_once(report_file, html):
    assert report_file.stat().st_size < 15_000_000
    assert len(html.select("script#plotly")) == 1


def test_page_contains_no_local_path(report_file):
    assert str(report_file.parents[1]) not in report_file.read_text("utf-8")


def test_every_link_has_a_target(html):
    ids = [tag["id"] for tag in html.select("[id]")]
    assert len(ids) == len(set(ids))
    links = [tag["href"] for tag in html.select("a:not([download], .tally [rel~=external])")]
    assert links
    assert [link for link in links if link[0] != "#" or link[1:] not in ids] == []


def test_every_figure_on_disk_is_shown_with_its_caption_and_data(report_file, html):
    figures = html.select("figure")
    assert len(figures) == len(list(report_file.parent.glob("figures/**/*.svg"))) > 0
    assert len({figure.select_one(".label").text for figure in figures}) == len(figures)
    for figure in figures:
        assert len(figure.img["alt"]) > 20
        assert figure.select_one(".setup").text
        assert figure.select_one("a[download]")


def test_every_download_is_a_nonempty_table(html):
    for link in html.select("a[download$='.csv'], a[download$='.zip']"):
        content = io.BytesIO(decode_data_url(link["href"]))
        assert len(pd.read_csv(content, dtype=str)) > 0, link["download"]


def test_every_claim_is_in_the_table_and_in_a_chapter(report_file, html):
    claims = pd.read_csv(report_file.parent / "claims.csv")
    rows = [
        [row.a.text, row.select_one(".verdict").text] for row in html.select(".claims tr:has(td)")
    ]
    assert rows == claims[["claim", "verdict"]].to_numpy().tolist()
    for link, evidence in zip(
        html.select(".claims td:first-child a"), claims["evidence"], strict=True
    ):
        assert evidence in html.find(id=link["href"][1:]).text


def test_page_works_without_javascript(open_page, report_file):
    page = open_page(report_file, scripts=False)
    assert page.locator("h1").is_visible()
    assert page.evaluate("[...document.images].every((img) => img.naturalWidth && img.height)")
    assert page.locator("math").first.bounding_box()["width"] > 0
    assert "$$" not in page.locator("main").inner_text()
    with page.expect_download() as download:
        page.locator("figure a[download]:visible").first.click()
    assert download.value.path().stat().st_size > 0


def test_plotly_loads_only_when_an_explorer_nears_the_viewport(open_page, report_file):
    page = open_page(report_file)
    assert page.evaluate("typeof Plotly") == "undefined"
    wait_until_drawn(page.locator(".explorer").last)
    assert page.locator(".explorer.active").count() < page.locator(".explorer").count()


def test_every_explorer_responds_to_the_keyboard_and_fits_a_phone(open_page, report_file):
    page, slider_count = open_page(report_file, width=360), 0
    for explorer in page.locator(".explorer").all():
        wait_until_drawn(explorer)
        menu, slider = explorer.locator("[name=model]"), explorer.locator("input")
        for model_index in range(menu.locator("option").count()):
            if model_index:
                menu.select_option(index=model_index)
            if slider.is_visible():
                charts = explorer.locator(".chart:visible").all()
                slider.press("Home")
                before = [get_chart_geometry(chart) for chart in charts]
                slider.press("End")
                assert all(
                    get_chart_geometry(chart) != old
                    for chart, old in zip(charts, before, strict=True)
                )
                slider_count += 1
    assert slider_count
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_no_formula_overflows_on_a_phone(open_page, report_file):
    page = open_page(report_file, width=375, scripts=False)
    assert list_overflowing_text(page.locator(".math.block")) == []


def test_figure_can_be_enlarged_on_a_phone(open_page, report_file):
    page = open_page(report_file, width=360)
    page.locator("figure img").first.click()
    assert page.locator("dialog img").bounding_box()["width"] > 400
    page.keyboard.press("Escape")
    assert not page.locator("dialog").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_page_prints_within_the_margins_and_without_controls(open_page, report_file):
    page = open_page(report_file, width=640)  # A4, less the margins
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") <= 640
    assert page.locator(".explorer:visible, a[download]:visible").count() == 0
    assert page.locator("figure:visible").count() == page.locator("figure").count()
    assert page.pdf(format="A4", page_ranges="1-3").startswith(b"%PDF")


def test_tally_counts_only_tested_claims(report_file, html):
    claims = pd.read_csv(report_file.parent / "claims.csv")
    tested = claims.query("kind == 'tested'")
    counts = [int(cell.text.replace("–", "0")) for cell in html.select(".tally td")]
    assert sum(counts) == len(tested) < len(claims)
    assert sum(counts[::5]) == (tested["verdict"] == "holds").sum()
    refuted = claims.query("kind != 'ours' and verdict in ('fails', 'erratum')")
    assert [link.text for link in html.select(".mistakes a")] == refuted["claim"].tolist()


@pytest.mark.parametrize("width", [360, 1280])
def test_contents_open_with_a_keyboard_shortcut(open_page, report_file, width):
    page = open_page(report_file, width=width)
    page.locator("#blog-post figure").last.scroll_into_view_if_needed()
    page.locator("nav .current [href='#blog-post']").wait_for(state="attached")
    page.keyboard.press("c")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert page.url.endswith("#blog-post.1")
    assert page.locator("nav").is_visible() == (width > 360)


def test_contents_open_on_a_phone_without_javascript(open_page, report_file):
    page = open_page(report_file, width=360, scripts=False)
    page.locator("#colophon").scroll_into_view_if_needed()
    page.get_by_role("button", name="Contents").click()
    page.locator("nav").get_by_text("Why a model is wrong").click()
    assert page.url.endswith("#lesson")


def test_theme_follows_the_system_until_it_is_switched(open_page, report_file):
    page = open_page(report_file, color_scheme="dark")
    chart = wait_until_drawn(page.locator(".explorer").first).locator(".terms .main-svg").first
    get_background = "(element) => getComputedStyle(element).backgroundColor"
    dark = page.locator("body").evaluate(get_background)
    assert chart.evaluate(get_background) == dark != "rgb(255, 255, 255)"
    page.get_by_role("button", name="Dark theme").click()
    assert (
        chart.evaluate(get_background)
        == page.locator("body").evaluate(get_background)
        == "rgb(255, 255, 255)"
    )
