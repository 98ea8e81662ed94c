"""The opening lesson's numbers against plain least squares, and its controls."""

import json

import numpy as np
import pytest
from bs4 import BeautifulSoup

from tests.report.decoding import decompress

X = np.linspace(0, 1, 81)


@pytest.fixture(scope="module")
def data(report_file):
    html = BeautifulSoup(report_file.read_text("utf-8"), "html.parser")
    return json.loads(decompress(html.select_one(".stage script").text))


def decode_curves(deltas, data):
    return np.cumsum(deltas, axis=-1) * data["scale"][1]


def test_each_curve_is_the_fit_to_its_sample(data):
    fits = decode_curves(data["sweeps"]["polynomial 30 0.4"]["candidates"][3]["fits"], data)
    expected = [np.polyval(np.polyfit(x, y, 3), X) for x, y in data["samples"]["30 0.4"]]
    np.testing.assert_allclose(fits, expected, atol=0.02)
    constants = decode_curves(data["sweeps"]["neighbours 15 0.8"]["candidates"][0]["fits"], data)[
        :, 0
    ]
    np.testing.assert_allclose(constants, np.mean(data["samples"]["15 0.8"], 2)[:, 1], atol=0.01)


def test_terms_of_a_line_match_their_closed_forms(data):
    terms = data["sweeps"]["polynomial 120 0.8"]["candidates"][1]["terms"]
    truth = np.sin(8 * X)
    bias2 = np.mean((truth - np.polyval(np.polyfit(X, truth, 1), X)) ** 2)
    assert terms["bias2"] == pytest.approx(bias2, rel=0.02)
    assert terms["variance"] == pytest.approx(2 * 0.8**2 / 120, rel=0.25)
    assert terms["noise"] == 0.64


def test_each_sweep_runs_from_high_bias_to_high_variance(data):
    for name, sweep in data["sweeps"].items():
        rigid, flexible = sweep["candidates"][0]["terms"], sweep["candidates"][-1]["terms"]
        assert rigid["bias2"] > flexible["bias2"], name
        # At the lowest noise level, a stump has more variance than a fully grown tree.
        assert rigid["variance"] < flexible["variance"] or name.endswith(" 0.1"), name


def test_controls_and_preset_buttons_display_the_serialized_terms(open_page, report_file, data):
    page = open_page(report_file, width=360, reduced_motion="reduce")
    stage = page.locator(".stage.ready")

    def is_displayed(sweep, param_index):
        variance = data["sweeps"][sweep]["candidates"][param_index]["terms"]["variance"]
        return stage.locator("[data-term=variance]").inner_text() == f"{variance:.3f}"

    page.get_by_role("button", name="Pile up flexible curves").click()
    stage.locator(".earlier path").nth(19).wait_for(state="attached")
    assert is_displayed("polynomial 15 0.4", 12)
    assert 0 <= stage.bounding_box()["y"] < 800 - stage.bounding_box()["height"]
    stage.locator("[name=noise]").press("End")
    stage.locator("[name=rows]").press("ArrowRight")
    stage.locator("[name=flexibility]").press("ArrowLeft")
    assert is_displayed("polynomial 30 0.8", 11)
    stage.locator("select").select_option("tree")
    stage.locator(".lesson-errors").click(position={"x": 3, "y": 40})
    assert is_displayed("tree 30 0.8", 0)
    stage.get_by_role("button", name="Clear").click()
    assert stage.locator(".earlier path").count() == 1
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
