"""Read the project's Markdown pages, by their paths relative to the repository root."""

import re

from biasvar.project import ROOT


def read_page(path):
    return (ROOT / path).read_text("utf-8")


def list_code_blocks(path, language):
    return re.findall(rf"^```{language}\n(.*?)^```", read_page(path), re.MULTILINE | re.DOTALL)
