"""How often `compare` claims a signal in pure noise, and how often it finds a real one.

    ./run exec python -m benchmarks.false_signal

Each table is generated, and studied with the default models and the challenger. The exit status is
1 if the rate of false claims, in all or at some size, is significantly above 5%.
"""

import argparse
import sys
from itertools import product

import numpy as np
import pandas as pd
from scipy.stats import binom
from sklearn.svm import SVC

import biasvar as bv
from benchmarks.support import print_header, print_row
from biasvar.datasets.rng import make_rng

MAX_FALSE_RATE = 0.05
ROW_COUNTS = (20, 36, 100, 500)
SIGNALS = ("none", "weak", "clear")
# A weak signal has a variance of this many times the noise's, over the row count.
WEAK_NONCENTRALITY = 25
CLEAR_SIGNAL_TO_NOISE = 9  # an R² of 0.9
GROUP_SIZE = 4
KINDS = (
    *("regression", "one feature", "50 features", "heavy tails", "counts", "weights"),
    *("two classes", "rare class", "five classes", "no probabilities"),
    *("groups", "classes in groups", "time order"),
)


def make_arguments(kind, row_count, signal_to_noise, rng):
    """Return the arguments of `compare`. The target depends on the first feature alone."""
    feature_count = {"one feature": 1, "50 features": 50}.get(kind, 5)
    values = rng.normal(size=(row_count, feature_count + 1))
    options = {"groups": None, "time": None, "task": "regression"}
    if "groups" in kind:
        groups = options["groups"] = np.arange(row_count) // GROUP_SIZE
        values = 0.6 * values + 0.8 * rng.normal(size=values.shape)[groups]
    X, noise = values[:, 1:], values[:, 0]
    signal = np.sqrt(signal_to_noise) * X[:, 0]
    y = signal + noise
    ranks = y.argsort().argsort()
    match kind:
        case "heavy tails":
            y = signal + rng.standard_t(2, row_count)
        case "counts":
            y, options["loss"] = rng.poisson(4 * np.exp(np.tanh(signal / 2))), "poisson"
        case "weights":
            options["sample_weight"] = rng.lognormal(size=row_count)
        case "time order":
            options["time"] = np.arange(row_count)
        case "two classes" | "classes in groups" | "no probabilities":
            y, options["task"] = 2 * ranks // row_count, "classification"
        case "rare class":
            y, options["task"] = 1 * (ranks < max(3, row_count // 20)), "classification"
        case "five classes":
            y, options["task"] = 5 * ranks // row_count, "classification"
    if kind == "no probabilities":
        options["models"] = {
            name: (SVC(kernel=name), {"C": [0.1, 1, 10]}) for name in ("linear", "rbf")
        }
        del options["task"]
    return {"X": X, "y": y, **options}


def run_case(kind, row_count, signal, seed):
    """Return whether the answer claims a signal, or None if the study fails."""
    ratios = {"none": 0, "weak": WEAK_NONCENTRALITY / row_count, "clear": CLEAR_SIGNAL_TO_NOISE}
    rng = make_rng(seed, f"{kind}, {signal}", row_count)
    arguments = make_arguments(kind, row_count, ratios[signal], rng)
    try:
        study = bv.compare(**arguments, replicates=2, random_state=seed, n_jobs=1, progress=False)
    except bv.InputError, bv.FitError:  # a few groups can leave a training set with one class
        return None
    return bool(study.answer.beats_constant)


def measure_cases(seeds, signals=SIGNALS, row_counts=ROW_COUNTS, kinds=KINDS):
    """Return a row for each table: `kind`, `rows`, `signal`, `seed` and `claims_signal`."""
    cases = pd.DataFrame(
        [(*case, run_case(*case)) for case in product(kinds, row_counts, signals, seeds)],
        columns=["kind", "rows", "signal", "seed", "claims_signal"],
    )
    return cases.dropna().astype({"claims_signal": bool})


def format_rate(claims):
    return f"{claims.mean():.1%} ({claims.sum()} of {len(claims)})" if len(claims) else ""


def print_rates(cases, column):
    print_header(column, "pure noise", "weak signal", "clear signal")
    for label, group in [*cases.groupby(column, sort=False), ("all", cases)]:
        claims = [group["claims_signal"][group["signal"] == signal] for signal in SIGNALS]
        print_row(str(label), *map(format_rate, claims))


def is_rate_too_high(claims):
    """Test one-sidedly, at the 5% level, whether the rate is above `MAX_FALSE_RATE`."""
    return binom.sf(claims.sum() - 1, len(claims), MAX_FALSE_RATE) < 0.05


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--repeats", type=int, default=5, help="noise tables of each kind and size")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.repeats)
    noise = measure_cases(seeds, SIGNALS[:1])
    cases = pd.concat([noise, measure_cases(seeds[:1], SIGNALS[1:])])
    print_rates(cases, "rows")
    print_rates(cases, "kind")
    claims = noise["claims_signal"]
    sys.exit(
        int(is_rate_too_high(claims) or claims.groupby(noise["rows"]).agg(is_rate_too_high).any())
    )


if __name__ == "__main__":
    main()
