"""The backtest's checks, on made-up answers whose truth can be computed by hand."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from benchmarks.answer.cache import CaseCache
from benchmarks.answer.cases import list_cases
from benchmarks.answer.checks import CHECKS, RECORDS
from benchmarks.answer.counts import compute_ratios, evaluate_case, list_goals
from benchmarks.answer.refits import fit_case
from benchmarks.answer.samples import Predictions, Sample
from benchmarks.answer.tables import print_tables
from benchmarks.answer.truth import Truth
from biasvar.summary.sentences import Kind

CASES = {case.name: case for case in list_cases()}
TEST_TARGET = np.array([10.0, -10.0, 10.0, -10.0])  # the constant baseline's RMSE is 10


def predict_with_rmse(rmse):
    return Predictions(TEST_TARGET + rmse)


def make_truth(rmse_by_refit, noise=None):
    """Return the truth of a study of 100 rows. The last value's RMSE is 2."""
    X_test = pd.DataFrame({"region": list("aabb")})
    sample = Sample(
        pd.DataFrame(index=range(800)),
        np.zeros(800),
        X_test,
        TEST_TARGET,
        row_count=100,
        optimal=None if noise is None else predict_with_rmse(noise),
        last_values=TEST_TARGET + 2,
        in_distribution=(X_test, TEST_TARGET),
    )
    defaults = {"best-1": 2, "best-2": 1.5, "best-8": 1, "model-challenger": 2, "model-tree": 3}
    refits = {key: predict_with_rmse(rmse) for key, rmse in (defaults | rmse_by_refit).items()}
    return Truth(sample, refits, "rmse", "squared")


def make_study(**fields):
    interval = {"value_low": 1.8, "value_high": 2.2}
    defaults = {
        "best": SimpleNamespace(
            name="challenger", less_data=SimpleNamespace(**interval), **interval
        ),
        "model": "tree",
        "baseline": "constant",
        "baseline_value": 10,
        "error_without_leaks": 25,
        "comparisons": [
            {"model": "challenger", "difference_low": 0, "difference_high": 0},
            {"model": "tree", "difference_low": -0.5, "difference_high": 1.2},
        ],
    }
    return SimpleNamespace(answer=SimpleNamespace(**defaults | fields))


def evaluate_claims(kind, study, truth):
    return [claim.is_true for claim in CHECKS[kind].evaluate(study, truth)]


@pytest.mark.parametrize("kind", Kind)
def test_kind_has_either_a_check_or_a_record(kind):
    assert (kind in CHECKS) != (kind in RECORDS)


@pytest.mark.parametrize(
    ("kind", "refit", "rmse_if_true", "rmse_if_false"),
    [
        (Kind.BEST_MODEL, "model-tree", 1.95, 1.85),
        (Kind.NO_SIGNAL, "best-1", 9.6, 9.4),
        (Kind.LAST_VALUE_UNBEATEN, "best-1", 1.85, 1.75),
        (Kind.EXACT_FIT, "best-1", 0.3, 0.35),
        (Kind.VERY_LOW_ERROR, "best-1", 0.95, 1.05),
        (Kind.ROWS_HELP, "best-8", 1.95, 1.99),
        (Kind.ROWS_GAIN_LITTLE, "best-8", 1.85, 1.75),
        (Kind.RICHER_MODEL_HELPS, "model-tree", 2.1, 2),
        (Kind.RICHER_MODEL_NO_GAIN, "model-tree", 2.2, 2.3),
        (Kind.ERROR_WITHOUT_LEAKS, "without-leaks", 5.5, 4),
        (Kind.TEST_SET_MISMATCH, "in-distribution", 2.5, 2.9),
        (Kind.HEADLINE, "best-1", 2.15, 2.25),
        (Kind.HEADLINE, "best-1", 1.85, 1.75),
        (Kind.LESS_DATA, "best-0.1", 2.15, 2.25),
        (Kind.RICHER_MODEL_GAIN, "model-tree", 3.1, 3.3),
        (Kind.EQUIVALENT_MODELS, "model-tree", 3.1, 3.3),
        (Kind.DRIFT, "in-distribution", 2.5, 2.9),
        (Kind.OLDER_ROWS_HELP, "newer-half", 3.1, 3),
        (Kind.OLDER_ROWS_HARM, "newer-half", 2.9, 3),
        (Kind.OLDER_ROWS_ADD_LITTLE, "newer-half", 3.2, 2.6),
    ],
)
def test_claim_depends_on_the_refit(kind, refit, rmse_if_true, rmse_if_false):
    assert evaluate_claims(kind, make_study(), make_truth({refit: rmse_if_true})) == [True]
    assert evaluate_claims(kind, make_study(), make_truth({refit: rmse_if_false})) == [False]


