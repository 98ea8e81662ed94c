"""Every solver, for every estimator type and swept parameter that it lists, against refitting.

Falling back to refitting trivially matches it. So each test also requires that the solver is used,
except as EXPECTED_FALLBACK_FEATURES and RESTRICTED_PARAMS allow.
"""

import pickle
from itertools import cycle
from typing import NamedTuple

import numpy as np
import pytest
from sklearn.base import is_classifier
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeRegressor

from biasvar.datasets.batch import IndexedDataset
from biasvar.errors import FitError
from biasvar.imports import import_object
from biasvar.models.prediction import PREDICTION_METHODS
from biasvar.private_api.scikit_learn import get_parameter_constraints
from biasvar.sweeps.known_parameters import get_default_params
from biasvar.sweeps.precision import is_single_precision
from biasvar.sweeps.solver import Solver
from tests.sweeps.cases import (
    FEATURE_CASES,
    INSTALLED_SOLVERS,
    N_TEST,
    TARGET_CASES,
    add_weights,
    get_output,
    make_batch,
    make_dataset,
    make_plan,
    predict_with_log,
)
from tests.workflow.builds import IS_FULL_RUN

pytestmark = pytest.mark.filterwarnings("ignore")

# Unsorted, and with a repeat. Any other parameter is swept over its default and twice that.
SWEPT_VALUES = {
    "C": [1.0, 1e-2, 30, 1.0],
    "epsilon": [0.1, 0, 50],
    "iterations": [3, 1],
    "alpha": [1.0, 1e-3, 30, 0.1, 1.0, 3, 0.03],
    "ccp_alpha": [0.011, 0.0, 0.05, 0.002, 10.0],
    "degree": [3, 0, 1, 6, 3],
    "max_depth": [2, None, 1, 2],
    "max_iter": [3, 1],
    "max_leaf_nodes": [3, None, 2, 9],
    "min_samples_split": [5, 2, 12, 100],
    "n_estimators": [3, 1],
    "n_neighbors": [3, 1, 40, 8, 3, 22],
}
# Set one at a time, in addition to every option and flag in the estimator's constraints.
FIXED_VALUES = {
    "ccp_alpha": [0.01],
    "class_weight": [{"<b>": 5}],
    "estimator": [Ridge(), RidgeClassifier(), KNeighborsClassifier(3)],
    "l1_ratio": [0, 1],
    "max_depth": [2],
    "max_features": [0.5],
    "max_iter": [2],
    "max_leaf_nodes": [4],
    "max_samples": [0.5],
    "min_impurity_decrease": [0.02],
    "min_samples_leaf": [4],
    "min_samples_split": [0.2],
    "min_weight_fraction_leaf": [0.1],
    "monotonic_cst": [[1]],
    "n_iter_no_change": [1],
    "p": [1, 3, np.inf],
    "subsample": [0.5],
    "tol": [0.3, -1],
    "weights": [lambda distances: np.exp(-distances)],
}
# By solver or estimator name: parameters that make the fits non-trivial on these small datasets.
BASE_PARAMS = {
    "catboost": {"learning_rate": 0.3, "depth": 2},
    "lightgbm": {"min_child_samples": 3},
    "TweedieRegressor": {"power": 1.5},
    "kernel_ridge": {"kernel": "rbf"},
}
# These estimators are inexact themselves. Their solvers stop early, and after many L-BFGS steps the
# row order alone changes the result by 1e-5. A brute-force search puts a row 1e-8 from itself.
TOLERANCES = {"lasso": 5e-3, "svm": 5e-3, "logistic": 1e-4, "neighbours": 1e-6}
# These call the estimator's own `fit`, and are slow, so only a full run gives them all the cases.
SLOW_SOLVERS = {"bagging", "boosting", "catboost", "forest", "lightgbm", "xgboost"}
BASIC_FEATURE_CASES = ["one column", "timestamps", "single precision", "frame", "sparse", "missing"]
# Along these parameters trees are pruned, and ties between features are broken at random.
PRUNING_PARAMETERS = {"max_depth", "max_leaf_nodes", "ccp_alpha", "min_samples_split"}

