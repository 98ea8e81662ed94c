"""Running the workflow in a working directory, and inspecting its results."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest
import yaml

IS_FULL_RUN = bool(os.getenv("BIASVAR_FULL"))
ROOT = Path(__file__).parents[2]
WORKFLOW_FILES = ("Snakefile", "config", "envs", "profiles", "workflow")
# Logs contain times, and the R record contains a path.
MACHINE_SPECIFIC_FILES = ("logs/", "r-environment.json", ".written/r-environment.json")
# Intermediate files outlive their study, in case it is enabled again.
UNPUBLISHED_FILES = (*MACHINE_SPECIFIC_FILES, "fits/studies/", "data/")


@dataclass
class Project:
    """A working directory, with the checkout and the environment variables that build it."""

    directory: Path
    checkout: Path = ROOT
    environment: dict = field(default_factory=dict)

    @property
    def results(self):
        return self.directory / "results"

    @property
    def config(self):
        return yaml.safe_load((self.directory / "config/config.yaml").read_text())

    def write_config(self, config):
        (self.directory / "config").mkdir(parents=True, exist_ok=True)
        (self.directory / "config/config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
        return self

    def set_option(self, dotted_key, value):
        config = section = self.config
        *parents, key = dotted_key.split(".")
        for parent in parents:
            section = section.setdefault(parent, {})
        section[key] = value
        self.write_config(config)

    def copy_to(self, directory):
        shutil.copytree(self.directory, directory)
        return Project(directory, self.checkout, dict(self.environment))

    def copy_checkout(self, directory):
        """Switch to a copy of the workflow in `directory`, which the test may edit."""
        directory.mkdir()
        for name in WORKFLOW_FILES:
            copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy
            copy(ROOT / name, directory / name)
        self.checkout = directory
        return directory

    def start(self, *arguments, **popen_options):
        paths = ["--snakefile", self.checkout / "Snakefile", "--directory", self.directory]
        return subprocess.Popen(
            [sys.executable, "-Pm", "snakemake", *arguments, *paths],
            cwd=self.directory.parent,
            env=os.environ | self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **popen_options,
        )

    def run(self, *arguments, should_succeed=True, **popen_options):
        """Run Snakemake, and return its output."""
        process = self.start(*arguments, **popen_options)
        output, _ = process.communicate(timeout=1200)
        assert (process.returncode == 0) == should_succeed, output
        return output

    def run_jobs(self, *arguments):
        """Run Snakemake, and return the messages of the jobs that ran."""
        return parse_job_messages(self.run(*arguments))

    def list_pending_jobs(self, *arguments):
        return parse_job_messages(self.run(*arguments, "--dry-run"))

    def hash_outputs(self, excluded=MACHINE_SPECIFIC_FILES):
        files = {
            file.relative_to(self.results).as_posix(): file for file in self.results.rglob("*")
        }
        return {
            name: hashlib.sha256(file.read_bytes()).hexdigest()
            for name, file in files.items()
            if file.is_file() and not name.startswith(excluded)
        }

    def hash_published_outputs(self):
        return self.hash_outputs(excluded=UNPUBLISHED_FILES)


def mark_slow(*values):
    """Return a case for `parametrize` that runs only with BIASVAR_FULL=1."""
    return pytest.param(
        *values, marks=pytest.mark.skipif(not IS_FULL_RUN, reason="set BIASVAR_FULL=1")
    )


def parse_job_messages(output):
    return set(re.findall(r"^ *(?:\[ *\d+/\d+\]|Job \d+:) (.+)$", output, flags=re.MULTILINE))
