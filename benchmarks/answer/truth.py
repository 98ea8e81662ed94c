"""What the refits of a case achieve on its test rows. Nothing here uses biasvar's own metrics."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from sklearn import metrics

from benchmarks.answer.samples import Predictions, Sample

# Each maps the true targets and `Predictions` to a value with scikit-learn's sign.
SCORERS = {
    "accuracy": lambda y, predictions: metrics.accuracy_score(y, predictions.values),
    "f1": lambda y, predictions: metrics.f1_score(y, predictions.values),
    "r2": lambda y, predictions: metrics.r2_score(y, predictions.values),
    "roc_auc": lambda y, predictions: metrics.roc_auc_score(y, predictions.probabilities[:, 1]),
    "neg_mean_absolute_error": lambda y, predictions: -np.abs(y - predictions.values).mean(),
}


@dataclass(frozen=True)
class Truth:
    """`refits` has the entries that `refits.fit_case` caches. `metric` and `loss` are the answer's.

    A *value* is in the headline metric. An *error* is a value's distance from a perfect one, so
    that lower is better: the RMSE, the error rate, or 1 - AUC.
    """

    sample: Sample
    refits: Mapping[str, Predictions]
    metric: str
    loss: str

    @property
    def best(self):
        return self.refits["best-1"]

    @property
    def has_several_targets(self):
        return self.sample.y_test.ndim == 2

    @cached_property
    def constant(self):
        """The predictions of the constant baseline."""
        y, test_count = np.asarray(self.sample.get_rows()[1]), len(self.sample.y_test)
        if not self.sample.class_count:
            return Predictions(np.broadcast_to(y.mean(axis=0), self.sample.y_test.shape))
        frequencies = np.bincount(y, minlength=self.sample.class_count) / len(y)
        return Predictions(
            np.full(test_count, frequencies.argmax()), np.tile(frequencies, (test_count, 1))
        )

    def get_baseline(self, name):
        if name == "last_value":
            return Predictions(self.sample.last_values)
        return self.constant

    def get_model(self, name):
        return self.refits[f"model-{name}"]

    def get_best(self, multiple):
        """Return the predictions of `study.best` on `multiple` times the rows, or None."""
        return self.refits.get(f"best-{multiple:g}")

    def switch_to_training_distribution(self):
        """Return the truth on the rows of `Sample.in_distribution`."""
        X_test, y_test = self.sample.in_distribution
        return replace(self, sample=replace(self.sample, X_test=X_test, y_test=y_test))

    def compute_row_losses(self, predictions, loss=None):
        """Return the loss of each test row, with a column for each of several targets."""
        y = self.sample.y_test
        match loss or self.loss:
            case "squared":
                return (predictions.values - y) ** 2
            case "0-1":
                return predictions.values != y
            case "brier":
                one_hot = np.eye(self.sample.class_count)[y]
                return ((predictions.probabilities - one_hot) ** 2).sum(axis=1)
            case name:
                raise ValueError(f"The backtest does not implement the loss {name!r}.")

    def compute_loss(self, predictions, loss=None):
        """Return the mean loss. Each of several targets is divided by its baseline loss."""
        losses = self.compute_row_losses(predictions, loss).mean(axis=0)
        if self.has_several_targets:
            losses = losses / self.compute_row_losses(self.constant, loss).mean(axis=0)
        return float(np.mean(losses))

    def compute_proper_loss(self, predictions):
        return self.compute_loss(predictions, "brier" if self.sample.class_count else "squared")

    def compute_value(self, predictions, metric=None):
        metric = metric or self.metric
        if metric in SCORERS:
            return float(SCORERS[metric](self.sample.y_test, predictions))
        loss = self.compute_loss(predictions)
        return loss**0.5 if metric == "rmse" else loss

    def convert_to_error(self, value):
        if self.metric not in SCORERS:
            return value
        return -value if self.metric.startswith("neg_") else 1 - value

    def compute_error(self, predictions):
        return self.convert_to_error(self.compute_value(predictions))

    def compute_gain(self, predictions, reference):
        """Return the fraction of the error of `reference` that `predictions` remove."""
        return 1 - divide_errors(self.compute_error(predictions), self.compute_error(reference))

    def find_required_rows(self, goal_error):
        """Return the rows at which `study.best` first reaches `goal_error`, or None if unknown.

        The error is interpolated against the logarithm of the rows. The result is the study's row
        count if that suffices, and infinity for a goal below the noise.
        """
        multiples = [multiple for multiple in (1, 2, 8) if self.get_best(multiple)]
        errors = [self.compute_error(self.get_best(multiple)) for multiple in multiples]
        if errors[0] <= goal_error:
            return self.sample.row_count
        for index in range(1, len(multiples)):
            if errors[index] <= goal_error:
                fraction = (errors[index - 1] - goal_error) / (errors[index - 1] - errors[index])
                growth = (multiples[index] / multiples[index - 1]) ** fraction
                return self.sample.row_count * multiples[index - 1] * growth
        if self.sample.optimal and goal_error < self.compute_error(self.sample.optimal):
            return np.inf
        return None


def divide_errors(error, reference):
    """Return `error / reference`. Two errors that are 0 up to rounding have the ratio 1."""
    tolerance = 1e-12
    return (error + tolerance) / (reference + tolerance)
