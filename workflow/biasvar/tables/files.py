"""Reading a file into a `CleanTable`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from biasvar.errors import InputError
from biasvar.tables.clean_table import CleanTable, Task
from biasvar.tables.cleaning.external_test_set import clean_test_table
from biasvar.tables.cleaning.roles import ColumnRoles, find_role_columns
from biasvar.tables.cleaning.training_table import RawTable, clean_training_table
from biasvar.tables.columns.reader import ColumnReader
from biasvar.tables.layout.body import locate_table
from biasvar.tables.layout.header import HeaderOption, check_header_option, find_header
from biasvar.tables.names import deduplicate_names, find_name
from biasvar.tables.notes import ReadingNotes
from biasvar.tables.options import check_choices
from biasvar.tables.readers.base import ReadRequest
from biasvar.tables.readers.decoding import describe_detected_encoding
from biasvar.tables.readers.registry import read_grid, read_grid_head


def read_table(
    path: str | Path,
    target: str | list[str],
    *,
    task: Task | None = None,
    groups: str | None = None,
    time: str | None = None,
    weights: str | None = None,
    exposure: str | None = None,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    categories: Sequence[str] = (),
    missing: Sequence[str] = (),
    sheet: str | None = None,
    header: HeaderOption = None,
    decimal: Literal[".", ","] | None = None,
    dates: Literal["day-first", "month-first"] | None = None,
    flags: Literal["ignore"] | None = None,
    encoding: str | None = None,
    duplicates: Literal["keep"] | None = None,
) -> CleanTable:
    """Read a file into features and a target.

    Column names match regardless of letter case, spaces and underscores. The columns of a file
    without a header are named by number, from 1.

    Parameters
    ----------
    path : str or pathlib.Path
        A delimited text, spreadsheet, Parquet, Feather, Stata or JSON file, which may be
        compressed, or a directory of Parquet partitions. The content determines the format.
    target : str or list of str
        The column or columns to predict. Rows without a target are dropped.
    task : {"regression", "classification"}, optional
        By default it is inferred from the target.
    groups : str, optional
        A column of group identifiers. It is not a feature.
    time : str, optional
        A column of dates or numbers that orders the rows. It is a feature unless it is in `drop`.
    weights : str, optional
        A column of non-negative row weights. It is not a feature, and rows with 0 are dropped.
    exposure : str, optional
        A column of the time or size over which each count arose. It is not a feature, and rows
        with 0 are dropped.
    drop : sequence of str, optional
        Columns to exclude.
    keep : sequence of str, optional
        Columns to use as features although they look like identifiers.
    categories : sequence of str, optional
        Columns to read as labels, such as postcodes.
    missing : sequence of str, optional
        Additional missing-value marks. A numeric mark such as "-999" matches by value.
    sheet : str, optional
        The name of a spreadsheet's sheet. The default is the visible sheet that has the target.
    header : int or "none", optional
        The header's line number, from 1, or "none" if there is no header. Detected by default.
    decimal : {".", ","}, optional
        The decimal mark. Detected by default.
    dates : {"day-first", "month-first"}, optional
        The field order of dates such as 01/02/2024. Detected by default.
    flags : {"ignore"}, optional
        Ignore a flag after a number, as in "73.1 p" or "73.1*". By default it is an error.
    encoding : str, optional
        The encoding of a text file. Detected by default.
    duplicates : {"keep"}, optional
        Keep duplicate rows. By default they are dropped if chance does not explain them.

    Returns
    -------
    CleanTable
        The features `X`, the target `y`, the `task`, and `notes` on how the file was read.

    Raises
    ------
    InputError
        If the file is unusable or ambiguous. The message names the cell, and the option that
        resolves the ambiguity.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from biasvar.tables import read_table
    >>> rows = [f"{row};{40 + row % 7},5 m2;{900 + row**2} €" for row in range(1, 31)]
    >>> with TemporaryDirectory() as directory:
    ...     path = Path(directory, "homes.csv")
    ...     _ = path.write_text("\\n".join(["id;size;rent", *rows]), encoding="utf-8")
    ...     table = read_table(path, "rent")
    >>> table.X.head(2)
       size
    0  41.5
    1  42.5
    >>> table.task, table.notes["target"]["currency"], list(table.identifiers)
    ('regression', '€', ['id'])
    """
    check_choices(task=task)
    return parse_file(
        path,
        target,
        groups=groups,
        time=time,
        weights=weights,
        exposure=exposure,
        drop=drop,
        keep=keep,
        categories=categories,
        missing=missing,
        sheet=sheet,
        header=header,
        decimal=decimal,
        dates=dates,
        flags=flags,
        encoding=encoding,
        duplicates=duplicates,
    ).clean(task)


@dataclass(frozen=True)
class ParsedFile:
    """A training file in memory, which can be cleaned for any task without being read again."""

    raw_table: RawTable
    keep_duplicates: bool
    # Empty unless the encoding is a statistical guess.
    encoding_remark: str

    def clean(self, task: Task | None) -> CleanTable:
        with _append_to_errors(self.encoding_remark):
            return clean_training_table(self.raw_table, task, self.keep_duplicates)


def parse_file(
    path: str | Path,
    target: str | list[str],
    *,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    categories: Sequence[str] = (),
    missing: Sequence[str] = (),
    sheet: str | None = None,
    header: HeaderOption = None,
    decimal: str | None = None,
    dates: str | None = None,
    flags: str | None = None,
    encoding: str | None = None,
    duplicates: str | None = None,
    **role_names: str | None,
) -> ParsedFile:
    """Run the steps of `read_table` that do not depend on the task.

    `role_names` are its parameters `groups`, `time`, `weights` and `exposure`.
    """
    check_choices(decimal=decimal, dates=dates, flags=flags, duplicates=duplicates)
    check_header_option(header)
    targets = _as_names(target)
    if not targets or not all(name.strip() for name in targets):
        raise InputError(f"target must name the column to predict, not {target!r}.")
    reader, header_names, notes = _open_table(
        path,
        ReadRequest(targets[0], sheet, encoding),
        header,
        missing=_as_names(missing),
        decimal=decimal,
        dates=dates,
        flags=flags,
    )
    # A repeated name stays ambiguous, and a nameless column is found by its number.
    lookup_names = [
        name or unique_name for name, unique_name in zip(header_names, reader.names, strict=True)
    ]
    encoding_remark = describe_detected_encoding(notes.file, encoding)
    with _append_to_errors(encoding_remark):
        roles = ColumnRoles(
            targets=[find_name(name, lookup_names) for name in targets],
            index_by_role=find_role_columns(lookup_names, **role_names),
            drop={find_name(name, reader.names) for name in _as_names(drop)},
            keep={find_name(name, reader.names) for name in _as_names(keep)},
            categories={find_name(name, reader.names) for name in _as_names(categories)},
        )
    raw_table = RawTable(reader, header_names, roles, notes)
    return ParsedFile(raw_table, duplicates == "keep", encoding_remark)


def read_test_table(
    path: str | Path,
    like: CleanTable,
    *,
    encoding: str | None = None,
    header: HeaderOption = None,
    **cell_options: Any,
) -> CleanTable:
    """Read an external test set with the columns and formats of the training table `like`.

    `cell_options` are the parameters `missing`, `decimal`, `dates` and `flags` of `read_table`.
    """
    targets = list(pd.DataFrame(like.y))
    request = ReadRequest(targets[0], encoding=encoding)
    reader, header_names, notes = _open_table(path, request, header, **cell_options)
    roles = ColumnRoles([find_name(name, reader.names) for name in targets], {})
    return clean_test_table(RawTable(reader, header_names, roles, notes), like)


def read_column_names(
    path: str | Path, target: str, encoding: str | None = None, header: HeaderOption = None
) -> list[str] | None:
    """Return the column names from the start of a file, for checks that must stay cheap.

    Return None if the format needs the whole file, as spreadsheets and JSON do. An `InputError`
    also gives None, because truncating the file may have caused it.
    """
    try:
        grid = read_grid_head(Path(path).expanduser(), ReadRequest(target, encoding=encoding))
        if grid is None:
            return None
        if grid.header is not None:
            return deduplicate_names(grid.header)
        return deduplicate_names(find_header(grid, target, header).names)
    except InputError:
        return None


def _open_table(
    path: str | Path, request: ReadRequest, header: HeaderOption, **cell_options: Any
) -> tuple[ColumnReader, list[str], ReadingNotes]:
    """Return a reader of the file's data rows, its header as written, and the notes so far."""
    path = Path(path).expanduser()
    grid = read_grid(path, request)
    notes = ReadingNotes({"name": path.name, **grid.source})
    if remark := describe_detected_encoding(grid.source, request.encoding):
        notes.remarks.append(remark)
    names, body = locate_table(grid, request.target, header, notes)
    return ColumnReader(grid, body, deduplicate_names(names), **cell_options), names, notes


@contextmanager
def _append_to_errors(encoding_remark: str) -> Iterator[None]:
    """Add `encoding_remark` to an `InputError`, since a wrong encoding may have caused it."""
    try:
        yield
    except InputError as error:
        if encoding_remark:
            raise InputError(f"{error} {encoding_remark}") from error
        raise


def _as_names(names: str | int | Sequence[str]) -> list[str]:
    if isinstance(names, str | int):
        return [str(names)]
    return [str(name) for name in names]
