"""Log loss. Its centroid is the normalized geometric mean of the probabilities."""

from biasvar.arrays import Array
from biasvar.metrics.losses.base import Loss, compute_finite_log


class LogLoss(Loss, tag="loss/log"):
    name = "log"
    title = "log loss"
    aliases = ("log_loss", "logloss", "cross_entropy")
    output = "probability"
    non_finite_message = (
        "it gave a probability of exactly 0 to a class that occurs, so its log loss is infinite. "
        "Nothing is clipped: use the Brier score, or a model whose probabilities are smoothed. If "
        "they only underflow to 0, use loss='logistic', which reads decision_function instead"
    )

    def compute_divergence(self, target: Array, prediction: Array) -> Array:
        from scipy.special import rel_entr

        return rel_entr(target, prediction).sum(axis=-1)

    def to_coordinates(self, predictions: Array) -> Array:
        return compute_finite_log(predictions)

    def from_coordinates(self, coordinates: Array) -> Array:
        from scipy.special import softmax

        return softmax(coordinates, axis=-1)
