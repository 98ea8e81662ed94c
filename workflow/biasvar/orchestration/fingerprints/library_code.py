"""Fingerprints of the scripts: the biasvar code and the library versions that each depends on."""

import sys
from collections.abc import Collection, Iterable
from functools import cache
from importlib import metadata
from importlib.util import resolve_name
from pathlib import Path

from biasvar.book.discovery import import_source
from biasvar.errors import InputError
from biasvar.orchestration.checksums import compute_checksum, hash_text
from biasvar.orchestration.fingerprints.parsing import parse_module
from biasvar.project import PACKAGE, SCRIPTS

# By script: the directories whose modules or data files it loads by name, not with an import.
DYNAMIC_DEPENDENCIES = {
    **dict.fromkeys(["fit", "challenge", "forecast", "lesson", "preflight"], ("models",)),
    "notebook": ("models", "api"),
    "report": ("report", "book/templates"),
    "r_course_notes": ("book/sources/course_notes/r",),
}
# The entry points import the whole table reader, and are followed only for READER_SCRIPTS. Other
# jobs depend on the reader only if their study has a table, and then rerun after `read_table`.
READER_SCRIPTS = ("read_table", "preflight", "notebook")
READER_ENTRY_POINTS = (PACKAGE / "tables/__init__.py", PACKAGE / "tables/study_tables.py")

DISTRIBUTION_NAMES = {
    "PIL": "pillow",
    "dateutil": "python-dateutil",
    "markdown_it": "markdown-it-py",
    "sklearn": "scikit-learn",
}
TRANSITIVE_LIBRARIES = {
    "matplotlib": ("PIL", "contourpy", "kiwisolver"),
    "pandas": ("numpy", "pyarrow"),
}
UNTRACKED_LIBRARIES = {
    # They affect no result.
    *("filelock", "joblib", "platformdirs", "psutil", "rattler", "threadpoolctl", "tqdm", "yaml"),
    "lazy_loader",
    # They run only if a config names them, and user_code.py then tracks them.
    *("catboost", "xgboost"),
    # It runs in the R environment, whose versions are recorded separately.
    "rpy2",
}


def fingerprint_script(script: str, extra_files: Iterable[Path] = ()) -> str:
    """Return a digest of workflow/scripts/<script>.py, `extra_files` and their dependencies."""
    return _fingerprint_script(script, tuple(extra_files))


@cache
def _fingerprint_script(script: str, extra_files: tuple[Path, ...]) -> str:
    return fingerprint_files(list_script_files(script, extra_files))


def list_script_files(script: str, extra_files: Iterable[Path] = ()) -> list[Path]:
    """Return the files that determine the output of `script`."""
    files = [SCRIPTS / f"{script}.py", *extra_files]
    for directory in DYNAMIC_DEPENDENCIES.get(script, ()):
        files += _list_code_files(PACKAGE / directory)
    return follow_imports(files, () if script in READER_SCRIPTS else READER_ENTRY_POINTS)


def list_source_files(sources: Iterable[str], prefix: str = "") -> list[Path]:
    """Return the files in the packages of the book's `sources` whose names start with `prefix`."""
    directories = [Path(import_source(source).__path__[0]) for source in sources]
    files = [file for directory in directories for file in _list_code_files(directory)]
    return [file for file in files if file.name.startswith(prefix)]


def follow_imports(files: Iterable[Path], leaves: Collection[Path] = ()) -> list[Path]:
    """Return `files` and the biasvar modules that they import, except through `leaves`."""
    visited: set[Path] = set()
    pending = list(files)
    while pending:
        file = pending.pop()
        if file in visited:
            continue
        visited.add(file)
        if file not in leaves:
            pending += _find_imported_files(file) - visited
    # By name first, so that a checkout and an installed package give the same order.
    return sorted(visited, key=lambda file: (file.name, file.parent.name, file))


@cache
def find_module_files(name: str) -> list[Path]:
    """Return the biasvar files that importing the dotted `name` executes."""
    *parents, last = parts = name.split(".")
    if parts[0] != PACKAGE.name:
        return []
    directory = PACKAGE.parent.joinpath(*parents)
    if last == "*":
        candidates = list(directory.rglob("[!.#]*.py"))
    else:
        candidates = [directory / f"{last}.py", directory / last / "__init__.py"]
    return [*find_module_files(".".join(parents)), *filter(Path.is_file, candidates)]


def fingerprint_files(files: list[Path]) -> str:
    """Return a digest of `files`, the Python version and the versions of imported libraries."""
    digests = [
        parse_module(file).digest if file.suffix == ".py" else get_file_checksum(file)
        for file in files
    ]
    python_version = f"{sys.version_info.major}.{sys.version_info.minor}"
    return hash_text(*digests, *get_library_versions(files).values(), python_version)


def get_library_versions(files: list[Path]) -> dict[str, str]:
    """Return the versions of the tracked libraries that `files` import, by distribution name."""
    modules = {name.partition(".")[0] for file in files for name in _list_imports(file)}
    modules |= {library for name in modules for library in TRANSITIVE_LIBRARIES.get(name, ())}
    modules -= {PACKAGE.name, *UNTRACKED_LIBRARIES, *sys.stdlib_module_names}
    return {
        DISTRIBUTION_NAMES.get(module, module): get_installed_version(module)
        for module in sorted(modules)
    }


@cache
def get_installed_version(module: str) -> str:
    """Return the version of the distribution that provides the top-level `module`."""
    try:
        return metadata.version(DISTRIBUTION_NAMES.get(module, module))
    except metadata.PackageNotFoundError:  # this search is slow, so it is only the fallback
        distributions = metadata.packages_distributions().get(module, [])
        return " ".join(map(metadata.version, sorted(distributions)))


@cache
def get_file_checksum(file: str | Path) -> str:
    """Return the checksum of a file or directory, which is read once per process."""
    try:
        return compute_checksum(Path(file).expanduser())
    except OSError as error:
        raise InputError(f"Cannot read {str(file)!r}: {error.strerror}.") from error


@cache
def _list_code_files(directory: Path) -> list[Path]:
    """Return the files below `directory`, except bytecode and editors' backup files."""
    return [
        file
        for file in sorted(directory.rglob("[!.#]*.*[!~]"))
        if file.parent.name != "__pycache__" and file.is_file()
    ]


@cache
def _find_imported_files(file: Path) -> set[Path]:
    return {imported for name in _list_imports(file) for imported in find_module_files(name)}


@cache
def _list_imports(file: Path) -> list[str]:
    """Return the absolute names that `file` imports, including its own package."""
    if file.suffix != ".py":
        return []
    names = parse_module(file).imports
    if not file.is_relative_to(PACKAGE):
        return names
    package = ".".join(file.parent.relative_to(PACKAGE.parent).parts)
    return [package, *(resolve_name(name, package) for name in names)]
