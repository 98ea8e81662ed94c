"""Generated tables without a time order, whose Bayes predictor is known.

A `sample_*` function takes a row count and a random generator, and returns a `Sample`. A signal
maps standard normal features, of shape (rows, `FEATURE_COUNT`), to the target's conditional mean.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtr, softmax

from benchmarks.answer.samples import Predictions, Sample

FEATURE_COUNT = 6
MIN_TEST_ROWS = 6_000
EXTERNAL_TEST_ROWS = 300
ROWS_PER_GROUP = 5


def compute_linear(X):
    return X @ np.array([1.0, -0.8, 0.6, 0.4, 0.2, 0.0])


def compute_friedman(X):
    U = ndtr(X)
    interaction = 10 * np.sin(np.pi * U[:, 0] * U[:, 1])
    return interaction + 20 * (U[:, 2] - 0.5) ** 2 + 10 * U[:, 3] + 5 * U[:, 4]


def compute_additive(X):
    return np.tanh(2 * X[:, 0]) + 0.5 * X[:, 1] ** 2 + np.abs(X[:, 2]) + 0.3 * X[:, 3]


def compute_steps(X):
    thresholds = np.array([0.0, 0.5, -0.5, 0.3, 1.0, 0.0])
    is_high = thresholds < X
    return 2.0 * is_high[:, 0] + np.where(is_high[:, 1], is_high[:, 2], -1.5 * is_high[:, 3])


def compute_radial(X):
    return np.cos(1.5 * np.linalg.norm(X[:, :3], axis=1))


def compute_ripples(X):
    """Return a trend, and as much variance in a wave that is too fine for a small sample."""
    return X[:, 0] + 2 * np.sin(9 * X[:, 1]) * np.cos(7 * X[:, 2])


def compute_checkerboard(X):
    """Return a trend, and as much variance in a parity of three features."""
    return X[:, 0] + np.sign(np.sin(2 * X[:, 1]) * np.sin(2 * X[:, 2]) * X[:, 3])


def compute_zero(X):
    return np.zeros(len(X))


def standardize(values):
    return (values - values.mean()) / (values.std() or 1)


def add_noise(signal, noise_fraction, rng, degrees_of_freedom=None):
    """Return the conditional mean, and a target with `noise_fraction` of its variance in noise."""
    if degrees_of_freedom is None:
        noise = rng.standard_normal(len(signal))
    else:
        noise = standardize(rng.standard_t(degrees_of_freedom, len(signal)))
    mean = np.sqrt(1 - noise_fraction) * standardize(signal)
    return mean, mean + np.sqrt(noise_fraction) * noise


def draw_features(row_count, rng):
    """Draw 8 x `row_count` training rows, followed by enough test rows to check an interval."""
    return rng.standard_normal((8 * row_count + max(MIN_TEST_ROWS, 5 * row_count), FEATURE_COUNT))


def make_frame(X):
    return pd.DataFrame(X).add_prefix("x")


def split_sample(row_count, X, y, optimal, probabilities=None, **options):
    """Return the `Sample` whose test rows follow the first 8 x `row_count` rows of each array."""
    train, test = slice(8 * row_count), slice(8 * row_count, None)
    is_regression = probabilities is None
    return Sample(
        X[train],
        y[train],
        X[test].reset_index(drop=True),
        np.asarray(y[test]),
        row_count,
        class_count=0 if is_regression else probabilities.shape[1],
        options=options,
        optimal=Predictions(optimal[test], None if is_regression else probabilities[test]),
    )


def sample_regression(row_count, rng, signal, noise_fraction, degrees_of_freedom=None, **options):
    X = draw_features(row_count, rng)
    mean, y = add_noise(signal(X), noise_fraction, rng, degrees_of_freedom)
    return split_sample(row_count, make_frame(X), y, mean, **options)


def sample_classes(row_count, rng, signal, logit_scale, intercepts=(0, 0), **options):
    """Each class after the first has `signal` of rotated columns as its logit."""
    X = draw_features(row_count, rng)
    logits = np.zeros((len(X), len(intercepts)))
    for index in range(1, len(intercepts)):
        logits[:, index] = logit_scale * standardize(signal(np.roll(X, index - 1, axis=1)))
    probabilities = softmax(logits + intercepts, axis=1)
    y = (rng.random((len(X), 1)) > probabilities.cumsum(axis=1)[:, :-1]).sum(axis=1)
    return split_sample(
        row_count, make_frame(X), y, probabilities.argmax(axis=1), probabilities, **options
    )


def sample_groups(row_count, rng, signal, noise_fraction):
    """Half of the features, and half of the noise, are constant within a subject."""
    X = draw_features(row_count, rng)
    subjects = np.arange(len(X)) // ROWS_PER_GROUP
    X[:, ::2] = X[subjects * ROWS_PER_GROUP, ::2]
    mean, y = add_noise(signal(X), noise_fraction, rng)
    noise = y - mean
    y = mean + (noise + rng.permutation(noise)[subjects]) / np.sqrt(2)
    frame = make_frame(X).assign(subject=[f"S{subject}" for subject in subjects])
    return split_sample(row_count, frame, y, mean, groups="subject")


def sample_segments(row_count, rng, signal, noise_scales):
    """The noise of each region has its own standard deviation."""
    X = draw_features(row_count, rng)
    regions = rng.integers(len(noise_scales), size=len(X))
    mean = standardize(signal(X))
    y = mean + np.take(noise_scales, regions) * rng.standard_normal(len(X))
    names = np.take(["north", "south", "east", "west"], regions)
    return split_sample(
        row_count, make_frame(X).assign(region=pd.Categorical(names)), y, mean, by="region"
    )


def sample_two_targets(row_count, rng, signals, noise_fractions):
    """The second target's unit is a thousandth of the first's."""
    X = draw_features(row_count, rng)
    first, second = (
        np.array(add_noise(signal(X), noise_fraction, rng))
        for signal, noise_fraction in zip(signals, noise_fractions, strict=True)
    )
    means, targets = np.stack([first, 1000 * second], axis=-1)
    return split_sample(
        row_count, make_frame(X), pd.DataFrame(targets, columns=["weight", "price"]), means
    )


def sample_leak(row_count, rng, signal, noise_fraction):
    X = draw_features(row_count, rng)
    _, y = add_noise(signal(X), noise_fraction, rng)
    invoice = y + 0.05 * rng.standard_normal(len(y))
    return split_sample(row_count, make_frame(X).assign(invoice=invoice), y, invoice)


def sample_external_test(row_count, rng, signal, noise_fraction, shift=0, factor=1):
    """The study gets an external test set, whose target is `factor` x target + `shift`."""
    sample = sample_regression(row_count, rng, signal, noise_fraction)
    X, y = sample.X_test, factor * sample.y_test + shift
    external, unseen = slice(EXTERNAL_TEST_ROWS), slice(EXTERNAL_TEST_ROWS, None)
    return replace(
        sample,
        X_test=X[unseen],
        y_test=y[unseen],
        options={"test": (X[external], y[external])},
        optimal=Predictions(factor * sample.optimal.values[unseen] + shift),
        in_distribution=(X, sample.y_test),
    )
