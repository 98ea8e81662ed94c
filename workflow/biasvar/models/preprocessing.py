"""Choosing the encoder for a model's features. As a pipeline step, it is refitted in each fit."""

from dataclasses import replace

import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from biasvar.arrays import Features
from biasvar.models.adapters.base import list_named_columns
from biasvar.models.adapters.estimator import find_library_adapter
from biasvar.models.encoding.columns import find_convertible_columns, get_numeric_mask
from biasvar.models.encoding.encoders import Encoder, NativeEncoder
from biasvar.models.factory import EstimatorFactory
from biasvar.models.introspection import is_meta_estimator, iter_predictors, list_subestimators
from biasvar.models.spec import ModelSpec
from biasvar.tables.columns.labels import is_free_text

# CatBoost's parameters that name the columns which it encodes itself.
_NATIVE_COLUMN_PARAMS = ("cat_features", "text_features", "embedding_features")


def add_preprocessing(model: ModelSpec, X: Features, mode: str) -> ModelSpec:
    """Return `model` in a pipeline after an encoder, or unchanged if `X` needs none.

    `mode` is "none", "encode", "standardize" or "auto". "auto" does the minimum that lets the
    estimator run, and leaves the preprocessing to an estimator that contains a pipeline.
    """
    if mode == "none":
        return model
    if mode == "auto":
        encoder = _choose_minimal_encoder(model, X)
    elif mode == "standardize":
        encoder = Encoder(standardize=True)
    else:
        encoder = _choose_numeric_encoder(pd.DataFrame(X), impute=True)
    if encoder is None:
        return model
    pipeline = Pipeline([("prepare", encoder), ("model", model.estimator)])
    return replace(model, estimator=pipeline, prefix="model__")


def _choose_minimal_encoder(model: ModelSpec, X: Features) -> Encoder | NativeEncoder | None:
    estimator = model.make_first_variant()
    if _should_pass_through(estimator, X):
        return None
    frame = pd.DataFrame(X)
    if not get_numeric_mask(frame).all():
        learners = [
            predictor
            for predictor in iter_predictors(estimator)
            if not is_meta_estimator(predictor)
        ]
        if all(_accepts_categories(learner, frame) for learner in learners):
            return _choose_native_encoder(model, learners, frame)
    return _choose_numeric_encoder(frame, impute=not _accepts_missing_values(model.estimator))


def _choose_numeric_encoder(frame: pd.DataFrame, impute: bool) -> Encoder | None:
    needs_encoding = not get_numeric_mask(frame).all()
    if needs_encoding or (impute and frame.isna().any(axis=None)):
        return Encoder(impute)
    return None


def _choose_native_encoder(
    model: ModelSpec, learners: list[BaseEstimator], frame: pd.DataFrame
) -> NativeEncoder | None:
    """Return the encoder for learners that accept categories, if they need one.

    An adapter converts strings to categories itself. HistGradientBoosting has no adapter, and
    accepts at most `max_bins` categories.
    """
    passthrough = list_named_columns(model.fit_params.by_local_name, *_NATIVE_COLUMN_PARAMS)
    for learner in learners:
        passthrough += list_named_columns(learner.get_params(), *_NATIVE_COLUMN_PARAMS)
    bin_counts = [learner.max_bins for learner in learners if find_library_adapter(learner) is None]
    if bin_counts:
        return NativeEncoder(min(bin_counts), passthrough)
    has_free_text = any(is_free_text(column) for _, column in frame.items())
    if has_free_text or find_convertible_columns(frame):
        return NativeEncoder(passthrough=passthrough)
    return None


def _should_pass_through(estimator: BaseEstimator, X: Features) -> bool:
    if sparse.issparse(X) or X.ndim > 2:
        return True
    has_pipeline = any(isinstance(nested, Pipeline) for nested in list_subestimators(estimator))
    return has_pipeline or EstimatorFactory(estimator).is_pairwise


def _accepts_categories(learner: BaseEstimator, frame: pd.DataFrame) -> bool:
    if library := find_library_adapter(learner):
        return library.accepts_categories
    if not type(learner).__name__.startswith("HistGradientBoosting"):
        return False
    if isinstance(learner.categorical_features, str):  # "from_dtype"
        return "category" in map(str, frame.dtypes)
    return learner.categorical_features is not None


def _accepts_missing_values(estimator: BaseEstimator) -> bool:
    return hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.allow_nan
