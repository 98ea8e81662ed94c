"""`JobGraph` agrees with the DAG that Snakemake derives from the same rules."""

import json
import subprocess
import sys

import pytest

from biasvar.project import SNAKEFILE

# It loads the real Snakefile as a module, and dumps both graphs in place of running any job.
PARENT_SNAKEFILE = """
import json, sys

module bv:
    snakefile: {snakefile!r}
    config: {config!r}
    prefix: "analysis"

use rule * from bv as bv_*

onstart:
    def is_data(file):
        return "/jobs/" not in file

    expected = {{
        str(job.log): [sorted(filter(is_data, job.input)), sorted(job.output)]
        for job in workflow.dag.jobs
        if job.log
    }}
    actual = {{job.log: [sorted(job.inputs), sorted(job.outputs)] for job in bv.build._graph}}
    print(json.dumps([expected, actual]))
    sys.exit(0)
"""
MODELS = {"ridge": {"estimator": "sklearn.linear_model.Ridge"}}
STUDIES = {
    "table": {"data": {"table": "train.csv", "target": "y"}, "replicates_per_job": 3},
    "tested": {
        "data": {"table": "train.csv", "test": "test.csv", "target": "y"},
        "challenger": False,
    },
    "simulated": {"data": {"generator": "sine", "n_train": 10}},
    "from-r": {"data": {"table": "results/data/course-notes/bodyfat-all.csv", "target": "BodyFat"}},
}


@pytest.fixture(scope="module")
def graphs(tmp_path_factory):
    directory = tmp_path_factory.mktemp("graph")
    studies = {name: study | {"replicates": 6, "models": MODELS} for name, study in STUDIES.items()}
    config = {"sources": ["course-notes", "wiki"], "studies": studies}
    snakefile = PARENT_SNAKEFILE.format(snakefile=str(SNAKEFILE), config=config)
    (directory / "Snakefile").write_text(snakefile)
    (directory / "train.csv").touch()
    (directory / "test.csv").touch()
    command = [sys.executable, "-Pm", "snakemake", "bv_all", "--cores=1", "--scheduler=greedy"]
    process = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    assert process.stdout, process.stderr
    return json.loads(process.stdout)


def test_jobs_have_the_inputs_and_outputs_of_the_snakemake_dag(graphs):
    expected, actual = graphs
    assert actual == expected
    inputs, outputs = actual["analysis/results/logs/read_table/tested.log"]
    assert inputs == ["test.csv", "train.csv"]
    assert "analysis/results/data/studies/tested/test/table.parquet" in outputs
