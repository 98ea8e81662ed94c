"""Regression trees on BODYFAT."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.ticker import PercentFormatter

from biasvar.book.figures import declare_figure
from biasvar.book.results import SourceResults
from biasvar.book.sources.course_notes import TREE_SEEDS
from biasvar.book.sources.course_notes.analysis import compute_split_frequencies
from biasvar.plots.canvas import CaptionedFigure, add_legend, make_panels, record_data
from biasvar.plots.decomposition import plot_model_selection
from biasvar.plots.style import GRAY, PURPLE, SKY_BLUE
from biasvar.plots.terms import plot_terms
from biasvar.summary.formatting import describe_method

# The comparisons on the left and the right branch, by the left one's operator.
BRANCH_OPERATORS = {"<": ("<", "≥"), ">=": ("≥", "<")}
TEXT_STYLE: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": "small"}
LABEL_BOX = {"facecolor": "white", "edgecolor": "none", "pad": 1.2}


def _plot_fitted_tree(results: SourceResults, seed: int, title: str) -> CaptionedFigure:
    trees = results.read_csv("fits", "trees").merge(
        results.read_csv("fits", "tree-branches"), how="left"
    )
    nodes = trees[trees["seed"] == seed]
    depth = int(nodes["node"].max()).bit_length()
    canvas, (ax,) = make_panels(height=1.12 * depth - 0.3)
    plot_tree(ax, nodes, (trees["mean"].min(), trees["mean"].max()))
    root = nodes.iloc[0]
    features = nodes["variable"].dropna().unique()
    return CaptionedFigure(
        canvas,
        title,
        f"It starts at {root['variable']} = {root['threshold']:g}, ends in "
        f"{nodes['variable'].isna().sum()} leaves, and uses {', '.join(features)}.",
        f"rpart with cp = 0.001 on the {root['n']} BODYFAT rows that R draws for seed {seed}. "
        "Each box gives its men's mean body fat in percent (darker is higher) and their number.",
    )


@declare_figure("tree-first", "exact")
def plot_tree_first(results: SourceResults) -> CaptionedFigure:
    return _plot_fitted_tree(results, TREE_SEEDS[0], "A tree on one sample of men")


@declare_figure("tree-second", "exact")
def plot_tree_second(results: SourceResults) -> CaptionedFigure:
    return _plot_fitted_tree(results, TREE_SEEDS[1], "The same procedure on another sample")


@declare_figure("tree-tradeoff", "reconstruction")
def plot_tree_tradeoff(results: SourceResults) -> CaptionedFigure:
    canvas, (left, right) = make_panels(1, 2, height=4.3)
    plot_terms(left, results.get_rows("bodyfat"), "max_leaf_nodes")
    left.set(xlabel="leaves", title="Error against tree size")

    fractions = compute_split_frequencies(results)
    splits = results.read_csv("fits", "splits")
    tree_count = splits["replicate"].nunique()
    leaf_count = splits.groupby("replicate").size().max() + 1
    positions = np.arange(len(fractions))
    right.barh(positions, fractions["anywhere"], color=SKY_BLUE, label="split anywhere")
    right.barh(positions, fractions["root"], height=0.4, color=PURPLE, label="split at the root")
    right.set_yticks(positions, fractions.index)
    right.xaxis.set_major_formatter(PercentFormatter(1))
    right.set(
        xlabel=f"share of {tree_count} trees",
        title=f"Variables in {leaf_count}-leaf trees",
        xlim=(0, 1),
    )
    right.grid(axis="x")
    record_data(right, fractions.reset_index())
    add_legend(canvas)
    root = fractions["root"].idxmax()
    return CaptionedFigure(
        canvas,
        "Trees on BODYFAT: what changes from sample to sample",
        f"The error is lowest at {results.get_best_row('bodyfat')['max_leaf_nodes']} leaves. "
        f"{root} is the root of {fractions.loc[root, 'root']:.0%} of the trees; the lower splits "
        "come and go.",
        f"scikit-learn's trees. {describe_method(results.get_model('bodyfat'))} Bands are 95% "
        "intervals. On real data, bias² cannot be parted from noise.",
    )


@declare_figure("one-sd-rule", "reconstruction")
def plot_one_sd_rule(results: SourceResults) -> CaptionedFigure:
    canvas, (ax,) = make_panels(width=6.8)
    model = results.get_model("bodyfat")
    if [estimate.method for estimate in model.estimates] != ["kfold"]:
        raise results.make_error("bodyfat.selection", "set methods to [kfold], with one sample")
    plot_model_selection(ax, model)
    ax.set(xlabel="leaves", ylabel="cross-validated squared error")
    add_legend(canvas)
    rows = model.selection
    estimate = model.estimates[0]
    lowest, chosen = (
        rows.loc[rows[flag], "max_leaf_nodes"].iloc[0] for flag in ("lowest", "chosen")
    )
    return CaptionedFigure(
        canvas,
        "The one-standard-deviation rule",
        f"The estimate is lowest at {lowest} leaves. The band holds "
        f"{rows['equivalent'].sum()} of the {len(rows)} sizes, and the rule picks {chosen} leaves.",
        f"Cross-validation of trees on all {estimate.row_count} BODYFAT rows, training on "
        f"{estimate.n_train} at a time. The standard deviation is that of the mean over the folds.",
    )


def plot_tree(ax: Axes, nodes: pd.DataFrame, color_range: tuple[float, float]) -> None:
    """Draw `nodes`, shaded by their means within `color_range`.

    The columns are node, n, mean, variable, threshold and left. Node k has the children 2k and
    2k + 1, and `left` is the operator that sends a row to the first.
    """
    tree = nodes.set_index("node").to_dict("index")
    x_by_node: dict[int, float] = {}
    leaves: list[int] = []

    def assign_x(node: int) -> float:
        if 2 * node in tree:
            x_by_node[node] = (assign_x(2 * node) + assign_x(2 * node + 1)) / 2
        else:
            x_by_node[node] = len(leaves)
            leaves.append(node)
        return x_by_node[node]

    assign_x(1)
    normalize = Normalize(*color_range)
    for node, x in x_by_node.items():
        row, y = tree[node], -(node.bit_length() - 1)
        color = colormaps["Blues"](0.08 + 0.45 * normalize(row["mean"]))
        box = {"boxstyle": "round,pad=0.3", "facecolor": color, "edgecolor": GRAY}
        ax.text(x, y, f"{row['mean']:.1f}\nn = {row['n']}", bbox=box, zorder=3, **TEXT_STYLE)
        if node in leaves:
            continue
        left, right, branch_y = x_by_node[2 * node], x_by_node[2 * node + 1], y - 0.42
        ax.plot([x, x], [y, branch_y], color=GRAY, linewidth=1)
        bracket = [left, left, right, right], [y - 1, branch_y, branch_y, y - 1]
        ax.plot(*bracket, color=GRAY, linewidth=1)
        ax.text(x, branch_y, row["variable"], weight="bold", bbox=LABEL_BOX, **TEXT_STYLE)
        for child_x, operator in zip((left, right), BRANCH_OPERATORS[row["left"]], strict=True):
            rule = f"{operator} {row['threshold']:g}"
            ax.text(child_x, y - 0.61, rule, bbox=LABEL_BOX, **TEXT_STYLE)
    ax.set(xlim=(-0.5, len(leaves) - 0.5), ylim=(0.7 - max(leaves).bit_length(), 0.3))
    ax.set_axis_off()
    record_data(ax, nodes)
