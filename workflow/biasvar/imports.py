"""Import objects by their dotted path, and inspect signatures and modules."""

import inspect
import pkgutil
import sys
import sysconfig
from annotationlib import Format
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from biasvar.errors import InputError, suggest_closest_match


def import_object(path: str) -> Any:
    """Return the object at `package.module.name`, searching the working directory last."""
    parent, _, name = path.replace(":", ".").rpartition(".")
    if not all(part.isidentifier() for part in [*parent.split("."), name]):
        raise InputError(f"{path!r} is not an import path such as 'sklearn.svm.SVR'.")
    # Extend sys.path only on demand, or a local file could shadow a library's optional import.
    package = parent.partition(".")[0]
    if package not in sys.modules and not find_spec(package) and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        module = import_module(parent)
    except ModuleNotFoundError as error:
        raise InputError(f"Cannot import {path!r}: {_describe_missing_module(error)}") from error
    except Exception as error:
        raise InputError(f"Importing {parent!r} failed: {error!r}") from error
    if not hasattr(module, name):
        public_names = [member for member in dir(module) if not member.startswith("_")]
        raise InputError(f"{parent!r} has no {name!r}. {suggest_closest_match(name, public_names)}")
    return getattr(module, name)


def _describe_missing_module(error: ModuleNotFoundError) -> str:
    package, _, name = (error.name or "").rpartition(".")
    search_path = getattr(sys.modules.get(package), "__path__", None)
    if search_path is None:
        return f"{error.name!r} is neither installed nor in the working directory."
    siblings = [module.name for module in pkgutil.iter_modules(search_path)]
    return f"{package!r} has no module {name!r}. {suggest_closest_match(name, siblings)}"


def get_signature(function: Callable[..., Any]) -> inspect.Signature:
    """Return the signature without evaluating annotations that only a type checker can resolve."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF)


def is_user_source_file(file: str | None) -> bool:
    """Return whether `file` exists outside the standard library and the installed packages."""
    if not file or not Path(file).is_file():
        return False
    path = Path(file).resolve()
    if "site-packages" in path.parts or "dist-packages" in path.parts:
        return False
    return not path.is_relative_to(Path(sysconfig.get_path("stdlib")).resolve())


def import_submodules(package: str) -> list[ModuleType]:
    """Import and return the direct submodules of `package`, to discover its plug-ins."""
    modules = pkgutil.iter_modules(import_module(package).__path__)
    return [import_module(f"{package}.{module.name}") for module in modules]
