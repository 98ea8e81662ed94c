"""The error terms against a hyperparameter, as curves or as bars, with 95% intervals."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from biasvar.arrays import Array
from biasvar.decomposition.terms import Z_95
from biasvar.plots.axes import set_log_scale, set_parameter_axis
from biasvar.plots.canvas import record_data
from biasvar.plots.style import BLACK, TERM_STYLES, TermStyle

# Heavy-tailed predictions do not destabilize the means of these terms.
STABLE_TERMS = ("noise", "train_error", "bayes_error")
UNSTABLE_LABEL = "unstable mean: median error, 10–90%"
MAX_MARKED_POINTS = 20


def get_default_terms(table: pd.DataFrame) -> list[str]:
    if table["bias2"].notna().any():
        return ["error", "bias2", "variance", "noise"]
    return ["error", "bias2_plus_noise", "variance"]


def plot_terms(
    ax: Axes,
    table: pd.DataFrame,
    x: str,
    terms: Sequence[str] | None = None,
    log: bool | None = None,
    ylabel: str = "mean squared error",
) -> Array:
    """Plot the `terms` of a decomposition table against its column `x`; return the x positions.

    Where the mean is unstable the curves break, and the median error is plotted instead.
    `log=None` picks a log scale if the errors span more than two decades. So does `log=False` if
    any mean is unstable, because the quantile bars would flatten the rest.
    """
    terms = list(terms or get_default_terms(table))
    positions = set_parameter_axis(ax, x, table[x])
    for term in terms:
        plot_term_curve(ax, positions, table, term, TERM_STYLES[term])
    is_unstable = ~table["reliable"].to_numpy(dtype=bool)
    columns = [x, "n_train", "reliable", *terms, *(f"{term}_se" for term in terms)]
    if is_unstable.any():
        plot_unstable_points(ax, positions[is_unstable], table[is_unstable])
        columns += ["error_q10", "error_median", "error_q90"]
    heights = table["error"].where(~is_unstable, table.get("error_q90")).to_numpy(dtype=float)
    if log is None or (is_unstable.any() and not log):
        log = bool(heights.max() > 100 * heights.min() > 0)
    if log:
        _set_log_y_axis(ax, heights, table.loc[~is_unstable, terms].to_numpy(dtype=float))
    else:
        ax.update_datalim([(positions[0], 0)])
        ax.autoscale_view()
    ax.set_ylabel(ylabel)
    ax.grid(axis="y")
    record_data(ax, table[list(dict.fromkeys(columns))])
    return positions


def plot_term_curve(ax: Axes, x: Array, table: pd.DataFrame, term: str, style: TermStyle) -> None:
    """Plot one term with its band, broken at the rows whose mean is unstable."""
    values = table[term] if term in STABLE_TERMS else table[term].where(table["reliable"])
    order = np.argsort(x, kind="stable")
    x, y = x[order], values.to_numpy(dtype=float)[order]
    margin = Z_95 * table[f"{term}_se"].to_numpy(dtype=float)[order]
    marker = style.marker if len(x) <= MAX_MARKED_POINTS else ""
    ax.plot(x, y, marker=marker, color=style.color, linestyle=style.linestyle, label=style.label)
    ax.fill_between(x, y - margin, y + margin, color=style.color, alpha=0.16, linewidth=0)
    # A band needs two adjacent points, so an isolated one gets an error bar.
    is_missing = np.pad(np.isnan(y), 1, constant_values=True)
    is_isolated = ~is_missing[1:-1] & is_missing[:-2] & is_missing[2:]
    if is_isolated.any():
        points = x[is_isolated], y[is_isolated]
        ax.errorbar(*points, margin[is_isolated], fmt=style.marker or "_", color=style.color)


def plot_unstable_points(ax: Axes, x: Array, rows: pd.DataFrame, color: str = BLACK) -> None:
    """Plot the median error of `rows`, with bars from its 10% to its 90% quantile."""
    median = rows["error_median"]
    ax.errorbar(
        x,
        median,
        [median - rows["error_q10"], rows["error_q90"] - median],
        fmt="D",
        color=color,
        capsize=2.5,
        label=UNSTABLE_LABEL,
        markerfacecolor="white",
        markersize=5,
        elinewidth=1,
    )


def plot_term_bars(
    ax: Axes,
    table: pd.DataFrame,
    labels: Sequence[str],
    terms: Sequence[str] | None = None,
    ylabel: str = "mean squared error",
) -> None:
    """Plot a group of bars for each row of a decomposition table."""
    terms = list(terms or get_default_terms(table))
    centers, bar_width = np.arange(len(table)), 0.8 / len(terms)
    is_stable = table["reliable"].to_numpy(dtype=bool)
    for index, term in enumerate(terms):
        style = TERM_STYLES[term]
        is_shown = is_stable | (term in STABLE_TERMS)
        x = centers + (index - (len(terms) - 1) / 2) * bar_width
        ax.bar(
            x[is_shown],
            table.loc[is_shown, term],
            bar_width * 0.92,
            yerr=Z_95 * table.loc[is_shown, f"{term}_se"],
            color=style.color,
            label=style.label if is_shown.any() else None,
            error_kw={"ecolor": "#999999", "elinewidth": 1.3, "capsize": 2},
        )
    if not is_stable.all():
        plot_unstable_points(ax, centers[~is_stable], table[~is_stable])
    ax.set_xticks(centers, labels)
    ax.set(ylabel=ylabel, xlim=(-0.6, len(table) - 0.4))
    ax.grid(axis="y")
    columns = ["n_train", "reliable", *terms, *(f"{term}_se" for term in terms)]
    record_data(ax, table[columns], label=list(labels))


def _set_log_y_axis(ax: Axes, errors: Array, term_values: Array) -> None:
    """Span all `errors`, and the `term_values` down to 1/300 of the lowest error."""
    lowest_term = term_values[term_values > 0].min(initial=errors.min())
    bottom, top = max(lowest_term, errors.min() / 300), errors.max()
    set_log_scale(ax, "y", [bottom, top])
    padding = (top / bottom) ** 0.05
    ax.set_ylim(bottom / padding / 1.1, top * padding * 1.1)
