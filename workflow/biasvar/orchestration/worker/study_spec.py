"""The `StudySpec` of a job that fits models. Only those jobs' fingerprints include this module."""

from typing import Any

from biasvar.orchestration.worker.context import JobContext
from biasvar.storage.archive import read_archive
from biasvar.study.from_config import build_study_spec
from biasvar.study.spec import StudySpec


def load_study_spec(job: JobContext, model_configs: list[dict[str, Any]]) -> StudySpec:
    """Combine `model_configs` with the job's input tables, or with its generator's input files."""
    can_reselect = job.params.get("reselect", False)  # only the rule `forecast` depends on it
    if "rows" in job.input:
        from biasvar.tables.study_tables import load_tables

        tables = load_tables(job.input["rows"], job.input.get("test_rows"))
        split = read_archive(job.input["split"]) if "split" in job.input else None
        return build_study_spec(model_configs, tables, can_reselect, split)
    data = model_configs[0]["data"]
    data = data | {"parameters": job.substitute_inputs(data["parameters"])}
    model_configs = [config | {"data": data} for config in model_configs]
    return build_study_spec(model_configs, can_reselect=can_reselect)
