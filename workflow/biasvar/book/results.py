"""Access to the study results that a source's figures, claims and chapter use."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from biasvar.book.config_overrides import StudyConfigs, load_default_studies
from biasvar.decomposition.measurement import ExampleFits
from biasvar.decomposition.results import Decomposition
from biasvar.decomposition.terms import Z_95
from biasvar.errors import InputError
from biasvar.output_paths import get_details_file
from biasvar.study.results import StudyResults
from biasvar.summary.formatting import format_number, format_param_value, format_with_margin

MIN_EXAMPLES = 2  # needed to show variance
NEGLIGIBLE_FRACTION = 1e-5  # a term below this fraction of the error is reported as 0
# These are reliable even where the mean test error is unstable.
ALWAYS_STABLE_TERMS = ("noise", "train_error", "bayes_error")


class MissingResultError(InputError):
    """A config override removed a model or a value that a figure or a claim needs.

    The message names the config key and the remedy.
    """


@dataclass(frozen=True)
class Estimate:
    """A value and its standard error; `str` gives the 95% margin.

    `reliable` is False for an unstable mean, as in the results' column of that name.
    """

    value: float
    se: float = 0.0
    reliable: bool = True

    @classmethod
    def from_row(cls, row: pd.Series, term: str) -> Self:
        """Read the column `term` and its standard error from a row of a result table."""
        is_stable = bool(row["reliable"])
        is_negligible = is_stable and abs(row[term]) < NEGLIGIBLE_FRACTION * row["error"]
        value = 0.0 if is_negligible else row[term]
        return cls(value, row[f"{term}_se"], is_stable or term in ALWAYS_STABLE_TERMS)

    @classmethod
    def from_samples(cls, values: ArrayLike) -> Self:
        """Estimate the mean of independent `values`, such as paired differences of replicates."""
        samples = np.asarray(values, dtype=float)
        return cls(samples.mean(), samples.std(ddof=1) / np.sqrt(len(samples)))

    def scale(self, factor: float) -> Estimate:
        """Return this estimate multiplied by the positive constant `factor`."""
        return Estimate(factor * self.value, factor * self.se, self.reliable)

    def __str__(self) -> str:
        if not self.reliable:
            return f"{format_number(self.value)} (unstable)"
        return format_with_margin(self.value, Z_95 * self.se)


@dataclass(frozen=True, eq=False)
class SourceResults:
    """The results of one source's studies, loaded on demand from `results_directory`.

    In the methods, `study` is a name without the source prefix, `model` defaults to the study's
    first model, and `filters` selects rows of the result table by column value. A missing model
    or value raises `MissingResultError`. `accessed_studies` collects the studies that were read.
    """

    source: str
    study_configs: StudyConfigs
    results_directory: Path = Path("results")
    accessed_studies: set[str] = field(default_factory=set)
    _cache: dict[str, Any] = field(default_factory=dict)

    def make_error(self, key: str, remedy: str) -> MissingResultError:
        """Return the error for the config key `key`, which starts with the study's name."""
        return MissingResultError(f"reproductions.{self.source}.{key}: {remedy}.")

    def get_config(self, study: str) -> dict[str, Any]:
        """Return the config of `study`, with defaults filled in."""
        return self.study_configs[f"{self.source}.{study}"]

    def get_model(self, study: str, model: str | None = None) -> Decomposition:
        """Return the decomposition of `model`."""
        self.accessed_studies.add(study)
        if study not in self._cache:
            details_file = get_details_file(f"{self.source}.{study}")
            study_directory = (self.results_directory.parent / details_file).parent
            self._cache[study] = StudyResults.load(study_directory).models
        model = model or self._get_default_model(study)
        if model not in self._cache[study]:
            remedy = "this model is needed; do not turn it off"
            raise self.make_error(f"{study}.models.{model}", remedy)
        return self._cache[study][model]

    def get_rows(self, study: str, model: str | None = None, /, **filters: Any) -> pd.DataFrame:
        """Return the rows of the result table that match `filters`."""
        rows = self.get_model(study, model).table
        for column, value in filters.items():
            rows = rows[rows[column] == value] if column in rows else rows[:0]
            if rows.empty:
                section = "data"
                if column != "n_train":
                    section = f"models.{model or self._get_default_model(study)}.sweep"
                remedy = f"add {format_param_value(value)} to the list"
                raise self.make_error(f"{study}.{section}.{column}", remedy)
        return rows

    def get_row(self, study: str, model: str | None = None, /, **filters: Any) -> pd.Series:
        """Return the row that matches `filters`; if several training sizes do, the last."""
        return self.get_rows(study, model, **filters).iloc[-1]

    def get_best_row(self, study: str, model: str | None = None, /, **filters: Any) -> pd.Series:
        """Return the matching row with the lowest error, preferring reliable rows."""
        rows = self.get_rows(study, model, **filters)
        return rows.sort_values(["reliable", "error"], ascending=[False, True]).iloc[0]

    def get_term(
        self, term: str, study: str, model: str | None = None, /, **filters: Any
    ) -> Estimate:
        """Return the column `term` of the row that `get_row` selects."""
        return Estimate.from_row(self.get_row(study, model, **filters), term)

    def get_examples(
        self, study: str, model: str | None = None, /, **filters: Any
    ) -> tuple[ExampleFits, int]:
        """Return `(examples, param_index)` for the row that `get_row` selects."""
        decomposition = self.get_model(study, model)
        examples = decomposition.examples
        if not examples or len(examples[0].predictions) < MIN_EXAMPLES:
            raise self.make_error(f"{study}.examples", f"set it to {MIN_EXAMPLES} or more")
        row_index = self.get_rows(study, model, **filters).index[-1]
        grid_size = len(decomposition.table) // len(decomposition.test_sets)
        size_index, param_index = divmod(row_index, grid_size)
        return examples[size_index], param_index

    def read_csv(self, stage: Literal["data", "fits"], name: str) -> pd.DataFrame:
        """Read the table `<stage>/<source>/<name>.csv`, which one of the source's rules wrote."""
        path = str(Path(self.results_directory, stage, self.source, f"{name}.csv"))
        if path not in self._cache:
            self._cache[path] = pd.read_csv(path)
        return self._cache[path]

    def _get_default_model(self, study: str) -> str:
        """Return the first model of the default config, so that an override cannot replace it."""
        return min(load_default_studies(self.source)[f"{self.source}.{study}"]["models"])


def list_estimates(rows: pd.DataFrame, term: str) -> list[Estimate]:
    """List the estimate of `term` in each of `rows`."""
    return [Estimate.from_row(row, term) for _, row in rows.iterrows()]


def get_end_rows(rows: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Return the first and the last of `rows`."""
    return rows.iloc[0], rows.iloc[-1]


def get_end_estimates(rows: pd.DataFrame, term: str) -> tuple[Estimate, Estimate]:
    """Return the estimates of `term` in the first and the last of `rows`."""
    first, last = get_end_rows(rows)
    return Estimate.from_row(first, term), Estimate.from_row(last, term)
