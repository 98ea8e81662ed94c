"""Fit the forecast's weights to the tuning families of the corpus, and write them to the library.

    BIASVAR_BACKTEST_CACHE=DIRECTORY ./run exec python -m benchmarks.forecast.fit

The intervals are fitted to the errors that the central forecast makes on families that it was
not fitted to. The held-out families play no part here.
"""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.forecast.corpus import CASE_COUNT, MULTIPLES, load_outcomes
from benchmarks.forecast.network import Network, average_networks, fit_network
from benchmarks.forecast.scoring import EIGHTFOLD, MIN_GAIN, select_measurable_outcomes
from biasvar.evaluation import extrapolation_weights
from biasvar.evaluation.curve_features import extract_curve_features, extract_drop_terms
from biasvar.evaluation.extrapolation_model import (
    Constraints,
    add_intervals,
    build_extrapolation,
    compute_constraints,
)

FOLD_COUNT = 6
DOUBLINGS = np.log2(MULTIPLES)[:, None]
SIZE_WEIGHTS = np.array([0.5, 0.4, 0.5, 1, 0.2, 0.1, 0.1])[:, None]  # for each of `MULTIPLES`
# The standard cases and most of KEEL's have their tables' real targets.
SOURCE_WEIGHTS = {"standard": 2, "KEEL": 2, "Rdatasets": 1, "generated": 0.8}
NETWORK_COUNT, UNITS_PER_NETWORK = 3, 4
DROP_PENALTY, SHAPE_PENALTY, HIDDEN_PENALTY = 10, 5, 1
INTERVAL_PENALTY, STANDARD_ERROR_PENALTY = 700, 30
MIN_FEATURE_SCALE = 1e-9
SMOOTHING = 0.025  # of the absolute error of a gain
SCORE_SCALE, MIN_WIDTH = 0.04, 0.03  # they bring a typical interval score to about 1
INITIAL_INTERVAL_PARAMETERS = [0.05, 0.01, 0.3, 0.05, 0.02, 0.3, 1.3, 1.3, 0.9]
# Chosen so that about 90% of each source is covered under cross-validation. The standard cases
# are more regular than their features show, and KEEL's families differ most from each other.
TAIL_PROBABILITIES = {"standard": 0.08, "KEEL": 0.02, "Rdatasets": 0.035, "generated": 0.035}


@dataclass(frozen=True)
class TrainingSet:
    """The last axis of each array, and the index of `features` and `terms`, is the curve.

    `offsets` are the doublings from the largest measured size to the table's size.
    `log_errors` follow `MULTIPLES`, and are relative to the error measured at that size.
    """

    features: pd.DataFrame
    terms: pd.DataFrame
    sources: np.ndarray
    families: np.ndarray
    weights: np.ndarray
    offsets: np.ndarray
    constraints: np.ndarray
    nominal_widths: np.ndarray
    log_errors: np.ndarray

    @classmethod
    def from_outcomes(cls, outcomes):
        curves = [outcome.curve for outcome in outcomes]
        descriptions = pd.DataFrame([outcome.description for outcome in outcomes])
        errors = np.array([curve.error[-1] for curve in curves])
        relative_se = np.minimum([curve.error_se[-1] for curve in curves] / errors, 1)
        true_errors = np.array([outcome.true_errors for outcome in outcomes]).T
        # The curves of one case share its rows, and so part of their errors.
        weights = descriptions.groupby("case")["case"].transform("size").to_numpy() ** -0.5
        weights *= descriptions["source"].map(SOURCE_WEIGHTS).to_numpy()
        return cls(
            pd.DataFrame(map(extract_curve_features, curves)).astype(float),
            pd.DataFrame(map(extract_drop_terms, curves)),
            descriptions["source"].to_numpy(),
            descriptions["family"].to_numpy(),
            weights,
            np.log2([curve.table_row_count / curve.training_sizes[-1] for curve in curves]),
            np.array([compute_constraints(curve) for curve in curves]).T,
            np.array([curve.critical_value for curve in curves]) * relative_se,
            np.log(np.maximum(true_errors, 1e-3 * true_errors[0]) / errors),
        )

    def select_curves(self, mask):
        arrays = {name: values for name, values in vars(self).items() if np.ndim(values) == 1}
        return replace(
            self,
            features=self.features[mask],
            terms=self.terms[mask],
            constraints=self.constraints[:, mask],
            log_errors=self.log_errors[:, mask],
            **{name: values[mask] for name, values in arrays.items()},
        )

    @property
    def true_gains(self):
        return (-np.expm1(self.log_errors - self.log_errors[0])).clip(MIN_GAIN)

    @property
    def loss_weights(self):
        return np.isfinite(self.log_errors) * SIZE_WEIGHTS * self.weights

    def predict_log_drops(self, sums):
        """Return the extrapolation, and its drops from the largest measured size."""
        extrapolation = build_extrapolation(sums.T, Constraints(*self.constraints))
        return extrapolation, extrapolation.predict_log_drop(self.offsets + DOUBLINGS)


