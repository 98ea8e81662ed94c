"""An inter-process lock that also works on a file system without `flock`.

filelock's own fallback uses one path for both kinds of lock, so it takes the empty file that
`flock` leaves behind for a live holder. Here each kind of holder has its own marker file, and
checks the other kind's after creating its own. They thus exclude each other in a directory that
one machine mounts with `flock` and another without.
"""

import errno
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, SoftFileLock, Timeout

from biasvar.errors import InputError

FLOCK_UNSUPPORTED = {errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP}


@contextmanager
def acquire_lock(file: Path, directory: Path, blocking: bool = False) -> Iterator[None]:
    """Hold the lock `file`. Raise InputError, naming `directory`, if another process has it."""
    flock = FileLock(file, blocking=blocking, fallback_to_soft=False)
    flock_marker = SoftFileLock(f"{file}.flock.pid", blocking=False)
    fallback_marker = SoftFileLock(f"{file}.fallback.pid", blocking=False)
    with ExitStack() as stack:
        try:
            if _try_flock(flock, stack):
                flock_marker.break_lock()  # its owner no longer holds the flock
                stack.enter_context(flock_marker)
                other_marker = fallback_marker
            else:
                stack.enter_context(fallback_marker.acquire(blocking=blocking))
                other_marker = flock_marker
            other_marker.acquire()
            other_marker.release()
        except Timeout as error:
            message = f"Another run is using {directory}. Wait for it to end, or stop it."
            if error.lock_file != flock.lock_file:
                message += (
                    " If none is running, a killed one left its lock behind, because the file "
                    f"system does not support flock: delete {error.lock_file}"
                )
            raise InputError(message) from None
        yield


def _try_flock(flock: FileLock, stack: ExitStack) -> bool:
    """Acquire `flock` on `stack`. Return False if the file system does not support it."""
    try:
        stack.enter_context(flock)
    except OSError as error:
        if error.errno in FLOCK_UNSUPPORTED:
            return False
        raise
    return True
