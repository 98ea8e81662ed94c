"""scikit-learn scorers on held-out rows.

A score need not be a mean over rows, so its standard error comes from half-sampling: a random half
of the clusters deviates from the whole as much as the whole deviates from the population.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from typing import TYPE_CHECKING, Self

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.batch import Batch, IndexedDataset
from biasvar.datasets.rng import make_rng
from biasvar.datasets.splits import stack_splits
from biasvar.datasets.validation import CheckedTable
from biasvar.decomposition.experiment import Experiment
from biasvar.decomposition.resampling.base import ResamplingScheme, TableScheme
from biasvar.evaluation.held_out import HeldOutEvaluator, assign_clusters, run_fit_tasks
from biasvar.metrics.scores import Scores
from biasvar.models.prediction import OutputKind
from biasvar.sweeps.plan import SolverLog, SweepPlan

if TYPE_CHECKING:  # sklearn.metrics is slow to import, and most experiments have no scorer.
    from biasvar.metrics.scorer import Predictions, Scorer

# A scorer call takes longer than most solver fits, and more replicates would change little.
MAX_SCORED_REPLICATES = 50
MIN_HALF_SAMPLES = 30
# The fraction of the variance between one table's training sets that is assumed between tables.
TRAINING_VARIANCE_FRACTION = 0.5


@dataclass(frozen=True, eq=False)
class FitScores:
    """The scores of several fits, each on its own test rows.

    `scores` has shape (fits, scorers, grid size). `deviations`, of shape (half-samples, scorers,
    grid size), are the half-samples' differences from their fit's score. `test_fraction` is the
    fraction of all held-out rows on which one fit is tested.
    """

    scores: Array
    deviations: Array
    test_fraction: float

    @classmethod
    def from_evaluator(
        cls, experiment: Experiment, evaluator: HeldOutEvaluator, n_jobs: int | None
    ) -> Self:
        """Score a fit on each of the evaluator's splits."""
        # The tasks get a copy without the cached arrays, which need not reach a worker process.
        make_batch = partial(_make_split_batch, replace(evaluator))
        clusters = _label_dataset_rows(evaluator.table, evaluator.rows)
        return cls.from_batches(experiment, make_batch, len(evaluator.splits), clusters, n_jobs)

    @classmethod
    def from_predictions(
        cls, scorers: Sequence[Scorer], evaluator: HeldOutEvaluator, predictions: Predictions
    ) -> Self:
        """Score `predictions`, which follow `evaluator.rows`, pooled over the splits.

        A mean over small folds would be biased for a score such as R² or F1. The half-samples
        depend only on the rows, so the deviations of two models are paired.
        """
        table, rows = evaluator.table, evaluator.rows
        grid_predictions = {output: values[:, None] for output, values in predictions.items()}
        compute_scores = partial(_compute_scores, scorers, table.dataset, rows, grid_predictions)
        clusters = _label_dataset_rows(table, rows)
        scores, deviations = _score_halves(compute_scores, rows, clusters, MIN_HALF_SAMPLES, 0)
        return cls(scores[None], deviations, test_fraction=1.0)

    @classmethod
    def from_batches(
        cls,
        experiment: Experiment,
        make_batch: Callable[[int], Batch],
        fit_count: int,
        clusters: Array | None,
        n_jobs: int | None,
    ) -> Self:
        """`make_batch` returns one fit by index. `clusters` labels dependent rows, if any."""
        sample = make_batch(0)
        outputs = {output for scorer in experiment.scorers for output in scorer.outputs}
        plans = {output: experiment.plan_sweep(sample, output) for output in sorted(outputs)}
        half_sample_count = ceil(MIN_HALF_SAMPLES / fit_count)
        run_task = partial(_score_fit, experiment, plans, make_batch, clusters, half_sample_count)
        results = run_fit_tasks(experiment, plans.values(), run_task, range(fit_count), n_jobs)
        scores, deviations, test_sets = zip(*results, strict=True)
        test_rows = np.concatenate(test_sets)
        test_fraction = len(test_rows) / fit_count / len(np.unique(test_rows))
        return cls(np.array(scores), np.concatenate(deviations), test_fraction)

    @property
    def mean(self) -> Array:
        return _compute_finite_mean(self.scores)

    def estimate_test_variance(self, deviations: Array) -> Array:
        """Return the variance, due to the test rows, of a mean whose half-samples deviate so."""
        return _compute_finite_mean(deviations**2) * self.test_fraction

    def summarize(self, experiment: Experiment, between_fit_fraction: float = 0.0) -> Scores:
        """Return the mean scores; their variance includes this fraction of that between fits."""
        between_fit_variance = _compute_finite_mean((self.scores - self.mean) ** 2)
        test_variance = self.estimate_test_variance(self.deviations)
        standard_errors = np.sqrt(test_variance + between_fit_fraction * between_fit_variance)
        names = [scorer.name for scorer in experiment.scorers]
        positive_labels = (scorer.positive_label for scorer in experiment.scorers)
        return Scores(names, self.mean, standard_errors, next(filter(None, positive_labels), None))


