"""The policy on which text a report may show. It imports no NumPy, so the workflow can use it."""

import ast
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from pathlib import PureWindowsPath
from typing import Any, Literal

ValueKind = Literal["identifier", "label", "text", "name", "model name", "note", "parameter"]

# Shorter numbers are too likely to equal a hyperparameter by coincidence.
MIN_IDENTIFIER_DIGITS = 4
MAX_CONTAINER_LENGTH = 8

# A path can contain spaces, so a match runs to a closing quote or the end of the text.
EXTERNAL_PATH = (
    r"(?:^/[^/\s]|(?<![\w<>)\]$%/.])"
    r"(?:/[^/\s][^/]*/|~[\w.-]*/|\.\.[\\/]|[A-Za-z]:[\\/]|\\{2,}\w|file:/|[\w+]+://))"
    r"""(?:[^'"`]|'(?=\w))*"""
)
RELATIVE_PATH = r"(?<![\w.-])(?:[\w.-]+[\\/])+[\w. -]*\.[A-Za-z]\w*"
EMAIL_ADDRESS = r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+"
PRIVATE_IN_TEXT = re.compile(f"{EXTERNAL_PATH}|{EMAIL_ADDRESS}")
PRIVATE_IN_LABEL = re.compile(f"{EXTERNAL_PATH}|{RELATIVE_PATH}|{EMAIL_ADDRESS}")

