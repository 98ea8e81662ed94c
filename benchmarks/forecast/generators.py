"""Random data-generating processes. A family fixes the form of the signal, and the rest is drawn.

A signal maps standardized features to `width` scores: one for a number or two classes, and
otherwise one for each class. A mixture draws the features given the class instead.
"""

import numpy as np
from scipy.signal import lfilter
from scipy.special import ndtr

from benchmarks.forecast.samples import (
    MIN_MULTIPLE,
    Sample,
    draw_log_uniform,
    draw_weighted,
    encode_classes,
)

MAX_ROWS = 40_000  # unless 8 times the user's rows are more
MAX_ELEMENTS = 2_000_000
MIN_TEST_ROWS = 6_000
MAX_SIGNAL_FEATURES = 30


def standardize(values):
    return (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-12)


def draw_importances(rng, count):
    importances = np.arange(1.0, count + 1) ** -rng.uniform(0, 1.5)
    return importances / np.linalg.norm(importances)


def project(X, width, rng):
    """Return `width` random projections, in which the first features weigh most."""
    return X * draw_importances(rng, X.shape[1]) @ rng.standard_normal((X.shape[1], width))


def compute_additive(X, width, rng):
    frequencies = rng.uniform(0.3, 3, X.shape[1])
    return project(np.sin(frequencies * X + rng.uniform(0, 7, X.shape[1])), width, rng)


def compute_network(X, width, rng):
    activation = [np.tanh, np.abs, lambda values: values.clip(0)][rng.integers(3)]
    for _ in range(rng.integers(1, 4)):
        unit_count = round(draw_log_uniform(rng, 2, 40))
        inputs = rng.uniform(0.5, 2.5) * standardize(project(X, unit_count, rng))
        X = standardize(activation(inputs + rng.normal(0, 0.7, unit_count)))
    return project(X, width, rng)


def compute_trees(X, width, rng):
    scores = np.zeros((len(X), width))
    depth, importances = rng.integers(2, 7), draw_importances(rng, X.shape[1]) ** 2
    for _ in range(round(draw_log_uniform(rng, 1, 12))):
        nodes = np.zeros(len(X), dtype=int)
        for level in range(depth):
            features = rng.choice(X.shape[1], 2**level, p=importances)
            thresholds = rng.normal(0, 0.6, 2**level)
            nodes = 2 * nodes + (X[np.arange(len(X)), features[nodes]] > thresholds[nodes])
            scores += 0.8**level * rng.standard_normal((2 ** (level + 1), width))[nodes]
    return scores


def compute_polynomial(X, width, rng):
    factors = [rng.choice(X.shape[1], rng.integers(1, 4)) for _ in range(rng.integers(2, 12))]
    terms = np.column_stack([X[:, columns].clip(-3, 3).prod(axis=1) for columns in factors])
    return project(standardize(terms), width, rng)


def compute_power_laws(X, width, rng):
    """Return sums of products of powers, as in a physical formula."""
    logarithms = np.log(0.1 + ndtr(X))
    return project(np.exp(project(logarithms, rng.integers(1, 4), rng)), width, rng)


def compute_bumps(X, width, rng):
    X = X[:, : rng.integers(2, 7)]
    centers = X[rng.integers(len(X), size=round(draw_log_uniform(rng, 2, 40)))]
    distances = (X**2).sum(axis=1, keepdims=True) - 2 * X @ centers.T + (centers**2).sum(axis=1)
    return project(np.exp(-distances / X.shape[1] / draw_log_uniform(rng, 0.2, 2)), width, rng)


def compute_waves(X, width, rng):
    """Return a draw from a Gaussian process, by random Fourier features."""
    phases = draw_log_uniform(rng, 0.5, 3) * project(X, 40, rng) + rng.uniform(0, 7, 40)
    return np.cos(phases) @ rng.standard_normal((40, width))


def compute_rules(X, width, rng):
    """Return sums of conjunctions of thresholds."""
    holds = rng.normal(0, 0.5, X.shape[1]) < X
    rules = [rng.choice(X.shape[1], rng.integers(1, 5)) for _ in range(rng.integers(3, 25))]
    terms = [(holds[:, rule] == rng.integers(2, size=len(rule))).all(axis=1) for rule in rules]
    return project(np.column_stack(terms), width, rng)


