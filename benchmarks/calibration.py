"""Measure how often the 95% intervals cover the true terms.

    ./run exec python -m benchmarks.calibration

The true terms come from plain scikit-learn fits on fresh data, with none of biasvar's estimators.
The exit status is 1 if a coverage lies outside 90% to 99% with the default options, in time order
or with few groups.
"""

import argparse
import sys
from functools import cache, partial

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from threadpoolctl import threadpool_limits

import biasvar as bv
from benchmarks.calibration_dependent import GROUPS, SERIES
from benchmarks.support import print_header, print_row
from biasvar.decomposition.terms import Z_95

TERMS = ["error", "variance", "bias2_plus_noise", "train_error"]
ROW_COUNT, N_TRAIN, GROUP_SIZE = 250, 100, 5
TRUTH_BATCH_COUNT, TRUTH_FIT_COUNT, TRUTH_POINT_COUNT = 40, 200, 1000
FRIEDMAN = {"Friedman #1": bv.generator("friedman1")}
BUMPS = {"two bumps": bv.generator("two_bumps", noise=0.3)}
MIXTURE = {"mixture": bv.generator("mixture", centres_seed=7)}
REGRESSORS = {
    "least squares": LinearRegression(),
    "7-NN": KNeighborsRegressor(7),
    "tree, depth 5": DecisionTreeRegressor(max_depth=5),
}
CLASSIFIERS = {
    "least squares": RidgeClassifier(alpha=1e-8),
    "7-NN": KNeighborsClassifier(7),
    "21-NN": KNeighborsClassifier(21),
    "tree, depth 5": DecisionTreeClassifier(max_depth=5),
}


