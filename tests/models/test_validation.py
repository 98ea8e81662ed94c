"""`TableModel` and the challengers reject invalid arguments with the same messages."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from biasvar import InputError
from biasvar.models.challenger import ChallengerClassifier
from biasvar.models.table_model import TableModel

X = np.arange(12.0).reshape(6, 2)
LABELS = np.arange(6) % 2


@pytest.mark.parametrize(
    "estimator",
    [TableModel(LogisticRegression(), classifies=True), ChallengerClassifier(cv=2)],
    ids=lambda estimator: type(estimator).__name__,
)
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X[:0], LABELS[:0]), "X has no rows"),
        ((X, None), "the target y is None"),
        ((X, LABELS[:5]), "X has 6 rows and y has 5"),
        ((X, np.linspace(0.1, 0.9, 6)), "y is continuous, with 6 distinct values in 6 rows"),
        ((X, LABELS, np.zeros(6)), "sample_weight is zero in every row"),
        ((X, LABELS, np.ones(5)), "sample_weight must hold one number for each of the 6 rows"),
        ((X, LABELS, -np.ones(6)), "sample_weight must be finite"),
    ],
)
def test_invalid_fit_argument_raises(estimator, arguments, message):
    with pytest.raises(InputError, match=message):
        estimator.fit(*arguments)
