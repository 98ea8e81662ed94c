"""Set up the R environment, and record its location."""

from biasvar.book.sources.course_notes.r.environment import write_environment_record
from biasvar.orchestration.worker.context import open_job
from biasvar.project import R_SPEC

with open_job() as job:
    write_environment_record(R_SPEC, job.output["environment"], job.params["user_environment"])