def measure_scores(experiment: Experiment, scheme: ResamplingScheme, n_jobs: int | None) -> Scores:
    """Score the first training set of each of the scheme's first replicates on its test rows."""
    fit_count = min(experiment.replicates, MAX_SCORED_REPLICATES)
    make_batch, clusters = partial(_make_replicate_batch, scheme), None
    if isinstance(scheme, TableScheme):
        is_tested = np.zeros(len(scheme.table.dataset), dtype=bool)
        for replicate in range(fit_count):
            is_tested[make_batch(replicate).test] = True
        clusters = _label_dataset_rows(scheme.table, np.flatnonzero(is_tested))
    fit_scores = FitScores.from_batches(experiment, make_batch, fit_count, clusters, n_jobs)
    between_fit_fraction = 1 / (fit_count - 1)
    # If the test rows rotate, their half-samples already include their effect as training rows.
    if isinstance(scheme, TableScheme) and fit_scores.test_fraction == 1:
        between_fit_fraction += TRAINING_VARIANCE_FRACTION
    return fit_scores.summarize(experiment, between_fit_fraction)


def _make_replicate_batch(scheme: ResamplingScheme, replicate: int) -> Batch:
    batch = scheme.draw_batches(range(replicate, replicate + 1))[0][0]
    test = batch.test[:, : scheme.count_scored_rows(batch)]
    return replace(batch, test=test, scores_training=False)


def _make_split_batch(evaluator: HeldOutEvaluator, index: int) -> Batch:
    split = evaluator.splits[index]
    split = replace(split, test=np.setdiff1d(split.test, split.training_sets[0]))
    return stack_splits(evaluator.table.dataset, [split], scores_training=False)[0][0]


def _label_dataset_rows(table: CheckedTable, held_out_rows: Array) -> Array:
    """Return the clusters of `held_out_rows`, indexed by dataset row."""
    clusters = np.full(len(table.dataset), -1)
    clusters[held_out_rows] = assign_clusters(table, held_out_rows)
    return clusters


def _score_fit(
    experiment: Experiment,
    plans: dict[OutputKind, SweepPlan],
    make_batch: Callable[[int], Batch],
    clusters: Array | None,
    half_sample_count: int,
    fit_index: int,
    log: SolverLog,
) -> tuple[Array, Array, Array]:
    """Return one fit's scores, its half-samples' deviations from them, and its test rows."""
    batch = make_batch(fit_index)
    test = batch.test[0]
    predictions = {output: plan.predict(batch, log)[0] for output, plan in plans.items()}
    compute_scores = partial(_compute_scores, experiment.scorers, batch.dataset, test, predictions)
    return *_score_halves(compute_scores, test, clusters, half_sample_count, fit_index), test


def _compute_scores(
    scorers: Sequence[Scorer],
    dataset: IndexedDataset,
    test: Array,
    predictions: Predictions,
    positions: Array,
) -> Array:
    """Return (scorers, grid size) scores on `test[positions]`, from (rows, grid size, width)."""
    grid_size = next(iter(predictions.values())).shape[1]
    grid_predictions = [
        {output: values[positions, param_index] for output, values in predictions.items()}
        for param_index in range(grid_size)
    ]
    return np.array(
        [
            [scorer(outputs, dataset, test[positions]) for outputs in grid_predictions]
            for scorer in scorers
        ]
    )


def _score_halves(
    compute_scores: Callable[[Array], Array],
    test: Array,
    clusters: Array | None,
    half_sample_count: int,
    fit_index: int,
) -> tuple[Array, Array]:
    """Return the scores on all of `test`, and the half-samples' deviations from them."""
    scores, rng = compute_scores(np.arange(len(test))), make_rng(0, "halves", fit_index)
    _, cluster_indices = np.unique(
        test if clusters is None else clusters[test], return_inverse=True
    )
    if not cluster_indices.any():  # a single cluster cannot be halved
        cluster_indices = np.arange(len(test))
    cluster_count = cluster_indices.max() + 1
    if cluster_count == 1:
        return scores, np.full((1, *scores.shape), np.nan)
    half_count, deviations = cluster_count // 2, []
    odd_count_correction = np.sqrt(half_count / (cluster_count - half_count))
    for _ in range(half_sample_count):
        positions = np.flatnonzero(rng.permutation(cluster_count)[cluster_indices] < half_count)
        deviations.append((compute_scores(positions) - scores) * odd_count_correction)
    return scores, np.array(deviations)


def _compute_finite_mean(values: Array) -> Array:
    """Average over the first axis, skipping the samples on which a score is undefined."""
    is_finite = np.isfinite(values)
    with np.errstate(invalid="ignore"):
        return np.where(is_finite, values, 0).sum(axis=0) / is_finite.sum(axis=0)