# Such as rbf, k-means++ or Quantile:alpha=0.9. A dot outside a number may start a file extension.
KEYWORD = re.compile(r"(?:[\w:=;+%-]|(?<=\d)\.(?=\d)){0,60}|<lambda>")
PRIVATE_PARAMETER = re.compile(
    r"(?:^|_)(?:dir|directory|folder|path|file|filename|memory|host"
    r"|user|username|author|owner|key|token|password|secret)$"
)
# Numbers in any other container may be identifiers.
NUMERIC_CONTAINER_PARAMETER = re.compile(
    r"(?:^|_)(?:size|range|shape|dim|layer|unit|width|weight|prior|lag|order|degree|quantile"
    r"|bound|scale|ratio|alpha|C)s?$"
)
# A note quotes with repr(), and writes an option between backticks.
QUOTATION = re.compile(
    r"""`(?:--)?(?P<option>[\w-]+)[^`]*`|(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
)
OPTIONS_WITH_TABLE_TEXT = ("missing", "sheet")
TOKEN = re.compile(r"[^\W_]+")


@dataclass(eq=False)
class Redactor:
    """`private_labels` are never shown. `public_labels` are column names and common classes."""

    private_labels: Collection[str] = ()
    public_labels: Collection[str] = ()
    _numbers: dict[str, dict[str, int]] = field(default_factory=dict, init=False)

    def redact(self, value: Any, kind: ValueKind, scope: str = "") -> Any:
        """Return `value` with its private parts replaced by numbered placeholders.

        `scope` is the column or parameter that holds `value`. Within one scope, equal values get
        equal placeholders and different values get different ones.

        identifier
            A person or a rare class. It is always replaced.
        label
            Any other class, segment or unit. Replaced if it contains a path or an e-mail address.
        text
            A column name, a title or a config value. Paths outside the working directory and
            e-mail addresses are replaced.
        name
            A scorer's name. Relative paths and private labels are replaced too.
        model name
            As `name`, but a short number stays: "depth 3" does not quote the class 3.
        note
            A sentence from the reader: as `text`, and so is each quotation but a public label.
        parameter
            Replaced unless it is a number, a keyword or a public label, or is built from those.
        """
        match kind:
            case "identifier":
                return self._get_placeholder(value, scope)
            case "label" if PRIVATE_IN_LABEL.search(str(value)):
                return self._get_placeholder(value, scope)
            case "text":
                return self._replace_matches(PRIVATE_IN_TEXT, value, scope)
            case "name":
                return self._replace_matches(self._private_pattern, value, scope)
            case "model name":
                return self._private_pattern.sub(
                    lambda match: self._redact_unless_short_number(match[0], scope), value
                )
            case "note":
                return self.redact(QUOTATION.sub(self._redact_quotation, value), "text", scope)
            case "parameter" if not self._is_public_parameter(scope, value):
                return self._get_placeholder(value, scope)
        return value

    def may_be_private(self, name: str) -> bool:
        """Return whether `redact` would change `name`, without numbering a placeholder."""
        return self._private_pattern.search(name) is not None

    @property
    def has_redacted(self) -> bool:
        return bool(self._numbers)

    def _get_placeholder(self, value: Any, scope: str) -> str:
        numbers = self._numbers.setdefault(scope, {})
        return f"[hidden {numbers.setdefault(str(value), len(numbers) + 1)}]"

    def _redact_unless_short_number(self, text: str, scope: str) -> str:
        is_short_number = text.isdecimal() and len(text) < MIN_IDENTIFIER_DIGITS
        return text if is_short_number else self._get_placeholder(text, scope)

    def _replace_matches(self, pattern: re.Pattern[str], text: str, scope: str) -> str:
        return pattern.sub(lambda match: self._get_placeholder(match[0], scope), text)

    @cached_property
    def _private_pattern(self) -> re.Pattern[str]:
        """Matches a private label in any case and with any separators, as in recall_very_rare."""
        patterns = [PRIVATE_IN_LABEL.pattern]
        for label in sorted(self.private_labels, key=lambda label: (-len(label), label)):
            if tokens := r"[\W_]*".join(TOKEN.findall(label)) or re.escape(label):
                patterns.append(rf"(?<![^\W_]){tokens}(?![^\W_])")
        return re.compile("|".join(patterns), re.IGNORECASE)

    @cached_property
    def _public_quotations(self) -> set[str]:
        return {repr(label) for label in self.public_labels}

    def _redact_quotation(self, match: re.Match[str]) -> str:
        if match["option"]:
            is_public = match["option"] not in OPTIONS_WITH_TABLE_TEXT
        else:
            is_public = match[0] in self._public_quotations
        return match[0] if is_public else self._get_placeholder(match[0], "")

    def _is_public_parameter(self, name: str, value: Any) -> bool:
        if value is None or isinstance(value, Real):
            return len(str(value)) < MIN_IDENTIFIER_DIGITS or str(value) not in self.private_labels
        if not isinstance(value, str) or PRIVATE_PARAMETER.search(name):
            return False
        if value in self.public_labels:
            return not PRIVATE_IN_LABEL.search(value)
        if KEYWORD.fullmatch(value):
            return not self._private_pattern.search(value)
        # Results store a swept estimator or container as its repr.
        if "#" in value or not value.endswith((")", "]", "}")):
            return False
        try:
            expression = ast.parse(value, mode="eval").body
        except SyntaxError, ValueError, RecursionError:
            return False
        return self._is_public_expression(name, expression)

    def _is_public_expression(self, name: str, node: ast.expr) -> bool:
        match node:
            case ast.Constant(value=value):
                return self._is_public_parameter(name, value)
            case ast.UnaryOp(operand=operand):
                return self._is_public_expression(name, operand)
            case ast.BinOp(left=left, op=ast.Add() | ast.Mult() | ast.Pow(), right=right):
                return all(self._is_public_expression(name, side) for side in (left, right))
            case ast.Call(func=ast.Name(), args=[], keywords=keywords):
                return all(
                    self._is_public_expression(keyword.arg or name, keyword.value)
                    for keyword in keywords
                )
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return self._are_public_numbers(name, items)
            case ast.Dict(keys=keys, values=weights):
                return self._are_public_numbers(name, keys) and all(
                    self._is_public_expression(name, weight) for weight in weights
                )
        return False

    def _are_public_numbers(self, name: str, nodes: Collection[ast.expr | None]) -> bool:
        """True for layer sizes, for example. Text in a container is assumed to be table data."""
        if len(nodes) > MAX_CONTAINER_LENGTH or not NUMERIC_CONTAINER_PARAMETER.search(name):
            return False
        return all(
            isinstance(node, ast.Constant)
            and isinstance(node.value, int | float)
            and str(node.value) not in self.private_labels
            for node in nodes
        )


def get_file_name(path: str) -> str:
    """Return the last component of a POSIX or Windows path. An input file's name is public."""
    return PureWindowsPath(path).name
