"""Selecting the features. Identifiers are excluded, because they leak a sorted target."""

import re
from dataclasses import dataclass, field, replace

import numpy as np

from biasvar.errors import InputError
from biasvar.tables.cleaning.roles import ColumnRoles
from biasvar.tables.columns.column import Column
from biasvar.tables.columns.dates.patterns import is_date_like
from biasvar.tables.columns.labels import MAX_LABELS, is_free_text
from biasvar.tables.columns.missing import drop_missing
from biasvar.tables.columns.reader import MIXED_CODES_DETAIL, ColumnReader
from biasvar.tables.grid import format_cells
from biasvar.tables.messages import format_option
from biasvar.tables.names import normalize_words
from biasvar.tables.notes import ReadingNotes

# These match the result of `normalize_words`. SERIAL_NAME also matches an empty name.
ID_NAME = re.compile(
    r"(?:.+ )?(?:id|uuid|guid|identifier)|id .+|unnamed \d+|index level \d+|row ?(?:names?|id)"
)
SERIAL_NAME = re.compile(
    r"(?:.+ )?(?:no|nr|num|number|key|code)|index|idx|row|obs|case|record|serial|sample|subject"
    r"|(?:user|customer|patient|passenger|order|item|record|sample|subject|case)id|"
)
AXIS_NAME = re.compile(
    r"(?:.+ )?(?:x ?\d*|t|time|step|(?:year|quarter|month|week|day|hour|minute|second)s?"
    r"|period|age|dose|size|trial|epoch|trend)(?: .+)?"
)
# A column such as store_id is an ordinary category if it has few labels, with many rows each.
MAX_ID_CATEGORIES = 50
MIN_ROWS_PER_ID_CATEGORY = 15


def select_features(
    reader: ColumnReader, header: list[str], roles: ColumnRoles, notes: ReadingNotes
) -> tuple[list[Column], list[Column]]:
    """Return the features and the identifiers, and record the excluded columns in `notes`."""
    selector = _FeatureSelector(reader, roles, notes)
    # The time column can also be a feature.
    reserved = {index for role, index in roles.index_by_role.items() if role != "time"}
    reserved.update(roles.targets)
    for index, written_name in enumerate(header):
        is_padding = not written_name and format_cells(reader.body[index]).eq("").all()
        if index not in reserved and not is_padding:
            selector.classify_column(index, written_name)
    selector.exclude_row_numbers()

    features = list(selector.features.values())
    if not features:
        reasons = "".join(
            f" {entry['name']!r}: {entry['reason']}." for entry in notes.columns_left_out[:3]
        )
        raise InputError(f"The table has no usable feature besides the target.{reasons}")
    notes.remarks += [
        f"Column {column.name!r} has words among a few integers, "
        f"so it is read as {column.distinct_count} categories."
        for column in features
        if column.detail == MIXED_CODES_DETAIL
    ]
    return features, [selector.identifiers[index] for index in sorted(selector.identifiers)]


