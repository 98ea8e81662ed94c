"""Measure how often the advice in a diagnosis comes true.

    ./run exec python -m benchmarks.advice

Each case draws a generator, a model and a size, and diagnoses the model on the process and on one
table from it. The advice is then followed, and judged by refits on fresh training sets.
"""

import argparse
import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.ensemble import BaggingRegressor, RandomForestRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import biasvar as bv
from benchmarks.support import print_table
from biasvar.decomposition.candidates import Candidate, attribute_error, select_candidate
from biasvar.summary.advice import AdviceKind, bound_bias, bound_member_gain, list_advice
from biasvar.summary.limits import identify_limit
from biasvar.summary.shares import compute_candidate_share

CASE_COUNT = 500
ENSEMBLE_CASE_PERIOD = 10  # one case in this many also has an ensemble, which is slow
LINEAR_GENERATORS = ("linear_gaussian", "fading_linear", "logistic_classes")
SHARE_INTERVAL = "share_interval"
TRUTH_OPTIONS = {"replicates": 40, "n_test": 1500, "n_jobs": 1}
# More replicates count as narrowing an interval if ten times as many leave at most this fraction.
MAX_NARROWED_WIDTH = 0.9


@dataclass(frozen=True)
class Family:
    """An estimator and the values of one parameter, from the least to the most flexible."""

    estimator: object
    parameter: str
    values: list


DEPTHS, NEIGHBOR_COUNTS = [1, 2, 3, 4, 6, 8, 12], [24, 16, 10, 6, 3, 2, 1]
PENALTIES = [1e4, 1e3, 100.0, 10.0, 1.0, 0.1, 0.01, 0.001]
REGRESSORS = [
    Family(DecisionTreeRegressor(), "max_depth", DEPTHS),
    Family(KNeighborsRegressor(), "n_neighbors", NEIGHBOR_COUNTS),
    Family(Ridge(), "alpha", PENALTIES),
    Family(KernelRidge(kernel="rbf"), "alpha", PENALTIES[2:]),
]
POLYNOMIALS = Family(bv.PolynomialRegression(), "degree", [0, 1, 2, 3, 5, 7, 10, 14])
CLASSIFIERS = [
    Family(DecisionTreeClassifier(), "max_depth", DEPTHS),
    Family(KNeighborsClassifier(), "n_neighbors", [25, 15, 9, 5, 3, 1]),
    Family(RidgeClassifier(), "alpha", PENALTIES),
]


def draw_problem(rng) -> tuple[str, dict, list[Family]]:
    """Return the name of a generator, random parameters for it, and the families that suit it."""
    scale = float(np.exp(rng.uniform(-1.2, 1.2)))
    curve_families = [*REGRESSORS, POLYNOMIALS, POLYNOMIALS]
    problems = [
        ("friedman1", {"noise": scale, "features": int(rng.integers(5, 11))}, REGRESSORS),
        ("linear_gaussian", {"noise": scale, "features": int(rng.integers(2, 25))}, REGRESSORS),
        ("fading_linear", {"noise": 0.3 * scale, "features": 30}, REGRESSORS),
        ("sine", {"noise": 0.3 * scale}, curve_families),
        ("two_bumps", {"noise": 0.1 * scale}, curve_families),
        ("rippled_arch", {"noise": 0.5 * scale}, curve_families),
        ("mixture", {"centres_seed": int(rng.integers(1000))}, CLASSIFIERS),
        ("logistic_classes", {"signal": 2 * scale}, CLASSIFIERS),
    ]
    return problems[rng.integers(len(problems))]


@dataclass(frozen=True)
class Case:
    """A family on a process. `positions` index the family's values that the diagnosis sees."""

    process: bv.Process
    is_linear: bool
    family: Family
    positions: range
    n_train: int
    seed: int

    @property
    def sweep(self) -> dict[str, list]:
        return {self.family.parameter: [self.family.values[index] for index in self.positions]}

    def simulate(self, replicates):
        return bv.simulate(
            self.family.estimator,
            self.process,
            sweep=self.sweep,
            n_train=self.n_train,
            replicates=replicates,
            random_state=self.seed,
            n_jobs=1,
        )

    def decompose(self, estimator, **options):
        """Decompose on a table whose disjoint training sets have `n_train` rows."""
        X, y = self.process.sample(self.table_row_count, self.seed)
        options = {"replicates": 30, "groups": None, "time": None, "n_jobs": 1} | options
        return bv.decompose(estimator, X, y, n_train=self.n_train, **options)

    def refit(self, estimator, sweep, n_train) -> pd.DataFrame:
        """Return the true terms, from training sets that the diagnosis did not see."""
        options = TRUTH_OPTIONS | {"random_state": self.seed + 1}
        return bv.simulate(estimator, self.process, sweep=sweep, n_train=n_train, **options).table

    def refit_family(self, n_train) -> pd.DataFrame:
        family = self.family
        return self.refit(family.estimator, {family.parameter: family.values}, n_train)

    @property
    def table_row_count(self) -> int:
        return round(2.5 * self.n_train)

    @cached_property
    def truth(self) -> pd.DataFrame:
        """The true terms of every value of the family."""
        return self.refit_family(self.n_train)


def draw_case(rng) -> Case:
    name, parameters, families = draw_problem(rng)
    family = families[rng.integers(len(families))]
    # The first and the last value are left out, so that there is room to follow any advice.
    length = rng.choice([1, 1, 2, 3])
    start = rng.integers(1, len(family.values) - length)
    n_train = int(rng.choice([30, 60, 120, 240]))
    process, positions = bv.generator(name, **parameters), range(start, start + length)
    seed = int(rng.integers(2**30))
    return Case(process, name in LINEAR_GENERATORS, family, positions, n_train, seed)


