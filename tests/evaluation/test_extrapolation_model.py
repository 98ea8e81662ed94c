"""Properties of the extrapolation on random curves, also ones unlike any in its corpus."""

import numpy as np
import pytest

from biasvar.evaluation.extrapolation_model import add_extrapolation
from biasvar.evaluation.forecast import Forecast
from biasvar.evaluation.records import CurveContext, LearningCurve
from biasvar.evaluation.required_rows import (
    compute_probabilities,
    estimate_required_rows,
    estimate_settling_rows,
)
from biasvar.metrics.losses.squared import SquaredLoss


def draw_curve(rng):
    point_count, row_count = rng.integers(1, 5), round(10 ** rng.uniform(1.8, 7))
    errors = np.exp(rng.normal(0, rng.choice([0.05, 0.5, 4]), point_count))

    def draw_fractions():
        return errors * rng.choice([0, rng.random(), 1, np.inf], p=[0.1, 0.7, 0.1, 0.1])

    return LearningCurve(
        SquaredLoss(),
        row_count,
        training_sizes=(0.9 * row_count / 2 ** np.arange(point_count)[::-1]).astype(int),
        error=errors,
        error_se=errors * rng.random(),
        step_se=rng.exponential(0.3, point_count - 1),
        capped_error=errors * rng.random(point_count),
        root_error=errors * rng.random(point_count),
        variance=draw_fractions(),
        train_error=draw_fractions(),
        best_params=[{}] * point_count,
        baseline_error=rng.choice([0, errors[-1] * rng.exponential(5), np.inf]),
        reference_error=rng.choice([0, errors[-1] * rng.exponential()]),
        signal=rng.choice([0, rng.random()]),
        cluster_count=int(rng.integers(2, row_count)),
        critical_value=1.645,
        context=CurveContext(0, bool(rng.integers(2)), False, (rng.random(), rng.random())),
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(60))
def test_any_curve_has_an_ordered_forecast(seed):
    forecast = Forecast(add_extrapolation(draw_curve(np.random.default_rng(seed))))
    table = forecast.predict_errors(forecast.rows * 2 ** np.arange(7))
    assert np.isfinite(table.to_numpy()).all()
    assert table["error"].is_monotonic_decreasing
    assert table["error"].between(table["error_low"], table["error_high"]).all()
    assert table["gain"].between(table["gain_low"], table["gain_high"]).all()

    goal = 0.8 * forecast.error
    sizes = [size or np.inf for size in vars(estimate_required_rows(forecast, goal)).values()]
    assert sizes[1] <= sizes[0] <= sizes[2]
    assert (compute_probabilities(table, goal) <= compute_probabilities(table, 1.1 * goal)).all()
    assert (estimate_settling_rows(forecast, goal) or np.inf) >= forecast.rows
