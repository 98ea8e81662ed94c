"""Squared error. Its centroid is the mean, and it is reported as the RMSE."""

from biasvar.metrics.losses.base import DisplayMetric
from biasvar.metrics.losses.quadratic import QuadraticLoss


class SquaredLoss(QuadraticLoss, tag="loss/squared"):
    name = "squared"
    title = "mean squared error"
    aliases = ("mse", "squared_error")

    def get_scale(self, output_count: int) -> float:
        """Average over the outputs, as scikit-learn does."""
        return 1 / output_count

    def to_display_metric(self, error: float) -> DisplayMetric:
        return DisplayMetric("RMSE", max(error, 0) ** 0.5, "target")

    def from_display_metric(self, value: float) -> float:
        return value**2
