"""Running the workflow with a progress bar. This module is a logger plugin for Snakemake."""

import io
import logging
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any, ClassVar, TextIO

from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

import snakemake_logger_plugin_biasvar
from biasvar.cli.launch import run_workflow
from biasvar.errors import BiasvarError
from biasvar.orchestration.worker.client import interrupted
from biasvar.private_api.snakemake import register_logger_plugin


def run_with_progress(arguments: Sequence[str]) -> None:
    """Run the workflow, and raise BiasvarError if it fails. .snakemake/log has the full log."""
    register_logger_plugin("progress", sys.modules[__name__])
    LogHandler.stream = sys.stderr
    LogHandler.job_failures = []
    LogHandler.other_errors = []
    try:
        with redirect_stderr(io.StringIO()):
            run_workflow([*arguments, "--logger", "progress"])
    except SystemExit as system_exit:
        if isinstance(system_exit.code, str):  # the Snakefile exited with a message
            raise BiasvarError(system_exit.code) from None
        if system_exit.code:
            raise BiasvarError(_describe_failure()) from None


def _describe_failure() -> str:
    if interrupted.is_set():
        causes = ["Interrupted."]
    else:
        causes = LogHandler.job_failures or LogHandler.other_errors
    return "\n".join([*causes, f"Finished work is kept in {Path.cwd()} for the next run."])


class LogHandler(snakemake_logger_plugin_biasvar.LogHandler):
    """Shows a bar on a terminal, and otherwise one line per job. Errors are collected for the end.

    Snakemake finds this class by its name and instantiates it, so its results are class variables.
    """

    stream: ClassVar[TextIO]
    job_failures: ClassVar[list[str]]
    other_errors: ClassVar[list[str]]

    def __post_init__(self) -> None:
        super().__post_init__()
        self.progress_bar = tqdm(
            total=1,
            file=self.stream,
            leave=False,
            disable=None,
            bar_format="|{bar:20}| {elapsed} {desc}",
            dynamic_ncols=True,
        )
        self.finished_jobs: set[int] = set()
        threading.Thread(target=self._refresh_periodically, daemon=True).start()

    def emit(self, record: Any) -> None:
        super().emit(record)
        is_finished = getattr(record, "event", None) == LogEvent.JOB_FINISHED
        if is_finished and record.job_id in self.job_messages:
            self.finished_jobs.add(record.job_id)
        self.progress_bar.total = self.job_count or 1
        self.progress_bar.n = len(self.finished_jobs)
        running_jobs = sorted(self.job_messages.keys() - self.finished_jobs - self.failed_jobs)
        description = "; ".join(self.job_messages[job_id] for job_id in running_jobs)
        self.progress_bar.set_description_str(description)

    def show_job_start(self, line: str) -> None:
        if self.progress_bar.disable:
            print(line, file=self.stream)

    def show_job_failure(self, text: str) -> None:
        self.job_failures.append(text)

    def show_record(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.ERROR:
            self.other_errors.append(record.getMessage().strip())

    def close(self) -> None:
        self.progress_bar.close()
        super().close()

    def _refresh_periodically(self) -> None:
        """Update the elapsed time during a long job. Closing the bar disables it."""
        while not self.progress_bar.disable:
            self.progress_bar.refresh()
            time.sleep(1)
