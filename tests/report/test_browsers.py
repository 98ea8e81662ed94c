"""Links, history, downloads, formulas and printing, in each installed browser."""

import io
from base64 import b64decode
from unicodedata import normalize
from xml.etree import ElementTree

import pandas as pd
import pytest
from PIL import Image
from pypdf import PdfReader
from selenium.common import ElementNotInteractableException
from selenium.webdriver.common.print_page_options import PrintOptions
from selenium.webdriver.support.wait import WebDriverWait

from tests.report.drivers import LAUNCHERS

IS_IN_VIEWPORT = """const { top, bottom } = arguments[0].getBoundingClientRect();
    return bottom > 0 && top < innerHeight"""


class Session:
    def __init__(self, browser_name, driver, download_directory):
        self.browser_name = browser_name
        self.driver = driver
        self.download_directory = download_directory
        self.run_script = driver.execute_script

    def find_all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def wait_until(self, condition):
        # WebKit accepts no click until it has painted what was scrolled to or opened.
        wait = WebDriverWait(self.driver, 30, 0.1, [ElementNotInteractableException])
        return wait.until(lambda _: condition())

    def find_first(self, selector):
        return self.wait_until(lambda: self.find_all(selector))[0]

    def click(self, selector):
        element = self.find_first(selector)
        self.run_script("arguments[0].scrollIntoView({ block: 'center' })", element)
        self.wait_until(lambda: element.click() is None)
        return element

    def wait_until_visible(self, element):
        self.wait_until(lambda: self.run_script(IS_IN_VIEWPORT, element))

    def download(self, selector, suffix):
        """Click `selector` and return the downloaded bytes."""
        if self.browser_name == "webkit":
            return self._intercept_download(selector)
        old_files = set(self.download_directory.iterdir())

        def list_new_files():
            files = set(self.download_directory.glob(f"*{suffix}")) - old_files
            return [file for file in files if file.stat().st_size]

        self.click(selector)
        (file,) = self.wait_until(list_new_files)
        return file.read_bytes()

    def _intercept_download(self, selector):
        """WebKit would open a file dialog, so this decodes the link's URL instead."""
        self.run_script("""window.downloadUrl = null;
            const recordUrl = (link) => link.download && (window.downloadUrl = link.href);
            HTMLAnchorElement.prototype.click = function () { recordUrl(this); };
            onclick = (event) => recordUrl(event.target) && event.preventDefault();""")
        self.click(selector)
        url = self.wait_until(lambda: self.run_script("return downloadUrl"))
        return b64decode(url.partition(",")[2])


@pytest.fixture(scope="module", params=LAUNCHERS)
def session(request, report_file, tmp_path_factory):
    download_directory = tmp_path_factory.mktemp("downloads")
    with LAUNCHERS[request.param](download_directory) as driver:
        driver.set_window_size(1280, 900)
        driver.get(report_file.as_uri())
        session = Session(request.param, driver, download_directory)
        session.find_first(".stage.ready")
        yield session


def test_claim_links_to_its_figure_and_row_and_history_returns(session):
    clicked_links = [session.click(".claims td:first-child a")]
    row = session.run_script("return arguments[0].closest('tr')", clicked_links[0])
    session.wait_until_visible(session.find_first(".verdicts li:target"))
    clicked_links.append(session.click("li:target [href*='.figure.']"))
    session.wait_until_visible(session.find_first("figure:target"))
    for link in reversed(clicked_links):
        session.driver.back()
        session.wait_until_visible(link)
    session.driver.forward()
    session.click("li:target .to-row")
    assert session.find_first("tr:target") == row
    session.wait_until_visible(row)


def test_claims_filter_by_verdict(session):
    def list_visible_verdicts():
        return session.run_script("""return [...document
            .querySelectorAll("[data-verdict]:not(:target)")]
            .filter((row) => row.offsetHeight).map((row) => row.dataset.verdict)""")

    all_verdicts = list_visible_verdicts()
    session.click(".filter [value=conditional]")
    assert (
        list_visible_verdicts()
        == [verdict for verdict in all_verdicts if verdict == "conditional"]
        != all_verdicts
    )
    session.click(".filter [value=all]")
    assert list_visible_verdicts() == all_verdicts


def test_figure_downloads_as_png_svg_and_csv(session):
    image = Image.open(io.BytesIO(session.download("figure [download$='.png']", ".png")))
    darkest, lightest = image.convert("L").getextrema()
    assert image.width > 1000
    assert darkest < 60 < 250 < lightest
    svg = ElementTree.fromstring(session.download("figure [download$='.svg']", ".svg"))
    assert svg.tag.endswith("svg")
    assert len(pd.read_csv(io.BytesIO(session.download("figure [download$='.csv']", ".csv")))) > 1


def test_explorer_chart_downloads_as_png(session):
    image = Image.open(io.BytesIO(session.download(".explorer .terms button", "-terms.png")))
    assert len(image.convert("RGB").getcolors(10**6)) > 50


def test_figure_enlarges_and_closes(session):
    inline_width = session.find_first(".enlarge img").rect["width"]
    session.click(".enlarge")
    assert (
        session.run_script("return arguments[0].width", session.find_first("dialog[open] img"))
        > 1.3 * inline_width
    )
    session.click("dialog button")
    assert not session.find_all("dialog[open]")


def test_formulas_are_typeset(session):
    base, exponent = (part.rect for part in session.find_all("#lesson .math.block msup > *")[-2:])
    assert exponent["x"] > base["x"]
    assert exponent["y"] + exponent["height"] < base["y"] + base["height"] - 2
    assert "\\" not in session.find_first("#lesson").text


def test_lesson_draws_a_new_sample(session):
    initial_count = len(session.find_all(".stage .earlier path"))
    session.click(".stage [name=another]")
    fits = session.find_all(".stage .earlier path")
    assert len(fits) == initial_count + 1
    assert session.run_script("return arguments[0].getBBox().width", fits[-1]) > 300


@pytest.mark.parametrize("orientation", ["portrait", "landscape"])
def test_chapter_prints_alone(session, orientation):
    if session.browser_name == "webkit":
        pytest.skip("its driver cannot print")
    session.run_script("window.print = () => {}")
    session.click("#blog-post .print")
    options = PrintOptions()
    options.orientation = orientation
    pages = PdfReader(io.BytesIO(b64decode(session.driver.print_page(options)))).pages
    session.run_script("dispatchEvent(new Event('afterprint'))")
    texts = ["".join(normalize("NFKC", page.extract_text()).split()) for page in pages]
    assert (pages[0].mediabox.width > pages[0].mediabox.height) == (orientation == "landscape")
    assert "".join(session.find_first("#blog-post h2").text.split("\n")[1].split())[:8] in texts[0]
    for label in session.find_all("#blog-post figcaption .label"):
        assert label.text.replace(" ", "") in "".join(texts)
    assert not any("Whyamodeliswrong" in text or "Provenance" in text for text in texts)
    assert not session.find_all(".printed")
