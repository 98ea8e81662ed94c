"""Read and clean a study's table, and its external test set if it has one."""

from pathlib import Path

from biasvar.orchestration.worker.context import open_job
from biasvar.tables.study_tables import read_tables_for_task, save_tables

with open_job() as job:
    reader_config = job.substitute_inputs(job.params["reader_config"])
    tables = read_tables_for_task(reader_config, job.params["task"])
    save_tables(tables, str(Path(job.output["rows"]).parent))
