"""The roles that the options assign to columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from biasvar.errors import InputError
from biasvar.tables.names import find_name

SINGLE_COLUMN_ROLES = ("groups", "time", "weights", "exposure")
# For groups and time these values select a split, unless a column has exactly that name.
SPLIT_KEYWORDS = ("auto", "none")


@dataclass(frozen=True)
class ColumnRoles:
    """The indices of the columns that the options name."""

    targets: list[int]
    # Those of `SINGLE_COLUMN_ROLES` that have a column.
    index_by_role: dict[str, int]
    drop: set[int] = field(default_factory=set)
    keep: set[int] = field(default_factory=set)
    categories: set[int] = field(default_factory=set)
    # Columns from outside X, such as its index. They may mark groups or time, but are not features.
    auxiliary: set[int] = field(default_factory=set)

    def check_conflicts(self, names: Sequence[str]) -> None:
        """Raise `InputError` if a column has two incompatible roles."""
        assignments = [("target", index) for index in self.targets]
        assignments += self.index_by_role.items()
        assignments += [("drop", index) for index in self.drop.intersection(self.targets)]
        role_by_index: dict[int, str] = {}
        for role, index in assignments:
            if index in role_by_index:
                raise InputError(
                    f"Column {names[index]!r} is named twice: for {role_by_index[index]} and for "
                    f"{role}."
                )
            role_by_index[index] = role


def find_role_columns(header: Sequence[str], **name_by_role: str | None) -> dict[str, int]:
    """Return the column index of each role whose value names a column."""
    index_by_role = {}
    for role, name in name_by_role.items():
        if name is None:
            continue
        is_keyword = role in ("groups", "time") and name.lower() in SPLIT_KEYWORDS
        if name in header or not is_keyword:
            index_by_role[role] = find_name(name, header)
    return index_by_role
