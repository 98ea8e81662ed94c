"""A replicate's training and test rows, and their conversion to the batches that solvers take."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.batch import Batch, IndexedDataset


@dataclass(frozen=True)
class Split:
    """One replicate: its test rows, and a training set and an estimator seed for each fit."""

    replicate: int
    test: Array
    training_sets: Sequence[Array]
    seeds: Sequence[int]


def stack_splits(
    dataset: IndexedDataset,
    splits: Sequence[Split],
    scores_training: bool = True,
    source: Array | None = None,
) -> list[tuple[Batch, ...]]:
    """Stack consecutive `splits` of equal shape, into one batch for each of their training sets.

    `scores_training` and `source` are passed to `Batch`.
    """
    batch_groups = []
    for _, group in groupby(splits, key=_get_shape):
        run = list(group)
        test = run[0].test
        if any(split.test is not test for split in run):
            test = np.array([split.test for split in run])
        replicates = [split.replicate for split in run]
        training_sets = zip(*(split.training_sets for split in run), strict=True)
        seeds = zip(*(split.seeds for split in run), strict=True)
        batches = (
            Batch.from_rows(dataset, train, test, fit_seeds, replicates, scores_training, source)
            for train, fit_seeds in zip(training_sets, seeds, strict=True)
        )
        batch_groups.append(tuple(batches))
    return batch_groups


def _get_shape(split: Split) -> list[int]:
    return [len(split.test), *map(len, split.training_sets)]
