"""Neither cores, BLAS threads nor blocks change a result."""

import os
import signal
import subprocess
import sys
import threading
import time
from functools import reduce
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil
import pytest
from joblib import parallel_config
from sklearn import config_context, get_config
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Lasso, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_info, threadpool_limits

import biasvar as bv
from biasvar.decomposition.engine import measure_experiment
from biasvar.decomposition.experiment import Experiment, resolve_loss
from biasvar.decomposition.measurement import Measurement
from biasvar.decomposition.parallel import scheduler, worker_pool
from biasvar.decomposition.parallel.scheduler import run_tasks
from biasvar.decomposition.resampling.registry import make_simulation_schemes
from biasvar.decomposition.resampling.simulation import SimulationScheme
from biasvar.models.spec import make_model_spec

PROCESS = bv.Process(lambda rng, n: rng.normal(size=(n, 30)), lambda X: X @ np.arange(30), 1)
X, Y = PROCESS.sample(300)
SWEEPS = [
    (Ridge(), {"alpha": [0.1, 10]}),
    (Lasso(), {"alpha": [0.1, 10]}),
    (KNeighborsRegressor(), {"n_neighbors": [1, 9]}),
    (DecisionTreeRegressor(), {"max_depth": [1, 4]}),
    (make_pipeline(StandardScaler(), Ridge()), {"ridge__alpha": [0.1, 10]}),
]


@pytest.fixture(autouse=True)
def remove_worker_overhead(monkeypatch):
    """Short jobs would never reach a worker."""
    monkeypatch.setattr(worker_pool, "STARTUP_SECONDS", 0)
    monkeypatch.setattr(worker_pool, "DISPATCH_SECONDS", 0)


@pytest.fixture
def worker_tasks(monkeypatch):
    """Force every job onto processes, and return the list of the tasks that they complete."""
    completed = []
    original_run_task = worker_pool.WorkerPool.run_task
    original_iter_results = scheduler._TaskQueue.iter_results

    def record_task(pool, task):
        result = original_run_task(pool, task)
        completed.append(task)
        return result

    def wait_for_worker(queue, function):
        queue.unread_futures[0].exception(timeout=120)
        return original_iter_results(queue, function)

    monkeypatch.setattr(worker_pool.WorkerPool, "run_task", record_task)
    monkeypatch.setattr(scheduler._TaskQueue, "iter_results", wait_for_worker)
    monkeypatch.setattr(scheduler, "_run_with_threads", scheduler._run_with_processes)
    return completed


def run_in_worker(function, prefer_threads, task_count=6):
    """Return the workers' results. The calling thread blocks until one has started a task."""
    caller, deadline = (os.getpid(), threading.get_ident()), time.monotonic() + 120

    def run_unless_caller(task):
        if (os.getpid(), threading.get_ident()) != caller:
            started.touch()
            return function(task)
        while not started.exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        return None

    with TemporaryDirectory() as directory:
        started = Path(directory, "started")
        return [
            result
            for result in run_tasks(run_unless_caller, range(task_count), 2, prefer_threads)
            if result is not None
        ]


@pytest.mark.parametrize("prefer_threads", [True, False])
def test_workers_preserve_order_limit_native_threads_and_inherit_config(prefer_threads):
    def run_task(task):
        counts = {library["num_threads"] for library in threadpool_info()}
        return task, counts, get_config()["working_memory"]

    with config_context(working_memory=7), threadpool_limits(2):
        tasks, counts, memory_limits = zip(*run_in_worker(run_task, prefer_threads), strict=True)
    assert list(tasks) == sorted(tasks)
    assert set().union(*counts) == {1}
    assert set(memory_limits) == {7}


@pytest.mark.parametrize("prefer_threads", [True, False])
def test_first_failure_in_task_order_is_raised(prefer_threads):
    def run_task(task):
        if task == 2:  # A later task fails sooner.
            time.sleep(0.1)
        if task >= 2:
            raise bv.FitError(f"task {task}")

    with pytest.raises(bv.FitError, match="task 2"):
        list(run_tasks(run_task, range(8), 2, prefer_threads))


def test_unpicklable_function_runs_serially_with_one_warning():
    lock = threading.Lock()

    def run_task(task):
        time.sleep(0.05)
        return lock and task

    with pytest.warns(RuntimeWarning, match="on one core.*cannot pickle '_thread.lock'") as caught:
        assert list(run_tasks(run_task, range(5), 2, False)) == [0, 1, 2, 3, 4]
    assert len(caught) == 1


def test_configured_backend_runs_the_tasks_with_identical_results():
    def run_task(task):
        if task == 2:  # A later task fails sooner.
            time.sleep(0.1)
        if task >= 2:
            raise bv.FitError(f"task {task}")
        return os.getpid(), threading.get_ident()

    serial = compute_tables(*SWEEPS[3], 1)
    with parallel_config("threading"):
        results = run_tasks(run_task, range(6), 2, prefer_threads=False)
        for process, thread in (next(results), next(results)):
            assert process == os.getpid() and thread != threading.get_ident()
        with pytest.raises(bv.FitError, match="task 2"):
            next(results)
        assert compute_tables(*SWEEPS[3], 2) == serial