def draw_manifolds(y, feature_count, rng):
    """Each class deforms its prototype along a few latent dimensions, as handwriting does."""
    latent = rng.standard_normal((len(y), rng.integers(2, 9)))
    shared = rng.standard_normal((latent.shape[1], feature_count))
    separation, curvature = draw_log_uniform(rng, 0.3, 1.5), rng.uniform(0.3, 1.2)
    X = np.empty((len(y), feature_count))
    for label in np.unique(y):
        directions = shared + separation * rng.standard_normal(shared.shape)
        phases = curvature * latent[y == label] @ directions / np.sqrt(len(shared))
        X[y == label] = np.sin(phases + separation * rng.standard_normal(feature_count))
    return X + draw_log_uniform(rng, 0.05, 0.8) * rng.standard_normal(X.shape)


def draw_ellipsoids(y, feature_count, rng):
    """The classes are Gaussians with a common covariance, which is badly conditioned."""
    centers = rng.standard_normal((y.max() + 1, feature_count))
    centers *= draw_log_uniform(rng, 1, 5) * draw_importances(rng, feature_count)
    X = centers[y] + rng.standard_normal((len(y), feature_count))
    scales = np.geomspace(1, draw_log_uniform(rng, 1, 30), feature_count)
    return X * rng.permutation(scales) @ rng.standard_normal((feature_count, feature_count))


def draw_clusters(y, feature_count, rng):
    """Each class has several Gaussian clusters, each with its own covariance."""
    cluster_count, dimension = rng.integers(1, 6), rng.integers(2, min(feature_count, 12) + 1)
    clusters = y * cluster_count + rng.integers(cluster_count, size=len(y))
    separation = draw_log_uniform(rng, 0.6, 2.5)
    X = rng.standard_normal((len(y), feature_count))
    for cluster in np.unique(clusters):
        mixing = rng.standard_normal((dimension, dimension)) / np.sqrt(dimension)
        center = separation * rng.standard_normal(dimension)
        X[clusters == cluster, :dimension] = X[clusters == cluster, :dimension] @ mixing + center
    return X


SIGNALS = {
    "linear": project,
    "additive": compute_additive,
    "networks": compute_network,
    "trees": compute_trees,
    "polynomials": compute_polynomial,
    "power laws": compute_power_laws,
    "bumps": compute_bumps,
    "waves": compute_waves,
    "rules": compute_rules,
}
MIXTURES = {"manifolds": draw_manifolds, "ellipsoids": draw_ellipsoids, "clusters": draw_clusters}
HELD_OUT_FAMILIES = ("waves", "rules", "power laws", "clusters")


