"""Matching the column names in options to those in the table."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from biasvar.errors import InputError, suggest_closest_match
from biasvar.tables.messages import truncate_text


def normalize_name(name: str) -> str:
    """Return `name` case-folded, without whitespace and underscores."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def normalize_words(name: str) -> str:
    """Return the words of `name` in lower case, joined by spaces: "OrderNo." gives "order no"."""
    separated = re.sub(r"(?<=[a-z])(?=I[dD]|N[our])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", separated.lower()))


def has_name(row: Iterable[object], name: str) -> bool:
    """Return whether a cell of `row` equals `name` after `normalize_name`."""
    return normalize_name(name) in (normalize_name(str(cell)) for cell in row)


def parse_column_number(name: str) -> int | None:
    """Return 5 for "5" or "column 5", and None for any other kind of name."""
    match = re.fullmatch(r"(?:column)?([0-9]{1,9})", normalize_name(name))
    return int(match[1]) if match else None


def find_name(name: str, names: Sequence[str], noun: str = "column") -> int:
    """Return the index of `name` in `names`, which error messages call `noun`.

    An exact match takes precedence over one that ignores case and spacing. A number also matches a
    nameless column: "3" matches "column 3".
    """
    matches = [index for index, other in enumerate(names) if other == name.strip()]
    if not matches:
        key = normalize_name(name)
        matches = [index for index, other in enumerate(names) if normalize_name(other) == key]
    if not matches and (number := parse_column_number(name)) is not None:
        matches = [index for index, other in enumerate(names) if other == f"column {number}"]
    if not matches:
        hint = suggest_closest_match(name, (truncate_text(other) for other in names if other))
        raise InputError(f"There is no {noun} {name!r}. {hint}")
    if len(matches) > 1:
        numbers = " and ".join(str(index + 1) for index in matches)
        raise InputError(f"The name {name!r} matches {noun}s {numbers}. Rename all but one.")
    return matches[0]


def deduplicate_names(header: Sequence[str]) -> list[str]:
    """Name the nameless columns by position, and number repeated names, as in "size (2)"."""
    original_names = set(header)
    unique_names: dict[str, None] = {}
    for position, original in enumerate(header, start=1):
        name = stem = original or f"column {position}"
        occurrence = 1
        while name in unique_names or (name != original and name in original_names):
            occurrence += 1
            name = f"{stem} ({occurrence})"
        unique_names[name] = None
    return list(unique_names)
