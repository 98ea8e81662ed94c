"""The plots of one model's decomposition: its terms, and its model selection."""

import textwrap
from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from biasvar.decomposition.candidates import Candidate
from biasvar.decomposition.results import Decomposition
from biasvar.errors import InputError, suggest_closest_match
from biasvar.plots.axes import set_log_scale, set_parameter_axis
from biasvar.plots.canvas import Canvas, add_legend, make_panels, record_data
from biasvar.plots.grid import label_panel, make_panel_grid, share_y_scale
from biasvar.plots.slices import (
    describe_fixed_params,
    get_main_parameter,
    get_sweep_slice,
    list_sweep_slices,
    select_evenly_spaced,
)
from biasvar.plots.style import BLACK, GRAY, ORANGE, PURPLE, use_style
from biasvar.plots.terms import get_default_terms, plot_term_bars, plot_terms
from biasvar.summary.formatting import describe_method, format_param_value

MAX_PANELS = 9
MAX_BAR_GROUPS = 6
# The marker for each boolean column of a selection table.
SELECTION_MARKERS: dict[str, dict[str, Any]] = {
    "equivalent": {
        "label": "equivalent to the lowest",
        "marker": "o",
        "color": ORANGE,
        "markersize": 7,
    },
    "chosen": {"label": "chosen", "marker": "*", "color": PURPLE, "markersize": 17},
}


def plot_decomposition(result: Decomposition, x: str | None = None) -> Canvas:
    """Plot the terms against `x`, in a panel for each combination of whatever else varies."""
    x_options = [*result.parameters, "n_train"]
    if x is not None and x not in x_options:
        raise InputError(f"{x!r} was not swept. {suggest_closest_match(x, x_options)}")
    has_several_sizes = len(result.test_sets) > 1
    x = x or get_main_parameter(result)
    if x is None and has_several_sizes:
        x = "n_train"
    panels = _list_panel_candidates(result, x)
    title = f"{result.model}. {describe_method(result)}"
    if len(panels) > MAX_PANELS:
        title += f" {MAX_PANELS} of {len(panels)} combinations are shown."
    panels = [panels[index] for index in select_evenly_spaced(len(panels), MAX_PANELS)]
    with use_style():
        figure, axes = make_panel_grid(len(panels))
        for ax, candidates in zip(axes, panels, strict=True):
            plot_candidates(ax, candidates, x)
            title_parts = [describe_fixed_params(candidates[0], x)]
            if has_several_sizes and x != "n_train":
                title_parts.append(f"{candidates[0].n_train:,} training rows")
            label_panel(ax, *title_parts)
        share_y_scale(axes)
        figure.suptitle(textwrap.fill(title, 100), fontsize="medium")
        add_legend(figure)
    return figure


def plot_candidates(ax: Axes, candidates: Sequence[Candidate], x: str | None) -> list[float]:
    """Plot the terms as curves against `x`, or as bars if it is categorical or None.

    Return the candidates' x positions.
    """
    model = candidates[0].model
    grid_size = len(model.table) // len(model.test_sets)
    rows = [candidate.size_index * grid_size + candidate.param_index for candidate in candidates]
    table = _restore_params(model.table.iloc[rows], candidates)
    terms = get_default_terms(table)
    if table["train_error"].notna().any():
        terms.append("train_error")
    if x is not None and not is_categorical(table[x]):
        return plot_terms(
            ax, format_skewed_values(table, x), x, terms, ylabel=model.loss.title
        ).tolist()
    labels = [format_param_value(value) for value in table[x]] if x else [""]
    plot_term_bars(ax, table, labels, terms, model.loss.title)
    ax.set_xlabel(x or "")
    return list(range(len(candidates)))


def plot_selection_overview(result: Decomposition) -> Canvas:
    """Return a titled figure of `plot_model_selection`."""
    with use_style():
        figure, (ax,) = make_panels()
        chosen = plot_model_selection(ax, result)
        estimate = result.estimates[0]
        title = f"{result.model}: {estimate.method}, training on {estimate.n_train:,} rows"
        label_panel(ax, title, describe_fixed_params(chosen, get_main_parameter(result)))
        add_legend(figure)
    return figure


