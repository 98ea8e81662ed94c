"""The specification of a study: its data source, its models and how to measure them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from numpy.typing import ArrayLike

from biasvar.arrays import Features
from biasvar.datasets.dataset import Dataset
from biasvar.datasets.process import Process
from biasvar.datasets.validation import CheckedTable
from biasvar.decomposition.resampling.base import ResamplingScheme, TableScheme
from biasvar.decomposition.resampling.registry import make_simulation_schemes, make_table_schemes
from biasvar.errors import InputError
from biasvar.evaluation.cross_validation import ValidationSpec
from biasvar.metrics.losses.base import Loss
from biasvar.models.introspection import may_select_column
from biasvar.models.spec import ModelSpec
from biasvar.study.segments import TestedRows


def resolve_loss_name(loss: str | None, exposure: object) -> str | None:
    """Default `loss` to "poisson" if there is an `exposure`. None leaves it to the model's type."""
    if loss is None and exposure is not None:
        return "poisson"
    return loss


@dataclass(frozen=True, eq=False)
class TableSource:
    """Training sets resampled from `dataset`. A table with a time axis is split by time.

    `terms_dataset` is a sample of `dataset` with the same split. If it is set, the terms and their
    cross-validation use only its rows, whose indices in a `TestSet` are still those of `dataset`.
    """

    dataset: Dataset
    n_train: int | Sequence[int] | None = None
    resampling: str = "disjoint"
    terms_dataset: Dataset | None = None

    def get_table(self, loss: Loss, model: ModelSpec | None = None) -> CheckedTable:
        """Return the rows for the terms, without group identifiers that `model` does not select."""
        return _get_model_table(self.terms_dataset or self.dataset, loss, model)

    def get_full_table(self, loss: Loss, model: ModelSpec | None = None) -> CheckedTable:
        """Return all the rows, of which `get_table` may be a sample, with the same columns."""
        return _get_model_table(self.dataset, loss, model)

    def build_schemes(
        self, loss: Loss, seed: int, model: ModelSpec
    ) -> tuple[Sequence[ResamplingScheme], Features]:
        """Return a scheme for each training size, and the features that `model` will receive."""
        table = self.get_table(loss, model)
        return self.build_table_schemes(table, seed), table.dataset.X

    def build_validation_scheme(self, table: CheckedTable, seed: int) -> TableScheme:
        """Return the scheme at the default training size, whose folds cover all of `table`."""
        return replace(self, n_train=None).build_table_schemes(table, seed)[0]

    def build_table_schemes(self, table: CheckedTable, seed: int) -> list[TableScheme]:
        """Return a scheme on `table` for each training size."""
        if table.times is None:
            return make_table_schemes(table, self.resampling, self.n_train, seed)
        if self.resampling not in ("disjoint", "time"):
            raise InputError(
                f"The rows are ordered in time, and resampling={self.resampling!r} would mix past "
                "and future. Omit `resampling`, or set `time` to none."
            )
        return make_table_schemes(table, "time", self.n_train, seed)


def _get_model_table(dataset: Dataset, loss: Loss, model: ModelSpec | None) -> CheckedTable:
    split = dataset.get_split_configuration(loss.is_classification)
    if not loss.is_classification:
        loss.check_targets(split.table.dataset.y)
    unused_columns = [
        column
        for column in split.group_columns
        if model is None or not may_select_column(model.estimator, column)
    ]
    return split.table.drop_columns(unused_columns)


@dataclass(frozen=True, eq=False)
class ProcessSource:
    """Training sets drawn from `process`. The other fields are the parameters of `simulate`."""

    process: Process
    n_train: int | Sequence[int] | None = None
    n_test: int = 1000
    fixed_inputs: bool = False
    in_sample: bool = False
    test_inputs: ArrayLike | None = None

    def build_schemes(
        self, loss: Loss, seed: int, model: ModelSpec
    ) -> tuple[Sequence[ResamplingScheme], Features]:
        """Return a scheme for each training size, and features like those `model` will receive."""
        schemes = make_simulation_schemes(
            self.process,
            loss,
            self.n_train,
            seed,
            self.n_test,
            fixed_inputs=self.fixed_inputs,
            in_sample=self.in_sample,
            test_inputs=self.test_inputs,
        )
        return schemes, schemes[0].test_set.features


@dataclass(frozen=True, eq=False)
class ExperimentSpec:
    """One model of a study, and how to measure it.

    Each of `validations` estimates the error over the sweep. On a process it does so on each of
    `sample_count` independent samples.
    """

    model: ModelSpec
    loss: str | None = None
    replicates: int = 200
    preprocess: str = "none"
    validations: Sequence[ValidationSpec] = ()
    sample_count: int = 1
    diversity: bool = False


@dataclass(frozen=True, eq=False)
class StudySpec:
    """Models that are measured on the same training sets.

    `example_count` is the number of fits kept for plots. `tested_rows` has a table's columns, for
    dividing its rows into segments. `scoring` is anything that `resolve_scorers` accepts.
    With `can_reselect`, a winner among `models` is compared with the challenger again when it is
    fitted on more rows.
    """

    data: TableSource | ProcessSource
    models: dict[str, ExperimentSpec]
    seed: int
    exact: bool = True
    fast: bool = True
    example_count: int = 0
    tested_rows: TestedRows | None = None
    scoring: Any = None
    can_reselect: bool = False
