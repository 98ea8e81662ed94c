"""The installed scikit-learn still has each private name, with the behaviour that we rely on."""

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.callback import ProgressBar
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer, make_scorer, mean_squared_error, recall_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from biasvar.private_api import scikit_learn


def score_as_zero(estimator, X, y):
    return 0.0


def test_get_parameter_constraints():
    assert "alpha" in scikit_learn.get_parameter_constraints(Ridge())
    assert scikit_learn.get_parameter_constraints(object()) is None


def test_validate_parameters():
    scikit_learn.validate_parameters(Ridge())
    scikit_learn.validate_parameters(object())
    with pytest.raises(ValueError, match="'alpha' parameter of Ridge"):
        scikit_learn.validate_parameters(Ridge(alpha=-1))


def test_validate_parameter():
    scikit_learn.validate_parameter(Ridge(tol=-1), "alpha", 1)
    with pytest.raises(ValueError, match="'alpha' parameter of Ridge"):
        scikit_learn.validate_parameter(Ridge(), "alpha", -1)


def test_list_string_options():
    assert scikit_learn.list_string_options(Ridge(), "solver")[:2] == ["auto", "cholesky"]
    assert scikit_learn.list_string_options(Ridge(), "alpha") == []


def test_validate_pipeline_steps():
    scikit_learn.validate_pipeline_steps(make_pipeline(StandardScaler(), Ridge()))
    with pytest.raises(TypeError, match="intermediate steps"):
        scikit_learn.validate_pipeline_steps(make_pipeline(Ridge(), Ridge()))
    with pytest.raises(ValueError, match="not unique"):
        scikit_learn.validate_pipeline_steps(Pipeline([("a", StandardScaler()), ("a", Ridge())]))


def test_has_callbacks():
    assert not scikit_learn.has_callbacks(LogisticRegression())
    assert scikit_learn.has_callbacks(
        LogisticRegression(solver="lbfgs").set_callbacks(ProgressBar())
    )


def test_get_metadata_requests():
    assert scikit_learn.get_metadata_requests(Ridge(), "fit")["sample_weight"] is None
    with config_context(enable_metadata_routing=True):
        estimator = Ridge().set_fit_request(sample_weight="alias")
    assert scikit_learn.get_metadata_requests(estimator, "fit")["sample_weight"] == "alias"


def test_copy_metadata_request():
    target = Ridge()
    with config_context(enable_metadata_routing=True):
        source = Ridge().set_fit_request(sample_weight=True)
        scikit_learn.copy_metadata_request(source, target)
        source.set_fit_request(sample_weight=False)
    assert target.get_metadata_routing().consumes("fit", ["sample_weight"])


def test_is_metric_scorer():
    assert scikit_learn.is_metric_scorer(get_scorer("r2"))
    assert not scikit_learn.is_metric_scorer(score_as_zero)


def test_get_metric_function():
    assert scikit_learn.get_metric_function(make_scorer(recall_score)) is recall_score
    assert scikit_learn.get_metric_function(score_as_zero) is score_as_zero


def test_is_negated():
    assert scikit_learn.is_negated(make_scorer(mean_squared_error, greater_is_better=False))
    assert not scikit_learn.is_negated(get_scorer("r2"))
    assert not scikit_learn.is_negated(score_as_zero)


def test_get_positive_label():
    assert scikit_learn.get_positive_label(get_scorer("recall")) == 1
    assert scikit_learn.get_positive_label(make_scorer(recall_score, pos_label="yes")) == "yes"
    assert scikit_learn.get_positive_label(get_scorer("accuracy")) is None


def test_take_rows():
    frame, rows = pd.DataFrame({"a": [5, 6, 7]}, index=[2, 1, 0]), np.array([0, 2])
    pd.testing.assert_frame_equal(scikit_learn.take_rows(frame, rows), frame.iloc[rows])
    assert scikit_learn.take_rows([5, 6, 7], rows) == [5, 7]


def test_take_columns():
    frame = pd.DataFrame([[0, 1, 2]], columns=["a", "b", "c"])
    for selection in ["b", "c"], [1, 2], [False, True, True], slice("b", "c"):
        assert list(scikit_learn.take_columns(frame, selection)) == ["b", "c"]
