"""Time biasvar's sweeps against a loop over mlxtend, and measure how they scale.

./run exec python -m benchmarks.solver_speed [PATTERN] [--cores 2] [--write]
"""

import argparse
import re
import warnings
from statistics import median

from benchmarks import scaling
from benchmarks.solver_speed_cases import SWEEPS_BY_TITLE
from benchmarks.support import print_table, time_call
from biasvar.decomposition.parallel.worker_pool import WorkerPool
from biasvar.native_libraries import get_threadpool_controller

MIN_RUN_COUNT = 3  # of biasvar, spread over the peer's calls
SCALING_TITLE = "Scaling"


def time_biasvar(function):
    """Include the result's table, which is computed on first use."""
    return time_call(lambda: function().table)


def time_peer(function, thread_count):
    with get_threadpool_controller().limit(limits=thread_count):
        return time_call(function)


def iter_rows(sweeps, core_count):
    functions = [sweep.make_biasvar_call(core_count) for sweep in sweeps]
    cold_timings = []
    for function in functions:
        WorkerPool(None, core_count - 1).kill()
        cold_timings.append(time_biasvar(function))
    for sweep, function, cold_seconds in zip(sweeps, functions, cold_timings, strict=True):
        if core_count > 1:
            WorkerPool(None, core_count - 1).load_job()
        yield make_row(sweep, function, cold_seconds)


def make_row(sweep, function, cold_seconds):
    peer_calls, scale_factor = sweep.make_peer_calls()
    # NumPy's and SciPy's thread pools can contend, which would slow the peer tenfold.
    thread_count = min((1, None), key=lambda count: time_peer(peer_calls[0], count))
    warm_timings, measured_peer_seconds = [], 0
    # The runs alternate, so that a period of high load affects both.
    for call_count, peer_call in enumerate(peer_calls, start=1):
        measured_peer_seconds += time_peer(peer_call, thread_count)
        is_run_due = len(warm_timings) < MIN_RUN_COUNT * call_count / len(peer_calls)
        if is_run_due or sum(warm_timings) <= measured_peer_seconds / 2:
            warm_timings.append(time_biasvar(function))
    peer_seconds, warm_seconds = measured_peer_seconds * scale_factor, median(warm_timings)
    speedup = peer_seconds / warm_seconds
    cells = [
        sweep.name,
        f"{peer_seconds:.3g}",
        f"{warm_seconds:.3g}",
        format_speedup(speedup),
        format_speedup(peer_seconds / cold_seconds),
    ]
    if sweep.target_speedup is not None:
        verdict = "met" if speedup >= sweep.target_speedup else "**missed**"
        cells.append(f"{sweep.target_speedup:g}x, {verdict}")
    return cells


def format_speedup(speedup):
    return f"{speedup:.0f}x" if speedup >= 10 else f"{speedup:.1f}x"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pattern", nargs="?", default="", help="rows or tables to run, as a regex")
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--write", action="store_true", help="write complete tables to the docs")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    pattern = re.compile(arguments.pattern, re.IGNORECASE)

    for title, cases in (SWEEPS_BY_TITLE | {SCALING_TITLE: scaling.CASES}).items():
        selected = [case for case in cases if pattern.search(f"{title}: {case.name}")]
        if not selected:
            continue
        if title == SCALING_TITLE:
            header = scaling.HEADER
            rows = (scaling.make_row(case, arguments.cores) for case in selected)
        else:
            header = ["sweep", "peer, s", "biasvar, s", "ratio", "first call"]
            if any(sweep.target_speedup for sweep in selected):
                header.append("target")
            rows = iter_rows(selected, arguments.cores)
        print_table(title, header, rows, arguments.write and len(selected) == len(cases))


if __name__ == "__main__":
    main()
