"""Heuristics on column names. A match is weak evidence, and many names match nothing.

The patterns apply to the output of `normalize_name`. Figures depend on this module through
redaction, so it must not import the table reader: a change there would redraw them all.
"""

import re
from typing import Literal

type NameCategory = Literal["identifier", "person", "thing", "none", "category", "quantity"]


def _compile_word_pattern(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(words.split())})\b")


PERSON_WORDS = """subject subj patient participant person individual respondent customer client
    user member employee worker student pupil child kid woman mother player athlete speaker rater
    donor volunteer driver animal mouse rat dog cow pig chick bird account device"""
UNIT_WORDS = """firm company school hospital clinic center centre site store shop station country
    state county household family hh litter plant tree plot batch lot machine unit engine sensor
    vehicle session cluster team name ticker symbol stock product item sku specimen case airline"""
# Locations are groups only if they are observed repeatedly. Otherwise they are categories.
LOCATION_WORDS = "country state county site"
# These units share one calendar, whereas each patient or engine has its own day 10.
SHARED_CALENDAR_WORDS = (
    "store shop product item sku firm company ticker symbol stock station country state"
)
PERSON = re.compile(
    rf"(?:{'|'.join(PERSON_WORDS.split())})(?: ?(?:no|nr|num|number|code|key|name))?"
)
UNIT = _compile_word_pattern(f"{PERSON_WORDS} {UNIT_WORDS} no nr code key ref")
IDENTIFIER = re.compile(
    r"(?:.+ )?(?:id|uuid|guid|identifier|mrn)(?: \d+)?|id .+|id(?:code|no|nr|num|number)"
    rf"|(?:{'|'.join(PERSON_WORDS.split() + UNIT_WORDS.split())}"
    r"|[psu]|pat|sub|usubj|fam|order|movie) ?id"
)
CATEGORY = _compile_word_pattern(
    """neighbou?rhood district borough suburb ward zone area region province city town location zip
    zipcode postcode postal category type class kind genre brand make manufacturer colou?r grade
    level status segment channel department dept sector industry occupation job education race
    ethnicity religion language species breed variety treatment trt condition method source"""
)
QUANTITY = _compile_word_pattern(
    """age count n total amount size price cost income score rate weight height length dose hours?
    minutes? seconds? days? weeks? months? quarter years? yr time date period wave visit trial
    temp temperature experience duration"""
)

# Dates that are attributes of a person or unit, and not the time of the observation.
ATTRIBUTE_DATE = re.compile(
    r"birth|\b(?:dob|bday|bdate|born|geburt\w*|naissance|nacimiento|built|construct\w*|founded"
    r"|manufactur\w*|expir\w*|matur\w*|renovat\w*|remod\w*|since|death|died|dod|hired?"
    r"|last|fu|follow\w*|churn\w*|cancel\w*|exit)\b"
)
EVENT_DATE = re.compile(r"date|time|\b(?:day|week|month|quarter|year|period|ds|dt|ts|at|datum)\b")
GENERIC_DATE_NAMES = {"date", "datetime", "date time", "timestamp", "time", "day", "ds", "index"}
DATE_WORD = _compile_word_pattern("date datetime timestamp datum")
CALENDAR = _compile_word_pattern(
    "date datetime timestamp year yr yearmonth yyyymm yyyymmdd datum jahr"
)
COUNTER = re.compile(
    r"(?:time ?)?(?:t|ts|time|step|period|day|week|month|quarter|hour)(?: \w+)?"
    r"|doy|yday|day ?of ?year|julian(?: day)?"
)
# The parts of a date that is split over several columns: each one's name, and its length in days.
DATE_PARTS = {
    "year": (re.compile("year|yr"), 372.0),
    "quarter": (re.compile("quarter|qtr"), 93.0),
    "month": (re.compile("month|mnth|mo"), 31.0),
    "week": (re.compile("week"), 7.0),
    "day": (re.compile("day"), 1.0),
    "hour": (re.compile("hour|hr"), 1 / 24),
}


def normalize_name(name: object) -> str:
    """Return the words of `name` in lower case, joined by single spaces."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)", " ", str(name))
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def classify_name(name: str) -> NameCategory:
    """Classify a normalized `name`. A category or quantity takes precedence: `patient age`."""
    if PERSON.fullmatch(name):
        return "person"
    if CATEGORY.search(name):
        return "category"
    if IDENTIFIER.fullmatch(name):
        return "quantity" if QUANTITY.search(name) else "identifier"
    if QUANTITY.search(name):
        return "quantity"
    return "thing" if UNIT.search(name) else "none"


def is_name_among(name: str, words: str) -> bool:
    """Return whether `name` is among the space-separated `words`, ignoring a suffix like `id`."""
    return re.sub(r" ?(?:id|no|nr|nbr|num|number|code|key|name)$", "", name) in words.split()
