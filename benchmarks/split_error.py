"""Check `compare`'s default split, and its error against a plain scikit-learn loop over that split.

    ./run exec python -m benchmarks.split_error

The public tables are from the Rdatasets collection. The exit status is 1 if a split is wrong, an
error is off by more than 25%, or a model is said to beat the baseline on an unpredictable target.
"""

import argparse
import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import mean_squared_error, zero_one_loss
from sklearn.model_selection import GroupKFold, TimeSeriesSplit

import biasvar as bv
from benchmarks.public_tables import load_rdataset
from benchmarks.support import print_header, print_row

MAX_RELATIVE_ERROR = 0.25


@dataclass(frozen=True)
class Case:
    """`split` and `column` are the expected split. `gap` is in rows, for the plain loop."""

    table: pd.DataFrame
    target: str
    split: str
    column: str
    gap: int = 0
    is_unpredictable: bool = False


def load_sleep():
    return Case(load_rdataset("lme4/sleepstudy"), "Reaction", "groups", "Subject")


def load_wages():
    table = load_rdataset("sampleSelection/nlswork")
    sampled_ids = np.random.default_rng(0).choice(table["idcode"].unique(), 240, replace=False)
    return Case(table[table["idcode"].isin(sampled_ids)], "ln_wage", "groups", "idcode")


def load_liver():
    table = load_rdataset("survival/pbcseq").drop(columns=["futime", "status"])
    return Case(table, "bili", "groups", "id")


def make_visits():
    """Forty patients have five nearly identical visits each, and a random outcome."""
    rng, patient = np.random.default_rng(0), np.arange(40).repeat(5)
    features = rng.normal(size=(40, 4))[patient] + rng.normal(0, 0.05, (200, 4))
    outcome = rng.choice(["ill", "well"], 40)[patient]
    table = pd.DataFrame(features, columns=list("abcd")).assign(patient_id=patient, outcome=outcome)
    return Case(table, "outcome", "groups", "patient_id", is_unpredictable=True)


def load_stocks():
    table = load_rdataset("gt/sp500").sort_values("date").iloc[-1500:]
    table["next_month"] = 100 * table["close"].pct_change(21).shift(-21)
    return Case(table.dropna(), "next_month", "time", "date", gap=21, is_unpredictable=True)


def load_hotel():
    table = load_rdataset("modeldata/hotel_rates").sample(1500, random_state=0)
    return Case(table.sort_values("arrival_date"), "avg_price_per_room", "time", "arrival_date")


CASE_LOADERS = {
    "sleep": load_sleep,
    "wages": load_wages,
    "liver": load_liver,
    "visits": make_visits,
    "stocks": load_stocks,
    "hotel": load_hotel,
}


def cross_validate_error(estimator, X, y, folds):
    compute_loss = mean_squared_error if y.dtype.kind == "f" else zero_one_loss
    errors = []
    for train, test in folds:
        fitted = clone(estimator).fit(X.iloc[train], y.iloc[train])
        errors.append(compute_loss(y.iloc[test], fitted.predict(X.iloc[test])))
    return np.mean(errors)


def make_reference_folds(case, X):
    """Return folds of the same kind as biasvar's, and alternative folds that are equally valid."""
    if case.split == "groups":
        splitters = GroupKFold(10, shuffle=True, random_state=0), GroupKFold(5)
        return [splitter.split(X, groups=X[case.column]) for splitter in splitters]
    rows, test_size = np.arange(len(X)), len(X) // 5
    last_fifth = [(rows[: -test_size - case.gap], rows[-test_size:])]
    return TimeSeriesSplit(3, test_size=len(X) // 10, gap=case.gap).split(X), last_fifth


def check_case(name, case):
    """Print the case's row, and return whether it passes."""
    X, y = case.table.drop(columns=case.target), case.table[case.target]
    # Without the challenger, `best` is the model whose error the answer reports.
    study = bv.compare(X, y, challenger=False, n_jobs=1, progress=False)
    answer = study.answer
    reference_error, alternative_error = (
        cross_validate_error(study.best, X, y, folds) for folds in make_reference_folds(case, X)
    )
    errors = answer.error, reference_error, alternative_error, answer.baseline_error
    split_label = f"{answer.split}: {answer.split_by}"
    print_row(name, split_label, answer.model, *(f"{error:.4g}" for error in errors))
    if case.is_unpredictable and not answer.sections["verdict"][0].startswith("Nothing"):
        return False
    has_expected_split = (answer.split, answer.split_by) == (case.split, case.column)
    return has_expected_split and abs(answer.error / reference_error - 1) <= MAX_RELATIVE_ERROR


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", choices=CASE_LOADERS, default=CASE_LOADERS)
    names = parser.parse_args().only
    print_header("table", "split", "model", "answer", "same kind", "other", "constant baseline")
    failures = [name for name in names if not check_case(name, CASE_LOADERS[name]())]
    print(f"\nFailed: {', '.join(failures) or 'none'}.")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
