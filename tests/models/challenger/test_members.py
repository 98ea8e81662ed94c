"""The challenger's members, blend and estimators, against independent computations."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import KDTree
from scipy.stats import multivariate_normal
from sklearn.base import clone
from sklearn.datasets import make_friedman1
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.gaussian_process.kernels import Matern
from sklearn.model_selection import TimeSeriesSplit

from biasvar import InputError
from biasvar.metrics.losses.registry import discover_losses
from biasvar.models.challenger import (
    ChallengerClassifier,
    ChallengerRegressor,
    approximations,
    ensemble,
    forests,
    gaussian_process,
)
from biasvar.models.challenger.blending import fit_blend_weights
from biasvar.models.challenger.ensemble import MEMBERS, BaseLearnerEnsemble, list_members
from biasvar.models.challenger.objectives import OBJECTIVES
from biasvar.models.challenger.training_data import TrainingData


def test_kernel_and_gradient_match_the_marginal_likelihood():
    rng = np.random.default_rng(0)
    X, y, weights = rng.normal(size=(30, 3)), rng.normal(size=(30, 2)), rng.uniform(0.5, 2, 30)

    def compute_log_likelihood(log_params):
        kernel = gaussian_process.Kernel.from_log_params(log_params)
        matern = Matern(np.sqrt(3 / kernel.relevance), nu=1.5)(X)
        linear = (X * kernel.relevance) @ X.T
        covariance = kernel.matern_variance * matern + kernel.linear_variance * linear
        np.testing.assert_allclose(kernel.compute_covariance(X, X), covariance, atol=1e-9)
        distribution = multivariate_normal(cov=covariance + np.diag(kernel.noise / weights))
        return distribution.logpdf(y.T).sum()

    log_params = rng.normal(size=6)
    differences = [
        compute_log_likelihood(log_params + step) - compute_log_likelihood(log_params - step)
        for step in 1e-5 * np.eye(6)
    ]
    kernel = gaussian_process.Kernel.from_log_params(log_params)
    gradient = gaussian_process.compute_likelihood_gradient(kernel, X, y, weights)
    np.testing.assert_allclose(gradient, np.array(differences) / 2e-5, rtol=1e-3)


KERNEL = gaussian_process.Kernel(np.array([2.0, 0.5]), 1.0, 0.3, 0.1)


def test_inducing_points_approximate_the_exact_gaussian_process():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 2)).round(1)  # so that some inducing points coincide
    y, weights = np.sin(X[:, :1]) + 0.3 * rng.normal(size=(600, 1)), np.ones(600)
    kernel = gaussian_process.tune_kernel(X, y, weights, [gaussian_process.TuningStage(150, 10)])
    exact = gaussian_process.fit_exact_process(kernel, X, y, weights)
    approximate = approximations.fit_subset_of_regressors(kernel, X, y, weights, X[:100])
    assert np.abs(exact(X) - approximate(X)).mean() < 0.01


def test_block_process_matches_the_dense_formula():
    rng = np.random.default_rng(0)
    X, y, weights = rng.normal(size=(90, 2)), rng.normal(size=(90, 2)), rng.uniform(0.5, 2, 90)
    points, queries = X[:8], np.vstack([X, rng.normal(size=(20, 2))])
    process = approximations.fit_block_process(KERNEL, X, y, weights, points, max_block_rows=15)
    blocks = process.partition.find_blocks(queries)
    assert set(np.bincount(blocks[:90])) == {11, 12}

    covariance = KERNEL.compute_covariance
    low_rank = covariance(queries, points) @ np.linalg.solve(
        covariance(points, points), covariance(points, X)
    )
    prior = np.where(blocks[:, None] == blocks[:90], covariance(queries, X), low_rank)
    expected = prior @ np.linalg.solve(prior[:90] + np.diag(KERNEL.noise / weights), y)
    np.testing.assert_allclose(process(queries), expected, atol=1e-5)


def test_process_on_many_rows_resolves_more_than_its_inducing_points():
    rng = np.random.default_rng(0)
    X, centers = rng.normal(size=(4500, 3)), rng.normal(size=(600, 2))
    y = rng.normal(size=600)[KDTree(centers).query(X[:, :2])[1]]
    names = ["smooth", ensemble.REFERENCE_MEMBER]
    members = BaseLearnerEnsemble(names, X[:4000], y[:4000, None], np.ones(4000), "squared", 0)
    errors = ((members.predict(X[4000:])[..., 0] - y[4000:, None]) ** 2).mean(axis=0)
    assert errors[0] < 0.75 * errors[1]


def test_extra_trees_are_as_accurate_as_those_of_scikit_learn():
    X, y = make_friedman1(1200, n_features=6, random_state=0)
    forest = ExtraTreesRegressor(50, random_state=0).fit(X[:600], y[:600])
    member = ChallengerRegressor(blend={"extra trees": [1]}).fit(X[:600], y[:600])
    errors = [np.mean((model.predict(X[600:]) - y[600:]) ** 2) for model in (member, forest)]
    assert errors[0] == pytest.approx(errors[1], rel=0.1)


def test_forest_stays_within_its_memory_limit(monkeypatch):
    monkeypatch.setattr(forests, "MAX_FOREST_BYTES", 2_000_000)
    rng = np.random.default_rng(0)
    y = np.eye(40)[rng.integers(40, size=2000)]
    data = TrainingData(rng.normal(size=(2000, 3)), y, np.ones(2000), "classes", 0)
    forest = forests.fit_extra_trees(data)
    assert len(pickle.dumps(forest)) < 1.25 * forests.MAX_FOREST_BYTES
    np.testing.assert_allclose(forest(data.X).sum(axis=2), 1)


def test_sampled_rows_keep_a_class_with_one_row(monkeypatch):
    limits = {"MAX_ENCODER_ROWS": 100, "MAX_TRAINING_ELEMENTS": 1000, "CHUNK_ROWS": 70}
    for name, limit in limits.items():
        monkeypatch.setattr(ensemble, name, limit)
    for name, member in MEMBERS.items():
        monkeypatch.setitem(MEMBERS, name, replace(member, max_rows=80, scales_max_rows=False))
    X = np.random.default_rng(0).normal(size=(2000, 2))
    labels = np.append(X[:-1, 0] > 0, 2)
    names = list_members("classes", 3)
    members = BaseLearnerEnsemble(names, X, np.eye(3)[labels], np.ones(2000), "classes", 0)
    assert 200 <= members.row_count <= 202
    assert members.varying_output_mask.all()
    accuracies = (members.predict(X[:300]).argmax(axis=2) == labels[:300, None]).mean(axis=0)
    assert accuracies[1:].min() > 0.85


@pytest.mark.parametrize("variance_power", [0, 1, 2])
def test_blend_weights_do_not_depend_on_the_units_of_a_target(variance_power):
    rng = np.random.default_rng(0)
    y = rng.uniform(5, 10, size=(500, 2))
    predictions = y[:, None] + rng.uniform(-1, 1, size=(500, 2, 2)) * [[1, 2], [2, 1]]
    expected = fit_blend_weights(predictions, y, np.ones(500), variance_power)
    units = np.array([1, 1000])
    weights = fit_blend_weights(predictions * units, y * units, np.ones(500), variance_power)
    np.testing.assert_allclose(weights, expected)
    np.testing.assert_allclose(weights, 0.5, atol=0.1)


def test_blend_weights_independent_predictions_by_their_precision():
    rng = np.random.default_rng(0)
    y = rng.normal(size=(5000, 1))
    predictions = y[:, None] + rng.normal(size=(5000, 3, 1)) * [[1], [2**0.5], [30]]
    weights = fit_blend_weights(predictions, y, np.ones(5000), 0)
    np.testing.assert_allclose(weights, [2 / 3, 1 / 3, 0], atol=0.05)


def test_every_loss_has_an_objective():
    assert OBJECTIVES.keys() == discover_losses().keys()


def make_mixed_features(row_count, rng):
    """Return features with missing values, strings and a constant, and the target's mean."""
    X = pd.DataFrame(
        {"size": rng.lognormal(size=row_count), "town": rng.choice(["a", "b", None], row_count)}
    )
    mean = np.where(X["town"] == "a", 6.0, 0.5)
    return X.assign(size=X["size"].mask(X.index % 7 == 0), constant=1), mean


