"""`compare` with the user's own models: target cleaning, arguments and result tables."""

import numpy as np
import pandas as pd
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

import biasvar as bv
from biasvar.errors import InputError

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(120, 2)), columns=["a", "b"])
VALUES = (50 + 10 * X["a"] + 3 * RNG.normal(size=120)).round()
CLASSES = (VALUES > 50).astype(int)
IS_ALTERED = np.arange(120) % 3 == 0
OPTIONS = {"replicates": 4, "challenger": False, "progress": False}


def compare_classifier(features, y, **options):
    return bv.compare(features, y, models={"user": LogisticRegression()}, **OPTIONS | options)


LABELS = CLASSES.map({0: "stays", 1: "leaves"})
SPELLINGS = {
    "numbers and digits": (CLASSES, CLASSES.astype(str)),
    "booleans and words": (CLASSES > 0, (CLASSES > 0).astype(str)),
    "letter case": (LABELS, LABELS.str.title()),
    "spaces and full stops": (LABELS, " " + LABELS + "."),
}


@pytest.mark.parametrize(("clean", "altered"), SPELLINGS.values(), ids=SPELLINGS)
def test_spellings_of_a_label_are_merged(clean, altered):
    mixed_labels = clean.astype(object).mask(IS_ALTERED, altered)
    study, expected = compare_classifier(X, mixed_labels), compare_classifier(X, clean)
    pd.testing.assert_frame_equal(study.table, expected.table)
    predictions = study.best.fit(X, mixed_labels).predict(X)
    assert predictions.tolist() == LogisticRegression().fit(X, clean).predict(X).tolist()


def test_test_set_labels_are_cleaned_like_training_labels():
    tables = [
        compare_classifier(X[:80], LABELS[:80], test=(X[80:], y_test)).table
        for y_test in (LABELS[80:] + ".", LABELS[80:])
    ]
    pd.testing.assert_frame_equal(*tables)


@pytest.mark.parametrize("missing_value", [None, "N/A"])
def test_rows_with_missing_label_are_dropped(missing_value):
    study = compare_classifier(X, LABELS.astype(object).mask(IS_ALTERED, missing_value), by="b")
    expected = compare_classifier(X[~IS_ALTERED], LABELS[~IS_ALTERED])
    pd.testing.assert_frame_equal(study.table, expected.table)
    assert set(study.by_row["point"]) == set(np.flatnonzero(~IS_ALTERED))


@pytest.mark.parametrize("labels", [[" <=50K", " >50K"], ["0.0", "1.0"], ["3.1", "3.10"]])
def test_label_with_one_spelling_reaches_the_model_unchanged(labels):
    y = CLASSES.map(dict(enumerate(labels)))
    model = LogisticRegression(class_weight={labels[0]: 1, labels[1]: 9})
    weights = np.ones(len(y))
    best = bv.compare(X, y, models={"user": model}, sample_weight=weights, **OPTIONS).best
    assert best.fit(X, y).predict(X).tolist() == model.fit(X, y).predict(X).tolist()


def test_row_with_missing_label_needs_no_weight():
    weights = np.where(IS_ALTERED, np.nan, np.arange(120) % 2)
    study = compare_classifier(X, LABELS.mask(IS_ALTERED), sample_weight=weights)
    assert study.by_row["point"].tolist() == np.flatnonzero(weights == 1).tolist()


def test_currency_target_is_parsed_as_numbers():
    tables = [
        bv.compare(X, y, models={"user": Ridge()}, **OPTIONS).table
        for y in (VALUES.map("${:.0f}".format), VALUES)
    ]
    pd.testing.assert_frame_equal(*tables)


def test_decompose_rejects_a_label_with_mixed_types():
    mixed_labels = CLASSES.astype(object).mask(IS_ALTERED, CLASSES.astype(str))
    with pytest.raises(InputError, match="which would be two classes"):
        bv.decompose(LogisticRegression(), X, mixed_labels)


@pytest.mark.parametrize("models", [None, {"user": Ridge()}])
@pytest.mark.parametrize("replicates", [0, False, -1, 2.5])
def test_invalid_replicate_count_is_rejected(models, replicates):
    with pytest.raises(InputError, match="replicates must be a whole number"):
        bv.compare(X, VALUES, models=models, replicates=replicates)


def test_swept_numbers_stay_numeric(tmp_path):
    models = {
        "ridge": (Ridge(), {"alpha": [10, 0.001, 2.5]}),
        "knn": (KNeighborsRegressor(), {"n_neighbors": [10, 2]}),
        "tree": (DecisionTreeRegressor(), {"max_depth": [2, None]}),
    }
    study = bv.compare(X, VALUES, models=models, **OPTIONS)
    study.save(tmp_path)
    for table in (study.table, study.selection, bv.load(tmp_path).table):
        assert table["alpha"].dropna().sort_values().tolist() == [0.001, 2.5, 10]
        assert table.query("n_neighbors > 5")["n_neighbors"].tolist() == [10]
        assert table["max_depth"].dropna().tolist() == [2, "None"]
    sweep = {"max_features": [None, "sqrt"]}
    string_study = bv.compare(
        X, VALUES, models={"tree": (DecisionTreeRegressor(), sweep)}, **OPTIONS
    )
    assert string_study.table["max_features"].tolist() == ["None", "sqrt"]
    saved = pd.read_csv(tmp_path / "decomposition.csv", dtype=str)
    assert saved["n_neighbors"].dropna().tolist() == ["10", "2"]


def test_square_matrix_is_a_kernel_only_for_pairwise_estimator():
    square = np.random.default_rng(1).normal(size=(40, 40))
    options, y = OPTIONS | {"challenger": True}, square[:, 0] + square[:, 1] ** 2
    assert bv.compare(square, y, models={"user": Ridge()}, **options).answer.richer_model
    kernel_models = {"user": KernelRidge(kernel="precomputed")}
    assert not bv.compare(square @ square.T, y, models=kernel_models, **options).answer.richer_model
