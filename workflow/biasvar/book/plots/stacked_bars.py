"""The components of an error, as stacked bars."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from biasvar.decomposition.terms import Z_95
from biasvar.plots.canvas import record_data
from biasvar.plots.style import BLACK, TERM_STYLES, TermStyle


def plot_stacked_terms(
    ax: Axes, table: pd.DataFrame, x: Sequence[float], labels: Sequence[str]
) -> None:
    """Stack variance on bias² for each row of `table`, with the 95% interval of their sum."""
    positions, is_stable = np.array(x), table["reliable"].to_numpy(dtype=bool)
    rows, totals = table[is_stable], np.zeros(is_stable.sum())
    for term in ("bias2", "variance"):
        style = TERM_STYLES[term]
        ax.bar(
            positions[is_stable], rows[term], bottom=totals, color=style.color, label=style.label
        )
        totals = totals + rows[term].to_numpy(dtype=float)
    if rows["error_se"].any():
        margins = Z_95 * rows["error_se"].to_numpy(dtype=float)
        ax.errorbar(
            positions[is_stable], totals, margins, fmt="none", color=BLACK, elinewidth=1, capsize=3
        )
    for position in positions[~is_stable]:
        ax.text(position, 0, " unstable", rotation=90, ha="center", va="bottom")
    ax.set_xticks(positions, labels)
    ax.set_ylabel("error above the noise")
    ax.grid(axis="y")
    columns = ["n_train", "reliable", "bias2", "variance", "error", "error_se"]
    record_data(ax, table[columns], label=list(labels))


def plot_stacked_components(
    ax: Axes,
    labels: Sequence[str],
    components: Mapping[TermStyle, ArrayLike],
    notes: Sequence[str] = (),
) -> None:
    """Plot a horizontal bar for each label, from the top down, with its note at the right edge."""
    positions, totals = np.arange(len(labels)), np.zeros(len(labels))
    for style, values in components.items():
        lengths = np.asarray(values, dtype=float)
        ax.barh(positions, lengths, 0.66, left=totals, color=style.color, label=style.label)
        record_data(ax, label=list(labels), part=style.label, value=lengths)
        totals += lengths
    for position, note in enumerate(notes):
        ax.text(1.02, position, note, transform=ax.get_yaxis_transform(), va="center")
    ax.set_yticks(positions, labels)
    ax.set_ylim(len(labels) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0, labelsize="medium")
    ax.grid(axis="x")
