"""The naive baseline of a split by time: the last known target, of the same entity in a panel."""

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.validation import CheckedTable
from biasvar.evaluation.panel import assign_time_steps, find_entities
from biasvar.metrics.losses.base import Loss

# The differences of a sum over h steps have an autocorrelation of -0.5 at lag h, and of 0 beyond.
MIN_OVERLAP_CORRELATION = 0.3
MIN_OVERLAP_Z_SCORE = 3.0
MAX_SEASONAL_LAG = 400


def predict_last_values(table: CheckedTable, rows: Array, loss: Loss) -> Array | None:
    """Predict each of `rows` by the latest target that was known before its time.

    The result has shape (rows, width), and is of the kind `loss.output`. A target is known from the
    next time step on, also if its row is among `rows`; a target that spans several steps, such as
    next month's return, only after them. Several rows of one entity and time step count as their
    weighted mean, or as their most frequent class. An entity's first row gets the constant baseline
    of the history, which ends `table.gap` steps before `rows`.

    Return None if `rows` have no known time order, or no history.
    """
    steps = assign_time_steps(table, include_test_set=rows.max() >= table.row_count)
    if steps is None:
        return None
    dataset = table.dataset
    y = dataset.y[: len(steps)]
    weights = np.ones(len(y)) if dataset.weights is None else dataset.weights[: len(y)]
    history = np.flatnonzero((steps < steps[rows].min() - table.gap) & (weights > 0))
    if not len(history):
        return None

    step_count = steps.max() + 1
    keys, cells = np.unique(find_entities(table, steps) * step_count + steps, return_inverse=True)
    if loss.is_classification:
        cell_values = _find_cell_modes(y[:, 0], cells, weights)[:, None]
    else:
        cell_values = _compute_cell_means(y, cells, weights)
    horizon = _estimate_horizon(cell_values, keys // step_count, table.gap)
    last_cells = _find_last_cells(keys, np.bincount(cells, weights) > 0, step_count, horizon)[cells]

    # The index -1, of a row without a last value, selects the entry that is appended here.
    if loss.is_classification:
        last_labels = np.append(cell_values, -1)[last_cells]
        frequencies = _estimate_transitions(
            last_labels[history], y[history, 0], weights[history], dataset.output_count
        )
        if loss.output == "label":
            return np.where(last_labels < 0, frequencies[-1].argmax(), last_labels)[rows, None]
        return loss.compute_optimal_prediction(frequencies[last_labels[rows]])

    constant = loss.fit_constant(y[history], weights[history])
    values = np.vstack([cell_values, constant])[last_cells]
    if loss.name != "poisson":
        return values[rows]
    if not constant.all():
        return None
    # A prediction of 0 has an infinite deviance, so it becomes the mean that followed a 0.
    zero_weights = (values[history] == 0) * (weights[history] / weights[history].mean())[:, None]
    totals = (zero_weights * y[history]).sum(axis=0) + constant
    return np.where(values[rows] == 0, totals / (zero_weights.sum(axis=0) + 1), values[rows])


def _estimate_horizon(cell_values: Array, entities: Array, gap: int) -> int:
    """Return the number of time steps that a target spans. The cells are sorted by entity and time.

    A table also has a `gap` if its target is only persistent, as a random walk is, and then the
    previous step's target is known. Overlapping targets differ in that each summand enters one
    difference and leaves a later one. A seasonal series has such pairs too, but they recur.
    """
    horizon = 1
    if not gap:
        return horizon
    for differences in np.diff(cell_values, axis=0)[np.diff(entities) == 0].T:
        if len(differences) <= 2 * gap + 2 or not np.ptp(differences):
            continue
        correlations = _compute_autocorrelations(differences)
        lag = 2 + int(correlations[2 : 2 * gap + 2].argmin())
        threshold = max(MIN_OVERLAP_CORRELATION, MIN_OVERLAP_Z_SCORE / np.sqrt(len(differences)))
        recurrence = correlations[lag : lag + MAX_SEASONAL_LAG].max()
        if correlations[lag] < -threshold and recurrence < threshold:
            horizon = max(horizon, lag)
    return horizon


def _compute_autocorrelations(values: Array) -> Array:
    """Return the autocorrelation at each lag from 0."""
    padded_length = 1 << (2 * len(values)).bit_length()
    spectrum = np.fft.rfft(values - values.mean(), padded_length)
    covariances = np.fft.irfft(np.abs(spectrum) ** 2)[: len(values)]
    return covariances / covariances[0]


def _find_last_cells(keys: Array, is_observed: Array, step_count: int, horizon: int) -> Array:
    """Return each cell's latest observed cell of the same entity, `horizon` steps back, or -1.

    A cell is a pair of entity and time step. The sorted `keys` are entity * `step_count` + step.
    """
    observed_cells = np.flatnonzero(is_observed)
    positions = np.searchsorted(keys[observed_cells], keys - horizon, side="right") - 1
    last_cells = observed_cells[positions]
    is_found = (positions >= 0) & (keys[last_cells] // step_count == keys // step_count)
    return np.where(is_found, last_cells, -1)


def _compute_cell_means(y: Array, cells: Array, weights: Array) -> Array:
    cell_weights = np.bincount(cells, weights)[cells]
    fractions = np.divide(weights, cell_weights, out=np.zeros(len(y)), where=weights > 0)
    return np.column_stack([np.bincount(cells, fractions * column) for column in y.T])


def _find_cell_modes(labels: Array, cells: Array, weights: Array) -> Array:
    """Return the label with the largest weight in each cell, without a cells x classes array."""
    class_count = labels.max() + 1
    pairs, pair_indices = np.unique(cells * class_count + labels, return_inverse=True)
    pair_cells, pair_labels = np.divmod(pairs, class_count)
    order = np.lexsort((-np.bincount(pair_indices, weights), pair_cells))
    return pair_labels[order][np.diff(pair_cells, prepend=-1) > 0]


def _estimate_transitions(
    last_labels: Array, labels: Array, weights: Array, class_count: int
) -> Array:
    """Return the class frequencies after each last label, and then the overall frequencies.

    Each has one pseudo-observation, so that no probability is 0.
    """
    weights = weights / weights.mean()
    overall = (np.bincount(labels, weights, class_count) + 1 / class_count) / (len(labels) + 1)
    counts = np.tile(overall, (class_count + 1, 1))
    has_last = last_labels >= 0
    np.add.at(counts, (last_labels[has_last], labels[has_last]), weights[has_last])
    return counts / counts.sum(axis=1, keepdims=True)
