"""Paired differences between models, against SciPy and against known errors."""

import numpy as np
import pytest
from scipy import stats
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor

import biasvar as bv
from biasvar.datasets.splits import Split
from biasvar.datasets.validation import check_table
from biasvar.evaluation.comparison import ModelComparison
from biasvar.evaluation.held_out import HeldOutEvaluator
from biasvar.evaluation.predictions import HeldOutPredictions
from biasvar.metrics.losses.registry import get_loss


def compare_probabilities(y, probabilities_by_name, loss_name="0-1"):
    """Compare given probabilities of class 1 on an external test set with the labels `y`."""
    features = np.zeros((len(y), 1))
    table = check_table(features, y, classify=True, test=(features, y))
    evaluator = HeldOutEvaluator(
        table, [Split(0, table.external_test_rows, [np.arange(len(y))], [0])]
    )
    loss = get_loss(loss_name)
    predictions = {
        name: HeldOutPredictions.from_expected_targets(evaluator, np.column_stack([1 - p, p]), loss)
        for name, p in probabilities_by_name.items()
    }
    return ModelComparison(predictions, loss, {})


def run_study(X, y, models, **options):
    options = {
        "challenger": False,
        "replicates": 2,
        "n_jobs": 1,
        "groups": None,
        "time": None,
    } | options
    return bv.compare(X, y, models=models, **options)


def test_interval_on_a_test_set_is_the_paired_t_interval():
    rng = np.random.default_rng(0)
    y, first, second = rng.integers(2, size=200), rng.random(200), rng.random(200)
    comparison = compare_probabilities(y, {"first": first, "second": second}, "brier")
    difference = comparison.compute_difference("first", "second")
    margin = comparison.critical_value * difference.standard_error
    expected = stats.ttest_rel(2 * (first - y) ** 2, 2 * (second - y) ** 2).confidence_interval(0.9)
    assert (difference.value - margin, difference.value + margin) == pytest.approx(tuple(expected))


def test_the_brier_score_decides_when_the_error_rates_tie():
    y = (np.arange(200) % 10 == 0).astype(int)
    comparison = compare_probabilities(
        y, {"constant": np.full(200, 0.1), "informed": 0.05 + 0.4 * y}
    )
    assert comparison.compute_difference("constant", "informed").value == 0
    assert comparison.choose_best(["constant", "informed"]) == "informed"


def test_a_clearly_lower_error_rate_overrides_the_brier_score():
    y = np.arange(200) % 2
    is_mistaken = np.arange(200) < 20
    probabilities = {"confident": np.abs(y - is_mistaken).astype(float), "timid": 0.49 + 0.02 * y}
    assert compare_probabilities(y, probabilities).choose_best(probabilities) == "timid"


@pytest.mark.parametrize("seed", range(5))
def test_no_model_measured_better_than_the_best(seed):
    X, y = bv.generator("friedman1").sample(60, seed)
    models = {
        "ridge": (Ridge(), {"alpha": [0.1, 1]}),
        "linear": LinearRegression(),
        "knn": KNeighborsRegressor(),
    }
    study = run_study(X, y, models)
    comparisons = study.comparisons.set_index("model")
    assert list(study.comparisons) == ["model", "difference", "difference_low", "difference_high"]
    assert comparisons.index[0] == study.answer.best.name == study.answer.model
    assert (
        comparisons["difference"].is_monotonic_increasing and comparisons["difference"].iloc[0] == 0
    )
    ties = comparisons.iloc[1:].query("difference_low <= 0").index
    assert all(
        (name in study.answer.paragraphs[-1]) == (name in ties) for name in comparisons.index[1:]
    )


def test_intervals_cover_the_true_difference():
    """The truth is each fitted model's RMSE, which has a closed form for normal features."""
    rng, is_covered = np.random.default_rng(0), []
    for _ in range(40):
        X = rng.normal(size=(100, 2))
        y = X[:, 0] + rng.normal(size=100)
        study = run_study(X, y, {"linear": LinearRegression(), "mean": DummyRegressor()})
        line = LinearRegression().fit(X, y)
        line_rmse = np.sqrt(1 + line.intercept_**2 + np.sum((line.coef_ - [1, 0]) ** 2))
        row = study.comparisons.set_index("model").loc["mean"]
        true_difference = np.sqrt(2 + y.mean() ** 2) - line_rmse
        is_covered.append(row["difference_low"] <= true_difference <= row["difference_high"])
        assert row["difference_high"] - row["difference_low"] < 0.6
    assert np.mean(is_covered) >= 0.8


def test_difference_is_in_the_first_scorer():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 4))
    y = (X[:, 0] ** 2 + X[:, 1] + rng.normal(size=400) > 1).astype(int)
    models = {"linear": LogisticRegression(), "bayes": GaussianNB()}
    study = run_study(X[:200], y[:200], models, test=(X[200:], y[200:]), scoring="roc_auc")
    scores = {
        name: roc_auc_score(y[200:], model.fit(X[:200], y[:200]).predict_proba(X[200:])[:, 1])
        for name, model in models.items()
    }
    best, other = study.comparisons["model"]
    assert study.comparisons["difference"][1] == pytest.approx(scores[other] - scores[best])