def draw_balanced(process, row_count, rng):
    """Draw two classes in equal numbers, since a table's training sets are stratified."""
    X, y = process.sample(4 * row_count, rng)
    rows = np.concatenate(
        [np.flatnonzero(y == label)[: row_count // 2] for label in process.classes]
    )
    return X[rows], y[rows]


def draw_grouped(process, row_count, rng):
    """Draw groups whose rows share their features and half of their noise variance."""
    group_count = row_count // GROUP_SIZE
    X = process.draw_features(rng, group_count).repeat(GROUP_SIZE, axis=0)
    noise = rng.standard_normal(group_count).repeat(GROUP_SIZE) + rng.standard_normal(row_count)
    return X, process.truth(X) + process.noise * noise / np.sqrt(2)


@cache
def compute_true_terms(estimator, process, n_train=N_TRAIN, draw=bv.Process.sample):
    rng, batch_terms = np.random.default_rng(0), []
    np.random.seed(0)  # The trees break ties with the global generator.
    for _ in range(TRUTH_BATCH_COUNT):
        X_test = process.draw_features(rng, TRUTH_POINT_COUNT)
        test_predictions, train_errors = [], []
        for _ in range(TRUTH_FIT_COUNT):
            X, y = draw(process, n_train, rng)
            predictions = clone(estimator).fit(X, y).predict(np.vstack([X_test, X]))
            test_predictions.append(predictions[:TRUTH_POINT_COUNT])
            train_errors.append(np.mean((predictions[TRUTH_POINT_COUNT:] - y) ** 2))
        # With labels 0 and 1, the terms of the 0-1 loss equal those of the squared loss.
        mean = process.expected(X_test)[:, -1]
        noise = process.noise**2 if process.classes is None else np.mean(mean * (1 - mean))
        error = np.mean((test_predictions - mean) ** 2) + noise
        variance = np.var(test_predictions, axis=0, ddof=1).mean()
        batch_terms.append([error, variance, error - variance, np.mean(train_errors)])
    return np.mean(batch_terms, axis=0)


def simulate_process(estimator, process, seed):
    return bv.simulate(estimator, process, n_train=N_TRAIN, random_state=seed, n_jobs=1)


def decompose_table(
    estimator, process, seed, row_count=ROW_COUNT, draw=bv.Process.sample, test_size=0, **options
):
    rng = np.random.default_rng(seed)
    X, y = draw(process, row_count, rng)
    test = process.sample(test_size, rng) if test_size else None
    return bv.decompose(estimator, X, y, test=test, random_state=seed, n_jobs=1, **options)


# Each scheme has a function that estimates the terms, and one that computes their true values.
DEFAULT_SCHEMES = {
    "process": (simulate_process, compute_true_terms),
    "table": (decompose_table, compute_true_terms),
}
CLASSIFICATION_SCHEMES = {
    "process": (simulate_process, compute_true_terms),
    "table": (decompose_table, partial(compute_true_terms, draw=draw_balanced)),
}
decompose_variant = partial(decompose_table, replicates=50)
VARIANT_SCHEMES = {
    "20 replicates": (partial(decompose_table, replicates=20), compute_true_terms),
    "n_train 30": (partial(decompose_variant, n_train=30), partial(compute_true_terms, n_train=30)),
    "groups of 5": (
        partial(decompose_variant, draw=draw_grouped, groups=np.arange(ROW_COUNT) // GROUP_SIZE),
        partial(compute_true_terms, draw=draw_grouped),
    ),
    "external test set": (
        partial(decompose_variant, row_count=2 * N_TRAIN, test_size=200),
        compute_true_terms,
    ),
    # The bootstrap has another estimand, so it is compared with its own mean over the tables.
    "bootstrap": (partial(decompose_variant, resampling="bootstrap"), None),
}


def report_coverage(labels, rows, terms, true_values=None):
    """Print each term's coverage and SE ratio, and return the coverages except `train_error`'s.

    `rows` hold one estimate each. By default the true values are the means of the estimates.
    """
    estimates = np.array([[row[term] for term in terms] for row in rows])
    standard_errors = np.array([[row[f"{term}_se"] for term in terms] for row in rows])
    if true_values is None:
        true_values = estimates.mean(axis=0)
    coverages = (np.abs(estimates - true_values) <= Z_95 * standard_errors).mean(axis=0)
    se_ratios = np.sqrt((standard_errors**2).mean(axis=0)) / estimates.std(axis=0, ddof=1)
    cells = [
        f"{coverage:.1%} ({ratio:.2f})"
        for coverage, ratio in zip(coverages, se_ratios, strict=True)
    ]
    print_row(*labels, *cells)
    return [
        coverage for coverage, term in zip(coverages, terms, strict=True) if term != "train_error"
    ]


def report_independent(schemes, processes, seeds):
    print_header("data", "scheme", "model", *TERMS)
    coverages = []
    for process_name, process in processes.items():
        estimators = CLASSIFIERS if process.classes else REGRESSORS
        for scheme_name, (estimate, compute_truth) in schemes.items():
            for model_name, estimator in estimators.items():
                rows = [estimate(estimator, process, seed).table.iloc[0] for seed in seeds]
                true_values = compute_truth(estimator, process) if compute_truth else None
                labels = [process_name, scheme_name, model_name]
                coverages += report_coverage(labels, rows, TERMS, true_values)
    return coverages


def report_dependent(cases, seeds):
    print_header("data", "model", *next(iter(cases.values())).terms)
    coverages = []
    for case_name, case in cases.items():
        for model_name, estimator in REGRESSORS.items():
            np.random.seed(0)  # The trees break ties with the global generator.
            rows = [case.estimate(estimator, seed) for seed in seeds]
            true_values = case.compute_true_terms(estimator, batch_count=240)
            coverages += report_coverage([case_name, model_name], rows, case.terms, true_values)
    return coverages


# Each part prints one table.
PARTS = {
    "default": partial(report_independent, DEFAULT_SCHEMES, FRIEDMAN | BUMPS),
    "variants": partial(report_independent, VARIANT_SCHEMES, FRIEDMAN),
    "labels": partial(report_independent, CLASSIFICATION_SCHEMES, MIXTURE),
    "time": partial(report_dependent, SERIES),
    "groups": partial(report_dependent, GROUPS),
}
ENFORCED_PARTS = ("default", "time", "groups")  # Their coverages decide the exit status.


def run_parts(parts, enforced_parts, description, default_seed_count):
    """Run the `parts` that the command line selects, and return the exit status."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--seeds", type=int, default=default_seed_count, help="the number of seeds for each row"
    )
    parser.add_argument("--first-seed", type=int, default=10_000)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="tables to print")
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    with threadpool_limits(1), config_context(assume_finite=True):
        coverages_by_part = {part: parts[part](seeds) for part in arguments.only}
    coverages = [value for part in enforced_parts for value in coverages_by_part.get(part, [])]
    failure_count = sum(not 0.90 <= coverage <= 0.99 for coverage in coverages)
    print(f"\n{failure_count} of the {len(coverages)} enforced coverages lie outside 90% to 99%.")
    return 1 if failure_count else 0


if __name__ == "__main__":
    sys.exit(run_parts(PARTS, ENFORCED_PARTS, __doc__.splitlines()[0], default_seed_count=300))
