"""One model's learning curve and forecast, expressed in a metric."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from biasvar.arrays import Array
from biasvar.evaluation.forecast import DEFAULT_SIZE_MULTIPLES, Forecast
from biasvar.evaluation.records import (
    LARGE_TABLE_ROWS,
    REDUCTION_FACTOR,
    LearningCurve,
    Performance,
    ScoreCurve,
)
from biasvar.summary.gains import Gain
from biasvar.summary.metric import Metric, find_metric_name

GAIN_COLUMNS = ["rows", "gain", "gain_low", "gain_high"]
VALUE_COLUMNS = ["value", "value_low", "value_high"]
# Groups and time steps stay whole, so a curve may end this factor above a tenth of the rows.
MAX_SIZE_EXCESS = 1.1


@dataclass(frozen=True, eq=False)
class MetricCurve:
    """`performance` in `metric`. A score is forecast through its shortfall from a perfect score.

    Without `can_gain`, as when the baseline is not beaten, the central forecast is flat.
    """

    performance: Performance
    metric: Metric
    can_gain: bool = True
    interval_factor: float = 1.0  # widens the interval of the measured error

    @property
    def rows(self) -> int:
        """The table's size, or without a forecast the measured training size."""
        curve = self.performance.curve
        return (
            curve.table_row_count
            if self.performance.has_forecast
            else int(curve.training_sizes[-1])
        )

    @property
    def error(self) -> float:
        """The mean loss at `rows`."""
        return self._make_forecast(self.performance.curve).error

    @property
    def has_forecast(self) -> bool:
        return self.performance.has_forecast and self.forecast is not None

    @cached_property
    def forecast(self) -> Forecast | None:
        """The forecast of the loss or of the shortfall. None for a score without a shortfall."""
        if not self.metric.is_score:
            return self._make_forecast(self.performance.curve)
        if self._score is None or self._score.shortfalls is None:
            return None
        forecast = self._make_forecast(self._score.shortfalls)
        return replace(forecast, is_rate=self.metric.bounds == (0, 1))

    @cached_property
    def current(self) -> tuple[float, float, float]:
        """The metric at `rows`, and the bounds of its 90% interval."""
        if self.forecast is not None:
            value, low, high = self.predict_values([self.rows])[VALUE_COLUMNS].iloc[0]
            return value, low, high
        if self._score is None:
            return np.nan, np.nan, np.nan
        score = self._score.score
        margin = self.performance.curve.critical_value * self._score.score_se
        low, high = np.clip([score - margin, score + margin], *self.metric.bounds)
        return score, float(low), float(high)

    def convert_to_values(self, errors: ArrayLike) -> Array:
        """Convert errors of `forecast` to the metric, within its range."""
        if self._score is not None:
            values = self._score.best_score - np.asarray(errors)
        else:
            loss = self.performance.curve.loss
            values = np.vectorize(
                lambda error: loss.to_display_metric(error).value, otypes=[float]
            )(errors)
        return np.clip(values, *self.metric.bounds)

    def convert_to_error(self, value: float) -> float:
        """Invert `convert_to_values`."""
        if self._score is not None:
            return self._score.best_score - value
        return self.performance.curve.loss.from_display_metric(value)

    def predict_values(self, rows: Iterable[int]) -> pd.DataFrame:
        """Return `forecast.predict_errors(rows)` with the `VALUE_COLUMNS`."""
        assert self.forecast is not None
        table = self.forecast.predict_errors(rows)
        values = self.convert_to_values(table[["error", "error_low", "error_high"]])
        return table.assign(
            value=values[:, 0],
            value_low=values[:, 1:].min(axis=1),
            value_high=values[:, 1:].max(axis=1),
        )

    def list_gains(self, rows: list[int] | None = None) -> list[Gain]:
        """Return the loss's gains and the metric, by default at 2, 4 and 8 times `self.rows`."""
        if not self.performance.has_forecast:
            return []
        rows = rows or [multiple * self.rows for multiple in DEFAULT_SIZE_MULTIPLES[1:]]
        table = self._make_forecast(self.performance.curve).predict_errors(rows)[GAIN_COLUMNS]
        if self.forecast is not None:
            table = table.join(self.predict_values(rows)[VALUE_COLUMNS])
        return [Gain(**record) for record in table.to_dict("records")]

    def find_reduced_size(self) -> Gain | None:
        """Return the measurement at a tenth of a large table, if the curve reaches that size."""
        rows = self.rows // REDUCTION_FACTOR
        smallest_size = self.performance.curve.training_sizes[0]
        if self.rows < LARGE_TABLE_ROWS or smallest_size > MAX_SIZE_EXCESS * rows:
            return None
        return next(iter(self.list_gains([rows])), None)

    def convert_to_scorer(self, score: ScoreCurve) -> Self:
        """Return the same model's curve in one of `performance.scores`."""
        return replace(self, metric=Metric.from_scorer(score.name, self.metric.target_units, score))

    def convert_to_metric(self, name: str) -> Self | None:
        """Return the same model's curve in the scorer or loss metric `name`, if it was measured."""
        loss = self.performance.curve.loss
        scores = {score.name: score for score in self.performance.scores}
        metric_name = find_metric_name(name, loss, scores)
        if metric_name is None:
            return None
        if metric_name in scores:
            return self.convert_to_scorer(scores[metric_name])
        return replace(self, metric=Metric.from_loss(loss, self.metric.target_units))

    @cached_property
    def _score(self) -> ScoreCurve | None:
        scores = self.performance.scores if self.metric.is_score else []
        return next((score for score in scores if score.name == self.metric.name), None)

    def _make_forecast(self, curve: LearningCurve) -> Forecast:
        critical_value = self.interval_factor * curve.critical_value
        curve = replace(curve, table_row_count=self.rows, critical_value=critical_value)
        return Forecast(curve, can_gain=self.can_gain)
