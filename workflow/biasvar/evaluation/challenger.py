"""The challenger's held-out predictions and its learning curve, independent of a study's models."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import batched, pairwise, product

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.rng import make_rng
from biasvar.datasets.splits import Split
from biasvar.datasets.validation import CheckedTable
from biasvar.decomposition.parallel.scheduler import run_tasks
from biasvar.decomposition.resampling.base import TableScheme
from biasvar.evaluation.curve_points import (
    CurvePoint,
    can_extend_curve,
    choose_size_ratio,
    complete_curve,
    list_curve_losses,
    summarize_unreferenced_points,
)
from biasvar.evaluation.held_out import (
    COMPARISON_FOLD_COUNT,
    HeldOutEvaluator,
    make_comparison_folds,
    make_comparison_splits,
    make_splits,
)
from biasvar.evaluation.neighbor_errors import measure_neighbor_errors
from biasvar.evaluation.records import MAX_HALVINGS, ChallengerScore, CurveContext, LearningCurve
from biasvar.metrics.losses.base import Loss
from biasvar.metrics.selection_loss import choose_selection_loss
from biasvar.models.challenger.blending import fit_blend_weights, group_weights_by_member
from biasvar.models.challenger.ensemble import BaseLearnerEnsemble, list_members
from biasvar.models.challenger.objectives import OBJECTIVES, Objective

MAX_SCORED_TRAINING_ROWS = 200  # of each fit, for the training error
# Nested fits on n and 2n rows differ less than independent fits on n rows do: their pair variance
# is a quarter of the variance for least squares, and a half for the nearest neighbor.
NESTED_VARIANCE_FACTOR = 3


def can_fit_challenger(table: CheckedTable, loss: Loss) -> bool:
    """Return whether the loss has an objective, and X is a dense table but not a kernel matrix."""
    X = table.dataset.X
    is_dense_table = X.ndim == 2 and not hasattr(X, "tocsr")
    return loss.name in OBJECTIVES and is_dense_table and not table.is_pairwise


def measure_context(
    table: CheckedTable, loss: Loss, seed: int, is_challenger: bool = False
) -> CurveContext:
    """Features that the challenger cannot read have no neighbors either."""
    has_neighbors = can_fit_challenger(table, loss)
    return CurveContext(
        class_count=table.dataset.output_count if loss.is_classification else 0,
        is_time_ordered=table.times is not None,
        is_challenger=is_challenger,
        neighbor_errors=measure_neighbor_errors(table, loss, seed) if has_neighbors else None,
    )


@dataclass(frozen=True, eq=False)
class ChallengerEvaluator:
    """Fits and blends the challenger's members on a table, in the objective's target space."""

    table: CheckedTable
    loss: Loss

    @property
    def objective(self) -> Objective:
        return OBJECTIVES[self.loss.name]

    @property
    def member_names(self) -> list[str]:
        return list_members(self.objective.family, self.table.dataset.output_count)

    @property
    def curve_losses(self) -> list[Loss]:
        return list_curve_losses(self.loss, self.loss.is_classification)

    @cached_property
    def y(self) -> Array:
        dataset = self.table.dataset
        targets = self.loss.encode_targets(dataset.y, dataset.output_count)
        return self.objective.transform_target(targets)

    @cached_property
    def weights(self) -> Array:
        dataset = self.table.dataset
        return np.ones(len(dataset)) if dataset.weights is None else dataset.weights

    def predict_members(
        self, member_names: list[str], splits: list[Split], n_jobs: int | None
    ) -> list[Array]:
        """Return each split's predictions, of shape (test rows, member variants, width)."""
        # Two tasks per split keep the cores busy when the number of splits is odd.
        middle = len(member_names) // 2
        halves = [names for names in (member_names[:middle], member_names[middle:]) if names]
        tasks = list(product(halves, splits))
        # Threads share the warning filters, so one that ends must not restore a stricter filter.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            parts = list(run_tasks(self._fit_and_predict, tasks, n_jobs, True))
        return [np.hstack(parts[index :: len(splits)]) for index in range(len(splits))]

    def fit_blend(self, predictions: Array, rows: Array) -> Array:
        """Return the blend weights that minimize the loss of the members' `predictions`."""
        power = self.objective.variance_power
        return fit_blend_weights(predictions, self.y[rows], self.weights[rows], power)

    def compute_losses(self, loss: Loss, predictions: Array, rows: Array) -> Array:
        """Return `loss` at each of `rows`, from the predictions of one member or of a blend."""
        dataset, outputs = self.table.dataset, self._convert_to_outputs(loss, predictions)
        with np.errstate(all="ignore"):
            return loss.compute_loss(outputs, dataset.y[rows][None], dataset.output_count)[0, :, 0]

    def compute_pair_variances(self, loss: Loss, first: Array, second: Array, rows: Array) -> Array:
        """Return the variance at each of `rows`, if two blends' predictions were independent."""
        outputs = [self._convert_to_outputs(loss, predictions) for predictions in (first, second)]
        y, output_count = self.table.dataset.y[rows][None], self.table.dataset.output_count
        with np.errstate(all="ignore"):
            return loss.compute_pair_variance(outputs[0], outputs[1], y, output_count)[0, :, 0]

    def _convert_to_outputs(self, loss: Loss, predictions: Array) -> Array:
        targets = self.objective.inverse_transform(predictions)
        return loss.compute_optimal_prediction(targets)[None, :, None]

    def _fit_and_predict(self, task: tuple[list[str], Split]) -> Array:
        member_names, split = task
        (train,), (seed,), dataset = split.training_sets, split.seeds, self.table.dataset
        X, y, weights = dataset.take_features(train), self.y[train], self.weights[train]
        ensemble = BaseLearnerEnsemble(member_names, X, y, weights, self.objective.family, seed)
        return ensemble.predict(dataset.take_features(split.test))


