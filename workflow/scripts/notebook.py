"""Write a source's notebook, with the answers to its exercises."""

from biasvar.book.notebooks import write_notebook
from biasvar.orchestration.worker.context import open_job

with open_job() as job:
    write_notebook(job.wildcards["source"], job.output["notebook"])
