"""Measure the coverage of the 95% intervals under other losses, and the variance's bias.

    ./run exec python -m benchmarks.calibration_losses

The true terms come from plain scikit-learn fits on fresh data, and from the textbook formula of
each loss. The exit status is 1 if a coverage lies outside 90% to 99%.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import digamma, logit, xlogy
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import GammaRegressor, LogisticRegression, PoissonRegressor
from sklearn.neighbors import KNeighborsRegressor

import biasvar as bv
from benchmarks.calibration import draw_balanced, report_coverage, run_parts
from benchmarks.support import print_header, print_row

TERMS = ["error", "variance", "bias2_plus_noise"]
ROW_COUNT, N_TRAIN, REPLICATE_COUNT = 500, 200, 50
GAMMA_SHAPE = 2
TRUTH_BATCH_COUNT, TRUTH_FIT_COUNT, TRUTH_POINT_COUNT = 12, 100, 2_000
NOISE_POINT_COUNT = 4_000_000


class Formulas(NamedTuple):
    """The loss of a prediction, and the centroid of predictions along their first axis."""

    loss: Callable
    centroid: Callable


FORMULAS = {
    # For two classes, the log loss is the logistic loss of the scores.
    "log": Formulas(
        lambda y, scores: np.logaddexp(0, scores) - y * scores,
        lambda scores: scores.mean(axis=0),
    ),
    "exponential": Formulas(
        lambda y, scores: y * np.exp(-scores) + (1 - y) * np.exp(scores),
        lambda scores: scores.mean(axis=0),
    ),
    "poisson": Formulas(
        lambda y, means: 2 * (xlogy(y, y / means) - y + means),
        lambda means: np.exp(np.log(means).mean(axis=0)),
    ),
    "gamma": Formulas(
        lambda y, means: 2 * (y / means - 1 - np.log(y / means)),
        lambda means: 1 / (1 / means).mean(axis=0),
    ),
    "squared-log": Formulas(
        lambda y, values: np.log((1 + values) / (1 + y)) ** 2,
        lambda values: np.expm1(np.log1p(values).mean(axis=0)),
    ),
}


# Each of these returns X, y and the sample weights.
def draw_unstratified(process, row_count, rng):
    return *process.sample(row_count, rng), None


def draw_stratified(process, row_count, rng):
    if process.classes:
        return *draw_balanced(process, row_count, rng), None
    return draw_unstratified(process, row_count, rng)


def draw_rates(process, row_count, rng):
    X, exposure = process.draw_features(rng, row_count), rng.uniform(0.05, 2, row_count)
    return X, rng.poisson(exposure * process.truth(X)) / exposure, exposure


@dataclass(frozen=True)
class Case:
    loss: str
    model_name: str
    estimator: BaseEstimator
    process: bv.Process
    draw: Callable = draw_stratified

    def decompose_table(self, seed):
        X, y, weights = self.draw(self.process, ROW_COUNT, np.random.default_rng(seed))
        options = {"loss": self.loss, "sample_weight": weights, "random_state": seed, "n_jobs": 1}
        return bv.decompose(self.estimator, X, y, replicates=REPLICATE_COUNT, **options)

    def simulate_process(self, seed):
        options = {"loss": self.loss, "n_train": N_TRAIN, "n_test": 300, "random_state": seed}
        return bv.simulate(
            self.estimator, self.process, replicates=2 * REPLICATE_COUNT, n_jobs=1, **options
        )

    def compute_true_terms(self, draw):
        rng, batch_terms = np.random.default_rng(0), []
        for _ in range(TRUTH_BATCH_COUNT):
            predictions, X, y, weights = self._predict_batch(rng, draw, N_TRAIN, TRUTH_POINT_COUNT)
            # Most of the error's sampling variance is the noise's, which needs no fits to measure.
            mean_loss = FORMULAS[self.loss].loss(y, predictions).mean(axis=0)
            excess = mean_loss - self._compute_noise(X, y)
            variance = self._compute_variance(predictions, y)
            batch_terms.append(np.average([excess, variance, excess - variance], 1, weights))
        if self.loss == "gamma":  # The noise is constant, so a process knows it exactly.
            noise = 2 * (np.log(GAMMA_SHAPE) - digamma(GAMMA_SHAPE))
        else:
            X, y, weights = draw(self.process, NOISE_POINT_COUNT, rng)
            noise = np.average(self._compute_noise(X, y), weights=weights)
        return np.mean(batch_terms, axis=0) + np.array([noise, 0, noise])

    def compute_pair_bias(self, n_train):
        """Return the relative bias of the variance from pairs of fits, against all the fits.

        It averages over every pair of the same fits, which leaves little sampling error.
        """
        rng = np.random.default_rng(0)
        predictions, _, y, _ = self._predict_batch(rng, self.draw, n_train, 500)
        pairs = predictions[np.array(np.triu_indices(TRUTH_FIT_COUNT, 1))]
        pair_variance = self._compute_variance(pairs, y).mean()
        return pair_variance / self._compute_variance(predictions, y).mean() - 1

    def _predict_batch(self, rng, draw, n_train, point_count):
        """Return the predictions of new fits on a new test set, and its X, y and weights."""
        X_test, y_test, test_weights = draw(self.process, point_count, rng)
        if self.loss != "squared-log":  # Differences of the other losses are linear in y.
            y_test = self.process.truth(X_test)
        predictions = []
        for _ in range(TRUTH_FIT_COUNT):
            X, y, weights = draw(self.process, n_train, rng)
            fit_kwargs = {} if weights is None else {"sample_weight": weights}
            fitted = clone(self.estimator).fit(X, y, **fit_kwargs)
            predict = fitted.decision_function if self.process.classes else fitted.predict
            predictions.append(predict(X_test))
        return np.array(predictions), X_test, y_test, test_weights

    def _compute_variance(self, predictions, y):
        """Return the variance at each point, over the fits along the first axis."""
        loss, centroid = FORMULAS[self.loss]
        fit_count = len(predictions)
        gap = loss(y, predictions).mean(axis=0) - loss(y, centroid(predictions))
        return gap * fit_count / (fit_count - 1)

    def _compute_noise(self, X, y):
        means = self.process.truth(X)
        return FORMULAS[self.loss].loss(y, logit(means) if self.process.classes else means)


POISSON = bv.generator("poisson_counts")
LOGISTIC = bv.generator("logistic_classes")
GAMMA = bv.generator("gamma_amounts", shape=GAMMA_SHAPE)
BOOSTING = {"max_iter": 20, "max_depth": 3, "learning_rate": 0.3}
CASES = [
    Case("log", "logistic regression", LogisticRegression(), LOGISTIC),
    Case("exponential", "logistic regression", LogisticRegression(alpha=50), LOGISTIC),
    Case("poisson", "Poisson regression", PoissonRegressor(alpha=0.01), POISSON),
    Case("poisson", "the same, with exposure", PoissonRegressor(alpha=0.01), POISSON, draw_rates),
    Case("poisson", "15-NN", KNeighborsRegressor(15), POISSON),
    Case("gamma", "gamma regression", GammaRegressor(alpha=0.01), GAMMA),
    Case("gamma", "7-NN", KNeighborsRegressor(7), GAMMA),
    Case("squared-log", "7-NN", KNeighborsRegressor(7), GAMMA),
]
HIGH_VARIANCE_CASES = [
    Case("log", "boosting", HistGradientBoostingClassifier(**BOOSTING), LOGISTIC),
    Case("poisson", "boosting", HistGradientBoostingRegressor(loss="poisson", **BOOSTING), POISSON),
    Case("gamma", "1-NN", KNeighborsRegressor(1), GAMMA),
]


def report_coverages(seeds):
    print_header("loss", "model", "scheme", *TERMS)
    coverages = []
    for case in CASES:
        table_terms = case.compute_true_terms(case.draw)
        schemes = {"table": (case.decompose_table, table_terms)}
        # A process has no exposure, and its training sets are not stratified.
        if case.process.classes:
            schemes["process"] = case.simulate_process, case.compute_true_terms(draw_unstratified)
        elif case.draw is not draw_rates:
            schemes["process"] = case.simulate_process, table_terms
        for scheme_name, (estimate, true_terms) in schemes.items():
            rows = [estimate(seed).table.iloc[0] for seed in seeds]
            labels = [case.loss, case.model_name, scheme_name]
            coverages += report_coverage(labels, rows, TERMS, true_terms)
    return coverages


def report_pair_bias(seeds):
    print_header("loss", "model", "40 rows", f"{N_TRAIN} rows")
    for case in CASES + HIGH_VARIANCE_CASES:
        cells = [f"{case.compute_pair_bias(n_train):+.1%}" for n_train in (40, N_TRAIN)]
        print_row(case.loss, case.model_name, *cells)


PARTS = {"coverage": report_coverages, "two-fits": report_pair_bias}

if __name__ == "__main__":
    sys.exit(run_parts(PARTS, ["coverage"], __doc__.splitlines()[0], default_seed_count=200))
