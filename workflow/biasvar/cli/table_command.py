"""`biasvar table`: read the file, generate a config for it, and run the workflow on that config."""

import os
import shlex
from contextlib import chdir
from pathlib import Path
from typing import Any

import click

from biasvar.cli.formatting import (
    describe_model_access,
    describe_results,
    describe_study,
    wrap_text,
)
from biasvar.cli.generated_config import render_config, write_config
from biasvar.cli.output_directory import StudyIdentity, lock_output_directory
from biasvar.cli.progress import run_with_progress
from biasvar.config.schema import ReaderConfig
from biasvar.metrics.losses.registry import get_loss
from biasvar.metrics.scorer_names import resolve_scorers
from biasvar.output_paths import REPORT, get_study_directory
from biasvar.project import LOCAL_CONFIG
from biasvar.study.defaults.default_study import build_default_study, resolve_task
from biasvar.study.results import StudyResults
from biasvar.study.segments import TestedRows
from biasvar.study.spec import resolve_loss_name
from biasvar.summary.goal_argument import Goal, add_goal_scorer, check_goal
from biasvar.tables.memory import release_memory
from biasvar.tables.study_tables import read_tables


def analyze_table(file: str, *, cores: int | None, **flags: Any) -> None:
    """Run the command. The parameters are its flags, all checked before anything is written."""
    directory, study_name = _configure_study(file, cores=cores, **flags)
    release_memory()
    with chdir(directory):
        run_with_progress(["--cores", str(cores or "all")])
    _print_results(directory, study_name)


def _configure_study(
    file: str,
    *,
    loss: str | None,
    replicates: int | None,
    goal: Goal | None,
    scoring: tuple[str, ...],
    by: tuple[str, ...],
    show_rows: bool,
    seed: int,
    cores: int | None,
    out: Path | None,
    **reader_flags: Any,
) -> tuple[Path, str]:
    """Write the config and describe the study. Return its output directory and its name."""
    reader_options = _parse_reader_flags(file, reader_flags, loss)
    scorers = resolve_scorers(scoring)
    tables = read_tables(reader_options)
    release_memory()
    _, segment_columns = TestedRows.from_tables(*tables).resolve_segment_columns(by)
    loss = resolve_loss_name(loss, reader_options["exposure"])
    study = build_default_study(*tables, reader_options, loss, replicates, cores or -1)
    scorer_names = list(add_goal_scorer(scorers, goal, get_loss(study.plan.loss)))
    check_goal(goal, get_loss(study.plan.loss), scorer_names)

    reader_options = dict(study.reader_options)
    identity = StudyIdentity.from_reader_options(reader_options, study.tables[0].notes)
    directory, explanation = lock_output_directory(identity, out)
    for key in ("table", "test"):
        if reader_options[key]:
            reader_options[key] = _rebase_path(reader_options[key], directory)
    study_options = {
        "scoring": scorer_names or None,
        "goal": goal,
        "by": segment_columns or None,
        "show_rows": show_rows,
    }
    config_text = render_config(identity.name, study, reader_options, seed, study_options)
    is_update = write_config(directory, config_text)

    click.echo(describe_study(study))
    if explanation:
        click.echo(wrap_text(explanation))
    if is_update:
        click.echo(wrap_text("This updates the earlier study of this table; --out keeps both."))
    return directory, identity.name


def _parse_reader_flags(file: str, flags: dict[str, Any], loss: str | None) -> dict[str, Any]:
    options = {
        key: list(value) if isinstance(value, tuple) else value for key, value in flags.items()
    }
    options["task"] = resolve_task(options["task"], loss)
    return ReaderConfig.model_validate({"table": file} | options).model_dump()


def _rebase_path(file: str, directory: Path) -> str:
    """Return `file` as seen from `directory`. A relative path stays so, and both can be moved."""
    path = Path(file).expanduser()
    if path.is_absolute() or directory == Path():
        return str(path)
    return os.path.relpath(path.parent.resolve() / path.name, directory.resolve())


def _print_results(directory: Path, study_name: str) -> None:
    study_directory = directory / get_study_directory(study_name)
    rerun_command = "biasvar run"
    if directory != Path():
        rerun_command += f" --directory {shlex.quote(str(directory))}"
    click.echo(f"\n{describe_results(StudyResults.load(study_directory))}\n")
    click.echo(f"Report: {directory / REPORT}")
    click.echo(f"The terms for each row: {study_directory / 'rows.csv'}")
    click.echo(f"To change the models, edit {directory / LOCAL_CONFIG}, then: {rerun_command}")
    click.echo(describe_model_access(str(study_directory)))
