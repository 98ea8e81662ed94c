"""Time and peak memory as rows and replicates grow, each case in a fresh process.

`solver_speed` prints this table: ./run exec python -m benchmarks.solver_speed Scaling
"""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from threading import Event, Thread

import psutil

import biasvar as bv
from benchmarks.solver_speed_cases import KNN, RIDGE, TREE
from benchmarks.support import time_call

HEADER = ["sweep", "table", "replicates", "seconds", "peak MB"]
CASES = [
    replace(RIDGE, row_count=1000, replicates=200),
    replace(RIDGE, row_count=1000, replicates=2000),
    replace(RIDGE, row_count=1000, replicates=20_000),
    replace(RIDGE, row_count=10_000, replicates=200, feature_count=50),
    replace(RIDGE, row_count=100_000, replicates=200, feature_count=50),
    replace(KNN, row_count=2000, replicates=200),
    replace(KNN, row_count=2000, replicates=2000),
    replace(KNN, row_count=20_000, replicates=200),
    replace(TREE, row_count=1000, replicates=40),
    replace(TREE, row_count=10_000, replicates=40),
]
POLL_SECONDS = 0.02


def make_row(case, core_count):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        seconds, peak_bytes = executor.submit(measure_case, case, core_count).result()
    shape = f"{case.row_count:,} x {case.feature_count}"
    return [case.name, shape, f"{case.replicates:,}", f"{seconds:.3g}", f"{peak_bytes / 1e6:.0f}"]


def measure_case(case, core_count):
    """Return the seconds of the default `decompose`, and the peak RSS of all its processes."""
    X, y = case.sample(case.row_count, 0)
    options = {"sweep": case.grid, "replicates": case.replicates, "n_jobs": core_count}
    decompose = partial(bv.decompose, case.estimator, X, y, **options)  # This triggers the import.
    main_process, finished, rss_samples = psutil.Process(), Event(), []

    def poll_memory():
        while not rss_samples or not finished.wait(POLL_SECONDS):
            processes = [main_process, *main_process.children(recursive=True)]
            rss_samples.append(sum(process.memory_info().rss for process in processes))

    monitor = Thread(target=poll_memory, daemon=True)
    monitor.start()
    seconds = time_call(decompose)
    finished.set()
    monitor.join()
    return seconds, max(rss_samples)