def standardize_features(data):
    """Return `data` with standardized features and an intercept, and the matrix that does so."""
    features = data.features.assign(intercept=1.0)
    means, scales = data.features.mean().to_numpy(), data.features.std().to_numpy()
    scales = np.where(scales > MIN_FEATURE_SCALE, scales, 1)
    transform = np.diag([*(1 / scales), 1])
    transform[-1, :-1] = -means / scales
    standardized = pd.DataFrame(features.to_numpy() @ transform, columns=features.columns)
    return replace(data, features=standardized), transform


def stack_inputs(data):
    return np.hstack([data.terms, data.features])


def fit_center(data):
    """Return the network from `stack_inputs` to the sums of `build_extrapolation`."""
    true_gains, weights = np.nan_to_num(data.true_gains), data.loss_weights

    def compute_losses(sums):
        _, log_drops = data.predict_log_drops(sums)
        errors = -np.expm1(log_drops[0] - log_drops) - true_gains
        return (weights * np.hypot(errors, SMOOTHING)).sum(axis=0)

    # The terms feed only the first sum, and the features only the others.
    X, term_count = stack_inputs(data), data.terms.shape[1]
    shapes = (X.shape[1], 4), (X.shape[1], UNITS_PER_NETWORK), (UNITS_PER_NETWORK, 4)
    penalties = Network(*(np.full(shape, np.inf) for shape in shapes))
    penalties.linear[:term_count, 0] = DROP_PENALTY
    penalties.linear[term_count:, 1:] = SHAPE_PENALTY
    penalties.linear[-1, 2:] = 0
    penalties.hidden[term_count:] = penalties.output[:, 1:] = HIDDEN_PENALTY
    networks = []
    for seed in range(NETWORK_COUNT):
        values = np.random.default_rng(seed).normal(0, 0.15, len(penalties.flatten()))
        initial = penalties.unflatten(values * np.isfinite(penalties.flatten()))
        initial.linear[:] = 0
        initial.linear[:term_count, 0] = 0.03
        networks.append(fit_network(X, compute_losses, initial, penalties, iteration_count=100))
    return average_networks(networks)


def cross_validate(data, fit_and_predict):
    """Return each curve's outputs from `fit_and_predict(is_train)`, without its own family."""
    folds, outputs = np.unique(data.families, return_inverse=True)[1] % FOLD_COUNT, None
    for fold in range(FOLD_COUNT):
        predictions = fit_and_predict(folds != fold)
        outputs = predictions if outputs is None else outputs
        outputs[folds == fold] = predictions[folds == fold]
    return outputs


def compute_bounds(data, center_sums, interval_sums):
    """Return the lower and upper bounds of the gains, and those of `data.log_errors`."""
    extrapolation, log_drops = data.predict_log_drops(center_sums)
    extrapolation = add_intervals(extrapolation, interval_sums.T)
    drops_from_table = log_drops - log_drops[0]
    lower, upper = extrapolation.compute_drop_widths(DOUBLINGS, drops_from_table)
    below, above = extrapolation.compute_error_widths(
        data.nominal_widths, data.offsets + DOUBLINGS, log_drops
    )
    gain_bounds = (
        -np.expm1((lower - drops_from_table).clip(max=1)),
        -np.expm1(-drops_from_table - upper),
    )
    return gain_bounds, (-log_drops - below, -log_drops + above)


def compute_interval_score(values, low, high, tail_probabilities):
    """Return the pinball losses of both bounds, smoothed in proportion to the interval's width."""
    smoothing, score = 0.02 * (high - low) + 1e-4, tail_probabilities * (high - low)
    for excess in (low - values, values - high):
        score += (excess + np.hypot(excess, smoothing)) / 2
    return score


