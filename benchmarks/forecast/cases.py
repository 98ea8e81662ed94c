"""The cases of the corpus. Each is drawn from its index alone, so any prefix has the same mix."""

from dataclasses import dataclass, field
from itertools import count, product
from typing import Any

import numpy as np

from benchmarks.forecast import generators, public_tasks
from benchmarks.forecast.models import BOOSTED_MODELS, MODEL_BUDGETS, STANDARD_MODELS, make_model
from benchmarks.forecast.samples import MIN_MULTIPLE, Sample, draw_log_uniform, draw_weighted
from benchmarks.public_tables import TABLES

HELD_OUT_FAMILIES = (*generators.HELD_OUT_FAMILIES, *public_tasks.HELD_OUT_FAMILIES)
# The weights of the tuning families are 1, unless they are listed.
FAMILY_WEIGHTS = {"networks": 2, "manifolds": 1.6, "handwriting": 3.5, "images": 2, "clusters": 0.8}
SOURCE_WEIGHTS = {"generated": 0.5, "Rdatasets": 0.36, "KEEL": 0.14}
SOURCE_FAMILIES = {
    "generated": [*generators.SIGNALS, *generators.MIXTURES],
    "Rdatasets": list(public_tasks.RDATASETS_FAMILIES),
    "KEEL": list(public_tasks.KEEL_FAMILIES),
}
ROW_RANGE_WEIGHTS = {(100, 300): 0.27, (300, 1500): 0.53, (1500, 5000): 0.12, (5000, 20_000): 0.08}
EXTREME_ROW_RANGES = ((30, 100), (4000, 20_000))
CLEAN_ROW_RANGE = (100, 2000)
INTERPOLATOR_WEIGHTS = {"tree": 10, "k-NN": 3, "tuned k-NN": 2, "extra trees": 1}
HELD_OUT_PERIOD = 3  # every third case is from a held-out family
CHALLENGER_PERIOD = 20
MAX_CHALLENGER_ROWS = 1000
# The limit on the rows x (features + 10) x outputs of a user's table, for the corpus's run time.
MAX_COST, MAX_BOOSTING_COST = 600_000, 330_000
STANDARD_CASES = list(product(TABLES, (0, 1), STANDARD_MODELS))
STANDARD_ROWS = 1000
REGRESSION_SCORERS = {
    "neg_mean_absolute_error": 6,
    "r2": 2,
    "neg_root_mean_squared_error": 1,
    "neg_median_absolute_error": 1,
}
BINARY_SCORERS = {"f1": 3, "average_precision": 3, "balanced_accuracy": 2, "accuracy": 1}
MULTICLASS_SCORERS = {"f1_macro": 3, "balanced_accuracy": 1, "accuracy": 1}


@dataclass(frozen=True)
class Case:
    """`estimator` is None for the challenger."""

    source: str
    family: str
    table: str
    sample: Sample
    model: str
    estimator: Any
    sweep: dict
    loss: str
    scorers: list[str] = field(default_factory=list)


def make_standard_case(index):
    """Return one of the standard models on 1,000 rows of a table of `public_tables.TABLES`."""
    table, sample_index, model = STANDARD_CASES[index]
    sample = public_tasks.sample_standard_task(table, STANDARD_ROWS, sample_index)
    estimator, sweep = make_model(model, sample.class_count > 0, sample.X.shape[1], rng=None)
    loss = "0-1" if sample.class_count else "squared"
    family = public_tasks.get_family(table)
    return Case("standard", family, table, sample, model, estimator, sweep, loss)


def draw_case(index):
    """Return a case of the main mix, in a family that `index` fixes."""
    source, family = draw_family(index, np.random.default_rng(index))

    def draw(attempt):
        rng = np.random.default_rng([index, attempt])
        if index % CHALLENGER_PERIOD == 0:
            model, row_count = "challenger", round(draw_log_uniform(rng, 100, MAX_CHALLENGER_ROWS))
        else:
            model, row_count = draw_model(draw_weighted(rng, ROW_RANGE_WEIGHTS), rng)
        return draw_candidate(source, family, model, row_count, rng)

    return find_feasible_case(draw)


def draw_extreme_case(index):
    """Return a very small or a large case, in turns. `draw_case` finds few that are large."""

    def draw(attempt):
        rng = np.random.default_rng([index, attempt, 2])
        row_range = EXTREME_ROW_RANGES[index % len(EXTREME_ROW_RANGES)]
        return draw_candidate(*draw_family(index, rng), *draw_model(row_range, rng), rng)

    return find_feasible_case(draw)