@dataclass(frozen=True, eq=False)
class _BlendResult:
    """`predictions` follow the held-out rows, and `weights` are fitted to all of those rows.

    `points` has one for each of the curve's losses.
    """

    predictions: Array
    points: list[CurvePoint]
    weights: Array


def score_challenger(
    scheme: TableScheme, loss: Loss, seed: int, n_jobs: int | None = 1, has_curve: bool = True
) -> ChallengerScore:
    """Predict the comparison's held-out rows, and with `has_curve` also from smaller training sets.

    The blend is chosen again at each size. That of the largest never sees an external test set.
    """
    table = scheme.table
    challenger = ChallengerEvaluator(table, choose_selection_loss(loss, table.dataset, False))
    evaluator = HeldOutEvaluator(table, make_comparison_splits(scheme, seed))
    fixed_weights = None
    if len(table.external_test_rows):
        folds = HeldOutEvaluator(table, make_comparison_folds(scheme, seed))
        fixed_weights = _blend_members(challenger, folds, n_jobs).weights
    results = [_blend_members(challenger, evaluator, n_jobs, fixed_weights)]

    rng = make_rng(seed, "challenger curve")
    row_pairs = _merge_folds(list(evaluator.splits))
    for _ in range(MAX_HALVINGS if has_curve else 0):
        points = [result.points[0] for result in results]
        size_ratio = choose_size_ratio(table.row_count, points)
        row_pairs = [
            (scheme.draw_training_sets(train, [int(len(train) * size_ratio)], rng)[0], test)
            for train, test in row_pairs
        ]
        halved = HeldOutEvaluator(table, make_splits(row_pairs, rng))
        if not can_extend_curve(halved, points):
            break
        results.insert(0, _blend_members(challenger, halved, n_jobs))

    curves = _summarize_blends(challenger, evaluator, results)
    curve = curves[0]
    if has_curve:
        curve = complete_curve(curves, measure_context(table, loss, seed, is_challenger=True))
    return ChallengerScore(
        predictions=[challenger.objective.inverse_transform(part.predictions) for part in results],
        curve=replace(curve, loss=loss),
        blend=group_weights_by_member(challenger.member_names, results[-1].weights),
    )