def fit_intervals(data, center_sums):
    """Return the linear network from the features to the sums of `add_intervals`.

    Each score is divided by the width from the previous pass, so that narrow intervals count too.
    """
    X, truths = data.features.to_numpy(), np.nan_to_num([data.true_gains, data.log_errors])
    tail_probabilities = pd.Series(data.sources).map(TAIL_PROBABILITIES).to_numpy()
    output_count = len(INITIAL_INTERVAL_PARAMETERS)
    shapes = (X.shape[1], output_count), (X.shape[1], 0), (0, output_count)
    network = Network(*map(np.zeros, shapes))
    network.linear[-1] = np.log(INITIAL_INTERVAL_PARAMETERS)
    penalties = Network(*(np.full(shape, float(INTERVAL_PENALTY)) for shape in shapes))
    penalties.linear[data.features.columns.str.endswith("_se")] = STANDARD_ERROR_PENALTY
    penalties.linear[-1] = 0
    for _ in range(2):
        bounds = compute_bounds(data, center_sums, network.predict(X))
        scales = [SCORE_SCALE * (high - low + MIN_WIDTH) for low, high in bounds]

        def compute_losses(interval_sums, scales=scales):
            bounds = compute_bounds(data, center_sums, interval_sums)
            scores = sum(
                compute_interval_score(truth, *pair, tail_probabilities) / scale
                for truth, pair, scale in zip(truths, bounds, scales, strict=True)
            )
            return (data.loss_weights * scores).sum(axis=0)

        network = fit_network(X, compute_losses, network, penalties, iteration_count=40)
    return network


def format_weights(data, transform, center, intervals):
    """Return the module's source. Its weights apply to the features before standardization."""

    def name_rows(matrix):
        return dict(zip(data.features, (transform @ matrix).round(3).tolist(), strict=True))

    term_count = data.terms.shape[1]
    drop_weights = center.linear[:term_count, 0].round(3).tolist()
    constants = [
        ("The weight of each drop term.", "DROP", dict(zip(data.terms, drop_weights, strict=True))),
        (
            "From each feature to the drop's log scale, its persistence and its far persistence.",
            "SHAPE",
            name_rows(center.linear[term_count:, 1:]),
        ),
        ("From each feature to the hidden units.", "HIDDEN", name_rows(center.hidden[term_count:])),
        (
            "From each hidden unit to the three outputs of `SHAPE`.",
            "OUTPUT",
            center.output[:, 1:].round(3).tolist(),
        ),
        (
            "From each feature to the logs of the parameters that `add_intervals` sets.",
            "INTERVALS",
            name_rows(intervals.linear),
        ),
    ]
    source = f'"""Fitted by benchmarks/forecast/fit.py to {len(data.families):,} curves."""\n'
    source += "\n# ruff: noqa: E501\n# fmt: off\n"
    for comment, name, rows in constants:
        if isinstance(rows, dict):
            lines = "".join(f'    "{key}": {row},\n' for key, row in rows.items())
            source += f"\n# {comment}\n{name} = {{\n{lines}}}\n"
        else:
            lines = "".join(f"    {row},\n" for row in rows)
            source += f"\n# {comment}\n{name} = [\n{lines}]\n"
    return source


def fit_weights(outcomes):
    """Return the source of the weights' module, fitted to the tuning families of `outcomes`."""
    outcomes = select_measurable_outcomes(outcomes)
    outcomes = [outcome for outcome in outcomes if not outcome.description["is_held_out"]]
    data, transform = standardize_features(TrainingSet.from_outcomes(outcomes))
    center_sums = cross_validate(
        data, lambda is_train: fit_center(data.select_curves(is_train)).predict(stack_inputs(data))
    )
    _, log_drops = data.predict_log_drops(center_sums)
    misses = np.abs(-np.expm1(log_drops[0] - log_drops) - data.true_gains)[EIGHTFOLD]
    print(f"Cross-validated miss at 8 times the rows: {100 * misses.mean():.1f} points")
    return format_weights(data, transform, fit_center(data), fit_intervals(data, center_sums))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", type=int, default=CASE_COUNT)
    source = fit_weights(load_outcomes(parser.parse_args().cases))
    Path(extrapolation_weights.__file__).write_text(source, "utf-8")
