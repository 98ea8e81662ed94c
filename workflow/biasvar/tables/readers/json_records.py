"""JSON with one object per row, either in an array or one on each line."""

import io
from functools import partial

import pandas as pd

from biasvar.tables.grid import CellGrid, make_typed_grid
from biasvar.tables.readers.base import ReadRequest, TextFormat

# A comment or a code fence is invalid JSON, but such a file should fail as JSON, not as CSV.
LEADING_COMMENTS = r"(?:(?://|/\*|```)[^\n]*\n\s*)*+"


def read_json_records(text: str, request: ReadRequest, lines: bool = False) -> CellGrid:
    stream = io.StringIO(text, newline=None)
    frame = pd.read_json(stream, lines=lines, dtype=False, convert_axes=False, precise_float=True)
    if len(frame) == 1 and frame.map(lambda cell: isinstance(cell, dict | list)).any(axis=None):
        raise ValueError("it holds one nested object, not a record for each row")
    return make_typed_grid(frame, "json")


JSON = TextFormat("JSON", LEADING_COMMENTS + r"\[\s*\{", read_json_records)
JSON_LINES = TextFormat(
    "JSON lines", LEADING_COMMENTS + r'\{\s*"[^"\n]*"\s*:', partial(read_json_records, lines=True)
)
