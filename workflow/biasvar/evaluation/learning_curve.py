"""Learning curves, measured so that the differences between training sizes have low variance.

Each fold's training rows are split into two halves, and each half is halved repeatedly. So a size's
rows are a subset of the next larger size's, all sizes are tested on the same rows, and each pair of
training sets is disjoint and gives the variance.

A fast, smooth reference model measures how much there is to learn: a model that is far behind it
keeps improving with more rows for longer than its own curve suggests.
"""

import warnings
from dataclasses import replace

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.rng import draw_estimator_seed, make_rng
from biasvar.datasets.splits import Split
from biasvar.decomposition.experiment import Experiment
from biasvar.decomposition.resampling.base import TableScheme
from biasvar.errors import FitError, InputError
from biasvar.evaluation.challenger import ChallengerEvaluator, can_fit_challenger, measure_context
from biasvar.evaluation.criterion import LossPair, is_argmax_classifier
from biasvar.evaluation.curve_points import (
    BaselineComparison,
    CurvePoint,
    can_extend_curve,
    choose_size_ratio,
    compare_with_baseline,
    complete_curve,
    compute_typical_size,
    list_curve_losses,
    summarize_points,
)
from biasvar.evaluation.held_out import (
    SUFFICIENT_TEST_ROWS,
    HeldOutEvaluator,
    SplitLosses,
    make_fold_splits,
    restrict_grid,
    use_external_test_set,
)
from biasvar.evaluation.records import MAX_HALVINGS, LearningCurve
from biasvar.metrics.losses.base import Loss
from biasvar.models.challenger.ensemble import REFERENCE_MEMBER

FOLD_COUNT = 10
REFERENCE_FOLD_COUNT = 3
SMALL_TABLE_ROWS = 400  # below this, k-fold is repeated twice


def measure_learning_curve(
    experiment: Experiment, scheme: TableScheme, seed: int, n_jobs: int | None = 1
) -> LearningCurve:
    """Measure the best grid point's error at each size, on the external test set if any."""
    table, loss, rng = scheme.table, experiment.loss, make_rng(seed, "learning curve")
    splits = _make_full_size_splits(scheme, rng)
    # Repeating k-fold under a time order gives the same folds again.
    unique_splits = list({split.training_sets[0].tobytes(): split for split in splits}.values())
    evaluator = HeldOutEvaluator(table, unique_splits)
    experiment.model.check_training_size(min(evaluator.training_sizes))
    has_probabilities = loss.output == "probability" or is_argmax_classifier(experiment.model)
    losses = list_curve_losses(loss, has_probabilities)
    points_by_size = [_measure_points(experiment, losses, evaluator, n_jobs)]
    for _ in range(MAX_HALVINGS):
        points = [size_points[0] for size_points in points_by_size]
        size_ratio = choose_size_ratio(table.row_count, points)
        splits = [_halve_split(scheme, split, size_ratio, rng) for split in splits]
        halved = HeldOutEvaluator(table, splits)
        if not can_extend_curve(halved, points):
            break
        # The user did not request these small sizes, so warnings and errors there are not shown.
        try:
            with warnings.catch_warnings(action="ignore"):
                feasible = _restrict_to_training_size(experiment, min(halved.training_sizes))
                points_by_size.insert(0, _measure_points(feasible, losses, halved, n_jobs))
        except FitError, InputError:
            break

    reference_comparisons = _measure_reference_model(scheme, losses, seed, n_jobs)
    curves = []
    for index, curve_loss in enumerate(losses):
        points = [size_points[index] for size_points in points_by_size]
        comparison = compare_with_baseline(evaluator, points[-1].losses, curve_loss)
        reference = reference_comparisons[index] if reference_comparisons else comparison
        curves.append(summarize_points(points, evaluator, curve_loss, comparison, reference))
    return complete_curve(curves, measure_context(table, loss, seed))


def _make_full_size_splits(scheme: TableScheme, rng: np.random.Generator) -> list[Split]:
    """Repeat k-fold to reach the split count; a rare class or few groups allow only a few folds."""
    split_count = 2 * FOLD_COUNT if scheme.table.row_count < SMALL_TABLE_ROWS else FOLD_COUNT
    splits: list[Split] = []
    while len(splits) < split_count:
        splits += make_fold_splits(scheme, FOLD_COUNT, rng)
        if sum(len(split.test) for split in splits) >= SUFFICIENT_TEST_ROWS:
            break
    return use_external_test_set(scheme.table, splits)


