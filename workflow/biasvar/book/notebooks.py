"""Conversion of a chapter's examples and exercises from notebook.yaml to a Jupyter notebook.

The book reads them back from the notebook, so the page and the download cannot differ. An
exercise's answer is the output of its solution. Cell ids are "<role>-<name>" rather than random,
which makes the file reproducible and lets `read_notebook` find the cells.
"""

from contextlib import redirect_stdout
from dataclasses import dataclass
from io import StringIO
from pathlib import Path

import nbformat
import yaml
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from biasvar.book.discovery import import_source, read_source_file
from biasvar.files import write_text

USAGE_NOTE = (
    "This notebook needs only the `biasvar` package, and each of its cells runs by itself. Its "
    "random draws are its own, so simulated numbers can differ a little from the report's."
)
KERNEL_SPEC = {"name": "python3", "display_name": "Python 3", "language": "python"}


@dataclass(frozen=True)
class Example:
    text: str
    code: str


@dataclass(frozen=True)
class Exercise:
    question: str
    code: str
    answer: str


@dataclass(frozen=True)
class Notebook:
    """A chapter's examples and exercises, by name."""

    examples: dict[str, Example]
    exercises: dict[str, Exercise]


def write_notebook(source: str, path: str | Path) -> None:
    """Write the notebook of `source` to `path`, running each solution to get its answer."""
    package = import_source(source)
    content = yaml.safe_load(read_source_file(source, "notebook.yaml"))
    cells = [_make_markdown_cell("title", f"# {package.TITLE}\n\n{package.CREDIT}\n\n{USAGE_NOTE}")]
    for name, example in content["examples"].items():
        cells += [
            _make_markdown_cell(f"text-{name}", example["text"]),
            _make_code_cell(f"example-{name}", example["code"]),
        ]
    solutions = [_make_markdown_cell("solutions", "## Solutions")]
    for number, (name, exercise) in enumerate(content["exercises"].items(), start=1):
        cells += [
            _make_markdown_cell(f"heading-{name}", f"## Exercise {number}"),
            _make_markdown_cell(f"question-{name}", exercise["question"]),
            _make_code_cell(f"attempt-{name}", "# Your turn."),
        ]
        solutions += [
            _make_markdown_cell(f"number-{name}", f"### Exercise {number}"),
            _make_code_cell(f"solution-{name}", exercise["code"], capture_stdout(exercise["code"])),
        ]
    notebook = new_notebook(cells=cells + solutions, metadata={"kernelspec": KERNEL_SPEC})
    write_text(path, nbformat.writes(notebook) + "\n")


def read_notebook(path: str | Path) -> Notebook:
    """Read the examples and exercises from a file that `write_notebook` wrote."""
    cells = {cell.id: cell for cell in nbformat.read(path, as_version=4).cells}
    examples, exercises = {}, {}
    for cell_id, cell in cells.items():
        role, _, name = cell_id.partition("-")
        if role == "example":
            examples[name] = Example(cells[f"text-{name}"].source, cell.source)
        elif role == "solution":
            question = cells[f"question-{name}"].source
            exercises[name] = Exercise(question, cell.source, cell.outputs[0].text)
    return Notebook(examples, exercises)


def capture_stdout(code: str) -> str:
    """Execute `code` in an empty namespace, and return what it prints."""
    with redirect_stdout(StringIO()) as stdout:
        exec(code, {"__name__": "__main__"})
    return stdout.getvalue().strip()


def _make_markdown_cell(cell_id: str, text: str) -> NotebookNode:
    return new_markdown_cell(text.strip(), id=cell_id)


def _make_code_cell(cell_id: str, code: str, stdout: str = "") -> NotebookNode:
    outputs = [new_output("stream", name="stdout", text=stdout)] if stdout else []
    return new_code_cell(code.strip(), id=cell_id, outputs=outputs)
