"""The types that an archive may hold, identified by tags that survive a rename or a move."""

import sys
from typing import Any

from biasvar.imports import import_submodules

_types_by_tag: dict[str, type[Record]] = {}
_tags_by_type: dict[type[Record], str] = {}
_plugin_packages: list[str] = []


class Record:
    """Base of the classes that an archive stores: a dataclass by its fields, any class by its tag.

    Declare a stored class as `class Terms(Record, tag="terms")`. A tag never changes, and renaming
    a field needs a new format in `migrations`. A class is registered when its module is imported.
    If a base class declares `has_plugins=True`, the modules of its package are imported on demand.
    """

    def __init_subclass__(
        cls, tag: str | None = None, has_plugins: bool = False, **kwargs: Any
    ) -> None:
        super().__init_subclass__(**kwargs)
        if has_plugins:
            _plugin_packages.append(sys.modules[cls.__module__].__package__ or cls.__module__)
        if tag is None:
            return
        registered = _types_by_tag.get(tag, cls)
        if (registered.__module__, registered.__name__) != (cls.__module__, cls.__name__):
            raise TypeError(f"{cls.__name__} and {registered.__name__} both have the tag {tag!r}.")
        _types_by_tag[tag] = cls
        _tags_by_type[cls] = tag


def get_tag(record_type: type[Record]) -> str:
    """Return the tag that `record_type` itself declares; tags are not inherited."""
    if record_type not in _tags_by_type:
        raise TypeError(f"{record_type.__name__} cannot be stored: its class declares no `tag`.")
    return _tags_by_type[record_type]


def get_record_type(tag: str) -> type[Record]:
    """Return the class that declares `tag`. Raise KeyError if there is none."""
    if tag not in _types_by_tag:
        for package in _plugin_packages:
            import_submodules(package)
    return _types_by_tag[tag]
