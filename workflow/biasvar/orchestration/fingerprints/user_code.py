"""Fingerprints of the modules that a config names, obtained without importing them."""

import sys
from collections.abc import Iterator
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from biasvar.imports import is_user_source_file
from biasvar.orchestration.checksums import hash_text
from biasvar.orchestration.fingerprints.library_code import (
    find_module_files,
    fingerprint_files,
    follow_imports,
    get_installed_version,
    list_script_files,
)
from biasvar.orchestration.fingerprints.parsing import parse_module

IMPORT_PATH_KEYS = ("estimator", "function", "generator")
# The fingerprint of the script covers these. The empty name is that of a relative import.
SKIPPED_MODULES = {"", "biasvar", "numpy", "scipy", "pandas", "sklearn", *sys.stdlib_module_names}


def fingerprint_named_modules(config: Any) -> dict[str, str]:
    """Return a digest of each user module that `config` reaches, and each package's version."""
    fingerprints: dict[str, str] = {}
    pending = [path.replace(":", ".") for path in _find_import_paths(config)]
    while pending:
        import_path = pending.pop()
        module = import_path.partition(".")[0]
        biasvar_files = set(find_module_files(import_path)) - _get_fit_files()
        if biasvar_files:
            fingerprints[import_path] = fingerprint_files(follow_imports(biasvar_files))
        elif module not in fingerprints and module not in SKIPPED_MODULES:
            fingerprints[module], imports = _fingerprint_module(module)
            pending += imports
    return fingerprints


@cache
def _get_fit_files() -> set[Path]:
    return set(list_script_files("fit"))


def _find_import_paths(config: Any) -> Iterator[str]:
    if isinstance(config, dict):
        for key, value in config.items():
            if key in IMPORT_PATH_KEYS and isinstance(value, str) and {".", ":"} & set(value):
                yield value
            yield from _find_import_paths(value)
    elif isinstance(config, list):
        for item in config:
            yield from _find_import_paths(item)


@cache
def _fingerprint_module(name: str) -> tuple[str, list[str]]:
    """Return `(digest, imports)` for a user's top-level module; `(version, [])` for a package."""
    spec = find_spec(name) or PathFinder.find_spec(name, [str(Path.cwd())])
    if spec is None:
        return "missing", []
    if spec.origin and not is_user_source_file(spec.origin):
        return get_installed_version(name), []
    directories = spec.submodule_search_locations or []
    files = [file for path in directories for file in sorted(Path(path).rglob("[!.]*.py"))]
    if files and not is_user_source_file(str(files[0])):  # an installed namespace package
        return get_installed_version(name), []
    if not files and spec.origin:
        files = [Path(spec.origin)]
    modules = [parse_module(file) for file in files]
    imports = [imported for module in modules for imported in module.imports]
    return hash_text(*(module.digest for module in modules)), imports
