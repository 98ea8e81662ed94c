"""Measure how often the 95% intervals of scores, segments and diversity cover the true values.

    ./run exec python -m benchmarks.calibration_details

The true values come from plain scikit-learn fits on fresh data. The exit status is 1 if a coverage
is below 90%. There is no upper limit: the intervals of segments and diversity are conservative.
"""

import argparse
import sys

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_limits

import biasvar as bv
from benchmarks.calibration import report_coverage
from benchmarks.support import print_header

ROW_COUNT, N_TRAIN, REPLICATE_COUNT = 600, 240, 15
TRUTH_FIT_COUNT, TRUTH_POINT_COUNT = 150, 5_000
FRIEDMAN = bv.generator("friedman1")
IMBALANCED = bv.generator("logistic_classes", odds=0.08)
TREE = DecisionTreeRegressor(max_depth=5, random_state=0)


def decompose_table(estimator, X, y, seed, **options):
    return bv.decompose(
        estimator, X, y, replicates=REPLICATE_COUNT, random_state=seed, n_jobs=1, **options
    )


def estimate_terms(estimator, process, seed, **options):
    X, y = process.sample(ROW_COUNT, seed)
    return decompose_table(estimator, X, y, seed, **options).table.iloc[0]


def fit_on_fresh_samples(estimator, process):
    rng = np.random.default_rng(0)
    np.random.seed(0)  # for the estimators' own randomness
    return [clone(estimator).fit(*process.sample(N_TRAIN, rng)) for _ in range(TRUTH_FIT_COUNT)]


def is_in_segment(X):
    return X[:, 0] < 0.15


def report_scores(seeds):
    coverages = []
    for scoring, model_name, estimator, process in [
        ("roc_auc", "logistic regression, a class of 10%", LogisticRegression(), IMBALANCED),
        ("neg_mean_absolute_error", "tree", TREE, FRIEDMAN),
    ]:
        true_scores = [
            get_scorer(scoring)(fitted, *process.sample(TRUTH_POINT_COUNT, index))
            for index, fitted in enumerate(fit_on_fresh_samples(estimator, process))
        ]
        rows = [estimate_terms(estimator, process, seed, scoring=scoring) for seed in seeds]
        coverages += report_coverage([scoring, model_name], rows, [scoring], np.mean(true_scores))
    return coverages


def report_segments(seeds):
    X_test, y_test = FRIEDMAN.sample(10 * TRUTH_POINT_COUNT, 1)
    segment_mask = is_in_segment(X_test)
    X_test, y_test = X_test[segment_mask], y_test[segment_mask]
    coverages = []
    for model_name, estimator in {"least squares": LinearRegression(), "tree": TREE}.items():
        estimators = fit_on_fresh_samples(estimator, FRIEDMAN)
        predictions = np.array([fitted.predict(X_test) for fitted in estimators])
        true_values = {
            "error": np.mean((predictions - y_test) ** 2),
            "variance": predictions.var(axis=0, ddof=1).mean(),
        }
        rows = []
        for seed in seeds:
            X, y = FRIEDMAN.sample(ROW_COUNT, seed)
            rows.append(decompose_table(estimator, X, y, seed).by(is_in_segment(X)).iloc[1])
        for term, value in true_values.items():
            labels = [f"{term} in 15% of the rows", model_name]
            coverages += report_coverage(labels, rows, [term], value)
    return coverages


def report_diversity(seeds):
    estimator = ExtraTreesRegressor(3, max_depth=5)
    X_test, _ = FRIEDMAN.sample(TRUTH_POINT_COUNT, 1)
    forests = fit_on_fresh_samples(estimator, FRIEDMAN)
    predictions = np.array([[tree.predict(X_test) for tree in forest] for forest in forests])
    true_values = {
        "member_variance": predictions.var(axis=0, ddof=1).mean(),
        "diversity": predictions.var(axis=1).mean(),
    }
    rows = [estimate_terms(estimator, FRIEDMAN, seed, diversity=True) for seed in seeds]
    coverages = []
    for term, value in true_values.items():
        coverages += report_coverage([term, "three extra trees"], rows, [term], value)
    return coverages


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=100, help="the number of seeds for each row")
    seeds = range(10_000, 10_000 + parser.parse_args().seeds)
    print_header("quantity", "model", "coverage")
    with threadpool_limits(1), config_context(assume_finite=True):
        coverages = report_scores(seeds) + report_segments(seeds) + report_diversity(seeds)
    return 1 if min(coverages) < 0.9 else 0


if __name__ == "__main__":
    sys.exit(main())
