"""The challengers and the reselecting estimators follow scikit-learn's estimator conventions."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

from biasvar.models.challenger import ChallengerClassifier, ChallengerRegressor, tuning
from biasvar.models.challenger.ensemble import MEMBERS, list_members
from biasvar.models.reselection import BaseReselector, ReselectingClassifier, ReselectingRegressor

WEIGHTS_ARE_NOT_REPEATS = (
    "Weights are scaled to a mean of 1 and features are standardized without them, so repeating "
    "a row changes the penalties and the scaling."
)


def list_expected_failures(estimator):
    if isinstance(estimator, BaseReselector):
        return {}
    failures = {
        f"check_sample_weight_equivalence_on_{kind}_data": WEIGHTS_ARE_NOT_REPEATS
        for kind in ("dense", "sparse")
    }
    if estimator.loss == "poisson":
        failures["check_regressor_multioutput"] = "It passes negative y despite positive_only."
    return failures


def make_full_blend(family):
    return {name: [1] * MEMBERS[name].variant_count for name in list_members(family, 1)}


@pytest.fixture(autouse=True)
def tune_only_linear_members(monkeypatch):
    """Cross-validating every member in every check is slow. The fixed blends cover the others."""
    monkeypatch.setattr(tuning, "list_members", lambda *_: ["constant", "linear"])


@pytest.fixture(autouse=True, scope="module")
def limit_threads():
    """OpenMP threads spin for minutes on these small tables when other tests share the cores."""
    with threadpool_limits(1):
        yield


@parametrize_with_checks(
    [
        ChallengerRegressor("poisson", cv=2),
        ChallengerClassifier("logistic", cv=2),
        ChallengerRegressor(blend=make_full_blend("squared")),
        ChallengerClassifier(blend=make_full_blend("classes")),
        ReselectingRegressor(Ridge(), max_rows=100),
        ReselectingClassifier(LogisticRegression(), max_rows=100),
    ],
    expected_failed_checks=list_expected_failures,
    xfail_strict=True,
)
def test_estimator_checks(estimator, check):
    check(estimator)


def make_mixed_table(row_count=90):
    rng = np.random.default_rng(0)
    words = ["late", "broken", "great", "quick", "cheap", "rude", "kind", "lost"]
    frame = pd.DataFrame(
        {
            "size": rng.lognormal(size=row_count),
            "town": rng.choice(["Ayr", "Ely", "Rye"], row_count),
            "date": pd.Timestamp("2024") + pd.to_timedelta(np.arange(row_count), "D"),
            "note": [" ".join(rng.choice(words, 6)) for _ in range(row_count)],
        }
    )
    y = frame["size"] + (frame["town"] == "Ely") + frame["note"].str.contains("late")
    return frame.mask(rng.random(frame.shape) < 0.15), y


@pytest.mark.parametrize("is_classifier", [False, True])
def test_a_single_row_is_predicted_as_in_a_batch(is_classifier):
    X, y = make_mixed_table()
    if is_classifier:
        model = ChallengerClassifier(blend=make_full_blend("classes")).fit(X, y > y.median())
        predict = model.predict_proba
    else:
        predict = ChallengerRegressor(blend=make_full_blend("squared")).fit(X, y).predict
    expected = predict(X)
    # A frame that is built from one record infers other types for its missing values.
    for index, record in enumerate(X[:20].to_dict("records")):
        for row in (X[index : index + 1], pd.DataFrame([record])):
            np.testing.assert_allclose(predict(row)[0], expected[index], rtol=1e-6)
    np.testing.assert_allclose(predict(pl.from_pandas(X)), expected, rtol=1e-6)


def test_list_of_mixed_rows_keeps_numeric_columns():
    X, y = make_mixed_table()
    X = X[["size", "town"]]
    from_frame = ChallengerRegressor(cv=2).fit(X, y).predict(X)
    rows = X.to_numpy().tolist()
    np.testing.assert_allclose(ChallengerRegressor(cv=2).fit(rows, y).predict(rows), from_frame)
