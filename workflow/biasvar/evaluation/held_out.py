"""The held-out evaluator, on which every other measurement in this package is built.

It fits a model's grid on some splits of a table, averages each row's loss over the splits that held
it out, and computes means and standard errors that respect row weights, groups and time order.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import prod

import numpy as np
from scipy.special import stdtrit

from biasvar.arrays import Array
from biasvar.datasets.batch import Batch
from biasvar.datasets.records import apply_weights, average_over_rows
from biasvar.datasets.rng import draw_estimator_seed, make_rng
from biasvar.datasets.splits import Split, stack_splits
from biasvar.datasets.validation import CheckedTable
from biasvar.decomposition.experiment import Experiment
from biasvar.decomposition.parallel.scheduler import run_tasks
from biasvar.decomposition.resampling.base import Draw, TableScheme, get_row_weights
from biasvar.limits import CHUNK_ELEMENTS
from biasvar.metrics.losses.base import Loss
from biasvar.metrics.moments import estimate_variance_of_mean, sum_by_cluster
from biasvar.models.prediction import Params
from biasvar.sweeps.plan import SolverLog, SweepPlan
from biasvar.sweeps.refit import SweepFitError

SUFFICIENT_TEST_ROWS = 20_000
MAX_FOLD_ROWS = 50_000
MAX_SCORED_TRAINING_ROWS = 50_000  # of each fit, for the training error
COMPARISON_FOLD_COUNT = 5
SMALL_TABLE_FOLD_COUNT = 10
MAX_SMALL_TABLE_ROWS = 400
# Under a time order, the held-out rows form this many blocks, which count as independent. Shorter
# blocks understate the standard error of an autocorrelated series; fewer make its estimate noisy.
TIME_BLOCK_COUNT = 12
SELECTION_BIAS_RESAMPLES = 100


def make_splits(row_pairs: Iterable[tuple[Array, Array]], rng: np.random.Generator) -> list[Split]:
    """Return a split, with its own estimator seed, for each pair of training and test rows."""
    return [
        Split(index, test, [train], [draw_estimator_seed(rng)])
        for index, (train, test) in enumerate(row_pairs)
    ]


def make_fold_splits(scheme: TableScheme, fold_count: int, rng: np.random.Generator) -> list[Split]:
    """Return k-fold splits; of a large table only the last, which have the longest history.

    A very large table gets smaller folds, so that nearly all of its rows are trained on.
    """
    folds = scheme.make_folds(max(fold_count, scheme.table.row_count // MAX_FOLD_ROWS), rng)
    while sum(len(test) for _, test in folds[1:]) >= SUFFICIENT_TEST_ROWS:
        del folds[0]
    return make_splits(folds, rng)


def use_external_test_set(table: CheckedTable, splits: list[Split]) -> list[Split]:
    """Replace each split's test rows by the table's external test set, if it has one."""
    if not len(table.external_test_rows):
        return splits
    test = table.external_test_rows
    return [replace(split, test=test) for split in splits]


def make_comparison_folds(scheme: TableScheme, seed: int) -> list[Split]:
    """Return the folds that a study's models and its challenger share."""
    is_small = scheme.table.row_count <= MAX_SMALL_TABLE_ROWS
    fold_count = SMALL_TABLE_FOLD_COUNT if is_small else COMPARISON_FOLD_COUNT
    return make_fold_splits(scheme, fold_count, make_rng(seed, "challenge"))


def make_comparison_splits(scheme: TableScheme, seed: int) -> list[Split]:
    """Return those folds, or one split that trains on all rows and tests on the external set."""
    table = scheme.table
    if not len(table.external_test_rows):
        return make_comparison_folds(scheme, seed)
    row_pair = np.arange(table.row_count), table.external_test_rows
    return make_splits([row_pair], make_rng(seed, "test set"))


