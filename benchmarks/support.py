"""Timing, and printing of Markdown tables."""

import re
import subprocess
import sys
import time
from itertools import chain
from pathlib import Path

REPOSITORY_ROOT = Path(__file__).resolve().parents[1]
PAGE = REPOSITORY_ROOT / "docs/benchmarks.md"


def time_call(function):
    """Return the wall-clock seconds that `function()` takes."""
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def time_command(command, directory):
    """Return the wall-clock seconds of `command`, or exit with its stderr if it fails."""
    start = time.perf_counter()
    process = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    if process.returncode:
        sys.exit(process.stderr)
    return time.perf_counter() - start


def format_row(cells):
    return f"| {' | '.join(cells)} |"


def print_row(*cells):
    print(format_row(cells), flush=True)


def print_header(*titles):
    print()
    print_row(*titles)
    print_row(*["---"] * len(titles))


def print_table(title, header, rows, write=False):
    """Print each row as it is computed. With `write`, replace the table under `title` in `PAGE`."""
    print(f"\n### {title}\n")
    table = ""
    for cells in chain([header, ["---"] * len(header)], rows):
        print_row(*cells)
        table += f"{format_row(cells)}\n"
    if not write:
        return
    first_table = re.compile(rf"(^#+ {title}\n(?:(?![|#]).*\n)*)(?:\|.*\n)+", re.MULTILINE)
    text, count = first_table.subn(lambda match: match[1] + table, PAGE.read_text("utf-8"), count=1)
    if not count:
        sys.exit(f"{PAGE} has no table under the heading {title!r}.")
    PAGE.write_text(text, "utf-8")
