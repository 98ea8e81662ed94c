"""Error estimates from a table's own rows: k-fold, jackknife and bootstrap."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from biasvar.arrays import Array
from biasvar.datasets.records import apply_weights
from biasvar.datasets.rng import make_rng
from biasvar.datasets.validation import CheckedTable
from biasvar.decomposition.experiment import Experiment
from biasvar.decomposition.measurement import ErrorEstimate
from biasvar.decomposition.resampling.base import TableScheme
from biasvar.errors import InputError, check_integer, suggest_closest_match
from biasvar.evaluation.criterion import choose_criterion, compute_loss_pair
from biasvar.evaluation.held_out import HeldOutEvaluator, make_splits
from biasvar.evaluation.scores import FitScores
from biasvar.evaluation.signal import find_significant_advantages
from biasvar.limits import MAX_VALIDATION_FITS
from biasvar.metrics.losses.base import Loss
from biasvar.metrics.moments import estimate_variance_of_mean
from biasvar.sweeps.plan import SweepPlan

METHODS = ("kfold", "jackknife", "bootstrap")


@dataclass(frozen=True)
class ValidationSpec:
    """A validation method. `folds` applies to k-fold, and `resamples` to the bootstrap."""

    method: str = "kfold"
    folds: int = 10
    resamples: int = 100

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            hint = suggest_closest_match(self.method, METHODS)
            raise InputError(f"There is no method {self.method!r}. {hint}")
        check_integer("folds", self.folds, 2, MAX_VALIDATION_FITS)
        check_integer("resamples", self.resamples, 2, MAX_VALIDATION_FITS)

    def split_rows(
        self, scheme: TableScheme, rng: np.random.Generator
    ) -> list[tuple[Array, Array]]:
        """Return the method's pairs of training and test rows."""
        if self.method == "kfold":
            return scheme.make_folds(self.folds, rng)
        if self.method == "jackknife":
            return scheme.make_leave_one_out_splits()
        return scheme.make_bootstrap_splits(self.resamples, rng)


def estimate_error(
    experiment: Experiment,
    scheme: TableScheme,
    validation: ValidationSpec,
    seed: int,
    sample: int = 0,
    n_jobs: int | None = 1,
    plans: dict[str, SweepPlan] | None = None,
    with_criterion: bool = False,
) -> ErrorEstimate:
    """Estimate each grid point's error on `scheme`'s table, which is sample number `sample`."""
    method, rng = validation.method, make_rng(seed, validation.method, sample)
    row_pairs = validation.split_rows(scheme, rng)
    return estimate_error_on_splits(
        experiment, scheme.table, row_pairs, method, rng, sample, n_jobs, plans, with_criterion
    )


def estimate_error_on_splits(
    experiment: Experiment,
    table: CheckedTable,
    row_pairs: list[tuple[Array, Array]],
    method: str,
    rng: np.random.Generator,
    sample: int = 0,
    n_jobs: int | None = 1,
    plans: dict[str, SweepPlan] | None = None,
    with_criterion: bool = False,
) -> ErrorEstimate:
    """Estimate each grid point's error from the given pairs of training and test rows.

    Planning is slow, so `plans` caches each method's plan for further samples of a process.
    `with_criterion` adds the estimate under the selection loss, if that differs from the loss.
    """
    evaluator = HeldOutEvaluator(table, make_splits(row_pairs, rng))
    experiment.model.check_training_size(min(evaluator.training_sizes))
    loss = experiment.loss
    criterion = choose_criterion(experiment, table.dataset) if with_criterion else loss
    if criterion is loss:
        plans = {} if plans is None else plans
        if method not in plans:
            plans[method] = evaluator.plan_sweep(experiment)
        losses, criterion_losses = evaluator.compute_losses(experiment, n_jobs, plans[method]), None
    else:
        losses, criterion_losses = compute_loss_pair(experiment, criterion, evaluator, n_jobs)

    estimate = _summarize_losses(evaluator, loss, losses, method, sample)
    if criterion_losses is not None:
        criterion_estimate = _summarize_losses(
            evaluator, criterion, criterion_losses, method, sample
        )
        beats_baseline = criterion_estimate.beats_baseline
        assert beats_baseline is not None and estimate.beats_baseline is not None
        if loss.is_classification:  # Accurate labels count even with uncalibrated probabilities.
            beats_baseline = beats_baseline | estimate.beats_baseline
        estimate = replace(estimate, criterion=criterion_estimate, beats_baseline=beats_baseline)
    if not experiment.scorers:
        return estimate
    between_fit_fraction = 1 / len(row_pairs) if method == "bootstrap" else 0.0
    fit_scores = FitScores.from_evaluator(experiment, evaluator, n_jobs)
    return replace(estimate, scores=fit_scores.summarize(experiment, between_fit_fraction))


def _summarize_losses(
    evaluator: HeldOutEvaluator, loss: Loss, losses: Array, method: str, sample: int
) -> ErrorEstimate:
    """Reduce the held-out `losses`, of shape (rows, grid size), and compare with the constant."""
    baseline_losses = evaluator.compute_baseline_losses(loss)
    with np.errstate(invalid="ignore"):  # a constant's log loss is infinite on an unseen class
        advantage_se = evaluator.compute_standard_error(baseline_losses[:, None] - losses)
        baseline_error = evaluator.compute_mean(baseline_losses)
    return ErrorEstimate(
        method,
        sample,
        evaluator.table.row_count,
        round(np.mean(evaluator.training_sizes)),
        evaluator.compute_mean(losses),
        _compute_error_se(evaluator, losses, method),
        len(evaluator.splits),
        float(baseline_error),
        advantage_se,
        beats_baseline=find_significant_advantages(losses, baseline_losses, evaluator),
    )


def _compute_error_se(evaluator: HeldOutEvaluator, losses: Array, method: str) -> Array:
    """Return the standard error that the one-standard-error rule compares grid points by."""
    if method == "bootstrap" or len(evaluator.splits) == 1:
        return evaluator.compute_standard_error(losses)
    fold_by_row = np.zeros(len(evaluator.table.dataset), dtype=int)
    for index, split in enumerate(evaluator.splits):
        fold_by_row[split.test] = index
    folds = fold_by_row[evaluator.rows]
    if evaluator.table.times is None:
        return evaluator.compute_standard_error(losses, clusters=folds)
    # Time windows differ in level for all grid points alike, which does not bear on their ranking.
    weighted_losses = apply_weights(losses, evaluator.weights)
    fold_means = pd.DataFrame(weighted_losses).groupby(folds).transform("mean").to_numpy()
    return np.sqrt(estimate_variance_of_mean(weighted_losses - fold_means, evaluator.clusters))