LONG_JOB_SCRIPT = """
import os, signal, time
from biasvar.decomposition.parallel import worker_pool
from biasvar.decomposition.parallel.scheduler import run_tasks

def run_task(task, caller=os.getpid()):
    if os.getpid() != caller:
        print(os.getpid(), flush=True)
    time.sleep(600)

signal.signal(signal.SIGINT, signal.default_int_handler)
worker_pool.STARTUP_SECONDS = 0
list(run_tasks(run_task, range(9), 2, False))
"""


@pytest.mark.parametrize(
    ("send_signal", "signal_number"),
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM), (os.kill, signal.SIGKILL)],
    ids=["Ctrl-C", "SIGTERM", "SIGKILL"],
)
def test_no_worker_outlives_a_terminated_job(send_signal, signal_number):
    command = [sys.executable, "-c", LONG_JOB_SCRIPT]
    with psutil.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as job:
        worker = int(job.stdout.readline())
        processes = [job, *job.children(recursive=True)]
        assert worker in [process.pid for process in processes]
        send_signal(job.pid, signal_number)
        deadline = time.monotonic() + 30
        while (processes := list(filter(is_alive, processes))) and time.monotonic() < deadline:
            time.sleep(0.1)
        for process in processes:
            process.kill()
    assert not processes


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_crashed_worker_is_reported_and_replaced():
    with pytest.raises(bv.FitError, match="worker process died"):
        run_in_worker(lambda task: os._exit(1), prefer_threads=False)
    worker_pids = run_in_worker(lambda task: os.getpid(), prefer_threads=False)
    assert worker_pids
    assert os.getpid() not in worker_pids


def compute_tables(estimator, sweep, n_jobs):
    options = {"sweep": sweep, "replicates": 6, "n_jobs": n_jobs}
    results = [
        bv.decompose(estimator, X, Y, n_train=[50, 120], **options),
        bv.decompose(estimator, X, Y, resampling="bootstrap", **options),
        bv.simulate(estimator, PROCESS, n_train=150, **options),
        bv.select(estimator, X, Y, folds=3, **options),
    ]
    return [result.table.to_csv() for result in results]


@pytest.mark.parametrize(("estimator", "sweep"), SWEEPS)
def test_results_are_identical_for_any_core_and_blas_thread_count(estimator, sweep):
    serial = compute_tables(estimator, sweep, 1)
    with threadpool_limits(2):
        assert compute_tables(estimator, sweep, 2) == serial


@pytest.mark.parametrize(("estimator", "sweep"), SWEEPS)
def test_results_are_identical_in_worker_processes(estimator, sweep, worker_tasks):
    serial = compute_tables(estimator, sweep, 1)
    assert not worker_tasks
    assert compute_tables(estimator, sweep, 2) == serial
    assert len(worker_tasks) >= len(serial)


def test_truth_is_identical_for_any_blas_thread_count():
    weights = np.random.default_rng(0).normal(size=203)
    wide_process = bv.Process(lambda rng, n: rng.normal(size=(n, 203)), lambda X: X @ weights, 1)

    def get_truth_bytes():
        return SimulationScheme(
            wide_process, n_train=10, seed=0, n_test=12_003
        ).test_set.target.tobytes()

    serial = get_truth_bytes()
    with threadpool_limits(2):
        assert get_truth_bytes() == serial


def test_nested_decomposition_in_a_worker_is_identical():
    def compute_table(task):
        forest, sweep = RandomForestClassifier(n_jobs=2), {"n_estimators": [1, 3]}
        result = bv.decompose(forest, X, Y > 0, sweep=sweep, loss="brier", replicates=3, n_jobs=1)
        return result.table.to_csv()

    assert set(run_in_worker(compute_table, prefer_threads=False, task_count=3)) == {
        compute_table(0)
    }


def test_parallel_blocks_merge_to_a_single_run():
    model = make_model_spec(*SWEEPS[0])
    loss = resolve_loss(model, None)
    experiment = Experiment(model, loss, make_simulation_schemes(PROCESS, loss, [40, 60], 0), 50)

    def compute_table(n_jobs, *blocks):
        measurements = (measure_experiment(experiment, block, n_jobs) for block in blocks)
        return bv.Result.from_measurement(reduce(Measurement.merge, measurements)).table

    blocks = range(7), range(7, 8), range(8, 50)
    assert compute_table(1, *blocks).to_csv() == compute_table(2, *blocks).to_csv()
    pd.testing.assert_frame_equal(
        compute_table(1, *blocks), compute_table(1, range(50)), rtol=1e-10, atol=0
    )
