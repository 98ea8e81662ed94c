"""Loading the config: the project's file, then each --configfile, then --config.

Snakemake's own loader keeps the last of two duplicate keys, reads a column named `no` as False and
`1e-3` as a string, and can be made to evaluate expressions. This loader does none of that.
"""

import re
from collections.abc import Iterable, Mapping
from functools import reduce
from pathlib import Path
from typing import Any

import yaml
from yaml.parser import ParserError
from yaml.scanner import ScannerError

from biasvar.errors import InputError
from biasvar.project import DEFAULT_CONFIG, LOCAL_CONFIG

TAG_PREFIX = "tag:yaml.org,2002:"
# Keys whose values are always strings: under a table's `data`, and anywhere else.
TABLE_STRING_KEYS = {
    *("table", "target", "test", "groups", "drop", "keep", "categories", "missing"),
    *("sheet", "header", "encoding", "time", "weights", "exposure"),
}
STRING_KEYS = {"title", "preprocess", "by"}
# Sections whose keys are names that the user chose, and so are always strings.
NAMED_SECTIONS = {"studies", "models"}
# The types of unquoted scalars, tried in order. YAML's dates, octals and base 60 are omitted.
SCALAR_PATTERNS = {
    "null": re.compile(r"|~|null|Null|NULL|None"),
    "bool": re.compile(r"true|false|yes|no|on|off", re.IGNORECASE),
    "int": re.compile(r"[-+]?[0-9]+(_[0-9]+)*"),
    "float": re.compile(
        r"[-+]?([0-9]+(_[0-9]+)*\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[-+]?\.inf|\.nan",
        re.IGNORECASE,
    ),
    "merge": re.compile("<<"),
}
# A pattern for the start of a line, and the syntax error that it indicates.
COMMON_SYNTAX_ERRORS = {
    rb" *\t": "it is indented with a tab. Indent with spaces",
    rb"[^#]*\xc2\xa0": "it has a no-break space, as web pages do. Type ordinary spaces",
    rb"```": "this is the fence of a Markdown code block, not YAML. Remove the line",
    rb" *\w+:[^\s:]": "a space is missing after the colon",
}


class _Loader(yaml.CSafeLoader):
    """Resolves unquoted scalars by `SCALAR_PATTERNS`."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> str:
        if kind is not yaml.ScalarNode or not implicit[0]:
            return super().resolve(kind, value, implicit)
        for type_name, pattern in SCALAR_PATTERNS.items():
            if pattern.fullmatch(value):
                return TAG_PREFIX + type_name
        return TAG_PREFIX + "str"


_Loader.add_constructor(TAG_PREFIX + "int", lambda _, node: int(node.value))


def load_config(
    files: Iterable[str | Path] = (), assignments: Iterable[str] = (), replace: bool = False
) -> dict[str, Any]:
    """Merge `files` and then the key=value `assignments` over the project's config.

    With `replace`, the project's config is read only if there is nothing else.
    """
    layers = [read_config_file(file) for file in files]
    for assignment in assignments:
        key, _, value = assignment.partition("=")
        layers.append({key: parse_yaml(value.encode(), f"--config {key}", key)})
    if not (replace and layers):
        project_file = LOCAL_CONFIG if LOCAL_CONFIG.exists() else DEFAULT_CONFIG
        layers.insert(0, read_config_file(project_file))
    return reduce(merge_configs, layers)


def merge_configs(base: Any, override: Any) -> Any:
    """Merge mappings recursively. Any other value of `override` replaces that of `base`."""
    if not isinstance(base, dict) or not isinstance(override, dict):
        return override
    return base | {key: merge_configs(base.get(key), value) for key, value in override.items()}


def convert_to_builtins(value: Any) -> Any:
    """Convert a config that another workflow built in Python to the types that YAML gives."""
    if isinstance(value, Mapping):
        return {key: convert_to_builtins(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [convert_to_builtins(item) for item in value]
    if hasattr(value, "tolist"):  # NumPy arrays and scalars
        return value.tolist()
    return str(value) if isinstance(value, str | Path) else value


def read_config_file(file: str | Path) -> dict[str, Any]:
    """Parse the YAML mapping in `file`. An empty file gives an empty mapping."""
    try:
        content = Path(file).read_bytes()
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from None
    document = parse_yaml(content, str(file))
    if document is not None and not isinstance(document, dict):
        raise InputError(f"{file} must hold keys with values, such as `seed: 1`.")
    return document or {}


def parse_yaml(content: bytes, origin: str, key: str = "") -> Any:
    """Parse a whole config, or the value of its top-level `key`. Errors start with `origin`."""
    loader = _Loader(content)
    try:
        root = loader.get_single_node()
        if root is None:
            return None
        _check_and_tag(root, key, set())
        return loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        raise InputError(f"{origin}, {_format_yaml_error(error, content)}") from None
    except yaml.YAMLError:
        raise InputError(f"{origin} is not plain UTF-8 text. Save it as UTF-8.") from None


def _check_and_tag(node: yaml.Node, parent_key: str, visited_ids: set[int]) -> None:
    """Reject duplicate keys, and tag the names of columns, files and studies as strings."""
    if isinstance(node, yaml.ScalarNode) or id(node) in visited_ids:
        return
    visited_ids.add(id(node))
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _check_and_tag(item, "", visited_ids)
        return
    is_table = parent_key == "data" and all(key.value != "generator" for key, _ in node.value)
    string_keys = TABLE_STRING_KEYS if is_table else STRING_KEYS
    line_numbers: dict[str, int] = {}
    for key, value in node.value:
        name = str(key.value)
        if name in line_numbers:
            problem = f"{name!r} is already set on line {line_numbers[name]}. Keep one of the two"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        line_numbers[name] = key.start_mark.line + 1
        if parent_key in NAMED_SECTIONS:
            if name != "<<":
                _tag_as_string(key)
            _check_and_tag(value, "", visited_ids)
        else:
            if name in string_keys and value.value not in ("", "~", "null"):
                _tag_as_string(value)
            _check_and_tag(value, name, visited_ids)


def _tag_as_string(node: yaml.Node) -> None:
    """Tag a scalar, or the scalars of a sequence, as strings."""
    items = node.value if isinstance(node, yaml.SequenceNode) else [node]
    for item in items:
        if isinstance(item, yaml.ScalarNode):
            item.tag = TAG_PREFIX + "str"


def _format_yaml_error(error: yaml.MarkedYAMLError, content: bytes) -> str:
    assert error.problem_mark is not None
    line_index, problem = error.problem_mark.line, error.problem or ""
    if not isinstance(error, ScannerError | ParserError) and "unhashable" not in problem:
        return f"line {line_index + 1}: {problem}."
    first_index = max(0, line_index - 1)  # the parser often reports these errors one line late
    suspect_lines = content.splitlines()[first_index : line_index + 1]
    for line_number, line in enumerate(suspect_lines, start=first_index + 1):
        for pattern, cause in COMMON_SYNTAX_ERRORS.items():
            if re.match(pattern, line):
                return f"line {line_number}: {cause}."
    if error.context_mark is not None and error.context_mark.line < line_index:
        problem += f" ({error.context} from line {error.context_mark.line + 1})"
    advice = "Check the indentation and brackets, and put 'quotes' around text with symbols"
    return f"line {line_index + 1}: {problem}. {advice}."
