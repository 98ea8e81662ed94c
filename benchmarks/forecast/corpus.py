"""Measure the corpus: each case's learning curves, and its true errors with more rows.

    BIASVAR_BACKTEST_CACHE=DIRECTORY ./run exec python -m benchmarks.forecast.corpus

Each case is cached in that directory, so a run can be resumed. Clear it when the measurement of a
curve changes. The extrapolation is applied later, and can change freely.
"""

import argparse
import os
import pickle
import tempfile
import time
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.model_selection import GroupKFold, ParameterGrid, TimeSeriesSplit, check_cv
from threadpoolctl import threadpool_limits

import biasvar as bv
from benchmarks.forecast.cases import (
    HELD_OUT_FAMILIES,
    STANDARD_CASES,
    draw_case,
    draw_clean_case,
    draw_extreme_case,
    draw_power_law_case,
    make_standard_case,
)
from benchmarks.forecast.models import MODEL_BUDGETS, compute_test_errors
from benchmarks.forecast.samples import MIN_MULTIPLE
from biasvar.evaluation.records import LearningCurve

CASE_COUNT = 1640
SUPPLEMENT_PERIOD = 8  # cases of the main mix, for each case of a supplement
MULTIPLES = 2 ** np.arange(7)
CHALLENGER_MULTIPLES = (1, 4, 8)
MAX_EXTRA_REFIT_ROWS = 32_000  # beyond 8 times the user's rows
BASELINE_FOLD_COUNT = 5
BASELINE_FRACTIONS = np.linspace(0.1, 1, 8)
CACHE_DIRECTORY = Path(
    os.environ.get("BIASVAR_BACKTEST_CACHE") or Path(tempfile.gettempdir(), "biasvar-backtest")
)


@dataclass(frozen=True)
class Outcome:
    """One case in one metric. `true_errors` follow `MULTIPLES`, and are NaN where not refitted.

    `baseline_curve` has the sizes and errors of `learning_curve`, for the cases that are evaluated.
    """

    description: dict
    curve: LearningCurve
    true_errors: np.ndarray
    baseline_curve: tuple[np.ndarray, np.ndarray] | None


def measure_curves(case):
    """Return the curves by metric, as the library measures them, and the estimator to refit."""
    X, y = case.sample.get_rows()
    options = case.sample.get_split_options() | {"scoring": case.scorers or None, "n_jobs": 1}
    if case.estimator is not None:
        result = bv.forecast(case.estimator, X, y, sweep=case.sweep, loss=case.loss, **options)
        estimator = case.estimator
    else:
        constant = DummyClassifier() if case.sample.class_count else DummyRegressor()
        study = bv.compare(X, y, models={"constant": constant}, replicates=2, **options)
        if study.answer.best.name != "challenger":
            return {}, None
        result, estimator = study.findings.evaluation.best, study.best
    curves = {case.loss: result.curve}
    if result.curve.surrogate is not None:
        curves["brier"] = result.curve.surrogate
    curves |= {score.name: score.shortfalls for score in result.scores if score.shortfalls}
    return curves, estimator


def score_grid(case, estimator, train, test, metric_names, **fit_params):
    """Return the errors on `test`, of shape (grid size, metrics). Both are pairs of X and y."""
    errors = []
    for params in ParameterGrid(case.sweep):
        fitted = clone(estimator).set_params(**params).fit(*train, **fit_params)
        errors.append(compute_test_errors(fitted, *test, case.sample.class_count, metric_names))
    return np.array(errors)


def select_best_errors(grid_errors, metric_names):
    """Tune by the loss, which is the first metric. The Brier score is a loss too."""
    errors = grid_errors[np.nan_to_num(grid_errors[:, 0], nan=np.inf).argmin()].copy()
    if "brier" in metric_names:
        errors[metric_names.index("brier")] = grid_errors[:, metric_names.index("brier")].min()
    return errors


def get_max_refit_rows(case):
    _, max_rows = MODEL_BUDGETS[case.model]
    return min(len(case.sample.y), max_rows, MAX_EXTRA_REFIT_ROWS)


def measure_true_errors(case, estimator, metric_names):
    """Return the test errors after refits, of shape (`MULTIPLES`, metrics)."""
    sample, errors = case.sample, np.full((len(MULTIPLES), len(metric_names)), np.nan)
    for index, multiple in enumerate(MULTIPLES):
        row_count, fit_params = multiple * sample.row_count, {}
        if case.model == "challenger":
            if multiple not in CHALLENGER_MULTIPLES:
                continue
            if sample.groups is not None:
                fit_params["groups"] = sample.groups[:row_count]
        elif multiple > MIN_MULTIPLE and row_count > get_max_refit_rows(case):
            break
        train, test = sample.get_rows(multiple), (sample.X_test, sample.y_test)
        grid_errors = score_grid(case, estimator, train, test, metric_names, **fit_params)
        errors[index] = select_best_errors(grid_errors, metric_names)
    return errors


