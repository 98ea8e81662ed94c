"""Forecasting one model's error with more rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd
from numpy.typing import ArrayLike

from biasvar.api.argument_types import (
    ColumnLike,
    Estimator,
    MatrixLike,
    RandomState,
    Scoring,
    Sweep,
    TestData,
)
from biasvar.api.arguments import check_model, check_n_jobs, check_seed
from biasvar.api.cleaning import prepare_dataset
from biasvar.api.display import TABLE_FORMAT, render_paragraph
from biasvar.datasets.dataset import Dataset
from biasvar.datasets.records import SplitNote
from biasvar.decomposition.experiment import Experiment, resolve_loss
from biasvar.evaluation.learning_curve import measure_learning_curve
from biasvar.evaluation.score_curves import measure_score_curves
from biasvar.models.preprocessing import add_preprocessing
from biasvar.study.runner import add_scorers
from biasvar.study.spec import TableSource, resolve_loss_name
from biasvar.summary.goal_argument import Goal
from biasvar.summary.model_forecast import ModelForecast
from biasvar.summary.scores import describe_positive_class
from biasvar.summary.splits import describe_leaking_columns

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Forecast(ModelForecast):
    """A model's error as a function of the number of rows, from `forecast`.

    Errors are in the units of the loss, and intervals are 90% intervals.

    Attributes
    ----------
    table : DataFrame
        For each requested number of `rows`: `error`, `error_low`, `error_high`, `gain`,
        `gain_low`, `gain_high`, and three columns for each scorer. A gain is the fraction of the
        current error that is removed.
    error : float
        The error on new rows after training on the whole table.
    rows : int
        The number of rows in the table.
    measured : DataFrame
        The measured points of the learning curve.

    Other Parameters
    ----------------
    curve : LearningCurve
        The measured learning curve.
    table : DataFrame
        The forecast, as above.
    split : SplitNote
        How the table was split, and why.
    scores : sequence of ScoreCurve
        The learning curve of each scorer.
    can_gain : bool
        If False, the central forecast is flat.
    is_rate : bool
        Whether the errors are bounded like an error rate.

    Examples
    --------
    >>> import biasvar as bv
    >>> from sklearn.linear_model import Ridge
    >>> X, y = bv.generator("friedman1").sample(60)
    >>> forecast = bv.forecast(Ridge(), X, y)
    >>> forecast.table["rows"].tolist()
    [60, 120, 240, 480]
    >>> forecast.estimate_rows({"rmse": 0.0}).rows is None
    True
    """

    table: pd.DataFrame
    split: SplitNote

    def plot(self, goal: Goal | None = None) -> "Figure":
        """Plot the measured learning curve, and the forecast with its 90% band.

        Parameters
        ----------
        goal : float or dict of str to float, optional
            As in `estimate_rows`. The figure is then in its metric, and shows the range of rows
            in which the band crosses it.

        Returns
        -------
        matplotlib.figure.Figure
            A new figure.

        Examples
        --------
        >>> import biasvar as bv
        >>> from sklearn.linear_model import Ridge
        >>> X, y = bv.generator("friedman1").sample(60)
        >>> forecast = bv.forecast(Ridge(), X, y)
        >>> figure = forecast.plot()
        """
        from biasvar.plots.forecast import plot_forecast

        if goal is None:
            return plot_forecast(self._loss_curve)
        estimate = self._estimate_goal(goal)
        return plot_forecast(estimate.curve, estimate)

    def _list_notes(self) -> list[str]:
        notes = [self.split.reason, *self.split.remarks]
        if self.split.leaks:
            notes.append(describe_leaking_columns(self.split.leaks))
        notes.append(
            f"A gain is the relative reduction of the {self.curve.loss.title} at {self.rows:,} "
            "rows. The intervals are 90% intervals."
        )
        return notes + describe_positive_class(curve.positive_label for curve in self.scores)

    def __repr__(self) -> str:
        return "\n".join([*self._list_notes(), self.table.to_string(**TABLE_FORMAT)])

    def _repr_html_(self) -> str:
        return render_paragraph(self._list_notes()) + self.table.to_html(**TABLE_FORMAT)


def forecast(
    estimator: Estimator,
    X: MatrixLike,
    y: ArrayLike,
    *,
    rows: int | Sequence[int] | None = None,
    sweep: Sweep | None = None,
    loss: str | None = None,
    scoring: Scoring | None = None,
    groups: ColumnLike | None = "auto",
    time: ColumnLike | None = "auto",
    sample_weight: ColumnLike | None = None,
    exposure: ColumnLike | None = None,
    fit_params: Mapping[str, object] | None = None,
    test: TestData | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = -1,
) -> Forecast:
    """Forecast a model's error with more rows, from its measured learning curve.

    Parameters
    ----------
    estimator : estimator
        Any scikit-learn-compatible regressor or classifier. It is cloned and reseeded for each
        fit. Text and missing values are encoded for it, unless it holds a pipeline.
    X : array-like, DataFrame or sparse matrix of shape (n_rows, n_features)
        The features.
    y : array-like of shape (n_rows,) or (n_rows, n_outputs)
        The target, matched with `X` by position.
    rows : int or sequence of int, optional
        The sizes in the result's `table`. By default 1, 2, 4 and 8 times the number of rows.
    sweep : dict of str to iterable, optional
        Hyperparameter values, among which the model is tuned separately at each size.
    loss : str, optional
        For regression "squared" (the default), "squared-log", "poisson" or "gamma". For
        classification "0-1" (the default), "brier", "log", "logistic" or "exponential".
    scoring : str, callable, list or dict, optional
        One or more scikit-learn scorers or their names, to report beside the loss.
    groups : str, array-like of shape (n_rows,) or None, default="auto"
        A group identifier, as a column name or a value for each row. No group is split between
        training and test rows. "auto" looks for such a column, and None turns that off.
    time : str, array-like of shape (n_rows,) or None, default="auto"
        The time of each row, given like `groups`. Models then train on the past and are tested on
        the future. "auto" also tests the row order.
    sample_weight : str or array-like of shape (n_rows,), optional
        A column name or a weight for each row, for training and scoring. Rows with 0 are dropped.
    exposure : str or array-like of shape (n_rows,), optional
        A column name or an exposure for each row. `y` then holds counts, the model predicts their
        rate, and the default loss is "poisson".
    fit_params : dict, optional
        Keyword arguments for `fit`. Any with a value per row are indexed like the training set.
    test : tuple, optional
        An external test set `(X_test, y_test)`, with its weights or exposure as a third item. All
        rows of `X` are then available for training.
    random_state : int, Generator, RandomState or None, default=0
        The seed for the training sets and the estimator.
    n_jobs : int or None, default=-1
        The number of cores, or -1 for all. It does not change the result.

    Returns
    -------
    Forecast
        The forecast errors in `table`, and `estimate_rows` for the size that a goal needs.

    Raises
    ------
    InputError
        If an argument is invalid.
    FitError
        If a fit fails. The message names the hyperparameters and the replicate.

    See Also
    --------
    compare : Also measures what a richer model would gain.

    Examples
    --------
    >>> import biasvar as bv
    >>> from sklearn.neighbors import KNeighborsRegressor
    >>> X, y = bv.generator("friedman1").sample(100)
    >>> forecast = bv.forecast(KNeighborsRegressor(), X, y, rows=[200, 1000])
    >>> (forecast.table["error"] < forecast.error).tolist()
    [True, True]
    """
    dataset, (model,) = prepare_dataset(
        Dataset(X, y, groups, time, sample_weight, exposure, test),
        [check_model(estimator, y, sweep, fit_params)],
    )
    resolved_loss = resolve_loss(model, resolve_loss_name(loss, exposure))
    seed, n_jobs = check_seed(random_state), check_n_jobs(n_jobs)
    source = TableSource(dataset)
    table = source.get_table(resolved_loss, model)
    scheme = source.build_validation_scheme(table, seed)
    resolved_loss.check_targets(scheme.test_set.target)

    model = add_preprocessing(model, table.dataset.X, "auto")
    experiment = add_scorers(Experiment(model, resolved_loss, [], replicates=2), scheme, scoring)
    curve = measure_learning_curve(experiment, scheme, seed, n_jobs)
    scores = measure_score_curves(experiment, scheme, curve, n_jobs)
    split = dataset.get_split_configuration(resolved_loss.is_classification).note
    forecast_table = ModelForecast(curve, scores=scores).predict_table(rows)
    return Forecast(curve, forecast_table, split, scores=scores)
