"""The book's Jinja environment, which extends the report's, and Markdown with LaTeX formulas."""

from typing import Any

import jinja2
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from biasvar.report.rendering import TEMPLATES


def _convert_to_mathml(latex: str, options: dict[str, bool]) -> str:
    """Convert a formula. Overbars are left to the stylesheet: they need a math font to stretch."""
    mathml = convert(latex, display="block" if options["display_mode"] else "inline")
    return mathml.replace('<mo stretchy="true">&#x000AF;</mo>', '<mspace class="bar"></mspace>')


def _highlight_python(code: str) -> Markup:
    return Markup(highlight(code, PythonLexer(), HtmlFormatter(nowrap=True)).strip())


def _render_markdown(text: str) -> Markup:
    """Render trusted text only: Markdown passes HTML through."""
    return Markup(MARKDOWN.render(str(text)))


MARKDOWN = MarkdownIt("commonmark").enable("table")
MARKDOWN.use(dollarmath_plugin, renderer=_convert_to_mathml)

assert TEMPLATES.loader
BOOK_TEMPLATES = TEMPLATES.overlay(
    loader=jinja2.ChoiceLoader([jinja2.PackageLoader(__package__), TEMPLATES.loader])
)
# An overlay shares its parent's dict of filters, so it is replaced rather than updated.
BOOK_TEMPLATES.filters = TEMPLATES.filters | {
    "highlight": _highlight_python,
    "markdown": _render_markdown,
}
# For chapter.md, whose output is Markdown and whose whitespace is significant.
MARKDOWN_TEMPLATES = BOOK_TEMPLATES.overlay(
    autoescape=False, trim_blocks=False, lstrip_blocks=False
)


def render_book_macro(name: str, *arguments: Any) -> Markup:
    """Call the macro `name` of book-macros.html."""
    return getattr(BOOK_TEMPLATES.get_template("book-macros.html").module, name)(*arguments)
