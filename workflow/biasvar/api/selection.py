"""Choosing hyperparameters by the one-standard-error rule."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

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
from biasvar.api.arguments import check_model, check_seed
from biasvar.api.cleaning import prepare_dataset
from biasvar.api.decomposition import run_single_model
from biasvar.api.display import TABLE_FORMAT, render_paragraph
from biasvar.api.result import Result
from biasvar.datasets.dataset import Dataset
from biasvar.decomposition.candidates import get_external_test_estimate
from biasvar.decomposition.experiment import resolve_loss
from biasvar.errors import InputError
from biasvar.evaluation.cross_validation import ValidationSpec
from biasvar.models.prediction import Params
from biasvar.study.runner import build_experiment
from biasvar.study.segments import TestedRows
from biasvar.study.spec import ExperimentSpec, StudySpec, TableSource, resolve_loss_name

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Selection:
    """Error estimates over a sweep, and the choice of the one-standard-error rule, from `select`.

    Attributes
    ----------
    chosen : dict
        The simplest hyperparameters within one standard error of the lowest error.
    lowest : dict
        The hyperparameters with the lowest estimated error.
    table : DataFrame
        The estimated error of each hyperparameter combination.
    decomposition : Result
        The terms over the same sweep.

    Other Parameters
    ----------------
    decomposition : Result
        The terms, whose variance orders the combinations by simplicity.
    param_grid : sequence of dict
        The hyperparameters of each row of `table`.

    Examples
    --------
    >>> import biasvar as bv
    >>> from sklearn.linear_model import Ridge
    >>> X, y = bv.generator("friedman1").sample(60)
    >>> selection = bv.select(Ridge(), X, y, sweep={"alpha": [0.1, 1000]}, replicates=5)
    >>> selection.lowest
    {'alpha': 0.1}
    """

    decomposition: Result
    param_grid: Sequence[Params]

    @property
    def table(self) -> pd.DataFrame:
        """The estimated error of each hyperparameter combination.

        Returns
        -------
        DataFrame
            The swept parameters, `error`, `error_se`, and the flags `lowest`, `equivalent` and
            `chosen`. An external test set adds `test_error`, which does not affect the choice.

        Examples
        --------
        >>> import biasvar as bv
        >>> from sklearn.linear_model import Ridge
        >>> X, y = bv.generator("friedman1").sample(60)
        >>> selection = bv.select(Ridge(), X, y, sweep={"alpha": [0.1, 1000]}, replicates=5)
        >>> selection.table[["alpha", "lowest"]]
            alpha  lowest
        0     0.1    True
        1  1000.0   False
        """
        table = self.decomposition.selection.drop(columns="sample")
        test_estimate = get_external_test_estimate(self.decomposition)
        return table if test_estimate is None else table.assign(test_error=test_estimate.error)

    @property
    def lowest(self) -> dict[str, Any]:
        """The hyperparameters with the lowest estimated error.

        Returns
        -------
        dict
            Keyword arguments for the estimator's `set_params`.

        Examples
        --------
        >>> import biasvar as bv
        >>> from sklearn.linear_model import Ridge
        >>> X, y = bv.generator("friedman1").sample(60)
        >>> selection = bv.select(Ridge(), X, y, sweep={"alpha": [0.1, 1000]}, replicates=5)
        >>> Ridge().set_params(**selection.lowest)
        Ridge(alpha=0.1)
        """
        return dict(self.param_grid[self.table["lowest"].argmax()])

    @property
    def chosen(self) -> dict[str, Any]:
        """The simplest hyperparameters within one standard error of the lowest error.

        Returns
        -------
        dict
            Keyword arguments for the estimator's `set_params`.

        Examples
        --------
        >>> import biasvar as bv
        >>> from sklearn.linear_model import Ridge
        >>> X, y = bv.generator("friedman1").sample(60)
        >>> selection = bv.select(Ridge(), X, y, sweep={"alpha": [0.1, 1000]}, replicates=5)
        >>> Ridge().set_params(**selection.chosen)
        Ridge(alpha=0.1)
        """
        return dict(self.param_grid[self.table["chosen"].argmax()])

    def plot(self) -> "Figure":
        """Plot the estimates, the band of one standard error, and the choice.

        Returns
        -------
        matplotlib.figure.Figure
            A new figure.

        Examples
        --------
        >>> import biasvar as bv
        >>> from sklearn.linear_model import Ridge
        >>> X, y = bv.generator("friedman1").sample(60)
        >>> selection = bv.select(Ridge(), X, y, sweep={"alpha": [0.1, 1000]}, replicates=5)
        >>> figure = selection.plot()
        """
        from biasvar.plots.decomposition import plot_selection_overview

        return plot_selection_overview(self.decomposition)

    def __repr__(self) -> str:
        table = self.table.to_string(**TABLE_FORMAT)
        return "\n".join([*self.decomposition.notes, table, f"Chosen: {self.chosen}"])

    def _repr_html_(self) -> str:
        notes = render_paragraph(self.decomposition.notes)
        choice = render_paragraph([f"Chosen: {self.chosen}"])
        return notes + self.table.to_html(**TABLE_FORMAT) + choice


def select(
    estimator: Estimator,
    X: MatrixLike,
    y: ArrayLike,
    *,
    sweep: Sweep | None = None,
    loss: str | None = None,
    scoring: Scoring | None = None,
    method: Literal["kfold", "jackknife", "bootstrap"] = "kfold",
    folds: int = 10,
    resamples: int = 100,
    groups: ColumnLike | None = "auto",
    time: ColumnLike | None = "auto",
    sample_weight: ColumnLike | None = None,
    exposure: ColumnLike | None = None,
    fit_params: Mapping[str, object] | None = None,
    test: TestData | None = None,
    replicates: int = 20,
    random_state: RandomState = 0,
    n_jobs: int | None = -1,
    fast: bool = True,
) -> Selection:
    """Estimate the error over a sweep on all the rows, and apply the one-standard-error rule.

    Parameters
    ----------
    estimator : estimator
        Any scikit-learn-compatible regressor or classifier. It is cloned and reseeded for each fit.
    X : array-like, DataFrame or sparse matrix of shape (n_rows, n_features)
        The features.
    y : array-like of shape (n_rows,) or (n_rows, n_outputs)
        The target, matched with `X` by position.
    sweep : dict of str to iterable, optional
        The values to try for any parameters that `set_params` takes. All combinations are run.
    loss : str, optional
        For regression "squared" (the default), "squared-log", "poisson" or "gamma". For
        classification "0-1" (the default), "brier", "log", "logistic" or "exponential".
    scoring : str, callable, list or dict, optional
        One or more scikit-learn scorers or their names, to report beside the loss.
    method : {"kfold", "jackknife", "bootstrap"}, default="kfold"
        K-fold cross-validation, leave-one-out, or bootstrap samples scored on their out-of-bag
        rows. The jackknife does not support `scoring`.
    folds : int, default=10
        The number of folds, for "kfold".
    resamples : int, default=100
        The number of samples, for "bootstrap".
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
        An external test set `(X_test, y_test)`, with its weights or exposure as a third item. Its
        error is reported, and does not affect the choice.
    replicates : int, default=20
        The number of replicates for the variance, which tells the rule what is simpler.
    random_state : int, Generator, RandomState or None, default=0
        The seed for the training sets and the estimator.
    n_jobs : int or None, default=-1
        The number of cores, or -1 for all. It does not change the result.
    fast : bool, default=True
        Whether solvers may share work across the sweep. False refits every combination.

    Returns
    -------
    Selection
        The `chosen` and the `lowest` hyperparameters, and all the estimates in `table`.

    Raises
    ------
    InputError
        If an argument is invalid.
    FitError
        If a fit fails. The message names the hyperparameters and the replicate.

    Examples
    --------
    >>> import biasvar as bv
    >>> from sklearn.linear_model import Ridge
    >>> X, y = bv.generator("friedman1").sample(60)
    >>> selection = bv.select(Ridge(), X, y, sweep={"alpha": [0.1, 1000]}, replicates=5)
    >>> model = Ridge(**selection.chosen).fit(X, y)
    >>> model.alpha
    0.1
    """
    loss, validation = resolve_loss_name(loss, exposure), ValidationSpec(method, folds, resamples)
    dataset, (model,) = prepare_dataset(
        Dataset(X, y, groups, time, sample_weight, exposure, test),
        [check_model(estimator, y, sweep, fit_params)],
    )
    source = TableSource(dataset)
    spec = StudySpec(
        source,
        {model.name: ExperimentSpec(model, loss, replicates, validations=[validation])},
        check_seed(random_state),
        fast=fast,
        scoring=scoring,
    )
    try:
        build_experiment(spec, model.name)
    except InputError:
        # A value such as a large n_neighbors can fit a fold but not a smaller disjoint training
        # set. Bootstrap samples are large enough to measure its variance, unless time forbids them.
        if source.get_table(resolve_loss(model, loss)).times is not None:
            raise
        spec = replace(spec, data=replace(source, resampling="bootstrap"))
    result = run_single_model(spec, n_jobs)
    table = source.get_full_table(result.loss)
    result = replace(result, tested_rows=TestedRows.from_arguments(X, y, test).restrict_to(table))
    return Selection(result, model.param_grid)
