"""Assessing a study after its models' fits: the best model, its estimator and the segments."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from biasvar.decomposition.candidates import select_candidate
from biasvar.decomposition.experiment import resolve_loss
from biasvar.decomposition.ranking import rank_models
from biasvar.decomposition.results import Decomposition
from biasvar.evaluation.challenger import can_fit_challenger, score_challenger
from biasvar.evaluation.forecast import Forecast
from biasvar.evaluation.records import ChallengerScore
from biasvar.models.serialization import serialize_estimator
from biasvar.study.best_estimator import build_challenger_estimator, build_model_estimator
from biasvar.study.evaluation import StudyEvaluator
from biasvar.study.privacy.screening import screen_table
from biasvar.study.results import Assessment
from biasvar.study.segments import measure_segments
from biasvar.study.spec import StudySpec, TableSource


def fit_challenger(
    spec: StudySpec, n_jobs: int | None = 1, forecast: bool = True
) -> ChallengerScore | None:
    """Score the challenger under the first model's loss, independently of the models' fits.

    Return None on a process, and for features that the challenger does not support.
    """
    first = next(iter(spec.models.values()))
    loss = resolve_loss(first.model, first.loss)
    if not isinstance(spec.data, TableSource):
        return None
    table = spec.data.get_full_table(loss)
    if not can_fit_challenger(table, loss):
        return None
    scheme = spec.data.build_validation_scheme(table, spec.seed)
    return score_challenger(scheme, loss, spec.seed, n_jobs, has_curve=forecast)


def assess_study(
    spec: StudySpec,
    models: Mapping[str, Decomposition],
    challenger_score: ChallengerScore | None,
    by: Sequence[Hashable],
    n_jobs: int | None = 1,
    forecast: bool = True,
) -> tuple[Assessment, Any]:
    """Return `(assessment, estimator)` for a study on a table; `estimator` is the unfitted best."""
    assert isinstance(spec.data, TableSource)
    evaluator = StudyEvaluator(
        spec, spec.data, rank_models(models), challenger_score, forecast, n_jobs
    )
    evaluation, challenge = evaluator.evaluate_models(), evaluator.compare_with_challenger()
    model = evaluation.model
    candidate = select_candidate(models[model.name])
    if challenge and challenge.is_best:
        estimator = build_challenger_estimator(spec, model.curve.loss, challenge.blend)
    else:
        can_reselect = spec.can_reselect and challenge is not None
        estimator = build_model_estimator(spec, model.name, candidate.param_index, can_reselect)
    assessment = Assessment(
        forecast=Forecast(model.curve) if forecast else None,
        challenge=challenge,
        best=serialize_estimator(estimator),
        scores=model.scores if forecast else [],
        evaluation=evaluation,
    )
    if spec.tested_rows is None:
        return assessment, estimator
    rows = spec.tested_rows.restrict_to(spec.data.get_full_table(model.curve.loss))
    assessment = replace(
        assessment,
        segments=measure_segments(candidate, rows, by),
        pooled_segments=measure_segments(candidate, rows, by, pool=True),
        lines=spec.tested_rows.lines,
        private_labels=screen_table(spec, model.curve.loss, by),
    )
    return assessment, estimator
