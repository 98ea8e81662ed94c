"""The syntax digest and the imports of a Python file, obtained without running it."""

import ast
import hashlib
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from biasvar.orchestration.cache import Cache
from biasvar.output_paths import STATE

# Part of every cache key, so that a new Python or an edit to this module invalidates the cache.
_PARSER_VERSION = sys.version.encode() + Path(__file__).read_bytes()
_disk_cache = Cache(Path(STATE), is_writable=False)


class ParsedModule(NamedTuple):
    """`digest` ignores comments and layout. A name in `imports` may be relative or end in `.*`."""

    digest: str
    imports: list[str]


def set_parse_cache(disk_cache: Cache) -> None:
    global _disk_cache
    _disk_cache = disk_cache


@cache
def parse_module(file: Path) -> ParsedModule:
    """Cached on disk by content, since parsing the library would double the time of a no-op run."""
    source = file.read_bytes()
    content_digest = hashlib.sha256(_PARSER_VERSION + source).hexdigest()
    key = f"modules/{content_digest}"
    if entry := _disk_cache.get(key):
        return ParsedModule(*entry)
    try:
        tree = ast.parse(source)
    except SyntaxError, ValueError:  # the job that imports the file reports the error
        return ParsedModule(content_digest, [])
    syntax_digest = hashlib.sha256(ast.dump(tree).encode()).hexdigest()
    module = ParsedModule(syntax_digest, sorted(set(_find_imports(tree))))
    _disk_cache.put(key, module)
    return module


def _find_imports(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.If(test=ast.Name(id="TYPE_CHECKING")):
            return
        case ast.Import(names=aliases):
            yield from (alias.name for alias in aliases)
        case ast.ImportFrom(module=module, names=aliases, level=level):
            prefix = "." * level + (f"{module}." if module else "")
            yield from (prefix + alias.name for alias in aliases)
        case ast.Call(func=ast.Name(id="import_submodules"), args=[package, *_]):
            yield f"{package.value!s}.*" if isinstance(package, ast.Constant) else ".*"
        case ast.Call(func=ast.Name(id="find_spec" | "import_module"), args=[ast.Constant(name)]):
            yield str(name)
    for child in ast.iter_child_nodes(node):
        yield from _find_imports(child)
