"""Axis options and caption text that the slides' figures have in common."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes

from biasvar.book.results import SourceResults

NOISE_MARGIN = 2.75  # standard deviations
FLOOR_AREA = "floor area (sq. ft.)"


def get_house_axis_options(results: SourceResults) -> dict[str, Any]:
    limits = _compute_y_limits(results, "houses", 0, 1100)
    return {"xlabel": FLOOR_AREA, "ylabel": "price ($1,000)", "ylim": limits}


def get_pokemon_axis_options(results: SourceResults) -> dict[str, Any]:
    limits = _compute_y_limits(results, "pokemon", -300, 1900)
    return {"xlabel": "power before evolving", "ylabel": "power after", "ylim": limits}


def _compute_y_limits(
    results: SourceResults, study: str, low: float, high: float
) -> tuple[float, float]:
    """Return `(low, high)`, for comparable figures; widened if the noise would exceed them."""
    truth = results.get_examples(study, "polynomial")[0].truth
    assert truth is not None
    margin = NOISE_MARGIN * results.get_config(study)["data"]["noise"]
    return min(low, truth.min() - margin), max(high, truth.max() + margin)


def label_axes(axes: Sequence[Axes], options: dict[str, Any]) -> None:
    """Label a row of panels that share their y axis."""
    for ax in axes:
        ax.set(**options)
    for ax in axes[1:]:
        ax.set_ylabel("")
        ax.tick_params(labelleft=False)


def describe_house_setup(
    results: SourceResults, size_label: int | str, describe_terms: bool = False
) -> str:
    text = (
        f"Synthetic data: {size_label} sales at evenly spaced floor areas, with Gaussian noise of "
        f"standard deviation {results.get_config('houses')['data']['noise']:g}. Only prices are "
        "redrawn."
    )
    if not describe_terms:
        return text
    replicates = results.get_model("houses", "polynomial").replicates
    method = f"from {replicates:,} training sets" if replicates else "exact"
    return f"{text} The terms are averaged across the range, and are {method}."


def describe_pokemon_setup(
    results: SourceResults, n_train: int | None = None, study: str = "pokemon"
) -> str:
    data = results.get_config(study)["data"]
    sampling = (
        "one from each equal slice of the range" if data.get("stratified", True) else "at random"
    )
    return (
        f"Synthetic data: each universe catches {n_train or data['n_train'][0]} Pokémon, "
        f"{sampling}, and measures them with Gaussian noise of standard deviation "
        f"{data['noise']:g}."
    )
