"""`study.best` is the measured model on the study's rows, and is chosen again on more rows."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

from biasvar import InputError
from biasvar.datasets.dataset import Dataset
from biasvar.metrics.losses.registry import discover_losses
from biasvar.models.challenger import ChallengerClassifier, ChallengerRegressor, tuning
from biasvar.models.challenger.validation_splits import SplitRule
from biasvar.models.encoding.encoders import Encoder
from biasvar.models.reselection import ReselectingClassifier, ReselectingRegressor
from biasvar.models.serialization import deserialize_estimator, serialize_estimator
from biasvar.models.spec import make_model_spec
from biasvar.models.table_model import TableModel
from biasvar.study.best_estimator import build_challenger_estimator, build_model_estimator
from biasvar.study.spec import ExperimentSpec, StudySpec, TableSource

CONSTANT_BLEND = {"constant": [1.0]}
SQUARED_LOSS = discover_losses()["squared"]


@pytest.fixture(autouse=True)
def tune_only_fast_members(monkeypatch):
    monkeypatch.setattr(tuning, "list_members", lambda *_: ["constant", "smooth, unskewed"])


@pytest.fixture
def recorded_splits(monkeypatch):
    """The (train, test) rows on which the members were validated."""
    recorded, predict_folds = [], tuning.BlendProblem.predict_folds

    def record_splits(problem, splits):
        recorded.extend(splits)
        return predict_folds(problem, splits)

    monkeypatch.setattr(tuning.BlendProblem, "predict_folds", record_splits)
    return recorded


def make_table(row_count=120):
    """Return shuffled rows with a group and a date, and a target that is quadratic in `size`."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "size": rng.uniform(-1, 1, row_count),
            "patient": rng.integers(30, size=row_count).astype(str).astype(object) + "p",
            "day": pd.Timestamp("2024") + pd.to_timedelta(rng.permutation(row_count), "D"),
        }
    )
    return X, X["size"] ** 2 + rng.normal(0, 0.05, row_count)


def make_spec(X, y, model=None, **options):
    dataset = Dataset(X, y, **{"groups": None, "time": None} | options)
    experiment = ExperimentSpec(make_model_spec(model or Ridge(), None, "own"), preprocess="encode")
    return StudySpec(TableSource(dataset), {"own": experiment}, seed=0)


def restore_estimator(estimator):
    return clone(deserialize_estimator(serialize_estimator(estimator), trusted=False))


def build_challenger(X, y, **options):
    spec = make_spec(X[:60], y[:60], **options)
    return restore_estimator(build_challenger_estimator(spec, SQUARED_LOSS, CONSTANT_BLEND))


def test_blend_is_chosen_again_only_on_clearly_more_rows():
    X, y = make_table()
    X = X[["size"]]
    best = build_challenger(X, y)
    assert best.fit(X[:80], y[:80]).blend_ == CONSTANT_BLEND
    assert best.fit(X, y).score(X, y) > 0.9
    assert best.fit(X, y, sample_weight=np.arange(120) < 60).blend_ == CONSTANT_BLEND
    assert ChallengerRegressor(blend=CONSTANT_BLEND).fit(X, y).blend_ == CONSTANT_BLEND


@pytest.mark.parametrize("source", ["column", "polars", "index", "argument"])
def test_validation_keeps_the_groups_together(source, recorded_splits):
    X, y = make_table()
    best = build_challenger(X, y, groups="patient")
    X_fit = {
        "column": X,
        "polars": pl.from_pandas(X),
        "index": X.set_index("patient"),
        "argument": X.drop(columns="patient"),
    }[source]
    best.fit(X_fit, y, groups=X["patient"] if source == "argument" else None)
    assert len(recorded_splits) == 5
    for train, test in recorded_splits:
        assert set(X["patient"][train]).isdisjoint(X["patient"][test])


@pytest.mark.parametrize("is_row_order", [False, True])
def test_validation_tests_on_later_rows(is_row_order, recorded_splits):
    X, y = make_table()
    build_challenger(X, y, time=np.arange(60) if is_row_order else "day").fit(X, y)
    times = np.arange(120) if is_row_order else X["day"].to_numpy()
    assert len(recorded_splits) == 5
    for train, test in recorded_splits:
        assert times[train].max() < times[test].min()


