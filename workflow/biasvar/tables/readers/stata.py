"""Stata's .dta files."""

from typing import BinaryIO

import pandas as pd

from biasvar.tables.grid import CellGrid, make_typed_grid
from biasvar.tables.readers.base import BinaryFormat, ReadRequest


def read_stata(stream: BinaryIO, request: ReadRequest) -> CellGrid:
    frame = pd.read_stata(stream)
    # A numeric variable may have value labels for a few codes, such as "refused". So a labeled
    # column is not marked as categorical, and its type is inferred from its cells.
    dtypes = dict.fromkeys(frame.select_dtypes("category"), object)
    return make_typed_grid(frame.astype(dtypes), "stata")


def read_stata_names(stream: BinaryIO) -> list[str]:
    return list(pd.read_stata(stream, iterator=True).variable_labels())


STATA = BinaryFormat("Stata", rb"<stata_dta>|[f-s][\x01\x02]\x01", read_stata, read_stata_names)
