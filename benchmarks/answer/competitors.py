"""What `study.best` is compared with: two default ensembles, and another checkout's `study.best`.

Run as a script, it fills the entry "reference" of the case in the given directory. It uses only
`bv.compare`, so that PYTHONPATH can select an earlier checkout.
"""

import sys
from pathlib import Path

import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

import biasvar as bv
from benchmarks.answer.cache import CaseCache
from benchmarks.answer.samples import predict_test_rows

REPLICATES = 2


def run_study(sample):
    options = {
        "task": "classification" if sample.class_count else "regression",
        "replicates": REPLICATES,
    }
    if "models" in sample.options:
        del options["task"]
    return bv.compare(*sample.get_rows(), **options | sample.options, n_jobs=1, progress=False)


def predict_with_reference(sample):
    """Return the test predictions of `study.best`, for whichever `biasvar` is imported."""
    return predict_test_rows(run_study(sample).best.fit(*sample.get_rows()), sample)


def predict_with_peers(sample):
    """Return the test predictions of default extra trees and LightGBM, on 8 times the rows."""
    X, y = sample.get_rows(8)
    forest_class = ExtraTreesClassifier if sample.class_count else ExtraTreesRegressor
    booster_class = LGBMClassifier if sample.class_count else LGBMRegressor
    forest = forest_class(random_state=0).fit(pd.get_dummies(X).to_numpy(float), y)
    booster = booster_class(verbose=-1, n_jobs=1).fit(X, y)
    return {
        "extra trees": predict_test_rows(
            forest, sample, pd.get_dummies(sample.X_test).to_numpy(float)
        ),
        "LightGBM": predict_test_rows(booster, sample),
    }


if __name__ == "__main__":
    cache = CaseCache(Path(sys.argv[1]))
    cache.fill_entry("reference", predict_with_reference, cache.read_entry("sample"))