def test_dates_in_text_are_ordered_by_the_format_of_the_study(recorded_splits):
    X, y = make_table()
    days = pd.Series(
        pd.to_datetime({"year": 2024, "month": X.index % 10 + 1, "day": X.index // 10 + 1})
    )
    challenger = ChallengerRegressor(blend=CONSTANT_BLEND, max_blend_rows=60, split="time")
    formats = {"day": {"date_order": "day-first"}}
    best = TableModel(challenger, columns=["size"], formats=formats, time="day")
    best.fit(X.assign(day=days.dt.strftime("%d/%m/%Y")), y)
    assert len(recorded_splits) == 5
    for train, test in recorded_splits:
        assert days[train].max() < days[test].min()


@pytest.mark.parametrize(("option", "column"), [("groups", "patient"), ("time", "day")])
def test_choice_is_kept_if_fit_cannot_see_the_split(option, column, recorded_splits):
    X, y = make_table()
    options, X = {option: X[column][:60]}, X[["size"]]
    assert build_challenger(X, y, **options).fit(X, y).estimator_.blend_ == CONSTANT_BLEND
    build_model_estimator(make_spec(X[:60], y[:60], **options), "own", 0, True).fit(X, y)
    assert recorded_splits == []


def test_time_splits_keep_the_gap_and_the_groups_and_omit_undated_rows():
    times, groups = np.append(np.arange(100.0), np.nan), np.arange(101) // 4
    arguments = np.zeros((101, 1)), np.zeros((101, 1)), np.ones(101), 0
    splits = SplitRule("time", 3, None, times).make_splits(*arguments)
    assert [test.min() - train.max() for train, test in splits] == [4] * 5
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(50, 100))
    splits = SplitRule("grouped time", 0, groups, times).make_splits(*arguments)
    assert [groups[test].min() - groups[train].max() for train, test in splits] == [1] * 5


def test_duplicates_stay_together_and_many_rows_get_one_holdout():
    X = np.tile(np.random.default_rng(0).normal(size=(12_000, 3)), (2, 1))
    rule = SplitRule("rows", 0, None, None)
    ((train, test),) = rule.make_splits(X, X[:, :1], np.ones(24_000), 0)
    assert len(test) == 4800
    assert set(train % 12_000).isdisjoint(test % 12_000)


@pytest.mark.parametrize(
    ("params", "arguments", "message"),
    [
        ({"split": "tim"}, {}, "no split 'tim'"),
        ({"split": "time"}, {}, "pass groups or times"),
        ({}, {"times": ["early", "late"] * 10}, "dates or numbers"),
        ({}, {"times": [1, 2]}, "one value for each of the 20 rows"),
    ],
)
def test_invalid_split_is_rejected(params, arguments, message):
    with pytest.raises(InputError, match=message):
        ChallengerRegressor(**params).fit(np.eye(20), np.arange(20), **arguments)


def test_model_is_unchanged_on_the_rows_of_the_study_and_replaced_on_more():
    X, y = make_table()
    X = X.assign(weight=np.arange(120) % 3 + 1)
    model = DecisionTreeRegressor(max_depth=1, splitter="random")
    spec = make_spec(X[:60], y[:60], model, sample_weight="weight")
    fixed, best = (build_model_estimator(spec, "own", 0, flag) for flag in (False, True))
    best = restore_estimator(best)
    expected = fixed.fit(X[:60], y[:60]).predict(X)
    np.testing.assert_array_equal(best.fit(X[:60], y[:60]).predict(X), expected)
    best = pickle.loads(pickle.dumps(best.fit(X, y)))
    assert best.score(X, y) > 0.9 > fixed.fit(X, y).score(X, y)


def test_model_that_validates_better_is_kept():
    X, _ = make_table()
    X = X[["size"]]
    regressor = ReselectingRegressor(DecisionTreeRegressor(), 60).fit(
        X.round(1), X["size"].round(1) > 0
    )
    assert isinstance(regressor.estimator_, DecisionTreeRegressor)
    model = LGBMClassifier(n_estimators=30, learning_rate=0.5, min_child_samples=2, verbose=-1)
    labels = np.where(X["size"].round(1) > 0, "yes", "no")
    classifier = TableModel(ReselectingClassifier(model, 60), classifies=True).fit(
        X.round(1), labels
    )
    assert not isinstance(classifier.estimator_.estimator_, ChallengerClassifier)
    assert (classifier.predict(X.round(1)) == labels).all()


def test_classes_are_compared_by_the_brier_score():
    """Both have no errors, but the penalized model's probabilities stay near 0.5."""
    X = np.tile([[-1.0], [1.0]], (60, 1)) + np.random.default_rng(0).normal(0, 0.1, (120, 1))
    y = np.tile(["no", "yes"], 60)
    model = make_pipeline(Encoder(), LogisticRegression(fit_intercept=False))
    classifier = ReselectingClassifier(model, 60, "0-1").fit(X, y, np.full(120, 1e-3))
    assert isinstance(classifier.estimator_, ChallengerClassifier)
    assert ((classifier.decision_function(X) > 0) == (y == "yes")).all()


@pytest.mark.parametrize("unit", [1, 1e9])
def test_units_of_a_target_do_not_decide_the_selection(unit):
    """The linear model is exact for the first target, and useless for the second."""
    X, y = make_table()
    targets = np.column_stack([unit * X["size"], y])
    regressor = ReselectingRegressor(LinearRegression(), 60).fit(X[["size"]], targets)
    assert isinstance(regressor.estimator_, ChallengerRegressor)


def test_counts_with_an_exposure_are_compared_by_the_poisson_deviance():
    X, _ = make_table()
    rates = 8 * X["size"] ** 2
    X = X.assign(years=np.arange(120) % 4 + 1)
    counts = np.random.default_rng(1).poisson(rates * X["years"])
    reselector = ReselectingRegressor(DummyRegressor(), 60, "poisson")
    predictions = (
        TableModel(reselector, columns=["size"], exposure="years").fit(X, counts).predict(X)
    )
    assert np.mean((predictions - rates) ** 2) < 0.1 * rates.var()
