"""The bootstrap, as other tools use it. Its samples overlap, so it underestimates the variance."""

from functools import cached_property

from biasvar.datasets.records import TestSet
from biasvar.datasets.rng import SEED_LIMIT, draw_uniforms
from biasvar.datasets.splits import Split, stack_splits
from biasvar.decomposition.replicate_errors import ReplicateErrors
from biasvar.decomposition.resampling.base import Draw, TableScheme
from biasvar.decomposition.resampling.shared_test_set import SharedTestSetScheme
from biasvar.decomposition.sampling_variance import (
    allocate_training_variance,
    estimate_variance_from_training_rows,
)
from biasvar.decomposition.terms import TermArrays
from biasvar.errors import InputError


class BootstrapScheme(SharedTestSetScheme, TableScheme, tag="scheme/bootstrap"):
    """One test set is held out, and training sets are drawn with replacement from the rest."""

    name = "bootstrap"
    caveat = "The bootstrap moves variance into bias² + noise, so the variance is too low."

    @cached_property
    def _units_per_sample(self) -> int:
        _, train_units = self.holdout_split
        if self.requested_size is None:
            return len(train_units)
        if self.requested_size > len(train_units.rows):
            raise InputError(
                f"n_train={self.requested_size} is more than the {len(train_units.rows)} rows to "
                "draw from."
            )
        return max(1, round(self.requested_size / train_units.sizes.mean()))

    @cached_property
    def test_set(self) -> TestSet:
        test_rows, train_units = self.holdout_split
        n_train = round(self._units_per_sample * train_units.sizes.mean())
        return self.make_test_set(test_rows, n_train)

    def draw_batches(self, replicates: range) -> list[Draw]:
        test_rows, train_units = self.holdout_split
        uniforms = draw_uniforms(self.seed, "bootstrap", replicates, 1 + self._units_per_sample)
        estimator_seeds = (uniforms[:, :1] * SEED_LIMIT).astype(int).tolist()
        samples = (uniforms[:, 1:] * len(train_units)).astype(int)
        splits = [
            Split(replicate, test_rows, [train_units.get_rows(sample)], seeds)
            for replicate, sample, seeds in zip(replicates, samples, estimator_seeds, strict=True)
        ]
        return stack_splits(self.table.dataset, splits, source=train_units.rows)

    @classmethod
    def estimate_table_variance(
        cls, test_set: TestSet, pointwise: TermArrays, errors: ReplicateErrors
    ) -> TermArrays:
        """The variance across bootstrap samples substitutes for that across tables.

        Averaging over the samples is assumed to remove half of it from the test error.
        """
        components = allocate_training_variance(
            error_component=errors.error.var(axis=0, ddof=1) / 2,
            variance_component=estimate_variance_from_training_rows(
                pointwise, test_set.clusters, test_set.n_train or 0
            ),
        )
        return components | {"train_error": errors.train_error.var(axis=0, ddof=1)}

    @classmethod
    def describe_method(cls, test_set: TestSet, replicates: int | None) -> str:
        return f"from {replicates:,} bootstrap samples, which move some variance into bias"