def measure_baseline_curves(case, estimator, metric_names):
    """Return the sizes and errors of scikit-learn's `learning_curve`, in several metrics."""
    sample, (X, y) = case.sample, case.sample.get_rows()
    groups = sample.get_split_options()["groups"]
    splitter = check_cv(BASELINE_FOLD_COUNT, y, classifier=sample.class_count > 0)
    if groups is not None:
        splitter = GroupKFold(BASELINE_FOLD_COUNT)
    elif sample.is_time_ordered:
        splitter = TimeSeriesSplit(BASELINE_FOLD_COUNT, test_size=len(y) // 10)
    folds = list(splitter.split(X, y, groups))
    sizes = (BASELINE_FRACTIONS * len(folds[0][0])).astype(int)
    errors = np.full((len(sizes), len(metric_names)), np.nan)
    for index, size in enumerate(sizes):
        fold_errors = []
        for train, test in folds:
            rows = train[-size:] if sample.is_time_ordered else train[:size]
            pairs = (X[rows], y[rows]), (X[test], y[test])
            try:
                fold_errors.append(score_grid(case, estimator, *pairs, metric_names))
            except ValueError:  # one class, or fewer rows than neighbors
                continue
        if fold_errors:
            errors[index] = select_best_errors(np.nanmean(fold_errors, axis=0), metric_names)
    return sizes, errors


def describe_case(case):
    sample = case.sample
    shares = np.bincount(sample.y_test) / len(sample.y_test) if sample.class_count else [np.nan]
    return {
        "source": case.source,
        "family": case.family,
        "is_held_out": case.family in HELD_OUT_FAMILIES,
        "table": case.table,
        "model": case.model,
        "row_count": sample.row_count,
        "feature_count": sample.X.shape[1],
        "class_count": sample.class_count,
        "minority_share": min(shares),
        "test_count": len(sample.y_test),
        "has_groups": sample.groups is not None,
        "is_time_ordered": sample.is_time_ordered,
    }


def measure_case(case):
    """Return an `Outcome` for each metric, or none if the library or the estimator refuses."""
    try:
        curves, estimator = measure_curves(case)
    except (bv.InputError, bv.FitError) as error:
        print(f"Skipped {case.model} on {case.table}: {error}", flush=True)
        return []
    if not curves:
        return []
    names, description = list(curves), describe_case(case)
    true_errors = measure_true_errors(case, estimator, names)
    baseline_curves = [None] * len(names)
    if description["is_held_out"]:
        sizes, errors = measure_baseline_curves(case, estimator, names)
        baseline_curves = [(sizes, values) for values in errors.T]
    return [
        Outcome(description | {"metric": name}, curves[name], true_errors[:, index], baseline)
        for index, (name, baseline) in enumerate(zip(names, baseline_curves, strict=True))
    ]


def get_cache_path(make_case, index):
    return CACHE_DIRECTORY / f"{make_case.__name__}-{index}.pickle"


def cache_case(make_case, index):
    start, path = time.perf_counter(), get_cache_path(make_case, index)
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        case = make_case(index)
        outcomes = measure_case(case)
    path.with_suffix(".partial").write_bytes(pickle.dumps([vars(item) for item in outcomes]))
    path.with_suffix(".partial").replace(path)
    print(path.stem, case.table, case.model, f"{time.perf_counter() - start:.1f} s", flush=True)


def list_case_keys(case_count):
    """Return the function that makes each case, and its argument."""
    counts = {
        make_standard_case: len(STANDARD_CASES),
        draw_case: case_count,
        draw_extreme_case: case_count // SUPPLEMENT_PERIOD,
        draw_clean_case: case_count // SUPPLEMENT_PERIOD,
        draw_power_law_case: case_count // SUPPLEMENT_PERIOD,
    }
    return [(make_case, index) for make_case, count in counts.items() for index in range(count)]


def load_outcomes(case_count=CASE_COUNT, n_jobs=-1):
    """Return the outcomes of the standard cases and `case_count` others, measuring any missing."""
    CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
    keys = list_case_keys(case_count)
    missing_keys = [key for key in keys if not get_cache_path(*key).exists()]
    Parallel(n_jobs, batch_size=1)(delayed(cache_case)(*key) for key in missing_keys)
    return [
        Outcome(**fields | {"description": fields["description"] | {"case": number}})
        for number, key in enumerate(keys)
        for fields in pickle.loads(get_cache_path(*key).read_bytes())
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", type=int, default=CASE_COUNT)
    print(f"{len(load_outcomes(parser.parse_args().cases))} curves are in {CACHE_DIRECTORY}.")
