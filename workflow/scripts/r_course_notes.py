"""Generate the course notes' data in R."""

from biasvar.book.sources.course_notes.r.environment import get_ready_prefix
from biasvar.book.sources.course_notes.r.export import export_tables
from biasvar.orchestration.worker.context import open_job
from biasvar.project import R_SPEC

with open_job() as job:
    prefix = get_ready_prefix(R_SPEC, job.input["environment"], job.params["user_environment"])
    export_tables(R_SPEC, prefix, job.output)
