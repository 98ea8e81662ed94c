"""Draw the figures of one of the book's sources."""

from pathlib import Path

from biasvar.book.figures import draw_source_figures
from biasvar.book.results import SourceResults
from biasvar.orchestration.worker.context import open_job
from biasvar.plots.saving import save_figures

with open_job() as job:
    results = SourceResults(
        job.params["source"], job.params["study_configs"], job.results_directory
    )
    output_directory = str(Path(job.output["captions"]).parent)
    save_figures(draw_source_figures(results), output_directory, **job.params["style"])
