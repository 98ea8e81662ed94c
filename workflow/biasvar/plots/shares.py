"""The terms as shares of the error, stacked to 100%. A study of a table plots these."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from biasvar.arrays import Array
from biasvar.decomposition.candidates import Candidate
from biasvar.plots.axes import set_parameter_axis
from biasvar.plots.canvas import record_data
from biasvar.plots.decomposition import format_skewed_values, is_categorical
from biasvar.plots.style import BLACK, LIGHT_GRAY, TERM_STYLES
from biasvar.summary.formatting import format_param_value
from biasvar.summary.grid_tables import tabulate_shares

FILL_ALPHAS = {"variance": 0.5, "bias2_plus_noise": 0.25}
INTERVAL_LABEL = "90% interval"
UNSTABLE_LABEL = "unstable mean: no shares"
BAR_WIDTH = 0.6


def plot_shares(ax: Axes, candidates: Sequence[Candidate], x: str | None) -> list[float]:
    """Plot the shares as areas against `x`, or as bars if it is categorical or None.

    Return the candidates' x positions.
    """
    table = tabulate_shares(candidates)
    table = table.drop(columns=table.filter(regex="^drift_").columns)
    table.insert(0, "n_train", [candidate.n_train for candidate in candidates])
    if x and x != "n_train":
        values = [candidate.params[x] for candidate in candidates]
        table.insert(0, x, pd.Series(values, dtype=object))
    if x is None or is_categorical(table[x]):
        positions = np.arange(len(table), dtype=float)
        ax.set_xticks(positions, [format_param_value(value) for value in table[x]] if x else [""])
        ax.set(xlabel=x or "", xlim=(-0.6, len(table) - 0.4))
        _plot_bars(ax, positions, table["variance_share"].to_numpy())
    else:
        positions = set_parameter_axis(ax, x, format_skewed_values(table, x)[x])
        _plot_areas(ax, positions, table["variance_share"].to_numpy())
    _plot_intervals(ax, positions, table)
    is_unstable = np.array([not candidate.is_reliable for candidate in candidates])
    if is_unstable.any():
        points = positions[is_unstable], np.full(is_unstable.sum(), 0.5)
        ax.plot(
            *points,
            "X",
            color=LIGHT_GRAY,
            markeredgecolor=BLACK,
            markersize=7,
            label=UNSTABLE_LABEL,
        )
    ax.set(ylim=(0, 1), ylabel="share of the error")
    ax.tick_params(axis="x", pad=7)  # keeps a label at the edge apart from "0%"
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    record_data(ax, table)
    return positions.tolist()


def _get_fill_style(term: str) -> dict[str, Any]:
    style = TERM_STYLES[term]
    return {"color": style.color, "alpha": FILL_ALPHAS[term], "label": style.label, "linewidth": 0}


def _plot_bars(ax: Axes, x: Array, shares: Array) -> None:
    x, shares = x[np.isfinite(shares)], shares[np.isfinite(shares)]
    if len(x):
        ax.bar(x, shares, BAR_WIDTH, **_get_fill_style("variance"))
        ax.bar(x, 1 - shares, BAR_WIDTH, shares, **_get_fill_style("bias2_plus_noise"))


def _plot_areas(ax: Axes, x: Array, shares: Array) -> None:
    order = np.argsort(x, kind="stable")
    x, shares = x[order], shares[order]
    ax.fill_between(x, 0, shares, **_get_fill_style("variance"))
    ax.fill_between(x, shares, 1, **_get_fill_style("bias2_plus_noise"))
    ax.update_datalim([(x[0], 0), (x[-1], 0)])
    ax.autoscale_view()


def _plot_intervals(ax: Axes, x: Array, table: pd.DataFrame) -> None:
    share, low, high = (table[f"variance_share{suffix}"] for suffix in ("", "_low", "_high"))
    ax.errorbar(
        x,
        share,
        [share - low, high - share],
        fmt="o",
        color=BLACK,
        markersize=2.5,
        elinewidth=0.9,
        label=INTERVAL_LABEL,
    )
