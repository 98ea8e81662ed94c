"""Running a case's study, and the refits that its answer is checked against."""

from dataclasses import replace
from unittest.mock import patch

import pandas as pd
from sklearn.base import clone
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import biasvar as bv
from benchmarks.answer.competitors import predict_with_peers, run_study
from benchmarks.answer.samples import predict_test_rows
from biasvar.api import comparison
from biasvar.decomposition.candidates import select_candidate
from biasvar.study.best_estimator import build_challenger_estimator, build_model_estimator


def fit_case(case, cache):
    """Fill every entry of `cache` that is missing, except "reference"."""
    cache.fill_entry("sample", case.draw_sample)
    sample = cache.read_entry("sample")
    cache.fill_entry("estimators", save_study, sample, cache.study_directory)
    study, estimators = bv.load(cache.study_directory), cache.read_entry("estimators")
    answer = study.answer
    model = estimators[answer.model]

    cache.fill_entry("best-1", refit_estimator, study.best, sample)
    for name, estimator in estimators.items():
        if name == answer.best.name == "challenger":
            cache.fill_entry("model-challenger", cache.read_entry, "best-1")
        else:
            cache.fill_entry(f"model-{name}", refit_estimator, estimator, sample)
    if answer.best.less_data:
        cache.fill_entry("best-0.1", refit_estimator, study.best, sample, 0.1)
    if answer.split == "time":
        cache.fill_entry("newer-half", refit_estimator, model, sample, 0.5)
    if answer.segments:
        multiple = select_candidate(study.models[answer.model]).n_train / sample.row_count
        cache.fill_entry("replicate", refit_estimator, model, sample, multiple)
    if answer.leaks:
        cache.fill_entry("leaks-alone", predict_from_each_column, sample, answer.leaks)
        cache.fill_entry(
            "without-leaks", refit_estimator, model, mask_columns(sample, answer.leaks)
        )
    if sample.in_distribution:
        X_test, y_test = sample.in_distribution
        fresh = replace(sample, X_test=X_test, y_test=y_test)
        cache.fill_entry("in-distribution", refit_estimator, model, fresh)
    for multiple in (2, 8):
        if sample.has_rows(multiple):
            cache.fill_entry(f"best-{multiple}", refit_estimator, study.best, sample, multiple)
    if sample.has_rows(8) and case.has_competitors:
        cache.fill_entry("peers", predict_with_peers, sample)


def save_study(sample, directory):
    """Save the study of `sample`. Return each model's estimator, which its archive lacks."""
    with patch.object(comparison, "run_study", wraps=comparison.run_study) as recorder:
        study = run_study(sample)
    study.save(directory)
    spec, loss = recorder.call_args.args[0], study.models[study.answer.model].loss
    estimators = {
        name: build_model_estimator(spec, name, select_candidate(model).param_index, False)
        for name, model in study.models.items()
    }
    if study.challenge:
        estimators["challenger"] = build_challenger_estimator(spec, loss, study.challenge.blend)
    return estimators


def refit_estimator(estimator, sample, multiple=1):
    """Return the test predictions after training on `multiple` times the study's rows."""
    return predict_test_rows(clone(estimator).fit(*sample.get_rows(multiple)), sample)


def mask_columns(sample, columns):
    """Return `sample` with one constant value in each of `columns`."""
    constants = {column: sample.X[column].dropna().iloc[0] for column in columns}
    return replace(sample, X=sample.X.assign(**constants), X_test=sample.X_test.assign(**constants))


def predict_from_each_column(sample, columns):
    """Return the test predictions of a tree on each of `columns` alone."""
    tree = DecisionTreeClassifier() if sample.class_count else DecisionTreeRegressor()
    return [
        refit_estimator(
            tree,
            replace(
                sample,
                X=pd.get_dummies(sample.X[[column]]),
                X_test=pd.get_dummies(sample.X_test[[column]]),
            ),
        )
        for column in columns
    ]
