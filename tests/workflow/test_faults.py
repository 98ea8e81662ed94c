"""After a fault, every output is complete and current, and the next run gives identical bytes."""

import os
import resource
import signal
import time
from contextlib import contextmanager, suppress
from functools import partial

import psutil
import pytest

from tests.cluster.slurm import wait_until
from tests.workflow.builds import Project, mark_slow

WAVE_FITS = {f"Fitting shrunk in wave, block {block}" for block in (0, 1)}


def assert_no_partial_outputs(project, reference_build):
    outputs = {item for item in project.hash_outputs().items() if not item[0].endswith(".partial")}
    assert outputs <= reference_build.hash_outputs().items()


def assert_recovers(project, reference_build):
    jobs = project.run_jobs()
    assert project.hash_outputs() == reference_build.hash_outputs()
    return jobs


@contextmanager
def start_build(project, *arguments):
    """Start Snakemake in its own process group, which is killed on exit."""
    with project.start(*arguments, start_new_session=True) as build:
        try:
            yield build
        finally:
            with suppress(ProcessLookupError):
                os.killpg(build.pid, signal.SIGKILL)


@contextmanager
def start_blocked_fit(project):
    """Yield the processes of Snakemake and of a `fit` job that blocks."""
    block_file, pid_file = project.directory / "block", project.directory / "blocked-pid"
    block_file.touch()
    with start_build(project, "--cores", "1", "--forcerun", "fit") as build:
        pid = wait_until(lambda: pid_file.exists() and pid_file.read_text(), "the fit to start")
        yield build, psutil.Process(int(pid))
    block_file.unlink(missing_ok=True)


def get_command_line(process):
    try:
        return process.cmdline()
    except psutil.NoSuchProcess:
        return []


def has_exited(process):
    return not get_command_line(process)


def test_build_recovers_from_a_kill_at_every_stage(unbuilt_project, reference_build):
    stage_outputs = [
        "data/*/*/*.parquet",
        "fits/*/*/*/*",
        "studies/*/*",
        "figures/*/*/*.png",
        "prov*",
    ]
    for pattern in stage_outputs:
        with start_build(unbuilt_project) as build:
            while build.poll() is None and not any(unbuilt_project.results.glob(pattern)):
                time.sleep(0.005)
        assert_no_partial_outputs(unbuilt_project, reference_build)
    assert_recovers(unbuilt_project, reference_build)


def test_jobs_do_not_outlive_a_killed_snakemake(project, reference_build):
    with start_blocked_fit(project) as (build, job):
        build.kill()
        wait_until(lambda: has_exited(job), "the job to end", 60)
    assert not (project.results / "report.html").exists()
    assert_recovers(project, reference_build)


def test_worker_processes_of_a_fit_exit_with_it(tmp_path):
    data = {"generator": "friedman1", "n_train": 500}
    study = {
        "data": data,
        "replicates": 20_000,
        "models": {"svr": {"estimator": "sklearn.svm.SVR"}},
    }
    project = Project(tmp_path / "long").write_config({"sources": [], "studies": {"long": study}})
    with start_build(project, "--cores", "2") as build:
        list_descendants = partial(psutil.Process(build.pid).children, recursive=True)
        wait_until(
            lambda: any(
                "LokyProcess" in str(get_command_line(process)) for process in list_descendants()
            ),
            "a worker process",
        )
        descendants = list_descendants()
        build.kill()
        wait_until(lambda: all(map(has_exited, descendants)), "every process to end", 60)


def test_job_exits_when_a_newer_build_starts(project):
    """On a cluster, jobs keep running after Snakemake is killed. SIGSTOP simulates that."""
    with start_blocked_fit(project) as (build, job):
        build.send_signal(signal.SIGSTOP)
        (project.directory / ".snakemake/biasvar/lock").unlink()
        project.run("--list-rules")
        wait_until(lambda: has_exited(job), "the job to end", 60)


@pytest.mark.parametrize(
    ("send_signal", "signal_number"),
    [
        (os.killpg, signal.SIGINT),
        (os.kill, signal.SIGTERM),
        mark_slow(os.kill, signal.SIGINT),
        mark_slow(os.killpg, signal.SIGTERM),
    ],
)
def test_no_process_outlives_sigint_or_sigterm(project, send_signal, signal_number):
    with start_blocked_fit(project) as (build, job):
        descendants = psutil.Process(build.pid).children(recursive=True)
        assert job.children(), "the estimator starts a program"
        send_signal(build.pid, signal_number)
        output, _ = build.communicate(timeout=30)
        assert build.returncode
        wait_until(lambda: all(map(has_exited, descendants)), "every process to end", 10)
    assert "Traceback" not in output


def test_concurrent_run_is_refused_and_changes_nothing(project, reference_build):
    with start_blocked_fit(project) as (build, _):
        output = project.run("--config", "seed=2", should_succeed=False)
        assert output.splitlines()[-1].startswith("Another run is using")
        project.list_pending_jobs("--config", "seed=2")
        (project.directory / "block").unlink()
        build.communicate(timeout=300)
        assert build.returncode == 0
    assert project.hash_outputs() == reference_build.hash_outputs()


def test_externally_killed_job_is_reported(project):
    with start_blocked_fit(project) as (build, job):
        job.kill()
        (project.directory / "block").unlink()
        output, _ = build.communicate(timeout=300)
    assert build.returncode and "the job was stopped" in output


@pytest.mark.parametrize("max_file_size", [0, 20_000])
def test_build_recovers_from_failed_writes(max_file_size, unbuilt_project, reference_build):
    unbuilt_project.environment["PYTHONDONTWRITEBYTECODE"] = "1"
    output = unbuilt_project.run(
        should_succeed=False,
        preexec_fn=lambda: resource.setrlimit(
            resource.RLIMIT_FSIZE, (max_file_size, max_file_size)
        ),
    )
    assert "File too large" in output or "No usable temporary directory" in output
    assert_no_partial_outputs(unbuilt_project, reference_build)
    assert_recovers(unbuilt_project, reference_build)


def test_a_failing_estimator_is_named_and_finished_work_is_kept(project, reference_build):
    (project.directory / "fail").touch()
    output = project.run("--forcerun", "fit", should_succeed=False)
    assert "Failed: Fitting shrunk in wave" in output and "Traceback" not in output
    assert output.count("the solver diverged") == len(WAVE_FITS)
    log = (project.results / "logs/fit/wave/shrunk/block-0.log").read_text()
    assert "the solver diverged" in log and 'estimators.py", line' in log
    assert not [
        name for name in project.hash_published_outputs() if "wave" in name or "report" in name
    ]
    (project.directory / "fail").unlink()
    jobs = assert_recovers(project, reference_build)
    assert jobs >= WAVE_FITS and not [job for job in jobs if "homes" in job]
