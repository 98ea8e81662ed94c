"""Models that need a minimum number of rows, as oversamplers such as SMOTE do."""

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

import biasvar as bv

Y = (np.arange(300) % 20 == 0).astype(int)  # 15 minority rows
X = np.random.default_rng(0).normal(size=(300, 3)) + Y[:, None]


class MinorityClassifier(LogisticRegression):
    def fit(self, X, y):
        if np.bincount(y, minlength=2).min() < 6:
            raise ValueError("expected 6 minority rows")
        return super().fit(X, y)


@pytest.mark.parametrize(
    "estimator",
    [
        MinorityClassifier(),
        CalibratedClassifierCV(LogisticRegression(), cv=6),
        KNeighborsClassifier(100),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_a_forecast_skips_sizes_that_are_too_small(estimator):
    result = bv.forecast(estimator, X, Y, loss="brier", scoring="roc_auc", n_jobs=1)
    assert list(result.measured["rows"]) == [135, 270]


@pytest.mark.parametrize(
    "estimator", [MinorityClassifier(), CalibratedClassifierCV(LogisticRegression(), cv=6)]
)
def test_fit_error_reports_the_requested_training_size(estimator):
    with pytest.raises(bv.FitError, match=r"60 training rows \(3 in the smallest class\)"):
        bv.decompose(estimator, X, Y, n_train=[60, 120], replicates=4, n_jobs=1)


def test_fit_error_reports_the_default_training_size():
    y = Y.copy()
    y[:100] = 0  # 10 minority rows
    for function in (bv.decompose, bv.select):
        with pytest.raises(bv.FitError, match=r"120 training rows \(4 in the smallest class\)"):
            function(MinorityClassifier(), X, y, replicates=4, n_jobs=1)
    with pytest.raises(bv.FitError, match=r"120 training rows \(4 in the smallest class\)"):
        bv.compare(X, y, models={"own": MinorityClassifier()}, replicates=4, n_jobs=1)
