"""Generated tables in time order.

A process is simulated daily. The study has the newest eighth of the history, and the older rows are
for refits on a longer one. The test rows are many independent continuations of that history, each
for a tenth of the study's span, which is the horizon of a split by time.

A process maps standard normal `shocks`, of shape (paths, days, units, `SHOCK_COUNT`), and `time`,
which runs from 0 to 1 over the study's rows, to features, conditional means and targets. The
conditional means are None where they depend on the horizon.
"""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from benchmarks.answer.samples import Predictions, Sample

SHOCK_COUNT = 5
TEST_ROWS = 4_000


def simulate_rotation(shocks, time, angle, noise_scale=0.5):
    """Two coefficients rotate by `angle` radians in the study. With 0, nothing drifts."""
    X = shocks[..., :3]
    mean = np.cos(angle * time) * X[..., 0] + np.sin(angle * time) * X[..., 1] + 0.5 * X[..., 2]
    return X, mean, mean + noise_scale * shocks[..., 3]


def simulate_regime_change(shocks, time, change_time):
    """One coefficient changes its sign at `change_time`."""
    X = shocks[..., :3]
    mean = np.where(time < change_time, 0.7, -0.7) * X[..., 0] + X[..., 1] + np.abs(X[..., 2])
    return X, mean, mean + 0.5 * shocks[..., 3]


def simulate_stationary(shocks, time, noise_decay=0.0):
    """The relation is nonlinear and fixed. The noise falls by a factor of exp(`noise_decay`)."""
    X = shocks[..., :3]
    mean = np.sin(2 * X[..., 0]) + X[..., 1] * X[..., 2]
    return X, mean, mean + 0.4 * np.exp(noise_decay * (1 - time.clip(0))) * shocks[..., 3]


def simulate_random_walks(shocks, time):
    """The features and the target are independent random walks."""
    walks = shocks.cumsum(axis=1)
    return walks[..., :3], None, walks[..., 3]


def simulate_autoregression(shocks, time, correlation):
    """The target is a feature's effect plus an AR(1) process. Its last value is a feature too."""
    state = lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], shocks[..., 3], axis=1)
    y = state + 0.4 * shocks[..., 0]
    previous = np.roll(y, 1, axis=1)
    previous[:, 0] = 0
    return np.stack([shocks[..., 0], shocks[..., 1], previous], axis=-1), None, y


def simulate_panel(shocks, time, walk_scale):
    """Each unit has its own level, which follows a random walk with daily steps of `walk_scale`."""
    X = shocks[..., :3]
    walks = shocks[..., 4].cumsum(axis=1)
    levels = 2 * shocks[:, :1, :, 4] + walk_scale * walks
    mean = levels + 0.6 * X[..., 0] + 0.3 * X[..., 1]
    return X, None if walk_scale else mean, mean + 0.3 * shocks[..., 3]


def sample_series(row_count, rng, process, unit_count=1, options=None, **parameters):
    """Return the `Sample` of `process`, which is called with `parameters`."""
    day_count = row_count // unit_count
    history_length = 8 * day_count
    days = np.arange(history_length + day_count // 10)
    time = 1 + (days[:, None] - history_length) / day_count
    history, future = days[:history_length][::-1], days[history_length:]

    path_count = TEST_ROWS // (len(future) * unit_count)
    shocks = rng.standard_normal((path_count, len(days), unit_count, SHOCK_COUNT))
    fresh_shocks = shocks[1:11].copy()
    fresh_shocks[..., 4] = shocks[0, ..., 4]  # the units keep their levels
    shocks[:, :history_length] = shocks[0, :history_length]
    X, mean, y = process(shocks, time, **parameters)

    in_distribution = None
    if mean is not None:
        X_fresh, _, y_fresh = process(fresh_shocks, time, **parameters)
        in_distribution = select_days(X_fresh, y_fresh, history[:day_count])
    return Sample(
        *select_days(X[:1], y[:1], history),
        *select_days(X, y, future),
        row_count,
        options={"time": "date", **(options or {})},
        optimal=None if mean is None else Predictions(mean[:, future].ravel()),
        last_values=y[:, future - 1].ravel(),
        in_distribution=in_distribution,
    )


def select_days(X, y, days):
    """Return the features and the target on `days`, with a row for each path, day and unit."""
    _, day_indices, units = np.indices(y[:, days].shape).reshape(3, -1)
    frame = pd.DataFrame(X[:, days].reshape(len(units), -1)).add_prefix("x")
    frame["date"] = pd.Timestamp("2010-01-01") + pd.to_timedelta(days[day_indices], unit="D")
    if units.any():
        frame["store_id"] = [f"S{unit}" for unit in units]
    return frame, y[:, days].ravel()
