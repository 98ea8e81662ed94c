"""scikit-learn's scorers, computed alongside the terms."""

import numpy as np
import pytest
from scipy.stats import norm
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import cross_validate

import biasvar as bv
from biasvar.datasets.dataset import Dataset
from biasvar.datasets.rng import make_rng
from biasvar.metrics.losses.registry import get_loss
from biasvar.study.spec import TableSource

IMBALANCED_PROCESS = bv.generator("logistic_classes", odds=0.15, signal=1.5)
FAST_OPTIONS = {"replicates": 3, "n_jobs": 1}


def make_folds(X, y, loss):
    source = TableSource(Dataset(X, y))
    return source.build_validation_scheme(source.get_table(get_loss(loss)), 0).make_folds(
        3, make_rng(0, "kfold", 0)
    )


def compute_custom_score(model, X, y):
    return np.mean((model.predict(X) == y) * model.predict_proba(X).max(axis=1) * (X[:, 0] > 0))


@pytest.mark.parametrize("loss", ["0-1", "log", "logistic"])
def test_scores_match_cross_validate_for_any_loss(loss):
    X, y = IMBALANCED_PROCESS.sample(240)
    f2 = metrics.make_scorer(metrics.fbeta_score, beta=2)
    scoring = {
        "roc_auc": "roc_auc",
        "brier": "neg_brier_score",
        "f2": f2,
        "custom": compute_custom_score,
    }
    model, options = LogisticRegression(tol=1e-10), {"loss": loss, "folds": 3, **FAST_OPTIONS}
    actual = bv.select(model, X, y, scoring=scoring, **options).table
    expected = cross_validate(model, X, y, scoring=scoring, cv=make_folds(X, y, loss))
    for name in scoring:
        assert actual[name][0] == pytest.approx(expected[f"test_{name}"].mean(), rel=1e-5)
        assert actual[f"{name}_se"][0] > 0


def test_minority_string_label_is_the_positive_class():
    X, y = IMBALANCED_PROCESS.sample(200)
    options = {"scoring": ["average_precision", "recall", "auc"], **FAST_OPTIONS}
    minority_first, minority_last = (
        bv.decompose(RidgeClassifier(), X, np.array(labels)[y], **options)
        for labels in (["repaid", "default"], ["kept", "lost"])
    )
    assert "'default', counts as the positive" in repr(minority_first)
    for result in (minority_first, minority_last):
        assert 0.25 < result.table["average_precision"][0] < 0.9
        assert result.table["recall"][0] < 0.5
        assert result.table["roc_auc"][0] > 0.7


def test_score_on_a_process_matches_the_closed_form():
    """The mean absolute value of a normal error."""
    options = {"n_train": 300, "n_test": 4000, "scoring": "mae", "replicates": 20, "n_jobs": 1}
    row = bv.simulate(LinearRegression(), "linear_gaussian", **options).table.iloc[0]
    expected = np.sqrt(row["error"]) * 2 * norm.pdf(0)
    score, error = -row["neg_mean_absolute_error"], row["neg_mean_absolute_error_se"]
    assert abs(score - expected) < 3 * error
    assert error == pytest.approx(np.sqrt((row["error"] - expected**2) / 4000), rel=0.4)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sample_weight": 1.0 + np.arange(400) % 5},
        {"groups": np.arange(400) // 2},
        {"time": np.arange(400)},
        {"resampling": "bootstrap"},
        {"test": bv.generator("friedman1").sample(200, 1)},
    ],
    ids=lambda options: "".join(options),
)
def test_mse_scorer_agrees_with_the_error_term(options):
    X, y = bv.generator("friedman1").sample(400)
    options = {"replicates": 40, "n_jobs": 1, "scoring": {"mse": "mse"}, **options}
    result = bv.decompose(LinearRegression(), X, y, **options)
    row = result.table.iloc[0]
    assert -row["mse"] == pytest.approx(row["error"], abs=row["error_se"])
    assert 0.55 < row["mse_se"] / row["error_se"] < 1.6
    assert "general" not in result.paths


def test_auc_forecast_increases_toward_the_optimal_auc():
    process = bv.generator("logistic_classes", features=30, signal=2)
    X, y = process.sample(20_000, 1)
    optimal_auc = metrics.roc_auc_score(y, process.truth(X))
    larger_model = LogisticRegression().fit(*process.sample(1600, 2))
    table = bv.forecast(LogisticRegression(), *process.sample(200), scoring="auc", n_jobs=1).table
    assert table["roc_auc"].is_monotonic_increasing
    assert table["roc_auc"].iloc[0] < min(optimal_auc, table["roc_auc"].iloc[-1] - 0.01)
    achieved_auc = metrics.roc_auc_score(y, larger_model.decision_function(X))
    assert abs(table["roc_auc"].iloc[-1] - achieved_auc) < np.ptp(table.iloc[-1, -2:])


def test_study_reports_and_stores_scores(tmp_path):
    options = {"models": {"line": LinearRegression()}, "challenger": False, **FAST_OPTIONS}
    study = bv.compare(*bv.generator("friedman1").sample(150), scoring=["mae", "r2"], **options)
    mae, r2 = study.answer.scores
    assert r2["score"] == pytest.approx(
        1 - study.answer.error / study.answer.baseline_error, abs=0.1
    )
    assert [entry["rows"] for entry in mae["more_data"]] == [300, 600, 1200]
    assert f"MAE {-mae['score']:.2f} ({-mae['score_high']:.2f} to " in study.answer.text
    study.save(tmp_path)
    assert bv.load(tmp_path).answer.scores == study.answer.scores


@pytest.mark.parametrize(
    ("scoring", "options", "message"),
    [
        ("roc_acu", {}, "choice is 'roc_auc'"),
        (metrics.f1_score, {}, r"make_scorer\(f1_score\)"),
        ("neg_log_loss", {}, "cannot score RidgeClassifier.*predict_proba"),
        ("f1", {"method": "jackknife"}, "Use k-fold"),
        ({"error": "f1"}, {}, "is taken"),
        (3, {}, "not 3"),
    ],
)
def test_invalid_scorer_is_rejected(scoring, options, message):
    with pytest.raises(bv.InputError, match=message):
        bv.select(RidgeClassifier(), *IMBALANCED_PROCESS.sample(100), scoring=scoring, **options)