@pytest.mark.parametrize(("baseline", "expected"), [("constant", True), ("last_value", False)])
def test_baseline_is_the_one_that_the_answer_names(baseline, expected):
    study = make_study(baseline=baseline)
    assert evaluate_claims(Kind.BASELINE, study, make_truth({})) == [expected]


@pytest.mark.parametrize(
    ("goal", "expected"),
    [(2.5, 100), (1.5, 200), (1.25, 400), (1, 800), (0.7, None), (0.4, np.inf)],
)
def test_required_rows_are_interpolated_on_a_log_scale(goal, expected):
    assert make_truth({}, noise=0.5).find_required_rows(goal) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("kind", "goal", "rows_low", "rows_high", "expected"),
    [
        (Kind.GOAL_MET, 2.1, 50, 90, [True]),
        (Kind.GOAL_MET, 1.9, 50, 90, [False]),
        (Kind.GOAL_REACHABLE, 1.25, 300, 500, [True]),
        (Kind.GOAL_REACHABLE, 1.25, 200, 300, [False]),
        (Kind.GOAL_REACHABLE, 1.25, 500, None, [False]),
        (Kind.GOAL_REACHABLE, 0.4, 500, None, [False]),
        (Kind.GOAL_UNCLEAR, 0.4, 500, None, [True]),
        (Kind.GOAL_UNCLEAR, 2.1, None, None, [False]),
        (Kind.GOAL_UNCLEAR, 1.25, 80, None, []),
        (Kind.GOAL_UNREACHABLE, 0.4, None, None, [True]),
        (Kind.GOAL_UNREACHABLE, 0.7, None, None, []),
        (Kind.GOAL_UNREACHABLE, 1, None, None, [False]),
    ],
)
def test_goal_is_compared_with_the_required_rows(kind, goal, rows_low, rows_high, expected):
    study = make_study(goal={"value": goal, "rows_low": rows_low, "rows_high": rows_high})
    assert evaluate_claims(kind, study, make_truth({}, noise=0.5)) == expected


def test_goals_of_a_negated_scorer_are_positive_errors():
    truth = replace(make_truth({}, noise=0.5), metric="neg_mean_absolute_error")
    assert list_goals(truth) == pytest.approx([2.2, 2.6, 1.5, 1, 0.4])


@pytest.mark.parametrize(
    ("true_rmses", "expected"),
    [
        ([1, 1.1], [True, True, True]),
        ([1.1, 1], [True, True, False]),
        ([1, 2], [True, False, True]),
    ],
)
def test_segments_need_both_intervals_and_their_order(true_rmses, expected):
    segments = [
        {"column": "region", "segment": label, "error": error, "error_se": 0.2, "tested_rows": 50}
        for label, error in [("b", 1.21), ("a", 1)]
    ]
    study = make_study(segments=segments)
    study.findings = SimpleNamespace(scale=SimpleNamespace(loss=SimpleNamespace(is_bounded=False)))
    truth = make_truth({"replicate": np.repeat(true_rmses, 2)})
    assert evaluate_claims(Kind.SEGMENTS, study, truth) == expected


def test_ratios_are_of_losses_and_use_the_better_ensemble():
    truth = make_truth({"reference": 4})
    truth.refits["peers"] = {
        "extra trees": predict_with_rmse(3),
        "LightGBM": predict_with_rmse(0.5),
    }
    assert compute_ratios(truth) == pytest.approx({"peers": 4, "reference": 0.25})


@pytest.mark.parametrize(
    ("name", "expected_noise"),
    [("linear-noisy-200", 0.7), ("subjects-200", 0.5), ("rotation-300", 0.25), ("panel-400", 0.09)],
)
def test_optimal_predictions_leave_the_configured_noise(name, expected_noise):
    sample = CASES[name].draw_sample()
    noise = Truth(sample, {}, "rmse", "squared").compute_loss(sample.optimal)
    assert noise == pytest.approx(expected_noise, rel=0.1)


def test_series_gives_the_study_the_days_before_the_test_rows():
    sample = CASES["random-walks-200"].draw_sample()
    X, y = sample.get_rows()
    assert X["date"].tolist() == list(pd.date_range(end=sample.X_test["date"][0], periods=201)[:-1])
    assert sample.last_values[:2].tolist() == [y[-1], sample.y_test[0]]


def test_case_is_fitted_cached_and_tabulated(tmp_path, capsys):
    case, cache = CASES["own-additive-150"], CaseCache(tmp_path)
    fit_case(case, cache)
    outcome = evaluate_case(case, cache)
    assert len(outcome.claims["comparisons"]) == 2
    assert len(outcome.claims[Kind.MORE_DATA]) == 4

    print_tables([outcome], write=False)
    output = capsys.readouterr().out
    assert "| `headline` | 1 |" in output
    assert all(f"| `{kind}` |" in output for kind in Kind)
