"""The cases of the backtest: samples of public tables, and of generators.

Thresholds may be tuned on the cases that are not held out, and on no others.
"""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from lightgbm import LGBMRegressor
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor

from benchmarks.answer import generators, series
from benchmarks.answer.public_cases import PUBLIC_TABLES, sample_public_table
from benchmarks.answer.samples import Sample
from benchmarks.public_tables import HELD_OUT, KEEL_HELD_OUT, KEEL_TABLES, is_classification


@dataclass(frozen=True)
class Case:
    family: str
    row_count: int
    category: str
    is_held_out: bool
    draw_sample: Callable[[], Sample]

    @property
    def name(self):
        return f"{self.family}-{self.row_count}"

    @property
    def is_public(self):
        return self.category not in FAMILIES

    @property
    def has_competitors(self):
        """Whether `study.best` is compared with the default ensembles: the rows are independent."""
        return self.is_public or self.category in ("generated regression", "generated classes")


def define_regression(signal, noise_fraction, **options):
    return partial(
        generators.sample_regression, signal=signal, noise_fraction=noise_fraction, **options
    )


def define_classes(signal, logit_scale, **options):
    return partial(generators.sample_classes, signal=signal, logit_scale=logit_scale, **options)


def define_series(process, **parameters):
    return partial(series.sample_series, process=process, **parameters)


def define_ridge_series(process, **parameters):
    return define_series(process, options={"models": RIDGE, "challenger": False}, **parameters)


def define_external_test(signal, **change):
    return partial(generators.sample_external_test, signal=signal, noise_fraction=0.3, **change)


LINEAR, FRIEDMAN = generators.compute_linear, generators.compute_friedman
ADDITIVE, STEPS = generators.compute_additive, generators.compute_steps
RADIAL, RIPPLES = generators.compute_radial, generators.compute_ripples
CHECKERBOARD, ZERO = generators.compute_checkerboard, generators.compute_zero
RIDGE = {"ridge": Ridge()}
FAST_MODELS = RIDGE | {"lightgbm": LGBMRegressor(verbose=-1, n_jobs=1)}
OWN_MODELS = FAST_MODELS | {"knn": (KNeighborsRegressor(), {"n_neighbors": [3, 10, 20]})}
MAE = "neg_mean_absolute_error"

