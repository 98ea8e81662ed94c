"""Validate the studies, and write the fields of `Preflight`. No rule runs this; `Build` does."""

import yaml

from biasvar.book.discovery import list_declarations
from biasvar.book.figures import SourceFigure
from biasvar.config.resolution import resolve_config
from biasvar.decomposition.experiment import resolve_loss
from biasvar.files import write_json
from biasvar.models.serialization import deserialize_model_spec
from biasvar.orchestration.resources import estimate_rows_per_fit
from biasvar.orchestration.validation import check_studies, infer_task
from biasvar.orchestration.worker.context import open_job
from biasvar.sweeps.costs import estimate_seconds_per_training_set

with open_job() as job:
    resolved = resolve_config(yaml.load(job.params["config"], yaml.CSafeLoader))
    check_studies(resolved, check_files=not job.params["is_module"])

    costs: dict[str, dict[str, list[float]]] = {name: {} for name in resolved.studies}
    losses: dict[str, tuple[str, bool]] = {}
    for study_name, study in resolved.studies.items():
        for model_name in study.active_models:
            config = study.get_fit_config(model_name)
            model = deserialize_model_spec(model_name, config["model"])
            loss = resolve_loss(model, config["loss"])
            losses.setdefault(study_name, (loss.name, loss.is_classification))
            costs[study_name][model_name] = [
                estimate_seconds_per_training_set(model, row_count)
                for row_count in estimate_rows_per_fit(study)
            ]
    tasks = {name: infer_task(study, name) for name, study in resolved.studies.items()}
    figure_names = {
        source: [figure.name for figure in list_declarations(source, "figures", SourceFigure)]
        for source in resolved.sources
    }
    result = {"costs": costs, "losses": losses, "tasks": tasks, "figure_names": figure_names}
    write_json(job.output["result"], result)
