"""Fitting a pipeline's transformers once per training set gives the predictions of refitting."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import SelectKBest, f_regression, mutual_info_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import HuberRegressor, LogisticRegression, Ridge, RidgeCV
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler, TargetEncoder
from sklearn.random_projection import GaussianRandomProjection

from biasvar.datasets.batch import IndexedDataset
from biasvar.models.spec import make_model_spec
from biasvar.sweeps.planner import plan_sweep
from biasvar.sweeps.request import PredictionRequest
from tests.sweeps.cases import add_weights, assert_matches_refitting, make_batch, make_dataset

pytestmark = pytest.mark.filterwarnings("ignore")

ALPHAS = {"model__alpha": [0.1, 10]}


def make_mixed_transformer(encoder):
    numeric_steps = make_pipeline(SimpleImputer(), StandardScaler())
    return make_column_transformer((numeric_steps, list("abcd")), (encoder, ["town"]))


def make_mixed_dataset(target_case):
    dataset = make_dataset("missing", target_case)
    frame = pd.DataFrame(dataset.X, columns=list("abcd"))
    frame["town"] = np.random.default_rng(0).geometric(0.2, len(frame)).astype(str)
    return IndexedDataset(frame, dataset.y, dataset.classes)


def assert_pipeline_matches(transformer, estimator, sweep, dataset, output, solver_name):
    pipeline = Pipeline([("transformer", transformer), ("model", estimator)])
    for batch in make_batch(dataset, 3), make_batch(dataset, 3, replace=True):
        solver_names = assert_matches_refitting(pipeline, sweep, output, batch, atol=1e-7)
        assert solver_names == sorted(["pipeline", solver_name])


@pytest.mark.parametrize(
    ("transformer", "estimator", "sweep", "solver_name"),
    [
        (StandardScaler(), Ridge(), ALPHAS, "ridge"),
        (StandardScaler(copy=False), Ridge(), ALPHAS, "ridge"),
        ("passthrough", Ridge(), ALPHAS, "ridge"),
        (PolynomialFeatures(), Ridge(), ALPHAS | {"transformer__degree": [1, 3]}, "ridge"),
        (PCA(), Ridge(), {"transformer__n_components": [1, 3]} | ALPHAS, "ridge"),
        (None, Ridge(), ALPHAS | {"transformer": [PCA(2), StandardScaler()]}, "ridge"),
        (SelectKBest(f_regression, k=2), Ridge(), ALPHAS, "ridge"),
        (StandardScaler().set_output(transform="pandas"), Ridge(), ALPHAS, "ridge"),
        (StandardScaler(), KNeighborsRegressor(), {"model__n_neighbors": [1, 7]}, "neighbours"),
        (StandardScaler(), HuberRegressor(), ALPHAS, "general"),
        (SelectKBest(mutual_info_regression, k=2), Ridge(), ALPHAS, "ridge"),
        (
            GaussianRandomProjection(3),
            RandomForestRegressor(),
            {"model__n_estimators": [1, 3]},
            "forest",
        ),
    ],
)
def test_numeric_transformers_match_refitting(transformer, estimator, sweep, solver_name):
    dataset = make_dataset("plain", "one output")
    assert_pipeline_matches(transformer, estimator, sweep, dataset, "value", solver_name)


@pytest.mark.parametrize(
    "encoder", [OneHotEncoder(handle_unknown="ignore", sparse_output=False), TargetEncoder()]
)
def test_columns_selected_by_name_match_refitting(encoder):
    transformer, dataset = make_mixed_transformer(encoder), make_mixed_dataset("one output")
    assert_pipeline_matches(transformer, Ridge(), ALPHAS, dataset, "value", "ridge")


@pytest.mark.parametrize(
    ("estimator", "sweep", "solver_name"),
    [
        (KNeighborsClassifier(), {"model__n_neighbors": [1, 7]}, "neighbours"),
        (LogisticRegression(), {"model__C": [0.1, 1]}, "logistic"),
    ],
)
@pytest.mark.parametrize("output", ["label", "probability"])
def test_classifiers_match_refitting(estimator, sweep, solver_name, output):
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    transformer, dataset = make_mixed_transformer(encoder), make_mixed_dataset("four labels")
    assert_pipeline_matches(transformer, estimator, sweep, dataset, output, solver_name)


@pytest.mark.parametrize("transformer", [StandardScaler(), PolynomialFeatures(), PCA()])
def test_weights_and_groups_reach_the_final_step(transformer):
    dataset = replace(add_weights(make_dataset("plain", "one output")), groups=np.arange(90) % 11)
    assert_pipeline_matches(transformer, Ridge(), ALPHAS, dataset, "value", "ridge")
    ridge_cv = RidgeCV(np.logspace(-1, 2, 30))
    assert_pipeline_matches(transformer, ridge_cv, None, dataset, "value", "general")


@pytest.mark.parametrize("estimator", [Ridge(), make_pipeline(StandardScaler(), Ridge())])
def test_fit_params_cause_refitting(estimator):
    batch = make_batch(make_dataset("plain", "one output"))
    model = make_model_spec(estimator, fit_params={"sample_weight": np.arange(90.0)}, row_count=90)
    request = PredictionRequest.from_model(model, "value", batch)
    assert plan_sweep(request, batch).solver_names == ["general"]


def test_refitted_final_step_is_bitwise_equal_to_the_pipeline():
    dataset = make_dataset("collinear, single", "one output")
    batch = make_batch(replace(dataset, X=pd.DataFrame(dataset.X)))
    pipeline = make_pipeline(StandardScaler(), Ridge(1e-6))
    assert "pipeline" in assert_matches_refitting(pipeline, None, "value", batch, rtol=0)


def test_weights_routed_to_a_scaler_match_refitting():
    batch = make_batch(add_weights(make_dataset("plain", "one output")))
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(StandardScaler().set_fit_request(sample_weight=True), Ridge(50))
        assert_matches_refitting(pipeline, None, "value", batch)
