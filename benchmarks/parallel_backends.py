"""Time biasvar's worker pool against joblib's `Parallel`, on two cores, in alternating runs.

./run exec python -m benchmarks.parallel_backends
"""

from dataclasses import replace
from statistics import median
from unittest.mock import patch

from joblib.externals.loky import get_reusable_executor

from benchmarks.solver_speed_cases import HUBER, KNN, POLYNOMIAL, RIDGE, TREE
from benchmarks.support import print_header, print_row, time_call
from biasvar.decomposition.parallel import joblib_backend
from biasvar.decomposition.parallel.worker_pool import WorkerPool

SHORT_REFITS = replace(HUBER, replicates=10)
# A sweep, its number of timed runs, and whether each run starts without worker processes.
CASES = [
    (POLYNOMIAL, 25, False),
    (RIDGE, 25, False),
    (KNN, 15, False),
    (TREE, 5, False),
    (SHORT_REFITS, 7, False),
    (SHORT_REFITS, 3, True),
]


def time_backend(function, use_joblib, is_cold):
    if is_cold:
        WorkerPool(None, 1).kill()
        get_reusable_executor().shutdown()
    with patch.object(joblib_backend, "is_backend_configured", lambda: use_joblib):
        return time_call(function)


def main():
    print_header("sweep", "worker pool, ms", "joblib, ms", "median ratio")
    for sweep, run_count, is_cold in CASES:
        function = sweep.make_biasvar_call(n_jobs=2)
        timings = [
            (time_backend(function, False, is_cold), time_backend(function, True, is_cold))
            for _ in range(run_count + 1)
        ]
        timings = timings[1:]  # The first run is a warm-up.
        pool_ms, joblib_ms = (1000 * median(seconds) for seconds in zip(*timings, strict=True))
        ratio = median(joblib_seconds / pool_seconds for pool_seconds, joblib_seconds in timings)
        name = f"{sweep.name}, first call" if is_cold else sweep.name
        print_row(name, f"{pool_ms:.0f}", f"{joblib_ms:.0f}", f"{ratio:.2f}")


if __name__ == "__main__":
    main()
