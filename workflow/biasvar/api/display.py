"""Formatting shared by the result classes, for terminals and notebooks."""

from html import escape
from typing import Any

# Keywords for `DataFrame.to_string` and `DataFrame.to_html`.
TABLE_FORMAT: dict[str, Any] = {"index": False, "float_format": "{:.4g}".format, "max_rows": 60}


def render_paragraph(sentences: list[str]) -> str:
    """Return `sentences` as an escaped HTML paragraph, or "" if there are none."""
    return f"<p>{escape(' '.join(sentences))}</p>" if sentences else ""