def restrict_grid(experiment: Experiment, param_indices: Sequence[int]) -> Experiment:
    """Return `experiment` with only the swept values that occur at `param_indices`."""
    model = experiment.model
    value_indices = np.unravel_index(param_indices, [1, *map(len, model.sweep.values())])[1:]
    sweep = {
        name: [values[index] for index in np.unique(indices)]
        for (name, values), indices in zip(model.sweep.items(), value_indices, strict=True)
    }
    return replace(experiment, model=replace(model, sweep=sweep), schemes=[])


def assign_clusters(table: CheckedTable, rows: Array) -> Array:
    """Label the sorted held-out `rows` by time block or group: the independent sampling units.

    Each row is its own cluster in an external test set, or if there would be only one cluster.
    """
    if rows[-1] >= table.row_count:
        return rows
    if table.times is not None:
        edges = np.quantile(table.times[rows], np.arange(1, TIME_BLOCK_COUNT) / TIME_BLOCK_COUNT)
        clusters = np.searchsorted(edges, table.times[rows])
    elif table.groups is not None:
        clusters = table.groups[rows]
    else:
        return rows
    return clusters if np.ptp(clusters) else rows


def run_fit_tasks[Task, Result](
    experiment: Experiment,
    plans: Iterable[SweepPlan],
    run_task: Callable[[Task, SolverLog], Result],
    tasks: Sequence[Task],
    n_jobs: int | None,
    max_training_size: int | None = None,
) -> Iterator[Result]:
    """Yield the results, in order, of tasks that predict with `plans`.

    A failed fit raises FitError with the model's name. A failed solver warns once, at the end.
    """
    use_threads = all(plan.prefers_large_batches or plan.releases_gil for plan in plans)
    log = SolverLog()
    with experiment.annotate_failures(max_training_size):
        for result, task_log in run_tasks(
            partial(_run_logged, run_task), tasks, n_jobs, use_threads
        ):
            log.update(task_log)
            yield result
    log.warn_failures()


def _run_logged[Task, Result](
    run_task: Callable[[Task, SolverLog], Result], task: Task
) -> tuple[Result, SolverLog]:
    log = SolverLog()
    return run_task(task, log), log


@dataclass(frozen=True, eq=False)
class SplitLosses:
    """The losses of consecutive splits, whose test rows are concatenated along the rows axis.

    `losses` has shape (training sets per split, rows, grid size). If the training rows are scored,
    `train_errors` has shape (splits, grid size) and `variances` (rows, grid size); a variance is
    meaningful only for a split with a disjoint pair of training sets.
    """

    losses: Array
    variances: Array | None = None
    train_errors: Array | None = None


