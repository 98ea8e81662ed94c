"""Fingerprints come from static analysis. These tests compare them with the imports at run time."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from biasvar.orchestration.fingerprints.library_code import list_script_files, list_source_files

# A job's digest includes those of its upstream jobs.
FIT_SCRIPTS = ["read_table", "fit"]
STUDY_SCRIPTS = [*FIT_SCRIPTS, "forecast", "decompose"]
TRACING_SCRIPT = """
import json, runpy, sys
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
print(json.dumps([m.__file__ for name, m in sys.modules.items() if name.startswith("biasvar")]))
"""


def trace_imports(project, log):
    """Rerun the command that starts `log`, and return the biasvar files that it imports."""
    _, *command = shlex.split((project.results / "logs" / log).read_text().splitlines()[0])
    output = subprocess.check_output(
        [sys.executable, "-Pc", TRACING_SCRIPT, *command], cwd=project.directory
    )
    return set(map(Path, json.loads(output.splitlines()[-1])))


@pytest.mark.parametrize(
    ("fixture", "log", "scripts", "source_prefix"),
    [
        ("project", "read_table/homes.log", ["read_table"], None),
        ("project", "fit/homes/knn/block-0.log", FIT_SCRIPTS, None),
        ("project", "fit/wave/shrunk/block-0.log", FIT_SCRIPTS, None),
        ("project", "challenge/homes.log", ["read_table", "challenge"], None),
        ("project", "forecast/homes.log", [*FIT_SCRIPTS, "forecast"], None),
        ("project", "decompose/homes.log", STUDY_SCRIPTS, None),
        ("project", "figures/studies/homes.log", [*STUDY_SCRIPTS, "study_figures"], None),
        ("project", "provenance.log", ["provenance"], None),
        ("project", "report.log", [*STUDY_SCRIPTS, "report"], None),
        ("notes_project", "r_course_notes.log", ["r_course_notes"], None),
        ("notes_project", "course_notes_fits.log", ["read_table", "course_notes_fits"], None),
        (
            "notes_project",
            "figures/course-notes.log",
            [*FIT_SCRIPTS, "decompose", "source_figures"],
            "figures",
        ),
        ("notes_project", "claims.log", [*FIT_SCRIPTS, "decompose", "claims"], "claims"),
        ("notes_project", "report.log", [*FIT_SCRIPTS, "decompose", "report"], ""),
    ],
)
def test_fingerprint_covers_the_imports_of_its_script(
    fixture, log, scripts, source_prefix, request
):
    extra_files = (
        [] if source_prefix is None else list_source_files(["course-notes"], source_prefix)
    )
    covered = {file for script in scripts for file in list_script_files(script, extra_files)}
    assert trace_imports(request.getfixturevalue(fixture), log) - covered == set()