def draw_clean_case(index):
    """Return a generated case with few features and next to no noise."""

    def draw(attempt):
        rng = np.random.default_rng([index, attempt, 3])
        source, family = draw_family(index, rng)
        if family not in generators.SIGNALS:
            return None
        model, row_count = draw_model(CLEAN_ROW_RANGE, rng)
        return draw_candidate(source, family, model, row_count, rng, is_clean=True)

    return find_feasible_case(draw)


def draw_power_law_case(index):
    """Return a clean case with a model that interpolates, whose error is mostly variance."""

    def draw(attempt):
        rng = np.random.default_rng([index, attempt, 4])
        source, family = draw_family(index, rng)
        model = draw_weighted(rng, INTERPOLATOR_WEIGHTS)
        row_count = round(draw_log_uniform(rng, 100, MODEL_BUDGETS[model][1] / MIN_MULTIPLE))
        if family not in generators.SIGNALS or rng.random() > 1000 / row_count:
            return None
        case = draw_candidate(source, family, model, row_count, rng, is_clean=True)
        is_pruned = case is not None and getattr(case.estimator, "max_depth", None)
        return None if is_pruned else case

    return find_feasible_case(draw)


def find_feasible_case(draw):
    """Call `draw` with 0, 1, 2 and so on, until it returns a case."""
    return next(filter(None, map(draw, count())))


def draw_family(index, rng):
    source = draw_weighted(rng, SOURCE_WEIGHTS)
    is_held_out = index % HELD_OUT_PERIOD == 0
    families = [
        family for family in SOURCE_FAMILIES[source] if (family in HELD_OUT_FAMILIES) == is_held_out
    ]
    weights = {family: FAMILY_WEIGHTS.get(family, 1) for family in families}
    return source, draw_weighted(rng, weights)


def draw_model(row_range, rng):
    """Return a model's name, and a row count in `row_range` that its budget allows."""
    row_count = round(draw_log_uniform(rng, *row_range))
    weights = {
        name: weight
        for name, (weight, max_rows) in MODEL_BUDGETS.items()
        if MIN_MULTIPLE * row_count <= max_rows
    }
    return draw_weighted(rng, weights), row_count


def draw_candidate(source, family, model, row_count, rng, is_clean=False):
    """Return None if the table is too small for `row_count`, or the model too slow on it."""
    is_challenger = model == "challenger"
    max_class_count = 26
    if model in BOOSTED_MODELS:
        max_class_count = 10 if rng.random() < 0.4 else 6
    if source == "generated":
        table = family
        sample = generators.generate_sample(family, row_count, max_class_count, rng, is_clean)
    else:
        table = str(rng.choice(public_tasks.FAMILIES[family]))
        sample = public_tasks.sample_random_task(table, row_count, max_class_count, rng)
    if sample is None or not is_feasible(sample, model):
        return None

    classify, estimator, sweep = sample.class_count > 0, None, {}
    if not is_challenger:
        estimator, sweep = make_model(model, classify, sample.X.shape[1], rng)
    loss = "0-1" if classify else "squared"
    if classify and model in ("linear", "tuned linear", "tuned boosting") and rng.random() < 0.2:
        loss = "log"
    scorers = []
    if is_challenger or rng.random() < 0.4:
        scorers = draw_scorers(sample.class_count, model != "kernel", rng)
    return Case(source, family, table, sample, model, estimator, sweep, loss, scorers)


def is_feasible(sample, model):
    _, y = sample.get_rows()
    if sample.class_count and np.bincount(y, minlength=sample.class_count).min() < 3:
        return False
    cost = sample.row_count * (sample.X.shape[1] + 10)
    if model == "challenger":
        cost *= 4
    if model in BOOSTED_MODELS and sample.class_count > 2:
        return cost * sample.class_count <= MAX_BOOSTING_COST / 2
    return np.ptp(y) > 0 and cost <= (MAX_BOOSTING_COST if model in BOOSTED_MODELS else MAX_COST)


def draw_scorers(class_count, has_probabilities, rng):
    if not class_count:
        return [draw_weighted(rng, REGRESSION_SCORERS)]
    if class_count > 2:
        return [draw_weighted(rng, MULTICLASS_SCORERS)]
    if not has_probabilities:
        return ["f1"]
    return ["roc_auc", draw_weighted(rng, BINARY_SCORERS)]
