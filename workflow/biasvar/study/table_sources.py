"""Building a `TableSource` from the reader's tables."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from biasvar.datasets.dataset import Dataset
from biasvar.datasets.detected_split import DetectedSplit
from biasvar.datasets.terms_sample import draw_terms_sample
from biasvar.study.spec import TableSource
from biasvar.tables.study_tables import Tables


def build_table_source(
    tables: Tables, data: Mapping[str, Any], split: DetectedSplit | None = None
) -> TableSource:
    """Return the source for the keys "groups", "time" and "terms_sample" of the config's `data`.

    `split` replaces detection. If it is a sample's, `tables` must be that sample.
    """
    table, test = tables
    dataset = Dataset.from_clean_table(table, test, data["groups"], data["time"], split)
    is_sample = split is not None and split.row_indices is not None
    if data["terms_sample"] is None or is_sample:
        return TableSource(dataset)
    split = dataset.get_split_configuration(table.task == "classification").detected
    sample, sample_split = draw_terms_sample(table, split, data["terms_sample"])
    return TableSource(
        replace(dataset, detected_split=split),
        terms_dataset=Dataset.from_clean_table(
            sample, test, data["groups"], data["time"], sample_split
        ),
    )
