"""Runs tasks on several cores, and yields results in order that do not depend on the core count.

The calling thread always runs tasks, and workers take others from the same queue as they become
idle. So a short job never waits for a worker process to start, and a long one leaves no core idle
meanwhile. joblib's `Parallel` does neither, and polls for results only every 10 ms.
"""

import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future
from functools import partial
from threading import Event, Thread

from joblib import effective_n_jobs, parallel_config
from sklearn import config_context, get_config

from biasvar.decomposition.parallel import joblib_backend
from biasvar.decomposition.parallel.worker_pool import WorkerPool
from biasvar.native_libraries import (
    get_threadpool_controller,
    limit_native_threads,
    raise_malloc_threshold,
)

POLL_SECONDS = 0.02


def run_tasks[Task, Result](
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    n_jobs: int | None,
    prefer_threads: bool,
) -> Generator[Result]:
    """Yield `function(task)` for each of `tasks`, or raise the error of the first that fails.

    Pass `prefer_threads=True` if `function` runs mostly outside the GIL.
    """
    worker_count = min(effective_n_jobs(n_jobs), len(tasks)) - 1
    function = partial(_run_on_one_core, function)
    with limit_native_threads():
        if worker_count < 1:
            yield from map(function, tasks)
        elif joblib_backend.is_backend_configured():
            yield from joblib_backend.run_with_joblib(function, tasks, n_jobs)
        elif prefer_threads or joblib_backend.is_threading_requested():
            yield from _run_with_threads(_TaskQueue(tasks), function, worker_count)
        else:
            yield from _run_with_processes(_TaskQueue(tasks), function, worker_count)


def _run_on_one_core[Task, Result](function: Callable[[Task], Result], task: Task) -> Result:
    """Hide the user's `parallel_config`, from which an estimator with `n_jobs=None` would inherit.

    A configured `prefer="processes"` would also conflict with a forest's `require="sharedmem"`.
    """
    raise_malloc_threshold()
    with parallel_config(n_jobs=1, prefer=None):
        return function(task)


class _TaskQueue[Task, Result]:
    """Tasks that several threads take in order, with a future for each result."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        self.pending: deque[tuple[Task, Future[Result]]] = deque((task, Future()) for task in tasks)
        self.unread_futures = deque(future for _, future in self.pending)
        self.closed = Event()
        self._task_count = len(tasks)
        self._start_time = time.monotonic()

    def estimate_remaining_seconds(self) -> float:
        """Extrapolate from the rate at which tasks have started so far."""
        pending_count = len(self.pending)
        elapsed = time.monotonic() - self._start_time
        return elapsed / max(1, self._task_count - pending_count) * pending_count

    def run_next(self, function: Callable[[Task], Result]) -> bool:
        """Run one pending task, or return False if there is none. A failure cancels the rest."""
        try:
            task, future = self.pending.popleft()
        except IndexError:
            return False
        future.set_running_or_notify_cancel()
        try:
            future.set_result(function(task))
        except BaseException as error:
            self.pending.clear()
            future.set_exception(error)
            if isinstance(error, KeyboardInterrupt):
                raise
        return True

    def run_pending(self, function: Callable[[Task], Result], reserved_count: int = 0) -> None:
        """Run tasks until only `reserved_count` are pending."""
        while len(self.pending) > reserved_count and self.run_next(function):
            pass

    def iter_results(self, function: Callable[[Task], Result]) -> Iterator[Result]:
        """Yield the results in order, and run pending tasks while the next result is not ready."""
        try:
            while self.unread_futures:
                if self.unread_futures[0].done() or not self.run_next(function):
                    # Wait before removing it, so that an interrupt still finds the task running.
                    self.unread_futures[0].exception()
                    yield self.unread_futures.popleft().result()
        finally:
            self.pending.clear()
            self.closed.set()


def _run_with_threads[Task, Result](
    queue: _TaskQueue[Task, Result], function: Callable[[Task], Result], worker_count: int
) -> Iterator[Result]:
    config, controller = get_config(), get_threadpool_controller()

    def run_worker() -> None:
        # The scikit-learn configuration and the OpenMP limit are thread-local.
        with config_context(**config), controller.limit(limits=1):
            queue.run_pending(function)

    # Libraries that change the warning filters in threads can fail to restore them.
    with warnings.catch_warnings():
        threads = [_start_thread(run_worker) for _ in range(worker_count)]
        try:
            yield from queue.iter_results(function)
        except KeyboardInterrupt, GeneratorExit:
            threads.clear()  # Ctrl-C must not wait for the running tasks.
            raise
        finally:
            for thread in threads:
                thread.join()


def _run_with_processes[Task, Result](
    queue: _TaskQueue[Task, Result], function: Callable[[Task], Result], worker_count: int
) -> Iterator[Result]:
    pool = WorkerPool(function, worker_count)
    load_errors: list[Exception] = []

    def dispatch_tasks(reserved_count: int) -> None:
        while queue.estimate_remaining_seconds() < pool.overhead_seconds:
            if queue.closed.wait(POLL_SECONDS):
                return
        # If the job cannot be sent, as when an estimator holds a lock, the caller runs every task.
        try:
            pool.load_job()
        except Exception as error:
            load_errors.append(error)
        else:
            queue.run_pending(pool.run_task, reserved_count)

    for _ in range(worker_count):
        _start_thread(partial(dispatch_tasks, 0))
        # A second dispatcher prefetches the worker's next task, except near the end of the queue.
        _start_thread(partial(dispatch_tasks, 2 * worker_count))
    try:
        has_warned = False
        for result in queue.iter_results(function):
            if load_errors and not has_warned:
                has_warned = True
                _warn_serial_fallback(load_errors[0])
            yield result
    except KeyboardInterrupt:
        pool.kill()
        raise
    finally:
        if any(future.running() for future in queue.unread_futures):
            pool.kill()


def _warn_serial_fallback(error: Exception) -> None:
    warnings.warn(
        "Running on one core, since the tasks cannot be sent to worker processes "
        f"({type(error).__name__}: {error}). Remove what cannot be pickled or imported from the "
        "model, or pass n_jobs=1.",
        RuntimeWarning,
        stacklevel=2,
    )


def _start_thread(target: Callable[[], None]) -> Thread:
    thread = Thread(target=target, daemon=True)
    thread.start()
    return thread
