"""The Brier score: the squared distance between the probabilities and the one-hot label."""

from biasvar.metrics.losses.quadratic import QuadraticLoss


class BrierScore(QuadraticLoss, tag="loss/brier"):
    name = "brier"
    title = "Brier score"
    aliases = ("brier_score",)
    output = "probability"
    is_bounded = True
    note = "The Brier score sums over the classes, so for two it is twice scikit-learn's."
