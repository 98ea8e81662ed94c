import pytest
from bs4 import BeautifulSoup

from biasvar.book.chapter import SourceChapter, render_chapter_body
from biasvar.book.notebooks import Example, Exercise, Notebook
from biasvar.files import write_json

CLAIM = {"claim": "It costs $1 or $2", "verdict": "holds", "evidence": "*", "place": "slide 7"}
CLAIMS = [
    CLAIM | {"id": "text/one", "figure": "second", "kind": "tested"},
    CLAIM | {"id": "text/two", "figure": "first", "kind": "by construction"},
]
NOTEBOOK = Notebook(
    {"fit": Example("Fit $x$.", "print(1 < 2, '<b>')")},
    {"why": Exercise("Why $y$?", "print('It is 3.')", "It is 3.")},
)


@pytest.fixture
def render_chapter(tmp_path):
    takeaway = "From $5 to $6,\n\n<b>*starred*</b> {{ 1 + 1 }}"
    caption = {"kind": "exact", "title": "A", "see": takeaway, "setup": "B", "inches": [8, 4]}
    write_json(tmp_path / "captions.json", {"first": caption, "second": caption})
    for name in ("first", "second"):
        for extension in ("svg", "csv"):
            (tmp_path / f"{name}.{extension}").write_text(name)

    def render(text):
        chapter = SourceChapter("text", 3, "Title", tmp_path, claims=CLAIMS)
        body = render_chapter_body(chapter, text, None, NOTEBOOK)
        return chapter, BeautifulSoup(body, "html.parser")

    return render


def test_unreferenced_figures_and_claims_are_appended(render_chapter):
    chapter, html = render_chapter('## *Own* words\n{{ figure("second") }}\n{{ claims("two") }}')
    assert [tag["id"] for tag in html.select("figure, li")] == [
        "text.figure.second",
        "text.claim.two",
        "text.figure.first",
        "text.claim.one",
    ]
    assert [label.text for label in html.select(".label")] == ["Figure 3.1", "Figure 3.2"]
    assert list(chapter.sections.values()) == ["Own words", "Further results"]


def test_repeated_figure_or_claim_has_one_anchor(render_chapter):
    _, html = render_chapter('{{ figure("first") }}{{ claims("one") }}' * 2)
    assert len(html.select('[id="text.figure.first"], [id="text.claim.one"]')) == 2
    assert "Figure 3.1" in html.select_one('a[href="#text.figure.first"]').text


def test_chapter_starts_with_the_overridden_keys(project):
    html = BeautifulSoup((project / "results/report.html").read_text("utf-8"), "html.parser")
    assert [key.text for key in html.select("#blog-post > .warning code")] == ["trend.examples"]


def test_prose_is_typeset_and_captions_are_escaped(render_chapter):
    _, html = render_chapter('Let $x^2$ be.\n\n$$\\frac{a}{b}$$\n\n{{ figure("first") }}')
    assert [formula["display"] for formula in html("math")] == ["inline", "block"]
    assert "From $5 to $6,\n\n<b>*starred*</b> {{ 1 + 1 }}" in html.figcaption.text


def test_claim_and_figure_link_to_each_other_in_either_order(render_chapter):
    _, html = render_chapter(
        '{{ claims("one", "two") }}{{ figure("first") }}{{ figure("second") }}'
    )
    one, two = html.select("li")
    assert one.select_one('[href="#text.figure.second"]').text == "Figure 3.2"
    assert "slide 7" in one.text
    assert html.select_one('[id="text.figure.second"] [href="#text.claim.one"]')
    assert ["true by construction" in item.text for item in (one, two)] == [False, True]


def test_code_is_escaped_and_answers_are_collapsed(render_chapter):
    _, html = render_chapter('{{ code("fit") }}{{ exercise("why") }}')
    assert html.pre.text == "print(1 < 2, '<b>')"
    exercise = html.select_one(".exercise")
    assert exercise.h4.text == "Exercise 3.1"
    assert "It is 3." in exercise.select_one("details:not([open])").extract().text
    assert "It is 3." not in exercise.text
