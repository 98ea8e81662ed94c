"""The options of `joblib.parallel_config`."""

import os
import time

import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.datasets import make_friedman1
from sklearn.ensemble import RandomForestRegressor

import biasvar as bv
from biasvar.decomposition.parallel.scheduler import run_tasks
from biasvar.decomposition.parallel.worker_pool import WorkerPool

CONFIGURATIONS = [
    {"require": "sharedmem"},
    {"require": "sharedmem", "n_jobs": 2},
    {"require": "sharedmem", "backend": "loky"},
    {"prefer": "threads"},
    {"prefer": "processes"},
    {"backend": "threading", "prefer": "processes"},
    {"backend": "sequential"},
    {"backend": "multiprocessing"},
    {"backend": "loky", "inner_max_num_threads": 1, "max_nbytes": 100, "mmap_mode": "r"},
]


def decompose_forest(n_jobs):
    X, y = make_friedman1(60, random_state=0)
    sweep, forest = {"max_depth": [1, 3]}, RandomForestRegressor(3)
    return bv.decompose(forest, X, y, sweep=sweep, replicates=4, n_jobs=n_jobs, fast=False).table


@pytest.mark.parametrize("configuration", CONFIGURATIONS, ids=str)
def test_result_is_independent_of_the_configuration(configuration):
    with parallel_config(**configuration):
        actual = decompose_forest(n_jobs=2)
    pd.testing.assert_frame_equal(actual, decompose_forest(n_jobs=1), check_exact=True)


@pytest.mark.parametrize("configuration", [{"require": "sharedmem"}, {"prefer": "threads"}])
def test_request_for_threads_starts_no_process(configuration, monkeypatch):
    monkeypatch.delattr(WorkerPool, "__init__")  # Creating the process pool now raises.

    def get_process_id(task):
        time.sleep(0.01)
        return os.getpid()

    with parallel_config(**configuration):
        assert set(run_tasks(get_process_id, range(4), 2, prefer_threads=False)) == {os.getpid()}
