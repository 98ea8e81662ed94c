"""The kinds of sentence that an answer can hold. benchmarks/ checks each kind against refits."""

from enum import StrEnum, auto
from typing import Self


class Kind(StrEnum):
    """What a sentence claims. The members are grouped by the section that holds them."""

    # best
    BEST_MODEL = auto()
    SAMPLE = auto()
    # verdict
    LEAKAGE = auto()
    NO_SIGNAL = auto()
    LAST_VALUE_UNBEATEN = auto()
    TEST_SET_SHIFT = auto()
    EXACT_FIT = auto()
    ROWS_HELP = auto()
    ROWS_GAIN_LITTLE = auto()
    INCONCLUSIVE = auto()  # also in the section on time
    RICHER_MODEL_HELPS = auto()
    RICHER_MODEL_NO_GAIN = auto()
    PROCESS_NOISE = auto()
    PROCESS_LIMIT = auto()
    # warnings
    ERROR_WITHOUT_LEAKS = auto()
    VERY_LOW_ERROR = auto()
    TEST_SET_MISMATCH = auto()
    # numbers
    HEADLINE = auto()
    TARGET_ERROR = auto()
    BASELINE = auto()
    BRIER_GAIN = auto()
    MORE_DATA = auto()
    LESS_DATA = auto()
    RICHER_MODEL_GAIN = auto()
    GOAL_MET = auto()
    GOAL_REACHABLE = auto()
    GOAL_UNCLEAR = auto()
    GOAL_UNREACHABLE = auto()
    GOAL_PROBABILITIES = auto()
    ROWS_TO_SETTLE = auto()
    PROCESS_ERROR = auto()
    DEFINITION = auto()
    # scores and segments
    SCORE = auto()
    SCORE_FORECAST = auto()
    POSITIVE_CLASS = auto()
    SEGMENTS = auto()
    # time
    DRIFT = auto()
    NO_DRIFT = auto()
    OLDER_ROWS_HELP = auto()
    OLDER_ROWS_ADD_LITTLE = auto()
    OLDER_ROWS_HARM = auto()
    # split
    SPLIT = auto()
    SHUFFLED_ERROR = auto()
    # models
    EQUIVALENT_MODELS = auto()
    SELECTION_CRITERION = auto()
    INEFFECTIVE_PARAMETERS = auto()
    UNRANKED_MODELS = auto()
    LEARNING_CURVE = auto()
    TERMS_SAMPLE = auto()
    SCHEME_CAVEAT = auto()


class Sentence(str):
    """The text of a sentence, tagged with its `kind`."""

    kind: Kind

    def __new__(cls, kind: Kind, text: str) -> Self:
        sentence = super().__new__(cls, text)
        sentence.kind = kind
        return sentence
