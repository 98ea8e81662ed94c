"""Solver modules are found by their location, and imported only when a solver is needed."""

import subprocess
import sys
from importlib import import_module

import pytest
from sklearn.dummy import DummyRegressor

from biasvar.sweeps.solver import discover_solvers
from tests.sweeps.cases import assert_matches_refitting, make_batch, make_dataset

SOLVER_SOURCE = """
SWEPT_PARAMETERS = {"sklearn.dummy.DummyRegressor": ()}

def can_solve(request, batch):
    return True

def predict(request, batch):
    predictions = request.allocate_predictions(batch)
    predictions[:] = batch.dataset.y[batch.train].mean(axis=1)[:, None, None]
    return predictions
"""


@pytest.mark.parametrize("package_name", ["solvers", "solvers.linear"])
def test_solver_added_as_one_file_is_used(package_name, tmp_path, monkeypatch):
    package = import_module(f"biasvar.sweeps.{package_name}")
    (tmp_path / "mean.py").write_text(SOLVER_SOURCE)
    monkeypatch.setattr(package, "__path__", [*package.__path__, str(tmp_path)])
    discover_solvers.cache_clear()
    try:
        batch = make_batch(make_dataset("plain", "one output"))
        assert assert_matches_refitting(DummyRegressor(), None, "value", batch) == ["mean"]
    finally:
        discover_solvers.cache_clear()
        sys.modules.pop(f"{package.__name__}.mean", None)
        vars(package).pop("mean", None)


def test_solvers_and_their_libraries_are_imported_lazily():
    script = """
import sys
import biasvar.sweeps.planner
assert not [name for name in sys.modules if name.startswith("biasvar.sweeps.solvers")]
assert biasvar.sweeps.solver.discover_solvers()
assert not {"catboost", "lightgbm", "xgboost", "sklearn.ensemble"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True)
