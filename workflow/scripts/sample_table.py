"""Detect the split of a study's table on all its rows, and draw the sample for the terms."""

from pathlib import Path

from biasvar.datasets.dataset import Dataset
from biasvar.datasets.terms_sample import draw_terms_sample
from biasvar.orchestration.worker.context import open_job
from biasvar.storage.archive import write_archive
from biasvar.tables.study_tables import convert_integer_labels, load_tables

with open_job() as job:
    table, test = load_tables(job.input["rows"], job.input.get("test_rows"))
    is_classification, data = table.task == "classification", job.params["data"]
    tables = convert_integer_labels(table, test) if is_classification else (table, test)
    dataset = Dataset.from_clean_table(*tables, data["groups"], data["time"])
    split = dataset.get_split_configuration(is_classification).detected
    sample, sample_split = draw_terms_sample(table, split, data["terms_sample"])
    write_archive(job.output["split"], split)
    write_archive(job.output["sample_split"], sample_split)
    sample.save(Path(job.output["sample_rows"]).parent)
