"""The notes' models fitted to R's samples, and two more tables that the figures need."""

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier

from biasvar.book.sources.course_notes import DEGREES, GRID_STEPS, MIXTURE_SEEDS
from biasvar.decomposition.experiment import Experiment
from biasvar.models.factory import EstimatorFactory, clone_with_params
from biasvar.models.polynomial import PolynomialRegression

LEAF_COUNT = 8  # the size of the notes' first tree
PORTRAIT_DIGIT = 4


def fit_tables(
    curve_file: str, mixture_file: str, tree_experiment: Experiment
) -> dict[str, pd.DataFrame]:
    """Return the tables by output name, given the CSV files of R's samples."""
    return {
        "polynomials": fit_polynomials(pd.read_csv(curve_file)),
        "neighbours": fit_neighbors(pd.read_csv(mixture_file)),
        "splits": collect_tree_splits(tree_experiment),
        "digits": load_digit_images(),
    }


def fit_polynomials(curve: pd.DataFrame) -> pd.DataFrame:
    """Predict on a grid of x with each of `DEGREES`, fitted to each sample in `curve`."""
    x = np.linspace(5, 10, 100)
    frames = []
    for sample, points in curve.groupby("sample"):
        for degree in DEGREES:
            model = PolynomialRegression(degree).fit(points[["x"]].to_numpy(), points["y"])
            prediction = model.predict(x[:, None])
            frames.append({"sample": sample, "degree": degree, "x": x, "prediction": prediction})
    return pd.concat(map(pd.DataFrame, frames), ignore_index=True)


def fit_neighbors(mixture: pd.DataFrame) -> pd.DataFrame:
    """Predict with k-NN fitted to each sample, on grids that span the first sample."""
    first_sample = mixture[mixture["seed"] == MIXTURE_SEEDS[0]]
    frames = []
    for seed, points in mixture.groupby("seed", sort=False):
        for k, step in GRID_STEPS.items():
            axes = [
                low + step * np.arange(int((high - low) / step) + 1)
                for low, high in first_sample[["x1", "x2"]].agg(["min", "max"]).T.to_numpy()
            ]
            x1, x2 = (axis.ravel() for axis in np.meshgrid(*axes))
            model = KNeighborsClassifier(k).fit(points[["x1", "x2"]].to_numpy(), points["class"])
            probability = model.predict_proba(np.column_stack([x1, x2]))[:, 1]
            frames.append({"seed": seed, "k": k, "x1": x1, "x2": x2, "share_class_1": probability})
    return pd.concat(map(pd.DataFrame, frames), ignore_index=True)


def collect_tree_splits(experiment: Experiment) -> pd.DataFrame:
    """Tabulate the feature of every split, in trees fitted to the training sets of `experiment`."""
    rows = []
    tree = clone_with_params(experiment.model.estimator, {"max_leaf_nodes": LEAF_COUNT})
    for draw in experiment.schemes[-1].draw_batches(range(experiment.replicates)):
        batch, dataset = draw[0], draw[0].dataset
        assert dataset.dense_X is not None
        for replicate, train, seed in zip(batch.replicates, batch.train, batch.seeds, strict=True):
            estimator = EstimatorFactory(tree).make_estimator(int(seed))
            fitted = estimator.fit(dataset.dense_X[train], dataset.take_targets(train)).tree_
            for node in np.flatnonzero(fitted.feature >= 0):
                rows.append((replicate, node == 0, dataset.X.columns[fitted.feature[node]]))
    return pd.DataFrame(rows, columns=["replicate", "root", "variable"])


def load_digit_images() -> pd.DataFrame:
    """Return every image of `PORTRAIT_DIGIT`, as rows of 64 pixels."""
    images, labels = load_digits(return_X_y=True, as_frame=True)
    return images[labels == PORTRAIT_DIGIT].astype(int)
