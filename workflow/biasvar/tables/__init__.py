"""Read a file or a DataFrame into features and a target, with notes on every decision.

The stages, in order:

readers
    Detect the file format and load the cells. `readers/registry.py` lists the formats.
layout
    Locate the header and the data rows among the cells.
columns
    Infer each column's type, and parse its numbers, dates, times or labels.
cleaning
    Select the rows and the features, choose the task, and build the `CleanTable`.

`files.py` and `frames.py` run these stages for a path and for in-memory data.
"""

from biasvar.tables.clean_table import CleanTable
from biasvar.tables.files import read_table
from biasvar.tables.frames import from_frame, from_test_frame

__all__ = ["CleanTable", "from_frame", "from_test_frame", "read_table"]