def _halve_split(
    scheme: TableScheme, split: Split, size_ratio: float, rng: np.random.Generator
) -> Split:
    """Return a disjoint pair: both halves of one training set, or one half of each of two."""
    halves_per_set = 2 // len(split.training_sets)
    halves: list[Array] = []
    for train in split.training_sets:
        sizes = [int(len(train) * size_ratio)] * halves_per_set
        halves += scheme.draw_training_sets(train, sizes, rng)
    return Split(split.replicate, split.test, halves, [draw_estimator_seed(rng) for _ in halves])


def _restrict_to_training_size(experiment: Experiment, n_train: int) -> Experiment:
    """Drop the grid points that need more than `n_train` rows, such as a large `n_neighbors`."""

    def is_feasible(candidate: Experiment) -> bool:
        try:
            candidate.model.check_training_size(n_train)
        except InputError:
            return False
        return True

    if is_feasible(experiment):
        return experiment
    param_indices = [
        index
        for index in range(len(experiment.model.param_grid))
        if is_feasible(restrict_grid(experiment, [index]))
    ]
    if not param_indices:
        raise InputError(f"No combination of hyperparameters can be fitted on {n_train} rows.")
    return restrict_grid(experiment, param_indices)


def _measure_points(
    experiment: Experiment, losses: list[Loss], evaluator: HeldOutEvaluator, n_jobs: int | None
) -> list[CurvePoint]:
    """Return a point for each of one or two `losses`, from the same fits."""
    if len(losses) > 1:
        experiment = replace(experiment, loss=LossPair(*losses), schemes=[])
    parts = list(evaluator.iter_split_losses(experiment, n_jobs, scores_training=True))
    columns = np.arange(parts[0].losses.shape[-1]).reshape(len(losses), -1)
    return [_select_best_point(experiment, evaluator, parts, indices) for indices in columns]


def _select_best_point(
    experiment: Experiment, evaluator: HeldOutEvaluator, parts: list[SplitLosses], columns: Array
) -> CurvePoint:
    """`columns` are the indices in `parts` of one loss, at each grid point."""
    losses = evaluator.average_by_row(part.losses[..., columns].mean(axis=0) for part in parts)
    errors = evaluator.compute_mean(losses)
    best_index = int(errors.argmin())
    best_column = columns[best_index]
    bias_factor = 1.0
    if errors[best_index] > 0:
        bias_factor += evaluator.estimate_selection_bias(losses) / errors[best_index]
    root_losses, variances, train_errors = [], [], []
    for part in parts:
        assert part.variances is not None and part.train_errors is not None
        best_losses = part.losses[..., best_column].clip(0)
        root_losses.append(np.sqrt(bias_factor * best_losses).mean(axis=0))
        variances.append(part.variances[:, best_column])
        train_errors.append(part.train_errors[:, best_column])
    param_columns = experiment.model.param_columns
    return CurvePoint(
        training_size=compute_typical_size(evaluator),
        losses=bias_factor * losses[:, best_index],
        root_losses=evaluator.average_by_row(root_losses),
        variances=evaluator.average_by_row(variances),
        train_error=float(np.concatenate(train_errors).mean()),
        best_params={name: values[best_index] for name, values in param_columns.items()},
    )


def _measure_reference_model(
    scheme: TableScheme, losses: list[Loss], seed: int, n_jobs: int | None
) -> list[BaselineComparison]:
    """Return one for each of `losses`, or none for features that only the user's model can read."""
    table = scheme.table
    if not can_fit_challenger(table, losses[0]):
        return []
    # The purpose string seeds the folds, so changing it would change every forecast.
    splits = make_fold_splits(scheme, REFERENCE_FOLD_COUNT, make_rng(seed, "yardstick"))
    splits = use_external_test_set(table, splits)
    challenger, evaluator = ChallengerEvaluator(table, losses[0]), HeldOutEvaluator(table, splits)
    try:
        predictions = challenger.predict_members([REFERENCE_MEMBER], splits, n_jobs)
    except TypeError:  # values such as lists, which are neither numbers nor labels
        return []
    comparisons = []
    for loss in losses:
        row_losses = evaluator.average_by_row(
            challenger.compute_losses(loss, split_predictions[:, 0], split.test)
            for split_predictions, split in zip(predictions, splits, strict=True)
        )
        comparisons.append(compare_with_baseline(evaluator, row_losses, loss))
    return comparisons
