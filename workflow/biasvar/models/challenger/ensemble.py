"""The members that the challenger blends. Each has one or more variants, such as penalties."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse

from biasvar.arrays import Array, Features
from biasvar.models.challenger.additive import fit_additive
from biasvar.models.challenger.boosting import MAX_BOOSTED_OUTPUTS, BoostingLearner
from biasvar.models.challenger.forests import fit_extra_trees, fit_pruned_extra_trees
from biasvar.models.challenger.linear import fit_constant, fit_linear
from biasvar.models.challenger.objectives import LossFamily
from biasvar.models.challenger.sharpening import EXPONENTS, fit_sharpened
from biasvar.models.challenger.smooth import fit_reference_process, fit_smooth, fit_smooth_unskewed
from biasvar.models.challenger.training_data import Predictor, TrainingData, sample_rows
from biasvar.models.encoding.encoders import Encoder
from biasvar.models.validation import take_rows

MAX_BOOSTED_CLASSES = 100  # by the one member that is boosted above `MAX_BOOSTED_OUTPUTS`
MAX_FEATURES = 500  # after encoding; those least correlated with the target are dropped
REFERENCE_MEMBER = "quick smooth"  # the forecast's reference model, which is in no blend

MAX_ENCODER_ROWS = 100_000  # that determine the categories, the medians and the scales
# Above `MAX_ENCODER_ROWS`, rows are sampled to this many encoded features and outputs in total.
MAX_TRAINING_ELEMENTS = 50_000_000
MIN_SCALED_ROWS = 8_000
MAX_SMOOTH_ROWS = 20_000
MAX_FOREST_ROWS = 100_000
CHUNK_ROWS = 20_000


@dataclass(frozen=True)
class Member:
    """A learner, which is fitted on a sample of the training set if that exceeds `max_rows`.

    The limit is at least `min_row_fraction` of the rows. If `scales_max_rows`, it suits 20
    features and one output, and is lower for more.
    """

    fit: Callable[[TrainingData], Predictor]
    variant_count: int = 1
    max_rows: int = MAX_TRAINING_ELEMENTS
    scales_max_rows: bool = False
    min_row_fraction: float = 0.0

    def fit_sample(self, data: TrainingData) -> Predictor:
        max_rows = max(self.max_rows, round(self.min_row_fraction * len(data)))
        if self.scales_max_rows:
            output_count = 1 if data.is_binary else data.y.shape[1]
            row_cost = (data.X.shape[1] + 10) / 30 * output_count**0.5
            max_rows = max(MIN_SCALED_ROWS, round(max_rows / max(1, row_cost)))
        return self.fit(data.subsample(max_rows))


SHALLOW_BOOSTING = BoostingLearner((50, 100, 200, 400), leaf_count=5, learning_rate=0.05)
DEEP_BOOSTING = BoostingLearner((40, 80, 160, 300), leaf_count=20, learning_rate=0.05, is_deep=True)
RANDOMIZED_BOOSTING = replace(DEEP_BOOSTING, learning_rate=0.08, extra_trees=True, is_deep=False)

# Saved studies store these names, and the order of each member's variants.
MEMBERS = {
    "constant": Member(fit_constant),
    "linear": Member(fit_linear, 3, max_rows=1_000_000, scales_max_rows=True),
    "additive": Member(fit_additive, 3, max_rows=25_000, scales_max_rows=True),
    "smooth": Member(fit_smooth, max_rows=MAX_SMOOTH_ROWS),
    "smooth, unskewed": Member(fit_smooth_unskewed, max_rows=MAX_SMOOTH_ROWS),
    "smooth, sharpened": Member(
        partial(fit_sharpened, fit_smooth_unskewed), len(EXPONENTS), max_rows=MAX_SMOOTH_ROWS
    ),
    "extra trees": Member(fit_extra_trees, max_rows=MAX_FOREST_ROWS),
    "extra trees, sharpened": Member(
        partial(fit_sharpened, fit_extra_trees), len(EXPONENTS), max_rows=MAX_FOREST_ROWS
    ),
    "shallow boosting": Member(
        SHALLOW_BOOSTING, 4, max_rows=40_000, scales_max_rows=True, min_row_fraction=0.3
    ),
    "deep boosting": Member(DEEP_BOOSTING, 4, max_rows=2_000_000, scales_max_rows=True),
    "randomized boosting": Member(
        RANDOMIZED_BOOSTING, 4, max_rows=40_000, scales_max_rows=True, min_row_fraction=0.2
    ),
    "randomized trees": Member(fit_pruned_extra_trees),  # only in the blends of biasvar 0.2.0
    REFERENCE_MEMBER: Member(
        partial(fit_smooth_unskewed, fit_process=fit_reference_process), max_rows=100_000
    ),
}


def list_members(family: LossFamily, output_count: int) -> list[str]:
    """List the members to blend for a target with `output_count` classes or outputs."""
    names = ["constant", "linear", "additive"]
    if family == "classes":
        names += ["smooth, sharpened", "extra trees, sharpened"]
    else:
        names += ["smooth", "smooth, unskewed", "extra trees"]
    if output_count <= MAX_BOOSTED_OUTPUTS:
        names += ["shallow boosting", "deep boosting", "randomized boosting"]
    elif family == "classes" and output_count <= MAX_BOOSTED_CLASSES:
        names.append("deep boosting")
    return names


def count_variants(names: Iterable[str]) -> int:
    """Return the total number of variants of the members `names`."""
    return sum(MEMBERS[name].variant_count for name in names)


class BaseLearnerEnsemble:
    """The members `names`, fitted on the same rows. `y` is (rows, outputs), or one-hot classes."""

    def __init__(
        self,
        names: Iterable[str],
        X: Features,
        y: Array,
        weights: Array,
        family: LossFamily,
        seed: int,
    ) -> None:
        self.family = family
        rows = sample_rows(y, MAX_ENCODER_ROWS, seed)
        self.encoder = Encoder(standardize=True).fit(_take_dense_rows(X, rows), y[rows])
        data = self._build_training_data(X, y, weights, seed)
        self.row_count, self.y_mean = len(data), data.y_mean
        self.feature_indices = _select_features(data)
        if len(self.feature_indices) < data.X.shape[1]:
            data = replace(data, X=data.X[:, self.feature_indices])
        # A constant output, such as a class that these rows lack, is predicted by its mean.
        self.varying_output_mask = np.ptp(data.y, axis=0) > 0
        data = replace(data, y=data.y[:, self.varying_output_mask])

        self.predictors: dict[str, Predictor | None] = dict.fromkeys(names)
        if self.varying_output_mask.any() and len(self.feature_indices) > 0:
            # A member that does not converge is weighted by its held-out error like any other.
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                self.predictors = {name: MEMBERS[name].fit_sample(data) for name in self.predictors}

    def predict(self, X: Features) -> Array:
        """Return an array of (rows, the variants of all members, classes or outputs)."""
        predictions = np.empty((X.shape[0], count_variants(self.predictors), len(self.y_mean)))
        for rows in split_rows(X.shape[0]):
            predictions[rows] = self._predict_chunk(_take_dense_rows(X, rows))
        return predictions

    def _build_training_data(
        self, X: Features, y: Array, weights: Array, seed: int
    ) -> TrainingData:
        """Encode the rows with a positive weight, or a sample of them if they are too many."""
        rows = np.flatnonzero(weights > 0)
        if len(rows) <= CHUNK_ROWS:
            features = self.encoder.transform(_take_dense_rows(X, rows))
        else:
            feature_count = self.encoder.transform(_take_dense_rows(X, rows[:1])).shape[1]
            max_rows = max(MAX_ENCODER_ROWS, MAX_TRAINING_ELEMENTS // (feature_count + y.shape[1]))
            rows = rows[sample_rows(y[rows], max_rows, seed)]
            features = np.empty((len(rows), feature_count))
            for chunk in split_rows(len(rows)):
                features[chunk] = self.encoder.transform(_take_dense_rows(X, rows[chunk]))
        weights = weights[rows]
        return TrainingData(features, y[rows], weights / weights.mean(), self.family, seed)

    def _predict_chunk(self, X: Features) -> Array:
        features = self.encoder.transform(X)[:, self.feature_indices]
        blocks = []
        for name, predictor in self.predictors.items():
            block = np.tile(self.y_mean, (len(features), MEMBERS[name].variant_count, 1))
            if predictor is not None:
                block[..., self.varying_output_mask] = predictor(features)
            blocks.append(block)
        return self._clip_to_domain(np.hstack(blocks))

    def _clip_to_domain(self, predictions: Array) -> Array:
        """Keep probabilities, and Poisson and gamma means, strictly positive."""
        if self.family == "squared":
            return predictions
        if self.family == "classes":
            probabilities = np.maximum(predictions, 0.1 / self.row_count)
            return probabilities / probabilities.sum(axis=2, keepdims=True)
        lower_bounds = np.maximum(self.y_mean, 1 / self.row_count) / self.row_count
        return np.maximum(predictions, lower_bounds)


def split_rows(row_count: int) -> list[Array]:
    """Return consecutive row indices, in chunks of at most `CHUNK_ROWS`."""
    return np.split(np.arange(row_count), range(CHUNK_ROWS, row_count, CHUNK_ROWS))


def _take_dense_rows(X: Features, rows: Array) -> Features:
    """`rows` are sorted and distinct."""
    if sparse.issparse(X):
        return sparse.csr_array(X)[rows].toarray()
    return X if len(rows) == X.shape[0] else take_rows(X, rows)


def _select_features(data: TrainingData) -> Array:
    """Return the sorted indices of the `MAX_FEATURES` non-constant features most correlated."""
    varying = np.flatnonzero(np.ptp(data.X, axis=0) > 0)
    covariances = (data.standardized_y.T * data.weights @ data.X)[:, varying]
    scores = (covariances**2).sum(axis=0) / data.X.var(axis=0)[varying]
    return np.sort(varying[np.argsort(-scores, kind="stable")[:MAX_FEATURES]])
