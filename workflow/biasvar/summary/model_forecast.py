"""One model's forecast, with the questions that a user asks about a goal."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from biasvar.errors import InputError, check_integer
from biasvar.evaluation.forecast import MAX_FORECAST_ROWS, Forecast
from biasvar.evaluation.records import Performance, ScoreCurve
from biasvar.evaluation.required_rows import RequiredRows
from biasvar.summary.goal import GoalEstimate
from biasvar.summary.goal_argument import Goal, check_goal, split_goal
from biasvar.summary.metric import Metric
from biasvar.summary.metric_curve import VALUE_COLUMNS, MetricCurve


@dataclass(frozen=True, eq=False)
class ModelForecast(Forecast):
    """A `Forecast` of the loss, with the learning curve of each scorer in `scores`."""

    scores: Sequence[ScoreCurve] = field(default=(), kw_only=True)

    def estimate_rows(self, goal: Goal) -> RequiredRows:
        """Estimate the training size that reaches `goal`, with its 90% interval.

        The interval includes the uncertainty of the current error.

        Parameters
        ----------
        goal : float or dict of str to float
            As in `compare`: a value of the first scorer, or else of the RMSE, the error rate or
            the loss. A dict such as `{"roc_auc": 0.93}` names one of these metrics.

        Returns
        -------
        RequiredRows
            Has `rows`, `rows_low` and `rows_high`. Each is None beyond 64 times the table's size.

        Examples
        --------
        >>> import biasvar as bv
        >>> from sklearn.neighbors import KNeighborsRegressor
        >>> X, y = bv.generator("friedman1").sample(200)
        >>> forecast = bv.forecast(KNeighborsRegressor(), X, y, n_jobs=1)
        >>> required = forecast.estimate_rows({"rmse": 0.9 * forecast.error**0.5})
        >>> required.rows_low < required.rows > 200
        True
        """
        return self._estimate_goal(goal).required_rows

    def estimate_probability(self, goal: Goal, rows: int) -> float:
        """Estimate the probability that the model reaches `goal` when it is trained on `rows`.

        Parameters
        ----------
        goal : float or dict of str to float
            As in `estimate_rows`.
        rows : int
            The training size.

        Returns
        -------
        float
            It is 0.5 at the `rows` of `estimate_rows`, and 0.05 and 0.95 at its bounds.

        Examples
        --------
        >>> import biasvar as bv
        >>> from sklearn.neighbors import KNeighborsRegressor
        >>> X, y = bv.generator("friedman1").sample(200)
        >>> forecast = bv.forecast(KNeighborsRegressor(), X, y, n_jobs=1)
        >>> forecast.estimate_probability(forecast.error**0.5, rows=1600) > 0.5
        True
        """
        rows = check_integer("rows", rows, 1, MAX_FORECAST_ROWS)
        return float(self._estimate_goal(goal).estimate_probabilities(rows)[0])

    def predict_table(self, rows: int | Iterable[int] | None) -> pd.DataFrame:
        """Return `predict_errors(rows)`, with three columns for each scorer."""
        table = self.predict_errors(rows)
        for score in self.scores:
            curve = self._loss_curve.convert_to_scorer(score)
            columns = [column.replace("value", score.name) for column in VALUE_COLUMNS]
            table[columns] = np.nan
            if curve.has_forecast:
                table[columns] = curve.predict_values(table["rows"])[VALUE_COLUMNS].to_numpy()
        return table

    @property
    def _loss_curve(self) -> MetricCurve:
        performance = Performance("the model", self.curve, list(self.scores), has_forecast=True)
        return MetricCurve(performance, Metric.from_loss(self.curve.loss, {}), self.can_gain)

    def _estimate_goal(self, goal: Goal) -> GoalEstimate:
        name, value = split_goal(goal)
        scorer_names = [score.name for score in self.scores]
        check_goal(goal, self.curve.loss, scorer_names)
        curve = self._loss_curve
        name = name or [*scorer_names, curve.metric.name][0]
        goal_curve = curve.convert_to_metric(name)
        if goal_curve is None or not goal_curve.has_forecast:
            raise InputError(
                f"{name} has no forecast: it is undefined on these rows, or perfect predictions do "
                "not maximize it."
            )
        return GoalEstimate(goal_curve, value)
