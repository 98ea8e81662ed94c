"""The record of what the reader dropped, and how it read the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from biasvar.tables.columns.formats import ColumnFormat

MAX_LISTED_LINES = 50


@dataclass
class ReadingNotes:
    """The field names are the keys of `CleanTable.notes`, and are stored as JSON.

    A reason must not quote a cell, because reports that hide the rows show the reasons.
    """

    file: dict[str, str]
    rows_read: int = 0
    rows_kept: int = 0
    task_reason: str = ""
    target: dict[str, Any] = field(default_factory=dict)
    time: str | None = None
    columns: list[dict[str, Any]] = field(default_factory=list)
    identifiers: list[dict[str, Any]] = field(default_factory=list)
    columns_left_out: list[dict[str, str]] = field(default_factory=list)
    rows_left_out: list[dict[str, Any]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    # What a test set or a fitted model needs to parse new rows in the same way: each column's
    # format by name, and the `CELL_OPTIONS` that were set.
    formats: dict[str, ColumnFormat] = field(default_factory=dict)
    cell_options: dict[str, Any] = field(default_factory=dict)

    def record_dropped_rows(self, lines: Sequence[int], reason: str) -> None:
        if len(lines):
            first_lines = [int(line) for line in lines[:MAX_LISTED_LINES]]
            self.rows_left_out.append({"reason": reason, "count": len(lines), "lines": first_lines})

    def record_dropped_column(self, name: str, reason: str) -> None:
        self.columns_left_out.append({"name": name, "reason": reason})
