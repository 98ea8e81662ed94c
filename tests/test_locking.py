"""The lock excludes a second process, with `flock` or without."""

import errno
import fcntl
import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from biasvar.errors import InputError
from biasvar.locking import acquire_lock

HOLDER = """
import errno, fcntl, pathlib, sys
from biasvar.locking import acquire_lock

def fail(*_):
    raise OSError(errno.ENOSYS, "Function not implemented")

if sys.argv[2] == "False":
    fcntl.flock = fail
with acquire_lock(pathlib.Path(sys.argv[1], "lock"), pathlib.Path(sys.argv[1])):
    print("locked", flush=True)
    sys.stdin.read()
"""


@contextmanager
def start_holder(directory, has_flock):
    command = [sys.executable, "-c", HOLDER, directory, str(has_flock)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"locked\n"
        yield process


def disable_flock(monkeypatch, code=errno.ENOSYS):
    def fail(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "flock", fail)


def acquire_and_release(directory):
    with acquire_lock(directory / "lock", directory):
        pass


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_released_flock_does_not_block_the_fallback(tmp_path, monkeypatch, code):
    acquire_and_release(tmp_path)
    disable_flock(monkeypatch, code)
    acquire_and_release(tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["lock"]


@pytest.mark.parametrize("holder_has_flock", [True, False])
@pytest.mark.parametrize("has_flock", [True, False])
def test_a_holder_excludes_others_until_it_is_killed(
    tmp_path, monkeypatch, holder_has_flock, has_flock
):
    if not has_flock:
        disable_flock(monkeypatch)
    with start_holder(tmp_path, holder_has_flock) as holder:
        with pytest.raises(InputError, match="Another run is using"):
            acquire_and_release(tmp_path)
        holder.kill()
    acquire_and_release(tmp_path)


def test_a_marker_from_another_host_is_named(tmp_path, monkeypatch):
    marker = tmp_path / "lock.fallback.pid"
    marker.write_text("4242\nanother-host\n")
    disable_flock(monkeypatch)
    with pytest.raises(InputError, match="does not support flock") as refusal:
        acquire_and_release(tmp_path)
    assert str(refusal.value).endswith(f"delete {marker}")
    marker.unlink()
    acquire_and_release(tmp_path)
