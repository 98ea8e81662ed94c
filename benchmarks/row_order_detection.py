"""Backtest the detection of dependence in the row order, on series without their time columns.

    ./run exec python -m benchmarks.row_order_detection

It uses the tables of split_detection.txt that are split by time. A forest is cross-validated on
contiguous folds and on shuffled ones. The ratio of its errors is the optimism of a shuffled split.
"""

import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.model_selection import KFold, cross_val_score

from benchmarks.public_tables import load_rdataset
from benchmarks.split_detection import read_cases
from biasvar.datasets.dataset import Dataset
from biasvar.errors import InputError
from biasvar.tables import from_frame

MAX_ROWS = 3000
FOLD_COUNT = 10


def remove_time(frame, target):
    """Return the clean table without any time column, and its split."""
    while True:
        table = from_frame(frame, target, "regression", groups="auto", time="auto")
        dataset = Dataset.from_clean_table(table, None, "auto", "auto")
        note = dataset.get_split_configuration(False).note
        if note.split != "time" or note.split_by is None:
            return table, note.split
        frame = frame.drop(columns=note.split_by)


def measure_error_ratio(table):
    X = table.X.apply(lambda column: column.rank(method="dense"))
    forest = ExtraTreesRegressor(30, random_state=0)
    contiguous, shuffled = (
        cross_val_score(forest, X, table.y, cv=folds, scoring="neg_mean_squared_error").mean()
        for folds in (KFold(FOLD_COUNT), KFold(FOLD_COUNT, shuffle=True, random_state=0))
    )
    return contiguous / shuffled


def main():
    records = []
    for case in read_cases().query("split == 'time'").itertuples():
        frame = load_rdataset(case.dataset).dropna(subset=case.target)[:MAX_ROWS]
        try:
            table, split = remove_time(frame, case.target)
        except InputError:  # such as a table whose only feature was the time
            continue
        records.append((case.dataset, case.set, len(table.X), split, measure_error_ratio(table)))
    results = pd.DataFrame(records, columns=["dataset", "set", "rows", "split", "ratio"])
    print(results.sort_values("ratio").round(2).to_string(index=False))
    ratio_bins = pd.cut(results["ratio"], [0, 1.5, 3, float("inf")])
    print(pd.crosstab([results["set"], ratio_bins], results["split"]))


if __name__ == "__main__":
    main()
