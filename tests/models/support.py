"""Synthetic datasets, and helpers that fit one estimator as the refit solver does."""

import numpy as np
import pandas as pd

from biasvar.datasets.batch import Batch, IndexedDataset
from biasvar.datasets.validation import encode_classes
from biasvar.models.spec import make_model_spec
from biasvar.sweeps import refit
from biasvar.sweeps.request import PredictionRequest

ROW_COUNT = 120
TRAIN, TEST = np.arange(10, 100), np.r_[:10, 100:120]
_RNG = np.random.default_rng(0)
X = _RNG.normal(size=(ROW_COUNT, 4))
Y = X @ [2, -1, 0.5, 0] + _RNG.normal(size=ROW_COUNT)
LABELS = np.array(["low", "mid", "top"])[np.digitize(Y, [-1, 1])]
WEIGHTS = _RNG.exponential(size=ROW_COUNT)
GROUPS = _RNG.permutation(ROW_COUNT) // 6
TOWNS = pd.DataFrame({"area [m2]": X[:, 0], "town": _RNG.choice(["Ayr", "Ely", "Rye"], ROW_COUNT)})
TOWNS.loc[::11, "town"] = np.nan
PRICES = TOWNS["town"].map({"Ayr": 0, "Ely": 10, "Rye": 3}).fillna(-5).to_numpy()


def make_batch(X=X, y=Y, output="value", seed=7, train=TRAIN, **row_data):
    """Return a batch of one fit. `row_data` may hold `weights` and `groups`."""
    y = np.asarray(y).reshape(len(y), -1)
    if output == "value":
        dataset = IndexedDataset(X, y, **row_data)
    else:
        dataset = IndexedDataset(X, *encode_classes(y), **row_data)
    return Batch.from_rows(dataset, [train], TEST, [seed], [0], scores_training=False)


def make_request(estimator, batch, output="value", fit_params=None, sweep=None):
    model = make_model_spec(estimator, sweep, fit_params=fit_params, row_count=ROW_COUNT)
    return PredictionRequest.from_model(model, output, batch)


def fit_predict_once(estimator, X=X, y=Y, output="value", fit_params=None, sweep=None, **options):
    """Fit on one training set, and return the predictions for the rows `TEST`."""
    batch = make_batch(X, y, output, **options)
    request = make_request(estimator, batch, output, fit_params, sweep)
    return np.squeeze(refit.predict_by_refitting(request, batch))


def fit_once(estimator, X=X, y=Y, output="value", fit_params=None, **options):
    """Fit on one training set, and return the fitted copy."""
    batch = make_batch(X, y, output, **options)
    request = make_request(estimator, batch, output, fit_params)
    return refit.fit_estimator(request.factories[0], batch, 0)
