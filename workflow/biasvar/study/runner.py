"""Fitting one model of a study: its replicates, its error estimates and its cross-checks."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from biasvar.datasets.batch import Batch
from biasvar.datasets.rng import make_rng
from biasvar.datasets.validation import CheckedTable
from biasvar.decomposition.engine import measure_experiment, measure_members
from biasvar.decomposition.example_fits import fit_examples
from biasvar.decomposition.experiment import Experiment, resolve_loss
from biasvar.decomposition.measurement import CrossChecks, ErrorEstimate, Measurement
from biasvar.decomposition.resampling.base import ResamplingScheme, TableScheme
from biasvar.decomposition.resampling.disjoint import DisjointScheme
from biasvar.decomposition.results import RESERVED_COLUMNS
from biasvar.errors import FitError, InputError
from biasvar.evaluation.cross_validation import (
    ValidationSpec,
    estimate_error,
    estimate_error_on_splits,
)
from biasvar.evaluation.older_rows import measure_older_rows
from biasvar.evaluation.scores import measure_scores
from biasvar.metrics.scorer_names import resolve_scorers
from biasvar.models.preprocessing import add_preprocessing
from biasvar.study.spec import ExperimentSpec, StudySpec, TableSource
from biasvar.sweeps.plan import SweepPlan

DEFAULT_FOLD_COUNT = 5
MAX_CLASS_CHECK_REPLICATES = 200

# Called with the number of replicates that were just completed.
ProgressCallback = Callable[[int], object]


def build_experiment(spec: StudySpec, name: str) -> Experiment:
    """Build the `Experiment` for model `name`, with every check that needs no fit."""
    options = spec.models[name]
    loss = resolve_loss(options.model, options.loss)
    schemes, features = spec.data.build_schemes(loss, spec.seed, options.model)
    model = add_preprocessing(options.model, features, options.preprocess)
    experiment = Experiment(model, loss, schemes, options.replicates, spec.exact, spec.fast)
    if options.diversity:
        from biasvar.sweeps.ensemble_members import EnsembleMemberPlan

        EnsembleMemberPlan.from_model(model, loss.output)  # raises for an unsupported estimator
    if spec.scoring and any(validation.method == "jackknife" for validation in options.validations):
        raise InputError(
            "`scoring` needs many test rows, and the method 'jackknife' has one. Use k-fold."
        )
    return add_scorers(experiment, schemes[0], spec.scoring)


def add_scorers(experiment: Experiment, scheme: ResamplingScheme, scoring: Any) -> Experiment:
    """Return `experiment` with the scorers in `scoring`, validated on the data of `scheme`."""
    scoring_by_name = resolve_scorers(scoring)
    if not scoring_by_name:
        return experiment
    from biasvar.metrics.scorer import Scorer

    model, dataset = experiment.model, scheme.draw_batches(range(1))[0][0].dataset
    conflicts = scoring_by_name.keys() & {*RESERVED_COLUMNS, *model.sweep}
    if conflicts:
        raise InputError(
            f"The scorer name {min(conflicts)!r} is taken by a column of the results. Pass "
            "`scoring` as a dict with another name."
        )
    scorers = [
        Scorer.from_scoring(name, scorer, model, experiment.loss, dataset)
        for name, scorer in scoring_by_name.items()
    ]
    return replace(experiment, scorers=scorers)


def fit_block(
    spec: StudySpec,
    name: str,
    block: range | None = None,
    n_jobs: int | None = 1,
    progress: ProgressCallback = lambda replicate_count: None,
    with_criterion: bool = True,
) -> Measurement:
    """Fit the replicates in `block` (by default all) of model `name`.

    The first block also holds the error estimates, example fits, cross-checks and scores. With
    `with_criterion`, the estimates that select on a table also carry the selection loss.
    """
    experiment, options = build_experiment(spec, name), spec.models[name]
    if block and block.start:
        return _measure_replicates(experiment, options, block, n_jobs, progress)
    _check_single_class_fits(experiment)
    with_criterion = with_criterion and isinstance(spec.data, TableSource)
    estimates = _estimate_errors(experiment, options, spec.seed, n_jobs, with_criterion)
    measurement = _measure_replicates(experiment, options, block, n_jobs, progress)

    examples, checks, scores = [], None, []
    example_count = min(spec.example_count, options.replicates)
    if example_count:
        examples = [
            fit_examples(experiment, scheme, example_count, n_jobs) for scheme in experiment.schemes
        ]
    if isinstance(spec.data, TableSource):
        without_scorers = replace(experiment, scorers=())
        checks = _run_cross_checks(
            without_scorers, spec.data, estimates, spec.seed, n_jobs, with_criterion
        )
    if experiment.scorers:
        scores = [measure_scores(experiment, scheme, n_jobs) for scheme in experiment.schemes]
    return replace(
        measurement, examples=examples, estimates=estimates, checks=checks, scores=scores
    )


def _measure_replicates(
    experiment: Experiment,
    options: ExperimentSpec,
    block: range | None,
    n_jobs: int | None,
    progress: ProgressCallback,
) -> Measurement:
    members = None
    if options.diversity:
        members = measure_members(experiment, block, n_jobs)
    return replace(measure_experiment(experiment, block, n_jobs, progress), members=members)


def _estimate_errors(
    experiment: Experiment,
    options: ExperimentSpec,
    seed: int,
    n_jobs: int | None,
    with_criterion: bool,
) -> list[ErrorEstimate]:
    """Run each of `options.validations` on each sample, at the largest training size."""
    if not options.validations:
        return []
    largest = max(experiment.schemes, key=lambda scheme: scheme.test_set.n_train or 0)
    samples = largest.iter_validation_schemes(min(options.sample_count, options.replicates))
    plan_cache: dict[str, SweepPlan] = {}
    return [
        estimate_error(
            experiment,
            scheme,
            validation,
            seed,
            sample_index,
            n_jobs,
            plan_cache,
            with_criterion and validation.method == "kfold",
        )
        for sample_index, scheme in enumerate(samples)
        for validation in options.validations
    ]


def _run_cross_checks(
    experiment: Experiment,
    source: TableSource,
    estimates: list[ErrorEstimate],
    seed: int,
    n_jobs: int | None,
    with_criterion: bool,
) -> CrossChecks:
    """Estimate the error under each alternative condition that applies to the table.

    Those are a shuffled split, no older rows, no leaking columns, and the external test set. A
    k-fold entry of `estimates` is reused as the reference for them.
    """
    split = source.dataset.get_split_configuration(experiment.loss.is_classification)
    table = source.get_table(experiment.loss, experiment.model)
    primary = next((estimate for estimate in estimates if estimate.method == "kfold"), None)
    validation = ValidationSpec("kfold", primary.split_count if primary else DEFAULT_FOLD_COUNT)

    def cross_validate(scheme: TableScheme) -> ErrorEstimate:
        return estimate_error(
            experiment, scheme, validation, seed, n_jobs=n_jobs, with_criterion=with_criterion
        )

    shuffled = without_leaks = external_test = older_rows = None
    if split.note.split != "rows":
        shuffled = cross_validate(_build_shuffled_scheme(table, seed))
    if table.times is not None:
        scheme = source.build_validation_scheme(table, seed)
        older_rows = measure_older_rows(experiment, scheme, seed, n_jobs)
    if split.leaking_columns:
        masked_table = table.make_columns_constant(split.leaking_columns)
        without_leaks = cross_validate(source.build_validation_scheme(masked_table, seed))
    if estimates and len(table.external_test_rows):
        splits = [(np.arange(table.row_count), table.external_test_rows)]
        external_test = estimate_error_on_splits(
            experiment,
            table,
            splits,
            "test",
            make_rng(seed, "test set"),
            n_jobs=n_jobs,
            with_criterion=with_criterion,
        )
    if primary is None and (shuffled or without_leaks or external_test):
        primary = cross_validate(source.build_validation_scheme(table, seed))
    return CrossChecks(split.note, primary, shuffled, without_leaks, external_test, older_rows)


def _build_shuffled_scheme(table: CheckedTable, seed: int) -> TableScheme:
    """Return a scheme that ignores the groups and times of `table`."""
    # An estimator whose inner splitter requires groups gets one group per row.
    groups = None if table.dataset.groups is None else np.arange(len(table.dataset))
    dataset = replace(table.dataset, groups=groups)
    return DisjointScheme(CheckedTable(dataset, table.row_count), seed)


def _check_single_class_fits(experiment: Experiment) -> None:
    """Raise InputError if a training set has a single class and the model cannot fit that."""
    for scheme in experiment.schemes:
        n_train = scheme.test_set.n_train or 0
        if not isinstance(scheme, TableScheme) or n_train >= scheme.min_train_size:
            continue
        batch = _find_single_class_batch(scheme, experiment.replicates)
        if batch is None:
            continue
        try:
            experiment.plan_sweep(batch).predict(batch)
        except FitError as error:
            raise InputError(
                f"A training set of {n_train:,} rows can hold a single class, and "
                f"{experiment.model.name} needs two. Use an n_train of "
                f"{scheme.min_train_size:,} or more."
            ) from error


def _find_single_class_batch(scheme: TableScheme, replicate_count: int) -> Batch | None:
    """Return the first training set of `scheme` with a constant target, as a batch of one."""
    replicates = range(min(replicate_count, MAX_CLASS_CHECK_REPLICATES))
    for batches in scheme.draw_batches(replicates):
        for batch in batches:
            is_constant = np.ptp(batch.dataset.y[batch.train, 0], axis=1) == 0
            if is_constant.any():
                index = int(is_constant.argmax())
                return batch[index : index + 1]
    return None
