"""`from_predictions`, against the definitions of the terms."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss

import biasvar as bv

RNG = np.random.default_rng(0)
Y = RNG.normal(size=30)
PREDICTIONS = Y / 2 + RNG.normal(size=(45, 30))
PROBABILITIES = RNG.dirichlet([1, 2, 3], size=(8, 30))
LABELS = np.array(["a", "b", "c"] * 10)


def test_squared_terms_match_their_definitions():
    row = bv.from_predictions(PREDICTIONS, Y, n_train=64).table.iloc[0]
    assert row["error"] == pytest.approx(np.mean((PREDICTIONS - Y) ** 2))
    assert row["variance"] == pytest.approx(PREDICTIONS.var(axis=0, ddof=1).mean())
    assert row["bias2_plus_noise"] == pytest.approx(row["error"] - row["variance"])
    assert row["n_train"] == 64 and np.isnan(row["bias2"]) and np.isnan(row["train_error"])


def test_known_noise_is_added_to_the_error():
    row = bv.from_predictions(PREDICTIONS, Y, noise=2).table.iloc[0]
    assert row["noise"] == 4
    assert row["error"] == pytest.approx(np.mean((PREDICTIONS - Y) ** 2) + 4)


def test_container_types_agree_and_are_not_modified():
    original, expected = PREDICTIONS.copy(), bv.from_predictions(PREDICTIONS, Y).table
    for arguments in [
        (PREDICTIONS.tolist(), Y.tolist()),
        (PREDICTIONS[..., None], Y),
        (pd.DataFrame(PREDICTIONS).astype(object), pd.DataFrame(Y)),
    ]:
        pd.testing.assert_frame_equal(bv.from_predictions(*arguments).table, expected)
    np.testing.assert_array_equal(PREDICTIONS, original)


def test_brier_score_matches_scikit_learn_for_any_column_order():
    expected = np.mean([brier_score_loss(LABELS, probabilities) for probabilities in PROBABILITIES])
    sorted_result = bv.from_predictions(PROBABILITIES, LABELS, loss="brier")
    reversed_result = bv.from_predictions(
        PROBABILITIES[..., ::-1], LABELS, loss="brier", classes="cba"
    )
    assert [sorted_result.table["error"][0], reversed_result.table["error"][0]] == pytest.approx(
        [expected] * 2
    )


def test_single_probability_column_is_binary_classification():
    positive_probabilities, y = PROBABILITIES[..., 0], LABELS == "a"
    expected = np.mean(
        [
            brier_score_loss(y, probabilities, scale_by_half=False)
            for probabilities in positive_probabilities
        ]
    )
    assert bv.from_predictions(positive_probabilities, y, loss="brier").table["error"][
        0
    ] == pytest.approx(expected)


def test_text_labels_default_to_zero_one_loss():
    predicted_labels = np.array(["a", "b", "unseen"])[PROBABILITIES.argmax(axis=2)]
    result = bv.from_predictions(predicted_labels, LABELS)
    assert result.table["error"][0] == pytest.approx(np.mean(predicted_labels != LABELS))
    assert "Error rate for the size" in repr(result)


@pytest.mark.parametrize(
    ("predictions", "y", "options", "message"),
    [
        (PREDICTIONS.T, Y, {}, "shape"),
        (PREDICTIONS[:1], Y, {}, "two or more"),
        ([[1.0, 2.0], [1.0]], [1, 2], {}, "same test points"),
        (PREDICTIONS * np.nan, Y, {}, "missing"),
        (PREDICTIONS * np.inf, Y, {}, "infinity"),
        (PREDICTIONS.astype(int), Y, {}, "labels or quantities"),
        (PREDICTIONS, Y, {"noise": -1}, "noise"),
        (PREDICTIONS, Y, {"n_train": 0}, "n_train"),
        (PREDICTIONS, LABELS, {"loss": "0-1"}, "not y's labels"),
        (PROBABILITIES, LABELS, {}, "loss='brier'"),
        (PROBABILITIES * 2, LABELS, {"loss": "brier"}, "sum to 1"),
        (PROBABILITIES, LABELS, {"loss": "brier", "classes": "abd"}, "Pass classes"),
        ([LABELS, LABELS], LABELS, {"loss": "brier"}, "numeric predictions"),
    ],
)
def test_invalid_arguments_are_rejected(predictions, y, options, message):
    with pytest.raises(bv.InputError, match=message):
        bv.from_predictions(predictions, y, **options)
