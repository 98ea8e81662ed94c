"""The figures of a study of a table: errors in the headline metric, and terms as shares."""

from collections.abc import Mapping

from biasvar.decomposition.candidates import Candidate, select_best_at_size, select_candidate
from biasvar.decomposition.results import Decompositions
from biasvar.plots.axes import set_size_ticks
from biasvar.plots.canvas import CaptionedFigure, add_legend
from biasvar.plots.grid import label_panel, make_panel_grid, remove_repeated_y_labels
from biasvar.plots.selection import plot_selection
from biasvar.plots.shares import plot_shares
from biasvar.plots.slices import describe_fixed_params, get_main_parameter, get_sweep_slice
from biasvar.plots.style import PURPLE
from biasvar.summary.grid_tables import get_selecting_estimate
from biasvar.summary.metric import Metric


def make_shares_figure(candidates: Mapping[str, Candidate]) -> CaptionedFigure:
    """Plot each model's shares against its main hyperparameter."""
    figure, axes = make_panel_grid(len(candidates))
    for ax, (name, picked) in zip(axes, candidates.items(), strict=True):
        parameter = get_main_parameter(picked.model)
        param_indices = get_sweep_slice(picked.model, parameter, picked.param_index)
        sweep = [Candidate(picked.model, picked.size_index, index) for index in param_indices]
        positions = plot_shares(ax, sweep, parameter)
        if parameter:
            x = positions[param_indices.index(picked.param_index)]
            ax.axvline(x, color=PURPLE, linewidth=2, zorder=1.5, label="the rule's pick")
        label_panel(ax, name, describe_fixed_params(picked, parameter))
    remove_repeated_y_labels(axes)
    add_legend(figure)
    has_sweep = any(get_main_parameter(candidate.model) for candidate in candidates.values())
    return CaptionedFigure(
        figure,
        "The terms against flexibility" if has_sweep else "The terms of the error",
        "The dots divide the error into variance, below them, and bias² + noise, above them.",
        "Each share is of that point's own error.",
    )


def make_shares_by_size_figure(candidates: Mapping[str, Candidate]) -> CaptionedFigure:
    """Plot each model's shares against the training size."""
    figure, axes = make_panel_grid(len(candidates))
    for ax, (name, candidate) in zip(axes, candidates.items(), strict=True):
        model = candidate.model
        curve = [
            candidate if index == candidate.size_index else select_best_at_size(model, index)
            for index in range(len(model.test_sets))
        ]
        sizes = plot_shares(ax, curve, "n_train")
        label_panel(ax, name)
        set_size_ticks(ax, sizes)
    remove_repeated_y_labels(axes)
    add_legend(figure)
    return CaptionedFigure(
        figure,
        "The terms against the number of rows",
        "How the error divides as the training set grows.",
        "The largest size has the rule's pick of hyperparameters, and each smaller one those with "
        "the lowest error.",
    )


def make_selection_figure(models: Decompositions, metric: Metric) -> CaptionedFigure:
    """Plot each model's held-out `metric` against its main hyperparameter."""
    figure, axes = make_panel_grid(len(models))
    for ax, (name, model) in zip(axes, models.items(), strict=True):
        parameter = get_main_parameter(model)
        assert parameter is not None
        plot_selection(ax, model, parameter, metric)
        label_panel(ax, name, describe_fixed_params(select_candidate(model), parameter))
    remove_repeated_y_labels(axes)
    add_legend(figure)
    takeaway = "The star marks the hyperparameters that the study uses."
    has_other_loss = any(
        model.loss.is_classification and get_selecting_estimate(model).criterion
        for model in models.values()
    )
    if metric.is_score or has_other_loss:
        takeaway += f" The rule is not applied to the {metric.title}, whose best may lie elsewhere."
    setup = "Any other swept parameter is held at the rule's pick."
    if len(models) > 1:
        setup += " Each panel has its own scale."
    return CaptionedFigure(figure, "Held-out estimates over each sweep", takeaway, setup)
