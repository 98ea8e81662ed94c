"""The stored values of the scorers. Reading them needs no scikit-learn."""

from dataclasses import dataclass

from biasvar.arrays import Array
from biasvar.storage.records import Record


@dataclass(frozen=True, eq=False)
class Scores(Record, tag="scores"):
    """Arrays have shape (scorers, grid_size). `positive_label` is the class mapped to 1."""

    names: list[str]
    means: Array
    standard_errors: Array
    positive_label: str | None = None

    @property
    def columns(self) -> dict[str, Array]:
        return {
            name + suffix: values[index]
            for index, name in enumerate(self.names)
            for suffix, values in (("", self.means), ("_se", self.standard_errors))
        }
