"""Candidates, which are the rows of a decomposition's table, and the statistics of a diagnosis."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from biasvar.arrays import Array
from biasvar.datasets.records import TestSet, apply_weights
from biasvar.decomposition.measurement import ErrorEstimate
from biasvar.decomposition.results import Decomposition
from biasvar.decomposition.terms import Z_95, Terms, take_weights_and_clusters
from biasvar.limits import MIN_STABLE_REPLICATES
from biasvar.metrics.losses.brier import BrierScore
from biasvar.metrics.moments import estimate_variance_of_mean
from biasvar.metrics.selection_loss import TargetWeightedLoss

# The standard errors by which a model must beat the constant baseline. It is above the usual 1.96
# because the model was selected among many for that advantage.
ADVANTAGE_CRITICAL_VALUE = 2.5


@dataclass(frozen=True, eq=False)
class Candidate:
    """A model at one training size and parameter combination. `candidate[term]` is a mean."""

    model: Decomposition
    size_index: int
    param_index: int

    @property
    def terms(self) -> Terms:
        return self.model.terms[self.size_index]

    @property
    def test_set(self) -> TestSet:
        return self.model.test_sets[self.size_index]

    @property
    def params(self) -> dict[str, Any]:
        return {name: values[self.param_index] for name, values in self.model.param_columns.items()}

    @property
    def n_train(self) -> int | None:
        return self.test_set.n_train

    @property
    def is_noise_known(self) -> bool:
        return "noise" in self.terms.means

    @property
    def is_reliable(self) -> bool:
        return bool(self.terms.reliable[self.param_index])

    @property
    def has_too_few_replicates(self) -> bool:
        replicates = self.model.replicates
        return replicates is not None and replicates < MIN_STABLE_REPLICATES

    def __getitem__(self, term: str) -> float:
        return float(self.terms.means[term][self.param_index])

    def get_margin(self, term: str) -> float:
        """Return the half-width of the 95% interval of `term`."""
        return Z_95 * float(self.terms.standard_errors[term][self.param_index])

    def get_pointwise(self, term: str) -> Array:
        return self.terms.pointwise[term][:, self.param_index]

    def list_sweep_candidates(self) -> list[Candidate]:
        """Return every parameter combination at this training size."""
        return _list_candidates(self.model, self.size_index)

    def list_curve_candidates(self) -> list[Candidate]:
        """Return the reliable points of the model's learning curve, by ascending training size."""
        curve = (select_best_at_size(self.model, index) for index in range(len(self.model.terms)))
        reliable = [candidate for candidate in curve if candidate.is_reliable]
        return sorted(reliable, key=lambda candidate: candidate.n_train or 0)

    def is_significantly_greater(self, other: Candidate, term: str) -> bool:
        """Return whether `term` exceeds that of `other` by more than the 95% margin."""
        return self[term] - other[term] > self.compute_difference_margin(other, term)

    def compute_difference_margin(self, other: Candidate, term: str) -> float:
        """Return the half-width of the 95% interval of the difference in `term`.

        Candidates with the same test points share most of their sampling error, so they are paired
        by point. The paired variance is doubled, because a table's rows are also trained on.
        """
        margin = np.hypot(self.get_margin(term), other.get_margin(term))
        test_set = self.test_set
        if test_set.noise is None and np.array_equal(test_set.target, other.test_set.target):
            differences = self.get_pointwise(term) - other.get_pointwise(term)
            tested_mask = np.isfinite(differences)
            _, clusters = take_weights_and_clusters(test_set, tested_mask)
            paired_variance = estimate_variance_of_mean(differences[tested_mask], clusters)
            margin = min(margin, Z_95 * np.sqrt(2 * paired_variance))
        return float(margin)


SelectionRule = Literal["one_standard_error", "weak_signal", "several_targets", "unstable"]


@dataclass(frozen=True, eq=False)
class HyperparameterSelection:
    """How cross-validation selected a model's hyperparameters.

    `estimate` is in the selection loss, which `loss_title` names. `is_equivalent` marks the grid
    points within one standard error of `lowest`, and `chosen` is the least flexible of them whose
    variance is not clearly above another's. `rule` says which candidate is `selected`:

    - "one_standard_error": `chosen`.
    - "weak_signal": `lowest`, since `chosen` would forfeit over a third of its advantage over the
      constant baseline.
    - "several_targets": `lowest`, which is then also `chosen`.
    - "unstable": the one with the lowest stable error term, since the choice above has none.
    """

    estimate: ErrorEstimate
    is_equivalent: Array
    lowest: Candidate
    chosen: Candidate
    selected: Candidate
    rule: SelectionRule
    loss_title: str


