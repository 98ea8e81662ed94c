"""The contract of every `TableScheme`. A new module in the package is discovered and tested."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import biasvar as bv
from biasvar.datasets.validation import check_table
from biasvar.decomposition.engine import measure_experiment
from biasvar.decomposition.experiment import Experiment, resolve_loss
from biasvar.decomposition.resampling.registry import discover_schemes, make_table_schemes
from biasvar.decomposition.results import Decomposition
from biasvar.models.spec import make_model_spec
from biasvar.storage.archive import read_archive, write_archive

ROW_COUNT, REPLICATE_COUNT = 400, 12
pytestmark = pytest.mark.parametrize("name", discover_schemes())


def make_experiment(name, groups=None):
    table = check_table(
        *bv.generator("linear_gaussian", features=3).sample(ROW_COUNT), classify=False
    )
    table = replace(table, groups=groups, times=np.arange(ROW_COUNT) // 4 * 1.0)
    model = make_model_spec(Ridge(), {"alpha": [1.0, 300.0]})
    return Experiment(
        model, resolve_loss(model, None), make_table_schemes(table, name, None, 0), REPLICATE_COUNT
    )


def test_train_and_test_rows_share_no_group(name):
    groups = np.arange(ROW_COUNT) // 4
    (scheme,) = make_experiment(name, groups).schemes
    splits = scheme.make_folds(5, np.random.default_rng(0))
    for draw in scheme.draw_batches(range(REPLICATE_COUNT)):
        for batch in draw:
            splits += zip(batch.train, batch.test, strict=True)
    assert not any(set(groups[train]) & set(groups[test]) for train, test in splits)


def test_stored_blocks_merge_to_a_single_run(name, tmp_path):
    experiment = make_experiment(name)
    write_archive(tmp_path / "first.npz", measure_experiment(experiment, range(5)))
    merged = read_archive(tmp_path / "first.npz").merge(
        measure_experiment(experiment, range(5, REPLICATE_COUNT))
    )
    expected = Decomposition.from_measurement(measure_experiment(experiment)).table
    pd.testing.assert_frame_equal(Decomposition.from_measurement(merged).table, expected, rtol=1e-9)


def test_terms_sum_to_the_analytic_error(name):
    result = Decomposition.from_measurement(measure_experiment(make_experiment(name)))
    weak_penalty, strong_penalty = (row for _, row in result.table.iterrows())
    assert weak_penalty["error"] == pytest.approx(
        weak_penalty["variance"] + weak_penalty["bias2_plus_noise"]
    )
    assert 0 < weak_penalty["error_se"] < 0.3
    assert (
        abs(weak_penalty["error"] - (1 + 4 / weak_penalty["n_train"]))
        < 4 * weak_penalty["error_se"]
    )
    assert (
        strong_penalty["variance"] < weak_penalty["variance"]
        and strong_penalty["error"] > weak_penalty["error"]
    )
    assert str(REPLICATE_COUNT) in result.scheme.describe_method(
        result.test_sets[0], result.replicates
    )