@dataclass(frozen=True, eq=False)
class HeldOutEvaluator:
    """Evaluates models on `splits` of `table`, each with one training set or a disjoint pair.

    A test row that is also in the split's training set, as in a bootstrap sample, is not counted.
    Per-row values, in arguments and results, have a first axis that follows `rows`.
    """

    table: CheckedTable
    splits: Sequence[Split]

    @cached_property
    def rows(self) -> Array:
        """The sorted dataset rows that at least one split holds out."""
        return np.flatnonzero(self._held_out_counts)

    @cached_property
    def weights(self) -> Array | None:
        """The weights of `rows`, normalized to mean 1; None if the table has none."""
        weights = get_row_weights(self.table.dataset, self.rows)
        return None if weights is None else weights / weights.mean()

    @cached_property
    def clusters(self) -> Array:
        return assign_clusters(self.table, self.rows)

    @property
    def cluster_count(self) -> int:
        return len(np.unique(self.clusters))

    @property
    def critical_value(self) -> float:
        """The half-width of a 90% interval, in standard errors."""
        return float(stdtrit(max(1, self.cluster_count - 1), 0.95))

    @property
    def training_sizes(self) -> list[int]:
        return [len(train) for split in self.splits for train in split.training_sets]

    def plan_sweep(self, experiment: Experiment, scores_training: bool = False) -> SweepPlan:
        sample = replace(self._draws[0][0], scores_training=scores_training)
        return experiment.plan_sweep(sample)

    def iter_split_losses(
        self,
        experiment: Experiment,
        n_jobs: int | None,
        scores_training: bool = False,
        plan: SweepPlan | None = None,
    ) -> Iterator[SplitLosses]:
        """Fit the grid on every split. Raise FitError if a fit fails or a loss is not finite."""
        plan = plan or self.plan_sweep(experiment, scores_training)
        dataset, param_grid = self.table.dataset, experiment.model.param_grid
        chunk_size = 1
        if plan.prefers_large_batches:
            row_width = max(len(param_grid) * dataset.output_count, prod(dataset.X.shape[1:]))
            chunk_size = max(1, CHUNK_ELEMENTS // (len(dataset) * row_width))
        tasks = []
        for draw in self._draws:
            batches = [replace(batch, scores_training=scores_training) for batch in draw]
            for start in range(0, len(draw[0]), chunk_size):
                tasks.append(tuple(batch[start : start + chunk_size] for batch in batches))
        run_task = partial(_compute_split_losses, plan, experiment.loss, param_grid)
        return run_fit_tasks(experiment, [plan], run_task, tasks, n_jobs, max(self.training_sizes))

    def compute_losses(
        self, experiment: Experiment, n_jobs: int | None, plan: SweepPlan | None = None
    ) -> Array:
        """Return each row's held-out loss at each grid point, of shape (rows, grid size)."""
        parts = self.iter_split_losses(experiment, n_jobs, plan=plan)
        return self.average_by_row(part.losses.mean(axis=0) for part in parts)

    def compute_baseline_losses(self, loss: Loss) -> Array:
        """Return each row's loss under the best constant of each split's first training set."""
        output_count = self.table.dataset.output_count
        return self.average_by_row(
            _compute_constant_losses(loss, chunk).ravel()
            for batch, *_ in self._draws
            for chunk in batch.split_into_chunks(batch.test.shape[1] * output_count)
        )

    def locate_rows(self, rows: Array) -> Array:
        """Return the index in `self.rows` of each of the held-out `rows`."""
        return np.searchsorted(self.rows, rows)

    def average_by_row(self, parts: Iterable[Array]) -> Array:
        """Return each row's mean over the splits that hold it out.

        Concatenated, `parts` hold a value for each test row of each split, in order.
        """
        test_rows, is_held_out = self._test_entries
        totals, start = None, 0
        for values in parts:
            if totals is None:
                totals = np.zeros((len(self.rows), *values.shape[1:]))
            entries = slice(start, start + len(values))
            start += len(values)
            positions = self.locate_rows(test_rows[entries][is_held_out[entries]])
            if np.bincount(positions).max(initial=0) <= 1:
                totals[positions] += values[is_held_out[entries]]  # faster than `np.add.at`
            else:
                np.add.at(totals, positions, values[is_held_out[entries]])
        assert totals is not None and start == len(test_rows)
        return (totals.T / self._held_out_counts[self.rows]).T

    def compute_mean(self, values: Array) -> Array:
        """Return the weighted mean over the rows."""
        if self.weights is None:
            return values.mean(axis=0)
        return self.weights @ values / len(self.rows)

    def compute_standard_error(self, values: Array, clusters: Array | None = None) -> Array:
        """Return the cluster-robust standard error of the mean; by default on `self.clusters`."""
        clusters = self.clusters if clusters is None else clusters
        return np.sqrt(estimate_variance_of_mean(apply_weights(values, self.weights), clusters))

    def estimate_selection_bias(self, losses: Array) -> float:
        """Estimate by bootstrap how far the least of the columns' means is below its true value."""
        differences = losses - losses[:, [self.compute_mean(losses).argmin()]]
        if self.weights is not None:
            differences *= self.weights[:, None]
        cluster_sums = sum_by_cluster(differences, self.clusters) / len(self.rows)
        rng = np.random.default_rng(0)
        cluster_weights = rng.exponential(size=(SELECTION_BIAS_RESAMPLES, len(cluster_sums)))
        resampled_means = cluster_weights @ cluster_sums
        observed_means = cluster_sums.sum(axis=0)[resampled_means.argmin(axis=1)]
        return max(0.0, float(np.mean(observed_means - resampled_means.min(axis=1))))

    @cached_property
    def _draws(self) -> list[Draw]:
        return stack_splits(self.table.dataset, self.splits, scores_training=False)

    @cached_property
    def _test_entries(self) -> tuple[Array, Array]:
        """The concatenated test rows of all splits, and whether each is absent from training."""
        test_rows, is_held_out = [], []
        for draw in self._draws:
            test, split_indices = draw[0].test, np.arange(len(draw[0]))[:, None]
            is_in_training = np.zeros((len(test), len(self.table.dataset)), dtype=bool)
            for batch in draw:
                is_in_training[split_indices, batch.train] = True
            test_rows.append(test.ravel())
            is_held_out.append(~is_in_training[split_indices, test].ravel())
        return np.concatenate(test_rows), np.concatenate(is_held_out)

    @cached_property
    def _held_out_counts(self) -> Array:
        test_rows, is_held_out = self._test_entries
        return np.bincount(test_rows[is_held_out])


def _compute_split_losses(
    plan: SweepPlan, loss: Loss, param_grid: list[Params], draw: Draw, log: SolverLog
) -> SplitLosses:
    dataset, n_test = draw[0].dataset, draw[0].test.shape[1]
    y_test, output_count = dataset.y[draw[0].test], dataset.output_count
    scored_batches = [_limit_scored_training_rows(batch) for batch in draw]
    predictions = [plan.predict(batch, log) for batch in scored_batches]
    test_predictions = [values[:, :n_test] for values in predictions]
    with np.errstate(all="ignore"):
        losses = np.array(
            [loss.compute_loss(values, y_test, output_count) for values in test_predictions],
            dtype=float,
        )
    if not np.isfinite(losses).all():
        fit_index, *_, column = np.argwhere(~np.isfinite(losses.swapaxes(0, 1)))[0]
        params = param_grid[column % len(param_grid)]
        cause = f"on held-out rows, {loss.non_finite_message}"
        raise SweepFitError.from_fit(params, draw[0], int(fit_index), cause)
    column_count = losses.shape[-1]  # twice the grid size for a `LossPair`
    losses = losses.reshape(len(draw), -1, column_count)
    if not draw[0].scores_training:
        return SplitLosses(losses)
    with np.errstate(all="ignore"):
        variances = loss.compute_pair_variance(
            test_predictions[0], test_predictions[-1], y_test, output_count
        )
        train_errors = [
            _compute_train_errors(loss, batch, values, n_test)
            for batch, values in zip(scored_batches, predictions, strict=True)
        ]
    return SplitLosses(losses, variances.reshape(-1, column_count), np.mean(train_errors, axis=0))


def _limit_scored_training_rows(batch: Batch) -> Batch:
    """Return a batch whose query rows are the test rows, then the training rows to be scored."""
    n_train = batch.train.shape[1]
    if not batch.scores_training or n_train <= MAX_SCORED_TRAINING_ROWS:
        return batch
    indices = np.random.default_rng(0).choice(n_train, MAX_SCORED_TRAINING_ROWS, replace=False)
    query_rows = np.hstack([batch.test, batch.train[:, indices]])
    return replace(batch, test=query_rows, scores_training=False)


def _compute_train_errors(loss: Loss, batch: Batch, predictions: Array, n_test: int) -> Array:
    """`predictions` follow `batch.query_rows`, of which the first `n_test` are held out."""
    dataset, rows = batch.dataset, batch.query_rows[:, n_test:]
    losses = loss.compute_loss(predictions[:, n_test:], dataset.y[rows], dataset.output_count)
    return average_over_rows(losses, get_row_weights(dataset, rows))


def _compute_constant_losses(loss: Loss, batch: Batch) -> Array:
    dataset, constants = batch.dataset, []
    for train in batch.train:
        targets = loss.encode_targets(dataset.y[train], dataset.output_count)
        constants.append(loss.fit_constant(targets, get_row_weights(dataset, train)))
    predictions = np.array(constants)[:, None, None]
    with np.errstate(all="ignore"):
        return loss.compute_loss(predictions, dataset.y[batch.test], dataset.output_count)
