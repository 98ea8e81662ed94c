"""Fit the models of the book's opening lesson."""

from biasvar.book.lesson_fits import fit_lesson
from biasvar.orchestration.worker.context import open_job
from biasvar.storage.archive import write_archive

with open_job() as job:
    write_archive(job.output["fits"], fit_lesson(job.params["seed"]))
