"""The adapter for skorch, whose networks accept only the dtypes and shapes of their layers."""

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from biasvar.arrays import Features
from biasvar.datasets.polars_frames import convert_to_pandas
from biasvar.models.adapters.base import FitData, Kwargs, LabelEncoding, Labels, LibraryAdapter


class Adapter(LibraryAdapter):
    has_own_seeds = False
    accepts_sample_weight = False
    accepts_categories = False

    def normalize_params(self, params: Kwargs) -> Kwargs:
        return params | {"verbose": 0}

    def order_classes(self, params: Kwargs, train_classes: Labels, all_classes: Labels) -> Labels:
        """The last layer has a unit for each class, whether or not the training set has it."""
        return all_classes

    def encode_class_params(
        self, params: Kwargs, encoding: LabelEncoding, all_classes: Labels
    ) -> Kwargs:
        if "classes" in params:
            return params | {"classes": None}
        return params

    def convert_features(self, X: Features) -> Features:
        """Convert to float32, except an integer array, which may index an embedding."""
        X = convert_to_pandas(X)
        if isinstance(X, pd.DataFrame):
            X = X.to_numpy(np.float32)
        return X.astype(np.float32) if X.dtype.kind in "fb" else X

    def fit(
        self,
        estimator: BaseEstimator,
        train: FitData,
        validation: FitData | None,
        fit_kwargs: Kwargs,
    ) -> None:
        y = train.y
        if y.dtype.kind == "f":
            # A loss would broadcast a 1-D target against a column of outputs, and learn the mean.
            output_shape = self.predict(estimator.initialize(), train.X[:2]).shape[1:]
            y = y.reshape(len(y), *output_shape).astype(np.float32)
        elif hasattr(estimator, "threshold"):  # NeuralNetBinaryClassifier
            y = y.astype(np.float32)
        estimator.fit(train.X, y, **fit_kwargs)
