"""The Python API, the command line and the workflow give the same numbers."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsRegressor

import biasvar as bv

CONFIG = """
seed: 7
sources: []
studies:
  own:
    data: {table: sizes.csv, target: price}
    replicates: 6
    selection: {folds: 5}
    challenger: false
    models:
      knn: {estimator: sklearn.neighbors.KNeighborsRegressor, sweep: {n_neighbors: [1, 5]}}
"""


def run_biasvar(directory, *arguments):
    command = [sys.executable, "-m", "biasvar", *arguments]
    process = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return process.stdout


def test_table_command_matches_compare(homes, tmp_path):
    X, y = homes
    X.assign(price=y).to_csv(tmp_path / "homes.csv", index=False)
    output = run_biasvar(tmp_path, "table", "homes.csv", "--target", "price", "--replicates", "3")
    study = bv.compare(X, y, replicates=3, progress=False)
    study.save(tmp_path / "python")
    study_directory = tmp_path / "results/studies/homes"
    for name in ("decomposition.csv", "selection.csv", "diagnosis.csv", "answer.json"):
        assert (tmp_path / "python" / name).read_text() == (study_directory / name).read_text(), (
            name
        )
    assert study.answer.text in " ".join(output.split())
    assert (
        json.loads((study_directory / "answer.json").read_text())["richer_model"]["gain_low"] < 0.2
    )

    X_from_file = pd.read_csv(tmp_path / "homes.csv").drop(columns="price")
    expected = study.best.fit(X, y).predict(X)
    np.testing.assert_allclose(
        bv.load(study_directory).best.fit(X_from_file, y).predict(X_from_file), expected
    )
    assert np.std(expected - y) == pytest.approx(30, rel=0.3)
    assert "RMSE" in study.report(tmp_path / "page.html").read_text("utf-8")


def test_config_matches_the_python_functions(homes, tmp_path):
    X, y = homes[0][["size"]], homes[1]
    X.assign(price=y).to_csv(tmp_path / "sizes.csv", index=False)
    (tmp_path / "own.yaml").write_text(CONFIG)
    run_biasvar(tmp_path, "run", "--configfile", "own.yaml")
    from_workflow = bv.load(tmp_path / "results/studies/own")

    knn, sweep = KNeighborsRegressor(), {"n_neighbors": [1, 5]}
    options = {"replicates": 6, "random_state": 7}
    study = bv.compare(X, y, models={"knn": (knn, sweep)}, challenger=False, **options)
    pd.testing.assert_frame_equal(study.table, from_workflow.table, check_exact=True)
    assert study.answer == from_workflow.answer
    single = bv.decompose(knn, X, y, sweep=sweep, **options)
    pd.testing.assert_frame_equal(single.table, from_workflow.models["knn"].table, check_exact=True)
    selection = bv.select(knn, X, y, sweep=sweep, folds=5, **options)
    assert selection.table["error"].tolist() == from_workflow.selection["error"].tolist()
    # A study scales the same curve to the error of the selected hyperparameters.
    gains = bv.forecast(knn, X, y, sweep=sweep, random_state=7).table["gain"][1:]
    assert [gain.gain for gain in from_workflow.answer.more_data] == pytest.approx(gains.tolist())
