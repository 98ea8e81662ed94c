"""Squared, Brier and 0-1 terms against their definitions."""

import datetime

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import biasvar as bv

TERMS = ["error", "variance", "bias2_plus_noise", "train_error"]


@pytest.mark.parametrize("noisy", [False, True])
@pytest.mark.parametrize("class_count", [2, 3, 7])
def test_kohavi_wolpert_and_domingos_terms_sum_to_the_error_rate(
    classes_process, class_count, noisy
):
    process = classes_process(class_count, noisy)
    result = bv.simulate(KNeighborsClassifier(3), process, n_train=30, replicates=40, n_test=200)
    for rows in (result.table, result.pointwise):
        kohavi_wolpert = rows["bias2"] + rows["variance"] + rows["noise"]
        domingos = rows["domingos_bias"] + rows["domingos_variance"] + rows["domingos_noise"]
        np.testing.assert_allclose([kohavi_wolpert, domingos], [rows["error"]] * 2, atol=1e-12)
    row = result.table.iloc[0]
    assert row["error"] == pytest.approx(result.by_replicate["error"].mean())
    assert (row["noise"] > 0) == (row["bayes_error"] > 0) == (row["domingos_noise"] != 0) == noisy


def test_error_rate_on_a_process_matches_direct_fits(assert_near, classes_process):
    process, model = classes_process(3, True), KNeighborsClassifier(3)
    scores = [
        model.fit(*process.sample(30, seed)).score(*process.sample(500, 1000 + seed))
        for seed in range(150)
    ]
    assert_near(bv.simulate(model, process, n_train=30).table.iloc[0], "error", 1 - np.mean(scores))


@pytest.mark.parametrize("class_count", [2, 3, 7])
def test_zero_one_terms_of_precomputed_labels_match_their_definitions(class_count):
    rng = np.random.default_rng(class_count)
    votes, y = rng.integers(class_count, size=(9, 60)), rng.integers(class_count, size=60)
    points = bv.from_predictions(votes, y, loss="0-1").pointwise
    accuracy = (votes == y).mean(axis=0)
    majority = np.array([np.bincount(column).argmax() for column in votes.T])
    disagreement = (votes[:, None] != votes).sum(axis=(0, 1)) / (9 * 8)
    expected = {
        "error": 1 - accuracy,
        "variance": disagreement / 2,
        "domingos_bias": majority != y,
        "domingos_disagreement": (votes != majority).mean(axis=0),
        "domingos_variance": np.where(majority == y, 1 - accuracy, -accuracy),
    }
    for term, values in expected.items():
        np.testing.assert_allclose(points[term], values, atol=1e-12, err_msg=term)


def test_random_guessing_has_known_terms(assert_near):
    random_classifier, coin = DummyClassifier(strategy="uniform"), bv.generator("coin", heads=0.8)
    row = bv.simulate(random_classifier, coin, n_train=200, replicates=100, n_jobs=1).table.iloc[0]
    assert_near(row, "variance", 0.25, 0.01)
    assert_near(row, "bias2", 0.09, 0.03)
    assert (row["noise"], row["bayes_error"]) == pytest.approx((0.16, 0.2))


def test_brier_terms_of_class_frequencies_match_the_closed_form(assert_near):
    """The frequencies are unbiased, with multinomial variance."""
    probabilities = np.array([0.6, 0.35, 0.05])  # many training sets lack the last class
    process = bv.Process(
        lambda rng, n: rng.random(n), lambda X: np.tile(probabilities, (len(X), 1)), classes="abc"
    )
    options = {"loss": "brier", "n_train": 10, "n_test": 2, "replicates": 1000, "n_jobs": 1}
    row = bv.simulate(DummyClassifier(), process, **options).table.iloc[0]
    assert row["noise"] == pytest.approx(1 - probabilities @ probabilities)
    assert_near(row, "variance", row["noise"] / 10)
    assert_near(row, "bias2", 0)


LABELS = {
    "text": ["a", "b", "c"],
    "negative": [-7, 0, 40],
    "fractions": [0.5, 1.5, 2.25],
    "mixed": [1, 2.5, "x"],
    "dates": [datetime.date(2020, 1, day) for day in (1, 2, 3)],
    "tuples": [(0, 1), (1, 0), (1, 1)],
    "categories": pd.Categorical(["a", "b", "c"], categories=["unused", "c", "b", "a"]),
}


@pytest.mark.parametrize("fast", [True, False])
@pytest.mark.parametrize("labels", LABELS.values(), ids=LABELS)
def test_result_is_independent_of_the_label_type(classes_process, labels, fast):
    X, y = classes_process(3, True).sample(60)
    for loss in ("0-1", "brier"):
        options = {"loss": loss, "replicates": 4, "fast": fast, "n_jobs": 1}
        actual, expected = (
            bv.decompose(KNeighborsClassifier(3), X, target, **options).table[TERMS]
            for target in (pd.Series(labels).take(y), y)
        )
        pd.testing.assert_frame_equal(actual, expected)


def test_classifiers_default_to_the_error_rate(classes_process):
    X, y = classes_process(2, True).sample(60)
    result = bv.decompose(DecisionTreeClassifier(), X, y == 1, replicates=4)
    assert result.loss.name == "0-1"
    assert result.table[["bias2", "noise"]].isna().all(axis=None)


def test_loss_must_match_the_estimator_and_the_process():
    with pytest.raises(bv.InputError, match="predict_proba"):
        bv.simulate(LinearRegression(), "mixture", n_train=20, loss="brier")
    with pytest.raises(bv.InputError, match="process with classes"):
        bv.simulate(LogisticRegression(), "sine", n_train=20)


@pytest.mark.parametrize("resampling", ["disjoint", "bootstrap"])
def test_multiple_outputs_are_averaged(friedman_table, resampling):
    X, y = friedman_table
    Y = np.column_stack([y, 10 * X[:, 0] ** 2])
    both, first, second = (
        bv.decompose(LinearRegression(), X, target, resampling=resampling, replicates=10).table
        for target in (Y, *Y.T)
    )
    pd.testing.assert_frame_equal(both[TERMS], (first[TERMS] + second[TERMS]) / 2)


@pytest.mark.parametrize("exact", [True, False])
def test_multi_output_process_has_its_analytic_terms(assert_near, exact):
    process = bv.Process(np.linspace(0, 1, 20), lambda X: np.hstack([X, -X, 2 * X]), 2.0)
    row = bv.simulate(LinearRegression(), process, exact=exact).table.iloc[0]
    assert row["noise"] == pytest.approx(4)
    for term, expected in {"variance": 4 * 2 / 20, "train_error": 4 * 18 / 20}.items():
        assert_near(row + 1e-12, term, expected)
