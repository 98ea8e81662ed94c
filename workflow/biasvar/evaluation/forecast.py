"""Forecasts from a learning curve: the error at other sizes, and the rows that an error needs."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil
from numbers import Real

import numpy as np
import pandas as pd

from biasvar.arrays import Array
from biasvar.errors import InputError, check_integer
from biasvar.evaluation.extrapolation import Extrapolation
from biasvar.evaluation.format_2_extrapolation import restore_extrapolation
from biasvar.evaluation.records import LearningCurve
from biasvar.storage.records import Record

DEFAULT_SIZE_MULTIPLES = (1, 2, 4, 8)
MAX_SIZE_MULTIPLE = 64  # an error that needs more than this multiple of the table is unreachable
MAX_FORECAST_ROWS = 10**15


@dataclass(frozen=True, eq=False)
class Forecast(Record, tag="forecast"):
    """A model's expected error as a function of the number of training rows.

    Attributes
    ----------
    curve : LearningCurve
        The measured learning curve, which the forecast interpolates and extrapolates.
    can_gain : bool
        If False, as when a study does not beat its baseline, the central forecast is flat.
    is_rate : bool
        Whether the errors lie between 0 and 1 like an error rate's, although the loss is another.
    """

    curve: LearningCurve
    can_gain: bool = field(default=True, kw_only=True)
    is_rate: bool = field(default=False, kw_only=True)

    @property
    def rows(self) -> int:
        """The number of rows in the table."""
        return self.curve.table_row_count

    @property
    def error(self) -> float:
        """The expected loss on new rows, when the model is trained on the whole table.

        Examples
        --------
        >>> import biasvar as bv
        >>> from sklearn.datasets import make_regression
        >>> from sklearn.linear_model import Ridge
        >>> X, y = make_regression(100, 3, noise=10, random_state=0)
        >>> 50 < bv.forecast(Ridge(), X, y, n_jobs=1).error < 200
        True
        """
        return float(self._compute_errors(np.array([self.rows]))[0])

    @property
    def measured(self) -> pd.DataFrame:
        """The measured learning curve, with one row per training size.

        `error_low` and `error_high` bound a 90% interval. `variance` is NaN at the largest size.

        Examples
        --------
        >>> import biasvar as bv
        >>> from sklearn.datasets import make_regression
        >>> from sklearn.linear_model import Ridge
        >>> X, y = make_regression(100, 3, noise=10, random_state=0)
        >>> list(bv.forecast(Ridge(), X, y, n_jobs=1).measured)
        ['rows', 'error', 'error_low', 'error_high', 'variance', 'train_error']
        """
        curve = self.curve
        low, high = self.compute_bounds(curve.error, curve.error_se)
        return pd.DataFrame(
            {
                "rows": curve.training_sizes,
                "error": curve.error,
                "error_low": low,
                "error_high": high,
                "variance": curve.variance,
                "train_error": curve.train_error,
            }
        )

    def predict_errors(self, rows: int | Iterable[int] | None = None) -> pd.DataFrame:
        """Forecast the error at some training sizes.

        Parameters
        ----------
        rows : int or iterable of int, optional
            The training sizes. By default 1, 2, 4 and 8 times the table's.

        Returns
        -------
        DataFrame
            The columns `rows`, `error` and `gain`, and the 90% bounds `error_low`, `error_high`,
            `gain_low` and `gain_high`. A gain is the fraction by which the error is lower than at
            the table's size.

        Examples
        --------
        >>> import biasvar as bv
        >>> from sklearn.datasets import make_regression
        >>> from sklearn.linear_model import Ridge
        >>> X, y = make_regression(100, 3, noise=10, random_state=0)
        >>> bv.forecast(Ridge(), X, y, n_jobs=1).predict_errors()["rows"].tolist()
        [100, 200, 400, 800]
        """
        table = self._tabulate_errors(self._check_sizes(rows))
        if self.can_gain:
            return table
        current = self._tabulate_errors(np.array([self.rows])).iloc[0]
        flat_table = table.assign(
            error=current["error"],
            error_high=table["error_high"].clip(lower=current["error_high"]),
            gain=0.0,
            gain_low=table["gain_low"].clip(upper=0),
            gain_high=table["gain_high"].clip(lower=0),
        )
        return flat_table.where(table["rows"] > self.rows, table, axis=0)

    def rows_for(self, error: float) -> int | None:
        """Find the training size from which the forecast error is at most `error`.

        Parameters
        ----------
        error : float
            The target error, in the units of the loss.

        Returns
        -------
        int or None
            The number of rows, or None if it is more than 64 times the table's.

        Examples
        --------
        >>> import biasvar as bv
        >>> from sklearn.datasets import make_regression
        >>> from sklearn.linear_model import Ridge
        >>> X, y = make_regression(100, 3, noise=10, random_state=0)
        >>> forecast = bv.forecast(Ridge(), X, y, n_jobs=1)
        >>> forecast.rows_for(1.1 * forecast.error) < 100
        True
        >>> forecast.rows_for(0.0) is None
        True
        """
        if isinstance(error, bool) or not isinstance(error, Real) or not error >= 0:
            raise InputError(f"error must be a number of 0 or more, not {error!r}.")
        measured_sizes = self.curve.training_sizes
        # Bisect between an insufficient size `low` and a sufficient size `high`.
        low = int(measured_sizes[0]) - 1
        high = MAX_SIZE_MULTIPLE * self.rows if self.can_gain else self.rows
        if self._compute_errors(np.array([high]))[0] > error:
            return None
        while high - low > 1:
            middle = ceil((low + high) / 2)
            # A measured curve need not be monotonic, so the larger sizes must qualify too.
            sizes = np.array([middle, *measured_sizes[measured_sizes > middle]])
            if self._compute_errors(sizes).max() <= error:
                high = middle
            else:
                low = middle
        return high

    def compute_bounds(
        self,
        errors: Array,
        error_se: Array,
        doublings: Array | float = 0.0,
        log_drop: Array | float = 0.0,
    ) -> tuple[Array, Array]:
        """Return the 90% bounds of `errors`, extrapolated by `doublings` and `log_drop`."""
        # Only that of a nearly perfect score can exceed 1.
        relative_se = np.minimum(error_se / np.where(errors > 0, errors, 1), 1)
        below, above = self._extrapolation.compute_error_widths(
            self.curve.critical_value * relative_se, np.asarray(doublings), np.asarray(log_drop)
        )
        low, high = errors * np.exp(-below), errors * np.exp(above)
        if self.is_rate or self.curve.loss.name == "0-1":
            high = np.clip(high, self.curve.max_undetected_rate, 1)
        return low, high

    @cached_property
    def _extrapolation(self) -> Extrapolation:
        return self.curve.extrapolation or restore_extrapolation(self.curve)

    def _tabulate_errors(self, sizes: Array) -> pd.DataFrame:
        curve, errors = self.curve, self._compute_errors(sizes)
        error_se = np.interp(np.log(sizes), np.log(curve.training_sizes), curve.error_se)
        error_se *= errors / np.maximum(errors, curve.error[-1]).clip(np.finfo(float).tiny)
        origin = curve.training_sizes[-1] if self._extrapolation.widens_to_table_size else self.rows
        low, high = self.compute_bounds(
            errors,
            error_se,
            doublings=np.log2(sizes / origin).clip(0),
            log_drop=(self._predict_log_drop(sizes) - self._predict_log_drop(origin)).clip(0),
        )
        ratios = np.ones(len(sizes)) if curve.is_exact else errors / self.error
        lower_width, upper_width = self._extrapolation.compute_drop_widths(
            np.abs(np.log2(sizes / self.rows)), -np.log(ratios.clip(1e-9, 1))
        )
        return pd.DataFrame(
            {
                "rows": sizes,
                "error": errors,
                "error_low": low,
                "error_high": high,
                # Rounded, so that a gain of 0 is not reported as slightly positive.
                "gain": 1 - ratios.round(14),
                "gain_low": 1 - (ratios * np.exp(lower_width)).round(14),
                "gain_high": 1 - (ratios * np.exp(-upper_width)).round(14),
            }
        )

    def _check_sizes(self, rows: int | Iterable[int] | None) -> Array:
        sizes: Iterable[object]
        if rows is None:
            sizes = [self.rows * multiple for multiple in DEFAULT_SIZE_MULTIPLES]
        elif isinstance(rows, Iterable) and not isinstance(rows, str):
            sizes = rows
        else:
            sizes = [rows]
        checked_sizes = [check_integer("rows", size, 1, MAX_FORECAST_ROWS) for size in sizes]
        return np.array(checked_sizes, dtype=int)

    def _compute_errors(self, sizes: Array) -> Array:
        """Interpolate up to the largest measured size, and extrapolate beyond it."""
        curve = self.curve
        interpolated = np.interp(np.log(sizes), np.log(curve.training_sizes), curve.error)
        return interpolated * np.exp(-self._predict_log_drop(sizes))

    def _predict_log_drop(self, sizes: Array | int) -> Array:
        return self._extrapolation.predict_log_drop(np.log2(sizes / self.curve.training_sizes[-1]))


def scale_curve_through(curve: LearningCurve, size: int, error: float) -> LearningCurve:
    """Scale `curve` so that its forecast at `size` is `error`, unless either of the two is 0."""
    forecast_error = Forecast(curve).predict_errors(size)["error"][0]
    if not (forecast_error > 0 and 0 < error < np.inf) or curve.is_exact:
        return curve
    return curve.scale_errors(error / forecast_error)
