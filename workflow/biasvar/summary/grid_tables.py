"""A table study's results over its grids, in the headline metric and in shares of the error.

The report plots and embeds these. `Study.table` and `Study.selection` have the units of the loss.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from biasvar.arrays import Array
from biasvar.decomposition.candidates import Candidate, get_cv_estimate, select_candidate
from biasvar.decomposition.measurement import ErrorEstimate
from biasvar.decomposition.results import Decomposition, Decompositions, stack_tables
from biasvar.metrics.losses.base import Loss
from biasvar.metrics.scores import Scores
from biasvar.summary.metric import Metric
from biasvar.summary.segments import compute_error_interval
from biasvar.summary.shares import Z_90, compute_candidate_share, list_share_terms
from biasvar.summary.validation import describe_validation_method

BOUND_SUFFIXES = ("", "_low", "_high")


def choose_model_metric(metric: Metric, model: Decomposition, scores: Scores | None) -> Metric:
    """Return the headline `metric` if `scores` has it, and else the metric of the model's loss."""
    if metric.is_score and scores and metric.name in scores.names:
        return metric
    return Metric.from_loss(model.loss, metric.target_units)


def get_selecting_estimate(model: Decomposition) -> ErrorEstimate:
    """Return the estimate that selects the hyperparameters, or the first if none does."""
    return get_cv_estimate(model) or model.estimates[0]


def convert_errors(errors: Sequence[float] | Array, loss: Loss) -> Array:
    """Convert mean losses to the display metric of `loss`."""
    return np.array([loss.to_display_metric(error).value for error in errors])


def tabulate_shares(candidates: Sequence[Candidate]) -> pd.DataFrame:
    """Return `<term>_share` and its 90% bounds for each candidate; NaN for an unstable mean."""
    rows = [
        {
            f"{term}_share{suffix}": value if candidate.is_reliable else np.nan
            for term in list_share_terms(candidate)
            for suffix, value in zip(
                BOUND_SUFFIXES, compute_candidate_share(candidate, term), strict=True
            )
        }
        for candidate in candidates
    ]
    return pd.DataFrame(rows)


def tabulate_terms(models: Decompositions, metric: Metric) -> pd.DataFrame:
    """Return the rows of `Study.table`, with the metric, the shares and any further scores."""
    frames = [
        _tabulate_size(model, size_index, metric)
        for model in models.values()
        for size_index in range(len(model.terms))
    ]
    keys = stack_tables(models, "table")[["model", *_list_parameters(models), "n_train"]]
    return keys.join(pd.concat(frames, ignore_index=True))


def tabulate_selection(models: Decompositions, metric: Metric) -> pd.DataFrame:
    """Return the rows of `Study.selection`, with the metric and any further scores."""
    models = {name: model for name, model in models.items() if model.estimates}
    if not models:
        return pd.DataFrame(columns=["model"])
    frames = [
        tabulate_estimate(model, estimate, metric)
        for model in models.values()
        for estimate in model.estimates
    ]
    keys = stack_tables(models, "selection")[["model", *_list_parameters(models)]]
    return keys.join(pd.concat(frames, ignore_index=True))


def tabulate_estimate(
    model: Decomposition, estimate: ErrorEstimate, metric: Metric
) -> pd.DataFrame:
    """Return a row for each grid point. `picked` marks the hyperparameters that the study uses."""
    metric = choose_model_metric(metric, model, estimate.scores)
    scores = estimate.scores
    columns = dict(zip(scores.names, scores.means, strict=True)) if scores else {}
    if not metric.is_score:
        columns = {metric.name: convert_errors(estimate.error, model.loss)} | columns
    flags = model.compute_selection_flags(estimate)
    return pd.DataFrame(
        {"method": describe_validation_method(model, estimate), "n_train": estimate.n_train}
        | columns
        | {"lowest": flags["lowest"], "tied": flags["equivalent"]}
        | {"picked": np.arange(model.grid_size) == select_candidate(model).param_index}
    )


def _list_parameters(models: Decompositions) -> list[str]:
    return list(dict.fromkeys(name for model in models.values() for name in model.parameters))


def _tabulate_size(model: Decomposition, size_index: int, metric: Metric) -> pd.DataFrame:
    terms, scores = model.terms[size_index], model.scores[size_index] if model.scores else None
    metric = choose_model_metric(metric, model, scores)
    columns = {}
    if not metric.is_score:
        errors, row_count = terms.means["error"], len(model.test_sets[size_index].target)
        bounds = [
            compute_error_interval(error, standard_error, row_count, model.loss)
            for error, standard_error in zip(errors, terms.standard_errors["error"], strict=True)
        ]
        for suffix, values in zip(BOUND_SUFFIXES, [errors, *np.transpose(bounds)], strict=True):
            columns[metric.name + suffix] = convert_errors(values, model.loss)
        columns[f"train_{metric.name}"] = convert_errors(terms.means["train_error"], model.loss)
    if scores:
        columns |= _tabulate_scores(scores)
    shares = tabulate_shares(Candidate(model, size_index, 0).list_sweep_candidates())
    return pd.DataFrame(columns).join(shares).assign(reliable=terms.reliable)


def _tabulate_scores(scores: Scores) -> dict[str, Array]:
    columns = {}
    for name, means, errors in zip(scores.names, scores.means, scores.standard_errors, strict=True):
        bounds = Metric.from_scorer(name).bounds
        columns[name] = means
        columns[f"{name}_low"] = np.clip(means - Z_90 * errors, *bounds)
        columns[f"{name}_high"] = np.clip(means + Z_90 * errors, *bounds)
    return columns
