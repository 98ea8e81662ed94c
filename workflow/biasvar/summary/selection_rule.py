"""How a study selects each model's hyperparameters, in words. decomposition/ has the rule."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from biasvar.decomposition.candidates import SelectionRule, select_candidate, select_hyperparameters
from biasvar.decomposition.results import Decomposition
from biasvar.summary.formatting import join_names
from biasvar.summary.validation import describe_validation_method

ONE_STANDARD_ERROR_RULE = (
    "The one-standard-error rule counts all hyperparameters within one standard error of the "
    "lowest estimate as tied, and picks the simplest of them: the most regularized or the "
    "smallest, or where a parameter's name does not tell, the one that fits its training rows "
    "least closely. "
    "It skips a tie whose variance is clearly above another's, such as a forest of few trees."
)
WEAK_SIGNAL_EXCEPTION = (
    "With a weak signal the lowest is picked instead: if its lead over the constant baseline is "
    "over half a standard error, and the simplest tie would give up over a third of that lead."
)
# Why a model's hyperparameters are not those of the one-standard-error rule.
EXCEPTION_NOTES: dict[SelectionRule, str] = {
    "weak_signal": "the lowest, as the signal is weak",
    "unstable": "the lowest stable error over the replicates, as the rule's choice has none",
}


class SelectionRow(NamedTuple):
    """The hyperparameters that a study uses, those with the lowest estimate, and the tie count."""

    name: str
    picked: dict[str, Any]
    lowest: dict[str, Any]
    ties: str = "–"
    note: str = ""


def build_selection_row(name: str, model: Decomposition) -> SelectionRow:
    """Summarize the selection for `model`, which was measured on a table."""
    selection = select_hyperparameters(model)
    if selection is None:
        params = select_candidate(model).params
        return SelectionRow(name, params, params)
    picked, lowest = selection.selected.params, selection.lowest.params
    if selection.rule == "several_targets":
        return SelectionRow(name, picked, lowest)
    ties = f"{selection.is_equivalent.sum()} of {model.grid_size}"
    return SelectionRow(name, picked, lowest, ties, EXCEPTION_NOTES.get(selection.rule, ""))


def describe_selection_rule(models: Iterable[Decomposition]) -> list[str]:
    """State the method, the loss and the rule that selected the hyperparameters of `models`.

    Each of `models` has a sweep and was measured on a table.
    """
    selections = {model: select_hyperparameters(model) for model in models}
    validated = {model: selection for model, selection in selections.items() if selection}
    sentences = []
    if validated:
        model, first = next(iter(validated.items()))
        names_by_loss: dict[str, list[str]] = {}
        for other, selection in validated.items():
            names_by_loss.setdefault(selection.loss_title, []).append(other.model)
        losses = [
            f"the {title} ({join_names(names)})" if len(names_by_loss) > 1 else f"the {title}"
            for title, names in names_by_loss.items()
        ]
        method = describe_validation_method(model, first.estimate)
        sentences.append(
            f"The hyperparameters are selected by {join_names(losses)} in {method}, training on "
            f"{first.estimate.n_train:,} rows."
        )
        if first.rule == "several_targets":
            sentences.append("With several targets, the rule picks the lowest estimate.")
        else:
            sentences += [ONE_STANDARD_ERROR_RULE, WEAK_SIGNAL_EXCEPTION]
    if others := [model.model for model in selections if model not in validated]:
        sentences.append(
            f"For {join_names(others)}, the rule picks the lowest error over the replicates."
        )
    return sentences
