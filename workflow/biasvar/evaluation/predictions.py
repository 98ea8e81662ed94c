"""One model's predictions for each held-out row, from which every loss and score is computed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Self

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.batch import Batch
from biasvar.datasets.splits import stack_splits
from biasvar.decomposition.experiment import Experiment
from biasvar.evaluation.criterion import is_argmax_classifier
from biasvar.evaluation.held_out import HeldOutEvaluator, run_fit_tasks
from biasvar.evaluation.scores import FitScores
from biasvar.metrics.losses.base import Loss
from biasvar.models.prediction import OutputKind
from biasvar.sweeps.plan import SolverLog, SweepPlan

if TYPE_CHECKING:  # sklearn.metrics is slow to import, and most experiments have no scorer.
    from biasvar.metrics.scorer import Scorer

MIN_PROBABILITY = 1e-15  # keeps the log-odds finite
MAX_CONCURRENT_FIT_ROWS = 500_000  # each concurrent fit holds its own encoded copies of the rows


@dataclass(frozen=True, eq=False)
class HeldOutPredictions:
    """`outputs` has an array of shape (`evaluator.rows`, width) for each kind of prediction.

    The evaluator's splits have one training set each, and no row is tested twice.
    """

    evaluator: HeldOutEvaluator
    outputs: dict[OutputKind, Array]

    @classmethod
    def from_experiment(
        cls,
        experiment: Experiment,
        evaluator: HeldOutEvaluator,
        kinds: Iterable[OutputKind],
        n_jobs: int | None,
    ) -> Self:
        """Fit the model of `experiment`, whose grid has one point, on each split."""
        dataset = evaluator.table.dataset
        batches = [stack_splits(dataset, [split], False)[0][0] for split in evaluator.splits]
        fitted_kinds = set(kinds)
        has_both_kinds = {"label", "probability"} <= fitted_kinds
        derives_labels = has_both_kinds and is_argmax_classifier(experiment.model)
        if derives_labels:
            fitted_kinds.remove("label")
        if max(evaluator.training_sizes) > MAX_CONCURRENT_FIT_ROWS:
            n_jobs = 1
        plans = {kind: experiment.plan_sweep(batches[0], kind) for kind in sorted(fitted_kinds)}
        tasks = [(kind, batch) for kind in plans for batch in batches]
        results = iter(
            list(run_fit_tasks(experiment, plans.values(), partial(_predict, plans), tasks, n_jobs))
        )
        order = np.concatenate([split.test for split in evaluator.splits]).argsort()
        outputs = {kind: np.vstack([next(results) for _ in batches])[order] for kind in plans}
        if derives_labels:
            outputs["label"] = outputs["probability"].argmax(axis=1, keepdims=True)
        return cls(evaluator, outputs)

    @classmethod
    def from_expected_targets(cls, evaluator: HeldOutEvaluator, targets: Array, loss: Loss) -> Self:
        """Derive every kind of prediction from `targets`: numbers, or class probabilities."""
        outputs: dict[OutputKind, Array] = {}
        if loss.is_classification:
            log_probabilities = np.log(targets.clip(MIN_PROBABILITY))
            outputs["probability"] = targets
            outputs["label"] = targets.argmax(axis=1, keepdims=True)
            outputs["margin"] = np.diff(log_probabilities[:, :2])
        with np.errstate(divide="ignore"):
            outputs[loss.output] = loss.compute_optimal_prediction(targets)
        return cls(evaluator, outputs)

    @property
    def has_probabilities(self) -> bool:
        return "probability" in self.outputs

    def compute_losses(self, loss: Loss) -> Array:
        """Return each row's loss, which is infinite where it is undefined."""
        dataset = self.evaluator.table.dataset
        y = dataset.y[self.evaluator.rows]
        return _compute_row_losses(loss, self.outputs[loss.output], y, dataset.output_count)

    def compute_target_losses(self, loss: Loss, target_index: int) -> Array:
        """Return each row's loss on one of several numeric targets."""
        y = self.evaluator.table.dataset.y[self.evaluator.rows]
        columns = [target_index]
        return _compute_row_losses(loss, self.outputs["value"][:, columns], y[:, columns], 1)

    def compute_error(self, loss: Loss) -> float:
        return float(self.evaluator.compute_mean(self.compute_losses(loss)))

    def compute_scores(self, scorers: Sequence[Scorer]) -> FitScores:
        return FitScores.from_predictions(scorers, self.evaluator, self.outputs)


def _predict(
    plans: dict[OutputKind, SweepPlan], task: tuple[OutputKind, Batch], log: SolverLog
) -> Array:
    kind, batch = task
    return plans[kind].predict(batch, log)[0, :, 0]


def _compute_row_losses(loss: Loss, predictions: Array, y: Array, output_count: int) -> Array:
    with np.errstate(all="ignore"):
        losses = loss.compute_loss(predictions[None, :, None], y[None], output_count)[0, :, 0]
    return np.where(np.isnan(losses), np.inf, losses)
