"""An `Evaluation` from a study's other estimates, where its models were not compared directly.

That is so on a process, for a reproduction's table, and in an archive of format 2.
"""

from collections.abc import Sequence

import numpy as np

from biasvar.decomposition.candidates import (
    compute_baseline_terms,
    get_cv_estimate,
    has_no_signal,
    is_better_than_baseline,
)
from biasvar.decomposition.ranking import RankedModel
from biasvar.decomposition.terms import Z_95
from biasvar.evaluation.extrapolation import Extrapolation
from biasvar.evaluation.forecast import Forecast, scale_curve_through
from biasvar.evaluation.records import (
    Baseline,
    ChallengerComparison,
    Difference,
    Evaluation,
    LearningCurve,
    Performance,
    ScoreCurve,
    name_challenger,
)
from biasvar.metrics.losses.base import Loss
from biasvar.summary.shares import Z_90


def estimate_evaluation(
    ranking: list[RankedModel],
    forecast: Forecast | None,
    challenge: ChallengerComparison | None,
    scores: Sequence[ScoreCurve],
) -> Evaluation:
    """Return an evaluation whose headline metric is that of the loss."""
    leader = ranking[0]
    curve = _select_curve(leader, forecast)
    model = Performance(leader.name, curve, list(scores), has_forecast=forecast is not None)
    # Each model's error minus the leader's, and the standard error of that.
    offsets = {leader.name: (0.0, 0.0)}
    offsets |= {other.name: _compare_with_leader(other, leader) for other in ranking[1:]}
    challenger, best_name = None, leader.name
    if challenge is not None:
        name = name_challenger(offsets)
        relative_se = curve.error_se[-1] / (curve.error[-1] or 1)
        challenger_curve = _make_point_curve(
            curve.loss, challenge.n_train, challenge.error, relative_se * challenge.error
        )
        challenger = Performance(name, challenger_curve, [], has_forecast=False)
        gain_se = (challenge.gain - challenge.gain_low) / Z_90
        offsets[name] = -challenge.gain * leader.error, gain_se * leader.error
        best_name = name if challenge.is_best else best_name
    baseline = None
    if not leader.candidate.is_noise_known:
        baseline = _estimate_baseline(ranking, forecast, Forecast(curve).error)
    differences = _list_differences(offsets, best_name, leader.error, curve.loss)
    return Evaluation(model, challenger, differences, Z_90, baseline, None, False, [])


def _select_curve(leader: RankedModel, forecast: Forecast | None) -> LearningCurve:
    candidate, estimate = leader.candidate, leader.estimate
    if forecast is not None and _has_test_set(leader):
        return scale_curve_through(forecast.curve, forecast.rows, leader.error)
    if forecast is not None:
        return forecast.curve
    size = estimate.n_train if estimate else candidate.n_train or 1
    return _make_point_curve(candidate.model.loss, size, leader.error, _get_standard_error(leader))


def _has_test_set(model: RankedModel) -> bool:
    return model.estimate is not None and model.estimate.method == "test"


def _get_standard_error(model: RankedModel) -> float:
    if model.estimate is None:
        return model.candidate.get_margin("error") / Z_95
    return float(model.estimate.error_se[model.candidate.param_index])


def _make_point_curve(loss: Loss, size: int, error: float, error_se: float) -> LearningCurve:
    errors, missing = np.array([error]), np.array([np.nan])
    return LearningCurve(
        loss,
        table_row_count=size,
        training_sizes=np.array([size]),
        error=errors,
        error_se=np.array([error_se]),
        step_se=np.array([]),
        capped_error=errors,
        root_error=errors,
        variance=missing,
        train_error=missing,
        best_params=[{}],
        baseline_error=np.inf,
        reference_error=error,
        signal=0.0,
        cluster_count=size,
        critical_value=Z_90,
        extrapolation=Extrapolation(),
    )


def _compare_with_leader(model: RankedModel, leader: RankedModel) -> tuple[float, float]:
    """The terms are paired by test point. Stored held-out estimates can only be added unpaired."""
    if leader.estimate is None:
        standard_error = model.candidate.compute_difference_margin(leader.candidate, "error") / Z_95
    else:
        standard_error = float(np.hypot(_get_standard_error(model), _get_standard_error(leader)))
    return model.error - leader.error, standard_error


def _list_differences(
    offsets: dict[str, tuple[float, float]], best_name: str, leader_error: float, loss: Loss
) -> list[Difference]:
    """Convert `offsets` in the loss to differences from `best_name` in the display metric."""
    best_offset, best_se = offsets[best_name]
    best_value = loss.to_display_metric(leader_error + best_offset).value
    differences = [Difference(best_name, 0.0, 0.0)]
    for name, (offset, standard_error) in offsets.items():
        if name != best_name:
            difference = loss.to_display_metric(leader_error + offset).value - best_value
            slope = difference / (offset - best_offset) if offset != best_offset else 0.0
            differences.append(
                Difference(name, difference, float(slope * np.hypot(standard_error, best_se)))
            )
    return differences


def _estimate_baseline(
    ranking: list[RankedModel], forecast: Forecast | None, error: float
) -> Baseline:
    leader = ranking[0]
    if forecast is not None and not _has_test_set(leader):
        baseline_error = forecast.curve.baseline_error
    elif leader.estimate is not None:
        baseline_error = leader.estimate.baseline_error
    else:
        baseline_error = compute_baseline_terms(leader.candidate)["error"]
    has_signal = not has_no_signal(leader.candidate) or any(map(has_signal_in_cv, ranking))
    return Baseline("constant", float(baseline_error), bool(has_signal and error < baseline_error))


def has_signal_in_cv(model: RankedModel) -> bool:
    """Return whether the model's own cross-validation clearly beats the constant baseline."""
    estimate = get_cv_estimate(model.candidate.model)
    return estimate is not None and is_better_than_baseline(estimate, model.candidate.param_index)