@dataclass(frozen=True)
class ErrorSources:
    """An error as the cost of the variance, the demonstrable bias, and the remainder."""

    variance: float
    bias: float
    remainder: float


def get_cv_estimate(model: Decomposition) -> ErrorEstimate | None:
    """Return the k-fold estimate on all rows of a table, if there is one."""
    if model.test_sets[0].noise is not None:
        return None
    return next((estimate for estimate in model.estimates if estimate.method == "kfold"), None)


def get_external_test_estimate(model: Decomposition) -> ErrorEstimate | None:
    """Return the error on the external test set after training on the whole table, if measured."""
    return model.checks.external_test if model.checks else None


def select_candidate(model: Decomposition) -> Candidate:
    """Return the candidate to diagnose, at the largest training size.

    It is the choice of cross-validation if there is one, and otherwise has the lowest error.
    """
    if selection := select_hyperparameters(model):
        return selection.selected
    return select_best_at_size(model, model.largest_size_index)


def select_hyperparameters(model: Decomposition) -> HyperparameterSelection | None:
    """Select by k-fold cross-validation on a table, or return None without such an estimate."""
    cv_estimate = get_cv_estimate(model)
    if cv_estimate is None:
        return None
    flags, estimate = model.compute_selection_flags(cv_estimate), cv_estimate.selection_estimate
    lowest, chosen = (
        Candidate(model, model.largest_size_index, int(flags[name].argmax()))
        for name in ("lowest", "chosen")
    )
    build_selection = partial(
        HyperparameterSelection, estimate, flags["equivalent"], lowest, chosen
    )
    if cv_estimate.criterion is None:
        loss_title = model.loss.title
    elif model.loss.is_classification:
        loss_title = BrierScore.title
    else:
        return build_selection(lowest, "several_targets", TargetWeightedLoss.title)

    rule: SelectionRule = "one_standard_error"
    selected = chosen
    if _does_forfeit_advantage(estimate, chosen.param_index, lowest.param_index):
        selected, rule = lowest, "weak_signal"
    if not (selected.is_reliable or selected.has_too_few_replicates):
        selected, rule = select_best_at_size(model, model.largest_size_index), "unstable"
    return build_selection(selected, rule, loss_title)


def select_best_at_size(model: Decomposition, size_index: int) -> Candidate:
    """Return the reliable candidate with the lowest error, or else with the lowest median error.

    Learning curves use it: hyperparameters tuned for many rows would overstate the error on few.
    """
    candidates = _list_candidates(model, size_index)
    if reliable := [candidate for candidate in candidates if candidate.is_reliable]:
        return min(reliable, key=lambda candidate: candidate["error"])
    return candidates[model.terms[size_index].quantiles["error_median"].argmin()]


def find_lowest_candidate(
    models: Iterable[Decomposition], term: str, use_upper_bound: bool = False
) -> Candidate | None:
    """Return the reliable candidate that minimizes `term`, or the upper limit of its interval."""

    def get_value(candidate: Candidate) -> float:
        return candidate[term] + (candidate.get_margin(term) if use_upper_bound else 0)

    reliable = (
        candidate
        for model in models
        for size_index in range(len(model.terms))
        for candidate in _list_candidates(model, size_index)
        if candidate.is_reliable
    )
    return min(reliable, key=get_value, default=None)


def attribute_error(candidate: Candidate, peers: list[Decomposition]) -> ErrorSources:
    """Divide the error of `candidate` into its sources.

    On a process the remainder is the irreducible error. On a table the bias is only what a model in
    `peers` avoids, so the remainder may contain more.
    """
    predicts_labels = candidate.model.loss.output == "label"
    variance = candidate["variance"]
    if candidate.is_noise_known:
        if predicts_labels:
            return _attribute_error_rate(candidate)
        return ErrorSources(variance, max(0.0, candidate["bias2"]), candidate["noise"])

    term = "bias2_plus_noise"
    reference = find_lowest_candidate(peers, term, use_upper_bound=True)
    best = find_lowest_candidate(peers, "error")
    if (
        reference is None
        or best is None
        or all(has_no_signal(select_candidate(peer)) for peer in peers)
        or not candidate.is_significantly_greater(reference, term)
    ):
        return ErrorSources(variance, 0.0, candidate[term])
    remainder = max(0.0, reference[term])
    if predicts_labels:  # The Bayes error rate is up to twice the noise term.
        remainder = min(2 * remainder, best["error"], candidate[term])
    return ErrorSources(variance, candidate[term] - remainder, remainder)


