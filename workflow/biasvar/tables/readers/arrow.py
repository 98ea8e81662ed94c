"""Parquet and Feather, which Arrow reads with their column names and types."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq

# The import registers both types with Arrow. Without that, a period is read as an integer.
from pandas.core.arrays.arrow.extension_types import ArrowIntervalType, ArrowPeriodType

from biasvar.tables.grid import CellGrid, make_typed_grid
from biasvar.tables.limits import check_shape
from biasvar.tables.readers.base import BinaryFormat, ReadRequest

EXTENSION_NAME_KEY = b"ARROW:extension:name"


def read_parquet(stream: BinaryIO, request: ReadRequest) -> CellGrid:
    file = open_parquet(stream)
    check_shape(file.metadata.num_rows, file.metadata.num_columns)
    return make_arrow_grid(file.read(), read_original_schema(file), "parquet")


def read_parquet_names(stream: BinaryIO) -> list[str]:
    return pq.read_schema(stream).names


def open_parquet(source: BinaryIO | Path) -> pq.ParquetFile:
    # Spark's timestamps overflow in nanoseconds, the default.
    return pq.ParquetFile(source, coerce_int96_timestamp_unit="us")


def read_original_schema(file: pq.ParquetFile) -> pa.Schema:
    """Return the writer's schema, the only record that a numeric column is categorical."""
    encoded = (file.metadata.metadata or {}).get(b"ARROW:schema")
    if encoded is None:
        return file.schema_arrow
    return pa.ipc.read_schema(pa.py_buffer(base64.b64decode(encoded)))


def read_feather(stream: BinaryIO, request: ReadRequest) -> CellGrid:
    with _unregister_pandas_types():
        file = ds.IpcFileFormat().make_fragment(stream)
        check_shape(file.count_rows(), len(file.physical_schema))
        table = file.to_table()
    return make_arrow_grid(_restore_extension_types(table), table.schema, "feather")


def read_feather_names(stream: BinaryIO) -> list[str]:
    with _unregister_pandas_types():
        return pa.ipc.open_file(stream).schema.names


def make_arrow_grid(table: pa.Table, schema: pa.Schema, format_name: str) -> CellGrid:
    """Convert `table`. The dictionary fields of `schema` mark its categorical columns."""
    categorical_names = {field.name for field in schema if pa.types.is_dictionary(field.type)}
    categorical = [
        index for index, name in enumerate(table.column_names) if name in categorical_names
    ]
    table = _format_intervals(table)
    frame = table.to_pandas(ignore_metadata=True, integer_object_nulls=True, date_as_object=False)
    return make_typed_grid(frame, format_name, categorical)


@contextmanager
def _unregister_pandas_types() -> Iterator[None]:
    """Make Arrow read pandas' periods and intervals as their storage types.

    With the types registered, Arrow cannot open a Feather file with categories of them, as from
    `pd.cut`. `_restore_extension_types` converts the columns back.
    """
    extension_types = ArrowPeriodType("D"), ArrowIntervalType(pa.int64(), "right")
    for extension_type in extension_types:
        pa.unregister_extension_type(extension_type.extension_name)
    try:
        yield
    finally:
        for extension_type in extension_types:
            pa.register_extension_type(extension_type)


def _format_intervals(table: pa.Table) -> pa.Table:
    """Replace intervals by labels such as "(0, 10]". pandas misreads a missing integer interval."""
    for index, field in enumerate(table.schema):
        if isinstance(field.type, ArrowIntervalType):
            column = table.column(index)
            valid_mask = column.is_valid().to_numpy()
            codes, intervals = column.filter(valid_mask).to_pandas().factorize()
            labels = np.full(len(column), "", dtype=object)
            labels[valid_mask] = np.array([str(interval) for interval in intervals], object)[codes]
            table = table.set_column(index, field.name, pa.array(labels, pa.large_string()))
    return table


def _restore_extension_types(table: pa.Table) -> pa.Table:
    """Give each column the extension type that its metadata names, without dictionary encoding."""
    for index, field in enumerate(table.schema):
        if EXTENSION_NAME_KEY not in (field.metadata or {}):
            continue
        chunks, storage_type = table.column(index).chunks, field.type
        if pa.types.is_dictionary(field.type):
            chunks = [chunk.dictionary_decode() for chunk in chunks]
            storage_type = field.type.value_type
        # Reading a schema resolves the names of registered types.
        (restored,) = pa.ipc.read_schema(pa.schema([field.with_type(storage_type)]).serialize())
        column = pa.chunked_array(chunks, storage_type).cast(restored.type)
        table = table.set_column(index, restored, column)
    return table


# A text file can start with a column called PAR1, but no control character follows it.
PARQUET = BinaryFormat("Parquet", rb"PAR1[\x15\0]", read_parquet, read_parquet_names)
FEATHER = BinaryFormat("Feather", rb"ARROW1\0", read_feather, read_feather_names)
