"""Heuristics for private labels that need only a column's name or its distinct values."""

import re
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from biasvar.arrays import Array
from biasvar.datasets.column_names import classify_name, is_name_among, normalize_name
from biasvar.study.privacy.redactor import EMAIL_ADDRESS

MIN_CLASS_ROWS = 10
MIN_CLASS_GROUPS = 3
MIN_NAMES, MAX_SAMPLED_NAMES = 3, 20
MIN_PROPER_NAMES = 4

PERSON_NOUNS = """subject subj patient participant proband person individual respondent customer
    client user member employee worker staff student pupil child mother father parent player
    athlete speaker rater annotator reviewer donor volunteer driver passenger guest tenant resident
    applicant candidate borrower buyer seller owner author doctor physician surgeon clinician nurse
    therapist teacher instructor manager supervisor operator technician inspector agent rep
    salesperson assignee cashier clerk analyst provider caregiver interviewer holder
    household who surname forename nickname username login initials
    email mail phone telephone mobile address ssn mrn npi passport iban"""
PERSON_COLUMN = re.compile(
    r"(?!(?!name|id).*\b(?:per|of)\b)"  # "visits per patient" is a quantity
    r"(?!.*user agent$)"
    rf"(?:.+ )?(?:{'|'.join(PERSON_NOUNS.split())})"
    r"(?: ?(?:id|no|nr|num|number|code|key|ref|name))?(?: \d+)?"
    r"|(?:(?:.+ )?(?:first|last|full|given|family|display) ?)?name|.+ed (?:by|to)"
)
# In a numeric column these can be quantities, as plurals can.
PERSON_ABBREVIATIONS = "pt pat cust emp usr"
# Values of these columns are no people, even where they are the groups or the keys of a panel.
PUBLIC_NOUNS = """country state county site store shop branch station school hospital clinic center
    centre firm company airline product item sku ticker sex gender season shift weekday"""
# Capitals in these columns do not indicate people. As groups or with "id" they are still private.
ATTRIBUTE_COLUMN = re.compile(
    r"(?:.+ )?(?:payment|plan|contract|tariff|subscription|browser|platform|user agent|model)"
)
FLAG_LABELS = frozenset({"0", "1", "true", "false", "yes", "no", "y", "n", "t", "f"})


def is_person_column(column: Hashable) -> bool:
    return PERSON_COLUMN.fullmatch(normalize_name(column)) is not None


def is_person_text_column(column: Hashable) -> bool:
    """Whether a column of text is named for people, also in the plural or by an abbreviation."""
    name = normalize_name(column)
    return (
        is_person_column(name)
        or is_person_column(name.removesuffix("s"))
        or is_name_among(name, PERSON_ABBREVIATIONS)
    )


def is_category_column(column: Hashable) -> bool:
    name = normalize_name(column)
    if is_person_column(column) or _is_entity_name_column(name):
        return False
    return classify_name(name) == "category" or is_name_among(name, PUBLIC_NOUNS)


def is_attribute_column(column: Hashable) -> bool:
    return (
        is_category_column(column) or ATTRIBUTE_COLUMN.fullmatch(normalize_name(column)) is not None
    )


def is_identifier_column(column: Hashable) -> bool:
    if is_category_column(column):
        return False
    name = normalize_name(column)
    return (
        is_person_column(name)
        or _is_entity_name_column(name)
        or classify_name(name) == "identifier"
    )


def _is_entity_name_column(name: str) -> bool:
    """True for "region head name" but not "city name": the noun before "name" decides."""
    match name.split():
        case [*_, noun, "name" | "names"]:
            return not is_attribute_column(noun) and classify_name(noun) != "quantity"
    return False


def is_flag_label(label: str) -> bool:
    return label.lower().removesuffix(".0") in FLAG_LABELS


def are_proper_names(values: Sequence[str]) -> bool:
    """Whether a column's distinct values are mostly capitalized words, or codes such as p017."""
    sample = values[:MAX_SAMPLED_NAMES]
    name_count = sum(
        (len(value) > 2 and value[0].isupper()) or bool(re.fullmatch(r"[a-z]+[-_]?\d\d+", value))
        for value in sample
    )
    return name_count >= max(MIN_PROPER_NAMES, 0.75 * len(sample))


def are_personal_values(values: Sequence[str]) -> bool:
    """Whether a column's distinct values are e-mail addresses or full names."""
    sample = values[:MAX_SAMPLED_NAMES]
    if sum(bool(re.fullmatch(EMAIL_ADDRESS, value)) for value in sample) > len(sample) / 2:
        return True
    names = [parts for parts in map(str.split, sample) if _is_full_name(parts)]
    # "Low Risk" and "High Risk" share a word, which most people's names do not.
    distinct_count = min(len({parts[0] for parts in names}), len({parts[-1] for parts in names}))
    return distinct_count >= max(MIN_NAMES, 0.75 * len(sample))


def _is_full_name(parts: list[str]) -> bool:
    if not 2 <= len(parts) <= 4 or re.search(r"[^\w'’.,-]|[\d_]", "".join(parts)):
        return False
    return parts[0][0].isupper() and parts[-1][0].isupper()


def find_rare_classes(classes: Array, class_codes: Array, groups: Array | None) -> list[str]:
    """`class_codes` has each row's index in `classes`, and `groups` each row's group."""
    is_rare = np.bincount(class_codes, minlength=len(classes)) < MIN_CLASS_ROWS
    if groups is not None:
        group_counts = pd.Series(groups).groupby(class_codes).nunique()
        is_rare[group_counts.index[group_counts < MIN_CLASS_GROUPS]] = True
    return [str(label) for label in classes[is_rare]]
