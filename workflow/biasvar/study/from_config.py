"""Building a `StudySpec` from a study in the config."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from biasvar.datasets.dataset import Dataset
from biasvar.datasets.detected_split import DetectedSplit
from biasvar.datasets.generators import generator
from biasvar.datasets.rng import make_rng
from biasvar.decomposition.experiment import resolve_loss
from biasvar.errors import InputError
from biasvar.evaluation.cross_validation import ValidationSpec
from biasvar.models.serialization import deserialize_model_spec
from biasvar.study.segments import TestedRows
from biasvar.study.spec import (
    ExperimentSpec,
    ProcessSource,
    StudySpec,
    TableSource,
    resolve_loss_name,
)

if TYPE_CHECKING:
    from biasvar.tables.study_tables import Tables


def build_study_spec(
    fit_configs: list[dict[str, Any]],
    tables: Tables | None = None,
    can_reselect: bool = False,
    split: DetectedSplit | None = None,
) -> StudySpec:
    """Build a study from each model's `StudyConfig.get_fit_config`, with a "seed" key added.

    A study on a file also needs the `tables` that were read from it. `split` replaces their
    detection.
    """
    models = {config["name"]: _build_experiment_spec(config) for config in fit_configs}
    shared = fit_configs[0]
    source: TableSource | ProcessSource
    if tables is not None:
        source = _build_file_source(shared["data"], tables, list(models.values()), split)
        tested_rows = TestedRows.from_tables(*tables)
    elif shared["data"]["rows"] is not None:
        source = _build_sampled_source(shared["data"], shared["seed"])
        tested_rows = TestedRows.from_arguments(source.dataset.X, source.dataset.y)
    else:
        source, tested_rows = _build_process_source(shared["data"]), None
    return StudySpec(
        source,
        models,
        shared["seed"],
        exact=shared["exact"],
        example_count=shared["examples"],
        tested_rows=tested_rows,
        scoring=shared["scoring"],
        can_reselect=can_reselect,
    )


def _build_experiment_spec(config: dict[str, Any]) -> ExperimentSpec:
    selection = config["selection"] or {"methods": [], "samples": 1}
    return ExperimentSpec(
        model=deserialize_model_spec(config["name"], config["model"]),
        loss=resolve_loss_name(config["loss"], config["data"].get("exposure")),
        replicates=config["replicates"],
        preprocess=config["model"]["preprocess"],
        validations=[
            ValidationSpec(method, selection["folds"], selection["resamples"])
            for method in selection["methods"]
        ],
        sample_count=selection["samples"],
        diversity=config["model"]["diversity"],
    )


def _build_file_source(
    data: dict[str, Any],
    tables: Tables,
    experiments: list[ExperimentSpec],
    split: DetectedSplit | None,
) -> TableSource:
    # Imported here, so that studies on a process do not load the table readers.
    from biasvar.study.table_sources import build_table_source
    from biasvar.tables.study_tables import convert_integer_labels

    if all(resolve_loss(spec.model, spec.loss).is_classification for spec in experiments):
        tables = convert_integer_labels(*tables)
    source = build_table_source(tables, data, split)
    if any(spec.model.is_pairwise for spec in experiments):
        if data["terms_sample"] is not None:
            raise InputError(
                "terms_sample cannot sample a precomputed kernel or distance matrix. Remove it."
            )
        source = replace(source, dataset=replace(source.dataset, is_pairwise=True))
    return replace(source, n_train=data["n_train"], resampling=data["resampling"])


def _build_sampled_source(data: dict[str, Any], seed: int) -> TableSource:
    """Draw one sample from the generator, and treat it as a table."""
    process = generator(data["generator"], **data["parameters"])
    X, y = process.sample(data["rows"], make_rng(seed, "table"))
    groups = None if process.groups is None else X[:, process.groups]
    time = None if process.time is None else X[:, process.time]
    return TableSource(Dataset(X, y, groups, time), data["n_train"], data["resampling"])


def _build_process_source(data: dict[str, Any]) -> ProcessSource:
    return ProcessSource(
        generator(data["generator"], **data["parameters"]),
        n_train=data["n_train"],
        n_test=data["n_test"],
        fixed_inputs=data["fixed_inputs"],
        in_sample=data["in_sample"],
    )