def _summarize_blends(
    challenger: ChallengerEvaluator, evaluator: HeldOutEvaluator, results: list[_BlendResult]
) -> list[LearningCurve]:
    """Return a curve for each loss. A size's variance is from its and the next size's fits."""
    curves = []
    for index, loss in enumerate(challenger.curve_losses):
        points = []
        for smaller, larger in pairwise(results):
            variances = challenger.compute_pair_variances(
                loss, smaller.predictions, larger.predictions, evaluator.rows
            )
            points.append(
                replace(smaller.points[index], variances=NESTED_VARIANCE_FACTOR * variances)
            )
        points.append(results[-1].points[index])
        curves.append(summarize_unreferenced_points(points, evaluator, loss))
    return curves


def _merge_folds(folds: list[Split]) -> list[tuple[Array, Array]]:
    """Return training and test rows, after merging many small folds in pairs to save fits."""
    if len(folds) <= COMPARISON_FOLD_COUNT:
        return [(fold.training_sets[0], fold.test) for fold in folds]
    row_pairs = []
    for pair in batched(folds, 2, strict=False):
        train = np.intersect1d(pair[0].training_sets[0], pair[-1].training_sets[0])
        row_pairs.append((train, np.union1d(pair[0].test, pair[-1].test)))
    return row_pairs


def _blend_members(
    challenger: ChallengerEvaluator,
    evaluator: HeldOutEvaluator,
    n_jobs: int | None,
    fixed_weights: Array | None = None,
) -> _BlendResult:
    """Fit the members on each split, and blend them with `fixed_weights` or cross-fitted ones."""
    splits, rows = list(evaluator.splits), evaluator.rows
    train_samples = [_sample_training_rows(split) for split in splits]
    extended_splits = [
        replace(split, test=np.append(split.test, sample))
        for split, sample in zip(splits, train_samples, strict=True)
    ]
    predictions = challenger.predict_members(challenger.member_names, extended_splits, n_jobs)
    parts = [
        np.split(values, [len(split.test)])
        for values, split in zip(predictions, splits, strict=True)
    ]
    held_out = evaluator.average_by_row(test_part for test_part, _ in parts)

    if fixed_weights is None:
        weights = challenger.fit_blend(held_out, rows)
        blended = _cross_fit_blend(challenger, evaluator, held_out)
    else:
        weights, blended = fixed_weights, fixed_weights @ held_out
    train_rows = np.concatenate(train_samples)
    train_blended = weights @ np.vstack([train_part for _, train_part in parts])
    points = []
    for loss in challenger.curve_losses:
        train_losses = challenger.compute_losses(loss, train_blended, train_rows)
        train_error = float(np.average(train_losses, weights=challenger.weights[train_rows]))
        losses = challenger.compute_losses(loss, blended, rows)
        points.append(CurvePoint.from_losses(evaluator, losses, train_error))
    return _BlendResult(blended, points, weights)


def _sample_training_rows(split: Split) -> Array:
    (train,) = split.training_sets
    return train[:: len(train) // MAX_SCORED_TRAINING_ROWS + 1]


def _cross_fit_blend(
    challenger: ChallengerEvaluator, evaluator: HeldOutEvaluator, predictions: Array
) -> Array:
    """Blend each fold's `predictions` with weights from the others. One split has two folds."""
    folds = [evaluator.locate_rows(split.test) for split in evaluator.splits]
    if len(folds) == 1:
        folds = np.array_split(folds[0], 2)
    blended = np.empty_like(predictions[:, 0])
    for fold in folds:
        others = np.setdiff1d(np.arange(len(predictions)), fold)
        weights = challenger.fit_blend(predictions[others], evaluator.rows[others])
        blended[fold] = weights @ predictions[fold]
    return blended
