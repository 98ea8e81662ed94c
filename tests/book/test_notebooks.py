"""The chapters' code runs as a student would run it: cell by cell, in an empty directory."""

import re

import matplotlib
import nbformat
import pytest
from matplotlib.figure import Figure

from biasvar.book.discovery import read_source_file
from biasvar.book.notebooks import capture_stdout, read_notebook, write_notebook
from tests.book.helpers import SOURCES


@pytest.fixture(scope="module")
def notebooks(tmp_path_factory):
    directory = tmp_path_factory.mktemp("notebooks")
    for source in SOURCES:
        write_notebook(source, directory / f"{source}.ipynb")
    return {source: directory / f"{source}.ipynb" for source in SOURCES}


@pytest.mark.filterwarnings("error", "ignore:FigureCanvasAgg is non-interactive")
@pytest.mark.parametrize("source", SOURCES)
def test_each_cell_runs_independently_and_has_output(source, notebooks, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    from matplotlib import pyplot

    figures = []
    original_init = Figure.__init__

    def record_figure(figure, **kwargs):
        figures.append(figure)
        original_init(figure, **kwargs)

    monkeypatch.setattr(Figure, "__init__", record_figure)
    notebook = nbformat.read(notebooks[source], as_version=nbformat.NO_CONVERT)
    nbformat.validate(notebook)
    cells = notebook["cells"]
    # nbformat replaces duplicate ids with random ones, which have no role prefix.
    assert all("-" in cell["id"] or cell["id"] in ("title", "solutions") for cell in cells)
    assert len({cell["id"] for cell in cells}) == len(cells)
    for cell in cells:
        if cell["cell_type"] == "code" and not cell["id"].startswith("attempt"):
            figures.clear()
            stdout = capture_stdout(cell["source"])
            pyplot.close("all")
            assert stdout or figures, cell["id"]
            assert [stdout] == [output["text"] for output in cell["outputs"]] or not cell["outputs"]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("source", SOURCES)
def test_chapter_references_all_examples_and_exercises_in_order(source, notebooks):
    notebook, text = read_notebook(notebooks[source]), read_source_file(source, "chapter.md")
    assert re.findall(r'code\("(.+?)"\)', text) == list(notebook.examples) != []
    assert re.findall(r'exercise\("(.+?)"\)', text) == list(notebook.exercises) != []


@pytest.mark.parametrize(
    ("source", "name", "expected"),
    [
        ("course-notes", "noise", {-1: 400 / 12}),
        ("blog-post", "price", {-1: 4 / 150}),
        ("lecture", "optimism", {0: 1 + 4 / 20, 1: 1 - 4 / 20}),
        # Example 2.8 of "Learning From Data".
        ("lecture", "two-points", {0: 0.5, 1: 0.25, 2: 0.21, 3: 1.69}),
        ("beyond", "peak", {1: 10 / 19, 3: 20 / 9}),
        ("beyond", "visits", {2: 0.18, 3: 1.09}),
    ],
)
def test_answers_match_known_values(source, name, expected, notebooks):
    answer = read_notebook(notebooks[source]).exercises[name].answer
    numbers = [float(match) for match in re.findall(r"\d+\.\d+", answer)]
    assert {index: numbers[index] for index in expected} == pytest.approx(expected, rel=0.1)


def test_notebook_is_byte_reproducible(notebooks, tmp_path):
    write_notebook("wiki", tmp_path / "wiki.ipynb")
    assert (tmp_path / "wiki.ipynb").read_bytes() == notebooks["wiki"].read_bytes()
