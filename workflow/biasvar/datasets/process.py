"""A data-generating process, whose true function and noise are known."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, Protocol, TypeIs

import numpy as np
from numpy.typing import ArrayLike

from biasvar.arrays import Array
from biasvar.errors import InputError

NOISE_WITH_CLASSES_MESSAGE = "With classes, the noise lies in truth's probabilities: drop noise."
QUADRATURE_NODES = 40
# A count with more likely values than this is integrated by quadrature, like a continuous target.
MAX_ENUMERATED_COUNTS = 1_000


class Distribution(Protocol):
    """A frozen distribution of `scipy.stats`, such as `scipy.stats.t(5)`."""

    def rvs(self, size: Any = ..., random_state: Any = ...) -> Any: ...
    def ppf(self, q: Any, /) -> Any: ...
    def mean(self) -> Any: ...
    def var(self) -> Any: ...


@dataclass(frozen=True, eq=False)
class Process:
    """A data-generating process for `simulate`. Its truth is known, so bias and noise separate.

    Parameters
    ----------
    inputs : callable or array-like of shape (n, n_features)
        `inputs(rng, n)` draws the features of `n` rows, as shape (n, n_features) or (n,). An array,
        or a function that ignores `rng`, fixes them, so that only the targets are redrawn.
    truth : callable
        `truth(X)` returns the noise-free target, as shape (n,) or (n, n_outputs). With `classes` it
        returns their probabilities, as shape (n, n_classes), or (n,) for the second of two.
    noise : float, frozen scipy distribution or callable, default=0.0
        The standard deviation of additive Gaussian noise; or the distribution of additive noise,
        whose mean counts as part of the truth; or a function from the truth to the targets'
        distribution, such as `scipy.stats.poisson` for counts.
    classes : sequence of labels, optional
        The class labels, for a classification process.
    new_inputs : callable, optional
        `new_inputs(rng, n)` returns the features that fits are scored on. By default `inputs` does.
    training_rows : callable, optional
        `training_rows(rng, n)` draws a training set's `(X, y)` jointly, as fixed class counts or
        dependent rows require. With `classes`, `y` holds indices into it. By default the targets
        are drawn independently at `inputs`.
    groups, time : int, optional
        The index of the feature that holds a row's group, or its time. A table that is drawn from
        the process is then split by it.

    Attributes
    ----------
    inputs, truth, noise, classes, new_inputs, training_rows, groups, time
        The parameters, as passed. They are read-only.

    Raises
    ------
    InputError
        If `noise` is negative, has infinite variance, or is combined with `classes`.

    See Also
    --------
    generator : Build one of the named processes.
    simulate : Decompose a model's error on a process.

    Examples
    --------
    >>> import biasvar as bv
    >>> process = bv.Process(
    ...     inputs=lambda rng, n: rng.uniform(-1, 1, (n, 1)),
    ...     truth=lambda X: X[:, 0] ** 2,
    ...     noise=0.5,
    ... )
    >>> X, y = process.sample(100)
    >>> X.shape, y.shape
    ((100, 1), (100,))
    """

    inputs: Callable[[np.random.Generator, int], ArrayLike] | Array
    truth: Callable[[Array], Any]
    noise: float | Distribution | Callable[[Array], Distribution] = 0.0
    classes: Sequence[Hashable] | None = None
    new_inputs: Callable[[np.random.Generator, int], ArrayLike] | None = None
    training_rows: Callable[[np.random.Generator, int], tuple[Array, Array]] | None = None
    groups: int | None = None
    time: int | None = None

    def __post_init__(self) -> None:
        if not callable(self.truth):
            raise InputError("truth must be a function of the features X.")
        if self.new_inputs is not None and not callable(self.new_inputs):
            raise InputError(
                "new_inputs must be a function of rng and n. For points, use test_inputs."
            )
        if not self.has_additive_noise:
            if self.classes is not None:
                raise InputError(NOISE_WITH_CLASSES_MESSAGE)
            return
        is_deviation = isinstance(self.noise, Real) and float(self.noise) >= 0
        if not is_deviation and not _is_distribution(self.noise):
            raise InputError(
                "noise must be a standard deviation of 0 or more, or a frozen scipy "
                f"distribution, not {self.noise!r}."
            )
        if not np.isfinite(self.noise_variance):
            raise InputError("noise has no finite variance, so the expected error is infinite.")
        if self.classes is not None:
            if self.noise_variance:
                raise InputError(NOISE_WITH_CLASSES_MESSAGE)
            if not 2 <= len(set(self.classes)) == len(self.classes):
                raise InputError("classes must list two or more different labels.")

    def sample(
        self, n: int, random_state: int | np.random.Generator | None = 0
    ) -> tuple[Array, Array]:
        """Draw one dataset.

        Parameters
        ----------
        n : int
            The number of rows.
        random_state : int, numpy.random.Generator or None, default=0
            The seed, as for `numpy.random.default_rng`.

        Returns
        -------
        X : ndarray of shape (n, n_features)
            The features.
        y : ndarray of shape (n,) or (n, n_outputs)
            The noisy targets, or labels from `classes`.

        Examples
        --------
        >>> import biasvar as bv
        >>> X, y = bv.generator("coin").sample(50)
        >>> sorted(set(y.tolist()))
        ['heads', 'tails']
        """
        X, y = self.draw_rows(np.random.default_rng(random_state), n)
        if self.classes is not None:
            return X, np.asarray(self.classes)[y[:, 0]]
        return X, y[:, 0] if y.shape[1] == 1 else y

    @property
    def has_additive_noise(self) -> bool:
        """Whether the noise is the same everywhere, as opposed to a function of the truth."""
        return not callable(self.noise)

    @cached_property
    def noise_variance(self) -> float:
        """The variance of additive noise."""
        assert not callable(self.noise)
        return float(self.noise.var() if _is_distribution(self.noise) else self.noise**2)

    @cached_property
    def _noise_mean(self) -> float:
        if not callable(self.noise) and _is_distribution(self.noise):
            return float(self.noise.mean())
        return 0.0

    def draw_features(self, rng: np.random.Generator, n: int) -> Array:
        """Draw features from `inputs`.

        Parameters
        ----------
        rng : numpy.random.Generator
            The source of randomness.
        n : int
            The number of rows.

        Returns
        -------
        ndarray of shape (n, n_features)
            The features.
        """
        X = check_feature_matrix(self.inputs(rng, n) if callable(self.inputs) else self.inputs)
        if len(X) != n:
            raise InputError(f"The process gave {len(X)} rows of inputs where {n} were asked for.")
        return X

    def draw_targets(self, rng: np.random.Generator, expectation: Array) -> Array:
        """Draw targets whose mean is `expectation`.

        Parameters
        ----------
        rng : numpy.random.Generator
            The source of randomness.
        expectation : ndarray of shape (n, n_outputs) or (n, n_classes)
            The output of `expected`.

        Returns
        -------
        ndarray of shape (n, n_outputs) or (n, 1)
            The noisy targets, or indices into `classes`.
        """
        if self.classes is not None:
            is_past_class = expectation.cumsum(axis=1)[:, :-1] <= rng.random((len(expectation), 1))
            return is_past_class.sum(axis=1, keepdims=True)
        if callable(self.noise):
            distribution = self._get_target_distribution(expectation)
            return distribution.rvs(size=expectation.shape, random_state=rng).astype(float)
        if _is_distribution(self.noise):
            noise = self.noise.rvs(size=expectation.shape, random_state=rng)
            return expectation + (noise - self._noise_mean)
        return expectation + self.noise * rng.standard_normal(expectation.shape)

    def draw_rows(self, rng: np.random.Generator, n: int) -> tuple[Array, Array]:
        """Draw a training set, from `training_rows` if there is one.

        Parameters
        ----------
        rng : numpy.random.Generator
            The source of randomness.
        n : int
            The number of rows.

        Returns
        -------
        X : ndarray of shape (n, n_features)
            The features.
        y : ndarray of shape (n, n_outputs) or (n, 1)
            The noisy targets, or indices into `classes`.
        """
        if self.training_rows is None:
            X = self.draw_features(rng, n)
            return X, self.draw_targets(rng, self.expected(X))
        X, y = self.training_rows(rng, n)
        if not len(X) == len(y) == n:
            raise InputError(f"training_rows gave {len(X)} inputs and {len(y)} targets, not {n}.")
        return check_feature_matrix(X), np.reshape(y, (n, -1))

    def expected(self, X: Array) -> Array:
        """Evaluate and check `truth`, and add the mean of the noise.

        Parameters
        ----------
        X : ndarray of shape (n, n_features)
            The features.

        Returns
        -------
        ndarray of shape (n, n_outputs) or (n, n_classes)
            E[y | X], or the class probabilities.
        """
        values = np.asarray(self.truth(X), dtype=float)
        if values.ndim not in (1, 2) or len(values) != len(X):
            raise InputError(f"truth gave shape {values.shape} for {len(X)} rows of inputs.")
        if not np.isfinite(values).all():
            raise InputError("truth gave a missing or infinite value.")
        values = values.reshape(len(X), -1)
        if self.classes is None:
            return values + self._noise_mean
        if values.shape[1] == 1:
            values = np.hstack([1 - values, values])
        sum_error = np.abs(values.sum(axis=1) - 1).max()
        if values.shape[1] != len(self.classes) or values.min() < 0 or sum_error > 1e-6:
            raise InputError(
                f"truth must give probabilities of the {len(self.classes)} classes that sum to 1."
            )
        return values

    def compute_noise_variance(self, expectation: Array) -> Array:
        """Compute the targets' variance at each point.

        Parameters
        ----------
        expectation : ndarray of shape (n, n_outputs) or (n, n_classes)
            The output of `expected`.

        Returns
        -------
        ndarray of shape (n,)
            The variance, summed over the outputs or the one-hot classes.
        """
        if self.classes is not None:
            return 1 - (expectation**2).sum(axis=1)
        if not self.has_additive_noise:
            return self._get_target_distribution(expectation).var().sum(axis=1)
        return np.full(len(expectation), self.noise_variance * expectation.shape[1])

    def enumerate_outcomes(self, expectation: Array) -> tuple[Array, Array]:
        """List each point's possible targets, to integrate a loss over them.

        Parameters
        ----------
        expectation : ndarray of shape (n, n_outputs) or (n, n_classes)
            The output of `expected`.

        Returns
        -------
        outcomes : ndarray of shape (n, n_outcomes, n_outputs)
            One-hot classes, counts, or the nodes of a Gauss-Hermite quadrature.
        probabilities : ndarray of shape (n, n_outcomes)
            The probability of each outcome.
        """
        from scipy.special import ndtr

        if self.classes is not None:
            class_count = len(self.classes)
            shape = len(expectation), class_count, class_count
            return np.broadcast_to(np.eye(class_count), shape), expectation
        nodes, weights = np.polynomial.hermite_e.hermegauss(QUADRATURE_NODES)
        quantiles = ndtr(nodes).clip(1e-15, 1 - 1e-15)[:, None]
        probabilities = np.broadcast_to(weights / weights.sum(), (len(expectation), len(nodes)))
        if callable(self.noise):
            distribution = self._get_target_distribution(expectation[:, None])
            if hasattr(distribution, "pmf"):
                return _enumerate_counts(self.noise, expectation, quantiles[:, 0], probabilities[0])
            return distribution.ppf(quantiles), probabilities
        if _is_distribution(self.noise):
            noise = self.noise.ppf(quantiles)
        else:
            noise = self.noise * nodes[:, None]
        return expectation[:, None] + noise - self._noise_mean, probabilities

    def _get_target_distribution(self, truth: Array) -> Distribution:
        """Return `noise(truth)`, after checking that its mean is `truth`."""
        assert callable(self.noise)
        requirement = (
            "noise(truth) must be a frozen scipy distribution whose mean is the truth, as "
            "scipy.stats.poisson(truth) and scipy.stats.gamma(2, scale=truth / 2) are"
        )
        try:
            distribution = self.noise(truth)
        except TypeError as error:
            raise InputError(f"{requirement} ({error}).") from error
        if not hasattr(distribution, "rvs"):
            raise InputError(f"{requirement}, not {type(distribution).__name__}.")
        means = np.broadcast_to(distribution.mean(), truth.shape)
        is_wrong = ~np.isclose(means, truth, rtol=1e-6, atol=1e-9 * np.abs(truth).max())
        if is_wrong.any():
            raise InputError(
                f"{requirement}. At {truth[is_wrong][0]:.4g} its mean is {means[is_wrong][0]:.4g}."
            )
        return distribution


def check_feature_matrix(features: ArrayLike) -> Array:
    """Return `features` as a non-empty float matrix. A 1-D array is a single feature."""
    X = np.asarray(features, dtype=float)
    if not X.ndim or not X.size:
        raise InputError(f"A process's inputs and test_inputs need rows, not shape {X.shape}.")
    return X[:, None] if X.ndim == 1 else X


def _is_distribution(noise: object) -> TypeIs[Distribution]:
    return hasattr(noise, "rvs")


def _enumerate_counts(
    make_distribution: Callable[[Array], Any], expectation: Array, quantiles: Array, weights: Array
) -> tuple[Array, Array]:
    """List every likely count, because quadrature is inaccurate for a few discrete values.

    Points with too many likely counts fall back to the quadrature of `quantiles` and `weights`.
    """
    if expectation.shape[1] > 1:
        raise InputError("Under this loss, a process of counts must have a single output.")
    distribution = make_distribution(expectation)
    lowest, highest = np.hsplit(distribution.ppf(quantiles[[0, -1]]), 2)
    is_wide = (highest - lowest)[:, 0] >= MAX_ENUMERATED_COUNTS
    counts = lowest + np.arange((highest - lowest)[~is_wide].max(initial=len(quantiles)) + 1)
    probabilities = distribution.pmf(counts)
    counts[is_wide, : len(quantiles)] = make_distribution(expectation[is_wide]).ppf(quantiles)
    probabilities[is_wide] = np.pad(weights, (0, counts.shape[1] - len(quantiles)))
    return counts[..., None], probabilities
