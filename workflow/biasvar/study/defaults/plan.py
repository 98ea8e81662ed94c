"""The plan of the default study: its loss, families, training sizes and number of replicates."""

from dataclasses import dataclass, replace
from math import floor

from biasvar.decomposition.experiment import Experiment
from biasvar.decomposition.resampling.base import TableScheme
from biasvar.errors import check_integer
from biasvar.evaluation.grid_boundary import should_extend_grid
from biasvar.limits import MAX_REPLICATES
from biasvar.metrics.losses.registry import get_loss
from biasvar.models.preprocessing import add_preprocessing
from biasvar.study.defaults.dataset_summary import DatasetSummary
from biasvar.study.defaults.families import (
    GLM_LOSSES,
    ModelFamily,
    add_log_transform,
    make_boosting_family,
    make_forest_family,
    make_linear_family,
    make_neighbors_family,
    make_tree_family,
)

# Up to this many cells (rows x features), the cost of a fit is mostly its fixed overhead.
SMALL_TABLE_CELLS = 20_000
SMALL_TABLE_REPLICATES = 15  # enough to test all but about 1 row in 30
MAX_NEIGHBOR_ROWS = 30_000  # the neighbor search is quadratic in the rows
MAX_BOOSTED_CLASSES = 20  # each class needs its own trees
IMBALANCE_THRESHOLD = 0.9  # the majority class's fraction of the rows
# The expected number of positive counts in a training set, so that none has only zeros.
MIN_POSITIVE_COUNTS = 15


@dataclass(frozen=True)
class StudyPlan:
    """What the default study runs. `remarks` tell the user what was adapted to the table."""

    families: list[ModelFamily]
    train_sizes: list[int]
    loss: str
    replicates: int
    fold_count: int
    example_count: int
    remarks: list[str]


def plan_study(
    summary: DatasetSummary, loss: str | None = None, replicates: int | None = None
) -> StudyPlan:
    """Plan the default study. `loss` and `replicates` override the choices for `summary`."""
    majority_fraction = summary.class_sizes[0] / summary.row_count if summary.class_count else 0
    is_imbalanced = majority_fraction >= IMBALANCE_THRESHOLD
    if loss is None and is_imbalanced:
        loss = "brier"
    loss = get_loss(loss, summary.class_count > 0).name
    train_sizes = _choose_train_sizes(summary, loss)
    families, remarks = _choose_families(summary, loss, train_sizes[0])

    if len(train_sizes) == 1:
        risk = "lack a class" if summary.class_count else "be too small to learn from"
        remarks.append(f"The terms are for one size only: smaller training sets could {risk}.")
    if is_imbalanced and loss in ("brier", "0-1"):
        remarks.append(_describe_imbalance(majority_fraction, loss))
    if summary.row_count < 100:
        remarks.append("With so few rows, expect wide intervals and a tentative answer.")
    if replicates is None:
        replicates = _choose_replicate_count(summary)
    return StudyPlan(
        families=families,
        train_sizes=train_sizes,
        loss=loss,
        replicates=check_integer("replicates", replicates, 2, MAX_REPLICATES),
        fold_count=3 if summary.is_large else 5,
        example_count=2 if summary.is_large else 5,
        remarks=remarks,
    )


def extend_sweeps(
    plan: StudyPlan, scheme: TableScheme, seed: int, n_jobs: int | None = 1
) -> StudyPlan:
    """Extend each sweep while a quick trial finds the error still falling at its last value.

    This runs before the study, so that the study's config holds the sweeps that were run.
    """

    def should_extend(family: ModelFamily) -> bool:
        model = add_preprocessing(family.build_model(), scheme.table.dataset.X, family.preprocess)
        experiment = Experiment(model, get_loss(plan.loss), [], plan.replicates)
        return should_extend_grid(experiment, scheme, seed, n_jobs)

    def extend_sweep(family: ModelFamily) -> ModelFamily:
        while family.extension_values and should_extend(family):
            next_value, *remaining = family.extension_values
            sweep = {name: [*values, next_value] for name, values in family.sweep.items()}
            family = replace(family, sweep=sweep, extension_values=tuple(remaining))
        return family

    return replace(plan, families=[extend_sweep(family) for family in plan.families])


