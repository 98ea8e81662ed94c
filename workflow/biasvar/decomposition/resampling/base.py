"""The interface between the engine and a resampling scheme, and the base for schemes on a table."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import TYPE_CHECKING, ClassVar, Protocol, Self

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.batch import Batch, IndexedDataset
from biasvar.datasets.records import TestSet
from biasvar.datasets.rng import draw_estimator_seed, make_rng
from biasvar.datasets.sampling_units import SamplingUnits
from biasvar.datasets.validation import CheckedTable
from biasvar.decomposition.replicate_errors import ReplicateErrors
from biasvar.decomposition.terms import Terms
from biasvar.errors import InputError
from biasvar.limits import MAX_VALIDATION_FITS
from biasvar.metrics.losses.base import Loss
from biasvar.storage.records import Record

if TYPE_CHECKING:  # Stored results must open without scikit-learn.
    from biasvar.models.spec import ModelSpec

# StratifiedGroupKFold loops over the groups in Python, which takes minutes on a large table.
MAX_SPLITTER_GROUPS = 10_000
TEST_FRACTION = 0.2
MIN_GROUPS = 5

# The fits of several replicates, with one batch for each training set of a replicate.
Draw = tuple[Batch, ...]
TrainTestRows = tuple[Array, Array]


class Moments(Protocol):
    """A `Record` that summarizes a block of replicates, and merges with those of other blocks."""

    @property
    def replicate_errors(self) -> ReplicateErrors | None:
        """None for moments that are computed exactly, without replicates."""

    def merge(self, other: Self) -> Self: ...


class ResamplingScheme[MomentsT: Moments](Record, ABC, has_plugins=True):
    """A way to draw training sets, and to estimate the terms from the fits on them.

    An instance serves one training size. Stored results refer to the class, so `compute_terms` and
    `describe_method` are class methods.
    """

    # A warning that accompanies every diagnosis, if the scheme's terms are biased.
    caveat: ClassVar[str] = ""

    @property
    @abstractmethod
    def test_set(self) -> TestSet:
        """The points at which the terms are measured."""

    @abstractmethod
    def draw_batches(self, replicates: range) -> list[Draw]:
        """Draw training sets and test rows, which depend only on the seed and the replicate."""

    @abstractmethod
    def accumulate_moments(
        self,
        loss: Loss,
        draw: Draw,
        predictions: list[Array],
        previous: MomentsT | None,
        jackknife_group_count: int,
    ) -> MomentsT:
        """Return the moments of `draw` merged into `previous`, which may be modified in place.

        `predictions` has one array for each batch, of shape (fits, query rows, grid_size, outputs).
        """

    @classmethod
    @abstractmethod
    def compute_terms(cls, loss: Loss, test_set: TestSet, moments: MomentsT) -> Terms:
        """Compute the terms and their standard errors."""

    @classmethod
    @abstractmethod
    def describe_method(cls, test_set: TestSet, replicates: int | None) -> str:
        """Return a phrase for the source of the terms, such as "from 200 fresh training sets"."""

    @abstractmethod
    def iter_validation_schemes(self, count: int) -> Iterator[TableScheme]:
        """Yield a scheme for each of up to `count` tables on which to cross-validate."""

    def compute_exact_moments(
        self, model: ModelSpec, loss: Loss, predict: Callable[[Batch], Array]
    ) -> Moments | None:
        """Return moments that need no replicates, or None. `predict` fits `model` on a batch."""
        return None

    def draw_example_batches(self, replicates: range) -> list[Batch]:
        """Draw training sets that all have the same test rows, for plotting individual fits."""
        return [draw[0] for draw in self.draw_batches(replicates)]

    def count_scored_rows(self, batch: Batch) -> int:
        """Return the number of leading test rows on which the error of a fit is measured."""
        return batch.test.shape[1]

    def compute_truth(self, X: Array) -> Array | None:
        """Return the expected target at `X`, or None if it is unknown."""
        return None


@dataclass(frozen=True, eq=False)
class TableScheme[MomentsT: Moments](ResamplingScheme[MomentsT]):
    """A scheme that resamples a table. The defaults assume independent rows or groups."""

    name: ClassVar[str]  # the value of `resampling` that selects the scheme

    table: CheckedTable
    seed: int
    requested_size: int | None = None  # the user's `n_train`

    def __post_init__(self) -> None:
        if self.table.groups is not None and len(self.units) < MIN_GROUPS:
            raise InputError(
                f"{len(self.units)} groups are too few to split: at least {MIN_GROUPS} are needed."
            )

    @cached_property
    def units(self) -> SamplingUnits:
        return SamplingUnits.from_table(self.table)

    @property
    def has_external_test_set(self) -> bool:
        return len(self.table.external_test_rows) > 0

    @property
    def test_size(self) -> int:
        """The number of the table's own rows that are held out for testing."""
        if self.has_external_test_set:
            return 0
        return max(1, round(TEST_FRACTION * self.table.row_count))

    @property
    def min_train_size(self) -> int:
        """The smallest training size at which every training set has two classes."""
        if self.units.strata is None:
            return 1
        class_counts = np.bincount(self.units.strata)
        if len(class_counts) < 2:
            return 1
        second_largest_count = max(1, int(np.sort(class_counts)[-2]))
        rounding_margin = round(len(class_counts) * self.units.sizes.mean())
        return ceil(self.table.row_count / second_largest_count) + rounding_margin

    @cached_property
    def holdout_split(self) -> tuple[Array, SamplingUnits]:
        """One fixed set of test rows, and the units that remain for training."""
        if self.has_external_test_set:
            return self.table.external_test_rows, self.units
        rng = make_rng(self.seed, "hold out")
        (test_rows,) = self.units.partition_rows(rng, [self.test_size])
        train_rows = np.setdiff1d(self.units.rows, test_rows)
        return np.sort(test_rows), SamplingUnits.from_table(self.table, train_rows)

    def make_test_set(self, rows: Array, n_train: int) -> TestSet:
        """Build the test set from `rows` of the dataset."""
        table, dataset = self.table, self.table.dataset
        target = dataset.y[rows]
        if dataset.classes is not None:
            target = np.eye(dataset.output_count)[target[:, 0]]
        if self.has_external_test_set:
            original_rows, clusters = rows - table.row_count, None
        else:
            original_rows, clusters = rows, None if table.groups is None else table.groups[rows]
        if table.original_test_indices is not None:
            original_rows = table.original_test_indices[original_rows]
        return TestSet(
            self.name,
            n_train,
            target,
            rows=original_rows,
            clusters=clusters,
            classes=dataset.classes,
            weights=get_row_weights(dataset, rows),
        )

    def iter_validation_schemes(self, count: int) -> Iterator[TableScheme]:
        yield self

    def draw_training_sets(
        self, rows: Array, sizes: Sequence[int], rng: np.random.Generator
    ) -> list[Array]:
        """Draw subsets of `rows` with approximately these `sizes` that share no row or group."""
        return SamplingUnits.from_table(self.table, rows).partition_rows(rng, sizes)

    def make_folds(self, count: int, rng: np.random.Generator) -> list[TrainTestRows]:
        """Return `count` folds, or fewer if there are fewer units or rows of the rarest class."""
        from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold

        table = self.table
        y = table.dataset.y[: table.row_count, 0]
        count = min(count, len(self.units))
        if table.dataset.classes is None:
            splitter_class = KFold if table.groups is None else GroupKFold
        else:
            splitter_class = StratifiedKFold if table.groups is None else StratifiedGroupKFold
            class_counts = np.bincount(y)
            count = min(count, max(2, int(class_counts[class_counts > 0].min())))
        if splitter_class is StratifiedGroupKFold and len(self.units) > MAX_SPLITTER_GROUPS:
            rows = np.arange(table.row_count)
            folds = self.units.partition_evenly(rng, count)
            return [(np.delete(rows, test), np.sort(test)) for test in folds]
        splitter = splitter_class(count, shuffle=True, random_state=draw_estimator_seed(rng))
        return list(splitter.split(np.arange(table.row_count), y, table.groups))

    def make_leave_one_out_splits(self) -> list[TrainTestRows]:
        """Return one split for each row or group."""
        if len(self.units) > MAX_VALIDATION_FITS:
            raise InputError(
                f"method='jackknife' would take {len(self.units):,} fits for each parameter "
                f"combination, above the limit of {MAX_VALIDATION_FITS:,}. Use k-fold."
            )
        rows = np.arange(self.table.row_count)
        groups = rows if self.table.groups is None else self.table.groups
        return [(rows[groups != group], rows[groups == group]) for group in np.unique(groups)]

    def make_bootstrap_splits(self, count: int, rng: np.random.Generator) -> list[TrainTestRows]:
        """Return `count` bootstrap samples, tested on all rows. The caller masks in-bag rows."""
        rows = np.arange(self.table.row_count)
        samples = rng.integers(len(self.units), size=(count, len(self.units)))
        return [(self.units.get_rows(unit_indices), rows) for unit_indices in samples]


def get_row_weights(dataset: IndexedDataset, rows: Array) -> Array | None:
    """Return the weights at `rows`, which is one set of rows or one for each fit.

    Raise `InputError` if all the weights of a set are 0.
    """
    if dataset.weights is None:
        return None
    weights = dataset.weights[rows]
    if not weights.any(axis=-1).all():
        raise InputError(
            "Every row of a training or test set has a weight of 0. Remove the rows with a weight "
            "of 0 from the data."
        )
    return weights


def compute_training_losses(loss: Loss, batch: Batch, predictions: Array) -> Array:
    """Return each fit's losses on its training rows, which follow the test rows in the query."""
    train_predictions = predictions[:, batch.test.shape[1] :]
    dataset = batch.dataset
    return loss.compute_loss(train_predictions, dataset.y[batch.train], dataset.output_count)
