"""Write the studies in this directory. Run it here, with biasvar 0.2.0 (commit aa28918) installed.

Each study keeps its archive and what that release computed from it: the result table, the answer
and, for a table, the predictions of the refitted `best` estimator.
"""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.linear_model import PoissonRegressor, Ridge

import biasvar as bv

ROW_COUNT = 60
KEPT_FILES = ("details.npz", "decomposition.csv", "answer.json")
CONFIG = """
sources: []
studies:
  process:
    data: {generator: sine, n_train: 12, n_test: 10, fixed_inputs: true}
    replicates: 4
    examples: 2
    selection: {methods: [kfold], folds: 3}
    models:
      exact: {estimator: biasvar.PolynomialRegression, sweep: {degree: [1, 3]}}
      forest:
        estimator: sklearn.ensemble.RandomForestRegressor
        params: {n_estimators: 3}
        diversity: true
  bootstrap:
    data: {generator: mixture, rows: 40, resampling: bootstrap}
    replicates: 4
    examples: 0
    models:
      knn: {estimator: sklearn.neighbors.KNeighborsClassifier}
"""


def make_table():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "size": rng.uniform(-2, 2, ROW_COUNT).round(2),
            "region": rng.choice(["north", "south"], ROW_COUNT),
            "years": rng.uniform(1, 3, ROW_COUNT).round(1),
            "clinic": np.arange(ROW_COUNT) // 3,
            "day": pd.date_range("2024-01-01", periods=ROW_COUNT).astype(str),
        }
    )
    signal = table["size"] ** 2 + (table["region"] == "north")
    table["price"] = (signal + rng.normal(0, 0.3, ROW_COUNT)).round(2)
    table["outcome"] = np.where(table["size"] + rng.normal(0, 0.5, ROW_COUNT) > 0, "ill", "well")
    table["claims"] = rng.poisson(np.exp(table["size"] / 2) * table["years"])
    table.loc[::9, "size"] = np.nan
    return table


def list_table_studies():
    """Return the features, the target and the options of `compare`, by study name."""
    ridge = {"ridge": (Ridge(), {"alpha": [0.1, 10.0]})}
    boosting = {"boosting": LGBMClassifier(n_estimators=5, min_child_samples=3, verbose=-1)}
    single = {"challenger": False}
    return {
        "default_models": (["size", "region"], "price", {"by": "region", "scoring": "mae"}),
        "challenger": (["size", "region"], "price", {"models": ridge, "goal": 0.5}),
        "groups": (
            ["size", "region", "clinic"],
            "outcome",
            {"models": boosting, "groups": "clinic", "loss": "log", "scoring": "auc", **single},
        ),
        "time": (["size", "day"], "price", {"models": ridge, "time": "day", **single}),
        "exposure": (
            ["size", "region", "years"],
            "claims",
            {"models": {"poisson": PoissonRegressor()}, "exposure": "years", **single},
        ),
    }


def copy_study(source, name):
    Path(name).mkdir(exist_ok=True)
    for file_name in KEPT_FILES:
        shutil.copy(source / file_name, name)


def main():
    make_table().to_csv("table.csv", index=False)
    table = pd.read_csv("table.csv")
    with TemporaryDirectory() as scratch:
        for name, (features, target, options) in list_table_studies().items():
            X, y = table[features], table[target]
            study = bv.compare(X, y, replicates=3, **options)
            study.save(Path(scratch, name))
            copy_study(Path(scratch, name), name)
            predictions = pd.DataFrame({"prediction": study.best.fit(X, y).predict(X)})
            predictions.to_csv(Path(name, "predictions.csv"), index=False)

        Path(scratch, "config").mkdir()
        Path(scratch, "config/config.yaml").write_text(CONFIG)
        subprocess.run([sys.executable, "-m", "biasvar", "run"], cwd=scratch, check=True)
        for name in ("process", "bootstrap"):
            copy_study(Path(scratch, "results/studies", name), name)


if __name__ == "__main__":
    main()