LARGE_OFFSETS = {"far from zero", "far, single"}
MIXED_SCALES = {"timestamps", "badly scaled", "seconds", "sentinel"}
SINGLE_PRECISION = {"single precision", "collinear, single", "far, single", "lattice, single"}
# By solver: the feature cases on which it may leave the whole sweep to refitting.
EXPECTED_FALLBACK_FEATURES = {
    "bagging": {"sparse", "missing"},
    "glm": {"sparse", *LARGE_OFFSETS, *MIXED_SCALES, *SINGLE_PRECISION},
    "kernel_ridge": {"sparse", *LARGE_OFFSETS, *MIXED_SCALES},
    "lasso": {"sparse", "collinear, single", *LARGE_OFFSETS},
    "logistic": {"sparse", *LARGE_OFFSETS, *MIXED_SCALES, *SINGLE_PRECISION},
    "neighbours": {"sparse", "timestamps", "seconds", "sentinel", *LARGE_OFFSETS},
    "ridge": {"sparse", "timestamps", "sentinel", "collinear, single", *LARGE_OFFSETS},
    "svm": {"sparse", "sentinel", *LARGE_OFFSETS},
}
# By solver: the handled parameters that it may decline, with the other values that it must solve.
RESTRICTED_PARAMS = {
    "glm": {"solver": ["lbfgs"], "link": ["log"], "max_iter": []},
    "logistic": {"solver": ["lbfgs"], "max_iter": []},
    "neighbours": {
        "metric": ["euclidean", "l2", "manhattan", "cityblock", "l1", "chebyshev"],
        "p": [1, np.inf],
        "weights": ["distance"],
    },
    "ridge": {"solver": ["cholesky", "svd"]},
    "svm": {"kernel": ["linear", "poly"], "probability": [False]},
    "tree": {"class_weight": ["balanced"], "monotonic_cst": []},
}


class SolverCase(NamedTuple):
    solver: Solver
    estimator_type: type
    parameter: str | None

    def __str__(self):
        return f"{self.estimator_type.__name__}-{self.parameter}"

    def make_estimator(self, **params):
        base_params = BASE_PARAMS.get(self.solver.name, {})
        base_params = BASE_PARAMS.get(self.estimator_type.__name__, base_params)
        if hasattr(self.estimator_type(), "n_estimators"):
            base_params = {"n_estimators": 2} | base_params
        return self.estimator_type(**base_params | params)

    def make_sweep(self):
        if self.parameter is None:
            return None
        default = get_default_params(self.estimator_type)[self.parameter]
        return {self.parameter: SWEPT_VALUES.get(self.parameter) or [2 * default, default]}

    def list_target_cases(self):
        estimator, target_cases = self.estimator_type(), []
        for target_case, (output, _) in TARGET_CASES.items():
            methods = PREDICTION_METHODS[output], "predict_proba"
            has_method = any(hasattr(estimator, method) for method in methods)
            if has_method and is_classifier(estimator) != (output == "value"):
                target_cases.append(target_case)
        return target_cases

    def make_dataset(self, feature_case, target_case):
        """A pruned tree gets one feature, so that it has no ties between features to break."""
        dataset = make_dataset(feature_case, target_case)
        if self.parameter not in PRUNING_PARAMETERS:
            return dataset
        X = dataset.X.iloc[:, -1:] if hasattr(dataset.X, "iloc") else dataset.X[:, -1:]
        return IndexedDataset(X, dataset.y, dataset.classes)

    def supports_output(self, target_case):
        return get_output(target_case) in self.solver.outputs

    def has_random_splits(self, estimator):
        """Return whether a pruned tree can equal a refitted one in distribution only."""
        is_extra_trees = "Extra" in self.estimator_type.__name__
        is_random = is_extra_trees or getattr(estimator, "splitter", "") == "random"
        return is_random and self.parameter in PRUNING_PARAMETERS


ALL_CASES = [
    SolverCase(solver, import_object(import_path), parameter)
    for solver in INSTALLED_SOLVERS
    for import_path, parameters in solver.swept_parameters.items()
    for parameter in parameters or [None]
    if parameter in (None, *get_default_params(import_object(import_path)))
]
EXACT_CASES = [case for case in ALL_CASES if not case.has_random_splits(case.estimator_type())]


