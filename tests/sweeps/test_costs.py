"""The run-time estimates, which only have to rank jobs correctly."""

import pytest
from sklearn.ensemble import AdaBoostRegressor, RandomForestRegressor
from sklearn.linear_model import HuberRegressor, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from biasvar.imports import import_object
from biasvar.models.spec import make_model_spec
from biasvar.sweeps.costs import estimate_seconds_per_training_set
from tests.sweeps.cases import INSTALLED_SOLVERS

ALPHAS = list(range(1, 31))


def estimate_seconds(estimator, sweep=None, row_count=1000):
    return estimate_seconds_per_training_set(make_model_spec(estimator, sweep), row_count)


@pytest.mark.parametrize(
    "import_path", [path for solver in INSTALLED_SOLVERS for path in solver.swept_parameters]
)
def test_cost_increases_with_row_count(import_path):
    estimator = import_object(import_path)()
    small = estimate_seconds(estimator, row_count=1)
    assert 0 < small < estimate_seconds(estimator, row_count=100_000)


def test_shared_work_is_counted_once():
    pipeline, sweep = make_pipeline(StandardScaler(), Ridge()), {"alpha": ALPHAS}
    assert estimate_seconds(pipeline, {"ridge__alpha": ALPHAS}) < 2 * estimate_seconds(pipeline)
    assert estimate_seconds(HuberRegressor(), sweep) > 20 * estimate_seconds(HuberRegressor())
    assert estimate_seconds(Ridge(positive=True), sweep) > 20 * estimate_seconds(Ridge(), sweep)


@pytest.mark.parametrize("ensemble_type", [RandomForestRegressor, AdaBoostRegressor])
def test_cost_increases_with_ensemble_size(ensemble_type):
    small = estimate_seconds(ensemble_type(n_estimators=10))
    assert estimate_seconds(ensemble_type(n_estimators=500)) > 20 * small


def test_subsampling_reduces_forest_cost():
    subsampled = estimate_seconds(RandomForestRegressor(max_samples=0.1), row_count=100_000)
    assert 4 * subsampled < estimate_seconds(RandomForestRegressor(), row_count=100_000)


def test_invalid_value_does_not_raise_before_the_fit():
    assert estimate_seconds(RandomForestRegressor(), {"n_estimators": [5, "many"]}) > 0
