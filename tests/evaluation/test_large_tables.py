"""The shortcuts that keep the fits on a large table affordable."""

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from biasvar.datasets.validation import check_table
from biasvar.decomposition.experiment import Experiment
from biasvar.evaluation import held_out
from biasvar.evaluation.predictions import HeldOutPredictions
from biasvar.metrics.losses.registry import get_loss
from biasvar.models.spec import ModelSpec


def make_evaluator(X, y, classify):
    row_pair = np.arange(100, len(y)), np.arange(100)
    splits = held_out.make_splits([row_pair], np.random.default_rng(0))
    return held_out.HeldOutEvaluator(check_table(X, y, classify=classify), splits)


def test_the_training_error_of_a_large_fit_is_that_of_random_rows(monkeypatch):
    monkeypatch.setattr(held_out, "MAX_SCORED_TRAINING_ROWS", 5000)
    X, noise = np.hsplit(np.random.default_rng(0).normal(size=(20_000, 3)), [2])
    y = X[:, 0] + noise[:, 0] * np.linspace(1, 3, len(X))
    experiment = Experiment(ModelSpec("ridge", Ridge(), {}), get_loss("squared"), [], 2)
    (part,) = make_evaluator(X, y, False).iter_split_losses(experiment, 1, scores_training=True)

    losses = (Ridge().fit(X[100:], y[100:]).predict(X) - y) ** 2
    np.testing.assert_allclose(part.losses.ravel(), losses[:100])
    assert part.train_errors.item() == pytest.approx(
        losses[100:].mean(), abs=4 * losses.std() / np.sqrt(5000)
    )


@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(StandardScaler(), LogisticRegression()),
        KNeighborsClassifier(4),
        DecisionTreeClassifier(max_leaf_nodes=30),
        RandomForestClassifier(4),
        LGBMClassifier(n_estimators=3, verbose=-1),
        make_pipeline(FixedThresholdClassifier(LogisticRegression(), threshold=0.9)),
    ],
)
def test_labels_beside_probabilities_are_those_of_predict(estimator):
    values = np.random.default_rng(0).normal(size=(300, 3))
    evaluator = make_evaluator(values[:, :2], np.where(values.sum(axis=1) > 0, "b", "a"), True)
    experiment = Experiment(ModelSpec("model", estimator, {}), get_loss("0-1"), [], 2)
    expected, actual = (
        HeldOutPredictions.from_experiment(experiment, evaluator, kinds, 1).outputs["label"]
        for kinds in (["label"], ["label", "probability"])
    )
    np.testing.assert_array_equal(actual, expected)
