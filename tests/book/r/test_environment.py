import multiprocessing
import os
import shutil
import signal
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from biasvar.book.sources.course_notes.r import conda, environment
from biasvar.book.sources.course_notes.r.environment import provision_environment, resolve_prefix
from biasvar.book.sources.course_notes.r.interpreter import RError, evaluate_r, run_script
from biasvar.errors import InputError


@pytest.fixture
def cache(tmp_path, monkeypatch):
    directory = tmp_path / "my cache"
    monkeypatch.setenv("BIASVAR_CACHE", str(directory))
    return directory


@pytest.fixture
def installs(cache, monkeypatch):
    """The prefixes passed to a stub of the installer."""
    calls = []

    def install(prefix, *_, **__):
        calls.append(prefix)
        (prefix / "bin").mkdir(parents=True)
        time.sleep(0.1)
        (prefix / "bin/python").touch()

    monkeypatch.setattr(conda, "install_packages", install)
    monkeypatch.setattr(environment, "query_versions", lambda spec, prefix: {})
    return calls


def write_spec(tmp_path, text):
    spec = tmp_path / "r.yaml"
    spec.write_text(text)
    return spec


def test_prefix_depends_only_on_the_parsed_spec(cache, tmp_path):
    first, reordered, other = (
        resolve_prefix(write_spec(tmp_path, text), None)
        for text in (
            "{channels: [a], dependencies: [b, c]}",
            "# note\ndependencies:\n- c\n- b\nchannels: [a]",
            "{channels: [a], dependencies: [b, c=2]}",
        )
    )
    assert first == reordered != other
    assert first.parent == cache
    assert not cache.exists()


@pytest.mark.parametrize("text", ["", "[", "channels: [a]", "{channels: a, dependencies: [b]}"])
def test_invalid_spec_error_names_the_file(tmp_path, text):
    with pytest.raises(InputError, match=r"r\.yaml"):
        resolve_prefix(write_spec(tmp_path, text), None)


def test_concurrent_calls_install_once(r_spec, installs):
    with ThreadPoolExecutor() as pool:
        is_complete = pool.map(
            lambda _: (provision_environment(r_spec) / "bin/python").exists(), range(3)
        )
    assert list(is_complete) == [True] * 3
    assert len(installs) == 1


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_killed_installation_is_restarted(r_spec, installs, cache):
    partial_download = cache / "downloads/packages/.r-base-x1"

    def kill_before_marker(spec, prefix):
        (prefix / "half-written").touch()
        partial_download.mkdir(parents=True)
        os.kill(os.getpid(), signal.SIGKILL)

    def run_killed_provisioning():
        environment.query_versions = kill_before_marker
        provision_environment(r_spec)

    child = multiprocessing.get_context("fork").Process(target=run_killed_provisioning)
    child.start()
    child.join()
    leftover = resolve_prefix(r_spec) / "half-written"
    assert leftover.exists()
    assert [provision_environment(r_spec)] == installs
    assert not leftover.exists()
    assert not partial_download.exists()


def test_moved_cache_is_rebuilt(r_spec, installs, cache, tmp_path, monkeypatch):
    provision_environment(r_spec)
    monkeypatch.setenv("BIASVAR_CACHE", str(cache.rename(tmp_path / "moved")))
    provision_environment(r_spec)
    assert len(installs) == 2


def test_deleted_cache_error_states_the_remedy(r_spec, installs, cache, tmp_path):
    record = tmp_path / "environment.json"
    environment.write_environment_record(r_spec, record)
    shutil.rmtree(cache)
    with pytest.raises(InputError, match=f"Delete {record} and run again"):
        environment.get_ready_prefix(r_spec, record)


def test_prefix_in_the_record_file_is_ignored(r_spec, r_prefix, tmp_path):
    record = tmp_path / "environment.json"
    record.write_text(f'{{"prefix": "{tmp_path}", "own": true}}')
    assert environment.get_ready_prefix(r_spec, record) == r_prefix


def test_unreachable_channel_error_states_the_remedy(cache, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        channel = f"http://127.0.0.1:{closed.getsockname()[1]}/channel"
        spec = write_spec(tmp_path, f"channels: ['{channel}']\ndependencies: [r-base]")
        with pytest.raises(InputError, match="needs the network"):
            provision_environment(spec)


def test_unwritable_cache_error_states_the_remedy(r_spec, cache):
    cache.touch()
    with pytest.raises(InputError, match="Set BIASVAR_CACHE"):
        provision_environment(r_spec)


def test_r_starts_from_a_path_with_spaces(r_spec, r_prefix, tmp_path):
    prefix = tmp_path / "R & its home"
    conda.install_packages(
        prefix, *environment.read_spec(r_spec), downloads=r_prefix.parent / "downloads"
    )
    try:
        assert evaluate_r(prefix, "loadNamespace('rpart'); R.home()") == [str(prefix / "lib/R")]
    finally:
        shutil.rmtree(prefix)


def test_user_environment_is_used_without_installing(r_spec, r_prefix, cache):
    assert provision_environment(r_spec, str(r_prefix)) == r_prefix
    assert not cache.exists()


def test_incomplete_user_environment_error_names_the_cause(r_spec, r_prefix, tmp_path):
    spec_with_absent_package = write_spec(
        tmp_path, "{channels: [a], dependencies: [r-rpart, r-absent]}"
    )
    for spec, user_prefix, cause in (
        (r_spec, tmp_path, "No such file"),
        (r_spec, sys.prefix, "No module named 'rpy2'"),
        (spec_with_absent_package, r_prefix, "no package called .absent"),
    ):
        with pytest.raises(InputError, match=cause):
            provision_environment(spec, str(user_prefix))


def test_scripts_get_arguments_and_ignore_pythonpath(r_prefix, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(pytest.__file__).parents[1]))
    script = tmp_path / "script.py"
    script.write_text("import importlib.util as u, sys; print(sys.argv[1], u.find_spec('pytest'))")
    assert run_script(r_prefix, script, "a b") == "a b None\n"


def test_r_error_keeps_its_message(evaluate_vector):
    with pytest.raises(RError, match="out of cheese"):
        evaluate_vector("stop('out of cheese')")
