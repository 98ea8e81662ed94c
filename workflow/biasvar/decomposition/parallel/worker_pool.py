"""A pool of worker processes. They are slow to start, so successive jobs reuse them."""

import os
import pickle
import signal
import time
import warnings
from collections.abc import Callable
from functools import cache, lru_cache
from importlib import import_module
from threading import Lock, Thread
from typing import Any, ClassVar

from joblib.externals import loky
from joblib.externals.loky.backend.reduction import dumps
from sklearn import config_context, get_config

from biasvar.errors import FitError

STARTUP_SECONDS = 1.2  # about the time to import scikit-learn
DISPATCH_SECONDS = 0.1  # about the time to send a job to a running worker
IDLE_TIMEOUT_SECONDS = 300
PARENT_POLL_SECONDS = 0.5
SINGLE_THREAD_ENVIRONMENT = {
    f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "BLIS")
}
# Workers import it at startup, before they accept a task.
PRELOADED_MODULE = "biasvar.decomposition.engine"


class WorkerCrashError(FitError):
    """A worker process exited without returning a result."""


class WorkerPool[Task, Result]:
    """One job's handle on the shared processes. It is thread-safe.

    The job is `function` with the caller's scikit-learn configuration and warning filters.
    """

    _executors: ClassVar[dict[int, loky.ProcessPoolExecutor]] = {}  # keyed by the worker count
    _last_use_time = 0.0
    _lock = Lock()

    def __init__(self, function: Callable[[Task], Result], worker_count: int) -> None:
        self._worker_count = worker_count
        self._pickling_error: Exception | None = None
        try:
            self._job = bytes(dumps((function, get_config(), warnings.filters)))
        except Exception as error:
            self._pickling_error = error

    @property
    def overhead_seconds(self) -> float:
        """The time until a worker could start a task. A shorter job gains nothing from the pool."""
        has_timed_out = time.monotonic() - WorkerPool._last_use_time >= IDLE_TIMEOUT_SECONDS
        is_running = self._worker_count in self._executors and not has_timed_out
        return DISPATCH_SECONDS if is_running else STARTUP_SECONDS

    def load_job(self) -> None:
        """Wait until a worker has unpickled the job. Raise the error if it cannot be sent."""
        if self._pickling_error is not None:
            raise self._pickling_error
        with self._lock:
            if self._worker_count not in self._executors:
                self._executors[self._worker_count] = loky.ProcessPoolExecutor(
                    self._worker_count,
                    timeout=IDLE_TIMEOUT_SECONDS,
                    initializer=_initialize_worker,
                    initargs=(os.getpid(),),
                    env=SINGLE_THREAD_ENVIRONMENT,
                )
            self._executor = self._executors[self._worker_count]
        self._call_in_worker(_load_job)

    def run_task(self, task: Task) -> Result:
        """Run `task` in a worker, and wait for its result. Call `load_job` first."""
        return self._call_in_worker(_run_task, task)

    def kill(self) -> None:
        if executor := self._executors.pop(self._worker_count, None):
            executor.shutdown(wait=False, kill_workers=True)

    def _call_in_worker[T](self, function: Callable[..., T], *arguments: object) -> T:
        WorkerPool._last_use_time = time.monotonic()
        try:
            return self._executor.submit(function, self._job, *arguments).result()
        except loky.BrokenProcessPool as error:
            self.kill()
            raise WorkerCrashError(
                "A worker process died: it ran out of memory, or the estimator crashed. "
                "Try fewer cores."
            ) from error


@cache
def exit_with_parent(parent_pid: int) -> None:
    """Exit this process once its parent has exited: a killed parent cannot stop its workers."""

    def monitor_parent() -> None:
        while os.getppid() == parent_pid:
            time.sleep(PARENT_POLL_SECONDS)
        os._exit(1)

    Thread(target=monitor_parent, daemon=True).start()


def _initialize_worker(parent_pid: int) -> None:
    # Ctrl-C signals every process of the terminal. The parent decides which ones stop.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    exit_with_parent(parent_pid)
    import_module(PRELOADED_MODULE)


@lru_cache(maxsize=1)
def _unpickle_job(job: bytes) -> tuple[Callable[[Any], Any], dict[str, Any], list[Any]]:
    return pickle.loads(job)


def _load_job(job: bytes) -> None:
    """Fill the cache, without sending the unpickled job back."""
    _unpickle_job(job)


def _run_task(job: bytes, task: object) -> Any:
    function, config, warning_filters = _unpickle_job(job)
    with config_context(**config), warnings.catch_warnings():
        warnings.filters = list(warning_filters)
        return function(task)
