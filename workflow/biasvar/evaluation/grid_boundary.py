"""A fast test of whether the best hyperparameters lie at or beyond the end of a sweep."""

from dataclasses import replace

import numpy as np

from biasvar.datasets.rng import make_rng
from biasvar.decomposition.experiment import Experiment
from biasvar.decomposition.resampling.base import TableScheme
from biasvar.evaluation.criterion import choose_criterion
from biasvar.evaluation.held_out import HeldOutEvaluator, make_splits

FOLD_COUNT = 5
SUFFICIENT_TEST_ROWS = 2_000
MIN_RELATIVE_IMPROVEMENT = 0.01


def should_extend_grid(
    experiment: Experiment, scheme: TableScheme, seed: int, n_jobs: int | None = 1
) -> bool:
    """Return whether the last grid point has the lowest selection loss, by a margin.

    The margin is `MIN_RELATIVE_IMPROVEMENT`.
    """
    experiment = replace(experiment, loss=choose_criterion(experiment, scheme.table.dataset))
    rng = make_rng(seed, "edges")
    folds, test_row_count = [], 0
    for train, test in reversed(scheme.make_folds(FOLD_COUNT, rng)):
        folds.append((train, test))
        test_row_count += len(test)
        if test_row_count >= SUFFICIENT_TEST_ROWS:
            break
    evaluator = HeldOutEvaluator(scheme.table, make_splits(folds, rng))
    errors = evaluator.compute_mean(evaluator.compute_losses(experiment, n_jobs))
    return bool(errors[-1] < (1 - MIN_RELATIVE_IMPROVEMENT) * np.min(errors[:-1]))
