"""The docs cover every key, flag and public name, and their examples run."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd

import biasvar
from biasvar.cli import main
from biasvar.config import schema
from biasvar.config.loading import parse_yaml
from biasvar.config.resolution import resolve_config
from biasvar.orchestration.validation import check_studies
from tests.docs.pages import list_code_blocks, read_page


def test_every_config_key_is_documented():
    sections = [value for value in vars(schema).values() if isinstance(value, type(schema.Section))]
    keys = {key for section in sections for key in section.model_fields}
    assert "replicates_per_job" in keys
    assert [key for key in keys if f"`{key}`" not in read_page("docs/config.md")] == []


def test_every_command_and_flag_is_documented():
    terms = [f"biasvar {name}" for name in main.commands]
    for command in (main, *main.commands.values()):
        terms += [flag for param in command.params for flag in param.opts if flag.startswith("--")]
    assert "--target" in terms
    assert [term for term in terms if not re.search(rf"`{term}\b", read_page("docs/cli.md"))] == []


def test_every_public_name_is_documented():
    assert [name for name in biasvar.__all__ if f"bv.{name}" not in read_page("docs/api.md")] == []


def test_the_examples_of_the_api_page_run():
    namespace = {}
    exec("\n".join(list_code_blocks("docs/api.md", "python")), namespace)
    assert len(namespace["result"].table) > 1


def test_the_examples_of_the_config_page_pass_the_checks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sizes = range(30, 110)
    prices = [3.5 * size + size % 7 for size in sizes]
    homes = pd.DataFrame({"size": [size**1.1 for size in sizes], "town": ["a", "b"] * 40})
    homes.assign(price=prices).to_csv("homes.csv", index=False)
    examples = list_code_blocks("docs/config.md", "yaml")
    for example in examples:
        resolved = resolve_config(parse_yaml(example.encode(), "config.md"))
        check_studies(resolved)
        assert resolved.user_studies == ["homes"]
    assert examples


def test_the_tutorials_commands_run(tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    process = subprocess.run(
        ["sh", "-ec", "\n".join(list_code_blocks("docs/tutorial.md", "sh"))],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr
    assert "Report: results/report.html" in process.stdout
    terms = pd.read_csv(tmp_path / "results/studies/diabetes/decomposition.csv")
    assert set(terms["model"]) == {"linear", "knn", "tree", "forest", "boosting", "svr"}
    assert "svr" in (tmp_path / "results/report.html").read_text("utf-8")
