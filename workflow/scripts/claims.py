"""Evaluate the claims of the book's sources."""

from biasvar.book.claims import evaluate_claims
from biasvar.book.results import SourceResults
from biasvar.files import write_csv
from biasvar.orchestration.worker.context import open_job

with open_job() as job:
    source_results = [
        SourceResults(source, job.params["study_configs"], job.results_directory)
        for source in job.params["sources"]
    ]
    write_csv(job.output["claims"], evaluate_claims(source_results))
