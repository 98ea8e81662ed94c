"""The continuation of a learning curve: the log error drops per doubling, by a decaying amount."""

from dataclasses import dataclass
from math import inf

import numpy as np

from biasvar.arrays import Array
from biasvar.storage.records import Record

NEAR_DOUBLINGS = 3  # `far_decay_ratio` applies beyond them

# Each is a number or, while weights are being fitted, an array over curves.
type Parameter = float | Array
# A width's coefficients for a term that saturates, for the doublings, and for the drop.
type WidthCoefficients = tuple[Parameter, Parameter, Parameter]


@dataclass(frozen=True, eq=False)
class Extrapolation(Record, tag="extrapolation"):
    """The parameters of a forecast and of its 90% intervals. The defaults give a flat curve.

    They are stored with the curve, so a saved study keeps its forecast in later releases.

    Attributes
    ----------
    drop
        The drop in the log error over the doubling that ends at the largest measured size.
    decay_ratio, far_decay_ratio
        Each further doubling's drop over the previous one. It exceeds 1 if a gain starts late.
    max_log_drop
        The limit of the total drop.
    max_certain_drop
        The limit of the lower bound of the drop.
    lower_width, upper_width
        How far the interval of a drop extends below and above it.
    se_factors
        The multipliers of the measured error's nominal interval, below and above. Its standard
        error omits the variance due to the training rows and to rare large losses.
    error_width_scale
        The fraction of a drop's width that the interval of the error itself includes.
    widens_to_table_size
        Whether that interval includes the step from the largest measured size to the table's.
    """

    drop: Parameter = 0.0
    decay_ratio: Parameter = 0.5
    far_decay_ratio: Parameter = 0.5
    max_log_drop: Parameter = inf
    max_certain_drop: Parameter = inf
    lower_width: WidthCoefficients = (0.0, 0.0, 0.0)
    upper_width: WidthCoefficients = (0.0, 0.0, 0.0)
    se_factors: tuple[Parameter, Parameter] = (1.388, 1.35)
    error_width_scale: Parameter = 1.0
    widens_to_table_size: bool = True

    def predict_log_drop(self, doublings: Array) -> Array:
        """Return the drop in the log error, `doublings` beyond the largest measured size."""
        near_doublings = doublings.clip(0, NEAR_DOUBLINGS)
        near_sum = _sum_geometric_series(self.decay_ratio, near_doublings)
        far_sum = _sum_geometric_series(self.far_decay_ratio, (doublings - near_doublings).clip(0))
        log_drop = self.drop * (near_sum + self.decay_ratio**near_doublings * far_sum)
        return np.minimum(log_drop, self.max_log_drop)

    def compute_drop_widths(self, doublings: Array, log_drop: Array) -> tuple[Array, Array]:
        """Return how far the interval extends below and above `log_drop`, over `doublings`."""
        # The effect of the table's own sampling error saturates once most of the rows are new.
        saturation = np.sqrt(1 - 4.0**-doublings)
        lower, upper = (
            per_saturation * saturation + per_doubling * doublings + per_drop * log_drop
            for per_saturation, per_doubling, per_drop in (self.lower_width, self.upper_width)
        )
        return np.maximum(lower, log_drop - self.max_certain_drop), upper

    def compute_error_widths(
        self, nominal_width: Parameter, doublings: Array, log_drop: Array
    ) -> tuple[Array, Array]:
        """Return how far the interval of the log error extends below and above the forecast.

        `nominal_width` is the relative half-width of the measured error's interval.
        """
        lower, upper = self.compute_drop_widths(doublings, log_drop)
        factor_below, factor_above = self.se_factors
        return (
            np.hypot(factor_below * nominal_width, self.error_width_scale * upper),
            np.hypot(factor_above * nominal_width, self.error_width_scale * lower),
        )


def _sum_geometric_series(ratio: Parameter, term_count: Array) -> Array:
    """Return ratio + ratio^2 + ..., for a real-valued `term_count`."""
    log_ratio = np.where(ratio == 1, 1e-12, np.log(ratio))
    return np.expm1(log_ratio * term_count) / -np.expm1(-log_ratio)
