"""Text columns: booleans, variant spellings of a label, and the detection of free text."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from biasvar.tables.columns.column import Column

BOOLEANS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0, "wahr": 1.0, "falsch": 0.0}
INTEGER_AS_FLOAT = re.compile(r"(-?\d+)\.0{1,2}")
# A column with at most this many distinct values is never free text or an identifier.
MAX_LABELS = 10
FREE_TEXT_SAMPLE_SIZE = 1_000
# On average, a cell of free text has this many words, or this many that are not proper nouns.
MIN_WORDS = 6
MIN_COMMON_WORDS = 3
WORD = re.compile(r"\b[^\W\d_]+\b")


def is_boolean(cell: str) -> bool:
    return cell.lower().removesuffix(".") in BOOLEANS


def parse_booleans(text: pd.Series) -> pd.Series:
    """Return 1.0 or 0.0 for each of the `BOOLEANS`, and NaN for other cells."""
    return text.str.lower().str.removesuffix(".").map(BOOLEANS).astype(float)


def is_free_text(values: pd.Series) -> bool:
    """Return whether `values` are varied phrases, as opposed to labels, names or codes."""
    if values.dtype.kind != "O" or isinstance(values.dtype, pd.CategoricalDtype):
        return False
    sample = values.dropna().iloc[:: 1 + values.count() // FREE_TEXT_SAMPLE_SIZE]
    distinct_cells = {cell for cell in sample.tolist() if isinstance(cell, str)}
    if len(distinct_cells) <= max(MAX_LABELS, len(sample) / 5):
        return False
    word_count = common_word_count = 0
    for cell in distinct_cells:
        # Only whitespace separates words, so a URL or a code counts as one.
        words = [match[0] for match in map(WORD.search, cell.split()) if match]
        word_count += len(words)
        # After the first word, a capital marks a proper noun.
        common_word_count += 1 + sum(not word[0].isupper() for word in words[1:])
    cell_count = len(distinct_cells)
    return (
        common_word_count >= MIN_COMMON_WORDS * cell_count or word_count >= MIN_WORDS * cell_count
    )


def merge_spellings(column: Column) -> Column:
    """Return a column of labels in which each label has its most frequent spelling."""
    respellings = _find_respellings(column.values)
    if not respellings:
        return column
    values = column.values.map(respellings).fillna(column.values).astype("str")
    example = next(iter(respellings))
    return replace(column, values=values, detail=f"{example!r} is read as {respellings[example]!r}")


def match_known_labels(labels: pd.Series, known_labels: Sequence[str]) -> pd.Series:
    """Give each label the spelling that it has in `known_labels`. Other labels are unchanged.

    A code matches in another letter case too, unless the known labels differ by case themselves.
    """
    unknown_labels = labels[~labels.isin(known_labels)].dropna().unique().tolist()
    if not unknown_labels:
        return labels
    label_by_key = {_normalize_label(label): label for label in known_labels}
    label_by_code: dict[str, str | None] = {}
    for key, label in label_by_key.items():
        code = _normalize_code(key)
        label_by_code[code] = None if code in label_by_code else label
    respellings = {}
    for label in unknown_labels:
        key = _normalize_label(label)
        respellings[label] = label_by_key.get(key) or label_by_code.get(_normalize_code(key))
    return labels.map(respellings).astype("str").fillna(labels)


def _find_respellings(labels: pd.Series) -> dict[str, str]:
    """Map each spelling in `labels` to its label's most frequent spelling, where the two differ."""
    keys = {label: _normalize_label(label) for label in labels.array.unique().dropna().tolist()}
    if len(set(keys.values())) == len(keys):
        return {}
    canonical_by_key: dict[str, str] = {}
    respellings = {}
    for label in labels.value_counts().index:  # by descending frequency
        canonical = canonical_by_key.setdefault(keys[label], label)
        if label != canonical:
            respellings[label] = canonical
    return respellings


def _normalize_label(label: str) -> str:
    """Return the key that all spellings of a label share.

    It ignores spacing, character width, a final period, the .0 of an integer and, in a word,
    letter case.
    """
    label = " ".join(unicodedata.normalize("NFKC", label).split())
    if label.endswith(".") and label[-2:-1] not in ("", ".", " "):
        label = label[:-1]
    if match := INTEGER_AS_FLOAT.fullmatch(label):
        return match[1]
    # Case carries meaning in codes, such as the genotypes AA, Aa and aa.
    is_word = label.replace(" ", "").isalpha() and len(set(label.casefold())) > 2
    has_regular_case = label.isupper() or label.istitle() or label[1:].islower()
    return label.casefold() if is_word and has_regular_case else label


def _normalize_code(key: str) -> str:
    """Ignore case and leading zeros, which a code such as 01234 loses when read as a number."""
    return re.sub(r"^0*(-?\d+)(?:,0{1,2})?$", r"\1", key.casefold())
