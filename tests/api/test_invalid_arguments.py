"""An invalid argument raises an InputError of one line that names the cause."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import biasvar as bv

X, Y = bv.generator("friedman1").sample(50)
X_INFINITE = np.where(np.arange(50)[:, None] == 7, [0, np.inf, 0, 0, 0], X)
KNN_PIPELINE = make_pipeline(StandardScaler(), KNeighborsRegressor())

CASES = [
    ({"y": np.ones(50)}, "target is constant"),
    ({"estimator": LogisticRegression(), "y": ["a"] * 50}, "target is constant"),
    ({"estimator": LogisticRegression(), "y": ["a"] * 48 + ["b"] * 2}, "Class 'b' is too rare"),
    ({"estimator": LogisticRegression()}, "use regression"),
    ({"y": ["a", "b"] * 25}, "use a classifier"),
    ({"y": pd.date_range("2020", periods=50)}, "numeric target"),
    ({"y": Y * 1j}, "numeric target"),
    ({"X": X[:5], "y": Y[:5]}, "5 rows are too few"),
    ({"y": "price"}, "values, such as table.'price'., not its name"),
    ({"y": Y[:49]}, "50 rows and y has 49"),
    ({"X": X[:, :0]}, "X is empty"),
    ({"X": [[1, 2], [3]] * 25}, "same length"),
    ({"X": X_INFINITE}, "infinite"),
    ({"X": sparse.csr_array(X_INFINITE)}, "infinite"),
    ({"X": pd.DataFrame(X_INFINITE, columns=list("abcde"))}, "infinite value in column 'b'"),
    ({"y": X_INFINITE[:, 1]}, "infinite value, first at position 7"),
    ({"y": np.where(np.arange(50) == 3, np.nan, Y)}, "missing in 1 rows, first at position 3"),
    ({"estimator": KNeighborsRegressor(21)}, "n_neighbors=21 is above the training size of 20"),
    ({"estimator": KNN_PIPELINE, "sweep": {"kneighborsregressor__n_neighbors": [1, 30]}}, "=30 is"),
    ({"estimator": Ridge}, r"Ridge\(\)"),
    ({"estimator": KMeans()}, "predicts no target"),
    ({"estimator": StandardScaler()}, "no predict"),
    ({"sweep": {"alpah": [1]}}, "'alpha'"),
    ({"sweep": {"alpha": 1}}, "list of values"),
    ({"sweep": {"alpha": []}}, "empty"),
    ({"n_train": 25}, "24 is the most"),
    ({"n_train": 0.5}, "whole number"),
    ({"n_train": "20"}, "not '20'"),
    ({"replicates": 1}, "replicates"),
    ({"n_jobs": 0}, "n_jobs"),
    ({"random_state": -1}, "random_state"),
    ({"loss": "sqared"}, "'squared'"),
    ({"resampling": "boot"}, "'bootstrap'"),
    ({"groups": np.arange(50) % 3}, "3 groups are too few"),
    ({"groups": [1, 2]}, "each of the 50 rows"),
    ({"test": X}, "pair"),
    ({"estimator": LogisticRegression(), "y": Y > 14, "test": (X[:2], ["no", "yes"])}, "none of y"),
    ({"test": (X[:, :2], Y)}, "columns differ"),
    ({"test": (X[:1], Y[:1])}, "2 rows"),
]


@pytest.mark.parametrize(("overrides", "message"), CASES, ids=[message for _, message in CASES])
def test_decompose_rejects_invalid_argument_in_one_line(overrides, message):
    with pytest.raises(bv.InputError, match=message) as error_info:
        bv.decompose(**{"estimator": Ridge(), "X": X, "y": Y} | overrides)
    assert "\n" not in str(error_info.value)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"n_train": None}, "n_train is needed"),
        ({"n_train": []}, "empty"),
        ({"process": np.sin}, "biasvar.Process"),
        ({"process": "mixture"}, "use a classifier"),
        ({"test_inputs": X}, "test_inputs has shape"),
        ({"test_inputs": []}, "test_inputs"),
        ({"n_test": 1}, "n_test"),
    ],
)
def test_simulate_rejects_invalid_argument(overrides, message):
    with pytest.raises(bv.InputError, match=message):
        bv.simulate(**{"estimator": Ridge(), "process": "sine", "n_train": 10} | overrides)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"method": "k-fold"}, "'kfold'"),
        ({"folds": 1}, "folds"),
        ({"estimator": KNeighborsRegressor(48)}, "above the training size"),
    ],
)
def test_select_rejects_invalid_argument(overrides, message):
    with pytest.raises(bv.InputError, match=message):
        bv.select(**{"estimator": Ridge(), "X": X, "y": Y} | overrides)
