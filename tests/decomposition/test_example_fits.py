"""The individual fits that are stored for plotting."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from biasvar.datasets.validation import check_table
from biasvar.decomposition.example_fits import fit_examples
from biasvar.decomposition.experiment import Experiment, resolve_loss
from biasvar.decomposition.resampling.registry import make_table_schemes
from biasvar.models.spec import make_model_spec


def fit_examples_on_row_sums(estimator, X):
    model = make_model_spec(estimator)
    schemes = make_table_schemes(check_table(X, X.sum(axis=1), classify=False), "disjoint", None, 0)
    return fit_examples(Experiment(model, resolve_loss(model, None), schemes, 3), schemes[0], 3)


@pytest.mark.parametrize(("feature_count", "kind"), [(1, "curve"), (2, "regions")])
def test_one_or_two_features_are_predicted_on_a_grid(feature_count, kind):
    X = np.random.default_rng(0).random((40, feature_count))
    examples = fit_examples_on_row_sums(LinearRegression(), X)
    assert examples.kind == kind
    np.testing.assert_allclose(examples.predictions[..., 0, 0], [examples.X.sum(axis=1)] * 3)


def test_model_that_rejects_the_grid_falls_back_to_held_out_rows():
    X = np.random.default_rng(0).integers(3, size=(100, 2))
    examples = fit_examples_on_row_sums(make_pipeline(OneHotEncoder(), LinearRegression()), X)
    assert examples.kind == "scatter"
    np.testing.assert_allclose(examples.predictions[:, :, 0], [examples.truth] * 3, atol=1e-4)