@pytest.mark.parametrize("family", ["squared", "poisson", "gamma", "classes"])
def test_every_member_respects_weights_and_predicts_in_the_domain(family):
    rng = np.random.default_rng(0)
    X, mean = make_mixed_features(240, rng)
    values = rng.poisson(mean) if family == "poisson" else rng.gamma(8, mean / 8)
    y, expected = np.column_stack([values, 2 * values]).astype(float), mean
    if family == "classes":  # the last class has no rows
        y, expected = np.eye(4)[np.where(mean > 1, 0, rng.integers(1, 3, 240))], mean > 1
    weights = np.arange(240) % 2 + 1e-6
    corrupted_y = np.where(weights[:, None] < 1, y[::-1], y)
    names = list_members(family, y.shape[1])
    variant_counts = [MEMBERS[name].variant_count for name in names]
    predictions = BaseLearnerEnsemble(names, X, corrupted_y, weights, family, 0).predict(X)
    assert predictions.shape == (240, sum(variant_counts), y.shape[1])
    assert family == "squared" or predictions.min() > 0
    relative_errors = ((predictions[..., 0] - expected[:, None]) ** 2).mean(axis=0) / expected.var()
    errors_by_member = np.split(relative_errors, np.cumsum(variant_counts)[:-1])
    assert max(errors.min() for errors in errors_by_member[1:]) < 0.15


