"""A source's chapter, rendered from its Markdown template to HTML."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from markupsafe import Markup

from biasvar.book.config_overrides import list_overridden_keys
from biasvar.book.discovery import Citation, import_source, read_source_file
from biasvar.book.notebooks import Notebook, read_notebook
from biasvar.book.rendering import MARKDOWN, MARKDOWN_TEMPLATES, render_book_macro
from biasvar.book.results import SourceResults
from biasvar.report.chapter import Chapter
from biasvar.report.embedding import Download, embed_file
from biasvar.report.explorer import build_explorer
from biasvar.study.privacy.redaction import redact_study
from biasvar.study.results import StudyResults

type ClaimRow = dict[str, str]  # a row of claims.csv


@dataclass(frozen=True)
class Reproduction:
    """The build's outputs for one source. The keys of `studies` lack the source prefix."""

    results: SourceResults
    studies: Mapping[str, StudyResults]
    figure_directory: Path
    notebook: Path


@dataclass(eq=False, kw_only=True)
class SourceChapter(Chapter):
    """A chapter whose figures state their kind, and link to the claims that they illustrate."""

    claims: Sequence[ClaimRow] = ()
    citations: Sequence[Citation] = ()
    notebook: Download | None = None

    def render_figure_label(self, name: str) -> Markup:
        return render_book_macro("figure_kind", self.captions[name]["kind"])

    def render_figure_links(self, name: str) -> Markup:
        claims = [claim for claim in self.claims if claim["figure"] == name]
        return render_book_macro("claim_links", claims)


def build_source_chapter(
    number: int, reproduction: Reproduction, claims: Sequence[ClaimRow], prediction_budget: int
) -> SourceChapter:
    """Build and render a chapter. `claims` may include other sources' rows.

    `prediction_budget` is the approximate number of predictions that each explorer may embed.
    """
    results = reproduction.results
    source = results.source
    package = import_source(source)
    chapter = SourceChapter(
        source,
        number,
        package.TITLE,
        reproduction.figure_directory,
        package.CREDIT,
        claims=[claim for claim in claims if claim["source"] == source],
        citations=package.CITATIONS,
        notebook=embed_file(reproduction.notebook, source),
    )
    template = read_source_file(source, "chapter.md")
    body = render_chapter_body(chapter, template, results, read_notebook(reproduction.notebook))
    if overridden_keys := list_overridden_keys(source, results.study_configs):
        body = render_book_macro("override_warning", overridden_keys) + body

    explorers = {}
    for name in dict.fromkeys([*package.EXPLORERS, *reproduction.studies]):
        explorers[name] = build_explorer(
            redact_study(reproduction.studies[name]),
            prediction_budget,
            show_rows=True,  # the sources' data are public or simulated
            initial_state=package.EXPLORERS.get(name),
        )
    anchor = chapter.add_section("Explore the studies")
    chapter.body = body + render_book_macro("explorer_section", anchor, explorers)
    return chapter


def render_chapter_body(
    chapter: SourceChapter, template: str, results: SourceResults, notebook: Notebook
) -> Markup:
    """Render the Jinja and Markdown `template`, adding its sections and figures to `chapter`.

    Figures and claims that the template does not reference are appended in a last section.
    """
    blocks = _HtmlBlocks(chapter, notebook)
    markdown = MARKDOWN_TEMPLATES.from_string(template).render(
        results=results,
        figure=blocks.add_figure,
        claims=blocks.add_claims,
        code=blocks.add_example,
        exercise=blocks.add_exercise,
    )
    if chapter.unplaced_figures or blocks.unplaced_claims:
        markdown += "\n\n## Further results"
        markdown += "".join(map(blocks.add_figure, chapter.unplaced_figures))
        if blocks.unplaced_claims:
            markdown += blocks.add_claims(*blocks.unplaced_claims)
    return blocks.replace_placeholders(_render_sections(markdown, chapter))


class _HtmlBlocks:
    """The HTML blocks of a chapter. Each `add_*` method returns a placeholder comment.

    Placeholders keep Markdown from rewriting the HTML, and defer rendering until every figure has
    its number, so that a claim can link to a later figure.
    """

    def __init__(self, chapter: SourceChapter, notebook: Notebook) -> None:
        self._chapter = chapter
        self._notebook = notebook
        self._claims = {claim["id"].partition("/")[2]: claim for claim in chapter.claims}
        self._renderers: list[Callable[[], Markup]] = []
        self.unplaced_claims = dict(self._claims)

    def add_figure(self, name: str) -> str:
        return self._defer(Markup, self._chapter.render_figure(name))

    def add_claims(self, *names: str) -> str:
        claims = [self._claims[name] for name in names]
        unplaced = self.unplaced_claims
        anchored_claims = [unplaced.pop(name) for name in names if name in unplaced]
        return self._defer(render_book_macro, "claim_list", self._chapter, claims, anchored_claims)

    def add_example(self, name: str) -> str:
        return self._defer(render_book_macro, "example_block", self._notebook.examples[name])

    def add_exercise(self, name: str) -> str:
        exercises = self._notebook.exercises
        number = f"{self._chapter.number}.{list(exercises).index(name) + 1}"
        anchor = f"{self._chapter.id}.exercise.{name}"
        return self._defer(render_book_macro, "exercise_block", anchor, number, exercises[name])

    def replace_placeholders(self, html: str) -> Markup:
        def render_block(match: re.Match[str]) -> str:
            return self._renderers[int(match[1])]()

        return Markup(re.sub(r"<!--block (\d+)-->", render_block, html))

    def _defer(self, render: Callable[..., Markup], *arguments: Any) -> str:
        self._renderers.append(partial(render, *arguments))
        return f"\n\n<!--block {len(self._renderers) - 1}-->\n\n"


def _render_sections(markdown: str, chapter: Chapter) -> str:
    """Render `markdown` with headings one level lower, adding each `##` to the contents."""
    tokens = MARKDOWN.parse(markdown)
    for index, token in enumerate(tokens):
        if token.type == "heading_open" and token.tag == "h2":
            title = "".join(child.content for child in tokens[index + 1].children or [])
            token.attrSet("id", chapter.add_section(title))
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{int(token.tag[1]) + 1}"
    html = MARKDOWN.renderer.render(tokens, MARKDOWN.options, {})
    html = html.replace("<table>", '<div class="wide" tabindex="0"><table>')
    return html.replace("</table>", "</table></div>")
