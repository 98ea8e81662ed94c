"""`CleanTable`, the result of reading a table, and its form on disk."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from biasvar.files import read_json, write_atomically, write_json

Task = Literal["regression", "classification"]
OPTIONAL_PARTS = ("groups", "weights", "exposure", "lines")
# The name of `CleanTable.lines`. No other column can have it, because the reader strips names.
LINE_COLUMN = " line"


@dataclass(frozen=True, eq=False)
class CleanTable:
    """A table that is ready to model, as `read_table` and `from_frame` return it.

    Categories, free text and class labels have the dtype `str`, and all other features and targets
    float64. A missing value is NaN. All parts have the same rows, indexed from 0. Each
    parameter is also an attribute.

    Parameters
    ----------
    X : pandas.DataFrame
        The features. Dates are days since 1970-01-01, and times of day are hours.
    y : pandas.Series or pandas.DataFrame
        The target, or a DataFrame of several targets. It has no missing values.
    groups : pandas.Series or None
        Each row's group identifier, if `groups` was given.
    task : {"regression", "classification"}
        The task that was requested, or else inferred from the target.
    notes : dict
        How each column was read ("columns"), what was dropped and why ("columns_left_out",
        "rows_left_out"), the reason for the task ("task_reason"), and further "remarks".
    identifiers : pandas.DataFrame
        The columns that are not features because they identify rows. They may still mark groups.
    weights : pandas.Series or None
        The positive row weights, if `weights` was given.
    exposure : pandas.Series or None
        The positive exposures, if `exposure` was given.
    lines : pandas.Series or None
        Each row's line number in the file. The rows of a DataFrame are numbered from 1.

    Attributes
    ----------
    time : pandas.Series or None
        The column that orders the rows, if `time` was given.
    description : dict
        The task, the column names by role, and the notes, as `save` writes them.

    Examples
    --------
    >>> import pandas as pd
    >>> from biasvar.tables import from_frame
    >>> frame = pd.DataFrame({"order_id": range(100, 130), "size": [31.5, 48.0, 75.5] * 10})
    >>> table = from_frame(frame, [None] + [row**2 / 8 for row in range(29)])
    >>> list(table.X), list(table.identifiers), table.task
    (['size'], ['order_id'], 'regression')
    >>> table.notes["rows_left_out"]
    [{'reason': "no value for 'y'", 'count': 1, 'lines': [1]}]
    >>> table.take([0, 2]).lines.tolist()
    [2, 4]
    """

    X: pd.DataFrame
    y: pd.Series | pd.DataFrame
    groups: pd.Series | None
    task: Task
    notes: dict[str, Any]
    identifiers: pd.DataFrame = field(default_factory=pd.DataFrame)
    weights: pd.Series | None = None
    exposure: pd.Series | None = None
    lines: pd.Series | None = None

    def __post_init__(self) -> None:
        if self.identifiers.columns.empty:
            object.__setattr__(self, "identifiers", pd.DataFrame(index=self.X.index))

    @property
    def time(self) -> pd.Series | None:
        """The column that orders the rows, or None if `time` was not given."""
        name = self.notes.get("time")
        if name is None:
            return None
        return self.X[name] if name in self.X else self.identifiers[name]

    @property
    def description(self) -> dict[str, Any]:
        """The content of table.json: the task, the column names by role, and the notes."""
        parts = self._get_parts()
        return {
            "task": self.task,
            "target": self.y.name if isinstance(self.y, pd.Series) else list(self.y.columns),
            "identifiers": list(self.identifiers.columns),
            **{key: parts[key].name if key in parts else None for key in OPTIONAL_PARTS},
            "notes": self.notes,
        }

    def take(self, rows: np.ndarray | list[int]) -> Self:
        """Select rows by position.

        Parameters
        ----------
        rows : array-like of int
            The row indices, from 0.

        Returns
        -------
        CleanTable
            The selected rows of every part, reindexed from 0. The notes are unchanged.
        """
        parts = self._get_parts().items()
        return replace(self, **{key: part.take(rows).reset_index(drop=True) for key, part in parts})

    def save(self, directory: str | Path) -> None:
        """Write table.parquet and table.json. The same table always gives the same bytes.

        Parameters
        ----------
        directory : str or pathlib.Path
            The output directory. It is created if necessary.
        """
        frame = pd.concat(self._get_parts().values(), axis=1)
        with write_atomically(Path(directory, "table.parquet")) as temporary_path:
            frame.to_parquet(temporary_path, index=False)
        write_json(Path(directory, "table.json"), self.description)

    @classmethod
    def load(cls, directory: str | Path) -> Self:
        """Read a table that `save` wrote.

        Parameters
        ----------
        directory : str or pathlib.Path
            The directory that holds table.parquet and table.json.

        Returns
        -------
        CleanTable
            A table equal to the one that was saved.
        """
        description = read_json(Path(directory, "table.json"))
        frame = pd.read_parquet(Path(directory, "table.parquet"))
        parts = {key: frame.pop(description[key]) for key in OPTIONAL_PARTS if description.get(key)}
        y, identifiers = frame[description["target"]], frame[description.get("identifiers", [])]
        X = frame.drop(columns=[*pd.DataFrame(y), *identifiers])
        groups = parts.pop("groups", None)
        return cls(X, y, groups, description["task"], description["notes"], identifiers, **parts)

    def _get_parts(self) -> dict[str, Any]:
        """Return the DataFrames and Series that are set, by attribute name."""
        parts = {key: getattr(self, key) for key in ("X", "y", "identifiers", *OPTIONAL_PARTS)}
        return {key: part for key, part in parts.items() if part is not None}