def test_classifier_follows_the_scikit_learn_interface():
    X, mean = make_mixed_features(60, np.random.default_rng(0))
    y = np.where(mean > 1, "dear", "cheap")
    classifier = clone(ChallengerClassifier("exponential", cv=TimeSeriesSplit(2))).fit(X, y)
    classifier = pickle.loads(pickle.dumps(classifier))
    X_unseen = X.assign(town=X["town"].replace("b", "new"))
    assert (classifier.predict(X) == y).all()
    np.testing.assert_allclose(classifier.predict_proba(X_unseen).sum(axis=1), 1)
    assert ((classifier.decision_function(X) > 0) == (y == "dear")).all()
    with pytest.raises(ValueError, match="feature names"):
        classifier.predict(X[X.columns[::-1]])


def test_strong_linear_trend_is_extrapolated_but_a_weak_one_is_not():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 2))
    y = 2 * X[:, 0] + 0.2 * X[:, 1] + 0.1 * rng.normal(size=100)
    regressor = ChallengerRegressor(blend={"additive": [0.5, 0, 0], "smooth": [0.5]}).fit(X, y)
    np.testing.assert_allclose(regressor.predict([[20, 0], [0, 1e6]]), [40, 0], atol=4)


def test_weak_trend_of_an_exact_linear_target_is_extrapolated():
    X = np.random.default_rng(0).normal(size=(100, 2))
    regressor = ChallengerRegressor(blend={"additive": [1, 0, 0]}).fit(X, X @ [2, 0.2])
    assert regressor.predict([[0, 10]]) == pytest.approx(2, abs=1e-4)


def test_squared_log_loss_predicts_the_mean_logarithm():
    y = np.tile([0.0, 99.0], 20)
    regressor = ChallengerRegressor("squared-log", {"constant": [1]}).fit(np.ones((40, 1)), y)
    assert regressor.predict([[1]]) == pytest.approx(9)


@pytest.mark.parametrize(("loss", "message"), [("gamma", "target of 0"), ("log", "no loss 'log'")])
def test_unsuitable_loss_is_rejected(loss, message):
    with pytest.raises(InputError, match=message):
        ChallengerRegressor(loss).fit(np.eye(12), np.arange(12))