def list_feature_cases(case):
    if case.solver.name in SLOW_SOLVERS and not IS_FULL_RUN:
        return BASIC_FEATURE_CASES
    return list(FEATURE_CASES)


def iter_non_default_params(estimator_type):
    """Yield (name, value) for each option, flag and entry of FIXED_VALUES."""
    default_estimator = estimator_type()
    for name, constraints in (get_parameter_constraints(estimator_type) or {}).items():
        if not hasattr(default_estimator, name):
            continue
        values = []
        for constraint in constraints if isinstance(constraints, list) else []:
            values += sorted(getattr(constraint, "options", ()), key=str)
            if constraint == "boolean":
                values += [True, False]
        for value in [*values, *FIXED_VALUES.get(name, ())]:
            if value != getattr(default_estimator, name):
                yield name, value


def assert_same_outcome(case, estimator, sweep, target_case, batch):
    """Require the predictions or the error of refitting. Return the solvers used; None on error."""
    output, description = get_output(target_case), f"{estimator!r} on {target_case}"
    plan = make_plan(estimator, sweep, output, batch)
    try:
        expected = make_plan(estimator, sweep, output, batch, fast=False).predict(batch)
    except FitError as error:
        with pytest.raises(FitError) as raised:
            plan.predict(batch)
        assert str(raised.value) == str(error), description
        return None
    if plan.solver_names == ["general"]:
        return plan.solver_names
    actual, solver_names = predict_with_log(plan, batch)
    tolerance = TOLERANCES.get(case.solver.name, 1e-7)
    if batch.dataset.dense_X is not None and is_single_precision(batch.dataset):
        tolerance = max(tolerance, 1e-4)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), description
    np.testing.assert_allclose(actual, expected, tolerance, tolerance, err_msg=description)
    return solver_names


@pytest.mark.parametrize(
    ("case", "feature_case"),
    [(case, feature_case) for case in EXACT_CASES for feature_case in list_feature_cases(case)],
    ids=str,
)
def test_matches_refitting_on_difficult_features(case, feature_case):
    may_fall_back = feature_case in EXPECTED_FALLBACK_FEATURES.get(case.solver.name, ())
    # The offset varies which target cases are drawn with replacement.
    for index, target_case in enumerate(case.list_target_cases(), start=len(feature_case)):
        batch = make_batch(case.make_dataset(feature_case, target_case), replace=index % 2 == 1)
        names = assert_same_outcome(
            case, case.make_estimator(), case.make_sweep(), target_case, batch
        )
        if names is None or not case.supports_output(target_case):
            continue
        if not may_fall_back:
            assert case.solver.name in names, target_case
        if feature_case == "one column":
            assert names == [case.solver.name], target_case


@pytest.mark.parametrize("case", EXACT_CASES, ids=str)
def test_matches_refitting_with_row_weights(case):
    for index, target_case in enumerate(case.list_target_cases()):
        dataset = add_weights(case.make_dataset("plain", target_case))
        batch = make_batch(dataset, replace=index % 2 == 0)
        names = assert_same_outcome(
            case, case.make_estimator(), case.make_sweep(), target_case, batch
        )
        if names is not None and case.supports_output(target_case):
            assert (case.solver.name in names) == ("weights" in case.solver.capabilities)


@pytest.mark.parametrize("case", EXACT_CASES, ids=str)
def test_matches_refitting_on_one_or_two_training_rows(case):
    is_solver_used = False
    for target_case, n_train in zip(case.list_target_cases(), cycle([2, 1])):
        dataset = case.make_dataset("one column", target_case)
        batch, sweeps = make_batch(dataset, 3, n_train=n_train), [case.make_sweep()]
        if dataset.classes is not None and n_train == 2:
            # One fit must have two classes: most solvers leave a single class to refitting.
            batch.train[0] = np.unique(dataset.y, return_index=True)[1][[0, -1]]
        if case.parameter == "n_neighbors":  # the full sweep exceeds the training size, and fails
            sweeps.append({"n_neighbors": [1, n_train]})
        for sweep in sweeps:
            names = assert_same_outcome(case, case.make_estimator(), sweep, target_case, batch)
            is_solver_used |= case.solver.name in (names or ())
    assert is_solver_used