def measure_flexible_bias(case: Case, position: int) -> float:
    """Return the bias² two steps along the family, or a full tree's for a misspecified line."""
    if isinstance(case.family.estimator, Ridge | RidgeClassifier) and not case.is_linear:
        is_regression = isinstance(case.family.estimator, Ridge)
        tree = DecisionTreeRegressor() if is_regression else DecisionTreeClassifier()
        return case.refit(tree, None, case.n_train)["bias2"][0]
    return case.truth["bias2"][min(position + 2, len(case.truth) - 1)]


def judge_advice(case: Case, candidate: Candidate, advice) -> bool:
    """Follow `advice` by up to two steps along the family's values, and say whether it held."""
    position = case.positions[candidate.param_index]
    truth = case.truth
    match advice.kind:
        case AdviceKind.LOWER_BIAS:
            return measure_flexible_bias(case, position) < truth["bias2"][position]
        case AdviceKind.BIAS_BOUND:
            return truth["bias2"][position] / truth["error"][position] >= advice.value
        case AdviceKind.MORE_REPLICATES:
            repeated = Candidate(
                case.simulate(10 * candidate.model.replicates), 0, candidate.param_index
            )
            widths = [other.get_margin("variance") for other in (repeated, candidate)]
            return widths[0] <= MAX_NARROWED_WIDTH * widths[1]
        case AdviceKind.EXTEND_SWEEP:
            # The model of a table is trained on all its rows in the end.
            if not candidate.is_noise_known:
                truth = case.refit_family(case.table_row_count)
            end = case.family.values.index(advice.value)
            further = end + 1 if end == case.positions[-1] else end - 1
            return truth["error"][further] < truth["error"][end]
    raise ValueError(f"No backtest for the advice kind {advice.kind!r}.")


def judge_diagnosis(case: Case, result, peers) -> list[tuple[str, bool]]:
    candidate = select_candidate(result)
    limit = identify_limit(candidate, attribute_error(candidate, peers), peers)
    sentences = [*list_advice(candidate, limit), bound_bias(candidate, peers)]
    return [(advice.kind, judge_advice(case, candidate, advice)) for advice in sentences if advice]


def judge_share_interval(case: Case, result) -> list[tuple[str, bool]]:
    """Say whether the 90% interval of the variance's share covers the true share."""
    candidate = select_candidate(result)
    if not candidate.is_reliable:
        return []
    truth = case.truth.iloc[case.positions[candidate.param_index]]
    share = compute_candidate_share(candidate, "variance")
    return [(SHARE_INTERVAL, share.low <= truth["variance"] / truth["error"] <= share.high)]


def judge_member_bound(case: Case, rng) -> list[tuple[str, bool]]:
    """Compare the bound with the gain from ten times the members."""
    member_count = int(rng.choice([3, 5, 8]))
    ensembles = [
        RandomForestRegressor(member_count),
        RandomForestRegressor(member_count, max_features=0.34, min_samples_leaf=3),
        BaggingRegressor(KNeighborsRegressor(2), member_count),
    ]
    ensemble = ensembles[rng.integers(len(ensembles))]
    advice = bound_member_gain(select_candidate(case.decompose(ensemble, diversity=True)))
    if advice is None:
        return []
    sweep = {"n_estimators": [member_count, 10 * member_count]}
    options = {"replicates": 10, "n_test": 500, "random_state": case.seed + 1, "n_jobs": 1}
    result = bv.simulate(ensemble, case.process, sweep=sweep, n_train=case.n_train, **options)
    errors = result.table["error"]
    return [(advice.kind, 1 - errors[1] / errors[0] <= advice.value)]


def run_case(index: int, seed: int) -> list[tuple[str, bool]]:
    """Return `(kind, is_true)` for each sentence of case number `index`."""
    rng = np.random.default_rng([seed, index])
    case = draw_case(rng)
    on_process = case.simulate(int(rng.choice([4, 30, 60])))
    on_table = case.decompose(case.family.estimator, sweep=case.sweep)
    is_regression = not on_table.loss.is_classification
    peer_estimator = KNeighborsRegressor() if is_regression else KNeighborsClassifier()
    peer = case.decompose(peer_estimator, sweep={"n_neighbors": [1, 5, 15]})
    outcomes = judge_diagnosis(case, on_process, [on_process])
    outcomes += judge_diagnosis(case, on_table, [on_table, peer])
    outcomes += judge_share_interval(case, on_table)
    if is_regression and index % ENSEMBLE_CASE_PERIOD == 0:
        outcomes += judge_member_bound(case, rng)
    return outcomes


def backtest_advice(case_count: int = CASE_COUNT, seed: int = 0) -> pd.DataFrame:
    """Return the columns `kind`, `count` and `true_count`, with a row for every kind."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Every value of")  # such as two depths beyond a full tree
        outcomes = [outcome for index in range(case_count) for outcome in run_case(index, seed)]
    rows = []
    for kind in [*AdviceKind, SHARE_INTERVAL]:
        results = [bool(is_true) for other, is_true in outcomes if other == kind]
        rows.append((str(kind), len(results), sum(results)))
    return pd.DataFrame(rows, columns=["kind", "count", "true_count"])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", type=int, default=CASE_COUNT, help="the number of cases")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the cases")
    parser.add_argument("--write", action="store_true", help="update docs/benchmarks.md")
    arguments = parser.parse_args()
    counts = backtest_advice(arguments.cases, arguments.seed)
    rows = [
        [kind, str(count), f"{true_count / count:.0%}" if count else "n/a"]
        for kind, count, true_count in counts.itertuples(index=False)
    ]
    print_table("Advice in a diagnosis", ["kind", "said", "true"], rows, arguments.write)


if __name__ == "__main__":
    main()
