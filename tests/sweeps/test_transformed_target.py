"""The regressor inside a `TransformedTargetRegressor` keeps its solver, and matches refitting."""

from dataclasses import replace

import numpy as np
import pytest
from lightgbm import LGBMRegressor
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from biasvar.errors import FitError
from tests.sweeps.cases import (
    add_weights,
    assert_matches_refitting,
    make_batch,
    make_dataset,
    make_plan,
)

LOG_TRANSFORM = {"func": np.log, "inverse_func": np.exp}
ALPHAS = {"regressor__alpha": [0.1, 10]}
ENSEMBLE_SIZES = {"regressor__n_estimators": [2, 5]}


def wrap_with_log(regressor):
    return TransformedTargetRegressor(regressor, **LOG_TRANSFORM)


@pytest.mark.parametrize("has_weights", [True, False])
@pytest.mark.parametrize(
    ("estimator", "sweep", "expected_names"),
    [
        (wrap_with_log(Ridge()), ALPHAS, ["ridge"]),
        (wrap_with_log(RandomForestRegressor()), ENSEMBLE_SIZES, ["forest"]),
        (
            wrap_with_log(LGBMRegressor(min_child_samples=3, colsample_bytree=0.5)),
            ENSEMBLE_SIZES,
            ["lightgbm"],
        ),
        (
            make_pipeline(StandardScaler(), wrap_with_log(Ridge())),
            {"transformedtargetregressor__regressor__alpha": [0.1, 10]},
            ["pipeline", "ridge"],
        ),
    ],
)
def test_ufunc_transform_matches_refitting(estimator, sweep, expected_names, has_weights):
    dataset = make_dataset("plain", "one output")
    batch = make_batch(add_weights(dataset) if has_weights else dataset)
    assert assert_matches_refitting(estimator, sweep, "value", batch, rtol=1e-8) == expected_names


@pytest.mark.parametrize(
    ("options", "sweep"),
    [
        ({"transformer": StandardScaler()}, ALPHAS),
        ({"func": lambda y: y / y.max(), "inverse_func": np.positive}, ALPHAS),
        (LOG_TRANSFORM, {"func": [np.log, np.log1p]}),
    ],
)
def test_other_transforms_are_refitted(options, sweep):
    batch = make_batch(make_dataset("plain", "one output"))
    estimator = TransformedTargetRegressor(Ridge(), **options)
    assert make_plan(estimator, sweep, "value", batch).solver_names == ["general"]


@pytest.mark.filterwarnings("ignore")
def test_target_outside_the_domain_raises_the_estimators_error():
    dataset = make_dataset("plain", "one output")
    batch = make_batch(replace(dataset, y=dataset.y - 5))
    with pytest.raises(FitError, match="NaN"):
        make_plan(wrap_with_log(Ridge()), ALPHAS, "value", batch).predict(batch)
