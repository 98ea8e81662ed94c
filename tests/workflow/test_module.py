"""Another workflow uses this one as a module, as docs/workflow.md shows."""

import json
import subprocess
import sys

import pandas as pd

from tests.docs.pages import list_code_blocks
from tests.workflow.builds import parse_job_messages


def test_a_module_builds_its_own_config_under_its_prefix(project_template, tmp_path):
    (tmp_path / "Snakefile").write_text(list_code_blocks("docs/workflow.md", "python")[0])
    (tmp_path / "raw.csv").write_bytes((project_template.directory / "my homes.csv").read_bytes())
    (tmp_path / "results").mkdir()
    (tmp_path / "results/report.html").write_text("the other workflow's")

    def run_snakemake(*options):
        command = [sys.executable, "-Pm", "snakemake", "--cores=1", "--force-use-threads", *options]
        process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert process.returncode == 0, process.stderr
        return process.stdout + process.stderr

    assert "Fitting knn in homes, block 0" in parse_job_messages(run_snakemake())
    results = tmp_path / "analysis/results"
    terms = pd.read_csv(results / "studies/homes/decomposition.csv")
    assert set(terms["n_neighbors"]) == {1, 5, 15}
    provenance = json.loads((results / "provenance.json").read_text())
    assert provenance["config"]["sources"] == []
    assert list(provenance["input_sha256"]) == ["clean/homes.csv"]
    assert (results / "report.html").exists()
    parent_results = [file.read_text() for file in (tmp_path / "results").iterdir()]
    assert parent_results == ["the other workflow's"]
    assert "Nothing to be done" in run_snakemake()
    (tmp_path / "raw.csv").write_text((tmp_path / "raw.csv").read_text() + "1,1,1\n")
    assert "Reading the table of homes" in parse_job_messages(run_snakemake("--dry-run"))
