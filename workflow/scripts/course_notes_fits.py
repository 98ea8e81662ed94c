"""Fit the course notes' models to R's samples."""

from biasvar.book.sources.course_notes.fits import fit_tables
from biasvar.files import write_csv
from biasvar.orchestration.worker.context import open_job
from biasvar.orchestration.worker.study_spec import load_study_spec
from biasvar.study.runner import build_experiment

with open_job() as job:
    model_config = job.params["model_config"]
    tree_experiment = build_experiment(load_study_spec(job, [model_config]), model_config["name"])
    tables = fit_tables(job.input["curve"], job.input["mixture"], tree_experiment)
    for name, table in tables.items():
        write_csv(job.output[name], table)
