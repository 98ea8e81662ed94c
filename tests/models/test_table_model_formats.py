"""`study.best` keeps the formats that it learned, and scores rows as it fitted them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVR

import biasvar as bv
from biasvar.models.serialization import deserialize_estimator
from biasvar.models.table_model import TableModel


class RecordingRegressor(DummyRegressor):
    """Keeps the features of its last prediction."""

    def predict(self, X):
        self.features_ = X
        return super().predict(X)


def read_features(model, X):
    model.predict(X)
    return model.estimator_.features_


@pytest.fixture
def numeric_table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=90)})
    return X, (50 + 10 * X["x"] + rng.normal(size=90)).round()


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        ("date", ["13/01/2024", "01/02/2024", "05/05/2024", "", "2024-03-04"]),
        ("date", ["10/25/66", "01/09/27", "03/04/05", "06/07/45", "06/07/85"]),
        ("date", ["99/01/13", "98/02/14", "97/03/15", "01/02/03"]),
        ("date", ["Jan-00", "Feb-13", "Mar-05"]),
        ("date", ["2024M02", "2024M03"]),
        ("number", ["1,5", "1,250", "1.250", "7", "n/a"]),
        ("number", ["$1,200.50", "1,200", "(3)"]),
        ("number", ["1 day, 3:00:00", "3:00:00"]),
        ("time", ["1:08:51", "58:31", "12:30"]),
        ("time", ["59.80", "1:02.35"]),
        ("time", ["18.00.00", "10.11.12"]),
        ("boolean", ["yes", "No", ""]),
        ("category", ["NA", "EU", "AS", "?"]),
        ("category", ["+", "-"]),
        ("category", [">40K", ">40K", ">40K.", "Red", "Red", "RED", "NA"]),
    ],
)
def test_one_row_is_read_as_it_is_in_the_table(kind, cells):
    X = pd.DataFrame({"value": cells})
    model = TableModel(RecordingRegressor(), kinds={"value": kind}).fit(X, np.arange(len(X)))
    model = pickle.loads(pickle.dumps(model))
    batch_features = read_features(model, X)
    rows = [read_features(model, X.iloc[[index]]) for index in range(len(X))]
    pd.testing.assert_frame_equal(
        pd.concat(rows, ignore_index=True), batch_features, check_exact=True
    )
    padded = pd.DataFrame({"value": np.resize(cells, 40), "other": np.arange(40.0) ** 2})
    table = bv.tables.from_frame(padded, np.sqrt(np.arange(40)))
    pd.testing.assert_series_equal(
        batch_features["value"], table.X["value"][: len(X)], check_exact=True
    )


@pytest.mark.parametrize(
    ("kind", "cells", "other"),
    [
        ("date", ["13/01/2024", "01/02/2024"], "01/13/2024"),
        ("number", ["1,5", "2,5"], "1.5"),
        ("number", ["5 kg", "6 kg"], "500 g"),
        ("time", ["58:31", "47:10"], "1:08:51"),
    ],
)
def test_row_in_another_format_raises(kind, cells, other):
    model = TableModel(DummyRegressor(), kinds={"value": kind})
    model.fit(pd.DataFrame({"value": cells}), [1, 2])
    with pytest.raises(bv.InputError, match=f"'{other}' on line 1"):
        model.predict(pd.DataFrame({"value": [other]}))


def test_score_with_an_exposure_compares_rates(numeric_table):
    X, _ = numeric_table
    rng = np.random.default_rng(1)
    years = np.append(0, rng.uniform(1, 20, 89))
    counts = rng.poisson(years * np.exp(2 + X["x"]))
    model = TableModel(PoissonRegressor(), columns=["x"], exposure="years")
    model.fit(X.assign(years=years), counts)
    expected = r2_score(counts[1:] / years[1:], model.predict(X)[1:], sample_weight=years[1:])
    assert expected > 0.9
    assert model.score(X.assign(years=years), counts) == pytest.approx(expected)
    assert model.score(X, counts, exposure=years) == pytest.approx(expected)
    assert cross_val_score(model, X.assign(years=years), counts, cv=3).min() > 0.9


def test_score_reads_the_target_and_the_weights_as_fit_does(numeric_table):
    X, y = numeric_table
    weights = np.linspace(0.5, 5, 90)
    weighted = X.assign(weight=[f"{weight:.6f}".replace(".", ",") for weight in weights])
    formatted_y = y.map("${:.0f}".format).mask(y.index < 3)
    model = TableModel(Ridge(), kinds={"x": "number"}, weights="weight").fit(weighted, formatted_y)
    expected = Ridge().fit(X[3:], y[3:], weights[3:]).score(X[3:], y[3:], weights[3:])
    assert model.score(weighted, formatted_y) == pytest.approx(expected)


def test_score_keeps_the_targets_time_layout():
    X = pd.DataFrame({"km": [10.0, 12, 9, 14]})
    y = pd.Series(["50:00", "1:00:00", "45:00", "1:10:00"])
    model = TableModel(Ridge(alpha=1e-9), kinds={"km": "number"}).fit(X, y)
    np.testing.assert_allclose(model.predict(X), X["km"] / 12)
    assert model.score(X[::2], y[::2]) == pytest.approx(1)


@pytest.mark.parametrize(
    ("spellings", "classes"),
    [
        ([(" <=40K", " <=40K."), (" >40K", " >40K.")], [" <=40K", " >40K"]),
        ([("no", "No"), ("yes", "TRUE")], ["no", "yes"]),
        ([(2, "2"), (10, "10.0")], [2, 10]),
        ([(" b", "b"), ("a", "a.")], [" b", "a"]),
    ],
)
def test_variant_spellings_and_missing_labels_are_scored(numeric_table, spellings, classes):
    X, y = numeric_table
    codes = (y > 50).to_numpy(int)
    cells = [spellings[code][row % 4 == 0] for row, code in enumerate(codes)]
    labels = pd.Series([None, *cells[1:]], dtype=object)
    model = TableModel(LogisticRegression(), True, kinds={"x": "number"}).fit(X, labels)
    direct = LogisticRegression().fit(X[1:], codes[1:])
    assert model.classes_.tolist() == classes
    assert model.score(X, labels) == direct.score(X[1:], codes[1:])
    np.testing.assert_allclose(model.predict_proba(X), direct.predict_proba(X), atol=1e-6)
    np.testing.assert_allclose(model.decision_function(X), direct.decision_function(X), atol=1e-6)


@pytest.mark.parametrize("dtype", ["int64", "Int64", "float64", "bool", "str", "category", object])
def test_predictions_have_the_type_of_the_labels(numeric_table, dtype):
    X, y = numeric_table
    labels = (y > 50).astype(int).astype(dtype)
    model = TableModel(LogisticRegression(), True, kinds={"x": "number"})
    assert accuracy_score(labels.tolist(), model.fit(X, labels).predict(X)) > 0.9
    if dtype is not object:  # scikit-learn refuses such labels itself
        assert cross_val_score(model, X, labels, cv=3, scoring="roc_auc").min() > 0.9


def test_a_kernel_matrix_loses_the_columns_of_rows_without_a_target(numeric_table):
    X, y = (values.to_numpy() for values in numeric_table)
    kernel = X @ X.T
    model = TableModel(SVR(kernel="precomputed")).fit(kernel, np.append(np.nan, y[1:]))
    expected = SVR(kernel="precomputed").fit(kernel[1:, 1:], y[1:]).predict(kernel[:, 1:])
    np.testing.assert_allclose(model.predict(kernel), expected)


def test_a_clone_shares_no_parameter():
    model = TableModel(Ridge(), kinds={"x": "number"})
    clone(model).kinds["z"] = "date"
    assert model.kinds == {"x": "number"}


def test_serialized_model_without_formats_is_deserialized(numeric_table):
    """Archives that version 0.2.0 wrote have only these parameters."""
    ridge = {"estimator": "sklearn.linear_model._ridge.Ridge", "params": {}}
    params = {"estimator": ridge, "kinds": {"pairs": [["x", "number"]]}}
    description = {"estimator": "biasvar.models.table_model.TableModel", "params": params}
    X, y = numeric_table
    assert deserialize_estimator(description, trusted=False).fit(X, y).score(X, y) > 0.9


def test_a_code_that_lost_its_leading_zeros_is_the_same_label():
    X = pd.DataFrame({"zip": ["01234", "00501", "90210"] * 20})
    y = X["zip"].map({"01234": 1.0, "00501": 5.0, "90210": 9.0})
    best = bv.compare(X, y, replicates=3, challenger=False, progress=False).best.fit(X, y)
    np.testing.assert_array_equal(best.predict(X.astype(int)), best.predict(X))
