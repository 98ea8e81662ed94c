"""Discovery of the losses in this package, and lookup by name."""

from functools import cache

from biasvar.errors import InputError, suggest_closest_match
from biasvar.imports import import_submodules
from biasvar.metrics.losses.base import Loss


@cache
def discover_losses() -> dict[str, Loss]:
    """Return an instance of each `Loss` subclass in this package that declares a `name`."""
    return {
        member.name: member()
        for module in import_submodules("biasvar.metrics.losses")
        for member in vars(module).values()
        if isinstance(member, type) and issubclass(member, Loss) and "name" in vars(member)
    }


def get_loss(name: str | None, classifier: bool = False) -> Loss:
    """Return the loss with this name or alias. None means 0-1 for a `classifier`, else squared."""
    if name is None:
        name = "0-1" if classifier else "squared"
    for loss in discover_losses().values():
        if _normalize_name(name) in map(_normalize_name, (loss.name, *loss.aliases)):
            return loss
    raise InputError(f"There is no loss {name!r}. {suggest_closest_match(name, discover_losses())}")


def _normalize_name(name: object) -> str:
    return str(name).lower().replace("_", "-").replace(" ", "-")
