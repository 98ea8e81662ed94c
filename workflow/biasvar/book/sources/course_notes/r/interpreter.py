"""Execution of code in an R environment, isolated from the user's R and Python configuration."""

import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from biasvar.errors import BiasvarError
from biasvar.files import read_json, write_text

BRIDGE = Path(__file__).with_name("bridge.py")
USER_VARIABLE_PREFIXES = ("R_", "_R_", "RPY2_", "PYTHON", "LC_", "LANG")


class RError(BiasvarError, RuntimeError):
    """A script failed in the R environment."""


def get_python_path(prefix: Path) -> Path:
    return prefix / "bin" / "python"


def build_environment_variables(prefix: Path) -> dict[str, str]:
    """Return `os.environ` without the user's R, Python and locale variables."""
    variables = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(USER_VARIABLE_PREFIXES)
    }
    for name in ("TMPDIR", "TMP", "TEMP"):
        if " " in variables.get(name, ""):  # R refuses to start if this path contains a space
            del variables[name]
    return variables | {
        "PATH": os.pathsep.join([str(prefix / "bin"), *os.get_exec_path()]),
        "LC_ALL": "C.UTF-8",
        "R_ENVIRON_USER": os.devnull,
        "R_PROFILE_USER": os.devnull,
        "R_LIBS_USER": "NULL",
    }


def run_script(
    prefix: Path, script: str | Path, *args: str | Path, working_directory: str | None = None
) -> str:
    """Run a Python script that may import rpy2, and return its stdout."""
    process = subprocess.run(
        [get_python_path(prefix), "-I", script, *args],
        cwd=working_directory,
        env=build_environment_variables(prefix),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if process.returncode:
        cause = process.stderr.strip().rpartition("\n")[2] or f"exit status {process.returncode}"
        error = RError(cause)
        error.add_note(process.stderr)
        raise error
    return process.stdout


def evaluate_r(prefix: Path, code: str) -> Any:
    """Evaluate R `code`: a named list becomes a dict, a vector a list of floats or strings."""
    with tempfile.TemporaryDirectory() as working_directory:
        code_file, json_file = (
            Path(working_directory, "code.R"),
            Path(working_directory, "value.json"),
        )
        write_text(code_file, code)
        # R would load and run the .RData file of the current directory.
        run_script(prefix, BRIDGE, code_file, json_file, working_directory=working_directory)
        return read_json(json_file)
