"""Measure how often a public table gets its expected split.

    ./run exec python -m benchmarks.split_detection

Each table of split_detection.txt is read as `compare` reads it, in its own order and shuffled. The
exit status is 1 unless random samples of the backtest's first twelve tables are split by rows.
"""

import sys
from pathlib import Path

import pandas as pd

from benchmarks.public_tables import TUNING, is_classification, load_rdataset, load_table
from biasvar.datasets.dataset import Dataset
from biasvar.errors import InputError
from biasvar.tables import from_frame

LARGE_TABLES = list(TUNING)[:12]


def read_cases():
    return pd.read_csv(Path(__file__).with_suffix(".txt"), sep=" ", comment="#")


def detect_split(X, y, task=None):
    """Return the split and its column, or "error" and the message."""
    try:
        table = from_frame(X, y, task, groups="auto", time="auto")
        dataset = Dataset.from_clean_table(table, None, "auto", "auto")
        note = dataset.get_split_configuration(table.task == "classification").note
    except InputError as error:
        return "error", str(error)
    return note.split, note.split_by


def have_same_groups(frame, first_column, second_column):
    return (pd.factorize(frame[first_column])[0] == pd.factorize(frame[second_column])[0]).all()


def evaluate_case(case):
    """Yield a record for each row order, and print the wrong splits."""
    original = load_rdataset(case.dataset).dropna(subset=case.target)
    frame_by_order = {"original": original, "shuffled": original.sample(frac=1, random_state=0)}
    for order, frame in frame_by_order.items():
        frame = frame.reset_index(drop=True)
        split, column = detect_split(frame.drop(columns=case.target), frame[case.target])
        is_correct = split == case.split
        if is_correct and split == "groups":
            is_correct = have_same_groups(frame, column, case.column)
        if not is_correct:
            print(f"{case.dataset} ({case.set}, {order}): {split} {column or ''}, not {case.split}")
        yield {"set": case.set, "split": case.split, "order": order, "correct": is_correct}


def is_split_by_rows(name, row_count):
    X, y = load_table(name)
    task = "classification" if is_classification(name) else "regression"
    return detect_split(X.iloc[:row_count], y[:row_count], task)[0] == "rows"


def main():
    records = [record for case in read_cases().itertuples() for record in evaluate_case(case)]
    print(pd.DataFrame(records).pivot_table("correct", ["set", "split"], "order", ["sum", "count"]))
    by_rows = [is_split_by_rows(name, size) for name in LARGE_TABLES for size in (1000, 5000)]
    print(f"\n{sum(by_rows)} of {len(by_rows)} samples of the large tables are split by rows.")
    return 0 if all(by_rows) else 1


if __name__ == "__main__":
    sys.exit(main())
