"""A test of whether the older half of a time series still helps to predict its future."""

import numpy as np

from biasvar.datasets.rng import draw_estimator_seed, make_rng
from biasvar.datasets.splits import Split
from biasvar.decomposition.experiment import Experiment
from biasvar.decomposition.measurement import HistoryComparison
from biasvar.decomposition.resampling.base import TableScheme
from biasvar.errors import FitError, InputError
from biasvar.evaluation.held_out import HeldOutEvaluator


def measure_older_rows(
    experiment: Experiment, scheme: TableScheme, seed: int, n_jobs: int | None = 1
) -> HistoryComparison | None:
    """Compare fits on each fold's whole history with fits on its newer half.

    Return None if the table has no time order, or if the model cannot be fitted on that half.
    """
    table, rng = scheme.table, make_rng(seed, "older rows")
    if table.times is None:
        return None
    folds = scheme.make_folds(len(table.times), rng)
    if len(table.external_test_rows):
        folds = [(np.arange(table.row_count), table.external_test_rows)]
    full_splits, recent_splits = [], []
    for index, (history, test) in enumerate(folds):
        seeds = [draw_estimator_seed(rng)]
        recent_sets = scheme.draw_training_sets(history, [len(history) // 2], rng)
        full_splits.append(Split(index, test, [history], seeds))
        recent_splits.append(Split(index, test, recent_sets, seeds))
    full, recent = HeldOutEvaluator(table, full_splits), HeldOutEvaluator(table, recent_splits)
    try:
        experiment.model.check_training_size(min(recent.training_sizes))
        full_losses = full.compute_losses(experiment, n_jobs)
        recent_losses = recent.compute_losses(experiment, n_jobs)
    except FitError, InputError:
        return None
    # The two also differ by their training rows, whose variance the test rows show only in part.
    difference_se = np.sqrt(2) * full.compute_standard_error(recent_losses - full_losses)
    return HistoryComparison(
        full.compute_mean(full_losses), recent.compute_mean(recent_losses), difference_se
    )
