"""Finding a source's package, data files, figures and claims. It loads without NumPy."""

import pkgutil
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType


@dataclass(frozen=True)
class Citation:
    """A teaching text. `title`, `author` and `url` are None if the text does not state them."""

    description: str
    title: str | None = None
    author: str | None = None
    url: str | None = None


def import_source(source: str) -> ModuleType:
    """Import the package of `source`, given by its name in the config, such as "blog-post"."""
    return import_module(f"biasvar.book.sources.{source.replace('-', '_')}")


def read_source_file(source: str, filename: str) -> str:
    """Return the text of a data file in the package of `source`."""
    return Path(import_source(source).__path__[0], filename).read_text("utf-8")


def list_declarations[T](source: str, module_prefix: str, declaration_type: type[T]) -> list[T]:
    """List the instances of `declaration_type` in the modules named `module_prefix`*.

    The order is by module name, and then by position in the module.
    """
    package = import_source(source)
    declarations: list[T] = []
    for module_info in pkgutil.iter_modules(package.__path__):
        if module_info.name.startswith(module_prefix):
            module = import_module(f"{package.__name__}.{module_info.name}")
            members = vars(module).values()
            declarations += [member for member in members if isinstance(member, declaration_type)]
    return declarations
