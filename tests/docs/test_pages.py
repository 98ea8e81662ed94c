import re

import pytest
from markdown_it import MarkdownIt
from mdit_py_plugins.anchors import anchors_plugin

from biasvar.project import ROOT
from tests.docs.pages import list_code_blocks

DOCS = sorted((ROOT / "docs").glob("*.md"))
PAGES = [*ROOT.glob("*.md"), ROOT / "config/README.md", ROOT / "results/README.md", *DOCS]
MARKDOWN = MarkdownIt().use(anchors_plugin, max_level=4)


def list_attribute_values(attribute_pattern, page):
    html = MARKDOWN.render(page.read_text("utf-8"))
    return re.findall(rf' (?:{attribute_pattern})="([^"]+)"', html)


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: str(page.relative_to(ROOT)))
def test_relative_links_resolve(page):
    for link in list_attribute_values("href|src", page):
        if "://" in link:
            continue
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        assert not anchor or anchor in list_attribute_values("id", target), link


def test_pages_that_the_source_cites_exist():
    sources = [*(ROOT / "workflow").rglob("*.py"), *(ROOT / "benchmarks").rglob("*.py")]
    text = "\n".join(source.read_text("utf-8") for source in sources)
    cited = set(re.findall(r"docs/([\w-]+\.md)", text))
    assert cited
    assert cited <= {page.name for page in DOCS}


def test_readme_links_every_page():
    links = set(list_attribute_values("href", ROOT / "README.md"))
    assert {f"docs/{page.name}" for page in DOCS} <= links


def test_readme_python_example_runs(capsys):
    (example,) = list_code_blocks("README.md", "python")
    exec(example, {})
    assert "n_neighbors" in capsys.readouterr().out
