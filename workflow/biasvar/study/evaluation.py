"""Comparing a study's models and its challenger on the whole table, and measuring the best."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from biasvar.decomposition.experiment import Experiment
from biasvar.decomposition.ranking import RankedModel
from biasvar.decomposition.resampling.base import TableScheme
from biasvar.evaluation.baselines import (
    compare_with_baselines,
    measure_target_errors,
    predict_baselines,
    score_baseline,
)
from biasvar.evaluation.comparison import ModelComparison
from biasvar.evaluation.held_out import HeldOutEvaluator, make_comparison_splits, restrict_grid
from biasvar.evaluation.performance import add_forecast, summarize_challenger, summarize_predictions
from biasvar.evaluation.predictions import HeldOutPredictions
from biasvar.evaluation.records import (
    Baseline,
    ChallengerComparison,
    ChallengerScore,
    Evaluation,
    TargetError,
    name_challenger,
)
from biasvar.metrics.losses.base import Loss
from biasvar.models.prediction import OutputKind
from biasvar.study.runner import build_experiment
from biasvar.study.spec import StudySpec, TableSource


@dataclass(frozen=True, eq=False)
class StudyEvaluator:
    """Fits each model of `ranking` at its selected hyperparameters, on the challenger's splits."""

    spec: StudySpec
    source: TableSource
    ranking: list[RankedModel]
    challenger_score: ChallengerScore | None
    has_forecast: bool
    n_jobs: int | None

    def evaluate_models(self) -> Evaluation:
        comparison, model_name = self._comparison, self._model_name
        experiment = self._experiments[model_name]
        model = summarize_predictions(
            model_name, comparison.predictions[model_name], self._loss, experiment.scorers
        )
        if self.has_forecast:
            model = add_forecast(model, experiment, self._build_scheme(experiment), self.n_jobs)
        challenger = None
        if self.challenger_score:
            challenger = summarize_challenger(
                self._challenger_name,
                self.challenger_score.curve,
                self._challenger_predictions,
                experiment.scorers,
                self.has_forecast,
            )
        baseline, targets = self._baseline_results
        return Evaluation(
            model=model,
            challenger=challenger,
            differences=comparison.list_differences(self._best_name),
            critical_value=comparison.critical_value,
            baseline=baseline,
            criterion=comparison.criterion.title if comparison.criterion else None,
            has_headline_score=self._best_name in comparison.scores,
            targets=targets,
            is_score_undefined=bool(experiment.scorers)
            and self._best_name not in comparison.scores,
        )

    def compare_with_challenger(self) -> ChallengerComparison | None:
        """Return the challenger's gain in the loss, over the best of the study's own models."""
        if self.challenger_score is None:
            return None
        comparison, challenger_name = self._comparison, self._challenger_name
        baseline, _ = self._baseline_results
        gain, margin = comparison.compute_gain(challenger_name, self._model_name, baseline.error)
        return ChallengerComparison(
            gain=gain,
            gain_low=gain - margin,
            gain_high=min(1, gain + margin),
            error=comparison.predictions[challenger_name].compute_error(self._loss),
            model_error=comparison.predictions[self._model_name].compute_error(self._loss),
            n_train=round(np.mean(self._evaluator.training_sizes)),
            loss=self._loss.name,
            blend=self.challenger_score.blend,
            is_best=self._best_name == challenger_name,
        )

    @property
    def _loss(self) -> Loss:
        return self.ranking[0].candidate.model.loss

    @property
    def _challenger_name(self) -> str:
        return name_challenger(self.spec.models)

    @cached_property
    def _experiments(self) -> dict[str, Experiment]:
        return {model.name: build_experiment(self.spec, model.name) for model in self.ranking}

    @cached_property
    def _evaluator(self) -> HeldOutEvaluator:
        table = self.source.get_full_table(self._loss)
        scheme = self.source.build_validation_scheme(table, self.spec.seed)
        return HeldOutEvaluator(table, make_comparison_splits(scheme, self.spec.seed))

    @cached_property
    def _challenger_predictions(self) -> list[HeldOutPredictions]:
        """The predictions at each training size; empty without a challenger."""
        targets_by_size = self.challenger_score.predictions if self.challenger_score else []
        return [
            HeldOutPredictions.from_expected_targets(self._evaluator, targets, self._loss)
            for targets in targets_by_size
        ]

    @cached_property
    def _comparison(self) -> ModelComparison:
        predictions = {model.name: self._predict_model(model) for model in self.ranking}
        scorers = {name: experiment.scorers for name, experiment in self._experiments.items()}
        if self.challenger_score:
            predictions[self._challenger_name] = self._challenger_predictions[-1]
            scorers[self._challenger_name] = scorers[self.ranking[0].name]
        return ModelComparison(predictions, self._loss, scorers if self.spec.scoring else {})

    @cached_property
    def _best_name(self) -> str:
        return self._comparison.choose_best(self._comparison.predictions)

    @cached_property
    def _model_name(self) -> str:
        """The name of the best of the study's own models."""
        if self._best_name in self._experiments:
            return self._best_name
        return self._comparison.choose_best(self._experiments)

    @cached_property
    def _baseline_results(self) -> tuple[Baseline, list[TargetError]]:
        best = self._comparison.predictions[self._best_name]
        baselines = predict_baselines(self._evaluator, self._loss)
        baseline = compare_with_baselines(best, baselines, self._loss)
        predictions = baselines[baseline.name]
        if scorers := self._experiments[self._model_name].scorers:
            baseline = replace(
                baseline, score=score_baseline(baseline.name, predictions, scorers[0])
            )
        return baseline, measure_target_errors(best, predictions, self._loss)

    def _build_scheme(self, experiment: Experiment) -> TableScheme:
        table = self.source.get_full_table(experiment.loss, experiment.model)
        return self.source.build_validation_scheme(table, self.spec.seed)

    def _predict_model(self, model: RankedModel) -> HeldOutPredictions:
        experiment = restrict_grid(self._experiments[model.name], [model.candidate.param_index])
        kinds: set[OutputKind] = {self._loss.output}
        kinds.update(kind for scorer in experiment.scorers for kind in scorer.outputs)
        if self._loss.output == "label" and model.estimate and model.estimate.criterion:
            kinds.add("probability")
        table = self.source.get_full_table(self._loss, experiment.model)
        evaluator = HeldOutEvaluator(table, self._evaluator.splits)
        return HeldOutPredictions.from_experiment(experiment, evaluator, kinds, self.n_jobs)