@pytest.mark.parametrize("case", EXACT_CASES, ids=str)
def test_matches_refitting_with_other_fixed_parameters(case):
    target_case = case.list_target_cases()[-1 if is_classifier(case.estimator_type()) else 0]
    batch = make_batch(case.make_dataset("duplicates", target_case), 1, replace=True)
    known_parameters = case.solver.known_parameters
    restrictions = RESTRICTED_PARAMS.get(case.solver.name, {})
    for name, value in iter_non_default_params(case.estimator_type):
        estimator = case.make_estimator(**{name: value})
        if name == case.parameter or case.has_random_splits(estimator):
            continue
        names = assert_same_outcome(case, estimator, case.make_sweep(), target_case, batch)
        is_handled = known_parameters is not None and name in known_parameters.handled
        may_fall_back = name in restrictions and value not in restrictions[name]
        if names is not None and is_handled and not may_fall_back:
            assert case.solver.name in names, f"{name}={value!r}"


@pytest.mark.parametrize("case", [case for case in ALL_CASES if case.parameter], ids=str)
def test_invalid_swept_value_raises_the_estimators_error(case):
    target_case = case.list_target_cases()[0]
    batch = make_batch(case.make_dataset("one column", target_case), 1)
    valid_value = case.make_sweep()[case.parameter][0]
    for invalid_value in -1, "many", np.nan:
        sweep = {case.parameter: [valid_value, invalid_value]}
        names = assert_same_outcome(case, case.make_estimator(), sweep, target_case, batch)
        # XGBoost accepts -1.
        assert names is None or (names == ["general"] and case.solver.name == "xgboost")


@pytest.mark.parametrize("case", ALL_CASES, ids=str)
def test_plan_is_picklable(case):
    target_case = case.list_target_cases()[0]
    batch = make_batch(case.make_dataset("one column", target_case), 1)
    plan = make_plan(case.make_estimator(), case.make_sweep(), get_output(target_case), batch)
    assert pickle.loads(pickle.dumps(plan)).solver_names == [case.solver.name]


@pytest.mark.parametrize("case", ALL_CASES, ids=str)
def test_subclass_is_refitted(case):
    target_case = case.list_target_cases()[0]
    batch = make_batch(make_dataset("one column", target_case))
    subclass = type(case.estimator_type.__name__, (case.estimator_type,), {})
    plan = make_plan(subclass(), case.make_sweep(), get_output(target_case), batch)
    assert plan.solver_names == ["general"]


@pytest.mark.parametrize(
    "case", [case for case in ALL_CASES if case.parameter in PRUNING_PARAMETERS], ids=str
)
def test_pruned_trees_match_refitting_in_distribution(case):
    """The training sets have several features and repeated rows."""
    target_case, fit_count = case.list_target_cases()[-1], 60
    batch = make_batch(make_dataset("plain", target_case), fit_count, replace=True)
    estimator, output = case.make_estimator(), get_output(target_case)
    if hasattr(estimator, "n_estimators"):
        estimator.set_params(n_estimators=1)
    plan = make_plan(estimator, case.make_sweep(), output, batch)
    actual, names = predict_with_log(plan, batch)
    assert names == [case.solver.name]
    expected = make_plan(estimator, case.make_sweep(), output, batch, fast=False).predict(batch)
    if (
        case.estimator_type is DecisionTreeRegressor
    ):  # tied splits partition the training rows alike
        np.testing.assert_allclose(actual[:, N_TEST:], expected[:, N_TEST:])
    center = expected.mean(axis=(0, 1))

    def compute_dispersion(predictions):
        """Return each grid point's variance over the rows, which reflects the tree's size."""
        return ((predictions - center) ** 2).mean(axis=(1, 3))

    for differences in actual - expected, compute_dispersion(actual) - compute_dispersion(expected):
        standard_errors = differences.std(axis=0) / np.sqrt(fit_count)
        assert (np.abs(differences.mean(axis=0)) <= 5 * standard_errors + 1e-9).all()
