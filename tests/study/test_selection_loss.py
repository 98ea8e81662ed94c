"""A study's selection by the Brier score, and by a loss that is free of the targets' units."""

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge, SGDClassifier
from sklearn.metrics import brier_score_loss, r2_score
from sklearn.model_selection import FixedThresholdClassifier, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVC

import biasvar as bv
from biasvar.datasets.batch import IndexedDataset
from biasvar.datasets.dataset import Dataset
from biasvar.datasets.rng import make_rng
from biasvar.decomposition.candidates import has_no_signal, select_hyperparameters
from biasvar.decomposition.ranking import rank_models
from biasvar.decomposition.results import Decomposition
from biasvar.evaluation.cross_validation import ValidationSpec
from biasvar.evaluation.grid_boundary import should_extend_grid
from biasvar.metrics.losses.registry import get_loss
from biasvar.metrics.selection_loss import choose_selection_loss
from biasvar.models.spec import make_model_spec
from biasvar.study.runner import build_experiment, fit_block
from biasvar.study.spec import ExperimentSpec, StudySpec, TableSource

VALIDATION = ValidationSpec("kfold", 3)


def make_spec(X, y, test=None, **models):
    experiments = {
        name: ExperimentSpec(make_model_spec(*model, name), None, 2, validations=[VALIDATION])
        for name, model in models.items()
    }
    return StudySpec(TableSource(Dataset(X, y, None, None, test=test)), experiments, 0)


def fit_models(spec):
    return {name: Decomposition.from_measurement(fit_block(spec, name)) for name in spec.models}


def make_risks(row_count=900):
    """The risk is 2% or 35%, so the first class is the most probable for every row."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(row_count, 2))
    return X, 1 * (rng.random(row_count) < np.where(X[:, 0] > 0, 0.35, 0.02))


@pytest.mark.parametrize(
    ("estimator", "name", "values"),
    [
        (KNeighborsClassifier(), "n_neighbors", [2, 9]),
        (LGBMClassifier(verbose=-1, min_child_samples=5, n_jobs=1), "n_estimators", [2, 20]),
        (GaussianNB(), "var_smoothing", [1e-9, 1.0]),
        (
            FixedThresholdClassifier(LogisticRegression(), threshold=0.2),
            "estimator__alpha",
            [100, 1],
        ),
    ],
    ids=["knn", "lightgbm", "naive bayes", "threshold"],
)
def test_error_rate_and_brier_score_match_scikit_learn(estimator, name, values):
    X, y = make_risks(150)
    spec = make_spec(X, y, model=(estimator, {name: values}))
    scheme = build_experiment(spec, "model").schemes[0]
    folds = VALIDATION.split_rows(scheme, make_rng(0, "kfold", 0))
    table = fit_models(spec)["model"].selection
    for index, value in enumerate(values):
        variant = clone(estimator).set_params(**{name: value})
        labels = cross_val_predict(variant, X, y, cv=folds)
        risks = cross_val_predict(variant, X, y, cv=folds, method="predict_proba")[:, 1]
        assert table["error"][index] == pytest.approx(np.mean(labels != y))
        assert table["selection_loss"][index] == pytest.approx(2 * brier_score_loss(y, risks))


def test_brier_score_finds_a_signal_that_changes_no_label():
    X, y = make_risks()
    flat = LogisticRegression(alpha=1e6), None
    swept = LogisticRegression(), {"alpha": [1e6, 200]}
    best, second = rank_models(fit_models(make_spec(X, y, flat=flat, swept=swept)))
    assert (best.name, best.candidate.params) == ("swept", {"alpha": 200})
    assert best.error >= second.error
    assert not has_no_signal(best.candidate) and has_no_signal(second.candidate)
    with pytest.warns(UserWarning, match="same predictions"):
        selection = bv.select(swept[0], X, y, sweep=swept[1], replicates=2)
    assert selection.chosen == {"alpha": 1e6}


def test_accurate_labels_are_a_signal_without_calibrated_probabilities():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 1))
    spec = make_spec(X, X[:, 0] + rng.normal(size=600) > 0, knn=(KNeighborsClassifier(1), None))
    (ranked,) = rank_models(fit_models(spec))
    assert ranked.ranking_error > ranked.estimate.criterion.baseline_error
    assert not has_no_signal(ranked.candidate)


def test_a_sweep_is_extended_while_the_brier_score_falls():
    spec = make_spec(*make_risks(), model=(LogisticRegression(), {"alpha": [1e6, 200]}))
    experiment = build_experiment(spec, "model")
    assert should_extend_grid(experiment, experiment.schemes[0], seed=0)


def predict_majority(X_train, y_train, X_test, seed):
    return np.zeros(len(X_test), dtype=int)


@pytest.mark.parametrize(
    "model",
    [
        (SVC(), None),
        (bv.FunctionModel(predict_majority, classifier=True), None),
        (SGDClassifier(), {"loss": ["log_loss", "hinge"]}),
        (FixedThresholdClassifier(LogisticRegression()), {"threshold": [0.1, 0.5]}),
    ],
    ids=["svc", "labels", "some losses", "thresholds"],
)
def test_a_model_without_usable_probabilities_ranks_all_by_the_error_rate(model):
    models = fit_models(make_spec(*make_risks(150), other=model, bayes=(GaussianNB(), None)))
    assert select_hyperparameters(models["other"]).loss_title == "error rate"
    assert select_hyperparameters(models["bayes"]).loss_title == "Brier score"
    assert all(ranked.ranking_error == ranked.error for ranked in rank_models(models))


def test_external_test_set_ranks_by_the_brier_score():
    X, y = make_risks(300)
    spec = make_spec(X[:200], y[:200], (X[200:], y[200:]), bayes=(GaussianNB(), None))
    risks = GaussianNB().fit(X[:200], y[:200]).predict_proba(X[200:])[:, 1]
    (ranked,) = rank_models(fit_models(spec))
    assert ranked.ranking_error == pytest.approx(2 * brier_score_loss(y[200:], risks))


def test_units_of_a_target_change_no_choice():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 2))
    y = np.column_stack([np.sin(3 * X[:, 0]), rng.normal(size=120)])
    models = {
        "knn": (KNeighborsRegressor(), {"n_neighbors": [1, 3, 6, 12, 30]}),
        "ridge": (Ridge(), {"alpha": [1, 100, 10_000]}),
    }
    rankings = [
        rank_models(fit_models(make_spec(X, y * scale, **models)))
        for scale in ([1, 1], [1000, 1], [1, 1000])
    ]
    for ranking in rankings[1:]:
        for ranked, expected in zip(ranking, rankings[0], strict=True):
            assert (ranked.name, ranked.candidate.params) == (
                expected.name,
                expected.candidate.params,
            )
            assert ranked.ranking_error == pytest.approx(expected.ranking_error)


def test_loss_of_several_targets_is_one_minus_the_mean_r2():
    rng = np.random.default_rng(0)
    y, predictions = rng.normal(size=(2, 50, 2)) * [1, 1000]
    weights = rng.uniform(1, 3, 50)
    loss = choose_selection_loss(get_loss("squared"), IndexedDataset(y, y, weights=weights), False)
    error = np.average(loss.compute_divergence(y, predictions), weights=weights)
    assert error == pytest.approx(1 - r2_score(y, predictions, sample_weight=weights))

    y[:, 1] = 0.1
    loss = choose_selection_loss(get_loss("squared"), IndexedDataset(y, y), False)
    error = loss.compute_divergence(y, predictions).mean()
    assert error == pytest.approx((1 - r2_score(y[:, 0], predictions[:, 0])) / 2)