def compute_baseline_terms(candidate: Candidate) -> dict[str, float]:
    """Return the error and the bias2 + noise of the constant baseline on a table."""
    test_set = candidate.test_set
    error = float(test_set.compute_mean(_compute_baseline_losses(candidate)))
    if candidate.model.loss.output != "label":
        return {"error": error, "bias2_plus_noise": error}
    gini_impurity = float(1 - (test_set.compute_mean(test_set.target) ** 2).sum())
    return {"error": error, "bias2_plus_noise": gini_impurity / 2}


def is_better_than_baseline(estimate: ErrorEstimate, param_index: int) -> bool:
    """Return whether the advantage over the constant baseline is significant.

    An older archive has no result of that test, and keeps the rule with which it was written.
    """
    if estimate.beats_baseline is not None:
        return bool(estimate.beats_baseline[param_index])
    advantage = estimate.baseline_error - estimate.error[param_index]
    is_large = advantage >= estimate.baseline_error / 3 > 0
    is_significant = advantage > ADVANTAGE_CRITICAL_VALUE * estimate.advantage_se[param_index]
    return bool(is_large or is_significant)


def has_no_signal(candidate: Candidate) -> bool:
    """Return whether the fits on a table fail to clearly beat the constant baseline.

    A held-out estimate decides if there is one, since it does not depend on the replicate count.
    """
    if candidate.is_noise_known:
        return False
    if estimate := get_external_test_estimate(candidate.model) or get_cv_estimate(candidate.model):
        return not is_better_than_baseline(estimate, candidate.param_index)
    if _has_paired_advantage(candidate):
        return False
    # An improvement of a fifth counts as signal, however wide its interval is.
    return all(
        candidate[term] + min(candidate.get_margin(term), baseline / 5) >= baseline
        for term, baseline in compute_baseline_terms(candidate).items()
    )


def _list_candidates(model: Decomposition, size_index: int) -> list[Candidate]:
    return [Candidate(model, size_index, param_index) for param_index in range(model.grid_size)]


def _does_forfeit_advantage(estimate: ErrorEstimate, chosen_index: int, lowest_index: int) -> bool:
    """Return whether `chosen_index` forfeits a third of the advantage of `lowest_index`.

    With a weak signal, one standard error can span the whole distance to the constant baseline.
    """
    advantage = estimate.baseline_error - estimate.error[lowest_index]
    forfeited = estimate.error[chosen_index] - estimate.error[lowest_index]
    return bool(advantage > estimate.advantage_se[lowest_index] / 2 and forfeited > advantage / 3)


def _attribute_error_rate(candidate: Candidate) -> ErrorSources:
    """Use the gain of a majority vote, which Kohavi and Wolpert's variance does not measure."""
    assert candidate.terms.mean_prediction is not None
    majority = candidate.terms.mean_prediction[:, candidate.param_index].argmax(axis=1)
    probabilities = candidate.test_set.target
    vote_error = 1 - float(probabilities[np.arange(len(majority)), majority].mean())
    bayes_error = candidate["bayes_error"]
    return ErrorSources(candidate["error"] - vote_error, vote_error - bayes_error, bayes_error)


def _compute_baseline_losses(candidate: Candidate) -> Array:
    """Return the loss of the constant baseline at each test point."""
    loss, target = candidate.model.loss, candidate.test_set.target
    constant = loss.fit_constant(target, candidate.test_set.weights)
    y = target.argmax(axis=1, keepdims=True) if loss.is_classification else target
    predictions = np.broadcast_to(constant, (1, len(y), 1, len(constant)))
    return loss.compute_loss(predictions, y[None], target.shape[1])[0, :, 0]


def _has_paired_advantage(candidate: Candidate) -> bool:
    """Compare with the baseline by point: with a rare class or counts, they share most noise."""
    advantages = _compute_baseline_losses(candidate) - candidate.get_pointwise("error")
    tested_mask = np.isfinite(advantages)
    weights, clusters = take_weights_and_clusters(candidate.test_set, tested_mask)
    advantages = apply_weights(advantages[tested_mask], weights)
    standard_error = np.sqrt(estimate_variance_of_mean(advantages, clusters))
    return bool(advantages.mean() > ADVANTAGE_CRITICAL_VALUE * standard_error)