# By category, the name, the row counts and the sampler of each family. Every second family of a
# category is held out.
FAMILIES = {
    "generated regression": [
        ("linear-noisy", [200, 1000], define_regression(LINEAR, 0.7)),
        ("additive-noisy", [200, 1000], define_regression(ADDITIVE, 0.6)),
        ("friedman", [200, 1000], define_regression(FRIEDMAN, 0.05)),
        ("radial", [200, 1000], define_regression(RADIAL, 0.1)),
        ("ripples", [200, 1000], define_regression(RIPPLES, 0.05)),
        ("checkerboard", [200, 1000], define_regression(CHECKERBOARD, 0.1)),
        ("steps", [200], define_regression(STEPS, 0.2)),
        ("linear", [200], define_regression(LINEAR, 0.2)),
        ("linear-exact", [100, 200], define_regression(LINEAR, 0)),
        ("additive-exact", [200], define_regression(ADDITIVE, 0)),
        ("heavy-tails", [200], define_regression(FRIEDMAN, 0.3, degrees_of_freedom=3)),
        ("heavy-tails-linear", [200], define_regression(LINEAR, 0.5, degrees_of_freedom=3)),
        ("noise", [60, 200], define_regression(ZERO, 1)),
        ("faint", [100, 200], define_regression(STEPS, 0.95)),
        ("ridge-only", [150, 300], define_regression(ADDITIVE, 0.2, models=RIDGE)),
        ("ridge-on-radial", [150, 300], define_regression(RADIAL, 0.2, models=RIDGE)),
    ],
    "generated classes": [
        ("logistic", [200, 1000], define_classes(LINEAR, 1.5)),
        ("additive-classes", [200, 1000], define_classes(ADDITIVE, 2)),
        ("three-classes", [200], define_classes(FRIEDMAN, 4, intercepts=(0, 0, 0))),
        ("radial-classes", [200], define_classes(RADIAL, 6)),
        ("coin", [60, 200], define_classes(ZERO, 0)),
        ("biased-coin", [60, 200], define_classes(ZERO, 0, intercepts=(0, -1))),
        ("separable", [400], define_classes(STEPS, 100)),
        ("separable-rare", [400], define_classes(STEPS, 100, intercepts=(0, -60))),
        ("weak-risk", [400], define_classes(LINEAR, 0.9, intercepts=(0, -1.9))),
        ("checkerboard-classes", [300], define_classes(CHECKERBOARD, 5)),
        ("low-risk", [400, 600], define_classes(LINEAR, 1.0, intercepts=(0, -2.1))),
        ("low-risk-additive", [400, 600], define_classes(ADDITIVE, 0.9, intercepts=(0, -1.8))),
    ],
    "scorers": [
        (
            "auc",
            [200, 400],
            define_classes(LINEAR, 1.2, intercepts=(0, -1), scoring=["roc_auc", "accuracy"]),
        ),
        (
            "auc-and-f1",
            [200, 400],
            define_classes(ADDITIVE, 2.5, intercepts=(0, -1), scoring=["roc_auc", "f1"]),
        ),
        ("mae-and-r2", [200, 400], define_regression(FRIEDMAN, 0.2, scoring=[MAE, "r2"])),
        ("mae", [200], define_regression(STEPS, 0.4, degrees_of_freedom=3, scoring=[MAE, "r2"])),
    ],
    "no challenger": [
        (
            f"own-{signal.__name__.removeprefix('compute_')}",
            [150, 600],
            define_regression(signal, noise_fraction, models=OWN_MODELS, challenger=False),
        )
        for signal, noise_fraction in [
            (LINEAR, 0.5),
            (ADDITIVE, 0.3),
            (FRIEDMAN, 0.1),
            (STEPS, 0.7),
        ]
    ],
    "large": [
        (
            f"large-{signal.__name__.removeprefix('compute_')}",
            [20_000],
            define_regression(signal, noise_fraction, models=FAST_MODELS, challenger=False),
        )
        for signal, noise_fraction in [
            (FRIEDMAN, 0.1),
            (RADIAL, 0.1),
            (ADDITIVE, 0.5),
            (CHECKERBOARD, 0.3),
        ]
    ],
    "groups": [
        (
            "subjects",
            [200, 400],
            partial(generators.sample_groups, signal=LINEAR, noise_fraction=0.5),
        ),
        (
            "patients",
            [200, 400],
            partial(generators.sample_groups, signal=ADDITIVE, noise_fraction=0.3),
        ),
    ],
    "segments": [
        (
            "regions",
            [200, 400],
            partial(generators.sample_segments, signal=LINEAR, noise_scales=[0.3, 0.6, 1]),
        ),
        (
            "districts",
            [200, 400],
            partial(generators.sample_segments, signal=STEPS, noise_scales=[0.4, 0.5, 0.5, 0.9]),
        ),
    ],
    "two targets": [
        (
            "noisy-price",
            [150, 300],
            partial(
                generators.sample_two_targets,
                signals=(FRIEDMAN, LINEAR),
                noise_fractions=(0.1, 0.9),
            ),
        ),
        (
            "noisy-weight",
            [150, 300],
            partial(
                generators.sample_two_targets, signals=(LINEAR, STEPS), noise_fractions=(0.6, 0.2)
            ),
        ),
    ],
    "leak": [
        ("leak", [150, 300], partial(generators.sample_leak, signal=LINEAR, noise_fraction=0.5)),
        (
            "leak-additive",
            [150, 300],
            partial(generators.sample_leak, signal=ADDITIVE, noise_fraction=0.3),
        ),
    ],
    "external test set": [
        ("test-set", [150, 300], define_external_test(LINEAR)),
        ("test-set-additive", [200], define_external_test(ADDITIVE)),
        ("test-set-shift", [200], define_external_test(FRIEDMAN, shift=0.7)),
        ("test-set-large-shift", [150], define_external_test(STEPS, shift=2)),
        ("test-set-reversed", [100, 200], define_external_test(LINEAR, factor=-1)),
        ("test-set-damped", [100, 200], define_external_test(FRIEDMAN, factor=0.3)),
    ],
    "time order, ridge": [
        (
            "ridge-no-drift",
            [1000, 2000, 3000],
            define_ridge_series(series.simulate_rotation, angle=0),
        ),
        ("ridge-stationary", [1000, 2000, 3000], define_ridge_series(series.simulate_stationary)),
        (
            "ridge-rotation",
            [500, 1000, 2000],
            define_ridge_series(series.simulate_rotation, angle=1.5),
        ),
        (
            "ridge-regime-change",
            [500, 1000, 2000],
            define_ridge_series(series.simulate_regime_change, change_time=0.35),
        ),
    ],
    "time order": [
        ("no-drift", [300, 600], define_series(series.simulate_rotation, angle=0, noise_scale=0.8)),
        ("stationary", [300, 600], define_series(series.simulate_stationary)),
        ("rotation", [300, 600], define_series(series.simulate_rotation, angle=2.5)),
        (
            "regime-change",
            [300, 600],
            define_series(series.simulate_regime_change, change_time=0.45),
        ),
        ("falling-noise", [400], define_series(series.simulate_stationary, noise_decay=2)),
        (
            "slow-rotation",
            [400],
            define_series(series.simulate_rotation, angle=1.2, noise_scale=0.3),
        ),
        ("random-walks", [200, 300, 400], define_series(series.simulate_random_walks)),
        (
            "autoregression",
            [200, 400],
            define_series(series.simulate_autoregression, correlation=0.9),
        ),
        ("panel", [400], define_series(series.simulate_panel, unit_count=8, walk_scale=0)),
        (
            "panel-of-walks",
            [320, 480],
            define_series(series.simulate_panel, unit_count=8, walk_scale=0.6),
        ),
    ],
}