def _describe_imbalance(majority_fraction: float, loss: str) -> str:
    if loss == "brier":
        remedy = "The Brier score, the squared error of the predicted probabilities, is used."
    else:
        remedy = "Try --loss brier."
    percentage = floor(100 * majority_fraction)
    return f"One class has {percentage}% of the rows, so the error rate says little. {remedy}"


def _choose_families(
    summary: DatasetSummary, loss: str, min_train_size: int
) -> tuple[list[ModelFamily], list[str]]:
    """Return the families that suit the table and `loss`, and the reasons for omitting others."""
    families = [
        make_linear_family(summary, loss),
        make_neighbors_family(summary, min_train_size),
        make_tree_family(summary, loss),
        make_forest_family(summary, loss),
        make_boosting_family(summary, loss),
    ]
    remarks = []
    for names, reason in _list_exclusions(summary, loss):
        if any(family.name in names for family in families):
            families = [family for family in families if family.name not in names]
            remarks.append(reason)
    if loss == "squared-log":
        families = [add_log_transform(family) for family in families]
    return families, remarks


def _list_exclusions(summary: DatasetSummary, loss: str) -> list[tuple[set[str], str]]:
    """Return `(family names, reason)` for each restriction that applies."""
    voting_families = {"knn", "tree", "forest"}
    voting_subject = "k-NN, the tree and the forest are left out"
    exclusions = []
    if loss == "log":
        reason = f"{voting_subject}: a probability of 0 makes the log loss infinite."
        exclusions.append((voting_families, reason))
    if get_loss(loss).output == "margin":
        exclusions.append((voting_families, f"{voting_subject}: they have no decision function."))
    if loss == "poisson":
        exclusions.append(({"knn"}, "k-NN is left out: it can predict a count of 0."))
    if summary.is_weighted:
        exclusions.append(({"knn"}, "k-NN is left out: it takes no sample weights."))
    if summary.row_count > MAX_NEIGHBOR_ROWS:
        reason = f"k-NN is left out: it is slow above {MAX_NEIGHBOR_ROWS:,} rows."
        exclusions.append(({"knn"}, reason))
    if summary.output_count > 1:
        if loss in GLM_LOSSES:
            reason = "The linear model is left out: under this loss it takes one target only."
            exclusions.append(({"linear"}, reason))
        exclusions.append(({"boosting"}, "Boosting is left out: it takes one target only."))
    if summary.class_count > MAX_BOOSTED_CLASSES:
        reason = f"Boosting is left out: it is slow above {MAX_BOOSTED_CLASSES} classes."
        exclusions.append(({"boosting"}, reason))
    return exclusions


def _choose_train_sizes(summary: DatasetSummary, loss: str) -> list[int]:
    """Return the learning curve's sizes, in ascending order up to `summary.n_train`."""
    largest = summary.n_train
    fractions = [1 / 4, 1 / 2] if largest >= 160 else [1 / 2, 0.7]
    if 1000 <= largest < 10_000:
        fractions.insert(0, 1 / 8)
    min_size = _compute_min_train_size(summary, loss)
    smaller_sizes = [round(fraction * largest) for fraction in fractions]
    return [*(size for size in smaller_sizes if size >= min_size), largest]


def _compute_min_train_size(summary: DatasetSummary, loss: str) -> float:
    """Return the smallest size at which a training set has the rows that `loss` needs."""
    if summary.class_count:
        # The log loss needs every class. The other losses need the two largest.
        class_size = summary.class_sizes[-1 if loss == "log" else 1]
        return max(5.0, 2 * summary.row_count / class_size / summary.min_size_fraction)
    if loss == "poisson":
        positive_fraction = max(summary.positive_fraction, 1 / summary.row_count)
        return MIN_POSITIVE_COUNTS / positive_fraction / summary.min_size_fraction
    return 5.0


def _choose_replicate_count(summary: DatasetSummary) -> int:
    """Return one count for all models, so that they are tested on the same rows.

    A larger table gets fewer replicates. It also needs fewer, since each tests on more rows.
    """
    factor = min(1, SMALL_TABLE_CELLS / summary.cell_count, 2000 / summary.row_count) ** 0.4
    return max(4, round(SMALL_TABLE_REPLICATES * factor))
