"""Score the challenger on a study's table, and measure its learning curve."""

from biasvar.orchestration.worker.context import open_job
from biasvar.orchestration.worker.study_spec import load_study_spec
from biasvar.storage.archive import write_archive
from biasvar.study.assessment import fit_challenger

with open_job() as job:
    spec = load_study_spec(job, [job.params["model_config"]])
    write_archive(job.output["score"], fit_challenger(spec, job.threads, job.params["forecast"]))
