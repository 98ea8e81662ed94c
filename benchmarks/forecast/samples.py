"""The rows of one case."""

from dataclasses import dataclass

import numpy as np

MIN_MULTIPLE = 8  # every sample has this many times the user's rows


@dataclass(frozen=True)
class Sample:
    """The user has the first `row_count` rows of `X` and `y`. The others are for refits.

    In time order the newest row comes first, and the test rows follow it in time. Classes are
    indices, and of two classes the rarer is 1. `class_count` is 0 for regression.
    """

    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray
    row_count: int
    class_count: int = 0
    groups: np.ndarray | None = None
    is_time_ordered: bool = False

    def get_rows(self, multiple=1):
        """Return X and y with `multiple` times the user's rows, in time order the oldest first."""
        count, step = multiple * self.row_count, -1 if self.is_time_ordered else 1
        return self.X[:count][::step], self.y[:count][::step]

    def get_split_options(self):
        """Return the `groups` and `time` arguments for the user's rows."""
        return {
            "groups": None if self.groups is None else self.groups[: self.row_count],
            "time": np.arange(self.row_count) if self.is_time_ordered else None,
        }


def encode_classes(labels):
    """Return the class indices, in order of descending frequency."""
    _, indices, counts = np.unique(labels, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-counts, kind="stable"))[indices]


def draw_log_uniform(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def draw_weighted(rng, weights):
    """Return a key of `weights`, with a probability in proportion to its value."""
    probabilities = np.array(list(weights.values()), dtype=float)
    return list(weights)[rng.choice(len(weights), p=probabilities / probabilities.sum())]
