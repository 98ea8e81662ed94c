"""Derived results that the figures, the claims and the chapter have in common."""

import numpy as np
import pandas as pd

from biasvar.arrays import Array
from biasvar.book.results import SourceResults


def get_first_sample(results: SourceResults) -> pd.DataFrame:
    return results.read_csv("data", "curve").query("sample == 1")


def get_polynomial_fit(results: SourceResults, degree: int, sample: int = 1) -> tuple[Array, Array]:
    """Return `(x, prediction)` of the polynomial fitted to one of R's samples."""
    fit = results.read_csv("fits", "polynomials").query(
        f"sample == {sample} and degree == {degree}"
    )
    return fit["x"].to_numpy(), fit["prediction"].to_numpy()


def make_polygon(side_count: int) -> tuple[Array, Array]:
    """Return `(x, y)` of a closed regular polygon inscribed in the unit circle."""
    angles = np.linspace(0, 2 * np.pi, side_count + 1)
    return np.cos(angles), np.sin(angles)


def compute_missed_area(side_count: int) -> float:
    """Compute the fraction of the disc outside the polygon, by the shoelace formula."""
    x, y = make_polygon(side_count)
    return 1 - float(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2 / np.pi


def compute_grid_disagreement(results: SourceResults, k: int) -> float:
    """Compute the fraction of grid points at which the two samples' classifiers differ."""
    probabilities = (
        results.read_csv("fits", "neighbours").query(f"k == {k}")["share_class_1"].to_numpy()
    )
    first, second = (probabilities > 0.5).reshape(2, -1)
    return float(np.mean(first != second))


def compute_split_frequencies(results: SourceResults) -> pd.DataFrame:
    """Compute the fraction of trees that split on each feature anywhere, and at the root."""
    splits = results.read_csv("fits", "splits")
    is_root = splits.groupby(["variable", "replicate"])["root"].any().groupby("variable")
    fractions = pd.DataFrame({"anywhere": is_root.size(), "root": is_root.sum()})
    return (fractions / splits["replicate"].nunique()).sort_values("anywhere", kind="stable")


def compute_selection_errors(results: SourceResults) -> pd.DataFrame:
    """Tabulate each mixture sample's true error at the k that k-fold selects, and at other k."""
    model = results.get_model("mixture")
    if not any(estimate.sample for estimate in model.estimates):
        raise results.make_error("mixture.selection", "give it a method, and 2 or more samples")
    true_errors = model.by_replicate.pivot_table("error", "replicate", "n_neighbors")
    selections = model.selection.query("lowest").drop_duplicates("sample").set_index("sample")
    true_errors = true_errors.loc[selections.index]
    selected_errors = [
        true_errors.loc[sample, k] for sample, k in selections["n_neighbors"].items()
    ]
    return pd.DataFrame(
        {
            "selected": selected_errors,
            "best": true_errors.min(axis=1),
            "best_on_average": true_errors[true_errors.mean().idxmin()],
            "most_flexible": true_errors.iloc[:, 0],
            "most_rigid": true_errors.iloc[:, -1],
        }
    )


def compute_image_errors(results: SourceResults) -> Array:
    """Compute each image's mean squared distance to the other images."""
    images = results.read_csv("fits", "digits").to_numpy(dtype=float)
    return ((images[:, None] - images) ** 2).mean(axis=2).sum(axis=1) / (len(images) - 1)


def compute_mean_image_distances(results: SourceResults) -> tuple[float, float]:
    """Compute the mean squared distance from an image to another, and to the others' mean."""
    images = results.read_csv("fits", "digits").to_numpy(dtype=float)
    image_count = len(images)
    pixel_variance = float(images.var(axis=0, ddof=1).mean())
    return 2 * pixel_variance, pixel_variance * image_count / (image_count - 1)
