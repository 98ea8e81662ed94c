"""A solver reproduces the estimator or falls back to refitting, and the result says which."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from sklearn.callback import FitCallback
from sklearn.ensemble import BaggingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils import all_estimators

import biasvar as bv
from biasvar.datasets.batch import IndexedDataset
from biasvar.imports import import_object
from biasvar.models.encoding.encoders import Encoder
from biasvar.sweeps import solver, transformed_target
from biasvar.sweeps.linear_smoothers import SMOOTHERS, UNSUPERVISED_TRANSFORMERS, is_linear_smoother
from biasvar.sweeps.pipelines.column_steps import SUPPORTED_STEPS
from biasvar.sweeps.pipelines.preprocessor import STATELESS_STEPS, PipelinePreprocessor
from biasvar.sweeps.plan import SolverLog
from tests.sweeps.cases import (
    INSTALLED_SOLVERS,
    assert_matches_refitting,
    make_batch,
    make_dataset,
    make_plan,
    predict_with_log,
)

ALPHAS = {"alpha": [0.1, 10]}


def test_every_parameter_of_the_installed_estimators_is_listed():
    """After an upgrade, check each new parameter, and list it as handled or as `at_default`."""
    types_by_name = {f"sklearn.{name}": estimator_type for name, estimator_type in all_estimators()}
    types_by_name["biasvar.PolynomialRegression"] = bv.PolynomialRegression
    types_by_name["biasvar.Encoder"] = Encoder
    declarations = [
        (types_by_name[name], known_parameters)
        for table in (SUPPORTED_STEPS, STATELESS_STEPS, SMOOTHERS, UNSUPERVISED_TRANSFORMERS)
        for name, known_parameters in table.items()
    ]
    declarations += [
        (import_object(import_path), installed.known_parameters)
        for installed in INSTALLED_SOLVERS
        for import_path in installed.swept_parameters
        if installed.known_parameters is not None
    ]
    wrapper_type = import_object(transformed_target.TRANSFORMED_TARGET_TYPE)
    declarations.append((wrapper_type, transformed_target.KNOWN_PARAMETERS))
    unlisted = [
        f"{estimator_type.__name__}.{name}"
        for estimator_type, known_parameters in declarations
        for name in known_parameters.find_unlisted(estimator_type)
    ]
    assert not unlisted


def add_unknown_parameter(monkeypatch, estimator_type):
    """Simulate a parameter that a later release adds, and that the user has set."""
    get_original_params = estimator_type.get_params

    def get_params(self, deep=True):
        return get_original_params(self, deep) | {"unknown": self.unknown}

    def clone_estimator(self):
        return estimator_type(**get_original_params(self, False))

    monkeypatch.setattr(estimator_type, "unknown", True, raising=False)
    monkeypatch.setattr(estimator_type, "get_params", get_params)
    monkeypatch.setattr(estimator_type, "__sklearn_clone__", clone_estimator)


def test_unknown_parameter_disables_the_solver_and_the_exact_terms(monkeypatch):
    batch = make_batch(make_dataset("plain", "one output"))
    assert make_plan(Ridge(), ALPHAS, "value", batch).solver_names == ["ridge"]
    assert is_linear_smoother(Ridge())
    add_unknown_parameter(monkeypatch, Ridge)
    assert make_plan(Ridge(), ALPHAS, "value", batch).solver_names == ["general"]
    assert not is_linear_smoother(Ridge())


def test_transformer_with_unknown_parameter_is_not_reimplemented(monkeypatch):
    batch = make_batch(make_dataset("frame", "one output"))
    pipeline = make_pipeline(StandardScaler(), Ridge())

    def is_reimplemented():
        preprocessor = PipelinePreprocessor.from_pipeline(pipeline, batch)
        return bool(preprocessor.scaler or preprocessor.column_transformer)

    assert is_reimplemented()
    add_unknown_parameter(monkeypatch, StandardScaler)
    assert not is_reimplemented()
    assert not is_linear_smoother(pipeline)


@pytest.mark.parametrize(
    "estimator", [Ridge([1, 2]), make_pipeline(SplineTransformer(sparse_output=True), Ridge())]
)
def test_per_output_alpha_or_sparse_features_is_not_a_linear_smoother(estimator):
    assert not is_linear_smoother(estimator)


def test_trees_with_categorical_features_match_refitting():
    rng = np.random.default_rng(0)
    codes = rng.integers(1, 9, size=(90, 1))
    batch = make_batch(IndexedDataset(codes, rng.normal(size=9)[codes]))
    tree = DecisionTreeRegressor(categorical_features=[0])
    for estimator, sweep in [
        (tree, {"max_depth": [1, 3]}),
        (RandomForestRegressor(categorical_features=[0]), {"n_estimators": [1, 2]}),
        (BaggingRegressor(tree), {"n_estimators": [1, 2]}),
    ]:
        assert_matches_refitting(estimator, sweep, "value", batch)


@pytest.mark.parametrize(
    ("estimator", "sweep", "feature_case", "expected_names"),
    [
        (KNeighborsRegressor(), {"n_neighbors": [1, 5]}, "seconds", ["general"]),
        (KNeighborsRegressor(algorithm="kd_tree"), None, "seconds", ["neighbours"]),
        (LinearRegression(), None, "collinear, single", ["general"]),
        (LinearRegression(), None, "single precision", ["ridge"]),
        (Ridge(), {"alpha": [1e-4, 100]}, "collinear, single", ["general", "ridge"]),
        (Ridge(), ALPHAS, "badly scaled", ["ridge"]),
        (Ridge(), ALPHAS, "far from zero", ["general"]),
    ],
)
def test_falls_back_only_where_rounding_matters(estimator, sweep, feature_case, expected_names):
    batch = make_batch(make_dataset(feature_case, "one output"))
    _, solver_names = predict_with_log(make_plan(estimator, sweep, "value", batch), batch)
    assert solver_names == expected_names


class StopImmediately(FitCallback):
    def on_fit_task_end(self, estimator, context):
        return True

    def setup(self, estimator, context):
        pass

    teardown = on_fit_task_begin = setup


def test_estimator_with_callbacks_is_refitted():
    estimator = LogisticRegression().set_callbacks(StopImmediately())
    batch = make_batch(make_dataset("plain", "two labels"))
    assert make_plan(estimator, None, "label", batch).solver_names == ["general"]


def patch_ridge_solver(monkeypatch, **changes):
    patched_solver = replace(solver.find_solver(Ridge()), **changes)
    monkeypatch.setattr(solver, "discover_solvers", lambda: [patched_solver])


def raise_index_error(request, batch):
    raise IndexError("injected")


@pytest.mark.parametrize("field", ["can_solve_function", "predict_function"])
def test_failing_solver_warns_and_is_not_logged_as_used(field, monkeypatch):
    patch_ridge_solver(monkeypatch, **{field: raise_index_error})
    batch, log = make_batch(make_dataset("plain", "one output")), SolverLog()
    pipeline = make_pipeline(StandardScaler(), Ridge())
    plan = make_plan(pipeline, None, "value", batch)
    expected = make_plan(pipeline, None, "value", batch, fast=False).predict(batch)
    np.testing.assert_allclose(plan.predict(batch, log), expected)
    assert pickle.loads(pickle.dumps(log)).solver_names == {"pipeline", "general"}
    with pytest.warns(RuntimeWarning, match=r"ridge solver failed \(IndexError: injected\)"):
        plan.predict(batch)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_result_reports_the_fallback_and_warns_once(n_jobs, monkeypatch):
    dataset = make_dataset("plain", "one output")
    patch_ridge_solver(monkeypatch, predict_function=raise_index_error)
    with pytest.warns(RuntimeWarning, match="ridge solver failed") as records:
        result = bv.decompose(
            Ridge(), dataset.X, dataset.y, sweep=ALPHAS, replicates=20, n_jobs=n_jobs
        )
    assert result.paths == ["general"]
    assert sum("solver failed" in str(record.message) for record in records) == 1


def test_solver_without_declarations_handles_only_defaults_without_weights(monkeypatch):
    patch_ridge_solver(monkeypatch, known_parameters=None, capabilities=())
    dataset = make_dataset("plain", "one output")
    batch = make_batch(dataset)
    weighted_batch = make_batch(replace(dataset, weights=np.ones(len(dataset))))
    no_intercept = Ridge(fit_intercept=False)
    assert make_plan(Ridge(), ALPHAS, "value", batch).solver_names == ["ridge"]
    assert make_plan(no_intercept, ALPHAS, "value", batch).solver_names == ["general"]
    assert make_plan(Ridge(), ALPHAS, "value", weighted_batch).solver_names == ["general"]
