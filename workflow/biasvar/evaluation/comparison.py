"""Paired comparisons of models on the same held-out rows, and the choice of the best."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from biasvar.arrays import Array
from biasvar.errors import InputError
from biasvar.evaluation.held_out import HeldOutEvaluator
from biasvar.evaluation.predictions import HeldOutPredictions
from biasvar.evaluation.records import Difference, is_zero_error
from biasvar.evaluation.scores import FitScores
from biasvar.metrics.losses.base import Loss
from biasvar.metrics.selection_loss import choose_selection_loss

if TYPE_CHECKING:  # sklearn.metrics is slow to import, and most experiments have no scorer.
    from biasvar.metrics.scorer import Scorer

DERIVATIVE_STEP = 1e-6
# The windows of a time split nearly share one training set, and the next period differs from them.
TIME_SPLIT_FACTOR = 1.7


@dataclass(frozen=True, eq=False)
class ModelComparison:
    """Compares `predictions` by name. `scorers` has each model's, or is empty without scoring.

    The headline metric is the first scorer, or else the display metric of `loss`.
    """

    predictions: Mapping[str, HeldOutPredictions]
    loss: Loss
    scorers: Mapping[str, Sequence[Scorer]]

    @property
    def evaluator(self) -> HeldOutEvaluator:
        return next(iter(self.predictions.values())).evaluator

    @cached_property
    def scores(self) -> dict[str, FitScores]:
        """The scores of each model that the scorers accept, and for which the first is defined."""
        scores = {}
        for name, scorers in self.scorers.items():
            try:
                model_scores = self.predictions[name].compute_scores(scorers)
            except InputError:  # such as a logarithmic error of a negative prediction
                continue
            if np.isfinite(model_scores.mean[0, 0]):
                scores[name] = model_scores
        return scores

    @cached_property
    def criterion(self) -> Loss | None:
        """The loss that chooses the best model, or None if the headline metric does.

        Probabilities are judged by a proper scoring rule, and targets without their units.
        """
        has_probabilities = all(model.has_probabilities for model in self.predictions.values())
        loss = choose_selection_loss(self.loss, self.evaluator.table.dataset, has_probabilities)
        is_proper_score = loss.is_classification and loss.output != "label"
        if loss != self.loss or (is_proper_score and self.scores):
            return loss
        return None

    @property
    def critical_value(self) -> float:
        """The half-width of a difference's 90% interval, in standard errors.

        Folds share training rows, whose sampling variance the test rows do not show. The correction
        is that of Nadeau and Bengio, "Inference for the Generalization Error".
        """
        evaluator = self.evaluator
        if len(evaluator.table.external_test_rows):
            return evaluator.critical_value
        test_fraction = len(evaluator.rows) / np.mean(evaluator.training_sizes)
        time_factor = 1 if evaluator.table.times is None else TIME_SPLIT_FACTOR
        return float(time_factor * evaluator.critical_value * np.sqrt(1 + test_fraction))

    def choose_best(self, names: Iterable[str]) -> str:
        """Return the best of `names` by `criterion`, unless another has a clearly better headline.

        A tie goes to the earlier name.
        """
        names = list(names)
        names = [name for name in names if name in self.scores] or names
        headline_best = min(names, key=self._compute_headline_cost)
        criterion = self.criterion
        if criterion is None:
            return headline_best
        best = min(names, key=lambda name: self.predictions[name].compute_error(criterion))
        if not self.loss.is_classification:
            return best
        difference = self.compute_difference(best, headline_best)
        # A scorer is the user's own objective, so it needs less evidence than the error rate does.
        threshold = 1 if self.scores else self.critical_value
        if abs(difference.value) > threshold * difference.standard_error:
            return headline_best
        return best

    def list_differences(self, best: str) -> list[Difference]:
        """Return each model's difference from `best`, which is first, and the rest by rank."""
        others = sorted(
            self.predictions.keys() - {best},
            key=lambda name: (self._compute_headline_cost(name), name),
        )
        differences = [self.compute_difference(name, best) for name in others]
        return [Difference(best, 0.0, 0.0), *differences]

    def compute_difference(self, name: str, reference: str) -> Difference:
        """Return the headline metric of `name` minus that of `reference`; NaN if undefined."""
        if reference in self.scores:
            return self._compute_score_difference(name, reference)
        # With several targets, the unit-free errors are scaled to the reference's plain error.
        factor = self.predictions[reference].compute_error(self.loss) / (
            self._get_error(reference) or 1
        )
        value, influence = self._linearize_metric(name, factor or 1)
        reference_value, reference_influence = self._linearize_metric(reference, factor or 1)
        with np.errstate(invalid="ignore"):
            standard_error = self.evaluator.compute_standard_error(influence - reference_influence)
        return Difference(name, value - reference_value, float(standard_error))

    def compute_gain(self, name: str, reference: str, baseline_error: float) -> tuple[float, float]:
        """Return the fraction of the loss of `reference` that `name` removes, and its margin."""
        if is_zero_error(self.predictions[reference].compute_error(self.loss), baseline_error):
            return 0.0, 0.0
        reference_error = self._get_error(reference)
        ratio = self._get_error(name) / reference_error
        residuals = self._losses[name] - ratio * self._losses[reference]
        ratio_se = self.evaluator.compute_standard_error(residuals) / reference_error
        return 1 - ratio, float(self.critical_value * ratio_se)

    @cached_property
    def _losses(self) -> dict[str, Array]:
        """Each row's `loss`, which weights several targets so that their units do not matter."""
        loss = choose_selection_loss(self.loss, self.evaluator.table.dataset, False)
        return {name: model.compute_losses(loss) for name, model in self.predictions.items()}

    def _get_error(self, name: str) -> float:
        return float(self.evaluator.compute_mean(self._losses[name]))

    def _compute_headline_cost(self, name: str) -> tuple[float, float]:
        """Return a sort key that is lowest for the best headline metric, and then the best loss."""
        score = self.scores[name].mean[0, 0] if name in self.scores else -np.inf
        return -score, self._get_error(name)

    def _compute_score_difference(self, name: str, reference: str) -> Difference:
        if name not in self.scores:
            return Difference(name, np.nan, np.nan)
        scores, reference_scores = self.scores[name], self.scores[reference]
        variance = scores.estimate_test_variance(scores.deviations - reference_scores.deviations)
        value = scores.mean[0, 0] - reference_scores.mean[0, 0]
        return Difference(name, float(value), float(np.sqrt(variance[0, 0])))

    def _linearize_metric(self, name: str, factor: float) -> tuple[float, Array]:
        """Return the display metric, and each row's influence on it by the delta method."""
        error = factor * self._get_error(name)
        value = self.loss.to_display_metric(error).value
        if not 0 < error < np.inf:
            return value, np.zeros(len(self._losses[name]))
        step = DERIVATIVE_STEP * error
        slope = (self.loss.to_display_metric(error + step).value - value) / step
        return value, slope * factor * self._losses[name]