def generate_sample(family, row_count, max_class_count, rng, is_clean=False):
    """Draw a process of `family`, and a `Sample` from it.

    With `is_clean` it has few features and next to no noise, so that its curves stay steep.
    """
    feature_count = round(draw_log_uniform(rng, 2, 50))
    if row_count <= 1000 and rng.random() < 0.13:
        feature_count = round(draw_log_uniform(rng, 60, min(300, 100_000 / row_count)))
    if is_clean:
        feature_count = round(draw_log_uniform(rng, 0.8, 8))
    test_count = max(MIN_TEST_ROWS, 2 * row_count)
    train_count = min(64 * row_count, MAX_ROWS, MAX_ELEMENTS // feature_count)
    train_count = max(train_count, MIN_MULTIPLE * row_count)
    total_count = train_count + test_count

    class_count = draw_weighted(rng, {0: 0 if family in MIXTURES else 6, 2: 3.5, 3: 1, 6: 1.7})
    if class_count == 6:
        class_count = min(
            round(draw_log_uniform(rng, 4.5, 20)), max_class_count, max(3, row_count // 15)
        )
    minority_share = rng.uniform(0.2, 0.5)
    if rng.random() < 0.35:
        minority_share = draw_log_uniform(rng, min(max(0.015, 8 / row_count), 0.1), 0.1)

    structure, groups = "rows", None
    if family in MIXTURES:
        shares = rng.dirichlet(np.full(class_count, 15))
        if class_count == 2:
            shares = [1 - minority_share, minority_share]
        y = rng.choice(class_count, total_count, p=shares)
        X = MIXTURES[family](y, feature_count, rng)
        flip_probability = (rng.random() < 0.4) * draw_log_uniform(rng, 0.003, 0.1)
        y = np.where(rng.random(total_count) < flip_probability, rng.permutation(y), y)
    else:
        structure = draw_weighted(rng, {"rows": 0.72, "groups": 0.14, "time": 0.14})
        width = class_count if class_count > 2 else 1
        shocks = rng.standard_normal((total_count, feature_count + width))
        if structure == "groups":
            shocks, groups = add_group_effects(shocks, row_count, rng)
        elif structure == "time":
            shocks = add_autocorrelation(shocks, train_count, rng)
        X = transform_features(shocks[:, :feature_count], rng)
        scores = compute_scores(SIGNALS[family], X, width, rng)
        noise = draw_noise(scores, shocks[:, feature_count:], class_count, rng)
        if is_clean:
            noise *= draw_log_uniform(rng, 1e-4, 0.1)
        y = draw_targets(scores + noise, class_count, minority_share, rng)
    if class_count:
        y = encode_classes(y)
        class_count = int(y.max()) + 1
    train, test = slice(train_count), slice(train_count, None)
    return Sample(
        X[train], y[train], X[test], y[test], row_count, class_count, groups, structure == "time"
    )


def add_group_effects(shocks, row_count, rng):
    """Return `shocks` with a part of each column's variance between groups, and the groups."""
    group_size = round(draw_log_uniform(rng, 2, np.clip(row_count / 20, 2, 30)))
    groups = np.arange(len(shocks)) // group_size
    shares = rng.uniform(0, 1.4, shocks.shape[1]).clip(max=1)
    shares[-1] = rng.uniform(0.1, 0.7)
    effects = rng.standard_normal(shocks.shape)[groups]
    return np.sqrt(shares) * effects + np.sqrt(1 - shares) * shocks, groups


def add_autocorrelation(shocks, train_count, rng):
    """Make each column of the training rows an AR(1) series. The test rows stay independent."""
    correlations = 1 - np.exp(rng.uniform(np.log(0.04), 0, shocks.shape[1]))
    for column, correlation in enumerate(correlations):
        series = shocks[:train_count, column]
        scale = np.sqrt(1 - correlation**2)
        series[1:], _ = lfilter(
            [scale], [1, -correlation], series[1:], zi=[correlation * series[0]]
        )
    return shocks


def transform_features(shocks, rng):
    """Correlate the columns, and make some uniform, skewed or discrete."""
    count = shocks.shape[1]
    if rng.random() < 0.55:
        rank = min(count, round(draw_log_uniform(rng, 1, 12)))
        factors = standardize(shocks[:, -rank:] @ rng.standard_normal((rank, count)))
        shocks = standardize(factors + draw_log_uniform(rng, 0.1, 2) * shocks)
    transforms = [
        lambda values: values,
        ndtr,
        lambda values: np.exp(rng.uniform(0.3, 1) * values),
        lambda values: values > rng.normal(0, 0.8),
        lambda values: np.round(values + rng.random()),
    ]
    choices = rng.choice(len(transforms), count, p=rng.dirichlet([1, 0.5, 0.3, 0.3, 0.2]))
    columns = [transforms[choice](values) for choice, values in zip(choices, shocks.T, strict=True)]
    return standardize(np.column_stack(columns).astype(float))


def compute_scores(signal, X, width, rng):
    """Apply `signal` to some of the features. In half of the processes, add a linear trend."""
    count = X.shape[1] if signal is project else min(X.shape[1], MAX_SIGNAL_FEATURES)
    X = X[:, : round(draw_log_uniform(rng, min(count, 3), 2 * count))][:, :count]
    trend_scale = (rng.random() < 0.5) * draw_log_uniform(rng, 0.3, 3)
    trend = standardize(project(X, width, rng))
    return standardize(standardize(signal(X, width, rng)) + trend_scale * trend)


def draw_noise(scores, noise, class_count, rng):
    noise_ratio = draw_log_uniform(rng, 0.03, 0.4)
    if rng.random() < 0.5:
        noise_ratio = draw_log_uniform(rng, 0.3, 2.5)
    if not class_count and rng.random() < 0.25:  # heteroscedastic, with heavy tails
        log_scales = 0.4 * scores.clip(-3, 3) + 0.3 * rng.permutation(noise)
        noise = standardize(noise * np.exp(log_scales))
    return noise_ratio * noise


def draw_targets(latent, class_count, minority_share, rng):
    if class_count > 2:
        return latent.argmax(axis=1)
    latent = standardize(latent[:, 0])
    if class_count == 2:
        return latent > np.quantile(latent, 1 - minority_share)
    if rng.random() < 0.15:
        return np.exp(rng.uniform(0.3, 0.8) * latent.clip(-5, 5))
    return latent
