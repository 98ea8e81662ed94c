"""Neither blocks nor cores change a result."""

import pickle
import subprocess
import sys
from functools import reduce

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import ExtraTreeRegressor

import biasvar as bv
from biasvar.datasets.rng import draw_uniforms
from biasvar.datasets.validation import check_table
from biasvar.decomposition.engine import measure_experiment
from biasvar.decomposition.experiment import Experiment, resolve_loss
from biasvar.decomposition.measurement import Measurement
from biasvar.decomposition.resampling.registry import make_simulation_schemes, make_table_schemes
from biasvar.decomposition.results import Decomposition
from biasvar.models.spec import make_model_spec

GROUPS = np.arange(90) % 31


def make_experiment(resampling, loss_name, groups=GROUPS):
    model = make_model_spec(KNeighborsClassifier(), {"n_neighbors": [1, 5]})
    loss, process = resolve_loss(model, loss_name), bv.generator("mixture")
    if resampling == "process":
        return Experiment(model, loss, make_simulation_schemes(process, loss, [20, 30], 0, 100), 50)
    table = check_table(*process.sample(90), classify=True, groups=groups)
    return Experiment(model, loss, make_table_schemes(table, resampling, [20, 30], 0), 50)


@pytest.mark.parametrize("loss", ["0-1", "brier"])
@pytest.mark.parametrize("resampling", ["process", "disjoint", "bootstrap"])
def test_merged_blocks_equal_a_single_run(resampling, loss):
    experiment = make_experiment(resampling, loss)
    blocks = [
        measure_experiment(experiment, block) for block in (range(8, 50), range(1), range(1, 8))
    ]
    merged = Decomposition.from_measurement(reduce(Measurement.merge, blocks))
    expected = Decomposition.from_measurement(measure_experiment(experiment))
    for name in ("table", "pointwise", "by_replicate"):
        pd.testing.assert_frame_equal(getattr(merged, name), getattr(expected, name), rtol=1e-9)


@pytest.mark.parametrize("function", [bv.decompose, bv.select])
@pytest.mark.parametrize("estimator", [ExtraTreeRegressor(), bv.PolynomialRegression(3)])
def test_result_depends_on_the_seed_but_not_on_n_jobs(function, estimator):
    X, y = bv.generator("sine").sample(80)
    serial, parallel, reseeded = (
        function(estimator, X, y, replicates=30, n_jobs=n_jobs, random_state=seed).table
        for n_jobs, seed in [(1, 0), (2, 0), (1, 1)]
    )
    pd.testing.assert_frame_equal(serial, parallel, check_exact=True)
    assert serial["error"][0] != reseeded["error"][0]


def test_decomposing_a_block_imports_neither_sklearn_nor_scipy():
    script = (
        "import pickle, sys\n"
        "from biasvar.decomposition.results import Decomposition\n"
        "from biasvar.decomposition.resampling.registry import discover_schemes\n"
        "from biasvar.metrics.losses.registry import discover_losses\n"
        "discover_schemes(), discover_losses()\n"
        "from biasvar.study.results import StudyResults\n"
        "model = Decomposition.from_measurement(pickle.load(sys.stdin.buffer))\n"
        "model.table, StudyResults('study', {'model': model}).answer\n"
        "sys.exit(any(name in sys.modules for name in ('sklearn', 'scipy')))"
    )
    block = pickle.dumps(measure_experiment(make_experiment("disjoint", "0-1", groups=None)))
    subprocess.run([sys.executable, "-c", script], input=block, check=True)


def test_random_numbers_of_a_replicate_are_independent_of_its_block():
    all_uniforms = draw_uniforms(3, "bootstrap", range(12), 5)
    np.testing.assert_array_equal(
        draw_uniforms(3, "bootstrap", range(1, 12, 4), 5), all_uniforms[1::4]
    )
    assert len(np.unique(all_uniforms)) == all_uniforms.size
