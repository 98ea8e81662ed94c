"""The answer's numeric records: the best model, and a change from today's error."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

MIN_CLEAR_GAIN = 0.02


@dataclass(frozen=True)
class FieldMapping(Mapping[str, Any]):
    """Base of dataclasses whose fields can also be read by key, like their JSON form."""

    def __iter__(self) -> Iterator[str]:
        return (field.name for field in fields(self))

    def __len__(self) -> int:
        return len(fields(self))

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]


@dataclass(frozen=True)
class Gain(FieldMapping):
    """A relative reduction of the current error and the resulting metric, with 90% intervals.

    Attributes
    ----------
    rows : int
        The training size that the gain applies to.
    gain : float
        The fraction of the mean loss that is removed: 0.25 is a quarter.
    gain_low, gain_high : float
        The bounds of its interval.
    value : float or None
        The headline metric, `Answer.metric`. None for a scorer that has no forecast.
    value_low, value_high : float or None
        The bounds of its interval.

    Examples
    --------
    >>> Gain(rows=200, gain=0.25, gain_low=0.1, gain_high=0.4)["gain"]
    0.25
    """

    rows: int
    gain: float
    gain_low: float
    gain_high: float
    value: float | None = None
    value_low: float | None = None
    value_high: float | None = None

    @property
    def is_clear(self) -> bool:
        """Whether the gain is at least 2% and its interval excludes 0."""
        return self.gain_low > 0 and self.gain >= MIN_CLEAR_GAIN


@dataclass(frozen=True)
class BestModel(FieldMapping):
    """The model that `Study.best` returns, with its own error and forecast.

    Attributes
    ----------
    name : str
        "challenger", or the name of one of the study's models.
    rows : int or None
        The training size that `error` and `value` apply to.
    error : float
        The mean loss on new rows.
    value : float
        The headline metric, `Answer.metric`, on new rows.
    value_low, value_high : float
        The bounds of its 90% interval.
    more_data : list of Gain
        The forecasts for 2, 4 and 8 times the rows.
    less_data : Gain or None
        On a table of at least 20,000 rows, the measurement at a tenth of them.
    scores : list of dict
        For each scorer, as in `Answer.scores`.
    targets : list of dict
        For each of several targets, in the loss's metric: `name`, `value`, `value_low`,
        `value_high`, `baseline_value` and `beats_baseline`.

    Examples
    --------
    >>> BestModel("ridge", 100, error=4.0, value=2.0, value_low=1.8, value_high=2.2)["value"]
    2.0
    """

    name: str
    rows: int | None
    error: float
    value: float
    value_low: float
    value_high: float
    more_data: list[Gain] = field(default_factory=list)
    less_data: Gain | None = None
    scores: list[dict[str, Any]] = field(default_factory=list)
    targets: list[dict[str, Any]] = field(default_factory=list)
