"""Runs tasks on a backend that the user has selected with `joblib.parallel_config`."""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed

from biasvar.decomposition.parallel.worker_pool import exit_with_parent
from biasvar.native_libraries import limit_native_threads


def is_backend_configured() -> bool:
    """Return whether a backend was selected: only then is it the same for either `prefer`."""
    thread_backend, _ = get_active_backend("threads", require=None)
    process_backend, _ = get_active_backend("processes", require=None)
    return type(thread_backend) is type(process_backend)


def is_threading_requested() -> bool:
    """Return whether the configuration selects threads, as `require="sharedmem"` does."""
    return getattr(get_active_backend()[0], "uses_threads", False)


def run_with_joblib[Task, Result](
    function: Callable[[Task], Result], tasks: Sequence[Task], n_jobs: int | None
) -> Iterator[Result]:
    """Use scikit-learn's `Parallel`, which propagates its configuration and the warning filters."""
    is_lazy = get_active_backend()[0].supports_return_generator
    parallel = Parallel(n_jobs, return_as="generator" if is_lazy else "list", max_nbytes=None)
    results = parallel(
        delayed(_run_capturing_errors)(function, task, os.getpid()) for task in tasks
    )
    try:
        for result, error in results:
            if error is not None:
                raise error
            yield result
    finally:
        if is_lazy:
            with warnings.catch_warnings(action="ignore"):  # joblib warns of canceled tasks.
                results.close()


def _run_capturing_errors(
    function: Callable[[Any], Any], task: object, caller_pid: int
) -> tuple[Any, Exception | None]:
    """Return an error as a value, so that the caller raises the first in task order.

    It is not generic: `delayed` copies `__type_params__`, which the standard pickler rejects.
    """
    if os.getppid() == caller_pid:
        exit_with_parent(caller_pid)
    try:
        with limit_native_threads():
            return function(task), None
    except Exception as error:
        return None, error
