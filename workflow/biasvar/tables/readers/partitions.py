"""A directory of Parquet partitions, as Spark, Dask, DuckDB and pandas write one table."""

import re
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from biasvar.errors import InputError
from biasvar.files import list_data_files
from biasvar.tables.grid import CellGrid
from biasvar.tables.limits import check_shape, check_size
from biasvar.tables.readers.arrow import (
    PARQUET,
    make_arrow_grid,
    open_parquet,
    read_original_schema,
)
from biasvar.tables.readers.base import SIGNATURE_BYTES, translate_errors

NULL_KEY_VALUE = "__HIVE_DEFAULT_PARTITION__"
# Beside these logs, the Parquet files also hold deleted and superseded rows.
TRANSACTION_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}


def read_partitions(directory: Path) -> CellGrid:
    """Concatenate the partitions. Each `key=value` subdirectory adds a column."""
    try:
        files = _list_partitions(directory)
    except OSError as error:
        raise InputError(f"{error.filename!r} cannot be read: {error.strerror}.") from error
    check_size("bytes", sum(file.stat().st_size for file in files))
    tables: dict[Path, pa.Table] = {}
    fields: dict[str, pa.Field] = {}
    row_count = 0
    for file in files:
        relative_path = file.relative_to(directory)
        with translate_errors(file, PARQUET.name), open_parquet(file) as parquet:
            row_count += parquet.metadata.num_rows
            keys = _parse_keys(relative_path)
            schema = read_original_schema(parquet)
            fields |= {field.name: field for field in schema}
            check_shape(row_count, max(len(fields | keys), parquet.metadata.num_columns))
            table = _decode_dictionaries(parquet.read())
        for key, value in keys.items():
            if key not in table.column_names:
                table = table.append_column(
                    key, pa.repeat(pa.scalar(value, pa.string()), len(table))
                )
        tables[relative_path] = table
    with translate_errors(directory, PARQUET.name):
        return make_arrow_grid(_concatenate(tables), pa.schema(fields.values()), "parquet")


def _list_partitions(directory: Path) -> list[Path]:
    """Return the files in natural order, so that month=2 precedes month=10."""
    for log_name, table_format in TRANSACTION_LOGS.items():
        if (directory / log_name).exists():
            raise InputError(
                f"{str(directory)!r} is a {table_format} table, whose files also hold deleted "
                "rows. Export its current version as Parquet."
            )
    files = list_data_files(directory)
    for file in files:
        if not _is_parquet(file):
            raise InputError(
                f"{str(directory)!r} is a directory, and {str(file.relative_to(directory))!r} in "
                "it is not a Parquet file. Name the table's file, or a directory that holds only "
                "Parquet partitions."
            )
    if not files:
        raise InputError(
            f"{str(directory)!r} is a directory without Parquet files. Name the table's file."
        )
    return sorted(files, key=lambda file: (_split_numbers(file.as_posix()), file))


def _is_parquet(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        return re.match(PARQUET.signature, stream.read(SIGNATURE_BYTES)) is not None


def _split_numbers(text: str) -> list[str | int]:
    """Return the key for natural sorting: alternating text and integers."""
    parts = re.split("([0-9]+)", unquote(text))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def _parse_keys(relative_path: Path) -> dict[str, str | None]:
    """Return the hive-style keys as text, whose type is then inferred as in a CSV file."""
    pairs = (part.split("=", 1) for part in relative_path.parent.parts if "=" in part)
    return {
        unquote(key): None if value == NULL_KEY_VALUE else unquote(value) for key, value in pairs
    }


def _decode_dictionaries(table: pa.Table) -> pa.Table:
    """Give categorical columns their value type, since not every partition may declare them."""
    for index, field in enumerate(table.schema):
        if pa.types.is_dictionary(field.type):
            column = table.column(index).cast(field.type.value_type)
            table = table.set_column(index, field.name, column)
    return table


def _concatenate(tables: dict[Path, pa.Table]) -> pa.Table:
    """Concatenate `tables`, whose columns must be subsets of the widest table's."""
    widest_path = max(tables, key=lambda path: tables[path].num_columns)
    expected = set(tables[widest_path].column_names)
    for path, table in tables.items():
        if unexpected := set(table.column_names) - expected:
            raise InputError(
                f"The partition {str(path)!r} has a column {min(unexpected)!r}, which "
                f"{str(widest_path)!r} lacks. The files in a directory must be parts of one table."
            )
    try:
        return pa.concat_tables(tables.values(), promote_options="permissive")
    except (pa.ArrowTypeError, pa.ArrowInvalid) as error:
        raise InputError(f"The partitions have incompatible column types: {error}.") from error