def draw_generated_sample(sampler, family, row_count):
    return sampler(row_count, np.random.default_rng([zlib.crc32(family.encode()), row_count]))


def list_generated_cases(category):
    return [
        Case(
            family,
            row_count,
            category,
            is_held_out=index % 2 == 1,
            draw_sample=partial(draw_generated_sample, sampler, family, row_count),
        )
        for index, (family, row_counts, sampler) in enumerate(FAMILIES[category])
        for row_count in row_counts
    ]


def list_public_cases(row_count):
    return [
        Case(
            name,
            row_count,
            categorize_public_table(name),
            is_held_out=name in HELD_OUT or name in KEEL_HELD_OUT,
            draw_sample=partial(sample_public_table, name, row_count),
        )
        for name in PUBLIC_TABLES[row_count].split()
    ]


def categorize_public_table(name):
    if name in KEEL_TABLES:
        return "KEEL classes"
    return "public classes" if is_classification(name) else "public regression"


def list_cases():
    """Return all cases, in an order that gives any prefix the same mix.

    Within a category, the first case of every family comes before the second case of any.
    """
    strata = [list_public_cases(row_count) for row_count in PUBLIC_TABLES]
    for category in FAMILIES:
        cases = list_generated_cases(category)
        families = [case.family for case in cases]
        occurrences = {
            case: families[:index].count(case.family) for index, case in enumerate(cases)
        }
        strata.append(sorted(cases, key=occurrences.get))
    positions = {
        case: (index + 0.5) / len(cases) for cases in strata for index, case in enumerate(cases)
    }
    return sorted(positions, key=positions.get)
