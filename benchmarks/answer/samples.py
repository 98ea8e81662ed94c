"""The rows of one case, and a model's predictions for its test rows."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Predictions:
    """`values` are numbers or class indices. `probabilities` has a column for every class."""

    values: np.ndarray
    probabilities: np.ndarray | None = None


@dataclass(frozen=True)
class Sample:
    """The training rows of a case, and test rows that no study sees.

    Attributes
    ----------
    X, y
        The study has the first `row_count` rows. The others are for refits on more rows.
    class_count
        0 for regression.
    options
        Further arguments of `bv.compare`.
    optimal
        The Bayes predictor's predictions for the test rows, if it is known. Its error is the noise.
    last_values
        In time order, the target of the day before each test row.
    in_distribution
        X and y of fresh rows drawn like the training rows, if the test rows are drawn otherwise.
    """

    X: pd.DataFrame
    y: np.ndarray | pd.DataFrame
    X_test: pd.DataFrame
    y_test: np.ndarray
    row_count: int
    class_count: int = 0
    options: dict = field(default_factory=dict)
    optimal: Predictions | None = None
    last_values: np.ndarray | None = None
    in_distribution: tuple[pd.DataFrame, np.ndarray] | None = None

    def get_rows(self, multiple=1):
        """Return X and y with `multiple` times the study's rows, in time order if there is one."""
        count = round(multiple * self.row_count)
        X, y = self.X[:count], self.y[:count]
        if not self.options.get("time"):
            return X, y
        order = np.argsort(X[self.options["time"]].to_numpy(), kind="stable")
        return X.iloc[order].reset_index(drop=True), y[order]

    def has_rows(self, multiple):
        return multiple * self.row_count <= len(self.y)


def predict_test_rows(estimator, sample, X_test=None):
    """Return the `Predictions` of a fitted `estimator`, by default for `sample.X_test`."""
    X_test = sample.X_test if X_test is None else X_test
    values = np.asarray(estimator.predict(X_test))
    if not sample.class_count:
        return Predictions(values.astype(float))
    if not hasattr(estimator, "predict_proba"):
        return Predictions(values.astype(int))
    probabilities = np.zeros((len(values), sample.class_count), np.float32)
    probabilities[:, np.asarray(estimator.classes_).astype(int)] = estimator.predict_proba(X_test)
    return Predictions(values.astype(int), probabilities)