@dataclass
class _FeatureSelector:
    """Sorts columns into `features` and `identifiers`, both by column index."""

    reader: ColumnReader
    roles: ColumnRoles
    notes: ReadingNotes
    features: dict[int, Column] = field(default_factory=dict)
    identifiers: dict[int, Column] = field(default_factory=dict)

    def classify_column(self, index: int, written_name: str) -> None:
        reader = self.reader
        if index in self.roles.drop:
            self.notes.record_dropped_column(reader.names[index], "dropped on request")
        elif index in self.roles.auxiliary:
            if reader.body[index].dtype.kind == "M":
                self.identifiers[index] = reader.infer_column(index, "")
            else:
                self.identifiers[index] = reader.read_identifiers(index)
        elif not self._is_requested(index) and _is_named_identifier(written_name, index, reader):
            labels = reader.read_labels(index)
            if _has_few_categories(labels):
                self.features[index] = labels
            else:
                self._add_identifier(index, "an identifier, by its name")
        else:
            self._classify_by_content(index)

    def exclude_row_numbers(self) -> None:
        """Move the features that number the rows to the identifiers, unless no other remains."""
        indices = [
            index
            for index, column in self.features.items()
            if not self._is_requested(index) and _is_row_number(column, index)
        ]
        if len(indices) == len(self.features):
            return
        for index in indices:
            self._add_identifier(index, "the row number")
            del self.features[index]

    def _classify_by_content(self, index: int) -> None:
        column = self._read_feature(index)
        is_identifier = not self._is_requested(index) and _has_high_cardinality(column)
        if column.distinct_count == 0 and column.missing_count > 0:
            self.notes.record_dropped_column(column.name, "empty")
        elif column.distinct_count == 1 and column.missing_count == 0:
            self.notes.record_dropped_column(column.name, "the same in every row")
        elif self._has_unparsed_dates(column):
            reason = self._describe_unparsed_dates(index)
            if is_identifier:
                self.notes.record_dropped_column(column.name, reason)
                self.identifiers[index] = self.reader.read_identifiers(index)
            else:
                self.notes.remarks.append(
                    f"Column {column.name!r} is read as categories: {reason}."
                )
                self.features[index] = column
        elif is_identifier:
            self._add_identifier(
                index,
                f"names or codes, with {column.distinct_count:,} different values in "
                f"{column.present_count:,} rows",
            )
        else:
            self.features[index] = column

    def _read_feature(self, index: int) -> Column:
        reader, name = self.reader, self.reader.names[index]
        is_declared_categorical = index in self.roles.categories or index in reader.grid.categorical
        if is_declared_categorical and not self._is_time(index):
            reader.formats[name] = {"verbatim": True}
            return reader.read_labels(index)
        remedy = (
            f"use {format_option('categories', name, as_list=True)} "
            f"or {format_option('drop', name, as_list=True)}"
        )
        column = reader.infer_column(index, remedy, allow_mixed_codes=True)
        if column.kind != "category" or column.distinct_count <= MAX_LABELS:
            return column
        if is_free_text(column.values) and not self._has_unparsed_dates(column):
            return replace(column, kind="text", detail="")
        return column

    def _add_identifier(self, index: int, reason: str) -> None:
        name = self.reader.names[index]
        if not self.reader.grid.is_from_frame:
            reason += f"; to use it, set {format_option('keep', name, as_list=True)}"
        self.notes.record_dropped_column(name, reason)
        self.identifiers[index] = self.reader.read_identifiers(index)

    def _has_unparsed_dates(self, column: Column) -> bool:
        if column.kind != "category" or self.reader.formats.get(column.name, {}).get("verbatim"):
            return False
        return is_date_like(column.values.dropna() if column.missing_count else column.values)

    def _describe_unparsed_dates(self, index: int) -> str:
        description = "dates in a format that could not be read"
        if self._is_time(index):
            return description
        name = self.reader.names[index]
        option = (
            f"`time={name!r}`" if self.reader.grid.is_from_frame else format_option("time", name)
        )
        return f"{description}; if the rows are in time order, set {option}"

    def _is_requested(self, index: int) -> bool:
        """Return whether `keep` or `categories` lists the column, which overrides detection."""
        return index in self.roles.keep or index in self.roles.categories

    def _is_time(self, index: int) -> bool:
        return index == self.roles.index_by_role.get("time")


def _is_named_identifier(name: str, index: int, reader: ColumnReader) -> bool:
    """Return whether `name` suggests an identifier, and the column's cells are consistent."""
    words = normalize_words(name)
    has_id_name = ID_NAME.fullmatch(words) or (name == "" and index == 0)
    if not (has_id_name or SERIAL_NAME.fullmatch(words)):
        return False
    text = format_cells(reader.get_cells(index))
    present = drop_missing(text)
    is_integer = present.str.fullmatch(r"\d+(?:[.,]0+)?")
    if not has_id_name:
        return len(present) == len(text) and is_integer.all() and present.is_unique
    # Fractions are measurements, whatever the name: ID is also an inner diameter.
    is_fraction = ~is_integer & present.str.fullmatch(r"[-+]?\d*[.,]\d+(?:[eE][-+]?\d+)?")
    return len(present) > 0 and not is_fraction.any() and (name != "" or is_integer.all())


def _has_few_categories(column: Column) -> bool:
    max_count = min(MAX_ID_CATEGORIES, column.present_count / MIN_ROWS_PER_ID_CATEGORY)
    return 1 < column.distinct_count <= max_count


def _has_high_cardinality(column: Column) -> bool:
    max_count = max(MAX_LABELS, column.present_count / 2)
    return column.kind == "category" and column.distinct_count > max_count


def _is_row_number(column: Column, index: int) -> bool:
    """Return whether a column counts the rows from 0 or 1, and is not named as a quantity."""
    # R calls its row names X once they have been read and written again.
    is_axis = AXIS_NAME.fullmatch(normalize_words(column.name)) and (column.name, index) != ("X", 0)
    if is_axis or not column.is_integer:
        return False
    # Dropped rows increase the steps of the count and of the line numbers equally.
    values, lines = column.values.to_numpy(), column.values.index.to_numpy()
    steps = np.diff(values)
    has_low_start = 0 <= values[0] <= max(1, lines[0])
    return bool(has_low_start and ((steps >= 1) & (steps <= np.diff(lines))).all())
