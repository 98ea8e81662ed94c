"""Averaging for forests and bagging, where a smaller ensemble is a prefix of a larger one.

This is exact, because members draw their seeds from the ensemble's generator in order.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.batch import IndexedDataset
from biasvar.models.prediction import OutputKind, convert_probabilities, get_class_indices
from biasvar.models.probabilities import check_probability_values


def compute_prefix_means(member_outputs: Iterable[Array], ensemble_sizes: list[int]) -> Array:
    """Average the first members' outputs, each (rows, width), to (rows, ensemble sizes, width)."""
    means, total = {}, np.zeros(())
    for size, outputs in enumerate(member_outputs, start=1):
        total = total + outputs
        if size in ensemble_sizes:
            means[size] = total / size
    return np.stack([means[size] for size in ensemble_sizes], axis=1)


def convert_means(
    means: Array, ensemble: Any, output: OutputKind, dataset: IndexedDataset
) -> Array:
    """Convert a fitted ensemble's mean outputs or probabilities to the layout of `output`."""
    if output == "value":
        return means
    if output == "probability":
        check_probability_values(means)
    class_indices = get_class_indices(ensemble.classes_, dataset)
    return convert_probabilities(means, class_indices, output, dataset)