def plot_model_selection(ax: Axes, result: Decomposition) -> Candidate:
    """Plot the first error estimate against the main parameter, and return the chosen candidate.

    The other parameters are fixed at that candidate's values.
    """
    x = get_main_parameter(result)
    if x is None:
        raise InputError("There is no sweep, so there is no model selection to plot.")
    candidates = Candidate(result, result.largest_size_index, 0).list_sweep_candidates()
    table = _restore_params(result.selection[: len(candidates)], candidates)
    chosen = candidates[table["chosen"].argmax()]
    lowest = table[table["lowest"]].iloc[0]
    rows = table.iloc[get_sweep_slice(result, x, chosen.param_index)]
    _plot_estimates(ax, format_skewed_values(rows, x), x, lowest)
    ax.set_ylabel(result.loss.title)
    if rows["error"].max() > 20 * lowest["error"] > 0:
        set_log_scale(ax, "y", rows["error"])
        ax.set_ylim(lowest["error"] / 2, rows["error"].max() * 3)
    return chosen


def _plot_estimates(ax: Axes, rows: pd.DataFrame, x: str, lowest: pd.Series) -> None:
    """Plot `rows` of a selection table, and the one-standard-error band above `lowest`."""
    positions = set_parameter_axis(ax, x, rows[x])
    band = lowest["error"], lowest["error"] + lowest["error_se"]
    ax.axhspan(*band, color=ORANGE, alpha=0.2, linewidth=0, label="lowest + 1 standard error")
    order = positions.argsort(kind="stable")
    errors = rows["error"].to_numpy()
    ax.errorbar(
        positions[order],
        errors[order],
        rows["error_se"].to_numpy()[order],
        fmt="o-",
        color=BLACK,
        ecolor=GRAY,
        elinewidth=1,
        capsize=2,
        label="estimate ± 1 standard error",
    )
    for flag, style in SELECTION_MARKERS.items():
        mask = rows[flag].to_numpy()
        points = positions[mask], errors[mask]
        ax.plot(*points, linestyle="none", markeredgecolor=BLACK, zorder=4, **style)
    ax.grid(axis="y")
    record_data(ax, rows)


def _list_panel_candidates(result: Decomposition, x: str | None) -> list[list[Candidate]]:
    """Group the candidates so that only `x` varies within a group."""
    slices = list_sweep_slices(result, x)
    size_indices = range(len(result.test_sets))
    if x == "n_train":
        return [
            [Candidate(result, size_index, param_indices[0]) for size_index in size_indices]
            for param_indices in slices
        ]
    return [
        [Candidate(result, size_index, param_index) for param_index in param_indices]
        for param_indices in slices
        for size_index in size_indices
    ]


def _restore_params(table: pd.DataFrame, candidates: Sequence[Candidate]) -> pd.DataFrame:
    """Put the original parameter values into `table`, where a text column has NaN for None."""
    rows = [candidate.params for candidate in candidates]
    params = pd.DataFrame(rows, index=table.index, dtype=object)
    return table.assign(**{name: params[name] for name in params})


def is_categorical(values: pd.Series) -> bool:
    are_labels = all(value is None or isinstance(value, str | bool) for value in values)
    return are_labels and len(values) <= MAX_BAR_GROUPS


def format_skewed_values(table: pd.DataFrame, x: str) -> pd.DataFrame:
    """Convert column `x` to text if it suits neither a linear nor a log scale: 0, 0.01, 0.1, 1."""
    if not all(isinstance(value, int | float) for value in table[x]):
        return table
    values = table[x].astype(float)
    is_skewed = values.median() < 0.2 * values.max()
    if values.min() == 0 and is_skewed and values.is_monotonic_increasing:
        return table.assign(**{x: table[x].map(format_param_value)})
    return table
