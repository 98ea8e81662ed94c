"""The study that `biasvar table` and `compare` run on a table when no models are given."""

from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

from biasvar.datasets.dataset import Dataset
from biasvar.datasets.validation import check_target_scale
from biasvar.errors import InputError
from biasvar.evaluation.cross_validation import ValidationSpec
from biasvar.metrics.losses.registry import get_loss
from biasvar.study.defaults.dataset_summary import DatasetSummary
from biasvar.study.defaults.plan import StudyPlan, extend_sweeps, plan_study
from biasvar.study.defaults.sample_sizes import choose_sample_sizes
from biasvar.study.segments import TestedRows
from biasvar.study.spec import ExperimentSpec, StudySpec, TableSource
from biasvar.study.table_sources import build_table_source
from biasvar.tables import CleanTable
from biasvar.tables.sampling import sample_table
from biasvar.tables.study_tables import Tables, convert_integer_labels

# Trees treat smaller differences as rounding error, and boosting stores targets as float32.
TARGET_DEVIATION_RANGE = (1e-5, 1e15)
SAMPLE_REMARK = (
    "All the rows would need too much memory once their features are encoded. To use more, set "
    "--sample or drop features."
)


@dataclass(frozen=True, eq=False)
class DefaultStudy:
    """A table and its plan. `compare` runs `build_spec`; `biasvar table` writes it as a config.

    `reader_options` are the keys of the config's `data` that say how `tables` were read.
    """

    tables: Tables
    source: TableSource
    reader_options: dict[str, Any]
    terms_sample: int | None
    plan: StudyPlan

    @property
    def dataset(self) -> Dataset:
        return self.source.dataset

    def build_spec(self, seed: int) -> StudySpec:
        """Return the specification that the workflow would build from the equivalent config."""
        plan = self.plan
        validations = [ValidationSpec("kfold", plan.fold_count)]
        models = {
            family.name: ExperimentSpec(
                family.build_model(), plan.loss, plan.replicates, family.preprocess, validations
            )
            for family in sorted(plan.families, key=attrgetter("name"))  # the order in a config
        }
        return StudySpec(
            replace(self.source, n_train=plan.train_sizes),
            models,
            seed,
            example_count=plan.example_count,
            tested_rows=TestedRows.from_tables(*self.tables),
            can_reselect=True,
        )


def resolve_task(task: Any, loss: str | None) -> Any:
    """Return the task that `loss` implies, or `task` without one. Raise if the two conflict."""
    if loss is None:
        return task
    implied_task = "classification" if get_loss(loss).is_classification else "regression"
    if task not in (None, implied_task):
        raise InputError(
            f"The loss {loss} is for {implied_task}, and the task is {task}. Change one."
        )
    return implied_task


def build_default_study(
    table: CleanTable,
    test: CleanTable | None,
    reader_options: dict[str, Any],
    loss: str | None,
    replicates: int | None,
    n_jobs: int | None = 1,
) -> DefaultStudy:
    """Plan the default study of `table`, with a sample for the terms if it is large.

    `reader_options` needs the keys "groups" and "time". If its "sample" is set, `table` must be
    that sample, and is not sampled further.
    """
    sample_size, terms_sample_size, remarks = reader_options.get("sample"), None, []
    if sample_size is None:
        sample_size, terms_sample_size = choose_sample_sizes(table)
        table = sample_table(table, sample_size)
        if sample_size is not None:
            remarks.append(SAMPLE_REMARK)
    reader_options = reader_options | {"sample": sample_size}
    is_classification = table.task == "classification"
    fitted_tables = convert_integer_labels(table, test) if is_classification else (table, test)
    data = reader_options | {"terms_sample": terms_sample_size}
    source = build_table_source(fitted_tables, data)

    resolved_loss = get_loss(loss, is_classification)
    if not resolved_loss.is_classification:
        y = source.get_full_table(resolved_loss).dataset.y
        check_target_scale(y - y.mean(axis=0), TARGET_DEVIATION_RANGE)
    scheme = source.build_validation_scheme(source.get_table(resolved_loss), seed=0)
    requested_loss = resolved_loss.name if loss else None
    plan = plan_study(DatasetSummary.from_scheme(scheme), requested_loss, replicates)
    plan = extend_sweeps(plan, scheme, scheme.seed, n_jobs)
    plan = replace(plan, remarks=[*remarks, *plan.remarks])
    return DefaultStudy((table, test), source, reader_options, terms_sample_size, plan)
