"""The parts that the reader's one-line error messages share."""

import json
import shlex

from biasvar.errors import InputError

MAX_QUOTE_LENGTH = 60


class AmbiguousValueError(InputError):
    """A cell is ambiguous, or inconsistent with its column.

    `problem` is kept apart from `remedy`, because a DataFrame needs another remedy than a file.
    """

    def __init__(self, problem: str, remedy: str = "") -> None:
        super().__init__(f"{problem}. {remedy}." if remedy else problem)
        self.problem = problem


def format_option(name: str, value: str, *, as_list: bool = False) -> str:
    """Format an option as it is written in the config and on the command line."""
    config_value = json.dumps([value] if as_list else value, ensure_ascii=False)
    return f"`{name}: {config_value}` (`--{name} {shlex.quote(' '.join(value.split()))}`)"


def truncate_text(text: str) -> str:
    return text if len(text) <= MAX_QUOTE_LENGTH else text[:MAX_QUOTE_LENGTH] + "…"


def describe_cell(column_name: str, line: object, value: object) -> str:
    return f"Column {column_name!r} has {truncate_text(str(value))!r} on line {line}"
